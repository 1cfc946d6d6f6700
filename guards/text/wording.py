"""Look for a quotation in a text. Spacing, punctuation, case and markup change in copying, and are ignored."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from harness.guards.vocabulary.patterns import regex

Span = tuple[int, int]

_TOKEN = regex(
    r"</?[a-z]{1,6}>|&#?\w{2,6};|\\+[ntr]|((?:(?<![\w)])-(?=\d))?[^\W_]+(?:(?<=\d)\.\d+)*|(?<= )[<>!]=?(?= ))"
)
_ELISION = regex(r"(?:(?<= )[^\W_]+)?(?:\.{3,}|…)[^\W_]*|<[\w -]+>|\{\w+\}")
"""With the word that it cuts short."""
_ASSIGNED = regex(r"""["']?(?:: | ?= ?)(?!=)(?:\[[^\]\n]{0,200}\]|[^\s,;}]{1,200})""")
_END_OF_RECORD = regex(r"\n|\}, ?\{")
_MAX_PLACES = 60
_TELLING_WORDS = 4
_MARGIN = 60
_RECORD = 400


def folded(text: str) -> str:
    """In lower case, at the same offsets."""
    return text.replace("İ", "i").lower()


def places(text: str, needle: str, most: int = _MAX_PLACES) -> Iterator[int]:
    """Lazily, so that a long text is searched no further than its first good match."""
    at = -1
    for _ in range(most):
        if (at := text.find(needle, at + 1)) < 0:
            return
        yield at


def holding(needle: str) -> Callable[[str], Span | None]:
    """A search for the very characters."""

    def search(text: str) -> Span | None:
        at = text.find(needle)
        return (at, at + len(needle)) if at >= 0 else None

    return search


def setting_in(key: str, text: str) -> Span | None:
    """Where a folded text gives this key a value."""
    for at in places(text, folded(key)):
        value = _ASSIGNED.match(text, at + len(key))
        if value and not (text[at - 1 : at].isalnum() or text[at - 1 : at] in ("_", "-", ".")):
            return at, value.end()
    return None


class Wording:
    """The words of a quotation. Each method takes a folded text."""

    def __init__(self, quote: str) -> None:
        self._literal = folded(quote.strip())
        pieces = ([token[1] for token in _tokens(piece, 0, len(piece))] for piece in _ELISION.split(self._literal))
        self._pieces = [piece for piece in pieces if piece]
        self.words = [word for piece in self._pieces for word in piece]
        self._telling = sorted(dict.fromkeys(self.words), key=len, reverse=True)[:_TELLING_WORDS]

    def copied_from(self, text: str) -> Span | None:
        if not self.words or not all(word in text for word in self._telling):
            return None
        for at in places(text, self._literal):
            end = at + len(self._literal)
            if not (text[at - 1 : at].isdigit() or text[end : end + 1].isdigit()):
                return at, end
        spans = []
        for piece in self._pieces:
            if not (span := self._aligned(piece, text, 0)):
                return None
            spans.append(span)
        return max(spans, key=lambda span: span[1] - span[0])

    def rearranged_from(self, text: str) -> Span | None:
        """One line or record has all the words."""
        if not self.words or not all(word in text for word in self._telling):
            return None
        if len(self._pieces) > 1 and all(word in text for word in self.words):
            # A shortened record has lost whole fields too, so its words may lie far apart.
            return text.index(self._telling[0]), text.index(self._telling[0]) + len(self._telling[0])
        for at in places(text, self._telling[0]):
            start = at - len(_END_OF_RECORD.split(text[max(0, at - _RECORD) : at])[-1])
            end = at + len(_END_OF_RECORD.split(text[at : at + _RECORD])[0])
            if {token[1] for token in _tokens(text, start, end)}.issuperset(self.words):
                return start, end
        return None

    def altered_from(self, text: str, *, last_only: bool = False) -> Span | None:
        """A stretch that differs in just one word."""
        if len(self._pieces) != 1 or sum(word not in text for word in self._telling) > 1:
            return None
        return self._aligned(self.words, text, 1, last_only=last_only)

    def _aligned(self, words: list[str], text: str, changes: int, *, last_only: bool = False) -> Span | None:
        # With one word changed, one of the two longest is not.
        anchors = sorted(range(len(words) - last_only), key=lambda index: -len(words[index]))[: changes + 1]
        reach = 2 * len(self._literal) + _MARGIN
        for index in anchors:
            for at in places(text, words[index]):
                start = max(0, at - reach)
                if sum(text.find(word, start, at + reach) < 0 for word in words) > changes:
                    continue
                tokens = _tokens(text, start, at + reach)
                first = next((n for n, token in enumerate(tokens) if token.start() == at), -1) - index
                found = tokens[first : first + len(words)] if first >= 0 else []
                differ = [word != token[1] for word, token in zip(words, found, strict=False)]
                if len(found) == len(words) and sum(differ) == changes and (differ[-1] or not last_only):
                    return found[0].start(), found[-1].end()
        return None


def _tokens(text: str, start: int, end: int) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text, start, end) if token[1]]
