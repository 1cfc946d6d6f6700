"""For hosts that run the loop themselves, and come to us anew at each step of a task of any length."""

from __future__ import annotations

from typing import Any

from harness.guards.receipts.record import Record
from harness.policies.model import AgentRules, Policy, Setting, with_settings

_MAX_TURNS = ("agent", "max_turns")
_FEWEST_CALLS, _MOST_CALLS, _MOST_TEXT = 16, 100, 200_000


def without_default_cap(policy: Policy | None) -> Policy:
    """Somebody watches this task and can stop it, so only a `max_turns` that the policy sets itself applies."""
    policy = policy or Policy()
    if policy.unattended or _MAX_TURNS in policy.origins or policy.agent.max_turns != AgentRules.max_turns:
        return policy
    return with_settings(policy, [Setting(_MAX_TURNS, None, "host")])


def shortened(snapshot: dict[str, Any], record: Record) -> dict[str, Any]:
    """The loop guard reads a turn's results again on restore, so it is left only the latest."""
    receipts, results = record.receipts, snapshot["turn"]["results"][-_MOST_CALLS:]
    size = sum(len(receipts[index].raw) for index, _ in results)
    while size > _MOST_TEXT and len(results) > _FEWEST_CALLS:
        size -= len(receipts[results.pop(0)[0]].raw)
    return snapshot | {"turn": snapshot["turn"] | {"results": results}}
