"""Citations: the agent points at the bytes behind a doubted claim, and code checks that they are there.

`block` reads a reply, `sources` finds what a line quotes, and `checker` decides, with `values`, `formulas` and `deeds`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.guards import gate
from harness.guards.citations.block import Draft, read, read_call
from harness.guards.citations.wording import delivered, offer

if TYPE_CHECKING:
    from harness.guards.gate.verdict import Checker, Verdict
    from harness.guards.receipts.record import Record
    from harness.policies.model import Policy, VerifyRules

__all__ = ["Checked", "Draft", "check", "delivered", "offer", "read", "read_call"]


@dataclass(frozen=True)
class Checked:
    """A draft with its verdict, and what it was judged by."""

    draft: Draft
    verdict: Verdict
    record: Record
    policy: Policy


def check(
    draft: Draft, record: Record, rules: VerifyRules, *, rejected: Sequence[str] = (), checkers: Sequence[Checker] = ()
) -> Verdict:
    """The gate's verdict, with each doubt either cited or told why its citation was refused."""
    earlier = [read(reply, rejected[:place]).text for place, reply in enumerate(rejected)]
    # A draft that stands unchanged has dropped nothing, so the gate need not judge it twice.
    earlier = [text for text in dict.fromkeys(earlier) if text != draft.text]
    verdict = gate.check(draft.text, record, rules, rejected=earlier, checkers=checkers)
    if not (draft.block or draft.holds_block):
        return verdict
    # Like the gate, the checker is loaded only when an answer needs it.
    from harness.guards.citations.checker import cite

    return cite(draft, verdict, record, rules)
