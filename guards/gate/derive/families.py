"""The families of derivations. Each yields the results of one way to work a number out, the likeliest first.

Each takes only its first few operands: the more results it has, the more wrong values it would explain.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations

from harness.guards.gate.budget import spend
from harness.guards.gate.derive.operands import Operands, Told, first_distinct
from harness.guards.gate.derive.terms import (
    CONVERSION,
    SUM,
    Term,
    can_add,
    difference,
    is_number,
    product,
    quotient,
    remainder,
    shares,
    term_of,
    total,
    total_of,
)
from harness.guards.gate.read.mentions import HEADINGS, PARENT, PHRASE, SIBLINGS, Mention
from harness.guards.receipts.sheets import Cell, Row
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import units_named
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

_TIME_SCALES = (7, 12, 24, 60, 3600, 1000)
_ONE_UNIT = regex(r"\b1 ?([^\W\d]+) *[=≈] *$")
_NETWORK = regex(r"\.\d+/([12]?\d|3[0-2])\b")
_ADDRESSES = vocabulary("address host ip ips")
_STEPS_A_CELL = 2
_NEAR, _FAR = 10, 60
"""How many of the answer's numbers are looked at."""
_SHORT_RUN = 4
_SHORT_LIST = 12
_MULTIPLIERS = range(2, 32)


def same_sentence(operands: Operands) -> Iterator[Term]:
    """The values on the claim's own line."""
    mention, target, line = operands.mention, operands.target, operands.mention.clause.line
    inside = [told for told in operands.nearest if line.start <= told[0].mention.value.start < line.end][:6]
    terms = [term for _, term in inside]
    yield from _by_definition(mention)
    for term in terms:
        if term.unit and term.unit != target.amount.unit and target.dimensions:
            yield Term(term.value, term.unit, None, CONVERSION, (term,))
    yield from operands.pairs(terms)
    yield from operands.pairs(_unrounded(inside))
    if len(terms) > 2:
        yield from operands.aggregates([term for term in terms if term.dimension == terms[0].dimension])


def _by_definition(mention: Mention) -> Iterator[Term]:
    """The size of a network, and of a unit as in "1 GiB = 1,024 MiB"."""
    if mention.label & _ADDRESSES:
        for bits in _NETWORK.findall(mention.context.prose.text)[:3]:
            yield from (Term(2 ** (32 - int(bits)) - reserved, how=f"the size of a /{bits}") for reserved in (0, 2))
    if mention.before.rstrip().endswith(("=", "≈")) and (unit := _ONE_UNIT.search(mention.before)):
        yield from (Term(1, named, how=f"1 {unit[1]}") for named in units_named(unit[1]))


def totals_of_answer(operands: Operands) -> Iterator[Term]:
    """Runs of the values next to the claim, and of those with one label or in one column."""
    for run in _runs(operands):
        lists = [known.mention.clause.line.parent for known, _ in run]
        for length in range(2, len(run) + 1):
            if length <= _SHORT_RUN or length == len(run) or lists[length] is not lists[length - 1]:
                yield from operands.aggregates([term for _, term in run[:length]])
                cells = [known.cell for known, _ in run[:length] if known.cell and is_number(known.cell)]
                if len(cells) == length:
                    yield from operands.aggregates([term_of(cell) for cell in cells])


def _runs(operands: Operands) -> Iterator[list[Told]]:
    """Values that belong together and lie on one side of the claim, from the claim outwards."""
    dimensions, column = operands.target.dimensions, operands.mention.clause.column
    groups: dict[tuple[bool, object], list[Told]] = {}
    for known, term in operands.numbers:
        if dimensions and term.unit and term.dimension not in dimensions:
            continue
        other = known.mention
        keys: list[object] = [(other.label, term.dimension), (other.clause.line, term.dimension)]
        if not (column and other.clause.column):
            keys += [term.dimension, (other.clause.column, term.dimension)]
        elif other.clause.column == column:
            is_first = not other.context.between(other.clause.start, other.value.start)
            keys += [term.dimension, *([(term.dimension, "first in its cell")] if is_first else [])]
        if known.cell:
            keys.append(known.cell.name)
        for key in keys:
            groups.setdefault((operands.is_before(known), key), []).append((known, term))
    return ((members[::-1] if is_before else members)[:_FAR] for (is_before, _), members in groups.items())


def net_of_answer(operands: Operands) -> Iterator[Term]:
    """The first of the values next to the claim, less the rest: gross less fees less tax."""
    if operands.target.digits < 3 and operands.words.isdisjoint(cues.DIFFERENCE):
        return
    alike = [told for told in operands.numbers if told[1].dimension in (operands.target.dimensions or {""})]
    before = [term for known, term in alike if operands.is_before(known)]
    after = [term for known, term in alike if not operands.is_before(known)]
    for length in range(3, _NEAR + 1):
        nets = (remainder(run) for run in (before[-length:], after[:length]) if len(run) == length)
        yield from (net for net in nets if net.value > 0)


def statement(operands: Operands) -> Iterator[Term]:
    """The last amounts of the lines above the claim, those with a minus sign taken off."""
    above = [told for told in operands.numbers if operands.is_before(told[0]) and not operands.is_beside(told[0])]
    lines = {k.mention.clause.line: (k, term) for k, term in above if term.dimension in operands.target.dimensions}
    entries = list(lines.values())[-_NEAR:]
    for start in range(len(entries) - 2):
        added = [term for known, term in entries[start:] if known.mention.value.amounts[0].value > 0]
        taken = [term for known, term in entries[start:] if known.mention.value.amounts[0].value < 0]
        if added and taken:
            yield remainder([total(added), *taken])


def shares_of_totals(operands: Operands) -> Iterator[Term]:
    """A value next to the claim, as a share of one of the answer's totals or of its whole field."""
    if not operands.wants_percent:
        return
    totals = [term for known, term in operands.nearest if known.exact or known.mention.label & cues.TOTAL][:4]
    parts = [term for known, term in operands.nearest[:2] if operands.is_beside(known)]
    cells = [c for row in operands.anchors[:3] for c in row.cells if is_number(c) and operands.words & c.label]
    for part in [*parts, *map(term_of, cells[:3])]:
        fields = [total_of(column) for column in operands.columns if part.cell in column][:2]
        yield from (next(shares(part, whole), part) for whole in (*totals, *fields) if whole.value > part.value)


def named_pairs(operands: Operands) -> Iterator[Term]:
    """The values of this sentence, and those elsewhere in the answer that its words point back to."""
    words, nearest = operands.words - cues.DIFFERENCE, operands.nearest[:_FAR]
    pointed = [
        (known, term)
        for known, term in nearest
        if operands.is_beside(known) or not words.isdisjoint(known.mention.label | known.mention.ring(PHRASE))
    ]
    columns: dict[str, list[Told]] = {}
    for known, term in pointed:
        other = known.mention
        if other.clause.column and not words.isdisjoint(other.ring(PHRASE) - other.label):
            columns.setdefault(other.clause.column, []).append((known, term))
    for column in sorted(columns, key=lambda column: -len(words & stems(column))):
        yield from operands.pairs(first_distinct(columns[column], 3))
    yield from operands.pairs(first_distinct(pointed, 5))
    if operands.is_rate:
        totals = [term for k, term in nearest if k.mention.label & cues.TOTAL or (k.exact and k.exact.how == SUM)]
        for whole in totals[:3]:
            yield from (quotient(whole, term) for term in first_distinct(pointed, 2) if term.value)
    if operands.words & cues.DIFFERENCE:
        for given in operands.given[:3]:
            yield from (difference(term, given) for term in first_distinct(pointed, 3) if can_add(term, given))


def multiples(operands: Operands) -> Iterator[Term]:
    """A value beside the claim, times or divided by the length of a list that the answer speaks of."""
    value = operands.mention.value
    topic = operands.mention.context.tokens(max(0, value.start - 400), value.end + 100)
    factors = [term for term in operands.given[:6] if term.dimension != "money"]
    factors += [term for k, term in operands.numbers if term.dimension == "duration" or not (k.cell or term.unit)]
    sizes = {int(term.value) for term in factors if term.value in _MULTIPLIERS}
    sizes |= {n for sheet in operands.evidence.records for _, label, n in sheet.lists if n > 1 and label & topic}
    if operands.words & cues.HALVES:
        sizes.add(2)
    yield from _scaled(operands.near(2), sorted(sizes)[:5])


def named_records(operands: Operands) -> Iterator[Term]:
    """One field of the records that are named around the claim."""
    mention, holder = operands.mention, operands.mention.clause.line.parent
    beside = holder.children if holder and len(holder.children) < _SHORT_LIST else []
    near = operands.words.union(mention.ring(PARENT), mention.ring(SIBLINGS), *map(mention.context.of_line, beside))
    names = {token for token in near if token[0] == "="}
    if not names:
        return
    words = with_synonyms(operands.words)
    fields: dict[str, dict[float, Term]] = {}
    for cell in (cell for sheet in operands.evidence.records for cell in sheet.numbers):
        is_named = not names.isdisjoint(cell.row.tokens) and not words.isdisjoint(cell.label)
        if is_named and operands.target.comparable(cell) and not cell.own:
            fields.setdefault(cell.name.lstrip("/"), {}).setdefault(cell.number, term_of(cell))
    for terms in (list(by_value.values()) for by_value in fields.values()):
        yield from operands.aggregates(terms)
        yield from operands.pairs(terms[:6])


def named_fields(operands: Operands) -> Iterator[Term]:
    """One field across a list, when the claim names the field or its own values come from it."""
    told = {known.cell.name for known, _ in operands.nearest[:_NEAR] if known.cell}
    label = with_synonyms(operands.words - cues.TOTAL)
    for cells in operands.columns:
        if cells[0].name in told or not label.isdisjoint(cells[0].label):
            yield from _over_column(operands, cells)


def whole_fields(operands: Operands) -> Iterator[Term]:
    """Any field across a list, and the sum of a short one times a count."""
    counts = _counts(operands.near(_NEAR))
    for cells in operands.columns:
        for result in _over_column(operands, cells):
            yield result
            if result.how == SUM and len(cells) < 8:
                yield from (product(result, count) for count in counts)


def _over_column(operands: Operands, cells: list[Cell]) -> Iterator[Term]:
    whole = total_of(cells)
    for subset in _subsets(operands, cells):
        spend(_STEPS_A_CELL * len(subset))
        terms = [term_of(cell) for cell in subset]
        if operands.wants_percent and len(subset) < len(cells):
            yield from shares(total(terms), whole)
            yield from shares(Term(len(subset)), Term(len(cells)))
        yield from operands.aggregates(terms)
        if len(subset) > 1:
            yield from weighted(subset)
    if operands.wants_percent or not operands.wider.isdisjoint(cues.DIFFERENCE):
        in_order, by_size = whole.parts, sorted(whole.parts, key=lambda term: term.value)
        for pair in ((in_order[0], in_order[-1]), in_order[-2:], (by_size[0], by_size[-1])):
            yield from operands.pairs(pair)


def _subsets(operands: Operands, cells: list[Cell]) -> Iterable[tuple[Cell, ...]]:
    """The whole column, its cells of each sign, and those whose records the claim's words pick or leave."""
    context = operands.wider | operands.mention.ring(HEADINGS)
    subsets = [cells, [cell for cell in cells if cell.number > 0], [cell for cell in cells if cell.number < 0]]
    rows = {cell.row for cell in cells}
    shared = set.intersection(*(row.tokens for row in rows))
    picks = {token for row in rows for token in row.tokens & context if token[0] != "#"} - shared
    for token in sorted(picks)[:12]:
        subsets += [[c for c in cells if token in c.row.tokens], [c for c in cells if token not in c.row.tokens]]
    named = picks & operands.words
    subsets.append([cell for cell in cells if not named.isdisjoint(cell.row.tokens)])
    for first, second in islice(combinations(sorted(named), 2), 10):
        subsets.append([cell for cell in cells if first in cell.row.tokens and second in cell.row.tokens])
    return dict.fromkeys(tuple(subset) for subset in subsets if subset)


def weighted(cells: Sequence[Cell]) -> Iterator[Term]:
    """Quantity times price, summed."""
    for other in islice((c for c in cells[0].row.cells if is_number(c) and c is not cells[0]), 4):
        spend(_STEPS_A_CELL * len(cells))
        factors = [next((c for c in cell.row.cells if c.name == other.name and c.value), None) for cell in cells]
        if all(factor and is_number(factor) for factor in factors):
            yield total([product(term_of(a), term_of(b)) for a, b in zip(cells, factors, strict=True) if b])


def rescaled(operands: Operands) -> Iterator[Term]:
    """A bare number in a unit that only its surroundings tell: months told as years."""
    if "duration" not in operands.target.dimensions:
        return
    unit = operands.target.amount.unit
    for term in (term for term in operands.pool[:16] if term.cell and not term.unit):
        for scale in _TIME_SCALES:
            yield Term(term.value / scale, unit, None, f"{{0}} / {scale}", (term,))
            yield Term(term.value * scale, unit, None, f"{{0}} × {scale}", (term,))


def near_pairs(operands: Operands) -> Iterator[Term]:
    yield from operands.pairs(operands.near(_NEAR))
    yield from operands.pairs(_unrounded(operands.nearest[:_NEAR]))


def within_records(operands: Operands) -> Iterator[Term]:
    """Two fields of one record, one field of two records, and a field with a value of the answer."""
    rows = [_numbers_in([row])[:12] for row in operands.anchors]
    for cells in rows:
        yield from operands.pairs([term_of(cell) for cell in cells])
        for holder in dict.fromkeys(cell.name.rpartition("/")[0] for cell in cells):
            yield from operands.aggregates([term_of(c) for c in cells if c.name.rpartition("/")[0] == holder])
    counts = _counts([*operands.near(_NEAR), *operands.given[:4]])[:2]
    for cells in rows[:3]:
        for pair in combinations([cell for cell in cells if operands.target.comparable(cell)][:4], 2):
            yield from (product(total_of(pair), count) for count in counts)
    for left, right in combinations(rows, 2):
        for pair in ((a, b) for a in left for b in right if a.name == b.name and a.label == b.label):
            yield from operands.pairs([term_of(cell) for cell in pair])
            yield from (product(total_of(pair), count) for count in counts)
    best = operands.best_fitting(cell for cells in rows for cell in cells)[:8]
    yield from _crossed(operands, map(term_of, best), operands.near(4))


def against_field(operands: Operands) -> Iterator[Term]:
    """The difference between a value of the answer and the same field of another record."""
    if operands.words.isdisjoint(cues.DIFFERENCE):
        return
    for known, term in operands.nearest[:3]:
        if known.cell and is_number(known.cell):
            key = known.cell.name.rpartition("/")[2]
            others = (c for sheet in operands.evidence.records for c in sheet.numbers if c.name.endswith(key))
            yield from (difference(term, term_of(other)) for other in islice(others, 200))


def any_pair(operands: Operands) -> Iterator[Term]:
    if operands.target.digits > 2:
        yield from operands.pairs(operands.pool, any_operation=True)


def priced(operands: Operands) -> Iterator[Term]:
    """Two quantities of the user's, each at a price from one list."""
    quantities = [term for term in operands.given[:6] if not term.unit]
    for cells in (column for column in operands.columns if len(column) <= _SHORT_LIST):
        for (one, other), (left, right) in itertools.product(combinations(quantities, 2), permutations(cells, 2)):
            yield total([product(one, term_of(left)), product(other, term_of(right))])


def _crossed(operands: Operands, firsts: Iterable[Term], seconds: Sequence[Term]) -> Iterator[Term]:
    for first in firsts:
        for second in seconds:
            yield from operands.pairs([first, second])


def _scaled(terms: Sequence[Term], sizes: Sequence[int]) -> Iterator[Term]:
    for term in terms:
        for size in sizes:
            yield from (product(term, Term(size)), quotient(term, Term(size)))


def _unrounded(told: Sequence[Told]) -> list[Term]:
    return [exact for known, _ in told if (exact := known.unrounded)]


def _counts(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if not term.unit and 1 < term.value <= _SHORT_LIST]


def _numbers_in(rows: Sequence[Row]) -> list[Cell]:
    return [cell for row in rows for cell in row.cells if is_number(cell) and not cell.own]
