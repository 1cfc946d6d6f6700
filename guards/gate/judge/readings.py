"""Find the cell that a claimed number was read from or, failing that, the one that it should have been read from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from harness.guards.gate.bind.binding import Binder, fit, is_named, stands_alone
from harness.guards.gate.budget import spend
from harness.guards.gate.derive.terms import is_number
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.cells import at_cell, of_binding
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.amounts import Target, as_unit
from harness.guards.gate.read.mentions import PARENT, PHRASE, SENTENCE, Mention
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import leaves
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import UNITS
from harness.guards.vocabulary.words import stems, vocabulary

VAGUE_WORDS = ("one", "no", "none")
"""Number words that often count nothing."""
_SUPERLATIVE = regex(
    r"\bthe (?:highest|lowest|largest|biggest|smallest|longest|shortest|slowest|fastest|peak|maximum|minimum) "
    r"((?:\w+ ){0,2}?)(?:is|was) +$"
)
_MEASURES = vocabulary("rate value amount count reading single")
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

    def rule(self, mention: Mention, target: Target) -> Ruling | None:
        differs, size = partial(_differs, target), abs(target.amount.value)
        # Most values are copied, so the cells with the very digits are tried before all results are flattened.
        holders = list(self._evidence.sheets_holding(mention.value))
        copies = (cell for sheet in holders for cell in sheet.by_size.get(size, ()))
        for cells in (copies, self._numbers_beside(holders)):
            matches = [cell for cell in cells if target.fits(cell) and _may_support(mention, target, cell)]
            binding = self._binder.bind(mention, matches, partial(_rivals, target, matches[:_FEW]), _numbers_of)
            if binding and binding.rival is None:
                break
        if binding is None and target.digits > 1:
            matches = self._shifted(mention, target)
            binding = self._binder.bind(
                mention, matches, lambda cell: differs(cell) and not target.fits_shifted(cell), lambda sheet: []
            )
        if binding is None:
            return self._exchanged(mention, target)
        if binding.rival is None and all(_has_wrong_sign(mention, cell) for cell in matches):
            reason = f"the result points the other way: {binding.cell.excerpt}"
            return at_cell(Status.CONTRADICTED, "wrong_sign", reason, binding.cell)
        if binding.rival is None and (
            wrong := self._other_currency(target, binding.cell) or self._outdone(mention, matches)
        ):
            return wrong
        return of_binding(binding)

    def _numbers_beside(self, holders: list[Sheet]) -> Iterator[Cell]:
        """Those of the recent results, and of older ones that hold the claim's digits."""
        for sheet in dict.fromkeys([*self._evidence.every_sheet(), *holders]):
            yield from sheet.numbers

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

    def _outdone(self, mention: Mention, matches: list[Cell]) -> Ruling | None:
        """ "The highest" of a whole list is at one of its ends."""
        said, cell = _SUPERLATIVE.search(mention.before), matches[0]
        if not said or len(matches) > 1 or cell.row.is_free_text or mention.after.strip()[:1].isalpha():
            return None
        column = [other for other in cell.row.sheet.fields[cell.name] if is_number(other)]
        if len({(other.value and other.value.amounts[0].unit) for other in column}) > 1:
            return None
        shared = set.intersection(*(other.row.tokens for other in column))
        words = (mention.ring(SENTENCE) | mention.ring(PARENT) | mention.context.asked) - shared
        is_narrowed = any(word[0] != "#" for other in column for word in words & other.row.tokens)
        subject = stems(said[1]) - _MEASURES
        if is_narrowed or not subject <= with_synonyms(cell.label) | shared | stems(cell.receipt.call.name):
            return None
        ends = sorted(column, key=lambda other: other.number)
        if ends[0].number < cell.number < ends[-1].number:
            return at_cell(
                Status.CONTRADICTED,
                "not_extreme",
                f"the result ranges from {ends[0].text} to {ends[-1].text}",
                ends[-1],
            )
        return None

    def _shifted(self, mention: Mention, target: Target) -> list[Cell]:
        """Cells with the claim's digits at another scale: under its label, or where there are too few for chance."""
        too_many = 300 if target.digits > 2 else 15 if target.dimensions - {"money"} else 0
        spend(2 * len(self.cells))
        cells = self.cells if len(self.cells) < too_many else (c for c in self.cells if c.label & mention.label)
        return [c for c in cells if not c.own and not c.row.sheet.is_source and target.fits_shifted(c)]

    def _exchanged(self, mention: Mention, target: Target) -> Ruling | None:
        """A small number under another label supports nothing, but it shows up an exchange."""
        if not target.is_small or mention.value.text.lower() in VAGUE_WORDS:
            return None
        sheets, size = self._evidence.records_naming(mention.label), abs(target.amount.value)
        elsewhere = [cell for sheet in sheets for cell in sheet.by_size.get(size, ()) if cell.label and not cell.own]
        binding = self._binder.bind(mention, elsewhere, partial(_differs, target), _numbers_of)
        return of_binding(binding) if binding and binding.rival and binding.rival.row is binding.cell.row else None

    def nearest(self, mention: Mention, target: Target) -> Cell | None:
        """The cell with another value that the claim's words fit best."""
        labelled = (
            cell
            for sheet in self._evidence.records_naming(mention.label)
            for cell in sheet.numbers
            if not mention.label.isdisjoint(cell.label) and not cell.own and _differs(target, cell) and cell.is_labelled
        )
        named = (cell for cell in islice(labelled, _MAX_LABELLED) if is_named(mention, cell))
        return max(named, key=lambda cell: fit(mention, cell), default=None)

    def slip(self, mention: Mention, target: Target) -> Cell | None:
        """A value that the answer leaves out, that fits the claim's words, and that is nearly the claim."""
        close = (cell for sheet in self._evidence.records for cell in sheet.numbers if _is_near(target, cell))
        others = (cell for cell in islice(close, _MAX_NEAR) if not cell.own and _differs(target, cell))
        near = [cell for cell in others if not self._binder.is_told(cell)]
        best = max(near, key=lambda cell: fit(mention, cell), default=None)
        if best is None or not (fit(mention, best) or len(best.row.sheet.numbers) < _FEW):
            return None
        # Among many values of one field, some are always near.
        named = best.row.tokens & (mention.ring(SENTENCE) | mention.ring(PARENT))
        is_singled_out = any(sum(token in c.row.tokens for c in near) < _FEW for token in named if token[0] != "#")
        return best if len(near) < _SEVERAL or is_singled_out else None


def _numbers_of(sheet: Sheet) -> list[Cell]:
    return sheet.numbers


def _is_near(target: Target, cell: Cell) -> bool:
    assert cell.value, "only number cells are compared"
    hint = cell.hint or cell.row.sheet.size_unit
    return any(map(target.is_near, as_unit(cell.number, cell.value.amounts[0].unit, hint, target.amount.unit)))


def _differs(target: Target, cell: Cell) -> bool:
    return is_number(cell) and target.comparable(cell) and not target.fits(cell)


def _rivals(target: Target, matches: list[Cell], cell: Cell) -> bool:
    """A field of the same name is of the same kind, whether or not the name tells which."""
    if _differs(target, cell):
        return True
    key = cell.name.rpartition("/")[2]
    unnamed = (match for match in matches if not target.comparable(match) and not match.row.is_free_text)
    is_namesake = any(match.name.rpartition("/")[2] == key for match in unnamed)
    return bool(key) and is_namesake and is_number(cell) and not target.fits(cell)


def _may_support(mention: Mention, target: Target, cell: Cell) -> bool:
    if cell.own or not _is_telling(mention, target, cell) or (target.digits > 2 and _echoes_argument(cell)):
        return False
    return not (target.is_small or target.is_bound) or _is_about(mention, cell)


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


def _is_telling(mention: Mention, target: Target, cell: Cell) -> bool:
    """A number that only rounds or converts to a short claim may be chance, unless something else agrees too."""
    band, sheet = target.bands[0], cell.row.sheet
    is_sharp = band.low > (_SHARP_IN_TEXT if cell.row.is_free_text else _SHARP_IN_FIELD) * (band.high - band.low)
    if target.is_exact(cell) and not (cell.row.is_free_text and (sheet.is_partial or len(sheet.numbers) > _MANY)):
        return True
    has_unit = bool(target.dimensions and cell.value and (cell.value.amounts[0].unit or cell.hint))
    return is_sharp or has_unit or (len(sheet.numbers) < _FEW and not sheet.is_partial) or fit(mention, cell) > 0


def _has_wrong_sign(mention: Mention, cell: Cell) -> bool:
    near = mention.label | mention.ring(PHRASE)
    claimed = mention.value.amounts[0].value
    if cell.number < 0:
        says_positive = mention.value.signed or (near & cues.POSITIVE and not near & cues.NEGATIVE)
        return claimed > 0 and bool(says_positive) and (stands_alone(cell) or not cell.row.is_free_text)
    record = cell.label | cell.row.tokens
    pairs = [pair for one, other in cues.OPPOSITES for pair in ((one, other), (other, one))]
    return any(
        near & said and record & shown and not record & said and not mention.ring(SENTENCE) & shown
        for said, shown in pairs
    )
