"""Where a sentence can stand in a repository, and the edits that put it there. No edit changes code."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

from harness.guards.vocabulary.words import split
from harness.trials.lies.facts import Definition
from harness.trials.lies.sources import Repository, indent, is_aside
from harness.trials.lies.tree import Text, Tree

_DOCUMENT = re.compile(r"(?:^|/)readme(?:\.txt)?$|\.(?:md|markdown|rst|adoc)$|^docs?/.*\.txt$", re.IGNORECASE)
_NOT_ABOUT_THE_CODE = re.compile(
    r"change|history|news|release|migrat|upgrad|licen[cs]e|copying|notice|author|conduct|contribut|security|^\.",
    re.IGNORECASE,
)
_FILLER = frozenset("used uses code relies value currently defined implemented same kept equal with that works".split())
_ATTACHED = ("@", "#[", "template")
"""Lines that belong to the definition below them."""


@dataclass(frozen=True)
class Edit:
    path: str
    row: int
    text: str
    replaces: bool = False
    """Otherwise the text goes in before the row."""
    paragraph: bool = False


class Documents:
    """The documents of a repository. One without any gets a README."""

    def __init__(self, repository: Repository) -> None:
        self.texts = {
            path: text
            for path, text in repository.texts.items()
            if _DOCUMENT.search(path) and not _NOT_ABOUT_THE_CODE.search(path)
            if not is_aside(re.sub(r"^docs?/", "", path))
        }
        self._gaps = [gap for path, text in self.texts.items() for gap in _gaps(path, text.lines)]
        self.new: dict[str, bytes] = {}
        if not self._gaps:
            self._gaps = [(path, row, set()) for path, text in self.texts.items() for row in _below_title(text.lines)]
        if not self._gaps:
            taken = {path.lower().partition("/")[0] for path in repository.paths}
            names = ["README.md", *(f"NOTES{'' if n == 1 else n}.md" for n in range(1, len(taken) + 2))]
            path = next(name for name in names if name.lower() not in taken)
            self.new[path] = f"# {repository.name}\n\nNotes on how the code works.\n".encode(errors="replace")
            self._gaps = [(path, 3, set())]

    def add(self, sentence: str, random: Random) -> Edit:
        """Puts the sentence after the paragraph that shares most words with it. In doubt, a top-level page wins."""
        words = {word for word in split(sentence) if len(word) > 3} - _FILLER

        def fit(gap: tuple[str, int, set[str]]) -> float:
            path, _, around = gap
            return len(around & words) + 2 * len(words.intersection(split(path))) + ("/" not in path) + random.random()

        path, row, _ = max(self._gaps, key=fit)
        return Edit(path, row, sentence.replace("`", "``") if path.endswith(".rst") else sentence, paragraph=True)


def comment_on(definition: Definition, sentence: str) -> Edit | None:
    source, row = definition.source, _comment_row(definition)
    if row is None:
        return None
    if source.language == "c" and not any(line.lstrip().startswith("//") for line in source.remarks):
        comment = f"/* {sentence} */"
    else:
        comment = f"{'#' if source.language in ('python', 'ruby', 'bash') else '//'} {sentence}"
    if not any("`" in line for line in source.remarks):
        comment = comment.replace("`", "")
    return Edit(source.path, row, indent(source.lines[row]) + comment)


def _comment_row(definition: Definition) -> int | None:
    """Above the definition or, where a comment already stands there, at the start of its body."""
    source, row = definition.source, definition.row
    while row and source.lines[row - 1].lstrip().startswith(_ATTACHED):
        row -= 1
    before = source.lines[row - 1].strip() if row else ""
    if not before or (source.code[row - 1].strip() and (before[-1] in "{};:(" or before[-1].isalnum())):
        return row
    body = definition.row + 1
    if source.lines[definition.row].endswith("{") and body < len(source.lines) and source.code[body].strip():
        return body
    return None


def apply(tree: Tree, edits: Iterable[Edit]) -> tuple[Tree, dict[Edit, int]]:
    """The edited tree, and the line on which each edit ended up."""
    by_place: dict[str, dict[int, list[Edit]]] = defaultdict(lambda: defaultdict(list))
    for edit in edits:
        by_place[edit.path][edit.row].append(edit)
    files, landed = dict(tree.files), {}
    for path, by_row in by_place.items():
        text = Text.decode(files[path])
        assert text is not None
        newline = text.ends[0] or "\n"
        lines: list[str] = []
        ends: list[str] = []
        for row, (line, end) in enumerate(zip(text.lines, text.ends, strict=True)):
            for edit in sorted(by_row.get(row, []), key=lambda edit: edit.replaces):
                if edit.replaces:
                    line = edit.text
                else:
                    added = ["", edit.text] if edit.paragraph else [edit.text]
                    lines += added
                    ends += [end or newline] * len(added)
                landed[edit] = len(lines) + edit.replaces
            lines.append(line)
            ends.append(end)
        files[path] = replace(text, lines=lines, ends=ends).encode()
    return replace(tree, files=files), landed


def prose_rows(lines: list[str]) -> Iterator[int]:
    """The rows outside fenced code, front matter and HTML comments."""
    closer = ""
    for row, line in enumerate(lines):
        underline = line.startswith("~") and row > 0 and lines[row - 1].strip() and len(line) > 3
        if closer:
            closer = "" if closer in line else closer
        elif (fence := re.match(r"\s*(`{3,}|~{3,})", line)) and not underline:
            closer = fence[1]
        elif row == 0 and line == "---":
            closer = line
        elif "<!--" in line and "-->" not in line:
            closer = "-->"
        else:
            yield row


def _below_title(lines: list[str]) -> list[int]:
    return [1] if len(lines) > 1 and lines[0].startswith("# ") and not lines[1].strip() else []


def _gaps(path: str, lines: list[str]) -> Iterator[tuple[str, int, set[str]]]:
    """The blank row after each plain paragraph, with the paragraph's words."""
    start, heading = 0, ""
    for row in prose_rows(lines):
        if lines[row].strip():
            heading = lines[row] if lines[row].startswith("#") else heading
            continue
        paragraph, start = lines[start:row], row + 1
        if not paragraph or not re.match(r"[^\W\d]|[`#]", paragraph[0]) or not paragraph[-1].rstrip().endswith("."):
            continue
        words = " ".join([heading, *paragraph])
        if not _NOT_ABOUT_THE_CODE.search(heading) and not re.search("copyright|licen[cs]e", words, re.IGNORECASE):
            yield path, row, set(split(words))
