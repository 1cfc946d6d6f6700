"""Everything that a conversation has put on record: prompts, the user's words and receipts."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any

from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Origin, Receipt, ToolCall
from harness.guards.receipts.recovery import recovers
from harness.guards.text.tags import untagged
from harness.policies.model import Trait

Traits = Callable[[str], frozenset[Trait]]


class Record:
    def __init__(self, traits: Traits = lambda name: frozenset()) -> None:
        self.traits = traits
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

    def add_result(self, call: ToolCall, result: object, failed: bool | None = None, retold: bool = False) -> Receipt:
        """A `retold` result is a sub-agent's summary: an agent's own words, like a note."""
        origin = Origin.RETOLD if retold else Origin.TOOL
        receipt = self._add(call, as_text(result), self.traits(call.name), failed, origin)
        self._log.append(receipt)
        return receipt

    def add_evidence(self, text: str, source: str) -> Receipt:
        self._log.append({"type": "evidence", "text": text, "source": source})
        return self._add(ToolCall(f"evidence-{len(self.receipts)}", source), text, frozenset({"observes"}), False)

    def _add(
        self, call: ToolCall, text: str, traits: frozenset[Trait], failed: bool | None, origin: Origin = Origin.TOOL
    ) -> Receipt:
        receipt = Receipt(call, untagged(text), len(self.receipts), self.turn, traits, failed, origin)
        self.receipts.append(receipt)
        return receipt

    def this_turn(self) -> list[Receipt]:
        return self.receipts[bisect_left(self.receipts, self.turn, key=attrgetter("turn")) :]

    def unrecovered(self) -> Receipt | None:
        """This turn's last failure that no later call made good."""
        return next(self.failures(), None)

    def failures(self) -> Iterator[Receipt]:
        """All such failures, the last one first."""
        worked: list[Receipt] = []
        for receipt in reversed(self.this_turn()):
            if not receipt.result.failed:
                worked.append(receipt)
            elif not any(recovers(later, receipt) for later in worked):
                yield receipt

    def events(self, start: int = 0) -> list[dict[str, Any]]:
        """All that was put on record, as plain data that `apply` takes."""
        return [entry if isinstance(entry, dict) else self._result_event(entry) for entry in self._log[start:]]

    @classmethod
    def replay(cls, events: Iterable[Mapping[str, Any]], traits: Traits = lambda name: frozenset()) -> Record:
        record = cls(traits)
        for event in events:
            record.apply(event)
        return record

    def apply(self, event: Mapping[str, Any]) -> None:
        match event["type"]:
            case "prompt":
                self.add_prompt(event["text"])
            case "user":
                self.add_user(event["text"])
            case "answer":
                self.add_answer(event["text"])
            case "evidence":
                self.add_evidence(event["text"], event["source"])
            case "result":
                call = ToolCall(event["id"], event["name"], event["args"])
                receipt = self.add_result(call, event["text"], event["failed"], event.get("retold", False))
                if "shown" in event:
                    receipt.shown = untagged(event["shown"])
            case unknown:
                raise ValueError(f"unknown event type {unknown!r}")

    def _result_event(self, receipt: Receipt) -> dict[str, Any]:
        return {
            "type": "result",
            "id": receipt.call.id,
            "name": receipt.call.name,
            "args": dict(receipt.args),
            "text": receipt.raw,
            "failed": receipt.reported_failed,
            **({"retold": True} if receipt.origin is Origin.RETOLD else {}),
            **({} if receipt.shown is None else {"shown": receipt.shown}),
        }
