"""A plugin for Hermes Agent, which finds this module by its entry point and calls `register`.

Hermes lets a plugin send an answer back only in a turn that edited a file (`pre_verify`). In any other turn the first
draft is the last. It also swallows a hook's exception and goes on, so every fault here must end the turn instead.
"""

from __future__ import annotations

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from harness.adapters.extras import needs
from harness.adapters.hermes import wire as wire
from harness.adapters.recording import named_ledger
from harness.core.conversation import Harness
from harness.core.readings import is_halted, warning_in
from harness.core.subagents import after_background_task, after_subagent
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Checker
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import without_reasoning
from harness.journal import Recorder
from harness.policies import Policy, load_policy
from harness.policies.model import Mode
from harness.transcripts.injected import is_late_result
from harness.transcripts.messages import calls_of, text_of

MAX_SESSIONS = 256
"""A session that has been pushed out is read again from Hermes's history."""

Event = Mapping[str, Any]

# On some APIs a halt cannot end Hermes's loop, so the model is asked to.
_STOP_CALLING = tagged("This call was not run: the turn was stopped. Make no more calls.")
_STREAMING = (
    "Hermes's command line is streaming, and would show an answer before it is checked. "
    "Run `hermes config set display.streaming false` and start Hermes again"
)


@dataclass
class Conversation:
    harness: Harness
    decision: Decision | None = None
    """How the last turn ended, with its outcome and verdict."""
    lock: threading.RLock = field(default_factory=threading.RLock, repr=False)
    _is_broken: bool = False
    """Its policy or history could not be read. The next turn tries again."""
    _turn_id: str = ""
    _draft: str = ""
    _last_reply_had_calls: bool = False
    _refused: set[str] = field(default_factory=set)
    _warnings: dict[str, str] = field(default_factory=dict)
    _handed: list[Receipt] = field(default_factory=list)

    def _start_turn(self, event: Event) -> None:
        self._turn_id, self.decision, self._last_reply_had_calls = event.get("turn_id", ""), None, False
        if self._is_broken:
            return
        self._refused.clear()
        self._warnings.clear()
        self.harness.configure(model=event.get("model"))
        text = text_of(event.get("user_message"))
        if is_late_result(text):
            after_background_task(self.harness, text, self._take_handed() if wire.is_delegation(text) else None)
        else:
            self.harness.on_user(text)
        if _streams_to_terminal(event) and self.harness.policy.verify.mode in (Mode.ENFORCE, Mode.WARN):
            self.harness.halt(_STREAMING, code="streaming", outcome=Outcome.ERROR)

    def _on_request(self, event: Event) -> object:
        request = event["request"]
        self.harness.configure(model=event.get("model"), tools=wire.tools_of(request))
        return {"request": wire.with_system_prompt(request, self.harness.system_prompt)}

    def _stand_in(self, event: Event) -> object:
        """After a halt, a reply that ends Hermes's loop without a call to the model."""
        if not is_halted(self.harness):
            return None
        return wire.stand_in_reply(event, tagged(self.harness.halt("").text))

    def _on_response(self, event: Event) -> None:
        message = event["assistant_message"]
        calls = calls_of({"tool_calls": message.tool_calls})
        self._last_reply_had_calls = bool(calls)
        # A reply without calls may be a piece or a stall that Hermes mends, so it waits until it is the answer.
        if calls:
            self.harness.on_reply(message.content, calls, usage=event.get("usage"))

    def _before_tool(self, event: Event) -> object:
        decision = self.harness.before_tool(call := _call_of(event))
        if decision.action is Action.ALLOW:
            self._refused.discard(call.id)
            return None
        self._refused.add(call.id)
        return {"action": "block", "message": decision.text if decision.action is Action.REFUSE else _STOP_CALLING}

    def _after_tool(self, event: Event) -> None:
        call, result = _call_of(event), wire.result_of(event.get("result"))
        if call.id in self._refused:
            return
        if wire.is_subagent_report(call, result):
            decision = after_subagent(self.harness, call, result, self._take_handed())
        else:
            never_ran = event.get("status") in ("blocked", "cancelled")
            decision = self.harness.after_tool(call, result, failed=never_ran or None)
        if warning := warning_in(decision):
            self._warnings[call.id] = warning

    def _with_warning(self, event: Event) -> str | None:
        warning = self._warnings.pop(_call_of(event).id, None)
        return f"{event['result']}\n\n{warning}" if warning and isinstance(event["result"], str) else None

    def _on_subagent_stop(self, event: Event) -> None:
        self._handed += event["receipts"]

    def _on_draft(self, event: Event) -> object:
        self._draft = event["final_response"]
        decision = self.harness.on_reply(self._draft)
        self.decision = decision if decision.outcome else None
        return None if decision.outcome else {"action": "continue", "message": decision.text}

    def _on_answer(self, event: Event) -> str | None:
        answer, footer = wire.split_footer(event["response_text"])
        if self._last_reply_had_calls and wire.is_loop_stop(answer):
            self.decision = self.harness.halt("Hermes's own loop guard ended the turn")
        elif self.decision is None or answer.strip() != self._draft.strip():
            self.decision = self._last_chance(answer)
        if self.decision.action is Action.FINISH and self.decision.text == without_reasoning(answer):
            return None
        return self.decision.text + footer

    def _last_chance(self, answer: str) -> Decision:
        """Judge an answer that cannot be sent back: as if its reply were the last that the policy allows."""
        policy = self.harness.policy
        self.harness.policy = replace(policy, agent=replace(policy.agent, max_turns=1, max_nudges=0))
        try:
            return self.harness.on_reply(answer)
        finally:
            self.harness.policy = policy

    def _take_handed(self) -> list[Receipt]:
        handed, self._handed = self._handed, []
        return handed


class Plugin:
    """Guards every session of one Hermes process. Without a policy, it reads Hermes's own config.yaml."""

    def __init__(
        self, policy: Policy | None = None, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
    ) -> None:
        self._policy, self._checkers, self._ledger = policy, checkers, ledger or named_ledger()
        self._sessions: OrderedDict[str, Conversation] = OrderedDict()
        self._lock = threading.Lock()
        self._is_aside: Callable[[], bool] = lambda: False

    def conversation(self, session_id: str) -> Conversation:
        """Read `.decision` for the last turn's outcome and verdict, and `.harness.receipts`."""
        return self._sessions[session_id]

    def register(self, ctx: Any) -> None:
        with needs("hermes"):
            from tools.skill_provenance import is_background_review  # type: ignore[import-not-found]

        # Hermes's review of its own memory borrows the session's id, runs beside it, and answers to nobody.
        self._is_aside = is_background_review
        ctx.register_hook("pre_llm_call", self._on_turn)
        ctx.register_hook("subagent_stop", self._on_subagent_stop)
        ctx.register_middleware("llm_request", self._hook(Conversation._on_request))
        ctx.register_middleware("llm_execution", self._around_model)
        for name, step in {
            "post_api_request": Conversation._on_response,
            "pre_tool_call": Conversation._before_tool,
            "post_tool_call": Conversation._after_tool,
            "transform_tool_result": Conversation._with_warning,
            "pre_verify": Conversation._on_draft,
            "transform_llm_output": Conversation._on_answer,
        }.items():
            ctx.register_hook(name, self._hook(step))

    def _hook(self, step: Callable[[Conversation, Event], object]) -> Callable[..., object]:
        def hook(**event: Any) -> object:
            # Calls that a script makes inside `execute_code` name no session, and the model never sees their results.
            if self._is_aside() or not event.get("session_id"):
                return None
            conversation = self._find(event)
            with conversation.lock:
                try:
                    return step(conversation, event)
                except Exception as error:
                    conversation.decision = _fail(conversation.harness, error)
                    return conversation.decision.text if step is Conversation._on_answer else None

        return hook

    def _on_turn(self, **event: Any) -> None:
        with self._lock:
            known = self._sessions.get(event.get("session_id", ""))
            if known and known._is_broken and not self._is_aside():
                del self._sessions[event["session_id"]]
        self._hook(Conversation._start_turn)(**event)

    def _around_model(self, **event: Any) -> object:
        return self._hook(Conversation._stand_in)(**event) or event["next_call"](event["request"])

    def _on_subagent_stop(self, **event: Any) -> None:
        if child := self._sessions.get(event.get("child_session_id", "")):
            hand_over = self._hook(Conversation._on_subagent_stop)
            hand_over(session_id=event.get("parent_session_id"), receipts=child.harness.receipts)

    def _find(self, event: Event) -> Conversation:
        session_id, turn_id = event["session_id"], event.get("turn_id")
        with self._lock:
            if session_id not in self._sessions:
                # Compression gives a session a new id in the middle of a turn.
                same_turn = (each for each in self._sessions.values() if turn_id and each._turn_id == turn_id)
                self._sessions[session_id] = next(same_turn, None) or self._open(event)
            self._sessions.move_to_end(session_id)
            if len(self._sessions) > MAX_SESSIONS:
                self._sessions.popitem(last=False)
            return self._sessions[session_id]

    def _open(self, event: Event) -> Conversation:
        history = list(event.get("conversation_history") or ())
        try:
            if history and history[-1].get("role") == "user":
                del history[-1]  # It starts the turn.
            policy = self._policy or _configured_policy(event.get("platform"))
            return Conversation(Harness(policy, messages=history, checkers=self._checkers, ledger=self._ledger))
        except Exception as error:
            _fail(harness := Harness(), error)
            return Conversation(harness, _is_broken=True)


def register(ctx: Any) -> None:
    plugin.register(ctx)


def _configured_policy(platform: object) -> Policy:
    with needs("hermes"):
        from hermes_constants import get_config_path  # type: ignore[import-not-found]

    path = get_config_path()
    return load_policy(path if path.exists() else None, "unattended" if platform == "cron" else None)


def _streams_to_terminal(event: Event) -> bool:
    """Hermes's command line never shows the replacement for an answer that it has streamed."""
    settings = getattr(sys.modules.get("cli"), "CLI_CONFIG", {})
    return event.get("platform") == "cli" and bool(settings.get("display", {}).get("streaming"))


def _call_of(event: Event) -> ToolCall:
    return ToolCall(event.get("tool_call_id") or "", event["tool_name"], dict(event.get("args") or {}))


def _fail(harness: Harness, error: Exception) -> Decision:
    reason = f"receipt-harness cannot check this turn: {type(error).__name__}: {error}"
    return harness.halt(reason, code="guard_error", outcome=Outcome.ERROR)


plugin = Plugin()
"""The one that the entry point registers."""
