"""A runner for the OpenAI Agents SDK.

The SDK has no hook that sends a reply back, so each request's model is wrapped, through a private copy of the run's
configuration. Sessions, output guardrails and the result therefore see only replies that passed.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial, wraps
from itertools import groupby
from typing import TYPE_CHECKING, Any

from harness.adapters.extras import needs

with needs("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        ItemHelpers,
        Model,
        ModelResponse,
        ModelSettings,
        RunConfig,
        Runner,
        RunResult,
        RunResultStreaming,
        RunState,
        Tool,
        TResponseInputItem,
        Usage,
        UserError,
    )
    from agents.tool import ToolOriginType, get_function_tool_origin

from harness.adapters.openai_agents.replies import as_chat, ask, message, read, reworded
from harness.adapters.openai_agents.seams import Request, Seams, inner_exchanges
from harness.adapters.wrap.dialects import RESPONSES, is_models, with_note
from harness.core.conversation import Harness
from harness.core.driver import ID_NAMES, Ending, Guard, NoAnswer, Setup, completion, watching
from harness.core.earlier import packed
from harness.core.handover import at_least_one, collecting
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt
from harness.outbox import Recorder
from harness.policies import Policy
from harness.support.threads import off_loop
from harness.transcripts.chat import Message
from harness.transcripts.hosted import hosted_includes
from harness.transcripts.messages import calls_of

if TYPE_CHECKING:
    from harness.models import ModelLike

__all__ = ["Ending", "GuardedRunner", "NoAnswer"]

Input = str | list[TResponseInputItem] | RunState[Any]
Item = dict[str, Any]

_GUARD = "_receipt_harness_guard"
_SERVER_HISTORY = ("conversation_id", "previous_response_id", "auto_previous_response_id")


class GuardedRunner:
    """Stands in for `agents.Runner`. Each run gets a record of its own, so one object can serve any number of them."""

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
        reviewer: ModelLike | None = None,
    ) -> None:
        self._setup = Setup(policy, checkers, ledger, reviewer)
        self._delegating: set[str] = set()
        """The tools that have run a sub-agent. A session keeps their reports, but has no place for the receipts."""

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """Takes the options of `Runner.run`, and `user_id`, `session_id` and `trace_id`."""
        with self._start(options) as run:
            return await off_loop(run.finished, await Runner.run(starting_agent, input, **run.options))

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        with self._start(options) as run:
            return run.finished(Runner.run_sync(starting_agent, input, **run.options))

    def run_streamed(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        if not self._setup.watches_only:
            raise UserError("GuardedRunner streams only in shadow: an answer would be shown unchecked. Use run.")
        with self._start(options) as run:
            result = Runner.run_streamed(starting_agent, input, **run.options)
        setattr(result, _GUARD, run.guard)
        return result

    def ending(self, result: RunResult | RunResultStreaming) -> Ending:
        """How the run that gave this result ended."""
        guard = getattr(result, _GUARD, None)
        if not isinstance(guard, Guard):
            raise ValueError(f"expected the result of a GuardedRunner's run, not {result!r:.80}")
        return guard.ending

    @contextmanager
    def _start(self, options: dict[str, Any]) -> Iterator[_Run]:
        run = _Run(self._setup, options, self._delegating)
        with ExitStack() as stack:
            if run.watches:
                run.seams.unclaimed = stack.enter_context(collecting())
            yield run


class _Run:
    def __init__(self, setup: Setup, options: dict[str, Any], delegating: set[str]) -> None:
        self.guard, self.watches = Guard(setup.start()), setup.watches_only
        self._refuse_server_history(options)
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        session = getattr(options.get("session"), "session_id", None) or config.group_id
        self.guard.label({"session_id": session, "trace_id": config.trace_id}, options)
        self.seams = Seams(config, options.get("hooks"), self)
        self.options = {name: value for name, value in options.items() if name not in ID_NAMES}
        self.options |= {"run_config": self.seams.config, "hooks": self.seams}
        self._begun, self._delegating = False, delegating
        self._functions: set[str] = set()
        """The names of the last request's function tools, each of which reports its end unless it was stopped."""
        self._held: list[Item] = []
        self._before: dict[str, list[Item]] = {}
        """By the id of a reply's first call, what was held back before the reply."""
        self._after: dict[str, list[Item]] = {}
        """By the same id, the calls that were taken out of the reply, with their refusals."""
        self._unbilled = Usage()

    def finished(self, result: RunResult) -> RunResult:
        # The results of a paused run are taken by the run that resumes it.
        if self.guard.waiting and not result.interruptions:
            with watching() if self.watches else nullcontext():
                self._take_results(result.to_input_list())
        setattr(result, _GUARD, self.guard)
        return result

    async def respond(self, model: Model, name: str | None, request: Request) -> ModelResponse:
        """Ask until a reply may leave."""
        self._refuse_server_history(request)
        items = await off_loop(self._catch_up, model, name, request)
        request["system_instructions"] = self.guard.harness.system_prompt(request["system_instructions"] or "") or None
        if wanted := hosted_includes([it.name for it in request["tools"] if not isinstance(it, FunctionTool)]):
            settings = request["model_settings"]
            included = [*(settings.response_include or ()), *wanted]
            request["model_settings"] = replace(settings, response_include=included)
        response = None
        while (halt := self.guard.halt) is None:
            response, reason = await ask(model, {**request, "input": [*self._in_view(items), *self._held]})
            if released := await off_loop(self._review, response, reason):
                self._catch_handovers(request["tools"])
                return self._billed(released)
            self._unbilled.add(response.usage)
        if response and "model_refusal" in (self.options.get("error_handlers") or ()):
            refusals = [it for it in response.output if it.type == "message" and RESPONSES.refusal(_data([it]))]
            if refusals:
                return self._billed(ModelResponse(list(refusals), Usage(), None))
        if request["output_schema"] is not None and not request["output_schema"].is_plain_text():
            raise NoAnswer(self.guard.ending)
        return self._billed(ModelResponse([message(halt.text)], Usage(), None))

    async def watch(self, model: Model, name: str | None, request: Request, response: ModelResponse) -> None:
        await off_loop(self._catch_up, model, name, request)
        await off_loop(self.guard.review, read(response))

    def _catch_up(self, model: Model, name: str | None, request: Request) -> list[Any]:
        guard, items = self.guard, ItemHelpers.input_to_new_input_list(request["input"])
        tools = [*request["tools"], *(handoff.tool_name for handoff in request["handoffs"])]
        guard.harness.configure(model=name, tools=tools, own_model=partial(_ask_aside, model, request["tracing"]))
        guard.contract(request["system_instructions"] or "")
        chat = as_chat(items)
        if not self._begun:
            self._begun = True
            guard.begin(self._with_reports_marked(chat, request["tools"]))
        self._take_results(items)
        self._functions = {tool.name for tool in request["tools"] if isinstance(tool, FunctionTool)}
        guard.take_context(chat)
        return items

    def _with_reports_marked(self, history: list[Message], tools: list[Tool]) -> list[Message]:
        names = self._delegating | {tool.name for tool in tools if _origin(tool) is ToolOriginType.AGENT_AS_TOOL}
        reports = {call.id for it in history for call in calls_of(it) if call.name in names}
        return [it | packed(()) if it.get("tool_call_id") in reports else it for it in history]

    def _review(self, response: ModelResponse, reason: str | None) -> ModelResponse | None:
        reply, data = read(response, reason), _data(response.output)
        review = self.guard.review(reply)
        calls, results = RESPONSES.calls(data), review.results
        answers = {at: results[call["call_id"]] for at, call in enumerate(calls) if call["call_id"] in results}
        told = RESPONSES.results(data, answers)
        if review.held:
            # Providers refuse an empty message, and reasoning that leads to nothing.
            self._held += [*data["output"], *told] if reply.text.strip() or told else []
            self._held += [{"role": "user", "content": review.note}] if review.note else []
            return None
        if first := next(iter(self.guard.waiting), None):
            self._before[first], self._after[first] = self._held, [*(calls[at] for at in answers), *told]
        self._held = []
        output = [item for item in response.output if getattr(item, "call_id", None) not in results]
        # Of several messages, the last is the answer.
        last = max((n for n, item in enumerate(output) if item.type == "message"), default=0)
        answer = last if reply.output else len(output)
        output = [*reworded(output[:answer], review.text), *reworded(output[answer:], review.output)]
        return replace(response, output=output)

    def _billed(self, response: ModelResponse) -> ModelResponse:
        """The SDK counts only what it sees, so the reply carries the requests and tokens of those held back."""
        usage, self._unbilled = self._unbilled, Usage()
        if not usage.requests and not usage.total_tokens:
            return response
        usage.add(response.usage)
        return replace(response, usage=usage)

    def _in_view(self, items: Sequence[Any]) -> Iterator[Item]:
        for by_model, group in groupby(items, is_models):
            run = list(group)
            first = next((item["call_id"] for item in run if item.get("call_id") in self._before), "")
            yield from self._before.get(first, ()) if by_model else ()
            yield from run if by_model else map(self._warned, run)
            yield from self._after.get(first, ()) if by_model else ()

    def _warned(self, item: Item) -> Item:
        warning = self.guard.warnings.get(item.get("call_id", ""))
        return with_note(item, item["call_id"], warning) if warning else item

    def _take_results(self, items: Sequence[Any]) -> None:
        seams, waiting = self.seams, self.guard.waiting
        answers = as_chat([item for item in items if item.get("call_id") in waiting])
        shown = {it["tool_call_id"]: it for it in answers if it["role"] == "tool"}
        for call in list(waiting.values()):
            # A handoff's filter can drop a result before the model sees it.
            if answer := shown.get(call.id):
                was_stopped = call.name in self._functions and call.id not in seams.results
                result, failed = answer["content"], was_stopped or "is_error" in answer
            elif call.id in seams.results:
                result, failed = seams.results[call.id], False
            else:
                continue
            if handed := seams.handed.pop(call.id, None):
                self._delegating.add(call.name)
            self.guard.take_result(call, result, failed or call.id in seams.errors, handed)

    def _catch_handovers(self, tools: list[Tool]) -> None:
        """Put copies that catch a hand-over into this turn's own list, from which the SDK is about to run the calls."""
        for position, tool in enumerate(tools):
            # The SDK ties approvals, an MCP server's too, to the very function that they were asked for.
            if isinstance(tool, FunctionTool) and not tool.needs_approval and _origin(tool) is not ToolOriginType.MCP:
                tools[position] = self._catching(tool)

    def _catching(self, tool: FunctionTool) -> FunctionTool:
        @wraps(tool.on_invoke_tool)
        async def invoke(context: Any, arguments: str) -> Any:
            exchanges: list[tuple[Request, ModelResponse]] = []
            token = inner_exchanges.set(exchanges)
            try:
                with collecting() as handed:
                    result = await tool.on_invoke_tool(context, arguments)
            finally:
                inner_exchanges.reset(token)
            if handed := handed or (_inner_receipts(*exchanges[-1]) if exchanges else []):
                self.seams.handed[context.tool_call_id] = handed
            return result

        catching = copy.copy(tool)
        catching.on_invoke_tool = invoke
        return catching

    def _refuse_server_history(self, options: dict[str, Any]) -> None:
        if any(map(options.get, _SERVER_HISTORY)) and not self.watches:
            raise UserError(
                "GuardedRunner cannot read or correct a history that the server keeps. In place of conversation_id, "
                "previous_response_id or auto_previous_response_id, pass a session or the input items."
            )


def _inner_receipts(request: Request, response: ModelResponse) -> list[Receipt]:
    """Of an agent used as a tool, from its last exchange. If that ends on a call, it returns a tool's own result."""
    items = [*ItemHelpers.input_to_new_input_list(request["input"]), *response.to_input_items()]
    return [] if read(response).calls else at_least_one(Harness(messages=as_chat(items)).receipts)


def _origin(tool: Tool) -> ToolOriginType | None:
    origin = get_function_tool_origin(tool) if isinstance(tool, FunctionTool) else None
    return origin.type if origin else None


def _data(output: Sequence[Any]) -> Item:
    return {"output": ModelResponse(list(output), Usage(), None).to_input_items()}


async def _ask_aside(model: Model, tracing: Any, messages: list[Message], tools: object) -> Item:
    request = {"system_instructions": messages[0]["content"], "input": messages[-1]["content"], "tracing": tracing}
    request |= {"model_settings": ModelSettings(), "tools": [], "handoffs": []}
    request |= dict.fromkeys(("output_schema", "previous_response_id", "conversation_id", "prompt"))
    return completion(read(*await ask(model, request)))
