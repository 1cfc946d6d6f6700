"""What the gate concludes about an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from harness.guards.receipts.receipt import Receipt


class Kind(StrEnum):
    NUMBER = "number"
    IDENTIFIER = "identifier"
    TIME = "time"
    FILE = "file"
    ACTION = "action"
    NAME = "name"


class Status(StrEnum):
    VERIFIED = "verified"
    DERIVED = "derived"
    GIVEN = "given"
    UNCHECKED = "unchecked"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    STALE = "stale"
    SELF_MADE = "self_made"


PASSING = frozenset({Status.VERIFIED, Status.DERIVED, Status.GIVEN, Status.UNCHECKED})


@dataclass(frozen=True)
class Claim:
    """One statement, at `answer[start:end]`."""

    text: str
    start: int
    end: int
    kind: Kind
    status: Status
    reason: str = ""
    receipt: Receipt | None = None
    """The receipt that supports the claim or, for a finding, the nearest one."""
    excerpt: str = ""
    """The part of that receipt that decided."""

    @property
    def ok(self) -> bool:
        return self.status in PASSING


@dataclass(frozen=True)
class Verdict:
    claims: tuple[Claim, ...] = ()
    dropped: tuple[Claim, ...] = ()
    """Findings of a rejected draft that this answer no longer makes; their offsets are the draft's."""
    reports_failure: bool = False
    """The answer itself says that the work failed or could not be done."""

    @property
    def findings(self) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.claims if not claim.ok)

    @property
    def ok(self) -> bool:
        return not self.findings


Checker = Callable[[str, Sequence[Receipt]], Iterable[Claim]]
"""A user's own check: given the answer and the receipts, it yields claims that join the verdict."""
