"""Recompute a number that no result shows.

With enough operands anything is derivable. So the ways are tried in `families`, from the narrowest, and a family is
refused when it would also explain many of the wrong values around the claim.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import islice

from harness.guards.gate.derive import families
from harness.guards.gate.derive.durations import durations
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import CONVERSION, PERCENT, QUOTIENT, SUM, Known, Term, total_of
from harness.guards.gate.read.amounts import SMALL, as_unit
from harness.guards.gate.read.mentions import LABEL
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex

__all__ = ["Derivation", "Known", "Term"]

Family = Callable[[Operands], Iterator[Term]]

_OBVIOUS: tuple[Family, ...] = (families.same_sentence, durations)
_NAMED: tuple[Family, ...] = (
    families.totals_of_answer,
    families.shares_of_totals,
    families.named_pairs,
    families.multiples,
    families.named_records,
    families.net_of_answer,
    families.statement,
)
_SEARCHED: tuple[Family, ...] = (
    families.rescaled,
    families.near_pairs,
    families.within_records,
    families.whole_fields,
    families.against_field,
    families.any_pair,
    families.priced,
)

_NARROW, _WIDE, _DOUBTFUL, _SUSPECT = 0.4, 0.15, 0.07, 0.02
"""The largest chance of explaining a wrong value that is accepted from one family."""
_MAX_RESULTS = 6000
_NEIGHBOURHOOD = 0.2
"""Crowding is measured this far to each side of the claim, as a share of it."""
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 8, 200
_OPERATIONS = cues.TOTAL | cues.DIFFERENCE | cues.AVERAGE
_WORKING = regex(r"\d [+×x-] \D?\d")
_FRACTION_AHEAD = regex(r"\d(?:/| of )[\d,]+ ?\w* ?\($")


class Derivation:
    """One search. `slip` is a value that the claim nearly is; `is_misread` says that its own words point at it."""

    def __init__(self, operands: Operands, slip: Cell | None, *, is_misread: bool) -> None:
        self._operands, self._mention, self._target = operands, operands.mention, operands.target
        self._slip, self._is_misread = slip, is_misread
        self._is_cued = self._says_it_is_computed()
        self._is_suspect = slip is not None
        """The claim just misses a likelier value."""
        self._misses_own_working = False

    def find(self, *, narrow_only: bool) -> Term | None:
        if self._is_misread and self._slip and not self._is_cued:
            named = (cells for cells in self._operands.columns if not self._operands.words.isdisjoint(cells[0].label))
            return next(filter(self._explains, map(total_of, named)), None)
        for family in self._families(narrow_only):
            term, tried = self._search(family)
            if term and self._crowding(tried) <= self._most_crowded(family):
                return term
            self._note_near_misses(family, tried)
        return None

    def _says_it_is_computed(self) -> bool:
        mention = self._mention
        if self._is_misread:
            label = mention.ring(LABEL) - (self._slip.label if self._slip else frozenset())
            return not label.isdisjoint(_OPERATIONS) or bool(_WORKING.search(mention.clause.words))
        return (
            not self._operands.words.isdisjoint(_OPERATIONS)
            or "=" in mention.before
            or "both" in mention.clause.words
            or not self._target.dimensions.isdisjoint(("percent", "ratio"))
        )

    def _families(self, narrow_only: bool) -> Iterator[Family]:
        yield from _OBVIOUS
        if self._is_misread and not self._is_cued:
            return
        yield from _NAMED
        if not narrow_only or (self._is_cued and self._target.is_small):
            yield families.named_fields
        if not narrow_only:
            yield from _SEARCHED

    def _search(self, family: Family) -> tuple[Term | None, list[Term]]:
        """The family's first result that explains the claim, and the results before it."""
        tried: list[Term] = []
        for term in filter(self._is_sensible, islice(family(self._operands), _MAX_RESULTS)):
            if self._explains(term):
                return term, tried
            tried.append(term)
        return None, tried

    def _most_crowded(self, family: Family) -> float:
        slip, label = self._slip, self._mention.label
        if _is_narrow(family):
            if self._misses_own_working:
                return _SUSPECT
            return _NARROW if self._is_cued or (family is families.same_sentence and not slip) else _NARROW / 2
        if family is families.within_records and slip and label and with_synonyms(slip.label).isdisjoint(label):
            return _WIDE
        if slip or self._misses_own_working or self._is_vague:
            return _SUSPECT
        return _DOUBTFUL if self._is_suspect else _WIDE

    def _note_near_misses(self, family: Family, tried: list[Term]) -> None:
        """A claim that just misses an obvious result is likelier a miscalculation, so later families get less room."""
        is_own_line = family is families.same_sentence
        if is_own_line:
            self._misses_own_working = self._misses_shown_working(tried)
        if _is_narrow(family) and family is not durations and not self._is_suspect:
            obvious = tried[: 6 if is_own_line else 3]
            self._is_suspect = self._misses_own_working or any(map(self._nearly_explains, obvious))

    def _misses_shown_working(self, tried: list[Term]) -> bool:
        """The line shows a conversion, a difference or a fraction, and the claim is nearly its result."""
        if tried and tried[0].how == CONVERSION and tried[0].dimension in self._target.dimensions:
            return self._is_near(tried[0])
        if not self._mention.label.isdisjoint(cues.DIFFERENCE):
            return any(" - " in term.how and self._nearly_explains(term) for term in tried[:2])
        if _FRACTION_AHEAD.search(self._mention.before):
            return any(term.how == QUOTIENT and self._nearly_explains(term) for term in tried[:6])
        return False

    def _is_sensible(self, term: Term) -> bool:
        target = self._target
        if not math.isfinite(term.value):
            return False
        if len(term.parts) == 2 and any(not part.parts and part.value == target.amount.value for part in term.parts):
            return False
        if self._slip and self._nudges(term, self._slip):
            return False
        is_count = target.amount.step == 1 and not target.dimensions and not target.rough
        if is_count and round(term.value, 6) % 1:
            return "%" in term.how or ("/" in term.how and (self._is_cued or self._operands.is_rate))
        return True

    def _nudges(self, term: Term, slip: Cell) -> bool:
        """The value that was meant, nudged by something else, explains any slip."""
        if not term.uses(slip):
            return False
        parts, is_pair = term.parts, len(term.parts) == 2
        is_column = term.how == SUM and len(parts) > 1 and len({p.cell and p.cell.name for p in parts}) == 1
        is_within_record = is_pair and all(p.cell and not p.parts and p.cell.row is slip.row for p in parts)
        if is_column or (is_within_record and self._mention.label.isdisjoint(slip.label)):
            return False
        is_slight = is_pair and "×" not in term.how and any(p.parts or p.value <= SMALL for p in parts)
        return is_slight or not self._is_cued

    def _nearly_explains(self, term: Term) -> bool:
        """A result that the claim just misses, and that the answer gives nowhere else."""
        is_told = any(math.isclose(term.value, told.value, rel_tol=0.005) for _, told in self._operands.numbers)
        return not is_told and self._is_near(term)

    def _is_near(self, term: Term) -> bool:
        return any(map(self._target.is_near, as_unit(term.value, term.unit, term.hint, self._target.amount.unit)))

    @property
    def _is_vague(self) -> bool:
        band = self._target.bands[0]
        return self._target.is_bound or (self._target.amount.step > 1 and band.high < 100 * (band.high - band.low))

    def _explains(self, term: Term) -> bool:
        if self._operands.wants_percent:
            if term.unit is None and term.hint is None:
                return self._target.covers(term.value * (100 if term.value < 1 else 1), PERCENT)
        elif term.unit is PERCENT and "/" in term.how and "percent" not in self._operands.words:
            return False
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


def _is_narrow(family: Family) -> bool:
    return family not in _SEARCHED
