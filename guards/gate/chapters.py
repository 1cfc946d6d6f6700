"""Judge a sentence about one numbered part of a long report, such as "step 17", against that part.

Of a long result the gate otherwise sees single lines, so one step's value would pass for any other's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import islice

from harness.guards.delivery.document import document_of
from harness.guards.delivery.reading import index_of
from harness.guards.gate.evidence import WHOLE
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.receipts import Receipt
from harness.guards.record import Record

MAX_CHAPTERS = 8
"""For one answer, since each is judged again."""
_MIN_SIBLINGS = 3

_SENTENCE = re.compile(r"(?:[^\n.!?]++|[.!?](?!\s|$))++")
_NUMBERED = re.compile(r"\b([A-Za-z]{3,20}) (\d{1,6})\b(?![.,]\d)")
_PLACES_IT = re.compile(r"(?i)(?:^\W*|\b(?:at|in|for) (?:[a-z]+ )?)$")
"""Not "after step 17" or "until step 17", which speak of other steps."""
_VALUES = re.compile(r"[-+]?\d[\d.eE+-]*|\s+")

_Name = tuple[str, str]


def held_to_chapters(
    claims: list[Claim], answer: str, record: Record, judge: Callable[[Record], Iterable[Claim]]
) -> list[Claim]:
    reports = [r for r in record.receipts if len(r.raw) > WHOLE and r.decoded.data is None]
    if not reports:
        return claims
    judged = {(claim.start, claim.end, claim.kind): claim for claim in claims}
    for spans, parts in islice(_named_parts(answer, reports), MAX_CHAPTERS):
        narrowed = copy(record)
        narrowed.receipts = [parts.get(receipt, receipt) for receipt in record.receipts]
        wholes = {part: whole for whole, part in parts.items()}
        for near in judge(narrowed):
            far = judged.get((near.start, near.end, Kind.NUMBER))
            if far and near.kind == Kind.NUMBER and any(far.start in span for span in spans):
                if near.status == Status.VERIFIED and near.receipt in wholes:
                    judged[far.start, far.end, far.kind] = replace(near, receipt=wholes[near.receipt])
                elif not near.ok and far.status == Status.VERIFIED and far.receipt in parts:
                    judged[far.start, far.end, far.kind] = _against(far, parts[far.receipt], answer)
    return [judged[claim.start, claim.end, claim.kind] if claim.kind == Kind.NUMBER else claim for claim in claims]


def _against(claim: Claim, part: Receipt, answer: str) -> Claim:
    """Contradicted if the part has the same line with other values, none of which the answer also gives."""
    heading, *lines = part.text.split("\n")
    label, theirs = _VALUES.sub("", claim.excerpt), _numbers(claim.excerpt)
    for line in lines if label else ():
        if _VALUES.sub("", line) == label and (_numbers(line) - theirs).isdisjoint(
            _numbers(answer) - _numbers(heading)
        ):
            excerpt = " ".join(line.split())
            reason = f'that value belongs to another part of the result; "{heading.strip()}" shows: {excerpt}'
            return replace(claim, status=Status.CONTRADICTED, reason=reason, excerpt=excerpt)
    return claim


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", text))


def _named_parts(answer: str, reports: list[Receipt]) -> Iterator[tuple[list[range], dict[Receipt, Receipt]]]:
    """For each part, the sentences that speak of it alone, and the part of each report that has it."""
    spans: defaultdict[_Name, list[range]] = defaultdict(list)
    for sentence in _SENTENCE.finditer(answer):
        found = list(_NUMBERED.finditer(sentence[0]))
        for named in found:
            is_alone = sum(other[1].lower() == named[1].lower() for other in found) == 1
            if is_alone and _PLACES_IT.search(sentence[0][max(0, named.start() - 40) : named.start()]):
                spans[named[1].lower(), named[2]].append(range(*sentence.span()))
    for name, ranges in islice(spans.items(), 4 * MAX_CHAPTERS):
        parts = {each: replace(each, raw=text, memo={}) for each in reports if (text := _part(each, name))}
        if parts:
            yield ranges, parts


def _part(report: Receipt, name: _Name) -> str:
    """From the one heading with this word and number to the next with the word."""
    word, number = name
    # Most answers name no heading, and this spares them the index.
    if not any(f"{spelling} {number}" in report.text for spelling in (word[1:], word.upper())):
        return ""
    numbered = ((section, _NUMBERED.search(section.title)) for section in index_of(report) if section.is_heading)
    siblings = [(section.line, found[2]) for section, found in numbered if found and found[1].lower() == word]
    places = [at for at, (_, own) in enumerate(siblings) if own == number]
    if len(places) != 1 or len(siblings) < _MIN_SIBLINGS:
        return ""
    start, *following = (line - 1 for line, _ in siblings[places[0] : places[0] + 2])
    text = "\n".join(document_of(report).lines[start : following[0] if following else None])
    return text if len(text) <= WHOLE else ""
