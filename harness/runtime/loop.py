"""The built-in agent loop. It carries messages between a model, its tools and a `Harness`, which decides."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypedDict, Unpack

from harness.core.conclusion import Check
from harness.core.conversation import Harness
from harness.core.handover import collecting
from harness.core.reports import NOT_RUN
from harness.decisions import Action, Decision, Outcome
from harness.guards import citations
from harness.guards.delivery.reading import ReadingTool
from harness.guards.gate.verdict import Checker, Status, Verdict
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.tags import tagged
from harness.guards.turn.intent import Stall
from harness.models import ModelLike, as_model
from harness.models.calls import CallReader, Request
from harness.models.reply import Message
from harness.models.retry import ask_with_retries
from harness.outbox import Recorder
from harness.policies.model import Policy
from harness.runtime.toolbox import SchemaTool, Toolbox, ToolLike, ToolResult
from harness.support.deadline import Deadline, Stopped, current
from harness.support.execution import Awaiting, AwaitingUntil, Blocking, BlockingUntil, Executor, Worker
from harness.support.log import logger
from harness.support.printing import printable
from harness.support.threads import off_loop
from harness.transcripts.finish import Finish, finish_of

_LIMITS = ("max_turns", "max_tokens", "max_cost")


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    text: str
    """For whoever asked: the answer, or what stands in its place."""
    verdict: Verdict | None
    """On the last answer that was judged; None if the run ended without one."""
    messages: list[Message] = field(repr=False)
    """The whole conversation in OpenAI's chat format, rejected drafts included."""
    receipts: Sequence[Receipt] = field(default=(), repr=False)
    report: str = field(default="", repr=False)
    """For the operator: the same with the real commands, results and errors."""
    run_id: str = ""
    code: str = ""
    """The rule that ended the run; empty when none did."""


class Options(TypedDict, total=False):
    """What `run` and `arun` pass on to the `Harness`."""

    checkers: Sequence[Checker]
    check: Check | None
    ledger: Recorder | None
    reviewer: ModelLike | None
    user_id: str | None
    session_id: str | None
    trace_id: str | None


def run(
    task: str,
    *,
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    policy: Policy | None = None,
    system: str = "",
    deadline: float | Deadline | None = None,
    **options: Unpack[Options],
) -> Result:
    """Work on the task until an answer passes or a guard ends the run. Only bad arguments raise.

    With a `deadline`, in seconds from now, the model and the tools are called in one other thread.
    """
    with _worker(deadline) as worker:
        executor = BlockingUntil(worker) if worker else Blocking()
        return executor.complete(_Run(executor, worker, model, tools, policy, options).converse(system, task))


async def arun(
    task: str,
    *,
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    policy: Policy | None = None,
    system: str = "",
    deadline: float | Deadline | None = None,
    **options: Unpack[Options],
) -> Result:
    """`run` for an event loop. The guards, and models and tools that are not async, work in a thread."""
    with _worker(deadline) as worker:
        executor = AwaitingUntil(worker) if worker else Awaiting()
        return await _Run(executor, worker, model, tools, policy, options).converse(system, task)


@contextmanager
def _worker(deadline: float | Deadline | None) -> Iterator[Worker | None]:
    if deadline is None:
        yield None
        return
    with closing(Worker(deadline if isinstance(deadline, Deadline) else Deadline(deadline))) as worker:
        try:
            yield worker
        except BaseException:
            worker.deadline.cut_short("the run was interrupted")
            raise


class _Run:
    def __init__(
        self,
        executor: Executor,
        worker: Worker | None,
        model: ModelLike,
        tools: Iterable[ToolLike],
        policy: Policy | None,
        options: Options,
    ) -> None:
        self._executor, self._worker = executor, worker
        self._deadline = worker.deadline if worker else Deadline()
        self._model = as_model(model)
        tools = list(tools)
        self._harness = Harness(policy, model=self._model.name, tools=None if tools else [], **options)
        self._toolbox = Toolbox([*tools, *map(_served, self._harness.reading_tools())])
        self._harness.configure(tools=self._toolbox.names, own_model=model)
        self._calls = CallReader()
        self._messages: list[Message] = []
        self._last_text = ""

    async def converse(self, system: str, task: str) -> Result:
        if not isinstance(task, str) or not task.strip():
            raise ValueError(f"The task must be text that says what to do, not {task!r:.80}.")
        h = self._harness
        if prompt := h.system_prompt(system):
            self._messages.append({"role": "system", "content": prompt})
        self._messages.append({"role": "user", "content": task})
        end = await self._hook(h.on_user, task)
        while end.outcome is None:
            end = await self._step()
        # Whoever shows the last message must show neither a withheld answer nor citations.
        if end.action is Action.HALT or (citations.read(self._last_text).block and not h.watches_only):
            self._messages.append({"role": "assistant", "content": tagged(end.text)})
        if end.outcome is Outcome.ERROR and end.text != end.report:
            # A program that prints only the text would otherwise never learn of its missing key.
            logging.getLogger("harness").error(printable(end.report.partition("\n")[0]))
        return Result(end.outcome, end.text, end.verdict, self._messages, h.receipts, end.report, h.run_id, end.code)

    async def _hook(self, hook: Callable[..., Decision], /, *args: Any, **kwargs: Any) -> Decision:
        """Call a hook under the run's deadline, and off the event loop if there is one."""
        call = partial(hook, *args, **kwargs)
        token = current.set(self._deadline if self._worker else current.get())
        try:
            decision = call() if isinstance(self._executor, Blocking) else await off_loop(call)
        finally:
            current.reset(token)
        _log(decision)
        return decision

    async def _step(self) -> Decision:
        """One reply of the model, and all that follows from it."""
        h = self._harness
        try:
            reply = await ask_with_retries(self._model, self._executor, self._messages, self._toolbox.schemas)
            message, requests = self._calls.read(reply.message)
            text = self._last_text = reply.text
        except Stopped:
            return await self._stop()
        except Exception as error:
            cause = f"the model call failed with {type(error).__name__}: {error}"
            return await self._hook(h.halt, cause, code="model_error", outcome=Outcome.ERROR)
        logger.bind(step="model").debug("{}", text)
        # Providers refuse a history that holds an empty message, unless they asked for it back.
        if text.strip() or requests or finish_of(reply.finish_reason) is Finish.PAUSED:
            self._messages.append(message)
        for source, found in reply.evidence:
            await self._hook(h.add_evidence, found, source)
        calls, foreseen = [request.call for request in requests], len(h.would)
        decision = await self._hook(h.on_reply, text, calls, finish_reason=reply.finish_reason, usage=reply.usage)
        may_run = decision.action is Action.ALLOW
        # Shadow leaves it to the loop to bound itself and to run no half-written call, and this loop is ours.
        for code in [would.code for would in h.would[foreseen:]] if may_run else ():
            may_run &= code not in (*_LIMITS, Stall.CUT_OFF, "refused")
            if code in _LIMITS:
                decision = await self._hook(h.halt, f"the limit {code} was reached", code=code)
        for request in requests:
            # Every call id gets a result, also after a halt.
            result = NOT_RUN
            if may_run:
                decision, result = await self._use_tool(request)
                may_run = decision.action is not Action.HALT
            self._messages.append({"role": "tool", "tool_call_id": request.call.id, "content": result})
        if decision.action in (Action.NUDGE, Action.REVISE):
            self._messages.append({"role": "user", "content": decision.text})
        return decision

    async def _stop(self) -> Decision:
        return await self._hook(self._harness.halt, self._deadline.reason, code=self._deadline.code)

    async def _use_tool(self, request: Request) -> tuple[Decision, str]:
        """The decision, and the call's result as the model is to see it."""
        h, call = self._harness, request.call
        decision = await (self._stop() if self._deadline.passed else self._hook(h.before_tool, call))
        if decision.action is not Action.ALLOW:
            return decision, decision.text if decision.action is Action.REFUSE else NOT_RUN
        logger.bind(step="call").info("{} {}", call.name, call.args)
        with collecting() as handed:
            problem = request.problem
            try:
                result = ToolResult.error(problem) if problem else await self._toolbox.call(self._executor, call)
            except Stopped:
                result = ToolResult.error("the run was stopped before this call returned. It may have had effects.")
        if handed:
            await self._hook(h.adopt, call.id, handed)
        logger.bind(step="result").info("{}", result.text)
        decision = await self._hook(h.after_tool, call, result.text, failed=result.failed)
        return decision, result.text if decision.action is Action.HALT else decision.text


def _served(tool: ReadingTool) -> SchemaTool:
    return SchemaTool(**tool.schema["function"], function=lambda args: ToolResult(tool(**args)))


def _log(decision: Decision) -> None:
    if decision.action in (Action.ALLOW, Action.FINISH):
        for claim in decision.verdict.claims if decision.verdict else ():
            if claim.status is Status.CITED:
                logger.bind(step="cited").info('"{}": {}', claim.text, claim.reason)
        return
    findings = decision.verdict.findings if decision.verdict else ()
    reasons = "; ".join(dict.fromkeys(f'"{claim.text}" is {claim.status}' for claim in findings))
    logger.bind(step=decision.action.value).warning("{}", reasons or decision.code)
