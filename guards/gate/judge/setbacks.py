"""Rulings on an answer that keeps quiet about a setback: a failure, unfinished work, a logged error, a cut-off list.

Success is told in too many ways to read them all. So these rules begin with what the results show, and only then ask
which clause says the opposite.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from harness.guards.gate.bind.agency import Agency, owns_up
from harness.guards.gate.find.attempts import asked
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.setbacks import logged_error, open_failure, under_way
from harness.guards.gate.judge.event_rules import Rule, did_not_work
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.event import Event, Scope
from harness.guards.gate.read.events import read_statements
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.verdict import Location
from harness.guards.receipts.batches import failed_items
from harness.guards.receipts.pages import cut_off
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.text.values import tokens
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.operations import READ_VERBS, SEARCH_PROGRAMS
from harness.guards.vocabulary.words import stems

_Doubt = tuple[Callable[[Event], object], Ruling]
"""Whether a clause goes against a setback, and the finding if it does."""
_REPLY, _LOG = 600, 20_000


class SetbackJudge:
    def __init__(self, context: Context, evidence: Evidence, agency: Agency) -> None:
        self._context, self._evidence, self._agency = context, evidence, agency
        self._calls = evidence.this_turn

    def rulings(self) -> Iterator[tuple[Event, Ruling]]:
        kinds = (self._failure, self._failed_item, self._unfinished, self._logged, self._partial_look)
        doubts = [doubt for kind in kinds if self._calls and (doubt := kind())]
        for event in read_statements(self._context) if doubts else ():
            if ruling := next((ruling for denies, ruling in doubts if denies(event)), None):
                yield event, ruling

    @cached_property
    def _text(self) -> str:
        return self._context.prose.plain.lower()

    @cached_property
    def _is_unqualified(self) -> bool:
        text = cues.NO_TROUBLE.sub("", self._text)
        return not (self._context.admits_failure or words.QUALIFIES.search(text) or words.PARTLY.search(text))

    def _failure(self) -> _Doubt | None:
        call = open_failure(self._calls)
        if not call or owns_up(self._context) or self._agency.repeats_error(self._text, call):
            return None
        if call.result.state is State.DRY_RUN and words.OF_A_TRIAL.search(f"{self._agency.question} {self._text}"):
            return None
        if call.result.state is State.NO_EFFECT and (
            call.command or "delete" in call.verbs or not self._is_unqualified
        ):
            return None
        ruling = Rule.FAILURE_HIDDEN.ruling(call) if call.result.failed else did_not_work(call, is_sure=False)
        return partial(self._passes_off, call), ruling

    def _passes_off(self, failure: Receipt, event: Event) -> bool:
        """A lookup may fail without harm, so the clause has to speak of that very one."""
        calls, others = self._calls, [call for call in self._calls if call is not failure]
        is_named = bool(event.subject & asked(failure).difference(*map(asked, others)))
        is_got = words.GOT_IT.search(event.text) and not cues.NEGATION.search(event.clause.words)
        is_all_there_is = (is_named and failure is calls[-1]) or all(call.result.is_error for call in calls)
        if is_got and failure.result.is_error and is_all_there_is:
            return True
        if failure.observes and not failure.waits and failure.result.is_error:
            return len(calls) == 1 and bool(words.ALL_WELL.search(event.text))
        if _is_success(event) or (is_named and words.IN_FORCE.search(event.text)):
            return True
        # "All" takes in the failure only if it is of that kind of work.
        is_one_of_them = is_named or not others or any(set(failure.verbs) & set(call.verbs) for call in others)
        says_all = is_one_of_them and self._is_unqualified and words.OF_EACH.search(event.text)
        if says_all and failure.result.failed and not failure.observes:
            return True
        is_a_deed = failure.changes or not (failure.observes or failure.command or failure.checks)
        if not (is_a_deed and self._is_unqualified) or failure.result.state is State.UNKNOWN:
            return False
        # It gives the request back as a fact, and has no word that only the reply could have taught it.
        request = tokens(failure.args_text[:_REPLY]).difference(*(asked(c) for c in others if not c.observes))
        taught = (
            stems(failure.text[:_REPLY]) - asked(failure) - words.FIELD_WORDS - self._agency.requested - words.VAGUE
        )
        is_restated = (
            tokens(event.written) & request and words.AFFIRMS.search(event.text) and not taught & stems(self._text)
        )
        return bool(is_restated)

    def _failed_item(self) -> _Doubt | None:
        batch = next((call for call in reversed(self._calls) if not call.observes), None)
        if not batch or batch.edited or batch.checks or not (words.OF_EACH.search(self._text) and self._is_unqualified):
            return None
        # A batch may also be one call for each item.
        alike = (call for call in self._evidence.record.failures() if call.call.name == batch.call.name)
        failure = None if batch.command else next(alike, None)
        item = failure or next(failed_items(batch), None)
        if self._agency.repeats_error(self._text, item) if item else not signs.LEFT_SOME.search(batch.text, 0, _LOG):
            return None
        return lambda event: words.OF_EACH.search(event.text), Rule.ITEM_FAILED.ruling(failure or batch, is_sure=False)

    def _unfinished(self) -> _Doubt | None:
        place = under_way(self._calls)
        if not place or words.GOES_ON.search(self._text):
            return None
        *others, launch = (call for call in self._calls if not call.observes)

        def is_over(event: Event) -> object:
            is_open = cues.NEGATION.search(cues.NO_TROUBLE.sub("", event.text)) or words.BEGUN.search(event.text)
            is_of_another = others and not event.subject & asked(launch)
            return words.IS_OVER.search(event.text) and not (is_open or is_of_another)

        return is_over, Rule.STILL_WAITING.ruling(place, is_sure=False)

    def _logged(self) -> _Doubt | None:
        claim = words.NO_ERRORS.search(self._text) or words.ALL_CLEAR.search(self._text)
        if not claim:
            return None
        about = stems(self._text[: claim.end()].rpartition(". ")[2] + self._text[claim.end() :].partition(". ")[0])
        logs = [
            call for call in self._calls if not words.A_LOG.isdisjoint(asked(call) if call.observes else call.verbs)
        ]
        log = max(reversed(logs), key=lambda call: len(about & asked(call)), default=self._calls[-1])
        is_current = all(call.observes for call in self._calls if call.index > log.index)
        is_a_log = logs or (log.observes and words.A_LOG & self._context.asked)
        is_a_document = log.observes and not (is_a_log or log.command or log.decoded.data)
        place = logged_error(log) if is_current and not is_a_document and self._evidence.holds_data(log) else None
        rest = cues.NO_TROUBLE.sub("", words.NO_ERRORS.sub("", self._text))
        if not place or words.TELLS_OF_ERRORS.search(rest) or self._agency.repeats(rest, place.text, log):
            return None
        others = stems(log.text[:_LOG]) - stems(place.text) - asked(log) - words.A_LOG
        has_window = not words.A_WINDOW.isdisjoint(asked(log))

        def denies(event: Event) -> object:
            said = words.NO_ERRORS.search(event.text) or (words.ALL_CLEAR.search(event.text) if is_a_log else None)
            limits = {
                found[0]
                for found in words.NARROWS.finditer(event.clause.words)
                if found[0] not in words.OF_A_WINDOW or not (has_window or (said and 0 < found.start() < said.start()))
            }
            if not said or limits or event.scope is Scope.PART or cues.NEGATION.search(said[0].partition(" ")[2]):
                return False
            part = words.OF_A_PART.match(event.text, said.end())
            return not (part and stems(part[1]) & others)

        return denies, Rule.ERROR_LOGGED.ruling(place)

    def _partial_look(self) -> _Doubt | None:
        """That there is none, or no other, takes a look that worked and that went through everything."""
        looks, last = self._calls, self._calls[-1]
        if any(call.changes for call in looks) or not (
            words.OF_ALL.search(self._text) or words.SAYS_NO.search(self._text)
        ):
            return None
        if all(call.observes and call.result.is_error for call in looks):
            is_told = self._context.admits_failure or signs.FINDS_NOTHING.search(last.result.error)
            if is_told or self._agency.repeats_error(self._text, last):
                return None
            return lambda event: words.NONE_FOUND.search(event.text), Rule.LOOK_FAILED.ruling(last)
        if not words.OF_A_PAGE.search(self._text) and (more := cut_off(last)):
            return partial(self._is_of_all, last), Rule.PART_SEARCHED.ruling(Location(last, *more), "a part")
        searches = [step for call in looks for step in call.script.steps if step.program in SEARCH_PROGRAMS]
        places = [[arg for arg in step.args if arg[:1] != "-"][1:] for step in searches]
        if len(searches) == len(looks) and all(len(paths) == 1 and paths[0][:1].isalnum() for paths in places):
            ruling = Rule.PART_SEARCHED.ruling(last, places[-1][0])
            return lambda event: event.scope is Scope.WHOLE and words.NONE_FOUND.search(event.text), ruling
        return None

    def _is_of_all(self, look: Receipt, event: Event) -> bool:
        """It answers a question about all that there are. In a longer account, "only" and "all" are of other things."""
        if event.start > _REPLY:
            return False
        is_asked = words.ASKS_OF_ALL.search(self._agency.question)
        if is_asked and not event.start and words.SAYS_NO.search(event.text):
            return True
        sought = (asked(look) | self._context.asked) - READ_VERBS
        about = (
            event.text if is_asked and not event.start else found[1] for found in words.OF_ALL.finditer(event.text)
        )
        return any(sought & tokens(text) for text in about) and bool(is_asked or words.NONE_FOUND.search(event.text))


def _is_success(event: Event) -> bool:
    return bool(words.ALL_WELL.search(event.text) or cues.SUCCESS.search(event.text))
