"""The family of derivations that takes the time between two moments."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import Term, nearest_pairs, total
from harness.guards.text.moments import Moment
from harness.guards.vocabulary import quantities
from harness.guards.vocabulary.units import UNITS

_SECONDS = UNITS["s"]
_HOUR, _DAY, _YEAR = 3600, 86400, 31_557_600
_COMMON_YEAR, _LEAP_DAY = 2001, (2, 29)
_FEW_TIMES = 12
_MAX_MOMENTS = 14


def durations(operands: Operands) -> Iterator[Term]:
    target = operands.target
    if "duration" not in target.dimensions and not operands.wider & quantities.SPAN_WORDS:
        return
    for row in operands.anchors:
        # A span that is split over fields, such as `hours` and `minutes`.
        parts = {cell.hint: cell for cell in row.cells if cell.hint and cell.hint.dimension == "duration"}
        if len(parts) > 1 and all(cell.is_number for cell in parts.values()):
            yield total([Term(cell.number, unit, cell=cell) for unit, cell in parts.items()])
    last_digit = target.amount.step * target.amount.unit.factors[0] if target.amount.unit else 0
    for one, other in nearest_pairs(_moments(operands)):
        for seconds in _spans(one, other):
            how = f"the time from {one} to {other}"
            yield Term(seconds, _SECONDS, how=how) if target.dimensions else Term(seconds // _DAY, how=how)
            if not target.dimensions and seconds > _YEAR:
                yield Term(seconds // _YEAR, how=how)
            if last_digit:
                # An age is rounded down.
                yield Term(seconds // last_digit * last_digit, _SECONDS, how=how)


def nights(operands: Operands) -> Iterator[Term]:
    """Between the two likeliest dates, where a stay is spoken of."""
    if not operands.wider.isdisjoint(quantities.SPAN_WORDS):
        dates = [moment.stamp.date() for moment in _moments(operands) if moment.day and moment.stamp][:2]
        if len(dates) == 2:
            yield Term(abs((dates[1] - dates[0]).days))


def _moments(operands: Operands) -> list[Moment]:
    """The likeliest first: those beside the claim, the prompt's, the present, and those of the records spoken of."""
    evidence = operands.evidence
    told = sorted((known for known in operands.known if known.mention.value.moments), key=operands.distance)[:4]
    beside = [k.cell.value if k.cell and k.cell.value else k.mention.value for k in told if operands.is_beside(k)]
    times = (cell for sheet in evidence.records[:4] for cell in sheet.times[:20])
    cells = [cell for cell in times if cell.value and cell.label & quantities.PRESENT][:1]
    cells += [cell for row in operands.anchors[:1] for cell in row.cells]
    cells += [known.cell for known in told if known.cell]
    cells += [cell for row in operands.anchors for cell in row.cells]
    cells += [cell for sheet in evidence.records if len(sheet.times) <= _FEW_TIMES for cell in sheet.times]
    values = [*beside, *(cell.value for cell in cells if cell.value), *(known.mention.value for known in told)]
    moments = list(dict.fromkeys(value.moments[0] for value in values if value.moments))[:_MAX_MOMENTS]
    prompts = [*evidence.record.prompts, *evidence.user_texts[-3:]]
    given = [value.moments[0] for text in prompts for value, _ in evidence.values_in(text) if value.moments]
    return [*moments[:1], *given[:2], *moments[1:]]


def _spans(one: Moment, other: Moment) -> Iterator[float]:
    """The seconds between two moments, in each way that people count them."""
    first, second = one.stamp, other.stamp
    if not (first and second):
        return
    if one.day and other.day:
        if not (one.year and other.year) and _LEAP_DAY not in ((one.month, one.day), (other.month, other.day)):
            first, second = first.replace(year=_COMMON_YEAR), second.replace(year=_COMMON_YEAR)
            yield 365 * _DAY - abs((second.date() - first.date()).total_seconds())
        days = abs((second.date() - first.date()).total_seconds())
        yield from (days, days + _DAY) if one.minutes is None and other.minutes is None else (days,)
        if one.minutes is not None and other.minutes is not None:
            shift = (one.zone[0] - other.zone[0]) * _HOUR if one.zone and other.zone else 0
            yield abs((second - first).total_seconds() + shift)
    elif one.minutes is not None and other.minutes is not None:
        gap = abs((one.minutes - other.minutes) * 60 + (one.second or 0) - (other.second or 0))
        yield from (gap, _DAY - gap)
