"""Hold values to the part of the record that they must rest on: a report's section, or the authoritative output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from harness.guards.delivery.authority import own_file, was_read
from harness.guards.gate.find.scopes import MAX_SECTIONS, Scope, heading_of, long_reports, named_sections, same_line
from harness.guards.gate.judge.rulings import at_place
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record

Judge = Callable[[Record], Iterable[Claim]]

_SHOWN = (Status.VERIFIED, Status.FOUND)
_LONGEST_WORD = 21


def held_to_sections(claims: list[Claim], answer: str, record: Record, judge: Judge) -> list[Claim]:
    """Of a long result the gate otherwise sees single lines, so one step's value would pass for any other's."""
    if not (reports := long_reports(record)):
        return claims
    claims = [_as_heading(claim, answer, reports) for claim in claims]
    numbers = {claim.start: claim for claim in claims if claim.kind == Kind.NUMBER}
    for spans, scope in islice(named_sections(answer, record, reports), MAX_SECTIONS):
        for near in judge(scope.record):
            far = numbers.get(near.start) if near.kind == Kind.NUMBER else None
            if not far or not any(far.start in span for span in spans):
                continue
            if near.status in _SHOWN and scope.holds(near):
                numbers[far.start] = scope.widened(near)
            elif not near.ok and far.status in _SHOWN and far.receipt and far.receipt in scope.parts:
                numbers[far.start] = scope.widened(_against(far, scope.parts[far.receipt], answer))
    return [numbers[claim.start] if claim.kind == Kind.NUMBER else claim for claim in claims]


def _as_heading(claim: Claim, answer: str, reports: list[Receipt]) -> Claim:
    """The 17 of "step 17" stands in so many lines that the search for it may never reach the heading."""
    if claim.status != Status.UNSUPPORTED or not claim.text.isdigit():
        return claim
    word = "".join(answer[max(0, claim.start - _LONGEST_WORD) : claim.start].split()[-1:]).lstrip("(*_").lower()
    for report in reversed(reports):
        if at := heading_of(report, word, claim.text):
            ruling = at_place(Status.VERIFIED, "section_number", f"shown by {report.summary}", at)
            return ruling.claim(answer, claim.start, claim.end, claim.kind)
    return claim


def _against(claim: Claim, part: Receipt, answer: str) -> Claim:
    if (at := same_line(claim.excerpt, part, answer)) is None:
        return claim
    heading, shown = part.text.partition("\n")[0].strip(), " ".join(at.text.split())
    reason = f'that value belongs to another part of the result; "{heading}" shows: {shown}'
    return at_place(Status.CONTRADICTED, "other_section", reason, at).claim(answer, claim.start, claim.end, claim.kind)


def held_to_authority(claims: list[Claim], record: Record, names: Sequence[str], judge: Judge) -> list[Claim]:
    """While that output is unread, a claim must also pass with the agent's own files left out."""
    resting = [claim for claim in claims if claim.status in (*_SHOWN, Status.DERIVED) and claim.kind != Kind.ACTION]
    if not names or not resting or was_read(record, names):
        return claims
    own = {receipt: path for receipt in record.receipts if (path := own_file(receipt, record, names))}
    if not own:
        return claims
    failing = {
        (claim.start, claim.end) for claim in judge(Scope(record, dict.fromkeys(own, "")).record) if not claim.ok
    }

    def sent_back(claim: Claim) -> Claim:
        source = claim.receipt if claim.receipt in own else next(reversed(own))
        reason = (
            f"it rests only on {own[source]}, which you produced, and you have not read the authoritative output "
            f"({' or '.join(names)}); take the value from there"
        )
        return replace(
            claim, status=Status.SELF_MADE, reason=reason, receipt=source, rule="not_authoritative", proof=True
        )

    return [sent_back(claim) if claim in resting and (claim.start, claim.end) in failing else claim for claim in claims]
