"""The section index of a long result: headings of markdown and of plain reports, JSON keys, and a log's errors."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from harness.guards.delivery.document import Document
from harness.guards.text.wording import places
from harness.guards.vocabulary.patterns import regex

MAX_SECTIONS = 20_000
"""Past this many headings and rules, the rest of the text has only landmarks."""
_LONGEST_TITLE = 100
_LANDMARKS = 20
_MAX_TROUBLES = 20
_MAX_KEYS, _MAX_KEY_DEPTH = 5_000, 3
_ENTRY_OVERHEAD = 8

_RULE = r"[-=~*_#^+─━═]"
_TITLE = r"[^\n]{1,120}"
_END = r"[ \t]*+(?=\n|\Z)"
_HEADING = regex(
    rf"\n(?:(?P<fence>```|~~~(?!~))[\w+-]*+{_END}"
    rf"|(?P<marked>#{{1,6}} {_TITLE}){_END}"
    rf"|[ \t]*+{_RULE}{{3,}}+(?:{_END}(?P<rule>)| ?(?P<ruled>[^\n]{{1,120}}?) ?{_RULE}{{3,}}+{_END})"
    rf"|(?:##\[group\]|::group::)(?P<group>{_TITLE})"
    rf"|(?<=\n\n)(?P<counted>[A-Z][A-Za-z]++(?: [A-Za-z]++){{0,3}}+ \d++(?:[.:/][^\n]{{0,60}}+)?){_END})"
)
_WORD = regex(r"[^\W\d_]")
_TROUBLES = ("ERROR", "FATAL", "CRITICAL", "FAILED", "Traceback", "panic:", "error:", "=error", '"error"', "WARN")
_OPENS_OBJECT = regex(r"\s*+(?=\{)")
_KEY = regex(r'\s*+,?\s*+"((?:[^"\\]++|\\.)*+)"\s*+:\s*+')
_CLOSE = regex(r"\s*+\}")
_SKIPPER = json.JSONDecoder(object_pairs_hook=len, parse_float=len, parse_int=len)
"""Finds the end of a value without building it."""

_Mark = tuple[int, str]


@dataclass(frozen=True, slots=True)
class Section:
    line: int
    title: str
    is_heading: bool = True
    """False for a line that only helps to find one's way: an error, or a landmark in a long stretch."""


def sections(document: Document) -> list[Section]:
    """In the order of their lines. The first line is always there."""
    text = document.text
    marks = sorted([*_keys(text), *_headings(text)])
    numbers = document.numbers_at(offset for offset, _ in marks)
    found: dict[int, Section] = {}
    for number, (_, title) in zip(numbers, marks, strict=True):
        before = f"{found[number].title}; " if number in found else ""
        found[number] = Section(number, _short(before + title))
    for number in [1, *_landmarks([1, *found, len(document.lines) + 1]), *document.numbers_at(_troubles(text))]:
        found.setdefault(number, Section(number, _short(document.lines[number - 1]), is_heading=False))
    return sorted(found.values(), key=lambda section: section.line)


def thinned(index: Sequence[Section], budget: int) -> list[Section]:
    """As many as fit the budget of characters. Titles that recur go first, since they tell no part from another."""
    if _size(index) <= budget:
        return list(index)
    counts = Counter(section.title for section in index)
    first = {section.title: section for section in reversed(index)}
    kept = [section for section in index if counts[section.title] < 3 or first[section.title] is section]
    if _size(kept) > budget:
        signs = [section for section in kept if not section.is_heading]
        signs = _spread(signs, budget // 2)
        kept = signs + _spread([section for section in kept if section.is_heading], budget - _size(signs))
    return sorted(kept, key=lambda section: section.line)


def _spread(index: list[Section], budget: int) -> list[Section]:
    step = max(1, _size(index) // max(budget, 1))
    while step < len(index) and _size(index[::step]) > budget:
        step += 1
    return index[::step]


def _size(index: Sequence[Section]) -> int:
    return sum(len(section.title) + _ENTRY_OVERHEAD for section in index)


def _short(title: str) -> str:
    title = " ".join(title.split())
    # A title that ended inside a number would show a value that the result does not hold.
    return title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE].rstrip('0123456789.,')}…"


def _headings(text: str) -> Iterator[_Mark]:
    # Every pattern starts at a line break, which the engine finds quickly. A match's start is the line's offset.
    padded = f"\n{text}"
    fenced, last = False, -1
    for match in islice(_HEADING.finditer(padded), MAX_SECTIONS):
        kind, offset = match.lastgroup or "", match.start()
        if kind == "fence":
            fenced = not fenced
        elif not fenced:
            offset, title = _underlined(text, offset) if kind == "rule" else (offset, match[kind])
            if offset > last and _WORD.search(title):
                last = offset
                yield offset, title


def _underlined(text: str, rule: int) -> _Mark:
    """The line above a rule, if it stands alone: the last row of a table does not."""
    lines = text[max(0, rule - 400) : rule].split("\n")[:-1]
    above, title = ["", "", *lines][-2:]
    if len(title) > 120 or any(map(str.isalnum, above)):
        return rule, ""
    return rule - len(title) - 1, title


def _keys(text: str) -> list[_Mark]:
    """The keys of one JSON object. A list, and records one to a line, are left to the landmarks."""
    marks: list[_Mark] = []
    # Data that breaks off keeps the keys that came before.
    with suppress(ValueError, RecursionError):
        if opening := _OPENS_OBJECT.match(text):
            end = _walk(text, opening.end(), (), marks)
            if text[end : end + 100].strip():
                return []
    return marks


def _walk(text: str, start: int, path: tuple[str, ...], marks: list[_Mark]) -> int:
    """Marks the keys of the object at `start`, and gives its end."""
    at = start + 1
    while not (close := _CLOSE.match(text, at)):
        key = _KEY.match(text, at)
        if key is None or len(marks) >= _MAX_KEYS:
            raise ValueError("no further key")
        inner = (*path, key[1])
        marks.append((key.start(1), ".".join(inner)))
        if text.startswith("{", key.end()) and len(inner) < _MAX_KEY_DEPTH:
            at = _walk(text, key.end(), inner, marks)
        else:
            _, at = _SKIPPER.raw_decode(text, key.end())
    return close.end()


def _landmarks(starts: Sequence[int]) -> Iterator[int]:
    """Evenly spaced lines in every long stretch without a heading. In a log they show the time."""
    step = max(starts[-1] // _LANDMARKS, 5)
    for start, end in pairwise(starts):
        yield from range(start + step, end - step // 2, step)


def _troubles(text: str) -> list[int]:
    found: list[int] = []
    for word in _TROUBLES:
        found += places(text, word, min(_MAX_TROUBLES // 2, _MAX_TROUBLES - len(found)))
    return sorted(found)
