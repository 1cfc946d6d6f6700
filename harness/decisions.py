"""What a hook tells its caller to do, and how a turn ends."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from harness.guards.gate.verdict import Verdict


class Action(StrEnum):
    ALLOW = "allow"
    """Go on: run the calls, or hand the result to the model."""
    WARN = "warn"
    """Hand the result to the model; the text carries a note as well."""
    REFUSE = "refuse"
    """Skip this call and give the model the text as its result."""
    NUDGE = "nudge"
    """The reply is no answer yet: send the text as a user message."""
    REVISE = "revise"
    """The answer makes claims that fail: send the text as a user message."""
    FINISH = "finish"
    """The turn is over, and the text is the answer."""
    HALT = "halt"
    """The turn is over, and the text stands in place of an answer."""


class Outcome(StrEnum):
    DONE = "done"
    REJECTED = "rejected"
    HALTED = "halted"
    BLOCKED = "blocked"
    ERROR = "error"

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self]


# 2 is left to bad usage, as in other commands.
_EXIT_CODES = {Outcome.DONE: 0, Outcome.REJECTED: 1, Outcome.HALTED: 3, Outcome.BLOCKED: 4, Outcome.ERROR: 5}


@dataclass(frozen=True)
class Decision:
    action: Action
    text: str = ""
    """What goes to the model or, on `finish` and `halt`, to whoever asked."""
    code: str = ""
    """The rule that fired, for logs and programs; empty when none did."""
    verdict: Verdict | None = None
    outcome: Outcome | None = None
    report: str = ""
    """The text for the operator. On `finish` and `halt` it may hold real commands, results and errors."""

    def __post_init__(self) -> None:
        if not self.report:
            object.__setattr__(self, "report", self.text)
