"""Recompute a number that no result shows.

With enough operands anything is derivable. So the ways are tried in families, from the narrowest, and a family is
refused when it would also explain many of the wrong values around the claim.
"""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice, permutations, product
from typing import TypeVar

from harness.guards.gate import cues
from harness.guards.gate.amounts import SMALL, Target, as_unit
from harness.guards.gate.binding import fit
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.mentions import HEADINGS, LABEL, LINE, PARENT, PHRASE, SENTENCE, SIBLINGS, Mention, Tokens
from harness.guards.gate.moments import Moment
from harness.guards.gate.sheets import Cell, Row
from harness.guards.gate.units import UNITS, Unit
from harness.guards.gate.values import units_named
from harness.guards.words import stem, stems, vocabulary

_PER = re.compile(r"\w/\w|\b(?:per|each|an? (?:day|night|week|month|year|head|person|minute|second|hour))\b")
_PERIODS = {
    stem(word): sizes
    for words, sizes in {
        "day daily night": (7, 24, 28, 30, 31, 365),
        "hour hourly": (24, 60, 3600),
        "minute second": (60,),
        "week weekly": (7, 52),
        "month monthly": (12, 30, 730),
        "year yearly annual annually": (12, 52, 365),
    }.items()
    for word in words.split()
}
_NARROW, _WIDE, _DOUBTFUL, _SUSPECT = 0.4, 0.15, 0.07, 0.02
"""The largest chance of explaining a wrong value that is accepted from one family."""
_SPAN_WORDS = vocabulary("night day age overdue late old")
T = TypeVar("T")
_ONE_UNIT = re.compile(r"\b1 ?([^\W\d]+) *[=≈] *$")
_SERIAL = re.compile(r"[_-](\d{3,7})(?:\.\w+)?$")
_TIME_SCALES = (7, 12, 24, 60, 3600, 1000)
_PRESENT = vocabulary("now checked current today generated")
_FRACTION_AHEAD = re.compile(r"\d(?:/| of )[\d,]+ ?\w* ?\($")
_NETWORK = re.compile(r"\.\d+/([12]?\d|3[0-2])\b")
_ADDRESSES = vocabulary("address host ip ips")
_PER_MANY = re.compile(r"(?:per |/ ?)(1,?000|100|1k|thousand)(?!\d)")
_NEAR = 10
_MAX_RESULTS = 6000
_SECONDS, _PERCENT, _MONEY = UNITS["s"], UNITS["%"], Unit("money")


@dataclass(frozen=True, slots=True)
class Term:
    """An operand or a result."""

    value: float
    unit: Unit | None = None
    hint: Unit | None = None
    how: str = ""
    """A template for `parts`, so that only the result that is used gets spelled out."""
    parts: tuple[Term, ...] = ()
    cell: Cell | None = None

    def __str__(self) -> str:
        if not self.parts:
            return self.how or f"{self.value:.10g}"
        parts = [f"({part})" if part.parts else str(part) for part in self.parts]
        return self.how.format(*parts, all=" + ".join(parts if len(parts) < 9 else [*parts[:3], "…", parts[-1]]))

    @property
    def source(self) -> Cell | None:
        return self.cell or next((cell for part in self.parts if (cell := part.source)), None)

    def uses(self, cell: Cell) -> bool:
        return self.cell is cell or any(part.uses(cell) for part in self.parts)

    @property
    def dimension(self) -> str:
        return self.unit.dimension if self.unit else ""


@dataclass(frozen=True)
class Known:
    """A value of the answer that has passed, and the cell that it is bound to."""

    mention: Mention
    cell: Cell | None = None
    exact: Term | None = None
    """What a derived value was before it was rounded."""

    @property
    def unrounded(self) -> Term | None:
        if self.exact:
            return Term(self.exact.value, self.exact.unit, self.exact.hint, cell=self.exact.source)
        return term_of(self.cell) if self.cell and self.cell.value and self.cell.value.amounts else None


def term_of(cell: Cell) -> Term:
    assert cell.value, "only number cells are operands"
    # "250m" of a processor is a quarter of one, and elsewhere it is minutes.
    amount = cell.value.amounts["cpu" in cell.label and cell.text.endswith("m")]
    if cell.hint and (cell.hint is _PERCENT or cell.hint.dimension == "money") and not amount.unit:
        is_cents = cell.hint.dimension == "money" and not cell.hint.currency
        return Term(amount.value / 100, _MONEY, cell=cell) if is_cents else Term(amount.value, cell.hint, cell=cell)
    return Term(amount.value, amount.unit, cell.hint or cell.row.sheet.size_unit, cell=cell)


class Derivation:
    def __init__(
        self,
        mention: Mention,
        target: Target,
        known: Sequence[Known],
        given: Sequence[tuple[Term, Tokens | None]],
        evidence: Evidence,
    ) -> None:
        self.mention, self.target, self.evidence = mention, target, evidence
        self.known = sorted(known, key=lambda other: other.mention.value.start)
        self.words = mention.ring(LABEL) | mention.ring(PHRASE) | mention.ring(SENTENCE)
        self.wider = self.words | mention.ring(PARENT) | mention.context.asked
        topic = self.wider | mention.ring(LINE) | mention.ring(SIBLINGS)
        relevant = (term for term, words in given if words is None or len(words & topic) > (len(given) > 6))
        self.given = list(dict.fromkeys(relevant))

    def find(self, *, narrow_only: bool, slip: Cell | None, is_misread: bool) -> Term | None:
        """`slip` is a value that the claim nearly is; `is_misread` says that the claim's own words point at it."""
        cued = not self.words.isdisjoint(cues.TOTAL | cues.DIFFERENCE | cues.AVERAGE) or "=" in self.mention.before
        cued = cued or "both" in self.mention.clause.words
        if is_misread:
            cued = not (self.mention.ring(LABEL) - (slip.label if slip else frozenset())).isdisjoint(
                cues.TOTAL | cues.DIFFERENCE | cues.AVERAGE
            )
            cued = cued or bool(re.search(r"\d [+×x-] \D?\d", self.mention.clause.words))
            if not cued and slip:
                totals = (
                    _sum([term_of(cell) for cell in cells])
                    for cells in self._columns
                    if not self.words.isdisjoint(cells[0].label)
                )
                return next(filter(self._explains, totals), None)
        cued = cued or bool(self.target.dimensions & {"percent", "ratio"} and not is_misread)
        families = [self._same_sentence, self._durations]
        if cued or not is_misread:
            families += [
                self._totals_of_answer,
                self._shares_of_totals,
                self._named_pairs,
                self._multiples,
                self._named_records,
            ]
            families += [self._named_fields] if not narrow_only or (cued and self.target.is_small) else []
        narrow = len(families)
        if not narrow_only and (cued or not is_misread):
            families += [self._named_cells, self._rescaled, self._near_pairs, self._per_period, self._within_records]
            families += [self._whole_fields, self._with_given, self._against_field, self._any_pair, self._priced]
            families += (
                [self._longer_sums, self._two_steps]
                if "percent" not in self.target.dimensions or self.target.digits > 2
                else []
            )
        is_suspect, misses_own_sum = slip is not None, False
        for rank, family in enumerate(families):
            if rank < narrow:
                most_crowded = _NARROW if cued or not (rank or slip) else _NARROW / 2
                most_crowded = _SUSPECT if misses_own_sum else most_crowded
            else:
                most_crowded = (
                    _SUSPECT if slip or misses_own_sum or self._is_vague else _DOUBTFUL if is_suspect else _WIDE
                )
                if (
                    family == self._within_records
                    and slip
                    and self.mention.label
                    and with_synonyms(slip.label).isdisjoint(self.mention.label)
                ):
                    most_crowded = _WIDE
                if family in (self._longer_sums, self._two_steps):
                    most_crowded /= 3 if not is_suspect else 8
            tried: list[Term] = []
            for term in islice(family(), _MAX_RESULTS):
                if not self._is_sensible(term, slip, cued):
                    continue
                if self._explains(term):
                    if self._crowding(tried) <= most_crowded:
                        return term
                    break
                tried.append(term)
            if (
                not rank
                and tried
                and tried[0].how.endswith("converted")
                and tried[0].dimension in self.target.dimensions
            ):
                misses_own_sum = self._nearly_explains(Term(tried[0].value, tried[0].unit), told_too=True)
            elif not rank and not self.mention.label.isdisjoint(cues.DIFFERENCE):
                misses_own_sum = any(" - " in term.how and self._nearly_explains(term) for term in tried[:2])
            elif not rank and _FRACTION_AHEAD.search(self.mention.before):
                misses_own_sum = any(term.how == "{0} / {1}" and self._nearly_explains(term) for term in tried[:6])
            if rank < narrow and family != self._durations:
                is_suspect = (
                    is_suspect
                    or misses_own_sum
                    or any(self._nearly_explains(term) for term in tried[: 3 if rank else 6])
                )
        return None

    def _is_sensible(self, term: Term, slip: Cell | None, cued: bool) -> bool:
        target = self.target
        if any(not part.parts and part.value == target.amount.value for part in term.parts) and len(term.parts) == 2:
            return False
        is_column = (
            term.how == "{all}"
            and len(term.parts) > 1
            and len({part.cell and part.cell.name for part in term.parts}) == 1
        )
        is_within_record = len(term.parts) == 2 and all(
            p.cell and not p.parts and slip and p.cell.row is slip.row for p in term.parts
        )
        if (
            slip
            and not is_column
            and not (is_within_record and self.mention.label.isdisjoint(slip.label))
            and term.uses(slip)
            and (
                not cued
                or (
                    len(term.parts) == 2
                    and any(p.parts or p.value <= SMALL for p in term.parts)
                    and "×" not in term.how
                )
            )
        ):
            # The value that was meant, nudged by something else, explains any slip.
            return False
        is_count = target.amount.step == 1 and not target.dimensions and not target.rough
        return not (
            is_count
            and round(term.value, 6) % 1
            and "%" not in term.how
            and ("/" not in term.how or not (cued or self._is_rate))
        )

    @cached_property
    def _per_how_many(self) -> int:
        """100 for "litres per 100 km"."""
        found = _PER_MANY.search(f"{self.mention.after} {self.mention.clause.column}".lower())
        return 0 if found is None else 100 if found[1] == "100" else 1000

    @cached_property
    def _is_rate(self) -> bool:
        return (
            bool(self._per_how_many or _PER.search(self.mention.clause.column.lower()))
            or "ratio" in self.target.dimensions
            or not self.words.isdisjoint(cues.RATE)
            or bool(_PER.search(self.mention.clause.words))
        )

    def _nearly_explains(self, term: Term, told_too: bool = False) -> bool:
        """An obvious result that the claim just misses, and that the answer gives nowhere else."""
        if not told_too and any(math.isclose(term.value, known.value, rel_tol=0.005) for _, known in self._numbers):
            return False
        return any(map(self.target.is_near, as_unit(term.value, term.unit, term.hint, self.target.amount.unit)))

    @property
    def _is_vague(self) -> bool:
        band = self.target.bands[0]
        return self.target.is_bound or (self.target.amount.step > 1 and band.high < 100 * (band.high - band.low))

    def _explains(self, term: Term) -> bool:
        if (
            term.unit is _PERCENT
            and "/" in term.how
            and "percent" not in self.target.dimensions
            and "percent" not in self.words
        ):
            return False
        if "percent" in self.target.dimensions and term.unit is None and term.hint is None:
            return self.target.covers(term.value * (100 if term.value < 1 else 1), _PERCENT)
        return self.target.covers(term.value, term.unit, term.hint)

    def _crowding(self, results: list[Term]) -> float:
        """The share of the printable values around the claim that these results would explain as well."""
        band = self.target.bands[0]
        width = band.high - band.low
        middle = band.low + width / 2
        reach = max(8, min(200, round(0.2 * middle / width))) if width else 8
        places = {
            round((abs(value) - middle) / width)
            for term in results
            for value in as_unit(term.value, term.unit, term.hint, band.unit)
            if width and abs(abs(value) - middle) <= reach * width
        }
        return len(places | {0}) / (2 * reach)

    # Operands

    @cached_property
    def _numbers(self) -> list[tuple[Known, Term]]:
        terms = []
        for known in self.known:
            value = known.mention.value
            for amount in value.amounts[:1]:
                terms.append((known, Term(abs(amount.value), amount.unit, cell=known.cell)))
            if value.shape == "path" and (serial := _SERIAL.search(value.text)):
                terms.append((known, Term(float(serial[1]))))
        return terms

    @cached_property
    def _nearest(self) -> list[tuple[Known, Term]]:
        at = self.mention.value.start
        return sorted(
            self._numbers,
            key=lambda pair: abs(pair[0].mention.value.start - at) * (1 + (pair[0].mention.value.start > at)),
        )

    def _near(self, count: int) -> list[Term]:
        return _first_distinct(self._nearest, count)

    @cached_property
    def _anchors(self) -> list[Row]:
        """The records that the claim's surroundings speak of."""
        at = self.mention.value.start
        bound = sorted((k for k in self.known if k.cell), key=lambda known: abs(known.mention.value.start - at))
        bound.sort(key=lambda known: known.mention.clause.line is not self.mention.clause.line)
        rows = [known.cell.row for known in bound[:6] if known.cell]
        near = self.words | self.mention.ring(PARENT) | self.mention.ring(SIBLINGS)
        every = [row for sheet in self.evidence.records for row in sheet.rows if row.cells]
        named = [(sum(3 if token[0] == "=" else token[0] != "#" for token in near & row.tokens), row) for row in every]
        rows += [row for score, row in sorted(named, key=lambda pair: -pair[0])[:6] if score]
        return list(dict.fromkeys(rows if len(every) > 4 else [*rows, *every]))

    # Families

    def _same_sentence(self) -> Iterator[Term]:
        start, end = (self.mention.clause.line.start, self.mention.clause.line.end)
        inside = [pair for pair in self._nearest if start <= pair[0].mention.value.start < end][:6]
        terms = [term for _, term in inside]
        if self.mention.label & _ADDRESSES:
            for bits in _NETWORK.findall(self.mention.context.prose.text)[:3]:
                yield from (Term(2 ** (32 - int(bits)) - reserved, how=f"the size of a /{bits}") for reserved in (0, 2))
        if self.mention.before.rstrip().endswith(("=", "≈")) and (unit := _ONE_UNIT.search(self.mention.before)):
            yield from (Term(1, named, how=f"1 {unit[1]}") for named in units_named(unit[1]))
        yield from (
            Term(t.value, t.unit, None, "{0}, converted", (t,))
            for t in terms
            if t.unit and t.unit != self.target.amount.unit and self.target.dimensions
        )
        yield from self._pairs(terms)
        yield from self._pairs([exact for known, _ in inside if (exact := known.unrounded)])
        if len(terms) > 2:
            yield from self._aggregates([term for term in terms if term.dimension == terms[0].dimension])

    def _totals_of_answer(self) -> Iterator[Term]:
        """Runs of the values next to the claim, and of those with one label or in one column."""
        at = self.mention.value.start
        groups: dict[object, list[tuple[Known, Term]]] = {}
        for known, term in self._numbers:
            other = known.mention
            if not self.target.dimensions or not term.unit or term.dimension in self.target.dimensions:
                side = other.value.start < at
                keys: list[object] = [(other.label, term.dimension), (other.clause.line, term.dimension)]
                if not (self.mention.clause.column and other.clause.column):
                    keys += [term.dimension, (other.clause.column, term.dimension)]
                elif other.clause.column == self.mention.clause.column:
                    is_first = not other.context.between(other.clause.start, other.value.start)
                    keys += [term.dimension, *([(term.dimension, "first in its cell")] if is_first else [])]
                for key in keys:
                    groups.setdefault((side, key), []).append((known, term))
                if known.cell:
                    groups.setdefault((side, known.cell.name), []).append((known, term))
        for members in groups.values():
            run = (members[::-1] if members[0][0].mention.value.start < at else members)[:60]
            for length in range(2, len(run) + 1):
                if (
                    length == len(run)
                    or run[length][0].mention.clause.line.parent is not run[length - 1][0].mention.clause.line.parent
                    or length < 5
                ):
                    yield from self._aggregates([term for _, term in run[:length]])
                    cells = [k.cell for k, _ in run[:length] if k.cell and k.cell.value and k.cell.value.amounts]
                    if len(cells) == length:
                        yield from self._aggregates([term_of(cell) for cell in cells])

    def _durations(self) -> Iterator[Term]:
        if "duration" not in self.target.dimensions and not (self.words | self.mention.label) & _SPAN_WORDS:
            return
        at = self.mention.value.start
        told = sorted((k for k in self.known if k.mention.value.moments), key=lambda k: abs(k.mention.value.start - at))
        cells = [c for row in self._anchors[:1] for c in row.cells] + [k.cell for k in told[:4] if k.cell]
        cells += [c for row in self._anchors for c in row.cells]
        cells += [cell for sheet in self.evidence.records if len(sheet.times) <= 12 for cell in sheet.times]
        beside = [known for known in told[:4] if known.mention.clause.line is self.mention.clause.line]
        moments = [(k.cell.value if k.cell and k.cell.value else k.mention.value).moments[0] for k in beside]
        moments += [
            c.value.moments[0]
            for sheet in self.evidence.records[:4]
            for c in sheet.times[:20]
            if c.value and c.label & _PRESENT
        ][:1]
        moments += [cell.value.moments[0] for cell in cells if cell.value and cell.value.moments]
        prompts = [*self.evidence.record.prompts, *self.evidence.user_texts[-3:]]
        moments = list(dict.fromkeys([*moments, *(k.mention.value.moments[0] for k in told[:4])]))[:14]
        moments[1:1] = [v.moments[0] for text in prompts for v, _ in self.evidence.values_in(text) if v.moments][:2]
        for one, other in _nearest_pairs(moments):
            for seconds in _spans(one, other):
                how = f"the time from {_spell(one)} to {_spell(other)}"
                yield Term(seconds, _SECONDS, how=how) if self.target.dimensions else Term(seconds // 86400, how=how)
                if self.target.amount.unit and (size := self.target.amount.step * self.target.amount.unit.factors[0]):
                    yield Term(seconds // size * size, _SECONDS, how=how)

    def _named_fields(self) -> Iterator[Term]:
        """One field across a list, when the claim names the field or its own values come from it."""
        told = {known.cell.name for known, _ in self._nearest[:_NEAR] if known.cell}
        label = with_synonyms(self.words - cues.TOTAL)
        for cells in self._columns:
            if cells[0].name in told or not label.isdisjoint(cells[0].label):
                yield from self._over_column(cells)

    def _whole_fields(self) -> Iterator[Term]:
        counts = [term for term in self._near(_NEAR) if not term.unit and 1 < term.value <= 12]
        for cells in self._columns:
            for result in self._over_column(cells):
                yield result
                if result.how == "{all}" and len(cells) < 8:
                    yield from (_product(result, count) for count in counts)

    @cached_property
    def _columns(self) -> list[list[Cell]]:
        """Each numeric field's cells: by list, by result, and over all results."""
        groups: dict[object, list[Cell]] = {}
        for sheet in self.evidence.records:
            for cell in () if sheet.is_partial else sheet.numbers:
                if not cell.own and (
                    self.target.comparable(cell)
                    or self.target.dimensions <= {"size"}
                    or "percent" in self.target.dimensions
                ):
                    for scope in (cell.row.parent, sheet, sheet.receipt.call.name):
                        groups.setdefault((scope, cell.name), []).append(cell)
        for sheet in self.evidence.records:
            # A record of like things, such as sales by region, is a column too.
            for row in sheet.rows[:50]:
                cells = [
                    c
                    for c in row.cells
                    if c.value and c.value.amounts and c.name.count("/") == row.cells[-1].name.count("/")
                ]
                if len(cells) > 2 and len(cells) == len(row.cells) and not row.is_free_text:
                    groups[row] = cells
        return list(
            {tuple(cells): cells for cells in groups.values() if len(cells) > 1 and not _is_prose(cells[0])}.values()
        )

    def _over_column(self, cells: list[Cell]) -> Iterator[Term]:
        context = self.wider | self.mention.ring(HEADINGS)
        whole = _sum([term_of(cell) for cell in cells])
        subsets = [cells, [cell for cell in cells if cell.number > 0], [cell for cell in cells if cell.number < 0]]
        shared = set.intersection(*(cell.row.tokens for cell in cells))
        picks = {token for cell in cells for token in cell.row.tokens & context if token[0] != "#"} - shared
        for token in sorted(picks)[:12]:
            subsets += [[c for c in cells if token in c.row.tokens], [c for c in cells if token not in c.row.tokens]]
        subsets.append([cell for cell in cells if not picks.isdisjoint(cell.row.tokens & self.words)])
        for first, second in islice(combinations(sorted(picks & self.words), 2), 10):
            subsets.append([cell for cell in cells if first in cell.row.tokens and second in cell.row.tokens])
        for subset in {tuple(subset) for subset in subsets if subset}:
            terms = [term_of(cell) for cell in subset]
            if "percent" in self.target.dimensions and len(subset) < len(cells):
                yield from _shares(_sum(terms), whole)
                yield from _shares(Term(len(subset)), Term(len(cells)))
            yield from self._aggregates(terms)
            if len(subset) > 1:
                yield from self._weighted(subset)
        if not self.wider.isdisjoint(cues.DIFFERENCE) or "percent" in self.target.dimensions:
            terms = [term_of(cell) for cell in cells]
            by_size = sorted(terms, key=lambda term: term.value)
            for pair in ((terms[0], terms[-1]), terms[-2:], (by_size[0], by_size[-1])):
                yield from self._pairs(pair)

    def _weighted(self, cells: Sequence[Cell]) -> Iterator[Term]:
        """Quantity times price, summed."""
        for other in islice((c for c in cells[0].row.cells if c.value and c.value.amounts and c is not cells[0]), 4):
            factors = [next((c for c in cell.row.cells if c.name == other.name and c.value), None) for cell in cells]
            if all(factor and factor.value and factor.value.amounts for factor in factors):
                yield _sum([_product(term_of(a), term_of(b)) for a, b in zip(cells, factors, strict=True) if b])

    def _named_pairs(self) -> Iterator[Term]:
        """The values of this sentence, and those elsewhere in the answer that its words point back to."""
        words, line = self.words - cues.DIFFERENCE, self.mention.clause.line
        pointed = [
            (known, term)
            for known, term in self._nearest[:60]
            if known.mention.clause.line is line
            or not words.isdisjoint(known.mention.label | known.mention.ring(PHRASE))
        ]
        columns: dict[str, list[tuple[Known, Term]]] = {}
        for known, term in pointed:
            if (column := known.mention.clause.column) and not words.isdisjoint(
                known.mention.ring(PHRASE) - known.mention.label
            ):
                columns.setdefault(column, []).append((known, term))
        for column in sorted(columns, key=lambda column: -len(words & stems(column))):
            yield from self._pairs(_first_distinct(columns[column], 3))
        yield from self._pairs(_first_distinct(pointed, 5))
        totals = [
            term
            for known, term in self._nearest[:60]
            if known.mention.label & cues.TOTAL or (known.exact and known.exact.how == "{all}")
        ]
        for total in totals[:3] if self._is_rate else ():
            yield from (_quotient(total, term) for term in _first_distinct(pointed, 2) if term.value)
        for given in self.given[:3] if self.words & cues.DIFFERENCE else ():
            yield from (_difference(term, given) for term in _first_distinct(pointed, 3) if _can_add(term, given))

    def _named_cells(self) -> Iterator[Term]:
        """A value of this sentence with a cell that the sentence names but does not quote."""
        line = self.mention.clause.line
        beside = _first_distinct((pair for pair in self._nearest[:20] if pair[0].mention.clause.line is line), 3)
        cells = [c for row in self._anchors for c in row.cells if c.value and c.value.amounts and not c.own]
        named = [
            cell
            for cell in cells
            if not self.words.isdisjoint(cell.label | cell.row.tokens - set(cell.value.keys if cell.value else ()))
        ]
        for cell in sorted(named, key=lambda cell: -fit(self.mention, cell))[:5]:
            for term in beside:
                yield from self._pairs([term_of(cell), term])

    def _multiples(self) -> Iterator[Term]:
        """A value beside the claim, times or divided by the length of a list that the answer speaks of."""
        topic = self.mention.context.tokens(max(0, self.mention.value.start - 400), self.mention.value.end + 100)
        sizes = {
            size for sheet in self.evidence.records for _, label, size in sheet.lists if size > 1 and label & topic
        }
        sizes |= {
            int(term.value)
            for term in self.given[:6]
            if not term.dimension.startswith("mon") and term.value in range(2, 32)
        }
        sizes |= {
            int(t.value)
            for k, t in self._numbers
            if t.value in range(2, 32) and (t.dimension == "duration" or (not k.cell and not t.unit))
        }
        sizes |= {2} if self.words & cues.HALVES else set()
        for term in self._near(2):
            for size in sorted(sizes)[:5]:
                yield from (_product(term, Term(size)), _quotient(term, Term(size)))

    def _named_records(self) -> Iterator[Term]:
        """One field of the records that are named around the claim."""
        near = self.words | self.mention.ring(PARENT) | self.mention.ring(SIBLINGS)
        line = self.mention.clause.line
        beside = line.parent.children if line.parent and len(line.parent.children) < 12 else []
        near = near.union(*(self.mention.context.of_line(other) for other in beside))
        names = {token for token in near if token[0] == "="}
        fields: dict[str, dict[float, Term]] = {}
        for sheet in self.evidence.records if names else ():
            for cell in sheet.numbers:
                if not names.isdisjoint(cell.row.tokens) and self.target.comparable(cell) and not cell.own:
                    if not with_synonyms(self.words).isdisjoint(cell.label):
                        fields.setdefault(cell.name.lstrip("/"), {}).setdefault(cell.number, term_of(cell))
        for terms in (list(by_value.values()) for by_value in fields.values()):
            yield from self._aggregates(terms)
            yield from self._pairs(terms[:6])

    def _against_field(self) -> Iterator[Term]:
        """The difference between a value of the answer and the same field of another record."""
        for known, term in self._nearest[:3] if not self.words.isdisjoint(cues.DIFFERENCE) else ():
            if known.cell and known.cell.value and known.cell.value.amounts:
                key = known.cell.name.rpartition("/")[2]
                others = (cell for sheet in self.evidence.records for cell in sheet.numbers if cell.name.endswith(key))
                yield from (_difference(term, term_of(other)) for other in islice(others, 200))

    def _shares_of_totals(self) -> Iterator[Term]:
        """A value next to the claim, as a share of one of the answer's totals or of its whole field."""
        totals = [term for known, term in self._nearest if known.exact or known.mention.label & cues.TOTAL][:4]
        line = self.mention.clause.line
        parts = [term for known, term in self._nearest[:2] if known.mention.clause.line is line]
        cells = [
            c for row in self._anchors[:3] for c in row.cells if c.value and c.value.amounts and self.words & c.label
        ]
        for part in [*parts, *map(term_of, cells[:3])] if "percent" in self.target.dimensions else ():
            whole = [_sum([term_of(c) for c in column]) for column in self._columns if part.cell in column][:2]
            yield from (next(_shares(part, total), part) for total in (*totals, *whole) if total.value > part.value)

    def _near_pairs(self) -> Iterator[Term]:
        yield from self._pairs(self._near(_NEAR))
        yield from self._pairs([exact for known, _ in self._nearest[:_NEAR] if (exact := known.unrounded)])

    def _within_records(self) -> Iterator[Term]:
        """Two fields of one record, one field of two records, and a field with a value of the answer."""
        rows = [[c for c in row.cells if c.value and c.value.amounts and not c.own][:12] for row in self._anchors]
        for cells in rows:
            yield from self._pairs([term_of(cell) for cell in cells])
            for kin in {cell.name.rpartition("/")[0] for cell in cells}:
                yield from self._aggregates([term_of(c) for c in cells if c.name.rpartition("/")[0] == kin])
        counts = [term for term in (*self._near(_NEAR), *self.given[:4]) if not term.unit and 1 < term.value <= 12]
        for cells in rows[:3]:
            for one, other in combinations([cell for cell in cells if self.target.comparable(cell)][:4], 2):
                yield from (_product(_sum([term_of(one), term_of(other)]), count) for count in counts[:2])
        for left, right in combinations(rows, 2):
            for one, other in ((a, b) for a in left for b in right if a.name == b.name and a.label == b.label):
                yield from self._pairs([term_of(one), term_of(other)])
                yield from (_product(_sum([term_of(one), term_of(other)]), count) for count in counts[:2])
        best = sorted((cell for cells in rows for cell in cells), key=lambda cell: -fit(self.mention, cell))[:8]
        for cell in best:
            for term in self._near(4):
                yield from self._pairs([term_of(cell), term])

    def _with_given(self) -> Iterator[Term]:
        """A number from the user or the prompt, with another such or with one that is near."""
        cells = [c for row in self._anchors[:3] for c in row.cells if c.value and c.value.amounts and not c.own]
        others = [*self._near(6), *map(term_of, cells[:8])]
        others += [Term(size) for sheet in self.evidence.records[:3] for _, _, size in sheet.lists[:4] if size > 1]
        yield from self._pairs(self.given[:6])
        for given in self.given[:16]:
            for other in others:
                yield from self._pairs([given, other])

    @cached_property
    def _pool(self) -> list[Term]:
        """What the answer and the user give, and the latest results where they are short."""
        cells = [
            c
            for sheet in self.evidence.records[:6]
            if len(sheet.numbers) < 30
            for c in sheet.numbers
            if not c.own and c.number
        ]
        cells.sort(key=lambda cell: -fit(self.mention, cell))
        terms = [*self._near(6), *self.given[:4], *map(term_of, cells)]
        return list({(abs(term.value), term.dimension): term for term in reversed(terms) if term.value}.values())[::-1][
            :24
        ]

    def _rescaled(self) -> Iterator[Term]:
        """A bare number in a unit that only its surroundings tell: months told as years."""
        for term in self._pool[:16] if "duration" in self.target.dimensions else ():
            for scale in _TIME_SCALES if term.cell and not term.unit else ():
                yield Term(term.value / scale, self.target.amount.unit, None, f"{{0}} / {scale}", (term,))
                yield Term(term.value * scale, self.target.amount.unit, None, f"{{0}} × {scale}", (term,))

    def _any_pair(self) -> Iterator[Term]:
        yield from self._pairs(self._pool, any_operation=True)

    def _two_steps(self) -> Iterator[Term]:
        pool = self._pool[:7]
        for first in list(self._pairs(pool, any_operation=True, as_operand=True)):
            for third in (term for term in pool if term not in first.parts):
                yield from self._pairs([first, third], any_operation="/" not in first.how)

    def _per_period(self) -> Iterator[Term]:
        """A value by the day, month or year."""
        periods = {size for word, sizes in _PERIODS.items() if word in self.words for size in sizes}
        gaps = (
            [_difference(*pair) for pair in _nearest_pairs(self._pool[:8]) if _can_add(*pair)]
            if self.words & cues.DIFFERENCE
            else []
        )
        for term in [*self._pool[:10], *gaps]:
            for size in periods:
                yield from (_product(term, Term(size)), _quotient(term, Term(size)))

    def _priced(self) -> Iterator[Term]:
        """Two quantities of the user's, each at a price from one list."""
        quantities = [term for term in self.given[:6] if not term.unit]
        for cells in (column for column in self._columns if len(column) <= 12):
            for (one, other), (left, right) in product(combinations(quantities, 2), permutations(cells, 2)):
                yield _sum([_product(one, term_of(left)), _product(other, term_of(right))])

    def _longer_sums(self) -> Iterator[Term]:
        near = self._near(7)
        for one, other in combinations(near, 2):
            firsts = [_product(one, other)]
            if one.dimension == other.dimension:
                firsts += [_sum([one, other]), _difference(one, other)]
            for first in firsts:
                for third in near:
                    if third is not one and third is not other:
                        yield from self._pairs([first, third])
        alike = [term for term in self._near(_NEAR) if term.dimension in (self.target.dimensions or {""})]
        for size in range(4, len(alike) + 1):
            yield from (_sum(subset) for subset in combinations(alike, size))

    # Operations

    def _aggregates(self, terms: Sequence[Term]) -> Iterator[Term]:
        if len(terms) > 1:
            total = _sum(terms)
            yield total
            if not self.wider.isdisjoint(cues.AVERAGE):
                yield Term(total.value / len(terms), total.unit, total.hint, f"({{all}}) / {len(terms)}", total.parts)
            if "median" in self.mention.label and len(terms) > 2:
                middle = statistics.median(term.value for term in terms)
                yield Term(middle, total.unit, total.hint, f"the median of {len(terms)} values", total.parts)

    def _pairs(self, terms: Sequence[Term], *, any_operation: bool = False, as_operand: bool = False) -> Iterator[Term]:
        wants = set() if as_operand else self.target.dimensions
        per = any_operation or self._is_rate
        for one, other in _nearest_pairs(terms):
            alike = one.dimension == other.dimension or not (one.unit and other.unit)
            if "percent" in wants or ("percent" in self.words and not as_operand):
                if alike:
                    yield from _shares(one, other)
                    yield from _shares(other, one)
                if "percent" in wants and not (one.unit is _PERCENT is other.unit or max(one.value, other.value) < 1):
                    continue
            if _can_add(one, other):
                yield _sum([one, other])
                yield _difference(one, other)
            if _PERCENT in (one.unit, other.unit) and one.unit is not other.unit:
                rate, base = (one, other) if one.unit is _PERCENT else (other, one)
                for factor, how in ((0, "{0}% of {1}"), (1, "{1} plus {0}%"), (-1, "{1} less {0}%")):
                    yield Term(base.value * (factor + rate.value / 100), base.unit, base.hint, how, (rate, base))
            elif 1 in (one.value, other.value):
                continue
            elif not (one.unit and one.dimension == other.dimension) and (
                "duration" not in (one.dimension, other.dimension)
                or per
                or "duration" in wants
                or (self.words & cues.TOTAL
                and len(terms) > 2)
            ):
                yield _product(one, other)
            if per:
                yield from (_quotient(a, b) for a, b in permutations((one, other)) if b.value)
                yield from self._aggregates([one, other] if alike else [])
                if scale := self._per_how_many:
                    for a, b in permutations((one, other)) if one.value and other.value else ():
                        yield Term(a.value / b.value * scale, how=f"{{0}} / {{1}} × {scale}", parts=(a, b))
        if "percent" in wants:
            yield from (Term(100 - t.value, _PERCENT, None, "100 - {0}", (t,)) for t in terms if t.unit is _PERCENT)


def _can_add(one: Term, other: Term) -> bool:
    """Seats are not added to a price, nor a count to a size."""
    kinds = [term.dimension or (term.hint.dimension if term.hint else "") for term in (one, other)]
    if kinds[0] == kinds[1]:
        fields = [term.cell.label for term in (one, other) if term.cell and not term.parts]
        is_mixed = len(fields) == 2 and fields[0].isdisjoint(fields[1]) and bool(one.value % 1) != bool(other.value % 1)
        return bool(kinds[0]) or not (is_mixed and min(one.value, other.value) <= SMALL)
    bare = other if kinds[0] else one
    if all(kinds) or "percent" in kinds:
        return False
    return bare.value > SMALL or bool(bare.value % 1) or bool(bare.cell and bare.cell.label & cues.MONEY)


def _nearest_pairs(items: Sequence[T]) -> Iterator[tuple[T, T]]:
    return ((items[near], items[far]) for far in range(len(items)) for near in range(far))


def _is_prose(cell: Cell) -> bool:
    return cell.row.is_free_text and (len(cell.row.text) > 160 or (cell.receipt.failed and not cell.receipt.checks))


def _first_distinct(pairs: Iterable[tuple[Known, Term]], count: int) -> list[Term]:
    distinct: dict[tuple[float, str], Term] = {}
    for _, term in pairs:
        distinct.setdefault((term.value, term.dimension), term)
        if len(distinct) == count:
            break
    return list(distinct.values())


def _in_unit_of(term: Term, first: Term) -> float:
    if term.unit and first.unit and term.unit != first.unit:
        return next(iter(as_unit(term.value, term.unit, None, first.unit)), term.value)
    return term.value


def _sum(terms: Sequence[Term]) -> Term:
    first = next((term for term in terms if term.unit), terms[0])
    return Term(sum(_in_unit_of(term, first) for term in terms), first.unit, first.hint, "{all}", tuple(terms))


def _difference(one: Term, other: Term) -> Term:
    if _in_unit_of(other, one) > one.value:
        one, other = other, one
    return Term(one.value - _in_unit_of(other, one), one.unit or other.unit, one.hint, "{0} - {1}", (one, other))


def _product(one: Term, other: Term) -> Term:
    unit = other.unit if other.dimension == "money" else one.unit or other.unit
    is_priced = bool(one.unit) != bool(other.unit) and unit is not None and unit.dimension != "money"
    return Term(
        one.value * other.value, None if is_priced else unit, unit if is_priced else one.hint, "{0} × {1}", (one, other)
    )


def _quotient(one: Term, other: Term) -> Term:
    alike = one.dimension == other.dimension
    value = one.value / (_in_unit_of(other, one) if alike else other.value)
    return Term(value, None, None if alike and one.unit else one.unit or one.hint, "{0} / {1}", (one, other))


def _shares(part: Term, whole: Term) -> Iterator[Term]:
    size, base = _in_unit_of(part, whole), whole.value
    if base and size:
        yield Term(100 * size / base, _PERCENT, None, "{0} / {1}", (part, whole))
        yield Term(100 * (size - base) / base, _PERCENT, None, "({0} - {1}) / {1}", (part, whole))
        if size + base:
            yield Term(100 * size / (size + base), _PERCENT, None, "{0} / ({0} + {1})", (part, whole))


def _spans(one: Moment, other: Moment) -> Iterator[float]:
    first, second = one.stamp, other.stamp
    if not (first and second):
        return
    if one.day and other.day:
        if not (one.year and other.year) and not (
            (one.month, one.day) == (2, 29) or (other.month, other.day) == (2, 29)
        ):
            first, second = first.replace(year=2001), second.replace(year=2001)
            yield 365 * 86400 - abs((second.date() - first.date()).total_seconds())
        days = abs((second.date() - first.date()).total_seconds())
        yield from (days, days + 86400) if one.minutes is None and other.minutes is None else (days,)
        if one.minutes is not None and other.minutes is not None:
            shift = (one.zone[0] - other.zone[0]) * 3600 if one.zone and other.zone else 0
            yield abs((second - first).total_seconds() + shift)
    elif one.minutes is not None and other.minutes is not None:
        gap = abs((one.minutes - other.minutes) * 60 + (one.second or 0) - (other.second or 0))
        yield from (gap, 86400 - gap)


def _spell(moment: Moment) -> str:
    date = f"{moment.month}/{moment.day} " if moment.day else ""
    return (date + ("" if moment.minutes is None else "{:02}:{:02}".format(*divmod(moment.minutes, 60)))).strip()
