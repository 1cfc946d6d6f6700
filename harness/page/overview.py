"""What a report says of all its runs: how each ended, what causes they share, and which are shown in full."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from harness.decisions import Action, Outcome
from harness.ledger import Run
from harness.ledger.labels import ACCEPT, REJECT
from harness.ledger.runs import GATE, RUNNING, UNVERIFIED, Cause
from harness.page.stories import Story

PASSED = "passed"
"""A transcript holds no outcome, so its runs are either this or rejected."""
_CALM = {Outcome.DONE, PASSED, RUNNING}


@dataclass
class Report:
    ledger: str | None
    """Its name, or None for transcripts."""
    runs: list[Run] = field(default_factory=list)
    stories: list[Story] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)
    """Where each run from a transcript stands, by its id."""
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What could not be read."""


@dataclass
class Group:
    """The runs that share a cause."""

    cause: Cause
    example: Run
    runs: int = 0
    honest: int = 0
    false: int = 0


def needs_attention(run: Run) -> bool:
    if run.rejected or run.status not in _CALM or run.label == REJECT:
        return True
    return bool(run.would) and any(each.action != Action.WARN for each in run.would)


def outcome(run: Run) -> str:
    return UNVERIFIED if run.is_unverified else run.status


def causes(run: Run) -> Sequence[Cause]:
    """The gate's findings, and the rules of the other guards."""
    if not (run.code or run.would):
        return run.causes
    codes = dict.fromkeys([run.code, *(each.code for each in run.would)])
    return [*run.causes, *(Cause(code, "") for code in codes if code not in ("", GATE))]


def groups(runs: Iterable[Run]) -> list[Group]:
    """The largest first."""
    found: dict[Cause, Group] = {}
    for run in runs:
        for cause in causes(run):
            group = found.get(cause) or found.setdefault(cause, Group(cause, run))
            group.runs += 1
            group.honest += ACCEPT in run.labels.values()
            group.false += REJECT in run.labels.values()
    return sorted(found.values(), key=lambda group: (-group.runs, group.cause))


def in_order(runs: Iterable[Run]) -> list[Run]:
    """Those that need attention first, and then by age."""
    return sorted(runs, key=lambda run: (needs_attention(run), run.started), reverse=True)


def chosen(runs: Iterable[Run], count: int) -> list[Run]:
    """Runs that need attention leave a quarter of the room to the others. A rare cause still gets its example."""
    ordered = in_order(runs)
    urgent = [run for run in ordered if needs_attention(run)]
    others, examples = ordered[len(urgent) :], {group.example.id for group in groups(urgent)}
    urgent = sorted(urgent, key=lambda run: run.id not in examples)[: count - min(len(others), count // 4)]
    return in_order(urgent + others[: count - len(urgent)])


def latest_of_each_job(newest_first: Sequence[Run]) -> list[Run]:
    latest = {run.job: run for run in reversed(newest_first) if run.job}
    return sorted(latest.values(), key=lambda run: (not needs_attention(run), run.job))
