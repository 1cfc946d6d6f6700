"""The values that code, configuration and command output give to names."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from harness.guards.gate.find.passages import Passage, passages_of
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import unit_in_name
from harness.guards.text.values import Amount, scan, units_named
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import Unit
from harness.guards.vocabulary.words import split, stems

_LONGEST_LINE = 400
_MOST_SETTINGS = 2000
_KEY = r"(?P<key>[A-Za-z_][\w.-]{0,60}+)"
_VERSION = r"v?\d+(?:\.\d+)+"
_FORMS = [
    re.compile(form)
    for form in (
        rf"""(?<![\w.-]){_KEY}["']?\]?(?:: ?[\w&\[\]<>| ]{{1,24}}(?==))?"""
        r" *(?::=|=>|=(?!=)|:(?![:/]))(?=(?P<rest>.{1,160}))",
        rf"(?<![\w.-]){_KEY}(?:@|(?=[=~>]=\d))(?P<rest>[=~>^]*{_VERSION})",
        rf"^\s*(?:#define |ENV |ARG )?{_KEY}\s+(?:version )?(?P<rest>[^\s=:]+?);?\s*$",
        rf"<{_KEY}>(?P<rest>[^<]+)</",
        rf"""["']--{_KEY}["'].{{0,80}}?\bdefault ?= ?(?P<rest>.+)""",
        rf"(?i)\b{_KEY} (?:var)?char\((?P<rest>\d+)\)",
    )
]
_FALLBACK = regex(r"""(?i)(?>.*?\b(?:get)?env).*?(?:["'], *|\|\| *|\?\? *|\bor +)(.+)|["']?\$\{\w+:-?([^}]+)""")
_VARIABLE = regex(r"""(?i).*?\b(?:get)?env\w*(?:\.get|::var)?[.\[(]["']?((?-i:[A-Z][A-Z\d_]+))""")
_WRAPPER = regex(r"(?:[\w.:]*(?:Path|[Dd]uration|timedelta|TimeSpan|int|float|Decimal)[\w.:]*)\((?:\w+=)?")
_QUOTED = regex(r"""(["'`])(.*?)\1\s*(?:$|[,;)}\]])""")
_PRODUCT = regex(r"(\d[\d_]*(?:\.\d+)?(?: ?\* ?\d[\d_]*)*)[Lf]?(?: ?\* ?time\.\w+|\.[a-z]{4,})?\s*(?:$|[,;)}])")
_BARE = regex(r"[^\s()\[\]{},;\"']+(?: [A-Za-z]{1,7})?(?=;?\s*$)")
_SECTION = regex(
    r"""\s*(?:\[+([\w.-]+)\]+|["']?([\w.-]+)["']? *[:=]? *\{?|(?:class|def|func|fn|function) (\w+).*)\s*$"""
)
_FUNCTION = regex(r"\s*(?:def|func|fn|function) ")
_LOCAL = regex(r"(?:let |var )?[a-z_]+ :?= \d+;?\s*$")
"""A function's working variable is no setting."""
_LITERAL = regex(r"""[\d"'`]|env""")
_CONFIGURATION = regex(r"(?i)^$|\.(?:ya?ml|ini|cfg|conf|properties|xml|csproj|mod|sh|service)$|\.env|file$")


@dataclass(frozen=True)
class Setting:
    passage: Passage
    number: int
    line: str
    key: str
    section: frozenset[str]
    """The words of the table, block, class or function that holds it."""
    value: str
    amount: Amount | None = None
    hint: Unit | None = None
    """The unit that its name implies."""


def settings_of(passage: Passage) -> list[Setting]:
    return passage.receipt.reading(_settings)[passage]


def _settings(receipt: Receipt) -> dict[Passage, list[Setting]]:
    return {
        each: [*_version_printed(each), *islice(_assignments(each), _MOST_SETTINGS)] for each in passages_of(receipt)
    }


def _version_printed(passage: Passage) -> Iterator[Setting]:
    steps, line = passage.receipt.script.steps, passage.shown.strip().partition("\n")[0][:_LONGEST_LINE]
    asks = len(steps) == 1 and steps[0].args in (("--version",), ("-version",), ("version",), ("-v",), ("-V",))
    if asks and (version := re.search(_VERSION, line)):
        yield Setting(passage, 0, line, steps[0].program.rstrip("0123456789."), frozenset(), version[0])


def _assignments(passage: Passage) -> Iterator[Setting]:
    bare_words = bool(_CONFIGURATION.search(passage.path))
    sections: list[tuple[int, str, bool]] = []
    for number, line in enumerate(passage.shown.split("\n")):
        if not line.strip() or len(line) > _LONGEST_LINE:
            continue
        indent = -1 if line[0] == "[" else len(line) - len(line.lstrip())
        sections = [section for section in sections if section[0] < indent]
        line = " ".join(line.split())
        if opening := _SECTION.match(line):
            sections.append((indent, opening[opening.lastindex or 0], bool(_FUNCTION.match(line))))
        is_local = any(in_function for *_, in_function in sections) and _LOCAL.match(line)
        if is_local or not (bare_words or _LITERAL.search(line)):
            continue
        for found in (found for form in _FORMS for found in form.finditer(line)):
            key, rest = found["key"], found["rest"].strip()
            if passage.path.endswith(".py") and line.startswith(":", found.end("key")) and "=" not in found[0]:
                continue  # A type, not a value.
            for value, amount in _values(rest, bare_words or found.re is _FORMS[1]):
                section = stems(sections[-1][1] if sections else "")
                unit = unit_in_name(key) or (_unit_of_call(rest) if amount else None)
                yield Setting(passage, number, line, key, section, value, amount, unit)


def _values(text: str, bare_words: bool) -> Iterator[tuple[str, Amount | None]]:
    """The literals that the text opens with. What is computed from other names has none."""
    if variable := _VARIABLE.match(text):
        yield variable[1], None
    if fallback := _FALLBACK.match(text):
        text = fallback[1] or fallback[2]
    if wrapper := _WRAPPER.match(text):
        text = text[wrapper.end() :]
    if product := _PRODUCT.match(text):
        number = math.prod(float(factor.replace("_", "")) for factor in product[1].split("*"))
        yield product[1], Amount(number, 1)
    elif literal := _QUOTED.match(text) or (_BARE.match(text) if bare_words else None):
        value = literal[2] if literal.lastindex else literal[0]
        whole = [found for found in scan(value) if found.text == value and found.amounts]
        if value and not re.search(r"[{$%]\w|\$\{", value):
            yield value, whole[0].amounts[0] if whole else None


def _unit_of_call(text: str) -> Unit | None:
    """As in `30 * time.Second`, `timedelta(minutes=20)` and `2.hours`."""
    words = split(text.partition(",")[0]) if not _FALLBACK.match(text) else []
    return next((units[0] for word in words if len(word) > 3 and (units := units_named(word))), None)
