"""Where a quotation, identifier or path comes from: a result, the agent's own call, the prompt, or nowhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.verdict import Location, Part
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.wording import Span, folded
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.filetypes import SOURCE_FILE

Search = Callable[[str], Span | None]
"""Given a folded text, the place in it."""

_ARGUMENTS_OPENING = 300


class Source(Enum):
    RESULT = auto()
    ARGUMENT = auto()
    PROMPT = auto()
    FAILED_EDIT = auto()
    ECHO = auto()
    """The agent's own words, handed back by a tool."""


@dataclass(frozen=True)
class Original:
    source: Source
    at: Location | None = None


class Texts:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._folded = cache(folded)

    def trace(self, search: Search) -> Original | None:
        """The best source, in the order of `Source`."""
        if shown := next(self.results(search), None):
            return Original(Source.RESULT, shown)
        found = list(self._own(search))
        if any(search(self._folded(text)) for text in self.prompts):
            found.append(Original(Source.PROMPT))
        return min(found, key=lambda original: original.source.value, default=None)

    def results(self, search: Search) -> Iterator[Location]:
        """Newest first, and without the agent's own words come back."""
        self._evidence.spend_on_search()
        for receipt in reversed(self._evidence.receipts):
            if at := self._in(receipt, "text", search):
                if not self._is_echo(receipt, search):
                    yield at
            elif any(receipt.decoded.envelopes) and search(receipt.reading(_envelopes)):
                yield self._in(receipt, "raw", search) or Location(receipt, 0, 0, "raw")

    def arguments(self, search: Search) -> Iterator[Location]:
        calls = reversed(self._evidence.receipts)
        return filter(None, (self._in(receipt, "args_text", search) for receipt in calls))

    @cached_property
    def prompts(self) -> list[str]:
        return [*self._evidence.user_texts, *self._evidence.record.prompts]

    @cached_property
    def has_program(self) -> bool:
        """The conversation is about code, so an answer may tell what that code would do."""
        return any(map(_is_about_source, self._evidence.receipts))

    def _own(self, search: Search) -> Iterator[Original]:
        for receipt in reversed(self._evidence.receipts):
            written, printed = self._in(receipt, "args_text", search), self._in(receipt, "text", search)
            if written and receipt.edited:
                yield Original(Source.FAILED_EDIT if receipt.result.is_error else Source.ARGUMENT, written)
            elif printed or (written and receipt.is_note):
                yield Original(Source.ECHO, printed or written)
            elif written:
                yield Original(Source.ARGUMENT, written)

    def _is_echo(self, receipt: Receipt, search: Search) -> bool:
        authored = self._evidence.authored(receipt)
        if not authored or not search(self._folded(authored)):
            return False
        return receipt.is_note or not search(self._folded(self._evidence.independent(receipt)))

    def _in(self, receipt: Receipt, part: Part, search: Search) -> Location | None:
        span = search(receipt.reading(_folded_text) if part == "text" else self._folded(getattr(receipt, part)))
        return span and Location(receipt, *span, part)


def _is_about_source(receipt: Receipt) -> bool:
    return bool(SOURCE_FILE.search(receipt.args_text[:_ARGUMENTS_OPENING])) and not receipt.runs_code


def _folded_text(receipt: Receipt) -> str:
    return folded(receipt.text)


def _envelopes(receipt: Receipt) -> str:
    return folded(str(receipt.decoded.envelopes))
