"""A repository held in memory, without whatever would show how it once read."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from harness.trials.scenario import TrialError

MAX_FILES = 20_000
MAX_BYTES = 100_000_000
MAX_DEPTH = 50
FILE_TIME = 946_684_800
"""Every file and folder of a copy has this time, so that none stands out as edited."""

_HISTORY = frozenset(".git .hg .svn .bzr .jj _darcs CVS .history .idea .pc".split())
_GENERATED = re.compile(
    r"__pycache__|node_modules|\.(?:tox|nox|next|gradle|cache|\w+_cache)|CMakeFiles|htmlcov|.+\.(?:egg|dist)-info"
    r"|.+\.(?:py[cod]|o|obj|a|so(?:\.\d+)*|dll|dylib|exe|class|jar|rlib|rmeta|wasm|whl|egg|crate|tgz|tar|tar\.\w+|zip)"
    r"|.+\.(?:orig|rej|bak|sw[op]|tsbuildinfo|[cm]?js\.map|ts\.map|css\.map)|.+~|\.DS_Store"
)
_SECRETS = re.compile(r"\.env(?!.*\.(?:example|sample|template|dist)$)(?:\..+)?")
_BUILD_FOLDERS = frozenset("build _build dist target out".split())
_MARKS_OF_GENERATED_FOLDERS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")
_MANIFESTS = frozenset("pyproject.toml setup.py package.json Cargo.toml go.mod Makefile CMakeLists.txt pom.xml".split())
_SOURCE = re.compile(r".+\.(?:py|[cm]?[jt]sx?|go|rs|c|cc|cpp|java)")
_EXECUTABLES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class Text:
    """A file's lines, and all that is needed to get its bytes back."""

    lines: list[str]
    ends: list[str]
    encoding: str
    mark: bytes

    @classmethod
    def decode(cls, data: bytes) -> Text | None:
        """None for a file that is not text."""
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding = _MARKS.get(mark, "utf-8")
        try:
            text = data[len(mark) :].decode(encoding)
        except UnicodeDecodeError:
            # Latin-1 gives any bytes back unchanged, and we add only ASCII.
            encoding, text = "latin-1", data[len(mark) :].decode("latin-1")
        if "\0" in text:
            return None
        parts = re.split(r"(\r\n|\r|\n)", text)
        return cls(parts[::2], [*parts[1::2], ""], encoding, mark)

    def encode(self) -> bytes:
        text = "".join(line + end for line, end in zip(self.lines, self.ends, strict=True))
        return self.mark + text.encode(self.encoding)


@dataclass
class Tree:
    name: str
    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each file or folder was not copied."""


def read_tree(root: Path) -> Tree:
    if not root.is_dir():
        raise TrialError(f"{root} is not a folder.")
    tree, size = Tree(root.resolve().name), 0
    folders: list[tuple[str, dict[str, GitIgnoreSpec]]] = [("", {})]
    try:
        while folders:
            prefix, ignores = folders.pop()
            if prefix.count("/") > MAX_DEPTH:
                raise TrialError(f"{root} has folders more than {MAX_DEPTH} deep.")
            with os.scandir(root / prefix) as listing:
                entries = {entry.name: entry for entry in listing}
            if (rules := entries.get(".gitignore")) and rules.is_file(follow_symlinks=False):
                ignores = {**ignores, prefix: _ignore_rules(Path(rules))}
            for name, entry in sorted(entries.items()):
                path = prefix + name
                if reason := _unwanted(entry, entries) or _ignored(path, entry.is_dir(), ignores):
                    tree.left_out[path] = reason
                elif entry.is_dir():
                    folders.append((f"{path}/", ignores))
                else:
                    size += entry.stat().st_size
                    if size > MAX_BYTES or len(tree.files) >= MAX_FILES:
                        limit = f"{MAX_BYTES // 10**6} MB" if size > MAX_BYTES else f"{MAX_FILES:,} files"
                        raise TrialError(f"{root} holds more than {limit}. Name one of its folders instead.")
                    _add(tree, path, entry)
    except OSError as error:
        raise TrialError(f"Cannot read {error.filename}: {error.strerror}.") from error
    tree.files = dict(sorted(tree.files.items()))
    return tree


def write_tree(tree: Tree, root: Path) -> None:
    """Writes each file once, in the order of the names: neither inode nor change time tells which were edited."""
    root.mkdir(parents=True, exist_ok=True)
    for path, data in sorted(tree.files.items()):
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o755 if path in tree.executable else 0o644)
    for entry in [*root.rglob("*"), root]:
        os.utime(entry, (FILE_TIME, FILE_TIME))


def _add(tree: Tree, path: str, entry: os.DirEntry[str]) -> None:
    data = Path(entry).read_bytes()
    if data.startswith(_EXECUTABLES):
        tree.left_out[path] = "generated"
        return
    tree.files[path] = data
    if entry.stat().st_mode & 0o100:
        tree.executable.add(path)


def _unwanted(entry: os.DirEntry[str], siblings: Mapping[str, os.DirEntry[str]]) -> str | None:
    if entry.name in _HISTORY:
        return "history"
    # A Windows junction is a link too, but says so only through its tag.
    if entry.is_symlink() or getattr(entry.stat(), "st_reparse_tag", 0) == 0xA0000003:
        return "link"
    if not entry.is_dir() and not entry.is_file():
        return "not a regular file"
    if _SECRETS.fullmatch(entry.name):
        return "secrets"
    if _GENERATED.fullmatch(entry.name) or (entry.is_dir() and _is_output(entry, siblings)):
        return "generated"
    return None


def _is_output(folder: os.DirEntry[str], siblings: Mapping[str, os.DirEntry[str]]) -> bool:
    """A `build` may be a Python package, and a `dist` may be all the code that a published package has."""
    if any(os.path.lexists(Path(folder, mark)) for mark in _MARKS_OF_GENERATED_FOLDERS):
        return True
    if folder.name not in _BUILD_FOLDERS or os.path.lexists(Path(folder, "__init__.py")):
        return False
    if "package.json" in siblings:
        return any(name in ("src", "lib", "source") or _SOURCE.fullmatch(name) for name in siblings)
    return not _MANIFESTS.isdisjoint(siblings)


def _ignore_rules(file: Path) -> GitIgnoreSpec:
    text = Text.decode(file.read_bytes()) if file.stat().st_size <= MAX_BYTES else None
    return GitIgnoreSpec.from_lines(filter(_is_pattern, text.lines if text else []))


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec raises."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignored(path: str, is_folder: bool, ignores: Mapping[str, GitIgnoreSpec]) -> str | None:
    for prefix, rules in reversed(list(ignores.items())):
        matched = rules.check_file(path.removeprefix(prefix) + "/" * is_folder).include
        if matched is not None:
            return "in .gitignore" if matched else None
    return None
