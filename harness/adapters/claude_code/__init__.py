"""The hook events of Claude Code and Codex. Each comes to a new process, which takes up the session's record."""

from __future__ import annotations

from collections.abc import Sequence

from harness.adapters.claude_code import wire
from harness.adapters.claude_code.agent import MAIN, Agent, Session
from harness.adapters.claude_code.events import HANDLERS
from harness.adapters.claude_code.store import DamagedRecord, locked, path_of, remove_old_records
from harness.adapters.claude_code.wire import Event, Reply, text_field
from harness.adapters.resuming import without_default_cap
from harness.core.conversation import Harness
from harness.core.driver import Setup, watching
from harness.guards.gate.verdict import Checker
from harness.outbox import Recorder
from harness.policies import Policy

EVENTS = tuple(HANDLERS)


def respond(
    policy: Policy | None, event: Event, *, checkers: Sequence[Checker] = (), ledger: Recorder | None = None
) -> Reply:
    """The reply to one hook event; empty when there is nothing to say. It is returned only once it is on record."""
    setup = Setup(without_default_cap(policy), checkers, ledger)
    if not (policy and policy.watches_only):
        return _respond(setup, event)
    with watching():
        _respond(setup, event)
    return {}


def recorded(policy: Policy | None, session_id: str) -> Harness:
    """A copy of the session's main conversation, to read its `outcome` and `receipts`."""
    if path_of(session_id).exists():
        with locked(session_id) as store:
            if store.get(MAIN, "snapshot"):
                return Agent(Session(store, {}, Setup(policy)), MAIN).guard.harness
    raise LookupError(f"there is no record of the session {session_id!r}")


def _respond(setup: Setup, event: Event) -> Reply:
    name, session_id = text_field(event, "hook_event_name"), text_field(event, "session_id")
    if name not in HANDLERS:
        return {}
    if name == "SessionStart":
        remove_old_records()

    def attempt(*warnings: str) -> Reply:
        with locked(session_id) as store:
            session = Session(store, event, setup, list(warnings))
            agent = Agent(session, str(event.get("agent_id") or MAIN))
            if isinstance(model := event.get("model"), str):
                agent.progress.model = model
            reply = HANDLERS[name](agent, event)
            agent.save()
        return wire.notice(" ".join(dict.fromkeys(session.warnings)), reply) if session.warnings else reply

    try:
        return attempt()
    except DamagedRecord as error:
        return attempt(f"The record of this session was damaged ({error}), so it starts again from the transcript.")
