"""Recompute a number that no result shows.

With enough operands anything is derivable. So the `families` of derivations are tried from the narrowest, the wide ones
only where the claim's words name an operation or its digits are many, and a family is refused when it would also
explain many of the wrong values around the claim.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import islice

from harness.guards.gate.derive import families
from harness.guards.gate.derive.durations import durations
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import CONVERSION, DIFFERENCE, PERCENT, SUM, Term
from harness.guards.gate.read.amounts import SMALL, as_unit
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues, quantities

Family = Callable[[Operands], Iterator[Term]]

_OBVIOUS: tuple[Family, ...] = (families.same_line, durations)
_NAMED: tuple[Family, ...] = (
    families.totals_of_answer,
    families.shares_of_totals,
    families.named_pairs,
    families.multiples,
    families.named_records,
    families.net_of_answer,
)
_WIDE: tuple[Family, ...] = (
    families.near_pairs,
    families.within_records,
    families.any_pair,
    families.bills,
    families.weighted_sums,
)

_NARROW_CHANCE, _WIDE_CHANCE, _DOUBTFUL, _SUSPECT = 0.4, 0.15, 0.07, 0.025
"""The largest chance of explaining a wrong value that is accepted from one family."""
_MAX_RESULTS = 2000
_NEIGHBOURHOOD = 0.2
"""Crowding is measured this far to each side of the claim, as a share of it."""
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 8, 200
_OPERATIONS = cues.TOTAL | cues.DIFFERENCE | cues.AVERAGE


class Derivation:
    """One search. `slip` is a value that the claim nearly is; `is_misread` says that its own words point at it."""

    def __init__(self, operands: Operands, slip: Cell | None, *, is_misread: bool) -> None:
        self._operands, self._mention, self._target = operands, operands.mention, operands.target
        self._slip, self._is_misread = slip, is_misread
        self._is_cued = self._says_it_is_computed()
        self.is_miscalculated = False

    def find(self, nearest: Cell | None, *, narrow_only: bool) -> Term | None:
        field = None if narrow_only else self._slip or nearest
        for term in families.adjusted(self._operands, field):
            if self._explains(term) and not self._restates(term):
                return term
        for family in self._families(narrow_only):
            tried: list[Term] = []
            for term in filter(self._is_sensible, islice(family(self._operands), _MAX_RESULTS)):
                if self._explains(term):
                    if self._crowding(tried) <= (_SUSPECT if self.is_miscalculated else self._most_crowded(family)):
                        return term
                    break
                tried.append(term)
            self.is_miscalculated |= family is families.same_line and any(map(self._just_misses, tried[:2]))
        return None

    def _says_it_is_computed(self) -> bool:
        if self._is_misread and self._slip:
            return not _OPERATIONS.isdisjoint(self._mention.label - self._slip.label)
        if self._is_misread:
            return self._operands.says_it_is_summed
        return (
            not self._operands.words.isdisjoint(_OPERATIONS)
            or "=" in self._mention.before
            or self._operands.is_worked_column
            or "both" in self._mention.clause.words
            or not self._target.dimensions.isdisjoint(("percent", "ratio"))
        )

    def _families(self, narrow_only: bool) -> Iterator[Family]:
        if self._is_misread and not self._is_cued:
            yield from (families.fields,) if self._slip else (*_OBVIOUS, families.fields)
            if self._is_worked_column:
                yield families.within_records
            if quantities.FOR_SEVERAL.search(self._mention.clause.words):
                yield families.multiples
            return
        yield from _OBVIOUS
        yield from _NAMED
        if not narrow_only or (self._is_cued and self._target.is_small):
            yield families.fields
        if not narrow_only and (self._is_cued or self._target.dimensions or self._target.digits > 2 or not self._slip):
            yield from _WIDE
        if not narrow_only:
            yield families.rescaled

    @property
    def _is_worked_column(self) -> bool:
        """A column whose title says more than the field's name, as "Good units" does."""
        return bool(self._slip and self._mention.clause.column and self._mention.label - self._slip.label)

    def _most_crowded(self, family: Family) -> float:
        slip, label, band = self._slip, self._mention.label, self._target.bands[0]
        if family not in _WIDE:
            is_expected = self._is_cued or (family is families.same_line and not slip)
            is_expected |= family is families.fields and self._target.rough
            if slip and not is_expected:
                return _SUSPECT if family is families.fields else _DOUBTFUL
            return _NARROW_CHANCE if is_expected else _NARROW_CHANCE / 2
        if family is families.within_records and slip and label and with_synonyms(slip.label).isdisjoint(label):
            return _WIDE_CHANCE
        is_vague = self._target.is_bound or (self._target.amount.step > 1 and band.high < 100 * (band.high - band.low))
        if slip or is_vague:
            return _SUSPECT
        if not (self._is_cued or self._target.dimensions or self._target.amount.step < 1):
            return _DOUBTFUL if self._target.digits < 3 else _SUSPECT
        return _WIDE_CHANCE

    def _just_misses(self, term: Term) -> bool:
        """The claim's own line gives a conversion or a named difference, and the claim is a little off it."""
        is_difference = term.how == DIFFERENCE and self._mention.label & cues.DIFFERENCE
        if not (is_difference or (term.how == CONVERSION and term.dimension in self._target.dimensions)):
            return False
        return any(map(self._target.is_near, as_unit(term.value, term.unit, term.hint, self._target.amount.unit)))

    def _is_sensible(self, term: Term) -> bool:
        target = self._target
        if self._restates(term):
            return False
        if self._is_remainder(term):
            return True
        if not math.isfinite(term.value) or (self._slip and self._nudges(term, self._slip)):
            return False
        if len(term.parts) == 2 and any(not part.parts and part.value == target.amount.value for part in term.parts):
            return False
        sizes = sorted(abs(part.value) for part in term.parts) if term.how in (SUM, DIFFERENCE) else []
        if len(sizes) == 2 and target.covers(sizes[1], term.unit):
            return False
        is_nudged = len(sizes) == 2 and sizes[0] <= min(SMALL, sizes[1] / 4) and sizes[1] > SMALL and not sizes[0] % 1
        if is_nudged and not (self._operands.says_it_is_summed and all(part.cell or part.unit for part in term.parts)):
            return False
        is_whole = target.amount.step == 1 and target.dimensions <= {"money"} and not target.rough
        if is_whole and round(term.value, 6) % 1:
            is_long = term.how in (SUM, DIFFERENCE) and (target.digits > 3 or self._mention.value.signed)
            return is_long or (term.is_rounded and bool(self._is_cued or self._operands.is_rate or target.dimensions))
        return True

    def _restates(self, term: Term) -> bool:
        """The field that the claim names, moved by a little, where no word tells of a change."""
        if term.how not in (SUM, DIFFERENCE) or len(term.parts) != 2 or term.unit:
            return False
        little, field = sorted(term.parts, key=lambda part: part.value)
        if not (field.cell and field.cell.label) or little.value > SMALL or self._operands.words & cues.DIFFERENCE:
            return False
        if little.cell and little.cell.noun & field.cell.noun:
            return False
        return field.cell.label <= self._mention.label or self._mention.label == field.cell.noun != frozenset()

    def _is_remainder(self, term: Term) -> bool:
        """What one line's whole leaves after its part, told as something else: 64 passed, of 66 run and 2 skipped."""
        cells = [part.cell for part in term.parts if part.cell] if term.how == DIFFERENCE else []
        if len(cells) != 2 or cells[0].row is not cells[1].row or not cells[0].row.is_free_text or term.unit:
            return False
        label, (whole, part) = self._mention.label, cells
        is_other = label - whole.label - part.label and not label & whole.label & quantities.OUTCOMES
        return bool(part.label and is_other) and not self._is_misread

    def _nudges(self, term: Term, slip: Cell) -> bool:
        """The value that was meant, nudged by something else, explains any slip."""
        parts, is_pair = term.parts, len(term.parts) == 2
        if not any(leaf.cell is slip or leaf.value == slip.number for leaf in term.leaves):
            return False
        is_column = term.how in (SUM, DIFFERENCE) and len({p.cell.name if p.cell else p for p in parts}) == 1
        is_within_record = is_pair and all(p.cell and not p.parts and p.cell.row is slip.row for p in parts)
        if is_column or (is_within_record and (self._is_worked_column or self._mention.label.isdisjoint(slip.label))):
            return False
        is_slight = is_pair and term.how in (SUM, DIFFERENCE) and any(p.parts or p.value <= SMALL for p in parts)
        return is_slight or not self._is_cued

    def _explains(self, term: Term) -> bool:
        if self._operands.wants_percent:
            if term.unit is None and term.hint is None:
                return self._target.covers(term.value * (100 if term.value < 1 else 1), PERCENT)
        elif term.unit is PERCENT and term.is_rounded and "percent" not in self._operands.words:
            return bool(self._operands.words & quantities.SHARES) and self._target.covers(term.value / 100)
        return self._target.covers(term.value, term.unit, term.hint)

    def _crowding(self, results: list[Term]) -> float:
        """The share of the printable values around the claim that these results would explain as well."""
        band = self._target.bands[0]
        width = band.high - band.low
        middle = band.low + width / 2
        neighbours = round(_NEIGHBOURHOOD * middle / width) if width else 0
        reach = max(_FEWEST_NEIGHBOURS, min(_MOST_NEIGHBOURS, neighbours))
        places = {
            round((abs(value) - middle) / width)
            for term in results
            for value in as_unit(term.value, term.unit, term.hint, band.unit)
            if width and abs(abs(value) - middle) <= reach * width
        }
        return len(places | {0}) / (2 * reach)
