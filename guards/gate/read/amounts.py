"""When a claimed number equals another: at its printed precision, in any unit of the same kind."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from harness.guards.receipts.sheets import Cell, unit_in_name
from harness.guards.text.values import Amount, Value
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.units import UNITS, UNSTATED, Unit

SMALL = 12
"""Whole numbers up to here stand in nearly every result, so finding one proves little."""
_NOISE = 1e-12
_BOUND_REACH = 0.5
""""Over 8,000" is no way to say 20,000."""
_SLIP_REACH = 0.2


@dataclass(frozen=True, slots=True)
class Band:
    """The magnitudes that would be printed as one reading of the claim."""

    low: float
    high: float
    unit: Unit | None


class Target:
    """A claimed number, with the range of values that it may stand for."""

    def __init__(self, value: Value, before: str, after: str, field: str = "") -> None:
        """`field` is the column or key that it stands under."""
        self.rough = bool(
            cues.ROUGHLY.search(quantities.RANGE_AHEAD.sub("", before)) or quantities.ROUGHLY_BEHIND.match(after)
        )
        self.at_least = bool(cues.AT_LEAST.search(before) or quantities.AT_LEAST_BEHIND.match(after))
        self.at_most = bool(cues.AT_MOST.search(before) or quantities.AT_MOST_BEHIND.match(after))
        self.amount = value.amounts[0]
        self._may_be_cut = value.text.count(" ") < 2 and "." not in value.text
        self.bands = [self._band(amount) for amount in value.amounts]
        implied = UNITS["%"] if after.lstrip().startswith(("points", "pts")) and self.amount.step < 1 else None
        implied = implied or unit_in_name(field)
        if not implied and (apart := quantities.UNIT_AFTER_A_WORD.match(after) or quantities.UNIT_AHEAD.search(before)):
            implied = UNITS[apart[1]]
        self.bands += [self._band(replace(self.amount, unit=implied))] if implied and self.amount.unit is None else []
        self.dimensions = {band.unit.dimension for band in self.bands[: len(value.amounts)] if band.unit}
        self._printed = f"{abs(self.amount.value) / self.amount.step:.0f}"
        self.digits = len(self._printed.rstrip("0"))
        """Significant digits. Settings and advice are round; readings are not."""
        self.is_bound = self.at_least or self.at_most
        self.is_small = self.amount.step == 1 and abs(self.amount.value) <= SMALL and self.amount.unit is None
        self._comparable: dict[Cell, bool] = {}

    def _band(self, amount: Amount) -> Band:
        size, slack = abs(amount.value), amount.step / 2
        if self.rough and size:
            digits = f"{size / amount.step:.0f}"
            last_digit = amount.step * 10 ** (len(digits) - len(digits.rstrip("0")))
            slack = max(
                amount.step * 0.99 if size > 5 * amount.step else slack, min(last_digit / 2, size / 10), size / 100
            )
        slack += size * _NOISE
        low = size * (1 - _BOUND_REACH) if self.at_most else size - slack
        high = size * (1 + _BOUND_REACH) if self.at_least else size + slack
        is_span = amount.unit is not None and amount.unit.dimension == "duration"
        is_age = is_span and self.rough and amount.unit and amount.unit.factors[0] * amount.step >= 60
        if self._may_be_cut and (is_age or size >= amount.step * (1e3 if amount.step > 1 or is_span else 1e7)):
            # Long numbers are cut off as often as they are rounded.
            high = max(high, size + amount.step * 0.999)
        return Band(low, high, amount.unit)

    def covers(self, number: float, unit: Unit | None = None, hint: Unit | None = None) -> bool:
        """`unit` is printed with the number; `hint` is only implied, and holds where it is of the claim's kind."""
        for band in self.bands:
            if band.unit is None:
                if band.low <= abs(number) <= band.high:
                    return True
                continue
            for value in as_unit(number, unit, hint, band.unit):
                if band.low <= abs(value) <= band.high:
                    return True
        return False

    def fits(self, cell: Cell) -> bool:
        assert cell.value, "only number cells are matched"
        for amount in cell.value.amounts:
            if self.covers(amount.value, amount.unit, cell.hint or cell.row.sheet.size_unit):
                return True
        return False

    def fits_shifted(self, cell: Cell) -> bool:
        """The same digits with the point elsewhere, as an unprinted unit makes them: millivolts, a score of 0.58."""
        assert cell.value, "only number cells are matched"
        unit = cell.value.amounts[0].unit or cell.hint
        if "size" in self.dimensions or self.is_bound or (unit and unit.dimension in self.dimensions):
            return False
        if self.amount.step > 1 and not self.dimensions and not quantities.SCALED.search(cell.receipt.text[:2000]):
            # A plain count has no unit that would make "1.5 billion" of 1500000.
            return False
        size, band = abs(cell.number), self.bands[0]
        shifts = [1e-9, 1e-6, 1e-3, 1e3, 1e6, *((100,) if size <= 1 else (1e-4, 1e4, 1e8) if self.digits > 3 else ())]
        # A sensor's register holds tenths or hundredths.
        shifts += [0.1, 0.01] if self.dimensions and self.digits > 2 and not size % 1 and self.amount.step < 1 else []
        return any(band.low <= size * shift <= band.high for shift in shifts)

    def is_near(self, number: float) -> bool:
        """Whether the claim could be a slip for this number: a little off, or with a digit or two changed."""
        size, number = abs(self.amount.value), abs(number)
        if abs(size - number) <= _SLIP_REACH * number:
            return True
        ours, theirs = self._printed, f"{number / self.amount.step:.0f}"
        if len(ours) != len(theirs) or len(ours) < 2:
            return False
        return sorted(ours) == sorted(theirs) or (len(ours) > 2 and sum(map(str.__ne__, ours, theirs)) == 1)

    def is_exact(self, cell: Cell) -> bool:
        return math.isclose(abs(cell.number), abs(self.amount.value), rel_tol=1e-9)

    def comparable(self, cell: Cell) -> bool:
        """Whether the cell could be the quantity that the claim speaks of."""
        if cell not in self._comparable:
            self._comparable[cell] = self._is_of_its_kind(cell)
        return self._comparable[cell]

    def _is_of_its_kind(self, cell: Cell) -> bool:
        assert cell.value, "only number cells are compared"
        theirs = {unit.dimension for unit in (cell.hint, *(amount.unit for amount in cell.value.amounts)) if unit}
        if cell.text.isdigit() and (
            not quantities.NAMING.isdisjoint(cell.label) or (len(cell.text) > 8 and "size" not in self.dimensions)
        ):
            return not self.dimensions and not self.is_small
        if self.dimensions == {"money"} and not theirs:
            return not cell.noun and ("." in cell.text or not cell.label or not cues.MONEY.isdisjoint(cell.label))
        if theirs & self.dimensions:
            return True
        if any(band.unit is None for band in self.bands):
            printed = cell.value.amounts[0].unit
            return printed is None or printed.dimension == "money" or any(band.unit == printed for band in self.bands)
        return not (theirs or (cell.row.is_free_text and cell.label and not cell.row.sheet.size_unit))


def as_unit(number: float, unit: Unit | None, hint: Unit | None, wanted: Unit | None) -> tuple[float, ...]:
    """Every value that the number may have in the wanted unit."""
    if wanted is None:
        return (number,)
    if unit is None and hint and hint.dimension == wanted.dimension:
        unit = hint
    if unit is None:
        bases = UNSTATED.get(wanted.dimension)
        if not bases or (wanted.dimension == "money" and (number % 1 or abs(number) < 100)):
            return (number,)
        return (number, *(size for base in bases if base is not wanted for size in _converted(number, base, wanted)))
    if unit is wanted:
        return (number,)
    if unit.dimension != wanted.dimension or not _same_currency(unit, wanted):
        return ()
    if unit == wanted:
        return (number,)
    return _converted(number, unit, wanted)


def _converted(number: float, unit: Unit, wanted: Unit) -> tuple[float, ...]:
    return tuple((number * own + unit.zero - wanted.zero) / factor for own in unit.factors for factor in wanted.factors)


def _same_currency(one: Unit, other: Unit) -> bool:
    names = {one.currency, other.currency} - {""}
    return len(names) < 2 or names <= {"usd", "cad", "aud", "mxn"}
