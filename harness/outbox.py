"""Carries entries to a ledger in order, and keeps those that it cannot take until it is back.

A caller may wait for its entries for as long as that takes, until a deadline, or not at all. What the ledger refuses
goes to its `held` files, where any later process finds it; for a recorder without them, it stays in memory. The next
write that succeeds takes all of it along. Entries that nobody waits for have a copy in those files meanwhile, since a
signal can end the process at any moment.
"""

from __future__ import annotations

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from harness.support.deadline import POLL_SECONDS, Deadline

Entry = dict[str, Any]

HEAD_START_SECONDS = 0.02
GRACE_SECONDS = 0.7
"""How long a write may take once the deadline has passed, or the process is ending."""
PATIENCE_SECONDS = 3
"""How long a person is kept waiting for a ledger that is busy."""


class LedgerError(Exception):
    """The ledger cannot be opened, read or written. The message names the cause."""


class Recorder(Protocol):
    def append(self, run: str, entries: Sequence[Entry]) -> None:
        """Store all of the entries before returning, or none of them and raise `LedgerError`."""


class Held(Protocol):
    """What a recorder may have under the name `held`."""

    def is_waiting(self) -> bool: ...

    def keep(self, run: str, entries: Sequence[Entry]) -> None: ...

    def copy(self, run: str, entries: Sequence[Entry]) -> Path: ...

    def release(self, append: Callable[[str, Sequence[Entry]], None], run: str | None = None) -> None: ...


@dataclass(eq=False)
class _Batch:
    run: str
    entries: list[Entry]
    awaited: bool
    sent: float = field(default_factory=time.time)
    done: threading.Event = field(default_factory=threading.Event)
    error: Exception | None = None
    copy: Path | None = None

    def leave(self, held: Held | None) -> None:
        """Nobody waits for it from here on."""
        self.awaited = False
        with suppress(Exception):
            if held and (entries := self.dated()):
                self.copy = held.copy(self.run, entries)
        if self.done.is_set() or not self.entries:
            self.drop_copy()

    def drop_copy(self) -> None:
        with suppress(OSError):
            if self.copy:
                self.copy.unlink()

    def dated(self) -> list[Entry]:
        """An entry that is stored late keeps the time at which it happened."""
        return [{"at": datetime.fromtimestamp(self.sent, UTC).isoformat(), **entry} for entry in self.entries]


class _Outbox:
    """Of one recorder. It exists only while it has something to write, and one thread at a time writes."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.queue: deque[_Batch] = deque()
        self.kept: dict[str, list[Entry]] = {}
        self.is_busy = False
        self.missed_deadline = False

    @cached_property
    def held(self) -> Held | None:
        return getattr(self.recorder, "held", None)

    def work(self, until: _Batch | None = None) -> None:
        """Write the queue, or its part up to a batch; another thread then gets the rest."""
        try:
            while self.queue and not (until and until.done.is_set()):
                self._write(self.queue[0])
        finally:
            with _lock:
                self.is_busy = bool(self.queue)
                if self.is_busy:
                    self.work_in_background()
                elif not self.kept:
                    _outboxes.pop(id(self.recorder), None)

    def work_in_background(self) -> None:
        def work() -> None:
            # The caller is about to send its request, and should not have to share the interpreter with us.
            time.sleep(0 if any(batch.awaited for batch in self.queue.copy()) else HEAD_START_SECONDS)
            self.work()

        threading.Thread(target=work, name="harness-ledger", daemon=True).start()

    def _write(self, batch: _Batch) -> None:
        try:
            self._catch_up(batch.run)
            self.recorder.append(batch.run, batch.entries if time.time() - batch.sent < 1 else batch.dated())
        except Exception as error:
            if not batch.awaited:
                _log(f"The ledger cannot be written, so its entries are held back: {error}")
            # Each batch that nobody waits for would sit in memory through a wait of its own.
            self.give_up(lambda other: other.run == batch.run or not other.awaited, error)
            return
        # From here on it must not be held back as well, but a reader still waits for it.
        batch.entries = []
        batch.drop_copy()
        for run in [*self.kept, None]:
            with suppress(Exception):
                self._catch_up(run)
        with _lock:
            if batch in self.queue:
                self.queue.remove(batch)
        batch.done.set()

    def _catch_up(self, run: str | None) -> None:
        if self.held:
            self.held.release(self.recorder.append, run)
        if run and run in self.kept:
            self.recorder.append(run, self.kept[run])
            del self.kept[run]

    def give_up(self, concerns: Callable[[_Batch], bool], error: Exception) -> None:
        with _lock:
            runs = {batch.run for batch in self.queue if concerns(batch)}
            batches = [batch for batch in self.queue if batch.run in runs]
            self.queue = deque(batch for batch in self.queue if batch.run not in runs)
        for batch in (batch for batch in batches if batch.entries):
            self.kept.setdefault(batch.run, []).extend(batch.dated())
        for run in list(self.kept) if self.held else ():
            with suppress(OSError, LedgerError):
                assert self.held
                self.held.keep(run, self.kept[run])
                del self.kept[run]
        for batch in batches:
            batch.error = error
            batch.done.set()
            batch.drop_copy()


_lock = threading.Lock()
_outboxes: dict[int, _Outbox] = {}


def post(recorder: Recorder, run: str, entries: list[Entry]) -> None:
    """Return at once, and never raise."""
    batch = _Batch(run, entries, awaited=False)
    batch.leave(getattr(recorder, "held", None))
    _enqueue(recorder, batch, here=False)


def write(
    recorder: Recorder, run: str, entries: list[Entry], deadline: Deadline | None = None, *, patient: bool = True
) -> None:
    """Return once the entries are stored. After a `LedgerError` or a `TimeoutError` they are stored later."""
    batch = _Batch(run, entries, awaited=True)
    # Without files to hold them, the entries are safe only once they are stored.
    patient = patient or not getattr(recorder, "held", None)
    outbox = _enqueue(recorder, batch, here=patient and deadline is None)
    while not batch.done.wait(POLL_SECONDS):
        with _lock:
            waited = time.time() - (outbox.queue[0] if outbox.queue else batch).sent
        is_late = bool(deadline and deadline.passed and waited > GRACE_SECONDS)
        if is_late or (not patient and waited > PATIENCE_SECONDS):
            batch.leave(outbox.held)
            outbox.missed_deadline = True
            raise TimeoutError if is_late else LedgerError("it is busy, so its entries are stored later")
    if batch.error:
        raise LedgerError(str(batch.error)) from batch.error


def catch_up(recorder: Recorder) -> None:
    """Have what an earlier process left behind stored, without waiting for it."""
    if (held := getattr(recorder, "held", None)) and held.is_waiting():
        post(recorder, "held", [])


def settle(seconds: float = 5, *, past_deadline: bool = True) -> bool:
    """Wait for the writes that this process has under way, so that it can read them. False if some still are."""
    with _lock:
        last = [(outbox.queue[-1], outbox.missed_deadline) for outbox in _outboxes.values() if outbox.queue]
    end = time.monotonic() + seconds
    for batch, is_late in last:
        batch.done.wait(0 if is_late and not past_deadline else end - time.monotonic())
    return all(batch.done.is_set() for batch, _ in last)


def _enqueue(recorder: Recorder, batch: _Batch, *, here: bool) -> _Outbox:
    with _lock:
        outbox = _outboxes.get(id(recorder)) or _outboxes.setdefault(id(recorder), _Outbox(recorder))
        outbox.queue.append(batch)
        was_idle, outbox.is_busy = not outbox.is_busy, True
    if was_idle and here:
        outbox.work(until=batch)
    elif was_idle:
        outbox.work_in_background()
    return outbox


@atexit.register
def close() -> None:
    """For a process that is ending: what the ledger has not taken by now is left for the next one."""
    settle(GRACE_SECONDS)
    for outbox in list(_outboxes.values()):
        outbox.give_up(lambda batch: True, LedgerError("the process ended"))
        if outbox.held and (lost := sum(map(len, outbox.kept.values()))):
            _log(f"{lost} entries are lost: neither the ledger nor the state folder can be written.")


def _log(message: str) -> None:
    # Not a warning, which a filter could turn into an exception.
    import logging

    logging.getLogger("harness").warning(message)


def _forget() -> None:
    """The parent goes on writing its own entries."""
    global _lock
    _lock = threading.Lock()
    _outboxes.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
