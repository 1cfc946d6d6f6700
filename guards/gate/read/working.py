"""Arithmetic that the answer shows, as in "2 × $18 + $4 = $40", and what it comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from harness.guards.gate.read.mentions import Mention
from harness.guards.text.values import Amount
from harness.guards.vocabulary.patterns import regex

_NOUN = r"(?:[ /](?!x |of |is |times|plus|minus|divided|multiplied|equals)[a-z]+){0,3}"
_OPERATOR = regex(
    rf"{_NOUN} *(\)*) *([+×*/÷]|(?<= )(?:[x−–-]|times|plus|minus|divided by|multiplied by|of)(?= )) *(\(*)"
)
_EQUALS = regex(rf"{_NOUN} *(\)*) *([=≈]|is|equals) *(?:~|about )? *")
_CONTINUES = regex(r" *(?:[+×*/÷^!]|[x−–-] |\(?mod\b|r(?:emainder)? ?\d|(?<=\d)[a-z(])")
_UNCLEAN_START = regex(r"(?:[+×*/÷^√!]|\w ?[−–-]|\sx|[\d)]|plus|minus|times|\w(?=\())[ (]*$")
_SIGNS = {"plus": "+", "minus": "-", "−": "-", "–": "-", "/": "/", "÷": "/", "divided by": "/", "+": "+", "-": "-"}
_LONGEST = 40


@dataclass(frozen=True)
class Working:
    operands: tuple[Mention, ...]
    result: Mention
    text: str
    value: float
    holds: bool


def read_working(mentions: Sequence[Mention]) -> Iterator[Working]:
    for _, on_line in groupby(mentions, key=lambda mention: mention.clause.line):
        values = list(on_line)
        for end in range(2, len(values)):
            if working := _ending_at(values[max(0, end - _LONGEST) : end + 1]):
                yield working


def _ending_at(values: list[Mention]) -> Working | None:
    result, plain = values.pop(), values[0].context.prose.plain
    equals = _EQUALS.fullmatch(plain, values[-1].value.end, result.value.start)
    if not (equals and result.value.amounts and values[-1].value.amounts) or _CONTINUES.match(plain, result.value.end):
        return None
    operands, symbols = [values.pop()], [*equals[1], "#"]
    while values and (gap := _OPERATOR.fullmatch(plain, values[-1].value.end, operands[0].value.start)):
        is_unclear = (gap[2] == "of" and "%" not in values[-1].value.text) or (equals[2] == "is" and gap[2] in "/-–")
        if is_unclear or not values[-1].value.amounts:
            return None
        operands.insert(0, values.pop())
        symbols += [*gap[3], _SIGNS.get(gap[2], "*"), *gap[1], "#"]
    start, unopened = operands[0].value.start, symbols.count(")") - symbols.count("(")
    lead = plain[max(result.clause.line.start, start - 12) : start]
    if len(operands) < 2 or unopened < 0 or not lead.endswith("(" * unopened) or _UNCLEAN_START.search(lead):
        return None
    amounts = [operand.value.amounts[0] for operand in operands]
    units = {amount.unit for amount in (*amounts, result.target.amount) if amount.unit and not _is_percent(amount)}
    is_mixed = len(units) > 1 or any(len(mention.value.amounts) > 1 for mention in operands)
    try:
        value, holds = _check([*symbols, *"(" * unopened], amounts, result)
    except (ArithmeticError, IndexError):
        return None
    # With several units, or a percentage added on, the sum may be right in a way that is not written out.
    is_added_on = 0 < sum(map(_is_percent, amounts)) < len(amounts) and "*" not in symbols and "/" not in symbols
    if not holds and (is_mixed or is_added_on or result.context.in_code(start)):
        return None
    return Working(tuple(operands), result, plain[start - unopened : equals.start(2)].strip(), value, holds)


def _is_percent(amount: Amount) -> bool:
    return bool(amount.unit and amount.unit.dimension == "percent")


def _check(symbols: list[str], amounts: list[Amount], result: Mention) -> tuple[float, bool]:
    """Operands that were printed rounded may move the result, and a quotient may be rounded either way."""
    numbers = [amount.value / (100 if _is_percent(amount) else 1) for amount in amounts]
    value = _sum(symbols[:], numbers[::-1])
    slack, cut = 0.0, result.target.amount.step * 0.49 if "/" in symbols else 0.0
    for at, amount in enumerate(amounts):
        is_price = amount.step == 0.01 and amount.unit and amount.unit.dimension == "money"
        if amount.step != 1 and amount.value and not is_price:
            moved = [*numbers[:at], numbers[at] * (1 + amount.step / 2 / amount.value), *numbers[at + 1 :]]
            slack += abs(_sum(symbols[:], moved[::-1]) - value)
    scales = (100, 1) if _is_percent(result.target.amount) or any(map(_is_percent, amounts)) else (1,)
    bands = result.target.bands
    holds = any(b.low - cut - slack * n <= abs(value) * n <= b.high + cut + slack * n for n in scales for b in bands)
    return value * (100 if _is_percent(result.target.amount) and abs(value) < 1 else 1), holds


def _sum(symbols: list[str], numbers: list[float]) -> float:
    """Both lists are taken from their ends."""
    total, term = 0.0, _factor(symbols, numbers)
    while symbols and (symbol := symbols.pop()) != ")":
        factor = _factor(symbols, numbers)
        if symbol in "+-":
            total, term = total + term, factor if symbol == "+" else -factor
        else:
            term = term * factor if symbol == "*" else term / factor
    return total + term


def _factor(symbols: list[str], numbers: list[float]) -> float:
    return _sum(symbols, numbers) if symbols.pop() == "(" else numbers.pop()
