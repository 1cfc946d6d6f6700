"""Text that an application adds to a request on its way to the model, such as retrieved passages."""

from __future__ import annotations

from collections.abc import Sequence

from harness.core.conversation import Harness
from harness.transcripts.chat import Message
from harness.transcripts.injected import without_host_text


def take_context(harness: Harness, request: Sequence[Message]) -> None:
    """Put the request's new system and user text on record as a prompt, so it starts no turn.

    A summary is a model's words and no evidence. It stands in for messages that were dropped, so where any are
    missing, only user text after the last reply is taken.
    """
    record = harness.record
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
