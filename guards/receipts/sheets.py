"""A result flattened into records and cells, whatever its format."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Literal

from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.trail import Trail
from harness.guards.text.values import Value, name_tokens, tokens, units_named
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.quantities import NAMING
from harness.guards.vocabulary.units import UNITS, Unit
from harness.guards.vocabulary.words import split, stems

Tokens = frozenset[str]

_NOT_UNITS = frozenset(
    """
    day week month year hour minute second min x t d l w b g h mi ti gi ki pp bp kt mm ton
    """.split()
)
_MONTH = regex(r"20\d\d-(0[1-9]|1[0-2])")
_PERCENT = regex(r"%")
_OPENING = regex(r"[\W\d]*([^\W\d][^:|,(\t]{1,40}?)(?:[:|,(\t]|  | - | \d|$)")
_MAX_NAMES, _LONGEST_NAME = 30, 60


@dataclass(eq=False, slots=True)
class Row:
    """One record: a JSON object, a table row, a block of `key: value` lines, or a line of free text."""

    sheet: Sheet
    parent: Row | None
    kind: str = ""
    """What rows of one list share."""
    text: str = ""
    words: Tokens = frozenset()
    """Of the list that holds it."""
    parts: list[tuple[str, list[Value] | None]] = field(default_factory=list)
    """The texts that describe it, each with its values. Most rows are never asked for their tokens."""
    cells: list[Cell] = field(default_factory=list)
    children: list[Row] = field(default_factory=list)
    is_free_text: bool = False
    is_own: bool = False
    _tokens: Tokens | None = None
    _below: Tokens | None = None
    _names: list[Tokens] | None = None

    def add_row(self, kind: str, text: str = "", words: Tokens = frozenset()) -> Row:
        row = Row(self.sheet, self, kind, text, words)
        self.children.append(row)
        self.sheet.rows.append(row)
        return row

    @property
    def tokens(self) -> Tokens:
        if self._tokens is None:
            self._tokens = self.words.union(*(_tokens_of(text, values) for text, values in self.parts))
        return self._tokens

    @property
    def lineage(self) -> list[Row]:
        rows = [self]
        while rows[-1].parent:
            rows.append(rows[-1].parent)
        return rows

    @property
    def below(self) -> Tokens:
        """The tokens of this row and of all rows in it."""
        if self._below is None:
            self._below = self.tokens.union(*(child.below for child in self.children))
        return self._below

    @property
    def names(self) -> list[Tokens]:
        """What people may call it by: a short text or an identifier in it, a line's opening, or a call's argument."""
        if self._names is None:
            cells = self.cells[:_MAX_NAMES]
            texts = [cell.text for cell in cells if cell.value is None and cell.text not in ("true", "false", "none")]
            if self.parent is None:
                arguments = islice(leaves(self.sheet.receipt.args), _MAX_NAMES)
                texts += [
                    str(value) for _, value in arguments if type(value) is not float and len(str(value)) < _LONGEST_NAME
                ]
            elif self.is_free_text and (opening := _OPENING.match(self.text)):
                texts.append(opening[1])
            ids = (cell.value.keys[:1] for cell in cells if cell.value and _is_naming(cell))
            passed = ([token] for token in sorted(self.tokens) if token[0] == "=") if self.parent is None else ()
            self._names = [name for name in (*map(name_tokens, texts), *map(frozenset, (*ids, *passed))) if name]
        return self._names


@dataclass(eq=False, slots=True)
class Cell:
    row: Row
    name: str
    """Cells with the same name are the same field of different records."""
    label: Tokens
    text: str
    value: Value | None = None
    """None for plain words."""
    hint: Unit | None = None
    """The unit that the field's name implies."""
    own: bool = False
    """The agent wrote this, and a tool only handed it back."""
    noun: Tokens = frozenset()
    """In free text, the words that directly follow the value: "warnings" in "finished with 14 warnings"."""
    alias: str = ""
    """In free text, where `name` is the value's place in its line, this is the field as the words beside it name it."""
    piece: int = 0
    """Which piece of the sheet's trail holds it; below zero, of the wrapper's."""

    @property
    def receipt(self) -> Receipt:
        return self.row.sheet.receipt

    @property
    def span(self) -> tuple[int, int, Literal["text", "raw"]] | None:
        """Its exact place in the receipt."""
        sheet = self.row.sheet
        trail = sheet.trail if self.piece >= 0 else sheet.wrapper_trail
        found = trail.span(self.piece if self.piece >= 0 else ~self.piece)
        if found and self.value and self.value.end:
            found = found[0] + self.value.start, found[0] + self.value.end
        return found and (*found, trail.part)

    @property
    def key(self) -> str:
        """The field's own name, without those of the records around it."""
        return self.name.rpartition("/")[2]

    @property
    def is_number(self) -> bool:
        return bool(self.value and self.value.amounts)

    @property
    def number(self) -> float:
        assert self.value, "only number cells are asked"
        return self.value.amounts[0].value

    @property
    def is_labelled(self) -> bool:
        """A long line of prose has words beside its values, but they are no labels to rely on."""
        line = self.row.text
        return not self.row.is_free_text or len(line) < 130 or any(key + self.text in line for key in ("=", ": ", "\t"))

    @property
    def excerpt(self) -> str:
        if self.row.text:
            start = max(0, self.row.text.find(self.text) - 100)
            return self.row.text[start : start + 200].strip()
        first = self.row.cells[0]
        own = f"{self.key.partition('~')[0]}: {self.text}".removeprefix(": ")
        return own[:200] if first is self else f"{own[:140]} ({first.text[:60]})"


@dataclass(eq=False)
class Sheet:
    receipt: Receipt
    is_source: bool = False
    """Program text: it shows that a value exists, but has no records to bind to."""
    is_partial: bool = False
    """Only the lines of a long result that bear on one answer."""
    rows: list[Row] = field(default_factory=list)
    fields: dict[str, list[Cell]] = field(default_factory=dict)
    numbers: list[Cell] = field(default_factory=list)
    times: list[Cell] = field(default_factory=list)
    names: list[Cell] = field(default_factory=list)
    """Identifiers, paths and plain words."""
    lists: list[tuple[Row, Tokens, int]] = field(default_factory=list)
    """Each list's holder, label and length."""
    size_unit: Unit | None = None

    @cached_property
    def trail(self) -> Trail:
        return Trail(self.receipt.text, "text")

    @cached_property
    def wrapper_trail(self) -> Trail:
        return Trail(self.receipt.raw, "raw")

    @cached_property
    def by_size(self) -> dict[float, list[Cell]]:
        found: dict[float, list[Cell]] = {}
        for cell in self.numbers:
            found.setdefault(abs(cell.number), []).append(cell)
        return found

    def add(self, cell: Cell) -> None:
        cell.row.cells.append(cell)
        self.fields.setdefault(cell.name, []).append(cell)
        if cell.alias:
            self.fields.setdefault(cell.alias, []).append(cell)
        shape = cell.value and cell.value.shape
        (self.numbers if shape == "number" else self.times if shape == "time" else self.names).append(cell)


def _tokens_of(text: str, values: list[Value] | None) -> Tokens:
    month = _MONTH.fullmatch(text)
    return tokens(text, values) | stems(ENGLISH.months.split()[int(month[1]) - 1]) if month else tokens(text, values)


def _is_naming(cell: Cell) -> bool:
    assert cell.value
    return cell.value.shape in ("id", "path") or (cell.is_number and not NAMING.isdisjoint(cell.label))


@lru_cache(maxsize=4096)
def unit_in_name(name: str) -> Unit | None:
    """`p95_ms`, `Size (MB)` and `Use%` name their unit; `requests_per_second` does not."""
    if _PERCENT.search(name):
        return UNITS["%"]
    words = split(name)
    words = words[: words.index("per")] if "per" in words else words
    if len(words) > 1 and words[-1] in ("c", "f", "min", "h", "w", "l"):
        return units_named(words[-1])[0]
    return next((UNITS[word] for word in reversed(words) if word in UNITS and word not in _NOT_UNITS), None)
