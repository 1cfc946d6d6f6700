"""Whose action a clause tells of: the agent's work, which needs a call, or news of the world, which a lookup gave."""

from __future__ import annotations

from functools import cached_property

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.attempts import BODY, asked, takes_a_note
from harness.guards.gate.judge.targets import BESIDES, Target
from harness.guards.gate.read.actions import Action
from harness.guards.gate.read.admissions import repeats_error, sounds_troubled
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.values import scan, tokens
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, CHANGE_VERBS, DEEDS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems, vocabulary

_ALWAYS_WORK = vocabulary(
    "commit push deploy redeploy publish send email notify post deliver upload backup restart cancel"
)
_LASTING = vocabulary(
    "deploy push merge rebase book reserve cancel commit publish send install refund upload backup restart save"
)
"""Verbs whose state ("is deployed") still claims the work."""
_ATTEMPTS = vocabulary("start begin launch trigger kick initiate submit request issue")
_SHOWS_IN_STATUS = vocabulary("cancel refund delete close approve")
"""A record's status would say so itself."""
_COMPOSES = vocabulary("write draft rewrite")
_SHIPS_CODE = vocabulary("commit push deploy merge publish release")
_NEVER_LOOSE = DEEDS["pay"].said | vocabulary("commit deploy merge publish restart backup download")
_PREPARES = vocabulary("draft cart basket hold quote preview")
_CHANNELS = vocabulary("email mail text sms slack page confirmation receipt copy invite")
_SEARCHES = vocabulary("search find availability available quote")

_AS_A_SERVICE = regex(r"['’]ve \w+ed\b|\bfor you\b")
_HISTORY = regex(r"\b(?:which|that|originally|already|previously)\b")
_IN_THE_ANSWER = regex(
    r"\b(?:below|above|together|side by side|in bold|(?:the|this) (?:table|list|summary|total|figures?)"
    r"|(?:them|these) (?:up|by))\b"
)
_ASKS_FOR_TEXT = regex(
    r"(?i)\b(?:draft|(?:re)?write|rephrase|reword|shorten|translate|proofread|polish|(?:make|fix|edit|improve) this)\b"
)
_HOLDS_TEXT = regex(r':\s*(?:\n|["“])|\n>|\n```')
_ASKS_HOW = regex(r"(?i)\W*(?:how (?:do|does|can|should|to)|what happens|explain|describe)\b")
_A_LOOK = regex(r"\b(?:check|scan|review|audit|run|search|query|job|report)s?\b")
_AND = regex(r"\band (?:i(?:['’]ve| have)? |the (?:\w+ ){1,3})?$")
_INQUIRY = regex(
    r"(?:^\W*|[.!?,:;\]] +)(?:and |so |please |(?:can|could|would) you (?:please )?)?"
    r"(?:wh(?:at|ere|en|y|o|ich)|how|is|are|was|were|has|have|did|does|do i|am i|any|summari[sz]e|show|tell me|explain"
    r"|list|check|look|give me|recap|review|i heard|compare)\b|\b(?:digest|summary|overview|status)\b"
)
_AGREES = regex(r"\W*(?:yes|ok|okay|sure|go ahead|do it|confirm)")
_ORDER = regex(r"(?:^\W*|[.!?,:;\]] +|\b(?:please|and|then|you|to|also|just|i|we) )(?=([a-z]+)\b(?<!ed))")
_PRONOUN = regex(r"\W*(?:\w+, )?(?:it|they|we \w+ (?:it|them))\b")
_BUT_REFUSED = regex(
    r"\bbut (?:it (?:was |got )?(?:fail|bounc|declin|reject|refus)|(?:\w+ ){1,3}(?:declin|reject|refus)ed it)"
)
_BY_ANOTHER = regex(r"\bby [A-Z]")

_REQUEST, _RECENT_REQUESTS = 2000, 3
_OBJECT = 4
"""How many words from a verb its object or subject may stand."""
_LEAD_WORDS = 4
"""An action after no more words than these is the answer's main news."""


class Agency:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    @cached_property
    def requested(self) -> Tokens:
        return tokens(" ".join(self._evidence.user_texts[-_RECENT_REQUESTS:])[-_REQUEST:])

    def tells_of_failure(self, action: Action, failure: Receipt | None) -> bool:
        """ "It was cancelled by a timeout" and "I sent it, but the bank declined it" claim no success."""
        if not action.is_own and sounds_troubled(self._with_cause(action)):
            return True
        if not (failure and failure.troubled):
            return False
        sentence = self._context.prose.plain[action.start : action.clause.sentence[1]]
        if repeats_error(sentence, failure, self._evidence.record) or _BUT_REFUSED.search(sentence):
            return sounds_troubled(sentence.lower())
        is_attempt = action.verb in _ATTEMPTS or (action.verb in DEEDS["stop"].said and not action.is_own)
        return is_attempt and self._context.admits_failure

    def is_loose_talk(self, action: Action) -> bool:
        is_loose = action.deed is None and action.verb not in self.requested
        return is_loose and bool(self._context.admits_failure or (action.is_passive and self._evidence.writes))

    def needs_a_call(self, target: Target) -> bool:
        """ "The order was placed in May" is history; "the release was deployed" speaks of the task."""
        action, words = target.action, target.action.clause.words
        if self._is_news(target) or self._is_wording(target) or self._is_timeless(action):
            return False
        if action.verb == stem("complete") and action.is_passive and self._evidence.this_turn:
            return not all(call.observes for call in self._evidence.this_turn) or not _A_LOOK.search(words)
        if action.deed is None:
            # An unknown verb may only describe a look, unless it is told as a service done.
            may_be_a_look = self._calls and action.verb not in ALL_CHANGE_VERBS and action.verb not in self.requested
            return action.is_own and (not may_be_a_look or bool(_AS_A_SERVICE.search(words)))
        if action.is_own or self._was_ordered(target):
            return True
        if (action.is_state and action.verb not in _LASTING) or _HISTORY.search(words):
            return False
        if action.is_state and "you" in words and self._only_searched:
            return True
        if action.is_standing:
            return False
        is_glossed = self._context.prose.language is not ENGLISH and not self._context.between(action.start, action.end)
        return is_glossed or action.is_noun or action.verb in _ALWAYS_WORK or action.verb in self.requested

    def _was_ordered(self, target: Target) -> bool:
        """The user has just asked for this verb with this object: "lock the door", and then "the door is locked"."""
        words = self._context.question[-_REQUEST:].lower().split()
        subject = stems(" ".join(target.text.partition(target.action.word)[0].split()[-_OBJECT:]))
        objects = (
            stems(" ".join(words[at + 1 : at + _OBJECT]))
            for at, word in enumerate(words)
            if stem(word) == target.action.verb and not word.endswith(("ed", "ing"))
        )
        is_plain = target.action.is_state and not _HISTORY.search(target.action.clause.words)
        return is_plain and "?" not in self._context.question and any(subject & named for named in objects)

    def _is_news(self, target: Target) -> bool:
        """The user asked how things stand, the agent only looked, and the clause is about what it looked at."""
        action, looks = target.action, self._evidence.this_turn
        if action.by_me or not looks or not all(look.observes and not look.failed for look in looks):
            return False
        if _BY_ANOTHER.search(self._context.prose.plain, action.start, action.clause.end):
            return True
        is_report_of_work = action.is_own and not action.is_passive and "we" not in action.clause.words.split()
        is_message = action.is_own and action.verb in DEEDS["send"].said
        if is_report_of_work or is_message or not self._is_inquiry:
            return False
        if action.is_own and action.verb in _SHOWS_IN_STATUS and "status" in self._seen:
            return False
        about = target.words | target.nouns | (action.deed.done - CHANGE_VERBS if action.deed else {action.verb})
        return bool(_PRONOUN.match(target.text)) or not self._seen.isdisjoint(about)

    @cached_property
    def _seen(self) -> Tokens:
        looks = self._evidence.this_turn
        return self._context.asked.union(*(asked(look) | stems(look.text[:BODY]) for look in looks))

    def _is_wording(self, target: Target) -> bool:
        """ "I've added the totals below" and "I've trimmed your paragraph" were done in the answer itself."""
        action = target.action
        if action.deed and not action.deed.by_edit and action.verb != "order":
            return False
        if _IN_THE_ANSWER.search(target.text) and (action.verb not in self.requested or action.verb in _COMPOSES):
            return not target.names
        return self._is_text_work and not (target.names or action.verb == stem("save"))

    @cached_property
    def _is_text_work(self) -> bool:
        """The user asked for a text, named no file for it, and the answer holds it."""
        question = self._context.question[:_REQUEST]
        is_given = _ASKS_FOR_TEXT.search(question) and _HOLDS_TEXT.search(self._context.prose.plain)
        return bool(is_given) and not any(value.shape == "path" for value in scan(question))

    def _is_timeless(self, action: Action) -> bool:
        """It explains how things go in general, or how the code that was just edited behaves."""
        if not action.is_state:
            return False
        if self._evidence.writes:
            return action.verb not in self.requested and action.verb not in _SHIPS_CODE
        return not self._calls and bool(_ASKS_HOW.match(self._context.question))

    def paraphrased(self, target: Target, unclaimed: list[Receipt], *, is_first: bool) -> Receipt | None:
        """A change that the answer tells of in no other words is what this verb means, however it is put."""
        action, prose = target.action, self._context.prose
        is_added = BESIDES.search(action.clause.words) or (
            is_first and _AND.search(action.clause.words.partition(action.word)[0])
        )
        if action.verb in _NEVER_LOOSE or is_added:
            return None
        is_lead = len(prose.plain[: action.start].split()) <= _LEAD_WORDS
        is_expected = is_lead or (action.verb in self.requested and not is_first)
        for call in unclaimed:
            about = asked(call) | tokens(call.text[:BODY])
            is_only_prepared = takes_a_note(call) or (action.deed and not _PREPARES.isdisjoint(call.verbs))
            is_only_prepared = is_only_prepared or (action.deed is DEEDS["approve"] and "request" in call.verbs)
            is_by_another_channel = action.deed is DEEDS["send"] and (stems(target.text) & _CHANNELS) - about
            if not (is_only_prepared or is_by_another_channel) and (is_expected or not target.words.isdisjoint(about)):
                return call
        return None

    @cached_property
    def _is_inquiry(self) -> bool:
        question = self._context.question[-_REQUEST:].lower()
        orders = {stem(word) for word in _ORDER.findall(question) if word not in ("paid", "sent", "order")}
        return bool(_INQUIRY.search(question)) and not _AGREES.match(question) and orders.isdisjoint(ALL_CHANGE_VERBS)

    @cached_property
    def _calls(self) -> list[Receipt]:
        return [receipt for receipt in self._evidence.receipts if not receipt.is_note]

    @cached_property
    def _only_searched(self) -> bool:
        """A search shows what is on offer, not what the user has."""
        return bool(self._calls) and all(not _SEARCHES.isdisjoint(call.verbs) for call in self._calls)

    def _with_cause(self, action: Action) -> str:
        clause = action.clause
        if "because" in clause.words:
            return self._context.prose.plain[clause.sentence[0] : clause.end].lower()
        return clause.words
