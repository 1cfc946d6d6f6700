"""Tells a reply that stalls from an answer, given the tools that the model has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from harness.guards.gate.budget import MAX_ANSWER
from harness.guards.receipts.record import Record
from harness.guards.turn.intent import Stall, promises_work
from harness.guards.turn.written_calls import writes_tool_use
from harness.policies import Policy
from harness.transcripts.messages import fields_of


def stall_in(
    answer: str, record: Record, policy: Policy, tools: list[str] | None, *, after_tools: bool
) -> Stall | None:
    if not answer.strip():
        return Stall.EMPTY
    # The gate refuses so long an answer unread, and searching it here would take seconds.
    if tools == [] or len(answer) > MAX_ANSWER:
        return None
    if writes_tool_use(answer, tools):
        return Stall.WRITTEN_CALL
    if not policy.nudges_intent:
        return None
    request = "".join(record.user_texts[-1:])
    return Stall.PROMISE if promises_work(answer, request, after_tools=after_tools) else None


def names_of(tools: Iterable[object]) -> list[str]:
    return [name for tool in tools for name in _names(tool)]


def _names(tool: object) -> list[str]:
    if isinstance(tool, str):
        return [tool]
    if not isinstance(tool, Mapping):
        name = getattr(tool, "name", None) or getattr(tool, "__name__", None)
    elif tool.get("type") == "namespace":
        return names_of(tool.get("tools") or ())
    else:
        name = fields_of(tool.get("function") or tool.get("custom") or tool).get("name") or tool.get("type")
        # A provider's own tool may be a mapping whose only key is its name.
        name = name or (next(iter(tool)) if len(tool) == 1 else None)
    if not isinstance(name, str):
        raise TypeError(f"tools must hold names, schemas or functions, but {tool!r} has no name")
    return [name]
