"""A date or time that is a known one plus or minus a known duration."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import count, islice, product

from harness.guards.gate.derive.terms import Known, Term
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import SENTENCE, Mention
from harness.guards.receipts.sheets import Cell
from harness.guards.text.moments import Moment, shows
from harness.guards.text.values import Value
from harness.guards.vocabulary import quantities
from harness.guards.vocabulary.units import UNITS, Unit

_DAY_SECONDS = 86_400
_MAX_SECONDS = 3e9
_BARE_UNITS = (UNITS["min"], UNITS["s"])
"""Of a duration that names none."""

# With many operands, nearly any time could be derived.
_MAX_NEIGHBOURS = 8
_MAX_QUESTIONS = 2
_FEW_SPANS, _MAX_SPANS = 2, 4
_MAX_WORKING_DAYS = 100
_MAX_SHEETS = 4
_MAX_SHEET_TIMES = 4


@dataclass(frozen=True)
class _Span:
    seconds: float
    months: int = 0
    """Where it is counted on the calendar."""
    skips_weekends: bool = False


def shifted(
    mention: Mention,
    claims: Sequence[Moment],
    known: Sequence[Known],
    evidence: Evidence,
    *,
    narrow: bool,
    weekday: int | None,
) -> Term | None:
    """Recompute the claim from values of the answer and, unless `narrow`, of the record."""
    clause = mention.clause
    near = sorted(known, key=lambda other: abs(other.mention.value.start - mention.value.start))[:_MAX_NEIGHBOURS]
    beside = [other for other in near if other.mention.clause.line is clause.line]
    spans = _spans(other.mention.value for other in beside)
    bases = [moment for other in near for moment in ((other.cell and other.cell.value) or other.mention.value).moments]
    # A record's time goes with that record's duration.
    starts = [other.cell for other in beside if other.cell and other.cell.value and other.cell.value.moments]
    pairs = [(c.value.moments[0], span) for c in starts if c.value for span in _of_cells(c.row.cells)[:_MAX_SPANS]]
    if not narrow and (claims[0].month or quantities.LATER.search(clause.words + clause.column.lower())):
        more_bases, more_spans = _operands_on_record(mention, claims[0], evidence)
        bases += more_bases
        spans += more_spans
    signs = (
        (1, -1) if quantities.SOONER.search(clause.words + clause.column.lower()) or len(spans) <= _FEW_SPANS else (1,)
    )
    for (base, span), sign in product([*pairs, *product(bases, spans)], signs):
        # Hours do not move a date, unless it is that of a known moment.
        if claims[0].minutes is None and span.seconds < _DAY_SECONDS and base.minutes is None:
            continue
        results = (result for result in _moved(base, span, sign) if _may_fall_on(result, weekday))
        if any(shows(result, claim) for result in results for claim in claims):
            cells = {c.value.moments[0]: c for sheet in evidence.records for c in sheet.times if c.value}
            start = Term(0, how=str(base), cell=cells.get(base))
            length = Term(span.seconds, how=str(timedelta(seconds=span.seconds)).removesuffix(", 0:00:00"))
            return Term(0, how="{0} + {1}" if sign > 0 else "{0} - {1}", parts=(start, length))
    return None


def _may_fall_on(moment: Moment, weekday: int | None) -> bool:
    stamp = moment.stamp if moment.year and moment.day else None
    return weekday is None or stamp is None or stamp.weekday() == weekday


def _operands_on_record(mention: Mention, claim: Moment, evidence: Evidence) -> tuple[list[Moment], list[_Span]]:
    given = [value for text in evidence.user_texts[-_MAX_QUESTIONS:] for value, _ in evidence.values_in(text)]
    topic = mention.ring(SENTENCE) | mention.context.asked
    ruled = (value for text in evidence.record.prompts for value, words in evidence.values_in(text) if words & topic)
    spans = _spans(given)[:_MAX_SPANS] + _spans(ruled)[:_FEW_SPANS]
    bases: list[Moment] = []
    for sheet in evidence.records[:_MAX_SHEETS]:
        # Days move a date, and hours or minutes a clock time.
        timed = [span for span in _of_cells(sheet.numbers) if claim.minutes is not None or span.seconds >= _DAY_SECONDS]
        if len(timed) <= _MAX_SPANS:
            spans += timed
        if len(sheet.times) <= _MAX_SHEET_TIMES:
            bases += [cell.value.moments[0] for cell in sheet.times if cell.value]
    line, context = mention.clause.line, mention.context
    if claim.minutes is None and quantities.NEXT_DAY.search(
        f"{context.prose.plain[line.start : line.end]} {context.question}"
    ):
        spans.append(_Span(_DAY_SECONDS))
        given += [value for text in evidence.record.prompts for value, _ in evidence.values_in(text)]
    return bases + [moment for value in given for moment in value.moments], spans


def _spans(values: Iterable[Value]) -> list[_Span]:
    found = (_span(amount.value, amount.unit, value.text) for value in values for amount in value.amounts)
    return [span for span in found if span]


def _of_cells(cells: Iterable[Cell]) -> list[_Span]:
    numbers = ((cell, cell.value.amounts[0]) for cell in cells if cell.value and cell.value.amounts and not cell.own)
    found = (
        _span(amount.value, unit, cell.name + cell.text)
        for cell, amount in numbers
        for unit in ([amount.unit or cell.hint] if amount.unit or cell.hint or cell.key != "duration" else _BARE_UNITS)
    )
    return list(dict.fromkeys(span for span in found if span))


def _span(number: float, unit: Unit | None, spelling: str) -> _Span | None:
    if not unit or unit.dimension != "duration" or not 0 < (seconds := abs(number) * unit.factors[0]) < _MAX_SECONDS:
        return None
    months = seconds / UNITS["month"].factors[0]
    return _Span(seconds, int(months) if months % 1 == 0 else 0, bool(quantities.WORKING_DAYS.search(spelling)))


def _moved(base: Moment, span: _Span, sign: int) -> Iterator[Moment]:
    """The result leaves out what the base leaves out."""
    if (stamp := base.stamp) is None:
        return
    try:
        if span.months and base.day:
            year, month = divmod(stamp.year * 12 + stamp.month - 1 + sign * span.months, 12)
            moved = stamp.replace(year, month + 1, min(stamp.day, monthrange(year, month + 1)[1]))
            # A term may be said to end on its last day.
            results = [moved, moved - timedelta(days=1)]
        else:
            results = [stamp + timedelta(seconds=sign * span.seconds)]
        if span.skips_weekends and base.year and span.seconds < _MAX_WORKING_DAYS * _DAY_SECONDS:
            days = (stamp + timedelta(days=sign * n) for n in count(1))
            results += list(islice((day for day in days if day.weekday() < 5), int(span.seconds // _DAY_SECONDS)))[-1:]
    except (OverflowError, ValueError):
        return
    for to in results:
        minutes = None if base.minutes is None else to.hour * 60 + to.minute
        yield Moment(base.year and to.year, base.month and to.month, base.day and to.day, minutes, to.second, base.zone)
