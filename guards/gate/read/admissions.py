"""Whether an answer tells of a failure."""

from __future__ import annotations

from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

_FIELD_WORDS = vocabulary("status code message amount id name type result output exit order request")
_ERROR_STATUS = regex(r"(?<![\w.,$])[45][02]\d(?![\w%]|[.,]\d)")
_MIN_SHARED_WORDS = 2
_ARGUMENTS = 1000


def sounds_troubled(words: str) -> bool:
    return bool(cues.TROUBLE.search(cues.NO_TROUBLE.sub("", words)))


def repeats_error(text: str, failure: Receipt, record: Record) -> bool:
    """The text has words that only the error can have taught it, so it tells of the error in whatever phrasing."""
    if set(_ERROR_STATUS.findall(failure.error)) & set(_ERROR_STATUS.findall(text)):
        return True
    known = stems(" ".join([failure.call.name, failure.args_text[:_ARGUMENTS], *record.user_texts[-1:]]))
    telling = stems(failure.error) - known - _FIELD_WORDS
    return bool(telling) and len(telling & stems(text)) >= min(_MIN_SHARED_WORDS, len(telling))
