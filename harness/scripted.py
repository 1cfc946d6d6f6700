"""A model that follows a script, for tests and demos."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from harness.models.reply import Message, ToolSchema, call_entry

Scripted = str | Mapping[str, Any]
Step = Scripted | Exception | Callable[[Sequence[Message]], Scripted]


class ScriptedModel:
    """Gives its replies in order.

    Each is text, `call(...)`, an OpenAI-format reply, an exception to raise, or a function of the messages so far.
    """

    def __init__(self, replies: Iterable[Step], *, name: str = "scripted") -> None:
        if isinstance(replies, str | Mapping):
            raise TypeError('ScriptedModel takes a list of replies, as in ScriptedModel(["Hello."]).')
        self.name = name
        """Picks the policy's per-model rules."""
        self.requests: list[list[Message]] = []
        """The messages of each request so far."""
        self._replies = iter(replies)

    def __call__(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Scripted:
        self.requests.append(deepcopy(list(messages)))
        reply = next(self._replies, None)
        if reply is None:
            raise LookupError(f"The script has no reply for request {len(self.requests)}.")
        if isinstance(reply, Exception):
            raise reply
        return reply(messages) if callable(reply) else reply


def call(tool: str, /, **arguments: object) -> Message:
    """A reply that calls one tool. The loop gives the call its id."""
    return {"role": "assistant", "content": None, "tool_calls": [call_entry(None, tool, arguments)]}


def together(*replies: Message) -> Message:
    """One reply that makes all of these calls."""
    return {"role": "assistant", "content": None, "tool_calls": [c for reply in replies for c in reply["tool_calls"]]}
