"""Finds where in a receipt the evidence for a claim stands.

A verdict keeps an excerpt and no offsets. So the excerpt is found first, and then the claimed value inside it.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import islice

from harness.guards.gate.read.amounts import as_unit
from harness.guards.gate.read.mentions import word_numbers
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.text.moments import shows
from harness.guards.text.values import Amount, Value, scan
from harness.page.passages import Span

_MAX_PLACES = 500
_MAX_LINES = 40
_MAX_SCANNED = 20_000
_NEAR = 120
_SHORTEST_PREFIX = 6
_WORD_OR_BREAK = re.compile(r"[^\W_]{2,}|[,;\n]")
_FIELD = re.compile(r"(?s)(?:(?P<name>[^\n]*?): )?(?P<value>.+?)(?: \((?P<record>.{1,60})\))?")
_FIELD_VALUE = re.compile(r"""\\*["']?\s*[:=]\s*\\*["']?([^\s,"'\\}\])]*)""")


def evidence(claim: Claim, answer: str, text: str) -> list[Span]:
    """The places in `text` that decided the claim. None where no single place did, as for a count."""
    before = answer[max(0, claim.start - _NEAR) : claim.start].rpartition("\n")[2]
    after = answer[claim.end : claim.end + _NEAR].partition("\n")[0]
    search = _Search(text, _closeness(before, after))
    quoted = search.excerpt(claim.excerpt.strip())
    if claim.status in (Status.CONTRADICTED, Status.STALE, Status.UNSUPPORTED):
        return quoted
    if claim.status is Status.DERIVED:
        return []
    if claim.kind is Kind.ACTION:
        return search.literal(claim.text, quoted or [(0, len(text))]) or quoted
    regions = quoted or [(0, len(text))]
    return (
        search.literal(claim.text, regions)
        or search.respelled(claim.text, regions)
        or quoted
        or search.lines(claim.text)
    )


def _closeness(before: str, after: str) -> dict[str, float]:
    """The words around a place, each weighed by how close it stands. A comma or a line break adds distance."""
    weights: dict[str, float] = {}
    for words in (_WORD_OR_BREAK.findall(before.lower())[::-1], _WORD_OR_BREAK.findall(after.lower())):
        for distance, word in enumerate(words, 1):
            if len(word) > 1:
                weights[word] = max(weights.get(word, 0), 1 / distance)
    return weights


class _Search:
    def __init__(self, text: str, context: dict[str, float]) -> None:
        self.text = text
        self.context = context

    def excerpt(self, excerpt: str) -> list[Span]:
        if not excerpt:
            return []
        whole = list(self._places(excerpt, (0, len(self.text))))
        # A long excerpt may have been cut in the middle of a word.
        best = self._best([span for span in whole if self._stands_alone(span)])
        return best or self._field(excerpt) or self._best(whole) or self.lines(excerpt)

    def lines(self, quoted: str) -> list[Span]:
        """Each line on its own: line numbers or other lines may stand between them."""
        spans, position = [], 0
        for line in islice(filter(None, (line.strip(" \t\r`") for line in quoted.split("\n"))), _MAX_LINES):
            start = self.text.find(line, position)
            if start >= 0 and self._stands_alone((start, start + len(line))):
                position = start + len(line)
                spans.append((start, position))
        return spans

    def literal(self, claimed: str, regions: Sequence[Span]) -> list[Span]:
        claimed = claimed.strip("`\"'“”*")
        places = [span for region in regions for span in self._places(claimed, region)] if claimed else []
        alone = [span for span in places if self._stands_alone(span)]
        is_prefix = len(claimed) >= _SHORTEST_PREFIX and any(map(str.isalpha, claimed))
        return self._best(alone or (places if is_prefix else []))

    def respelled(self, claimed: str, regions: Sequence[Span]) -> list[Span]:
        """The same value in other digits, units or words."""
        wanted = [*scan(claimed), *scan(claimed, decimal_comma=True), *word_numbers(claimed)]
        return self._best(
            [
                (start + value.start, start + value.end)
                for start, end in (regions if wanted else ())
                for value in scan(self.text[start : min(end, start + _MAX_SCANNED)])
                if any(_agree(ours, value) for ours in wanted)
            ]
        )

    def _field(self, excerpt: str) -> list[Span]:
        """Structured data is quoted as `name: value (the first value of its record)`."""
        field = _FIELD.fullmatch(excerpt)
        if field is None:
            return []
        records = self._places(field["record"], (0, len(self.text))) if field["record"] else ()
        starts = [span[0] for span in records if self._stands_alone(span)]
        region = (starts[0] if starts else 0, len(self.text))
        names = self._places(field["name"], region) if field["name"] else ()
        named = [found.span(1) for _, end in names if (found := _FIELD_VALUE.match(self.text, end))]
        places = [span for start, end in named if (span := self._value_at(start, end, field["value"]))]
        places = places or [span for span in self._places(field["value"], region) if self._stands_alone(span)]
        if starts and places:
            return [min(places, key=lambda span: span[0] - starts[bisect(starts, span[0]) - 1])]
        return self._best(places)

    def _value_at(self, start: int, end: int, value: str) -> Span | None:
        span = (start, start + len(value))
        if self.text.startswith(value, start) and self._stands_alone(span):
            return span
        try:
            # Parsing has turned 19.90 into 19.9.
            return (start, end) if float(self.text[start:end]) == float(value) else None
        except ValueError:
            return None

    def _places(self, wanted: str, region: Span) -> Iterator[Span]:
        start = self.text.find(wanted, *region)
        for _ in range(_MAX_PLACES):
            if start < 0:
                return
            yield start, start + len(wanted)
            start = self.text.find(wanted, start + 1, region[1])

    def _stands_alone(self, span: Span) -> bool:
        """12 does not, in 3120 or in 0.12."""
        start, end = span
        edges = (self.text[max(0, start - 2) : start + 1][::-1], self.text[end - 1 : end + 2])
        return not any(re.match(r"[A-Za-z]{2}|\d\d|\d[.,]\d", edge) for edge in edges)

    def _best(self, places: Sequence[Span]) -> list[Span]:
        """The place that stands among the same words as the claim."""
        return [max(places, key=self._likeness)] if len(places) > 1 else list(places)

    def _likeness(self, span: Span) -> float:
        start, end = span
        after = self.text[end : end + _NEAR].partition("\n")[0]
        around = _closeness(self.text[max(0, start - _NEAR) : start], after)
        return sum(weight * self.context.get(word, 0) for word, weight in around.items())


def _agree(claimed: Value, shown: Value) -> bool:
    return (
        any(_rounds_to(theirs, ours) for ours in claimed.amounts for theirs in shown.amounts)
        or any(shows(theirs, ours) for ours in claimed.moments for theirs in shown.moments)
        or claimed.text.lower() == shown.text.lower()
    )


def _rounds_to(shown: Amount, claimed: Amount) -> bool:
    readings = as_unit(shown.value, shown.unit, None, claimed.unit)
    return any(abs(abs(reading) - abs(claimed.value)) <= claimed.step * 0.500001 for reading in readings)
