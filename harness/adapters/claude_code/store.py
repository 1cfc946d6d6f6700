"""What one hook process leaves for the next: a private SQLite file for each session, which is also the lock."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

KEPT_DAYS = 7
LOCK_WAIT_SECONDS = 20


class DamagedRecord(Exception):
    """The session's file holds something that we did not write."""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, agent: str, part: str) -> bytes | None:
        row = self._database.execute("SELECT data FROM parts WHERE key = ?", [_digest(f"{part} {agent}")]).fetchone()
        return row[0] if row else None

    def put(self, agent: str, part: str, data: bytes) -> None:
        self._database.execute("REPLACE INTO parts VALUES (?, ?)", [_digest(f"{part} {agent}"), data])


def folder() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local" / "state") / "receipt-harness" / "claude-code"


def path_of(session_id: str) -> Path:
    return folder() / f"{_digest(session_id)}.db"


@contextmanager
def locked(session_id: str) -> Iterator[Store]:
    """Other processes wait, and see all of the changes or none. A damaged file is removed, so the next call works."""
    path = path_of(session_id)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            # A killed process still loses nothing. After a power cut, the transcript can replace the record.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS parts (key TEXT PRIMARY KEY, data BLOB)")
            yield Store(database)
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


def _digest(name: str) -> str:
    """Ids come from outside, so none is used as it stands."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
