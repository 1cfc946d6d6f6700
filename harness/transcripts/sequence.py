"""A whole conversation as chat messages: one message a reply, and none of the host's own text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from harness.transcripts.chat import ItemReader, Message, unwrapped
from harness.transcripts.injected import without_host_text
from harness.transcripts.messages import TranscriptError, fields_of

LINE = "_line"
"""The key under which an item, and each message made from it, holds its line in the file."""


def as_chat(items: Iterable[object]) -> list[Message]:
    """A reply also keeps the `model` that its item names. An error gives the place of the item at fault."""
    return [own for message in _whole_replies(items) for own in without_host_text(message)]


def _whole_replies(items: Iterable[object]) -> list[Message]:
    messages: list[Message] = []
    for fields, new in _converted(items):
        # The Responses API gives a reply's text and each of its calls as separate items.
        if new and str(fields.get("type")).endswith("_call") and messages and messages[-1]["role"] == "assistant":
            messages[-1].setdefault("tool_calls", []).extend(new.pop(0).get("tool_calls", ()))
        if fields.get("phase") == "commentary":
            continue
        for message in new:
            if LINE in fields:
                message[LINE] = fields[LINE]
            if message["role"] == "assistant" and (model := _model(fields)):
                message["model"] = model
        messages += new
    return messages


def _converted(items: Iterable[object]) -> Iterator[tuple[Mapping[str, Any], list[Message]]]:
    read = ItemReader()
    for number, item in enumerate(items, 1):
        try:
            fields = unwrapped(fields_of(item))
            yield fields, read(fields)
        except TranscriptError as error:
            place = f"line {item[LINE]}" if isinstance(item, dict) and LINE in item else f"message {number}"
            raise TranscriptError(f"{place}: {error}") from None


def _model(fields: Mapping[str, Any]) -> str | None:
    match fields:
        case {"model": str(name)} | {"response_metadata": {"model_name": str(name)} | {"model": str(name)}}:
            return name
    return None
