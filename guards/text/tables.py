"""Recognise tables in text: Markdown, CSV, tab-separated, or aligned with spaces as commands print them."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Sequence

from harness.guards.vocabulary.patterns import regex

Splitter = Callable[[str], list[tuple[str, str]] | None]
"""Turns a line into (column, text) pairs, or None when the table has ended."""

RULE = regex(r"[\s|+:=─━┼┬┴├┤┌┐└┘╭╮╰╯-]{3,}$")
_NUMBER_FIELD = regex(r"(?:^|[\s,;|])[-+$]?\d[\d.,:]*%?(?:$|[\s,;|])")
_NO_TITLE = regex(r"[0-9a-f]{12}|#[0-9a-f]{6}|://|(?:^|\s)/\w|\w\.[a-z]{2,4}(?:\s|$)|[{}]")
_PERIODS = regex(r"\b(?:19|20)\d\d(?:-\d\d){0,2}\b")
_TITLES = regex(r"(?:\s*+[#%(]?[^\W\d][\w%/().@#+-]{0,30}+|\s++[#%\d]\S{0,9}+)++\s*")
_MAY_BE_HEADER = regex(r"[|│┃\t,;]|\S  +\S")
_WIDE_FIELD = regex(r"\S+(?: \S+)*")
_FIELD = regex(r"\S+")
_BARS = regex(r"[|│┃]")
_MAX_COLUMNS = 200


def table_at(lines: Sequence[str], index: int) -> Splitter | None:
    """A splitter for the rows below, if `lines[index]` is a table's header."""
    header = lines[index]
    if not (_MAY_BE_HEADER.search(header) or header.isupper() or RULE.match("".join(lines[index + 1 : index + 2]))):
        return None
    below = next((line for line in lines[index + 1 : index + 3] if line.strip() and not RULE.match(line)), "")
    if (
        not below.strip()
        or len(header) > 2000
        or _NUMBER_FIELD.search(_PERIODS.sub("", header))
        or _NO_TITLE.search(header)
    ):
        return None
    for split in () if not lines[index + 1].strip() else _SPLITS:
        columns = split(header)
        if 1 < len(columns) <= _MAX_COLUMNS and len(split(below)) == len(columns):
            is_prose = any(len(column) > 40 or column.count(" ") > 4 for column in columns) or ": " in header
            if not is_prose and (", " not in header or _NUMBER_FIELD.search(below)):
                return _delimited(columns, split)
    if ":" in header or not 1 < len(header.split()) <= 30 or len(below.split()) < 2 or not _TITLES.fullmatch(header):
        return None
    return _aligned(header) if header.isupper() or RULE.match(lines[index + 1]) or _lines_up(header, below) else None


def _lines_up(header: str, below: str) -> bool:
    titles = list(_WIDE_FIELD.finditer(header))
    edges = {edge for field in _FIELD.finditer(below) for edge in field.span()}
    return len(titles) > 1 and 2 * sum(title.start() in edges or title.end() in edges for title in titles) > len(titles)


def _by_bars(line: str) -> list[str]:
    return _BARS.split(line.strip().strip("|│┃"))


def _by(delimiter: str) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        if '"' not in line or delimiter not in line:
            return line.split(delimiter)
        try:
            return next(csv.reader([line], delimiter=delimiter))
        except csv.Error:
            return []

    return split


_SPLITS = (_by_bars, _by("\t"), _by(";"), _by(","))


def _delimited(columns: list[str], split: Callable[[str], list[str]]) -> Splitter:
    def row(line: str) -> list[tuple[str, str]] | None:
        fields = split(line)
        return (
            [(c.strip(), f.strip()) for c, f in zip(columns, fields, strict=True)]
            if len(fields) == len(columns)
            else None
        )

    return row


def _aligned(header: str) -> Splitter:
    narrow, wide = list(_FIELD.finditer(header)), list(_WIDE_FIELD.finditer(header))

    def row(line: str) -> list[tuple[str, str]] | None:
        fields, wide_fields = list(_FIELD.finditer(line)), list(_WIDE_FIELD.finditer(line))
        if len(fields) < 2 or (len(wide_fields) == 1 and ": " in line):
            return None
        if len(wide) > 1 and len(wide_fields) == len(wide) and len(fields) != len(narrow):
            return [(column[0], field[0]) for column, field in zip(wide, wide_fields, strict=True)]
        if len(fields) == len(narrow):
            return [(column[0], field[0]) for column, field in zip(narrow, fields, strict=True)]
        if len(fields) < 2 or len(fields) > _MAX_COLUMNS or (len(wide_fields) < 2 and len(fields) < len(narrow)):
            return None
        texts: dict[int, list[str]] = {}
        for field in fields:
            texts.setdefault(_column_of(field, narrow), []).append(field[0])
        return [(narrow[place][0] if place >= 0 else "", " ".join(parts)) for place, parts in texts.items()]

    return row


def _column_of(field: re.Match[str], columns: list[re.Match[str]]) -> int:
    """The column that the field overlaps most, else the one that starts before it; -1 for a row's own title."""
    overlaps = [min(field.end(), column.end()) - max(field.start(), column.start()) for column in columns]
    if max(overlaps) > 0:
        return overlaps.index(max(overlaps))
    return sum(column.start() <= field.start() for column in columns) - 1
