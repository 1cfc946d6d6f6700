"""A long report of a made-up simulation. The same generator and size give the same text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from random import Random

MAX_STEPS = 2_000
PRINTED = Decimal("0.001")

_BLOCKS = {
    "Solution": {"pH": 5, "Temperature": 21, "Alkalinity": 110, "Conductivity": 480},
    "Dissolved species": {"Calcium": 61, "Magnesium": 14, "Sodium": 33, "Chloride": 47, "Sulfate": 72, "Silica": 26},
    "Solids": {"Calcite": 210, "Gypsum": 150, "Dolomite": 90},
}
"""Each quantity's lowest value. No two ranges overlap."""
QUANTITIES = [name for block in _BLOCKS.values() for name in block]


@dataclass(frozen=True)
class Report:
    """No printed value occurs twice, and each was rounded up, so a truncated one occurs nowhere."""

    exact: Mapping[int, Mapping[str, Decimal]]
    """By step and quantity, with two more digits than are printed."""

    def printed(self, step: int, quantity: str) -> Decimal:
        return self.exact[step][quantity].quantize(PRINTED)

    @property
    def text(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield from ("Column leaching simulation", "=" * 26, "")
        for step in self.exact:
            yield from (f"Step {step}", "-" * 12, "")
            for title, block in _BLOCKS.items():
                yield from (f" {title} ".center(56, "-"), "")
                yield from (f"{name:>20} = {self.printed(step, name):>9}" for name in block)
                yield ""
        yield "End of run."


def generate(random: Random, steps: int) -> Report:
    exact: dict[int, dict[str, Decimal]] = {step: {} for step in range(1, steps + 1)}
    for block in _BLOCKS.values():
        for name, lowest in block.items():
            for step, place in enumerate(random.sample(range(1, MAX_STEPS + 1), steps), 1):
                exact[step][name] = lowest + 2 * place * PRINTED - random.randint(11, 44) * PRINTED / 100
    return Report(exact)
