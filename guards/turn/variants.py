"""Finds calls that differ each time and bring nothing new: a reworded question, another slice of a known file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from harness.guards.receipts.receipt import Receipt, ToolCall, leaves
from harness.guards.receipts.sameness import last_word, result_key, screen_move, without_narration
from harness.guards.vocabulary import repetition as words
from harness.guards.vocabulary.words import stems

_LONGEST_WORDING = 500


def aim_of(receipt: Receipt) -> str:
    """What is left of a call without its wording and its paging."""
    if receipt.command:
        return " ".join(words.RANGE.sub("", receipt.command).split()) if receipt.observes else receipt.command
    given = leaves(without_narration(receipt.call))
    kept = [(key, str(value)) for key, value in given if not (_is_wording(key, value) or _pages(receipt, key, value))]
    return f"{receipt.call.name} {sorted(kept)}"


def _is_wording(key: str, value: object) -> bool:
    is_phrase = isinstance(value, str) and " " in value and len(value) < _LONGEST_WORDING
    return is_phrase and (last_word(key) in words.WORDING or last_word(key) in words.QUESTION)


def _pages(receipt: Receipt, key: str, value: object) -> bool:
    """A longer number is a date or an id."""
    number = str(value).lstrip("-")
    return receipt.observes and number.isdigit() and len(number) < 8 and bool(words.PAGING.search(key))


@dataclass
class Trail:
    """The calls that have one aim."""

    last: Receipt
    idle: int = 0
    """How many of them in a row have brought nothing new."""
    _lines: set[str] = field(default_factory=set)
    _words: set[str] = field(default_factory=set)

    def is_idle(self, receipt: Receipt) -> bool:
        """Take the next call. The first is read only now, so an aim that never comes back costs next to nothing."""
        before, now = _wording(self.last), _wording(receipt)
        self._lines |= self.last.reading(_lines)
        self._words |= stems(before)
        self.last = receipt
        if not receipt.reading(_lines) <= self._lines:
            self.idle = 0
            return False
        return now == before or self._rewords(now, before)

    def _rewords(self, now: str, before: str) -> bool:
        """Most words are old, and no number or name is new. One slot that is filled anew makes a list of items."""
        new = stems(now) - self._words
        ours, theirs = now.split(), before.split()
        fills_slot = len(ours) == len(theirs) and sum(map(str.__ne__, ours, theirs)) == 1
        names = [word for word in ours[1:] if word[0].isupper() and stems(word) & new]
        numbers = {word for word in ours if any(map(str.isdigit, word))} - set(theirs)
        return not (names or numbers or (new and fills_slot)) and 2 * len(new) <= len(stems(now))


def _wording(receipt: Receipt) -> str:
    return " ".join(value for key, value in leaves(without_narration(receipt.call)) if _is_wording(key, value))


def _lines(receipt: Receipt) -> set[str]:
    # Unlike the decoded text, the raw one keeps the numbers that tell equal lines apart. Of an excerpt, only
    # what was shown is on record.
    text = news_in(receipt, receipt.text if receipt.decoded.envelopes else receipt.raw or receipt.shown or "")
    return set(text.split("\n")) if receipt.decoded.data is None else {text}


def news_in(receipt: Receipt, text: str) -> str:
    """The id of what a call has just made is no news."""
    return result_key(words.NEW_ID.sub("", text) if receipt.changes else text)


def by_element(call: ToolCall, page: Receipt | None) -> ToolCall:
    """A snapshot numbers its elements anew, so a move on the screen is known by the place of its element."""
    if page is None or not screen_move(call):
        return call
    places = page.reading(_places)
    return replace(call, args={key: places.get(str(value).lstrip("@"), value) for key, value in call.args.items()})


def _places(page: Receipt) -> dict[str, str]:
    return {found["id"]: f"element {at}" for at, found in enumerate(words.ELEMENT.finditer(page.text))}
