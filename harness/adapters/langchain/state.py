"""What the LangChain middleware keeps in the graph's state, so that it lasts as long as the checkpoint does.

It is stored as one compressed string. It holds rejected drafts, and LangGraph streams every field of the state.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from harness.core.driver import Guard, Setup
from harness.core.snapshots import SnapshotError
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.journal import verdict_entry

KEY = "receipt_harness"
_SERIALIZER = JsonPlusSerializer()


@dataclass
class Thread:
    guard: Guard
    asked: list[str] = field(default_factory=list)
    """The user's messages, until the first request tells whose rules the turn starts under."""
    seen: str | None = None
    """The id of the last message that is on record."""
    in_full: dict[str, list[AnyMessage]] = field(default_factory=dict)
    """By a reply's id, what the model sees in its place: the reply with all that was held back before and in it."""

    def stored(self) -> dict[str, Any]:
        """As an update of the state."""
        guard, last = self.guard, self.guard.last
        plain = {
            "waiting": [vars(call) for call in guard.waiting.values()],
            "warnings": guard.warnings,
            "last": last and {**vars(last), "verdict": last.verdict and verdict_entry("", (), last.verdict)},
            "asked": self.asked,
            "seen": self.seen,
        }
        parts = [json.dumps(guard.harness.snapshot()), json.dumps(plain, default=str), self.in_full]
        kind, data = _SERIALIZER.dumps_typed(parts)
        return {KEY: f"{kind}:{b64encode(zlib.compress(data, 1)).decode()}"}


def load(state: Mapping[str, Any], setup: Setup) -> Thread | None:
    if not state.get(KEY):
        return None
    try:
        kind, _, data = state[KEY].partition(":")
        snapshot, text, in_full = _SERIALIZER.loads_typed((kind, zlib.decompress(b64decode(data))))
    except (AttributeError, NotImplementedError, ValueError, zlib.error) as error:
        raise SnapshotError(f'"{KEY}" in the state is damaged ({error}); set it to "" to go on without it') from None
    plain, harness = json.loads(text), setup.restore(snapshot)
    waiting = {call["id"]: ToolCall(**call) for call in plain["waiting"]}
    last = plain["last"] and _decision(plain["last"], harness.receipts)
    return Thread(Guard(harness, waiting, plain["warnings"], last), plain["asked"], plain["seen"], in_full)


def _decision(fields: Mapping[str, Any], receipts: Sequence[Receipt]) -> Decision:
    def claims(entries: Sequence[dict[str, Any]]) -> tuple[Claim, ...]:
        return tuple(Claim.restored(each, receipts) for each in entries)

    entry = fields["verdict"]
    verdict = entry and Verdict(claims(entry["claims"]), claims(entry["dropped"]), entry["reports_failure"])
    return Decision(Action(fields["action"]), fields["text"], fields["code"], verdict, Outcome(fields["outcome"]))
