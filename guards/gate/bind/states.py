"""Which record a claimed state speaks of, and whether that record agrees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.standings import Standing, standings
from harness.guards.gate.read.event import Event, Scope
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.read.prose import Line
from harness.guards.gate.verdict import Location
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary import cues, states
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.event_words import OF_NOW
from harness.guards.vocabulary.words import split, stems

_NOT_SUBJECT = stems(
    " ".join(
        [*states.ALL - states.ALSO_THINGS, "all status state still back report everything current result good news"]
    )
)
_STRAY_WORDS, _RESULT = 2, 60_000
"""The words of a subject that its only record may lack, and the characters of a later result that are read."""
_FLAG_VALUES = ("true", "false")
_NAME_WEIGHT = 4
"""What a shared identifier or number adds to the fit of a record, where a word adds one."""


class StateBinding(NamedTuple):
    agrees: bool
    state: str
    place: Location
    is_bound: bool
    """The record shares a word with the claim's subject."""


class StateBinder:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def records(self) -> list[Standing]:
        return standings(self._evidence)

    def bind(self, event: Event, subject: Tokens, among: list[Standing], *, is_of_all: bool) -> StateBinding | None:
        word, holds = event.name, event.holds
        is_of_a_switch = states.GROUP_OF[word] in ("on", "off")
        among = [each for each in among if not each.is_switch or (is_of_a_switch and stems(each.parts[0]) <= subject)]
        readings = {record: found for record in among if (found := _reading(word, record))}
        records = list(readings)
        spend(10 * len(records))
        if not subject and "stat" in event.text:
            # "Status: open" is of what the user asked about.
            asked = _telling(event.context.asked)
            subject = frozenset(t for t in asked if t[0] in "=#" and any(t in record.words for record in records))
        fits = {record: _fit(subject, record) for record in records}
        fit = max(fits.values(), default=0)
        names = _names(subject)
        # Of the records with the subject's identifier the latest decides, whatever other words the older ones share.
        best = [record for record in records if fits[record] == fit or (names and names <= record.words)]
        is_past = cues.EARLIER.search(event.clause.words) or (holds and word in states.BAD)
        if OF_NOW.search(event.text) or not is_past:
            best = _latest(best, is_one_thing=fit >= _NAME_WEIGHT)
        agreeing = [record for record in best if readings[record][0] == holds]
        against = [record for record in best if readings[record][0] != holds]
        is_of_all = is_of_all and bool(holds) and word in states.GOOD and not names and not _admits_trouble(event)
        agrees = bool(agreeing) and not (is_of_all and any(record.is_field for record in against))
        if not agrees and (not against or event.scope is Scope.PART or self._is_outdated(against[0], event, subject)):
            return None
        record = min(agreeing, key=lambda each: len(each.words)) if agrees else against[0]
        if not (
            agrees or (is_of_all and (record.is_field or fit)) or self._is_meant(event, word, subject, record, records)
        ):
            return None
        state = readings[record][1]
        return StateBinding(agrees, state, Location(record.receipt, *record.states[state]), fit > 0)

    def _is_meant(self, event: Event, word: str, subject: Tokens, record: Standing, records: list[Standing]) -> bool:
        """The claim is about this record, and not about a thing whose state we did not read."""
        known = record.words | record.around
        if word in states.CASUAL and not record.is_field:
            return False
        if names := _names(subject):
            return bool(names & known) and (names <= known or bool(names & record.words))
        if "running" in record.states and word in states.OVER and record.receipt.decoded.data is None:
            # In a listing of processes, running is the good end of a job.
            return False
        if word in states.BAD and any(call.result.failed for call in self._evidence.this_turn):
            return False
        if subject and subject <= known and (record.is_field or subject & record.words):
            return True
        if event.holds and any(_reading(word, other) == (True, word) for other in records):
            return record.is_field and 2 * len(subject & record.words) >= len(subject) > 0
        if event.holds and word in states.GOOD and _admits_trouble(event):
            return False
        if event.clause.line.form == "leaf" and not record.states.keys().isdisjoint(split(event.context.prose.plain)):
            # The answer gives that state too, so this one is the status of the answer itself.
            return False
        if word in states.OVER and record.receipt.changes and not (subject & known or states.BAD & {*record.states}):
            # The call itself may well have succeeded.
            return False
        # Nothing says so, and this says otherwise.
        is_fresh = record.receipt.turn == self._evidence.record.turn
        # The status that a change answers with is that of the change.
        strays = _STRAY_WORDS if record.receipt.observes or subject & known else 0
        is_only = (len(records) == 1 and len(subject - known) <= strays) or (not subject and "stat" in event.text)
        is_sole = is_fresh and record.is_field and is_only and states.GROUP_OF[word] != "ended"
        return is_sole or (bool(event.holds and subject & known) and (record.is_field or word in states.GOOD))

    def _is_outdated(self, record: Standing, event: Event, subject: Tokens) -> bool:
        """Something was changed since, or a later result has the claimed state and what tied the claim to this one."""
        ties = [token.lstrip("=#") for token in subject & (record.words | record.around)]
        for call in self._evidence.receipts[record.receipt.index + 1 :]:
            if call.result.failed or call.is_note:
                continue
            if not call.observes and not (call.edited and record.is_field):
                return True
            shown = [each for each in self.records if each.receipt is call and each.is_field]
            text = f"{call.args_text} {call.text[:_RESULT]}".lower() if shown else ""
            agrees = any((found := _reading(event.name, each)) and found[0] == event.holds for each in shown)
            is_of_one = len(shown) == 1 or call.args == record.receipt.args or not ties
            if agrees and is_of_one and all(tie in text for tie in ties):
                return True
        return False


def miscopied(context: Context, call: Receipt, prompts: list[str]) -> Iterator[tuple[Line, Location]]:
    """A flag or a status in a JSON answer, where the record that its neighbours were copied from has another."""
    leaves = [line for line in context.prose.lines if line.form == "leaf"]
    records = list(_records(call.decoded.data)) if leaves else []
    known = {"ok", "success", "error", *split(" ".join([call.text[:_RESULT], *prompts]) if records else "")}
    for leaf in leaves if records else ():
        is_flag = leaf.text in _FLAG_VALUES
        if (
            leaf.parent
            and leaf.clauses
            and (is_flag or (stems(leaf.key) & states.STATUS_KEYS and known.isdisjoint(split(leaf.text))))
        ):
            spend(len(records))
            beside = [each for each in leaf.parent.children if each.text not in _FLAG_VALUES]
            fits = [sum(str(record.get(each.key)) == each.text for each in beside) for record in records]
            best = max(fits)
            values = [record.get(leaf.key) for record, fit in zip(records, fits, strict=True) if fit == best > 0]
            kind = bool if is_flag else str
            # Between two known states, the vocabulary decides.
            are_known = leaf.text.lower() in states.ALL and any(states.ALL.intersection(split(str(v))) for v in values)
            if values and not are_known and all(isinstance(v, kind) and str(v).lower() != leaf.text for v in values):
                at = max(0, call.text.find(leaf.key))
                yield leaf, Location(call, at, at + len(leaf.key))


def _records(data: object) -> Iterator[dict[str, object]]:
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _records(inner)


def subject_of(event: Event) -> Tokens:
    """The words before the state; failing those, the sentence's; failing those, its record's."""
    context, clause, line = event.context, event.clause, event.clause.line
    words = context.tokens(event.start, event.end) | stems(line.key)
    if line.form == "row":
        cells = [cell for cell in line.clauses[:3] if cell.start < clause.start]
        words = words.union(*(context.tokens(cell.start, cell.end) for cell in cells))
    subject = _telling(words) or _telling(context.tokens(clause.sentence[0], event.end))
    if not subject and line.parent and line.form != "text":
        beside = (context.of_line(other) for other in line.parent.children[:12] if other.form == "leaf")
        subject = _names(frozenset().union(*beside)) or _telling(context.of_line(line.parent))
    return subject


def _telling(tokens: Tokens) -> Tokens:
    return frozenset(token for token in tokens - _NOT_SUBJECT if token[0] != "#" or len(token) > 2)


def _names(subject: Tokens) -> Tokens:
    """Its identifiers; failing those, its numbers."""
    return frozenset(t for t in subject if t[0] == "=") or frozenset(t for t in subject if t[0] == "#")


def _fit(subject: Tokens, record: Standing) -> float:
    """How much of the subject the record covers. What it holds itself counts a little more."""
    return sum(
        (_NAME_WEIGHT if token[0] in "=#" else 1) * (1.1 if token in record.words else token in record.around)
        for token in subject
    )


def _reading(word: str, record: Standing) -> tuple[bool, str] | None:
    """Whether the record bears the word out or rules it out, and by which state. None if it tells of other things."""
    group = states.GROUP_OF[word]
    if word in record.states:
        return True, word
    alike = states.words_of("on") if group in ("on", "off") else (word,)
    if denied := next((f"not {each}" for each in alike if f"not {each}" in record.states), None):
        return group == "off", denied
    same = next((state for state in record.states if states.GROUP_OF.get(state) == group), None)
    rival = next((state for state in record.states if state in states.RULED_OUT_BY[group]), None)
    akin = next((state for state in record.states if state in states.SHOWN_BY[group]), None)
    return (True, same) if same else (True, akin) if akin else (False, rival) if rival else None


def _latest(records: list[Standing], *, is_one_thing: bool) -> list[Standing]:
    """The records of the newest result; or, where several things may be meant, of the newest of each call."""
    if is_one_thing:
        return [record for record in records if record.receipt is records[0].receipt]
    newest = {call.summary: call for call in dict.fromkeys(record.receipt for record in reversed(records))}
    return [record for record in records if record.receipt in newest.values()]


def _admits_trouble(event: Event) -> bool:
    text = cues.NO_TROUBLE.sub("", event.context.prose.plain.lower())
    return not states.BAD.isdisjoint(split(text))
