"""What the LangChain middleware keeps in the graph's state, so that it lasts as long as the checkpoint does.

It is stored as one compressed string. It holds rejected drafts, and LangGraph streams every field of the state.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from harness.core.driver import Ending, Guard, Setup
from harness.core.earlier import KEY, handed_in
from harness.core.snapshots import SnapshotError
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.journal import verdict_entry
from harness.transcripts.chat import Message, result_message

_SERIALIZER = JsonPlusSerializer()


@dataclass
class Thread:
    guard: Guard
    unread: list[Message] = field(default_factory=list)
    """Messages that wait until the next request tells whose rules they fall under."""
    seen: str | None = None
    """The id of the last message that is on record or unread."""
    in_full: dict[str, list[AnyMessage]] = field(default_factory=dict)
    """By a reply's id, what the model sees in its place: the reply with all that was held back before and in it."""
    last: Decision | None = None
    would: Sequence[Decision] = ()
    """A snapshot has neither the verdict of the decision that ended the turn, nor these."""

    @property
    def ending(self) -> Ending:
        ending = self.guard.ending
        if self.unread:
            return Ending(None, "", "", None, ending.receipts)
        verdict = ending.verdict or (self.last.verdict if self.last and ending.outcome else None)
        return replace(ending, verdict=verdict, would=(*self.would, *ending.would))

    def take_results(self, messages: Sequence[AnyMessage]) -> None:
        last_reply = max((n for n, message in enumerate(messages) if isinstance(message, AIMessage)), default=0)
        for message in messages[last_reply:]:
            if isinstance(message, ToolMessage) and (call := self.guard.waiting.get(message.tool_call_id)):
                notes = message.response_metadata.get(KEY, {})
                text, failed = result_message(call.id, message.content)["content"], message.status == "error"
                self.guard.take_result(replace(call, **notes.get("ran", {})), text, failed, handed_in(notes))

    def stored(self) -> dict[str, Any]:
        """As an update of the state."""
        guard, ending = self.guard, self.ending
        last = guard.harness.ending and replace(guard.harness.ending, verdict=ending.verdict)
        plain = {
            "waiting": [vars(call) for call in guard.waiting.values()],
            "warnings": guard.warnings,
            "last": last and _stored(last),
            "would": [_stored(decision) for decision in ending.would],
            "unread": self.unread,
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
    guard = Guard(harness, {call["id"]: ToolCall(**call) for call in plain["waiting"]}, plain["warnings"])
    last = plain["last"] and _decision(plain["last"], harness.receipts)
    would = [_decision(fields, harness.receipts) for fields in plain.get("would", ())]
    return Thread(guard, plain.get("unread", []), plain["seen"], in_full, last, would)


def _stored(decision: Decision) -> dict[str, Any]:
    return {**vars(decision), "verdict": decision.verdict and verdict_entry("", (), decision.verdict)}


def _decision(fields: Mapping[str, Any], receipts: Sequence[Receipt]) -> Decision:
    def claims(entries: Sequence[dict[str, Any]]) -> tuple[Claim, ...]:
        return tuple(Claim.restored(each, receipts) for each in entries)

    entry, outcome = fields["verdict"], fields["outcome"] and Outcome(fields["outcome"])
    verdict = entry and Verdict(claims(entry["claims"]), claims(entry["dropped"]), entry["reports_failure"])
    return Decision(Action(fields["action"]), fields["text"], fields["code"], verdict, outcome)
