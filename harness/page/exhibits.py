"""The receipts of one run, marked at the offsets that the guards decided on. Nothing is searched for again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.guards.gate.verdict import Location
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt, leaves
from harness.page.passages import Mark, Piece, pieces
from harness.redaction import Redactor

MAX_CALLS = 20
"""Of the other calls, the last so many are shown, and as many of those that failed."""
MAX_OUTPUT = 3_000
MAX_OTHER = 1_200


@dataclass(frozen=True)
class ShownReceipt:
    key: str
    tool: str
    summary: str
    state: str
    is_earlier: bool
    """It was on record before the user's message."""
    call: list[Piece]
    output: list[Piece]
    raw: list[Piece]
    """Empty where decoding changed nothing."""


class Exhibits:
    def __init__(self, own: Sequence[Receipt], redact: Redactor) -> None:
        self._redact, self._own = redact, len(own)
        self._all = [_Exhibit(receipt, f"r{number}", redact) for number, receipt in enumerate(own)]
        self._by_identity = {_identity(exhibit.receipt): exhibit for exhibit in self._all}

    def cite(self, receipt: Receipt) -> str:
        """Keeps the receipt on the page, and gives its key."""
        return self._kept(receipt).key

    def mark(self, place: Location, owner: str) -> str:
        """Gives the marked text, redacted."""
        exhibit = self._kept(place.receipt)
        exhibit.mark(place, owner)
        return exhibit.covered[place.part][place.start : place.end]

    def shown(self) -> tuple[list[ShownReceipt], int]:
        """The receipts to show, and how many are left out."""
        own = self._all[: self._own]
        for exhibit in [*own[-MAX_CALLS:], *[each for each in own if each.receipt.result.failed][-MAX_CALLS:]]:
            exhibit.is_kept = True
        kept = [each.shown(is_earlier=number >= self._own) for number, each in enumerate(self._all) if each.is_kept]
        return kept, len(self._all) - len(kept)

    def _kept(self, receipt: Receipt) -> _Exhibit:
        identity = _identity(receipt)
        if identity not in self._by_identity:
            self._all.append(_Exhibit(receipt, f"r{len(self._all)}", self._redact))
            self._by_identity[identity] = self._all[-1]
        exhibit = self._by_identity[identity]
        exhibit.is_kept = True
        return exhibit


@dataclass
class _Exhibit:
    receipt: Receipt
    key: str
    redact: Redactor
    is_kept: bool = False
    marks: dict[str, list[Mark]] = field(default_factory=lambda: {"args_text": [], "text": [], "raw": []})

    @cached_property
    def covered(self) -> dict[str, str]:
        """Each part redacted whole, which keeps its offsets."""
        text, raw = self.receipt.text, self.receipt.raw
        output = self.redact(text)
        args = "\n".join(self.redact(label + value)[len(label) :] for label, value in self._arguments)
        return {"args_text": args, "text": output, "raw": output if raw == text else self.redact(raw)}

    def mark(self, place: Location, owner: str) -> None:
        part = "text" if place.part == "raw" and self.receipt.raw == self.receipt.text else place.part
        self.marks[part].append(Mark(place.start, place.end, owner))

    def shown(self, *, is_earlier: bool) -> ShownReceipt:
        receipt, covered = self.receipt, self.covered
        for place in self._faults():
            self.mark(place, self.key)
        wrappers = receipt.decoded.envelopes
        fields = "\n".join(f"{name}: {as_text(value) or '-'}" for each in wrappers for name, value in each.items())
        output = covered["text"]
        if fields:
            output += "\n" * (2 - output.endswith("\n")) * bool(output) + self.redact(fields)
        call, marks = self._call()
        return ShownReceipt(
            self.key,
            self.redact(receipt.call.name),
            " ".join(call[:100].split()),
            receipt.result.state,
            is_earlier,
            pieces(call, MAX_OTHER, marks),
            pieces(output, MAX_OUTPUT, self.marks["text"]),
            pieces(covered["raw"], MAX_OTHER, self.marks["raw"]) if receipt.raw != receipt.text else [],
        )

    @cached_property
    def _arguments(self) -> list[tuple[str, str]]:
        """The values of `args_text`, each with the label to show before it."""
        found = [(f"{name}: ", as_text(value)) for name, value in leaves(self.receipt.args)]
        return [("", found[0][1])] if len(found) == 1 and self.receipt.command else found

    def _call(self) -> tuple[str, list[Mark]]:
        """The arguments under their names, and their marks moved by the length of those names."""
        lines, marks, start, shift = [], [], 0, 0
        for label, value in self._arguments:
            end, shift = start + len(value), shift + len(label)
            lines.append(self.redact(label) + self.covered["args_text"][start:end])
            marks += [
                Mark(max(mark.start, start) + shift, min(mark.end, end) + shift, mark.owner)
                for mark in self.marks["args_text"]
                if mark.start < end and start < mark.end
            ]
            start = end + 1
        return "\n".join(lines), marks

    def _faults(self) -> Iterator[Location]:
        """The lines of a failed call's error or, where the output holds none, the bytes that show its failure."""
        receipt, result = self.receipt, self.receipt.result
        end, lines = len(receipt.text), []
        for line in reversed(result.error.splitlines()):
            if line.strip() and (start := receipt.text.rfind(line, 0, end)) >= 0:
                lines.append(Location(receipt, start, start + len(line)))
                end = start
        yield from lines
        if result.failed and (result.where.part == "text" or not lines):
            yield Location(receipt, *result.where)


def _identity(receipt: Receipt) -> object:
    """Each stored draft comes with its own copies of the receipts, and providers reuse the ids of calls."""
    return receipt.call.id, receipt.call.name, receipt.args_text, receipt.raw
