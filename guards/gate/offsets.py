"""A date or time that is a known one plus or minus a known duration."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import product

from harness.guards.gate.arithmetic import Known
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.mentions import Mention
from harness.guards.gate.moments import Moment, shows
from harness.guards.gate.rulings import Ruling
from harness.guards.gate.values import Value
from harness.guards.gate.verdict import Status

_LATER = re.compile(
    r"\b(?:end|until|by|after|later|before|eta|arriv|due|expir|back|finish|ready|done|start|since|around)|\d ?[-–] ?\d"
)
_NEXT_DAY = re.compile(r"(?i)\b(?:tomorrow|yesterday|(?:next|following|previous) day|day (?:after|before))\b")
_DAY_SECONDS = 86_400
_MAX_SECONDS = 3e9

# With many operands, nearly any time could be derived.
_MAX_NEIGHBOURS = 8
_MAX_QUESTIONS = 2
_MAX_ASKED_DURATIONS = 4
_MAX_SHEETS = 4
_MAX_SHEET_DURATIONS = 3
_MAX_SHEET_TIMES = 4


def shifted(
    mention: Mention, claims: Sequence[Moment], known: Sequence[Known], evidence: Evidence, *, narrow: bool
) -> Ruling | None:
    """Recompute the claim from values of the answer and, unless `narrow`, of the record."""
    clause = mention.clause
    near = sorted(known, key=lambda other: abs(other.mention.value.start - mention.value.start))[:_MAX_NEIGHBOURS]
    durations = _durations(other.mention.value for other in near if other.mention.clause.line is clause.line)
    bases = [moment for other in near for moment in ((other.cell and other.cell.value) or other.mention.value).moments]
    if not narrow and (claims[0].day or _LATER.search(clause.words + clause.column.lower())):
        more_bases, more_durations = _operands_on_record(mention, claims[0], evidence)
        bases += more_bases
        durations += more_durations
    for base, seconds, sign in product(bases, durations, (1, -1)):
        result = _moved(base, sign * seconds)
        if result and any(shows(result, claim) for claim in claims):
            operator = "+" if sign > 0 else "-"
            return Ruling(Status.DERIVED, f"recomputed: a known time {operator} {timedelta(seconds=abs(seconds))}")
    return None


def _operands_on_record(mention: Mention, claim: Moment, evidence: Evidence) -> tuple[list[Moment], list[float]]:
    given = [value for text in evidence.user_texts[-_MAX_QUESTIONS:] for value, _ in evidence.values_in(text)]
    durations = _durations(given)[:_MAX_ASKED_DURATIONS]
    bases: list[Moment] = []
    for sheet in evidence.records[:_MAX_SHEETS]:
        timed = [c.number * c.hint.factors[0] for c in sheet.numbers if c.hint and c.hint.dimension == "duration"]
        if len(timed) <= _MAX_SHEET_DURATIONS:
            durations += timed
        if len(sheet.times) <= _MAX_SHEET_TIMES:
            bases += [cell.value.moments[0] for cell in sheet.times if cell.value]
    line, context = mention.clause.line, mention.context
    if claim.minutes is None and _NEXT_DAY.search(f"{context.prose.plain[line.start : line.end]} {context.question}"):
        durations.append(_DAY_SECONDS)
        given += [value for text in evidence.record.prompts for value, _ in evidence.values_in(text)]
    return bases + [moment for value in given for moment in value.moments], durations


def _durations(values: Iterable[Value]) -> list[float]:
    """In seconds."""
    amounts = (amount for value in values for amount in value.amounts)
    return [a.value * a.unit.factors[0] for a in amounts if a.unit and a.unit.dimension == "duration"]


def _moved(base: Moment, seconds: float) -> Moment | None:
    """The result leaves out what the base leaves out."""
    stamp = base.stamp
    if stamp is None or abs(seconds) >= _MAX_SECONDS:
        return None
    try:
        moved = stamp + timedelta(seconds=seconds)
    except OverflowError:
        return None
    minutes = None if base.minutes is None else moved.hour * 60 + moved.minute
    return Moment(
        base.year and moved.year, base.month and moved.month, base.day and moved.day, minutes, moved.second, base.zone
    )
