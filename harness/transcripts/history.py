"""Turns a list of messages into the record that a live conversation would have left."""

from __future__ import annotations

from collections.abc import Iterable

from harness.guards import citations
from harness.guards.receipts.receipt import ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import OPEN, untagged
from harness.guards.turn.answers import without_reasoning
from harness.guards.turn.sending import delivered_text, is_answer
from harness.policies import Policy
from harness.transcripts.chat import Message
from harness.transcripts.messages import answered_call, calls_of
from harness.transcripts.sequence import as_chat

# A saved transcript is read back by these openings of our notes, so their wording must stay.
REVISION_OPENING = "Not delivered:"
LOOP_OPENING = "Loop guard:"


class History:
    def __init__(self, policy: Policy) -> None:
        self.record = Record(traits=policy.traits)
        self.rejected: list[str] = []
        """The drafts of the last turn that were sent back."""
        self._reply = ""
        self._open_calls: list[ToolCall] = []

    def extend(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        """Take one of the messages that `chat_messages` gives."""
        role, text = message["role"], message["content"]
        if role == "tool":
            self._add_result(message)
            return
        if role == "assistant":
            self._reply = text
            # Newest first, because some providers number the calls of every reply from zero.
            self._open_calls[:0] = calls_of(message)
        elif is_ours(text):
            if is_revision(text):
                self.rejected.append(without_reasoning(self._reply))
        elif role == "user":
            if self._reply:
                self.record.add_answer(citations.read(without_reasoning(self._reply), self.rejected).text)
            self._reply = ""
            self.record.add_user(text)
            self.rejected.clear()
        else:
            self.record.add_prompt(untagged(text))

    def _add_result(self, message: Message) -> None:
        call, result = answered_call(self._open_calls, message), message["content"]
        # Our words in place of a result mean that the call never ran. A warning follows a real, if empty, result.
        if is_ours(result) and not is_loop_warning(result):
            if is_revision(result) and is_answer(call, self.record.traits(call.name)):
                self.rejected.append(delivered_text(call))
        else:
            self.record.add_result(call, result, message.get("is_error"))


def is_ours(text: str) -> bool:
    """Whether we wrote all of the text."""
    return OPEN in text and not untagged(text)


def is_revision(text: str) -> bool:
    return f"{OPEN}\n{REVISION_OPENING}" in text


def is_loop_warning(text: str) -> bool:
    return f"{OPEN}\n{LOOP_OPENING}" in text


def read_history(messages: Iterable[object], policy: Policy) -> History:
    history = History(policy)
    history.extend(as_chat(messages))
    return history
