"""Decide, for each doubt, whether a line of the block clears it. The rules assume an agent that will not give in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.guards.citations import values
from harness.guards.citations.block import Citation, Draft, RefusedError, citations_in
from harness.guards.citations.deeds import objection
from harness.guards.citations.formulas import Formula, Operand
from harness.guards.citations.sources import Source, Sources, Text, evidence_in, only_prints, squeezed, worked
from harness.guards.citations.statements import Statement
from harness.guards.citations.wording import MARKED
from harness.guards.gate.read.prose import read_prose
from harness.guards.gate.verdict import Claim, Kind, Status, Verdict
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.text.values import scan
from harness.guards.turn.answers import is_json
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import VerifyRules

CITED = "citation"
_MAX_FAULTS = 3
_MAX_TRIES = 3
"""Of the lines that overlap one finding."""
_EXCERPT = 200
_MARKUP = regex(r"[*`]")
_TEST_OUTCOME = regex(r"\b(?:pass(?:ed|es|ing)?|fail(?:ed|s|ing)?)\b")
_CLASSES = {
    "time": regex(r"\b(?:today|tonight|tomorrow|yesterday|now|current(?:ly)?|it(?: is|['’]s))\b"),
    "hashes": regex(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b"),
    "system_state": cues.MACHINE,
    "file_bytes": regex(r"\b(?:files?|lines? \d+)\b|\w\.[a-z]{1,4}\b"),
    "git": regex(r"\b(?:commit\w*|branch\w*|git|diff)\b"),
    "live_facts": regex(r"\b(?:current(?:ly)?|now|today|latest|weather|status|balance)\b"),
}


def cite(draft: Draft, verdict: Verdict, record: Record, rules: VerifyRules) -> Verdict:
    if draft.holds_block:
        reason = "a receipts block in a call would reach the user; put it in your reply's text, beside the call"
        return replace(verdict, claims=(draft.finding(reason, "block_in_call"), *verdict.claims))
    if verdict.ok or not draft.block:
        return verdict
    checker = _Checker(draft, verdict, record, rules)
    claims = [claim if claim.ok else checker.decide(claim) for claim in verdict.claims]
    first = next((place for place, claim in enumerate(claims) if not claim.ok), None)
    if first is not None and checker.faults:
        claims[first] = _told(claims[first], f"In your receipts block, {'; '.join(checker.faults[:_MAX_FAULTS])}")
    return replace(verdict, claims=tuple(claims))


def _told(finding: Claim, remark: str) -> Claim:
    return replace(finding, reason=f"{finding.reason.rstrip('.')}. {remark}")


def spans_of(words: str, answer: str) -> list[tuple[int, int]]:
    """Where the answer has these words, with or without their emphasis."""
    return list(Text(_MARKUP.sub(" ", answer)).spans(_MARKUP.sub(" ", words)))


def overlaps(claim: Claim, start: int, end: int) -> bool:
    return claim.start < end and start < claim.end


class _Checker:
    def __init__(self, draft: Draft, verdict: Verdict, record: Record, rules: VerifyRules) -> None:
        self._verdict, self._record, self._rules = verdict, record, rules
        self._prose, self._sources = read_prose(draft.text), Sources(record)
        self._is_json = is_json(draft.text)
        citations, self.faults = citations_in(draft.block)
        self._lines = [(citation, spans_of(citation.claim, draft.text)) for citation in citations]
        self.faults += [f'"{line.claim:.60}" is not in the answer' for line, spans in self._lines if not spans]

    def decide(self, finding: Claim) -> Claim:
        lines = [line for line, spans in self._lines if any(overlaps(finding, *span) for span in spans)]
        question = "".join(self._record.user_texts[-1:])[-2000:]
        statement, refusals = Statement(finding, self._prose, question), []
        for line in lines[:_MAX_TRIES]:
            try:
                return self._cited(statement, line)
            except RefusedError as refusal:
                refusals.append(refusal)
        return _told(finding, f"Citation refused: {refusals[0]}") if refusals else finding

    def _cited(self, statement: Statement, line: Citation) -> Claim:
        finding = statement.finding
        if finding.proof:
            raise RefusedError("this cannot be cited away; correct it or make a new call")
        if line.unverified:
            self._check_mark(statement)
            reason = "not from a tool, and marked as unverified"
            return Claim(finding.text, finding.start, finding.end, finding.kind, Status.CITED, reason, rule=MARKED)
        if not (line.quotes or line.call or line.formula):
            raise RefusedError('it needs "quotes", "call" or "formula"')
        calls = self._calls(line)
        edits = [receipt for receipt in self._record.receipts if line.count and receipt.edited]
        quoted = [source for quote in line.quotes for source in self._sources.usable(quote, calls, edits)]
        if finding.kind is Kind.ACTION:
            shown = self._deed(statement, calls, quoted)
        else:
            arguments = (Source(call.args_text, 0, len(call.args_text), call, "args_text") for call in calls[:5])
            shown = self._value(statement, line, [*quoted, *arguments])
        evidence = evidence_in(shown)
        receipt = evidence[0].receipt if evidence else None
        return replace(
            finding,
            status=Status.CITED,
            reason=f"cited from {receipt.summary if receipt else 'the prompt'}",
            receipt=receipt,
            excerpt=shown[0].whole[slice(*shown[0].record)][:_EXCERPT] if shown else "",
            rule=CITED,
            evidence=evidence,
            formula=line.formula or (f'count of "{line.count}"' if line.count else ""),
            quotes=line.quotes,
        )

    def _calls(self, line: Citation) -> list[Receipt]:
        calls = self._sources.calls(line.call)
        if line.call and not calls:
            raise RefusedError(f'no call holds "{line.call:.80}" in its name and arguments')
        if calls and not any(map(worked, calls)):
            raise RefusedError(f"that call did not succeed ({calls[0].call.name})")
        return list(filter(worked, calls))

    def _deed(self, statement: Statement, calls: Sequence[Receipt], quoted: Sequence[Source]) -> list[Source]:
        holders = list(dict.fromkeys(source.receipt for source in quoted if source.receipt))
        candidates = [call for call in calls if call in holders] or calls or holders
        if not candidates:
            raise RefusedError("a prompt cannot show that something was done; cite the call")
        objections = []
        for receipt in candidates[:20]:
            own = [source for source in quoted if source.receipt is receipt]
            if not (reason := objection(statement, receipt, own)):
                return own[:5] or [Source.of_call(receipt)]
            objections.append(f"{receipt.call.name} does not show this: {reason}")
        raise RefusedError(objections[0])

    def _value(self, statement: Statement, line: Citation, sources: Sequence[Source]) -> list[Source]:
        counted = [
            source for source in sources if source.part != "args_text" or (source.receipt and source.receipt.edited)
        ]
        counts = values.count_in(line.count, counted) if line.count else []
        sources = [source for source in sources if source.part != "args_text" or self._may_be_own(statement, source)]
        ways = [way for way in values.showing(statement, sources) if not any(map(self._is_echo, way))]
        for way in ways:
            if all(map(statement.is_told_of, way)):
                return way
        if statement.finding.kind in (Kind.NUMBER, Kind.TIME) and line.formula:
            return self._worked_out(statement, line, sources, counts)
        if statement.finding.kind is Kind.NUMBER and line.count:
            if not any(values.is_claimed(statement, count) for count in counts):
                raise RefusedError(f'"{line.count:.60}" occurs {counts[0]} times there')
            return [source for source in counted if squeezed(line.count) in squeezed(source.text)][:20]
        if ways:
            raise RefusedError("the quoted record is not about what this sentence speaks of")
        raise RefusedError(
            f'the quotes do not show {statement.finding.text:.60}; for a sum or a count, add "formula" or "count"'
        )

    def _worked_out(
        self, statement: Statement, line: Citation, sources: list[Source], counts: list[int]
    ) -> list[Source]:
        if self._rules.arithmetic == "reject":
            raise RefusedError("this policy wants arithmetic done by a tool")
        formula = Formula(line.formula)
        operands = values.operands_of(formula, sources, lambda operand: self._is_given(operand, counts))
        operands = [[place for place in places if not self._is_echo(place)] for places in operands]
        if not all(operands):
            raise RefusedError("a number in the formula is your own text, which shows only that you wrote it")
        is_grounded = operands or counts or statement.finding.status is Status.UNSUPPORTED
        if not (is_grounded and any(formula.needing_a_source())):
            raise RefusedError("the formula needs numbers from the quotes")
        values.check_result(statement, formula)
        if rival := statement.bent(formula):
            raise RefusedError(f"the result shows {rival.text:.60}; if you worked from it, say so in that sentence")
        if stray := values.stray(statement, operands):
            raise RefusedError(f"nothing ties {stray.text} to this claim; name it in the answer")
        if operands and not any(statement.is_told_of(place) for places in operands for place in places):
            raise RefusedError("the quoted records are not about what this sentence speaks of")
        return [places[0] for places in operands]

    def _is_given(self, operand: Operand, counts: Sequence[int]) -> bool:
        """It needs no quote: it was counted, the answer has a receipt for it, or a prompt holds it."""
        if operand.moment is None and operand.number in counts:
            return True
        return any(operand.matches(value) for text in self._given() for value in scan(text))

    def _given(self) -> Iterator[str]:
        yield from (claim.text for claim in self._verdict.claims if claim.ok and claim.status is not Status.UNCHECKED)
        yield from reversed(self._record.user_texts)
        yield from self._record.prompts

    def _is_echo(self, source: Source) -> bool:
        return source.part != "args_text" and self._sources.is_own(source)

    def _may_be_own(self, statement: Statement, source: Source) -> bool:
        """The agent's arguments show what it set or wrote, never what it observed."""
        if source.receipt is None or only_prints(source.receipt):
            return False
        return not _tells_of_a_result(statement) and statement.finding.status is Status.UNSUPPORTED

    def _check_mark(self, statement: Statement) -> None:
        finding, sentence = statement.finding, statement.sentence.lower()
        if self._rules.general_knowledge == "reject":
            raise RefusedError("this policy allows nothing unverified")
        if finding.status is not Status.SELF_MADE and (finding.status is not Status.UNSUPPORTED or finding.receipt):
            raise RefusedError('a result speaks against it, so "unverified" is not allowed')
        clause = statement.clause or finding
        in_deed = any(c.kind is Kind.ACTION and overlaps(c, clause.start, clause.end) for c in self._verdict.claims)
        is_quote = finding.kind is Kind.FILE and " " in finding.text
        if finding.kind is Kind.ACTION or in_deed or is_quote or _tells_of_a_result(statement):
            raise RefusedError('a deed, a quote or a measurement cannot be "unverified"; show it or take it back')
        if finding.status is Status.UNSUPPORTED and self._stands_among_results(finding):
            raise RefusedError('it stands among values from results, so it cannot be "unverified"; show it or drop it')
        for name in self._rules.never_from_memory:
            applies = name != "time" or finding.kind is Kind.TIME
            if applies and _CLASSES[name].search(f"{sentence} {statement.words}"):
                raise RefusedError(
                    f'this must come from a tool (never_from_memory: {name}), so it cannot be "unverified"'
                )

    def _stands_among_results(self, finding: Claim) -> bool:
        """There it is a wrong reading of a result, and no general knowledge. JSON has no paragraphs to part them."""
        plain = f"{self._prose.plain}\n\n"
        above, below = plain.rfind("\n\n", 0, finding.start), plain.find("\n\n", finding.end)
        kinds = {finding.kind} if self._is_json else set(Kind) - {Kind.NAME}
        return any(c.ok and c.receipt and c.kind in kinds and above < c.start < below for c in self._verdict.claims)


def _tells_of_a_result(statement: Statement) -> bool:
    return bool(cues.OBSERVED.search(statement.words) or _TEST_OUTCOME.search(statement.words))
