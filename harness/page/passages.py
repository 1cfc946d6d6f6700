"""Cuts a text into pieces at the edges of its marks, and shortens a long one around them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

Span = tuple[int, int]

_AROUND = 300
"""How much of a long text is kept on each side of a mark."""
_SHORTEST_GAP = 40


class Mark(NamedTuple):
    start: int
    end: int
    owner: str
    """The claim or the ending that it belongs to."""


class Piece(NamedTuple):
    text: str
    owners: tuple[str, ...] = ()
    """Of the marks that cover it, in the order in which the marks were given."""
    ending: tuple[str, ...] = ()
    left_out: int = 0
    """How many characters are missing here."""


def pieces(text: str, limit: int, marks: Sequence[Mark] = ()) -> list[Piece]:
    """Marks may overlap. Past `limit`, what is kept is the two ends of the text and the edges of each mark."""
    marks = [mark for mark in marks if 0 <= mark.start < mark.end <= len(text)]
    opening: defaultdict[int, list[int]] = defaultdict(list)
    for number, mark in enumerate(marks):
        opening[mark.start].append(number)
    edges = {edge for mark in marks for edge in (mark.start, mark.end)}
    gaps = dict(_gaps(len(text), limit, edges))
    found: list[Piece] = []
    covering: list[int] = []
    for start, end in pairwise(sorted({0, len(text), *edges, *gaps, *gaps.values()})):
        covering = sorted(number for number in (*covering, *opening[start]) if marks[number].end > start)
        if start in gaps:
            found.append(Piece("", left_out=end - start))
        else:
            ending = tuple(marks[number].owner for number in covering if marks[number].end == end)
            found.append(Piece(text[start:end], tuple(marks[number].owner for number in covering), ending))
    return found


def _gaps(length: int, limit: int, edges: Iterable[int]) -> Iterable[Span]:
    if length <= limit:
        return []
    kept = [(0, limit // 2), (length - limit // 2, length), *((edge - _AROUND, edge + _AROUND) for edge in edges)]
    gaps, reached = [], 0
    for start, end in sorted(kept):
        if reached + _SHORTEST_GAP < start:
            gaps.append((reached, start))
        reached = max(reached, end)
    return gaps
