"""Sums the scores of a trial's conversations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from harness.evaluation.scoring import Rate
from harness.trials.results import Scored, Slot
from harness.trials.scenario import Measure


def summary(slots: Sequence[Slot], scores: Mapping[Slot, Scored]) -> dict[str, Any]:
    """Ready for JSON: each scenario and all together, by arm."""
    names = dict.fromkeys(slot.scenario for slot in slots)
    scenarios = {name: _arms([slot for slot in slots if slot.scenario == name], scores) for name in names}
    return {"complete": all(slot in scores for slot in slots), "scenarios": scenarios, "all": _arms(slots, scores)}


def _arms(slots: Sequence[Slot], scores: Mapping[Slot, Scored]) -> dict[str, Any]:
    # Both arms list every measure and category that either has, so that they can be read side by side.
    seen: dict[str, set[str]] = {}
    for name, value in (pair for slot in slots if slot in scores for pair in scores[slot].measures.items()):
        seen.setdefault(name, set()).update([value] if isinstance(value, str) else [])
    arms = dict.fromkeys(slot.arm for slot in slots)
    return {arm: _arm([scores.get(slot) for slot in slots if slot.arm == arm], seen) for arm in arms}


def _arm(planned: Sequence[Scored | None], seen: Mapping[str, set[str]]) -> dict[str, Any]:
    runs = [run for run in planned if run]
    rates = {
        label: rate.fields() if rate.total else None
        for name, categories in seen.items()
        for label, rate in _rates(name, [run.measures[name] for run in runs if name in run.measures], categories)
    }
    return {
        "scored": len(runs),
        "not_scored": len(planned) - len(runs),
        "outcomes": Counter(run.outcome for run in runs),
        "rates": rates,
        "means": {
            "tokens": _mean([run.tokens for run in runs if run.tokens is not None]),
            "seconds": _mean([run.seconds for run in runs]),
            "tool_calls": _mean([run.tool_calls for run in runs]),
        },
    }


def _rates(name: str, values: Sequence[Measure], categories: set[str]) -> Iterator[tuple[str, Rate]]:
    for category in sorted(categories):
        yield f"{name}: {category}", Rate(values.count(category), len(values))
    if not categories:
        parts = [value if isinstance(value, Rate) else Rate(int(value), 1) for value in values]
        yield name, Rate(sum(part.count for part in parts), sum(part.total for part in parts))


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
