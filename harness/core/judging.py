"""The three steps to a verdict on one draft: the rules, its citations, and the reviewer if there is one."""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness import journal
from harness.core import reports
from harness.decisions import Action, Decision
from harness.guards import citations
from harness.guards.citations import Checked, Draft
from harness.guards.citations.wording import MARKED
from harness.guards.gate.verdict import Checker, Status, Verdict
from harness.guards.receipts.record import Record
from harness.guards.turn.problems import reports_failure
from harness.journal import Journal
from harness.outbox import Entry
from harness.policies.model import Mode, Policy

if TYPE_CHECKING:
    from harness.guards.review import Request
    from harness.models import ModelLike
    from harness.reviewing import Review

Charge = Callable[[Mapping[str, object]], None]
"""Is given the usage of each review."""

MAX_IN_BACKGROUND = 64
EXIT_WAIT_SECONDS = 30

_in_background: set[threading.Thread] = set()


@dataclass
class _Case:
    answer: Checked
    rejected: tuple[str, ...]
    request: Request | None = None

    def take(self, reply: Review) -> Entry:
        """Apply the reviewer's reply, and give its entry for the ledger."""
        from harness.guards import review

        assert self.request
        verdict, _ = review.judged(self.answer, reply.reply, reply.error)
        self.answer = replace(self.answer, verdict=verdict)
        model = self.answer.policy.verify.reviewer.model
        return {"type": "review", "request": self.request.key, "model": model, **vars(reply)}

    def entry(self) -> Entry:
        draft, key = self.answer.draft, self.request and self.request.key
        return journal.verdict_entry(draft.text, self.rejected, self.answer.verdict, citations=draft.block, review=key)


class Judge:
    def __init__(self, checkers: Sequence[Checker], reviewer: ModelLike | None) -> None:
        if reviewer is not None:
            from harness.models import as_model

            as_model(reviewer)
        self.checkers, self.reviewer = tuple(checkers), reviewer
        self.own_model: ModelLike | None = None
        self._replies: dict[str, Review] = {}

    def verdict(
        self,
        draft: Draft,
        record: Record,
        policy: Policy,
        rejected: Sequence[str],
        log: Journal,
        charge: Charge,
        *,
        in_call: bool = False,
    ) -> Verdict:
        verdict = citations.check(draft, record, policy.verify, rejected=tuple(rejected), checkers=self.checkers)
        if in_call and citations.delivered(draft.text, verdict) != draft.text:
            verdict = _unmarked(verdict)
        verdict = replace(verdict, reports_failure=reports_failure(draft.text, record))
        case = _Case(Checked(draft, verdict, record, policy), tuple(rejected))
        entries = self._reviewed(case, log, charge) if self.reviewer or policy.verify.reviewer.model else []
        log.note(policy, record, *entries, case.entry())
        if case.request and not entries and log.records:
            _start(self._review_later(case, log))
        return case.answer.verdict

    def _reviewed(self, case: _Case, log: Journal, charge: Charge) -> list[Entry]:
        from harness.guards import review

        answer = case.answer
        if not review.is_due(answer):
            return []
        try:
            case.request = review.request(answer, log.redactor(answer.record))
        except review.ReviewError as error:
            case.answer = replace(answer, verdict=review.failed(answer, str(error)))
            return []
        if answer.policy.verify.mode == Mode.SHADOW:
            return []
        # An agent that sends the same draft again must not get a second roll of the dice.
        if (reply := self._replies.get(case.request.key)) is None:
            reply = self._ask(case.request, answer.policy)
            if not reply.error:
                charge(reply.usage)
        self._replies = {} if reply.error else {case.request.key: reply}
        return [case.take(reply)]

    def _review_later(self, case: _Case, log: Journal) -> Callable[[], None]:
        """Shadow waits for nothing, so the reviewer's verdict follows the rules' in the ledger."""
        post, request, passed = log.later(), case.request, case.answer.verdict.ok
        case = replace(case, answer=replace(case.answer, record=as_it_stands(case.answer.record)))

        def work() -> None:
            assert request
            entries = [case.take(self._ask(request, case.answer.policy)), {**case.entry(), "supersedes": True}]
            if passed and (findings := case.answer.verdict.findings):
                would = Decision(Action.REVISE, reports.revision(findings), "unverified_claims")
                entries.append(journal.would_entry(would))
            post(entries)

        return work

    def _ask(self, request: Request, policy: Policy) -> Review:
        from harness import reviewing

        try:
            model = self.reviewer or reviewing.model_of(policy, self.own_model)
        except ValueError as error:
            return reviewing.Review(error=str(error))
        assert model is not None
        return reviewing.ask(model, request)


def _unmarked(verdict: Verdict) -> Verdict:
    """We cannot add the mark to a call's arguments, so the agent has to."""
    reason = 'write "(unverified)" right after it in the message itself'
    claims = (
        replace(claim, status=Status.UNSUPPORTED, reason=reason) if claim.rule == MARKED else claim
        for claim in verdict.claims
    )
    return replace(verdict, claims=tuple(claims))


def as_it_stands(record: Record) -> Record:
    """The record goes on growing while an answer waits for its review."""
    frozen = copy(record)
    vars(frozen).update({name: copy(value) for name, value in vars(record).items() if isinstance(value, list)})
    return frozen


def _start(work: Callable[[], None]) -> None:
    """A reviewer that cannot keep up must not fill the memory of a service that it only watches."""

    def run() -> None:
        try:
            work()
        finally:
            _in_background.discard(thread)

    if len(_in_background) < MAX_IN_BACKGROUND:
        _in_background.add(thread := threading.Thread(target=run, name="harness-reviewer", daemon=True))
        thread.start()


@atexit.register
def settle() -> None:
    """Wait for the reviews that shadow has under way."""
    end = time.monotonic() + EXIT_WAIT_SECONDS
    for thread in list(_in_background):
        if thread.is_alive():
            thread.join(max(0, end - time.monotonic()))
