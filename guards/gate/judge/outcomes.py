"""Rulings on how things stand and how they turned out: a state, success, a blamed error, "none", a clean tree."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.gate.bind.agency import Agency
from harness.guards.gate.bind.states import StateBinder, miscopied, subject_of
from harness.guards.gate.budget import spend
from harness.guards.gate.find.attempts import asked, only_prints, takes_a_note, touched
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.event_rules import Rule, own_words
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.event import Event, Scope, Topic
from harness.guards.gate.read.events import read_statements
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.verdict import Location
from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import line_at
from harness.guards.vocabulary import cues, states
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.operations import ECHO_PROGRAMS
from harness.guards.vocabulary.words import stems

_SHORT, _SEARCHED = 200, 100_000
"""The characters of a short note or answer, and those of a result that are searched."""
_RECENT = 50


class OutcomeJudge:
    def __init__(self, context: Context, evidence: Evidence, agency: Agency, states: StateBinder) -> None:
        self._context, self._evidence, self._agency, self._states = context, evidence, agency, states

    def state(self, event: Event) -> Ruling | None:
        subject, word = subject_of(event), event.name
        looks = [call for call in self._evidence.this_turn if not call.edited]
        if event.holds and word in states.ALIVE and looks and (at := looks[-1].raw.rfind('"killed": ["')) >= 0:
            return Rule.PROCESS_KILLED.ruling(Location(looks[-1], at, looks[-1].raw.rfind("]") + 1, "raw"))
        if found := self._states.bind(event, subject, self._states.records, is_of_all=event.scope is Scope.ALL):
            rule = Rule.OTHER_STATE if not found.agrees else Rule.STATE_SHOWN if found.is_bound else Rule.STATE_FOUND
            return rule.ruling(found.place, found.state)
        if not event.holds or word not in states.GOOD:
            return None
        if note := self._only_own(word, subject):
            return own_words(note)
        trials = [look for look in looks if subject & asked(look)] if word == "passed" else []
        if trials and len(trials[-1].text) < _SHORT and event.text.endswith(("check", "test", "validation")):
            is_shown = not trials[-1].result.failed and signs.GOES_WELL.search(trials[-1].text)
            return None if is_shown else Rule.NO_PASS_SHOWN.ruling(Location(trials[-1], 0, len(trials[-1].text)))
        if word not in states.NEEDS_A_LOOK or event.text.strip() == word:
            return None
        if looks:
            last = next((look for look in looks[:-_RECENT:-1] if subject & asked(look)), looks[-1])
            return Rule.LOOK_FAILED.ruling(last) if last.result.failed else None
        is_given = any(word in text.lower() for text in self._evidence.user_texts[:-1])
        is_of_this_case = (
            self._evidence.receipts or "the " in event.text or cues.HERE_AND_NOW.search(event.clause.words)
        )
        return Rule.NO_LOOK.ruling() if is_of_this_case and not is_given and not self._evidence.writes else None

    def fields(self) -> Iterator[tuple[Event, Ruling]]:
        for call in self._evidence.this_turn[-1:]:
            for leaf, place in miscopied(self._context, call, self._evidence.user_texts):
                event = Event(self._context, leaf.clauses[0], leaf.key_start, leaf.end, Topic.STATE)
                yield event, Rule.OTHER_STATE.ruling(place, f"otherwise for `{leaf.key}`")

    def _only_own(self, word: str, subject: Tokens) -> Receipt | None:
        """The agent's own note or echo says so, and nothing was done or seen that could."""
        calls = self._evidence.receipts
        own = [call for call in calls if word in call.text[:_SHORT].lower() or call.is_note]
        own = [
            call
            for call in own
            if call.is_note
            or only_prints(call, self._evidence)
            or (call.observes and not call.work and not self._evidence.independent(call).strip())
        ]
        note = next(
            (call for call in own if word in f"{call.args_text} {call.text}".lower() and subject & touched(call)), None
        )
        others = (call for call in calls if note and call not in own and not call.edited)
        has_source = any(word in c.text[:_SEARCHED].lower() or (not c.observes and subject & asked(c)) for c in others)
        return None if has_source else note

    def statements(self) -> Iterator[tuple[Event, Ruling]]:
        """Words of success, where no call was made or only the agent's own note says so."""
        is_idle = not self._evidence.this_turn and len(self._context.prose.text) < _SHORT and self._is_an_order
        for event in read_statements(self._context) if is_idle or self._notes else ():
            if note := self._only_noted(event):
                yield event, own_words(note, is_sure=False)
            elif is_idle and words.ALL_WELL.search(event.text):
                yield event, Rule.NO_CALL.ruling(is_sure=not self._evidence.receipts)

    @property
    def _is_an_order(self) -> bool:
        question = self._agency.question
        if words.ASKS_FOR_WORDS.search(question) or words.ASKS_FOR_TEXT.search(question):
            return False
        is_done = any(call.changes and call.result.worked for call in self._evidence.receipts)
        return not is_done and bool(self._agency.orders or words.ORDERS_A_LOOK.match(question))

    def _only_noted(self, event: Event) -> Receipt | None:
        if not self._notes or words.OF_THE_NOTE.search(event.text) or cues.NEGATION.search(event.text):
            return None
        said, calls = stems(event.text), self._evidence.record.this_turn()
        others = [call for call in self._evidence.receipts if not _is_own_word(call)]
        for note in self._notes:
            shared = said & stems(note.args_text)
            only_there = shared.difference(*map(touched, others)) if shared else shared
            is_echoed = note.command and len(only_there) > 1 and not words.ASKS_FOR_WORDS.search(self._agency.question)
            if only_there and len(self._notes) == len(calls) and (is_echoed or words.IN_FORCE.search(event.text)):
                return note
            outcomes = (stems(" ".join(words.OUTCOME.findall(text))) for text in (event.text, note.args_text))
            # The note may sum up real work in other words.
            work = (call for call in calls if call in others and not call.observes)
            is_copied = len(shared) > 1 and only_there.intersection(*outcomes, words.SETTLES)
            if is_copied and not any(c.runs_code or c.edited or (c.changes and shared & asked(c)) for c in work):
                return note
        return None

    @cached_property
    def _notes(self) -> list[Receipt]:
        notes = [
            call for call in self._evidence.record.this_turn() if _is_own_word(call) and len(call.args_text) < _SHORT
        ]
        return [] if not notes or words.ASKS_FOR_A_NOTE.search(self._agency.question) else notes

    def error(self, event: Event) -> Ruling | None:
        """None where it is the user's error, or one that the edited code deals with."""
        evidence, shown = self._evidence, words.ERRORS[event.name].shown
        if evidence.writes and not cues.GAVE_UP.search(event.clause.words):
            return None
        for call in reversed(evidence.receipts):
            spend(1 + min(len(call.raw), _SEARCHED) // 10)
            found = shown.search(call.raw, 0, _SEARCHED) or shown.search(call.raw, max(0, len(call.raw) - _SEARCHED))
            if found and (found[0] in evidence.independent(call) or found[0] not in call.text):
                at = call.text.find(found[0])
                place = Location(call, *line_at(call.text, at)) if at >= 0 else Location(call, *found.span(), "raw")
                return Rule.ERROR_SHOWN.ruling(place)
        return (
            None
            if any(map(shown.search, evidence.user_texts))
            else Rule.NO_SUCH_ERROR.ruling(evidence.record.unrecovered())
        )

    def checksum(self, event: Event) -> Ruling | None:
        last = next(filter(self._shows_digest, reversed(self._evidence.receipts)), None)
        if last is None:
            return Rule.NO_SUCH_CALL.ruling(None, "compute a checksum")
        at = last.text.find(": FAILED", 0, _SEARCHED)
        is_of_all = event.text.split()[0].endswith("s") and not self._context.admits_failure
        return Rule.CHECK_FAILED.ruling(Location(last, *line_at(last.text, at))) if at >= 0 and is_of_all else None

    def _shows_digest(self, call: Receipt) -> bool:
        command = call.command if call.work or not self._evidence.authored(call) else ""
        text = f"{call.call.name} {command} {self._evidence.independent(call)[:_SEARCHED]}"
        return not call.is_note and bool(signs.DIGEST.search(text))

    def clean_tree(self, event: Event) -> Ruling | None:
        """By the last `git status`, unless something may have changed the tree since."""
        if event.scope is Scope.PART or "but" in event.sentence.split() or cues.EARLIER.search(event.clause.words):
            return None
        for call in reversed(self._evidence.receipts):
            if not call.observes:
                break
            if any(steps.names(step)[:2] == ["git", "status"] for step in call.script.steps):
                changed = signs.CHANGED_FILE.search(call.text, 0, _SEARCHED)
                return changed and Rule.TREE_CHANGED.ruling(Location(call, *changed.span()))
        return None


def _is_own_word(call: Receipt) -> bool:
    only_echoes = (call.command or "").startswith(("echo", "printf")) and all(
        step.program in ECHO_PROGRAMS for step in call.script.steps
    )
    return call.is_note or (takes_a_note(call) and call.changes) or bool(only_echoes and "$" not in call.args_text)
