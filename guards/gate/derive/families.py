"""The families of derivations. Each yields the results of one way to work a number out, the likeliest first.

Each takes only its first few operands: the more results it has, the more wrong values it would explain.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from itertools import product as every_choice

from harness.guards.gate.budget import spend
from harness.guards.gate.derive.durations import nights
from harness.guards.gate.derive.operands import Operands, Told, first_distinct, is_operand
from harness.guards.gate.derive.terms import (
    CONVERSION,
    PERCENT,
    SUM,
    Term,
    at_rate,
    can_add,
    difference,
    product,
    quotient,
    shares,
    term_of,
    total,
    total_of,
)
from harness.guards.gate.read.mentions import HEADINGS, PARENT, PHRASE, SIBLINGS
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import units_named
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.words import stems

_STEPS_A_CELL = 2
_NEAR, _FAR = 10, 60
"""How many of the answer's numbers are looked at."""
_SHORT_RUN = 4
_MAX_SUMS = 3125
_SHORT_LIST = 12
_MULTIPLIERS = range(2, 32)


def same_line(operands: Operands) -> Iterator[Term]:
    """The values on the claim's own line."""
    mention, target, line = operands.mention, operands.target, operands.mention.clause.line
    inside = [told for told in operands.nearest if line.start <= told[0].mention.value.start < line.end][:6]
    terms = [term for _, term in inside]
    if unit := quantities.ONE_UNIT.search(mention.before):
        yield from (Term(1, named, how=f"1 {unit[1]}") for named in units_named(unit[1]))
    for term in [*terms, *operands.near(2)]:
        if term.unit and term.unit != target.amount.unit and target.dimensions:
            yield Term(term.value, term.unit, None, CONVERSION, (term,))
    yield from operands.pairs(terms)
    yield from operands.pairs(_unrounded(inside))
    if len(terms) > 2:
        yield from operands.aggregates([term for term in terms if term.dimension == terms[0].dimension])


def adjusted(operands: Operands, field: Cell | None) -> Iterator[Term]:
    """The field that the claim names, with another amount of the same sentence added or taken off."""
    is_named = operands.words & cues.DIFFERENCE or quantities.INCLUDING.search(operands.mention.clause.words)
    for known, term in operands.nearest[:2] if is_named and not operands.target.is_small else ():
        is_near = known.mention.clause.sentence == operands.mention.clause.sentence
        if field and is_near and known.cell and known.cell.row is field.row and known.cell is not field:
            yield from (total([term_of(field), term]), difference(term_of(field), term))


def totals_of_answer(operands: Operands) -> Iterator[Term]:
    """Runs of the values next to the claim, and of those with one label or in one column."""
    for run in _runs(operands):
        lists = [known.mention.clause.line.parent for known, _ in run]
        for length in range(2, len(run) + 1):
            if length <= _SHORT_RUN or length == len(run) or lists[length] is not lists[length - 1]:
                yield from operands.aggregates([term for _, term in run[:length]])
                cells = [known.cell for known, _ in run[:length] if known.cell and known.cell.is_number]
                if len(cells) == length:
                    yield from operands.aggregates([term_of(cell) for cell in cells])


def _runs(operands: Operands) -> Iterator[list[Told]]:
    """Values that belong together and lie on one side of the claim, from the claim outwards."""
    dimensions, column = operands.target.dimensions, operands.mention.clause.column
    groups: dict[tuple[bool, Hashable], list[Told]] = {}
    for known, term in operands.numbers:
        if dimensions and term.unit and term.dimension not in dimensions:
            continue
        other = known.mention
        keys: list[Hashable] = [(other.label, term.dimension), (other.clause.line, term.dimension)]
        if not (column and other.clause.column):
            keys += [term.dimension, (other.clause.column, term.dimension)]
        elif other.clause.column == column:
            is_first = not other.context.between(other.clause.start, other.value.start)
            keys += [term.dimension, *([(term.dimension, "first in its cell")] if is_first else [])]
        if known.cell:
            keys.append(known.cell.name)
        for key in keys:
            groups.setdefault((operands.is_before(known), key), []).append((known, term))
    groups[True, "the last of its line"] = operands.above
    return ((members[::-1] if is_before else members)[:_FAR] for (is_before, _), members in groups.items())


def net_of_answer(operands: Operands) -> Iterator[Term]:
    """Of the values next to the claim, the first less the rest, and those with a minus sign taken off the others."""
    if operands.target.digits < 4 and not operands.says_it_is_summed:
        return
    alike = [told for told in operands.numbers if told[1].dimension in (operands.target.dimensions or {""})]
    before = [told for told in alike if operands.is_before(told[0])]
    for length in range(3, _NEAR + 1):
        runs = (before[-length:], operands.above[-length:], alike[len(before) :][:length])
        for run in (run for run in runs if len(run) == length):
            taken = [term for known, term in run if known.mention.target.amount.value < 0]
            added = [term for _, term in run if term not in taken]
            if added and taken:
                yield difference(total(added), total(taken))
            yield difference(run[0][1], total([term for _, term in run[1:]]))


def shares_of_totals(operands: Operands) -> Iterator[Term]:
    """A value next to the claim, as a share of one of the answer's totals or of its whole field."""
    if not operands.wants_percent:
        return
    totals = [term for known, term in operands.nearest if known.exact or known.mention.label & cues.TOTAL][:4]
    parts = [term for known, term in operands.nearest[:2] if operands.is_beside(known)]
    cells = [
        c
        for row in operands.anchors[:3]
        for c in row.cells
        if is_operand(c) and (operands.words & c.label or not c.label)
    ]
    whole_named = stems(operands.mention.after.partition(",")[0])
    totals += [term for known, term in operands.nearest[:_NEAR] if known.mention.label & whole_named and not term.unit][
        :2
    ]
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
    terms = [*first_distinct(pointed, 3), *operands.named] if operands.given else []
    for given, term in ((given, term) for given in operands.given[:3] for term in terms):
        if operands.words & cues.DIFFERENCE and can_add(term, given):
            yield difference(term, given)
        elif given.dimension == "money" != term.dimension:
            yield product(term, given)


def multiples(operands: Operands) -> Iterator[Term]:
    """A value beside the claim, times or divided by a count that was spoken of or by a constant that its words name."""
    terms = [*operands.near(2), *operands.named] or operands.pool[:2]
    if operands.words & cues.DIFFERENCE:
        prices = [term for term in operands.near(_NEAR) if term.dimension in operands.target.dimensions][:3]
        terms += [difference(one, other) for one, other in combinations(prices, 2)]
    for term in terms:
        for size in _multipliers(operands):
            yield from (product(term, size), quotient(term, size))


def _multipliers(operands: Operands) -> list[Term]:
    mention, value = operands.mention, operands.mention.value
    words = operands.words | stems(value.text) | stems(mention.clause.column)
    constants = [size for word in sorted(words) for size in quantities.FACTORS.get(word, ())][:5]
    topic = mention.context.tokens(max(0, value.start - 400), value.end + 100)
    factors = [term for term in operands.given[:6] if term.dimension != "money"]
    factors += [term for k, term in operands.numbers if term.dimension == "duration" or not (k.cell or term.unit)]
    for receipt in operands.evidence.receipts[-3:]:
        factors += [Term(n) for key, n in receipt.args.items() if type(n) is int and stems(key) & quantities.COUNTED]
    sizes = {int(term.value) for term in (*factors, *nights(operands)) if term.value in _MULTIPLIERS}
    sizes |= {n for sheet in operands.evidence.records for _, label, n in sheet.lists if n > 1 and label & topic}
    return [Term(size) for size in dict.fromkeys([*sorted(sizes)[:5], *constants])]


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


def fields(operands: Operands) -> Iterator[Term]:
    """One field across a list: one that the claim names or quotes from or, for a total, any."""
    told = {known.cell.name for known, _ in operands.nearest[:_NEAR] if known.cell}
    label = with_synonyms(operands.words - cues.TOTAL)
    named = [cells for cells in operands.columns if cells[0].name in told or not label.isdisjoint(cells[0].label)]
    for row in operands.anchors:
        # "New or changed" names two fields of one record.
        both = [cell for cell in row.cells if is_operand(cell) and cell.label & operands.mention.label]
        yield from operands.aggregates([term_of(cell) for cell in both[:3]])
    for cells in named[:_SHORT_LIST]:
        yield from _over_column(operands, cells)
    is_only = len(operands.columns) == 1 or "duration" in operands.target.dimensions
    if is_only or operands.target.digits > 2 or not operands.wider.isdisjoint(cues.TOTAL | cues.AVERAGE):
        for cells in operands.columns[:_FAR]:
            yield from operands.aggregates([term_of(cell) for cell in cells])
    if operands.words & cues.DIFFERENCE:
        yield from operands.pairs([total_of(cells) for cells in operands.columns[:3]])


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
            yield from _weighted(subset)
    if operands.wants_percent or not operands.wider.isdisjoint(cues.DIFFERENCE):
        in_order, by_size = whole.parts, sorted(whole.parts, key=lambda term: term.value)
        for pair in ((in_order[0], in_order[-1]), in_order[-2:], (by_size[0], by_size[-1])):
            yield from operands.pairs(pair)


def _subsets(operands: Operands, cells: list[Cell]) -> Iterable[tuple[Cell, ...]]:
    """The whole column, its cells of each sign, and those whose records the claim's words pick or leave."""
    context = operands.wider | operands.mention.ring(HEADINGS)
    subsets = [cells, [cell for cell in cells if cell.number > 0], [cell for cell in cells if cell.number < 0]]
    rows = {cell.row for cell in cells}
    shared = frozenset.intersection(*(row.tokens for row in rows))
    picks = {token for row in rows for token in row.tokens & context if token[0] != "#"} - shared
    for token in sorted(picks)[:12]:
        subsets += [[c for c in cells if token in c.row.tokens], [c for c in cells if token not in c.row.tokens]]
    named = picks & operands.words
    subsets.append([cell for cell in cells if not named.isdisjoint(cell.row.tokens)])
    for first, second in islice(combinations(sorted(named), 2), 10):
        subsets.append([cell for cell in cells if first in cell.row.tokens and second in cell.row.tokens])
    return dict.fromkeys(tuple(subset) for subset in subsets if subset)


def _weighted(cells: Sequence[Cell]) -> Iterator[Term]:
    """Quantity times price, summed."""
    for other in islice((c for c in cells[0].row.cells if is_operand(c) and c is not cells[0]), 4):
        spend(_STEPS_A_CELL * len(cells))
        factors = {c.row: c for c in other.row.sheet.fields[other.name] if c.is_number}
        if all(cell.row in factors for cell in cells):
            yield total([product(term_of(cell), term_of(factors[cell.row])) for cell in cells])


def near_pairs(operands: Operands) -> Iterator[Term]:
    yield from operands.pairs(operands.near(_NEAR))
    yield from operands.pairs(_unrounded(operands.nearest[:_NEAR]))


def within_records(operands: Operands) -> Iterator[Term]:
    """Two fields of one record, one field of two records, and a field with a value of the answer."""
    rows = [[cell for cell in row.cells if is_operand(cell)][:12] for row in operands.anchors]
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
    for cell in best:
        for near in operands.near(4):
            yield from operands.pairs([term_of(cell), near])


def any_pair(operands: Operands) -> Iterator[Term]:
    is_named = (
        len(operands.pool) <= _NEAR and operands.target.digits > 1
        if operands.wants_percent
        else operands.says_it_is_summed
    )
    if operands.target.digits > 2 or is_named:
        yield from operands.pairs(operands.pool, any_operation=operands.target.digits > 2)
    for rate in _rates(operands) if operands.wants_percent else ():
        yield Term(100 - rate.value, PERCENT, None, "100 - {0}", (rate,))


def bills(operands: Operands) -> Iterator[Term]:
    """A price times a count, or the sum of a list, then with a rate such as a tax, and with a fee."""
    if "money" not in operands.target.dimensions and operands.wider.isdisjoint(cues.MONEY):
        return
    rates = _rates(operands)[:2]
    prices = [term for term in operands.pool if _is_price(term) and term.value >= 1]
    counts = [*(term for term in operands.pool if not (term.unit or _is_price(term)))][:3] + _multipliers(operands)
    lists = [cells for cells in operands.columns if cells[0].label & cues.MONEY][:3]
    bases = [product(price, count) for price in prices[:5] for count in counts[:6]]
    bases += [term for cells in lists for term in (total_of(cells), *_weighted(cells))]
    yield from bases
    bases += prices[:3]
    if not (operands.says_it_is_summed or operands.mention.clause.column):
        return
    rated = [term for base in bases for rate in rates for term in at_rate(rate, base)]
    yield from rated
    for base in (*bases, *rated):
        for fee in (price for price in prices[:6] if price not in base.leaves):
            yield from (total([base, fee]), difference(base, fee))


def weighted_sums(operands: Operands) -> Iterator[Term]:
    """One field of a few results, each taken once or twice, added or taken off. Only many digits rule out chance."""
    columns = (
        cells
        for cells in operands.columns
        if len(cells) <= _SHORT_RUN + 1 and cells[0].receipt is not cells[-1].receipt
    )
    counts = {1, 2, *(term.value for term in _counts(operands.given)[:1])}
    for cells in islice(columns, 3) if operands.target.digits > 3 and operands.target.amount.step < 1 else ():
        choices = [
            [None, *(product(Term(sign * n), term_of(c)) for n in sorted(counts) for sign in (1, -1))] for c in cells
        ]
        for picked in islice(every_choice(*choices), _MAX_SUMS):
            terms = [term for term in picked if term]
            if len(terms) > 1 and terms[0].parts[0].value > 0:
                yield total(terms)


def rescaled(operands: Operands) -> Iterator[Term]:
    """A value in a unit that its field does not name: per minute, in bits, or for each 100 or 1,000 of the user's."""
    steps = [8, 8e-3, 8e-6] if "bitrate" in operands.target.dimensions else []
    steps += [60, 3600] if quantities.PER_TIME.match(operands.mention.after) else []
    for term in (*_unrounded(operands.nearest[:3]), *operands.near(3), *operands.pool[:_NEAR]):
        yield from (product(Term(term.value, cell=term.cell), Term(step)) for step in steps)
    for given in (given for given in operands.given[:2] if given.unit and operands.target.digits > 2):
        for term in operands.pool:
            yield from (quotient(product(Term(given.value), term), Term(step)) for step in (100, 1000))


def _is_price(term: Term) -> bool:
    is_named = term.cell is not None and not term.cell.label.isdisjoint(cues.MONEY)
    return term.dimension == "money" or (
        not term.unit and (is_named or term.value % 1 != 0 or term.value > _MULTIPLIERS[-1])
    )


def _rates(operands: Operands) -> list[Term]:
    """The percentages, and the fractions whose field says that they are one."""
    fractions = (t for t in operands.pool if t.cell and t.value < 1 and t.cell.label & (quantities.RATES | cues.RATE))
    percentages = [term for term in operands.pool if term.unit is PERCENT]
    return percentages + [replace(term, value=term.value * 100, unit=PERCENT) for term in fractions if not term.unit]


def _unrounded(told: Sequence[Told]) -> list[Term]:
    return [exact for known, _ in told if (exact := known.unrounded)]


def _counts(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if not term.unit and 1 < term.value <= _SHORT_LIST]
