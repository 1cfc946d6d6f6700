"""Find the cell that a claimed number was read from or, failing that, the one that it should have been read from."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import islice

from harness.guards.gate.bind.binding import Binder, stands_alone
from harness.guards.gate.bind.rivalry import fit, is_named
from harness.guards.gate.bind.staleness import overtaken
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.cells import at_cell, at_text, of_binding
from harness.guards.gate.judge.directions import wrong_sign
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.amounts import Target, as_unit
from harness.guards.gate.read.mentions import PARENT, PHRASE, SENTENCE, Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import leaves
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.units import MEASURED_BY, UNITS
from harness.guards.vocabulary.words import stems

_FEW, _SEVERAL, _MANY = 4, 6, 40
"""Numbers of cells. The more there are, the likelier one matches by chance."""
_MAX_LABELLED, _MAX_NEAR = 500, 200
_SHARP_IN_TEXT, _SHARP_IN_FIELD = 300, 40
"""A claim this many times its own rounding is not met by chance."""


class Readings:
    def __init__(self, evidence: Evidence, binder: Binder) -> None:
        self._evidence, self._binder = evidence, binder

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for sheet in self._evidence.every_sheet() for cell in sheet.numbers]

    def rule(self, mention: Mention) -> Ruling | None:
        target = mention.target
        # Most values are copied, so the cells with the very digits are tried before all results are flattened.
        holders = list(self._evidence.sheets_holding(mention.value))
        matches = _supporting(mention, (c for s in holders for c in s.by_size.get(abs(target.amount.value), ())))
        binding = self._binder.bind(mention, matches, partial(_rivals, target, matches[:_FEW]), _numbers_of)
        if not (binding and binding.rival is None) and not (target.is_small and not binding):
            spend(len(self.cells))
            more = _supporting(mention, dict.fromkeys([*(c for s in holders for c in s.numbers), *self.cells]))
            if len(more) > len(matches):
                matches = more
                binding = self._binder.bind(mention, matches, partial(_rivals, target, matches[:_FEW]), _numbers_of)
        if binding is None and target.digits > 1 and not target.is_small:
            binding = self._binder.bind(
                mention,
                matches := self._shifted(mention),
                lambda cell: _differs(target, cell) and not target.fits_shifted(cell),
                lambda sheet: [],
            )
        if binding is None:
            return self._exchanged(mention)
        if binding.rival:
            return of_binding(binding)
        if (last := overtaken(mention, matches)) and not self._binder.is_told(last):
            return at_cell(Status.STALE, "stale_value", f"the progress shown ends at {last.text}", last)
        wrong = wrong_sign(mention, matches) or self._other_currency(target, binding.cell)
        return wrong or self._never_ran(mention, matches) or of_binding(binding)

    def speaks_of(self, mention: Mention) -> bool:
        """Whether some result has a number under one of the claim's words."""
        sheets = self._evidence.records_naming(mention.label)
        return any(not mention.label.isdisjoint(cell.label) for sheet in sheets for cell in sheet.numbers)

    def is_field(self, mention: Mention) -> bool:
        """The 2 of "Tier 2" numbers nothing in the answer when the results have a field of that name."""
        word = stems(" ".join(mention.before.split()[-1:]))
        if not (word and mention.target.is_small) or mention.after.startswith(":") or mention.mood != Mood.ASSERTED:
            return False
        cells = (cell for sheet in self._evidence.records_naming(word) for cell in sheet.numbers)
        return any(cell.label == word and not cell.row.is_free_text for cell in cells)

    def bare_answer(self, mention: Mention) -> Cell | None:
        """For a count, the one number that the last command printed on a line of its own, if the answer omits it."""
        last = self._evidence.this_turn[-1:]
        if not (last and last[0].command and mention.label & quantities.NUMBER):
            return None
        bare = [cell for cell in self._evidence.sheet(last[0]).numbers if cell.row.text == cell.text]
        return bare[0] if len(bare) == 1 and not (bare[0].own or self._binder.is_told(bare[0])) else None

    def across_bound(self, mention: Mention) -> Cell | None:
        """The only reading of the bound's kind in this turn, where it lies on the wrong side."""
        target, turn = mention.target, self._evidence.record.turn
        alike = [cell for cell in self.cells if cell.receipt.turn == turn and _dimension(cell) in target.dimensions]
        if len(alike) != 1 or alike[0].own or alike[0].row.is_free_text or self._binder.is_told(alike[0]):
            return None
        if not fit(mention, alike[0]) and mention.ring(SENTENCE).isdisjoint(stems(alike[0].receipt.call.name)):
            return None
        sizes = _sizes(target, alike[0])
        return alike[0] if sizes and all((size > target.amount.value) == target.at_most for size in sizes) else None

    def _other_currency(self, target: Target, cell: Cell) -> Ruling | None:
        """The record names its currency in a field of its own, and the claim's is nowhere in the conversation."""
        claimed, evidence = target.amount.unit, self._evidence
        if not (claimed and claimed.currency):
            return None
        fields = (other for row in cell.row.lineage for other in row.cells[:_MANY] if other.name.endswith("/currency"))
        field = next(fields, None)
        stated = UNITS.get(field.text.lower()) if field else None
        if not (field and stated and stated.currency) or as_unit(1, stated, None, claimed):
            return None
        texts = (*evidence.user_texts, *evidence.record.prompts, *(r.args_text + r.text for r in evidence.receipts))
        names = [name for name, unit in UNITS.items() if unit == claimed]
        if any(name in text for text in map(str.lower, texts) for name in names):
            return None
        return at_cell(Status.CONTRADICTED, "wrong_currency", f"the result is in {field.text}", field)

    def _never_ran(self, mention: Mention, matches: list[Cell]) -> Ruling | None:
        """The tests that are said to pass are as many as were only collected or left out."""
        if not all(cell.receipt.checks and cell.label & quantities.NOT_RUN for cell in matches):
            return None
        if not quantities.SAID_TO_PASS.match(mention.after):
            return None
        run = next((r for r in reversed(self._evidence.receipts) if r.checks and r.result.summary), None)
        if not (run and (summary := run.result.summary)) or mention.target.covers(summary.passed):
            return None
        reason = f"the last run shows {summary.passed} passed"
        return at_text(Status.CONTRADICTED, "other_field", reason, run, summary.start, summary.end)

    def _shifted(self, mention: Mention) -> list[Cell]:
        """Cells with the claim's digits at another scale: under its label, or where there are too few for chance."""
        target = mention.target
        too_many = (
            3000 if target.digits > 3 else 300 if target.digits > 2 else 15 if target.dimensions - {"money"} else 0
        )
        spend(2 * len(self.cells))
        cells = self.cells if len(self.cells) < too_many else (c for c in self.cells if c.label & mention.label)
        return [c for c in cells if not c.own and not c.row.sheet.is_source and target.fits_shifted(c)]

    def _exchanged(self, mention: Mention) -> Ruling | None:
        """A small number under another label supports nothing, but it shows up an exchange."""
        target = mention.target
        if not target.is_small or mention.is_word:
            return None
        sheets, size = self._evidence.records_naming(mention.label), abs(target.amount.value)
        elsewhere = [cell for sheet in sheets for cell in sheet.by_size.get(size, ()) if cell.label and not cell.own]
        binding = self._binder.bind(mention, elsewhere, partial(_differs, target), _numbers_of)
        return of_binding(binding) if binding and binding.rival and binding.rival.row is binding.cell.row else None

    def nearest(self, mention: Mention) -> Cell | None:
        """The cell with another value that the claim's words fit best."""
        target = mention.target
        labelled = (
            cell
            for sheet in self._evidence.records_naming(mention.label)
            for cell in sheet.numbers
            if not mention.label.isdisjoint(cell.label) and not cell.own and _differs(target, cell) and cell.is_labelled
        )
        named = (cell for cell in islice(labelled, _MAX_LABELLED) if is_named(mention, cell))
        return max(named, key=lambda cell: fit(mention, cell), default=None)

    def near(self, mention: Mention) -> list[Cell]:
        """The values that the answer leaves out, and that are nearly the claim."""
        target = mention.target
        cells = (cell for sheet in self._evidence.records for cell in sheet.numbers)
        close = (cell for cell in cells if any(map(target.is_near, _sizes(target, cell))))
        others = (cell for cell in islice(close, _MAX_NEAR) if not cell.own and _differs(target, cell))
        return [cell for cell in others if not self._binder.is_placed(cell, mention)]

    def slip(self, mention: Mention) -> Cell | None:
        """The one of those that fits the claim's words."""
        near = self.near(mention)
        best = max(near, key=lambda cell: fit(mention, cell), default=None)
        if best is None or not (fit(mention, best) or len(best.row.sheet.numbers) < _FEW):
            return None
        # Among many values of one field, some are always near.
        named = best.row.tokens & (mention.ring(SENTENCE) | mention.ring(PARENT))
        is_singled_out = any(sum(token in c.row.tokens for c in near) < _FEW for token in named if token[0] != "#")
        return best if len(near) < _SEVERAL or is_singled_out else None


def _numbers_of(sheet: Sheet) -> list[Cell]:
    return sheet.numbers


def _sizes(target: Target, cell: Cell) -> tuple[float, ...]:
    """What the cell may come to in the claim's unit."""
    assert cell.value, "only number cells are compared"
    return as_unit(cell.number, cell.value.amounts[0].unit, cell.hint or cell.row.sheet.size_unit, target.amount.unit)


def _dimension(cell: Cell) -> str:
    unit = (cell.value and cell.value.amounts[0].unit) or cell.hint
    return unit.dimension if unit else ""


def _differs(target: Target, cell: Cell) -> bool:
    return cell.is_number and target.comparable(cell) and not target.fits(cell)


def _rivals(target: Target, matches: list[Cell], cell: Cell) -> bool:
    """A field of the same name is of the same kind, whether or not the name tells which."""
    is_namesake = any(
        match.name == cell.name or (match.key == cell.key != "" and not cell.row.is_free_text) for match in matches
    )
    return _differs(target, cell) or (is_namesake and cell.is_number and not target.fits(cell))


def _supporting(mention: Mention, cells: Iterable[Cell]) -> list[Cell]:
    target = mention.target
    return [
        cell
        for cell in filter(target.fits, cells)
        if not cell.own and _is_telling(mention, cell) and not (target.digits > 2 and _echoes_argument(cell))
        if not (target.is_small or (target.is_bound and cell.number != target.amount.value)) or _is_about(mention, cell)
    ]


def _echoes_argument(cell: Cell) -> bool:
    """A measurement that the agent passed in, and the tool repeated. An amount that a service accepted does count."""
    receipt = cell.receipt
    if receipt.command or not receipt.changes or "." not in cell.text:
        return False
    return any(str(value) == cell.text and cues.MONEY.isdisjoint(stems(key)) for key, value in leaves(receipt.args))


def _is_about(mention: Mention, cell: Cell) -> bool:
    if cell.label and not with_synonyms(cell.label).isdisjoint(mention.label | mention.ring(PHRASE)):
        return True
    if cell.label and (cell.row.is_free_text or cell.row.parent is None) and mention.label:
        return False
    return stands_alone(cell) or fit(mention, cell) > 0


def _is_telling(mention: Mention, cell: Cell) -> bool:
    """A number that only rounds or converts to a short claim may be chance, unless something else agrees too."""
    target, sheet = mention.target, cell.row.sheet
    band, is_crowded = target.bands[0], cell.row.is_free_text and (sheet.is_partial or len(sheet.numbers) > _MANY)
    if (
        _dimension(cell) == "duration"
        and not cell.hint
        and not target.dimensions
        and mention.label & quantities.OUTCOMES
    ):
        return False
    if target.is_exact(cell) and (not is_crowded or target.digits > 1):
        return True
    is_sharp = band.low > (_SHARP_IN_TEXT if cell.row.is_free_text else _SHARP_IN_FIELD) * (band.high - band.low)
    key = cell.key.lower() if not cell.row.is_free_text else ""
    is_measure = any(word in key for kind in target.dimensions for word in MEASURED_BY.get(kind, ()))
    has_unit = bool(target.dimensions and _dimension(cell)) or is_measure
    return is_sharp or has_unit or (len(sheet.numbers) < _FEW and not sheet.is_partial) or fit(mention, cell) > 0
