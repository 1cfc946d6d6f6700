"""The right size, told the wrong way round: "fell" for "rose", a charge for a refund."""

from __future__ import annotations

from dataclasses import replace

from harness.guards.gate.bind.binding import stands_alone
from harness.guards.gate.derive.terms import Term
from harness.guards.gate.judge.cells import at_cell, of_term
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.mentions import PHRASE, SENTENCE, Mention
from harness.guards.gate.verdict import Status
from harness.guards.receipts.sheets import Cell, Row, Tokens
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.words import stems

_RULE = "wrong_direction"


def wrong_sign(mention: Mention, cells: list[Cell]) -> Ruling | None:
    """Every cell that holds the value points the other way, or "rose from 30 to 20" does by itself."""
    if cells and all(_points_away(mention, cell) for cell in cells):
        return at_cell(Status.CONTRADICTED, _RULE, f"the result points the other way: {cells[0].excerpt}", cells[0])
    said = quantities.FROM_TO.search(mention.before) if mention.after.lstrip().startswith("to ") else None
    end = mention.context.between(mention.value.end, mention.value.end + 8)[:1] if said and cells else []
    start = mention.target.amount
    if said and end and end[0].amounts and end[0].amounts[0].unit == start.unit and start.value > 0:
        is_rank = not mention.ring(SENTENCE).isdisjoint(quantities.RANKS)
        if (end[0].amounts[0].value > start.value) == bool(said[1]) and not is_rank:
            return at_cell(Status.CONTRADICTED, _RULE, "these two values go the other way", cells[0])
    return None


def _points_away(mention: Mention, cell: Cell) -> bool:
    near, claimed = mention.label | mention.ring(PHRASE), mention.target.amount.value
    if cell.number < 0:
        says_positive = mention.value.signed or (near & cues.POSITIVE and not near & cues.NEGATIVE)
        return claimed > 0 and bool(says_positive) and (stands_alone(cell) or not cell.row.is_free_text)
    record = cell.label | cell.row.tokens
    if cell.number and cell.label & quantities.CHANGES and quantities.FELL.search(mention.before):
        # Some results give a change's size, and its direction in another field.
        is_signed_elsewhere = any(other.text.startswith("-") for other in cell.row.cells)
        return not is_signed_elsewhere and record.isdisjoint(cues.NEGATIVE)
    pairs = [pair for one, other in cues.OPPOSITES for pair in ((one, other), (other, one))]
    return any(
        near & said and record & shown and not record & said and not mention.ring(SENTENCE) & shown
        for said, shown in pairs
    )


def wrong_change(mention: Mention, term: Term) -> Ruling | None:
    """A change between two cells, of which the newer lies on the other side."""
    said = list(quantities.CHANGED.finditer(mention.context.prose.plain[slice(*mention.clause.sentence)].lower()))
    cells = list(dict.fromkeys(leaf.cell for leaf in term.leaves if leaf.cell and leaf.cell.is_number))
    if len(said) != 1 or len(cells) != 2 or len(term.leaves) > 3 or cues.NEGATION.search(mention.clause.words):
        return None
    subject = mention.context.tokens(mention.clause.sentence[0], mention.clause.sentence[0] + said[0].start())
    is_rank = not mention.ring(SENTENCE).isdisjoint(quantities.RANKS)
    newer = [_is_newer(one, other, subject) for one, other in (cells, cells[::-1])]
    if newer[0] == newer[1] or is_rank:
        return None
    new, old = cells if newer[0] else cells[::-1]
    if (new.number < old.number) == bool(said[0][1]):
        return None
    return replace(of_term(term, Status.CONTRADICTED, _RULE, f"it went from {old.text} to {new.text}"), cell=new)


def _is_newer(cell: Cell, other: Cell, subject: Tokens) -> bool:
    """By its field's name, by its record's date or, lacking both, as the one that the sentence opens with."""
    own, others = (stems(one.name) | one.label | one.row.tokens for one in (cell, other))
    ours, theirs = own - others, others - own
    if (ours | theirs) & (quantities.BEFORE_FIELDS | quantities.AFTER_FIELDS):
        return bool(ours & quantities.AFTER_FIELDS or theirs & quantities.BEFORE_FIELDS)
    dates = [quantities.ISO_DATE.search(one.row.text or _opening(one.row)) for one in (cell, other)]
    if dates[0] and dates[1] and dates[0][0] != dates[1][0]:
        return dates[0][0] > dates[1][0]
    is_alike = cell.receipt is other.receipt or (cell.name == other.name and not cell.row.is_free_text)
    return is_alike and any(word[0] != "#" for word in subject & ours)


def _opening(row: Row) -> str:
    """A year and its month are two cells."""
    return "-".join(cell.text for cell in row.cells[:2])
