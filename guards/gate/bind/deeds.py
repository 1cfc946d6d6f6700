"""Which calls bear on a claim that something was done."""

from __future__ import annotations

from harness.guards.gate.read.check_claims import TOPICS
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.recovery import deeds
from harness.guards.vocabulary.operations import DEED_OF, DEEDS
from harness.guards.vocabulary.words import stems


def is_other_deed(claim: str, call: Receipt) -> bool:
    """Whether the call is known to do something else than these words claim: lint is not tests, a commit no push."""
    words = claim.lower()
    if kinds := {kind for kind, topic in TOPICS.items() if topic.search(words)} - {"any"}:
        if call.checks:
            return call.checks.isdisjoint({*kinds, "any"})
    claimed = [DEEDS[DEED_OF[verb]] for verb in stems(words) if verb in DEED_OF]
    if any(not deed.done.isdisjoint(call.verbs) or (deed.by_edit and call.edited) for deed in claimed):
        return False
    return bool((claimed or kinds) and (deeds(call) or call.checks or call.edited))
