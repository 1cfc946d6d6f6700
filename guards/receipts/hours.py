"""A whole number that a field's name makes a clock time: `hour: 18` is 6 PM."""

from __future__ import annotations

from functools import lru_cache

from harness.guards.receipts.sheets import Cell
from harness.guards.text.moments import Moment
from harness.guards.vocabulary.words import split

_HOUR = frozenset({"hour", "hr"})
_MINUTE = frozenset({"minute", "min"})
_MAKES_A_SPAN = frozenset("per by an each every last past this next previous prev".split())
"""`orders_per_hour` and `errors_last_hour` count something else."""
_QUALIFIERS = frozenset("of the day utc local".split())
_HOURS, _MINUTES = range(24), range(60)


def clock_of(cell: Cell) -> Moment | None:
    """The time that an hour field shows, with the minutes of its record's matching minute field."""
    words = _words(cell.name)
    if not words or words[-1] not in _HOUR or not _MAKES_A_SPAN.isdisjoint(words) or not _is_among(cell, _HOURS):
        return None
    names = [(*words[:-1], minute) for minute in _MINUTE]
    minutes = (other.number for other in cell.row.cells if _words(other.name) in names and _is_among(other, _MINUTES))
    return Moment(minutes=int(cell.number * 60 + next(minutes, 0)))


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word for word in split(name.rpartition("/")[2]) if word not in _QUALIFIERS)


def _is_among(cell: Cell, numbers: range) -> bool:
    return cell.is_number and cell.text.isdigit() and cell.number in numbers
