"""Transactions on SQLite or PostgreSQL. All that differs between the two is in this file."""

from __future__ import annotations

import os
import re
import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from harness.outbox import LedgerError
from harness.redaction import protect, redact, without_password
from harness.redaction.shapes import url_passwords
from harness.support.files import make_private_folder

WAIT_SECONDS = 30
_WRITER_LOCK = 0x4C6564676572  # Any number serves, as long as every writer takes the same one.
_LIBPQ_SETTINGS = re.compile(r"\b(?:host|dbname|user|password)=[^\s/]* +[a-z_]+=| (?:host|dbname|user|password)=")


class Database(ABC):
    """One connection, which threads take turns with. Writers of all processes go one at a time."""

    name: str
    _errors: tuple[type[Exception], ...]
    _placeholder: str
    _begin_reading: str
    _begin_writing: str

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._connection: Any = None
        with _registry_lock:
            _databases.add(self)

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def create(self) -> None:
        """Make the place that is to hold the tables, if that is ours to do."""

    @abstractmethod
    def _connect(self) -> Any: ...

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        with self._lock:
            try:
                self._begin(self._begin_writing if write else self._begin_reading)
                yield
                self._connection.execute("COMMIT")
            except BaseException as error:
                # Closing rolls back, whatever state the connection is in.
                self.close()
                if isinstance(error, self._errors):
                    raise LedgerError(f"{self.name}: {redact(' '.join(str(error).split()))}") from None
                raise

    def query(self, statement: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(statement.replace("?", self._placeholder), values)
        return list(cursor.fetchall()) if cursor.description else []

    def close(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
            if connection is not None:
                with suppress(*self._errors):
                    connection.close()

    def __del__(self) -> None:
        self.close()

    def _begin(self, statement: str) -> None:
        self._connection = self._connection or self._connect()
        self._connection.execute(statement)


class SQLite(Database):
    _errors = (sqlite3.Error, OSError)
    _placeholder = "?"
    _begin_reading = "BEGIN"
    _begin_writing = "BEGIN IMMEDIATE"

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = Path(os.path.realpath(os.path.expanduser(path)))
        self._inode = 0
        self.name = str(self._path)

    def tables(self) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def create(self) -> None:
        try:
            make_private_folder(self._path.parent)
            # Closing any descriptor of a file drops the process's locks on it, so no other thread may have it yet.
            with _registry_lock, suppress(FileExistsError):
                os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise LedgerError(f"{self.name} cannot be created: {cause}") from None

    def _begin(self, statement: str) -> None:
        if not self._path.is_file():
            raise LedgerError(f"there is no ledger at {self.name}" + (": it is a folder" * self._path.is_dir()))
        found = self._path.stat()
        if found.st_ino != self._inode:
            # SQLite would go on writing to a file that has been replaced.
            self.close()
            self._inode = found.st_ino
        if statement == self._begin_writing and not found.st_size:
            self._path.chmod(0o600)
            self._use_write_ahead_log()
        super()._begin(statement)

    def _connect(self) -> sqlite3.Connection:
        address = f"{self._path.as_uri()}?mode=rw"
        connection = sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    def _use_write_ahead_log(self) -> None:
        """Readers then hold up no writer. SQLite does not wait for the lock that this change needs."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                return super()._begin("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


class PostgreSQL(Database):
    _placeholder = "%s"
    _begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    # A writer that freezes must not hold up the others for ever.
    _begin_writing = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = '{WAIT_SECONDS}s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS // 2}s';"
        f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
    )

    def __init__(self, url: str) -> None:
        super().__init__()
        self.name = without_password(url)
        for password in url_passwords(url):
            protect(password)
        try:
            import psycopg
        except ImportError as error:
            hint = "run pip install '.[postgres]' in a clone of receipt-harness"
            raise LedgerError(f"{error}. A PostgreSQL ledger needs the postgres extra: {hint}") from None
        self._errors = (psycopg.Error, UnicodeError)
        try:
            given = psycopg.conninfo.conninfo_to_dict(url)
        except self._errors:
            given = None
        # libpq's own messages would quote the part of the password that it took for something else.
        if given is None or re.search(r"://[^/]*@[^/]*@|://[^/:@]*:(?!\d+[/,?])[^/@]*/.*@", url):
            raise LedgerError(f"{self.name} is not a valid URL; in a password, write % as %25, @ as %40 and / as %2F")
        patience = {"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": WAIT_SECONDS * 1000}
        self._settings: dict[str, Any] = {**patience, "client_encoding": "utf8", **given}

    def tables(self) -> set[str]:
        found = self.query("SELECT tablename FROM pg_tables WHERE schemaname = ANY(current_schemas(false))")
        # A database may serve other programs too.
        return {name for (name,) in found if name in ("harness_ledger", "harness_runs", "harness_records")}

    def create(self) -> None:
        """The database is its administrator's to make."""

    def _connect(self) -> Any:
        import psycopg

        # Prepared statements do not pass through every connection pooler.
        return psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)

    def _begin(self, statement: str) -> None:
        kept = self._connection
        try:
            super()._begin(statement)
        except self._errors:
            if kept is None or not kept.broken:
                raise
            # The server has restarted, or has dropped a connection that sat idle.
            self.close()
            super()._begin(statement)


def database_at(target: str) -> Database:
    if target.startswith(("postgresql://", "postgres://")):
        return PostgreSQL(target)
    if _LIBPQ_SETTINGS.search(target):
        # They are not quoted, since one may be a password.
        raise LedgerError("a PostgreSQL ledger is given as a postgresql:// URL, not as key=value settings")
    if not target.strip() or "\0" in target or target == ":memory:" or "://" in target:
        raise LedgerError(f"a ledger is a file's path or a postgresql:// URL, not {without_password(target)!r}")
    return SQLite(target)


_databases: WeakSet[Database] = WeakSet()
_registry_lock = threading.RLock()
_held: list[Database] = []


def _before_fork() -> None:
    """Neither engine's connection survives a fork, so parent and child each open a new one."""
    _registry_lock.acquire()
    for database in list(_databases):
        database._lock.acquire()
        _held.append(database)
        database.close()


def _after_fork() -> None:
    while _held:
        _held.pop()._lock.release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
