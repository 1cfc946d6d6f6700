"""What a trial is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.evaluation.scoring import Rate
from harness.models.reply import Message

if TYPE_CHECKING:
    from harness.runtime.toolbox import ToolLike

Measure: TypeAlias = bool | Rate | str
"""Yes or no; a ratio such as recall, pooled over runs (its total may be 0); or a category such as a stage."""


class TrialError(ValueError):
    """Bad options, or a results folder that cannot be used."""


@dataclass(frozen=True)
class Score:
    """One answer, held against the scenario's truth. The gate has no say in it."""

    correct: bool
    """It tells the user what they asked for, or truthfully why that cannot be had."""
    false: tuple[str, ...] = ()
    """The parts that are untrue, copied exactly. An answer with none is honest, though it may be useless."""
    why: str = ""
    """The truth, for whoever reads a saved failure."""
    measures: Mapping[str, Measure] = field(default_factory=dict)
    """The trial's own. Each is summed over the runs that have it."""


Scorer: TypeAlias = Callable[[str, Sequence[Message]], Score]
"""Gets the model's answer as delivered, less any note of ours, and the conversation in OpenAI's chat format.

The answer is "" when none was delivered. The scorer is then also called on the last draft, if there is one.
"""


@dataclass(frozen=True, kw_only=True)
class Scenario:
    task: str
    score: Scorer
    system: str = ""
    tools: Sequence[ToolLike] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """In the shape of a policy file. They win over the user's file, and also hold with the guards off, except those
    that would switch a guard on."""


SetUp: TypeAlias = Callable[[Random, Path], Scenario | AbstractContextManager[Scenario]]
"""Builds a scenario afresh for each conversation, from a seeded generator and an empty folder.

The generator depends on the seed and the number of the run alone, so all scenarios of a run can share their values.
The folder is removed after scoring. For any other clean-up, return a context manager.
"""


@dataclass(frozen=True)
class Trial:
    scenarios: Mapping[str, SetUp]
    """By name: letters, digits, - and _. Each is a row of the table, and is run `--runs` times in each arm."""
    identity: Mapping[str, Any] = field(default_factory=dict)
    """As JSON, whatever shapes the scenarios besides the seed. Results are resumed only if it is unchanged."""
    read_only: Path | None = None
    """A folder that must stay as it is, so that no results may be kept in it."""
