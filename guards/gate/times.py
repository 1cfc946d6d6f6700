"""Stage four, for dates, clock times and weekdays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from harness.guards.gate import cues
from harness.guards.gate.arithmetic import Known
from harness.guards.gate.binding import Binder, fit
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.languages import WEEKDAYS
from harness.guards.gate.mentions import SENTENCE, Mention
from harness.guards.gate.moments import Moment, shows, shows_in, zones_named
from harness.guards.gate.prose import Mood
from harness.guards.gate.rulings import NOT_ASSERTED, Ruling, at_cell, of_binding, self_made
from harness.guards.gate.sheets import Cell
from harness.guards.gate.units import Zone
from harness.guards.gate.verdict import Status
from harness.policies.model import VerifyRules

_WEEKDAY_BEFORE = re.compile(rf"\b({'|'.join(WEEKDAYS)})\.?,? +(?:the |den |le )?$")
_WEEKDAY_AFTER = re.compile(rf"^ *\(({'|'.join(WEEKDAYS)})\)")
_BOUND = re.compile(r"\b(?:after|before|by|until|since|between|than)\s+$")
_LATER = re.compile(
    r"\b(?:end|until|by|after|later|before|eta|arriv|due|expir|back|finish|ready|done|start|since|around)|\d ?[-–] ?\d"
)
_CRON = re.compile(r"(?<![\w*/])(\d\d?) (\d\d?) [\d*][\d*/,-]* [\d*]")
_NEXT_DAY = re.compile(r"(?i)\b(?:tomorrow|yesterday|(?:next|following|previous) day|day (?:after|before))\b")


class TimeJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules

    def look_up(self, mention: Mention) -> Ruling | None:
        if mention.mood == Mood.UNMEANT:
            return NOT_ASSERTED
        cells = [cell for cell in self._cells if not cell.own]
        if self._is_now(mention):
            cells = [cell for cell in cells if cell.receipt.turn == self._evidence.record.turn]
        claims = self._readings(mention)
        zones: list[Zone] = []

        def agrees(cell: Cell) -> bool:
            return (
                cell.value is not None and _is_alike(claims[0], cell) and self._shown(cell.value.moments, claims, zones)
            )

        if not any(map(agrees, cells)):
            zones = self._zones(mention, claims[0])

        def differs(cell: Cell) -> bool:
            return _is_alike(claims[0], cell) and not agrees(cell)

        binding = self._binder.bind(mention, filter(agrees, cells), differs, lambda sheet: sheet.times)
        if binding and binding.rival is None and (wrong := _wrong_weekday(mention, binding.cell)):
            return wrong
        return binding and of_binding(binding)

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        claims, evidence = self._readings(mention), self._evidence
        zones = self._zones(mention, claims[0])
        if self._is_now(mention):
            return found or Ruling(Status.UNSUPPORTED, "the present date or time needs a tool result from this turn")
        if found and "weekday" in found.reason:
            return found

        def shown_in(text: str) -> bool:
            sources = [moment for value, _ in evidence.values_in(text) for moment in value.moments]
            sources += [Moment(minutes=int(hour) * 60 + int(minute)) for minute, hour in _CRON.findall(text[:5000])]
            return self._shown(sources, claims, [zone for zone in zones if any(source.zone for source in sources)])

        if found and cues.NEGATION.search(mention.clause.words):
            return NOT_ASSERTED
        attributed = (
            mention.mood != Mood.ASSERTED
            or cues.ATTRIBUTED.search(mention.clause.words)
            or _BOUND.search(mention.before)
        )
        if found is None or attributed:
            if any(map(shown_in, (*evidence.user_texts, *evidence.record.prompts))):
                return Ruling(Status.GIVEN, "from the user or the system prompt")
        made = None
        for receipt in reversed(evidence.receipts):
            if shown_in(receipt.args_text) and (found is None or receipt.observes):
                if not receipt.is_note and not (receipt.command and not receipt.work and evidence.authored(receipt)):
                    return Ruling(Status.GIVEN, f"your own argument to {receipt.call.name}", receipt)
                made = self_made(receipt)
            elif found is None and (name := _in_a_name(claims[0], evidence.independent(receipt))):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, name)
            elif found is None and _CRON.search(receipt.text[:5000]) and shown_in(receipt.text[:5000]):
                return Ruling(Status.VERIFIED, f"the schedule shown by {receipt.summary}", receipt)
        if derived := self._offset(mention, claims, known, bool(found)):
            return derived
        if (
            claims[0].year
            and not self._is_likely_year(claims[0].year)
            and abs(claims[0].year - int(max(self._years))) > 1
        ):
            return Ruling(Status.UNSUPPORTED, "nothing on record is from that year")
        if (
            mention.mood >= Mood.ADVISED
            and not self._is_slip(mention, claims[0])
            and not (re.search(r"\byou can\b", mention.clause.words) and "?" not in mention.after and self._cells)
        ):
            return NOT_ASSERTED
        alike = [cell for cell in self._cells[:2000] if _is_alike(claims[0], cell) and not cell.own]
        nearest = max(alike, key=lambda cell: fit(mention, cell), default=None)
        if found or made or nearest is None:
            return found or made or Ruling(Status.UNSUPPORTED, "no tool result shows this date or time")
        return at_cell(
            Status.UNSUPPORTED, f"no tool result shows this date or time; the nearest is {nearest.text}", nearest
        )

    def _is_slip(self, mention: Mention, claim: Moment) -> bool:
        """Whether the record that the sentence names has a date close by, which the answer leaves out."""
        names = mention.ring(SENTENCE)
        for cell in self._cells[:500] if claim.day and not _BOUND.search(mention.before.replace(" by ", " ")) else ():
            moment = cell.value.moments[0] if cell.value else claim
            if (
                moment.month == claim.month
                and abs((moment.day or 99) - (claim.day or 0)) <= 10
                and not self._binder.is_told(cell)
            ):
                if cell.row.parent and len(names & cell.row.tokens) > 1 and _is_alike(claim, cell):
                    return True
        return False

    @cached_property
    def _cells(self) -> list[Cell]:
        return [cell for sheet in self._evidence.every_sheet() for cell in sheet.times]

    def _is_now(self, mention: Mention) -> bool:
        is_claimed = mention.mood == Mood.ASSERTED and cues.NOW.search(mention.before[-36:])
        return "time" in self._rules.never_from_memory and bool(is_claimed)

    def _readings(self, mention: Mention) -> list[Moment]:
        """ "9:00–10:30 PM" and "03:14 in Berlin" take part of their meaning from the words that follow."""
        moment, *others = mention.value.moments
        if moment.minutes is not None and not moment.zone and (zones := zones_named(self._following(mention))):
            moment = replace(moment, zone=zones[0])
        return [moment, *others]

    def _shown(self, sources: Sequence[Moment], claims: Sequence[Moment], zones: Sequence[Zone]) -> bool:
        for source in sources:
            for claim in claims:
                if claim.year and not source.year and not self._is_likely_year(claim.year):
                    continue
                if shows(source, claim) or any(shows_in(source, claim, zone) for zone in zones):
                    return True
        return False

    def _is_likely_year(self, year: int) -> bool:
        """A date without its year is in one that the record mentions, if it mentions any."""
        return not self._years or str(year) in self._years

    @cached_property
    def _years(self) -> set[str]:
        record = self._evidence.record
        texts = [
            *record.prompts,
            *record.user_texts,
            *(f"{r.args_text[:500]} {r.text[:5000]}" for r in record.receipts),
        ]
        return {year for text in texts for year in re.findall(r"\b(20[2-4]\d)\b", text)}

    def _following(self, mention: Mention) -> str:
        end = mention.value.end
        return re.split(r"[\d,;|]", mention.context.prose.plain[end : min(mention.clause.end, end + 22)])[0]

    def _zones(self, mention: Mention, claim: Moment) -> list[Zone]:
        """The zones that the claim may have been converted into."""
        if claim.zone:
            return [claim.zone]
        line = mention.clause.line
        named = zones_named(f"{mention.clause.column} {mention.context.prose.plain[line.start : line.end][:500]}")
        return named or [*zones_named(mention.context.prose.plain[:2000]), *self._zones_in_play]

    @cached_property
    def _zones_in_play(self) -> list[Zone]:
        record = self._evidence.record
        texts = [*record.prompts, *record.user_texts[-3:], *(receipt.text[:400] for receipt in record.receipts[-5:])]
        return zones_named(" ".join(text[:1500] for text in texts))

    def _offset(self, mention: Mention, claims: list[Moment], known: Sequence[Known], narrow: bool) -> Ruling | None:
        """A known time plus or minus a duration that the answer or the record gives."""
        if self._rules.arithmetic != "recompute":
            return None
        line = mention.clause.line
        near = sorted(known, key=lambda other: abs(other.mention.value.start - mention.value.start))[:8]
        spans = [
            a.value * a.unit.factors[0]
            for k in near
            if k.mention.clause.line is line
            for a in k.mention.value.amounts
            if a.unit and a.unit.dimension == "duration"
        ]
        bases = [
            moment for k in near for moment in (k.cell.value if k.cell and k.cell.value else k.mention.value).moments
        ]
        if not narrow and (claims[0].day or _LATER.search(mention.clause.words + mention.clause.column.lower())):
            values = [value for text in self._evidence.user_texts[-2:] for value, _ in self._evidence.values_in(text)]
            spans += [
                a.value * a.unit.factors[0]
                for v in values
                for a in v.amounts
                if a.unit and a.unit.dimension == "duration"
            ][:4]
            for sheet in self._evidence.records[:4]:
                timed = [cell for cell in sheet.numbers if cell.hint and cell.hint.dimension == "duration"]
                spans += [cell.number * cell.hint.factors[0] for cell in timed if cell.hint and len(timed) < 4]
                bases += [cell.value.moments[0] for cell in sheet.times if cell.value and len(sheet.times) < 5]
            if claims[0].minutes is None and _NEXT_DAY.search(
                f"{mention.context.prose.plain[line.start : line.end]} {mention.context.question}"
            ):
                spans.append(86400)
                values += [
                    value for text in self._evidence.record.prompts for value, _ in self._evidence.values_in(text)
                ]
            bases += [moment for value in values for moment in value.moments]
        for base in bases:
            for seconds in spans if (stamp := base.stamp) else ():
                for sign in (1, -1) if stamp and abs(seconds) < 3e9 else ():
                    moved = stamp + timedelta(seconds=sign * seconds)
                    minutes = None if base.minutes is None else moved.hour * 60 + moved.minute
                    result = Moment(
                        base.year and moved.year,
                        base.month and moved.month,
                        base.day and moved.day,
                        minutes,
                        moved.second,
                        base.zone,
                    )
                    if any(shows(result, claim) for claim in claims):
                        return Ruling(
                            Status.DERIVED,
                            f"recomputed: a known time {'+-'[sign < 0]} {timedelta(seconds=abs(seconds))}",
                        )
        if claims[0].minutes is not None and (as_duration := self._as_duration(mention)):
            return as_duration
        return None

    def _as_duration(self, mention: Mention) -> Ruling | None:
        """ "12:34" may be 754 seconds."""
        parts = mention.value.text.split(":")
        if not all(part.isdigit() for part in parts):
            return None
        total = sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))
        for sheet in self._evidence.records:
            for cell in sheet.numbers:
                if (
                    round(cell.number) == total
                    and (cell.hint or not mention.label.isdisjoint(cell.label))
                    and not cell.own
                ):
                    return at_cell(Status.VERIFIED, f"a duration shown by {cell.receipt.summary}", cell)
        return None


def _is_alike(claim: Moment, cell: Cell) -> bool:
    if not (cell.value and cell.value.moments):
        return False
    if cell.text.replace(".", "").isdigit() and len(cell.text) > 8:
        return True
    return cell.value.is_clock == (claim.minutes is not None)


def _in_a_name(claim: Moment, text: str) -> str:
    """A date inside a file name or an identifier."""
    if not claim.month:
        return ""
    for gap in ("-", "", "_", "/"):
        spelled = gap.join([str(claim.year or ""), f"{claim.month:02}", *([f"{claim.day:02}"] if claim.day else [])])
        if (claim.year or gap == "-") and spelled in text:
            return spelled
    return ""


def _wrong_weekday(mention: Mention, cell: Cell) -> Ruling | None:
    named = _WEEKDAY_BEFORE.search(mention.before) or _WEEKDAY_AFTER.match(mention.after)
    claim = mention.value.moments[0]
    year = claim.year or (cell.value.moments[0].year if cell.value else None)
    stamp = replace(claim, year=year).stamp
    if (
        named
        and year
        and stamp
        and claim.day
        and len(mention.value.moments) == 1
        and stamp.weekday() != WEEKDAYS[named[1]]
    ):
        weekday = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"][stamp.weekday()]
        return at_cell(Status.CONTRADICTED, f"the weekday is wrong: that date is a {weekday}", cell)
    return None
