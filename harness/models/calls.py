"""The tool calls in a reply, made safe to run and to send back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.guards.receipts.receipt import ToolCall
from harness.models.reply import Message, call_entry
from harness.transcripts.hosted import is_hosted


@dataclass(frozen=True)
class Request:
    call: ToolCall
    problem: str = ""
    """Why its arguments could not be read; such a call is never run."""


class CallReader:
    """Reads the replies of one conversation, in which each call needs an id of its own."""

    def __init__(self) -> None:
        self._ids: set[str] = set()

    def read(self, message: Message) -> tuple[Message, list[Request]]:
        """The message to keep, and its calls. It is the same object unless a provider would refuse that."""
        entries = message.get("tool_calls") or []
        mended, requests = [], []
        for entry in entries:
            if is_hosted(entry):
                mended.append(entry)
                continue
            function = entry.get("function") or {}
            written = function.get("arguments")
            arguments, problem = _decoded(written)
            call = ToolCall(id=self._unique(entry.get("id")), name=function.get("name") or "unnamed", args=arguments)
            is_sound = isinstance(written, str) and written.strip() and not problem
            mended.append({**entry, **call_entry(call.id, call.name, written if is_sound else arguments)})
            requests.append(Request(call, problem))
        return (message if mended == entries else {**message, "tool_calls": mended}), requests

    def _unique(self, call_id: str | None) -> str:
        number = len(self._ids)
        while not call_id or call_id in self._ids:
            number += 1
            # Nine letters and digits: the only form that Mistral takes.
            call_id = f"call{number:05}"
        self._ids.add(call_id)
        return call_id


def _decoded(written: object) -> tuple[dict[str, Any], str]:
    arguments = written
    if isinstance(written, str):
        try:
            arguments = json.loads(written.strip() or "{}")
        except (ValueError, RecursionError) as error:
            return {}, f"the arguments are not valid JSON ({error}): {written:.200}"
    if arguments is None or isinstance(arguments, Mapping):
        return dict(arguments or {}), ""
    return {}, f"the arguments must be a JSON object, not {written!s:.200}"
