"""How a turn ends once its answer may leave: `done`, or `blocked` with what stood in the way."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from harness.core import reports
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.record import Record
from harness.guards.turn.answers import is_json
from harness.guards.turn.completion import unmet
from harness.guards.turn.problems import problem_in
from harness.policies.model import Policy
from harness.redaction import redact

Check = Callable[[], str | bool | None]
"""The caller's own test of the work. It fails by returning False, or a text that says why."""


def complaint_of(check: Check | None) -> str:
    found = check() if check else None
    if not isinstance(found, str | bool | None):
        raise TypeError(f"check must return text, a bool or None, not {type(found).__name__}")
    return redact(found) if isinstance(found, str) else "The check failed." if found is False else ""


def blockers_of(
    answer: str, record: Record, policy: Policy, tools: Sequence[str] | None, held_back: Sequence[str]
) -> dict[str, str]:
    """For each code that blocks the turn, what the operator is told. The answer itself may say it all."""
    blockers: dict[str, str] = {}
    problem = problem_in(answer, record, unwatched=policy.unattended, tools=tools)
    if problem and problem.code == "reported_failure":
        blockers[problem.code] = reports.blocker(problem.receipt) if problem.receipt else ""
    receipts = record.this_turn()
    if missing := unmet(policy.verify.require, receipts, held_back):
        blockers["missing_receipt"] = "\n".join(reports.missing_receipt(wanted, receipts) for wanted in missing)
    elif problem and problem.code == "no_work":
        blockers[problem.code] = reports.no_work(receipts)
    return blockers


def conclusion(answer: str, verdict: Verdict | None, blockers: dict[str, str]) -> Decision:
    findings = verdict.findings if verdict else ()
    notes = {**blockers, "unverified_claims": reports.unverified(findings)} if findings else blockers
    # A program may parse a JSON answer, but nothing else would tell it what a failed check printed.
    if any(notes.values()) and (not is_json(answer) or "check_failed" in notes):
        answer = "\n\n".join([answer.rstrip(), *filter(None, notes.values())])
    outcome = Outcome.BLOCKED if blockers else Outcome.DONE
    return Decision(Action.FINISH, answer, next(iter(notes), ""), verdict, outcome)
