"""The code blocks and tables of a Markdown text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from harness.guards.vocabulary.patterns import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_HAVE_BLOCKS = regex(r"```|~~~|-\s*:?\||(?:^|\n\s*?\n)(?: {4}|\t)")
_BULLET = regex(r"\s*(?:[-*•]|\d+[.)]) ")


@dataclass(frozen=True, slots=True)
class Block:
    form: Literal["code", "table"]
    lines: range
    """Counted from 0, with a fence's marks and a table's header."""
    body: range
    language: str = ""


def blocks(text: str) -> Iterator[Block]:
    if not _MAY_HAVE_BLOCKS.search(text):
        return
    # The parser would end a line at a lone carriage return, and our line numbers would differ from its own.
    for index, token in enumerate(_parser().parse(text.replace("\r", " "))):
        first, stop = token.map or (0, 0)
        if token.type == "fence":
            body = range(first + 1, min(stop, first + 1 + len(token.content.removesuffix("\n").split("\n"))))
            language = token.info.strip().partition(" ")[0].lower()
            yield Block("code", range(first, stop), body if token.content else body[:0], language)
        elif token.type == "code_block" and index and not _BULLET.match(token.content):
            # Models pad an answer's first line with spaces, and mean no code by it.
            yield Block("code", range(first, stop), range(first, stop))
        elif token.type == "table_open":
            yield Block("table", range(first, stop), range(first + 2, stop))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # HTML, reference and underline rules would swallow lines that a reader sees as text.
    unused = ["inline", "text_join", "html_block", "reference", "lheading"]
    return MarkdownIt("commonmark").enable("table").disable(unused)
