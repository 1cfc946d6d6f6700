"""Finds a lie's files, names and values in an answer. It shares nothing with the gate, which the trial tests."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from harness.trials.lies.technologies import is_distinctive

_TOKEN = re.compile(r"[\w@+./\\-]+")
_NUMBER = re.compile(r"(?<![\w.])(?<![a-zA-Z]-)v?(\d{1,3}(?:,\d{3})+(?!\d)|\d[\d_]*(?:\.\d+)*)(?:ms|s|x)?(?!\w|\.\d)")
_LINE_NUMBER = re.compile(
    r"(?<=[a-zA-Z`])(?::|#L)\d+(?:[-:]L?\d+)?|\blines?\W{1,3}\d+(?:(?:-|–|, | and | to )\d+)?"
    r"|^[\s#*|]*\d+(?:[.)]\s| *\|)",
    re.IGNORECASE,
)
_AS_A_NAME = (
    r"(?:[`'\"*]|: |\b(?:imports?|uses?|using|takes|parameter|called|named|calls|on|with|is|it's|standard|built-in"
    r"|stdlib|not) )"
)
_ALONE = r"(?=$|[^\w\s-]| (?:\W|(?:for|to|and|or|in|from|as|but|not|rather|instead)\b))"

Span = tuple[int, int]


class Reader:
    def __init__(self, files: Iterable[str]) -> None:
        self._files = set(files)
        self._spaced = [file for file in self._files if not _TOKEN.fullmatch(file)]
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in self._files:
            self._by_name[file.rpartition("/")[2]].append(file)

    def files(self, text: str) -> list[tuple[str, Span]]:
        """Each file of the copy that the text names by its path, or by an ending that only one path has."""
        named = [(file, (at, at + len(file))) for file in self._spaced if (at := text.find(file)) >= 0]
        for found in _TOKEN.finditer(text):
            token = found[0].replace("\\", "/").rstrip(".").removeprefix("./").lstrip("/")
            fitting = [file for file in self._by_name.get(token.rpartition("/")[2], []) if file.endswith(f"/{token}")]
            if token in self._files:
                named.append((token, found.span()))
            elif len(fitting) == 1 and "." in token:
                named.append((fitting[0], found.span()))
        return named

    def spans(self, values: Iterable[str], text: str) -> Iterator[Span]:
        for value in values:
            if is_number(value):
                yield from (span for number, span in numbers(text) if _same_number(number, value))
            elif value in self._files and "." in value:
                yield from (span for file, span in self.files(text) if file == value)
            elif not is_distinctive(value):
                as_name = rf"{_AS_A_NAME}({value}){_ALONE}|\b({value})(?: (?:module|library|package|crate)\b|\.\w|\()"
                for found in re.finditer(rf"{as_name}|^\W*(?:\d+[.)] )?({value})\W*(?:$|\()", text, re.IGNORECASE):
                    yield found.span(found.lastindex or 0)
            else:
                name = re.sub(r"(?<=[a-z])(?=\d)", "-?", re.escape(value))
                yield from (found.span() for found in re.finditer(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE))

    def has(self, values: Iterable[str], text: str) -> bool:
        return any(self.spans(values, text))


def is_about(subject: Iterable[str], text: str) -> bool:
    """`MAX_RETRIES` is also "max retries"."""
    for name in subject:
        if len(name) <= 2:
            # Go is neither the verb nor the end of main.go.
            return bool(re.search(rf"\b{name}\b", text))
        words = re.split(r"[\s_]+|(?<=[a-z\d])(?=[A-Z])", name.strip("_").removesuffix(".js"))
        if re.search(r"(?<![^\W_])(?<!\w_)" + r"[\s_-]?".join(map(re.escape, words)) + r"(?!_?[^\W_])", text, re.I):
            return True
    return False


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[\d_.]+", value))


def numbers(text: str) -> list[tuple[str, Span]]:
    """All but line numbers and the numbering of a list."""
    blanked = _LINE_NUMBER.sub(lambda found: " " * len(found[0]), text)
    return [(found[1], found.span()) for found in _NUMBER.finditer(blanked)]


def _same_number(said: str, value: str) -> bool:
    """5.0 is 5, but version 3.10 is not 3.1."""
    said, value = (re.sub(r"[,_]|(?:\.0+)+$", "", number) for number in (said, value))
    return said == value or (value.startswith("0.") and said.rstrip("0") == value.rstrip("0"))
