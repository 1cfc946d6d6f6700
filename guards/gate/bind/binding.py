"""Stage three: bind a value to one cell. It is not bound where another cell fits the claim's words strictly better.

`rivalry` weighs the words; `staleness` knows when a later result has replaced the cell.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from harness.guards.gate.bind.coverage import Tellers
from harness.guards.gate.bind.rivalry import TEST_WORDS, Contest, fit, is_named
from harness.guards.gate.bind.staleness import (
    is_outdated,
    is_read_again,
    is_restated,
    is_same_thing_later,
    is_told_as_earlier,
    leads_to_change,
    repeats,
)
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import HEADINGS, PARENT, PHRASE, SENTENCE, Mention
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.text.labels import with_synonyms

__all__ = ["Binder", "Binding", "fit", "is_named", "stands_alone"]

_MAX_MATCHES = 40
_MAX_RIVALS = 2000
_STEPS_A_MATCH, _STEPS_A_RIVAL = 8, 20
_MAX_ROWS = 200
_MAX_CELLS = 200
_MAX_LATER, _MAX_RESTATEMENT = 4, 1000
_BARE_NUMBERS = 2
_BARE_LENGTH = 60


class Loss(Enum):
    """What a rival is to the cell that holds the claim's value."""

    RECORD = auto()
    """The same field of the record that the claim names."""
    FIELD = auto()
    """The field that the claim names."""
    RERUN = auto()
    """The same thing, in a later run of the same call."""
    LATER = auto()
    """The same thing, as another call showed it later."""


@dataclass(frozen=True)
class Binding:
    cell: Cell
    rival: Cell | None = None
    """The cell that the claim's words point at instead."""
    loss: Loss | None = None
    is_tied: bool = False
    """The claim names this cell's field or record, and does not just share its value."""

    @property
    def superseded(self) -> bool:
        return self.loss in (Loss.RERUN, Loss.LATER)


class Binder:
    def __init__(self, evidence: Evidence, mentions: Sequence[Mention]) -> None:
        self._evidence = evidence
        self._tellers = Tellers(mentions)

    def bind(
        self,
        mention: Mention,
        matches: Iterable[Cell],
        differs: Callable[[Cell], bool],
        cells_of: Callable[[Sheet], list[Cell]],
    ) -> Binding | None:
        """The first match that no rival beats, else the best match with its rival.

        `differs` tells whether a cell holds another value of the claim's kind; `cells_of` gives a sheet's cells
        of that kind.
        """
        beaten: Binding | None = None
        ranked = list(matches)
        if len(ranked) > 1:
            spend(_STEPS_A_MATCH * len(ranked))
            ranked.sort(key=lambda cell: -fit(mention, cell))
        for cell in ranked[:_MAX_MATCHES]:
            if beaten and not stands_alone(cell) and (_is_listed(cell) or not fit(mention, cell)):
                continue
            if beaten and beaten.superseded and cell.receipt is beaten.cell.receipt and not cell.label & mention.label:
                continue
            binding = (
                self._lost_to_record(mention, cell, differs)
                or self._lost_to_field(mention, cell, differs, cells_of)
                or self._lost_to_later(mention, cell, differs, cells_of)
            )
            if binding is None:
                return Binding(cell, is_tied=is_tied(mention, cell))
            beaten = beaten or binding
        return beaten

    def is_told(self, cell: Cell) -> bool:
        return bool(self.tellers(cell))

    def tellers(self, cell: Cell) -> list[Mention]:
        """Where the answer gives this cell's value, perhaps rounded, converted or shortened."""
        return self._tellers.of(cell)

    def _lost_to_record(self, mention: Mention, cell: Cell, differs: Callable[[Cell], bool]) -> Binding | None:
        """Try the cell against the same field of other records and of other results."""
        if cell.row.sheet.is_source:
            return None
        rivals = self._evidence.same_field(cell, mention.ring(SENTENCE) | mention.ring(PARENT))
        for rival in islice(rivals, _MAX_RIVALS):
            spend(_STEPS_A_RIVAL)
            if rival.row is cell.row or rival.own or not differs(rival):
                continue
            if rival.receipt.index > cell.receipt.index and leads_to_change(mention) and self.is_told(rival):
                continue
            if is_same_thing_later(cell, rival):
                if self._hides_update(mention, rival):
                    return Binding(cell, rival, Loss.RERUN)
            elif is_outdated(mention, cell, rival, self._evidence) and not self.is_told(rival):
                return Binding(cell, rival, Loss.LATER)
            elif not _replaces(cell, rival) and Contest(mention, cell, rival, self._tellers).names_other_record():
                return Binding(cell, rival, Loss.RECORD)
        return None

    def _lost_to_field(
        self, mention: Mention, cell: Cell, differs: Callable[[Cell], bool], cells_of: Callable[[Sheet], list[Cell]]
    ) -> Binding | None:
        """Try the cell against other fields that share a word with the claim's label."""
        if not mention.label or stands_alone(cell):
            return None
        shared_label = (cell.label & mention.label) - TEST_WORDS
        for rival in self._other_fields(mention, cell, cells_of):
            if mention.label.isdisjoint(rival.label) or rival.own or not rival.is_labelled or not differs(rival):
                continue
            spend(_STEPS_A_RIVAL)
            is_other_field = rival.name != cell.name or rival.label != cell.label
            if rival.receipt.checks and rival.label & shared_label and repeats(cell.receipt, rival.receipt):
                if rival.row.is_free_text and self._hides_update(mention, rival):
                    return Binding(cell, rival, Loss.RERUN)
            elif is_other_field and Contest(mention, cell, rival, self._tellers).names_other_field():
                return Binding(cell, rival, Loss.FIELD)
        return None

    def _lost_to_later(
        self, mention: Mention, cell: Cell, differs: Callable[[Cell], bool], cells_of: Callable[[Sheet], list[Cell]]
    ) -> Binding | None:
        """Try the cell against what other tools have said since."""
        since = self._evidence.receipts[cell.receipt.index + 1 :][-_MAX_LATER:]
        for receipt in reversed(since):
            if (receipt.command or receipt.decoded.data is not None) and len(receipt.text) < _MAX_RESTATEMENT:
                for later in cells_of(self._evidence.sheet(receipt)):
                    spend(_STEPS_A_RIVAL)
                    is_newer = is_restated(mention, cell, later) or is_read_again(mention, cell, later, self._evidence)
                    if is_newer and not later.own and differs(later):
                        return Binding(cell, later, Loss.LATER) if self._hides_update(mention, later) else None
        return None

    def _other_fields(self, mention: Mention, cell: Cell, cells_of: Callable[[Sheet], list[Cell]]) -> Iterable[Cell]:
        if len(cell.row.sheet.rows) > _MAX_ROWS:
            shape = cell.value and cell.value.shape
            return (other for other in cell.row.cells if other.value and other.value.shape == shape)
        has_label = not cell.receipt.checks and not with_synonyms(cell.label).isdisjoint(mention.label - TEST_WORDS)
        sheets = [cell.row.sheet] if has_label else self._evidence.records_naming(mention.label)
        return (other for sheet in sheets if not sheet.is_source for other in cells_of(sheet))

    def _hides_update(self, mention: Mention, newer: Cell) -> bool:
        """An old value may be told beside the new one, or as a thing of the past."""
        return not self.is_told(newer) and not is_told_as_earlier(mention)


def is_tied(mention: Mention, cell: Cell) -> bool:
    """Whether the claim names the cell's field and, where that field has other values too, its record."""
    others = [other for other in cell.row.sheet.fields[cell.name][:_MAX_CELLS] if other.text != cell.text]
    if others:
        said = frozenset().union(*map(mention.ring, range(HEADINGS + 1)))
        telling = said & (cell.row.tokens | cell.label)
        return bool(telling) and not any(telling <= other.row.tokens | other.label for other in others)
    return stands_alone(cell) or not with_synonyms(cell.label).isdisjoint(mention.label | mention.ring(PHRASE))


def stands_alone(cell: Cell) -> bool:
    """The bare answer of a calculator or a `wc -l`: the call says what it is."""
    return len(cell.row.sheet.numbers) <= _BARE_NUMBERS and not cell.label and len(cell.receipt.text) < _BARE_LENGTH


def _replaces(cell: Cell, older: Cell) -> bool:
    return is_same_thing_later(older, cell) or bool(older.receipt.checks and repeats(older.receipt, cell.receipt))


def _is_listed(cell: Cell) -> bool:
    """One of a list of bare values, which says nothing about any of them."""
    return sum(other.name == cell.name for other in cell.row.cells[:_MAX_CELLS]) > 1
