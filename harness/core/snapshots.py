"""The stored form of a conversation.

It holds what happened, not what the guards made of it: receipts and loop counts are worked out again on restore.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from harness.decisions import Action, Decision, Outcome

VERSION = 1
_STORED_ONCE_SET = (
    "tokens",
    "cost",
    "unmetered",
    "sent_back_at",
    "repeats",
    "held_back",
    "foreseen",
    "beside",
    "asides",
    "unsent",
)


class SnapshotError(ValueError):
    """The data is not a snapshot that this release can restore."""


@dataclass
class Turn:
    """What has been spent since the last user message."""

    replies: int = 0
    nudges: int = 0
    asked_to_run: bool = False
    rejected: list[str] = field(default_factory=list)
    open_calls: list[str] = field(default_factory=list)
    """The ids in the last reply that have no result yet."""
    results: list[tuple[int, int | None]] = field(default_factory=list)
    """For each result, the index of its receipt and the reply that asked for it."""
    delegated: list[str] = field(default_factory=list)
    """The ids of open calls whose sub-agent has handed over its receipts."""
    tokens: int = 0
    cost: float = 0
    unmetered: str = ""
    """Why the last reply could not be counted against a limit."""
    sent_back_at: int = 0
    """How many receipts there were when a reply was last nudged or sent back for revision."""
    repeats: list[str] = field(default_factory=list)
    """The calls that were refused for repeating an effect."""
    held_back: list[str] = field(default_factory=list)
    """The `before` pattern of each requirement for which a call was refused."""
    foreseen: list[str] = field(default_factory=list)
    """The codes of the halts that shadow has recorded."""
    beside: str = ""
    """The citations that came with the last reply's calls."""
    asides: int = 0
    """How many replies in a row were sent back for the text beside their calls."""

    unsent: list[tuple[int | None, str]] = field(default_factory=list)
    """The messages that were refused since one last went out, each with the reply that asked for it."""

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name not in _STORED_ONCE_SET}


def stored_ending(ending: Decision) -> dict[str, Any]:
    answer = {"answer": ending.text} if ending.action is Action.FINISH and ending.text != ending.report else {}
    return {"action": ending.action, "text": ending.report, "code": ending.code, "outcome": ending.outcome, **answer}


def restored_ending(stored: Mapping[str, Any]) -> Decision:
    text = stored.get("answer", stored["text"])
    return Decision(Action(stored["action"]), text, stored["code"], None, Outcome(stored["outcome"]), stored["text"])


def sealed(**fields: object) -> dict[str, Any]:
    """The fields under today's version, as plain JSON data that shares nothing with the conversation."""
    return dict(json.loads(json.dumps({"version": VERSION, **fields}, default=str)))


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
