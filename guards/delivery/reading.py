"""The two tools by which a model reads on in a result that it got in part. All that they return is bounded."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.guards.delivery.document import Document, document_of, numbered, squeeze
from harness.guards.delivery.sections import Section, sections
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.tags import tagged

READ = "read_long_result"
SEARCH = "search_long_result"

MAX_READ = 20_000
"""Characters in one reply of either tool."""
MAX_HITS = 40
MAX_PATTERN = 200
MAX_CONTEXT = 50
_MAX_ALTERNATIVES = 8
_HEADINGS_BACK = 12

_RESULT = {"type": "integer", "description": "The number of the long result, from its note."}
_DESCRIPTIONS = {
    READ: "Read a range of lines of a tool result that was too long to show whole.",
    SEARCH: "Find the lines that hold a text in a tool result that was too long to show whole.",
}
_PARAMETERS: dict[str, dict[str, Any]] = {
    READ: {
        "result": _RESULT,
        "start": {"type": "integer", "description": "The first line, from 1."},
        "end": {"type": "integer", "description": "The last line."},
    },
    SEARCH: {
        "result": _RESULT,
        "text": {"type": "string", "description": "Plain text, in any case. Only | (or) and .* (a gap) are special."},
        "start": {"type": "integer", "description": "Search from this line on."},
        "after": {"type": "integer", "description": f"Lines to show after each match, {MAX_CONTEXT} at most."},
    },
}
_REQUIRED = {READ: ["result", "start", "end"], SEARCH: ["result", "text"]}


@dataclass(frozen=True)
class ReadingTool:
    """Call it with the model's arguments. A bad request gets an error as text, which the model can act on."""

    name: str
    _receipts: Callable[[], Sequence[Receipt]]

    @property
    def schema(self) -> dict[str, Any]:
        """In OpenAI's chat format."""
        properties = {name: dict(kind) for name, kind in _PARAMETERS[self.name].items()}
        parameters = {"type": "object", "properties": properties, "required": list(_REQUIRED[self.name])}
        function = {"name": self.name, "description": _DESCRIPTIONS[self.name], "parameters": parameters}
        return {"type": "function", "function": function}

    def __call__(self, /, **args: object) -> str:
        try:
            receipt = source_of(args, self._receipts())
            start = _whole(args, "start", 1)
            if self.name == READ:
                return read(document_of(receipt), start, _whole(args, "end"))
            return search(document_of(receipt), index_of(receipt), args.get("text"), start, _whole(args, "after", 0))
        except ValueError as error:
            return tagged(f"Error: {error}.")


def is_excerpt(receipt: Receipt) -> bool:
    return receipt.call.name in (READ, SEARCH) and receipt.shown is not None


def source_of(args: Mapping[str, object], receipts: Sequence[Receipt]) -> Receipt:
    """The long result that a request names."""
    kept = {r.index + 1: r for r in receipts if r.shown is not None and not is_excerpt(r)}
    if (number := _whole(args, "result")) not in kept:
        known = ", ".join(map(str, list(kept)[-10:])) or "none"
        raise ValueError(f"there is no long result {number}. Long results: {known}")
    return kept[number]


def index_of(receipt: Receipt) -> list[Section]:
    return receipt.reading(_index)


def _index(receipt: Receipt) -> list[Section]:
    return sections(document_of(receipt))


def read(document: Document, start: int, end: int) -> str:
    _check_start(document, start)
    if end < start:
        raise ValueError(f"end ({end}) comes before start ({start})")
    end = min(end, len(document.lines))
    lines = document.fitting(range(start, end + 1), MAX_READ)
    if start + len(lines) <= end:
        lines.append(tagged(f"That is all that fits one reply. Go on with start={start + len(lines)}."))
    return "\n".join(lines)


def search(document: Document, index: Sequence[Section], text: object, start: int = 1, after: int = 0) -> str:
    """Matching lines under their headings. The text is never run as a regular expression, so time stays linear."""
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_PATTERN:
        raise ValueError(f"text must be 1 to {MAX_PATTERN} characters to look for")
    _check_start(document, start)
    attempts = (list(_hits(document, reading, start)) for reading in _readings(text))
    hits = next(filter(None, attempts), [])
    if not hits:
        return tagged("No line matches. The text is not a regular expression: try one or two plain words.")
    headings = [section for section in index if section.is_heading]
    counts = Counter(section.title for section in headings)
    shown: dict[int, str] = {}
    size = count = 0
    for hit in hits[:MAX_HITS]:
        last = min(hit + max(min(after, MAX_CONTEXT), int(hit in document.continued)), len(document.lines))
        above = _above(headings, counts, hit)
        lines = {each.line: numbered(each.line, each.title) for each in above if each.line not in shown}
        lines |= enumerate(document.fitting(range(hit, last + 1), MAX_READ - 1_000), hit)
        size += sum(len(line) + 1 for number, line in lines.items() if shown.get(number) != line)
        if size > MAX_READ and count:
            break
        shown |= lines
        count += 1
    found = [line for _, line in sorted(shown.items())]
    if count < len(hits):
        found.append(tagged(f"Shown: {count} of {len(hits):,} matches. Go on with start={hits[count]}."))
    return "\n".join(found)


def _above(headings: Sequence[Section], counts: Counter[str], line: int) -> list[Section]:
    """The nearest heading and, since every step may have a "Summary", the nearest whose title does not recur."""
    at = bisect_right(headings, line, key=lambda section: section.line)
    before = headings[max(0, at - _HEADINGS_BACK) : at]
    return [*[section for section in before if counts[section.title] == 1][-1:], *before[-1:]]


def _readings(text: str) -> Iterator[list[list[str]]]:
    """The text as it stands, then what a model means that writes a pattern anyway: alternatives of ordered pieces."""
    yield [[squeeze(text)]]
    for pattern in dict.fromkeys(re.sub(r"\\s[+*]?", space, text) for space in (" ", ".*")):
        alternatives = pattern.replace("\\b", "").replace("\\", "").split("|")[:_MAX_ALTERNATIVES]
        pieces = (re.split(r"\.[*+]\??", each.strip("^$")) for each in alternatives)
        reading = [kept for each in pieces if (kept := [squeeze(piece) for piece in each if piece.strip()])]
        if reading != [[squeeze(text)]]:
            yield reading


def _hits(document: Document, alternatives: Sequence[Sequence[str]], start: int) -> Iterator[int]:
    lines = document.lines
    for number, line in enumerate(document.squeezed[start - 1 :], start):
        # A match may run over a fold. It belongs to the piece in which it starts.
        joined = squeeze(lines[number - 1] + lines[number][:MAX_PATTERN]) if number in document.continued else line
        for pieces in alternatives:
            if 0 <= joined.find(pieces[0]) < len(line) and _in_order(joined, pieces):
                yield number
                break


def _in_order(line: str, pieces: Sequence[str]) -> bool:
    at = 0
    for piece in pieces:
        if (at := line.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _check_start(document: Document, start: int) -> None:
    if not 1 <= start <= len(document.lines):
        raise ValueError(f"start must be a line from 1 to {len(document.lines)}, not {start}")


def _whole(args: Mapping[str, object], name: str, default: int | None = None) -> int:
    value = default if args.get(name) is None else args[name]
    if not (number := re.fullmatch(r"(\d{1,12})(?:\.0)?", str(value).strip())):
        raise ValueError(f"{name} must be a whole number, not {value!r:.40}")
    return int(number[1])
