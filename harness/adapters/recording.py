"""The ledger of a host that is set up by settings rather than by code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from harness.outbox import Entry, Held, LedgerError, Recorder
from harness.redaction import LEDGER_VARIABLE


def named_ledger(target: str | None = None, *, pid: int | None = None) -> Recorder | None:
    """The ledger at `target`, or else the one that the environment names; None if there is neither."""
    target = target or os.environ.get(LEDGER_VARIABLE)
    return _OpenedOnUse(target, pid) if target else None


class _OpenedOnUse:
    """One that cannot be opened fails like one that cannot be written, so the host is still guarded."""

    def __init__(self, target: str, pid: int | None) -> None:
        self._target, self._pid = target, pid

    def append(self, run: str, entries: Sequence[Entry]) -> None:
        self._ledger.append(run, entries)

    @cached_property
    def held(self) -> Held | None:
        from harness.ledger import database, held

        try:
            return held.Held(database.database_at(self._target).name, None, self._pid)
        except LedgerError:
            return None

    @cached_property
    def _ledger(self) -> Recorder:
        from harness.ledger import Ledger

        return Ledger(self._target, pid=self._pid)
