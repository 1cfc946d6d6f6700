"""A model's reply, read into the OpenAI chat format that the loop keeps its messages in."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from harness.support.execution import Executor
from harness.transcripts.messages import text_of

Message: TypeAlias = dict[str, Any]
ToolSchema: TypeAlias = dict[str, Any]

# LangChain passes on each provider's own field for why a reply ended.
STOP_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


@dataclass(frozen=True)
class Reply:
    message: Message
    """Keeps every field the provider sent: thinking blocks and their signatures must go back unchanged."""
    finish_reason: str | None = None
    usage: Mapping[str, Any] | None = None

    @property
    def text(self) -> str:
        return text_of(self.message.get("content"))


class Model(Protocol):
    name: str | None

    async def ask(self, executor: Executor, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply: ...


def read_reply(reply: Any) -> Reply:
    """Takes text, an assistant message, a whole chat completion or a LangChain `AIMessage`."""
    if isinstance(reply, str):
        return Reply({"role": "assistant", "content": reply})
    if hasattr(reply, "invalid_tool_calls"):
        return _from_langchain(reply)
    fields = reply.model_dump(warnings=False) if hasattr(reply, "model_dump") else reply
    if isinstance(fields, Mapping) and fields.get("choices"):
        choice = fields["choices"][0]
        return Reply(_assistant(choice["message"]), choice.get("finish_reason"), fields.get("usage"))
    if isinstance(fields, Mapping) and ("content" in fields or "tool_calls" in fields):
        return Reply(_assistant(fields))
    raise TypeError(f"The model must return text, an assistant message or a chat completion, not {reply!r:.200}")


def call_entry(call_id: str | None, name: str | None, arguments: object) -> dict[str, Any]:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": encoded}}


def with_cached_prefix(messages: Sequence[Message]) -> list[Message]:
    """Marks the system prompt for Anthropic's cache, which unlike others' must be asked for."""
    first, *rest = messages
    if first["role"] != "system":
        return [first, *rest]
    block = {"type": "text", "text": first["content"], "cache_control": {"type": "ephemeral"}}
    return [{**first, "content": [block]}, *rest]


def _assistant(fields: Mapping[str, Any]) -> Message:
    # Strict providers refuse null fields and an empty list of calls when these come back.
    present = {key: value for key, value in fields.items() if value not in (None, [], {})}
    return {"role": "assistant", "content": fields.get("refusal"), **present}


def _from_langchain(message: Any) -> Reply:
    calls = [
        call_entry(call["id"], call["name"], call["args"])
        for call in (*message.tool_calls, *message.invalid_tool_calls)
    ]
    metadata = message.response_metadata
    reason = next((str(metadata[field]).lower() for field in STOP_FIELDS if metadata.get(field)), None)
    return Reply(
        _assistant({"content": text_of(message.content), "tool_calls": calls}),
        "length" if reason == "incomplete" else reason,
        message.usage_metadata,
    )
