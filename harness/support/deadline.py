"""The moment at which a run must stop, whatever it is waiting for."""

from __future__ import annotations

import math
import time
from contextvars import ContextVar

POLL_SECONDS = 0.05


class Stopped(BaseException):
    """The deadline passed during a wait. It is no `Exception`, so nothing retries it or takes it for a tool's error."""


class Deadline:
    """It takes no lock, so a signal handler may cut it short."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise ValueError(f"The deadline must be a number of seconds above 0, not {seconds!r}.")
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self.reason = f"the time limit ({seconds or math.inf:g} s) was reached"
        self.code = "deadline"

    @property
    def passed(self) -> bool:
        return self.passed_by(0)

    def passed_by(self, seconds: float) -> bool:
        return time.monotonic() >= self._end + seconds

    def cut_short(self, reason: str) -> None:
        if not self.passed:
            self.reason, self.code, self._end = reason, "stopped", time.monotonic()


current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)
"""Set inside a tool, so that one which can stop early does."""
