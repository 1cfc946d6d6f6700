"""A model's reply, read into the OpenAI chat format that the loop keeps its messages in."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from harness.support.execution import Executor
from harness.transcripts.chat import ItemReader, hosted_results
from harness.transcripts.finish import chat_reason, langchain_reason
from harness.transcripts.messages import text_of

Message: TypeAlias = dict[str, Any]
ToolSchema: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    message: Message
    """Keeps every field the provider sent: thinking blocks and their signatures must go back unchanged."""
    finish_reason: str | None = None
    usage: Mapping[str, Any] | None = None
    evidence: Sequence[tuple[str, str]] = ()
    """The name and result of each tool that the provider ran itself."""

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
        message = _assistant(choice["message"])
        return Reply(message, chat_reason(choice), fields.get("usage"), _evidence(message))
    if isinstance(fields, Mapping) and ("content" in fields or "tool_calls" in fields):
        return Reply(_assistant(fields))
    raise TypeError(f"The model must return text, an assistant message or a chat completion, not {reply!r:.200}")


def call_entry(call_id: str | None, name: str | None, arguments: object) -> dict[str, Any]:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": encoded}}


def with_cached_prefix(messages: Sequence[Message]) -> list[Message]:
    """Marks the system prompt and the end of the history for Anthropic's cache, which must be asked for."""
    marked = list(messages)
    for position in {0, len(marked) - 1} if marked[0]["role"] == "system" else {len(marked) - 1}:
        message = marked[position]
        # A paused reply must go back unchanged, and the API refuses a mark on empty text.
        if message["role"] != "assistant" and isinstance(message["content"], str) and message["content"].strip():
            block = {"type": "text", "text": message["content"], "cache_control": {"type": "ephemeral"}}
            marked[position] = {**message, "content": [block]}
    return marked


def _assistant(fields: Mapping[str, Any]) -> Message:
    # Strict providers refuse null fields and an empty list of calls when these come back.
    present = {key: value for key, value in fields.items() if value not in (None, [], {})}
    return {"role": "assistant", "content": fields.get("refusal"), **present}


def _from_langchain(message: Any) -> Reply:
    calls = [
        call_entry(call["id"], call["name"], call["args"])
        for call in (*message.tool_calls, *message.invalid_tool_calls)
    ]
    said = _assistant({"content": text_of(message.content), "tool_calls": calls})
    return Reply(said, langchain_reason(message), message.usage_metadata, _evidence(vars(message)))


def _evidence(message: Mapping[str, Any]) -> list[tuple[str, str]]:
    # Its calls are for the loop to read, which mends broken ones.
    return hosted_results(ItemReader()({**message, "role": "assistant", "tool_calls": None}))
