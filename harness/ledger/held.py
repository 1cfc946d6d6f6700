"""Entries that a ledger could not take, kept in private files until any process can write them."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.ledger.files import signing_key
from harness.outbox import Entry, LedgerError
from harness.redaction import redact
from harness.support.files import make_private_folder, state_folder, write_atomically


class Held:
    """For the ledger with this name. The files are signed, or whoever can write one could forge a record."""

    def __init__(self, name: str, job: str | None, pid: int | None) -> None:
        self._name, self._job, self._pid = name, job and redact(job), pid

    def writer(self) -> Entry:
        return {"pid": os.getpid() if self._pid is None else self._pid, "job": self._job}

    def is_waiting(self) -> bool:
        return bool(self._files(None))

    def keep(self, run: str, entries: Sequence[Entry]) -> None:
        # Another job may be the one that stores them, and must not put its own name on the run.
        folder, data = (
            self._folder(),
            json.dumps([run, [{**entries[0], "writer": self.writer()}, *entries[1:]]]).encode(),
        )
        make_private_folder(folder)
        file = folder / f"{time.time_ns():020}-{_digest(run)}.held"
        write_atomically(file, [self._signature(data), b"\n", data], private=True)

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


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]
