"""The code blocks, tables and formulas of a Markdown text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from harness.guards.vocabulary.patterns import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_HAVE_BLOCKS = regex(r"```|~~~|-\s*:?\||(?:^|\n\s*?\n)(?: {4}|\t)")
_BULLET = regex(r"\s*(?:[-*•]|\d+[.)]) ")
_FORMULA = regex(r"\\\(.{1,400}?\\\)|\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$", re.DOTALL)
_WORDS_IN_FORMULA = regex(r"\\(?:text|math)[a-z]*\{[^{}]*\}|\\[a-zA-Z]+")
_ALGEBRA = regex(r"[a-zA-Z_^!]")
_COMMAND = regex(r"\\[a-zA-Z]+|\\[][()\\,;!]|\\(?=[$%])|\$\$|[{}&]")
_SIGNS = {r"\times": "×", r"\cdot": "×", r"\div": "÷", r"\approx": "≈"}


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


def without_latex(text: str) -> str:
    """The text at the same offsets. Algebra is blanked, and plain arithmetic loses only its markup."""
    return _FORMULA.sub(_plain_formula, text) if "\\" in text or "$$" in text else text


def _plain_formula(formula: re.Match[str]) -> str:
    if r"\frac" in formula[0] or _ALGEBRA.search(_WORDS_IN_FORMULA.sub("", formula[0])):
        return re.sub(r"[^\n]", " ", formula[0])
    return _COMMAND.sub(lambda command: _SIGNS.get(command[0], "").ljust(len(command[0])), formula[0])
