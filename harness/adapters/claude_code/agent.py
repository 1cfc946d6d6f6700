"""The main agent or a sub-agent of a session: its `Guard`, restored from the store and saved there again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.adapters.claude_code.store import DamagedRecord, Store
from harness.adapters.claude_code.transcript import Transcript
from harness.adapters.claude_code.wire import Event, call_of
from harness.adapters.resuming import shortened
from harness.core.conversation import Harness
from harness.core.driver import Guard, Setup
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.journal import plain
from harness.policies import Policy
from harness.redaction import Redactor
from harness.transcripts.chat import Message
from harness.transcripts.messages import TranscriptError

MAIN = ""
_DELEGATING_TOOLS = ("Agent", "Task")


@dataclass
class Session:
    store: Store
    event: Event
    setup: Setup
    warnings: list[str] = field(default_factory=list)


@dataclass
class Progress:
    """What we keep beside a snapshot."""

    waiting: list[dict[str, Any]] = field(default_factory=list)
    """Results that wait for the end of their batch."""
    settled: list[str] = field(default_factory=list)
    """Calls of the open batch that we refused or have recorded."""
    handed: int = 0
    """How many receipts the parent has taken."""
    model: str | None = None
    has_snapshot: bool = False
    read: int = 0
    """How many bytes of the transcript have been searched for instructions."""
    blocks: int = 0
    """How many times in a row the agent was kept from stopping."""


class Agent:
    def __init__(self, session: Session, agent_id: str) -> None:
        self.session, self.id = session, agent_id
        self.cover = session.store.secrets.covered
        self.transcript = Transcript(session.event.get("agent_transcript_path" if agent_id else "transcript_path"))
        stored = session.store.get(agent_id, "progress")
        self.is_new = stored is None
        self._stored_events = 0
        try:
            self.progress = Progress(**stored or {})
        except TypeError as error:
            raise DamagedRecord(str(error)) from error

    @cached_property
    def guard(self) -> Guard:
        snapshot = self.session.store.get(self.id, "snapshot")
        harness = self._restored(snapshot) if snapshot else self._started()
        harness.configure(model=self.progress.model, session_id=self.session.event.get("session_id"))
        given, self.progress.read = self.transcript.given(self.progress.read)
        for text in self.cover(given):
            harness.record.add_prompt(text)
        return Guard(harness)

    def save(self) -> None:
        store = self.session.store
        if "guard" in vars(self):
            harness = self.guard.harness
            # A secret that only an answer holds must not become known: the model may have made it up.
            events, redact = harness.record.events(self._stored_events), Redactor()
            store.add_events(self.id, [plain(it, redact) if it["type"] == "answer" else it for it in events])
            store.put(self.id, "snapshot", plain(shortened(harness.snapshot(events=False), harness.record), redact))
            self.progress.has_snapshot = True
        store.put(self.id, "progress", vars(self.progress))

    def history(self) -> list[Message]:
        try:
            return list(self.cover(self.transcript.messages()))
        except TranscriptError as error:
            self.session.warnings.append(f"Earlier results are missing from the record: {error}.")
            return []

    def settle(self) -> list[str]:
        """Record the results that wait, and give their warnings. An interrupted batch has no event for its end."""
        waiting, self.progress.waiting = self.progress.waiting, []
        self.progress.settled += [result["tool_use_id"] for result in waiting]
        return [self.record(result) for result in waiting]

    def record(self, result: Event, shown: object = None) -> str:
        call, text = call_of(result), result["text"] if shown is None else shown
        handed = self.receipts_of(str(result["subagent"])) if result.get("subagent") else None
        if handed is None and call.name in _DELEGATING_TOOLS and not result["failed"]:
            handed = ()
        return self.guard.take_result(call, text, bool(result["failed"]), handed)

    def receipts_of(self, agent_id: str) -> Sequence[Receipt] | None:
        """Those of a sub-agent that no parent has yet; None if no sub-agent has this id."""
        child = Agent(self.session, agent_id)
        if child.is_new or agent_id == self.id:
            return None
        child.settle()
        receipts = child.guard.harness.receipts[child.progress.handed :]
        child.progress.handed += len(receipts)
        child.save()
        return receipts

    def _restored(self, snapshot: dict[str, Any]) -> Harness:
        setup, events = self.session.setup, self.session.store.events(self.id)
        self._stored_events = len(events)
        try:
            traits = (setup.policy or Policy()).for_model(snapshot["model"]).traits
            return setup.restore(snapshot, Record.replay(events or snapshot["events"], traits))
        except (LookupError, TypeError, ValueError) as error:
            raise DamagedRecord(str(error)) from error

    def _started(self) -> Harness:
        harness = self.session.setup.start(self.history() if self.id == MAIN else [])
        harness.record.add_prompt(f"Working directory: {self.session.event.get('cwd', '')}")
        self.progress.settled += [receipt.call.id for receipt in harness.receipts]
        return harness
