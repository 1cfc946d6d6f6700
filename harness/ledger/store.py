"""Writing runs to a ledger and reading them back."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Self

from harness import outbox
from harness.journal import plain
from harness.ledger.chain import (
    TABLES,
    Chain,
    RunRow,
    check_tables,
    create_tables,
    encoded,
    insert_records,
    record_rows,
    run_rows,
)
from harness.ledger.database import database_at
from harness.ledger.files import signing_key, state_file
from harness.ledger.held import Held
from harness.ledger.runs import Run, Summary, this_machine
from harness.outbox import Entry, LedgerError
from harness.redaction import LEDGER_VARIABLE, Redactor

_PAGE = 1000
_ID = re.compile(r"[!-~]{1,200}")


class Ledger:
    """A signed record of runs. Threads may share one, and it goes on working after a fork.

    `target` is a file's path or a PostgreSQL URL; by default $HARNESS_LEDGER, or else a file in the user's state
    folder. `job` labels the runs written through this object. A run without an outcome shows as running while the
    process `pid` lives: by default the one that writes; give 0 if none outlasts a hook. With `create=False` the
    ledger must exist, and reading it needs no key. Every failure is a `LedgerError`.
    """

    def __init__(
        self,
        target: str | os.PathLike[str] | None = None,
        *,
        job: str | None = None,
        pid: int | None = None,
        create: bool = True,
    ) -> None:
        if target is None:
            target = os.environ.get(LEDGER_VARIABLE) or state_file("ledger.db")
        self.database = database_at(os.fsdecode(target))
        self.held = Held(self.name, job, pid)
        self._key: bytes | None = None
        if create:
            self._key = signing_key(create=True)
            self.database.create()
        if not self._exists():
            if not create:
                raise LedgerError(f"there is no ledger at {self.name}")
            self._create()
        if create:
            # A wrong key should stop a run before it starts.
            with self.signed():
                pass
            outbox.catch_up(self)

    @property
    def name(self) -> str:
        """The path, or the URL without its password."""
        return self.database.name

    def __repr__(self) -> str:
        return f"Ledger({self.name!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy the objects that hold a ledger."""
        return self

    def close(self) -> None:
        """Let go of the connection. A later use opens another."""
        # A write that is stuck holds the connection, and must not hold up a run that has ended.
        if outbox.settle(past_deadline=False):
            self.database.close()

    def append(self, run: str, entries: Sequence[Entry]) -> None:
        """Redact, sign and store the entries: all of them, or none."""
        if not _ID.fullmatch(run):
            raise LedgerError(f"a run's id is 1 to 200 printable ASCII characters, not {run!r:.80}")
        if not entries:
            return
        redact, now = Redactor(), datetime.now(UTC).isoformat()
        cleaned = [{"at": now, **plain(entry, redact)} for entry in entries]
        with self.signed(write=True) as chain:
            row = self._row_to_extend(chain, run, cleaned[0], cleaned[0]["at"])
            summary, position, tip = Summary.read(row.summary), row.records, row.tip
            records = []
            for entry in cleaned:
                summary.add(entry)
                position, text = position + 1, encoded(entry)
                tip = chain.sign_record(row.number, position, text, tip)
                records.append((row.number, position, text, tip))
            insert_records(self.database, records)
            # A label says nothing of the run's age or of its process.
            if any(entry.get("type") != "label" for entry in cleaned):
                summary.updated, summary.machine = now, this_machine()
                writer = cleaned[0].get("writer") or self.held.writer()
                summary.pid, summary.job = writer["pid"], writer["job"] or summary.job
            chain.save_run(row._replace(summary=encoded(vars(summary)), records=position, tip=tip))
            chain.head.records += len(cleaned)
            chain.save_head()

    def runs(
        self,
        *,
        status: Collection[str] = (),
        job: str | None = None,
        model: str | None = None,
        tool: str | None = None,
        rule: str | None = None,
        user: str | None = None,
        session: str | None = None,
        trace: str | None = None,
        label: str | None = None,
        would: bool = False,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """The runs that fit every filter, newest first.

        A status also fits a run that would have had it under enforcement, and `would` keeps the runs in which any
        guard would have acted. `model` is a part of a name, `label` may be "none", and the times bound the start.
        """
        given = {"user": user, "session": session, "trace": trace}
        ids = {name: value for name, value in given.items() if value is not None}
        statuses = {status} if isinstance(status, str) else set(status)
        fitting = (
            run
            for run in self._newest_first()
            if (not statuses or statuses & run.statuses)
            and (job is None or run.job == job)
            and (model is None or model.lower() in (run.model or "").lower())
            and (tool is None or tool in run.tools)
            and (rule is None or rule in run.rules)
            and ids.items() <= run.ids.items()
            and (label is None or label in (run.labels.values() or ["none"]))
            and (not would or run.would or run.is_unverified)
            and (since is None or run.started.timestamp() >= since.timestamp())
            and (until is None or run.started.timestamp() < until.timestamp())
        )
        return list(islice(fitting, limit and min(limit, sys.maxsize)))

    def run(self, id: str) -> Run:
        """The run with this id, or the only one whose id starts so."""
        with self._reading():
            rows = _ID.fullmatch(id) and (
                run_rows(self.database, "WHERE id = ?", id)
                or run_rows(self.database, "WHERE substr(id, 1, ?) = ? LIMIT 2", len(id), id)
            )
        if not rows or len(rows) > 1:
            raise LedgerError(f"{self.name} has {'more than one' if rows else 'no'} run whose id starts with {id!r}")
        for run in self.conversation(rows[0].conversation):
            if run.id == rows[0].id:
                return run
        raise LedgerError(f"run {id} has just been pruned")

    def conversation(self, id: str) -> list[Run]:
        """The runs of one conversation, oldest first."""
        with self._reading():
            rows = run_rows(self.database, "WHERE conversation = ? ORDER BY number DESC", id)
            return _as_runs(rows, set())[::-1]

    def entries(self, run: Run) -> list[Entry]:
        """All that the run put on record, in order, each with its time under `at`. `harness.journal` has the types."""
        with self._reading():
            rows = run_rows(self.database, "WHERE id = ?", run.id)
            return [dict(json.loads(text)) for row in rows for _, text, _ in record_rows(self.database, row.number)]

    @contextmanager
    def signed(self, *, write: bool = False) -> Iterator[Chain]:
        """A transaction in which rows can be signed and checked."""
        self._key = self._key or signing_key(create=False)
        with self.database.transaction(write=write):
            yield Chain(self.database, self._key)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        # Under shadow, this process may still be writing what it now wants to read.
        outbox.settle()
        with self.database.transaction():
            try:
                yield
            except (AttributeError, TypeError, ValueError, RecursionError) as error:
                raise LedgerError(f"{self.name} holds a damaged run ({error}); harness audit names it") from None

    def _exists(self) -> bool:
        with self.database.transaction():
            tables = self.database.tables()
            if tables and not tables & TABLES.keys():
                raise LedgerError(f"{self.name} is not a ledger: it holds other tables, such as {min(tables)}")
            if tables:
                check_tables(self.database, tables)
        return bool(tables)

    def _create(self) -> None:
        with self.database.transaction(write=True):
            # Another process may have been first.
            if not self.database.tables():
                create_tables(self.database, signing_key(create=True))

    def _row_to_extend(self, chain: Chain, run: str, first: Entry, now: str) -> RunRow:
        for row in run_rows(self.database, "WHERE id = ?", run):
            # Signing it again would make a forgery good.
            if row.signature != chain.sign_run(row):
                raise LedgerError(f"{self.name}: run {run} was altered, so nothing can be added to it")
            return row
        if first.get("type") == "label":
            raise LedgerError(f"{self.name} has no run {run}")
        chain.head.runs += 1
        conversation = str(first.get("conversation", ""))
        summary = encoded({"started": now})
        return RunRow(chain.head.runs, run, conversation if _ID.fullmatch(conversation) else run, summary, 0, "")

    def _newest_first(self) -> Iterator[Run]:
        followed: set[str | None] = set()
        below = 2**62
        while True:
            with self._reading():
                rows = run_rows(self.database, "WHERE number < ? ORDER BY number DESC LIMIT ?", below, _PAGE)
                page = _as_runs(rows, followed)
            yield from page
            if len(rows) < _PAGE:
                return
            below = rows[-1].number


def _as_runs(newest_first: list[RunRow], followed: set[str | None]) -> list[Run]:
    runs = []
    for row in newest_first:
        runs.append(Summary.read(row.summary).as_run(row.id, row.conversation, followed=row.id in followed))
        followed.add(runs[-1].follows)
    return runs
