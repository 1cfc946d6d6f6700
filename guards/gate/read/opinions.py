"""Fields of a JSON answer that hold the model's opinion, such as `confidence`, which no receipt could show."""

from __future__ import annotations

from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.record import Record
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split

_JUDGEMENTS = frozenset("confidence certainty priority urgency importance relevance".split())
_MARKS = frozenset("score rating".split())
"""Also facts of the world, such as a credit score: an opinion only where the user asks for one."""
_FILLERS = _MARKS | frozenset("level overall self my answer extraction percent pct".split())
_ASKS_FOR_A_MARK = regex(r"(?im)(?:^|[.,:;] |\b(?:and|then|please) )(?:score|rate|grade|assess)\b")
_TOP_OF_SCALE = 100


def is_own_judgement(mention: Mention, record: Record) -> bool:
    line, amounts = mention.clause.line, mention.value.amounts
    if line.form != "leaf" or not amounts or not 0 <= amounts[0].value <= _TOP_OF_SCALE:
        return False
    words = set(split(line.key))
    named = words & _JUDGEMENTS or words & _MARKS
    if not named or words - named - _FILLERS or mention.context.prose.text[line.start : line.end] != mention.value.text:
        return False
    if named <= _MARKS and not _ASKS_FOR_A_MARK.search(mention.context.question):
        return False
    # Where a result has such a field, the answer is reporting it.
    return not any(word in receipt.text.lower() for receipt in record.receipts for word in named)
