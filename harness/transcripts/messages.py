"""The fields of one message: an OpenAI chat message, as a mapping or an SDK object, or a langchain-core one."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal

from harness.guards.receipts import ToolCall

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
        return vars(item)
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
    return "\n".join(text for part in content if (text := _part_text(part)))


def _part_text(part: object) -> str:
    if isinstance(part, str):
        return part
    fields = fields_of(part)
    if fields.get("type") == "tool_result":
        # Passing over it would lose a receipt and reject an honest answer.
        raise TranscriptError('it holds a "tool_result" block; expected each result in a message with role "tool"')
    if fields.get("type") not in _TEXT_PARTS:
        return ""
    return str(fields.get("text") or fields.get("refusal") or "")


def result_of(message: Mapping[str, Any]) -> object:
    """A tool message's content. Only a list of text parts is unwrapped: any other list is the tool's own data."""
    content = message.get("content")
    if isinstance(content, list) and content and all(_is_text_part(part) for part in content):
        return text_of(content)
    return content


def _is_text_part(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "output_text") and "text" in part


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
