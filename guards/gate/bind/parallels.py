"""What the answer's other values say of one: a column holds one field, a line one record, and a cell one thing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from harness.guards.gate.bind.binding import Binder, Binding, Loss
from harness.guards.gate.derive.terms import is_number
from harness.guards.gate.read.amounts import target_of
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Line, Mood
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary.patterns import regex

_AFTER_TITLE = regex(r"[:(–—][ ~]*$")
_REFERS_BACK = regex(r"\b(?:the|those|these|all) +$")
_MAX_RECORDS = 40
_ROOT = 5
"""So many letters make "invitees" and "invited" one word."""


def misplaced(bound: Mapping[Mention, Cell], binder: Binder) -> Iterator[tuple[Mention, Binding]]:
    """The numbers that stand where the answer's own layout calls for another cell."""
    columns: dict[tuple[Line | None, tuple[str, ...], str], list[Mention]] = {}
    for mention in bound:
        if mention.clause.column:
            line = mention.clause.line
            columns.setdefault((line.parent, line.columns, mention.clause.column), []).append(mention)
    for mention, cell in bound.items():
        line = mention.clause.line
        if mention.mood != Mood.ASSERTED or target_of(mention).is_small or cell.row.sheet.is_source:
            continue
        column = columns.get((line.parent, line.columns, mention.clause.column), [])[:_MAX_RECORDS]
        peers = [bound[other] for other in column if other.clause.line is not line]
        is_told_twice = any(other is not mention and bound.get(other) is cell for other in binder.tellers(cell))
        rivals = [_in_line(mention, peers[0])] if _are_one_field(peers, 1 if is_told_twice else 2) else []
        if is_told_twice:
            if line.form in ("row", "item") and _is_listed_alike(mention, binder.tellers(cell)):
                rivals.append(_in_line(mention, cell))
            rivals += _under_label(mention, cell)
        for rival in filter(None, rivals):
            if is_number(rival) and not (rival.own or _may_be(mention, rival) or binder.is_told(rival)):
                yield mention, Binding(cell, rival, Loss.RECORD)
                break


def _is_listed_alike(mention: Mention, tellers: list[Mention]) -> bool:
    """The value stands right after its line's title, and on another line too."""
    is_first = mention.clause.line.form == "row" or _AFTER_TITLE.search(mention.before)
    return bool(is_first) and any(other.clause.line is not mention.clause.line for other in tellers)


def _may_be(mention: Mention, cell: Cell) -> bool:
    return target_of(mention).fits(cell) or target_of(mention).fits_shifted(cell)


def _are_one_field(cells: list[Cell], fewest: int) -> bool:
    """They are one field of as many records, none of which has the same value in another field."""
    if len({cell.row for cell in cells}) < max(fewest, len(cells)) or len({(c.row.sheet, c.name) for c in cells}) > 1:
        return False
    return all(sum(other.text == cell.text for other in cell.row.cells[:_MAX_RECORDS]) == 1 for cell in cells)


def _in_line(mention: Mention, like: Cell) -> Cell | None:
    """This field of the record that the rest of the line fits best."""
    field, line = like.row.sheet.fields[like.name], mention.clause.line
    if not 1 < len(field) <= _MAX_RECORDS:
        return None
    words = mention.context.tokens(line.start, line.end).difference(mention.value.keys)
    second, best = sorted(field, key=lambda cell: len(words & cell.row.tokens))[-2:]
    is_clear = len(words & best.row.tokens) > len(words & second.row.tokens)
    return best if is_clear and best.label == like.label else None


def _under_label(mention: Mention, cell: Cell) -> list[Cell]:
    """The fields of the same record that the claim's label names, where it does not name this one."""
    if not cell.label or not with_synonyms(cell.label).isdisjoint(mention.label):
        return []
    if _REFERS_BACK.search(mention.before):
        return []
    roots = {word[:_ROOT] for word in mention.label}
    named = (other for other in cell.row.cells[:_MAX_RECORDS] if other.label and other.is_labelled)
    return [other for other in named if {word[:_ROOT] for word in other.label} <= roots]
