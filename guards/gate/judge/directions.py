"""The right size, told the wrong way round: "fell" for "rose", a charge for a refund."""

from __future__ import annotations

from dataclasses import replace

from harness.guards.gate.bind.binding import stands_alone
from harness.guards.gate.derive.terms import Term
from harness.guards.gate.judge.cells import at_cell, of_term
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.mentions import PHRASE, SENTENCE, Mention
from harness.guards.gate.verdict import Status
from harness.guards.receipts.sheets import Cell
from harness.guards.vocabulary import cues, quantities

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
    """A change between two cells, where the one that the sentence opens with lies on the other side."""
    said = quantities.FELL.search(mention.before) or quantities.ROSE.search(mention.before)
    cells = list(dict.fromkeys(leaf.cell for leaf in term.leaves if leaf.cell and leaf.cell.is_number))
    if not said or len(cells) != 2 or len(term.leaves) != 2:
        return None
    subject = mention.context.tokens(mention.clause.start, mention.value.start - len(said[0]))
    names = [cell.label | cell.row.tokens for cell in cells]
    named = [any(word[0] != "#" for word in subject & (ours - theirs)) for ours, theirs in (names, names[::-1])]
    if named[0] == named[1]:
        return None
    new, old = cells if named[0] else cells[::-1]
    if (new.number < old.number) == bool(quantities.FELL.search(mention.before)):
        return None
    return replace(of_term(term, Status.CONTRADICTED, _RULE, f"it went from {old.text} to {new.text}"), cell=new)
