"""What stage four decides about one span, and how that becomes a claim."""

from __future__ import annotations

from dataclasses import dataclass

from harness.guards.gate.bind.binding import Binding
from harness.guards.gate.derive.arithmetic import Term
from harness.guards.gate.verdict import PASSING, Claim, Kind, Location, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell

MAX_EXCERPT = 200

Span = tuple[int, int]


@dataclass(frozen=True)
class Ruling:
    status: Status
    reason: str
    receipt: Receipt | None = None
    excerpt: str = ""
    cell: Cell | None = None
    term: Term | None = None
    rule: str = ""
    proof: bool = False
    evidence: tuple[Location, ...] = ()
    formula: str = ""

    @property
    def ok(self) -> bool:
        return self.status in PASSING

    def claim(self, answer: str, start: int, end: int, kind: Kind) -> Claim:
        text = answer[start:end]
        start += len(text) - len(text.lstrip())
        found = self.status, self.reason, self.receipt, self.excerpt, self.rule, self.proof, self.evidence, self.formula
        return Claim(text.strip(), start, start + len(text.strip()), kind, *found)


NOT_ASSERTED = Ruling(Status.UNCHECKED, "not an assertion")
FROM_PROMPT = Ruling(Status.GIVEN, "from the user or the system prompt")


def shown_by(receipt: Receipt, excerpt: str = "", cell: Cell | None = None) -> Ruling:
    return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, excerpt, cell)


def own_argument(receipt: Receipt) -> Ruling:
    return Ruling(Status.GIVEN, f"your own argument to {receipt.call.name}", receipt)


def at_cell(status: Status, reason: str, cell: Cell) -> Ruling:
    return Ruling(status, reason, cell.receipt, cell.excerpt, cell)


def of_binding(binding: Binding) -> Ruling:
    cell, rival = binding.cell, binding.rival
    if rival is None:
        return shown_by(cell.receipt, cell.excerpt, cell)
    if binding.superseded:
        return at_cell(Status.STALE, f"a later result shows {rival.text} instead; report the latest value", rival)
    reason = f"for what this sentence speaks of, the result shows {rival.text}; {cell.text} belongs to: {cell.excerpt}"
    return at_cell(Status.CONTRADICTED, reason, rival)


def self_made(receipt: Receipt, excerpt: str = "") -> Ruling:
    reason = f"its only source is text that you wrote yourself ({receipt.summary}); get it from a real source"
    return Ruling(Status.SELF_MADE, reason, receipt, excerpt)
