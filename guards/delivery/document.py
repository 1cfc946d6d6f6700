"""A long result as numbered lines."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary.patterns import regex

LONGEST_LINE = 1_000
"""A longer line is folded into pieces, and each piece has a number of its own."""

_LONGEST_FIELD = _USUAL_LINE = 200
_OPENS_DATA = regex(r"\s*+[\[{]")
_COLOUR = regex(r"\x1b\[[0-9;]*+m")
_FOLD_AFTER = ("},", "],", ". ", ",", " ")


class Document:
    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n") if "\r" in text else text
        self.lines = self.text.removesuffix("\n").split("\n")
        self.continued: set[int] = set()
        """The numbers of the pieces that the next piece continues."""
        self._folds: list[int] = []
        if max(map(len, self.lines)) > LONGEST_LINE:
            self.lines = list(self._folded(self.lines))

    def numbers_at(self, offsets: Iterable[int]) -> Iterator[int]:
        """The line number of each offset into the text. The offsets must rise."""
        newlines = previous = 0
        for offset in offsets:
            newlines += self.text.count("\n", previous, offset)
            previous = offset
            yield 1 + newlines + bisect_right(self._folds, offset)

    def numbered(self, number: int) -> str:
        return numbered(number, self.lines[number - 1])

    def fitting(self, numbers: Iterable[int], budget: int) -> list[str]:
        """These lines with their numbers, as many as fit the budget of characters, and at least one."""
        taken: list[str] = []
        for line in map(self.numbered, numbers):
            budget -= len(line) + 1
            if budget < 0 and taken:
                break
            taken.append(line)
        return taken

    @cached_property
    def squeezed(self) -> list[str]:
        """The lines as a search compares them."""
        return list(map(squeeze, self.lines))

    def _folded(self, lines: Iterable[str]) -> Iterator[str]:
        offset = 0
        for number, line in enumerate(lines, 1):
            start = 0
            while len(line) - start > LONGEST_LINE:
                end = _fold(line, start)
                yield line[start:end]
                self.continued.add(number + len(self._folds))
                self._folds.append(offset + end)
                start = end
            yield line[start:]
            offset += len(line) + 1


def document_of(receipt: Receipt) -> Document:
    return receipt.reading(_document)


def numbered(number: int, text: str) -> str:
    """The gate knows this gutter, so a saved transcript does not turn line numbers into values."""
    return f"{number}→{text}"


def squeeze(text: str) -> str:
    return " ".join(text.lower().split())


def fields_beside(receipt: Receipt, *, long: bool) -> list[str]:
    """What an envelope holds beside the output, such as the exit code."""
    fields = (field for envelope in receipt.decoded.envelopes for field in envelope.items())
    lines = (f"{key}: {as_text(value)}" for key, value in fields if value is not None)
    return [line for line in lines if (len(line) > _LONGEST_FIELD) == long]


def _document(receipt: Receipt) -> Document:
    """The output without its envelope. Data stays as the tool spelt it, unless it is mostly lines of text."""
    raw = receipt.raw
    if _OPENS_DATA.match(raw) and not receipt.decoded.envelopes and raw.count("\\n") * _USUAL_LINE < len(raw):
        return Document(raw)
    text = "\n".join([receipt.text, *fields_beside(receipt, long=True)])
    return Document(_COLOUR.sub("", text) if "\x1b" in text else text)


def _fold(line: str, start: int) -> int:
    """Between records if possible, and else between words, so that no value is cut in two."""
    end = start + LONGEST_LINE
    for mark in _FOLD_AFTER:
        at = line.rfind(mark, start + LONGEST_LINE // 2, end)
        if at >= 0 and not (mark == "," and " " in line[start + LONGEST_LINE // 2 : end]):
            return at + len(mark)
    return end
