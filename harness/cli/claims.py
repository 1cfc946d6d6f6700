"""Claims as the commands print them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

from harness.cli.text import MAX_SHOWN, one_line
from harness.guards.gate.verdict import Claim

INDENT = " " * 14


def claim_fields(claim: Claim) -> dict[str, object]:
    receipt = claim.receipt
    return {
        "text": claim.text,
        "start": claim.start,
        "end": claim.end,
        "kind": claim.kind,
        "status": claim.status,
        "reason": claim.reason,
        "rule": claim.rule,
        "proof": claim.proof,
        "quotes": list(claim.quotes),
        "formula": claim.formula,
        "evidence": [
            {"id": at.receipt.call.id, "part": at.part, "start": at.start, "end": at.end, "text": at.text[:MAX_SHOWN]}
            for at in claim.evidence
        ],
        "receipt": receipt
        and {"id": receipt.call.id, "tool": receipt.call.name, "call": receipt.summary, "excerpt": claim.excerpt},
    }


def claim_lines(claims: Sequence[Claim]) -> Iterator[str]:
    for claim in claims:
        status = click.style(f"{claim.status:{len(INDENT)}}", fg="green" if claim.ok else "red", bold=not claim.ok)
        yield f"{status}{one_line(claim.text)}"
        if claim.reason:
            yield f"{INDENT}{one_line(claim.reason)}"
        if claim.quotes:
            yield f"{INDENT}quotes: {one_line(' | '.join(claim.quotes))}"
        if claim.formula and claim.formula not in claim.reason:
            yield f"{INDENT}formula: {one_line(claim.formula)}"
        if claim.receipt:
            shown = f" -> {one_line(claim.excerpt)}" if claim.excerpt else ""
            yield click.style(f"{INDENT}{one_line(claim.receipt.summary)}{shown}", dim=True)
