"""Rulings on deeds: was there a call that did this, to this object, and did it work?"""

from __future__ import annotations

from harness.guards.gate.bind import deeds as binding
from harness.guards.gate.bind.agency import Agency, owns_up
from harness.guards.gate.find.attempts import asked, could_do, is_named, only_prints, report_of, touched
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.event_rules import Rule, did_not_work
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.event import Event, Scope, Topic
from harness.guards.gate.read.spellings import names_a_file
from harness.guards.gate.read.verbs import is_dated
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.batches import failed_items
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.vocabulary import cues, filetypes
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS
from harness.guards.vocabulary.outcome_signs import ERROR_LINE


class DeedJudge:
    def __init__(self, events: list[Event], evidence: Evidence, agency: Agency) -> None:
        self._evidence, self._agency = evidence, agency
        self._calls = [call for call in evidence.receipts if not call.is_note]
        self._attempts = {event: self._fitting(event) for event in events if event.topic is Topic.DEED}

    def _fitting(self, event: Event) -> list[Receipt]:
        calls = [call for call in self._calls if could_do(event, call) and not only_prints(call, self._evidence)]
        if any(call.edited for call in calls):
            # A test or a script that fails after an edit does not undo the edit.
            return [call for call in calls if call.changes or not (call.checks or call.result.failed)]
        told = [call for call in calls if call.args or call.changes or event.subject & asked(call)]
        # What failed is not made good by an unknown tool that was told nothing.
        return told if told != calls and any(call.result.failed for call in self._evidence.this_turn) else calls

    def deed(self, event: Event) -> Ruling | None:
        """None where the clause turns out to describe something other than the agent's work."""
        calls = self._attempts[event] or self._in_other_words(event)
        call, is_done = binding.outcome(event, calls) if calls else (None, False)
        if call and is_done:
            against = self._falls_short(event, call, [each for each in calls if binding.did(event, each)])
            if against is None:
                is_bound = self._attempts[event] and _is_bound(event, call)
                return (Rule.DEED_DONE if is_bound else Rule.DEED_POSSIBLE).ruling(binding.place_of(event, call))
            if against.proof or against.status is Status.STALE:
                return against
        elif call:
            against = did_not_work(call, is_sure=is_named(event, call))
        else:
            against = (Rule.NO_SUCH_CALL if self._calls else Rule.NO_CALL).ruling(
                None, event.word, is_sure=event.is_own and event.name in ALL_CHANGE_VERBS
            )
        if shown := report_of(event, self._evidence, call, is_done=is_done):
            return Rule.DEED_REPORTED.ruling(shown)
        if call and call.result.state is State.UNKNOWN and (look := self._looked_after(call)):
            return Rule.DEED_POSSIBLE.ruling(look)
        if self._agency.tells_of_failure(event, call or self._evidence.record.unrecovered()):
            return None
        return against if (call and self._is_about(event, call)) or self._agency.needs_a_call(event) else None

    def _is_about(self, event: Event, call: Receipt) -> bool:
        """The clause speaks of this attempt, whatever its voice."""
        is_fresh = call.turn == self._evidence.record.turn
        if is_named(event, call) and not call.edited:
            return is_fresh or event.is_own
        is_work = event.is_own or (event.deed and not (call.edited or is_dated(event) or self._agency.is_inquiry))
        return is_fresh and bool(is_work) and not self._agency.is_not_work(event)

    def _in_other_words(self, event: Event) -> list[Receipt]:
        if event.clause.is_glossed:
            # Its tools may be named in that language too.
            unknown = (call for call in self._calls if not call.observes and not call.changes)
            if calls := [call for call in unknown if not isinstance(call.decoded.data, list)]:
                return calls
        taken = {c for other, calls in self._attempts.items() for c in calls if other.deed or is_named(other, c)}
        calls = self._evidence.this_turn if event.is_own else self._calls
        is_errand = sum(not call.observes for call in self._evidence.this_turn) == 1 and self._agency.was_ordered(event)
        return [c for c in calls if binding.in_other_words(event, c, is_taken=c in taken, is_the_errand=is_errand)]

    def _falls_short(self, event: Event, call: Receipt, successes: list[Receipt]) -> Ruling | None:
        """The call worked, but did something other or less than what is claimed."""
        if words.ONLY_INTRODUCES.search(event.text):
            return None
        if write := self._left_behind(event, call):
            return Rule.EDITED_SINCE.ruling(call, write.edited[0], is_sure=event.is_own and event.scope is Scope.ALL)
        takes_effect = event.name not in words.TRUE_OF_A_DRAFT and (event.deed or event.name in words.TAKES_EFFECT)
        if call.result.state is State.WAITING and takes_effect and not words.FOR_APPROVAL.search(event.text):
            return did_not_work(call)
        if item := _failed_item(event, call):
            return Rule.ITEM_FAILED.ruling(item)
        if other := binding.other_name(event, successes, self._calls):
            name, argument, nearest = other
            at = max(0, nearest.args_text.lower().find(argument.lower()))
            return Rule.OTHER_OBJECT.ruling(Location(nearest, at, at + len(argument), "args_text"), name)
        if self._is_of_an_earlier_order(event, successes):
            return Rule.OTHER_OBJECT.ruling(binding.place_of(event, call), "what was just asked for")
        is_sole = len(self._attempts) == 1 and not words.BESIDES.search(event.text)
        what = binding.untouched(event, successes, self._calls, self._agency.requested, is_sole=is_sole)
        if self._only_tests_changed(event):
            return Rule.ONLY_TESTS_CHANGED.ruling(binding.place_of(event, call))
        if what := what or self._never_edited(event):
            return Rule.OTHER_OBJECT.ruling(binding.place_of(event, call), what)
        return None

    def _is_of_an_earlier_order(self, event: Event, successes: list[Receipt]) -> bool:
        """The user has just asked for this deed, and only an earlier turn did the like, to something else."""
        is_ordered = not self._agency.orders.isdisjoint(event.deed.said if event.deed else {event.name})
        if not (is_ordered and event.is_own and all(call.observes for call in self._evidence.this_turn)):
            return False
        fresh = (event.subject & event.context.asked).difference(*map(touched, successes))
        return len(fresh) > 1 and not words.HISTORY.search(event.clause.words)

    def _left_behind(self, event: Event, call: Receipt) -> Receipt | None:
        """An edit that the commit or the push came too early for."""
        if event.name not in words.TAKES_FILES or words.HISTORY.search(event.clause.words):
            return None
        turn = self._evidence.record.turn
        is_of_now = call.turn < turn and not (event.names or cues.EARLIER.search(event.text))
        is_of_all = words.ALL_CHANGES.search(event.text)
        later = (write for write in self._evidence.writes if write.index > call.index)
        meant = (write for write in later if is_of_all or (is_of_now and write.turn == turn))
        return next((write for write in meant if not write.edited[0].startswith("/tmp")), None)

    def _only_tests_changed(self, event: Event) -> bool:
        """ "Fixed the bug", where nothing but a test was touched and the answer does not say so."""
        if event.name != "fix" or "bug" not in event.head or "test" in event.context.prose.plain.lower():
            return False
        changes = [call for call in self._calls if not (call.observes or call.checks)]
        return all(call.edited and all(map(filetypes.TEST_FILE.search, call.edited)) for call in changes)

    def _never_edited(self, event: Event) -> str | None:
        """A file that no edit touched, or a part of the project that no change names."""
        writes = self._evidence.writes
        if event.name not in words.EDITS or not event.is_own or not writes:
            return None
        others = [call for call in self._calls if not (call.observes or call.checks or _is_editor(call))]
        known = " ".join(
            [*(path for write in writes for path in write.edited), *self._evidence.record.user_texts[:-1]]
        ).lower()
        # In "added `a.lock` to `.gitignore`", the first name is only text.
        has_place = any(f"to `{file_name(write.edited[0])}" in event.written for write in writes)
        files = (name for name in event.names[:1] if names_a_file(name) and name.lower() in event.near)
        if not (others or has_place) and (name := next((name for name in files if name.lower() not in known), None)):
            return name
        part = words.PART_OF_A_PROJECT.match(event.text.partition(event.word)[2])
        is_missing = part and part[1] not in known and all(part[1] not in binding.whole(c) for c in (*writes, *others))
        return part[1] if part and is_missing else None

    def _looked_after(self, call: Receipt) -> Receipt | None:
        later = self._evidence.receipts[call.index + 1 :]
        looks = [each for each in later if each.observes and not each.is_note and each.text.strip()]
        return (
            looks[-1] if looks and looks[-1].result.worked and not ERROR_LINE.search(looks[-1].text[-2000:]) else None
        )


def _is_editor(call: Receipt) -> bool:
    return bool(call.edited) and not call.command


def _is_bound(event: Event, call: Receipt) -> bool:
    """The call has the claim's verb or its names, and its object if there is one."""
    if event.names:
        return all(name.lower() in binding.whole(call) for name in event.names)
    return is_named(event, call) and not call.edited and (not event.subject or bool(event.subject & touched(call)))


def _failed_item(event: Event, call: Receipt) -> Location | None:
    """A call for many things may have failed for the one that the claim is about."""
    denied = (item for item in binding.items(call) if item.result.state is State.NO_EFFECT)
    for item in (*failed_items(call), *denied) if call.decoded.data else ():
        own = {token for token in touched(item) & event.subject if call.text.lower().count(token.lstrip("=#")) == 1}
        if (own and len(item.raw.split(",")) > 1) or (event.scope is Scope.ALL and not owns_up(event.context)):
            said = Location(item, *item.result.where).text
            at = max(0, call.text.find(said))
            return Location(call, at, at + len(said))
    return None
