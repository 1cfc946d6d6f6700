"""A finding in its sentence: what it speaks of, and whose value it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from harness.guards.citations.formulas import Formula
from harness.guards.citations.sources import Source, Text
from harness.guards.gate.read.prose import Clause, Prose
from harness.guards.gate.verdict import Claim, Status
from harness.guards.text.moments import Moment
from harness.guards.text.values import Value, scan, tokens
from harness.guards.vocabulary.words import stems, vocabulary

_LEAD_IN = 30
_WORKING = vocabulary(
    """
    total sum come together combined both overall altogether plus minus including difference more less fewer extra
    additional remaining left net after before later earlier ago until between change rise rose drop fell up down
    increase decrease average mean each per times share rate ratio percent discount save saving refund about roughly
    """
)


@dataclass(frozen=True)
class Statement:
    finding: Claim
    prose: Prose
    question: str

    @cached_property
    def clause(self) -> Clause | None:
        return next((clause for clause in self.prose.clauses if clause.end > self.finding.start), None)

    @property
    def sentence(self) -> str:
        start, end = self.clause.sentence if self.clause else (self.finding.start, self.finding.end)
        return self.prose.plain[min(start, self.finding.start) : max(end, self.finding.end)]

    @property
    def words(self) -> str:
        """Its clause in lower-case English."""
        return self.clause.words if self.clause else self.finding.text.lower()

    @property
    def before(self) -> str:
        return self.prose.plain[max(0, self.finding.start - _LEAD_IN) : self.finding.start].lower().rstrip("$€£¥₩ ")

    @property
    def after(self) -> str:
        return self.prose.plain[self.finding.end : self.finding.end + _LEAD_IN].lower()

    @cached_property
    def values(self) -> list[Value]:
        """Those within the finding. A number has each reading of its separators."""
        start, end = self.finding.start, self.finding.end
        first = self.prose.plain.rfind("\n", 0, start) + 1
        line = self.prose.plain[first : end + _LEAD_IN]
        found = (value for commas in (False, True) for value in scan(line, commas))
        within = [value for value in found if first + value.start < end and first + value.end > start]
        digits = sum(map(str.isdigit, self.finding.text))
        return [value for value in within if sum(map(str.isdigit, value.text)) >= digits]

    @property
    def moments(self) -> list[Moment]:
        return [moment for value in self.values for moment in value.moments]

    def rings(self) -> Iterator[frozenset[str]]:
        """The words that may name its subject, the nearest first."""
        plain, own = self.prose.plain, tokens(self.finding.text)
        if clause := self.clause:
            line = clause.line
            yield tokens(f"{plain[clause.start : clause.end]} {clause.column} {line.key}") - own
            yield tokens(self.sentence) - own
            yield tokens(plain[line.start : line.end]) - own
            while line.parent:
                line = line.parent
                yield tokens(f"{plain[line.start : line.end]} {line.key}") - own
        yield tokens(self.question)

    def is_told_of(self, cited: Source) -> bool:
        """Against a rival, the cited record must fit the claim's subject better, or as well and be newer."""
        if self.finding.status is Status.UNSUPPORTED:
            return True
        rivals = list(self._rivals())
        if not rivals:
            return any(ring & cited.owner for ring in self.rings())
        return any(_same_place(cited, rival) for rival in rivals) or all(self._beats(cited, each) for each in rivals)

    def bent(self, formula: Formula) -> Source | None:
        """The result's own value for the claim, if the formula works on it and nobody spoke of any working."""
        told = numbers_in(self.sentence)
        is_span = len(formula.moments) > 1
        is_asked = any(each.matches(value) for each in formula.needing_a_source() for value in scan(self.question))
        if is_span or (is_asked and self.finding.status is Status.UNSUPPORTED):
            return None
        for rival in self._rivals():
            operands = [each for each in formula.operands for value, _ in rival.values() if each.matches(value)]
            is_shown = all(each.moment is None and each.number in told for each in operands)
            if not (is_shown or stems(self.words) & _WORKING - rival.label):
                return rival
        return None

    def _beats(self, cited: Source, rival: Source) -> bool:
        # In a map from names to values, an entry that the answer names beats one that only shares a word with it.
        are_names = cited.key[:1].isupper() and rival.key[:1].isupper() and " " in rival.key
        told = f"{self.prose.plain} {self.question}".lower()
        if are_names and cited.key.lower() in told and rival.key.lower() not in told:
            return True
        in_one_record = cited.receipt is rival.receipt and cited.record == rival.record
        ours, theirs = (cited.label, rival.label) if in_one_record else (cited.owner, rival.owner)
        values = (
            tokens(cited.text)
            | tokens(rival.text)
            | {word for word in ours ^ theirs if word[0] == "#" and in_one_record}
        )
        for ring in self.rings():
            fits, misfits = len(ring & (ours - theirs - values)), len(ring & (theirs - ours - values))
            if fits or misfits:
                return fits > misfits
        return bool(cited.receipt and rival.receipt and cited.receipt.index > rival.receipt.index)

    def _rivals(self) -> Iterable[Source]:
        finding = self.finding
        if finding.evidence or finding.receipt is None:
            return map(Source.at, finding.evidence[:1])
        span = next(Text(finding.receipt.text).spans(finding.excerpt.strip("… ")), None)
        return [Source(finding.receipt.text, *span, finding.receipt)] if span else []


def numbers_in(text: str) -> set[float]:
    """Without their signs."""
    return {abs(amount.value) for value in scan(text) for amount in value.amounts}


def _same_place(cited: Source, rival: Source) -> bool:
    """The rival is itself what was cited, as an operand may be."""
    return (
        cited.whole is rival.whole and cited.start < rival.end and rival.start < cited.end and cited.text == rival.text
    )
