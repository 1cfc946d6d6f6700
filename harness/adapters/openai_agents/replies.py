"""The Agents SDK's replies and items in the driver's types."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents import Model, ModelBehaviorError, ModelResponse, OpenAIResponsesModel, RunContextWrapper, Usage
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.tool import default_tool_error_function
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from harness.adapters.wrap import step
from harness.adapters.wrap.dialects import RESPONSES
from harness.core.driver import Reply
from harness.transcripts.chat import ItemReader, Message
from harness.transcripts.finish import Finish, chat_reason, finish_of
from harness.transcripts.messages import text_of

_TOOL_RAISED = default_tool_error_function(RunContextWrapper(None), Exception())
# The SDK raises for a reply that was cut off, and only its message says so.
_CUT_OFF = re.compile(r"(?:status=incomplete\b.*?|finish_)reason='(\w+)'")


async def ask(model: Model, request: dict[str, Any]) -> tuple[ModelResponse, str | None]:
    """The reply, and why it ended if that is known. The SDK has no field for it."""
    reasons: list[str | None] = [None]
    if (fetch := getattr(model, "_fetch_response", None)) and not isinstance(model, OpenAIResponsesModel):

        async def fetch_and_note(*args: Any, **kwargs: Any) -> Any:
            fetched = await fetch(*args, **kwargs)
            reasons.extend(chat_reason(it.model_dump(warnings=False)) for it in getattr(fetched, "choices", None) or ())
            return fetched

        model = copy.copy(model)
        vars(model)["_fetch_response"] = fetch_and_note
    try:
        return await model.get_response(**request), reasons[-1]
    except ModelBehaviorError as error:
        if not (cut_off := _CUT_OFF.search(error.message)):
            raise
        return ModelResponse([], getattr(error, "_terminal_usage", None) or Usage(requests=1), None), cut_off[1]


def read(response: ModelResponse, reason: str | None = None) -> Reply:
    items: list[Any] = response.to_input_items()
    spent = response.usage
    usage = {
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "input_tokens_details": {"cached_tokens": spent.input_tokens_details.cached_tokens},
    }
    if any(item.get("status") == "incomplete" for item in items):
        reason = "incomplete"
    elif response.end_turn is False or response.checkpoint_reason:
        reason = "pause_turn"
    reply = step.read(RESPONSES, {"output": items, "usage": usage, "status": reason})
    texts = [text_of(item["content"]) for item in items if item["type"] == "message"]
    if reply.calls or len(texts) < 2 or finish_of(reply.finish_reason) is Finish.PAUSED:
        return reply
    # The SDK takes the last message as the answer.
    return replace(reply, text="\n".join(texts[:-1]), output=texts[-1])


def as_chat(items: Sequence[Any]) -> list[Message]:
    known = [item for item in items if item.get("role") or str(item.get("type")).endswith(("_call", "_call_output"))]
    messages = [message for messages in map(ItemReader(), known) for message in messages]
    for message in messages:
        if message["role"] == "tool" and message["content"] == _TOOL_RAISED:
            message["is_error"] = True
    return messages


def reworded(output: Sequence[Any], text: str | None) -> list[Any]:
    """With the text in the last message, and no message before it."""
    messages = [item for item in output if isinstance(item, ResponseOutputMessage)]
    if text is None or not messages:
        return list(output)
    last = messages[-1].model_copy(update={"content": message(text).content})
    return [last if item is messages[-1] else item for item in output if not any(item is it for it in messages[:-1])]


def message(text: str) -> ResponseOutputMessage:
    content = ResponseOutputText(type="output_text", text=text, annotations=[])
    return ResponseOutputMessage(
        id=FAKE_RESPONSES_ID, type="message", role="assistant", status="completed", content=[content]
    )
