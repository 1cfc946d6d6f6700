"""Tells a slip of the pen from a different word."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

SIMILAR_ENOUGH = 0.8


def near_miss(written: str, known: Iterable[str]) -> str | None:
    """The known name that `written` was probably meant to be, whatever its case and separators."""
    words = _words(written)
    score, name = max(((_similarity(words, _words(name)), name) for name in known), default=(0, None))
    return name if score >= SIMILAR_ENOUGH else None


def suggestion(written: str, known: Iterable[str]) -> str:
    names = list(known)
    meant = near_miss(written, names)
    return f"Did you mean {meant}?" if meant else f"Use one of: {', '.join(names)}."


@lru_cache(maxsize=256)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name.casefold()))


def _similarity(written: tuple[str, ...], known: tuple[str, ...]) -> float:
    ours, theirs = "".join(known), "".join(written)
    # A word added to a one-word name makes another name, as in `agent_id`; so does a very different length.
    if len(known) == 1 and len(written) > 1 and ours in written:
        return 0
    comparable = abs(len(ours) - len(theirs)) <= max(2, len(ours) // 4) and len(set(theirs) - set(ours)) <= 3
    ratio = SequenceMatcher(None, theirs, ours).ratio() if comparable else 0
    words_dropped_or_moved = len(written) > 1 and set(written) <= set(known)
    return max(ratio, SIMILAR_ENOUGH) if words_dropped_or_moved else ratio
