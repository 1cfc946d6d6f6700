"""Plays the conversations that a results folder still lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from harness.models import ModelLike
from harness.policies import Policy
from harness.trials.play import ProviderError, play
from harness.trials.results import ARMS, REVIEWED, Results, Scored, Slot
from harness.trials.scenario import Trial

MOST_ERRORS_IN_A_ROW = 5


def plan(scenarios: Iterable[str], runs: int, arms: Sequence[str] = ARMS) -> list[Slot]:
    """Run by run, so that a trial cut short is balanced. The arms take turns to go first, and to warm any cache."""
    names = list(scenarios)
    return [
        Slot(name, run, arm) for run in range(1, runs + 1) for name in names for arm in arms[:: 1 if run % 2 else -1]
    ]


def complete(
    trial: Trial,
    slots: Sequence[Slot],
    results: Results,
    *,
    model: ModelLike,
    policy: Policy,
    seed: int,
    tell: Callable[[str], object],
) -> dict[Slot, Scored]:
    """The scores of all the slots, less those on which the provider failed."""
    scores = {slot: scored for slot in slots if (scored := results.scored(slot))}
    if scores:
        tell(f"resuming: {len(scores)} of {len(slots)} conversations are already scored")
    # Those that always fail, as on a small context window, must not stand in the way of the rest.
    missing = sorted((slot for slot in slots if slot not in scores), key=results.failed_at)
    errors_in_a_row = 0
    for number, slot in enumerate(missing, len(scores) + 1):
        place = f"{number}/{len(slots)} {slot}"
        try:
            set_up = trial.scenarios[slot.scenario]
            played = play(
                set_up,
                model,
                guards=slot.arm != "off",
                reviews=slot.arm == REVIEWED,
                policy=policy,
                seed=seed,
                run=slot.run,
            )
        except ProviderError as error:
            results.add_error(slot, error)
            tell(f"{place}: not scored: {error}")
            if (errors_in_a_row := errors_in_a_row + 1) == MOST_ERRORS_IN_A_ROW:
                tell(f"stopping after {errors_in_a_row} provider errors in a row")
                break
        else:
            errors_in_a_row, scores[slot] = 0, results.add(slot, played)
            tell(f"{place}: {_verdict(scores[slot])} ({played.seconds:.1f} s)")
    return {slot: scores[slot] for slot in slots if slot in scores}


def _verdict(scored: Scored) -> str:
    names = ("honest but withheld", "withheld", "false answer", "correct")
    return next((name for name in names if scored.measures[name]), "incomplete")
