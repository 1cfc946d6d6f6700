"""Numbers that hold the model's opinion, such as `confidence` or a score that was asked for. No receipt shows them."""

from __future__ import annotations

from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.record import Record
from harness.guards.vocabulary import quantities
from harness.guards.vocabulary.words import split

_FILLERS = quantities.MARKS | frozenset("level overall self my answer extraction percent pct".split())
_TOP_OF_SCALE = 100


def is_own_judgement(mention: Mention, record: Record) -> bool:
    line, amounts, question = mention.clause.line, mention.value.amounts, mention.context.question
    if not amounts or not 0 <= amounts[0].value <= _TOP_OF_SCALE:
        return False
    words = set(split(line.key)) if line.form == "leaf" else set(split(mention.before)[-3:])
    named = words & quantities.MARKS if quantities.ASKS_FOR_A_MARK.search(question) else set()
    if not named and words - quantities.JUDGEMENTS <= _FILLERS:
        named = words & quantities.JUDGEMENTS
    # Where a result has such a field, the answer is reporting it.
    return bool(named) and not any(word in receipt.text.lower() for receipt in record.receipts for word in named)
