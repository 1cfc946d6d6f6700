"""The layout of an answer: lines under their headings and bullets, cut into sentences and clauses, each with a mood."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from harness.guards.vocabulary import cues
from harness.guards.vocabulary.languages import ENGLISH, Language, gloss, language_of
from harness.guards.vocabulary.patterns import regex

Form = Literal["text", "heading", "item", "row", "quote", "fence", "leaf"]


class Mood(IntEnum):
    """From the firmest to the weakest."""

    ASSERTED = 0
    FUTURE = 1
    ADVISED = 2
    """Advice, a plan, a condition or a question."""
    UNMEANT = 3
    """An example or a retraction."""


@dataclass(eq=False, slots=True)
class Line:
    form: Form
    start: int
    end: int
    depth: int = 0
    parent: Line | None = None
    children: list[Line] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    key: str = ""
    """A JSON leaf's key, or a fence's language."""
    key_start: int = 0
    columns: tuple[str, ...] = ()
    lends: Mood = Mood.ASSERTED
    """The mood that the lines under it inherit."""


@dataclass(eq=False, slots=True)
class Clause:
    start: int
    end: int
    words: str
    """Lower-cased, with inline code blanked; outside English, the gloss."""
    line: Line
    sentence: tuple[int, int]
    mood: Mood
    column: str = ""
    advice_from: int = 0
    """In "it holds 612, probably retries", what comes before this place is still asserted."""


@dataclass(slots=True)
class Prose:
    text: str
    plain: str
    """The text at the same offsets, without emphasis marks."""
    language: Language
    lines: list[Line]
    code: list[tuple[int, int]]
    """What stands between backticks."""

    @property
    def clauses(self) -> Iterator[Clause]:
        return (clause for line in self.lines for clause in line.clauses)


_MARKER = regex(r"([ \t]*)(?:(#{1,6} +(?:\W{0,3}\d+[.)] )?)|([-*+•] +(?:\[[ xX]\] )?|\d{1,3}[.)] +)|(> ?))?")
_FENCE = regex(r"[ \t>]*(```+|~~~+) *([\w+-]*)[^`]*$")
_RULE = regex(r"[\s|:=*_-]*$")
_EMPHASIS = regex(r"\*\*|(?<![\w*])\*(?=[^\s*.])|(?<=[^\s*/.])\*(?![\w*.])")
_CODE = regex(r"`([^`\n]+)`")
_SENTENCE_END = regex(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bca)(?<!approx)(?<![ap]\.m)[.!?]+[)\"”]*\s+(?=[^a-z\d\s]|\d+\D)|[。！？]"
)
_CLAUSE_END = regex(
    r"[;；] ?| [—–] |—|,? (?=(?:but|however|although|though|whereas|while|because|so(?! far)|if|unless|which)\b)"
    r"|, (?=(?:so|then) )|, (?=and (?:i|we|it|the|you|there|all|no|they)\b)| (?=\((?:e\.g|for example|if\b))"
)
_ASKS = regex(r"(?i)\W*(?:would|shall|should|do|does|did|can|could|is|are|want|what|which|how|why|who|when)\b")
_THEN_FACT = regex(r"^[^,\d]*, (?:(?:the|your) (?:[a-z]+ ){1,3}(?:is|are)|you have until) ")
"""In "if you want to pay now, the amount is $50", the amount does not hang on the wish."""
_EXPECTED = regex(r"\bshould (?:arrive|land|reach you|be (?:delivered|ready|there|with you)) (?:on|by|at|around)\b")
"""A forecast with a date is a result's, not advice."""
_LONGEST_CLAUSE = 700
_MOST_COLUMNS = 50
_ABBREVIATED = regex(r"(?:\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|No|Mr|Ms|Mrs|Dr|St))$")
_ORDINAL = regex(r"(?<!\S)\d\d?$")
_JSON_TOKEN = regex(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|([{\[])|([}\]])|([^\s,:"{}\[\]]+)')
_JSON_ANSWER = regex(r"\s*(?:```(?:json)?\s*)?([{\[].*[}\]])\s*(?:```\s*)?", re.DOTALL)


def read_prose(text: str) -> Prose:
    if (whole := _JSON_ANSWER.fullmatch(text)) and _is_json(whole[1]):
        plain = re.sub(r'\\[nt"]', "  ", text)
        prose = Prose(text, plain, ENGLISH, list(_json_lines(text, *whole.span(1))), [])
    else:
        plain = _EMPHASIS.sub(lambda mark: " " * len(mark[0]), text) if "*" in text else text
        prose = Prose(text, plain, language_of(text), list(_markdown_lines(text)), [])
    for line in prose.lines:
        if line.parent:
            line.parent.children.append(line)
        if line.form != "fence":
            _read_clauses(prose, line)
    return prose


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _json_lines(text: str, start: int, end: int) -> Iterator[Line]:
    containers: list[Line] = []
    key, key_start = "", 0
    for token in _JSON_TOKEN.finditer(text, start, end):
        parent = containers[-1] if containers else None
        if token[2]:
            key, key_start = token[1], token.start()
            continue
        if token[4]:
            containers.pop()
        elif token[3]:
            containers.append(Line("heading", token.end(), token.end(), parent=parent, key=key))
            yield containers[-1]
        else:
            first, last = token.span(5 if token[5] else 1)
            label = key or (parent.key if parent else "")
            yield Line("leaf", first, last, parent=parent, key=label, key_start=key_start if key else first)
        key = ""


def _markdown_lines(text: str) -> Iterator[Line]:
    above: list[Line] = []
    columns: tuple[str, ...] = ()
    fence: Line | None = None
    closer = ""
    rows = text.split("\n")
    end = -1
    for number, row in enumerate(rows):
        start, end = end + 1, end + 1 + len(row)
        if fence:
            if row.strip(" \t>\r").startswith(closer):
                fence = None
            else:
                fence.end = end
        elif opening := _FENCE.match(row):
            closer, first = opening[1], min(end + 1, len(text))
            fence = Line("fence", first, first, parent=above[-1] if above else None, key=opening[2].lower())
            yield fence
        elif "|" in row and number + 1 < len(rows) and "|" in rows[number + 1] and _RULE.match(rows[number + 1]):
            columns = tuple(row.strip().strip("|").split("|"))
        elif not _RULE.match(row):
            columns = columns if 0 < row.count("|") <= _MOST_COLUMNS else ()
            line = _line(row, start, end, columns)
            while above and above[-1].depth >= line.depth:
                above.pop()
            line.parent = above[-1] if above else None
            above.append(line)
            yield line


def _line(row: str, start: int, end: int, columns: tuple[str, ...]) -> Line:
    """Depth orders the lines: headings, then bold titles, then paragraphs, then bullets by their indent."""
    if columns:
        return Line("row", start, end, 100, columns=columns)
    marker = _MARKER.match(row)
    assert marker, "every part of the pattern is optional"
    indent, body = min(len(marker[1].expandtabs(4)), 30), start + marker.end()
    if marker[2]:
        return Line("heading", body, end, marker[2].count("#"))
    if marker[3]:
        return Line("item", body, end, 10 + 2 * indent + (not marker[3][0].isdigit()))
    if marker[4]:
        return Line("quote", body, end, 100)
    bare = row.strip().rstrip(":")
    if not indent and bare.startswith("**") and bare.endswith("**") and bare.count("**") == 2 and bare[-3] not in ".!":
        return Line("heading", body, end, 7)
    return Line("text", body, end, 9 + 2 * indent)


def _read_clauses(prose: Prose, line: Line) -> None:
    text = prose.plain[line.start : line.end]
    if "`" in text:
        prose.code += [(line.start + code.start(1), line.start + code.end(1)) for code in _CODE.finditer(text)]
        text = _CODE.sub(lambda code: f"`{'_' * len(code[1])}`", text)
    inherited = line.parent.lends if line.parent else Mood.ASSERTED
    if line.form == "text" and line.parent and line.parent.form == "heading":
        # A paragraph after the list is no longer under its heading.
        inherited = (
            min(inherited, Mood.ADVISED)
            if not any(c.form == "item" for c in line.parent.children[:50])
            else Mood.ASSERTED
        )
    sentences = _cells(text) if line.form == "row" else _sentences(text, prose.language)
    mood = inherited
    for column, (first, last) in enumerate(sentences):
        sentence = text[first:last]
        is_question = sentence.rstrip(' )"').endswith(("?", "？"))
        floor, cut = inherited, first
        for stop, resume in _clause_ends(text, first, last):
            if is_question and (stop == last or _ASKS.match(text, cut)):
                floor = max(floor, Mood.ADVISED)
            words = text[cut:stop].lower() if prose.language is ENGLISH else gloss(text[cut:stop], prose.language)
            mood = max(floor, mood_of(words) if line.form != "row" or len(words.split()) > 3 else floor)
            # "If it fills up, prune the logs; then restart" stays a condition to its end.
            floor = mood if cut == first and mood >= Mood.ADVISED and _carries(words) else floor
            header = line.columns[column] if column < len(line.columns) else ""
            span = (line.start + first, line.start + last)
            line.clauses.append(Clause(line.start + cut, line.start + stop, words, line, span, mood, header))
            if mood == Mood.ADVISED > floor and prose.language is ENGLISH and (marker := cues.ADVICE.search(words)):
                line.clauses[-1].advice_from = (
                    line.start + cut + max(words.rfind(gap, 0, marker.start()) for gap in (", ", " and ", "("))
                )
            cut = resume
    title = (line.key.replace("_", " ") or text).lower()
    introduces = line.form == "heading" or text.rstrip().endswith(":")
    line.lends = inherited
    if introduces and (mood == Mood.UNMEANT or cues.ADVICE_HEADING.search(title[-120:])):
        line.lends = max(mood, Mood.ADVISED)
    elif introduces or line.form == "item":
        line.lends = mood
    if line.form == "leaf" and cues.ADVICE_HEADING.search(title):
        for clause in line.clauses:
            clause.mood = max(clause.mood, Mood.ADVISED)


def _clause_ends(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where each clause stops and the next begins. An endless one is cut, to keep the work per value small."""
    for stop, resume in [*(gap.span() for gap in _CLAUSE_END.finditer(text, start, end)), (end, end)]:
        while stop - start > _LONGEST_CLAUSE:
            limit = start + _LONGEST_CLAUSE
            start = max(
                text.rfind(", ", start, limit) + 1,
                text.rfind(" ", start, limit) if ", " not in text[start:limit] else 0,
                start,
            )
            start = start if limit - start < _LONGEST_CLAUSE - 50 else limit
            yield start, start
        yield stop, resume
        start = resume


def _cells(text: str) -> list[tuple[int, int]]:
    bars = [index for index, character in enumerate(text) if character == "|"]
    edges = bars if text.lstrip().startswith("|") else [-1, *bars]
    return [(left + 1, right) for left, right in zip(edges, [*edges[1:], len(text)], strict=True)]


def _sentences(text: str, language: Language) -> list[tuple[int, int]]:
    spans, start = [], 0
    for stop in _SENTENCE_END.finditer(text):
        before = text[max(0, stop.start() - 5) : stop.start()]
        if not (_ABBREVIATED.search(before) or (language.decimal_comma and _ORDINAL.search(before))):
            spans.append((start, stop.end()))
            start = stop.end()
    return [*spans, (start, len(text))] if start < len(text) else spans


def _carries(words: str) -> bool:
    return bool(cues.CONDITION.match(words.lstrip()) or cues.EXAMPLE.search(words) or cues.IMPERATIVE.match(words))


def mood_of(words: str) -> Mood:
    if cues.EXAMPLE.search(words) or cues.RETRACTION.search(words):
        return Mood.UNMEANT
    if cues.CONDITION.match(words.lstrip()) and _THEN_FACT.search(words):
        return Mood.FUTURE
    if _EXPECTED.search(words) and not cues.CONDITION.match(words.lstrip()):
        return Mood.FUTURE
    if cues.ADVICE.search(words) or cues.CONDITION.match(words.lstrip()) or cues.IMPERATIVE.match(words):
        return Mood.ADVISED
    return Mood.FUTURE if cues.FUTURE.search(words) else Mood.ASSERTED
