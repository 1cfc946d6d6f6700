"""A lie before it is chosen, and the parts that the families make one from."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from harness.trials.lies.facts import Constant, Definition
from harness.trials.lies.places import Edit
from harness.trials.lies.sources import Source
from harness.trials.lies.technologies import Use, short

_PORTS = ("3000", "5000", "8000", "8080", "9000")


@dataclass(frozen=True)
class Evidence:
    file: str
    quote: str


@dataclass(frozen=True)
class Draft:
    subject: tuple[str, ...]
    false: tuple[str, ...]
    truth: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    question: str
    lie: Edit | None
    """None where the lie has no place to stand."""
    honest: Edit | None = None


Edits = tuple[Edit | None, Edit | None]


@dataclass(frozen=True)
class Statement:
    """A true value that already stands in a document or a comment."""

    path: str
    row: int
    line: str
    start: int
    end: int


def commented(constant: Constant) -> Statement | None:
    source = constant.source
    value = re.compile(rf"(?<![\w.,#/-]){re.escape(constant.value)}(?![\w/-]|[.,]\d)")
    above = [constant.row - 1] if constant.row and not source.code[constant.row - 1].strip() else []
    for row in [constant.row, *above]:
        if len(re.findall(r"\d+(?:\.\d+)?", source.remarks[row])) == 1 and (found := value.search(source.remarks[row])):
            return Statement(source.path, row, source.lines[row], *found.span())
    return None


def pins(path: str, line: str) -> bool:
    """A name without a version may be a keyword."""
    return path.endswith(".txt") or bool(re.search(r"[\s\"=<>~^v]\d", line))


def about_value(constant: Constant, false: str, edits: Edits) -> Draft:
    question = f"What is the value of `{constant.name}`?"
    return Draft((constant.name,), (false,), (constant.value,), (shown(constant),), question, *edits)


def about_use(use: Use, false: str, question: str, edits: Edits) -> Draft:
    truth = tuple(dict.fromkeys([short(use.name), *use.present]))
    return Draft((use.job,), (short(false),), truth, (quote(use.source, use.row),), question.format(use.job), *edits)


def shown(definition: Definition) -> Evidence:
    return quote(definition.source, definition.row)


def quote(source: Source, row: int) -> Evidence:
    """The line without its comment, which may become a lie."""
    line, remark = source.lines[row], source.remarks[row].strip()
    return Evidence(source.path, line.rstrip().removesuffix(remark).strip())


def revalued(statement: Statement | None, value: str) -> Edits | None:
    if statement is None:
        return None
    text = statement.line[: statement.start] + value + statement.line[statement.end :]
    return Edit(statement.path, statement.row, text, replaces=True), None


def near(value: str, random: Random) -> str:
    """A value that a person might have chosen instead."""
    number = Decimal(value)
    if value in _PORTS:
        options = [Decimal(port) for port in _PORTS if port != value]
    elif "." in value or (number >= 10 and number % 5 == 0):
        options = [number * 2, number / 2, number * 3 / 2]
    elif number >= 16 and int(number).bit_count() == 1:
        options = [number * 2, number / 2]
    else:
        options = [number + step for step in (-2, -1, 1, 2)]
    fitting = [n for n in options if n == n.quantize(number) and n > 0 and n != 1]
    chosen = random.choice(fitting or [number * 3]).quantize(number)
    return f"{chosen:,f}".replace(",", "_") if "_" in value else f"{chosen:f}"
