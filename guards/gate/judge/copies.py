"""Where a quoted text was copied from: a result, the agent's own call, the prompt, or nowhere."""

from __future__ import annotations

import re
from functools import cached_property

from harness.guards.gate.find.evidence import SOURCE_FILE, Evidence
from harness.guards.gate.judge.rulings import FROM_PROMPT, MAX_EXCERPT, Ruling, own_argument, self_made, shown_by
from harness.guards.gate.verdict import Status
from harness.guards.receipts.flatten import without_gutter
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.values import scan
from harness.guards.vocabulary.patterns import regex

WORD = regex(r"[^\W\d_]{3,}")

_PART = regex(r"[\w.]+")
_ELISION = regex(r"\.{3,}|…|<[\w -]+>")
_END_OF_RECORD = regex(r"\n|\}, ?\{")
_FAILURE = regex("fail|error")
_NOISE = " \t\r\n\"'`‘’“”\\*,"
_MIN_PIECE = 3
_MIN_OPENING = 12
_MIN_SHARED_PARTS = 2

# How much of a long record is searched.
_MAX_SQUEEZED = 1_000_000
_MAX_RESEMBLED = 50_000
_MAX_ARGUMENTS = 300
_RECENT_RESULTS = 20
_SEARCHES_OF_A_LOOSE_QUOTE = 5


def squeeze(text: str) -> str:
    """Without what changes when a text is copied into an answer: spacing, quotes, escapes, emphasis and case."""
    # Many times faster than `translate`, which looks every character up.
    for mark in _NOISE:
        text = text.replace(mark, "")
    return text.lower()


class Originals:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def trace(self, quote: str, told: str) -> Ruling:
        """`told` holds the words that present the quote."""
        evidence, literal = self._evidence, quote.strip()
        for receipt in evidence.holding(literal):
            if literal in evidence.independent(receipt):
                return shown_by(receipt, literal[:MAX_EXCERPT])
        evidence.spend_on_search(_SEARCHES_OF_A_LOOSE_QUOTE)
        parts = (squeeze(part).strip(".;:-+>") for part in _ELISION.split(quote))
        pieces = [part for part in parts if len(part) >= _MIN_PIECE]
        for receipt, text in self._outputs:
            if _holds_all(text, pieces):
                return shown_by(receipt)
        written = self._from_arguments(literal, pieces)
        if written and written.ok:
            return written
        if any(_holds_all(squeeze(text), pieces) for text in (*evidence.user_texts, *evidence.record.prompts)):
            return FROM_PROMPT
        return written or self._reworded(quote) or self._not_found(told)

    def resemble(self, line: str) -> bool:
        """Whether some line of a result has at least half of this line's parts."""
        parts = set(_PART.findall(line))
        if len(parts) < _MIN_SHARED_PARTS:
            return False
        needed = max(_MIN_SHARED_PARTS, len(parts) / 2)
        texts = (receipt.text[:_MAX_RESEMBLED] for receipt in self._evidence.receipts[-_RECENT_RESULTS:])
        likely = (text for text in texts if sum(part in text for part in parts) >= needed)
        lines = (other for text in likely for other in text.split("\n"))
        return any(len(parts.intersection(_PART.findall(other))) >= needed for other in lines)

    def show_opening_of(self, quote: str) -> bool:
        """Whether the text's first half stands in what a command or an API printed, so that all of it should."""
        squeezed = squeeze(quote)
        opening = squeezed[: max(_MIN_OPENING, len(squeezed) // 2)]
        self._evidence.spend_on_search()
        return len(squeezed) > _MIN_OPENING and any(
            opening in text
            for receipt, text in self._outputs
            if not SOURCE_FILE.search(receipt.args_text[:_MAX_ARGUMENTS]) or receipt.checks
        )

    def _from_arguments(self, literal: str, pieces: list[str]) -> Ruling | None:
        """The agent wrote the text: it passes as an argument, but not as a failed edit, a note or an echo."""
        evidence, refused = self._evidence, None
        for receipt in reversed(evidence.receipts):
            if "squeezed arguments" not in receipt.memo:
                receipt.memo["squeezed arguments"] = squeeze(receipt.args_text.replace("\\n", ""))
            if not _holds_all(receipt.memo["squeezed arguments"], pieces):
                continue
            is_echo = not receipt.edited and literal in evidence.authored(receipt) and literal in receipt.text
            if receipt.edited and receipt.failed:
                reason = "the call that wrote this failed"
                refused = refused or Ruling(Status.CONTRADICTED, reason, receipt, receipt.error)
            elif receipt.is_note or is_echo:
                refused = refused or self_made(receipt)
            else:
                return own_argument(receipt)
        return refused

    def _reworded(self, quote: str) -> Ruling | None:
        """A result with one line or record that has all the words and values of the quote."""
        quote = _ELISION.sub(" ", quote)
        parts = [*(value.text.lower() for value in scan(quote)), *WORD.findall(quote.lower())]
        if not parts:
            return None
        for receipt in reversed(self._evidence.receipts):
            text = self._evidence.independent(receipt)
            if len(text) >= _MAX_SQUEEZED or not _holds_all(lower := text.lower(), parts):
                continue
            if any(all(_holds_whole(line, part) for part in parts) for line in _END_OF_RECORD.split(lower)):
                return Ruling(Status.VERIFIED, f"shown, in another layout, by {receipt.summary}", receipt)
        return None

    def _not_found(self, told: str) -> Ruling:
        reason = "no tool result holds this text; quote only what a result shows"
        troubled = (receipt for receipt in reversed(self._evidence.receipts) if receipt.troubled)
        if _FAILURE.search(told) and (nearest := next(troubled, None)):
            return Ruling(Status.UNSUPPORTED, reason, nearest, nearest.error)
        return Ruling(Status.UNSUPPORTED, reason)

    @cached_property
    def _outputs(self) -> list[tuple[Receipt, str]]:
        outputs = []
        for receipt in reversed(self._evidence.receipts):
            text = self._evidence.independent(receipt)
            if len(text) < _MAX_SQUEEZED:
                if "squeezed" not in receipt.memo:
                    envelopes = "".join(map(str, receipt.decoded.envelopes))
                    receipt.memo["squeezed"] = squeeze(without_gutter(text) + envelopes)
                outputs.append((receipt, receipt.memo["squeezed"]))
        return outputs


def _holds_all(text: str, pieces: list[str]) -> bool:
    return all(piece in text for piece in pieces)


def _holds_whole(line: str, part: str) -> bool:
    """Not as the middle of a longer number."""
    return part in line and bool(re.search(rf"(?<!\d){re.escape(part)}(?!\d)", line))
