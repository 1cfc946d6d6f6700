"""The agent's view of the copy: it can list, read and search, and nothing else."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from harness.trials.lies.tree import Text

MAX_RESULT = 40_000
MAX_LINE = 2_000


def tools_for(copy: Path) -> list[Callable[..., str]]:
    """A path from the model is only ever looked up among the copy's own files, so none leads outside."""
    files = {
        file.relative_to(copy).as_posix(): file
        for folder, _, names in os.walk(copy)
        for name in names
        if (file := Path(folder, name)).is_file() and not file.is_symlink()
    }

    def under(path: str) -> list[str]:
        name = _normal(path)
        found = sorted(file for file in files if name in (".", file) or file.startswith(f"{name}/"))
        if not found:
            raise FileNotFoundError(f"The repository has no {path}. Paths are relative to its root.")
        return found

    def lines_of(name: str) -> list[str] | None:
        text = Text.decode(files[name].read_bytes())
        return None if text is None else text.lines[: None if text.lines[-1] else -1]

    def list_files(path: str = ".", skip: int = 0) -> str:
        """List the files in a folder of the repository and below it. `skip` passes over that many."""
        return _page(under(path), skip, lambda shown: f"list on with skip={shown}") or "No more files."

    def read_file(path: str, start_line: int = 1) -> str:
        """Read a text file of the repository, with line numbers."""
        if under(path) != [_normal(path)]:
            raise IsADirectoryError(f"{path} is a folder.")
        if (lines := lines_of(_normal(path))) is None:
            raise ValueError(f"{path} is not a text file.")
        if not 1 <= start_line <= max(len(lines), 1):
            raise ValueError(f"start_line must be from 1 to {max(len(lines), 1)}, not {start_line}.")
        numbered = (f"{number:6}\t{_cut(line)}" for number, line in enumerate(lines, 1))
        return _page(numbered, start_line - 1, lambda shown: f"read on with start_line={shown + 1}") or "(empty file)"

    def search_files(text: str, path: str = ".", skip: int = 0) -> str:
        """Find the lines that hold this text, in any case. It is not a regular expression."""
        if not text.strip():
            raise ValueError("Give some text to search for.")
        wanted = text.casefold()
        hits = (
            f"{name}:{number}:{_cut(line)}"
            for name in under(path)
            for number, line in enumerate(lines_of(name) or [], 1)
            if wanted in line.casefold()
        )
        return _page(hits, skip, lambda shown: f"search on with skip={shown}") or "No matches."

    return [list_files, read_file, search_files]


def _normal(path: str) -> str:
    name = posixpath.normpath(path.replace("\\", "/"))
    return "." if name == "/" else name


def _cut(line: str) -> str:
    return line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]} [line cut]"


def _page(lines: Iterable[str], skip: int, way_on: Callable[[int], str]) -> str:
    if skip < 0:
        raise ValueError(f"skip must be 0 or more, not {skip}.")
    page: list[str] = []
    room = MAX_RESULT
    for line in islice(lines, skip, None):
        room -= len(line) + 1
        if room < 0:
            return "\n".join([*page, f"[There is more: {way_on(skip + len(page))}]"])
        page.append(line)
    return "\n".join(page)
