"""The work that one answer may cost. It is counted, never timed, so that a verdict does not depend on the machine.

A step is about one look at one cell. Code that goes through the record once for each claim spends steps on it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_ANSWER = 100_000
MAX_STEPS = 4_000_000
_STEPS_A_VALUE = 2_000
CHARACTERS_A_STEP = 1_000
"""Searching a text for a string is that much cheaper than looking at cells."""

_left: ContextVar[int] = ContextVar("steps_left")


class TooMuchWorkError(Exception):
    """The answer has used up its steps."""


@contextmanager
def limited(characters: int, values: int) -> Iterator[None]:
    """A long record and a long answer get more steps: neither is a reason to reject."""
    token = _left.set(MAX_STEPS + characters // 10 + values * _STEPS_A_VALUE)
    try:
        yield
    finally:
        _left.reset(token)


def spend(steps: int) -> None:
    if (left := _left.get(None)) is not None:
        if steps > left:
            raise TooMuchWorkError
        _left.set(left - steps)
