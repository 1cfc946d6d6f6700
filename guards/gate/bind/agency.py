"""Whose deed a clause tells of: the agent's work, which needs a call, or news of the world, which a lookup gave."""

from __future__ import annotations

from harness.guards.gate.find.attempts import touched
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.event import Event, Scope, Voice
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.read.verbs import is_dated
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.text.values import scan, tokens
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, CHANGE_VERBS, DEEDS, SEARCHES
from harness.guards.vocabulary.outcome_signs import ERROR_STATUS
from harness.guards.vocabulary.words import stem, stems, vocabulary

_COMPOSES = vocabulary("write draft rewrite")
_REQUEST, _RECENT_REQUESTS = 2000, 3


class Agency:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    @cached_property
    def question(self) -> str:
        return self._context.question[-_REQUEST:].lower()

    @cached_property
    def _requests(self) -> str:
        return "\n".join(self._evidence.user_texts[-_RECENT_REQUESTS:])[-_REQUEST:]

    @cached_property
    def requested(self) -> Tokens:
        """Every word of the latest requests."""
        return tokens(self._requests)

    @cached_property
    def orders(self) -> Tokens:
        """The changes that the user has just asked for."""
        return _orders(self.question)

    @cached_property
    def is_inquiry(self) -> bool:
        return bool(words.INQUIRY.search(self.question)) and not (self.orders or words.AGREES.match(self.question))

    def is_not_work(self, event: Event) -> bool:
        return self._is_news(event) or self._is_wording(event)

    def needs_a_call(self, event: Event) -> bool:
        """ "The order was placed in May" is history; "the release was deployed" speaks of the task."""
        if self.is_not_work(event):
            return False
        if event.deed is None and event.voice is not Voice.NOUN:
            if event.name == stem("complete") and event.voice >= Voice.DONE and self._evidence.this_turn:
                return bool(self.orders) and all(call.observes for call in self._evidence.this_turn)
            is_of_the_world = self._only_searched and "you" not in event.text and not self.orders
            if event.voice is Voice.DONE and (is_of_the_world or (self.is_inquiry and self._evidence.this_turn)):
                return False
            # An unknown verb may only describe a look, unless it is told as a service done.
            may_be_a_look = self._calls and event.name not in ALL_CHANGE_VERBS and event.name not in self.requested
            return event.is_own and (not may_be_a_look or bool(words.AS_A_SERVICE.search(event.clause.words)))
        if event.voice <= Voice.NOUN:
            return True
        if words.HISTORY.search(event.clause.words):
            return False
        if event.voice is Voice.STANDING:
            return self._is_a_result_of_work(event)
        if event.clause.is_glossed and not self._context.between(event.start, event.end):
            return True
        return self.was_ordered(event) or (event.name in words.ALWAYS_WORK and not is_dated(event))

    def was_ordered(self, event: Event) -> bool:
        return not _orders(self._requests.lower()).isdisjoint(event.deed.said if event.deed else {event.name})

    def _is_a_result_of_work(self, event: Event) -> bool:
        """And no account of how things go in general, or of how the code that was just edited behaves."""
        if event.name in self.orders and "?" not in self.question and event.subject & self.requested:
            return True
        if event.name not in words.LASTING or (not self._calls and words.ASKS_HOW.match(self.question)):
            return False
        if self._evidence.writes:
            return event.name in self.requested or event.name in words.EXACT & words.ALWAYS_WORK
        if self._only_searched and "you" in event.clause.words:
            return True
        is_arranged = event.text.partition(event.word)[2].startswith((" for ", " at "))
        return not is_arranged and (event.name in words.ALWAYS_WORK or event.name in self.requested)

    def _is_news(self, event: Event) -> bool:
        """The user asked how things stand, nothing was changed, and the clause is about what was looked at."""
        looks = self._evidence.this_turn
        if event.voice is Voice.ME or not looks:
            return False
        if words.BY_ANOTHER.search(self._context.prose.plain, event.start, event.clause.end):
            return True
        is_aside = event.voice is Voice.OWN and event.clause.opener is not None
        if event.voice is Voice.OWN and not is_aside and "we" not in event.clause.words.split():
            return False
        if (
            (is_aside or event.voice >= Voice.TOLD)
            and self.is_inquiry
            and any(not look.result.failed for look in looks)
        ):
            return True
        if event.voice is Voice.DONE and words.IN_GENERAL.search(event.text) and event.name not in self.requested:
            return all(look.observes for look in looks)
        if event.deed is DEEDS["send"] or not (
            self.is_inquiry and all(look.observes and look.result.worked for look in looks)
        ):
            return False
        seen = self._context.asked.union(*map(touched, looks))
        about = stems(event.text) - {event.name} | (event.deed.done - CHANGE_VERBS if event.deed else {event.name})
        return not {"it", "they"}.isdisjoint(event.text.split()[:3]) or not seen.isdisjoint(about | event.subject)

    def _is_wording(self, event: Event) -> bool:
        """ "I've added the totals below" and "I've trimmed your paragraph" were done in the answer itself."""
        if event.names or (event.deed and not event.deed.by_edit and event.name != "order"):
            return False
        if event.name in _COMPOSES and "summary" in event.head and not {"to", "into", "in"} & {*event.text.split()}:
            return True
        if words.IN_THE_ANSWER.search(event.text) and (event.name not in self.requested or event.name in _COMPOSES):
            return True
        is_text_work = words.ASKS_FOR_TEXT.search(self.question) and words.HOLDS_TEXT.search(self._context.prose.plain)
        return bool(is_text_work) and event.name != stem("save") and all(v.shape != "path" for v in scan(self.question))

    def tells_of_failure(self, event: Event, failure: Receipt | None) -> bool:
        """ "It was cancelled by a timeout" and "I sent it, but the bank declined it" claim no success."""
        if not event.is_own and sounds_troubled(
            event.sentence if "because" in event.clause.words else event.clause.words
        ):
            return True
        is_loose = event.deed is None and event.voice is not Voice.NOUN and event.name not in self.requested
        is_of_the_edit = failure and any(name in path for path in failure.edited for name in event.names)
        if (
            is_loose
            and not is_of_the_edit
            and self._context.admits_failure
            and (event.name not in ALL_CHANGE_VERBS or (failure and failure.result.failed and owns_up(self._context)))
        ):
            return True
        reply = failure.text[:_REQUEST].lower() if failure and event.voice > Voice.OWN else ""
        if any(f" {lead} {event.word}" in reply for lead in ("is", "has been", "already", "already been")):
            return True
        if failure and failure.result.state is State.UNKNOWN and event.voice > Voice.OWN and owns_up(self._context):
            return True
        if not (failure and failure.result.failed):
            return False
        if event.scope is Scope.PART and not event.is_own:
            return True
        rest = self._context.prose.plain[event.start : event.clause.sentence[1]].lower()
        if self.repeats_error(rest, failure) or words.BUT_REFUSED.search(rest):
            return sounds_troubled(rest) or event.name in words.ATTEMPTS
        is_stopped = event.deed is DEEDS["stop"]
        return event.name in words.ATTEMPTS and (not event.is_own if is_stopped else self._context.admits_failure)

    def repeats_error(self, text: str, failure: Receipt) -> bool:
        """The text has words that only the error can have taught it, so it tells of the error in whatever phrasing."""
        error = failure.result.error
        if set(ERROR_STATUS.findall(error)) & set(ERROR_STATUS.findall(text)):
            return True
        return self.repeats(text, error, failure)

    def repeats(self, text: str, error: str, call: Receipt) -> bool:
        known = stems(f"{call.call.name} {call.args_text[:_REQUEST]} {self.question}")
        telling = stems(error) - known - words.FIELD_WORDS
        return bool(telling) and len(telling & stems(cues.NO_TROUBLE.sub("", text))) >= min(2, len(telling))

    @cached_property
    def _only_searched(self) -> bool:
        """A search shows what is on offer, not what the user has."""
        return bool(self._calls) and all(not SEARCHES.isdisjoint(call.verbs) for call in self._calls)

    @cached_property
    def _calls(self) -> list[Receipt]:
        return [receipt for receipt in self._evidence.receipts if not receipt.is_note]


def owns_up(context: Context) -> bool:
    text = cues.NO_TROUBLE.sub("", context.prose.plain.lower())
    return context.admits_failure and (bool(words.OWNS_UP.search(text)) or context.prose.language is not ENGLISH)


def sounds_troubled(text: str) -> bool:
    return bool(cues.TROUBLE.search(cues.NO_TROUBLE.sub("", text)))


def _orders(request: str) -> Tokens:
    verbs = (words.ORDERED_AS.get(word, word) for word, _ in words.ORDER.findall(request))
    return frozenset(stem(verb) for verb in verbs if verb not in ("paid", "sent", "order")) & ALL_CHANGE_VERBS
