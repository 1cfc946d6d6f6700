"""Stage one, for values: each value of the answer, with the words around it in rings from near to far."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import pairwise

from harness.guards.gate.read.amounts import Target
from harness.guards.gate.read.prose import Clause, Line, Mood, Prose
from harness.guards.text.labels import label_of
from harness.guards.text.values import Amount, Value, scan, tokens, units_named
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.languages import ENGLISH, TENS, gloss, number_words
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems

Tokens = frozenset[str]

LABEL, PHRASE, SENTENCE, PARENT, LINE, SIBLINGS, HEADINGS, QUESTION = range(8)
"""The rings of a mention's context."""

_NUMBER_WORDS = number_words(ENGLISH) | {word: 10 * n for n, word in enumerate(TENS, 2)}
_NUMBER_WORDS |= {"zero": 0, "one": 1, "no": 0, "none": 0}
_WORD_NUMBER = regex(
    rf"(?i)\b(?=[tfsenzo])(?:({'|'.join(TENS)})[- ](?=one|two|three|four|five|six|seven|eight|nine))?"
    rf"({'|'.join(_NUMBER_WORDS)})\b(?![-'’/.])(?: (hundred|thousand|million|dozen)\b)?"
)
_WORD_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "dozen": 12}
_NEXT_WORD = regex(r" +([^\W\d]+)")
_PHRASE_BREAK = regex(r"[,，、] ?| and | vs\.? |\) | / ")
_ATTACHED = regex(r"[\W_]*(?:[a-z]+ +){0,3}\W*")
_DIFFSTAT = regex(r"\+\d+\W{1,4}[-−]\d+")
_NEW_SUBJECT = regex(r", and ")
_MAX_SIBLINGS, _MAX_LINES = 12, 200


class Context:
    """The tokens of any part of the answer."""

    def __init__(self, prose: Prose, question: str) -> None:
        self.prose = prose
        self.question = question
        self.values: list[Value] = []
        for line in prose.lines:
            if line.form != "fence":
                self.values += _values_in(prose, line)
        self._starts = [value.start for value in self.values]
        self._known: dict[tuple[int, int], Tokens] = {}

    def between(self, start: int, end: int) -> list[Value]:
        return self.values[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def tokens(self, start: int, end: int) -> Tokens:
        if (start, end) not in self._known:
            text = self.prose.plain[start:end]
            found = tokens(text, self.between(start, end))
            if self.prose.language is not ENGLISH:
                found |= stems(gloss(text, self.prose.language))
            self._known[start, end] = found
        return self._known[start, end]

    def of_line(self, line: Line) -> Tokens:
        start = line.clauses[-1].sentence[0] if line.form == "text" and line.clauses else line.start
        return self.tokens(start, line.end) | tokens(line.key) if line.key else self.tokens(start, line.end)

    def in_code(self, position: int) -> tuple[int, int] | None:
        index = bisect_right(self.prose.code, (position, len(self.prose.text))) - 1
        return self.prose.code[index] if index >= 0 and position < self.prose.code[index][1] else None

    def code_between(self, start: int, end: int) -> list[tuple[int, int]]:
        code = self.prose.code
        return code[bisect_left(code, (start, 0)) : bisect_left(code, (end, 0))]

    @cached_property
    def admits_failure(self) -> bool:
        return any(cues.TROUBLE.search(cues.NO_TROUBLE.sub("", clause.words)) for clause in self.prose.clauses)

    @cached_property
    def everywhere(self) -> Tokens:
        """The tokens of the whole answer and of the question."""
        spans = {clause.sentence for clause in self.prose.clauses}
        keys = (stems(line.key) for line in self.prose.lines if line.key)
        return self.asked.union(*(self.tokens(*span) for span in spans), *keys)

    @cached_property
    def asked(self) -> Tokens:
        return tokens(self.question[-400:])


@dataclass(eq=False)
class Mention:
    value: Value
    clause: Clause
    context: Context
    label: Tokens
    phrase: tuple[int, int]
    _rings: dict[int, Tokens] = field(default_factory=dict)

    @cached_property
    def before(self) -> str:
        return self.context.prose.plain[max(self.clause.start, self.value.start - 40) : self.value.start].lower()

    @cached_property
    def target(self) -> Target:
        """Of a number."""
        return Target(self.value, self.before[-24:], self.after, self.clause.column or self.clause.line.key)

    @cached_property
    def after(self) -> str:
        return self.context.prose.plain[self.value.end : min(self.clause.end, self.value.end + 40)].lower()

    @cached_property
    def mood(self) -> Mood:
        code = self.context.in_code(self.value.start)
        if code and cues.EXAMPLE_AHEAD.search(self.context.prose.plain[max(0, code[0] - 10) : code[0]]):
            return Mood.UNMEANT
        if self.clause.mood == Mood.ADVISED and self.clause.advice_from > self.value.start:
            return Mood.ASSERTED
        return self.clause.mood

    @property
    def is_word(self) -> bool:
        return self.value.shape == "number" and self.value.text[0].isalpha() and not self.value.text[-1].isdigit()

    @cached_property
    def said(self) -> dict[str, int]:
        """Each token of the context, with the nearest ring that holds it."""
        return {token: level for level in range(QUESTION, PARENT, -1) for token in self.ring(level)} | self.near

    @cached_property
    def words(self) -> Tokens:
        return frozenset(self.said)

    @cached_property
    def near(self) -> dict[str, int]:
        """As `said`, up to the line above it."""
        return {token: level for level in range(PARENT, LABEL - 1, -1) for token in self.ring(level)}

    def ring(self, level: int) -> Tokens:
        if level not in self._rings:
            ring, own = self._ring(level), self.value.keys
            self._rings[level] = ring if ring.isdisjoint(own) else ring.difference(own)
        return self._rings[level]

    def _ring(self, level: int) -> Tokens:
        context, line = self.context, self.clause.line
        if level == LABEL:
            return self.label
        if level == PHRASE:
            first_cell = line.clauses[0].sentence if line.form == "row" else self.phrase
            return context.tokens(*self.phrase) | context.tokens(*first_cell)
        if level == SENTENCE and line.form == "leaf":
            return frozenset().union(*map(context.of_line, self._same_record()))
        if level == SENTENCE:
            return context.tokens(line.start, line.end) if line.form == "row" else context.tokens(*self.clause.sentence)
        if level == PARENT:
            is_under = line.parent and (line.form != "text" or line.parent.form != "heading")
            return context.of_line(line.parent) if line.parent and is_under else frozenset()
        if level == LINE:
            return context.tokens(max(line.start, self.value.start - 400), self.clause.sentence[0])
        if level == SIBLINGS:
            return frozenset().union(*map(context.of_line, self._same_record()))
        if level == HEADINGS:
            found: Tokens = frozenset()
            while line.parent:
                line = line.parent
                found |= context.of_line(line)
            return found
        return context.asked

    def _same_record(self) -> list[Line]:
        """The lines under this one, and those beside it when they are `key: value` fields."""
        line = self.clause.line
        beside = line.parent.children if line.parent and len(line.parent.children) <= _MAX_SIBLINGS else []
        plain = self.context.prose.plain
        if not beside and line.form == "text":
            start, end = plain.rfind("\n\n", 0, line.start), plain.find("\n\n", line.end) % (len(plain) + 1)
            beside = [other for other in self.context.prose.lines[:_MAX_LINES] if start < other.start < end]
            beside = beside if len(beside) <= _MAX_SIBLINGS else []
        fields = [other for other in beside if other.form == "leaf" or ":" in plain[other.start : other.end][:40]]
        return [other for other in (*line.children[:_MAX_SIBLINGS], *fields) if other.form != "fence"]


def read_mentions(context: Context) -> list[Mention]:
    mentions = []
    for clause in context.prose.clauses:
        values = context.between(clause.start, clause.end)
        phrases = _phrases(context, clause, values) if values else []
        mentions += [_mention(context, clause, values, index, phrases) for index in range(len(values))]
    return mentions


def _mention(context: Context, clause: Clause, values: list[Value], index: int, edges: list[int]) -> Mention:
    prose, line, value = context.prose, clause.line, values[index]
    label = label_of(prose.plain, values, index, clause.start, clause.end)
    name = values[index - 1] if index and values[index - 1].shape in ("id", "path") else None
    if name and value.shape == "number" and _ATTACHED.fullmatch(prose.plain, name.end, value.start):
        label = label.union(name.keys)
    if (
        value.signed
        and not value.amounts[0].unit
        and _DIFFSTAT.search(prose.plain, max(0, value.start - 12), value.end + 12)
    ):
        label = stems("deletions" if value.amounts[0].value < 0 else "insertions")
    if line.form == "row":
        label |= tokens(clause.column)
        if len(line.columns) == 2 and clause is not line.clauses[0]:
            label |= context.tokens(*line.clauses[0].sentence)
    elif line.key:
        label |= stems(line.key)
    place = bisect_right(edges, value.start)
    return Mention(value, clause, context, label, (edges[place - 1], edges[min(place, len(edges) - 1)]))


def _phrases(context: Context, clause: Clause, values: list[Value]) -> list[int]:
    """Where the clause passes from one value's phrase to the next: the first break after each value."""
    edges = [clause.start]
    if "respectively" not in clause.words:
        measures = [value for value in values if value.shape in ("number", "time") or value.text[0] == "+"]
        for value, following in pairwise(measures):
            gap = _PHRASE_BREAK.search(context.prose.plain, value.end, following.start)
            edges += [gap.end()] if gap else []
    edges += [gap.end() for gap in _NEW_SUBJECT.finditer(context.prose.plain, clause.start, clause.end)]
    return [*sorted(set(edges)), clause.end]


def _values_in(prose: Prose, line: Line) -> list[Value]:
    text = prose.plain[line.start : line.end]
    values = scan(text, prose.language.decimal_comma)
    words = word_numbers(text) if prose.language is ENGLISH else []
    if words:
        apart = [w for w in words if not any(v.start <= w.start < v.end for v in values[:200])]
        values = sorted([*values, *apart], key=lambda value: value.start)
    for value in values:
        value.start += line.start
        value.end += line.start
    return values


def word_numbers(text: str) -> list[Value]:
    found = []
    for match in _WORD_NUMBER.finditer(text):
        tens, word, scale = (part and part.lower() for part in match.groups())
        number = (_NUMBER_WORDS.get(tens, 0) + _NUMBER_WORDS[word]) * _WORD_SCALES.get(scale, 1)
        following = _NEXT_WORD.match(text, match.end())
        units = units_named(following[1]) if following and len(following[1]) > 2 and number else ()
        end = following.end() if following and units else match.end()
        amounts = tuple(Amount(number, _WORD_SCALES.get(scale, 1), unit) for unit in units or (None,))
        found.append(Value("number", text[match.start() : end], match.start(), end, amounts))
    return found
