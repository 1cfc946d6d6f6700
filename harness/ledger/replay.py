"""Judges a stored draft again. No model and no tool is called."""

from __future__ import annotations

from dataclasses import dataclass, replace

from harness.guards import gate
from harness.guards.gate.verdict import Claim, Kind, Verdict
from harness.guards.receipts.record import Record
from harness.ledger.answers import StoredAnswer
from harness.policies.model import Policy
from harness.redaction import MASK


@dataclass(frozen=True)
class Change:
    """A claim with another status. It is None on the side where the gate did not read it as a claim."""

    before: Claim | None
    after: Claim | None


@dataclass(frozen=True)
class Replayed:
    verdict: Verdict
    changes: tuple[Change, ...]
    kept: int
    """Claims that keep their stored status, because what decided them has been redacted."""


def replay(answer: StoredAnswer, policy: Policy) -> Replayed:
    fresh = gate.check(
        answer.draft, Record.replay(answer.events, policy.traits), policy.verify, rejected=answer.rejected
    )
    stored = answer.verdict.claims
    lost, gained = _only_in(stored, fresh.claims), _only_in(fresh.claims, stored)
    kept = [claim for claim in lost if _rests_on_a_secret(claim)]
    misread = [claim for claim in gained if MASK in claim.text or any(_overlap(claim, old) for old in kept)]
    claims = sorted([*_only_in(fresh.claims, tuple(misread)), *kept], key=lambda claim: (claim.start, claim.end))
    before = {_place(claim): claim for claim in lost if claim not in kept}
    after = {_place(claim): claim for claim in gained if claim not in misread}
    changes = tuple(Change(before.get(place), after.get(place)) for place in sorted(before | after))
    return Replayed(
        replace(fresh, claims=tuple(claims), reports_failure=answer.verdict.reports_failure), changes, len(kept)
    )


def _place(claim: Claim) -> tuple[int, int, Kind]:
    return claim.start, claim.end, claim.kind


def _only_in(claims: tuple[Claim, ...], others: tuple[Claim, ...]) -> list[Claim]:
    shared = {(_place(other), other.status) for other in others}
    return [claim for claim in claims if (_place(claim), claim.status) not in shared]


def _rests_on_a_secret(claim: Claim) -> bool:
    """The claim holds a secret, or a value that was compared with one, as in "the key ends in 7f3a"."""
    return MASK in claim.text or (claim.kind is not Kind.ACTION and MASK in claim.excerpt + claim.reason)


def _overlap(one: Claim, other: Claim) -> bool:
    return one.start < other.end and other.start < one.end
