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
    def text(self) -> str:
        whole: str = getattr(self.receipt, self.part)
        return whole[self.start : self.end]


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
        evidence = [[at.receipt.index, at.start, at.end, at.part] for at in self.evidence]
        receipt = self.receipt.index if self.receipt else None
        return {**vars(self), "receipt": receipt, "evidence": evidence, "quotes": list(self.quotes)}

    @classmethod
    def restored(cls, fields: Mapping[str, Any], receipts: Sequence[Receipt]) -> Claim:
        """The reverse of `stored`. What points past the given receipts is left out."""
        index, places = fields["receipt"], fields.get("evidence", ())
        typed = {
            "kind": Kind(fields["kind"]),
            "status": Status(fields["status"]),
            "receipt": receipts[index] if index is not None and index < len(receipts) else None,
            "evidence": tuple(Location(receipts[at], *rest) for at, *rest in places if at < len(receipts)),
            "quotes": tuple(fields.get("quotes", ())),
        }
        return cls(**{**fields, **typed})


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
