"""Tells a ledger what happens in a conversation, as entries of plain data. The ledger does the writing.

A run is one turn. Its first entry is `start`. Then come, in order: the record's own events (`prompt`, `user`,
`evidence`, `result`, `answer`), each `reply` of the model, each `call` before it runs, each `verdict` of the gate,
and each `decision` other than a plain allow. A decision with an outcome ends the run. A `policy` entry replaces the
policy of `start`, as when the model becomes known. Events are numbered through the conversation, under `event`.
"""

from __future__ import annotations

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from harness.decisions import Action, Decision
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.policies.export import exported
from harness.policies.model import Policy
from harness.redaction import Redactor, secrets_of

Entry = dict[str, Any]

MAX_DEPTH = 100
_QUOTING = {"reply", "answer", "verdict", "decision"}
_OUR_WORDS = frozenset(
    "type conversation follows action code outcome kind status profile mode arithmetic general_knowledge "
    "never_from_memory".split()
)
"""Fields that redaction leaves alone, or a password such as "rejected" would make a run unreadable."""


class LedgerError(Exception):
    """The ledger cannot be opened, read or written. The message names the cause."""


class Recorder(Protocol):
    def append(self, run: str, entries: Sequence[Entry]) -> None:
        """Store all of the entries before returning, or none of them and raise `LedgerError`."""


def _new_id() -> str:
    return os.urandom(8).hex()


class Place:
    """How far the journal has got; a snapshot keeps it, so that another process goes on with the same run."""

    # These four enter a snapshot only once a ledger has set them.
    follows: str | None = None
    begun = False
    """Whether the run holds more than prompts and evidence, which may come ahead of the user's message."""
    policy = 0
    """A checksum of the policy on record."""
    secretive: Sequence[int] = ()
    """The events in which a secret was found."""

    def __init__(self, **stored: Any) -> None:
        self.conversation = _new_id()
        self.run: str | None = None
        self.events = 0
        self.unwritten: list[tuple[str, Entry]] = []
        vars(self).update(stored)


class Journal:
    def __init__(self, recorder: Recorder, place: Place) -> None:
        self._recorder = recorder
        self._place = place

    def end_run(self, policy: Policy, record: Record) -> None:
        """What comes after this belongs to a new run."""
        place = self._place
        if place.run and place.begun:
            self.note(policy, record)
            place.follows, place.run, place.begun = place.run, None, False

    def note(self, policy: Policy, record: Record, *entries: Entry) -> None:
        """Queue the entries, behind whatever has been put on record since the last ones."""
        place = self._place
        opening = self._opening(policy, entries)
        place.run = place.run or _new_id()
        events = [{**event, "event": index} for index, event in enumerate(record.events(place.events), place.events)]
        place.events += len(events)
        place.begun |= bool(entries) or any(event["type"] in ("user", "result") for event in events[-1:])
        receipts = reversed(record.receipts)
        for event in reversed(events):
            if event["type"] in ("result", "evidence"):
                event["read_as_failed"] = _reads_as_failed(next(receipts))
        placed = [{**entry, "events": place.events} if entry["type"] == "verdict" else entry for entry in entries]
        place.unwritten += [(place.run, entry) for entry in self._redacted(record, [*opening, *events, *placed])]

    def _opening(self, policy: Policy, entries: Sequence[Entry]) -> list[Entry]:
        place = self._place
        if place.run and not any(entry["type"] in ("reply", "verdict") for entry in entries):
            return []
        settings = exported(policy)
        before, place.policy = place.policy, zlib.crc32(json.dumps(settings).encode())
        if place.run is None:
            return [{"type": "start", "conversation": place.conversation, "follows": place.follows, "policy": settings}]
        return [] if before == place.policy else [{"type": "policy", "policy": settings}]

    def _redacted(self, record: Record, entries: list[Entry]) -> list[Entry]:
        """Only here is the whole conversation in view: a password from an earlier URL may now stand alone."""
        if not entries:
            return []
        earlier = record.events() if self._place.secretive else []
        seen = {secret for index in self._place.secretive for secret in secrets_of(earlier[index])}
        for entry in entries:
            found = secrets_of(entry)
            if "event" in entry and not found <= seen:
                self._place.secretive = [*self._place.secretive, entry["event"]]
            seen |= found
        redact = Redactor(seen)
        return [_covered(entry, redact.with_pieces if entry["type"] in _QUOTING else redact) for entry in entries]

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
        "claims": [claim.stored() for claim in verdict.claims],
        "dropped": [claim.stored() for claim in verdict.dropped],
        "reports_failure": verdict.reports_failure,
    }


def decision_entries(decision: Decision) -> list[Entry]:
    if decision.action is Action.ALLOW:
        return []
    # A warning's text repeats the result, which is on record already.
    text = "" if decision.action is Action.WARN else decision.text
    fields = {"action": decision.action, "code": decision.code, "text": text, "outcome": decision.outcome}
    return [{"type": "decision", **fields}]


def plain(value: object, redact: Callable[[str], str], depth: int = 0, *, foreign: bool = False) -> Any:
    """A redacted copy that JSON can hold. In `foreign` data, which a model wrote, keys are text like any other."""
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if not isinstance(value, Mapping | list | tuple):
        return redact(str(value))
    if depth >= MAX_DEPTH:
        return "[nested too deeply to record]"
    if not isinstance(value, Mapping):
        return [plain(item, redact, depth + 1, foreign=foreign) for item in value]
    if foreign:
        return {redact(str(key)): plain(item, redact, depth + 1, foreign=True) for key, item in value.items()}
    return {
        str(key): plain(item, str if key in _OUR_WORDS else redact, depth + 1, foreign=key == "args")
        for key, item in value.items()
    }


def _reads_as_failed(receipt: Receipt) -> bool | None:
    try:
        return receipt.failed
    except Exception:
        # The hook has ended the turn for it. The result that could not be read still belongs on record.
        return None


def _covered(entry: Entry, redact: Callable[[str], str]) -> Entry:
    covered: Entry = plain(entry, redact)
    if entry["type"] == "verdict":
        # A claim may be too short a piece of a secret to be known for one, so it is cut from its draft again.
        drafts = dict(zip([entry["draft"], *entry["rejected"]], [covered["draft"], *covered["rejected"]], strict=True))
        for claim, stored in zip(*(each["claims"] + each["dropped"] for each in (entry, covered)), strict=True):
            span = slice(claim["start"], claim["end"])
            stored["text"] = next((drafts[old][span] for old in drafts if old[span] == claim["text"]), stored["text"])
    return covered


def _call_fields(call: ToolCall) -> Entry:
    return {"id": call.id, "name": call.name, "args": dict(call.args) if isinstance(call.args, Mapping) else {}}
