"""Pydantic AI's messages in the driver's types."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_ai.messages import (
    BaseToolCallPart,
    BaseToolReturnPart,
    BinaryContent,
    ModelMessage,
    ModelResponse,
    NativeToolCallPart,
    SystemPromptPart,
    TextContent,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from harness.core.driver import PICTURE, Reply
from harness.core.earlier import KEY
from harness.guards.receipts.receipt import ToolCall
from harness.guards.turn.answers import is_json
from harness.transcripts.chat import ItemReader, Message, reply_message, result_message
from harness.transcripts.finish import Finish, finish_of
from harness.transcripts.messages import calls_of


def read(response: ModelResponse, parameters: ModelRequestParameters, ends_early: bool = False) -> Reply:
    # As the host has it: what was said before one of the provider's own tools ran is not part of the answer.
    start = max((n for n, part in enumerate(response.parts) if isinstance(part, NativeToolCallPart)), default=0)
    before, text = (
        "".join(it.content for it in parts if isinstance(it, TextPart))
        for parts in (response.parts[:start], response.parts[start:])
    )
    outputs = [call_of(part).args for part in carriers(response, parameters)]
    calls = [call_of(part) for part in response.tool_calls if part not in carriers(response, parameters)]
    output = None
    if outputs:
        output = json.dumps(outputs if outputs[1:] else outputs[0], ensure_ascii=False)
    elif (ends_early and parameters.output_object and is_json(text)) if calls else (before and text):
        output, text = text, ""
    elif response.images and not (text or calls):
        output = PICTURE
    spent = response.usage
    usage = {
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "input_tokens_details": {"cached_tokens": spent.cache_read_tokens},
    }
    hosted = list(_said(response, [part.tool_name for part in response.tool_calls]))
    return Reply("\n\n".join(filter(None, [before, text])), calls, reason_of(response), usage, hosted, output)


def carriers(response: ModelResponse, parameters: ModelRequestParameters) -> list[ToolCallPart]:
    """The calls that carry a structured answer."""
    names = {tool.name for tool in parameters.output_tools}
    return [part for part in response.tool_calls if part.tool_name in names]


def reason_of(response: ModelResponse) -> str | None:
    """The host has no name for a pause, nor for a reason that is new to it."""
    own = (response.provider_details or {}).get("finish_reason")
    if isinstance(own, str) and (response.finish_reason is None or finish_of(own) is Finish.PAUSED):
        return own
    return response.finish_reason or ("incomplete" if response.state == "incomplete" else None)


def call_of(part: BaseToolCallPart[Any]) -> ToolCall:
    return calls_of({"tool_calls": [{"id": part.tool_call_id, "name": part.tool_name or "tool", "args": part.args}]})[0]


def text_of(content: str | Sequence[object] | None) -> str:
    items = [content] if isinstance(content, str) else content or ()
    return "\n".join(filter(None, map(_item_text, items)))


def _item_text(item: object) -> str:
    if isinstance(item, BinaryContent) and item.media_type.startswith(("text/", "application/json")):
        return item.data.decode(errors="replace")
    return item.content if isinstance(item, TextContent) else item if isinstance(item, str) else ""


def as_chat(messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> Iterator[Message]:
    """A structured answer is an answer, though it travels as a call."""
    outputs = [tool.name for tool in parameters.output_tools]
    for message in messages:
        if isinstance(message, ModelResponse):
            yield from _said(message, outputs)
            continue
        for part in message.parts:
            if isinstance(part, SystemPromptPart):
                yield {"role": "system", "content": part.content}
            elif isinstance(part, UserPromptPart):
                yield {"role": "user", "content": text_of(part.content)}
            elif isinstance(part, BaseToolReturnPart) and part.tool_name not in outputs:
                notes = part.metadata.get(KEY, {}) if isinstance(part.metadata, dict) else {}
                yield _result(part, part.model_response_str(wrap_if_error=False)) | notes


def _said(response: ModelResponse, left_out: Sequence[str]) -> Iterator[Message]:
    """The reply's calls, the results of those that the provider ran, the passages that it cites, and its text."""
    made = [it for it in response.parts if isinstance(it, BaseToolCallPart) and it.tool_name not in left_out]
    yield reply_message("", map(call_of, made))
    yield from (_result(it, it.content) for it in response.parts if isinstance(it, BaseToolReturnPart))
    texts = [part for part in response.parts if isinstance(part, TextPart)]
    blocks = [{**(part.provider_details or {}), "type": "text", "text": part.content} for part in texts]
    yield from ItemReader()({"role": "assistant", "content": blocks})


def _result(part: BaseToolReturnPart[Any], content: object) -> Message:
    return result_message(part.tool_call_id, content, failed=part.outcome != "success", name=part.tool_name)
