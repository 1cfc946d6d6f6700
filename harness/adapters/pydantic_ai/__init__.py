"""A capability for Pydantic AI. It wraps each run's model, which is the one place that every way of running shares."""

from __future__ import annotations

import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from harness.adapters.extras import needs

with needs("pydantic-ai"):
    from pydantic_ai import Agent, AgentRunResult, DeferredToolRequests, RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import (
        InstructionPart,
        ModelMessage,
        ModelRequest,
        ModelRequestPart,
        ModelResponse,
        NativeToolCallPart,
        SystemPromptPart,
        TextPart,
        ToolCallPart,
        ToolReturn,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import (
        CompletedStreamedResponse,
        Model,
        ModelRequestContext,
        ModelRequestParameters,
        StreamedResponse,
    )
    from pydantic_ai.models.wrapper import WrapperModel
    from pydantic_ai.result import StreamedRunResult, StreamedRunResultSync
    from pydantic_ai.settings import ModelSettings
    from pydantic_ai.usage import RequestUsage

from harness.adapters.pydantic_ai.parts import as_chat, call_of, carriers, read, reason_of, text_of
from harness.core.driver import MAX_PAUSES, Ending, Guard, NoAnswer, Reply, Review, Setup, completion, watching
from harness.core.earlier import KEY, packed
from harness.core.handover import collecting
from harness.guards import citations
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt
from harness.outbox import Recorder
from harness.policies import Policy
from harness.support.threads import off_loop
from harness.transcripts.chat import Message

if TYPE_CHECKING:
    from harness.models import ModelLike

__all__ = ["Ending", "NoAnswer", "ReceiptCapability"]

Ask = Callable[[list[ModelMessage], ModelRequestParameters], Awaitable[ModelResponse]]

_SHOWS_RESULTS = {
    "web_search": "openai_include_raw_annotations",
    "code_execution": "openai_include_code_execution_outputs",
    "file_search": "openai_include_file_search_results",
}


class ReceiptCapability(AbstractCapability[Any]):
    """Guards an agent. Each run gets a record of its own, so one object can serve any number of them."""

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
        reviewer: ModelLike | None = None,
    ) -> None:
        super().__init__()
        self._setup = Setup(policy, checkers, ledger, reviewer)
        self._runs: weakref.WeakValueDictionary[str | None, _Run] = weakref.WeakValueDictionary()

    @classmethod
    def get_serialization_name(cls) -> None:
        """A policy cannot be written in an agent spec."""

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        run = self._runs[ctx.run_id] = _Run(self._setup)
        # Every kind of result holds the run's usage, so the record lasts for as long as a result can be asked about.
        weakref.finalize(ctx.usage, lambda kept: None, run)
        return run

    def ending(
        self, result: AgentRunResult[Any] | StreamedRunResult[Any, Any] | StreamedRunResultSync[Any, Any]
    ) -> Ending:
        """How the run that gave this result ended."""
        run = self._runs.get(getattr(result, "run_id", ""))
        if run is None:
            raise ValueError(f"expected the result of a run that this capability guarded, not {result!r:.80}")
        return run.guard.ending


class _Run(AbstractCapability[Any]):
    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.guard, self._watches = Guard(setup.start()), setup.watches_only
        self._begun = False
        self._agent: Agent[Any, Any] | None = None
        self._history: list[ModelMessage] = []
        self._ran: dict[str, tuple[ToolCallPart, list[Receipt], str]] = {}
        """By id: the call as it ran, the receipts that it handed over, and what it sent beside its result."""
        self._held: list[ModelMessage] = []
        self._carrier: ToolCallPart | None = None
        """The call that carried the last draft, which stands if the next reply only cites."""
        self._in_full: dict[str, list[ModelMessage]] = {}
        """By a reply's first call id, what the model sees in its place: the reply with all that was held back."""
        self._unbilled = RequestUsage()

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._history, self._agent = list(ctx.messages), ctx.agent
        self.guard.label({"session_id": ctx.conversation_id, "user_id": ctx.user_id}, ctx.metadata)
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if self._watches:
            parameters = request_context.model_request_parameters
            with watching():
                await off_loop(self._catch_up, request_context.model, request_context.messages, parameters)
                await off_loop(self.guard.review, self._read(response, parameters))
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        with collecting() as handed:
            result = await handler(args)
        self._ran[call.tool_call_id] = (call, handed, text_of(result.content) if isinstance(result, ToolReturn) else "")
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        # The results of a paused run are taken by the run that resumes it.
        if self.guard.waiting and not isinstance(result.output, DeferredToolRequests):
            with watching() if self._watches else nullcontext():
                await off_loop(self._take_results, result.all_messages())
        return result

    def get_wrapper_model(self, model: Model) -> Model:
        return model if self._watches else _HeldModel(model, self)

    async def respond(
        self, ask: Ask, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        """Ask until a reply may leave."""
        if terms := await off_loop(self._catch_up, model, messages, parameters):
            instructions = [*(parameters.instruction_parts or ()), InstructionPart(terms)]
            parameters = replace(parameters, instruction_parts=instructions)
        while (halt := self.guard.halt) is None:
            response = await _whole_reply(ask, [*self._in_view(messages), *self._held], parameters)
            if released := await off_loop(self._review, response, parameters):
                return self._billed(released)
            self._unbilled += response.usage
        if parameters.output_object or not parameters.allow_text_output:
            raise NoAnswer(self.guard.ending)
        stand_in = ModelResponse([TextPart(halt.text)], model_name=model.model_name)
        return self._billed(replace(stand_in, finish_reason="content_filter" if halt.code == "refused" else "stop"))

    def _catch_up(self, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters) -> str:
        """Returns the contract."""
        guard, tools = self.guard, [tool.name for tool in parameters.function_tools]
        guard.harness.configure(model=model.model_name, tools=tools, own_model=partial(_ask_aside, model))
        if not self._begun:
            self._begun = True
            guard.begin(list(as_chat(self._history, parameters)))
        self._take_results(self._history)
        guard.take_context(list(as_chat(messages, parameters)))
        return guard.contract("\n\n".join(part.content for part in parameters.instruction_parts or ()))

    def _review(self, response: ModelResponse, parameters: ModelRequestParameters) -> ModelResponse | None:
        if response.state == "suspended":
            # A background job, which the host polls. The reply that ends it repeats all of its parts.
            return replace(response, parts=[part for part in response.parts if not isinstance(part, TextPart)])
        reply = self._read(response, parameters)
        review = self.guard.review(reply)
        carrier = next(iter(carriers(response, parameters)), None)
        only_cites = not (carrier or reply.calls or reply.output or citations.read(reply.text).text.strip())
        if not (only_cites or (reply.calls and not carrier)):
            self._carrier = carrier
        # Of a held reply, the calls that have no result yet are those that carry its structured answer.
        calls = [call for call in response.tool_calls if review.held or call.tool_call_id in review.results]
        told: list[ModelRequestPart] = [
            ToolReturnPart(it.tool_name, review.results.get(it.tool_call_id, review.note), it.tool_call_id)
            for it in calls
        ]
        if review.held:
            if review.note and len(calls) == len(review.results):
                told.append(UserPromptPart(review.note))
            # Providers refuse a history that holds an empty message.
            self._held += [response, ModelRequest(told)] if calls or response.text else [ModelRequest(told)]
            return None
        shown = replace(response, parts=[part for part in response.parts if part not in calls])
        if shown.tool_calls and (self._held or told):
            refusals = [ModelRequest(told)] if told else []
            self._in_full[shown.tool_calls[0].tool_call_id] = [*self._held, response, *refusals]
        self._held = []
        if only_cites and self._carrier and review.text:
            return replace(shown, parts=[replace(self._carrier, args=review.text)])
        return _reworded(shown, reply, review, carrier)

    def _read(self, response: ModelResponse, parameters: ModelRequestParameters) -> Reply:
        agent = self._agent
        reply = read(response, parameters, ends_early=agent is not None and agent.end_strategy == "early")
        is_empty = not (reply.text or reply.calls or reply.output)
        if is_empty and agent and {"type": "null"} in agent.output_json_schema().get("anyOf", ()):
            return replace(reply, output="null")
        return reply

    def _billed(self, response: ModelResponse) -> ModelResponse:
        """The host counts only what it sees, so the reply carries the tokens of those held back."""
        unbilled, self._unbilled = self._unbilled, RequestUsage()
        return replace(response, usage=response.usage + unbilled) if unbilled.has_values() else response

    def _in_view(self, messages: Sequence[ModelMessage]) -> Iterator[ModelMessage]:
        for message in messages:
            if isinstance(message, ModelRequest):
                yield replace(message, parts=[self._warned(part) for part in message.parts])
            elif message.tool_calls:
                yield from self._in_full.get(message.tool_calls[0].tool_call_id, [message])
            else:
                yield message

    def _warned(self, part: ModelRequestPart) -> ModelRequestPart:
        # A tool with a kind is one of the host's own, whose result must keep its shape.
        if not isinstance(part, ToolReturnPart) or part.tool_kind:
            return part
        if not (warning := self.guard.warnings.get(part.tool_call_id)):
            return part
        text = f"{part.model_response_str(wrap_if_error=False)}\n\n{warning}"
        content = [text, *part.files] if part.files else text
        return ToolReturnPart(part.tool_name, content, part.tool_call_id, outcome=part.outcome)

    def _take_results(self, messages: Sequence[ModelMessage]) -> None:
        last_reply = max((n for n, message in enumerate(messages) if isinstance(message, ModelResponse)), default=0)
        for part in (part for message in messages[last_reply:] for part in message.parts):
            if isinstance(part, ToolReturnPart) and (asked := self.guard.waiting.get(part.tool_call_id)):
                ran, handed, beside = self._ran.pop(asked.id, (None, [], ""))
                if handed and isinstance(part.metadata, dict | None):
                    # So that the report is no evidence in a later run either.
                    part.metadata = {**(part.metadata or {}), KEY: packed(handed)}
                text = "\n".join(filter(None, [part.model_response_str(wrap_if_error=False), beside]))
                self.guard.take_result(call_of(ran) if ran else asked, text, part.outcome != "success", handed or None)


class _HeldModel(WrapperModel):
    def __init__(self, wrapped: Model, run: _Run) -> None:
        super().__init__(wrapped)
        self._run = run

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        async def ask(view: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
            return await self.wrapped.request(view, _settings(model_settings, parameters), parameters)

        return await self._run.respond(ask, self.wrapped, messages, model_request_parameters)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        prepared = model_request_parameters

        async def ask(view: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
            nonlocal prepared
            settings = _settings(model_settings, parameters)
            async with self.wrapped.request_stream(view, settings, parameters, run_context) as stream:
                async for _ in stream:
                    pass
            prepared = stream.model_request_parameters
            return stream.get()

        response = await self._run.respond(ask, self.wrapped, messages, model_request_parameters)
        if response.tool_calls or response.state == "suspended":
            # Otherwise `run_stream` ends on this reply's text, which is no answer.
            prepared = replace(prepared, allow_text_output=False)
        yield CompletedStreamedResponse(response, model_request_parameters=prepared, replay_events=True)


def _settings(settings: ModelSettings | None, parameters: ModelRequestParameters) -> ModelSettings | None:
    """The host leaves out what OpenAI's own tools found, unless it is asked."""
    wanted = {_SHOWS_RESULTS[tool.kind]: True for tool in parameters.native_tools if tool.kind in _SHOWS_RESULTS}
    return cast(ModelSettings, {**wanted, **(settings or {})}) if wanted else settings


async def _whole_reply(ask: Ask, view: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
    """The host would join the parts of a paused reply itself, after the first of them had left."""
    response = await ask(view, parameters)
    for _ in range(MAX_PAUSES):
        if reason_of(response) != "pause_turn":
            return response
        more = await ask([*view, response], parameters)
        response = replace(more, parts=[*response.parts, *more.parts], usage=response.usage + more.usage)
    is_paused = reason_of(response) == "pause_turn"
    return replace(response, state="complete", finish_reason="length", provider_details=None) if is_paused else response


def _reworded(response: ModelResponse, reply: Reply, review: Review, carrier: ToolCallPart | None) -> ModelResponse:
    parts = list(response.parts)
    if carrier and review.output is not None:
        parts[parts.index(carrier)] = replace(carrier, args=review.output)
    # An answer in text follows the provider's own calls, and what stands beside it comes before them.
    native = max((n for n, part in enumerate(parts) if isinstance(part, NativeToolCallPart)), default=0)
    start = len(parts) if carrier or reply.output is None else native
    before, answer = _with_text(parts[:start], review.text), _with_text(parts[start:], review.output)
    return replace(response, parts=[*before, *answer])


def _with_text(parts: list[Any], text: str | None) -> list[Any]:
    texts = [part for part in parts if isinstance(part, TextPart)]
    if text is None or not texts:
        return parts
    kept = [part for part in parts if not isinstance(part, TextPart) or (text and part is texts[-1])]
    return [replace(part, content=text, provider_details=None) if part is texts[-1] else part for part in kept]


async def _ask_aside(model: Model, messages: list[Message], tools: object) -> dict[str, Any]:
    request = ModelRequest([SystemPromptPart(messages[0]["content"]), UserPromptPart(messages[-1]["content"])])
    parameters = ModelRequestParameters()
    return completion(read(await model.request([request], None, parameters), parameters))
