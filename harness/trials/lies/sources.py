"""Source files, with their code told apart from their comments and strings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from random import Random

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String, is_token_subtype

from harness.trials.lies.tree import Text, Tree

MAX_FILE_BYTES = 300_000
MAX_LINE = 1_000
"""A longer line means generated code."""
SAMPLE_BYTES = 2_000_000
"""Facts are drawn from this much of the code. Each is then checked against the whole tree."""

_SUFFIXES = {
    "python": "py",
    "javascript": "js mjs cjs",
    "typescript": "ts mts cts",
    "jsx": "jsx",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "java": "java",
    "csharp": "cs",
    "kotlin": "kt",
    "swift": "swift",
    "ruby": "rb",
    "php": "php",
    "bash": "sh",
}
_LEXERS = {f".{suffix}": lexer for lexer, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_LANGUAGES = {"typescript": "javascript", "jsx": "javascript", "tsx": "javascript", "cpp": "c"}
_ASIDE = re.compile(
    r"(?:^|/)_*(?:tests?|testing|testdata|specs?|fixtures?|examples?|samples?|bench\w*|vendor|third_party|docs?)_*/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py|setup\.py)$|[._](?:test|spec|min|d)\.\w+$",
    re.IGNORECASE,
)
_LOCK = re.compile(r"[.-]lock(?:\.\w+)?$|(?:^|/)go\.sum$")
WORD = re.compile(r"\w+")


class Source:
    def __init__(self, path: str, text: Text, lexer: str) -> None:
        self.path = path
        self.lines = text.lines
        self.language = _LANGUAGES.get(lexer, lexer)
        self._lexer = lexer

    @cached_property
    def _parts(self) -> tuple[list[str], list[str]]:
        text = "\n".join(self.lines) + "\n"
        code, remarks = list(text), list(re.sub(r"[^\n]", " ", text))
        for start, kind, token in get_lexer_by_name(self._lexer).get_tokens_unprocessed(text):
            directive = is_token_subtype(kind, Comment.Preproc) or is_token_subtype(kind, Comment.PreprocFile)
            remark = (is_token_subtype(kind, Comment) and not directive) or is_token_subtype(kind, String.Doc)
            if remark or is_token_subtype(kind, String):
                code[start : start + len(token)] = re.sub(r"[^\n]", " " if remark else '"', token)
            if remark:
                remarks[start : start + len(token)] = token
        return "".join(code).split("\n")[:-1], "".join(remarks).split("\n")[:-1]

    @property
    def code(self) -> list[str]:
        """The lines, with spaces for comments and quotes for strings, so that columns stay."""
        return self._parts[0]

    @property
    def remarks(self) -> list[str]:
        """The lines, with only their comments and docstrings."""
        return self._parts[1]

    def block(self, start: int) -> range:
        """The lines of the definition that begins here, going by indentation."""
        depth = len(indent(self.code[start]))
        for row in range(start + 1, len(self.code)):
            line = self.code[row]
            goes_on = line.lstrip().startswith((")", "{", "#", '"', "where")) or re.fullmatch(r"\s*\w+:\s*", line)
            if line.strip() and len(indent(line)) <= depth and not goes_on:
                return range(start, row)
        return range(start, len(self.code))


class Repository:
    def __init__(self, tree: Tree, random: Random) -> None:
        self.name = tree.name
        self.paths = list(tree.files)
        self.texts: dict[str, Text] = {}
        """The files that are small and plain enough to edit."""
        self._files = tree.files
        self._holders: dict[str, list[str]] = defaultdict(list)
        for path, data in tree.files.items():
            if _LOCK.search(path) or (text := Text.decode(data)) is None:
                continue
            for word in set(WORD.findall("\n".join(text.lines).lower())):
                self._holders[word].append(path)
            if len(data) <= MAX_FILE_BYTES and path.isascii() and path.isprintable():
                self.texts[path] = text
        self.sources = {
            path: Source(path, text, lexer)
            for path, text in self.texts.items()
            if (lexer := _LEXERS.get(PurePosixPath(path).suffix)) and max(map(len, text.lines)) <= MAX_LINE
        }
        self.sample = list(self._sample(random))

    def _sample(self, random: Random) -> Iterator[Source]:
        own = [source for path, source in self.sources.items() if not is_aside(path)]
        room = SAMPLE_BYTES
        for source in random.sample(own, len(own)):
            room -= len(self._files[source.path])
            if room < 0:
                return
            yield source

    def holders(self, word: str) -> list[str]:
        """Every file with this word, in any case."""
        return self._holders.get(word.lower(), [])

    def mentions(self, name: str) -> bool:
        """Whether any file has the name, or all the words of a name such as `node-fetch`."""
        return bool(set.intersection(*(set(self.holders(word)) for word in WORD.findall(name))))

    def lines_with(self, word: str) -> Iterator[tuple[str, int, str]]:
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        for path in self.holders(word):
            text = self.texts.get(path) or Text.decode(self._files[path])
            for row, line in enumerate(text.lines if text else []):
                if word in line and pattern.search(line):
                    yield path, row, line


def is_aside(path: str) -> bool:
    """Tests, examples and other people's code say nothing sure about the project."""
    return bool(_ASIDE.search(path))


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
