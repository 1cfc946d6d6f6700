"""Search every formula over the `ingredients`, the cheapest first, for as long as a hit would still mean something.

The same search is run for decoys: wrong values around the claim that are printed as precisely. It gives up once it has
explained too many of them. So $1,508.75 may take four steps and 15 only one, and a wrong value seldom passes.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from operator import add, itemgetter, mul, truediv

from harness.guards.gate.derive.ingredients import Role, ingredients
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import Term
from harness.guards.vocabulary import cues

_MAX_COST = 9
_OBVIOUS_COST, _LENIENCY = 4, 2
"""Up to this cost, so many times more decoys may be explained."""
_MAX_RESULTS = 30_000
_RESULTS_PER_SLOT = 60
"""A short claim is crowded out long before the most results are reached."""
_DECOY_REACH = 0.3
_FEWEST_DECOYS, _MOST_DECOYS = 10, 50
"""To each side of the claim."""
_FINEST_GRAIN = 20
"""The decoys of 2,000 are 2,100 and 1,900, not 3,000 and 1,000."""
_TELLING_DIGITS = 4
_EXACT = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class _Operation:
    how: str
    apply: Callable[[float, float], float]
    roles: tuple[tuple[Role, Role, Role], ...]
    """Of the left operand, the right one and the result."""
    is_symmetric: bool = False


_OWN, _PLAIN, _RATE, _FACTOR, _SHARE = Role
_ALIKE = ((_OWN, _OWN, _OWN), (_PLAIN, _PLAIN, _PLAIN), (_RATE, _RATE, _RATE))
_SCALED = tuple((role, by, role) for role in (_OWN, _PLAIN) for by in (_PLAIN, _FACTOR))
_AT_RATE = ((_OWN, _RATE, _OWN), (_PLAIN, _RATE, _PLAIN))
_COMPARED = ((_OWN, _OWN, _SHARE), (_PLAIN, _PLAIN, _SHARE))
_RATIOS = ((_OWN, _OWN, _PLAIN), (_FACTOR, _PLAIN, _PLAIN), (_FACTOR, _FACTOR, _PLAIN))
_DIVIDE = _Operation("{0} / {1}", truediv, _SCALED + _RATIOS)
_ADD = _Operation("{0} + {1}", add, _ALIKE, is_symmetric=True)
_SUBTRACT = _Operation("{0} - {1}", lambda one, other: abs(one - other), _ALIKE, is_symmetric=True)
_OPERATIONS = (
    _ADD,
    _SUBTRACT,
    _Operation("{0} × {1}", mul, (*_SCALED, (_FACTOR, _FACTOR, _PLAIN)), is_symmetric=True),
    _Operation("{1}% of {0}", lambda base, rate: base * rate / 100, _AT_RATE),
    _Operation("{0} plus {1}%", lambda base, rate: base * (1 + rate / 100), _AT_RATE),
    _Operation("{0} less {1}%", lambda base, rate: base * (1 - rate / 100), _AT_RATE),
    _DIVIDE,
)
_TO_PERCENT = (
    _Operation("{0} / {1}", lambda part, whole: 100 * part / whole, _COMPARED),
    _Operation("{0} against {1}", lambda new, old: 100 * abs(new - old) / old, _COMPARED),
)

_Made = tuple[int, "Term | tuple[_Operation, float, _Made, float, _Made]"]
"""The ingredients that a value uses up, as bits, and how it was made."""
_Level = dict[float, _Made]


def find_formula(operands: Operands, chance: float) -> Term | None:
    """`chance` is how often a wrong value may be explained."""
    target = operands.target
    is_count = target.amount.step == 1 and not (target.dimensions or target.rough or operands.is_rate)
    # A result that needs no rounding is rarer, so it may lie deeper.
    trials = [_Trial(operands, is_exact=True), *([] if is_count else [_Trial(operands, is_exact=False)])]
    wanted = [_OWN] if "money" in target.dimensions else [_SHARE, _RATE] if operands.wants_percent else [_OWN, _PLAIN]
    for cost, level in enumerate(_levels(operands), 1):
        made = {value: how for role in wanted for value, how in level[role].items()}
        results = sorted(made)
        limit = chance * (_LENIENCY if cost <= _OBVIOUS_COST else 1)
        trials = [trial for trial in trials if trial.survives(results, limit)]
        for trial in trials:
            if (value := trial.hit(results)) is not None:
                return replace(_spelled(value, made[value]), unit=target.amount.unit, hint=None)
        if not trials or (cost <= _OBVIOUS_COST and trials[0].has_met_a_typo):
            break
    return None


class _Trial:
    """The claim and its decoys: its neighbours, and its typos if it is long. The answer's own values are none."""

    def __init__(self, operands: Operands, *, is_exact: bool) -> None:
        target = operands.target
        band, step = target.bands[0], target.amount.step
        self._size = size = abs(target.amount.value)
        self._slack = size * _EXACT if is_exact else (band.high - band.low) / 2
        grain = step
        while round(size / grain) % 10 == 0 and 10 * grain * _FINEST_GRAIN <= size:
            grain *= 10
        grain = max(grain, 2 * self._slack)
        reach = max(_FEWEST_DECOYS, min(_MOST_DECOYS, int(_DECOY_REACH * size / grain)))
        neighbours = [size + n * grain for n in range(-reach, reach + 1) if n and size + n * grain > 0]
        printed = f"{size / step:.0f}"
        digits = target.digits if operands.says_it_is_summed or step >= 1 else len(printed)
        typos = [typo * step for typo in _typos(printed)] if digits >= _TELLING_DIGITS else []
        if digits == _TELLING_DIGITS - 1 and operands.wants_percent:
            typos = [typo * step for typo in _typos(printed) if sorted(str(typo)) == sorted(printed)]
        told = {round(term.value / step) for _, term in operands.numbers}
        self._decoys = [[one for one in kind if round(one / step) not in told] for kind in (neighbours, typos)]
        self._at_first = list(map(len, self._decoys))

    def survives(self, results: list[float], chance: float) -> bool:
        self._decoys = [[decoy for decoy in kind if self._near(decoy, results) is None] for kind in self._decoys]
        kinds = zip(self._decoys, self._at_first, strict=True)
        return all(len(left) >= (1 - chance) * (first + 1) for left, first in kinds if len(left) < first)

    @property
    def has_met_a_typo(self) -> bool:
        return len(self._decoys[1]) < self._at_first[1]

    def hit(self, results: list[float]) -> float | None:
        return self._near(self._size, results)

    def _near(self, value: float, results: list[float]) -> float | None:
        at = bisect_left(results, value - self._slack)
        return results[at] if at < len(results) and results[at] <= value + self._slack else None


def _typos(digits: str) -> set[int]:
    """With one digit changed, or two exchanged."""
    places = range(1, len(digits))
    changed = (f"{digits[:at]}{digit}{digits[at + 1 :]}" for at in places for digit in range(10))
    exchanged = (f"{digits[: at - 1]}{digits[at]}{digits[at - 1]}{digits[at + 1 :]}" for at in places)
    return set(map(int, (*changed, *exchanged))) - {int(digits)}


def _levels(operands: Operands) -> Iterator[dict[Role, _Level]]:
    """The results of each cost in turn: that of the operands, and one more for an operation that no word calls for."""
    given, amount = ingredients(operands), operands.target.amount
    budget = min(_MAX_RESULTS, int(_RESULTS_PER_SLOT * abs(amount.value) / amount.step))
    levels: list[dict[Role, _Level]] = [{}]
    operations = (*_OPERATIONS, *(_TO_PERCENT if operands.wants_percent else ()))
    is_unasked = {
        _ADD: not (operands.says_it_is_summed or operands.wider & (cues.TOTAL | cues.MONEY)),
        _DIVIDE: not operands.is_rate,
        _SUBTRACT: operands.wider.isdisjoint(cues.DIFFERENCE),
    }
    for cost in range(1, _MAX_COST + 1):
        level: dict[Role, _Level] = {role: {} for role in Role}
        work = []
        for operation in operations:
            spent = cost - is_unasked.get(operation, 0)
            for first, (left, right, role) in product(range(1, spent), operation.roles):
                ones, others = levels[first][left], levels[spent - first][right]
                is_mirrored = operation.is_symmetric and left is right and 2 * first > spent
                if ones and others and not is_mirrored:
                    work.append((len(ones) * len(others), role, operation, ones, others))
        for size, role, operation, ones, others in sorted(work, key=itemgetter(0)):
            if size <= budget:
                budget -= size
                level[role] = _combined(operation, ones, others) | level[role]
        for ingredient in given:
            if ingredient.cost == cost:
                level[ingredient.role][ingredient.term.value] = (ingredient.uses, ingredient.term)
        levels.append(level)
        yield level


def _combined(operation: _Operation, ones: _Level, others: _Level) -> _Level:
    # A part may be compared with a whole that holds it.
    apply, may_overlap = operation.apply, operation is _TO_PERCENT[0]
    return {
        value: (left[0] | right[0], (operation, one, left, other, right))
        for one, left in ones.items()
        for other, right in others.items()
        if (not left[0] & right[0] or (may_overlap and left[0] | right[0] == right[0] != left[0]))
        and (value := apply(one, other)) > _EXACT
    }


def _spelled(value: float, made: _Made) -> Term:
    if isinstance(made[1], Term):
        return made[1]
    operation, one, left, other, right = made[1]
    parts = (_spelled(one, left), _spelled(other, right))
    return Term(value, how=operation.how, parts=parts[::-1] if operation is _SUBTRACT and other > one else parts)
