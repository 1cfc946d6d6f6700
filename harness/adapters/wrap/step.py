"""From a provider's reply to the one that may leave, on plain data. It neither sends nor keeps a history."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace

from harness.adapters.wrap.dialects import Answers, Dialect, dialect_of
from harness.adapters.wrap.objects import Data, usage_of
from harness.core.driver import PICTURE, Guard, Reply
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.finish import Finish, finish_of
from harness.transcripts.logs import OUTPUT_TOOL
from harness.transcripts.messages import call_id, calls_of


def read(dialect: Dialect, data: Data) -> Reply:
    said = dialect.said(data)
    text = "\n".join(it["content"] for it in said if it["role"] == "assistant" and it["content"])
    ids = [call_id(call.get("call_id") or call.get("id")) for call in dialect.calls(data)]
    calls = [call for message in said for call in calls_of(message) if call.id in ids]
    hosted = [{**it, "tool_calls": [call for call in it.get("tool_calls", ()) if call["id"] not in ids]} for it in said]
    output = next((json.dumps(call.args, ensure_ascii=False) for call in calls if call.name == OUTPUT_TOOL), None)
    if not (text or calls) and any(it.get("images") or _is_drawing(it) for it in dialect.items(data)):
        output = PICTURE
    return Reply(text, calls, dialect.finish_reason(data), usage_of(data), hosted, output)


def _is_drawing(item: Data) -> bool:
    return item.get("type") == "image_generation_call" and bool(item.get("result"))


class Step:
    """One call of the caller's, which may take several requests. `parse` is what the client makes of JSON."""

    def __init__(self, guard: Guard, structured: bool = False, parse: Callable[[str], object] | None = None) -> None:
        self._guard, self.structured, self.parse = guard, structured, parse
        self.asides: list[Data] = []
        """The drafts and our notes on them, which follow the history in the next request."""
        self.spent: list[Data] = []
        """The usage of each reply that was held."""
        self.calls: list[ToolCall] = []
        """The calls of the delivered reply."""
        self.refused: Answers = {}
        """The calls that were cut from it."""

    def take(self, data: Data, lost_reason: str | None = None) -> Data | None:
        """The reply to deliver, which is the same object if nothing changes; None if the model must be asked again.

        `lost_reason` is the provider's own, where LiteLLM has made a normal end of it.
        """
        dialect = dialect_of(data)
        if dialect is None:
            raise TypeError(f"expected a chat completion, an Anthropic message or a response, not {data!r:.200}")
        reply = read(dialect, data)
        if lost_reason and finish_of(reply.finish_reason) is Finish.FINISHED:
            reply = replace(reply, finish_reason=lost_reason)
        review = self._guard.review(reply)
        told = {id(call): text for call, text in review.refused}
        self.refused = {at: told[id(call)] for at, call in enumerate(reply.calls) if id(call) in told}
        self.calls = [call for call in reply.calls if id(call) not in told]
        if self._guard.halt:
            is_bare_refusal = dialect.is_refused(data) and reply.text == dialect.refusal(data) and not reply.calls
            return data if is_bare_refusal else self.stand_in(dialect, data)
        if review.held:
            if review.note:
                self.asides += [
                    *dialect.draft(data, reply.output or reply.text),
                    {"role": "user", "content": review.note},
                ]
            else:
                self.asides += [*dialect.items(data), *dialect.results(data, self.refused)]
            self.spent.append(usage_of(data))
            return None
        shown = dialect.without(data, self.refused) if self.refused else data
        if review.text is None:
            return shown
        return dialect.reworded(shown, review.text, self.parse(review.text) if self.parse and not self.calls else None)

    def stand_in(self, dialect: Dialect, sample: Data) -> Data:
        """The reply of a turn that is halted, made from any reply of the same API."""
        return dialect.report(sample, self._guard.harness.text, self.structured)
