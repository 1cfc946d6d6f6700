"""Stage two: find what the record holds about an answer. Results are only flattened when the answer touches them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from harness.guards.gate.budget import CHARACTERS_A_STEP, spend
from harness.guards.gate.read.mentions import word_numbers
from harness.guards.gate.verdict import Location
from harness.guards.receipts.flatten import GUTTER, flatten, has_gutter, without_gutter
from harness.guards.receipts.provenance import Changes, authored_text
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.receipts.sheets import Cell, Sheet, Tokens
from harness.guards.text.values import Value, scan
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.filetypes import SOURCE_FILE
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems

WHOLE = 30_000
"""Of a longer result, only the lines that bear on the answer are flattened."""
MAX_RECENT, MAX_RECENT_TEXT, MAX_EARLIER_TEXT = 1_000, 1_000_000, 60_000
"""The newest results, of this turn and of earlier ones, which are searched for whatever may explain a claim.
Older ones must hold its very text."""
_SHORT_LIST = 40
_MAX_OLDER = 20
_HITS_PER_NEEDLE = 25
_STEPS_A_CLAIM, _STEPS_A_CALL = 1500, 15
_WINDOW = 400
_MESSAGE = 1000
"""A shorter text may be a person's, with numbers in words or in their own notation."""

_SUMMARY = regex(r"\s*(?:This session is being continued|\[?(?:CONTEXT|Context) (?:COMPACTION|summary)|<summary>)")
_DIGITS = regex(r"\d(?:[\d,.]*\d)?")


class Evidence:
    def __init__(self, record: Record, values: Iterable[Value]) -> None:
        self.record = record
        self.receipts = record.receipts
        self._values = list(values)
        self._scanned: dict[str, list[tuple[Value, Tokens]]] = {}
        self._sheets: dict[Receipt, Sheet] = {}
        self._holders: dict[tuple[str, ...], list[Receipt]] = {}
        self._fields: dict[tuple[str, str, frozenset[str]], tuple[_Field, list[Receipt]]] = {}
        self._rare: dict[str, list[Receipt]] = {}

    @cached_property
    def writes(self) -> list[Receipt]:
        return [receipt for receipt in self.receipts if receipt.edited and not receipt.result.is_error]

    @cached_property
    def _changes(self) -> Changes:
        return Changes(self.receipts)

    @cached_property
    def recent(self) -> list[Receipt]:
        """Newest first, as everywhere here."""
        found: list[Receipt] = []
        size = 0
        for receipt in reversed(self.receipts[-MAX_RECENT:]):
            if size > (MAX_RECENT_TEXT if receipt.turn == self.record.turn else MAX_EARLIER_TEXT):
                break
            found.append(receipt)
            size += len(receipt.text) if _is_read_whole(receipt) else WHOLE // 10
        return found

    def _older(self, holds: Callable[[Receipt], bool]) -> list[Receipt]:
        """The few newest of the other results that pass a test of their text."""
        if len(self.recent) == len(self.receipts):
            return []
        self.spend_on_search()
        spend(len(self.receipts))
        return list(islice(filter(holds, reversed(self.receipts[: -len(self.recent)])), _MAX_OLDER))

    @cached_property
    def _characters(self) -> int:
        return sum(len(receipt.raw) for receipt in self.receipts)

    def spend_on_search(self, strings: int = 1) -> None:
        """For strings that are looked for in every result."""
        spend(strings * (len(self.receipts) // 4 + self._characters // CHARACTERS_A_STEP))

    def spend_on_calls(self, claims: int) -> None:
        """For claims that are each held against every call. Paid ahead, so that too many are refused at once."""
        spend(claims * (_STEPS_A_CLAIM + _STEPS_A_CALL * len(self.receipts)))

    @cached_property
    def this_turn(self) -> list[Receipt]:
        return [receipt for receipt in self.receipts if receipt.turn == self.record.turn and not receipt.is_note]

    @cached_property
    def user_texts(self) -> list[str]:
        """A summary that stands in for compacted history is the model's text, not the user's."""
        return [text for text in self.record.user_texts if not _SUMMARY.match(text)]

    def authored(self, receipt: Receipt) -> str:
        return receipt.reading(authored_text, self._changes)

    def independent(self, receipt: Receipt) -> str:
        """The output without the lines that the agent wrote itself."""
        authored = self.authored(receipt)
        if not authored or len(receipt.text) > 10 * WHOLE:
            return receipt.text
        return receipt.reading(_independent, authored)

    def sheet(self, receipt: Receipt) -> Sheet:
        if receipt in self._sheets:
            return self._sheets[receipt]
        is_source = receipt.reading(_shows_source)
        if is_source or not _is_read_whole(receipt):
            excerpt = self._excerpt(receipt.text, with_ends=not is_source)
            sheet = flatten(receipt, self.authored(receipt), excerpt=excerpt, is_source=is_source)
        else:
            sheet = receipt.reading(flatten, self.authored(receipt))
        self._sheets[receipt] = sheet
        return sheet

    def every_sheet(self) -> Iterator[Sheet]:
        return map(self._gone_through, self.recent)

    def _gone_through(self, receipt: Receipt) -> Sheet:
        sheet = self.sheet(receipt)
        spend(2 + 2 * len(sheet.numbers))
        return sheet

    def sheets_holding(self, value: Value) -> Iterator[Sheet]:
        return map(self.sheet, self.may_hold(needles(value)))

    def may_hold(self, spellings: list[str]) -> list[Receipt]:
        """The results that are worth reading for a value."""
        if (key := tuple(spellings)) not in self._holders:
            spend(len(self.recent) // 4)
            recent = [r for r in self.recent if _may_hold(r.text, spellings)]
            self._holders[key] = recent + self._older(lambda r: _may_hold(r.raw, spellings))
        return self._holders[key]

    def records_naming(self, words: Tokens) -> Iterator[Sheet]:
        roots = {word.lstrip("=")[: 1 if word[1:].isdigit() and word[0].isalpha() else 3] for word in words}
        for receipt in self.recent if roots else ():
            if any(root in receipt.reading(_lower) for root in roots) and self.holds_data(receipt):
                yield self._gone_through(receipt)

    @property
    def records(self) -> list[Sheet]:
        """The sheets that hold data, as opposed to program text and notes."""
        sheets, size = self._records
        spend(size)
        return sheets

    @cached_property
    def _records(self) -> tuple[list[Sheet], int]:
        sheets = [self.sheet(receipt) for receipt in self.recent if self.holds_data(receipt)]
        return sheets, sum(len(sheet.rows) + 2 * len(sheet.numbers) + len(sheet.times) for sheet in sheets)

    def holds_data(self, receipt: Receipt) -> bool:
        return not (receipt.is_note or receipt.reading(_shows_source))

    def holding(self, needle: str) -> Iterator[Receipt]:
        steps = 0
        for receipt in reversed(self.receipts):
            steps += 1 + len(receipt.raw) // CHARACTERS_A_STEP
            if needle in receipt.text or needle in receipt.raw[:2000]:
                spend(steps)
                steps = 0
                yield receipt
        spend(steps)

    def same_field(self, cell: Cell, context: Tokens) -> list[Cell]:
        """The field's cells in results of the same kind. However old, a later run of the same call is among them."""
        receipt, kind = cell.receipt, cell.receipt.reading(_kind)
        if (cell.name, cell.alias, kind) not in self._fields:
            key = cell.key.partition("~")[0].rstrip("@*")
            key = key if key in receipt.text[:WHOLE] else ""
            spend(3 * len(self.recent))
            alike = [r for r in self.recent if key in r.text and r.reading(_kind) == kind and not r.is_note]
            self._fields[cell.name, cell.alias, kind] = _Field(cell, map(self.sheet, alike[:_SHORT_LIST])), alike
        field, alike = self._fields[cell.name, cell.alias, kind]
        named = [r for token in sorted(context) for r in self._few_with(token)] if len(alike) > _SHORT_LIST else []
        names = [token[1:] for token in context if token[0] == "="]
        older = self._older(lambda r: any(name in r.args_text.lower() for name in names)) if names else []
        last_run = self._last_runs[receipt.call.name, receipt.args_text]
        others = (r for r in dict.fromkeys([receipt, last_run, *named, *older]) if r.reading(_kind) == kind)
        sheets = [sheet for sheet in map(self.sheet, others) if sheet not in field.sheets]
        rerun = self.sheet(last_run).fields.get(cell.name, [])[:_SHORT_LIST] if last_run is not receipt else []
        more = _Field(cell, sheets).named_by(context) if sheets else []
        return list(dict.fromkeys([*field.named_by(context), *rerun, *more]))

    def _few_with(self, token: str) -> list[Receipt]:
        """The results that seem to hold a token, unless too many do for it to name one. None is flattened for this."""
        if token not in self._rare:
            self.spend_on_search()
            word = token.lstrip("=#")
            holders = (r for r in self.recent if word in r.reading(_lower) or word in r.args_text.lower())
            found = list(islice((r for r in holders if not r.is_note), _MAX_OLDER + 1))
            self._rare[token] = found if len(found) <= _MAX_OLDER else []
        return self._rare[token]

    @cached_property
    def _last_runs(self) -> dict[tuple[str, str], Receipt]:
        return {(receipt.call.name, receipt.args_text): receipt for receipt in self.receipts}

    def in_its_place(self, before: str, value: Value, after: str) -> str:
        """Another number of that length which a result, a call or the user has between the same words."""
        digits = rf"(?<![\d.])(?!{re.escape(value.text)})(\d{{{len(value.text)}}})(?!\d)"
        sides = [(before[-7:], re.escape(before[-7:]) + digits), (after[:6], digits + re.escape(after[:6]))]
        texts = [*self.user_texts[-3:], *(text for r in self.recent for text in (r.args_text, r.text[:WHOLE]))]
        spend(sum(map(len, texts)) // CHARACTERS_A_STEP)
        for words, pattern in (side for side in sides if sum(map(str.isalpha, side[0])) > 2):
            for text in (text for text in map(str.lower, texts) if words in text):
                if found := re.search(pattern, text):
                    return found[1]
        return ""

    def values_in(self, text: str) -> list[tuple[Value, Tokens]]:
        """The values of a prompt or of the agent's own arguments, each with the words around it."""
        if text not in self._scanned:
            self._scanned[text] = _values_in(text if len(text) < WHOLE else self._excerpt(text, with_ends=False))
        spend(2 + len(self._scanned[text]))
        return self._scanned[text]

    @cached_property
    def _needles(self) -> list[str]:
        return sorted({needle for value in self._values for needle in needles(value)})

    def _excerpt(self, text: str, *, with_ends: bool) -> str:
        spans = {_around(text, at) for at in (0, text.find("\n") + 1)} if with_ends else set()
        at = len(text)
        for _ in range(12 if with_ends else 0):
            spans.add(_around(text, at))
            at = max(text.rfind("\n", 0, at), 0)
        spend(len(self._needles) * len(text) // CHARACTERS_A_STEP)
        for needle in self._needles:
            spans.update(_around(text, at) for at in occurrences(text, needle, _HITS_PER_NEEDLE))
        excerpt = "\n".join(text[start:end] for start, end in sorted(spans))
        return GUTTER.sub("", excerpt) if has_gutter(text) else excerpt


class _Field:
    """One field's cells in some sheets."""

    def __init__(self, like: Cell, sheets: Iterable[Sheet]) -> None:
        self.sheets = dict.fromkeys(sheets)
        names = (like.name, like.alias)
        self._cells = [cell for sheet in self.sheets for name in names for cell in sheet.fields.get(name, ())]
        self._by_token: dict[str, list[Cell]] = {}
        for cell in self._cells if len(self._cells) > _SHORT_LIST else ():
            for token in cell.row.tokens | (cell.row.parent.tokens if cell.row.parent else set()):
                self._by_token.setdefault(token, []).append(cell)

    def named_by(self, context: Tokens) -> list[Cell]:
        """Of many, only those of the records that some rare token of the context names."""
        if len(self._cells) <= _SHORT_LIST:
            return self._cells
        named = (self._by_token.get(token, ()) for token in sorted(context))
        return [cell for cells in named if len(cells) <= _SHORT_LIST // 2 for cell in cells]


def locations(*cells: Cell) -> tuple[Location, ...]:
    """Where the cells stand in their receipts."""
    return tuple(Location(cell.receipt, *span) for cell in cells if (span := cell.span))


def needles(value: Value) -> list[str]:
    """Strings of which a text must hold one, if it shows the value as it stands or before rounding."""
    if value.shape == "time":
        moment = value.moments[0]
        if moment.minutes is not None:
            return [value.text, "{:02}:{:02}".format(*divmod(moment.minutes, 60))]
        if moment.quarter:
            return [str(moment.year)]
        return [value.text, f"-{moment.month:02}-{moment.day or 1:02}"]
    if value.shape != "number":
        return [value.text.strip("./~")]
    amount = value.amounts[0]
    plain = f"{abs(amount.value):.12g}"
    printed = _DIGITS.search(value.text)
    found = {plain, printed[0] if printed else plain}
    if abs(amount.value) >= 1000:
        found.add(f"{abs(amount.value):,.12g}")
    if amount.step < 0.05 and "e" not in plain:
        found.add(f"{abs(amount.value) - amount.step:.12g}")
    return sorted(found)


def occurrences(text: str, needle: str, most: int) -> Iterator[int]:
    """Where the needle stands, unless inside a longer number."""
    numeric = needle[:1].isdigit()
    open_ended = "." in needle
    at = text.find(needle) if needle else -1
    for _ in range(400 * most):
        if at < 0 or not most:
            return
        end = at + len(needle)
        if not (numeric and (text[at - 1 : at].isdigit() or (not open_ended and text[end : end + 1].isdigit()))):
            most -= 1
            yield at
        at = text.find(needle, end)


@lru_cache(maxsize=64)
def _values_in(text: str) -> list[tuple[Value, Tokens]]:
    """Kept, since every answer of an agent is held against the same system prompt."""
    values = scan(text)
    if len(text) < _MESSAGE:
        may_have_decimal_comma = "," in text or ("." in text and not text.isascii())
        values += word_numbers(text) + (scan(text, decimal_comma=True) if may_have_decimal_comma else [])
    return [(value, stems(text[max(0, value.start - 35) : value.end + 35])) for value in values]


def _may_hold(text: str, spellings: list[str]) -> bool:
    """Digits at the end of a name or inside a longer number are not the number."""
    for spelling in filter(text.__contains__, spellings):
        at, tries = text.find(spelling), 0
        while at >= 0:
            end, tries = at + len(spelling), tries + 1
            is_inside = (at and text[at - 1] in "_123456789") or (spelling.isdigit() and text[end : end + 1].isdigit())
            if not (is_inside and spelling[:1].isdigit()) or tries > _HITS_PER_NEEDLE:
                return True
            at = text.find(spelling, at + 1)
    return False


def _is_read_whole(receipt: Receipt) -> bool:
    return len(receipt.text) <= (WHOLE if receipt.decoded.data is None else 10 * WHOLE)


def _lower(receipt: Receipt) -> str:
    return receipt.raw[: 10 * WHOLE].lower()


def _independent(receipt: Receipt, authored: str) -> str:
    text = without_gutter(receipt.text)
    for piece in authored.split("\n")[:20] if len(authored) < 2000 else ():
        # A message comes back inside a line, as a commit's does after its hash.
        text = text.replace(piece, " ") if piece.count(" ") > 2 and not receipt.edited else text
    return "\n".join(line for line in text.split("\n") if line.strip() not in authored)


def _around(text: str, at: int) -> tuple[int, int]:
    """The line at this place or, in a very long line, the record."""
    low, high = max(0, at - _WINDOW), min(len(text), at + _WINDOW)
    start, end = text.rfind("\n", low, at) + 1, text.find("\n", at, high)
    if not start and low:
        start = max(text.rfind("{", low, at), text.find(" ", low, at) if "{" not in text[low:at] else -1, low)
    if end < 0:
        end = high if high == len(text) else text.find("}", at, high) + 1 or max(text.rfind(" ", at, high), at + 1)
    return start, end


def _shows_source(receipt: Receipt) -> bool:
    if len(receipt.text) <= 400 or "\n" not in receipt.text or not SOURCE_FILE.search(receipt.args_text[:300]):
        return False
    lists = not receipt.command or any(
        step.program in ("cat", "sed", "head", "grep", "rg") for step in receipt.script.steps[:2]
    )
    return lists and not receipt.work and not receipt.runs_code


def _kind(receipt: Receipt) -> frozenset[str]:
    """What commands share whose fields may be compared: a check, or the programs run. All other tools are alike."""
    programs = frozenset(step.program for step in receipt.script.steps) - {"sleep", "cd", "echo"}
    return (receipt.checks or programs) if receipt.command else frozenset()
