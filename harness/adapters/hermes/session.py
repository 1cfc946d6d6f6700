"""One session of Hermes's, and what each of its hooks does to it."""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.adapters.hermes import wire
from harness.core.conversation import Harness
from harness.core.driver import Guard, Reply
from harness.decisions import Action, Decision, Outcome
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import without_reasoning
from harness.policies.model import Mode
from harness.transcripts.injected import is_late_result
from harness.transcripts.messages import calls_of, text_of

Event = Mapping[str, Any]

# On some APIs a halt cannot end Hermes's loop, so the model is asked to.
_STOP_CALLING = tagged("This call was not run: the turn was stopped. Make no more calls.")
_STREAMING = (
    "Hermes's command line is streaming, and would show an answer before it is checked. "
    "Run `hermes config set display.streaming false` and start Hermes again"
)


@dataclass(frozen=True)
class Conversation:
    """What a program that runs Hermes may read of a session."""

    harness: Harness
    decision: Decision | None
    """How the last turn ended, with its outcome and verdict."""


@dataclass
class Session:
    guard: Guard
    is_broken: bool = False
    """Its policy or history could not be read. The next turn tries again."""
    lock: threading.RLock = field(default_factory=threading.RLock, repr=False)
    turn_id: str = ""
    _is_operators: bool = False
    """It runs in a terminal. On a chat platform, whoever asks may be a stranger."""
    _draft: str | None = None
    _last_reply_had_calls: bool = False
    _refused: set[str] = field(default_factory=set)
    _handed: list[Receipt] = field(default_factory=list)

    @property
    def ending_text(self) -> str:
        return self.guard.ending.report if self._is_operators or self.is_broken else self.guard.ending.text

    def fail(self, error: Exception) -> None:
        reason = f"receipt-harness cannot check this turn: {type(error).__name__}: {error}"
        self.guard.harness.halt(reason, code="guard_error", outcome=Outcome.ERROR)

    def start_turn(self, event: Event) -> None:
        self.turn_id, self._draft, self._last_reply_had_calls = event.get("turn_id", ""), None, False
        self._is_operators = event.get("platform") in ("cli", "tui")
        if self.is_broken:
            return
        self._refused.clear()
        harness = self.guard.harness
        harness.configure(model=event.get("model"), session_id=event["session_id"], user_id=event.get("sender_id"))
        if is_late_result(text := text_of(event.get("user_message"))):
            self.guard.take_late_result(text, self._take_handed() if wire.is_delegation(text) else None)
        else:
            self.guard.take_user([text])
        if _streams_to_terminal(event) and harness.policy.verify.mode in (Mode.ENFORCE, Mode.WARN):
            harness.halt(_STREAMING, code="streaming", outcome=Outcome.ERROR)

    def on_request(self, event: Event) -> object:
        request, harness = event["request"], self.guard.harness
        harness.configure(model=event.get("model"), tools=wire.tools_of(request))
        return {"request": wire.with_system_prompt(request, harness.system_prompt)}

    def stand_in(self, event: Event) -> object:
        """After a halt, a reply that ends Hermes's loop without a call to the model."""
        return self.guard.halt and wire.stand_in_reply(event, tagged(self.ending_text))

    def on_response(self, event: Event) -> None:
        message = event["assistant_message"]
        calls = calls_of({"tool_calls": message.tool_calls})
        self._last_reply_had_calls = bool(calls)
        # A reply without calls may be a piece or a stall that Hermes mends, so it waits until it is the answer.
        if calls:
            self.guard.harness.on_reply(message.content, calls, usage=event.get("usage"), held=False)

    def before_tool(self, event: Event) -> object:
        decision = self.guard.admit(call := _call_of(event))
        if decision.action is Action.ALLOW:
            self._refused.discard(call.id)
            return None
        self._refused.add(call.id)
        return {"action": "block", "message": decision.text if decision.action is Action.REFUSE else _STOP_CALLING}

    def after_tool(self, event: Event) -> None:
        call, result = _call_of(event), wire.result_of(event.get("result"))
        if call.id not in self._refused:
            handed = self._take_handed() if wire.is_subagent_report(call, result) else None
            self.guard.take_result(call, result, event.get("status") in ("blocked", "cancelled"), handed)

    def with_warning(self, event: Event) -> str | None:
        warning = self.guard.warnings.pop(_call_of(event).id, None)
        return f"{event['result']}\n\n{warning}" if warning and isinstance(event["result"], str) else None

    def on_subagent_stop(self, event: Event) -> None:
        self._handed += event["receipts"]

    def on_draft(self, event: Event) -> object:
        review = self.guard.review(Reply(draft := event["final_response"]))
        self._draft = draft.strip() if self.guard.ending.outcome else None
        return None if self.guard.ending.outcome else {"action": "continue", "message": review.note}

    def on_answer(self, event: Event) -> str | None:
        answer, footer = wire.split_footer(event["response_text"])
        if self._last_reply_had_calls and wire.is_loop_stop(answer):
            self.guard.harness.halt("Hermes's own loop guard ended the turn")
        elif answer.strip() != self._draft:
            self.guard.review(Reply(answer), final=True)
        return None if self.ending_text == without_reasoning(answer) else self.ending_text + footer

    def _take_handed(self) -> list[Receipt]:
        handed, self._handed = self._handed, []
        return handed


def _streams_to_terminal(event: Event) -> bool:
    """Hermes's command line never shows the replacement for an answer that it has streamed."""
    settings = getattr(sys.modules.get("cli"), "CLI_CONFIG", {})
    return event.get("platform") == "cli" and bool(settings.get("display", {}).get("streaming"))


def _call_of(event: Event) -> ToolCall:
    return ToolCall(event.get("tool_call_id") or "", event["tool_name"], dict(event.get("args") or {}))
