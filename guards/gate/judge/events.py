"""Rulings on claims that something was done, checked or stands so."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from harness.guards.gate.bind.agency import Agency
from harness.guards.gate.bind.states import StateBinder
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.checks import CheckJudge
from harness.guards.gate.judge.deeds import DeedJudge
from harness.guards.gate.judge.looks import judge_look
from harness.guards.gate.judge.outcomes import OutcomeJudge
from harness.guards.gate.judge.rulings import Ruling, Span
from harness.guards.gate.judge.setbacks import SetbackJudge
from harness.guards.gate.read.event import Event, Topic
from harness.guards.gate.read.events import read_events
from harness.guards.gate.read.mentions import Context


def judge_events(context: Context, evidence: Evidence, *, deeds_only: bool = False) -> Iterator[tuple[Span, Ruling]]:
    """Words that read as two events, such as "has been cancelled", get one ruling: a finding before a pass."""
    rulings = sorted(
        _rulings(context, evidence, deeds_only), key=lambda pair: (pair[1].ok, not pair[1].proof, not pair[1].evidence)
    )
    kept: dict[int, list[Span]] = {}
    for event, ruling in rulings:
        spans = kept.setdefault(event.clause.line.start, [])
        if not any(start < event.end and event.start < end for start, end in spans):
            spans.append((event.start, event.end))
            yield spans[-1], ruling


def _rulings(context: Context, evidence: Evidence, deeds_only: bool) -> Iterator[tuple[Event, Ruling]]:
    events = list(read_events(context, deeds_only=deeds_only))
    if events:
        evidence.spend_on_calls(len(events))
    agency, states = Agency(context, evidence), StateBinder(evidence)
    deeds, checks = DeedJudge(events, evidence, agency), CheckJudge(context, evidence, states)
    outcomes = OutcomeJudge(context, evidence, agency, states)
    judges: dict[Topic, Callable[[Event], Ruling | None]] = {
        Topic.DEED: deeds.deed,
        Topic.LOOK: lambda event: judge_look(event, evidence),
        Topic.CHECK: checks.check,
        Topic.OLD_FAILURE: checks.old_failure,
        Topic.STATE: outcomes.state,
        Topic.ERROR: outcomes.error,
        Topic.CHECKSUM: outcomes.checksum,
        Topic.CLEAN_TREE: outcomes.clean_tree,
    }
    yield from ((event, ruling) for event in events if (ruling := judges[event.topic](event)))
    if not deeds_only:
        yield from SetbackJudge(context, evidence, agency).rulings()
        yield from outcomes.fields()
        yield from outcomes.statements()
