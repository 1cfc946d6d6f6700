"""What a claimed number may have been worked out from, and which operations its words allow."""

from __future__ import annotations

import statistics
from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import permutations

from harness.guards.gate.bind.rivalry import fit
from harness.guards.gate.derive.terms import (
    PERCENT,
    Known,
    Term,
    at_rate,
    can_add,
    difference,
    nearest_pairs,
    product,
    quotient,
    shares,
    term_of,
    total,
)
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import LABEL, LINE, PARENT, PHRASE, SENTENCE, SIBLINGS, Mention, Tokens
from harness.guards.gate.read.numerals import is_label, is_line_number, is_year
from harness.guards.receipts.sheets import Cell, Row
from harness.guards.text.values import Amount
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.caching import cached_property

Told = tuple[Known, Term]
"""A number of the answer that has passed, and the operand that it makes."""
Given = tuple[Term, Tokens | None]
"""A number of the user's, or one of the prompt's with the words that say what it is for."""

_FEW_GIVEN = 6
"""Among more, a number of the prompt's must share two words with the claim, not one."""
_FEW_RECORDS = 4
_MAX_ANCHORS = 6
_IDENTIFIER_WEIGHT = 3
_SHORT_RESULT = 30
_MAX_KNOWN = 200
_POOL_SIZE = 24
_LONGEST_DATA_LINE = 160


class Operands:
    def __init__(self, mention: Mention, known: Sequence[Known], given: Sequence[Given], evidence: Evidence) -> None:
        self.mention, self.target, self.evidence = mention, mention.target, evidence
        near = nsmallest(_MAX_KNOWN, known, key=self.distance)
        self.known = sorted(near, key=lambda other: other.mention.value.start)
        self.words = mention.ring(LABEL) | mention.ring(PHRASE) | mention.ring(SENTENCE)
        self.wider = self.words | mention.ring(PARENT) | mention.context.asked
        self.wants_percent = any(band.unit is PERCENT for band in self.target.bands)
        topic = self.wider | mention.ring(LINE) | mention.ring(SIBLINGS)
        least_shared = 1 if len(given) <= _FEW_GIVEN else 2
        relevant = (term for term, words in given if words is None or len(words & topic) >= least_shared)
        self.given = list(dict.fromkeys(relevant))

    def distance(self, known: Known) -> int:
        return abs(known.mention.value.start - self.mention.value.start)

    def is_before(self, known: Known) -> bool:
        return known.mention.value.start < self.mention.value.start

    def is_beside(self, known: Known) -> bool:
        return known.mention.clause.line is self.mention.clause.line

    @cached_property
    def numbers(self) -> list[Told]:
        """In the order of the answer."""
        numbers = ((known, known.mention) for known in self.known if known.mention.value.amounts)
        takes_years = "duration" in self.target.dimensions or not self.words.isdisjoint(quantities.SPAN_WORDS)
        return [
            (known, Term(_size(told.target.amount), told.target.amount.unit, cell=known.cell))
            for known, told in numbers
            if not (is_label(told) or is_line_number(told) or (is_year(told) and not takes_years))
        ]

    @cached_property
    def nearest(self) -> list[Told]:
        """Operands mostly come before their result, so those after it count as twice as far."""
        return sorted(self.numbers, key=lambda told: self.distance(told[0]) * (1 if self.is_before(told[0]) else 2))

    def near(self, count: int) -> list[Term]:
        return first_distinct(self.nearest, count)

    @cached_property
    def anchors(self) -> list[Row]:
        """The records that the claim's surroundings speak of."""
        bound = sorted((k for k in self.known if k.cell), key=lambda k: (not self.is_beside(k), self.distance(k)))
        rows = [known.cell.row for known in bound[:_MAX_ANCHORS] if known.cell]
        near = self.words | self.mention.ring(PARENT) | self.mention.ring(SIBLINGS)
        every = [row for sheet in self.evidence.records for row in sheet.rows if row.cells]
        scored = [(sum(map(_naming_weight, near & row.tokens)), row) for row in every]
        rows += [row for score, row in sorted(scored, key=lambda pair: -pair[0])[:_MAX_ANCHORS] if score]
        return list(dict.fromkeys(rows if len(every) > _FEW_RECORDS else [*rows, *every]))

    @cached_property
    def columns(self) -> list[list[Cell]]:
        """Each numeric field's cells: by list, by result, and over all results."""
        groups: dict[Hashable, list[Cell]] = {}
        takes_any_field = self.target.dimensions <= {"size"} or self.wants_percent
        for sheet in self.evidence.records:
            for cell in () if sheet.is_partial else sheet.numbers:
                if (
                    not cell.own
                    and quantities.NAMING.isdisjoint(cell.label)
                    and (takes_any_field or self.target.comparable(cell))
                ):
                    # Lines of two results are one field only where the same words stand beside them.
                    tool = (sheet.receipt.call.name, cell.alias)
                    for scope in (cell.row.parent, sheet, tool):
                        groups.setdefault((scope, cell.name), []).append(cell)
                    if cell.row.is_free_text and cell.row.text.startswith(cell.text):
                        groups.setdefault((sheet, "first on its line"), []).append(cell)
            groups.update((row, row.cells) for row in sheet.rows[:50] if _holds_like_things(row))
        distinct = {tuple(cells): cells for cells in groups.values() if len(cells) > 1 and not _is_prose(cells[0])}
        return list(distinct.values())

    @cached_property
    def pool(self) -> list[Term]:
        """What the answer and the user give, and the latest results where they are short."""
        sheets = [sheet for sheet in self.evidence.records[:6] if len(sheet.numbers) < _SHORT_RESULT]
        cells = self.best_fitting(c for sheet in sheets for c in sheet.numbers if is_operand(c))
        terms = [*self.near(6), *self.given[:4], *self.named, *map(term_of, cells)]
        distinct = {(abs(term.value), term.dimension): term for term in reversed(terms) if term.value}
        return list(reversed(distinct.values()))[:_POOL_SIZE]

    @cached_property
    def named(self) -> list[Term]:
        """The cells of the claim's kind that its surroundings name best."""
        words = {token for token, ring in self.mention.said.items() if ring <= SIBLINGS and token[0] != "#"}
        cells = (
            c for sheet in self.evidence.records for c in sheet.numbers if not c.row.is_free_text or c.label & words
        )
        scores = {c: n for c in cells if (n := len(words & c.label) + len(words & c.row.tokens)) > 1 and is_operand(c)}
        return [term_of(c) for c in sorted(scores, key=lambda c: -scores[c]) if self.target.comparable(c)][:2]

    @cached_property
    def above(self) -> list[Told]:
        """The last amount of the claim's kind on each line above it, as a bill gives them."""
        alike = (told for told in self.numbers if told[1].dimension in (self.target.dimensions or {""}))
        return list({told[0].mention.clause.line: told for told in alike if self.is_before(told[0])}.values())

    def best_fitting(self, cells: Iterable[Cell]) -> list[Cell]:
        return sorted(cells, key=lambda cell: -fit(self.mention, cell))

    @cached_property
    def _per_how_many(self) -> int:
        """100 for "litres per 100 km"."""
        found = quantities.PER_MANY.search(f"{self.mention.after} {self.mention.clause.column}".lower())
        return 0 if found is None else 100 if found[1] == "100" else 1000

    @cached_property
    def is_rate(self) -> bool:
        return (
            bool(self._per_how_many or quantities.PER.search(self.mention.clause.column.lower()))
            or "ratio" in self.target.dimensions
            or not self.words.isdisjoint(cues.RATE)
            or bool(quantities.PER.search(self.mention.clause.words))
        )

    @cached_property
    def is_worked_column(self) -> bool:
        """Another value of the claim's column has been worked out."""
        column = self.mention.clause.column
        return bool(column) and any(known.exact and known.mention.clause.column == column for known in self.known)

    @property
    def says_it_is_summed(self) -> bool:
        is_joined = quantities.INCLUDING.search(self.mention.clause.words) is not None
        return is_joined or not self.words.isdisjoint(cues.TOTAL | cues.DIFFERENCE)

    def aggregates(self, terms: Sequence[Term]) -> Iterator[Term]:
        """The sum and, where the words ask for them, the mean and the median."""
        if len(terms) > 1:
            whole = total(terms)
            yield whole
            if not self.wider.isdisjoint(cues.AVERAGE):
                yield Term(whole.value / len(terms), whole.unit, whole.hint, f"({{all}}) / {len(terms)}", whole.parts)
            if "median" in self.mention.label and len(terms) > 2:
                middle = statistics.median(term.value for term in terms)
                yield Term(middle, whole.unit, whole.hint, f"the median of {len(terms)} values", whole.parts)

    def pairs(self, terms: Sequence[Term], *, any_operation: bool = False) -> Iterator[Term]:
        """What any two of the terms make."""
        wants = self.target.dimensions
        takes_shares = (
            self.wants_percent or not self.words.isdisjoint(quantities.SHARES)
        ) and not self.mention.after.startswith(" point")
        divides = (
            any_operation or self.is_rate or (self.mention.clause.line.form == "row" and len(terms) < _FEW_RECORDS)
        )
        multiplies_time = divides or "duration" in wants or (len(terms) > 2 and not self.words.isdisjoint(cues.TOTAL))
        for one, other in nearest_pairs(terms):
            alike = one.dimension == other.dimension or not (one.unit and other.unit)
            if takes_shares and alike:
                yield from shares(one, other)
                yield from shares(other, one)
            if "percent" in wants and not (one.unit is PERCENT is other.unit or max(one.value, other.value) < 1):
                continue
            if can_add(one, other):
                yield total([one, other])
                yield difference(one, other)
            if PERCENT in (one.unit, other.unit) and one.unit is not other.unit:
                yield from at_rate(one, other) if one.unit is PERCENT else at_rate(other, one)
            elif 1 in (one.value, other.value):
                continue
            elif not (one.unit and alike and other.unit) and (
                multiplies_time or "duration" not in (one.dimension, other.dimension)
            ):
                yield product(one, other)
            if divides:
                yield from self._rates(one, other, alike)
        if "percent" in wants:
            yield from (Term(100 - t.value, PERCENT, None, "100 - {0}", (t,)) for t in terms if t.unit is PERCENT)

    def _rates(self, one: Term, other: Term, alike: bool) -> Iterator[Term]:
        yield from (quotient(a, b) for a, b in permutations((one, other)) if b.value)
        if alike:
            yield from self.aggregates([one, other])
        if (scale := self._per_how_many) and one.value and other.value:
            for a, b in permutations((one, other)):
                yield Term(a.value / b.value * scale, how=f"{{0}} / {{1}} × {scale}", parts=(a, b))


def _size(amount: Amount) -> float:
    """A minus sign mostly marks what is taken off, but a temperature's is part of it."""
    return amount.value if amount.unit and amount.unit.dimension == "temperature" else abs(amount.value)


def is_operand(cell: Cell) -> bool:
    return cell.is_number and not cell.own and bool(cell.number) and quantities.NAMING.isdisjoint(cell.label)


def first_distinct(told: Iterable[Told], count: int) -> list[Term]:
    distinct: dict[tuple[float, str], Term] = {}
    for _, term in told:
        distinct.setdefault((term.value, term.dimension), term)
        if len(distinct) == count:
            break
    return list(distinct.values())


def _naming_weight(token: str) -> int:
    """An identifier names a record better than a word does, and a number not at all."""
    return _IDENTIFIER_WEIGHT if token[0] == "=" else int(token[0] != "#")


def _holds_like_things(row: Row) -> bool:
    """A record of numbers alone, such as sales by region, is a column too."""
    if len(row.cells) < 3 or (row.is_free_text and row.text.count(": ") < len(row.cells)):
        return False
    depth = row.cells[-1].name.count("/")
    return all(cell.is_number and cell.name.count("/") == depth for cell in row.cells)


def _is_prose(cell: Cell) -> bool:
    is_error_text = cell.receipt.result.is_error and not cell.receipt.checks
    return cell.row.is_free_text and (len(cell.row.text) > _LONGEST_DATA_LINE or is_error_text)
