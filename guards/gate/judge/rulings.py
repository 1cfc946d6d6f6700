"""What stage four decides about one span, and how that becomes a claim."""

from __future__ import annotations

from dataclasses import dataclass

from harness.guards.gate.derive.terms import Term
from harness.guards.gate.find.texts import Original, Source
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


NOT_ASSERTED = Ruling(Status.UNCHECKED, "not an assertion", rule="not_asserted")
FROM_PROMPT = Ruling(Status.GIVEN, "from the user or the system prompt", rule="from_prompt")


def at_place(status: Status, rule: str, reason: str, at: Location, *, proof: bool = False) -> Ruling:
    return Ruling(status, reason, at.receipt, line_around(at), rule=rule, proof=proof, evidence=(at,))


def line_around(at: Location) -> str:
    before = at.whole[max(0, at.start - MAX_EXCERPT // 3) : at.start].rpartition("\n")[2]
    after = at.whole[at.end : at.end + MAX_EXCERPT].partition("\n")[0]
    return f"{before}{at.text[:MAX_EXCERPT]}{after}"[:MAX_EXCERPT].strip()


def of_original(original: Original, rule: str, *, is_tied: bool = True) -> Ruling:
    """The ruling on a text, by where it comes from."""
    if (at := original.at) is None:
        return FROM_PROMPT
    match original.source:
        case Source.ARGUMENT:
            return at_place(Status.GIVEN, "own_argument", f"your own argument to {at.receipt.call.name}", at)
        case Source.FAILED_EDIT:
            return at_place(Status.CONTRADICTED, "failed_edit", "the call that wrote this failed", at, proof=True)
        case Source.ECHO:
            reason = (
                f"its only source is text that you wrote yourself ({at.receipt.summary}); get it from a real source"
            )
            return at_place(Status.SELF_MADE, "own_echo", reason, at, proof=True)
    if is_tied:
        return at_place(Status.VERIFIED, f"{rule}_shown", f"shown by {at.receipt.summary}", at)
    return at_place(Status.FOUND, f"{rule}_occurs", f"occurs in the result of {at.receipt.summary}", at)
