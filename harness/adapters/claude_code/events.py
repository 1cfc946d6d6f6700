"""The reply to each hook event.

A tool's result waits for `PostToolBatch`, the only event that says which calls came in one reply and what the model
was shown. Until a session has sent that event once, as Codex never does, each result is taken as it comes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from harness.adapters.claude_code import wire
from harness.adapters.claude_code.agent import MAIN, Agent
from harness.adapters.claude_code.wire import Event, EventError, Reply, call_of, text_field
from harness.core import driver, reports
from harness.core.conversation import Harness
from harness.decisions import Action, Outcome
from harness.guards import citations
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import ToolCall
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import without_reasoning
from harness.transcripts.injected import is_late_result
from harness.transcripts.logs import OUTPUT_TOOL

MAX_BLOCKS = 8
"""Claude Code overrides the next block in a row, and ends the turn with no answer."""

_TASK_ID = re.compile(r"<task-id>([^<]+)</task-id>")
_KEEP_THE_ANSWER = tagged("Here the user sees your last reply as it is, so repeat your answer before any such block.")


def _on_session_start(agent: Agent, event: Event) -> Reply:
    # The record waits for the first prompt: the transcript of a resumed session may not be in place yet.
    return wire.context(event, Harness(agent.session.setup.policy, model=agent.progress.model).system_prompt())


def _on_prompt(agent: Agent, event: Event) -> Reply:
    prompt = agent.cover(text_field(event, "prompt"))
    agent.settle()
    if is_late_result(prompt):
        tasks = [agent.receipts_of(task) for task in _TASK_ID.findall(prompt)]
        agents = [receipts for receipts in tasks if receipts is not None]
        agent.guard.take_late_result(prompt, list(chain(*agents)) if agents else None)
    else:
        agent.guard.take_user([prompt])
        agent.progress.settled = []
    return {}


def _on_subagent_start(agent: Agent, event: Event) -> Reply:
    text_field(event, "agent_id")
    agent.guard.take_user([""])
    return wire.context(event, agent.guard.harness.system_prompt())


def _before_tool(agent: Agent, event: Event) -> Reply:
    call, cited = call_of(event), agent.transcript.citations_beside()
    if call.name == OUTPUT_TOOL:
        refusal = _judge(agent, answer := json.dumps(call.args, ensure_ascii=False), cited)
        if not refusal and not agent.guard.halt and (draft := citations.read(answer)).block:
            return wire.other_input(event, json.loads(draft.text))
    else:
        if cited:
            agent.guard.harness.on_reply(
                agent.cover(cited, only_known=True), [ToolCall(call.id, call.name)], held=False
            )
        decision = agent.guard.admit(replace(call, args=agent.cover(call.args)))
        refusal = decision.text if decision.action is Action.REFUSE else ""
    if not refusal and not agent.guard.halt:
        return {}
    agent.progress.settled.append(call.id)
    if not agent.guard.halt:
        return wire.denial(event, refusal)
    if wire.is_from_codex(event):
        return wire.denial(event, reports.NOT_RUN + _order_to_stop(agent))
    # The stop alone would still let this call run.
    return wire.denial(event, reports.NOT_RUN) | _stop(agent)


def _after_tool(agent: Agent, event: Event) -> Reply:
    call, response = call_of(event), event.get("tool_response")
    # Before there is a snapshot, the result may have come with the transcript.
    on_record = () if agent.progress.has_snapshot else agent.guard.harness.receipts
    if call.name == OUTPUT_TOOL or any(call.id == receipt.call.id for receipt in on_record):
        return {}
    failed = event["hook_event_name"] == "PostToolUseFailure"
    text = text_field(event, "error") if failed else wire.result_text(response)
    if wire.is_from_codex(event) and call.name == "Bash":
        text = as_text(agent.transcript.command_result(call.id) or {"output": text, "exit_code": None})
    result = {"tool_use_id": call.id, "tool_name": call.name, "failed": failed or None}
    result |= agent.cover({"tool_input": call.args, "text": text})
    agent.progress.waiting.append({**result, "subagent": _subagent(response) or call.args.get("task_id")})
    return {} if agent.session.store.get(MAIN, "batches") else _after_results(agent, event, agent.settle())


def _after_batch(agent: Agent, event: Event) -> Reply:
    if not isinstance(calls := event.get("tool_calls"), list) or not all(isinstance(it, dict) for it in calls):
        raise EventError('the event has no list of objects under "tool_calls"')
    agent.session.store.put(MAIN, "batches", True)
    calls, progress = agent.cover([call for call in calls if call_of(call).name != OUTPUT_TOOL]), agent.progress
    if calls:
        agent.guard.harness.on_reply("", [call_of(call) for call in calls], held=False)
    waiting = {result["tool_use_id"]: result for result in progress.waiting}
    warnings = []
    for call in calls:
        if (call_id := call_of(call).id) not in progress.settled:
            # No event of its own means that it never ran: an unknown tool, bad input, or the user's refusal.
            result = waiting.pop(call_id, {**call, "text": "", "failed": True})
            warnings.append(agent.record(result, call.get("tool_response")))
    progress.waiting = list(waiting.values())
    warnings += agent.settle()
    progress.settled = []
    return _after_results(agent, event, warnings)


def _on_stop(agent: Agent, event: Event) -> Reply:
    if agent.is_new and not agent.transcript.size:
        agent.session.warnings.append("There is no record or transcript of this session, so results may be missing.")
    if agent.is_new and event.get("stop_hook_active"):
        # Without the count of earlier continuations, one more could be one of an endless row.
        agent.session.warnings.append("This answer was not checked: the count of its revisions is lost.")
        return {}
    # A structured answer has been judged as a call, and leaves no last message.
    if "last_assistant_message" not in event and agent.guard.ending.outcome:
        return _remark(agent, agent.guard.ending.text)
    answer = _answer(agent, event)
    return _send_back(agent, event, answer) or _remark(agent, agent.cover(answer, only_known=True))


def _on_subagent_stop(agent: Agent, event: Event) -> Reply:
    text_field(event, "agent_id")
    # Claude Code's own helpers have no type, and a fork draws on results that only its parent has on record.
    if event.get("agent_type") in ("", "fork") or (agent.is_new and event.get("stop_hook_active")):
        return {}
    for message in agent.history():
        if message["role"] == "user":
            agent.guard.harness.record.add_prompt(message["content"])
    # What the parent makes of a report that stays false is judged in the parent's answer.
    return _send_back(agent, event, _answer(agent, event))


HANDLERS: dict[str, Callable[[Agent, Event], Reply]] = {
    "SessionStart": _on_session_start,
    "UserPromptSubmit": _on_prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "PostToolBatch": _after_batch,
    "Stop": _on_stop,
    "SubagentStart": _on_subagent_start,
    "SubagentStop": _on_subagent_stop,
}


def _answer(agent: Agent, event: Event) -> str:
    if "last_assistant_message" not in event and (answer := agent.transcript.whole_answer("")):
        return answer
    if wire.is_from_codex(event):
        return str(event.get("last_assistant_message") or "")
    return agent.transcript.whole_answer(text_field(event, "last_assistant_message"))


def _send_back(agent: Agent, event: Event, answer: str) -> Reply:
    blocks = agent.progress.blocks if event.get("stop_hook_active") else 0
    if not (note := _judge(agent, answer, final=blocks >= MAX_BLOCKS)):
        return {}
    agent.progress.blocks = blocks + 1
    return wire.continuation(f"{note}\n{_KEEP_THE_ANSWER}" if "```receipts" in note else note)


def _judge(agent: Agent, answer: str, beside: str = "", *, final: bool = False) -> str:
    """The note with which the answer goes back; empty if the turn has ended."""
    agent.settle()
    text, beside = agent.cover([answer, beside], only_known=True)
    review = agent.guard.review(driver.Reply(beside, output=text), final=final)
    return "" if agent.guard.ending.outcome else review.note


def _remark(agent: Agent, answer: str) -> Reply:
    """What the user must know about an answer that is on the screen already."""
    ending = agent.guard.ending
    findings = ending.verdict.findings if ending.verdict else ()
    if ending.outcome is Outcome.REJECTED and findings:
        remark = f"Do not rely on the answer above.\n{reports.unverified(findings)}"
    else:
        added = ending.report.removeprefix(citations.read(without_reasoning(answer)).text.rstrip()).strip()
        remark = added or (reports.unverified(findings) if findings and ending.code else "")
    return wire.notice(f"{ending.outcome}. {remark}".strip()) if remark or ending.code else {}


def _after_results(agent: Agent, event: Event, warnings: Sequence[str]) -> Reply:
    if agent.guard.halt:
        return wire.context(event, _order_to_stop(agent)) if wire.is_from_codex(event) else _stop(agent)
    return wire.context(event, "\n".join(dict.fromkeys(filter(None, warnings))))


def _stop(agent: Agent) -> Reply:
    return wire.stop(f"{agent.guard.ending.outcome}. {agent.guard.ending.report}")


def _order_to_stop(agent: Agent) -> str:
    """No reply to a tool's event ends a turn of Codex's, so the model is asked to."""
    return tagged(f"Make no more calls, and give the user this report:\n\n{agent.guard.ending.report}")


def _subagent(response: object) -> object:
    """The sub-agent whose report this is. One that runs in the background reports later."""
    return response.get("agentId") if isinstance(response, dict) and not response.get("isAsync") else None
