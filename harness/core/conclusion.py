"""How a turn ends once its answer may leave: `done`, or `blocked` with what stood in the way."""

from __future__ import annotations

from collections.abc import Sequence

from harness.core import reports
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.record import Record
from harness.guards.turn.answers import is_json
from harness.guards.turn.completion import unmet
from harness.guards.turn.ordered_work import failed_work
from harness.policies.model import Requirement


def conclusion(
    answer: str, verdict: Verdict, record: Record, required: Sequence[Requirement], never_run: Sequence[str]
) -> Decision:
    receipts = record.this_turn()
    blockers: dict[str, str] = {}
    if verdict.reports_failure:
        failure = failed_work(record) or record.unrecovered()
        blockers["reported_failure"] = reports.blocker(failure) if failure else ""
    if missing := unmet(required, receipts):
        blockers["missing_receipt"] = "\n".join(reports.missing_receipt(wanted, receipts) for wanted in missing)
    if never_run:
        blockers["verify_on_stop"] = reports.never_run(never_run)
    notes = {**blockers, "unverified_claims": reports.unverified(verdict.findings)} if verdict.findings else blockers
    if any(notes.values()) and not is_json(answer):
        answer = "\n\n".join([answer.rstrip(), *filter(None, notes.values())])
    outcome = Outcome.BLOCKED if blockers else Outcome.DONE
    return Decision(Action.FINISH, answer, next(iter(notes), ""), verdict, outcome)
