"""Stage three: bind a value to one cell. It is not bound where another cell fits the claim's words strictly better."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harness.guards.gate import cues
from harness.guards.gate.amounts import SMALL
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.mentions import HEADINGS, LABEL, LINE, PARENT, PHRASE, QUESTION, SENTENCE, Mention, Tokens
from harness.guards.gate.sheets import Cell, Row
from harness.guards.words import vocabulary

_MAX_MATCHES = 40
_MAX_RIVALS = 2000
_TOO_COMMON = frozenset(f"#{number}" for number in range(SMALL + 1)) | vocabulary("id number value name result data")


@dataclass(frozen=True)
class Binding:
    cell: Cell
    rival: Cell | None = None
    """The cell that the claim's words point at instead."""
    superseded: bool = False
    """The rival is the same thing, seen later."""


class Binder:
    def __init__(self, evidence: Evidence, mentions: Sequence[Mention]) -> None:
        self._evidence = evidence
        self._told: dict[str, list[Mention]] = {}
        for mention in mentions:
            for key in mention.value.keys:
                self._told.setdefault(key, []).append(mention)

    def bind(
        self, mention: Mention, matches: Iterable[Cell], differs: Callable[[Cell], bool], labelled: Callable[[], list[Cell]]
    ) -> Binding | None:
        """The first match that no rival beats, else the best match with its rival.

        `differs` tells whether a cell holds another value of the claim's kind; `labelled` lists such cells
        that carry the claim's label.
        """
        beaten: Binding | None = None
        for cell in sorted(matches, key=lambda cell: -fit(mention, cell))[:_MAX_MATCHES]:
            binding = self._contest(mention, cell, differs, labelled)
            if binding.rival is None:
                return binding
            beaten = beaten or binding
        return beaten

    def is_told(self, cell: Cell) -> bool:
        """Whether the answer gives this cell's value somewhere."""
        return any(key in self._told for key in _keys(cell))

    def _contest(
        self, mention: Mention, cell: Cell, differs: Callable[[Cell], bool], labelled: Callable[[], list[Cell]]
    ) -> Binding:
        if not cell.row.sheet.is_source:
            for count, rival in enumerate(self._evidence.same_field(cell)):
                if count > _MAX_RIVALS:
                    break
                if rival.row is cell.row or rival.own or not differs(rival):
                    continue
                if _same_thing_later(cell, rival):
                    if not self.is_told(rival) and not _told_as_earlier(mention):
                        return Binding(cell, rival, superseded=True)
                elif self._is_other_record(mention, cell, rival):
                    return Binding(cell, rival)
        for rival in labelled() if mention.label else ():
            if rival.name != cell.name or rival.label != cell.label:
                if self._is_other_field(mention, cell, rival):
                    return Binding(cell, rival)
        return Binding(cell)

    def _is_other_record(self, mention: Mention, cell: Cell, rival: Cell) -> bool:
        """The same field of another record, which the answer names while it does not name this one."""
        ours, theirs = _branches(cell.row, rival.row)
        skip = _TOO_COMMON.union(_keys(cell), _keys(rival))
        attack = (_identity(rival.row, theirs) | rival.label) - ours.below - cell.label - skip
        defence = (ours.below | cell.label) - theirs.below - rival.label - skip
        if cell.row.is_free_text and not _same_layout(cell, rival):
            return False
        for level in range(LABEL, QUESTION + 1):
            ring = mention.ring(level)
            if not ring.isdisjoint(defence):
                return False
            if hits := ring & attack:
                if level > SENTENCE and not any(map(_is_name, hits)) and (level > PARENT or cell.row.is_free_text):
                    continue
                later = (mention.ring(outer) & defence for outer in range(level + 1, max(level, PARENT) + 1))
                if not any(map(_is_identifier, hits)) and any(_is_identifier(token) for ring in later for token in ring):
                    return False
                return not self._is_taken(mention, rival, hits, level)
        return False

    def _is_other_field(self, mention: Mention, cell: Cell, rival: Cell) -> bool:
        """Another field, which carries the claim's label where this one does not, of a record that fits as well."""
        label = mention.label - _TOO_COMMON
        ours, theirs = with_synonyms(cell.label), rival.label
        level, hits = LABEL, label & theirs - ours - cell.row.tokens
        if label & ours - with_synonyms(theirs) or label & cell.label - theirs:
            return False
        if not hits and rival.row is cell.row and label & theirs & cell.label:
            # "Seats: 5" under a "Business" heading: the label fits both, and the context tells them apart.
            for level in range(PHRASE, HEADINGS + 1):
                ring = mention.ring(level)
                if not ring.isdisjoint(cell.label - theirs):
                    return False
                if hits := ring & theirs - ours - _TOO_COMMON:
                    break
        if not hits:
            return False
        if rival.row is not cell.row:
            seen = rival.label.union(rival.row.below, *(row.tokens for row in rival.row.lineage))
            known = cell.label.union(*(row.tokens for row in cell.row.lineage)) - seen - _TOO_COMMON
            if any(not mention.ring(near).isdisjoint(known) for near in range(LABEL, LINE + 1)):
                return False
            if rival.row.sheet is not cell.row.sheet and label & ours:
                return False
        return not self._is_taken(mention, rival, hits, level)

    def _is_taken(self, mention: Mention, rival: Cell, hits: Tokens, level: int) -> bool:
        """Whether those words are there for the rival's own value, which the answer gives too."""
        for other in (other for key in _keys(rival) for other in self._told.get(key, ())[:20]):
            if other is not mention and any(hits & other.ring(near) for near in range(LABEL, max(level, PHRASE) + 1)):
                if level > LABEL or hits & other.label or hits & other.ring(PHRASE) - mention.label:
                    return True
        return False


def fit(mention: Mention, cell: Cell) -> int:
    """How much of the claim's context the cell has; nearer words count for more."""
    known = cell.label.union(*(row.tokens for row in cell.row.lineage)) - _TOO_COMMON
    near = sum((PARENT + 1 - level) * len(mention.ring(level) & known) for level in range(LABEL, PARENT + 1))
    return near + 6 * len(mention.label & with_synonyms(cell.label))


def _keys(cell: Cell) -> list[str]:
    return cell.value.keys if cell.value else []


def _is_identifier(token: str) -> bool:
    return token[0] == "="


def _is_name(token: str) -> bool:
    return token[0] == "=" or (token[0] == "d" and token[1:2].isdigit())


def _branches(one: Row, other: Row) -> tuple[Row, Row]:
    """For each row, the largest record that holds it and not the other."""
    left, right = one.lineage, other.lineage
    while len(left) > 1 and len(right) > 1 and left[-1] is right[-1]:
        left.pop()
        right.pop()
    return left[-1], right[-1]


def _identity(row: Row, branch: Row) -> Tokens:
    lineage = row.lineage
    return row.below.union(*(above.tokens for above in lineage[: lineage.index(branch) + 1]))


def _same_layout(cell: Cell, rival: Cell) -> bool:
    """Two free lines are comparable when they are short, as the lines of a listing are."""
    return len(cell.row.text) < 200 and len(rival.row.text) < 200


def _same_thing_later(cell: Cell, rival: Cell) -> bool:
    old, new = cell.receipt, rival.receipt
    if new.index <= old.index or new.failed and not new.checks or cell.label != rival.label:
        return False
    if old.command:
        same_call = new.command == old.command
    elif old.call.name == new.call.name:
        same_call = new.args == old.args
    else:
        same_call = bool(old.args) and all(new.args.get(key) == value for key, value in old.args.items())
    return same_call and _names(cell) == _names(rival)


def _names(cell: Cell) -> list[str]:
    """What tells the cell's record from the others of its list."""
    row = cell.row
    if row.parent is None:
        return []
    first = next((other for other in row.cells if not other.value or other.value.shape != "number"), None)
    if row.is_free_text:
        return sorted(token for token in row.tokens if token[0] not in "#dt" or not token[1:2].isdigit())
    alone = sum(other.kind == row.kind for other in row.parent.children) == 1 and row.kind.endswith("record")
    return [] if alone else [first.text if first and first is not cell else str(row.parent.children.index(row))]


def _told_as_earlier(mention: Mention) -> bool:
    words = f"{mention.clause.column.lower()} {mention.clause.words}"
    return bool(cues.EARLIER.search(words)) and not cues.PRESENT.search(mention.before)
