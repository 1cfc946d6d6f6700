"""The counters of one turn."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

_ALWAYS_STORED = ("replies", "nudges", "asked_to_run", "rejected", "open_calls", "results", "delegated")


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
        return {name: value for name, value in asdict(self).items() if value or name in _ALWAYS_STORED}
