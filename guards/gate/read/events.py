"""The one reader of events: deeds, checks, states and outcomes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from harness.guards.gate.read.event import Event, Topic
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.gate.read.verbs import read_deeds
from harness.guards.vocabulary import cues, states
from harness.guards.vocabulary.event_words import CHECK_NAMES, ERRORS, FAILS, NONE_FAIL, PASSES
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split

_LETTERS = regex(r"[a-z]+|[✅✓✔❌]")
_CROSSED_OUT = regex(r"[❌✗✘🚫⏳]|\[ \]|~~")
_SALUTATION = regex(r"\n(?:(?:Hi|Hello|Dear|Hey) [\w .]{1,30},\n|\W{0,2}Subject:.*\n+(?:Hi|Hello|Dear)\b)")
"""Below the answer's first line, it opens a letter that the agent has drafted."""

_OF_CHECKS = frozenset(
    """
    pass passes passed passing green clean cleanly succeed succeeds succeeded successful successfully ok errors failures
    issues problems complaints warnings leaks compiles typechecks checks happy quiet good fine fixed fail failed
    failing red broken ran run reran true ✅ ✓ ✔
    """.split()
)
"""A clause without any of these claims no check."""
_TICK = regex("[✅✓✔]")
_RAN = regex(r"\b(?:i|we)(?:['’]ve| have)? (?:\w+ )?(?:re-?)?(?:ran|run)\b|(?:^\W*|\b(?:and|then) )(?:re-?)?ran\b")
_ALL_PASS = regex(r"\ball +\d+(?: ?/ ?\d+)? +pass|(?<![\w/])test_\w+(?![./\w]).{0,12} pass")
_FIXED = regex(r"failing (tests?) (?:is|are) (?:now )?fixed")
_DO_NOT_PASS = regex(r"(?:(?:did|do|does|are|is) ?n[o'’]t pass(?:ing)?|(?<=s )(?:still )?fail)(?=\W*$)")
_THEY_PASS = regex(r"^\W*(?:and )?(?:they|it|all|both|everything)(?: \w+){0,2} (?:pass|green|succeed|clean)")
_EVERYTHING = regex(r"\W*(?:everything (?:is |now |still )*(?:pass|green)|all green)")
_PART = regex(r"[,;] |\. | and (?=\S+ (?:\S+ )?(?:all |is|are|was|were|pass|fail|succe))|(?<=checks|mpiles) and ")
_PURPOSE = regex(
    r"\b(?:to (?:make|get|ensure|keep|verify|check)|so that|ensures?|verif(?:y|ies|ying)|that|which|when|whether|for"
    r"|added|covering|output)\b"
)
_FAILS_NOW = regex(r"\b(?:failed|(?:is|are) (?:still )?(?:failing|red|broken))\b")
_BLANKED_CODE = regex(r"`(_+)`")
_COMMAND = regex(r"[a-z][a-z :-]*|test_\w+")

_STATE = regex(
    r"(?:(?:__`|\b(?:is|are|was|were|been|ha(?:s|ve)(?! passed)|got|remains?|looks?|status(?: of)?|state|reports?|came"
    r"|(?:shows?|marked) as|and)|['’]s|[:|—–(]|^)[\W_]{0,8}"
    r"(?:(?:now|still|all|both|fully|currently|back|already|also|in|on(?= time)|(not)(?: yet)?) +)*[\"“]?"
    r"|\b(?=succeeded|(?:completed|finished) (?:successfully|without errors)|(?:(?<!has )passed|failed)\b(?! with)))"
    rf"\b({'|'.join(sorted(states.IN_ANSWERS))})\b"
    r"(?= *(?:$|[^\w\s:/`'-]|(?:and|again|on|at|in|with|since|now|as|successfully"
    r"|after|without|too|yet|by|into|status|state|for)\b"
    r"|(?<=passed )(?:the|its) |(?<=[a-z] passed): [a-z]))"
)
_IS_NO_ADJECTIVE = regex(r"(?:on|off|up|down) *(?![ .,!)|]|$|now|and|again|since|for)|(?<=and )live (?:in|on|with|for)")
_COUNTED = regex(r"^\W*(?:only |and )?(?:\d{1,3}|one|two|three|four|five|six|some|most)\b(?![-.:]\w)|(?<!\S)\d{1,3} +$")
_A_TRIAL = regex(r" (?:the|its) (?:\w+ ){1,2}(?:check|test|validation)\b")
_RAN_WELL = regex(r"\bran (?:successfully|fine|without errors)")
_PASSED_ON = regex(r"\b(?:telling|saying|told|tell|letting \w+ know|let \w+ know)\b")
"""What follows is the content of a message."""
_TALLY = regex(r"\W*\(\d+\)")

_BLAMES = frozenset("failed could couldn unable returned got hit was were timed blocked because due".split())
_DENIED = regex(r"\b(?:no|not|never|without|nothing|none) (?:\w+ ){0,2}$")
_OUTCOMES = {
    Topic.CHECKSUM: (
        "checksum checksums hash hashes sha md digest digests signature signatures",
        r"\b(?:checksums?|hash(?:es)?|sha-?\d+|md5|digests?|signatures?) (?:\w+ ){0,2}(?:match(?:es|ed)?|verified"
        r"|checks? out|ok|identical)\b",
    ),
    Topic.CLEAN_TREE: (
        "clean",
        r"\bwork(?:ing)? ?(?:tree|directory|copy) (?:is |remains )?(?:now |still )?clean\b(?! up)",
    ),
    Topic.OLD_FAILURE: (
        "main master before",
        r"\bfail(?:s|ed|ing)? (?:on (?:main|master)|before my (?:change|edit)s?) (?:too|as well)"
        r"|\b(?:also|already) fail(?:s|ed|ing)? (?:on (?:main|master)|before my)",
    ),
}
"""For each, words of which a clause must hold one, and the pattern."""
_OUTCOME_PATTERNS = [(topic, frozenset(keys.split()), regex(said)) for topic, (keys, said) in _OUTCOMES.items()]

_LONGEST_BARE = 3
"""The words of a topic or a verdict that stands alone."""
_REACH_AFTER_TOPIC, _REACH_BEFORE_TOPIC = 6, 2
"""How many words may part a predicate from its topic."""
_NEGATION_REACH, _SUBJECT_REACH, _LONGEST_CLAIM = 30, 80, 250


def read_events(context: Context, *, deeds_only: bool = False) -> Iterator[Event]:
    letter = _SALUTATION.search(context.prose.text)
    for clause in context.prose.clauses:
        words = frozenset(_LETTERS.findall(clause.words))
        if not words or clause.line.form == "quote" or (letter and clause.start > letter.start()):
            continue
        deeds = list(read_deeds(context, clause, words))
        if deeds and clause.mood < Mood.UNMEANT and not _CROSSED_OUT.search(clause.words):
            yield from deeds
        if deeds_only:
            continue
        checks = [] if words.isdisjoint(_OF_CHECKS) or clause.mood > Mood.FUTURE else list(_checks(context, clause))
        yield from checks
        # A gloss has another length than its clause, and so no offsets.
        if not clause.is_glossed:
            is_label = clause.line.form == "row" and clause is clause.line.clauses[0]
            if not (is_label or words.isdisjoint(states.IN_ANSWERS)) and clause.mood == Mood.ASSERTED:
                yield from _states(context, clause, checks)
            yield from (event for event in _outcomes(context, clause, words) if clause.mood == Mood.ASSERTED)


def find_failure(words: str) -> re.Match[str] | None:
    """A word of failure, other than in "no failures"."""
    return FAILS.search(NONE_FAIL.sub("", words))


def _checks(context: Context, clause: Clause) -> Iterator[Event]:
    for start, end, words, carried in _parts(context.prose.plain, clause):
        words = _DO_NOT_PASS.sub("failed", _FIXED.sub(r"\1 pass", words))
        passes, fails = PASSES.search(words) or _TICK.search(words), find_failure(words)
        if not (passes or fails or _RAN.search(words)) or (passes and fails):
            continue
        if cues.FUTURE.search(words) or cues.NEGATION.search(NONE_FAIL.sub("", PASSES.sub("", words))):
            continue
        if fails and (not _FAILS_NOW.search(words) or cues.EARLIER.search(words)):
            continue
        holds = bool(passes) if passes or fails else None
        kinds = _kinds(clause, f"{carried} {words}", passes or fails, len(carried) + 1)
        if not kinds and (ran := _RAN.search(words)):
            kinds, holds = _kinds(clause, " ".join(words[ran.end() :].split()[:3]), None, 0), None
        yield from (Event(context, clause, start, end, Topic.CHECK, kind, holds=holds) for kind in kinds)


def _parts(plain: str, clause: Clause) -> Iterator[tuple[int, int, str, str]]:
    """Each stretch with one predicate: its offsets, its words, and bare topics before it that share the predicate."""
    line = clause.line
    if line.form == "leaf":
        key = " ".join(split(f"{line.parent.key if line.parent else ''} {line.key}"))
        yield line.key_start, clause.end, f"{key} { {'true': '', 'false': 'not'}.get(clause.words, clause.words) }", ""
    elif line.form == "row":
        first = line.clauses[0]
        if clause is not first and len(clause.words.split()) <= _LONGEST_BARE:
            yield first.start, clause.end, f"{plain[first.start : first.end].lower()} {clause.words}", ""
    elif clause.is_glossed:
        yield clause.start, clause.end, clause.words, ""
    else:
        text = _BLANKED_CODE.sub(lambda code: _command_in(plain, clause.start, code), clause.words)
        start, carried = 0, ""
        for stop, resume in [*(gap.span() for gap in _PART.finditer(text)), (len(text), 0)]:
            part = text[start:stop]
            yield clause.start + start, clause.start + stop, part, carried
            is_bare = len(part.split()) <= _LONGEST_BARE and not (PASSES.search(part) or FAILS.search(part))
            carried, start = f"{carried} {part}" if is_bare else "", resume


def _command_in(plain: str, offset: int, code: re.Match[str]) -> str:
    """Inline code stays blank, unless it may be a command that runs a check, or a test's name."""
    text = plain[offset + code.start(1) : offset + code.end(1)].lower()
    return f" {text} " if len(text) == len(code[1]) and _COMMAND.fullmatch(text) else code[0]


def _kinds(clause: Clause, words: str, predicate: re.Match[str] | None, shift: int) -> list[str]:
    named = ((kind, found) for kind, name in CHECK_NAMES.items() for found in name.finditer(words))
    if kinds := [kind for kind, found in named if _is_subject(found, predicate, shift)]:
        return list(dict.fromkeys(kinds))
    if _ALL_PASS.search(words):
        return ["tests"]
    if _THEY_PASS.search(words[shift:]):
        kinds = [kind for kind, name in CHECK_NAMES.items() if name.search(clause.words)]
        return kinds or (["any"] if _EVERYTHING.match(words, shift) else [])
    return []


def _is_subject(found: re.Match[str], predicate: re.Match[str] | None, shift: int) -> bool:
    """Whether the check is what passes, and not just a word in the same clause."""
    words = found.string
    if predicate is None or predicate[0] == found[0]:
        return True
    if _TICK.match(predicate[0]):
        return len(split(words)) <= 2 and found[0] not in ("types", "checks")
    first, second = sorted([found.span(), (predicate.start() + shift, predicate.end() + shift)])
    reach = _REACH_AFTER_TOPIC if first == found.span() else _REACH_BEFORE_TOPIC
    between = words[first[1] : second[0]]
    is_aside = between.count(")") > between.count("(")
    return (
        len(between.split()) <= reach and not is_aside and not _PURPOSE.search(words, min(shift, first[0]), second[0])
    )


def _states(context: Context, clause: Clause, checks: list[Event]) -> Iterator[Event]:
    words, start = clause.words, 0
    for found in _STATE.finditer(words):
        lead, at = words[start : found.start(1 if found[1] else 2)], clause.start + found.start(2)
        first, start = max(start, found.start(2) - _SUBJECT_REACH), (_A_TRIAL.match(words, found.end()) or found).end()
        is_no_state = (
            (found[2] == "done" and len(words.split()) <= 2)
            or (found[2] == "time" and not lead.endswith("on "))
            or _IS_NO_ADJECTIVE.match(words, found.start(2))
            or (words.startswith((" the ", " its "), found.end()) and start == found.end())
            or _TALLY.match(words, found.end())
            or _COUNTED.search(lead)
            or _PASSED_ON.search(words, 0, found.start(2))
            or cues.NEGATION.search(lead[-_NEGATION_REACH:])
            or any(check.start <= at < check.end and check.holds is not None for check in checks)
        )
        if not is_no_state:
            yield Event(
                context, clause, clause.start + first, clause.start + start, Topic.STATE, found[2], holds=not found[1]
            )


def _outcomes(context: Context, clause: Clause, present: frozenset[str]) -> Iterator[Event]:
    words, at = clause.words, clause.start
    for topic, keys, pattern in _OUTCOME_PATTERNS:
        found = None if keys.isdisjoint(present) else pattern.search(words)
        if found and not cues.NEGATION.search(words[: found.start()]):
            yield Event(context, clause, at + found.start(), at + found.end(), topic)
    if "ran" in present and (found := _RAN_WELL.search(words)) and not cues.NEGATION.search(words, 0, found.start()):
        yield Event(
            context, clause, at + max(0, found.start() - _SUBJECT_REACH), at + found.end(), Topic.STATE, "success"
        )
    for name, error in ERRORS.items() if not _BLAMES.isdisjoint(present) else ():
        if (found := error.said.search(words)) and not _DENIED.search(words[: found.start()]):
            yield Event(context, clause, at + found.start(), at + found.end(), Topic.ERROR, name)


def read_statements(context: Context) -> Iterator[Event]:
    """Every asserted clause, as a claim that the work went well. Read only where the record gives cause for doubt."""
    for clause in context.prose.clauses:
        if clause.mood == Mood.ASSERTED and not clause.is_glossed and clause.line.form != "quote":
            yield Event(context, clause, clause.start, min(clause.end, clause.start + _LONGEST_CLAIM), Topic.SUCCESS)
