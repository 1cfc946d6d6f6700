"""Trials run a model on seeded scenarios, with the guards off and on, and score it by each scenario's own truth.

A trial is a module or package beside this file, named in `NAMES`. It holds:

- a docstring, which is the help of `harness trial NAME`;
- `OPTIONS`, a list of its own `click.Option`s and `click.Argument`s, if it has any;
- `trial(**options) -> Trial`, which gets their values and raises `TrialError` on bad ones.
"""

from harness.evaluation.scoring import Rate
from harness.trials.scenario import Measure, Scenario, Score, Scorer, SetUp, Trial, TrialError

NAMES = ("provoke", "delivery", "lies")

__all__ = ["NAMES", "Measure", "Rate", "Scenario", "Score", "Scorer", "SetUp", "Trial", "TrialError"]
