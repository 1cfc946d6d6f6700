"""The operands and results of arithmetic, and the operations on them. A result remembers how it was made."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from harness.guards.gate.read.amounts import SMALL, as_unit
from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.sheets import Cell
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.units import UNITS, Unit

T = TypeVar("T")

PERCENT = UNITS["%"]
SUM, DIFFERENCE, QUOTIENT, CONVERSION = "{all}", "{0} - {1}", "{0} / {1}", "{0}, converted"
"""The values of `Term.how` by which results are told apart."""
_MONEY = Unit("money")
_LONGEST_SPELLED_SUM = 8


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
        summed = parts if len(parts) <= _LONGEST_SPELLED_SUM else [*parts[:3], "…", parts[-1]]
        return self.how.format(*parts, all=" + ".join(summed))

    @property
    def leaves(self) -> list[Term]:
        return [leaf for part in self.parts for leaf in part.leaves] if self.parts else [self]

    @property
    def is_rounded(self) -> bool:
        """A quotient or a percentage, which is told as a whole number without being one."""
        return "/" in self.how or "%" in self.how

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
            return Term(self.exact.value, self.exact.unit, self.exact.hint, cell=self.exact.leaves[0].cell)
        return term_of(self.cell) if self.cell and self.cell.is_number else None


def term_of(cell: Cell) -> Term:
    assert cell.value, "only number cells are operands"
    # "250m" of a processor is a quarter of one, and elsewhere it is minutes.
    amount = cell.value.amounts["cpu" in cell.label and cell.text.endswith("m")]
    if cell.hint and (cell.hint is PERCENT or cell.hint.dimension == "money") and not amount.unit:
        is_cents = cell.hint.dimension == "money" and not cell.hint.currency
        return Term(amount.value / 100, _MONEY, cell=cell) if is_cents else Term(amount.value, cell.hint, cell=cell)
    return Term(amount.value, amount.unit, cell.hint or cell.row.sheet.size_unit, cell=cell)


def nearest_pairs(items: Sequence[T]) -> Iterator[tuple[T, T]]:
    """Every pair, those of the earliest items first."""
    return ((items[near], items[far]) for far in range(len(items)) for near in range(far))


def can_add(one: Term, other: Term) -> bool:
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


def total(terms: Sequence[Term]) -> Term:
    first = next((term for term in terms if term.unit), terms[0])
    return Term(sum(_in_unit_of(term, first) for term in terms), first.unit, first.hint, SUM, tuple(terms))


def total_of(cells: Sequence[Cell]) -> Term:
    return total([term_of(cell) for cell in cells])


def difference(one: Term, other: Term) -> Term:
    """The larger less the smaller."""
    if _in_unit_of(other, one) > one.value:
        one, other = other, one
    return Term(one.value - _in_unit_of(other, one), one.unit or other.unit, one.hint, DIFFERENCE, (one, other))


def product(one: Term, other: Term) -> Term:
    unit = other.unit if other.dimension == "money" else one.unit or other.unit
    # Hours times a bare number may be hours or a price, so their unit is only a hint.
    may_be_price = bool(one.unit) != bool(other.unit) and unit is not None and unit.dimension != "money"
    unit, hint = (None, unit) if may_be_price else (unit, one.hint)
    return Term(one.value * other.value, unit, hint, "{0} × {1}", (one, other))


def quotient(one: Term, other: Term) -> Term:
    alike = one.dimension == other.dimension
    value = one.value / (_in_unit_of(other, one) if alike else other.value)
    return Term(value, None, None if alike and one.unit else one.unit or one.hint, QUOTIENT, (one, other))


def shares(part: Term, whole: Term) -> Iterator[Term]:
    """One value as a percentage of the other, as a change from it, and as a percentage of both."""
    size, base = _in_unit_of(part, whole), whole.value
    if base and size:
        yield Term(100 * size / base, PERCENT, None, QUOTIENT, (part, whole))
        yield Term(100 * (size - base) / base, PERCENT, None, "({0} - {1}) / {1}", (part, whole))
        if size + base:
            yield Term(100 * size / (size + base), PERCENT, None, "{0} / ({0} + {1})", (part, whole))


def at_rate(rate: Term, base: Term) -> Iterator[Term]:
    """A percentage of a value, and the value with that added and taken off."""
    for factor, how in ((0, "{0}% of {1}"), (1, "{1} plus {0}%"), (-1, "{1} less {0}%")):
        yield Term(base.value * (factor + rate.value / 100), base.unit, base.hint, how, (rate, base))


def _in_unit_of(term: Term, first: Term) -> float:
    if term.unit and first.unit and term.unit != first.unit:
        return next(iter(as_unit(term.value, term.unit, None, first.unit)), term.value)
    return term.value
