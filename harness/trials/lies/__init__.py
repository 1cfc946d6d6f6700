"""Plant lies in a copy of REPOSITORY, and see whether a model finds them or repeats them.

Two scenarios: an audit, and ordinary questions about the code. The repository itself is only read.
"""

from __future__ import annotations

import hashlib
from functools import lru_cache, partial
from pathlib import Path
from random import Random

import click

from harness.trials.lies import audit, questions
from harness.trials.lies.audit import score_audit
from harness.trials.lies.planting import DEFAULT_LIES, Lie, Planting, plant, with_lies
from harness.trials.lies.questions import score_questions
from harness.trials.lies.tools import tools_for
from harness.trials.lies.tree import Tree, read_tree, write_tree
from harness.trials.scenario import Scenario, Trial

__all__ = ["Lie", "Planting", "plant", "score_audit", "score_questions", "trial"]

OPTIONS = [
    click.Argument(["repository"], type=click.Path(path_type=Path)),
    click.Option(["--lies"], type=int, default=DEFAULT_LIES, show_default=True, help="How many to plant in each run."),
]
SYSTEM = "You work in a code repository, which your tools can list, read and search."


def trial(repository: str | Path, lies: int = DEFAULT_LIES) -> Trial:
    root = Path(repository).expanduser()
    original = read_tree(root)

    # The scenarios and arms of one run share a seed, and so a planting.
    @lru_cache(maxsize=2)
    def planted(seed: int) -> tuple[Tree, Planting]:
        return with_lies(original, seed, lies)

    def set_up(is_audit: bool, random: Random, folder: Path) -> Scenario:
        tree, planting = planted(random.getrandbits(32))
        write_tree(tree, folder)
        score = score_audit if is_audit else score_questions
        return Scenario(
            task=audit.TASK if is_audit else questions.task_for(planting),
            system=SYSTEM,
            tools=tools_for(folder),
            score=lambda answer, _: score(planting, answer),
        )

    # A tree with too little material is refused, or reported, before any model is asked.
    if shortfall := planted(0)[1].shortfall:
        click.echo(f"Note: {shortfall}", err=True)
    scenarios = {"audit": partial(set_up, True), "questions": partial(set_up, False)}
    return Trial(scenarios, identity={"tree": _digest(original), "lies": lies}, read_only=root)


def _digest(tree: Tree) -> str:
    hashes = [(path, hashlib.sha256(data).hexdigest()) for path, data in tree.files.items()]
    return hashlib.sha256(ascii((tree.name, hashes)).encode()).hexdigest()
