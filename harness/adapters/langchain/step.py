"""One visit to the model node, which asks the model until a reply may leave."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, cast
from uuid import uuid4

from langchain.agents.middleware.types import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.ai import add_usage
from langchain_core.messages.utils import convert_to_messages
from langchain_core.runnables.config import ensure_config
from pydantic import TypeAdapter

from harness.adapters.langchain.state import Thread
from harness.core.driver import MAX_PAUSES, PICTURE, Reply, Review
from harness.core.earlier import KEY
from harness.guards import citations
from harness.guards.receipts.receipt import ToolCall
from harness.guards.turn.answers import is_json
from harness.models.langchain import LangChainModel
from harness.transcripts.chat import ItemReader, Message
from harness.transcripts.finish import Finish, finish_of, langchain_reason
from harness.transcripts.hosted import hosted_includes

Content = str | list[str | dict[str, Any]]


class Step:
    def __init__(self, thread: Thread, request: ModelRequest[Any], tools: Iterable[Any] | None) -> None:
        self.thread, self._guard, self._request = thread, thread.guard, request
        self._held: list[AnyMessage] = []
        self._paused: list[AIMessage] = []
        self._released: ModelResponse[Any] | None = None
        self._schema: Any = getattr(request.response_format, "schema", request.response_format)
        model = request.model
        while hasattr(model, "bound"):
            model = model.bound
        self._guard.harness.configure(model=LangChainModel(model).name, tools=tools, own_model=model)
        config = ensure_config()
        settings = config["configurable"]
        self._guard.label({"session_id": settings.get("thread_id")}, settings, config["metadata"])
        system = request.system_message
        terms = self._guard.contract(str(system.text) if system else "")
        self._system = (_followed(system, terms) if system else SystemMessage(terms)) if terms else system
        unread, thread.unread = thread.unread, []
        self._guard.take_messages(unread)
        # Other middleware may have added messages, and a model takes them as mappings too.
        self._messages = cast("list[AnyMessage]", convert_to_messages(request.messages))
        self._guard.take_context(as_chat(self._messages))

    def request(self) -> ModelRequest[Any]:
        messages: list[AnyMessage] = []
        for message in self._messages:
            if isinstance(message, ToolMessage) and (warning := self._guard.warnings.get(message.tool_call_id)):
                messages.append(_followed(message, warning))
            else:
                messages += self.thread.in_full.get(message.id or "", [message])
        request, settings = self._request, self._request.model_settings
        wanted = hosted_includes([str(tool.get("type")) for tool in request.tools if isinstance(tool, dict)])
        if wanted and hasattr(request.model, "include"):
            settings = {**settings, "include": [*(settings.get("include") or request.model.include or ()), *wanted]}
        messages += [*self._held, *self._paused]
        return request.override(messages=messages, system_message=self._system, model_settings=settings)

    def response(self) -> ModelResponse[Any] | None:
        """What the graph gets; None while the model is still to be asked."""
        if halt := self._guard.halt:
            marks = {"refusal": halt.text} if self._schema or halt.code == "refused" else {}
            self._released = ModelResponse([AIMessage(halt.text, id=str(uuid4()), additional_kwargs=marks)])
        if self._released:
            self.thread.seen = self._released.result[-1].id or self._released.result[0].id
        return self._released

    def take(self, response: ModelResponse[Any]) -> None:
        own = next(message for message in response.result if isinstance(message, AIMessage))
        is_paused = finish_of(langchain_reason(own)) is Finish.PAUSED and not own.tool_calls
        # The agent would end on a paused reply.
        if is_paused and len(self._paused) < MAX_PAUSES and not self._guard.harness.watches_only:
            self._paused.append(own)
            return
        message, self._paused = reduce(_joined, [*self._paused, own]), []
        message.id = message.id or str(uuid4())
        reply = _read(message, response)
        review = self._guard.review(replace(reply, finish_reason="length") if is_paused else reply)
        results = [ToolMessage(text, tool_call_id=id_, status="error") for id_, text in review.results.items()]
        if response.structured_response is not None:
            self._schema = type(response.structured_response)
        if review.held:
            self._hold(message, response, review, results)
            return
        if self._held or results:
            self.thread.in_full[message.id] = [*self._held, message, *results]
        gone, text, structured = set(review.results), review.text, response.structured_response
        if review.output is not None and reply.output != PICTURE:
            # The call that carried the answer holds its citations too, so the answer comes as text.
            gone, text = gone | set(_answered(response)), review.output
        if self._schema and text and (review.output or (reply.output is None and not reply.calls and is_json(text))):
            structured = TypeAdapter(dict if isinstance(self._schema, dict) else self._schema).validate_json(text)
        shown = _without_calls(message, gone)
        if text is not None:
            shown = shown.model_copy(update={"content": _with_text(shown.content, text)})
        others = [it for it in response.result if it is not own and getattr(it, "tool_call_id", None) not in gone]
        self._released = ModelResponse([shown, *others], structured)

    def _hold(
        self, message: AIMessage, response: ModelResponse[Any], review: Review, results: list[ToolMessage]
    ) -> None:
        # Providers refuse a history that holds an empty message.
        if message.text.strip() or message.tool_calls or message.invalid_tool_calls:
            self._held += [message, *results]
        # The host has told a structured answer that it was accepted.
        accepted = [id_ for id_ in _answered(response) if id_ not in review.results]
        self._held += [ToolMessage(review.note, tool_call_id=id_, status="error") for id_ in accepted]
        if review.note and not accepted:
            self._held.append(HumanMessage(review.note))


def unparsed(error: StructuredOutputValidationError) -> ModelResponse[Any]:
    """The reply behind the error, if it is no JSON because it cites, was cut off or refuses."""
    message = error.ai_message
    is_whole = finish_of(langchain_reason(message)) is Finish.FINISHED
    if message.tool_calls or (is_whole and not citations.read(message.text).block):
        raise error
    return ModelResponse([message])


def as_chat(messages: Iterable[AnyMessage]) -> list[Message]:
    read, chat = ItemReader(), list[Message]()
    for message in messages:
        if message.type in ("system", "human", "ai", "tool"):
            chat += read(message)
        if message.type == "tool":
            chat[-1] |= message.response_metadata.get(KEY, {})
        elif message.additional_kwargs.get("lc_source") == "summarization":
            # A model wrote it, though it comes in the user's place.
            chat[-1] = {"role": "assistant", "content": ""}
    return chat


def _read(message: AIMessage, response: ModelResponse[Any]) -> Reply:
    misfits, unusable, output = _answered(response), {}, None
    calls = [ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls]
    if response.structured_response is not None:
        output = next((json.dumps(call.args, ensure_ascii=False) for call in calls if call.id in misfits), None)
        calls, misfits = [call for call in calls if call.id not in misfits], {}
    for broken in message.invalid_tool_calls:
        calls.append(ToolCall(broken["id"] or "", broken["name"] or "tool", {"input": broken["args"]}))
        unusable[calls[-1].id] = "Error: the arguments are not valid JSON, so the tool was not run."
    if not (message.text or calls or output) and any(block["type"] == "image" for block in message.content_blocks):
        output = PICTURE
    hosted = ItemReader()({"role": "assistant", "content": message.content_blocks})
    reason, usage = langchain_reason(message), message.usage_metadata
    return Reply(str(message.text), calls, reason, usage, hosted, output, unusable, misfits)


def _answered(response: ModelResponse[Any]) -> dict[str, str]:
    """The calls for structured output, which the model node answers itself."""
    return {it.tool_call_id: str(it.text) for it in response.result if isinstance(it, ToolMessage)}


def _joined(first: AIMessage, second: AIMessage) -> AIMessage:
    content = [*_blocks(first.content), *_blocks(second.content)]
    usage = add_usage(first.usage_metadata, second.usage_metadata)
    return second.model_copy(update={"content": content, "usage_metadata": usage})


def _blocks(content: Content) -> list[str | dict[str, Any]]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _followed(message: Any, text: str) -> Any:
    content = message.content
    content = f"{content}\n\n{text}" if isinstance(content, str) else [*content, *_blocks(text)]
    return message.model_copy(update={"content": content})


def _with_text(content: Content, text: str) -> Content:
    if isinstance(content, str):
        return text
    texts = [n for n, block in enumerate(content) if isinstance(block, str) or block.get("type") == "text"]
    at = texts[-1] if texts else len(content)
    # The Responses API pairs a reasoning block with the id of the text after it. Anthropic refuses empty text.
    last = block if texts and isinstance(block := content[at], dict) else {}
    kept: dict[str, Any] = {name: last[name] for name in ("id", "index", "phase") if name in last}
    new = [{**kept, "type": "text", "text": text}] if text or "id" in kept else []
    return [*(block for n, block in enumerate(content[:at]) if n not in texts), *new, *content[at + 1 :]]


def _without_calls(message: AIMessage, ids: Collection[str]) -> AIMessage:
    if not ids:
        return message

    def kept(entries: Sequence[Any]) -> list[Any]:
        return [it for it in entries if isinstance(it, str) or (it.get("call_id") or it.get("id")) not in ids]

    raw_calls = ("tool_calls", "function_call")
    update: Mapping[str, Any] = {
        "content": message.content if isinstance(message.content, str) else kept(message.content),
        "tool_calls": kept(message.tool_calls),
        "invalid_tool_calls": [],
        "additional_kwargs": {key: value for key, value in message.additional_kwargs.items() if key not in raw_calls},
    }
    return message.model_copy(update=update)
