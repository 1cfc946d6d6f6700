"""The words that say what a value is: "passed" in "45 passed", "price" in "Price: $12"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from harness.guards.text.values import Value
from harness.guards.vocabulary.cues import SYNONYMS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import STOPWORDS, stems

_REACH = 60
_MAX_WORDS = 5
_MAX_RANGES = 50
_PERCENTILE = regex(r"p\((\d\d)\)")
_OF = ("of", "out of", "of the", "/", "von", "de", "sur")
_BREAK_BEFORE = regex(r".*(?:[,;|，。\t]|\. |\) |\((?=[^(]*\w)|\b(?:and|but|while|vs)\b)", re.DOTALL)
_KEYS_AND_VALUES = regex(r"(?:[a-z_]++ ++-?\d[\d.]*+\w{0,2}+ *+){3,12}(?:\(\w+\))?")
"""As in "n 8 mean 35.2 max 71"."""
_NO_LABEL = "and|but|with|or|while|vs|for|from|at|on|to|by"
_RUN_AFTER = regex(
    r"[ \"'`-]*(?:to (?=\w+\s*(?:[,.]|and|$)))?"  # as in "4 to add"
    rf"((?:(?!(?:{_NO_LABEL})\b)[^\W\d]+[ /'’-]*){{1,{_MAX_WORDS}}})"
)


def label_of(text: str, values: Sequence[Value], index: int, start: int = 0, end: int | None = None) -> frozenset[str]:
    """The label of `values[index]`, from the words around it in `text[start:end]`."""
    value = values[index]
    end = len(text) if end is None else end
    follows = index > 0 and values[index - 1].end >= start
    precedes = index + 1 < len(values) and values[index + 1].start < end
    before = text[max(values[index - 1].end if follows else start, value.start - _REACH) : value.start]
    after = text[value.end : min(values[index + 1].start if precedes else end, value.end + _REACH)]
    if precedes and after.strip() in _OF and values[index + 1].shape == "number":
        # In "3 of 47 tests failed", the words at the end are about the first number.
        whole = values[index + 1]
        stop = values[index + 2].start if index + 2 < len(values) else end
        after, precedes = text[whole.end : min(stop, end, whole.end + _REACH)], False
    if follows and values[index - 1].text.startswith("HTTP/") and before == " ":
        return stems("HTTP status")
    follows_number = follows and values[index - 1].shape == "number"
    if follows_number and before.strip(" $€£") in ("-", "–", "~") and index < _MAX_RANGES:
        # Both ends of a range are the same thing.
        return label_of(text, values, index - 1, start, end) | _label("", after, False, precedes)
    if follows_number and before.strip() == "/" and not after.strip()[:1].isalpha():
        return frozenset()
    if follows_number and (before.strip() in _OF or before.endswith(" of ")):
        return stems("total")
    if len(values) > 2 and _KEYS_AND_VALUES.fullmatch(text, start, end):
        return stems(before)
    return _label(before, after, follows_number, precedes)


@lru_cache(maxsize=4096)
def _label(before: str, after: str, follows_number: bool, precedes: bool) -> frozenset[str]:
    before = _PERCENTILE.sub(r"p\1", before)
    is_keyed = before.rstrip(" \"'`").endswith((":", "="))
    leading = _words_before(before, is_shared=follows_number and not is_keyed)
    trailing = _words_after(after, is_keyed=is_keyed, precedes=precedes)
    return stems(" ".join(leading + trailing))


def _words_before(before: str, *, is_shared: bool) -> list[str]:
    cut = _BREAK_BEFORE.match(before)
    words = before[cut.end() if cut else 0 :].split()
    if is_shared and not cut:
        # In "27G used of 252G", "used" belongs to the first number.
        words = words[_first_stopword(words) or 0 :]
    return words[-1:] if before.endswith("=") else words[-_MAX_WORDS:]


def _words_after(after: str, *, is_keyed: bool, precedes: bool) -> list[str]:
    """The words that follow the value, without those that are the next value's key or lead up to it."""
    run = _RUN_AFTER.match(after)
    if run is None or (is_keyed and after.startswith((":", "=", '":'), run.end())):
        return []
    words = run[1].split()
    return words[: _first_stopword(words)] if precedes and run.end() == len(after) else words


def _first_stopword(words: list[str]) -> int | None:
    return next((index for index, word in enumerate(words) if word in STOPWORDS), None)


@lru_cache(maxsize=4096)
def with_synonyms(label: frozenset[str]) -> frozenset[str]:
    return label.union(*(group for group in SYNONYMS if not group.isdisjoint(label)))
