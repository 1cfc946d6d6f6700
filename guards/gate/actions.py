"""Stage one, for actions: clauses that say something was done. Verb, voice, polarity and mood are read apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.guards.deeds import CHANGE_VERBS, DEEDS, Deed
from harness.guards.gate import cues
from harness.guards.gate.languages import ENGLISH
from harness.guards.gate.prose import Clause, Mood, Prose
from harness.guards.words import stem, vocabulary

LOOKING = vocabulary(
    "check verify confirm test inspect review search query read scan validate measure run rerun execute"
)
"""Verbs that claim a look, not a change."""

_NO_DEEDS = vocabulary(
    """
    need want try attempt notice expect assume decide use base consider miss receive locate identify look compare calculate
    compute analyze analyse count estimate summarize list mention note include exclude skip ignore omit avoid fail
    encounter observe detect discover learn realize determine conclude suspect recommend suggest propose ask answer
    explain describe provide share outline highlight focus start continue follow wait hope apologize appreciate
    retrieve fetch pull gather obtain access examine investigate trace reproduce cross round sort filter group rank
    pick choose prefer treat interpret match face hit reach exceed work finish end stop keep prepare draft design plan
    flag leave limit cap sum total average multiply divide subtract convert translate format parse extract load open
    """
)
"""Verbs of thinking, saying and looking, which leave no trace in a call."""

_DEED_OF = {verb: name for name, deed in DEEDS.items() for verb in deed.said}
_PAST = re.compile(
    r"(?<![\w/.-])(?:re-)?([a-z]+[a-df-z]ed|freed|sent|paid|wrote|written|rewrote|ran|reran|made|put|set|reset|bought|froze|frozen|read)"
    r"(?![\w/-])( (?:up|out|back|down)\b)?"
)
_PHRASAL = {
    "back up": "backup",
    "roll back": "rollback",
    "roll out": "deploy",
    "shut down": "stop",
    "clean up": "delete",
}
_ADVERB = r"(?:(?:just|also|already|now|then|successfully|first|finally|since|all|both|\w+ly) +)*"
_BY_ME = re.compile(rf"\b(?:i|we)(?:['’]ve| have| had)? +{_ADVERB}(?:(?:went|gone) ahead and +)?$")
_PERFECT = re.compile(
    rf"(?:\b(?:has|have|had)|['’]s|['’]ve) +{_ADVERB}been +{_ADVERB}$|\b(?:is|are) +(?:now|successfully) +$"
)
_WAS = re.compile(rf"\b(?:was|were|got) +{_ADVERB}$")
_IS = re.compile(rf"(?:\b(?:is|are)|['’]s) +{_ADVERB}$")
_OPENING = re.compile(rf"^[^\w`]*\d*[^\w`]*(?:(?:done|yes|ok|okay|then|and|status|result)\W+)?{_ADVERB}$")
_JOINED = re.compile(rf"(?:,|\band|\bthen|&) +{_ADVERB}$")
_ADJECTIVE = re.compile(
    r"\b(?:the|a|an|your|my|our|its|their|this|any|no|be|being|to|of|as|for|with|in|on|last|when|if|\w+ly) +$"
)
_FINITE = re.compile(r"(?: (?!(?:the|a|an|that|which|what|it|all|to)\b)[a-z]+){1,3} (?:is|are|has|have|was|were)\b")
"""After "paid" in "paid revenue has moved", it shows that the word is an adjective."""
_CONTINUES = re.compile(
    r"\s*(?:$|[.,;!:(✅✓✔]|(?:to|and|successfully|from|as|into|with|at|in|on|via|for|without|cleanly)\b)"
)
_NOUN_DONE = re.compile(
    r"(?<![\w/.-])([a-z]{4,})\W{0,3} +(?:(?:of|to|for) (?:\S+ ){1,3}?)?(?:(?:is|was|has|has been|are|were|have) +)?(?:now +)?"
    r"(?:complete(?:d)?|succeeded|successful|finished|done|went through|confirmed)\b(?! +(?:list|set|with (?:\d+ )?(?:error|fail)))"
)
_SUBORDINATE = re.compile(r"\b(?:after|once|until|when|before|if|(?<=s )that|which)\b")
_WENT_OUT = re.compile(r"\b(?:went|gone) out\b")
_RUN_NOUNS = vocabulary("apply import rollout rollback cleanup failover reindex")
_CHECKED_OFF = re.compile(r"[✅✓✔]|\[x\]")
_CROSSED_OUT = re.compile(r"[❌✗✘🚫⏳]|\[ \]|~~")
_BREAK = re.compile(r"\b(?:but|and|so)\b|[,:](?!\d)|\(")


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

    @property
    def is_state(self) -> bool:
        """ "The door is locked" may have been so all along."""
        return bool(re.search(rf"(?:\b(?:is|are)|['’]s) +{_ADVERB}{re.escape(self.word)}", self.clause.words))

    @property
    def deed(self) -> Deed | None:
        if self.verb in _DEED_OF:
            return DEEDS[_DEED_OF[self.verb]]
        if self.word.startswith("completed the"):
            return Deed(frozenset({self.verb}), frozenset({self.verb}), by_edit=False)
        return None


def read_actions(prose: Prose) -> Iterator[Action]:
    for clause in prose.clauses:
        if clause.mood == Mood.UNMEANT or _CROSSED_OUT.search(clause.words):
            continue
        if clause.line.form == "leaf" and clause.words in ("true", "false"):
            yield from _flag(clause)
        elif prose.language is not ENGLISH:
            yield from _glossed(clause)
        else:
            yield from _in_clause(clause)


def _is_known(verb: str) -> bool:
    return verb in _DEED_OF or verb in CHANGE_VERBS or verb in LOOKING


def _flag(clause: Clause) -> Iterator[Action]:
    """`"deployed": true` in a JSON answer."""
    key = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", clause.line.key).lower()
    for found in _PAST.finditer(key) if clause.words == "true" else ():
        if _is_known(stem(found[1])):
            yield Action(clause, clause.line.key_start, clause.end, stem(found[1]), found[1], False, True)


def _glossed(clause: Clause) -> Iterator[Action]:
    words = clause.words.split()
    if clause.mood == Mood.ASSERTED and "not" not in words and "failed" not in words:
        for word in words:
            if _PAST.fullmatch(word) and _is_known(stem(word)):
                yield Action(clause, clause.start, clause.end, stem(word), word, False, True)


def _in_clause(clause: Clause) -> Iterator[Action]:
    words = clause.words
    found: list[tuple[int, str, str, bool, bool]] = []
    for past in _PAST.finditer(words):
        verb = stem(past[1])
        verb = stem(_PHRASAL.get(f"{verb.replace('rol', 'roll')}{past[2] or ''}", "")) or verb
        before, after = words[max(0, past.start() - 60) : past.start()], words[past.end() :]
        if not _is_known(verb):
            # Any other verb counts where the agent plainly claims it as its work.
            is_claimed = (
                _BY_ME.search(before)
                or "successfully" in before[-14:] + after[:14]
                or (found and found[-1][3] and _JOINED.search(before))
            )
            if (verb in _NO_DEEDS and "successfully" not in after[:14]) or not is_claimed:
                continue
        if voice := _voice(clause, before, after, verb, past[1], found[-1][3:] if found else None):
            if not _is_denied(before, after, voice[1]):
                found.append((past.start(), verb, past[0], *voice))
    if (out := _WENT_OUT.search(words)) and clause.mood == Mood.ASSERTED and not cues.NEGATION.search(words):
        found.append((out.start(), stem("send"), out[0], False, True))
    for done in _NOUN_DONE.finditer(words) if clause.mood == Mood.ASSERTED else ():
        verb = stem(done[1])
        is_work = (verb in _DEED_OF and not done[1].endswith("ing")) or verb in _RUN_NOUNS
        if (
            is_work
            and not cues.NEGATION.search(words[: done.end()])
            and not _SUBORDINATE.search(words, 0, done.start())
            and not any(other[1] == verb for other in found)
        ):
            found.append((done.start(), verb, f"completed the {done[1]}", False, True))
    found.sort()
    for index, (at, verb, word, is_own, is_passive) in enumerate(found):
        start = _phrase_start(words, at, found[index - 1][0] if index else -1)
        end = _phrase_start(words, found[index + 1][0], at) if index + 1 < len(found) else len(words)
        yield Action(clause, clause.start + start, clause.start + max(end, at + 2), verb, word, is_own, is_passive)


def _voice(
    clause: Clause, before: str, after: str, verb: str, word: str, previous: tuple[bool, ...] | None
) -> tuple[bool, bool] | None:
    """(is the agent's own, is passive), or None where the word claims no action, as in "the updated list"."""
    if _BY_ME.search(before):
        return (
            None
            if cues.CONDITION.search(before) or (word in ("read", "set", "put") and clause.mood > Mood.ASSERTED)
            else (True, False)
        )
    if verb in LOOKING and not (word in ("verified", "tested") and (previous or _OPENING.match(before))):
        return None
    parent = clause.line.parent
    if (
        (parent and parent.lends > Mood.ASSERTED)
        or cues.CONDITION.search(before)
        or cues.ADVICE.search(before)
        or cues.FUTURE.search(before)
    ):
        return None
    if _PERFECT.search(before):
        return None if _SUBORDINATE.search(" ".join(before.split()[-6:])) else ("already" not in before[-24:], True)
    if clause.mood > Mood.FUTURE:
        return None
    if _WAS.search(before):
        return ("successfully" in before[-14:] + after[:14], True)
    if _IS.search(before):
        return (
            (False, True)
            if verb in _DEED_OF and re.match(r"\s*(?:$|[.!,]|and\b|too\b|to \S+\s*(?:\.|$))", after)
            else None
        )
    if previous and _JOINED.search(before) and not _FINITE.match(after):
        return previous[0], previous[1]
    if _OPENING.match(before):
        is_label = re.match(r"[\w ]{0,25}:", after) or clause.line.form in ("heading", "leaf", "row")
        if _FINITE.match(after):
            return None
        if word in ("read", "set", "put", "reset") or (is_label and not _CHECKED_OFF.search(clause.words)):
            return (False, True) if clause.line.form == "leaf" and not after.strip() and verb in _DEED_OF else None
        return (clause.line.form == "text" or bool(_CHECKED_OFF.search(before)), False)
    if before.endswith("successfully ") or after.startswith(" successfully"):
        return (True, True)
    if (
        verb in _DEED_OF
        and not _ADJECTIVE.search(before)
        and not re.search(r"\b(?:ha(?:ve|s)|are|is)\b", before)
        and _CONTINUES.match(after)
        and len(before.split()) <= 5
    ):
        return (False, True)
    return None


def _is_denied(before: str, after: str, is_passive: bool) -> bool:
    lead = _BREAK.split(before)[-1]
    return bool(
        cues.NEGATION.search(lead)
        or re.match(r"\s*(?:nothing|none|no|0)\b|\W*(?:no|false)\W*$", after)
        or re.search(r"\b(?:0|zero) (?:\w+ ){0,3}$", lead)
    )


def _phrase_start(words: str, verb_at: int, previous_at: int) -> int:
    if previous_at < 0:
        return 0
    breaks = list(_BREAK.finditer(words, previous_at, verb_at))
    return breaks[-1].end() if breaks else verb_at
