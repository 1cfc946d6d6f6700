"""The stored format, and what its signatures cover.

harness_records  one row for each entry. Its signature covers the one before it, so a run's records form a chain.
harness_runs     one row for each run, numbered from 1: the summary, the count of records and the last signature.
harness_ledger   `format`; `head`, which counts the runs and sums their signatures; `pruned`, the numbers let go.

So a record is held by the next one, the last record by its run, and a run by the head. Because the head holds a sum
and no chain, a run can grow or be pruned without the others being signed again. All values are JSON in ASCII, since
PostgreSQL stores neither a NUL nor a lone surrogate.
"""

from __future__ import annotations

import hmac
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.ledger.database import Database
from harness.outbox import LedgerError
from harness.redaction import KEY_VARIABLE

VERSION = 1
_BATCH = 200
TABLES = {
    "harness_ledger": "name TEXT PRIMARY KEY, value TEXT NOT NULL, signature TEXT NOT NULL",
    "harness_runs": (
        "number BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, conversation TEXT NOT NULL, summary TEXT NOT NULL, "
        "records BIGINT NOT NULL, tip TEXT NOT NULL, signature TEXT NOT NULL"
    ),
    "harness_records": (
        "run BIGINT NOT NULL, position BIGINT NOT NULL, entry TEXT NOT NULL, signature TEXT NOT NULL, "
        "PRIMARY KEY (run, position)"
    ),
}


class RunRow(NamedTuple):
    number: int
    id: str
    conversation: str
    summary: str
    records: int
    tip: str
    """The signature of the run's last record."""
    signature: str = ""


@dataclass
class Head:
    ledger: str
    """A random name under every signature, so that nothing can be brought in from another ledger."""
    runs: int = 0
    records: int = 0
    """Like `runs`, it counts the pruned ones too, and so never falls."""
    total: int = 0


class Damaged(LedgerError):
    """Something is not as it was signed."""


def encoded(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=repr)


def create_tables(database: Database, key: bytes) -> None:
    for table, columns in TABLES.items():
        database.query(f"CREATE TABLE {table} ({columns})")
    database.query("CREATE INDEX harness_conversations ON harness_runs (conversation)")
    database.query("INSERT INTO harness_ledger VALUES ('format', ?, ?)", str(VERSION), _signed(key, "format", VERSION))
    Chain(database, key, Head(os.urandom(16).hex())).save_head()


def check_tables(database: Database, present: set[str]) -> None:
    # A newer format may have other tables, so the version comes first.
    if "harness_ledger" in present:
        _check_version(database, _settings(database, "format")[0][0])
    if missing := TABLES.keys() - present:
        raise Damaged(f"{database.name}: the table {min(missing)} was removed")


def _check_version(database: Database, version: str) -> None:
    if not (version.isascii() and version.isdigit() and int(version[:9]) > 0):
        raise Damaged(f"{database.name}: the version of its format was removed or altered")
    if int(version[:9]) > VERSION:
        raise LedgerError(
            f"{database.name} has format version {version}, newer than version {VERSION}, which this release reads; "
            "upgrade receipt-harness"
        )


class Chain:
    """Signs and checks rows, for the length of one transaction."""

    def __init__(self, database: Database, key: bytes, head: Head | None = None) -> None:
        self._database, self._key = database, key
        self.head = head or self._load_head()

    def sign_record(self, run: int, position: int, entry: str, previous: str) -> str:
        return _signed(self._key, "record", self.head.ledger, run, position, entry, previous)

    def sign_run(self, row: RunRow) -> str:
        return _signed(self._key, "run", self.head.ledger, *row[:-1])

    def weight(self, signature: str) -> int:
        """What a row adds to the head's sum. Without the key, nobody can pick rows that add up to the same."""
        return int(_signed(self._key, "weight", signature), 16) if signature else 0

    def save_run(self, row: RunRow) -> None:
        """`row.signature` is that of the row that it replaces."""
        signature = self.sign_run(row)
        self.head.total += self.weight(signature) - self.weight(row.signature)
        self._database.query(
            "INSERT INTO harness_runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (number) DO UPDATE SET "
            "summary = excluded.summary, records = excluded.records, tip = excluded.tip, "
            "signature = excluded.signature",
            *row._replace(signature=signature),
        )

    def remove_run(self, row: RunRow) -> None:
        self.head.total -= self.weight(row.signature)
        self._database.query("DELETE FROM harness_records WHERE run = ?", row.number)
        self._database.query("DELETE FROM harness_runs WHERE number = ?", row.number)

    def pruned(self) -> tuple[list[list[int]], int]:
        """The first and last number of each stretch of pruned runs, and the weight of that list."""
        [(value, signature)] = _settings(self._database, "pruned")
        if (value or signature) and signature != _signed(self._key, "pruned", self.head.ledger, value):
            raise Damaged(f"{self._database.name}: the list of pruned runs was altered")
        return json.loads(value or "[]"), self.weight(signature)

    def save_pruned(self, stretches: list[list[int]]) -> None:
        value = encoded(stretches)
        signature = _signed(self._key, "pruned", self.head.ledger, value)
        self.head.total += self.weight(signature) - self.pruned()[1]
        self._save("pruned", value, signature)

    def save_head(self) -> None:
        value = encoded(vars(self.head))
        self._save("head", value, _signed(self._key, "head", value))

    def _load_head(self) -> Head:
        (version, signed_version), (value, signature) = _settings(self._database, "format", "head")
        _check_version(self._database, version)
        head_fits = signature == _signed(self._key, "head", value)
        format_fits = signed_version == _signed(self._key, "format", VERSION)
        if head_fits and format_fits:
            return Head(**json.loads(value))
        if head_fits or format_fits:
            raise Damaged(f"{self._database.name}: the ledger's head was {'altered' if value else 'removed'}")
        raise Damaged(
            f"{self._database.name} was signed with another key: set {KEY_VARIABLE} to the key of its first writer"
        )

    def _save(self, name: str, value: str, signature: str) -> None:
        self._database.query(
            "INSERT INTO harness_ledger VALUES (?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value, signature = excluded.signature",
            *(name, value, signature),
        )


def run_rows(database: Database, clause: str, *values: object) -> list[RunRow]:
    return [RunRow(*row) for row in database.query(f"SELECT * FROM harness_runs {clause}", *values)]


def record_rows(database: Database, run: int) -> list[Any]:
    return database.query("SELECT position, entry, signature FROM harness_records WHERE run = ? ORDER BY position", run)


def insert_records(database: Database, rows: Sequence[tuple[int, int, str, str]]) -> None:
    """Many to a statement: every other writer waits while this one's round trips last."""
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        places = ", ".join(["(?, ?, ?, ?)"] * len(batch))
        database.query(f"INSERT INTO harness_records VALUES {places}", *(value for row in batch for value in row))


def _settings(database: Database, *names: str) -> list[tuple[str, str]]:
    """The value and the signature of each."""
    places = ", ".join("?" * len(names))
    rows = database.query(f"SELECT name, value, signature FROM harness_ledger WHERE name IN ({places})", *names)
    found = {name: (str(value), str(signature)) for name, value, signature in rows}
    return [found.get(name, ("", "")) for name in names]


def _signed(key: bytes, *parts: object) -> str:
    return hmac.digest(key, encoded(parts).encode(), "sha256").hex()
