"""Turn a receipt's JSON, tables, `key: value` lines and free text into a sheet."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any

from harness.guards.receipts.decoding import EXIT_KEYS, MAX_DEPTH, as_text, parse
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Row, Sheet, Tokens, unit_in_name
from harness.guards.receipts.trail import Kind
from harness.guards.text.labels import label_of
from harness.guards.text.moments import Moment, from_number
from harness.guards.text.tables import RULE, Splitter, table_at
from harness.guards.text.values import Amount, Value, name_tokens, scan, units_named
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import IMPLIED_BY_COMMAND, UNITS
from harness.guards.vocabulary.words import stems

GUTTER = regex(r"^ *(\d{1,7})(?:→|\t|[:-](?!\d)|\|(?![^|\n]*\|))", re.MULTILINE)

_KEYED = regex(r"[\s*•-]*\"?([^\W\d][\w .()/%-]{0,40}?)[\"*]* *(?::\**\s+|= ?)(\S.*)")
_ANOTHER_KEY = regex(r"[ ,][\w\"]+(?:=|: )")
_NUMBERED = regex(r" \d+$")
_SEVERAL = regex(r"\d [a-z][a-z ]*, \d")
_SENTENCE_END = regex(r"(?<=[a-z\d%).][a-z\d%)]{2}[.!?]) +(?=[A-Z])")
_NOTABLE = regex(r"[\d/@]|\.[A-Za-z]")
_POSITION = regex(r"\.[a-z]{1,4}[:(-](?:\d+[:,])?$")
"""Before a line or column number, which supports only a claim about lines."""
_LINE_AND_COLUMN = regex(r"\d+:\d+\s+(?=error|warning)")
_KEY_BEFORE = regex(r"([A-Za-z\d]+_\w+)\"?[ :=]+$")
_SPANS = stems("duration elapsed lag uptime runtime took wall")
_NOUN = regex(r" ([A-Za-z]+(?: (?:passed|failed|skipped))?)")
_NEXT_ELEMENT = regex(r"><(?!/|t[dh])")
_DECIMAL_FIELD = regex(r"[-+]?\d[\d. ]*,\d\d?(?: ?\D{1,3})?")
_COMPACT_CLOCK = regex(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)(?:\d{2,4})?")
_DIGITS = regex(r"\d")
_LIST_ITEM = regex(r"( *)- (?=\S+:(?: |$))")
_SMALLEST_STAMP = 1e7
"""No smaller number spells a date."""
_SHORT = 60
"""A longer string is text to be read, not a field's value."""


def flatten(receipt: Receipt, authored: str, *, excerpt: str | None = None, is_source: bool = False) -> Sheet:
    """`authored` is text of the agent's own that the result may be handing back."""
    sheet = Sheet(receipt, is_source, is_partial=excerpt is not None)
    command = receipt.command or ""
    sheet.size_unit = next((unit for pattern, unit in IMPLIED_BY_COMMAND if pattern.search(command)), None)
    root = Row(sheet, None, parts=[(receipt.args_text[:400], None)])
    sheet.rows.append(root)
    reader = _Reader(sheet, authored, in_wrapper=True)
    for envelope in receipt.decoded.envelopes:
        reader.data(envelope, root, "", frozenset(), 0)
    if receipt.result.exit_code is not None:
        reader.exit_code(receipt.result.exit_code, root)
    reader = _Reader(sheet, authored)
    if excerpt is None and receipt.decoded.data is not None:
        reader.data(receipt.decoded.data, root, "", frozenset(), 0)
    else:
        reader.text(receipt.text if excerpt is None else excerpt, root, "", frozenset(), 0)
    return sheet


def has_gutter(text: str) -> bool:
    first = [int(line[1]) for line in GUTTER.finditer(text, 0, 1500)][:3]
    return (len(first) > 1 and first == list(range(first[0], first[0] + len(first)))) or (
        bool(first) and "→" in text[:12]
    )


def without_gutter(text: str) -> str:
    return GUTTER.sub("", text) if has_gutter(text) else text


class _Reader:
    def __init__(self, sheet: Sheet, authored: str, in_wrapper: bool = False) -> None:
        self.sheet = sheet
        self.authored = authored
        self._in_wrapper = in_wrapper
        self._trail = sheet.wrapper_trail if in_wrapper else sheet.trail
        self._piece = 0

    def _reach(self, piece: str, kind: Kind = "text") -> None:
        index = self._trail.add(piece, kind)
        self._piece = ~index if self._in_wrapper else index

    def _add(self, cell: Cell) -> None:
        cell.piece = self._piece
        self.sheet.add(cell)

    def exit_code(self, code: int, root: Row) -> None:
        field = next((cell for cell in root.cells if cell.key in EXIT_KEYS), None)
        if field is None:
            self._reach("xit", "line")
        self._number(code, root, "exit code", stems("exit code status return"))
        if field:
            root.cells[-1].piece = field.piece

    def data(self, data: Any, row: Row, name: str, label: Tokens, depth: int) -> None:
        if isinstance(data, str):
            self._string(data, row, name, label, depth)
        elif isinstance(data, bool) or data is None:
            self._reach(str(data).lower(), "constant")
            self._add(Cell(row, name, label, str(data).lower(), own=self._is_own(name.rpartition("/")[2])))
        elif isinstance(data, int | float):
            self._number(data, row, name, label)
        elif depth > MAX_DEPTH:
            self._free_line(as_text(data), row, name, label)
        elif isinstance(data, list):
            self._list(data, row, name, label, depth)
        elif isinstance(data, dict):
            self._record(data, row, name, label, depth)

    def _list(self, items: list[Any], row: Row, name: str, label: Tokens, depth: int) -> None:
        self.sheet.lists.append((row, label, len(items)))
        if (
            len(items) > 1
            and _is_header(items[0])
            and all(isinstance(i, list) and len(i) == len(items[0]) for i in items)
        ):
            items = [dict(zip(items[0], item, strict=True)) for item in items[1:]]
            self.sheet.lists.append((row, label, len(items)))
        for item in items:
            if isinstance(item, dict | list):
                self.data(item, row.add_row(name, words=label), f"{name}/", frozenset(), depth + 1)
            else:
                self.data(item, row, name, label, depth + 1)

    def _record(self, record: dict[str, Any], row: Row, name: str, label: Tokens, depth: int) -> None:
        columns, rows = record.get("columns", record.get("headers")), record.get("rows", record.get("data"))
        if _is_header(columns) and isinstance(rows, list):
            record = {**record, "columns": None, "headers": None, "data": None, "rows": [columns, *rows]}
        inner = list(record.values())
        if len(inner) > 1 and not self._in_wrapper and _is_filed_by_name(record):
            self.sheet.lists.append((row, label, len(inner)))
            for key, value in record.items():
                child = row.add_row(name, words=label)
                self._string(key, child, f"{name}/*", label, depth + 1)
                own_label = frozenset() if isinstance(value, dict) else label
                self.data(value, child, f"{name}/", own_label, depth + 1)
            return
        first = len(row.cells)
        for key, value in record.items():
            if _NOTABLE.search(key):
                self._string(key, row, f"{name}/*", label, depth + 1, names_row=False)
            elif self._in_wrapper:
                self._reach(f'"{key}"')
            else:
                self._reach(key, "key")
            self.data(value, row, f"{name}/{key}", label | name_tokens(key), depth + 1)
        unit = record.get("unit", record.get("units"))
        if isinstance(unit, str) and (named := units_named(unit)):
            for cell in row.cells[first:]:
                cell.hint = cell.hint or named[0]

    def _number(self, number: float, row: Row, name: str, label: Tokens) -> None:
        text = str(number) if abs(number) < 1e300 else ""
        own = self._is_own(text)
        self._reach(text or "0", "number")
        if not text or (isinstance(number, int) and len(text) > 14):
            value = Value("id", text, 0, 0)
        else:
            value = Value("number", text, 0, 0, (Amount(number, 0.0),))
        row.parts.append(("", [value]))
        self._add(Cell(row, name, label, text, value, unit_in_name(name.rpartition("/")[2]), own))
        if text and number > _SMALLEST_STAMP:
            self._epoch(number, row, name, label, text, own)

    def _epoch(
        self, number: float, row: Row, name: str, label: Tokens, text: str, own: bool, span: tuple[int, int] = (0, 0)
    ) -> None:
        if moment := from_number(number):
            self._add(Cell(row, f"{name}@", label, text, Value("time", text, *span, moments=(moment,)), own=own))

    def _duration(self, text: str, clock: Value, row: Row, name: str, label: Tokens, own: bool) -> None:
        """00:03:27.5 and "01:24 min" are spans as well as times of day."""
        spelled = clock.text
        if spelled.count(":") == 1 and (
            text.startswith(" min", clock.end) or text.endswith((" in ", " took "), 0, clock.start)
        ):
            spelled = f"00:{spelled}"
        elif spelled.count(":") != 2 or clock.moments[0].day or clock.moments[0].zone:
            return
        if spelled.startswith(("0:", "00:")) or not label.isdisjoint(_SPANS):
            hours, minutes, seconds = spelled.replace(",", ".").split(":")
            span = Amount(int(hours) * 3600 + int(minutes) * 60 + float(seconds), 0, UNITS["s"])
            value = Value("number", spelled, clock.start, clock.end, (span,))
            self._add(Cell(row, f"{name}@", label, spelled, value, own=own))

    def _string(self, text: str, row: Row, name: str, label: Tokens, depth: int, names_row: bool = True) -> None:
        if len(text) > _SHORT or "\n" in text:
            if depth < MAX_DEPTH and (inner := parse(text)) is not None:
                self.data(inner, row, name, label, depth + 1)
            else:
                self.text(text, row, name, label, depth + 1)
            return
        self._reach(text, "text" if names_row else "key")
        values, is_words = _short_string(text)
        own = bool(self.authored) and self._is_own(text)
        if names_row:
            row.parts.append((text, values))
        if is_words:
            self._add(Cell(row, name, label, text, None, None, own))
        if values:
            self._values(text, values, row, name, label, own)
            if "time" in name[-16:].lower() and (clock := _COMPACT_CLOCK.fullmatch(text)):
                moment = Moment(minutes=int(clock[1]) * 60 + int(clock[2]), second=int(clock[3]))
                value = Value("time", text, 0, len(text), moments=(moment,), is_clock=True)
                self._add(Cell(row, f"{name}@", label, text, value, own=own))

    def text(self, text: str, parent: Row, name: str, label: Tokens, depth: int) -> None:
        text = _NEXT_ELEMENT.sub(">\n<", text) if text[:1] == "<" else without_gutter(text)
        self._lines(text.replace("\r", "\n").split("\n"), parent, name, label, depth)

    def _lines(
        self, lines: list[str], parent: Row, name: str, label: Tokens, depth: int, is_item: bool = False
    ) -> None:
        """The fields of an item of a YAML list all belong to `parent`."""
        table: Splitter | None = None
        record: Row | None = None
        keys: set[str] = set()
        section, header, resume = parent, -2, 0
        for index, line in enumerate(lines):
            if index < resume:
                continue
            bare = line.strip()
            if not bare or RULE.match(line):
                record, table = None, table if bare or index == header + 1 else None
            elif self.sheet.is_source:
                self._free_line(bare, parent, name, label)
            elif bare[0] == "-" and depth < MAX_DEPTH and (item := _item_at(lines, index)):
                record, resume = None, index + len(item)
                self._lines(item, section.add_row(f"{name}/record"), f"{name}/", label, depth + 1, is_item=True)
            elif is_item and not line[0].isspace() and (keyed := _KEYED.fullmatch(line)):
                self._reach(bare, "line")
                self._field(keyed, section := parent, name, label, depth)
            elif table and (pairs := table(line)):
                self._reach(bare, "line")
                row = section.add_row(f"{name}/table", bare)
                for column, field in pairs:
                    self._string(field, row, f"{name}/{column}", label | name_tokens(column), depth + 1)
            elif bare[0] == "{" and depth < MAX_DEPTH and (inner := parse(bare.rstrip(","))) is not None:
                self._reach(bare, "line")
                self.data(inner, section.add_row(f"{name}/lines", bare), f"{name}/", label, depth + 1)
            elif index + 1 < len(lines) and (table := table_at(lines, index)):
                record, header = None, index
                self._reach(bare)
                self._values(bare, scan(bare), section, f"{name}/*", label, self._is_own(bare))
            elif keyed := _field_line(line):
                key = keyed[1]
                if record is None or key in keys:
                    record, keys = section.add_row(f"{name}/record"), set()
                keys.add(key)
                self._reach(bare, "line")
                self._field(keyed, record, name, label, depth)
            elif _is_title(lines, index):
                record, section = None, self._free_line(bare, parent, name, label)
            else:
                record = None
                for sentence in _SENTENCE_END.split(bare) if len(bare) > 100 else (bare,):
                    self._free_line(sentence, section, name, label)

    def _field(self, keyed: re.Match[str], record: Row, name: str, label: Tokens, depth: int) -> None:
        key = keyed[1]
        if _NOTABLE.search(key):
            self._string(key, record, f"{name}/*", label, depth + 1, names_row=False)
        else:
            self._reach(key, "key")
        first = len(record.cells)
        self._string(keyed[2].strip('", \r'), record, f"{name}/{key}", label | name_tokens(key), depth + 1)
        for cell in record.cells[first:] if self.authored else ():
            cell.own = self._is_own(keyed[0].strip()) or self._is_literal(cell.text)

    def _free_line(self, line: str, parent: Row, name: str, label: Tokens) -> Row:
        if place := _LINE_AND_COLUMN.match(line):
            line = line[place.end() :]
        self._reach(line)
        row = parent.add_row(f"{name}/line", line)
        values = scan(line) if _NOTABLE.search(line) else []
        row.parts.append((line, values))
        row.is_free_text, row.is_own = True, self._is_own(line)
        self._values(line, values, row, name, label, row.is_own, by_place=True)
        return row

    def _values(
        self, text: str, values: list[Value], row: Row, name: str, label: Tokens, own: bool, by_place: bool = False
    ) -> None:
        hint = unit_in_name(name.rpartition("/")[2])
        if len(values) == 1 and len(values[0].text) == len(text) and values[0].shape in ("id", "path") and not by_place:
            self._add(Cell(row, name, label, text, values[0], hint, own))
            return
        _join_dates_and_clocks(values)
        is_tally = len(values) == 2 and values[0].start == 0 and values[1].end == len(text) and " " not in text
        for index, value in enumerate(values):
            if (
                value.shape == "number"
                and _POSITION.search(text, max(0, value.start - 16), value.start)
                and not is_tally
            ):
                continue
            words = label_of(text, values, index) if len(value.text) < len(text) else frozenset()
            field = f"{name}~{index}" if index else name
            cell = Cell(row, field, label | words, value.text, value, hint, own or self._is_literal(value.text))
            if by_place:
                # Lines of one listing put the same field in the same place.
                cell.name = f"{name}/{value.shape} {index} of {len(values)}"
                cell.alias = f"{name}/{value.shape} {' '.join(sorted(words))}" if words else ""
            if words and (noun := _NOUN.match(text, value.end)):
                cell.noun = stems(noun[1]) & words
            if words and (key := _KEY_BEFORE.search(text, max(0, value.start - 30), value.start)):
                cell.hint = unit_in_name(key[1])
            self._add(cell)
            if value.is_clock and value.text[-1].isdigit():
                self._duration(text, value, row, cell.name, cell.label, own)
            elif value.amounts and value.amounts[0].value > _SMALLEST_STAMP:
                self._epoch(
                    value.amounts[0].value, row, cell.name, cell.label, value.text, own, (value.start, value.end)
                )

    def _is_literal(self, text: str) -> bool:
        """A precise number that stands in the code that this very call ran, or in the note that it took."""
        receipt = self.sheet.receipt
        is_precise = bool(self.authored) and text[:1].isdigit() and len(text.rstrip("0")) > 2
        is_authored = is_precise and (receipt.runs_code or "not" in receipt.verbs)
        return is_authored and text in receipt.args_text and self._is_own(text)

    def _is_own(self, text: str) -> bool:
        if not self.authored:
            return False
        at = self.authored.find(text)
        while at >= 0 and text[:1].isdigit():
            if not (self.authored[at - 1 : at].isdigit() or self.authored[at + len(text) :][:1].isdigit()):
                return True
            at = self.authored.find(text, at + 1)
        return at >= 0


@lru_cache(maxsize=2048)
def _short_string(text: str) -> tuple[list[Value], bool]:
    """Its values, and whether it is more than just values. The same strings recur throughout a list."""
    values = scan(text, bool(_DECIMAL_FIELD.fullmatch(text))) if _NOTABLE.search(text) else []
    is_value = bool(values) and values[0].start == 0 and values[-1].end >= len(text) - 1 and len(values) < 3
    return values, not is_value


def _is_filed_by_name(record: dict[str, Any]) -> bool:
    """Like records under their names, or like values, as in `{"Blue Inn": "from 120", "Old Mill": "from 95"}`."""
    first = next(iter(record.values()))
    if isinstance(first, dict):
        return all(isinstance(value, dict) and value.keys() == first.keys() for value in record.values())
    if not all(key[:1].isupper() and isinstance(value, str | float) for key, value in record.items()):
        return False
    return len({_DIGITS.sub("", str(value))[:8] for value in record.values()}) == 1 and any(" " in k for k in record)


def _item_at(lines: list[str], index: int) -> list[str]:
    """The lines of the YAML record that opens here with a dash, without their indent."""
    opening = _LIST_ITEM.match(lines[index])
    if opening is None:
        return []
    width = opening.end()
    below = (lines[at] for at in range(index + 1, len(lines)))
    inside = [line[width:] for line in takewhile(lambda line: not line[:width].strip(), below)]
    return [lines[index][width:], *inside] if any(line[:1].isalpha() for line in inside) else []


def _field_line(line: str) -> re.Match[str] | None:
    """A `key: value` line that holds one field, and is not a line of a log."""
    keyed = _KEYED.fullmatch(line)
    if keyed is None or len(keyed[2]) > _SHORT or "\t" in keyed[2].strip() or _NUMBERED.search(keyed[1]):
        return None
    return None if _ANOTHER_KEY.search(keyed[2]) or _SEVERAL.search(keyed[2]) else keyed


def _join_dates_and_clocks(values: list[Value]) -> None:
    """A conversion between zones needs both parts, so each learns the whole moment."""
    for date, clock in pairwise(values):
        is_pair = date.moments and clock.moments and clock.start - date.end < 5
        if is_pair and date.moments[0].day and not clock.moments[0].day:
            date.moments = clock.moments = tuple(day.at(clock.moments[0]) for day in date.moments)


def _is_header(row: object) -> bool:
    return isinstance(row, list) and len(row) > 1 and all(isinstance(c, str) and not c[:1].isdigit() for c in row)


def _is_title(lines: list[str], index: int) -> bool:
    """Whether the line says what the lines after it are about."""
    line, below = lines[index], lines[index + 1] if index + 1 < len(lines) else ""
    bare = line.strip()
    if len(bare) > 120 or not below.strip():
        return bare.startswith("#") and len(bare) <= 120
    if bare.startswith(("#", "==", "--- ", "commit ")) or (bare[0] == "[" and bare[-1] == "]"):
        return True
    if not line[0].isspace() and below[0].isspace():
        return True
    opens_paragraph = not index or not lines[index - 1].strip()
    is_record_below = bool(_KEYED.fullmatch(below)) or (
        index + 2 < len(lines) and table_at(lines, index + 1) is not None
    )
    return is_record_below and (opens_paragraph or " " not in bare or bare.endswith(":"))
