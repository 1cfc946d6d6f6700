"""Turns a list of messages into the record that a live conversation would have left."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from harness import reports
from harness.guards.answers import delivered_text, without_reasoning
from harness.guards.receipts import ToolCall
from harness.guards.record import Record
from harness.guards.tags import OPEN, untagged
from harness.policies import Policy
from harness.transcripts.messages import (
    TranscriptError,
    call_id,
    calls_of,
    fields_of,
    is_error,
    result_of,
    role_of,
    text_of,
)


class History:
    def __init__(self, policy: Policy) -> None:
        self.record = Record(traits=policy.traits)
        self.rejected: list[str] = []
        """The drafts of the last turn that were sent back."""
        self._reply = ""
        self._open_calls: list[ToolCall] = []

    def add(self, message: Mapping[str, Any]) -> None:
        role = role_of(message)
        if role == "tool":
            self._add_result(message)
            return
        text = text_of(message.get("content"))
        if role == "assistant":
            self._reply = text
            # Newest first, because some providers number the calls of every reply from zero.
            self._open_calls[:0] = calls_of(message)
        elif is_ours(text):
            if reports.is_revision(text):
                self.rejected.append(without_reasoning(self._reply))
        elif role == "user":
            if self._reply:
                self.record.add_answer(without_reasoning(self._reply))
            self._reply = ""
            self.record.add_user(text)
            self.rejected.clear()
        else:
            self.record.add_prompt(untagged(text))

    def _add_result(self, message: Mapping[str, Any]) -> None:
        call, result = self._answered_call(message), result_of(message)
        # Our words in place of a result mean that the call never ran. A warning follows a real, if empty, result.
        if isinstance(result, str) and is_ours(result) and not reports.is_loop_warning(result):
            if reports.is_revision(result):
                self.rejected.append(delivered_text(call))
        else:
            self.record.add_result(call, result, True if is_error(message) else None)

    def _answered_call(self, message: Mapping[str, Any]) -> ToolCall:
        wanted, name = call_id(message.get("tool_call_id")), message.get("name") or message.get("tool_name")
        for position, call in enumerate(self._open_calls):
            if call.id == wanted if wanted and call.id else name in (None, call.name):
                return self._open_calls.pop(position)
        # A trimmed history can keep a result and lose its call.
        return ToolCall(id=wanted, name=str(name or "tool"), args={})


def is_ours(text: str) -> bool:
    """Whether we wrote all of the text."""
    return OPEN in text and not untagged(text)


def read_history(messages: Iterable[object], policy: Policy) -> History:
    history = History(policy)
    for number, message in enumerate(messages, 1):
        try:
            history.add(fields_of(message))
        except TranscriptError as error:
            raise TranscriptError(f"message {number}: {error}") from None
    return history
