"""Stage one, for checks: clauses that say tests, lint, types or a build ran, pass or fail."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.guards.gate.read.actions import key_words
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.operations import CHECKS
from harness.guards.vocabulary.patterns import regex

TOPICS = {kind: re.compile(rf"(?<![\w/.-])(?:{check.said})(?![\w/-]|\.\w)") for kind, check in CHECKS.items()}
TOPICS["any"] = re.compile(r"\b(?:ci|checks|pipeline)\b(?![/.-]\w)")
PASSES = regex(
    r"\b(?:pass(?:es|ed|ing)?\b(?! (?:(?:a|an|the|it|through|to|as)\b|`))|green\b|clean(?:ly)?\b(?! up)"
    r"|succe(?:eds?|eded|ssful|ssfully(?! \w+s\b))\b|ok\b)"
    r"|\b(?:no|0|zero|without) (?:\w+ ){0,2}(?:errors|failures|issues|problems|complaints|warnings|leaks)\b"
    r"|\b(?:compiles|type-?checks(?! (?:pass|are|fail))|is (?:happy|quiet))\b"
)
_TICK = regex("[✅✓✔]")
_FAILS = regex(r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken?|errors?)\b|❌")
_NONE_FAIL = regex(
    r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} (?:fail\w*|errors?)(?: or errors)?"
    r"|\b(?:fail\w*|errors)\W{1,3}0\b"
)
_RAN = regex(r"\b(?:i|we)(?:['’]ve| have)? (?:\w+ )?(?:re-?)?(?:ran|run)\b|^\W*(?:re-?)?ran\b")
_COUNTED = regex(r"\b(?:all +)?\d+(?: ?/ ?\d+)? +pass(?:ed|ing)?\b")
_THEY_PASS = regex(r"^\W*(?:and )?(?:they|it|all|both|everything)(?: \w+){0,2} (?:pass|green|succeed)")
_PART = regex(r"[,;] |\. | and (?=\S+ (?:\S+ )?(?:all |is|are|was|were|pass|fail|succe))")
_PURPOSE = regex(
    r"\b(?:to (?:make|get|ensure|keep|verify|check)|so that|ensures?|verif(?:y|ies|ying)|that|which|when|whether|for"
    r"|added|covering)\b"
)
_TWO_PREDICATES = regex(r"\b(type-?checks|compiles) and ")
_FAILS_NOW = regex(r"\b(?:failed|(?:is|are) (?:still )?(?:failing|red|broken))\b")
_BLANKED_CODE = regex(r"`(_+)`")

_LONGEST_BARE = 3
"""The words of a topic or a verdict that stands alone."""
_REACH_AFTER_TOPIC, _REACH_BEFORE_TOPIC = 6, 2
"""How many words may part a predicate from its topic."""


@dataclass(frozen=True)
class CheckClaim:
    clause: Clause
    start: int
    end: int
    kind: str
    passes: bool | None
    """None where it only says that the check was run."""
    words: str


def read_checks(context: Context) -> Iterator[CheckClaim]:
    prose = context.prose
    for clause in prose.clauses:
        line = clause.line
        if clause.mood > Mood.FUTURE:
            continue
        if line.form == "leaf":
            key = key_words(f"{line.parent.key if line.parent else ''} {line.key}")
            value = {"true": "", "false": "not"}.get(clause.words, clause.words)
            yield from _in_part(clause, line.key_start, clause.end, f"{key} {value}")
        elif line.form == "row":
            first = line.clauses[0]
            if clause is not first and len(clause.words.split()) <= _LONGEST_BARE:
                topic = prose.plain[first.start : first.end].lower()
                yield from _in_part(clause, first.start, clause.end, f"{topic} {clause.words}")
        elif prose.language is not ENGLISH:
            yield from _in_part(clause, clause.start, clause.end, clause.words)
        else:
            yield from _in_sentence(prose.plain, clause)


def find_failure(words: str) -> re.Match[str] | None:
    """A word of failure, other than in "no failures"."""
    return _FAILS.search(_NONE_FAIL.sub("", words))


def _in_sentence(plain: str, clause: Clause) -> Iterator[CheckClaim]:
    text = _BLANKED_CODE.sub(lambda code: _command_in(plain, clause.start, code), clause.words)
    start, carried = 0, ""
    for stop, resume in [*(gap.span() for gap in _PART.finditer(text)), (len(text), 0)]:
        part = text[start:stop]
        yield from _in_part(clause, clause.start + start, clause.start + stop, part, carried)
        # "Lint, types and tests pass": a bare topic shares the next predicate.
        is_bare = len(part.split()) <= _LONGEST_BARE and not (PASSES.search(part) or _FAILS.search(part))
        carried, start = f"{carried} {part}" if is_bare else "", resume


def _command_in(plain: str, offset: int, code: re.Match[str]) -> str:
    """Inline code stays blank, unless it is a command that runs a check."""
    text = plain[offset + code.start(1) : offset + code.end(1)].lower()
    names_check = len(text) == len(code[1]) and re.fullmatch(r"[a-z][a-z :-]*", text)
    return f" {text} " if names_check else code[0]


def _in_part(clause: Clause, start: int, end: int, words: str, carried: str = "") -> Iterator[CheckClaim]:
    if (verb := _TWO_PREDICATES.search(words)) and verb.end() < len(words):
        yield from _in_part(clause, start, start + verb.end(1), words[: verb.end(1)])
        start, words = start + verb.end(), words[verb.end() :]
    passes, fails = PASSES.search(words) or _TICK.search(words), find_failure(words)
    if not (passes or fails or _RAN.search(words)) or (passes and fails):
        return
    if clause.mood == Mood.FUTURE and cues.FUTURE.search(words):
        return
    if cues.NEGATION.search(_NONE_FAIL.sub("", PASSES.sub("", words))):
        return
    if fails and (not _FAILS_NOW.search(words) or cues.EARLIER.search(words)):
        return
    outcome = bool(passes) if passes or fails else None
    for kind in _kinds(clause, words, carried, passes or fails):
        yield CheckClaim(clause, start, end, kind, outcome, words)


def _kinds(clause: Clause, words: str, carried: str, predicate: re.Match[str] | None) -> list[str]:
    text, shift = f"{carried} {words}", len(carried) + 1
    if kinds := [kind for kind, topic in TOPICS.items() if _is_subject(topic, text, predicate, shift)]:
        return kinds
    if _COUNTED.search(words) and "all" in words:
        return ["tests"]
    if _THEY_PASS.search(words):
        return [kind for kind, topic in TOPICS.items() if topic.search(clause.words)]
    return []


def _is_subject(topic: re.Pattern[str], words: str, predicate: re.Match[str] | None, shift: int) -> bool:
    """Whether the topic is what passes, and not just a word in the same clause."""
    for found in topic.finditer(words):
        if predicate is None:
            return True
        first, second = sorted([found.span(), (predicate.start() + shift, predicate.end() + shift)])
        between = words[first[1] : second[0]]
        reach = _REACH_AFTER_TOPIC if first == found.span() else _REACH_BEFORE_TOPIC
        if predicate[0] == found[0]:
            return True
        if predicate[0] in "✅✓✔":
            if len(re.findall(r"[a-z]+", words)) <= 2 and found[0] != "types":
                return True
        elif len(between.split()) <= reach and not _PURPOSE.search(words[: second[0]]):
            return True
    return False
