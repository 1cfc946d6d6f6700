"""Middleware for LangChain's `create_agent`, which also guards the model node of a graph built by hand.

Every hook runs in a node that has the state to itself. Parallel tool calls write nothing to it: they are admitted
with the reply that makes them, and their results are read from the messages before the next request.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, cast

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
    from langchain.agents.structured_output import StructuredOutputValidationError
    from langchain_core.callbacks import BaseCallbackManager
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
    from langchain_core.messages.utils import convert_to_messages
    from langchain_core.runnables import Runnable
    from langchain_core.runnables.config import ensure_config, var_child_runnable_config
    from langgraph.graph import MessagesState
    from langgraph.runtime import Runtime
    from langgraph.types import Command

from harness.adapters.langchain.state import Thread, load
from harness.adapters.langchain.step import Step, as_chat, unparsed
from harness.core.driver import Ending, Guard, Setup, watching
from harness.core.earlier import KEY, packed
from harness.core.handover import collecting
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt
from harness.outbox import Recorder
from harness.policies import Policy
from harness.support.threads import off_loop

if TYPE_CHECKING:
    from harness.models import ModelLike

__all__ = ["Ending", "GuardedState", "ReceiptMiddleware"]

ToolResult = ToolMessage | Command[Any]
Update = dict[str, Any]
Start = Callable[[], Step]


class GuardedState(MessagesState):
    """The state of a graph built by hand. With a reducer, the key is there from the start."""

    receipt_harness: Annotated[str, lambda old, new: new]


class _State(AgentState[Any]):
    receipt_harness: NotRequired[Annotated[str, OmitFromInput]]


class ReceiptMiddleware(AgentMiddleware[_State, Any, Any]):
    """Guards an agent. It keeps nothing of a conversation itself, so one object can serve any number of them."""

    state_schema = _State

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
        reviewer: ModelLike | None = None,
    ) -> None:
        self._setup = Setup(policy, checkers, ledger, reviewer)
        self._care = watching if self._setup.watches_only else nullcontext

    def ending(self, state: Mapping[str, Any]) -> Ending:
        """How the last turn ended. `state` is what `invoke` returned, or `get_state(config).values`."""
        return self._thread(getattr(state, "value", state)).ending

    def call_model(
        self, model: Runnable[Any, Any], state: Mapping[str, Any], messages: Sequence[Any] | None = None
    ) -> Update:
        """For a node of your own, which returns the result. The model is sent `messages`, or else the state's."""
        request, start = self._own_node(model, state, messages)
        response, update = self._ask(start, request, lambda it: _response(model.invoke(_sent(it))))
        return {"messages": response.result, **update}

    async def acall_model(
        self, model: Runnable[Any, Any], state: Mapping[str, Any], messages: Sequence[Any] | None = None
    ) -> Update:
        async def handler(request: ModelRequest[Any]) -> ModelResponse[Any]:
            return _response(await model.ainvoke(_sent(request)))

        request, start = self._own_node(model, state, messages)
        response, update = await self._aask(start, request, handler)
        return {"messages": response.result, **update}

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        # Shadow lets each request go first, and catches up after its reply.
        return None if self._setup.watches_only else self._opened(state, goes_on=False).stored()

    def before_model(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        # In a node of its own, so that a retried request records no result twice.
        is_due = not self._setup.watches_only and (thread := self._thread(state)).guard.waiting
        return _with_results(thread, state) if is_due else None

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        with self._care():
            return _with_results(self._thread(state), state)
        return None

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        return None if self._setup.watches_only else await off_loop(self.before_agent, state, runtime)

    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        return None if self._setup.watches_only else await off_loop(self.before_model, state, runtime)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> Update | None:
        return await off_loop(self.after_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        response, update = self._ask(partial(self._agents_step, request), request, handler)
        return ExtendedModelResponse(response, Command(update=update))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        response, update = await self._aask(partial(self._agents_step, request), request, handler)
        return ExtendedModelResponse(response, Command(update=update))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        with collecting() as handed:
            result = handler(request)
        with self._care():
            _annotate(result, request, handed)
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with collecting() as handed:
            result = await handler(request)
        with self._care():
            _annotate(result, request, handed)
        return result

    def _ask(self, start: Start, request: ModelRequest[Any], handler: Any) -> tuple[ModelResponse[Any], Update]:
        if self._setup.watches_only:
            return (given := handler(request)), _watched(start, given)
        with _unstreamed():
            step = start()
            while (response := step.response()) is None:
                try:
                    given = handler(step.request())
                except StructuredOutputValidationError as error:
                    given = unparsed(error)
                step.take(given)
        return response, step.thread.stored()

    async def _aask(self, start: Start, request: ModelRequest[Any], handler: Any) -> tuple[ModelResponse[Any], Update]:
        if self._setup.watches_only:
            return (given := await handler(request)), await off_loop(_watched, start, given)
        with _unstreamed():
            step = await off_loop(start)
            while (response := step.response()) is None:
                try:
                    given = await handler(step.request())
                except StructuredOutputValidationError as error:
                    given = unparsed(error)
                await off_loop(step.take, given)
        return response, await off_loop(step.thread.stored)

    def _agents_step(self, request: ModelRequest[Any]) -> Step:
        thread = self._opened(request.state, goes_on=True) if self._setup.watches_only else self._thread(request.state)
        return Step(thread, request, request.tools)

    def _own_node(
        self, model: Any, state: Mapping[str, Any], messages: Sequence[Any] | None
    ) -> tuple[ModelRequest[Any], Start]:
        if not isinstance(state, Mapping) or KEY not in state:
            raise TypeError("The state has no place for the record: derive it from GuardedState, and pass it whole.")
        sent = cast("list[AnyMessage]", convert_to_messages(state["messages"] if messages is None else messages))
        system = sent[0] if sent and isinstance(sent[0], SystemMessage) else None
        request: ModelRequest[Any] = ModelRequest(model=model, messages=sent[bool(system) :], system_message=system)
        tools = getattr(model, "kwargs", {}).get("tools")
        known = tools if tools and all(isinstance(tool, dict) for tool in tools) else None
        return request, lambda: Step(self._opened(state, goes_on=True), request, known)

    def _opened(self, state: Mapping[str, Any], *, goes_on: bool) -> Thread:
        """The stored record outlasts trimming and summaries. One that has lost its place is built anew."""
        messages = cast("list[AnyMessage]", convert_to_messages(state["messages"]))
        thread, ids = load(state, self._setup), [message.id for message in messages]
        new = messages[ids.index(thread.seen) + 1 :] if thread and thread.seen and thread.seen in ids else None
        asks = any(isinstance(message, HumanMessage) for message in new or ())
        if thread is None or new is None or not (asks or goes_on):
            return Thread(Guard(self._setup.start()), as_chat(messages), ids[-1] if ids else None)
        awaited = set(thread.guard.waiting)
        thread.take_results(new)
        awaited -= set(thread.guard.waiting)
        thread.unread += as_chat(it for it in new if getattr(it, "tool_call_id", None) not in awaited)
        return Thread(Guard(thread.guard.harness), thread.unread, ids[-1]) if asks else thread

    def _thread(self, state: Mapping[str, Any]) -> Thread:
        if not isinstance(state, Mapping) or "messages" not in state:
            raise TypeError(f"expected the agent's state, as invoke returns it, not {state!r:.80}")
        # A run that was paused before the middleware was added has only its messages.
        return load(state, self._setup) or self._opened(state, goes_on=False)


def _watched(start: Start, response: ModelResponse[Any]) -> Update:
    with watching(), _unstreamed():
        step = start()
        step.take(response)
        step.response()
        return step.thread.stored()
    return {}


def _with_results(thread: Thread, state: _State) -> Update:
    thread.take_results(state["messages"])
    thread.seen = state["messages"][-1].id if state["messages"] else None
    return thread.stored()


def _sent(request: ModelRequest[Any]) -> list[AnyMessage]:
    return [request.system_message, *request.messages] if request.system_message else request.messages


def _response(reply: object) -> ModelResponse[Any]:
    if not isinstance(reply, AIMessage):
        raise TypeError(f"call_model takes a chat model, with or without tools, but this one gave {reply!r:.80}")
    return ModelResponse([reply])


def _annotate(result: ToolResult, request: ToolCallRequest, handed: Sequence[Receipt]) -> None:
    """Have the result carry what only this side of the call knows: a person's edit, and a sub-agent's receipts."""
    notes = packed(handed) if handed else {}
    call = request.tool_call
    replies = (message for message in reversed(request.state["messages"]) if isinstance(message, AIMessage))
    if not any(it["name"] == call["name"] and it["args"] == call["args"] for it in next(replies).tool_calls):
        notes["ran"] = {"name": call["name"], "args": call["args"]}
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
