"""Tells a reply that stalls from an answer, given the tools that the model has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from harness.guards.receipts.record import Record
from harness.guards.turn.intent import Stall, promises_work
from harness.guards.turn.written_calls import writes_tool_use
from harness.policies import Policy
from harness.transcripts.messages import fields_of

_CUT_OFF_REASONS = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "content_filter"}


def is_cut_off(finish_reason: str | None) -> bool:
    return (finish_reason or "").lower() in _CUT_OFF_REASONS


def stall_in(
    answer: str, record: Record, policy: Policy, tools: list[str] | None, *, after_tools: bool
) -> Stall | None:
    if not answer.strip():
        return Stall.EMPTY
    if tools == []:
        return None
    if writes_tool_use(answer, tools):
        return Stall.WRITTEN_CALL
    if not policy.nudges_intent:
        return None
    request = "".join(record.user_texts[-1:])
    return Stall.PROMISE if promises_work(answer, request, after_tools=after_tools) else None


def names_of(tools: Iterable[object]) -> list[str]:
    return [_name_of(tool) for tool in tools]


def _name_of(tool: object) -> str:
    if isinstance(tool, str):
        return tool
    if isinstance(tool, Mapping):
        name = fields_of(tool.get("function", tool)).get("name") or tool.get("type")
    else:
        name = getattr(tool, "name", None) or getattr(tool, "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"tools must hold names, schemas or functions, but {tool!r} has no name")
    return name
