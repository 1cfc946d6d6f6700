"""How often runs are rejected: in all, by model and by tool."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.ledger.runs import Run, ToolUse

UNKNOWN_MODEL = "(unknown)"


@dataclass
class Tally:
    runs: int = 0
    judged: int = 0
    """Runs in which the gate judged a draft. The rates are shares of these."""
    checked: int = 0
    """Runs whose last draft holds a claim that the gate checked."""
    flagged: int = 0
    """Runs in which any draft failed."""
    rejected: int = 0
    """Runs whose last draft failed."""
    calls: int = 0
    failures: int = 0
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def rejection_rate(self) -> float | None:
        return self.rejected / self.judged if self.judged else None

    def add(self, run: Run, uses: Iterable[ToolUse]) -> None:
        self.runs += 1
        self.judged += bool(run.verdicts)
        self.checked += run.checked
        self.flagged += bool(run.findings)
        self.rejected += run.rejected
        self.statuses[run.status] += 1
        for use in uses:
            self.calls += use.calls
            self.failures += use.failures


@dataclass(frozen=True)
class Rates:
    total: Tally
    by_model: dict[str, Tally]
    by_tool: dict[str, Tally]
    """The runs that called each tool, with that tool's calls alone."""


def rates(runs: Iterable[Run]) -> Rates:
    total = Tally()
    models: defaultdict[str, Tally] = defaultdict(Tally)
    tools: defaultdict[str, Tally] = defaultdict(Tally)
    for run in runs:
        total.add(run, run.tools.values())
        models[run.model or UNKNOWN_MODEL].add(run, run.tools.values())
        for name, use in run.tools.items():
            tools[name].add(run, [use])
    return Rates(total, _busiest_first(models), _busiest_first(tools))


def _busiest_first(tallies: dict[str, Tally]) -> dict[str, Tally]:
    return dict(sorted(tallies.items(), key=lambda item: (-item[1].runs, item[0])))
