"""What the gate concludes about an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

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
    FOUND = "found"
    DERIVED = "derived"
    CITED = "cited"
    GIVEN = "given"
    UNCHECKED = "unchecked"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    STALE = "stale"
    SELF_MADE = "self_made"


PASSING = frozenset({Status.VERIFIED, Status.FOUND, Status.DERIVED, Status.CITED, Status.GIVEN, Status.UNCHECKED})

Part = Literal["text", "args_text", "raw"]


@dataclass(frozen=True)
class Location:
    """Evidence, at `getattr(receipt, part)[start:end]`."""

    receipt: Receipt
    start: int
    end: int
    part: Part = "text"
    """The decoded output, the call's arguments or, for a wrapper's field such as the exit code, the raw result."""

    @property
    def whole(self) -> str:
        return str(getattr(self.receipt, self.part))

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]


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
    """The part of that receipt that decided, with what stands around it."""
    rule: str = ""
    """The name of the rule that decided."""
    proof: bool = False
    """The finding rests on structure, such as an exit code. Any other is a doubt, which a citation may clear."""
    evidence: tuple[Location, ...] = ()
    """The bytes that decided: the value, the operands of a derived one, the quotes of a cited one, or the rival."""
    formula: str = ""
    """How a derived or cited value was worked out."""
    quotes: tuple[str, ...] = ()
    """What a citation or the reviewer quoted."""

    @property
    def ok(self) -> bool:
        return self.status in PASSING

    def stored(self) -> dict[str, Any]:
        """As JSON-ready data, with each receipt as its index in the record."""
        evidence = [[at.receipt.index, at.start, at.end, at.part, len(at.whole)] for at in self.evidence]
        receipt, tool = (self.receipt.index, self.receipt.call.name) if self.receipt else (None, "")
        return {**vars(self), "receipt": receipt, "tool": tool, "evidence": evidence, "quotes": list(self.quotes)}

    @classmethod
    def restored(cls, fields: Mapping[str, Any], receipts: Sequence[Receipt]) -> Claim:
        """The reverse of `stored`. Offsets into a text that is missing, or no longer the same, are left out."""
        index = fields["receipt"]
        places = (
            (Location(receipts[at], start, end, part), size)
            for at, start, end, part, size in fields.get("evidence", ())
            if at < len(receipts)
        )
        typed: dict[str, Any] = {
            "kind": Kind(fields["kind"]),
            "status": Status(fields["status"]),
            "receipt": receipts[index] if index is not None and index < len(receipts) else None,
            "evidence": tuple(place for place, size in places if len(place.whole) == size),
            "quotes": tuple(fields.get("quotes", ())),
        }
        return cls(**{name: typed.get(name, value) for name, value in fields.items() if name != "tool"})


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
