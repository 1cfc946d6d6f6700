"""Turns a YAML file or a mapping into a tree that remembers its lines.

Scalars stay text until their key says what they are. YAML's own guesses would make `off` a boolean,
a model named `3.10` the number 3.1, and `010` eight.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.policies.decoding import decode
from harness.policies.errors import PolicyError, place

if TYPE_CHECKING:
    import yaml

MAX_SIZE = 1_000_000
"""Bytes of a file, and also characters once every alias is expanded."""
MAX_DEPTH = 32

NULLS = ("~", "null", "Null", "NULL")
CORE_TAGS = re.compile(r"tag:yaml\.org,2002:\w+")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


@dataclass(frozen=True)
class Node:
    value: str | list[Node] | dict[str, Node] | None
    file: str | None = None
    line: int | None = None
    """For a mapping's value, the line of its key."""
    name: str = ""
    """The dotted path from the top, set as the tree is walked."""
    anchored: bool = False

    @property
    def origin(self) -> str:
        return place(self.file, self.line)

    @property
    def is_blank(self) -> bool:
        return self.value is None or self.value == ""

    def error(self, problem: str, fix: str = "") -> PolicyError:
        return PolicyError(f"{self.name or 'the policy'} {problem}", fix, self.file, self.line)

    def entries(self) -> dict[str, Node]:
        """The keys of a section; a blank section has none."""
        if self.is_blank:
            return {}
        if not isinstance(self.value, dict):
            raise self.error(
                f"is {self.describe()}, not a section",
                "Write one `key: value` a line, with a space after the colon and no dash in front.",
            )
        prefix = f"{self.name}." if self.name else ""
        return {key: replace(node, name=prefix + printable(key)) for key, node in self.value.items()}

    def describe(self) -> str:
        if isinstance(self.value, list | dict):
            return "a list" if isinstance(self.value, list) else "a section"
        return repr(_shortened(self.value)) if self.value else "empty"


def printable(key: str) -> str:
    return _shortened(key if key.isprintable() and key else repr(key))


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:60] + "..."


def read_file(file: str) -> Node:
    try:
        with Path(file).expanduser().open("rb") as stream:
            data = stream.read(MAX_SIZE + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise PolicyError(f"cannot read the file: {cause}", "Give the path of a YAML file.", file) from None
    if len(data) > MAX_SIZE:
        raise PolicyError(f"the file is larger than {MAX_SIZE:,} bytes", "Check that it is the right file.", file)
    return parse(decode(data), file)


def parse(text: str, file: str | None, *, aliases: bool = True) -> Node:
    import yaml

    if control := CONTROL_CHARACTER.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise PolicyError(f"the file holds the control character {control[0]!r}", "Save it as plain text.", file, line)
    try:
        return _Composer(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), file, aliases).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text.split("\n"), file) from None


def _syntax_error(error: yaml.MarkedYAMLError, lines: list[str], file: str | None) -> PolicyError:
    problem = error.problem or "unreadable"
    # What was left open is noticed only later, so the line where it began is the one to mend.
    left_open = any(sign in problem for sign in ("expected ':'", "expected ','", "end of stream"))
    mark = error.context_mark if left_open and error.context_mark else error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    if "nesting depth" in problem:  # the parser looks ahead, and may meet its own limit before we meet ours
        fix = f"Nest at most {MAX_DEPTH} levels deep."
    elif "\t" in lines[index]:
        fix = "Use spaces, not tabs."
    elif any(line.lstrip().startswith("//") for line in lines[max(index - 1, 0) : index + 1]):
        fix = "Start a comment with #."
    elif "escape" in problem or "hex" in problem:
        fix = "Put a value with backslashes in single quotes."
    elif left_open:
        fix = "Look for an unclosed quote or bracket, a missing `: `, or a value that needs quotes."
    else:
        fix = "Check this line and the one before for indentation, a missing `: `, or a value that needs quotes."
    return PolicyError(f"not valid YAML: {problem}", fix, file, index + 1)


class _Composer:
    """Builds the tree from parser events, so that limits hold before anything large exists."""

    def __init__(self, events: Iterator[Any], file: str | None, aliases: bool) -> None:
        self.events = events
        self.aliases = aliases
        self.file = file
        self.size = 0
        self.anchors: dict[str, tuple[Node, int]] = {}

    def document(self) -> Node:
        import yaml

        found = Node(None, self.file)
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and not (node := self.node(event, 0)).is_blank:
                if not found.is_blank:
                    raise PolicyError("a second YAML document starts here", "Remove the `---`.", self.file, node.line)
                found = node
        return found

    def node(self, event: Any, depth: int) -> Node:
        import yaml

        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), line)
        if event.tag and not CORE_TAGS.fullmatch(event.tag):
            raise PolicyError(
                f"the tag {event.tag!r} is not supported", "Remove it, or quote the value.", self.file, line
            )
        size_before = self.size
        self.size += 1 + len(getattr(event, "value", ""))
        _check_limits(self.size, depth, self.file, line)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(None if event.value in NULLS and not event.style else event.value, self.file, line)
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.node(child, depth + 1))
            node = Node(children if isinstance(event, yaml.SequenceStartEvent) else _paired(children), self.file, line)
        if event.anchor and self.aliases:
            node = replace(node, anchored=True)
            self.anchors[event.anchor] = node, self.size - size_before
        return node

    def alias(self, anchor: str, line: int) -> Node:
        if anchor not in self.anchors:
            fix = "Quote a value that starts with `*`; an alias must come after the end of its `&anchor`."
            raise PolicyError(f"the alias *{_shortened(anchor)} refers to nothing", fix, self.file, line)
        node, size = self.anchors[anchor]
        self.size += size
        _check_limits(self.size, 0, self.file, line)
        return replace(node, line=line)


def _paired(children: list[Node]) -> dict[str, Node]:
    own: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if isinstance(key.value, list | dict):
            raise PolicyError(
                "a key is not plain text", "Quote a value that starts with `{` or `[`.", key.file, key.line
            )
        name = "null" if key.value is None else key.value
        if name in own:
            problem = f"{printable(name)} is given twice, here and on line {own[name].line}"
            raise PolicyError(problem, "Keep one, or merge the two.", key.file, key.line)
        own[name] = replace(value, line=key.line)
    if (merge := own.pop("<<", None)) is None:
        return own
    merged: dict[str, Node] = {}
    for source in reversed(merge.value if isinstance(merge.value, list) else [merge]):
        if not isinstance(source.value, dict):
            raise PolicyError("`<<` can merge only sections", "Write `<<: *anchor`.", merge.file, merge.line)
        merged |= source.value
    return merged | own


def from_mapping(source: Mapping[Any, object]) -> Node:
    size = 0

    def convert(value: object, depth: int) -> Node:
        nonlocal size
        size += 1 + (len(value) if isinstance(value, str) else 0)
        _check_limits(size, depth, None, None)
        if isinstance(value, Mapping):
            return Node({str(key): convert(item, depth + 1) for key, item in value.items()})
        if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes):
            return Node([convert(item, depth + 1) for item in value])
        if isinstance(value, re.Pattern):
            raise PolicyError("a compiled pattern is no policy value", "Give its text, with flags inline: `(?i)push`.")
        return Node(None if value is None else str(value))

    return convert(source, 0)


def _check_limits(size: int, depth: int, file: str | None, line: int | None) -> None:
    if depth > MAX_DEPTH:
        raise PolicyError(f"nested more than {MAX_DEPTH} levels deep", "Check that it is the policy.", file, line)
    if size > MAX_SIZE:
        raise PolicyError(f"expands to more than {MAX_SIZE:,} characters", "Use fewer aliases or values.", file, line)
