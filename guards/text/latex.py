"""The LaTeX formulas of an answer: what can be read as plain arithmetic, and what the others come to."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from harness.guards.vocabulary.patterns import regex

_FORMULA = regex(
    r"\\\(.{1,400}?\\\)|\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$"
    # Two prices in a line are no formula.
    r"|(?<![\w\\$])\$(?=[^$\n]{0,200}?[\\^{]|[A-Za-z]\w? ?[=<>])[^\s$][^$\n]{0,200}?(?<!\s)\$(?![\w$])",
    re.DOTALL,
)
_UNIT = regex(r"\\(?:text|mathrm)\{[^{}]*\}(?:\^\{?-?\d\}?)?|\^\{?\\circ\}?")
_WORD = regex(r"\\[a-zA-Z]+")
_ALGEBRA = regex(r"[a-zA-Z_^!]|\d\(")
_NAMES_A_VALUE = regex(r"(?:\$|\\\()[A-Za-z\\_{} ]{1,20}=(?= *[\d.,{}]+ *(?:\\|\$))")
_COMMAND = regex(r"\\[a-zA-Z]+|\\[][()\\,;! ]|\\(?=[$%])|(?<!\\)\$|[{}&]")
_GROUPED = regex(r"\d+(?:\{,\}\d+)+")
_SIGNS = {r"\times": "×", r"\cdot": "×", r"\div": "÷", r"\approx": "≈"}
_END_OF_EQUATION = regex(r"\\\\|\\q?quad|\\Rightarrow|\\end\{\w+\}")
_RELATION = regex(r"=|≈|\\approx|\\[gl]eq?\b")
_NUMBER = r"-?\d+(?:\.\d+)?"
_RESULT = regex(rf"({_NUMBER})(?:×10\^(-?\d\d?))?%?[,./]*")
_FRACTION = regex(rf"\\[dt]?frac\{{({_NUMBER})\}}\{{({_NUMBER})\}}")
_ROUNDING = 0.05


def without_latex(text: str) -> str:
    """The text at the same offsets. Algebra is blanked, and plain arithmetic loses only its markup."""
    return _FORMULA.sub(_plain, text) if "\\" in text or "$" in text else text


def _plain(found: re.Match[str]) -> str:
    formula = found[0]
    if name := _NAMES_A_VALUE.match(formula):
        formula = " " * name.end() + formula[name.end() :]
    if "frac" in formula or _ALGEBRA.search(_WORD.sub("", _UNIT.sub("", formula))):
        return re.sub(r"[^\n]", " ", formula)
    formula = _GROUPED.sub(lambda number: number[0].replace("{,}", ",").rjust(len(number[0])), formula)
    formula = _UNIT.sub(lambda unit: unit[0] if "^" not in unit[0] else " " * len(unit[0]), formula)
    return _COMMAND.sub(lambda command: _SIGNS.get(command[0], "").rjust(len(command[0])), formula)


@lru_cache(maxsize=1)
def results(text: str) -> tuple[float, ...]:
    return tuple(_results(text))


def _results(text: str) -> Iterator[float]:
    """What the blanked formulas are said to come to, but for a plain fraction that comes to something else."""
    for found in _FORMULA.finditer(text):
        for equation in _END_OF_EQUATION.split(found[0]) if _plain(found).isspace() else ():
            for left, right in pairwise(_RELATION.split(equation)):
                bare = _COMMAND.sub(lambda command: _SIGNS.get(command[0], ""), _UNIT.sub("", right).replace("{,}", ""))
                if result := _RESULT.fullmatch("".join(bare.split())):
                    value = float(f"{result[1]}e{result[2] or 0}")
                    if not _is_other_quotient(left, value):
                        yield value


def _is_other_quotient(formula: str, value: float) -> bool:
    fraction = _FRACTION.fullmatch(formula.replace("{,}", "").strip())
    if not fraction or not float(fraction[2]):
        return False
    quotient = float(fraction[1]) / float(fraction[2])
    return not any(math.isclose(quotient * scale, value, rel_tol=_ROUNDING) for scale in (1, 100, 1_000))
