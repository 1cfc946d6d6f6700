"""What one hook process leaves for the next: a private SQLite file for each session, which is also the lock."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.adapters.claude_code.secrets import Secrets
from harness.support.files import make_private_folder, state_folder

KEPT_DAYS = 7
LOCK_WAIT_SECONDS = 200
"""The holder may be waiting for a reviewer."""


class DamagedRecord(Exception):
    """The session's file holds something that we did not write."""


class Store:
    """Each agent has a few parts, which are rewritten, and the events of its record, which are only added to."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS parts (key TEXT PRIMARY KEY, data BLOB)")
        self.secrets = Secrets(self.get("", "secrets") or [])
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'events'").fetchone():
            self._upgrade()

    def get(self, agent: str, part: str) -> Any:
        row = self._database.execute("SELECT data FROM parts WHERE key = ?", [_digest(f"{part} {agent}")]).fetchone()
        return _parsed(row[0]) if row else None

    def put(self, agent: str, part: str, data: object) -> None:
        self._put(_digest(f"{part} {agent}"), data)

    def events(self, agent: str) -> list[dict[str, Any]]:
        rows = self._database.execute(
            "SELECT fields, text FROM events WHERE agent = ? ORDER BY rowid", [_digest(agent)]
        )
        return [{**_parsed(fields), "text": text.decode(errors="replace")} for fields, text in rows]

    def add_events(self, agent: str, events: Iterable[dict[str, Any]]) -> None:
        # The text stands apart, since reading megabytes of it as JSON would take most of a step's time.
        for event in events:
            fields, text = json.dumps({**event, "text": ""}), event["text"].encode(errors="replace")
            self._database.execute("INSERT INTO events VALUES (?, ?, ?)", [_digest(agent), fields, text])

    def _upgrade(self) -> None:
        """The first format had each record inside its snapshot, with its secrets in clear."""
        self._database.execute("CREATE TABLE events (agent TEXT, fields TEXT, text BLOB)")
        rows = self._database.execute("SELECT key, data FROM parts").fetchall()
        parts = self.secrets.covered({key: data == b"seen" or _parsed(data) for key, data in rows})
        for key, data in parts.items():
            self._put(key, data)

    def _put(self, key: str, data: object) -> None:
        self._database.execute("REPLACE INTO parts VALUES (?, ?)", [key, json.dumps(data).encode()])


def folder() -> Path:
    return state_folder() / "claude-code"


def path_of(session_id: str) -> Path:
    return folder() / f"{_digest(session_id)}.db"


@contextmanager
def locked(session_id: str) -> Iterator[Store]:
    """Other processes wait, and see all of the changes or none. A damaged file is removed, so the next call works."""
    path = path_of(session_id)
    make_private_folder(path.parent)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            # A killed process still loses nothing. After a power cut, the transcript can replace the record.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            yield (store := Store(database))
            store.put("", "secrets", store.secrets.known)
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}") from error
    except (sqlite3.DatabaseError, DamagedRecord) as error:
        path.unlink(missing_ok=True)
        raise DamagedRecord(str(error)) from error


def remove_old_records() -> None:
    oldest = time.time() - KEPT_DAYS * 86_400
    for path in folder().glob("*.db*"):
        # Another session may be tidying too.
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


def _parsed(data: bytes | str) -> Any:
    try:
        return json.loads(data)
    except ValueError as error:
        raise DamagedRecord(str(error)) from error


def _digest(name: str) -> str:
    """Ids come from outside, so none is used as it stands."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
