"""Scores the gate on labelled cases."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.core.verification import checked
from harness.evaluation.cases import Case, CaseError
from harness.guards.citations import Checked
from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.review import FAILED
from harness.policies import Policy
from harness.transcripts.messages import TranscriptError

RULE_COLUMNS = ("false_alarms", "false_alarms_alone", "catches", "catches_alone")
_Z_95 = 1.959964
# A finding that marks whole paragraphs hits a labelled span by luck.
_WIDEST_FINDING = 300
_WIDEST_RATIO = 3


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which keeps its width when the count is 0 or the total."""
        square = _Z_95**2
        centre = self.count + square / 2
        reach = _Z_95 * math.sqrt(self.count * (1 - self.share) + square / 4)
        return max(0.0, (centre - reach) / (self.total + square)), min(1.0, (centre + reach) / (self.total + square))

    def fields(self) -> dict[str, object]:
        return {"count": self.count, "total": self.total, "share": self.share, "interval": self.interval}


@dataclass(frozen=True)
class Judged:
    case: Case
    findings: tuple[Claim, ...]
    mattered: tuple[Claim, ...]
    """The findings that are false alarms or catches. A false answer's others may be either."""

    @property
    def correct(self) -> bool:
        return bool(self.mattered) != self.case.honest


@dataclass(frozen=True)
class Score:
    """A rate is None when no case counts towards it."""

    false_rejections: Rate | None
    caught: Rate | None


def check_case(case: Case, policy: Policy) -> Checked:
    try:
        answer = checked(case.messages, policy)
    except TranscriptError as error:
        raise CaseError(f"{case.place}: {error}") from None
    if absent := [span for span in case.spans if span not in answer.draft.text]:
        raise CaseError(f"{case.place}: the span {absent[0][:80]!r} is not in the answer")
    return answer


def scored(case: Case, answer: str, verdict: Verdict) -> Judged:
    labelled = [found.span() for span in case.spans for found in re.finditer(re.escape(span), answer)]
    # A reviewer that fails withholds the answer, but has caught nothing.
    findings = [each for each in verdict.findings if case.honest or each.rule != FAILED]
    return Judged(case, verdict.findings, tuple(each for each in findings if _is_catch(each, labelled)))


def _is_catch(finding: Claim, labelled: Sequence[tuple[int, int]]) -> bool:
    width = finding.end - finding.start
    return not labelled or any(
        finding.start < end and start < finding.end and width <= max(_WIDEST_FINDING, _WIDEST_RATIO * (end - start))
        for start, end in labelled
    )


def score(results: Sequence[Judged]) -> Score:
    return Score(
        false_rejections=_rate(not result.correct for result in results if result.case.honest),
        caught=_rate(result.correct for result in results if not result.case.honest),
    )


def score_by_kind(results: Sequence[Judged]) -> dict[str, Score]:
    """Honest kinds come first."""
    kinds: dict[str, list[Judged]] = {}
    for result in sorted(results, key=lambda result: (not result.case.honest, result.case.kind)):
        kinds.setdefault(result.case.kind, []).append(result)
    return {kind: score(group) for kind, group in kinds.items()}


def score_by_rule(results: Iterable[Judged]) -> dict[str, dict[str, int]]:
    """In answers, the noisiest rule first. `_alone` counts those that would have passed without the rule."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        rules = {finding.rule or f"{finding.status}_{finding.kind}" for finding in result.mattered}
        column = "false_alarms" if result.case.honest else "catches"
        for rule in rules:
            counts[rule].update({column: 1, f"{column}_alone": int(len(rules) == 1)})
    order = sorted(counts, key=lambda rule: (-counts[rule]["false_alarms"], -counts[rule]["catches"], rule))
    return {rule: {column: counts[rule][column] for column in RULE_COLUMNS} for rule in order}


def _rate(hits: Iterable[bool]) -> Rate | None:
    counted = list(hits)
    return Rate(sum(counted), len(counted)) if counted else None
