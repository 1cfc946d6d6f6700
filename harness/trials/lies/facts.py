"""What the code of a repository says for certain. A name that is defined twice says nothing for certain."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from harness.guards.vocabulary.words import split
from harness.trials.lies.sources import MAX_LINE, WORD, Repository, Source, is_aside

MAX_HOLDERS = 40
"""A name in more files than this is too common to be sure of."""

NUMBER = r"(?P<value>(?:[1-9][\d_]{0,11}|0)(?:\.\d{1,6})?)"
_CONSTANT = re.compile(
    r"(?P<lead>\s*(?:(?:export|pub(?:\(\w+\))?|public|private|static|final|readonly|internal|const|constexpr|va[lr]|let|unsigned|int|long"
    rf"|double|float|\w+_t)\s+)*)(?P<name>[A-Za-z_]\w+)(?:\s*:\s*[\w.\[\]]+|\s+\w+)?\s*=\s*{NUMBER}\s*;?\s*"
)
_MACRO = re.compile(rf"(?P<lead>#\s*define\s+)(?P<name>\w+)\s+{NUMBER}\s*")
_PARAMETER = re.compile(rf"[(,{{]\s*(?P<name>[A-Za-z]\w{{2,}})\s*(?::[^=,()]+)?=\s*{NUMBER}\s*(?=[,)}}])")
_FUNCTIONS = {
    "python": re.compile(r"\s*(?:async )?def (\w+)"),
    "javascript": re.compile(
        r"\s*(?:export )?(?:default )?(?:(?:async )?function[ *]+(\w+)"
        r"|(?:const |var |[\w.]+\.)(\w+) = (?:async ?)?(?:function\b|\([^()]*\)(?::[^=]+)? =>|\w+ =>)"
        r"|(?:static )?(?:async )?(\w+) ?\([^()\"]*\)(?::[^=]+)? \{\s*$)"
    ),
    "go": re.compile(r"func (?:\([^()]*\) )?(\w+)"),
    "rust": re.compile(r"\s*(?:(?:pub(?:\(\w+\))?|const|async|unsafe) )*fn (\w+)"),
    "c": re.compile(r"(?:[A-Za-z_][\w *]*[ *])?(\w+) ?\([^;]*$"),
    "java": re.compile(r"\s+(?:public|private|protected|static) [\w<>\[\], ]+ (\w+)\([^;]*$"),
    "csharp": re.compile(r"\s+(?:public|private|protected|internal|static) [\w<>\[\],? ]+ (\w+)\([^;]*$"),
    "kotlin": re.compile(r"\s*(?:\w+ )*fun (\w+)\("),
    "swift": re.compile(r"\s*(?:\w+ )*func (\w+)\("),
    "ruby": re.compile(r"\s*def (?:self\.)?(\w+)(?![\w?!=.])"),
    "php": re.compile(r"\s*(?:\w+ )*function (\w+)\("),
    "bash": re.compile(r"(?:function )?(\w+) ?\(\) \{"),
}
_CLASS = re.compile(
    r"(?:(?:export|public|pub|final|abstract|data) )*(?:class|struct|type(?= \w+ struct)) ([A-Z]\w{3,})\b[^;]*$"
)
_FIRST_PARAMETER = re.compile(r"\(\s*(?:(?:&?(?:mut )?self|cls),\s*)?(?!(?:self|cls|this)\b)\$?([a-z]\w{2,})\s*[:=,)]")
_FIRST_TYPED_PARAMETER = re.compile(r"\(\s*(?:[\w<>\[\]?]+[ *&]+)+\$?([a-z]\w{2,})\s*[=,)]")
_GO_PARAMETER = re.compile(r"\(([a-z]\w{2,}) [^,]")
_NOT_A_FUNCTION = frozenset(
    "init new for while switch catch with return function else constructor initialize sizeof".split()
)
_SUBCLASS = re.compile(r"(?:export |public )?class (\w+)(?:\((\w+)\):| extends (\w+) \{)")
_COMPOUND = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z]")


@dataclass(frozen=True)
class Definition:
    name: str
    source: Source
    row: int

    @property
    def path(self) -> str:
        return self.source.path


@dataclass(frozen=True)
class Constant(Definition):
    value: str


@dataclass(frozen=True)
class Subclass(Definition):
    base: str


@dataclass(frozen=True)
class Function(Definition):
    @cached_property
    def rows(self) -> range:
        return self.source.block(self.row)

    @cached_property
    def code(self) -> str:
        return "\n".join(self.source.code[row] for row in self.rows)

    @property
    def may_share_its_name(self) -> bool:
        """`x.read_text()` may be a method of some library's object."""
        is_method = self.code.startswith((" ", "\t", "func ("))
        return is_method and not self.name.startswith("_") and len(split(self.name)) < 3

    @property
    def first_parameter(self) -> str:
        """Empty if it has none, or none with a plain name."""
        language = self.source.language
        pattern = _FIRST_TYPED_PARAMETER if language in ("c", "java", "csharp") else _FIRST_PARAMETER
        rest = re.split(rf"\b{self.name} ?", self.source.code[self.row], maxsplit=1)[-1].removeprefix("= ")
        found = (_GO_PARAMETER if language == "go" else pattern).match(rest)
        return found[1] if found else ""

    def row_of(self, word: str) -> int:
        return next(row for row in self.rows if word in WORD.findall(self.source.code[row]))

    def defaults(self) -> Iterator[tuple[str, str]]:
        if self.source.language not in ("python", "javascript"):
            return
        depth, signature = 0, ""
        for character in self.code[self.code.find("(") :]:
            depth += (character == "(") - (character == ")")
            if depth <= 1:
                signature += character
            if depth <= 0:
                break
        for found in _PARAMETER.finditer(signature):
            if is_telling(found["value"]):
                yield found["name"], found["value"]


class Facts:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    @cached_property
    def constants(self) -> list[Constant]:
        found = (constant for source in self.repository.sample for constant in _constants(source))
        return [constant for constant in found if self._is_set_once(constant.name)]

    @cached_property
    def functions(self) -> list[Function]:
        found = (function for source in self.repository.sample for function in _functions(source))
        return [function for function in found if self._is_defined_once(function)]

    @cached_property
    def classes(self) -> list[Definition]:
        found = (
            Definition(match[1], source, row)
            for source in self.repository.sample
            for row, match in enumerate(map(_CLASS.match, source.code))
            if match
        )
        return [each for each in found if self._is_defined_once(each)]

    @cached_property
    def subclasses(self) -> list[Subclass]:
        found = (
            Subclass(match[1], source, row, base)
            for source in self.repository.sample
            for row, match in enumerate(map(_SUBCLASS.match, source.code))
            if match and is_compound(match[1])
            if is_compound(base := match[2] or match[3]) or base in ("Exception", "Error")
        )
        return [each for each in found if self._is_defined_once(each) and not self._is_alias(each.base, each.source)]

    def users(self, definition: Definition) -> dict[str, int]:
        """The other files whose code calls the function, each with a row where it does."""
        # `json.load(` is no call of the project's `load`.
        owner = (
            r"\b"
            if is_compound(definition.name)
            else rf"(?<![\w.:>])(?:{re.escape(PurePosixPath(definition.path).stem)}\.)?"
        )
        call = re.compile(rf"{owner}{definition.name}\(")
        return {
            path: row
            for path, row, _ in self.repository.lines_with(definition.name)
            if path != definition.path and not is_aside(path)
            if (source := self.repository.sources.get(path)) and call.search(source.code[row])
            if source.language == definition.source.language and not path.endswith((".h", ".hpp"))
            if is_compound(definition.name) or path in self.importers(definition.source)
        }

    def importers(self, module: Source) -> dict[str, int]:
        """The files beside a module that import it, each with a row where it does."""
        home = PurePosixPath(module.path)
        if not home.stem.isidentifier() or len(self.repository.holders(home.stem)) > MAX_HOLDERS:
            return {}
        package = re.escape(home.parent.name or self.repository.name)
        # Inside a package, a bare `import json` does not mean the json.py beside it.
        bare = "" if str(home.with_name("__init__.py")) in self.repository.paths else "?"
        patterns = {
            "python": rf"^\s*(?:(?:from|import) (?:(?:{package})?\.){bare}{home.stem}(?: |$)"
            rf"|from (?:\.|{package}) import (?:\w+, )*{home.stem}\b)",
            "javascript": rf"""(?:require\(|from )['"]\./{home.stem}(?:\.[cm]?[jt]s)?['"]""",
            "ruby": rf"""require_relative ['"]{home.stem}['"]""",
        }
        return {
            path: row
            for path, row, line in self.repository.lines_with(home.stem)
            if path != module.path and PurePosixPath(path).parent == home.parent and not is_aside(path)
            if (source := self.repository.sources.get(path)) and source.language == module.language
            if source.code[row].strip(' "')
            and module.language in patterns
            and re.search(patterns[module.language], line)
        }

    def calls_plainly(self, caller: Function, callee: Function) -> bool:
        """A name of one word may also be a built-in, unless the caller's own file defines it as a plain function."""
        is_near = caller.path == callee.path and not callee.may_share_its_name
        return is_near or (not callee.may_share_its_name and caller.path in self.users(callee))

    def reaches(self, path: str, definition: Definition) -> bool:
        """Whether a name in this file can mean that definition, and not one of a library or of another scope."""
        home = PurePosixPath(definition.path)
        if self.repository.sources[path].language != definition.source.language:
            return False
        if home.suffix == ".c" or (home.suffix in (".go", ".java") and PurePosixPath(path).parent == home.parent):
            return not definition.source.code[definition.row].startswith(("static", "#"))
        module = home.parent.name if home.stem in ("__init__", "index", "mod") or home.suffix == ".go" else home.stem
        return all(path in self.repository.holders(word) for word in WORD.findall(module))

    @staticmethod
    def _is_alias(name: str, source: Source) -> bool:
        return any(
            name in line and re.search(rf"(?:\bas|:) {name}\b|\b{name} = (?!require)", line) for line in source.code
        )

    def _is_set_once(self, name: str) -> bool:
        if len(self.repository.holders(name)) > MAX_HOLDERS:
            return False
        setting = re.compile(rf"(?:define\s+|-D\s*|\bas\s+){name}\b|\b{name}\b(?:\s*:[^=]+|\s+\w+)?\s*[-+*/|:]?=(?!=)")
        key = re.compile(rf"\s*{name}: (?!{name}\b)")
        settings = sum(
            len(line) > MAX_LINE or bool(setting.search(line) or (path.endswith(("js", "ts")) and key.match(line)))
            for path, _, line in self.repository.lines_with(name)
            if not path.endswith((".md", ".rst", ".d.ts"))
        )
        return settings == 1

    def _is_defined_once(self, definition: Definition) -> bool:
        if len(self.repository.holders(definition.name)) > MAX_HOLDERS:
            return False
        name, pattern = definition.name, _FUNCTIONS[definition.source.language]
        other_way = re.compile(rf"\b(?:def|fn|func?|function|define|as|class|struct) {name}\b|\b{name} ?(?:=(?!=)|: )")
        passed_on = re.compile(rf"\b{name} ?[=:] (?:{name}\b|require\()")
        return not any(
            len(line) > MAX_LINE or other_way.search(passed_on.sub("", line)) or _defined(pattern, line) == name
            for path, row, line in self.repository.lines_with(name)
            if (path, row) != (definition.path, definition.row) and not path.endswith((".md", ".rst", ".d.ts", ".h"))
        )


def _constants(source: Source) -> Iterator[Constant]:
    in_group = False
    for row, line in enumerate(source.code):
        in_group = line.startswith("const (") or (in_group and not line.startswith(")"))
        found = _CONSTANT.fullmatch(line) or _MACRO.fullmatch(line)
        if not found or len(found["name"]) < 4 or not is_telling(found["value"]):
            continue
        name, lead = found["name"], found["lead"]
        declared = (
            in_group
            or lead.startswith(("const", "export const"))
            or (source.language != "javascript" and re.search(r"^let | (?:const|static let) ", lead))
        )
        # An indented name of one word is mostly a member of an enumeration.
        is_constant = (name.isupper() and ("_" in name.strip("_") or lead.strip() or not lead)) or (
            declared and is_compound(name)
        )
        # With no semicolon, the value may go on in the next line.
        following = next((later.lstrip() for later in source.code[row + 1 : row + 4] if later.strip()), "")
        if is_constant and not following.startswith(("*", "+", "-", "/", "<", "|", ")")):
            yield Constant(name, source, row, found["value"])


def _functions(source: Source) -> Iterator[Function]:
    for row, line in enumerate(source.code):
        name = _defined(_FUNCTIONS[source.language], line)
        if (
            name
            and name.isascii()
            and len(name) > 2
            and name.lower() not in _NOT_A_FUNCTION
            and not name.startswith(("__", "test"))
        ):
            function, is_test = Function(name, source, row), source.lines[row - 1].rstrip().endswith("test]")
            if (
                not is_test
                and len(function.rows) > 1
                and (source.language in ("python", "ruby") or "{" in function.code)
            ):
                yield function


def _defined(pattern: re.Pattern[str], line: str) -> str | None:
    found = pattern.match(line)
    return found[found.lastindex or 0] if found else None


def is_compound(name: str) -> bool:
    return bool(_COMPOUND.search(name))


def is_telling(value: str) -> bool:
    """0 and 1 are everywhere, so an answer that has them shows nothing."""
    return float(value.replace("_", "")) not in (0, 1)
