"""A document's word on where something is defined, what it inherits from or which file it uses, against the code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from harness.guards.gate.find.code_facts import CodeFacts
from harness.guards.gate.find.passages import Line
from harness.guards.receipts.provenance import file_name
from harness.guards.vocabulary.patterns import regex

_NAME = r"`(?P<name>[A-Za-z_]\w{2,80})(?:\(\))?`"
_IS = r" (?:function |class |method )?(?:is )?"
_PLACED = r"(?:defined|implemented|declared|located|lives)"
_HOME = regex(rf"{_NAME}{_IS}{_PLACED} in `?$")
_ASKS_HOME = regex(rf"(?i)\b(?:which (?:file|module) (?:defines|implements|holds)|where is) (?:the )?{_NAME}")
_BASE = regex(rf"{_NAME}{_IS}(?:a direct subclass of|(?:inherits|derives) directly from|directly extends) `$")
_ASKS_BASE = regex(rf"(?i)\bwhich class does {_NAME} (?:inherit from directly|directly extend)")
_DATA_FILE = regex(r"([\w-]{2,80})\.(?:json|ya?ml|toml|ini|[ct]sv|txt|xml|db)")
_DEFINES = (
    r"(?:^|\s)(?:def|fn|func?|function|class|struct) (?:\([^()]*\) )?{0}\b"
    r"|^(?:export )?const {0} = (?:async )?(?:\(|function|\w+ =>)"
)
_DECLARES = r"^(?!(?:return|else|await|new|throw|yield|if|while)\b)(?:[\w<>\[\],*]+ )+\*?{0}\([^;]*$"
_METHOD = r"^(?:static )?(?:async )?{0} ?\([^()]*\) \{{$"
_TYPED_LANGUAGES = (".c", ".cc", ".cpp", ".java", ".cs")

Dispute = tuple[Line, Line]
"""What a document says, and the line of code against it."""


def disputed(facts: CodeFacts, value: str, before: str, asked: str) -> Dispute | None:
    """`before` leads up to the value. `asked` is the question, if the answer is no more than the value."""
    found: Iterator[Dispute] = iter(())
    if about := _HOME.search(before) or _ASKS_HOME.search(asked):
        found = _elsewhere(facts, about["name"], value)
    elif about := _BASE.search(before) or _ASKS_BASE.search(asked):
        found = _other_base(facts, about["name"], value)
    elif named := _DATA_FILE.fullmatch(file_name(value)):
        found = _other_format(facts, named[1], named[0])
    return next(found, None)


def _elsewhere(facts: CodeFacts, name: str, path: str) -> Iterator[Dispute]:
    def is_definition(line: Line) -> bool:
        pattern = f"{_DEFINES}|{_DECLARES}" if line.passage.path.endswith(_TYPED_LANGUAGES) else _DEFINES
        is_script = line.passage.path.endswith(("js", "ts"))
        return bool(re.search((f"{pattern}|{_METHOD}" if is_script else pattern).format(name), line.text))

    lines = facts.code_holding(name)
    if "." in path and not any(file_name(line.passage.path) == file_name(path) for line in lines):
        yield from _pairs(facts, [name, file_name(path)], lines, is_definition)


def _other_base(facts: CodeFacts, name: str, base: str) -> Iterator[Dispute]:
    header = re.compile(rf"\bclass {name}(?:\([\w., ]+\):| extends [\w.]+ )")
    lines = [line for line in facts.code_holding(name) if header.search(line.text)]
    if not any(base.rpartition(".")[2] in re.findall(r"\w+", line.text) for line in lines):
        yield from _pairs(facts, [name, base], lines, bool)


def _other_format(facts: CodeFacts, stem: str, name: str) -> Iterator[Dispute]:
    """`tasks.yaml`, where the code opens `tasks.json`."""

    def names_rival(line: Line) -> bool:
        rivals = [found[0] for found in _DATA_FILE.finditer(line.text) if found[1] == stem]
        # A document that names both knows of both.
        return any(re.search(rf"{rival}[\"']", line.text) and not facts.telling([rival]) for rival in rivals)

    if facts.telling([name]) and not facts.have_seen(name):
        yield from _pairs(facts, [name], facts.code_holding(stem), names_rival)


def _pairs(facts: CodeFacts, told: list[str], lines: list[Line], fits: Callable[[Line], bool]) -> Iterator[Dispute]:
    return ((said, line) for line in filter(fits, lines) for said in facts.telling(told))
