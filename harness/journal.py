"""Tells a ledger what happens in a conversation, as entries of plain data. The ledger does the writing.

A run is one turn. Its first entry is `start`. Then come, in order: the record's own events (`prompt`, `user`,
`evidence`, `result`, `answer`), each `reply` of the model, each `call` before it runs, each `verdict` of the gate,
and each `decision` other than a plain allow. A decision with an outcome ends the run. A `would` is a decision that
shadow did not act on, and a `review` is the reviewer's reply. Under shadow that comes late, with a verdict that
`supersedes` the one with the same `review`. A `policy` entry replaces the policy and the ids of `start`, as when the
model becomes known. Events are numbered through the conversation, under `event`.
"""

from __future__ import annotations

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from harness import outbox
from harness.decisions import Action, Decision
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.outbox import Entry, Recorder
from harness.policies.export import exported
from harness.policies.model import Policy
from harness.redaction import Redactor, secrets_of
from harness.support.deadline import Deadline

MAX_DEPTH = 100
_QUOTING = {"reply", "answer", "verdict", "decision", "would", "review"}
_OUR_WORDS = frozenset(
    "type conversation follows action code outcome kind status profile mode arithmetic general_knowledge "
    "never_from_memory rule part reviews review request".split()
)
"""Fields that redaction leaves alone, or a password such as "rejected" would make a run unreadable."""


def _new_id() -> str:
    return os.urandom(8).hex()


class Place:
    """How far the journal has got; a snapshot keeps it, so that another process goes on with the same run."""

    # These enter a snapshot only once they are set.
    follows: str | None = None
    begun = False
    """Whether the run holds more than prompts and evidence, which may come ahead of the user's message."""
    policy = 0
    """A checksum of the policy and the ids on record; 0 until the run's `start` has been noted."""
    secretive: Sequence[int] = ()
    """The events in which a secret was found."""
    ids: Mapping[str, str] = {}
    traced = ""
    """The id of the turn's OpenTelemetry trace, which stands in if the caller gave none."""
    first_span: Mapping[str, str] = {}
    """The run and the trace context of its first span, under which another process goes on."""

    def __init__(self, **stored: Any) -> None:
        self.conversation = _new_id()
        self.run: str | None = None
        self.events = 0
        self.unwritten: list[tuple[str, Entry]] = []
        vars(self).update(stored)


class Journal:
    """Without a recorder, it only gives each run its id."""

    def __init__(self, recorder: Recorder | None, place: Place) -> None:
        self._recorder = recorder
        self.place = place
        self._noted: tuple[Policy, Mapping[str, str]] | None = None
        self._redact: Redactor | None = None
        self._secrets: set[str] = set()
        self._searched = place.events

    @property
    def records(self) -> bool:
        return self._recorder is not None

    @property
    def run(self) -> str:
        self.place.run = self.place.run or _new_id()
        return self.place.run

    def label(self, **ids: object) -> None:
        if given := {name: str(value) for name, value in ids.items() if value not in (None, "")}:
            self.place.ids = {**self.place.ids, **given}

    def end_run(self, policy: Policy, record: Record) -> None:
        """What comes after this belongs to a new run."""
        place = self.place
        if self._recorder is None:
            place.run = None if record.turn else place.run
        elif place.run and place.begun:
            self.note(policy, record)
            place.follows, place.run, place.begun, place.policy = place.run, None, False, 0

    def note(self, policy: Policy, record: Record, *entries: Entry) -> None:
        """Queue the entries, behind whatever has been put on record since the last ones."""
        if self._recorder is None:
            return
        place = self.place
        opening, redact = self._opening(policy), self.redactor(record)
        events = [{**event, "event": index} for index, event in enumerate(record.events(place.events), place.events)]
        place.events += len(events)
        place.begun |= bool(entries) or any(event["type"] in ("user", "result") for event in events[-1:])
        receipts = reversed(record.receipts)
        for event in reversed(events):
            if event["type"] in ("result", "evidence"):
                event["read_as_failed"] = _reads_as_failed(next(receipts))
        placed = [{**entry, "events": place.events} if entry["type"] == "verdict" else entry for entry in entries]
        self._learn(redact, [*opening, *entries])
        place.unwritten += [(self.run, _covered(entry, redact)) for entry in [*opening, *events, *placed]]

    def later(self) -> Callable[[Sequence[Entry]], None]:
        """A function with which another thread can add to this run, also after the conversation has moved on."""
        recorder, run, events, secrets = self._recorder, self.run, self.place.events, set(self._secrets)
        assert recorder is not None
        # What is noted so far goes first.
        self.post()

        def post(entries: Sequence[Entry]) -> None:
            redact = Redactor(secrets)
            outbox.post(recorder, run, [_covered({**entry, "events": events}, redact) for entry in entries])

        return post

    def redactor(self, record: Record) -> Redactor:
        """Only here is the whole conversation in view: a password from an earlier URL may now stand alone."""
        if self._redact is None:
            self._redact = Redactor()
            earlier = record.events() if self.place.secretive else []
            self._learn(self._redact, [earlier[index] for index in self.place.secretive])
        for event in record.events(self._searched):
            if self._learn(self._redact, [event]) and self.records:
                self.place.secretive = [*self.place.secretive, self._searched]
            self._searched += 1
        return self._redact

    def _learn(self, redact: Redactor, entries: Iterable[Entry]) -> bool:
        """Whether the entries hold a secret."""
        found = {secret for entry in entries for secret in secrets_of(entry)}
        self._secrets |= found
        redact.learn(found)
        return bool(found)

    def _opening(self, policy: Policy) -> list[Entry]:
        place = self.place
        is_open = bool(place.run and place.policy)
        ids = {"trace": place.traced, **place.ids} if place.traced else place.ids
        if is_open and self._noted and self._noted[0] is policy and self._noted[1] == ids:
            return []
        self._noted = policy, ids
        fields = {"policy": exported(policy), **({"ids": ids} if ids else {})}
        before, place.policy = place.policy, zlib.crc32(json.dumps(fields).encode()) or 1
        if not is_open:
            return [{"type": "start", "conversation": place.conversation, "follows": place.follows, **fields}]
        return [] if before == place.policy else [{"type": "policy", **fields}]

    def write(self, deadline: Deadline | None = None, *, patient: bool = True) -> None:
        """Wait for the ledger. After a `LedgerError` or a `TimeoutError`, it gets the entries later."""
        try:
            while self._recorder is not None and self.place.unwritten:
                outbox.write(self._recorder, *self._next_batch(), deadline, patient=patient)
        finally:
            self.post()

    def post(self) -> None:
        """Hand the entries on without waiting."""
        while self._recorder is not None and self.place.unwritten:
            outbox.post(self._recorder, *self._next_batch())

    def _next_batch(self) -> tuple[str, list[Entry]]:
        queue = self.place.unwritten
        run = queue[0][0]
        entries = [entry for owner, entry in queue if owner == run]
        del queue[: len(entries)]
        return run, entries


def reply_entry(text: str, calls: Iterable[ToolCall], finish_reason: str | None, usage: Mapping[str, float]) -> Entry:
    asked = [_call_fields(call) for call in calls]
    return {"type": "reply", "text": text, "calls": asked, "finish_reason": finish_reason, "usage": dict(usage)}


def call_entry(call: ToolCall) -> Entry:
    return {"type": "call", **_call_fields(call)}


def verdict_entry(draft: str, rejected: Sequence[str], verdict: Verdict, **optional: object) -> Entry:
    return {
        **{name: value for name, value in optional.items() if value},
        "type": "verdict",
        "draft": draft,
        "rejected": list(rejected),
        "claims": [claim.stored() for claim in verdict.claims],
        "dropped": [claim.stored() for claim in verdict.dropped],
        "reports_failure": verdict.reports_failure,
    }


def decision_entries(decision: Decision) -> list[Entry]:
    return [] if decision.action is Action.ALLOW else [{"type": "decision", **_decision_fields(decision)}]


def would_entry(decision: Decision) -> Entry:
    return {"type": "would", **_decision_fields(decision)}


def _decision_fields(decision: Decision) -> Entry:
    # A warning's text repeats the result, which is on record already.
    text = "" if decision.action is Action.WARN else decision.report
    shown = {"shown": decision.text} if decision.text != decision.report else {}
    return {"action": decision.action, "code": decision.code, "text": text, "outcome": decision.outcome, **shown}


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
        return receipt.result.is_error
    except Exception:
        # The hook has ended the turn for it. The result that could not be read still belongs on record.
        return None


def _covered(entry: Entry, redact: Redactor) -> Entry:
    covered: Entry = plain(entry, redact.with_pieces if entry["type"] in _QUOTING else redact)
    if entry["type"] == "verdict":
        # A claim may be too short a piece of a secret to be known for one, so it is cut from its draft again.
        drafts = dict(zip([entry["draft"], *entry["rejected"]], [covered["draft"], *covered["rejected"]], strict=True))
        for claim, stored in zip(*(each["claims"] + each["dropped"] for each in (entry, covered)), strict=True):
            span = slice(claim["start"], claim["end"])
            stored["text"] = next((drafts[old][span] for old in drafts if old[span] == claim["text"]), stored["text"])
    return covered


def _call_fields(call: ToolCall) -> Entry:
    return {"id": call.id, "name": call.name, "args": dict(call.args) if isinstance(call.args, Mapping) else {}}
