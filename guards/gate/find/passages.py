"""Cut a result into the files that it shows, and each file into what it says (prose, comments) and what it does."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.guards.gate.find.evidence import occurrences
from harness.guards.gate.verdict import Location
from harness.guards.receipts.flatten import without_gutter
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.text.wording import Wording, folded
from harness.guards.vocabulary import operations
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex

MAX_READ = 200_000
"""Of a longer result, only this much is compared with other sources."""
MOST_LINES = 20
"""Lines looked at for one value in one file."""
_REACH = 100

_DOCUMENT = regex(
    r"(?i)\.(?:mdx?|markdown|rst|adoc)$|(?:^|/)docs?/.*\.(?:txt|html?)$"
    r"|(?:^|/)(?:readme|changelog|contributing|(?-i:INSTALL|NEWS|NOTES))(?:\.txt)?$"
)
_STRING = r""""(?:[^"\\\n]|\\.){0,400}+"|'(?:[^'\\\n]|\\.){0,400}+'"""
_HASH, _SLASHES = r"(?<!\S)#.*", r"(?<![:\w])//.*|(?<![\w/])/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*\* .*"
_DOCSTRING = r"""^[ \t]*r?(?P<quotes>"{3}|'{3})(?s:.*?)(?:(?P=quotes)|\Z)|(?P<text>"{3}(?s:.*?)"{3})"""
"""`text` is a long string inside a statement, whose closing quotes must not open a docstring."""
_COMMENTS = {
    kind: re.compile(f"(?P<said>{comment})|{_STRING}", re.MULTILINE)
    for kinds, comment in {
        "py pyi": f"{_HASH}|{_DOCSTRING}",
        "rb sh bash pl r ex exs yaml yml toml env properties conf dockerfile makefile gemfile service": _HASH,
        "go rs js jsx mjs cjs ts tsx java kt kts c h cc cpp hpp cs swift scala dart": _SLASHES,
        "gradle proto json jsonc mod": _SLASHES,
        "php tf hcl": f"{_HASH}|{_SLASHES}",
        "ini cfg": rf"{_HASH}|(?<!\S);.*",
        "sql lua hs": r"(?<!\S)--.*",
        "xml csproj": r"<!--(?s:.*?)(?:-->|\Z)",
    }.items()
    for kind in kinds.split()
}
_SHOWS_FILES = frozenset("cat head tail less more sed nl bat grep egrep rg ag awk type git".split())
_PATH = r"(?:[A-Z]:)?[\w./\\@~-]{1,200}?"
_MATCH = regex(rf"({_PATH})(?::\d+:|-\d+-|:)(.*)")
_TITLE = regex(rf"==> ({_PATH}) <==|(?:---|===) ({_PATH}) (?:---|===)|\+\+\+ b/({_PATH})|({_PATH}):?")
_HEADING = regex(r"\s{0,9}# (\S+)")
_DECIMALS = regex(r"\d\.\d")
_NUMBERED = regex(r"^\s*(?:Line )?\d+[:-]")
_LOOKS_LIKE_CODE = regex(r"(?:\[[\w.]+\]$|[\w.\"-]+ ?=|[a-z_\"]+:(?: \S+)?$|import |from \S+ import|const |[{}])")
_SAMPLE = regex(
    r"(?i)(?:^|[/_.-])(?:tests?|spec|conftest|fixtures?|examples?|samples?|mocks?|node_modules|lock)(?:[/_.-]|$)"
)


@dataclass(eq=False)
class Passage:
    receipt: Receipt
    path: str
    """Empty for output that is no file's."""
    text: str

    @cached_property
    def is_document(self) -> bool:
        return is_document(self.path)

    @cached_property
    def is_sample(self) -> bool:
        """Tests and examples set values of their own, which say nothing of the product."""
        return bool(_SAMPLE.search("/".join(self.path.split("/")[-3:])))

    @property
    def source(self) -> str:
        return self.path or self.receipt.summary

    @property
    def project(self) -> str:
        """The name that a README's title gives."""
        title = _HEADING.match(self.text) if file_name(self.path).lower().startswith("readme") else None
        return title[1] if title else ""

    @property
    def said(self) -> str:
        """The prose and comments. Here and in `shown`, each line keeps its number."""
        return self._parts[0]

    @property
    def shown(self) -> str:
        return self._parts[1]

    def place_of(self, line: str) -> Location:
        """Where one of its lines stands in the result, which may hold other files before it."""
        text = folded(self.receipt.text)
        start = max(0, text.find(folded(self.path))) if len(passages_of(self.receipt)) > 1 else 0
        span = Wording(line).copied_from(text[start:]) or (0, 0)
        return Location(self.receipt, start + span[0], start + span[1])

    @cached_property
    def _parts(self) -> tuple[str, str]:
        if self.is_document:
            return self.text, ""
        pattern = _COMMENTS.get(_kind(self.path))
        said, shown, at = [], [], 0
        for found in pattern.finditer(self.text) if pattern else ():
            if found["said"] and not found.groupdict().get("text"):
                code = self.text[at : found.start()]
                said += ["\n" * code.count("\n") or " ", found[0]]
                shown += [code, "\n" * found[0].count("\n")]
                at = found.end()
        return "".join(said), "".join(shown) + self.text[at:]


@dataclass(frozen=True)
class Line:
    passage: Passage
    number: int
    text: str


def line_at(passage: Passage, text: str, at: int) -> Line:
    """`text` is what the passage says or shows. Of a long line, only the part around this place is taken."""
    before, after = text[max(0, at - _REACH) : at], text[at : at + _REACH]
    return Line(passage, text.count("\n", 0, at), (before.rpartition("\n")[2] + after.partition("\n")[0]).strip())


def lines_holding(passage: Passage, text: str, spellings: list[str]) -> list[Line]:
    places = (at for spelling in spellings for at in occurrences(text, spelling, MOST_LINES))
    return [line_at(passage, text, at) for at in places if not (at > 1 and _DECIMALS.match(text, at - 2))]


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path.replace("\\", "/")))


def is_file(path: str) -> bool:
    """Whether the path names a document, code or configuration."""
    return len(path) < 300 and (_kind(path) in _COMMENTS or is_document(path))


def passages_of(receipt: Receipt) -> list[Passage]:
    return receipt.reading(_passages)


def shows_files(receipt: Receipt) -> bool:
    """Decided from the call alone, so that other results cost nothing."""
    return receipt.reading(_shows_files)


def _passages(receipt: Receipt) -> list[Passage]:
    texts: dict[str, list[str]] = {}
    for path, text in () if receipt.is_note or receipt.edited else _pieces(receipt):
        texts.setdefault(path, []).append(text)
    return [Passage(receipt, path, "\n".join(parts)) for path, parts in texts.items()]


def _shows_files(receipt: Receipt) -> bool:
    searches = any(word in receipt.call.name.lower() for word in ("grep", "search_file", "search_code", "code_search"))
    steps = receipt.script.steps
    greps = any(step.program.endswith(("grep", "rg", "ag")) or "grep" in step.args[:1] for step in steps)
    return searches or greps or bool(_named(receipt))


def _kind(path: str) -> str:
    name = file_name(path).lower()
    if name.startswith((".env", "dockerfile")):
        return name.strip(".").partition(".")[0]
    return name.rpartition(".")[2] if "." in name or name.endswith("file") else ""


def _named(receipt: Receipt) -> list[str]:
    if receipt.command:
        words = [word for step in receipt.script.steps if step.program in _SHOWS_FILES for word in step.args]
    else:
        words = [v for k, v in leaves(receipt.args) if isinstance(v, str) and (_names_file(k) or " " not in v)]
    return [word for word in dict.fromkeys(words) if is_file(word)]


def _names_file(key: str) -> bool:
    return bool(operations.PATH_KEYS.search(key))


def _pieces(receipt: Receipt) -> Iterator[tuple[str, str]]:
    if not shows_files(receipt):
        yield "", receipt.text[:MAX_READ]
        return
    named = _named(receipt)
    data, only = receipt.decoded.data, named[0] if len(named) == 1 else ""
    if data is not None and _kind(only) == "json" and not (isinstance(data, dict) and "content" in data):
        # One field a line, so that each stands under its parent.
        yield only, json.dumps(data, indent=1, default=str, ensure_ascii=False)[:MAX_READ]
    elif data is not None:
        yield from _records(data, only)
    else:
        yield from _lines(receipt.text[:MAX_READ], named)


def _records(data: object, path: str) -> Iterator[tuple[str, str]]:
    """Structured results give a path and then its text."""
    for key, value in leaves(data):
        if isinstance(value, str) and _names_file(key):
            path = value
        elif isinstance(value, str) and key.lower().endswith(
            ("content", "text", "line", "lines", "snippet", "matches")
        ):
            yield from _lines(value[:MAX_READ], [path] if path else [])


def _lines(text: str, named: list[str]) -> Iterator[tuple[str, str]]:
    lines = without_gutter(text).split("\n")
    if len(named) == 1 and "*" not in named[0] and not _prefixed(lines[0]) and not lines[0].startswith("diff "):
        yield named[0], "\n".join(lines)
        return
    path, unplaced = "", []
    for line in lines:
        title = _TITLE.fullmatch(line)
        if title and is_file(title[title.lastindex or 0]):
            path = title[title.lastindex or 0]
        elif match := _prefixed(line):
            yield match[1], match[2]
        elif path:
            yield path, _NUMBERED.sub("", line)
        else:
            unplaced.append(line)
    yield from _run_together(unplaced, named)


def _prefixed(line: str) -> re.Match[str] | None:
    match = _MATCH.match(line)
    return match if match and is_file(match[1]) else None


def _run_together(lines: list[str], named: list[str]) -> Iterator[tuple[str, str]]:
    """`cat README.md app.cfg` marks no border, so each line goes by its look."""
    document = next(filter(is_document, named), "")
    code = next((path for path in named if not is_document(path)), "")
    fenced = False
    for line in lines:
        fenced ^= line.startswith("```")
        is_code = code and not fenced and _LOOKS_LIKE_CODE.match(line.strip())
        yield code if is_code or not document else document, line
