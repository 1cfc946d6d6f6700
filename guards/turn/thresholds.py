"""Whether an answer's figures lie past a limit that the task sets: "check that it is under 24 hours old"."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.text.values import Value, scan
from harness.guards.vocabulary import problems as words


def is_past_limit(task: str, answer: str) -> bool:
    """Only if each figure of that dimension is, since we cannot tell which of them is the one in question."""
    for sentence in words.SENTENCE_END.split(task):
        alerts = words.ALERTS_IF.search(sentence)
        if not (alerts or words.ENSURES.search(sentence)) or words.TURNS_ROUND.search(sentence):
            continue
        for limit, dimension, value in _measures(sentence):
            if not (side := words.SIDE.search(sentence[: value.start])):
                continue
            sizes = {size for size, kind, _ in _measures(answer) if kind == dimension} - {limit}
            high_is_bad = bool(side["above"]) == bool(alerts)
            is_same_way = bool(words.REMAINDER.search(answer)) == bool(words.REMAINDER.search(sentence))
            if sizes and is_same_way and all((size > limit) == high_is_bad for size in sizes):
                return True
    return False


def _measures(text: str) -> Iterator[tuple[float, str, Value]]:
    for value in scan(text):
        if value.amounts and (unit := value.amounts[0].unit):
            yield value.amounts[0].value * unit.factors[0], unit.dimension, value
