"""Where in a text each piece that was read from it stands. Parsers keep no offsets, so the pieces are retraced."""

from __future__ import annotations

from itertools import islice
from typing import Literal

from harness.guards.vocabulary.patterns import regex

_NUMBER = regex(r"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_CONSTANTS = {"true": regex(r"[Tt]rue"), "false": regex(r"[Ff]alse"), "none": regex(r"null|None")}
_KEY_REACH = 400
"""A table's key stands only in its header, so a key is not looked for far ahead."""
_NUMBERS_AHEAD = 50

Kind = Literal["text", "line", "key", "number", "constant"]
"""A line is only entered, since the pieces that follow lie inside it."""


class Trail:
    """The pieces of one text, in the order in which they stand. Nothing is searched for until a place is asked."""

    __slots__ = ("_cursor", "_pieces", "_spans", "_text", "part")

    def __init__(self, text: str, part: Literal["text", "raw"]) -> None:
        self.part, self._text = part, text
        self._pieces: list[tuple[str, Kind]] = []
        self._spans: list[tuple[int, int] | None] = []
        self._cursor = 0

    def add(self, piece: str, kind: Kind = "text") -> int:
        self._pieces.append((piece, kind))
        return len(self._pieces) - 1

    def span(self, index: int) -> tuple[int, int] | None:
        """None where the text spells the piece otherwise, as a Python repr does a date."""
        for piece, kind in self._pieces[len(self._spans) : index + 1]:
            span = self._find(piece, kind)
            self._spans.append(span)
            if span:
                self._cursor = span[0] if kind == "line" else span[1]
        return self._spans[index]

    def _find(self, piece: str, kind: Kind) -> tuple[int, int] | None:
        text, cursor = self._text, self._cursor
        if kind == "number":
            ahead = islice(_NUMBER.finditer(text, cursor), _NUMBERS_AHEAD)
            return next((n.span() for n in ahead if n[0] == piece or float(n[0]) == float(piece)), None)
        if kind == "constant":
            found = _CONSTANTS[piece].search(text, cursor)
            return found.span() if found else None
        at = text.find(piece, cursor, cursor + len(piece) + _KEY_REACH if kind == "key" else None)
        return (at, at + len(piece)) if at >= 0 else None
