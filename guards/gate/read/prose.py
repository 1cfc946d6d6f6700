"""The layout of an answer: lines under their headings and bullets, cut into sentences and clauses, each with a mood."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate
from typing import Literal

from harness.guards.text.latex import without_latex
from harness.guards.text.markdown import blocks
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.caching import cached_property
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


@dataclass(eq=False)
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
    text: str = ""
    """Without emphasis marks, and with inline code blanked."""
    inherited: Mood = Mood.ASSERTED

    def mood_from_above(self) -> Mood:
        if not self.parent:
            return Mood.ASSERTED
        if self.form == "text" and self.parent.form == "heading":
            # A paragraph after the list is no longer under its heading.
            earlier = (line for line in self.parent.children[:50] if line.start < self.start)
            return (
                Mood.ASSERTED if any(line.form == "item" for line in earlier) else min(self.parent.lends, Mood.ADVISED)
            )
        return self.parent.lends

    @cached_property
    def lends(self) -> Mood:
        """The mood that the lines under it inherit."""
        introduces = self.form == "heading" or self.text.rstrip().endswith(":") or self._is_bare_title
        if not introduces and self.form != "item":
            return self.inherited
        mood = self.clauses[-1].mood if self.clauses else self.inherited
        return max(mood, Mood.ADVISED) if introduces and self.is_titled_as_advice else mood

    @property
    def _is_bare_title(self) -> bool:
        return self.form == "text" and bool(_BARE_TITLE.fullmatch(self.text))

    @property
    def is_titled_as_advice(self) -> bool:
        return bool(cues.ADVICE_HEADING.search((self.key.replace("_", " ") or self.text)[-120:].lower()))


@dataclass(eq=False)
class Clause:
    start: int
    end: int
    words: str
    """Lower-cased, with inline code blanked; outside English, the gloss."""
    line: Line
    sentence: tuple[int, int]
    column: str = ""
    opener: Clause | None = None
    """The first clause of the sentence, if this is a later one."""
    is_asked: bool = False
    is_glossed: bool = False

    @cached_property
    def mood(self) -> Mood:
        """Read on first use: most clauses hold no claim."""
        is_label = self.line.form == "row" and len(self.words.split()) <= 3
        is_advice_field = self.line.form == "leaf" and self.line.is_titled_as_advice
        own = Mood.ASSERTED if is_label else mood_of(self.words)
        is_command = self.line.form == "item" and "-" in self.words and cues.BARE_COMMAND.match(self.line.text)
        return max(self._floor, own, Mood.ADVISED if is_advice_field or is_command else own)

    @cached_property
    def advice_from(self) -> int:
        """In "it holds 612, probably retries", what comes before this place is still asserted."""
        marker = self.mood == Mood.ADVISED > self._floor and not self.is_glossed and cues.ADVICE.search(self.words)
        gaps = (", ", " and ", "(")
        return self.start + max(self.words.rfind(gap, 0, marker.start()) for gap in gaps) if marker else 0

    @property
    def _floor(self) -> Mood:
        # "If it fills up, prune the logs; then restart" stays a condition to its end.
        opener = self.opener
        carried = opener.mood if opener and opener.mood >= Mood.ADVISED and _carries(opener.words) else Mood.ASSERTED
        return max(self.line.inherited, carried, Mood.ADVISED if self.is_asked else Mood.ASSERTED)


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
_RULE = regex(r"[\s|:=*_-]*$")
_EMPHASIS = regex(r"\*\*|(?<![\w*])\*(?=[^\s*.])|(?<=[^\s*/.])\*(?![\w*.])")
_BARE_TITLE = regex(r"[^\d:.!]{3,60}")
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
        prose = Prose(text, without_latex(plain), language_of(text), list(_markdown_lines(text)), [])
    for line in prose.lines:
        if line.parent:
            line.parent.children.append(line)
            line.inherited = line.mood_from_above()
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
    rows = text.split("\n")
    starts = [0, *accumulate(len(row) + 1 for row in rows)]
    block_at = {number: block for block in blocks(text) for number in block.lines}
    above: list[Line] = []
    for number, row in enumerate(rows):
        block = block_at.get(number)
        if block and block.form == "code":
            if number == block.lines.start and block.body:
                span = starts[block.body.start], starts[block.body.stop] - 1
                yield Line("fence", *span, parent=above[-1] if above else None, key=block.language)
        elif (not block or number in block.body) and not _RULE.match(row):
            is_row = block and 0 < row.count("|") <= _MOST_COLUMNS
            columns = tuple(rows[block.lines.start].strip().strip("|").split("|")) if block and is_row else ()
            line = _line(row, starts[number], starts[number + 1] - 1, columns)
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
    line.text, is_glossed = text, prose.language is not ENGLISH
    for column, (first, last) in enumerate(_cells(text) if line.form == "row" else _sentences(text, prose.language)):
        is_question = text[first:last].rstrip(' )"').endswith(("?", "？"))
        header = line.columns[column] if column < len(line.columns) else ""
        span = (line.start + first, line.start + last)
        cut, opener, is_asked = first, None, False
        for stop, resume in _clause_ends(text, first, last):
            is_asked = is_asked or (is_question and (stop == last or bool(_ASKS.match(text, cut))))
            words = gloss(text[cut:stop], prose.language) if is_glossed else text[cut:stop].lower()
            clause = Clause(
                line.start + cut, line.start + stop, words, line, span, header, opener, is_asked, is_glossed
            )
            line.clauses.append(clause)
            cut, opener = resume, opener or clause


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
