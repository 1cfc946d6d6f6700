"""Arithmetic that a citation shows. It is parsed into a tree of + - * /, and never run as code."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from harness.guards.citations.block import RefusedError
from harness.guards.text.moments import Moment, read_clock, read_date, shows
from harness.guards.text.values import Value
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import UNITS

MAX_OPERANDS = 100
MAX_DEPTH = 10
EPOCH = datetime(2000, 1, 1)

_OPERAND = regex(
    r"(?P<date>\d{4}-\d\d-\d\d)(?:[T ](?P<at>\d\d:\d\d(?::\d\d(?:\.\d+)?)?)Z?)?"
    r"|(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)"
    r"|[$€£¥₩]?(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+(?:e[-+]?\d\d?)?)(?P<percent>%)?"
    r"(?: ?(?:days?|hours?|minutes?|min|seconds?))?"
)
_SHAPE = regex(r"(?:(?:-?\()*+-?_\d++\)*+[-+*/]?)++")
_SIGNS = str.maketrans({"×": "*", "x": "*", "÷": "/", "−": "-"})
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_CONSTANTS = {7, 8, 12, 24, 52, 60, 100, 365, 1024, *(10**power for power in range(1, 13))}
_CONSTANTS |= {factor for unit in UNITS.values() for factor in unit.factors if factor != 1}


@dataclass(frozen=True)
class Operand:
    text: str
    number: float = 0
    moment: Moment | None = None
    scale: float = 1

    @property
    def parts(self) -> list[Operand]:
        """A date and its clock time are quoted as two values."""
        at = self.moment
        if at is None or at.day is None or at.minutes is None:
            return [self]
        halves = Moment(at.year, at.month, at.day), Moment(minutes=at.minutes, second=at.second)
        return [Operand(self.text, moment=half) for half in halves]

    def matches(self, value: Value) -> bool:
        if self.moment:
            return any(shows(moment, self.moment) for moment in value.moments)
        written = (float(text.replace(",", "")) for text in re.findall(r"\d[\d,]*\.?\d*", value.text) if value.amounts)
        numbers = [*written, *(abs(amount.value) for amount in value.amounts)]
        shares = (number / 100 for number in numbers if "%" in value.text)
        return any(abs(number - self.number) < 1e-9 for number in (*numbers, *shares))


class Formula:
    def __init__(self, text: str) -> None:
        self.operands: list[Operand] = []
        # What follows "=" is the model's own result, which we work out ourselves.
        shape = _OPERAND.sub(self._named, text.partition("=")[0]).translate(_SIGNS)
        self.divides = "/" in shape
        if len(self.operands) > MAX_OPERANDS or _depth(shape) > MAX_DEPTH:
            raise RefusedError(f"a formula may have {MAX_OPERANDS} numbers and {MAX_DEPTH} levels of brackets")
        try:
            if "_" in text or not _SHAPE.fullmatch("".join(shape.split())):
                raise SyntaxError
            self._tree = ast.parse(" ".join(shape.split()), mode="eval").body
            self.value()
        except SyntaxError:
            raise RefusedError("a formula holds only numbers, dates such as 2024-05-20, + - * / and brackets") from None

    @property
    def moments(self) -> list[Moment]:
        return [operand.moment for operand in self.operands if operand.moment]

    def value(self, seconds: float = 1) -> float:
        """Dates and times count in units of so many seconds."""
        try:
            return self._value(self._tree, seconds)
        except ZeroDivisionError:
            raise RefusedError("the formula divides by zero") from None

    def needing_a_source(self) -> Iterator[Operand]:
        """All operands but the constants that convert a unit, take a mean, or turn a share into its rest."""
        free = {node for parent in ast.walk(self._tree) for node in self._constants_of(parent)}
        return (self._operand(node) for node in ast.walk(self._tree) if isinstance(node, ast.Name) and node not in free)

    def _constants_of(self, node: ast.AST) -> Iterator[ast.AST]:
        if not isinstance(node, ast.BinOp):
            return
        for side, other in ((node.left, node.right), (node.right, node.left)):
            number = self._operand(side).number if isinstance(side, ast.Name) else None
            if isinstance(node.op, ast.Mult | ast.Div):
                is_mean = isinstance(node.op, ast.Div) and side is node.right and number == _terms(other) > 1
                yield from [side] if is_mean or number in _CONSTANTS else []
            elif number in (1, 100) and self._is_share(other, number):
                yield side

    def _is_share(self, node: ast.AST, whole: float) -> bool:
        """Anywhere else, an added 1 would turn any count into its neighbour."""
        if isinstance(node, ast.Name):
            operand = self._operand(node)
            return whole == 1 and 0 < operand.number * operand.scale < 1
        operands = [self._operand(part) for part in ast.walk(node) if isinstance(part, ast.Name)]
        if sum(bool(operand.moment) for operand in operands) > 1:
            # The days from one date to another, with both counted.
            return whole == 1
        is_percent = any(operand.number == 100 for operand in operands)
        return is_percent == (whole == 100) and any(isinstance(part, ast.Div) for part in ast.walk(node))

    def _named(self, found: re.Match[str]) -> str:
        if found["number"]:
            number = float(found["number"].replace(",", ""))
            operand = Operand(found["number"], number, scale=0.01 if found["percent"] else 1)
        else:
            date = next(iter(read_date(found["date"])), Moment()) if found["date"] else Moment()
            clock = found["at"] or found["clock"]
            operand = Operand(found[0], moment=date.at(read_clock(clock)) if clock else date)
        self.operands.append(operand)
        return f" _{len(self.operands) - 1} "

    def _operand(self, node: ast.Name) -> Operand:
        return self.operands[int(node.id[1:])]

    def _value(self, node: ast.AST, seconds: float) -> float:
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
            return _OPERATIONS[type(node.op)](self._value(node.left, seconds), self._value(node.right, seconds))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -self._value(node.operand, seconds)
        if not isinstance(node, ast.Name):
            raise SyntaxError
        operand = self._operand(node)
        if operand.moment is None:
            return operand.number * operand.scale
        if operand.moment.stamp is None:
            raise RefusedError(f"{operand.text} is no date")
        return (operand.moment.stamp - EPOCH).total_seconds() / seconds


def _terms(node: ast.AST) -> int:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _terms(node.left) + _terms(node.right)
    return 1


def _depth(text: str) -> int:
    return max(accumulate(((character == "(") - (character == ")") for character in text), initial=0))
