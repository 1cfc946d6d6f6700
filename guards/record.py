"""Everything that a conversation has put on record: prompts, the user's words and receipts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from harness.guards.decoding import as_text
from harness.guards.receipts import Receipt, ToolCall
from harness.guards.tags import untagged
from harness.policies.model import Trait

Traits = Callable[[str], frozenset[Trait]]


class Record:
    def __init__(self, traits: Traits = lambda name: frozenset()) -> None:
        self._traits = traits
        self._log: list[Receipt | dict[str, Any]] = []
        self.prompts: list[str] = []
        self.user_texts: list[str] = []
        self.receipts: list[Receipt] = []
        self.answers: list[str] = []
        """Never evidence: they only show the gate how a repeated figure was worked out."""
        self.turn = 0

    def add_prompt(self, text: str) -> None:
        if (text := untagged(text)) and text not in self.prompts:
            self.prompts.append(text)
            self._log.append({"type": "prompt", "text": text})

    def add_user(self, text: str) -> None:
        own = untagged(text)
        if own or not text:
            self.turn += 1
            self.user_texts.append(own)
            self._log.append({"type": "user", "text": own})

    def add_answer(self, text: str) -> None:
        self.answers.append(text)
        self._log.append({"type": "answer", "text": text})

    def add_result(self, call: ToolCall, result: object, failed: bool | None = None) -> Receipt:
        receipt = self._add(call, as_text(result), self._traits(call.name), failed)
        self._log.append(receipt)
        return receipt

    def add_evidence(self, text: str, source: str) -> Receipt:
        self._log.append({"type": "evidence", "text": text, "source": source})
        return self._add(ToolCall(f"evidence-{len(self.receipts)}", source), text, frozenset({"observes"}), False)

    def _add(self, call: ToolCall, text: str, traits: frozenset[Trait], failed: bool | None) -> Receipt:
        receipt = Receipt(call, untagged(text), len(self.receipts), self.turn, traits, failed)
        self.receipts.append(receipt)
        return receipt

    def unrecovered(self) -> Receipt | None:
        """This turn's last failure that no later call of the same kind made good."""
        worked: list[Receipt] = []
        for receipt in reversed(self.receipts):
            if receipt.turn != self.turn:
                break
            if not receipt.troubled:
                worked.append(receipt)
            elif not any(_makes_good(later, receipt) for later in worked):
                return receipt
        return None

    @property
    def events(self) -> list[dict[str, Any]]:
        return [entry if isinstance(entry, dict) else _result_event(entry) for entry in self._log]

    @classmethod
    def replay(cls, events: Iterable[Mapping[str, Any]], traits: Traits = lambda name: frozenset()) -> Record:
        record = cls(traits)
        for event in events:
            match event["type"]:
                case "prompt":
                    record.add_prompt(event["text"])
                case "user":
                    record.add_user(event["text"])
                case "answer":
                    record.add_answer(event["text"])
                case "evidence":
                    record.add_evidence(event["text"], event["source"])
                case "result":
                    record.add_result(
                        ToolCall(event["id"], event["name"], event["args"]), event["text"], event["failed"]
                    )
                case unknown:
                    raise ValueError(f"unknown event type {unknown!r}")
        return record


def _result_event(receipt: Receipt) -> dict[str, Any]:
    call = receipt.call
    return {
        "type": "result",
        "id": call.id,
        "name": call.name,
        "args": dict(receipt.args),
        "text": receipt.raw,
        "failed": receipt.reported_failed,
    }


def _makes_good(later: Receipt, failure: Receipt) -> bool:
    if failure.checks:
        return bool(later.checks & failure.checks)
    if failure.edited:
        return bool(set(later.edited) & set(failure.edited))
    if failure.command:
        return later.command == failure.command or (bool(failure.verbs) and later.verbs[:3] == failure.verbs[:3])
    return later.call.name == failure.call.name and later.args == failure.args
