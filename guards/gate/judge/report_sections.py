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
from harness.guards.delivery.sections import Section
from harness.guards.gate.find.evidence import WHOLE
from harness.guards.gate.judge.rulings import shown_by
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.vocabulary.patterns import regex

MAX_CHAPTERS = 8
"""For one answer, since each is judged again."""
_MIN_SIBLINGS = 3

_SENTENCE = regex(r"(?:[^\n.!?]++|[.!?](?!\s|$))++")
_NUMBERED = regex(r"\b([A-Za-z]{3,20}) (\d{1,6})\b(?![.,]\d)")
_PLACES_IT = regex(r"(?i)(?:^\W*|\b(?:at|in|for) (?:[a-z]+ )?)$")
"""Not "after step 17" or "until step 17", which speak of other steps."""
_VALUES = regex(r"[-+]?\d[\d.eE+-]*|\s+")

_Name = tuple[str, str]


def held_to_chapters(
    claims: list[Claim], answer: str, record: Record, judge: Callable[[Record], Iterable[Claim]]
) -> list[Claim]:
    reports = [r for r in record.receipts if len(r.raw) > WHOLE and r.decoded.data is None]
    if not reports:
        return claims
    claims = [_as_heading(claim, answer, reports) for claim in claims]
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


def _as_heading(claim: Claim, answer: str, reports: list[Receipt]) -> Claim:
    """The 17 of "step 17" stands in so many lines that the search for it may never reach the heading."""
    if claim.status != Status.UNSUPPORTED or not claim.text.isdigit():
        return claim
    words = answer[max(0, claim.start - 21) : claim.start].split()
    name = ("".join(words[-1:]).lstrip("(*_").lower(), claim.text)
    for report in reversed(reports):
        if heading := next((section for section, number in _siblings(report, name) if number == claim.text), None):
            return shown_by(report, heading.title).claim(answer, claim.start, claim.end, claim.kind)
    return claim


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
    siblings = _siblings(report, name)
    places = [at for at, (_, number) in enumerate(siblings) if number == name[1]]
    if len(places) != 1 or len(siblings) < _MIN_SIBLINGS:
        return ""
    start, *following = (section.line - 1 for section, _ in siblings[places[0] : places[0] + 2])
    text = "\n".join(document_of(report).lines[start : following[0] if following else None])
    return text if len(text) <= WHOLE else ""


def _siblings(report: Receipt, name: _Name) -> list[tuple[Section, str]]:
    """The headings that have this word and any number."""
    word, number = name
    # Most answers name no heading, and this spares them the index.
    if not word.isalpha() or not any(f"{spelling} {number}" in report.text for spelling in (word[1:], word.upper())):
        return []
    if "chapters" not in report.memo:
        by_word = report.memo["chapters"] = {}
        for section in index_of(report):
            if section.is_heading and (found := _NUMBERED.search(section.title)):
                by_word.setdefault(found[1].lower(), []).append((section, found[2]))
    return list(report.memo["chapters"].get(word, ()))
