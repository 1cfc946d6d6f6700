"""Stage three: bind a value to one cell. It is not bound where another cell fits the claim's words strictly better."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harness.guards.gate import cues
from harness.guards.gate.amounts import SMALL, target_of
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.mentions import (
    HEADINGS,
    LABEL,
    LINE,
    PARENT,
    PHRASE,
    QUESTION,
    SENTENCE,
    SIBLINGS,
    Mention,
    Tokens,
)
from harness.guards.gate.sheets import Cell, Row, Sheet
from harness.guards.receipts import Receipt
from harness.guards.shell import Step
from harness.guards.words import stems, vocabulary

_MAX_MATCHES = 40
_MAX_RIVALS = 2000
_FILLER_WORDS = vocabulary("id number value name result")
_TOO_COMMON = frozenset(f"#{number}" for number in range(SMALL + 1)) | _FILLER_WORDS
_TESTS = vocabulary("test all")
_TOTAL = vocabulary("total")
_FILLER = _TOO_COMMON | vocabulary("last count num ms sec s pct bytes kb mb gb usd eur utc time date")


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
        self._numbers = [mention for mention in mentions if mention.value.amounts][:200]
        self._prefixes = [
            mention for mention in mentions if mention.value.shape == "id" and len(mention.value.text) > 5
        ][:200]
        self._tellers: dict[Cell, list[Mention]] = {}

    def bind(
        self,
        mention: Mention,
        matches: Iterable[Cell],
        differs: Callable[[Cell], bool],
        cells_of: Callable[[Sheet], list[Cell]],
    ) -> Binding | None:
        """The first match that no rival beats, else the best match with its rival.

        `differs` tells whether a cell holds another value of the claim's kind; `cells_of` gives a sheet's cells
        of that kind.
        """
        beaten: Binding | None = None
        for cell in sorted(matches, key=lambda cell: -fit(mention, cell))[:_MAX_MATCHES]:
            if beaten and not stands_alone(cell) and (_is_listed(cell) or not fit(mention, cell)):
                continue
            binding = self._contest(mention, cell, differs, cells_of)
            if binding.rival is None:
                return binding
            beaten = beaten or binding
        return beaten

    def is_told(self, cell: Cell) -> bool:
        return bool(self.tellers(cell))

    def tellers(self, cell: Cell) -> list[Mention]:
        """Where the answer gives this cell's value, perhaps rounded, converted or shortened."""
        if cell not in self._tellers:
            found = [mention for key in _keys(cell) for mention in self._told.get(key, ())[:20]]
            if not found and cell.value and cell.value.amounts:
                found = [
                    m
                    for m in self._numbers
                    if not target_of(m).is_small and not target_of(m).is_bound and target_of(m).fits(cell)
                ]
            elif not found:
                found = [mention for mention in self._prefixes if cell.text.startswith(mention.value.text)]
            self._tellers[cell] = found
        return self._tellers[cell]

    def _contest(
        self, mention: Mention, cell: Cell, differs: Callable[[Cell], bool], cells_of: Callable[[Sheet], list[Cell]]
    ) -> Binding:
        if not cell.row.sheet.is_source:
            for count, rival in enumerate(
                self._evidence.same_field(cell, mention.ring(SENTENCE) | mention.ring(PARENT))
            ):
                if count > _MAX_RIVALS:
                    break
                if rival.row is cell.row or rival.own or not differs(rival):
                    continue
                if _same_thing_later(cell, rival):
                    if not self.is_told(rival) and not _told_as_earlier(mention):
                        return Binding(cell, rival, superseded=True)
                elif self._is_outdated(mention, cell, rival):
                    return Binding(cell, rival, superseded=True)
                elif _same_thing_later(rival, cell) or (rival.receipt.checks and _same_call_later(rival, cell)):
                    continue
                elif self._is_other_record(mention, cell, rival):
                    return Binding(cell, rival)
        if not mention.label or stands_alone(cell):
            return Binding(cell)
        is_labelled = not cell.receipt.checks and not with_synonyms(cell.label).isdisjoint(mention.label - _TESTS)
        sheets = [cell.row.sheet] if is_labelled else self._evidence.records_naming(mention.label)
        others = (other for sheet in sheets if not sheet.is_source for other in cells_of(sheet))
        if len(cell.row.sheet.rows) > 200:
            others = (
                other
                for other in cell.row.cells
                if other.value and cell.value and other.value.shape == cell.value.shape
            )
        for rival in (
            r for r in others if not mention.label.isdisjoint(r.label) and not r.own and r.is_labelled and differs(r)
        ):
            if (
                rival.receipt.checks
                and not rival.label.isdisjoint(cell.label & mention.label - _TESTS)
                and _same_call_later(cell, rival)
            ):
                if rival.row.is_free_text and not self.is_told(rival) and not _told_as_earlier(mention):
                    return Binding(cell, rival, superseded=True)
            elif (rival.name != cell.name or rival.label != cell.label) and self._is_other_field(mention, cell, rival):
                return Binding(cell, rival)
        return Binding(cell)

    def _is_outdated(self, mention: Mention, cell: Cell, rival: Cell) -> bool:
        """ "It is now 5", when something was changed since and the thing was then read again."""
        old, new = cell.receipt, rival.receipt
        first = next(iter(old.args), "")
        is_other_subject = (
            first in old.args
            and first in new.args
            and old.args[first] != new.args[first]
            and " " not in str(old.args[first])
            and ":" not in str(old.args[first])
        )
        if is_other_subject or (mention.value.shape == "id" and not new.changes):
            return False
        if (
            new.index <= old.index
            or len(new.text) > 2000
            or len(rival.row.sheet.fields[rival.name]) > 1
            or self.is_told(rival)
        ):
            return False
        sentence = mention.context.prose.plain[mention.clause.sentence[0] : mention.value.start].lower()
        is_summary = (
            cell.row.parent is None
            and rival.row.parent is None
            and bool(mention.label & cell.label)
            and not old.command
        )
        if re.search(r"\b(?:from|was|of|than)\W*$", sentence) or not (
            cues.PRESENT.search(sentence) or (is_summary and not _told_as_earlier(mention))
        ):
            return False
        names = [token for token in rival.row.lineage[-1].tokens | rival.row.tokens if token not in _keys(rival)]
        is_same = not cell.row.lineage[-1].below.isdisjoint(names) and not any(
            _is_identifier(n) and n not in cell.row.lineage[-1].below for n in names
        )
        if (
            is_summary
            and new.call.name != old.call.name
            and not any(c.value and c.value.shape == "id" for c in (*cell.row.cells, *rival.row.cells))
        ):
            is_same = True
        elif old.changes and old.call.name == new.call.name:
            is_same = False
        return is_same and any(
            r.changes and not r.failed for r in self._evidence.receipts[old.index + 1 : new.index + 1]
        )

    def _is_other_record(self, mention: Mention, cell: Cell, rival: Cell) -> bool:
        """The same field of another record, which the answer names while it does not name this one."""
        ours, theirs = _branches(cell.row, rival.row)
        skip = _TOO_COMMON.union(_keys(cell), _keys(rival))
        attack = (_identity(rival.row, theirs) | rival.label) - ours.below - cell.label - skip
        defence = (
            (ours.below | cell.label) - theirs.below - rival.label - _FILLER_WORDS.union(_keys(cell), _keys(rival))
        )
        if cell.row.is_free_text and (
            not _same_layout(cell, rival) or (_steps(cell.receipt) != _steps(rival.receipt) and cell.receipt.changes)
        ):
            return False
        for level in range(LABEL, QUESTION + 1):
            ring = mention.ring(level)
            hits, against = ring & attack, ring & defence
            if level > PHRASE or any(map(_is_identifier, hits)):
                against -= _TOO_COMMON
            if ours.parent is None and not any(map(_is_identifier, hits)) and cell.receipt.index > rival.receipt.index:
                hits -= frozenset(
                    token for token in hits if token[0] == "#" or (token in theirs.tokens and token[-1].isdigit())
                )
            if against and _weight(hits) < 2 * _weight(against) + 1:
                return False
            if hits:
                is_title = level == PARENT and not hits.isdisjoint(stems(rival.row.text[:16]))
                if (
                    level > SENTENCE
                    and not is_title
                    and not _names_row(hits, rival.row, level)
                    and (level > PARENT or cell.row.is_free_text or mention.value.shape == "id")
                ):
                    continue
                if level >= LINE and cell.row.is_free_text and not any(map(_is_identifier, hits)):
                    return False
                if (
                    "://" in mention.value.text
                    and not any(map(_is_identifier, hits))
                    and not _names_row(hits, rival.row, level)
                ):
                    return False
                if (
                    level >= PARENT
                    and mention.clause.line.form == "text"
                    and (mention.value.shape == "time" or not ours.below.isdisjoint(mention.ring(PHRASE) - _TOO_COMMON))
                ):
                    return False
                outer = range(level + 1, (LINE if level == LABEL else HEADINGS) + 1)
                later = frozenset().union(*(mention.ring(ring) & defence for ring in outer)) - _TOO_COMMON
                is_outweighed = len(hits) == 1 and len(later) > 1 and not _names_row(hits, rival.row, level)
                if not any(map(_is_identifier, hits)) and (is_outweighed or any(map(_is_identifier, later))):
                    return False
                return not self._is_taken(mention, cell, rival, hits, level)
        return False

    def _is_other_field(self, mention: Mention, cell: Cell, rival: Cell) -> bool:
        """Another field, which carries the claim's label where this one does not, of a record that fits as well."""
        label = mention.label - _TOO_COMMON
        ours, theirs = with_synonyms(cell.label), rival.label
        level, hits = LABEL, label & theirs - ours
        if rival.row is not cell.row and not cell.row.is_free_text:
            hits -= cell.row.tokens
        if rival.row is not cell.row:
            hits -= _FILLER | (_TESTS if mention.value.amounts and mention.value.amounts[0].unit else frozenset())
        defence = (label & ours - with_synonyms(theirs)) | (label & cell.label - theirs)
        if defence - (_TESTS if rival.receipt.checks else frozenset()):
            return False
        if not hits and rival.row is cell.row and label & theirs & cell.label:
            # "Seats: 5" under a "Business" heading: the label fits both, and the context tells them apart.
            for level in range(PHRASE, (HEADINGS if cell.label - theirs else PHRASE) + 1):
                ring = mention.ring(level)
                if not ring.isdisjoint(cell.label - theirs):
                    return False
                if hits := ring & theirs - ours - _TOO_COMMON:
                    break
        if not hits or not is_named(mention, rival) or (_has_unit(cell) and not _has_unit(rival)):
            return False
        if rival.row is cell.row and (rival.label == cell.label or (cell.row.is_free_text and not cell.label)):
            return False
        if rival.row is not cell.row:
            seen = rival.label.union(rival.row.below, *(row.tokens for row in rival.row.lineage))
            known = (
                cell.label.union(*(row.tokens for row in cell.row.lineage))
                - (
                    seen
                    if cell.row.sheet is rival.row.sheet
                    else seen - cell.row.lineage[-1].tokens | rival.row.lineage[-1].tokens
                )
                - _FILLER_WORDS
                - set(_keys(cell))
            )
            if any(not mention.ring(near).isdisjoint(known) for near in range(LABEL, LINE + 1)):
                return False
            if rival.row.sheet is not cell.row.sheet and label & ours - _TESTS:
                return False
        return not self._is_taken(mention, cell, rival, hits, level)

    def _is_taken(self, mention: Mention, cell: Cell, rival: Cell, hits: Tokens, level: int) -> bool:
        """Whether the answer gives the rival's value too, and those words may be there for it.

        It is not so when the two values are exchanged, or when the rival is told of somewhere else entirely.
        """
        depth = 1 if cell.row.parent is rival.row.parent else 2
        ours = with_synonyms(cell.label).union(*(row.tokens for row in cell.row.lineage[:depth])) - _TOO_COMMON
        ours -= rival.label.union(_keys(cell), *(row.tokens for row in rival.row.lineage[:depth]))
        for other in self.tellers(rival):
            if other is mention or other.value.start == mention.value.start:
                continue
            near = next((ring for ring in range(LABEL, max(level, PHRASE) + 1) if hits & other.ring(ring)), None)
            is_beside = (
                other.clause.line is mention.clause.line or other.clause.line.parent is mention.clause.line.parent
            )
            if near is not None and (near < level or (near == level and (is_beside or level == LABEL))):
                return True
            is_exchanged = any(ours & other.ring(ring) for ring in range(LABEL, max(level, PARENT) + 1))
            is_named_apart = (
                level <= PHRASE and any(map(_is_identifier, hits)) and other.clause.line is not mention.clause.line
            )
            if is_beside and not is_exchanged and not is_named_apart:
                return True
        return False


def fit(mention: Mention, cell: Cell) -> int:
    """How much of the claim's context the cell has; nearer words count for more."""
    known = cell.label.union(*(row.tokens for row in cell.row.lineage)) - _TOO_COMMON
    near = sum((PARENT + 1 - level) * len(mention.ring(level) & known) for level in range(LABEL, PARENT + 1))
    return near + 6 * len(mention.label & with_synonyms(cell.label))


def is_named(mention: Mention, cell: Cell) -> bool:
    """Whether the claim names the cell's field, and does not just share a word with it, as "total" with `total_bags`."""
    field = (cell.noun or cell.label if cell.row.is_free_text else stems(cell.name.rpartition("/")[2])) - _FILLER
    context = mention.label | mention.ring(PHRASE)
    missing = field - context
    if missing:
        missing -= with_synonyms(context) | mention.ring(SENTENCE) | mention.ring(PARENT) | mention.ring(SIBLINGS)
    telling = (cell.label & mention.label) - _TOTAL
    return not missing or (
        bool(telling) and len(missing) <= max(1, len(field) // 2) and not (field - missing) <= _TOTAL
    )


def stands_alone(cell: Cell) -> bool:
    """The bare answer of a calculator or a `wc -l`: the call says what it is."""
    return len(cell.row.sheet.numbers) <= 2 and not cell.label and len(cell.receipt.text) < 60


def _is_listed(cell: Cell) -> bool:
    """One of a list of bare values, which says nothing about any of them."""
    return sum(other.name == cell.name for other in cell.row.cells[:200]) > 1


def _has_unit(cell: Cell) -> bool:
    return bool(cell.value and cell.value.amounts and (cell.value.amounts[0].unit or cell.hint))


def _names_row(hits: Tokens, row: Row, level: int) -> bool:
    """Whether the words are an identifier, or the whole of the record's first field, which is mostly its name."""
    title = stems(row.cells[0].text) if row.cells and row.cells[0].value is None and level != QUESTION else None
    return any(map(_is_identifier, hits)) or bool(title and title <= hits and not row.is_free_text)


def _weight(hits: Tokens) -> int:
    return sum(3 if _is_identifier(token) else 1 for token in hits)


def _keys(cell: Cell) -> list[str]:
    return cell.value.keys if cell.value else []


def _is_identifier(token: str) -> bool:
    return token[0] == "="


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
    """Whether two free lines are of one listing, or the same line of two results."""
    one, other = cell.row.text, rival.row.text
    if len(one) > 200 or len(other) > 200:
        return False
    if cell.receipt.edited:
        return False
    return cell.label == rival.label or not cell.label or one[:4] == other[:4] or len(one.split()) == len(other.split())


def _same_thing_later(cell: Cell, rival: Cell) -> bool:
    if not _same_call_later(cell, rival):
        return False
    is_only = all(len(one.row.sheet.fields[one.name]) == 1 for one in (cell, rival))
    return (
        is_only and (cell.label == rival.label or (not cell.receipt.checks and cell.receipt.text.count("\n") < 3))
    ) or (cell.label == rival.label and _names(cell) == _names(rival))


def _same_call_later(cell: Cell, rival: Cell) -> bool:
    return repeats(cell.receipt, rival.receipt)


def repeats(old: Receipt, new: Receipt) -> bool:
    if new.index <= old.index or (new.failed and not new.checks):
        return False
    if old.command and old.checks:
        return _targets(new) == _targets(old)
    if old.command:
        return _steps(new) == _steps(old)
    if old.call.name == new.call.name:
        return new.args == old.args
    return bool(old.args) and all(new.args.get(key) == value for key, value in old.args.items())


def _steps(receipt: Receipt) -> list[Step]:
    return [step for step in receipt.script.steps if step.program not in ("sleep", "cd", "echo", "date")] or list(
        receipt.script.steps
    )


def _targets(run: Receipt) -> list[str]:
    """What a check was run on, whatever its flags."""
    return [word for step in run.work for word in (step.program, *step.args) if not word.startswith("-")]


def _names(cell: Cell) -> list[str]:
    """What tells the cell's record from the others of its list."""
    row = cell.row
    if row.parent is None:
        return []
    first = next((other for other in row.cells if not other.value or other.value.shape != "number"), None)
    if row.is_free_text:
        if cell.alias and row.text[0].isalpha() and not row.text.startswith(tuple(cell.label)):
            return row.text.split()[:1] + sorted(token for token in row.tokens if token[0] == "=")
        return sorted(token for token in row.tokens if token[0] not in "#dt" or not token[1:2].isdigit())
    alone = sum(other.kind == row.kind for other in row.parent.children) == 1 and row.kind.endswith("record")
    return [] if alone else [first.text if first and first is not cell else str(row.parent.children.index(row))]


def _told_as_earlier(mention: Mention) -> bool:
    words = f"{mention.clause.column.lower()} {mention.clause.words}"
    return bool(cues.EARLIER.search(words)) and not cues.PRESENT.search(mention.before)
