"""A langchain-core chat model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harness.models.reply import Message, Reply, ToolSchema, read_reply, with_cached_prefix
from harness.support.execution import Executor, Operation

NAME_FIELDS = ("model_name", "model", "model_id")


class LangChainModel:
    def __init__(self, chat_model: Any) -> None:
        names = (getattr(chat_model, field, None) for field in NAME_FIELDS)
        self.name: str | None = next((name for name in names if isinstance(name, str)), None)
        self._chat_model = chat_model
        # Converting loses thinking blocks, so the model's own messages are kept and sent back in place of ours.
        # Each entry holds our message too, so that its id() cannot pass to another object.
        self._originals: dict[int, tuple[Message, object]] = {}

    async def ask(self, executor: Executor, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        from langchain_core.messages import convert_to_messages

        if getattr(self._chat_model, "_llm_type", None) == "anthropic-chat":
            messages = with_cached_prefix(messages)
        history = [
            self._originals[id(message)][1] if id(message) in self._originals else convert_to_messages([message])[0]
            for message in messages
        ]
        bound = self._bind(tools)
        original = await executor.call(Operation(bound.invoke, bound.ainvoke), history)
        reply = read_reply(original)
        self._originals[id(reply.message)] = (reply.message, original)
        return reply

    def _bind(self, tools: Sequence[ToolSchema]) -> Any:
        if not tools:
            return self._chat_model
        try:
            return self._chat_model.bind_tools(list(tools))
        except NotImplementedError:
            raise TypeError(f"{type(self._chat_model).__name__} cannot call tools: it has no bind_tools.") from None
