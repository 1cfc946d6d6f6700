"""The narrowest exemption for a false alarm, and what else in the ledger it would let through."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.guards import review
from harness.guards.gate.exemptions import exempted, narrowest
from harness.guards.gate.verdict import Claim
from harness.ledger.answers import StoredAnswer, stored_answers
from harness.ledger.replay import replay
from harness.ledger.runs import Run
from harness.ledger.store import Ledger
from harness.policies.model import Exemption


@dataclass(frozen=True)
class Freed:
    """A finding that the exemptions would let through."""

    run: Run
    draft: int
    text: str
    """The whole draft."""
    claim: Claim


def propose(answer: StoredAnswer, spans: Sequence[str], reason: str) -> dict[Exemption, list[Claim]]:
    """Entries for what today's gate finds, each with its findings. With `spans`, only for those that they touch."""
    claims = replay(answer, answer.policy).verdict.claims
    found: dict[Exemption, list[Claim]] = {}
    for claim in claims:
        # A review that failed is an outage, and says nothing of the claim.
        if claim.ok or claim.rule == review.FAILED:
            continue
        if is_meant(claim, spans, answer.draft):
            found.setdefault(replace(narrowest(claim, claims, answer.draft), reason=reason), []).append(claim)
    return found


def freed(ledger: Ledger, runs: Iterable[Run], allow: Sequence[Exemption]) -> Iterator[Freed]:
    """Each draft is judged again, since a stored finding may be one of an older gate."""
    for run in runs:
        for number, answer in enumerate(stored_answers(ledger, run), 1):
            if answer.complete:
                before = replay(answer, answer.policy).verdict.claims
                after = exempted(before, answer.draft, allow)
                changed = (old for old, new in zip(before, after, strict=True) if new.ok and not old.ok)
                yield from (Freed(run, number, answer.draft, claim) for claim in changed)


def is_meant(claim: Claim, spans: Sequence[str], draft: str) -> bool:
    """Whether one of a label's spans overlaps the claim. A label without spans means every claim."""
    reaches = (span in draft[max(0, claim.start - len(span) + 1) : claim.end + len(span) - 1] for span in spans)
    return not spans or any(reaches)
