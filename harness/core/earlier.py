"""What a request shows that no hook has seen: earlier messages, and text that the application has added."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from harness.core.conversation import Harness
from harness.core.handover import take_over
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.turn.answers import without_reasoning
from harness.transcripts.chat import Message
from harness.transcripts.history import History
from harness.transcripts.injected import without_host_text
from harness.transcripts.messages import calls_of

KEY = "receipt_harness"
"""Under which we keep anything in a host's state or in its messages' metadata."""


def packed(receipts: Sequence[Receipt]) -> dict[str, Any]:
    """A sub-agent's receipts as JSON data, which a host can keep in its history beside the report."""
    carrier = Harness()
    carrier.adopt("", receipts)
    return {"handed": carrier.snapshot()}


def handed_in(notes: Mapping[str, Any]) -> Sequence[Receipt] | None:
    return Harness.restore(notes["handed"]).receipts if "handed" in notes else None


def remember(harness: Harness, messages: Sequence[Message]) -> None:
    if not messages:
        return
    history = History(harness.policy)
    record = history.record = harness.record
    made: dict[str, ToolCall] = {}
    for message in (own for each in messages for own in without_host_text(each)):
        made |= {call.id: call for call in calls_of(message)}
        if (handed := handed_in(message)) is None:
            history.add(message)
            continue
        take_over(record, handed)
        call = made.get(message["tool_call_id"]) or ToolCall(message["tool_call_id"], "tool")
        record.add_result(call, message["content"], message.get("is_error"), retold=True)
    if messages[-1]["role"] == "assistant" and messages[-1]["content"] and not calls_of(messages[-1]):
        record.add_answer(without_reasoning(messages[-1]["content"]))


def take_context(record: Record, request: Sequence[Message]) -> None:
    """Put the request's new system and user text on record as a prompt, so it starts no turn.

    A summary is a model's words and no evidence. It stands in for messages that were dropped, so where any are
    missing, only user text after the last reply is taken.
    """
    shown = "\n\n".join(message["content"] for message in request if message["role"] == "user")
    results = {message["tool_call_id"] for message in request if message["role"] == "tool"}
    is_whole = all(it.call.id in results for it in record.receipts) and all(it in shown for it in record.user_texts)
    last_reply = max((n for n, message in enumerate(request) if message["role"] == "assistant"), default=len(request))
    known = "\n\n".join(record.user_texts)
    for position, message in enumerate(request):
        if message["role"] == "system" or (message["role"] == "user" and (is_whole or position > last_reply)):
            for own in without_host_text(message):
                if own["role"] in ("system", "user") and own["content"].strip() not in known:
                    record.add_prompt(own["content"])
