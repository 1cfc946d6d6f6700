"""Entries that a ledger could not take, kept in private files until any process can write them."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from harness.ledger.files import signing_key
from harness.ledger.runs import this_machine
from harness.outbox import Entry, LedgerError
from harness.redaction import redact
from harness.support.files import make_private_folder, state_folder, write_atomically

ABANDONED_SECONDS = 600
"""For the copies of a process that cannot be seen from here. One that lives settles each within the ledger's wait."""


class Held:
    """For the ledger with this name. The files are signed, or whoever can write one could forge a record."""

    def __init__(self, name: str, job: str | None, pid: int | None) -> None:
        self._name, self._job, self._pid = name, job and redact(job), pid

    def writer(self) -> Entry:
        return {"pid": os.getpid() if self._pid is None else self._pid, "job": self._job}

    def is_waiting(self) -> bool:
        self._adopt()
        return bool(self._files(None))

    def keep(self, run: str, entries: Sequence[Entry]) -> None:
        make_private_folder(folder := self._folder())
        write_atomically(folder / _file_name(run), self._signed(run, entries), private=True)

    def copy(self, run: str, entries: Sequence[Entry]) -> Path:
        """A file that counts only once this process is gone. It need not outlast the machine, so it is not synced."""
        make_private_folder(folder := self._folder() / _own_folder(os.getpid()))
        file = folder / _file_name(run)
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            stream.write(self._signed(run, entries))
        return file

    def _adopt(self) -> None:
        """The copies of processes that have ended become held entries."""
        with suppress(OSError):
            for folder in self._folder().glob("copies-*"):
                with suppress(OSError, ValueError):
                    if _is_abandoned(folder):
                        for file in sorted(folder.iterdir()):
                            file.rename(folder.parent / file.name)
                        folder.rmdir()

    def _signed(self, run: str, entries: Sequence[Entry]) -> bytes:
        # Another job may be the one that stores them, and must not put its own name on the run.
        data = json.dumps([run, [{**entries[0], "writer": self.writer()}, *entries[1:]]]).encode()
        return b"\n".join([self._signature(data), data])

    def release(self, append: Callable[[str, Sequence[Entry]], None], run: str | None = None) -> None:
        """Write the entries of one run, oldest first; or else those of every run that the ledger will take."""
        if not (files := self._files(run)):
            return
        with _alone(files[0].parent):
            refused = set()
            for file in self._files(run):
                signature, _, data = file.read_bytes().partition(b"\n")
                if not hmac.compare_digest(signature, self._signature(data)):
                    continue
                (owner, entries), start = json.loads(data), time.monotonic()
                try:
                    if owner not in refused:
                        append(owner, entries)
                        file.unlink()
                except LedgerError:
                    # A ledger that is locked or far away would make each of the other runs wait as long.
                    if run or time.monotonic() - start > 1:
                        raise
                    refused.add(owner)

    def _files(self, run: str | None) -> list[Path]:
        with suppress(OSError):
            if (folder := self._folder()).is_dir():
                return sorted(folder.glob(f"*-{_digest(run) if run else '*'}.held"))
        return []

    def _folder(self) -> Path:
        return state_folder() / "held" / _digest(self._name)

    def _signature(self, data: bytes) -> bytes:
        signed = f"held {_digest(self._name)} ".encode() + data
        return hmac.new(signing_key(create=True), signed, "sha256").hexdigest().encode()


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with the process that holds it."""
    import sqlite3

    lock = sqlite3.connect(folder / "lock", timeout=60, isolation_level=None)
    try:
        lock.execute("BEGIN EXCLUSIVE")
        yield
    finally:
        lock.close()


def _file_name(run: str) -> str:
    return f"{time.time_ns():020}-{_digest(run)}.held"


@cache
def _own_folder(pid: int) -> str:
    return f"copies-{_digest(this_machine())}-{pid}-{os.urandom(4).hex()}"


def _is_abandoned(folder: Path) -> bool:
    _, machine, pid, _ = folder.name.split("-")
    if machine != _digest(this_machine()):
        return time.time() - folder.stat().st_mtime > ABANDONED_SECONDS
    if int(pid) == os.getpid():
        return folder.name != _own_folder(os.getpid())
    import psutil

    return not psutil.pid_exists(int(pid))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]
