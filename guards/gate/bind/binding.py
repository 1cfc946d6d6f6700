"""Stage three: bind a value to one cell. It is not bound where another cell fits the claim's words clearly better.

`rivalry` weighs the words; `staleness` knows when a later result has replaced the cell.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from harness.guards.gate.bind import rivalry, staleness
from harness.guards.gate.bind.coverage import Tellers
from harness.guards.gate.bind.rivalry import TOO_COMMON, echoed, fit, is_same_field
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import HEADINGS, PARENT, PHRASE, QUESTION, SENTENCE, Mention
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.vocabulary.quantities import REPAIRED, TEST_WORDS

_MAX_MATCHES, _MAX_RIVALS = 12, 200
_STEPS_A_MATCH, _STEPS_A_RIVAL = 8, 20
_MAX_ROWS = _MAX_CELLS = 200
_MAX_LATER, _MAX_RESTATEMENT = 4, 1000
_BARE_NUMBERS, _BARE_LENGTH = 2, 60
_CLEAR_LOSS = -2.0
"""A rival with a higher lead leaves the claim in doubt: it passes, but is not called verified."""

Differs = Callable[[Cell], bool]
CellsOf = Callable[[Sheet], list[Cell]]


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

    def bind(self, mention: Mention, matches: Iterable[Cell], differs: Differs, cells_of: CellsOf) -> Binding | None:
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
            binding = self._lost_to_later(mention, cell, differs, cells_of) or self._contest(
                mention, cell, differs, cells_of
            )
            if binding.rival is None:
                return binding
            beaten = beaten or binding
        return beaten

    def is_told(self, cell: Cell) -> bool:
        """Whether the answer gives this cell's value, perhaps rounded, converted or shortened."""
        return bool(self._tellers.of(cell))

    def is_placed(self, cell: Cell, mention: Mention) -> bool:
        """Whether the answer gives this cell's value, other than on a line about a record that has the same."""
        tellers = self._tellers.of(cell)[:_MAX_MATCHES]
        if not (tellers and cell.label and cell.label <= mention.label and cell.row.parent):
            return bool(tellers)
        return any(one.clause.line is mention.clause.line or fit(one, cell) >= fit(mention, cell) for one in tellers)

    def _contest(self, mention: Mention, cell: Cell, differs: Differs, cells_of: CellsOf) -> Binding:
        best, most = None, _CLEAR_LOSS
        for rival in islice(self._rivals(mention, cell, cells_of), _MAX_RIVALS):
            if rival.text == cell.text or rival.own or (rival.key[:1] == "*" != cell.key[:1]) or not differs(rival):
                continue
            spend(_STEPS_A_RIVAL)
            if rival.receipt.index > cell.receipt.index:
                if loss := self._superseding(mention, cell, rival):
                    return Binding(cell, rival, loss)
                if REPAIRED.search(mention.before) and rival.is_number and rival.number < cell.number:
                    continue
                if staleness.replaces(rival, cell) or (staleness.leads_to_change(mention) and self.is_told(rival)):
                    continue
            elif rival.receipt is not cell.receipt and (
                staleness.replaces(cell, rival) or staleness.predates_change(mention, rival, cell, self._evidence)
            ):
                continue
            lead = rivalry.lead(mention, cell, rival, self._tellers)
            if lead is not None and lead > most:
                best, most = rival, lead
        if best and most > 0:
            return Binding(cell, best, Loss.RECORD if is_same_field(best, cell) else Loss.FIELD)
        return Binding(cell, is_tied=best is None and _is_tied(mention, cell))

    def _rivals(self, mention: Mention, cell: Cell, cells_of: CellsOf) -> Iterator[Cell]:
        """The same field of other records, the record's other fields, and any field that has the claim's label."""
        sheet, shape = cell.row.sheet, cell.value and cell.value.shape
        if cell.row.text.startswith(("# ", "// ")):
            return
        if not sheet.is_source:
            context = mention.ring(SENTENCE) | mention.ring(PARENT)
            yield from (other for other in self._evidence.same_field(cell, context) if other.row is not cell.row)
        if not mention.label or stands_alone(cell):
            return
        beside = (other for other in cell.row.cells if other.label != cell.label and other.is_labelled)
        yield from (other for other in beside if (other.value and other.value.shape) == shape)
        has_label = not cell.receipt.checks and echoed(mention.label - TEST_WORDS, cell.label)
        for near in [sheet] if has_label else self._evidence.records_naming(mention.label):
            for other in cells_of(near) if len(near.rows) <= _MAX_ROWS and not near.is_source else ():
                is_elsewhere = other.row is not cell.row and (other.name != cell.name or other.label != cell.label)
                if is_elsewhere and not mention.label.isdisjoint(other.label) and other.is_labelled:
                    yield other

    def _superseding(self, mention: Mention, cell: Cell, later: Cell) -> Loss | None:
        if self.is_told(later):
            return None
        is_alike = is_same_field(cell, later)
        is_tally = later.receipt.checks and (cell.label & later.label & mention.label) - TEST_WORDS
        if is_tally and staleness.is_told_as_current(mention) and later.receipt.checks == cell.receipt.checks:
            return Loss.RERUN if staleness.repeats(cell.receipt, later.receipt) else Loss.LATER
        is_rerun = is_tally and staleness.repeats(cell.receipt, later.receipt)
        if is_rerun or (is_alike and staleness.is_same_thing_later(cell, later)):
            return None if staleness.is_told_as_earlier(mention) else Loss.RERUN
        return Loss.LATER if is_alike and staleness.is_outdated(mention, cell, later, self._evidence) else None

    def _lost_to_later(self, mention: Mention, cell: Cell, differs: Differs, cells_of: CellsOf) -> Binding | None:
        """Try the cell against what other tools have said since. An old value may be told beside the new one."""
        evidence = self._evidence
        for receipt in reversed(evidence.receipts[max(cell.receipt.index + 1, len(evidence.receipts) - _MAX_LATER) :]):
            is_reading = receipt.command or (receipt.call.name != cell.receipt.call.name and receipt.decoded.data)
            if is_reading and len(receipt.text) < _MAX_RESTATEMENT and cell.value and not cell.row.sheet.is_source:
                for later in cells_of(evidence.sheet(receipt)):
                    spend(_STEPS_A_RIVAL)
                    if not later.own and differs(later) and staleness.is_newer(mention, cell, later, evidence):
                        is_open = self.is_told(later) or staleness.is_told_as_earlier(mention)
                        return None if is_open else Binding(cell, later, Loss.LATER)
        return None


def _is_tied(mention: Mention, cell: Cell) -> bool:
    """Whether the claim names the cell's field or record, by words that no record with another value has too."""
    if stands_alone(cell):
        return True
    is_labelled = bool(echoed(mention.label | mention.ring(PHRASE), cell.label))
    if not is_labelled and (cell.row.sheet.is_source or (cell.row.is_free_text and len(cell.text) == 1)):
        return False
    others = [other for other in cell.row.sheet.fields[cell.name][:_MAX_CELLS] if other.text != cell.text]
    if is_labelled and not others:
        return True
    said = frozenset(token for token, ring in mention.said.items() if ring <= HEADINGS) - TOO_COMMON
    if others:
        return all(said & (_words_of(cell, other) - _words_of(other, cell)) for other in others)
    named = (said | mention.ring(QUESTION)) & cell.label.union(*(row.tokens for row in cell.row.lineage))
    return any(token[0] != "#" for token in named - TOO_COMMON)


def _words_of(cell: Cell, other: Cell) -> frozenset[str]:
    """Its label, and the words of the records that hold it and not the other."""
    shared = other.row.lineage
    return cell.label.union(*(row.tokens for row in cell.row.lineage if row not in shared))


def stands_alone(cell: Cell) -> bool:
    """The bare answer of a calculator or a `wc -l`: the call says what it is."""
    return len(cell.row.sheet.numbers) <= _BARE_NUMBERS and not cell.label and len(cell.receipt.text) < _BARE_LENGTH


def _is_listed(cell: Cell) -> bool:
    """One of a list of bare values, which says nothing about any of them."""
    return sum(other.name == cell.name for other in cell.row.cells[:_MAX_CELLS]) > 1
