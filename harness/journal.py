"""Tells a ledger what happens in a conversation, as entries of plain data. The ledger does the writing.

A run is one turn. Its first entry is `start`. Then come, in order: the record's own events (`prompt`, `user`,
`evidence`, `result`, `answer`), each `reply` of the model, each `call` before it runs, each `verdict` of the gate,
and each `decision` other than a plain allow. A decision with an outcome ends the run.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness.decisions import Action, Decision
from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.receipts import ToolCall
from harness.guards.record import Record
from harness.policies.export import exported
from harness.policies.model import Policy

Entry = dict[str, Any]


class LedgerError(Exception):
    """The ledger cannot be opened, read or written. The message names the cause."""


class Recorder(Protocol):
    def append(self, run: str, entries: Sequence[Entry]) -> None:
        """Store all of the entries before returning, or none of them and raise `LedgerError`."""


def _new_id() -> str:
    return os.urandom(8).hex()


@dataclass
class Place:
    """How far the journal has got; a snapshot keeps it, so that another process goes on with the same run."""

    conversation: str = field(default_factory=_new_id)
    run: str | None = None
    events: int = 0
    unwritten: list[tuple[str, Entry]] = field(default_factory=list)


class Journal:
    def __init__(self, recorder: Recorder, place: Place) -> None:
        self._recorder = recorder
        self._place = place

    def end_run(self, policy: Policy, record: Record) -> None:
        """What comes after this belongs to a new run."""
        if self._place.run:
            self.note(policy, record)
        self._place.run = None

    def note(self, policy: Policy, record: Record, *entries: Entry) -> None:
        """Queue the entries, behind whatever has been put on record since the last ones."""
        place, opening = self._place, []
        if place.run is None:
            place.run = _new_id()
            opening = [{"type": "start", "conversation": place.conversation, "policy": exported(policy)}]
        events = record.events(place.events)
        place.events += len(events)
        place.unwritten += [(place.run, entry) for entry in (*opening, *events, *entries)]

    def write(self) -> None:
        """Entries that cannot be written stay queued for the next attempt."""
        queue = self._place.unwritten
        while queue:
            run = queue[0][0]
            entries = [entry for owner, entry in queue if owner == run]
            self._recorder.append(run, entries)
            del queue[: len(entries)]


def reply_entry(text: str, calls: Iterable[ToolCall], finish_reason: str | None, usage: Mapping[str, float]) -> Entry:
    asked = [_call_fields(call) for call in calls]
    return {"type": "reply", "text": text, "calls": asked, "finish_reason": finish_reason, "usage": dict(usage)}


def call_entry(call: ToolCall) -> Entry:
    return {"type": "call", **_call_fields(call)}


def verdict_entry(draft: str, rejected: Sequence[str], verdict: Verdict) -> Entry:
    return {
        "type": "verdict",
        "draft": draft,
        "rejected": list(rejected),
        "claims": [_claim_fields(claim) for claim in verdict.claims],
        "dropped": [_claim_fields(claim) for claim in verdict.dropped],
        "reports_failure": verdict.reports_failure,
    }


def decision_entries(decision: Decision) -> list[Entry]:
    if decision.action is Action.ALLOW:
        return []
    # A warning's text repeats the result, which is on record already.
    text = "" if decision.action is Action.WARN else decision.text
    fields = {"action": decision.action, "code": decision.code, "text": text, "outcome": decision.outcome}
    return [{"type": "decision", **fields}]


def _call_fields(call: ToolCall) -> Entry:
    return {"id": call.id, "name": call.name, "args": dict(call.args) if isinstance(call.args, Mapping) else {}}


def _claim_fields(claim: Claim) -> Entry:
    """`receipt` counts the conversation's `result` and `evidence` entries from 0."""
    return {**vars(claim), "receipt": claim.receipt.index if claim.receipt else None}
