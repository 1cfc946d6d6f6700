"""Rulings on copied text. What is told as a copy must be on record; any other text must not be a doctored one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.texts import Source, Texts
from harness.guards.gate.judge.rulings import Ruling, Span, at_place, of_original
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.quotes import TextClaim, Told, read_quotes
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.wording import Wording, folded, setting_in
from harness.guards.vocabulary import naming
from harness.guards.vocabulary.outcome_signs import ERROR_LINE

_LINES_FOR_EACH_ALTERED = 5
_HOME_SHARE = 0.6
_TELLING_LENGTH = 4
"""With fewer words, a text that differs in one is just another text."""

_NOT_FOUND = Ruling(
    Status.UNSUPPORTED, "no tool result holds this text; quote only what a result shows", rule="quote_not_found"
)


class QuoteJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence, self._texts = context, evidence, Texts(evidence)
        self._settled: list[Span] = []

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        for claim in read_quotes(self._context):
            yield from self._block(claim) if claim.is_block else self._inline(claim)

    def covers(self, position: int) -> bool:
        """Whether `rulings` has settled a value at this place, so that it needs no judging of its own."""
        return any(start <= position < end for start, end in self._settled)

    def _is_verbatim(self, claim: TextClaim) -> bool:
        if claim.is_behaviour and self._texts.has_program:
            return False
        if claim.is_block and claim.key and any(call.command == claim.key for call in self._evidence.this_turn):
            return True
        if claim.told is Told.MEASURED:
            return all(call.result.failed or ERROR_LINE.match(call.text) for call in self._evidence.receipts)
        # In a discussion of work done earlier, a block is mostly a sketch.
        is_discussion = bool(self._evidence.receipts) and not self._evidence.this_turn
        return claim.told is Told.PRINTED or (claim.told is Told.SHOWN and not is_discussion)

    def _block(self, claim: TextClaim) -> list[tuple[Span, Ruling]]:
        is_verbatim = self._is_verbatim(claim)
        if claim.told is Told.NOT or not (is_verbatim or self._evidence.receipts):
            return []
        found: dict[Span, Ruling] = {}
        missing: dict[Span, Wording] = {}
        for span in claim.spans:
            wording = Wording(self._context.prose.text[slice(*span)])
            if ruling := self._copied(wording) or self._rearranged(wording):
                found[span] = ruling
            elif wording.words:
                missing[span] = wording
            if not is_verbatim and len(missing) > 1 + len(claim.spans) // _LINES_FOR_EACH_ALTERED:
                return []
        has_copies = any(ruling.status is Status.VERIFIED for ruling in found.values())
        found |= dict(self._held_to_home(found))
        # Beside real output, what the agent echoed is a heading.
        rulings = [
            (span, ruling) for span, ruling in found.items() if not ruling.proof or (is_verbatim and not has_copies)
        ]
        # An agent that writes code may be sketching it. One that only reads has no reason to change a line.
        is_doctored = has_copies and len(missing) == 1 and not self._evidence.writes and not claim.is_behaviour
        is_verbatim = is_verbatim or is_doctored
        for span, wording in missing.items() if is_verbatim or has_copies or not claim.is_behaviour else ():
            if ruling := self._altered(wording, is_in_copy=has_copies) or (_NOT_FOUND if is_verbatim else None):
                rulings.append((span, ruling))
        return rulings

    def _held_to_home(self, found: dict[Span, Ruling]) -> Iterator[tuple[Span, Ruling]]:
        """A line from elsewhere is wrong if the result that most of the block is from has it otherwise."""
        sources = Counter(ruling.receipt for ruling in found.values() if ruling.status is Status.VERIFIED)
        home, count = sources.most_common(1)[0] if sources else (None, 0)
        if not home or count < max(2, _HOME_SHARE * len(found)):
            return
        lines, text = {span: Wording(self._context.prose.text[slice(*span)]) for span in found}, folded(home.text)
        for span, ruling in found.items():
            wording = lines[span]
            if ruling.receipt is home or not ruling.ok or len(wording.words) < 2 or wording.copied_from(text):
                continue
            other = folded(ruling.receipt.text) if ruling.receipt else ""
            at = wording.altered_from(text, last_only=len(wording.words) < _TELLING_LENGTH)
            if at and not all(line.copied_from(other) for line in lines.values()):
                yield span, _misquoted(Location(home, *at)) or ruling

    def _outdated(self, claim: TextClaim, wording: Wording, at: Location) -> Ruling | None:
        later = self._set_otherwise(claim.key, wording, since=at.receipt) if claim.key else None
        if not later or Wording(later.evidence[0].text).copied_from(folded(self._context.prose.text)):
            return None
        return replace(later, status=Status.STALE, rule="stale_quote")

    def _inline(self, claim: TextClaim) -> Iterator[tuple[Span, Ruling]]:
        (span,) = claim.spans
        wording, values = Wording(self._context.prose.text[slice(*span)]), self._context.between(*span)
        if not wording.words or (claim.told is Told.NOT and not values):
            return
        is_verbatim, ruling = self._is_verbatim(claim), self._copied(wording)
        if ruling and ruling.status is Status.VERIFIED and claim.key and values and values[-1].amounts:
            # Its number is judged as any other, and so may be outdated.
            return
        if ruling and ruling.status is Status.VERIFIED and claim.told is not Told.NOT:
            ruling = self._outdated(claim, wording, ruling.evidence[0]) or ruling
        is_only_written = ruling and ruling.status is Status.GIVEN and ruling.receipt and ruling.receipt.edited
        if (not ruling or is_only_written) and claim.key and claim.told is not Told.NOT:
            ruling = self._set_otherwise(claim.key, wording) or ruling or self._passed_otherwise(claim.key, wording)
            ruling = ruling or (_NOT_FOUND if is_verbatim else None)
        elif not ruling and is_verbatim:
            ruling = self._rearranged(wording) or self._altered(wording) or _NOT_FOUND
        is_claim = bool(ruling and claim.told is not Told.NOT and (is_verbatim or not ruling.proof))
        if ruling and is_claim:
            yield span, ruling
        if claim.is_code or (ruling and (is_claim or ruling.ok) and ruling.status is not Status.FOUND):
            self._settled.append(span)

    def _copied(self, wording: Wording) -> Ruling | None:
        original = self._texts.trace(wording.copied_from)
        return of_original(original, "quote") if original else None

    def _rearranged(self, wording: Wording) -> Ruling | None:
        original = self._texts.trace(wording.rearranged_from)
        if not original or original.source not in (Source.RESULT, Source.ARGUMENT, Source.PROMPT):
            return None
        return of_original(original, "rearranged_quote", is_tied=False)

    def _altered(self, wording: Wording, *, is_in_copy: bool = False) -> Ruling | None:
        """Among lines that were copied, even a short one is known by its place."""
        is_short = len(wording.words) < _TELLING_LENGTH
        if len(wording.words) < 2 or (is_short and not is_in_copy):
            return None
        originals = self._texts.results(partial(wording.altered_from, last_only=is_short))
        return _misquoted(next(filter(self._is_current, originals), None))

    def _set_otherwise(self, key: str, wording: Wording, since: Receipt | None = None) -> Ruling | None:
        for at in filter(self._is_current, self._texts.results(partial(setting_in, key))):
            if since and at.receipt.index <= since.index:
                break
            # A program's variable takes many values, so only its constants count.
            is_data = at.receipt.decoded.data is not None or naming.SETTINGS_FILE.search(at.receipt.summary)
            is_fixed = key.isupper() or is_data or not self._texts.has_program
            if is_fixed and at.text.startswith(key) and not wording.copied_from(folded(at.text)):
                return _misquoted(at)
        return None

    def _passed_otherwise(self, key: str, wording: Wording) -> Ruling | None:
        """The agent itself last gave this constant another number."""
        at = next(self._texts.arguments(partial(setting_in, key)), None) if key.isupper() else None
        given = at and naming.NUMBER_SET.match(at.text, len(key))
        if not (at and given and at.text.startswith(key) and wording.words[-1].isdigit()):
            return None
        at = replace(at, end=at.start + given.end())
        return at_place(Status.CONTRADICTED, "quote_altered", f"your own call had: {at.text}", at)

    def _is_current(self, at: Location) -> bool:
        later = (write for write in self._evidence.writes if write.index > at.receipt.index)
        return not any(path in at.receipt.args_text for write in later for path in write.edited)


def _misquoted(at: Location | None) -> Ruling | None:
    return at_place(Status.CONTRADICTED, "quote_altered", f"the result reads: {at.text}", at) if at else None
