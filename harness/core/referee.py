"""Puts each reply, call and result before the guards, and counts what the turn has spent.

Its decisions are worded for the operator. Where a guard only watches, its decision goes to `would` and the next
guard is asked, so that the record shows what each of them would have done.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from harness import journal
from harness.core import limits, reports
from harness.core.conclusion import conclusion
from harness.core.snapshots import Turn
from harness.core.stalls import is_cut_off, stall_in
from harness.decisions import Action, Decision, Outcome
from harness.guards import gate
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall, delivers
from harness.guards.receipts.record import Record
from harness.guards.receipts.sameness import call_key
from harness.guards.turn.answers import delivered_text, without_reasoning
from harness.guards.turn.completion import unrun_edits
from harness.guards.turn.intent import Stall
from harness.guards.turn.loops import LoopGuard
from harness.guards.turn.repeats import repeat
from harness.guards.vocabulary.tool_names import is_runner
from harness.policies.model import Mode, Policy

ALLOW = Decision(Action.ALLOW)


class Referee:
    def __init__(self, policy: Policy, record: Record, checkers: Sequence[Checker], note: Callable[..., None]) -> None:
        self.policy, self.record = policy, record
        self.tools: list[str] | None = None
        self.usage: Counter[str] = Counter()
        self.would: list[Decision] = []
        self._checkers, self._note = tuple(checkers), note
        self._is_final = False
        self.start(Turn())

    def start(self, turn: Turn) -> None:
        self.turn = turn
        self._loops = LoopGuard(self.policy.tool_loop_guardrails)
        for index, batch in turn.results:
            self._loops.after(self.record.receipts[index], batch)

    @property
    def holds_replies(self) -> bool:
        return self.policy.verify.mode != Mode.SHADOW and not self.policy.watches_only

    def on_reply(
        self,
        text: str,
        calls: Sequence[ToolCall],
        finish_reason: str | None,
        usage: Mapping[str, object],
        *,
        final: bool,
        held: bool,
    ) -> Decision:
        turn, self._is_final = self.turn, final
        turn.replies += 1
        limits.charge(turn, usage, self.policy.agent)
        turn.open_calls = [call.id for call in calls]
        answer = without_reasoning(text)
        if is_cut_off(finish_reason) and (nudge := self._nudge(Stall.CUT_OFF, to_calls=bool(calls))):
            return nudge
        if calls:
            return self._applied(self._halt_at_limit()) or ALLOW
        stall = stall_in(answer, self.record, self.policy, self.tools, after_tools=bool(turn.results))
        return (stall and self._nudge(stall)) or self._conclude(answer)

    def before_tool(self, call: ToolCall) -> Decision:
        alarm = self._loops.before(call)
        if stop := self._applied(alarm and self.halt(reports.loop_reason(alarm), alarm.code)):
            return stop
        if refusal := self._applied(self._refuse_repeat(call)):
            return refusal
        if not delivers(call.name, self.policy.traits(call.name)):
            return ALLOW
        draft = delivered_text(call)
        verdict = self._judge(draft)
        return self._send_back(Action.REFUSE, draft, verdict) or Decision(Action.ALLOW, verdict=verdict)

    def after_tool(self, receipt: Receipt, text: str) -> Decision:
        turn, batch = self.turn, None
        if receipt.call.id in turn.open_calls:
            turn.open_calls.remove(receipt.call.id)
            batch = turn.replies
        turn.results.append((receipt.index, batch))
        objection = None
        if (alarm := self._loops.after(receipt, batch)) and alarm.stops:
            objection = self.halt(reports.loop_reason(alarm), alarm.code)
        elif alarm:
            objection = Decision(Action.WARN, f"{text}\n\n{reports.loop_warning(alarm)}", alarm.code)
        return self._applied(objection) or Decision(Action.ALLOW, text)

    def halt(self, reason: str, code: str, outcome: Outcome = Outcome.HALTED) -> Decision:
        return Decision(Action.HALT, reports.hard_stop(reason, self.record.this_turn()), code, outcome=outcome)

    def foresee(self, decision: Decision) -> None:
        """Record what a guard would have done. A turn would have been halted only once for each cause."""
        if decision.action is Action.HALT:
            if decision.code in self.turn.foreseen:
                return
            self.turn.foreseen.append(decision.code)
        self.would.append(decision)
        self._note(journal.would_entry(decision))

    def _applied(self, decision: Decision | None, *, to_reply: bool = False) -> Decision | None:
        """The decision, unless its guard only watches."""
        if decision and (self.policy.watches_only or (to_reply and not self.holds_replies)):
            self.foresee(decision)
            return None
        return decision

    def _ask_again(self, decision: Decision) -> Decision:
        self.turn.sent_back_at = len(self.record.receipts)
        return decision

    def _halt_at_limit(self) -> Decision | None:
        limit = limits.reached(self.turn, self.policy)
        if limit is None or limit.code in self.turn.foreseen:
            return None
        return self.halt(limit.reason, limit.code, limit.outcome)

    def _nudge(self, stall: Stall, *, to_calls: bool = False) -> Decision | None:
        if self._is_final or self.turn.nudges >= self.policy.agent.max_nudges:
            decision = self.halt(reports.stall_reason(stall), stall.value)
        else:
            decision = self._halt_at_limit() or Decision(Action.NUDGE, reports.nudge(stall), stall.value)
        if not self._applied(decision, to_reply=not to_calls):
            return None
        if decision.action is Action.HALT:
            return decision
        self.turn.nudges += 1
        return self._ask_again(decision)

    def _refuse_repeat(self, call: ToolCall) -> Decision | None:
        turn = self.turn
        asked = Receipt(call, "", traits=self.policy.traits(call.name))
        if not turn.sent_back_at or not (found := repeat(asked, self.record.this_turn(), turn.sent_back_at)):
            return None
        refusals = turn.repeats.count(key := call_key(call))
        if refusals and not found.certain:
            turn.repeats = [other for other in turn.repeats if other != key]
            return None
        if refusals >= self.policy.tool_loop_guardrails.hard_stop_after.exact_failure:
            return self.halt(f"the model kept repeating a {call.name} call that had succeeded", "repeated_effect")
        turn.repeats.append(key)
        return Decision(Action.REFUSE, reports.repeat_refusal(found), "repeated_effect")

    def _judge(self, draft: str) -> Verdict | None:
        rules = self.policy.verify
        if rules.mode == Mode.OFF:
            return None
        verdict = gate.check(draft, self.record, rules, rejected=tuple(self.turn.rejected), checkers=self._checkers)
        self._note(journal.verdict_entry(draft, self.turn.rejected, verdict))
        return verdict

    def _send_back(self, action: Action, draft: str, verdict: Verdict | None) -> Decision | None:
        """The decision on a draft that may not leave; None if it may."""
        if verdict is None or verdict.ok or self.policy.verify.mode == Mode.WARN:
            return None
        revision = Decision(action, reports.revision(verdict.findings), "unverified_claims", verdict)
        if not self._applied(revision, to_reply=True):
            return None
        if ending := self._out_of_revisions(verdict, len(self.turn.rejected)):
            return ending
        self.turn.rejected.append(draft)
        return self._ask_again(revision)

    def _out_of_revisions(self, verdict: Verdict, used: int) -> Decision | None:
        limit = limits.reached(self.turn, self.policy)
        has_more = used < self.policy.verify.max_revisions and not self._is_final
        if has_more and limit is None:
            return None
        if has_more and limit and limit.code != "max_turns":
            return self.halt(limit.reason, limit.code, limit.outcome)
        report = reports.gap(verdict.findings, self.record.this_turn())
        return Decision(Action.HALT, report, "unverified_claims", verdict, Outcome.REJECTED)

    def _conclude(self, answer: str) -> Decision:
        verdict = self._judge(answer)
        if decision := self._send_back(Action.REVISE, answer, verdict):
            return decision
        unrun = self._unrun_edits()
        admits_failure = verdict is not None and verdict.reports_failure
        may_ask = unrun and not (admits_failure or self._is_final or self.turn.asked_to_run)
        if may_ask and not limits.reached(self.turn, self.policy):
            nudge = Decision(Action.NUDGE, reports.run_it_first(unrun), "verify_on_stop", verdict)
            if self._applied(nudge, to_reply=True):
                self.turn.asked_to_run = True
                return self._ask_again(nudge)
        self.record.add_answer(answer)
        delivered = Decision(Action.FINISH, answer, "", verdict, Outcome.DONE)
        if verdict is None:
            return delivered
        # Asking once is harmless when the tools are unknown; holding it against the answer needs a runner in sight.
        has_runner = self.tools or any(is_runner(receipt.call.name) for receipt in self.record.receipts)
        ending = conclusion(answer, verdict, self.record, self.policy.verify.require, unrun if has_runner else ())
        if self.holds_replies:
            text = reports.marked(answer, verdict.findings)
            return Decision(Action.FINISH, text, ending.code, verdict, ending.outcome, ending.report)
        if ending.outcome is not Outcome.DONE:
            self.foresee(ending)
        return delivered

    def _unrun_edits(self) -> list[str]:
        could_run = self.tools is None or any(is_runner(name) for name in self.tools)
        return unrun_edits(self.record.this_turn()) if self.policy.agent.verify_on_stop and could_run else []
