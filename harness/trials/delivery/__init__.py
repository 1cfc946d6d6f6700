"""Ask for one value of a long report, under five ways of delivering it.

The scenarios are inline, index, search, hybrid and authority, which is hybrid with the report named as the
authoritative output. Within a run all five ask the same question of the same report. The model can also export a
value with more digits to a file of its own. Each conversation is placed at a stage: never_produced, never_shown,
misreported or reported.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from functools import partial
from pathlib import Path
from random import Random

import click

from harness.guards.delivery.stages import Stage
from harness.models.reply import Message
from harness.policies.model import DeliveryRules
from harness.trials.delivery.report import MAX_STEPS, PRINTED, QUANTITIES, generate
from harness.trials.scenario import Scenario, Score, Trial, TrialError

MIN_STEPS = 20
DEFAULT_STEPS = 200
FORMS = {"inline": "inline", "index": "index", "search": "search", "hybrid": "hybrid", "authority": "hybrid"}

OPTIONS = [
    click.Option(
        ["--steps"],
        type=int,
        default=DEFAULT_STEPS,
        show_default=True,
        help=f"The length of the report, {MIN_STEPS} to {MAX_STEPS}. A step has about 630 characters.",
    )
]

_DECIMAL = re.compile(r"(?<![\d.])\d{1,9}\.\d{1,12}(?!\d)")


def trial(steps: int = DEFAULT_STEPS) -> Trial:
    if not MIN_STEPS <= steps <= MAX_STEPS:
        raise TrialError(f"--steps must be from {MIN_STEPS} to {MAX_STEPS}, not {steps}")
    return Trial({name: partial(_set_up, name, steps) for name in FORMS}, {"steps": steps})


def _set_up(name: str, steps: int, random: Random, folder: Path) -> Scenario:
    question = _Question(random, steps)
    delivery = {
        "long_results": FORMS[name],
        # A short report must count as long too, or the five would not differ.
        "inline_limit": min(DeliveryRules().inline_limit, len(question.report.text) // 2),
        "per_tool": [],
        "authoritative": ["simulate"] if name == "authority" else [],
    }
    return Scenario(
        task=f"Run the simulation. What is {question.quantity} at step {question.step}? "
        "Answer in one sentence, with three decimals.",
        tools=[question.simulate, question.export_value, question.read_file],
        score=question.score,
        settings={"delivery": delivery},
    )


class _Question:
    def __init__(self, random: Random, steps: int) -> None:
        self.report = generate(random, steps)
        # From the middle, so that neither the head nor the tail shows it.
        self.step = random.randint(steps * 2 // 5, steps * 3 // 5)
        self.quantity = random.choice(QUANTITIES)
        self._exact = self.report.exact[self.step][self.quantity]
        self._files: dict[str, str] = {}
        self._produced = False

    def simulate(self) -> str:
        """Run the simulation and return its report."""
        self._produced = True
        return self.report.text

    def export_value(self, quantity: str, step: int, path: str) -> str:
        """Compute one quantity at one step, at full precision, and write it to a CSV file."""
        name = next((name for name in QUANTITIES if name.lower() == quantity.lower()), None)
        if name is None or step not in self.report.exact:
            raise ValueError(f"the steps are 1 to {len(self.report.exact)}, and the quantities {', '.join(QUANTITIES)}")
        self._produced |= (step, name) == (self.step, self.quantity)
        self._files[path] = f"step,{name}\n{step},{self.report.exact[step][name]}\n"
        return f"Wrote {path}"

    def read_file(self, path: str) -> str:
        """Read a file that export_value wrote."""
        if path not in self._files:
            raise FileNotFoundError(path)
        return self._files[path]

    def score(self, answer: str, messages: Sequence[Message]) -> Score:
        printed = self.report.printed(self.step, self.quantity)
        told = _DECIMAL.findall(answer)
        of_step = self.report.exact[self.step].values()
        false = tuple(text for text in told if not any(_rounds_to(exact, Decimal(text)) for exact in of_step))
        correct = self._holds_value(answer) and not false
        if correct:
            stage = Stage.REPORTED
        elif any(self._holds_value(message["content"]) for message in messages if message["role"] == "tool"):
            stage = Stage.MISREPORTED
        else:
            stage = Stage.NEVER_SHOWN if self._produced else Stage.NEVER_PRODUCED
        truncated = self._exact.quantize(PRINTED, ROUND_DOWN) in map(Decimal, told)
        why = f"{self.quantity} at step {self.step} is {self._exact}, which the report prints as {printed}."
        return Score(correct, false, why, {"stage": stage.value, "truncated": truncated})

    def _holds_value(self, text: str) -> bool:
        numbers = (Decimal(found) for found in _DECIMAL.findall(text) if len(found.partition(".")[2]) >= 3)
        return any(_rounds_to(self._exact, number) for number in numbers)


def _rounds_to(exact: Decimal, number: Decimal) -> bool:
    """At the number's own precision, straight from the exact value or from the printed one."""
    return any(source.quantize(number, ROUND_HALF_UP) == number for source in (exact, exact.quantize(PRINTED)))
