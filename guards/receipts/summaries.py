"""A test runner's own count of how a run went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from harness.guards.vocabulary import runners

_TAIL = 20_000
_LONGEST_LINE = 200
_NEAR = 120
"""Summary lines that are no more characters apart than this belong to one run."""
_MARKS = ("pass", "fail", "skip", "deselected")


@dataclass(frozen=True, slots=True)
class Summary:
    passed: int = 0
    failed: int = 0
    """With errors. A runner that prints only verdicts, as Go's does, has each counted as one."""
    skipped: int = 0
    deselected: int = 0
    start: int = 0
    end: int = 0
    """Where it stands in the result's text."""
    is_counted: bool = True
    """The runner counts tests, and not verdicts."""


def read_summaries(text: str) -> list[Summary]:
    """One for each run that the end of the output sums up, in order."""
    floor = max(0, len(text) - _TAIL)
    runs: list[tuple[Counter[str], int, int]] = []
    for tallies, start, end in _tallied_lines(text, floor):
        is_target = text.startswith(runners.ONE_OF_SEVERAL, start)
        if runs and (is_target or start - runs[-1][2] <= _NEAR):
            before, first, _ = runs.pop()
            tallies, start = before + tallies if is_target else before | tallies, start if is_target else first
        runs.append((tallies, start, end))
    return [_summary(*run) for run in runs] or _verdicts(text, floor)


def _tallied_lines(text: str, floor: int) -> Iterator[tuple[Counter[str], int, int]]:
    end = floor - 1
    for line in text[floor:].split("\n"):
        start, end = end + 1, end + 1 + len(line)
        if len(line) > _LONGEST_LINE:
            continue
        lower = line.lower()
        if not (any(mark in lower for mark in _MARKS) or " pending" in lower or lower.startswith(("ran ", "done "))):
            continue
        pairs = runners.WORD_FIRST.findall(lower) or [pair[::-1] for pair in runners.COUNT_FIRST.findall(lower)]
        if pairs and len(runners.BESIDE_TALLIES.sub("", runners.WORD_FIRST.sub("", lower))) <= 3:
            tallies: Counter[str] = Counter()
            for word, count in pairs:
                tallies[runners.TALLIES[word]] += int(count)
            yield tallies, start, end


def _summary(tallies: Counter[str], start: int, end: int) -> Summary:
    failed, skipped = tallies["failed"], tallies["skipped"]
    passed = tallies["passed"] or max(0, tallies["total"] - failed - skipped)
    return Summary(passed, failed, skipped, tallies["deselected"], start, end)


def _verdicts(text: str, floor: int) -> list[Summary]:
    lines = list(runners.VERDICT_LINE.finditer(text, floor))
    failures = [line for line in lines if line["failed"]]
    if not lines:
        return []
    last = (failures or lines)[-1]
    end = text.find("\n", last.end())
    skipped = text.count("--- SKIP", floor)
    place = last.start(), len(text) if end < 0 else end
    return [Summary(len(lines) - len(failures), len(failures), skipped, 0, *place, is_counted=False)]
