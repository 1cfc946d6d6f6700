"""Middleware for LangChain's `create_agent`.

Every hook runs in a node that has the state to itself. Parallel tool calls write nothing to it: they are admitted
with the reply that makes them, and their results are read from the messages before the next request.
"""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, NotRequired, cast
from uuid import uuid4

from harness.adapters.extras import needs

with needs("langchain"):
    from langchain.agents.middleware.types import (
        AgentMiddleware,
        AgentState,
        ExtendedModelResponse,
        ModelRequest,
        ModelResponse,
        OmitFromInput,
        ToolCallRequest,
    )
    from langchain_core.callbacks import BaseCallbackManager
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
    from langchain_core.messages.utils import convert_to_messages
    from langchain_core.runnables.config import ensure_config, var_child_runnable_config
    from langgraph.runtime import Runtime
    from langgraph.types import Command

from harness.adapters.langchain.state import KEY, Thread, load
from harness.core.context import take_context
from harness.core.conversation import Harness
from harness.core.driver import Ending, Guard, Reply, Review, Setup
from harness.core.handover import collecting
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.journal import Recorder
from harness.models.langchain import LangChainModel
from harness.policies import Policy
from harness.transcripts.chat import chat_messages

__all__ = ["Ending", "ReceiptMiddleware"]

ToolResult = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    receipt_harness: NotRequired[Annotated[str, OmitFromInput]]


class ReceiptMiddleware(AgentMiddleware[_State, Any, Any]):
    """Guards an agent. It keeps nothing of a conversation itself, so one object can serve any number of them."""

    state_schema = _State

    def __init__(
        self, policy: Policy | None = None, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
    ) -> None:
        self._setup = Setup(policy, checkers, ledger)

    def ending(self, state: Mapping[str, Any]) -> Ending:
        """How the last turn ended. `state` is what `invoke` returned, or `get_state(config).values`."""
        return self._thread(getattr(state, "value", state)).guard.ending

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        messages = state["messages"]
        start = len(messages)
        while start and isinstance(messages[start - 1], HumanMessage | SystemMessage):
            start -= 1
        thread = load(state, self._setup)
        # The stored record outlasts trimming and summaries, but knows nothing of replies and results added by others.
        if thread and start < len(messages) and thread.seen in [it.id for it in messages[max(start - 1, 0) : -1]]:
            harness = thread.guard.harness
        else:
            harness = self._setup.start(messages[:start])
        for message in messages[start:]:
            if isinstance(message, SystemMessage):
                harness.system_prompt(message.text)
        asked = [str(message.text) for message in messages[start:] if isinstance(message, HumanMessage)]
        return Thread(Guard(harness), asked, messages[-1].id if messages else None).stored()

    def before_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        thread = self._thread(state)
        return _with_results(thread, state["messages"]) if thread.guard.waiting else None

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return _with_results(self._thread(state), state["messages"])

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        step = _Step(self._thread(request.state), request)
        with _unstreamed():
            while (response := step.response()) is None:
                step.take(handler(step.request()))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        step = _Step(self._thread(request.state), request)
        with _unstreamed():
            while (response := step.response()) is None:
                step.take(await handler(step.request()))
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        with collecting() as handed:
            return _annotated(handler(request), request, handed)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with collecting() as handed:
            return _annotated(await handler(request), request, handed)

    def _thread(self, state: Mapping[str, Any]) -> Thread:
        if not isinstance(state, Mapping) or "messages" not in state:
            raise TypeError(f"expected the agent's state, as invoke returns it, not {state!r:.80}")
        # A run that was paused before the middleware was added has only its messages.
        return load(state, self._setup) or Thread(Guard(self._setup.start(state["messages"])))


class _Step:
    """One visit to the model node, which asks the model until a reply may leave."""

    def __init__(self, thread: Thread, request: ModelRequest[Any]) -> None:
        self._thread, self._guard, self._request = thread, thread.guard, request
        self._held: list[AnyMessage] = []
        self._released: ModelResponse[Any] | None = None
        self._guard.harness.configure(model=LangChainModel(request.model).name, tools=map(_tool_name, request.tools))
        self._system = _with_contract(self._guard.harness, request.system_message)
        if thread.asked:
            self._guard.take_user(thread.asked)
            thread.asked = []
        # Other middleware may have added messages, and a model takes them as mappings too.
        self._messages = cast("list[AnyMessage]", convert_to_messages(request.messages))
        known = [it for it in self._messages if it.type in ("system", "human", "ai", "tool")]
        take_context(self._guard.harness, [message for it in known for message in chat_messages(it)])

    def request(self) -> ModelRequest[Any]:
        messages: list[AnyMessage] = []
        for message in self._messages:
            if isinstance(message, ToolMessage) and (warning := self._guard.warnings.get(message.tool_call_id)):
                messages.append(message.model_copy(update={"content": _followed(message.content, warning)}))
            else:
                messages += self._thread.in_full.get(message.id or "", [message])
        return self._request.override(messages=[*messages, *self._held], system_message=self._system)

    def response(self) -> ExtendedModelResponse[Any] | None:
        """What the graph gets; None while the model is still to be asked."""
        if (report := self._guard.report) is not None:
            self._released = ModelResponse([AIMessage(report, id=str(uuid4()))])
        if self._released is None:
            return None
        return ExtendedModelResponse(self._released, Command(update=self._thread.stored()))

    def take(self, response: ModelResponse[Any]) -> None:
        message = next(message for message in response.result if isinstance(message, AIMessage))
        reply = _read(message, response)
        review = self._guard.review(reply)
        results = [ToolMessage(text, tool_call_id=id_, status="error") for id_, text in review.results.items()]
        if review.held:
            self._hold(message, response, review, results)
            return
        message.id = message.id or str(uuid4())
        if self._held or results:
            self._thread.in_full[message.id] = [*self._held, message, *results]
        shown = _without_calls(message, review.results)
        if (text := self._guard.reworded(reply)) is not None:
            shown = shown.model_copy(update={"content": _with_text(shown.content, text)})
        others = [
            it for it in response.result if it is not message and getattr(it, "tool_call_id", 0) not in review.results
        ]
        self._released = replace(response, result=[shown, *others])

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


def _read(message: AIMessage, response: ModelResponse[Any]) -> Reply:
    text, misfits, unusable = str(message.text), _answered(response), {}
    calls = [ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls]
    if is_output := response.structured_response is not None:
        text = next((json.dumps(call.args, ensure_ascii=False) for call in calls if call.id in misfits), text)
        calls, misfits = [call for call in calls if call.id not in misfits], {}
    for broken in message.invalid_tool_calls:
        calls.append(ToolCall(broken["id"] or "", broken["name"] or "tool", {"input": broken["args"]}))
        unusable[calls[-1].id] = "Error: the arguments are not valid JSON, so the tool was not run."
    details = message.response_metadata
    reason = details.get("finish_reason") or details.get("stop_reason") or details.get("stopReason")
    blocks: Sequence[Mapping[str, Any]] = message.content_blocks
    names = {block.get("id"): block["name"] for block in blocks if block["type"] == "server_tool_call"}
    evidence = [
        (names.get(block.get("tool_call_id"), "tool"), as_text(block["output"]))
        for block in blocks
        if block["type"] == "server_tool_result" and block.get("output") and block.get("status") != "error"
    ]
    reason = reason or (details.get("incomplete_details") or {}).get("reason")
    return Reply(text, calls, reason and str(reason), message.usage_metadata, is_output, evidence, unusable, misfits)


def _answered(response: ModelResponse[Any]) -> dict[str, str]:
    """The calls for structured output, which the model node answers itself."""
    return {it.tool_call_id: str(it.text) for it in response.result if isinstance(it, ToolMessage)}


def _with_results(thread: Thread, messages: Sequence[AnyMessage]) -> dict[str, Any]:
    guard = thread.guard
    last_reply = max((n for n, message in enumerate(messages) if isinstance(message, AIMessage)), default=0)
    for message in messages[last_reply:]:
        if isinstance(message, ToolMessage) and (call := guard.waiting.get(message.tool_call_id)):
            notes = message.response_metadata.get(KEY, {})
            guard.waiting[call.id] = replace(call, **notes.get("ran", {}))
            handed = Harness.restore(notes["handed"]).receipts if "handed" in notes else ()
            guard.take_result(call.id, message.content, message.status == "error", handed)
    thread.seen = messages[-1].id if messages else None
    return thread.stored()


def _annotated(result: ToolResult, request: ToolCallRequest, handed: Sequence[Receipt]) -> ToolResult:
    """The result, carrying what only this side of the call knows: a reviewer's edit, and a sub-agent's receipts."""
    notes: dict[str, object] = {}
    call = request.tool_call
    replies = (message for message in reversed(request.state["messages"]) if isinstance(message, AIMessage))
    if not any(it["name"] == call["name"] and it["args"] == call["args"] for it in next(replies).tool_calls):
        notes["ran"] = {"name": call["name"], "args": call["args"]}
    if handed:
        carrier = Harness()
        carrier.adopt("", handed)
        notes["handed"] = carrier.snapshot()
    for part in result if isinstance(result, list) else [result]:
        update = part.update if isinstance(part, Command) else {"messages": [part]}
        if not isinstance(update, dict):
            continue
        # A tool that passes a guarded sub-agent's whole state on must not replace this agent's record.
        update.pop(KEY, None)
        if notes and isinstance(update.get("messages"), list):
            update["messages"] = convert_to_messages(update["messages"])
            for message in update["messages"]:
                if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]:
                    message.response_metadata[KEY] = notes
    return result


@contextmanager
def _unstreamed() -> Iterator[None]:
    """Hides model calls from the callbacks that feed streams. Tracers and the user's own callbacks still see them."""
    config = ensure_config()
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        # LangGraph's "nostream" tag would leave the tokens in `astream_events`.
        config["callbacks"] = callbacks = callbacks.copy()
        for handler in [handler for handler in callbacks.handlers if hasattr(handler, "tap_output_aiter")]:
            callbacks.remove_handler(handler)
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def _tool_name(tool: Any) -> object:
    # A provider's own tool may be a mapping whose only key is its name.
    nameless = isinstance(tool, dict) and not {"name", "type", "function"} & set(tool)
    return next(iter(tool), "tool") if nameless else tool


def _with_contract(harness: Harness, system: SystemMessage | None) -> SystemMessage | None:
    base = str(system.text) if system else ""
    terms = harness.system_prompt(base).removeprefix(base).strip()
    if not terms:
        return system
    return system.model_copy(update={"content": _followed(system.content, terms)}) if system else SystemMessage(terms)


Content = str | list[str | dict[str, Any]]


def _followed(content: Content, text: str) -> Content:
    return f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": "text", "text": text}]


def _with_text(content: Content, text: str) -> Content:
    if isinstance(content, str):
        return text
    texts = [block for block in content if isinstance(block, str) or block.get("type") == "text"]
    # The Responses API pairs a reasoning block with the id of the text after it.
    last = texts[-1] if texts and isinstance(texts[-1], dict) else {}
    return [*(block for block in content if block not in texts), {**last, "type": "text", "text": text}]


def _without_calls(message: AIMessage, ids: Mapping[str, str]) -> AIMessage:
    if not ids:
        return message

    def kept(entries: Sequence[Any]) -> list[Any]:
        return [it for it in entries if isinstance(it, str) or (it.get("call_id") or it.get("id")) not in ids]

    raw_calls = ("tool_calls", "function_call")
    update = {
        "content": message.content if isinstance(message.content, str) else kept(message.content),
        "tool_calls": kept(message.tool_calls),
        "invalid_tool_calls": [],
        "additional_kwargs": {key: value for key, value in message.additional_kwargs.items() if key not in raw_calls},
    }
    return message.model_copy(update=update)
