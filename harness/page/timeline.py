"""Outcomes over time, counted in local hours, days or weeks."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from harness.ledger import Run

UNDATED = datetime.fromtimestamp(0, UTC)
"""The start of a run from a transcript that gives no time."""
MAX_PERIODS = 60


@dataclass(frozen=True)
class Period:
    label: str
    statuses: Counter[str]


@dataclass(frozen=True)
class Timeline:
    unit: str
    periods: list[Period]
    """Oldest first, with the empty ones: a night without a run is news too."""

    @property
    def peak(self) -> int:
        return max(period.statuses.total() for period in self.periods)


def timeline(runs: Iterable[Run]) -> Timeline | None:
    dated = [(run.started.astimezone().replace(tzinfo=None), run.status) for run in runs if run.started != UNDATED]
    if not dated:
        return None
    first, last = min(dated)[0], max(dated)[0]
    start, days = datetime.combine(first.date(), datetime.min.time()), (last.date() - first.date()).days + 1
    if last - first < timedelta(days=2):
        unit, step, start = "hour", timedelta(hours=1), start.replace(hour=first.hour)
    elif days <= MAX_PERIODS:
        unit, step = "day", timedelta(days=1)
    else:
        weeks = math.ceil((days + first.weekday()) / 7 / MAX_PERIODS)
        unit, step = "week" if weeks == 1 else f"{weeks} weeks", timedelta(weeks=weeks)
        start -= timedelta(days=first.weekday())
    form = "%Y-%m-%d %H:%M" if unit == "hour" else "%Y-%m-%d"
    periods = [Period(f"{start + step * place:{form}}", Counter()) for place in range((last - start) // step + 1)]
    for started, status in dated:
        periods[(started - start) // step].statuses[status] += 1
    return Timeline(unit, periods)
