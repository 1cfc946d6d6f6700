"""Stage four, for dates, clock times and weekdays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.guards.gate.bind.binding import Binder
from harness.guards.gate.bind.rivalry import fit
from harness.guards.gate.budget import spend
from harness.guards.gate.derive.offsets import shifted
from harness.guards.gate.derive.terms import Known
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.cells import at_cell, at_text, in_arguments, of_binding, of_term, own_echo
from harness.guards.gate.judge.numbers import NumberJudge
from harness.guards.gate.judge.rulings import FROM_PROMPT, NOT_ASSERTED, Ruling
from harness.guards.gate.read.mentions import SENTENCE, Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.hours import clock_of
from harness.guards.receipts.sheets import Cell
from harness.guards.text.moments import Moment, shows, shows_in, zones_named
from harness.guards.text.values import Amount
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import quantities as q
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.languages import ENGLISH, WEEKDAYS
from harness.guards.vocabulary.units import UNITS, Zone
from harness.policies.model import VerifyRules

_WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_COMPACT_DATE_DIGITS = 8
_MAX_SLIP_DAYS = 10

# How many characters beside a value may qualify it.
_NOW_REACH = 36
_ZONE_REACH = 22

# How much of a long record is searched.
_MAX_SCANNED = 5000
_MAX_ARGUMENTS = 500
_MAX_NEAREST = 2000
_MAX_SLIPS = 500
_STEPS_A_TIME = 4
_ZONE_LINE, _ZONE_ANSWER, _ZONE_PROMPT, _ZONE_RESULT = 500, 2000, 1500, 400
_RECENT_QUESTIONS, _RECENT_RESULTS = 3, 5


class TimeJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules, numbers: NumberJudge) -> None:
        self._evidence, self._binder, self._rules, self._numbers = evidence, binder, rules, numbers

    def look_up(self, mention: Mention) -> Ruling | None:
        if mention.mood == Mood.UNMEANT or q.PACE.match(mention.after):
            return NOT_ASSERTED
        claims = self._readings(mention)
        zones: list[Zone] = []

        def agrees(cell: Cell) -> bool:
            return (
                cell.value is not None and _is_alike(claims[0], cell) and self._shown(cell.value.moments, claims, zones)
            )

        def matches(cells: list[Cell]) -> list[Cell]:
            spend(_STEPS_A_TIME * len(cells))
            return [cell for cell in cells if not cell.own and agrees(cell) and cell.receipt.turn >= since]

        since = self._evidence.record.turn if self._is_now(mention) else 0
        copies = matches([cell for sheet in self._evidence.sheets_holding(mention.value) for cell in sheet.times])
        if not (cells := copies or matches(self._cells)):
            zones = self._zones(mention, claims[0])
            cells = matches(self._cells) if zones else []

        def differs(cell: Cell) -> bool:
            return _is_alike(claims[0], cell) and not agrees(cell)

        binding = self._binder.bind(mention, cells, differs, lambda sheet: sheet.times)
        if binding and binding.rival and copies:
            binding = self._binder.bind(
                mention, dict.fromkeys(copies + matches(self._cells)), differs, lambda s: s.times
            )
        if binding is None:
            return None
        if binding.rival is None and (wrong := _wrong_weekday(mention, binding.cell)):
            return wrong
        return of_binding(binding)

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        claims, evidence = self._readings(mention), self._evidence
        zones = self._zones(mention, claims[0])
        if self._is_now(mention):
            return found or Ruling(
                Status.UNSUPPORTED, "the present date or time needs a tool result from this turn", rule="from_memory"
            )
        if found and found.rule == "wrong_weekday":
            return found
        if claims[0].quarter and not any(cell.value and cell.value.moments[0].quarter for cell in self._cells):
            return Ruling(Status.UNCHECKED, "no result speaks in quarters", rule="general_knowledge")

        def shown_in(text: str) -> bool:
            sources = [moment for value, _ in evidence.values_in(text) for moment in value.moments]
            sources += [
                Moment(minutes=int(hour) * 60 + int(minute)) for minute, hour in q.CRON.findall(text[:_MAX_SCANNED])
            ]
            return self._shown(sources, claims, [zone for zone in zones if any(source.zone for source in sources)])

        if found and cues.NEGATION.search(mention.clause.words):
            return NOT_ASSERTED
        may_be_given = found is None or _is_attributed(mention)
        if may_be_given and any(map(shown_in, (*evidence.user_texts, *evidence.record.prompts))):
            return FROM_PROMPT
        traced = self._from_calls(mention, shown_in, is_found=bool(found))
        if traced and traced.ok:
            return traced
        if derived := self._recomputed(mention, claims, known, narrow=bool(found)):
            return derived
        if not found and self._is_far_year(claims[0].year):
            return Ruling(Status.UNSUPPORTED, "no tool result shows this date", rule="no_source")
        if rounded := None if found else self._roughly(mention, claims[0]):
            return rounded
        is_outdated = found and found.status == Status.STALE and cues.EXPECTED.search(mention.clause.words)
        if not is_outdated and self._is_proposal(mention, claims[0]):
            return NOT_ASSERTED
        return found or self._from_hour_field(mention, claims, known) or traced or self._not_found(mention, claims[0])

    def _roughly(self, mention: Mention, claim: Moment) -> Ruling | None:
        """ "Around 2:40" may be 02:41, and "around 3" may be 02:48."""
        if claim.minutes is None or claim.minutes % 5 or not cues.ROUGHLY.search(mention.before):
            return None
        reach = 15 if claim.minutes % 30 == 0 else 5
        for cell in self._cells[:_MAX_NEAREST]:
            shown = cell.value.moments[0].minutes if cell.value and not cell.own else None
            if shown is not None and abs(shown - claim.minutes) <= reach:
                return at_cell(Status.DERIVED, "recomputed", f"rounded from {cell.text}", cell)
        return None

    def _from_hour_field(self, mention: Mention, claims: list[Moment], known: Sequence[Known]) -> Ruling | None:
        if claims[0].minutes is None or not self._hours:
            return None

        def agrees(cell: Cell) -> bool:
            return cell in self._hours and any(shows(self._hours[cell], claim) for claim in claims)

        def differs(cell: Cell) -> bool:
            return cell in self._hours and not agrees(cell)

        for start in _range_starts(mention, known):
            for cell, hour in self._hours.items():
                if shows(hour, start) and shows(hour.shifted(1), claims[0]):
                    return at_cell(
                        Status.DERIVED, "recomputed", f"the end of the hour shown by {cell.receipt.summary}", cell
                    )
        binding = self._binder.bind(mention, filter(agrees, self._hours), differs, lambda sheet: sheet.numbers)
        return of_binding(binding) if binding else None

    @cached_property
    def _hours(self) -> dict[Cell, Moment]:
        cells = (cell for sheet in self._evidence.records for cell in sheet.numbers if not cell.own)
        return {cell: clock for cell in cells if (clock := clock_of(cell))}

    def _from_calls(self, mention: Mention, shown_in: Callable[[str], bool], *, is_found: bool) -> Ruling | None:
        """The agent's own argument, a date in a name or in prose, a schedule, or else the agent's own words."""
        evidence, claim, made = self._evidence, mention.value.moments[0], None
        for receipt in reversed(evidence.receipts):
            is_last_change = receipt is evidence.receipts[-1] and not receipt.command and receipt.result.worked
            if (not is_found or receipt.observes or is_last_change) and shown_in(receipt.args_text):
                if receipt.is_note or (receipt.command and not receipt.work and evidence.authored(receipt)):
                    made = own_echo(receipt)
                    continue
                value = next(
                    (v for v, _ in evidence.values_in(receipt.args_text) if v.moments and shown_in(v.text)), None
                )
                span = (value.start, value.end) if value else (0, len(receipt.args_text))
                return in_arguments(
                    Status.GIVEN, "own_argument", f"your own argument to {receipt.call.name}", receipt, span
                )
            if is_found:
                continue
            for spelling in [] if self._is_far_year(claim.year) else _spellings(claim, receipt.text):
                if (at := receipt.text.find(spelling)) >= 0 and spelling in evidence.independent(receipt):
                    reason = f"occurs in the result of {receipt.summary}"
                    return at_text(Status.FOUND, "value_occurs", reason, receipt, at, at + len(spelling))
            if (cron := q.CRON.search(receipt.text, 0, _MAX_SCANNED)) and shown_in(receipt.text[:_MAX_SCANNED]):
                return at_text(
                    Status.FOUND, "value_occurs", f"the schedule in {receipt.summary}", receipt, *cron.span()
                )
        return made

    def _not_found(self, mention: Mention, claim: Moment) -> Ruling:
        reason = "no tool result shows this date or time"
        alike = [cell for cell in self._cells[:_MAX_NEAREST] if _is_alike(claim, cell) and not cell.own]
        nearest = max(alike, key=lambda cell: fit(mention, cell), default=None)
        if nearest and (len(alike) == 1 or fit(mention, nearest)):
            return at_cell(Status.UNSUPPORTED, "no_source", f"{reason}; the nearest is {nearest.text}", nearest)
        return Ruling(Status.UNSUPPORTED, reason, rule="no_source")

    def _is_far_year(self, year: int | None) -> bool:
        return bool(year and not self._is_likely_year(year) and abs(year - int(max(self._years))) > 1)

    def _is_proposal(self, mention: Mention, claim: Moment) -> bool:
        """Advice may name any time, but "you can" says that this one is on offer."""
        if mention.mood < Mood.ADVISED or self._is_slip(mention, claim):
            return False
        return not (q.OFFER.search(mention.clause.words) and "?" not in mention.after and self._cells)

    def _is_slip(self, mention: Mention, claim: Moment) -> bool:
        """Whether the record that the sentence names has a date close by, which the answer leaves out."""
        if not claim.day or q.TIME_BOUND.search(mention.before.replace(" by ", " ")):
            return False
        names = mention.ring(SENTENCE)
        named = (cell for cell in self._cells[:_MAX_SLIPS] if cell.row.parent and len(names & cell.row.tokens) > 1)
        return any(
            _is_alike(claim, cell) and _is_close(claim, cell) and not self._binder.is_told(cell) for cell in named
        )

    @cached_property
    def _cells(self) -> list[Cell]:
        return [cell for sheet in self._evidence.every_sheet() for cell in sheet.times]

    def _is_now(self, mention: Mention) -> bool:
        is_claimed = mention.mood == Mood.ASSERTED and cues.NOW.search(mention.before[-_NOW_REACH:])
        return "time" in self._rules.never_from_memory and bool(is_claimed)

    def _readings(self, mention: Mention) -> list[Moment]:
        """A clock time, as in "03:14 in Berlin", may take its zone from the words that follow."""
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
            *(f"{r.args_text[:_MAX_ARGUMENTS]} {r.text[:_MAX_SCANNED]}" for r in record.receipts),
        ]
        return {year for text in texts for year in q.RECENT_YEAR.findall(text)}

    def _following(self, mention: Mention) -> str:
        end = mention.value.end
        return q.END_OF_ZONE.split(mention.context.prose.plain[end : min(mention.clause.end, end + _ZONE_REACH)])[0]

    def _zones(self, mention: Mention, claim: Moment) -> list[Zone]:
        """The zones that the claim may have been converted into."""
        if claim.zone:
            return [claim.zone]
        line = mention.clause.line
        named = zones_named(
            f"{mention.clause.column} {mention.context.prose.plain[line.start : line.end][:_ZONE_LINE]}"
        )
        return named or [*zones_named(mention.context.prose.plain[:_ZONE_ANSWER]), *self._zones_in_play]

    @cached_property
    def _zones_in_play(self) -> list[Zone]:
        record = self._evidence.record
        texts = [
            *record.prompts,
            *record.user_texts[-_RECENT_QUESTIONS:],
            *(receipt.text[:_ZONE_RESULT] for receipt in record.receipts[-_RECENT_RESULTS:]),
        ]
        return zones_named(" ".join(text[:_ZONE_PROMPT] for text in texts))

    def _recomputed(
        self, mention: Mention, claims: list[Moment], known: Sequence[Known], *, narrow: bool
    ) -> Ruling | None:
        if self._rules.arithmetic != "recompute":
            return None
        term = shifted(mention, claims, known, self._evidence, narrow=narrow, weekday=_weekday_of(mention))
        return of_term(term) if term else self._as_duration(mention, known)

    def _as_duration(self, mention: Mention, known: Sequence[Known]) -> Ruling | None:
        """What looks like the clock time 12:34 may be 754 seconds, or as many minutes."""
        parts = mention.value.text.split(":")
        if len(parts) < 2 or not all(part.isdigit() for part in parts):
            return None
        total = sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))
        is_asked = q.ASKS_FOR_A_SPAN.search(f"{mention.clause.words} {mention.context.question}")
        for unit in (UNITS["s"], UNITS["min"])[: 4 - len(parts)]:
            value = replace(mention.value, shape="number", amounts=(Amount(total, 1, unit),), moments=())
            span = Mention(value, mention.clause, mention.context, mention.label, mention.phrase)
            ruling = self._numbers.look_up(span) or (self._numbers.settle(span, None, known) if is_asked else None)
            if ruling and ruling.status in (Status.VERIFIED, Status.FOUND, Status.DERIVED):
                cell = ruling.cell
                if is_asked or (
                    cell
                    and (
                        cell.hint
                        or cell.text[0] == "P"
                        or not mention.label.isdisjoint(cell.label)
                        or "time" in cell.key.lower()
                    )
                ):
                    return ruling
        return None


def _is_attributed(mention: Mention) -> bool:
    """Whether the time is told as someone's words or as a limit, and not as an observation."""
    return mention.mood != Mood.ASSERTED or bool(
        cues.ATTRIBUTED.search(mention.clause.words) or q.TIME_BOUND.search(mention.before)
    )


def _range_starts(mention: Mention, known: Sequence[Known]) -> list[Moment]:
    """In "6 PM to 7 PM", the readings of the first time, once it has passed."""
    plain, values = mention.context.prose.plain, (other.mention.value for other in known)
    starts = (value for value in values if q.UP_TO.fullmatch(plain, value.end, mention.value.start))
    return [moment for value in starts for moment in value.moments]


def _is_close(claim: Moment, cell: Cell) -> bool:
    if not (cell.value and claim.day):
        return False
    moment = cell.value.moments[0]
    return bool(moment.day and moment.month == claim.month and abs(moment.day - claim.day) <= _MAX_SLIP_DAYS)


def _is_alike(claim: Moment, cell: Cell) -> bool:
    """Whether both are dates or both are clock times. A Unix timestamp is either."""
    if not (cell.value and cell.value.moments):
        return False
    if cell.text.replace(".", "").isdigit() and len(cell.text) > _COMPACT_DATE_DIGITS:
        return True
    return cell.value.is_clock == (claim.minutes is not None)


def _spellings(claim: Moment, text: str) -> list[str]:
    """A date as it stands inside a name, and its day alone as in "Saturday the 18th"."""
    if not claim.month:
        return []
    parts = [str(claim.year or ""), f"{claim.month:02}", *([f"{claim.day:02}"] if claim.day else [])]
    is_in_month = f"-{claim.month:02}-" in text or ENGLISH.months.split()[claim.month - 1][:3].title() in text
    ordinals = [f" {claim.day}{ending}" for ending in ("st", "nd", "rd", "th") if claim.day and is_in_month]
    return [gap.join(parts) for gap in ("-", "", "_", "/", ".") if claim.year or gap == "-"] + ordinals


def _weekday_of(mention: Mention) -> int | None:
    """The weekday that the answer gives beside a date."""
    named = q.WEEKDAY_BEFORE.search(mention.before) or q.WEEKDAY_AFTER.match(mention.after)
    return WEEKDAYS[named[1]] if named and mention.value.moments[0].day else None


def _wrong_weekday(mention: Mention, cell: Cell) -> Ruling | None:
    weekday = _weekday_of(mention)
    claim, *other_readings = mention.value.moments
    if weekday is None or other_readings:
        return None
    year = claim.year or (cell.value.moments[0].year if cell.value else None)
    stamp = replace(claim, year=year).stamp
    if not year or not stamp or stamp.weekday() == weekday:
        return None
    reason = f"the weekday is wrong: that date is a {_WEEKDAY_NAMES[stamp.weekday()]}"
    return at_cell(Status.CONTRADICTED, "wrong_weekday", reason, cell, proof=True)
