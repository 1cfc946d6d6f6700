"""Judges a stored draft again, with its citations and its stored review. No model and no tool is called."""

from __future__ import annotations

from dataclasses import dataclass, replace

from harness.guards import citations, gate, review
from harness.guards.citations import Checked, Draft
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


def checked_again(answer: StoredAnswer, policy: Policy) -> Checked:
    """By today's rules and the draft's citations."""
    draft, record = Draft(answer.draft, answer.citations), Record.replay(answer.events, policy.traits)
    if answer.deeds_only:
        return Checked(draft, gate.check(draft.text, record, policy.verify, deeds_only=True), record, policy)
    return Checked(draft, citations.check(draft, record, policy.verify, rejected=answer.rejected), record, policy)


def with_stored_review(answer: StoredAnswer, again: Checked) -> Verdict:
    if answer.review is None or not review.is_due(again):
        return again.verdict
    return review.judged(again, answer.review["reply"], answer.review["error"])[0]


def replay(answer: StoredAnswer, policy: Policy) -> Replayed:
    return compared(answer, with_stored_review(answer, checked_again(answer, policy)))


def compared(answer: StoredAnswer, fresh: Verdict) -> Replayed:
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
