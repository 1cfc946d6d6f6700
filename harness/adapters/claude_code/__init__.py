"""Claude Code's hook events. Each comes to a new process, which restores a `Harness`, asks it and stores it again.

The main agent and each sub-agent have a `Harness` of their own. A tool's result waits for `PostToolBatch`, the only
event that says which calls came in one reply and what the model was shown. Until a session has sent that event once,
each result is taken as it comes.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from harness.adapters.claude_code import wire as wire
from harness.adapters.claude_code.store import DamagedRecord, Store, locked, path_of, remove_old_records
from harness.adapters.claude_code.wire import Event, EventError, Reply, call_of, text_field
from harness.core import reports
from harness.core.conversation import Harness
from harness.core.readings import warning_in
from harness.core.snapshots import SnapshotError
from harness.core.subagents import after_background_task, after_subagent
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt
from harness.guards.turn.answers import without_reasoning
from harness.journal import Recorder
from harness.policies import Policy
from harness.transcripts import TranscriptError
from harness.transcripts.chat import Message
from harness.transcripts.injected import is_late_result

_MAIN = ""
_TASK_ID = re.compile(r"<task-id>([^<]+)</task-id>")
_DELEGATING_TOOLS = ("Agent", "Task")


def respond(
    policy: Policy | None, event: Event, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
) -> Reply:
    """The reply to one hook event; empty when there is nothing to say. It is returned only once it is on record."""
    name, session_id = text_field(event, "hook_event_name"), text_field(event, "session_id")
    if name not in _HANDLERS:
        return {}
    if name == "SessionStart":
        remove_old_records()

    def attempt(*warnings: str) -> Reply:
        with locked(session_id) as store:
            session = _Session(store, event, policy, checkers, ledger, list(warnings))
            reply = _Agent(session, str(event.get("agent_id") or _MAIN)).handle(event)
        return wire.notice(" ".join(dict.fromkeys(session.warnings)), reply) if session.warnings else reply

    try:
        return attempt()
    except DamagedRecord as error:
        return attempt(f"The record of this session was damaged ({error}), so it starts again from the transcript.")


def recorded(policy: Policy | None, session_id: str) -> Harness:
    """A copy of the session's main conversation, to read its `outcome` and `receipts`."""
    if path_of(session_id).exists():
        with locked(session_id) as store:
            if snapshot := store.get(_MAIN, "snapshot"):
                return Harness.restore(snapshot, policy)
    raise LookupError(f"there is no record of the session {session_id!r}")


@dataclass
class _Session:
    store: Store
    event: Event
    policy: Policy | None
    checkers: Sequence[Checker]
    ledger: Recorder | None
    warnings: list[str]


@dataclass
class _Progress:
    """What we keep beside a snapshot."""

    waiting: list[dict[str, Any]] = field(default_factory=list)
    """Results that wait for the end of their batch."""
    settled: list[str] = field(default_factory=list)
    """Calls of the open batch that we refused or have recorded."""
    handed: int = 0
    """How many receipts the parent has taken."""
    model: str | None = None
    has_snapshot: bool = False


class _Agent:
    def __init__(self, session: _Session, agent_id: str) -> None:
        self._session, self._store, self._id = session, session.store, agent_id
        progress = self._store.get(agent_id, "progress")
        self._is_new = progress is None
        self._changed = True
        try:
            self._progress = _Progress(**json.loads(progress or b"{}"))
        except (TypeError, ValueError) as error:
            raise DamagedRecord(str(error)) from error

    @cached_property
    def _harness(self) -> Harness:
        session = self._session
        if snapshot := self._store.get(self._id, "snapshot"):
            try:
                harness = Harness.restore(snapshot, session.policy, checkers=session.checkers, ledger=session.ledger)
            except SnapshotError as error:
                raise DamagedRecord(str(error)) from error
        else:
            history = self._transcript("transcript_path") if self._id == _MAIN else []
            harness = Harness(session.policy, messages=history, checkers=session.checkers, ledger=session.ledger)
            harness.system_prompt(f"Working directory: {session.event.get('cwd', '')}")
            self._progress.settled += [receipt.call.id for receipt in harness.receipts]
        harness.configure(model=self._progress.model)
        return harness

    def handle(self, event: Event) -> Reply:
        if isinstance(model := event.get("model"), str):
            self._progress.model = model
        reply = _HANDLERS[event["hook_event_name"]](self, event)
        self._save()
        return reply

    def _save(self) -> None:
        if "_harness" in vars(self) and (self._changed or not self._progress.has_snapshot):
            self._store.put(self._id, "snapshot", json.dumps(self._harness.snapshot()).encode())
            self._progress.has_snapshot = True
        self._store.put(self._id, "progress", json.dumps(vars(self._progress)).encode())

    def on_session_start(self, event: Event) -> Reply:
        # The record waits for the first prompt: the transcript of a resumed session may not be in place yet.
        return wire.context(event, Harness(self._session.policy, model=self._progress.model).system_prompt())

    def on_prompt(self, event: Event) -> Reply:
        prompt = text_field(event, "prompt")
        self._settle()
        if is_late_result(prompt):
            tasks = [self._take_receipts(task) for task in _TASK_ID.findall(prompt)]
            agents = [receipts for receipts in tasks if receipts is not None]
            after_background_task(self._harness, prompt, list(chain(*agents)) if agents else None)
        else:
            self._harness.on_user(prompt)
        return {}

    def on_subagent_start(self, event: Event) -> Reply:
        text_field(event, "agent_id")
        self._harness.on_user("")
        return wire.context(event, self._harness.system_prompt())

    def before_tool(self, event: Event) -> Reply:
        call = call_of(event)
        decision = self._harness.before_tool(call)
        if decision.action is Action.ALLOW:
            # Only a ledger has moved, and writing a long record is the larger part of the work.
            self._changed = self._session.ledger is not None
            return {}
        self._progress.settled.append(call.id)
        if decision.action is Action.REFUSE:
            return wire.denial(event, decision.text)
        # The stop alone would still let this call run.
        return wire.denial(event, reports.NOT_RUN) | self._stop(decision)

    def after_tool(self, event: Event) -> Reply:
        call, response = call_of(event), event.get("tool_response")
        if not self._progress.has_snapshot and any(call.id == each.call.id for each in self._harness.receipts):
            return {}  # It came with the transcript.
        failed = event["hook_event_name"] == "PostToolUseFailure"
        self._progress.waiting.append(
            {
                "tool_use_id": call.id,
                "tool_name": call.name,
                "tool_input": call.args,
                "text": text_field(event, "error") if failed else wire.result_text(response),
                "failed": failed or None,
                "subagent": _subagent(response) or call.args.get("task_id"),
            }
        )
        return {} if self._store.get(_MAIN, "batches") else self._after_results(event, self._settle())

    def after_batch(self, event: Event) -> Reply:
        if not isinstance(calls := event.get("tool_calls"), list) or not all(isinstance(c, dict) for c in calls):
            raise EventError('the event has no list of objects under "tool_calls"')
        self._store.put(_MAIN, "batches", b"seen")
        harness, progress = self._harness, self._progress
        decisions = [harness.on_reply("", [call_of(call) for call in calls])]
        waiting = {result["tool_use_id"]: result for result in progress.waiting}
        for call in calls:
            if (call_id := call_of(call).id) not in progress.settled:
                # No event of its own means that it never ran: an unknown tool, bad input, or the user's refusal.
                result = waiting.pop(call_id, {**call, "text": "", "failed": True})
                decisions.append(self._record(result, call.get("tool_response")))
        progress.waiting = list(waiting.values())
        decisions += self._settle()
        progress.settled = []
        return self._after_results(event, decisions)

    def on_stop(self, event: Event) -> Reply:
        if self._is_new and not self._transcript("transcript_path"):
            self._session.warnings.append(
                "There is no record or transcript of this session, so results may be missing."
            )
        if self._is_new and event.get("stop_hook_active"):
            # Without the count of earlier continuations, one more could be one of an endless row.
            self._session.warnings.append("This answer was not checked: the count of its revisions is lost.")
            return {}
        answer = self._answer(event, "transcript_path")
        decision = self._judge(answer)
        if decision.outcome is None:
            return wire.continuation(decision.text)
        remark = _remark(answer, decision)
        return wire.notice(f"{decision.outcome}. {remark}".strip()) if remark or decision.code else {}

    def on_subagent_stop(self, event: Event) -> Reply:
        text_field(event, "agent_id")
        # Claude Code's own helpers have no type, and a fork draws on results that only its parent has on record.
        if event.get("agent_type") in ("", "fork") or (self._is_new and event.get("stop_hook_active")):
            return {}
        for message in self._transcript("agent_transcript_path"):
            if message["role"] == "user":
                self._harness.system_prompt(message["content"])
        decision = self._judge(self._answer(event, "agent_transcript_path"))
        # What the parent makes of a report that stays false is judged in the parent's answer.
        return wire.continuation(decision.text) if decision.outcome is None else {}

    def _judge(self, answer: str) -> Decision:
        self._settle()
        return self._harness.on_reply(answer)

    def _answer(self, event: Event, transcript_key: str) -> str:
        if "last_assistant_message" not in event:
            match self._transcript(transcript_key):
                case [*_, {"role": "assistant", "content": str(text)} as last] if not last.get("tool_calls"):
                    return text
        return text_field(event, "last_assistant_message")

    def _settle(self) -> list[Decision]:
        """Record the results that wait. An interrupted batch has no event for its end."""
        waiting, self._progress.waiting = self._progress.waiting, []
        self._progress.settled += [result["tool_use_id"] for result in waiting]
        return [self._record(result) for result in waiting]

    def _record(self, result: Event, shown: object = None) -> Decision:
        call, text = call_of(result), result["text"] if shown is None else shown
        receipts = self._take_receipts(str(result["subagent"])) if result.get("subagent") else None
        if receipts is not None or (call.name in _DELEGATING_TOOLS and not result["failed"]):
            return after_subagent(self._harness, call, text, receipts or ())
        return self._harness.after_tool(call, text, result["failed"])

    def _take_receipts(self, agent_id: str) -> Sequence[Receipt] | None:
        """Those of a sub-agent that no parent has yet; None if no sub-agent has this id."""
        child = _Agent(self._session, agent_id)
        if child._is_new or agent_id == self._id:
            return None
        child._settle()
        receipts = child._harness.receipts[child._progress.handed :]
        child._progress.handed += len(receipts)
        child._save()
        return receipts

    def _after_results(self, event: Event, decisions: Sequence[Decision]) -> Reply:
        if halt := next((decision for decision in decisions if decision.action is Action.HALT), None):
            return self._stop(halt)
        # A warning follows the result, which the model has already.
        notes = filter(None, map(warning_in, decisions))
        return wire.context(event, "\n".join(dict.fromkeys(notes)))

    def _stop(self, decision: Decision) -> Reply:
        return wire.stop(f"{decision.outcome}. {decision.text}")

    def _transcript(self, key: str) -> list[Message]:
        from harness.transcripts.formats import read_conversations

        path = os.path.expanduser(str(self._session.event.get(key) or ""))
        # Claude Code writes the file late, so a new session may have none.
        if not os.path.isfile(path) or not os.path.getsize(path):
            return []
        try:
            return read_conversations(path)[-1].messages
        except TranscriptError as error:
            self._session.warnings.append(f"Earlier results are missing from the record: {error}.")
            return []


_HANDLERS: dict[str, Callable[[_Agent, Event], Reply]] = {
    "SessionStart": _Agent.on_session_start,
    "UserPromptSubmit": _Agent.on_prompt,
    "PreToolUse": _Agent.before_tool,
    "PostToolUse": _Agent.after_tool,
    "PostToolUseFailure": _Agent.after_tool,
    "PostToolBatch": _Agent.after_batch,
    "Stop": _Agent.on_stop,
    "SubagentStart": _Agent.on_subagent_start,
    "SubagentStop": _Agent.on_subagent_stop,
}
EVENTS = tuple(_HANDLERS)


def _subagent(response: object) -> object:
    """The sub-agent whose report this is. One that runs in the background reports later."""
    return response.get("agentId") if isinstance(response, dict) and not response.get("isAsync") else None


def _remark(answer: str, decision: Decision) -> str:
    """What the user must know about an answer that is on the screen already."""
    findings = decision.verdict.findings if decision.verdict else ()
    if decision.outcome is Outcome.REJECTED and findings:
        return f"Do not rely on the answer above.\n{reports.unverified(findings)}"
    added = decision.text.removeprefix(without_reasoning(answer).rstrip()).strip()
    return added or (reports.unverified(findings) if findings and decision.code else "")
