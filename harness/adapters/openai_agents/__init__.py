"""A runner for the OpenAI Agents SDK.

The SDK has no hook that sends a reply back, so each request's model is wrapped, through a private copy of the run's
configuration. Sessions, output guardrails and the result therefore see only replies that passed.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import groupby
from typing import Any, NoReturn

from harness.adapters.extras import needs

with needs("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        ItemHelpers,
        Model,
        ModelResponse,
        RunConfig,
        RunContextWrapper,
        Runner,
        RunResult,
        RunState,
        Tool,
        TResponseInputItem,
        Usage,
        UserError,
    )
    from agents.models.fake_id import FAKE_RESPONSES_ID
    from agents.tool import ToolOriginType, default_tool_error_function, get_function_tool_origin
    from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from harness.adapters.openai_agents.seams import Seams
from harness.core.context import take_context
from harness.core.driver import Ending, Guard, NoAnswer, Reply, Setup, begin
from harness.core.handover import collecting
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.journal import Recorder
from harness.policies import Policy
from harness.transcripts.chat import Message, chat_messages
from harness.transcripts.messages import calls_of

__all__ = ["Ending", "GuardedRunner", "NoAnswer"]

Input = str | list[TResponseInputItem] | RunState[Any]
Item = dict[str, Any]

_ENDING = "_receipt_harness_ending"
_TOOL_RAISED = default_tool_error_function(RunContextWrapper(None), Exception())


class GuardedRunner:
    """Stands in for `agents.Runner`. Each run gets a record of its own, so one object can serve any number of them."""

    def __init__(
        self, policy: Policy | None = None, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
    ) -> None:
        self._setup = Setup(policy, checkers, ledger)

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """Takes the options of `Runner.run`."""
        run = _Run(self._setup, options)
        return run.finished(await Runner.run(starting_agent, input, **run.options))

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        run = _Run(self._setup, options)
        return run.finished(Runner.run_sync(starting_agent, input, **run.options))

    def run_streamed(self, *args: object, **options: object) -> NoReturn:
        raise UserError("GuardedRunner does not stream: an answer would be shown before it is checked. Use run.")

    def ending(self, result: RunResult) -> Ending:
        """How the run that gave this result ended."""
        ending = getattr(result, _ENDING, None)
        if not isinstance(ending, Ending):
            raise ValueError(f"expected the result of a GuardedRunner's run, not {result!r:.80}")
        return ending


class _Run:
    def __init__(self, setup: Setup, options: dict[str, Any]) -> None:
        self._setup = setup
        self._guard = Guard(setup.start(()))
        self._begun = False
        config = options.get("run_config") or RunConfig()
        self._seams = Seams(
            RunConfig(**config) if isinstance(config, dict) else config, options.get("hooks"), self._respond
        )
        self.options = {**options, "run_config": self._seams.config, "hooks": self._seams}
        self._handed: dict[str, list[Receipt]] = {}
        self._function_calls: set[str] = set()
        self._held: list[Item] = []
        self._before: dict[str, list[Item]] = {}
        """By the id of a reply's first call, what was held back before the reply."""
        self._after: dict[str, list[Item]] = {}
        """By the same id, the calls that were taken out of the reply, with their refusals."""
        self._unbilled = Usage()
        if (
            options.get("conversation_id")
            or options.get("previous_response_id")
            or options.get("auto_previous_response_id")
        ):
            _refuse_server_history()

    def finished(self, result: RunResult) -> RunResult:
        # The results of a paused run are taken by the run that resumes it.
        if not result.interruptions:
            self._take_results(result.to_input_list())
        setattr(result, _ENDING, self._guard.ending)
        return result

    async def _respond(self, model: Model, name: str | None, request: dict[str, Any]) -> ModelResponse:
        """Ask until a reply may leave."""
        if request["previous_response_id"] or request["conversation_id"]:
            _refuse_server_history()
        items, tools = ItemHelpers.input_to_new_input_list(request["input"]), request["tools"]
        if not self._begun:
            self._guard, self._begun = begin(self._setup, _chat(items), name), True
        guard = self._guard
        self._take_results(items)
        take_context(guard.harness, _chat(items))
        guard.harness.configure(model=name, tools=[*tools, *(handoff.tool_name for handoff in request["handoffs"])])
        request["system_instructions"] = guard.harness.system_prompt(request["system_instructions"] or "") or None
        is_structured = request["output_schema"] is not None and not request["output_schema"].is_plain_text()
        while guard.report is None:
            request["input"] = [*self._in_view(items), *self._held]
            response = await model.get_response(**request)
            if released := self._review(response, is_structured):
                self._watch(tools)
                return self._billed(released)
            self._unbilled.add(response.usage)
        if is_structured:
            raise NoAnswer(guard.ending)
        return self._billed(ModelResponse([_message(guard.report)], Usage(), None))

    def _review(self, response: ModelResponse, is_structured: bool) -> ModelResponse | None:
        items: list[Any] = response.to_input_items()
        reply = _read(response, items, is_structured)
        review = self._guard.review(reply)
        if self._guard.report is not None:
            return None
        refused = [item for item in items if item.get("call_id") in review.results]
        told = [_result_item(item, review.results[item["call_id"]]) for item in refused]
        if review.held:
            # Providers refuse an empty message, and reasoning that leads to nothing.
            self._held += [*items, *told] if reply.text.strip() or told else []
            self._held += [{"role": "user", "content": review.note}] if review.note else []
            return None
        if first := next(iter(self._guard.waiting), None):
            self._before[first], self._after[first] = self._held, [*refused, *told]
        self._held = []
        output = [item for item in response.output if getattr(item, "call_id", None) not in review.results]
        if (text := self._guard.reworded(reply)) is not None:
            last = max(n for n, item in enumerate(output) if isinstance(item, ResponseOutputMessage))
            output[last] = output[last].model_copy(update={"content": _message(text).content})
        return replace(response, output=output)

    def _billed(self, response: ModelResponse) -> ModelResponse:
        """The SDK counts only what it sees, so the reply carries the requests and tokens of those held back."""
        usage, self._unbilled = self._unbilled, Usage()
        if not usage.requests and not usage.total_tokens:
            return response
        usage.add(response.usage)
        return replace(response, usage=usage)

    def _in_view(self, items: Sequence[Any]) -> Iterator[Item]:
        for by_model, group in groupby(items, _is_models):
            run = list(group)
            first = next((item["call_id"] for item in run if item.get("call_id")), "") if by_model else ""
            yield from self._before.get(first, ())
            yield from run if by_model else map(self._warned, run)
            yield from self._after.get(first, ())

    def _warned(self, item: Item) -> Item:
        warning, output = self._guard.warnings.get(item.get("call_id", "")), item.get("output")
        if warning and isinstance(output, str):
            return {**item, "output": f"{output}\n\n{warning}"}
        if warning and isinstance(output, list) and item["type"] == "function_call_output":
            return {**item, "output": [*output, {"type": "input_text", "text": warning}]}
        return item

    def _take_results(self, items: Sequence[Any]) -> None:
        seams, waiting = self._seams, self._guard.waiting
        shown = {
            it["tool_call_id"]: it
            for it in _chat([item for item in items if item.get("call_id") in waiting])
            if it["role"] == "tool"
        }
        for call_id in list(waiting):
            # A handoff's filter can drop a result before the model sees it.
            if message := shown.get(call_id):
                was_stopped = call_id in self._function_calls and call_id not in seams.results
                result, failed = message["content"], was_stopped or "is_error" in message
            elif call_id in seams.results:
                result, failed = seams.results[call_id], False
            else:
                continue
            self._guard.take_result(call_id, result, failed or call_id in seams.errors, self._handed.pop(call_id, ()))

    def _watch(self, tools: list[Tool]) -> None:
        """Put copies that catch a hand-over into this turn's own list, from which the SDK is about to run the calls."""
        functions = {tool.name for tool in tools if isinstance(tool, FunctionTool)}
        self._function_calls = {call.id for call in self._guard.waiting.values() if call.name in functions}
        for position, tool in enumerate(tools):
            # The SDK ties approvals, an MCP server's too, to the very function that they were asked for.
            if isinstance(tool, FunctionTool) and not tool.needs_approval and not _is_mcp(tool):
                tools[position] = self._catching(tool)

    def _catching(self, tool: FunctionTool) -> FunctionTool:
        @wraps(tool.on_invoke_tool)
        async def invoke(context: Any, arguments: str) -> Any:
            with collecting() as self._handed[context.tool_call_id]:
                return await tool.on_invoke_tool(context, arguments)

        catching = copy.copy(tool)
        catching.on_invoke_tool = invoke
        return catching


def _is_mcp(tool: FunctionTool) -> bool:
    origin = get_function_tool_origin(tool)
    return origin is not None and origin.type is ToolOriginType.MCP


def _refuse_server_history() -> NoReturn:
    raise UserError(
        "GuardedRunner cannot read or correct a history that the server keeps. In place of conversation_id, "
        "previous_response_id or auto_previous_response_id, pass a session or the input items."
    )


def _read(response: ModelResponse, items: Sequence[Item], is_structured: bool) -> Reply:
    answers = [item for item in response.output if isinstance(item, ResponseOutputMessage)]
    text = (
        "".join(it.text if isinstance(it, ResponseOutputText) else it.refusal for it in answers[-1].content)
        if answers
        else ""
    )
    messages = _chat([item for item in items if item.get("type") != "message"])
    calls = {call.id: call for message in messages for call in calls_of(message)}
    hosted = [(calls.pop(it["tool_call_id"], None), it) for it in messages if it["role"] == "tool"]
    evidence = [(call.name, it["content"]) for call, it in hosted if call and it["content"] and "is_error" not in it]
    calls |= {it["id"]: ToolCall(it["id"], it["name"]) for it in items if it.get("type") == "mcp_approval_request"}
    cut_off = any(item.get("status") == "incomplete" for item in items)
    usage = {"input_tokens": response.usage.input_tokens, "output_tokens": response.usage.output_tokens}
    return Reply(
        text, list(calls.values()), "length" if cut_off else None, usage, is_structured and not calls, evidence
    )


def _chat(items: Sequence[Any]) -> list[Message]:
    known = [item for item in items if item.get("role") or str(item.get("type")).endswith(("_call", "_call_output"))]
    messages = [message for item in known for message in chat_messages(item)]
    for message in messages:
        if message["role"] == "tool" and message["content"] == _TOOL_RAISED:
            message["is_error"] = True
    return messages


def _is_models(item: Item) -> bool:
    kind = str(item.get("type"))
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")


def _result_item(call: Item, text: str) -> Item:
    item: Item = {"type": f"{call['type']}_output", "call_id": call["call_id"], "output": text}
    if call["type"] == "shell_call":
        item["output"] = [{"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}}]
    elif call["type"] == "apply_patch_call":
        item["status"] = "failed"
    return item


def _message(text: str) -> ResponseOutputMessage:
    content = ResponseOutputText(type="output_text", text=text, annotations=[])
    return ResponseOutputMessage(
        id=FAKE_RESPONSES_ID, type="message", role="assistant", status="completed", content=[content]
    )
