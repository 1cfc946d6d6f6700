"""The stored form of a conversation.

It holds what happened, not what the guards made of it: receipts and loop counts are worked out again on restore.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from harness.core.referee import Referee
from harness.core.turn import Turn
from harness.decisions import Action, Decision, Outcome
from harness.guards.receipts.record import Record
from harness.journal import Journal, Place
from harness.outbox import Recorder
from harness.telemetry import Trace

VERSION = 1


class SnapshotError(ValueError):
    """The data is not a snapshot that this release can restore."""


def taken(referee: Referee, ending: Decision | None, offered: Sequence[str], *, events: bool) -> dict[str, Any]:
    """Plain JSON data that shares nothing with the conversation."""
    if events:
        referee.trace.park()
    else:
        # Its next step may be another process's, and this span would then never end.
        referee.trace.close()
    fields = {
        "version": VERSION,
        "model": referee.policy.model,
        "tools": referee.tools,
        "usage": referee.usage,
        "events": referee.record.events() if events else [],
        "turn": referee.turn.stored(),
        "ending": ending and _stored_ending(ending),
        "journal": vars(referee.journal.place),
        **({"offered": offered} if offered else {}),
    }
    return dict(json.loads(json.dumps(fields, default=str)))


def resume(referee: Referee, snapshot: Mapping[str, Any], ledger: Recorder | None, record: Record | None) -> None:
    referee.record = record = record or Record.replay(snapshot["events"], referee.policy.traits)
    record.traits = referee.policy.traits
    referee.usage.update(snapshot["usage"])
    referee.start(turn := Turn(**snapshot["turn"]))
    if any(index >= len(record.receipts) for index, _ in turn.results):
        raise ValueError("its turn names a result that is not on record")
    referee.journal = Journal(ledger, Place(**snapshot["journal"]))
    referee.trace = Trace.resumed(referee.journal.place.run)


def _stored_ending(ending: Decision) -> dict[str, Any]:
    answer = {"answer": ending.text} if ending.action is Action.FINISH and ending.text != ending.report else {}
    return {"action": ending.action, "text": ending.report, "code": ending.code, "outcome": ending.outcome, **answer}


def restored_ending(stored: Mapping[str, Any]) -> Decision:
    text = stored.get("answer", stored["text"])
    return Decision(Action(stored["action"]), text, stored["code"], None, Outcome(stored["outcome"]), stored["text"])


def opened(data: Mapping[str, Any] | str | bytes) -> Mapping[str, Any]:
    """A private copy of the snapshot, once its version is known to be readable."""
    try:
        snapshot = json.loads(data if isinstance(data, str | bytes) else json.dumps(dict(data)))
    except (TypeError, ValueError, RecursionError) as error:
        raise SnapshotError(f"the snapshot is not a JSON object: {error}") from None
    version = snapshot.get("version") if isinstance(snapshot, dict) else None
    if type(version) is not int or version < 1:
        raise SnapshotError('this is not a snapshot: it has no valid "version"')
    if version > VERSION:
        raise SnapshotError(
            f"the snapshot has version {version}, newer than version {VERSION}, which this release reads; "
            "upgrade receipt-harness"
        )
    return dict(snapshot)
