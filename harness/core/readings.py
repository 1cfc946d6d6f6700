"""What adapters read from a decision or a harness, where a host cannot take the decision's text as it is."""

from __future__ import annotations

from harness.core.conversation import Harness
from harness.decisions import Action, Decision, Outcome
from harness.guards.text.tags import OPEN


def warning_in(decision: Decision) -> str:
    """The note that `after_tool` put behind a result; empty if there is none."""
    return OPEN + decision.text.rpartition(OPEN)[2] if decision.action is Action.WARN else ""


def is_halted(harness: Harness) -> bool:
    return harness.outcome not in (None, Outcome.DONE, Outcome.BLOCKED)
