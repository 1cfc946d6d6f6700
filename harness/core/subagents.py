"""For hosts that run sub-agents and background tasks themselves, and pass on only a report."""

from __future__ import annotations

from collections.abc import Sequence

from harness.core.conversation import Harness
from harness.core.readings import is_halted
from harness.decisions import Decision
from harness.guards.receipts.receipt import Receipt, ToolCall


def after_subagent(harness: Harness, call: ToolCall, report: object, receipts: Sequence[Receipt]) -> Decision:
    """`after_tool` for a sub-agent's report, which is no evidence even when no receipt comes with it."""
    harness.adopt(call.id, receipts)
    return harness.after_tool(call, report)


def after_background_task(harness: Harness, notice: str, receipts: Sequence[Receipt] | None) -> None:
    """Take a result that comes in the user's place. `receipts` is None if the task was no sub-agent."""
    if is_halted(harness):
        # The host starts the model again, and only a new turn lifts a halt.
        harness.on_user("")
    call = ToolCall(f"background-{len(harness.receipts)}", "background_task")
    if receipts is None:
        harness.after_tool(call, notice)
    else:
        after_subagent(harness, call, notice, receipts)
