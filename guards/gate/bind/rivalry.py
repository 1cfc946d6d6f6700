"""Whether a claim's words point at a rival cell: the same field of another record, or another field.

The words are read in rings, from the value's label outward. Words that only the rival has are its `hits`; words that
only the matching cell has are that cell's `defence`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from harness.guards.gate.bind.coverage import Tellers, is_identifier, keys_of
from harness.guards.gate.bind.staleness import main_steps
from harness.guards.gate.read.amounts import SMALL
from harness.guards.gate.read.mentions import (
    HEADINGS,
    LABEL,
    LINE,
    PARENT,
    PHRASE,
    QUESTION,
    SENTENCE,
    SIBLINGS,
    Mention,
)
from harness.guards.receipts.sheets import Cell, Row, Tokens
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

TEST_WORDS = vocabulary("test all")
"""They stand beside every count of a test run, so they tell none from another."""

_GENERIC_WORDS = vocabulary("id number value name result")
_TOO_COMMON = frozenset(f"#{number}" for number in range(SMALL + 1)) | _GENERIC_WORDS
_FIELD_FILLER = _TOO_COMMON | vocabulary("last count num ms sec s pct bytes kb mb gb usd eur utc time date")
_TOTAL = vocabulary("total")
_CLOCK = regex(r"t\d")
_ACROSS_RECORDS = regex(r"\b(?:free|gap|break|between|available|layover|connection|first|last|busy|back.to.back)\b")
_LABEL_WEIGHT = 6
_IDENTIFIER_WEIGHT = 3
_WINNING_RATIO = 2
_TITLE_LENGTH = 16
_MAX_LISTING_LINE = 200
_LINE_OPENING = 4


def fit(mention: Mention, cell: Cell) -> int:
    """How much of the claim's context the cell has; nearer words count for more."""
    known = (cell.label | _tokens(cell.row.lineage)) - _TOO_COMMON
    near = sum((PARENT + 1 - level) * len(mention.ring(level) & known) for level in range(LABEL, PARENT + 1))
    return near + _LABEL_WEIGHT * len(mention.label & with_synonyms(cell.label))


def is_named(mention: Mention, cell: Cell) -> bool:
    """Whether the claim names the cell's field, and does not just share a word such as "total" with it."""
    name = (cell.noun or cell.label) if cell.row.is_free_text else stems(cell.name.rpartition("/")[2])
    field = name - _FIELD_FILLER
    context = mention.label | mention.ring(PHRASE)
    missing = field - context
    if missing:
        missing -= with_synonyms(context) | mention.ring(SENTENCE) | mention.ring(PARENT) | mention.ring(SIBLINGS)
    if not missing:
        return True
    shares_label = bool((cell.label & mention.label) - _TOTAL)
    return shares_label and len(missing) <= max(1, len(field) // 2) and bool(field - missing - _TOTAL)


@dataclass(slots=True)
class Contest:
    """A cell that holds the claim's value, against a rival that holds another."""

    mention: Mention
    cell: Cell
    rival: Cell
    tellers: Tellers

    def names_other_record(self) -> bool:
        """The rival is the same field of a record that the answer names, while it does not name this one."""
        mention, cell, rival = self.mention, self.cell, self.rival
        if cell.row.is_free_text and not _are_comparable_lines(cell, rival):
            return False
        ours, theirs = _branches(cell.row, rival.row)
        values = {*keys_of(cell), *keys_of(rival)}
        attack = (_identity(rival.row, theirs) | rival.label) - ours.below - cell.label - _TOO_COMMON - values
        defence = (ours.below | cell.label) - theirs.below - rival.label - _GENERIC_WORDS - values
        is_newer_result = ours.parent is None and cell.receipt.index > rival.receipt.index
        for level in range(LABEL, QUESTION + 1):
            ring = mention.ring(level)
            hits, against = ring & attack, ring & defence
            if level > PHRASE or _has_identifier(hits):
                against -= _TOO_COMMON
            if is_newer_result and not _has_identifier(hits):
                hits = _without_numbers(hits, theirs)
            if against and _weight(hits) <= _WINNING_RATIO * _weight(against):
                return False
            if hits and self._reaches(hits, level):
                return not (
                    self._is_loose_context(level, ours)
                    or self._are_weak(hits, level, defence)
                    or self._is_taken(hits, level)
                )
        return False

    def _reaches(self, hits: Tokens, level: int) -> bool:
        """Beyond the sentence, words count only when they name the rival's record or head the claim's line."""
        row = self.rival.row
        if level <= SENTENCE or _names_row(hits, row, level):
            return True
        if level > PARENT:
            return False
        is_title = not hits.isdisjoint(stems(row.text[:_TITLE_LENGTH]))
        return is_title or not (self.cell.row.is_free_text or self.mention.value.shape == "id")

    def _is_loose_context(self, level: int, ours: Row) -> bool:
        """In running text, what earlier sentences name need not be this one's subject."""
        mention = self.mention
        if level < PARENT or mention.clause.line.form != "text":
            return False
        return mention.value.shape == "time" or not ours.below.isdisjoint(mention.ring(PHRASE) - _TOO_COMMON)

    def _are_weak(self, hits: Tokens, level: int, defence: Tokens) -> bool:
        """Plain words, unlike an identifier, give way to what the outer rings say for the cell."""
        if _has_identifier(hits):
            return False
        if all(map(_CLOCK.match, hits)) and self.mention.value.is_clock:
            # A gap, or a whole day, runs from one record's time to another's.
            return level > PHRASE or bool(_ACROSS_RECORDS.search(self.mention.clause.words))
        names_row = _names_row(hits, self.rival.row, level)
        if (level >= LINE and self.cell.row.is_free_text) or ("://" in self.mention.value.text and not names_row):
            return True
        outer = range(level + 1, (LINE if level == LABEL else HEADINGS) + 1)
        support = frozenset().union(*(self.mention.ring(ring) & defence for ring in outer)) - _TOO_COMMON
        is_outnumbered = len(hits) == 1 and len(support) > 1 and not names_row
        return is_outnumbered or _has_identifier(support)

    def names_other_field(self) -> bool:
        """The rival carries the claim's label where this cell does not, in a record that fits as well."""
        cell, rival = self.cell, self.rival
        label = self.mention.label - _TOO_COMMON
        if self._label_defends(label):
            return False
        if rival.row is cell.row:
            if rival.label == cell.label or (cell.row.is_free_text and not cell.label):
                return False
            hits, level = self._hits_in_same_record(label)
        else:
            hits, level = self._hits_in_other_record(label), LABEL
        if not hits or not is_named(self.mention, rival):
            return False
        is_bare = rival.row is cell.row and not any(amount.unit for amount in self.mention.value.amounts)
        if _has_unit(cell) and not _has_unit(rival) and not is_bare:
            return False
        if rival.row is not cell.row and self._own_record_fits_better(label):
            return False
        return not self._is_taken(hits, level)

    def _label_defends(self, label: Tokens) -> bool:
        ours, theirs = self.cell.label, self.rival.label
        defence = label & ((with_synonyms(ours) - with_synonyms(theirs)) | (ours - theirs))
        return bool(defence - TEST_WORDS if self.rival.receipt.checks else defence)

    def _hits_in_same_record(self, label: Tokens) -> tuple[Tokens, int]:
        ours, theirs = self.cell.label, self.rival.label
        attack, defence = theirs - with_synonyms(ours), ours - theirs
        if label & attack or not label & theirs & ours:
            return label & attack, LABEL
        # The label fits both fields, so a word further out, such as a heading, has to tell them apart.
        for level in range(PHRASE, (HEADINGS if defence else PHRASE) + 1):
            ring = self.mention.ring(level)
            if not ring.isdisjoint(defence):
                break
            if hits := (ring & attack) - _TOO_COMMON:
                return hits, level
        return frozenset(), LABEL

    def _hits_in_other_record(self, label: Tokens) -> Tokens:
        cell, amounts = self.cell, self.mention.value.amounts
        hits = (label & self.rival.label) - with_synonyms(cell.label) - _FIELD_FILLER
        if not cell.row.is_free_text:
            hits -= cell.row.tokens
        return hits - TEST_WORDS if amounts and amounts[0].unit else hits

    def _own_record_fits_better(self, label: Tokens) -> bool:
        cell, rival = self.cell, self.rival
        theirs = rival.label | rival.row.below | _tokens(rival.row.lineage)
        if cell.row.sheet is not rival.row.sheet:
            if (label & with_synonyms(cell.label)) - TEST_WORDS:
                return True
            theirs = (theirs - cell.row.lineage[-1].tokens) | rival.row.lineage[-1].tokens
        ours = (cell.label | _tokens(cell.row.lineage)).difference(theirs, _GENERIC_WORDS, keys_of(cell))
        return _nearest_ring(self.mention, ours, LINE) is not None

    def _is_taken(self, hits: Tokens, level: int) -> bool:
        """Whether the answer gives the rival's value too, and those words may be there for it.

        It is not so when the two values are exchanged, or when the rival is told of somewhere else entirely.
        """
        line = self.mention.clause.line
        for other in self.tellers.of(self.rival):
            if other.value.start == self.mention.value.start:
                continue
            is_same_line = other.clause.line is line
            is_beside = is_same_line or other.clause.line.parent is line.parent
            near = _nearest_ring(other, hits, max(level, PHRASE))
            wins_tie = is_beside or level == LABEL
            if near is not None and (near < level or (near == level and wins_tie)):
                return True
            is_named_apart = level <= PHRASE and _has_identifier(hits) and not is_same_line
            if is_beside and not is_named_apart and not self._is_exchanged_with(other, level):
                return True
        return False

    def _is_exchanged_with(self, other: Mention, level: int) -> bool:
        """Whether the rival's value stands among this cell's words."""
        cell, rival = self.cell, self.rival
        # Two values of one free line share all its words, so only their nouns tell them apart.
        if cell.row is rival.row and other.label & (cell.noun - rival.label - _TOO_COMMON):
            return True
        depth = 1 if cell.row.parent is rival.row.parent else 2
        ours = with_synonyms(cell.label) | _tokens(cell.row.lineage[:depth])
        ours = ours.difference(_TOO_COMMON, rival.label, keys_of(cell), _tokens(rival.row.lineage[:depth]))
        return _nearest_ring(other, ours, max(level, PARENT)) is not None


def _nearest_ring(mention: Mention, words: Tokens, outermost: int) -> int | None:
    return next((level for level in range(LABEL, outermost + 1) if not words.isdisjoint(mention.ring(level))), None)


def _tokens(rows: Iterable[Row]) -> Tokens:
    return frozenset().union(*(row.tokens for row in rows))


def _has_identifier(tokens: Tokens) -> bool:
    return any(map(is_identifier, tokens))


def _has_unit(cell: Cell) -> bool:
    return bool(cell.value and cell.value.amounts and (cell.value.amounts[0].unit or cell.hint))


def _without_numbers(hits: Tokens, older: Row) -> Tokens:
    """An older result's numbers may be quoted for comparison, so they do not make it the subject."""
    return frozenset(hit for hit in hits if hit[0] != "#" and not (hit in older.tokens and hit[-1].isdigit()))


def _names_row(hits: Tokens, row: Row, level: int) -> bool:
    """Whether the words are an identifier, or the whole of the record's first field, which is mostly its name."""
    if _has_identifier(hits):
        return True
    if level == QUESTION or row.is_free_text or not row.cells or row.cells[0].value is not None:
        return False
    title = stems(row.cells[0].text)
    return bool(title) and title <= hits


def _weight(hits: Tokens) -> int:
    return sum(_IDENTIFIER_WEIGHT if is_identifier(token) else 1 for token in hits)


def _branches(one: Row, other: Row) -> tuple[Row, Row]:
    """For each row, the largest record that holds it and not the other."""
    left, right = one.lineage, other.lineage
    while len(left) > 1 and len(right) > 1 and left[-1] is right[-1]:
        left.pop()
        right.pop()
    return left[-1], right[-1]


def _identity(row: Row, branch: Row) -> Tokens:
    lineage = row.lineage
    return row.below | _tokens(lineage[: lineage.index(branch) + 1])


def _are_comparable_lines(cell: Cell, rival: Cell) -> bool:
    """Whether two free lines are of one listing, or the same line of two results."""
    one, other = cell.row.text, rival.row.text
    if max(len(one), len(other)) > _MAX_LISTING_LINE or cell.receipt.edited:
        return False
    if cell.receipt.changes and main_steps(cell.receipt) != main_steps(rival.receipt):
        return False
    if cell.label == rival.label or not cell.label:
        return True
    return one[:_LINE_OPENING] == other[:_LINE_OPENING] or len(one.split()) == len(other.split())
