"""What a formula may be made of. The more plainly the claim's words point at an operand, the less it costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from math import isclose

from harness.guards.gate.bind.coverage import is_identifier
from harness.guards.gate.derive.durations import days_between
from harness.guards.gate.derive.families import weighted
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import PERCENT, Known, Term, complement, term_of, total_of
from harness.guards.gate.judge.numerals import is_label
from harness.guards.gate.read.amounts import SMALL, as_unit
from harness.guards.gate.read.mentions import LABEL, PARENT, PHRASE, QUESTION, SENTENCE
from harness.guards.receipts.receipt import leaves
from harness.guards.receipts.sheets import Cell
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import Unit
from harness.guards.vocabulary.words import stem, stems, vocabulary


class Role(Enum):
    OWN = auto()
    """In the claim's unit, or money where the claim has none. Two of these are never multiplied."""
    PLAIN = auto()
    RATE = auto()
    """A percentage to apply."""
    FACTOR = auto()
    """A constant, or a quantity of another kind than the claim: it is never added."""
    SHARE = auto()
    """A percentage that was worked out."""


@dataclass(frozen=True, slots=True)
class Ingredient:
    term: Term
    role: Role
    cost: int
    uses: int
    """A bit for each value that went into it. No formula uses one twice."""


_FACTORS = {
    stem(word): sizes
    for words, sizes in {
        "day daily night": (24, 30, 7, 31, 365),
        "hour hourly": (60, 24, 3600),
        "minute second": (60, 3600),
        "week weekly": (7, 52),
        "month monthly": (12, 30, 730),
        "quarter quarterly": (3, 4),
        "year yearly annual annually": (12, 52, 365),
        "half double twice both pair round": (2,),
        "k thousand cpm mille": (1000,),
        "million mtok token": (1000, 1_000_000),
        "cent pence": (100,),
    }.items()
    for word in words.split()
}
_RATES = vocabulary("rate tax vat discount apr apy interest commission margin markup tip surcharge ratio share")
_COUNTS = vocabulary("quantity count number seat unit night day hour month share guest weight")
_NAMING = vocabulary("id zip phone sku pid year code status")
_MULTIPLIER, _BARE = Unit("factor"), Unit("bare")
_NOUN = regex(r" [a-z]{2,}s\b")
_MAX_INGREDIENTS = 24
_MAX_SHEETS, _MAX_CELLS, _MAX_COLUMNS, _MAX_SUMMED = 6, 300, 40, 12


def ingredients(operands: Operands) -> list[Ingredient]:
    """The cheapest, each value once. The claim's own value is none."""
    target = operands.target
    offers = [*_told(operands), *_from_results(operands), *_given(operands)]
    cheapest: dict[tuple[float, bool], tuple[Term, int]] = {}
    for term, cost in sorted(offers, key=lambda offer: offer[1]):
        if term.value and (term.parts or not target.covers(term.value)):
            cheapest.setdefault((abs(term.value), term.unit is PERCENT), (term, cost))
    chosen = list(cheapest.values())[:_MAX_INGREDIENTS]
    chosen += _factors(operands, [term for term, _ in chosen])
    # The rows of a table share one formula, so what it took for another row is likely here too.
    proven = {
        _field_of(leaf)
        for term in _of_other_rows(operands, [known for known, _ in operands.nearest[:20]])
        for leaf in term.leaves
    }
    bits: dict[object, int] = {}
    found = []
    for term, cost in chosen:
        uses = sum({bits.setdefault(leaf.cell or round(leaf.value, 1), 1 << len(bits)) for leaf in term.leaves})
        price = max(1, cost - 1) if _field_of(term) in proven else cost
        found += [Ingredient(cast, role, price, uses) for cast, role in _roles(term, operands)]
    rates = [one for one in found if one.role is Role.RATE and operands.wants_percent and one.term.value < 100]
    return found + [Ingredient(complement(one.term), Role.SHARE, one.cost + 1, one.uses) for one in rates]


def fits_other_rows(term: Term, operands: Operands, explained: Sequence[Known]) -> bool:
    """The same fields, put together in the same way, explain this column in another row."""
    return any(_outline(term) == _outline(other) for other in _of_other_rows(operands, explained) if other.parts)


def _outline(term: Term) -> tuple[str, set[object]]:
    return term.how, set(map(_field_of, term.leaves))


def _of_other_rows(operands: Operands, explained: Sequence[Known]) -> list[Term]:
    return [known.exact for known in explained if known.exact and _is_parallel(known, operands)]


def _is_parallel(known: Known, operands: Operands) -> bool:
    ours, theirs = operands.mention.clause, known.mention.clause
    return ours is not theirs and ours.line.parent is theirs.line.parent and ours.column == theirs.column


def _field_of(term: Term) -> object:
    return term.cell.name if term.cell else term.value


def _told(operands: Operands) -> Iterator[tuple[Term, int]]:
    mention = operands.mention
    for rank, (known, term) in enumerate(operands.nearest[:12]):
        other = known.mention
        is_other_row = other.clause.line.form == "row" == mention.clause.line.form
        if operands.is_beside(known):
            cost = 1 if rank < 3 or other.clause.sentence == mention.clause.sentence else 2
        else:
            cost = 3 if is_other_row else 1 if operands.words & other.label else 2 + (rank > 6)
        if is_label(other):
            continue
        # An answer that gives money its sign does not mean money by a bare number, nor bytes by "8 slots".
        is_count = operands.target.dimensions == {"money"} or _NOUN.match(other.after)
        hint = _BARE if is_count and not term.unit else None
        yield replace(term, hint=hint), cost
        if known.exact and known.exact.unit == term.unit and not isclose(known.exact.value, term.value):
            yield replace(term, value=known.exact.value, hint=hint), cost + 1


def _given(operands: Operands) -> Iterator[tuple[Term, int]]:
    """The user's numbers, the agent's own arguments, and the days between two dates."""
    yield from ((term, 1 if rank < 2 else 2) for rank, term in enumerate(operands.given[:6]))
    for receipt in operands.evidence.receipts[-3:]:
        numbers = ((key, value) for key, value in leaves(receipt.args) if type(value) in (int, float))
        plain = (value for key, value in islice(numbers, 4) if _NAMING.isdisjoint(stems(key)) and abs(value) < 1e9)
        yield from ((Term(value), 2) for value in plain if not receipt.is_note)
    yield from ((term, 2) for term in islice(days_between(operands), 2))


def _from_results(operands: Operands) -> Iterator[tuple[Term, int]]:
    """Cells, and the totals and lengths of lists. Of a list, the records that the claim names come first."""
    sheets = operands.evidence.records[:_MAX_SHEETS]
    cells = [c for sheet in sheets for c in sheet.numbers[:_MAX_CELLS] if not c.own and _NAMING.isdisjoint(c.label)]
    columns: dict[object, list[Cell]] = {}
    for cell in cells:
        columns.setdefault((cell.row.sheet, cell.row.parent, cell.name), []).append(cell)
    words = operands.words | operands.mention.ring(PARENT)
    ranked = sorted(columns.values(), key=lambda column: words.isdisjoint(column[0].label))
    for rank, column in enumerate(ranked[:_MAX_COLUMNS]):
        cost = 2 - (not words.isdisjoint(column[0].label)) + (column[0].row.is_free_text and len(cells) > SMALL)
        if len(column) == 1:
            yield term_of(column[0]), cost
            continue
        named = _named(column, operands)
        ids = _ids(named[0].row.tokens) if named else frozenset()
        alike = {row for row in {cell.row for cell in column} if named and _ids(row.tokens & words) <= ids}
        yield from ((term_of(cell), cost + (0 if cell in named else 2 if cell.row in alike else 1)) for cell in column)
        if rank < _MAX_SUMMED and not column[0].row.sheet.is_partial:
            for group, extra in _groups(column, named):
                yield total_of(group), cost + extra
                yield Term(len(group), hint=_MULTIPLIER), 2 + extra
                yield from ((term, 2 + extra) for term in weighted(group) if _is_amount(term))


def _named(column: list[Cell], operands: Operands) -> list[Cell]:
    """The cells of the records that the nearest words fit best, or that the claim's line quotes from."""
    mention, shared = operands.mention, set.intersection(*(cell.row.tokens for cell in column))
    quoted = {known.cell.row for known, _ in operands.nearest[:6] if known.cell and operands.is_beside(known)}
    for level in (LABEL, PHRASE, SENTENCE, PARENT, QUESTION):
        telling = {word for word in mention.ring(level) - shared if word[0] != "#"}
        scores = [len(telling & cell.row.tokens) + (level == SENTENCE and cell.row in quoted) for cell in column]
        if best := max(scores):
            return [cell for cell, score in zip(column, scores, strict=True) if score == best]
    return []


def _ids(tokens: set[str]) -> set[str]:
    return set(filter(is_identifier, tokens))


def _groups(column: list[Cell], named: list[Cell]) -> Iterator[tuple[Sequence[Cell], int]]:
    """What may be summed, and at what extra cost: the named records, all, the others, and those that share a word."""
    by_word: dict[tuple[str, str], list[Cell]] = {}
    for cell in column:
        for word in (other for other in cell.row.cells[:_MAX_SUMMED] if other.value is None):
            by_word.setdefault((word.name, word.text), []).append(cell)
    others = [cell for cell in column if cell not in named]
    offers = [(named, 0), (column, int(bool(named))), (others, 2), *((group, 2) for group in by_word.values())]
    offers += [
        ([cell for cell in column if cell not in group], 2) for group, _ in offers[3:_MAX_SUMMED] if len(group) > 1
    ]
    return islice(((group, extra) for group, extra in offers if len(group) > 1), _MAX_SUMMED)


def _is_amount(products: Term) -> bool:
    """A quantity or a weight is one of the factors."""
    labels = [factor.cell.label for factor in products.parts[0].parts if factor.cell]
    return sum(not label.isdisjoint(cues.MONEY) for label in labels) == 1 or any(label & _COUNTS for label in labels)


def _factors(operands: Operands, terms: list[Term]) -> Iterator[tuple[Term, int]]:
    """Those that the claim's words call for, then its unit's, and then those of the question and the fields."""
    units = stems(operands.mention.value.text)
    fields = frozenset().union(*(term.cell.label for term in terms if term.cell))
    offers = ((operands.words, 1), (units, 2), (operands.wider | fields, 3))
    costs = {
        size: cost + (cost == 1 and rank > 1)
        for words, cost in reversed(offers)
        for word in sorted(words)
        for rank, size in enumerate(_FACTORS.get(word, ()))
    }
    return ((Term(size, hint=_MULTIPLIER), cost) for size, cost in costs.items())


def _roles(term: Term, operands: Operands) -> Iterator[tuple[Term, Role]]:
    term, unit = replace(term, value=abs(term.value)), term.unit or term.hint
    wanted = [amount.unit for amount in operands.mention.value.amounts if amount.unit and amount.unit is not PERCENT]
    if unit is None:
        yield from _roles_of_bare(term, min(operands.target.dimensions, default=""))
    elif unit is PERCENT:
        yield term, Role.RATE
    elif not wanted:
        yield term, Role.FACTOR if unit is _MULTIPLIER else Role.OWN if unit.dimension == "money" else Role.PLAIN
    elif unit.dimension == "money" == wanted[0].dimension:
        yield term, Role.OWN
    elif converted := [value for one in wanted for value in as_unit(term.value, unit, None, one)]:
        yield replace(term, value=converted[0]), Role.OWN
    else:
        yield term, Role.FACTOR


def _roles_of_bare(term: Term, dimension: str) -> Iterator[tuple[Term, Role]]:
    """It may be of the claim's kind or not, unless its field's name tells."""
    label = source.label if (source := term.source) else frozenset()
    if not term.parts and label & _RATES and term.value < 100:
        yield replace(term, value=term.value * (100 if term.value < 1 else 1)), Role.RATE
        if dimension == "percent":
            return
    is_priced = dimension == "money" and not label.isdisjoint(cues.MONEY)
    is_whole = term.value % 1 == 0 and not any(part.parts for part in term.parts)
    is_count = dimension == "money" and is_whole and (term.value <= SMALL or bool(label & _COUNTS))
    if dimension not in ("", "percent", "ratio") and (is_priced or not is_count):
        yield term, Role.OWN
    if not is_priced or term.value < 2 or label & (_COUNTS | _RATES):
        yield term, Role.PLAIN
