"""The fields of one message: an OpenAI chat message, as a mapping or an SDK object, or a langchain-core one."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal

from harness.guards.receipts.receipt import ToolCall

Role = Literal["prompt", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    "system": "prompt",
    "developer": "prompt",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")


class TranscriptError(ValueError):
    """The messages are not a conversation that we can read."""


def fields_of(item: object) -> Mapping[str, Any]:
    if isinstance(item, dict | Mapping):
        return item
    if hasattr(item, "__dict__"):
        # Pydantic keeps the fields that a class does not declare apart, and LiteLLM's classes declare few.
        return {**vars(item), **(getattr(item, "__pydantic_extra__", None) or {})}
    raise TranscriptError(f"expected an object, found {type(item).__name__}")


def role_of(message: Mapping[str, Any]) -> Role:
    name = message.get("role") or message.get("type")
    if name is None:
        raise TranscriptError('it has no "role"')
    role = _ROLES.get(str(name).strip().lower())
    if role is None:
        raise TranscriptError(f"its role is {name!r}; expected system, developer, user, assistant or tool")
    return role


def text_of(content: object) -> str:
    """The text of a string or of a list of parts; images, reasoning and the like are left out."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if not isinstance(content, list | tuple):
        raise TranscriptError(f"its content is {type(content).__name__}; expected text or a list of parts")
    parts = [{"text": part} if isinstance(part, str) else fields_of(part) for part in content]
    # Anthropic cuts a sentence into blocks wherever a citation starts or ends.
    between = "" if any(part.get("citations") and part.get("type") == "text" for part in parts) else "\n"
    return between.join(text for part in parts if (text := _part_text(part)))


def _part_text(part: Mapping[str, Any]) -> str:
    match part:
        case {"type": "document", "source": {"type": "text", "data": str(text)}}:
            return text
        case {"type": "text-plain", "text": str(text)}:
            return text
        case {"type": "search_result", "content": list(passages)}:
            return "\n".join(str(fields_of(passage).get("text") or "") for passage in passages)
    return str(part.get("text") or part.get("refusal") or "") if part.get("type") in _TEXT_PARTS else ""


def is_error(message: Mapping[str, Any]) -> bool:
    return message.get("is_error") in (True, "true") or message.get("status") == "error"


def calls_of(message: Mapping[str, Any]) -> list[ToolCall]:
    calls = message.get("tool_calls") or ()
    if not isinstance(calls, list | tuple):
        raise TranscriptError(f'its "tool_calls" is {type(calls).__name__}; expected a list')
    if not calls and message.get("function_call"):
        calls = [message["function_call"]]
    return [_call(fields_of(call)) for call in calls]


def _call(call: Mapping[str, Any]) -> ToolCall:
    function = fields_of(call.get("function") or call.get("custom") or call)
    if not function.get("name"):
        raise TranscriptError("one of its tool calls has no name")
    arguments = function.get("arguments") or function.get("args") or function.get("input")
    return ToolCall(id=call_id(call.get("id")), name=str(function["name"]), args=_arguments(arguments))


def take_call(calls: list[ToolCall], result: Mapping[str, Any]) -> ToolCall | None:
    """Removes and returns the first call that the result answers."""
    wanted = result["tool_call_id"]
    for position, call in enumerate(calls):
        if call.id == wanted if wanted and call.id else result.get("name") in (None, call.name):
            return calls.pop(position)
    return None


def answered_call(calls: list[ToolCall], result: Mapping[str, Any]) -> ToolCall:
    """As `take_call`, for a history that may have been trimmed: it can keep a result and lose its call."""
    return take_call(calls, result) or ToolCall(result["tool_call_id"], result.get("name") or "tool")


def call_id(value: object) -> str:
    return "" if value is None else str(value)


def _arguments(arguments: object) -> dict[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            # Models do send broken JSON, and free-form tools take plain text. Both are still the agent's own words.
            return {"input": arguments}
    if isinstance(arguments, dict | Mapping):
        return dict(arguments)
    return {} if arguments is None else {"input": arguments}
