"""`harness verify --expect`: place a saved run at the stage where its expected value was lost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.cli.text import one_line
from harness.core.verification import Answer
from harness.guards.delivery.forms import is_in_part
from harness.guards.delivery.stages import Stage, finder, stage_of
from harness.policies import Policy
from harness.policies.decoding import decode
from harness.transcripts.formats import Conversation
from harness.transcripts.history import History

MAX_OUTPUT_BYTES = 100_000_000

_MEANINGS = {
    Stage.NEVER_PRODUCED: "never produced: no tool result holds it",
    Stage.NEVER_SHOWN: "produced but never shown to the model",
    Stage.MISREPORTED: "shown and misreported: a tool result holds it, and the answer does not",
    Stage.REPORTED: "reported: the answer holds it",
}
_UNKNOWN = "never shown; a result was cut, so give the whole with --output to learn whether it was produced"


@dataclass(frozen=True)
class Expectation:
    value: str
    is_in_output: bool | None
    """Whether the files that the run produced hold it; None if none was given."""

    @classmethod
    def read(cls, value: str, outputs: Sequence[str]) -> Expectation:
        """Raises `ValueError` or `OSError`."""
        holds = finder(value)
        found = [holds(_text_of(path)) for path in outputs]
        return cls(value, any(found) if found else None)

    def stage(self, conversation: Conversation, answer: Answer, policy: Policy) -> Stage | None:
        """None if the value was not shown, and the transcript lacks part of what was produced."""
        before = conversation.messages[: answer.position]
        history = History(policy)
        history.extend(before)
        stage = stage_of(self.value, answer.text, history.record.receipts)
        if stage is not Stage.NEVER_PRODUCED or self.is_in_output is False:
            return stage
        if self.is_in_output:
            return Stage.NEVER_SHOWN
        return (
            None if any(message["role"] == "tool" and is_in_part(message["content"]) for message in before) else stage
        )

    def line(self, stage: Stage | None) -> str:
        return f"Expected {one_line(self.value)}: {_MEANINGS[stage] if stage else _UNKNOWN}"


def _text_of(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_OUTPUT_BYTES + 1)
    if len(data) > MAX_OUTPUT_BYTES:
        raise ValueError(f"{path} is larger than {MAX_OUTPUT_BYTES // 10**6} MB")
    return decode(data)
