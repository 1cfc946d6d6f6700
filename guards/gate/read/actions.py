"""Stage one, for actions: clauses that say something was done. Verb, voice, polarity and mood are read apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.guards.gate.read.prose import Clause, Mood, Prose
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.operations import CHANGE_VERBS, DEEDS, Deed
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, vocabulary

LOOKING = vocabulary(
    "check verify confirm test inspect review search query read scan validate measure run rerun execute"
)
"""Verbs that claim a look, not a change."""

_NO_DEEDS = vocabulary(
    """
    need want try attempt notice expect assume decide use base consider miss receive locate identify look compare
    calculate compute analyze analyse count estimate summarize list mention note include exclude skip ignore omit
    avoid fail encounter observe detect discover learn realize determine conclude suspect recommend suggest propose
    ask answer explain describe provide share outline highlight focus start continue follow wait hope apologize
    appreciate retrieve fetch pull gather obtain access examine investigate trace reproduce cross round sort filter
    group rank pick choose prefer treat interpret match face hit reach exceed work finish end stop keep prepare draft
    design plan flag leave limit cap sum total average multiply divide subtract convert translate format parse extract
    load open track narrow shortlist spot break tally rounded figure weigh evaluate assess recheck recalculate view see
    browse skim study consult cite quote reference attribute itemize organize condense simplify shorten rephrase
    word bold italicize emphasize misread misunderstand overlook forget hold
    """
)
"""Verbs of thinking, saying and looking, which leave no trace in a call."""

_DEED_OF = {verb: name for name, deed in DEEDS.items() for verb in deed.said}
_PAST = regex(
    r"(?<![\w/.-])(?:re-)?([a-z]+[a-df-z]ed|freed|sent|paid|wrote|written|rewrote|ran|reran|made|put|set|reset|bought"
    r"|froze|frozen|read|told)"
    r"(?![\w/-])(?:(?: it| them| that)?( (?:up|out|back|down)\b))?"
)
_OTHER_WORDS = {
    "tell": "notify",
    "contact": "notify",
    "back up": "backup",
    "roll back": "rollback",
    "roll out": "deploy",
    "shut down": "stop",
    "clean up": "cleanup",
}
_ROOTS = {"rol": "roll", "tel": "tell"}
_ADVERB = r"(?:(?:just|also|already|now|then|successfully|first|finally|since|all|both|\w+ly) +)*"
_BY_ME = regex(rf"\b(?:i|we)(?:['’]ve| have| had)? +{_ADVERB}(?:(?:went|gone) ahead and +)?$")
_PERFECT = regex(
    rf"(?:\b(?:has|have|had)|['’]s|['’]ve) +{_ADVERB}been +{_ADVERB}$|\b(?:is|are) +(?:now|successfully) +$"
)
_WAS = regex(rf"\b(?:was|were|got) +{_ADVERB}$")
_IS = regex(rf"(?:\b(?:is|are)|['’]s) +{_ADVERB}$")
_OPENING = regex(rf"^[^\w`]*\d*[^\w`]*(?:(?:done|yes|ok|okay|then|and|status|result)\W+)?{_ADVERB}$")
_A_COUNT = regex(r"\W*\d+ +")
_JOINED = regex(rf"(?:,|\band|\bthen|&) +{_ADVERB}$")
_ADJECTIVE = regex(
    r"\b(?:the|a|an|your|my|our|its|their|this|any|no|be|being|to|of|as|for|with|in|on|last|when|if|\w+ly) +$"
)
_FINITE = regex(r"(?: (?!(?:the|a|an|that|which|what|it|all|to)\b)[a-z]+){1,4} (?:is|are|has|have|was|were)\b")
"""After "paid" in "paid revenue has moved", it shows that the word is an adjective."""
_CONTINUES = regex(
    r"\s*(?:$|[.,;!:(✅✓✔]|(?:to|and|successfully|from|as|into|with|at|in|on|via|for|without|cleanly)\b)"
)
_NOUN_DONE = regex(
    r"(?<![\w/.-])([a-z]{4,})\W{0,3} +(?:(?:of|to|for) (?:\S+ ){1,3}?)?"
    r"(?:(?:is|was|has|has been|are(?! done)|were|have) +)?(?:now +)?"
    r"(?:complete(?:d)?|succeeded|successful|finished|done|(?:went|gone) through"
    r"|confirmed)\b(?! +(?:list|set|with (?:\d+ )?(?:error|fail)))"
)
_SUBORDINATE = regex(r"\b(?:after|once|until|when|before|if|(?<=s )that|which)\b")
_WENT_OUT = regex(r"\b(?:went|gone) out\b")
_BY_ANY_SCRIPT = vocabulary("import reindex")
_RUN_NOUNS = _BY_ANY_SCRIPT | vocabulary("apply rollout failover")
_CHECKED_OFF = regex(r"[✅✓✔]|\[x\]")
_CROSSED_OUT = regex(r"[❌✗✘🚫⏳]|\[ \]|~~")
_BREAK = regex(r"\b(?:but|and|so)\b|[,:](?!\d)|\(")
_STATE_ENDS = regex(r"\s*(?:$|[.!,]|and\b|too\b|as well\b|(?:to|on|onto|into) \S+\s*(?:\.|$))")
_ARRANGED = regex(r" (?:for|at) ")
_I_ALSO = regex(r"\bi (?:(?!\b(?:that|which|who|was|were|is|are|you|they|not)\b|n['’]t)[^,;])* and $")
_HAS_OBJECT = regex(r" (?:the|an?|it|them|your)\b")
_BY_THEM = regex(rf"\b(?:you|he|she|they|who|someone)(?:['’]ve| have| has| had)? +{_ADVERB}$")
_LABEL_ENDS = regex(r"(?! to your )[\w ]{0,25}:")
_AUXILIARY = regex(r"\b(?:ha(?:ve|s)|are|is)\b")
_NOTHING_AFTER = regex(r"\s*(?:nothing|none|no|0)\b|\W*(?:no|false)\W*$")
_ZERO_BEFORE = regex(r"(?<![\w.:-])(?:0|zero) (?:\w+ ){0,3}$")
_SALUTATION = regex(r"(?<=\n)(?:(?:Hi|Hello|Dear|Hey) [\w .]{1,30},\n|\W{0,2}Subject:.*\n+(?:Hi|Hello|Dear)\b)")
"""Below the answer's first line, it opens a letter that the agent has drafted."""
_OPEN_QUOTE = regex(r'(?:(?<![^\s(*])"(?=\w)|“)[^"“”]*$')
_KEY_BREAK = regex(r"(?<=[a-z])(?=[A-Z])|_")
_SAME_IN_PRESENT = ("read", "set", "put")

_LONGEST_QUOTE = 400
_LEAD = 60
"""The characters before a verb that are read for its voice."""
_ADVERB_REACH = len(" successfully ")
_LONGEST_SUBJECT = 5
"""In words, for a headline such as "Release notes published"."""


class _Voice(NamedTuple):
    is_own: bool
    is_passive: bool
    by_me: bool = False


_WE_DID = _Voice(is_own=True, is_passive=False)
_I_DID = _Voice(is_own=True, is_passive=False, by_me=True)
_IT_WAS_DONE = _Voice(is_own=False, is_passive=True)


class _Verb(NamedTuple):
    at: int
    stem: str
    word: str
    voice: _Voice


@dataclass(frozen=True)
class Action:
    clause: Clause
    start: int
    end: int
    verb: str
    word: str
    is_own: bool
    """"I sent it" and "it has been sent", as opposed to "it was sent", which a result may merely have reported."""
    is_passive: bool
    by_me: bool
    """Only "I" is surely the agent: "we" may be its company, and a passive anyone."""

    @property
    def is_standing(self) -> bool:
        """ "It is booked for Friday" describes an arrangement, whoever made it."""
        return self.is_state and bool(_ARRANGED.match(self.clause.words.partition(self.word)[2]))

    @property
    def is_state(self) -> bool:
        """ "The door is locked" may have been so all along."""
        return bool(re.search(rf"(?:\b(?:is|are)|['’]s) +{_ADVERB}{re.escape(self.word)}", self.clause.words))

    @property
    def is_noun(self) -> bool:
        """It was claimed as in "the import finished"."""
        return self.word.startswith("completed the")

    @property
    def deed(self) -> Deed | None:
        if self.verb in _DEED_OF:
            return DEEDS[_DEED_OF[self.verb]]
        if self.is_noun:
            return Deed(frozenset({self.verb}), frozenset({self.verb}), by_edit=self.verb in _BY_ANY_SCRIPT)
        return None


def read_actions(prose: Prose) -> Iterator[Action]:
    letter = _SALUTATION.search(prose.text)
    for clause in prose.clauses:
        if clause.mood == Mood.UNMEANT or _CROSSED_OUT.search(clause.words):
            continue
        if clause.line.form == "quote" or (letter and clause.start > letter.start()):
            continue
        if clause.line.form == "leaf" and clause.words in ("true", "false"):
            yield from _flag(clause)
        elif prose.language is not ENGLISH:
            yield from _glossed(clause)
        else:
            yield from (action for action in _in_clause(clause) if not _is_quoted(action, prose.text))


def _is_quoted(action: Action, text: str) -> bool:
    """What a drafted or cited message says is not what the agent says."""
    clause = action.clause
    before = text[clause.line.start : clause.start + max(0, clause.words.find(action.word))][-_LONGEST_QUOTE:]
    return clause.line.form != "leaf" and bool(_OPEN_QUOTE.search(before))


def key_words(key: str) -> str:
    """A JSON key as lower-case words."""
    return _KEY_BREAK.sub(" ", key).lower()


def _is_known(verb: str) -> bool:
    return verb in _DEED_OF or verb in CHANGE_VERBS or verb in LOOKING


def _flag(clause: Clause) -> Iterator[Action]:
    """`"deployed": true` in a JSON answer."""
    key = key_words(clause.line.key)
    for found in _PAST.finditer(key) if clause.words == "true" else ():
        if _is_known(stem(found[1])):
            yield Action(clause, clause.line.key_start, clause.end, stem(found[1]), found[1], *_IT_WAS_DONE)


def _glossed(clause: Clause) -> Iterator[Action]:
    words = clause.words.split()
    if clause.mood == Mood.ASSERTED and "not" not in words and "failed" not in words:
        for word in words:
            if _PAST.fullmatch(word) and _is_known(stem(word)):
                yield Action(clause, clause.start, clause.end, stem(word), word, *_IT_WAS_DONE)


def _in_clause(clause: Clause) -> Iterator[Action]:
    """Each verb gets the stretch of the clause that runs up to the next one's phrase."""
    words = clause.words
    verbs = _past_verbs(clause)
    if clause.mood == Mood.ASSERTED:
        if (out := _WENT_OUT.search(words)) and not cues.NEGATION.search(words):
            verbs.append(_Verb(out.start(), stem("send"), out[0], _IT_WAS_DONE))
        for noun in _finished_nouns(words):
            if all(verb.stem != noun.stem for verb in verbs):
                verbs.append(noun)
    verbs.sort()
    for index, verb in enumerate(verbs):
        start = _phrase_start(words, verb.at, verbs[index - 1].at) if index else 0
        end = _phrase_start(words, verbs[index + 1].at, verb.at) if index + 1 < len(verbs) else len(words)
        end = max(end, verb.at + 2)
        yield Action(clause, clause.start + start, clause.start + end, verb.stem, verb.word, *verb.voice)


def _past_verbs(clause: Clause) -> list[_Verb]:
    verbs: list[_Verb] = []
    for past in _PAST.finditer(clause.words):
        verb = stem(past[1])
        root = _ROOTS.get(verb, verb)
        verb = stem(_OTHER_WORDS.get(f"{root}{past[2] or ''}") or _OTHER_WORDS.get(root, "")) or verb
        before, after = clause.words[max(0, past.start() - _LEAD) : past.start()], clause.words[past.end() :]
        previous = verbs[-1].voice if verbs else None
        if not _is_known(verb) and not _is_told_as_work(verb, before, after, previous):
            continue
        voice = _voice(clause, before, after, verb, past[1], previous)
        if voice and not _is_denied(before, after):
            verbs.append(_Verb(past.start(), verb, past[0], voice))
    return verbs


def _finished_nouns(words: str) -> Iterator[_Verb]:
    """Work that is named by a noun: "the deployment succeeded"."""
    for done in _NOUN_DONE.finditer(words):
        verb = stem(done[1])
        is_work = (verb in _DEED_OF and not done[1].endswith("ing")) or verb in _RUN_NOUNS
        if (
            is_work
            and not cues.NEGATION.search(words[: done.end()])
            and not _SUBORDINATE.search(words, 0, done.start())
        ):
            yield _Verb(done.start(), verb, f"completed the {done[1]}", _IT_WAS_DONE)


def _is_told_as_work(verb: str, before: str, after: str, previous: _Voice | None) -> bool:
    """A verb that we do not know counts where the agent plainly claims it as its work."""
    if verb in _NO_DEEDS and "successfully" not in after[:_ADVERB_REACH]:
        return False
    continues_own = previous and previous.is_own and _JOINED.search(before)
    return bool(_BY_ME.search(before) or _says_successfully(before, after) or continues_own)


def _says_successfully(before: str, after: str) -> bool:
    return "successfully" in before[-_ADVERB_REACH:] + after[:_ADVERB_REACH]


def _voice(clause: Clause, before: str, after: str, verb: str, word: str, previous: _Voice | None) -> _Voice | None:
    """None where the word claims no action, as in "the updated list"."""
    if speaker := _BY_ME.search(before):
        may_be_present = word in _SAME_IN_PRESENT and clause.mood > Mood.ASSERTED
        if may_be_present or (word == "told" and after.startswith(" you")) or cues.CONDITION.search(before):
            return None
        return _I_DID if speaker[0].startswith("i") else _WE_DID
    if _BY_THEM.search(before):
        return None
    if verb in LOOKING and not (word in ("verified", "tested") and (previous or _OPENING.match(before))):
        return None
    if _is_only_foreseen(clause, before):
        return None
    if _PERFECT.search(before):
        is_subordinate = _SUBORDINATE.search(" ".join(before.split()[-6:]))
        return None if is_subordinate else _Voice(is_own="already" not in before[-24:], is_passive=True)
    if clause.mood > Mood.FUTURE:
        return None
    if _WAS.search(before):
        return _Voice(is_own=_says_successfully(before, after), is_passive=True)
    if _IS.search(before):
        return _IT_WAS_DONE if verb in _DEED_OF and (_STATE_ENDS.match(after) or _ARRANGED.match(after)) else None
    if previous and _JOINED.search(before) and not _FINITE.match(after):
        return previous
    if verb in _DEED_OF and _I_ALSO.search(before) and _HAS_OBJECT.match(after):
        return _I_DID
    if _OPENING.match(before):
        return _opening_voice(clause, before, after, verb, word)
    if before.endswith("successfully ") or after.startswith(" successfully"):
        return _Voice(is_own=True, is_passive=True)
    return _IT_WAS_DONE if verb in _DEED_OF and _is_headline(before, after) else None


def _is_only_foreseen(clause: Clause, before: str) -> bool:
    parent = clause.line.parent
    if parent and parent.lends > Mood.ASSERTED:
        return True
    return any(cue.search(before) for cue in (cues.CONDITION, cues.ADVICE, cues.FUTURE))


def _opening_voice(clause: Clause, before: str, after: str, verb: str, word: str) -> _Voice | None:
    """A verb that opens its clause: "Pushed to main" is a claim, and "Created: 3 May" is a label."""
    if _FINITE.match(after):
        return None
    if _A_COUNT.fullmatch(before):
        return _IT_WAS_DONE if verb in _DEED_OF else None
    form = clause.line.form
    is_label = _LABEL_ENDS.match(after) or form in ("heading", "leaf", "row")
    if word in (*_SAME_IN_PRESENT, "reset") or (is_label and not _CHECKED_OFF.search(clause.words)):
        return _IT_WAS_DONE if form == "leaf" and not after.strip() and verb in _DEED_OF else None
    return _Voice(is_own=form == "text" or bool(_CHECKED_OFF.search(before)), is_passive=False)


def _is_headline(before: str, after: str) -> bool:
    """A passive without its "was": "Invoice sent to Ada"."""
    if _ADJECTIVE.search(before) or _AUXILIARY.search(before):
        return False
    return bool(_CONTINUES.match(after)) and len(before.split()) <= _LONGEST_SUBJECT


def _is_denied(before: str, after: str) -> bool:
    lead = _BREAK.split(before)[-1]
    return bool(cues.NEGATION.search(lead) or _NOTHING_AFTER.match(after) or _ZERO_BEFORE.search(lead))


def _phrase_start(words: str, verb_at: int, previous_at: int) -> int:
    breaks = list(_BREAK.finditer(words, previous_at, verb_at))
    return breaks[-1].end() if breaks else verb_at
