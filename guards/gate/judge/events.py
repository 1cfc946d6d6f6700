"""Rulings on claims that something was done, checked or stands so."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.checks import CheckJudge
from harness.guards.gate.judge.performed import ActionJudge
from harness.guards.gate.judge.rulings import Ruling, Span
from harness.guards.gate.judge.states import StateJudge
from harness.guards.gate.read.check_claims import read_checks
from harness.guards.gate.read.mentions import Context


def judge_events(context: Context, evidence: Evidence, *, deeds_only: bool = False) -> Iterator[tuple[Span, Ruling]]:
    for action, ruling in ActionJudge(context, evidence).rulings():
        yield (action.start, action.end), ruling
    if not deeds_only:
        checks = CheckJudge(context, evidence)
        yield from (((each.start, each.end), done) for each in read_checks(context) if (done := checks.judge(each)))
        yield from StateJudge(context, evidence).rulings()
