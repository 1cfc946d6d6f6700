"""Where the answer gives the value of a cell."""

from __future__ import annotations

from collections.abc import Sequence

from harness.guards.gate.budget import spend
from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.hours import clock_of
from harness.guards.receipts.sheets import Cell

_MAX_INEXACT = 200
_MAX_PER_KEY = 20
_MIN_PREFIX = 6


class Tellers:
    def __init__(self, mentions: Sequence[Mention]) -> None:
        self._by_key: dict[str, list[Mention]] = {}
        for mention in mentions:
            for key in mention.value.keys:
                self._by_key.setdefault(key, []).append(mention)
        self._numbers = [mention for mention in mentions if mention.value.amounts][:_MAX_INEXACT]
        ids = (mention for mention in mentions if mention.value.shape == "id")
        self._prefixes = [mention for mention in ids if len(mention.value.text) >= _MIN_PREFIX][:_MAX_INEXACT]
        self._found: dict[Cell, list[Mention]] = {}

    def of(self, cell: Cell) -> list[Mention]:
        """The mentions of this cell's value, perhaps rounded, converted or shortened."""
        if cell not in self._found:
            clock = clock_of(cell)
            keys = keys_of(cell) + (clock.keys if clock else [])
            exact = [mention for key in keys for mention in self._by_key.get(key, ())[:_MAX_PER_KEY]]
            self._found[cell] = exact or self._inexact(cell)
        return self._found[cell]

    def _inexact(self, cell: Cell) -> list[Mention]:
        if cell.value and cell.value.amounts:
            spend(len(self._numbers))
            return [mention for mention in self._numbers if _approximates(mention, cell)]
        return [mention for mention in self._prefixes if cell.text.startswith(mention.value.text)]


def keys_of(cell: Cell) -> list[str]:
    """The tokens that stand for the cell's value."""
    return cell.value.keys if cell.value else []


def is_identifier(token: str) -> bool:
    return token[0] == "="


def _approximates(mention: Mention, cell: Cell) -> bool:
    target = mention.target
    return not target.is_small and not target.is_bound and target.fits(cell)
