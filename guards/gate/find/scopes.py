"""Parts of the record to judge a claim against: one numbered section of a long report, or all but some results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from itertools import islice

from harness.guards.delivery.document import document_of
from harness.guards.delivery.reading import index_of
from harness.guards.delivery.sections import Section
from harness.guards.gate.find.evidence import WHOLE
from harness.guards.gate.verdict import Claim, Location
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.vocabulary.patterns import regex

MAX_SECTIONS = 8
"""For one answer, since its values are judged again for each."""
_MIN_SIBLINGS = 3

_SENTENCE = regex(r"(?:[^\n.!?]++|[.!?](?!\s|$))++")
_NUMBERED = regex(r"\b([A-Za-z]{3,20}) (\d{1,6})\b(?![.,]\d)")
_PLACES_IT = regex(r"(?i)(?:^\W*|\b(?:at|in|for) (?:[a-z]+ )?)$")
"""Not "after step 17" or "until step 17", which speak of other steps."""
_VALUES = regex(r"[-+]?\d[\d.eE+-]*|\s+")
_NUMBER = regex(r"\d+(?:\.\d+)?")


class Scope:
    """The record with some results cut down to a part of their text. Each keeps its call and its origin."""

    def __init__(self, record: Record, texts: Mapping[Receipt, str]) -> None:
        self.parts = {whole: replace(whole, raw=text) for whole, text in texts.items()}
        self._wholes = {part: whole for whole, part in self.parts.items()}
        self.record = copy(record)
        self.record.receipts = [self.parts.get(receipt, receipt) for receipt in record.receipts]

    def holds(self, claim: Claim) -> bool:
        return claim.receipt in self._wholes

    def widened(self, claim: Claim) -> Claim:
        """The claim as it points into the whole record."""
        receipt = claim.receipt and self._wholes.get(claim.receipt, claim.receipt)
        return replace(claim, receipt=receipt, evidence=tuple(filter(None, map(self._in_whole, claim.evidence))))

    def _in_whole(self, at: Location) -> Location | None:
        if (whole := self._wholes.get(at.receipt)) is None:
            return at
        start = whole.text.find(at.whole)
        return Location(whole, start + at.start, start + at.end) if start >= 0 else None


def long_reports(record: Record) -> list[Receipt]:
    return [
        each for each in record.receipts if len(each.raw) > WHOLE and each.decoded.data is None and not each.is_note
    ]


def named_sections(answer: str, record: Record, reports: list[Receipt]) -> Iterator[tuple[list[range], Scope]]:
    """For each section, such as "step 17", the sentences that speak of it alone."""
    spans: defaultdict[tuple[str, str], list[range]] = defaultdict(list)
    for sentence in _SENTENCE.finditer(answer):
        found = list(_NUMBERED.finditer(sentence[0]))
        for named in found:
            is_alone = sum(other[1].lower() == named[1].lower() for other in found) == 1
            if is_alone and _PLACES_IT.search(sentence[0][max(0, named.start() - 40) : named.start()]):
                spans[named[1].lower(), named[2]].append(range(*sentence.span()))
    for name, ranges in islice(spans.items(), 4 * MAX_SECTIONS):
        if texts := {each: text for each in reports if (text := _section(each, *name))}:
            yield ranges, Scope(record, texts)


def heading_of(report: Receipt, word: str, number: str) -> Location | None:
    title = next((section.title for section, own in _siblings(report, word, number) if own == number), None)
    start = report.text.find(title) if title else -1
    return Location(report, start, start + len(title)) if title and start >= 0 else None


def same_line(excerpt: str, part: Receipt, answer: str) -> Location | None:
    """The section's line with the excerpt's words and other values, none of which the answer also gives."""
    heading, *lines = part.text.split("\n")
    label, theirs = _VALUES.sub("", excerpt), set(_NUMBER.findall(excerpt))
    told = set(_NUMBER.findall(answer)).difference(_NUMBER.findall(heading))
    for line in lines if label else ():
        if _VALUES.sub("", line) == label and told.isdisjoint(set(_NUMBER.findall(line)) - theirs):
            start = part.text.index(line.strip())
            return Location(part, start, start + len(line.strip()))
    return None


def _section(report: Receipt, word: str, number: str) -> str:
    """From the one heading with this word and number to the next with the word."""
    siblings = _siblings(report, word, number)
    places = [at for at, (_, own) in enumerate(siblings) if own == number]
    if len(places) != 1 or len(siblings) < _MIN_SIBLINGS:
        return ""
    start, *following = (section.line - 1 for section, _ in siblings[places[0] : places[0] + 2])
    text = "\n".join(document_of(report).lines[start : following[0] if following else None])
    return text if len(text) <= WHOLE else ""


def _siblings(report: Receipt, word: str, number: str) -> list[tuple[Section, str]]:
    """The headings that have this word and any number."""
    # Most answers name no heading, and this spares them the index.
    if not word.isalpha() or not any(f"{spelling} {number}" in report.text for spelling in (word[1:], word.upper())):
        return []
    return report.reading(_numbered_headings).get(word, [])


def _numbered_headings(report: Receipt) -> dict[str, list[tuple[Section, str]]]:
    by_word: dict[str, list[tuple[Section, str]]] = {}
    for section in index_of(report):
        if section.is_heading and (found := _NUMBERED.search(section.title)):
            by_word.setdefault(found[1].lower(), []).append((section, found[2]))
    return by_word
