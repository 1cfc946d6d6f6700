"""A plugin for Hermes Agent, which finds this module by its entry point and calls `register`.

Hermes lets a plugin send an answer back only in a turn that edited a file (`pre_verify`). In any other turn the first
draft is the last. It also swallows a hook's exception and goes on, so every fault here must end the turn instead.
"""

from __future__ import annotations

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from harness.adapters.extras import needs
from harness.adapters.hermes.session import Conversation, Event, Session
from harness.adapters.recording import named_ledger
from harness.core.conversation import Harness
from harness.core.driver import Guard, Reply, Setup, completion, watching
from harness.guards.gate.verdict import Checker
from harness.outbox import Recorder
from harness.policies import Policy, load_policy

MAX_SESSIONS = 256
"""A session that has been pushed out is read again from Hermes's history."""


class Plugin:
    """Guards every session of one Hermes process. Without a policy, it reads Hermes's own config.yaml."""

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
        reviewer: Any = None,
    ) -> None:
        self._policy, self._checkers, self._reviewer = policy, checkers, reviewer
        self._ledger = ledger or named_ledger()
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        self._is_aside: Callable[[], bool] = lambda: False
        self._host: Any = None

    def conversation(self, session_id: str) -> Conversation:
        """Read `.decision` for the last turn's outcome and verdict, and `.harness.receipts`."""
        harness = self._sessions[session_id].guard.harness
        return Conversation(harness, harness.ending)

    def register(self, ctx: Any) -> None:
        with needs("hermes"):
            from tools.skill_provenance import is_background_review  # type: ignore[import-not-found]

        # Hermes's review of its own memory borrows the session's id, runs beside it, and answers to nobody.
        self._is_aside, self._host = is_background_review, ctx
        ctx.register_hook("pre_llm_call", self._on_turn)
        ctx.register_hook("subagent_stop", self._on_subagent_stop)
        ctx.register_middleware("llm_request", self._hook(Session.on_request))
        ctx.register_middleware("llm_execution", self._around_model)
        for name, step in {
            "post_api_request": Session.on_response,
            "pre_tool_call": Session.before_tool,
            "post_tool_call": Session.after_tool,
            "transform_tool_result": Session.with_warning,
            "pre_verify": Session.on_draft,
            "transform_llm_output": Session.on_answer,
        }.items():
            ctx.register_hook(name, self._hook(step))

    def _hook(self, step: Callable[[Session, Event], object]) -> Callable[..., object]:
        def hook(**event: Any) -> object:
            # Calls that a script makes inside `execute_code` name no session, and the model never sees their results.
            if self._is_aside() or not event.get("session_id"):
                return None
            session = self._find(event)
            with session.lock:
                if session.guard.harness.watches_only:
                    with watching():
                        step(session, event)
                    return None
                try:
                    return step(session, event)
                except Exception as error:
                    logging.getLogger("harness").exception("A turn cannot be checked.")
                    session.fail(error)
                    return session.ending_text if step is Session.on_answer else None

        return hook

    def _on_turn(self, **event: Any) -> None:
        with self._lock:
            known = self._sessions.get(event.get("session_id", ""))
            if known and known.is_broken and not self._is_aside():
                del self._sessions[event["session_id"]]
        self._hook(Session.start_turn)(**event)

    def _around_model(self, **event: Any) -> object:
        return self._hook(Session.stand_in)(**event) or event["next_call"](event["request"])

    def _on_subagent_stop(self, **event: Any) -> None:
        if child := self._sessions.get(event.get("child_session_id", "")):
            hand_over = self._hook(Session.on_subagent_stop)
            hand_over(session_id=event.get("parent_session_id"), receipts=child.guard.harness.receipts)

    def _find(self, event: Event) -> Session:
        session_id, turn_id = event["session_id"], event.get("turn_id")
        with self._lock:
            if session_id not in self._sessions:
                # Compression gives a session a new id in the middle of a turn.
                same_turn = (each for each in self._sessions.values() if turn_id and each.turn_id == turn_id)
                self._sessions[session_id] = next(same_turn, None) or self._open(event)
            self._sessions.move_to_end(session_id)
            if len(self._sessions) > MAX_SESSIONS:
                self._sessions.popitem(last=False)
            return self._sessions[session_id]

    def _open(self, event: Event) -> Session:
        history = list(event.get("conversation_history") or ())
        try:
            if history and history[-1].get("role") == "user":
                del history[-1]  # It starts the turn.
            policy = self._policy or _configured_policy(event.get("platform"))
            harness = Setup(policy, self._checkers, self._ledger, self._reviewer).start(history)
        except Exception as error:
            (broken := Session(Guard(Harness()), is_broken=True)).fail(error)
            return broken
        harness.configure(own_model=self._ask_own_model)
        return Session(Guard(harness))

    def _ask_own_model(self, messages: list[dict[str, Any]], tools: object) -> object:
        result = self._host.llm.complete(messages, purpose="review an answer")
        return completion(Reply(result.text, usage=vars(result.usage)))


def register(ctx: Any) -> None:
    plugin.register(ctx)


def _configured_policy(platform: object) -> Policy:
    with needs("hermes"):
        from hermes_constants import get_config_path  # type: ignore[import-not-found]

    path = get_config_path()
    return load_policy(path if path.exists() else None, "unattended" if platform == "cron" else None)


plugin = Plugin()
"""The one that the entry point registers."""
