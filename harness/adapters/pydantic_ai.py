"""A capability for Pydantic AI. It wraps each run's model, which is the one place that every way of running shares."""

from __future__ import annotations

import json
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from harness.adapters.extras import needs

with needs("pydantic-ai"):
    from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import (
        BaseToolCallPart,
        BaseToolReturnPart,
        BinaryContent,
        InstructionPart,
        ModelMessage,
        ModelRequest,
        ModelRequestPart,
        ModelResponse,
        NativeToolCallPart,
        NativeToolReturnPart,
        SystemPromptPart,
        TextContent,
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

from harness.core.context import take_context
from harness.core.driver import Ending, Guard, NoAnswer, Reply, Setup, begin
from harness.core.handover import collecting
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.turn.answers import is_json
from harness.journal import Recorder
from harness.policies import Policy
from harness.transcripts.chat import Message, reply_message, result_message
from harness.transcripts.messages import calls_of

__all__ = ["Ending", "NoAnswer", "ReceiptCapability"]

Ask = Callable[[list[ModelMessage], ModelRequestParameters], Awaitable[ModelResponse]]


class ReceiptCapability(AbstractCapability[Any]):
    """Guards an agent. Each run gets a record of its own, so one object can serve any number of them."""

    def __init__(
        self, policy: Policy | None = None, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
    ) -> None:
        super().__init__()
        self._setup = Setup(policy, checkers, ledger)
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
        self.guard = Guard(setup.start(()))
        self._setup = setup
        self._begun = self._ends_early = False
        self._ran: dict[str, tuple[ToolCall, list[Receipt], str]] = {}
        """By id: the call as it ran, the receipts that it handed over, and what it sent beside its result."""
        self._held: list[ModelMessage] = []
        self._in_full: dict[str, list[ModelMessage]] = {}
        """By a reply's first call id, what the model sees in its place: the reply with all that was held back."""
        self._unbilled = RequestUsage()

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if not self._begun:
            outputs = [tool.name for tool in request_context.model_request_parameters.output_tools]
            self.guard = begin(self._setup, list(_chat(ctx.messages, outputs)), request_context.model.model_name)
            self._begun = True
            self._ends_early = ctx.agent is not None and ctx.agent.end_strategy == "early"
        self._take_results(ctx.messages)
        return request_context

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
        self._ran[call.tool_call_id] = (
            _call(call),
            handed,
            _text(result.content) if isinstance(result, ToolReturn) else "",
        )
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        # The results of a paused run are taken by the run that resumes it.
        if not isinstance(result.output, DeferredToolRequests):
            self._take_results(result.all_messages())
        return result

    def get_wrapper_model(self, model: Model) -> Model:
        return _HeldModel(model, self)

    async def respond(
        self, ask: Ask, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        """Ask until a reply may leave."""
        guard = self.guard
        guard.harness.configure(model=model.model_name, tools=[tool.name for tool in parameters.function_tools])
        take_context(guard.harness, list(_chat(messages, [tool.name for tool in parameters.output_tools])))
        instructions = parameters.instruction_parts or []
        base = "\n\n".join(part.content for part in instructions)
        if terms := guard.harness.system_prompt(base).removeprefix(base).strip():
            parameters = replace(parameters, instruction_parts=[*instructions, InstructionPart(terms)])
        while guard.report is None:
            response = await ask([*self._in_view(messages), *self._held], parameters)
            if released := self._review(response, parameters):
                return self._billed(released)
            self._unbilled += response.usage
        if parameters.output_object or not parameters.allow_text_output:
            raise NoAnswer(guard.ending)
        return self._billed(ModelResponse([TextPart(guard.report)], model_name=model.model_name, finish_reason="stop"))

    def _review(self, response: ModelResponse, parameters: ModelRequestParameters) -> ModelResponse | None:
        if response.state == "suspended":
            for source, text in _evidence(response):
                self.guard.harness.add_evidence(text, source)
            return response
        reply = _read(response, parameters, self._ends_early)
        review = self.guard.review(reply)
        if self.guard.report is not None:
            return None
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
            self._held += [response, ModelRequest(told)] if calls or reply.text.strip() else [ModelRequest(told)]
            return None
        shown = replace(response, parts=[part for part in response.parts if part not in calls])
        if shown.tool_calls and (self._held or told):
            refusals = [ModelRequest(told)] if told else []
            self._in_full[shown.tool_calls[0].tool_call_id] = [*self._held, response, *refusals]
        self._held = []
        if (answer := self.guard.reworded(reply)) is not None:
            last = next(part for part in reversed(shown.parts) if isinstance(part, TextPart))
            shown.parts = [*(it for it in shown.parts if not isinstance(it, TextPart)), replace(last, content=answer)]
        return shown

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
                self.guard.waiting[asked.id], handed, beside = self._ran.pop(asked.id, (asked, [], ""))
                text = "\n".join(filter(None, [part.model_response_str(wrap_if_error=False), beside]))
                self.guard.take_result(asked.id, text, part.outcome != "success", handed)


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
            return await self.wrapped.request(view, model_settings, parameters)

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
            async with self.wrapped.request_stream(view, model_settings, parameters, run_context) as stream:
                async for _ in stream:
                    pass
            prepared = stream.model_request_parameters
            return stream.get()

        response = await self._run.respond(ask, self.wrapped, messages, model_request_parameters)
        if response.tool_calls or response.state == "suspended":
            # Otherwise `run_stream` ends on this reply's text, which is no answer and was not judged.
            prepared = replace(prepared, allow_text_output=False)
        yield CompletedStreamedResponse(response, model_request_parameters=prepared, replay_events=True)


def _read(response: ModelResponse, parameters: ModelRequestParameters, ends_early: bool) -> Reply:
    # As the host has it: what was said before one of the provider's own tools ran is not part of the answer.
    start = max((n for n, part in enumerate(response.parts) if isinstance(part, NativeToolCallPart)), default=0)
    texts = [
        [it.content for it in parts if isinstance(it, TextPart)] for parts in (response.parts[start:], response.parts)
    ]
    text = "".join(texts[0]) or "".join(texts[1])
    names = {tool.name for tool in parameters.output_tools}
    outputs = [_call(part).args for part in response.tool_calls if part.tool_name in names]
    calls = [_call(part) for part in response.tool_calls if part.tool_name not in names]
    is_output = bool(outputs) or bool(parameters.output_object and is_json(text) and (ends_early or not calls))
    if outputs:
        text = json.dumps(outputs if outputs[1:] else outputs[0], ensure_ascii=False)
    usage = {"input_tokens": response.usage.input_tokens, "output_tokens": response.usage.output_tokens}
    return Reply(text, calls, response.finish_reason, usage, is_output, _evidence(response))


def _evidence(response: ModelResponse) -> list[tuple[str, str]]:
    returns = [part for part in response.parts if isinstance(part, NativeToolReturnPart) and part.outcome == "success"]
    return [(part.tool_name, part.model_response_str()) for part in returns]


def _call(part: BaseToolCallPart[Any]) -> ToolCall:
    return calls_of({"tool_calls": [{"id": part.tool_call_id, "name": part.tool_name or "tool", "args": part.args}]})[0]


def _text(content: str | Sequence[object] | None) -> str:
    items = [content] if isinstance(content, str) else content or ()
    return "\n".join(filter(None, map(_item_text, items)))


def _item_text(item: object) -> str:
    if isinstance(item, BinaryContent) and item.media_type.startswith(("text/", "application/json")):
        return item.data.decode(errors="replace")
    return item.content if isinstance(item, TextContent) else item if isinstance(item, str) else ""


def _chat(messages: Sequence[ModelMessage], outputs: Sequence[str]) -> Iterator[Message]:
    """The history as chat messages. A structured answer is an answer, though it travels as a call."""
    for message in messages:
        if isinstance(message, ModelResponse):
            calls = [it for it in message.parts if isinstance(it, BaseToolCallPart) and it.tool_name not in outputs]
            yield reply_message(message.text or "", map(_call, calls))
        for part in message.parts:
            if isinstance(part, SystemPromptPart):
                yield {"role": "system", "content": part.content}
            elif isinstance(part, UserPromptPart):
                yield {"role": "user", "content": _text(part.content)}
            elif isinstance(part, BaseToolReturnPart) and part.tool_name not in outputs:
                text = part.model_response_str(wrap_if_error=False)
                yield result_message(part.tool_call_id, text, failed=part.outcome != "success", name=part.tool_name)
