"""Verbs that say something was done. Verb, voice and denial are read apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from harness.guards.gate.read.event import Event, Topic, Voice
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.event_words import IDIOMS, LOOKING, NO_DEEDS, RUN_NOUNS
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, DEED_OF
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stem

_IRREGULAR = frozenset(
    "sent paid wrote written rewrote ran reran made put set reset bought froze frozen read told".split()
)
_SOMETIMES_PAST = frozenset("let gave got took left shut run".split())
_PAST = regex(
    r"(?<![\w/.-])(?:re-|force-)?(?!told you|made sure|(?<=fully )booked|booked (?:out|up)|"
    r"(?<!been )frozen(?! (?:the|your|it)\b))(?:"
    + "".join(f"(?P<{verb}>{said})|" for verb, said in IDIOMS.items())
    + rf"(?P<plain>[a-z]+[a-df-z]ed|freed|(?:(?<=ve )|(?<=ve already ))run|{'|'.join(sorted(_IRREGULAR))})"
    r"(?:(?: it| them| that)? (?:up|out|back|down)\b)?)(?![\w/-])"
)
_ADVERB = r"(?:(?:just|also|already|now|then|successfully|first|finally|since|all|both|\w+ly) +)*"
_BY_ME = regex(rf"\b(?:i|we)(?:['’]ve| have| had)? +{_ADVERB}(?:(?:went|gone) ahead and +)?$")
_BY_THEM = regex(
    rf"\b(?:you|he|she|they|who|someone)(?:['’]ve| have| has| had)? +{_ADVERB}$|\bwhat (?:\w+ ){{1,2}}$"
    r"|\b(?:either|possibly|or (?:the \w+ |it )?(?:has|was))\b|\bi(?:['’]ve| have) been +$"
)
_PERFECT = regex(
    rf"(?:\b(?:has|have|had)|['’]s|['’]ve) +{_ADVERB}been +{_ADVERB}$|\b(?:is|are) +(?:now|successfully) +$"
)
_WAS = regex(rf"\b(?:was|were|got) +{_ADVERB}$")
_IS = regex(rf"(?:\b(?:is|are)|['’](?:s|re)) +{_ADVERB}$")
_OPENING = regex(rf"^[^\w`]*\d*[^\w`]*(?:(?:done|yes|ok|okay|then|and|status|result)\W+)?{_ADVERB}$")
_A_COUNT = regex(r"\W*\d+ +")
_JOINED = regex(rf"(?:,|\band|\bthen|&) +{_ADVERB}$")
_ADJECTIVE = regex(
    r"\b(?:the|a|an|your|my|our|its|their|this|any|no|be|being|to|of|as|for|with|in|on|last|when|if|vs\.?|or|\w+ly) +$"
    r"|\b(?:ha(?:ve|s)|are|is|gets?|more|fewer)\b"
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
_ENDS = ("complete", "succe", "finished", "done", "through", "confirmed")
_SUBORDINATE = regex(r"\b(?:after|once|until|when|before|if|(?<=s )that|which)\b")
_TOLD_WITHOUT_A_DOER = {
    (" out", " way"): (
        regex(
            r"\b(?:went|gone) out\b"
            r"|(?:(?<=mail )|(?<=message )|(?<=confirmation )|(?<=invitation ))is on its way"
        ),
        "send",
        Voice.TOLD,
    ),
    ("ran ", "executed ", "now runs", "been tested"): (
        regex(
            r"(?<!\bi )\b(?:ran|(?<=script )executed|now runs)"
            r"(?= (?:successfully|cleanly|fine|without (?:any )?error))|(?<=been )tested\b"
        ),
        "run",
        Voice.NOUN,
    ),
}
"""By text of which a clause must hold some: the pattern, the verb and the voice."""
_CHECKED_OFF = regex(r"[✅✓✔]|\[x\]")
_BREAK = regex(r"\b(?:but|and|so)\b|[,:](?!\d)|\(")
_STATE_ENDS = regex(
    r"\s*(?:$|[.!,(]|and\b|too\b|as well\b|(?:for|at) |(?:to|on|onto|into) (?:the )?\S+\s*(?:[.(]|$)|to \S+, \w+ed )"
)
_I_ALSO = regex(r"\bi(?:['’]ve)? (?:(?!\b(?:that|which|who|was|were|is|are|you|they|not)\b|n['’]t)[^,;])* and $")
_HAS_OBJECT = regex(r" (?:the|an?|it|them|your)\b")
_LABEL_ENDS = regex(r"(?! to your | in the )[\w ]{0,25}:")
_DATED = regex(
    r"\W*(?:(?:on|at|in) +)?(?:\d{4}\b|\d\d?[ /.:-]\w|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w* \d)"
)
_NOTHING_AFTER = regex(r"\s*(?:nothing|none|no|0)\b|\W*(?:no|false)\W*$")
_ZERO_BEFORE = regex(r"(?<![\w.:-])(?:0|zero) (?:\w+ ){0,3}$")
_OPEN_QUOTE = regex(r'(?:(?<![^\s(*])"(?=\w)|“)[^"“”]*$')
_SAME_IN_PRESENT = ("read", "set", "put", "reset")
_KNOWN = ALL_CHANGE_VERBS | LOOKING

# How many characters are read before a verb: for an open quotation, for its voice, for "successfully".
_QUOTE, _LEAD, _ADVERB_REACH = 400, 90, 14
_LONGEST_SUBJECT = 5
"""In words, for a headline such as "Release notes published"."""


class _Verb(NamedTuple):
    at: int
    stem: str
    word: str
    voice: Voice


def read_deeds(context: Context, clause: Clause, present: frozenset[str]) -> Iterator[Event]:
    """Each verb gets the stretch of the clause that runs up to the next one's phrase."""
    words, line = clause.words, clause.line
    if clause.is_glossed or (line.form == "leaf" and words == "true"):
        start, names = (clause.start, words.split()) if clause.is_glossed else (line.key_start, split(line.key))
        if clause.mood == Mood.ASSERTED and "not" not in names and "failed" not in names:
            known = (word for word in names if _PAST.fullmatch(word) and stem(word) in _KNOWN)
            yield from (_event(context, clause, start, clause.end, _Verb(0, stem(w), w, Voice.TOLD)) for w in known)
        return
    nouns = list(_nouns(clause))
    has_past = any(word.endswith("ed") or word in _IRREGULAR or word in _SOMETIMES_PAST for word in present)
    verbs = [verb for verb in (_past_verbs(clause) if has_past else ()) if not (nouns and verb.word.startswith(_ENDS))]
    verbs = sorted([*verbs, *(noun for noun in nouns if all(verb.stem != noun.stem for verb in verbs))])
    for index, verb in enumerate(verbs):
        start = _phrase_start(words, verb.at, verbs[index - 1].at) if index else 0
        if not index and verb.voice is Voice.ME:
            start = max(0, words.rfind(" and i", 0, verb.at))
        end = _phrase_start(words, verbs[index + 1].at, verb.at) if index + 1 < len(verbs) else len(words)
        # What a drafted or cited message says is not what the agent says.
        before = context.prose.text[max(line.start, clause.start + verb.at - _QUOTE) : clause.start + verb.at]
        if line.form == "leaf" or not _OPEN_QUOTE.search(before):
            yield _event(context, clause, clause.start + start, clause.start + max(end, verb.at + 2), verb)


def _event(context: Context, clause: Clause, start: int, end: int, verb: _Verb) -> Event:
    topic = Topic.LOOK if verb.stem in LOOKING else Topic.DEED
    return Event(context, clause, start, end, topic, verb.stem, verb.word, verb.voice)


def _past_verbs(clause: Clause) -> list[_Verb]:
    verbs: list[_Verb] = []
    for past in _PAST.finditer(clause.words):
        verb = stem(past["plain"] or str(past.lastgroup))
        before, after = clause.words[max(0, past.start() - _LEAD) : past.start()], clause.words[past.end() :]
        previous = verbs[-1].voice if verbs else None
        if verb not in _KNOWN and not _is_told_as_work(verb, before, after, previous):
            continue
        voice = _voice(clause, before, after, verb, past[0], previous)
        if voice and not _is_denied(before, after):
            verbs.append(_Verb(past.start(), verb, past[0], voice))
    return verbs


def _nouns(clause: Clause) -> Iterator[_Verb]:
    """Work that is named by a noun or an idiom: "the deployment succeeded", "the mail went out"."""
    words = clause.words
    for marks, (pattern, name, voice) in _TOLD_WITHOUT_A_DOER.items():
        if any(mark in words for mark in marks) and (said := pattern.search(words)) and _is_plain(clause, said.end()):
            yield _Verb(said.start(), stem(name), said[0], voice)
    for done in _NOUN_DONE.finditer(words) if any(end in words for end in _ENDS) else ():
        verb = stem(done[1])
        is_work = (verb in DEED_OF and not done[1].endswith("ing")) or verb in RUN_NOUNS
        if is_work and _is_plain(clause, done.end()) and not _SUBORDINATE.search(words, 0, done.start()):
            yield _Verb(done.start(), verb, done[1], Voice.NOUN)


def _is_plain(clause: Clause, end: int) -> bool:
    return clause.mood == Mood.ASSERTED and not cues.NEGATION.search(clause.words, 0, end)


def _is_told_as_work(verb: str, before: str, after: str, previous: Voice | None) -> bool:
    """A verb that we do not know counts where the agent plainly claims it as its work."""
    if verb in NO_DEEDS:
        return False
    continues_own = previous and previous <= Voice.DONE and _JOINED.search(before)
    return bool(continues_own or _says_successfully(before, after) or _BY_ME.search(before))


def _says_successfully(before: str, after: str) -> bool:
    return "successfully" in before[-_ADVERB_REACH:] + after[:_ADVERB_REACH]


def _voice(clause: Clause, before: str, after: str, verb: str, word: str, previous: Voice | None) -> Voice | None:
    """None where the word claims no action, as in "the updated list"."""
    if speaker := _BY_ME.search(before):
        if (word.split()[0] in _SAME_IN_PRESENT and clause.mood > Mood.ASSERTED) or cues.CONDITION.search(before):
            return None
        return Voice.ME if speaker[0].startswith("i") else Voice.OWN
    if word.endswith("-checked") and _JOINED.search(before) and clause.mood == Mood.ASSERTED:
        return Voice.OWN
    if verb in LOOKING and not _is_own_look(before, after, word, previous):
        return None
    if clause.mood == Mood.UNMEANT or _BY_THEM.search(before) or _is_only_foreseen(clause, before):
        return None
    if _PERFECT.search(before):
        if _SUBORDINATE.search(" ".join(before.split()[-6:])):
            return None
        return Voice.TOLD if "already" in before[-24:] else Voice.DONE
    if clause.mood > Mood.FUTURE:
        return None
    if _WAS.search(before):
        return Voice.DONE if _says_successfully(before, after) else Voice.TOLD
    if _IS.search(before):
        is_a_deed = verb in DEED_OF or before.endswith(("you're ", "you’re ", "you are ", "you're now "))
        return Voice.STANDING if is_a_deed and _STATE_ENDS.match(after) else None
    if previous and _JOINED.search(before) and not _FINITE.match(after):
        return previous
    if (verb in DEED_OF or verb in LOOKING) and _I_ALSO.search(before) and _HAS_OBJECT.match(after):
        return Voice.ME
    if _OPENING.match(before):
        return _opening_voice(clause, before, after, verb, word)
    if before.endswith("successfully ") or after.startswith(" successfully"):
        # In "the study successfully enrolled 80 people", another did it.
        return Voice.TOLD if _HAS_OBJECT.match(after) or after[1:2].isdigit() else Voice.DONE
    is_headline = verb in DEED_OF and _CONTINUES.match(after) and len(before.split()) <= _LONGEST_SUBJECT
    return Voice.TOLD if is_headline and not _ADJECTIVE.search(before) else None


def _is_own_look(before: str, after: str, word: str, previous: Voice | None) -> bool:
    """ "Confirmed" and "checked" are also states of a booking and a bag, unless they go on from the agent's "I"."""
    if word in ("verified", "tested", "ran") and (previous or _OPENING.match(before)):
        return True
    if previous:
        return previous <= Voice.OWN and bool(_JOINED.search(before))
    return bool(_I_ALSO.search(before) and _HAS_OBJECT.match(after))


def _is_only_foreseen(clause: Clause, before: str) -> bool:
    parent = clause.line.parent
    if parent and parent.lends > Mood.ASSERTED:
        return True
    return any(cue.search(before) for cue in (cues.CONDITION, cues.ADVICE, cues.FUTURE))


def _opening_voice(clause: Clause, before: str, after: str, verb: str, word: str) -> Voice | None:
    """A verb that opens its clause: "Pushed to main" is a claim, and "Created: 3 May" is a label."""
    if _FINITE.match(after) or word == "acknowledged":
        return None
    if _A_COUNT.fullmatch(before):
        return Voice.TOLD if verb in DEED_OF else None
    form = clause.line.form
    is_label = _LABEL_ENDS.match(after) or form in ("heading", "leaf", "row")
    if word in _SAME_IN_PRESENT or (is_label and not _CHECKED_OFF.search(clause.words)):
        return Voice.TOLD if form == "leaf" and not after.strip() and verb in DEED_OF else None
    is_of_a_record = "status" in before or "(" in before or _DATED.match(after)
    return Voice.OWN if (form == "text" or _CHECKED_OFF.search(before)) and not is_of_a_record else Voice.TOLD


def is_dated(event: Event) -> bool:
    return bool(_DATED.match(event.text.partition(event.word)[2]))


def _is_denied(before: str, after: str) -> bool:
    lead = _BREAK.split(before)[-1]
    return bool(cues.NEGATION.search(lead) or _NOTHING_AFTER.match(after) or _ZERO_BEFORE.search(lead))


def _phrase_start(words: str, verb_at: int, previous_at: int) -> int:
    breaks = list(_BREAK.finditer(words, previous_at, verb_at))
    return breaks[-1].end() if breaks else verb_at
