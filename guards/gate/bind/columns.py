"""A column of the answer's table holds one field, whatever its title calls it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from harness.guards.gate.bind.binding import Binder, Binding, Loss
from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.sheets import Cell

_FEWEST_OTHERS = 2


def strays(bound: Mapping[Mention, Cell], binder: Binder) -> Iterator[tuple[Mention, Binding]]:
    """Each number that alone in its column comes from another field, while its own record's value is left out."""
    columns: dict[object, list[Mention]] = {}
    for mention, cell in bound.items():
        if mention.clause.column and mention.value.amounts and cell.is_number and not cell.row.is_free_text:
            columns.setdefault((mention.clause.line.parent, mention.clause.column), []).append(mention)
    for mentions in columns.values():
        fields = Counter(bound[mention].name for mention in mentions)
        (usual, count), *_ = fields.most_common(1)
        if count < _FEWEST_OTHERS or count != len(mentions) - 1:
            continue
        stray = next(mention for mention in mentions if bound[mention].name != usual)
        rival = next((cell for cell in bound[stray].row.cells if cell.name == usual and cell.is_number), None)
        if rival and not stray.target.fits(rival) and not binder.is_told(rival):
            yield stray, Binding(bound[stray], rival, Loss.FIELD)
