"""Find quoted text in the record, and widen it to the record or line that it is part of."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice

from harness.guards.citations.block import RefusedError
from harness.guards.gate.verdict import Location, Part
from harness.guards.receipts.provenance import Changes, authored_text
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.text.values import Value, scan, tokens
from harness.guards.vocabulary.operations import ECHO_PROGRAMS
from harness.guards.vocabulary.patterns import regex

MAX_PLACES = 30
"""How many occurrences of one quote are looked at, the newest results first."""
_REACH = 600
"""How far a quote is widened to each side."""
WORD = regex(r"[^\W_]+")
_IGNORED = regex(r"\\+u([0-9a-fA-F]{4})|(?:\s|\\++[nrt]?)+")
_FIELD_LINE = regex(r"[ \t]*[\w .()/-]{1,40}[:=]")
_MORE_FIELDS = regex(r"(?:\n[ \t]*\w[\w .()/-]{0,40}[:=].*)+")
_ID_KEY = regex(r"(?:(?<![A-Za-z])(?:id|ID)|Id)\W{1,6}$")
_OPENS_ITEM = regex(r"[ \t]*(?:[-*•]|\d+[.)]) ")
_KEY_BEFORE = regex(r"""["']([^"'\n]{1,60})["']\s*:\s*[\["']*$""")
_KEY_OF_VALUE = regex(r"""["']([^"'\n]{1,60})["']\s*:\s*\[?(?:["'][^"'\n]*)?$""")


def squeezed(text: str) -> str:
    """Without space and JSON escapes, which models do not copy faithfully."""
    return _IGNORED.sub(_kept, text) if "\\" in text else "".join(text.split())


def _kept(ignored: re.Match[str]) -> str:
    return chr(int(ignored[1], 16)).strip() if ignored[1] else ""


class Text:
    """A text in which to look for quotes."""

    def __init__(self, whole: str) -> None:
        self.whole = whole
        self._squeezed = squeezed(whole)

    def spans(self, quote: str) -> Iterator[tuple[int, int]]:
        wanted = squeezed(quote)
        start = self._squeezed.find(wanted) if wanted else -1
        while start >= 0:
            yield self._offset(start), self._offset(start + len(wanted) - 1) + 1
            start = self._squeezed.find(wanted, start + len(wanted))

    def _offset(self, place: int) -> int:
        starts, shifts = self._gaps
        return place + shifts[bisect_right(starts, place) - 1]

    @cached_property
    def _gaps(self) -> tuple[list[int], list[int]]:
        """From each of these places on in the squeezed text, so many characters are missing."""
        starts, shifts = [0], [0]
        for gap in _IGNORED.finditer(self.whole):
            starts.append(gap.start() - shifts[-1])
            shifts.append(shifts[-1] + len(gap[0]) - len(_kept(gap)))
        return starts, shifts


@dataclass(frozen=True)
class Source:
    """One occurrence of a quote, at `whole[start:end]`."""

    whole: str
    start: int
    end: int
    receipt: Receipt | None = None
    """None in a prompt or a user's message."""
    part: Part = "text"

    @classmethod
    def at(cls, place: Location) -> Source:
        return cls(place.whole, place.start, place.end, place.receipt, place.part)

    @classmethod
    def of_call(cls, call: Receipt) -> Source:
        return cls(call.args_text, 0, min(len(call.args_text), _REACH), call, "args_text")

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    def values(self) -> Iterator[tuple[Value, Source]]:
        """Read in their own surroundings, so that a quote cannot cut 86 out of 186."""
        start, end = self._line
        for value in scan(self.whole[start:end]):
            first, last = start + value.start, start + value.end
            outside = self.whole[first : max(first, self.start)] + self.whole[min(last, self.end) : last]
            if first < self.end and last > self.start and not any(map(str.isdigit, outside)):
                yield value, replace(self, start=first, end=last)

    @property
    def key(self) -> str:
        found = _KEY_OF_VALUE.search(self.whole, max(self._line[0], self.start - 120), self.start)
        return found[1] if found else ""

    @property
    def label(self) -> frozenset[str]:
        """The words that name it: its key, or else those of its line."""
        start, end = self._line
        return tokens(self.key or f"{self.whole[start : self.start]} {self.whole[self.end : end]}")

    @property
    def is_id(self) -> bool:
        return bool(_ID_KEY.search(self.whole, max(0, self.start - 20), self.start))

    @property
    def column(self) -> tuple[int, int]:
        """How many values stand before and after it in its line."""
        start, end = self._line
        return len(scan(self.whole[start : self.start])), len(scan(self.whole[self.end : end]))

    @cached_property
    def record(self) -> tuple[int, int]:
        """The JSON object, run of `key: value` lines or single line that holds it."""
        opening, closing = self._brace(-1), self._brace(1)
        if opening is not None and closing is not None:
            key = _KEY_BEFORE.search(self.whole, max(0, opening - 80), opening)
            if key and self.whole.count(f"{key[0]}{{", max(0, opening - 4 * _REACH), closing + 4 * _REACH) > 1:
                # A key that recurs, such as `prices`, is a field of the record around it.
                return replace(self, start=key.start(), end=closing + 1).record
            return key.start() if key else opening, closing + 1
        start, end = self._line
        if not _FIELD_LINE.match(self.whole, start):
            return start, end
        end = below.end() if (below := _MORE_FIELDS.match(self.whole, end, end + _REACH)) else end
        while start > max(0, self.start - _REACH) and not _OPENS_ITEM.match(self.whole, start):
            above = self.whole.rfind("\n", 0, start - 1) + 1
            if not self.whole[above:start].strip():
                break
            start = above
            if not _FIELD_LINE.match(self.whole, start):
                break
        return start, end

    @property
    def owner(self) -> frozenset[str]:
        """The words of its record, and of the call, which may name a subject that the result omits."""
        asked = f"{self.receipt.call.name} {self.receipt.args_text[:_REACH]}" if self.receipt else ""
        return tokens(self.whole[slice(*self.record)]) | tokens(asked)

    @property
    def _line(self) -> tuple[int, int]:
        first, last = max(0, self.start - _REACH), min(self.end + _REACH, len(self.whole))
        end = self.whole.find("\n", self.end, last)
        return self.whole.rfind("\n", first, self.start) + 1 or first, last if end < 0 else end

    def _brace(self, step: int) -> int | None:
        origin, depth = self.start - 1 if step < 0 else self.end, 0
        for place in range(origin, min(max(origin + step * 2 * _REACH, -1), len(self.whole)), step):
            depth += {"{": step, "}": -step}.get(self.whole[place], 0)
            if depth < 0:
                return place
        return None


class Sources:
    """All that may be quoted."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._text = cache(Text)
        self._authored = cache(partial(authored_text, changes=Changes(record.receipts)))

    def quoted(self, quote: str) -> list[Source]:
        """In results and prompts. The agent's own text and failed calls are among them: see `is_own`."""
        found = (source for receipt in reversed(self.record.receipts) for source in self.in_result(quote, receipt))
        prompts = (*reversed(self.record.user_texts), *self.record.prompts)
        given = (Source(text, *span) for text in prompts for span in self._text(text).spans(quote))
        return [*islice(found, MAX_PLACES), *islice(given, MAX_PLACES)]

    def usable(self, quote: str, calls: Sequence[Receipt], edits: Sequence[Receipt] = ()) -> list[Source]:
        """The places of a quote that may count. The agent's own text does only in these calls and edits."""
        found = [source for call in calls[:20] for source in self.in_result(quote, call)] or self.quoted(quote)
        written = self.in_arguments(quote) or [Source.of_call(call) for call in holding(quote, calls[:20])]
        if not found and not written:
            raise RefusedError(f'no result or prompt holds "{quote:.80}"; copy it exactly')
        usable = [source for source in found if not self.is_own(source)]
        usable += [source for source in written if source.receipt in calls or source.receipt in edits]
        if not usable:
            raise RefusedError(f'"{quote:.80}" is your own text, which shows only that you wrote it')
        if sound := [source for source in usable if source.receipt is None or worked(source.receipt)]:
            return sound
        raise RefusedError(f'"{quote:.80}" comes from a call that did not succeed')

    def in_result(self, quote: str, receipt: Receipt) -> list[Source]:
        return self._in(quote, receipt, "text") or self._in(quote, receipt, "raw")

    def in_arguments(self, quote: str) -> list[Source]:
        receipts = reversed(self.record.receipts)
        return list(islice((each for one in receipts for each in self._in(quote, one, "args_text")), MAX_PLACES))

    def calls(self, text: str) -> list[Receipt]:
        """The calls whose name and arguments hold each word of the text, the newest first."""
        words = WORD.findall(text.lower())
        return [receipt for receipt in reversed(self.record.receipts) if words and _holds(receipt, words)]

    def is_own(self, source: Source) -> bool:
        """The agent wrote it, and the result only hands it back."""
        if source.receipt is None or source.part == "args_text":
            return source.receipt is not None
        authored = self._text(self._authored(source.receipt))
        neighbours = (
            authored.whole[max(0, start - 1) : start] + authored.whole[end : end + 1]
            for start, end in authored.spans(source.text)
        )
        return any(not any(map(str.isdigit, around)) for around in neighbours)

    def _in(self, quote: str, receipt: Receipt, part: Part) -> list[Source]:
        whole = getattr(receipt, part)
        return [Source(whole, *span, receipt, part) for span in islice(self._text(whole).spans(quote), MAX_PLACES)]


def evidence_in(sources: Sequence[Source]) -> tuple[Location, ...]:
    """Those that stand in a call or its result."""
    return tuple(Location(each.receipt, each.start, each.end, each.part) for each in sources if each.receipt)


def call_text(receipt: Receipt) -> str:
    """The call as a model sees it."""
    return f"{receipt.call.name} {json.dumps(dict(receipt.args), ensure_ascii=False, default=str)}"


def holding(quote: str, calls: Sequence[Receipt]) -> list[Receipt]:
    wanted = squeezed(quote)
    return [call for call in calls if wanted and wanted in squeezed(f"{call_text(call)} {call.args_text}")]


def _holds(receipt: Receipt, words: list[str]) -> bool:
    asked = f"{call_text(receipt)[:2000]} {receipt.args_text}"
    return set(WORD.findall(asked.lower())).issuperset(words)


def worked(receipt: Receipt) -> bool:
    return not (receipt.result.failed or receipt.result.is_error)


def only_prints(receipt: Receipt) -> bool:
    steps = receipt.script.steps
    return receipt.is_note or bool(steps and not receipt.changes and all(s.program in ECHO_PROGRAMS for s in steps))
