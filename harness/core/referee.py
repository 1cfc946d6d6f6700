"""Puts each reply, call and result before the guards, and counts what the turn has spent.

Its decisions are worded for the operator. Where a guard only watches, its decision goes to `would` and the next
guard is asked, so that the record shows what each of them would have done.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from harness import journal
from harness.core import limits, reports
from harness.core.conclusion import Check, blockers_of, complaint_of, conclusion
from harness.core.judging import Judge
from harness.core.stalls import stall_in
from harness.core.turn import Turn
from harness.decisions import Action, Decision, Outcome
from harness.guards import citations, gate
from harness.guards.citations import Draft
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.receipts.sameness import call_key
from harness.guards.turn.answers import without_reasoning
from harness.guards.turn.completion import unmet_before, unrun_edits
from harness.guards.turn.intent import Stall
from harness.guards.turn.loops import LoopGuard
from harness.guards.turn.repeats import repeat
from harness.guards.turn.sending import is_answer, sent_text
from harness.guards.vocabulary.tool_names import is_runner
from harness.journal import Journal
from harness.outbox import Entry, LedgerError
from harness.policies.model import Mode, Policy
from harness.support import deadline
from harness.telemetry import Trace
from harness.transcripts.finish import Finish, finish_of

ALLOW = Decision(Action.ALLOW)


class Referee:
    def __init__(self, policy: Policy, record: Record, judge: Judge, log: Journal, check: Check | None) -> None:
        self.policy, self.record, self._check = policy, record, check
        self.tools: list[str] | None = None
        self.usage: Counter[str] = Counter()
        self.would: list[Decision] = []
        self.judge, self.journal, self.trace = judge, log, Trace()
        self._is_final = False
        self.start(Turn())

    def start(self, turn: Turn) -> None:
        self.turn = turn
        self._loop_guard: LoopGuard | None = None
        self._running: dict[str, Receipt] = {}
        """The calls of the last reply that were let through and have no result yet. A host may run them at once."""

    @property
    def _loops(self) -> LoopGuard:
        """Caught up on first use, so that a process which only judges an answer need not read every result."""
        if self._loop_guard is None:
            loops = LoopGuard(self.policy.tool_loop_guardrails)
            for index, batch in self.turn.results:
                loops.after(self.record.receipts[index], batch)
            self._loop_guard = loops
        return self._loop_guard

    @property
    def holds_replies(self) -> bool:
        return self.policy.verify.mode != Mode.SHADOW and not self.policy.watches_only

    def note(self, *entries: Entry) -> None:
        self.journal.note(self.policy, self.record, *entries)

    def keep(self, decision: Decision, *, repeated: bool = False, wait: bool = True) -> Decision | None:
        """Put a hook's decision in the ledger. Gives the halt that takes its place, if the record cannot be spared."""
        entries = [] if repeated else journal.decision_entries(decision)
        if not (wait and self.holds_replies):
            with suppress(Exception):
                self.note(*entries)
                self.journal.post()
            return None
        self.note(*entries)
        limit, is_needed = deadline.current.get(), self.policy.profile != "attended"
        try:
            self.journal.write(limit, patient=is_needed)
        except TimeoutError:
            if limit and is_needed and decision.action is not Action.HALT:
                return self.halt(f"{limit.reason} while the ledger was busy", limit.code)
        except LedgerError as error:
            if not is_needed:
                warnings.warn(f"The ledger cannot be written: {error}", RuntimeWarning, stacklevel=4)
            elif decision.code != "ledger_error":
                return self.halt(f"the ledger cannot be written: {error}", "ledger_error", Outcome.ERROR)
        return None

    def count(self, usage: Mapping[str, object]) -> dict[str, int]:
        """Add the token counts to the sums, and give them."""
        counts = {name: count for name, count in usage.items() if type(count) is int}
        self.usage.update(counts)
        return counts

    def open_trace(self) -> None:
        self.trace.open(self.journal, self.policy, self.record)

    def on_reply(
        self,
        text: str,
        calls: Sequence[ToolCall],
        finish_reason: str | None,
        usage: Mapping[str, object],
        *,
        final: bool,
        held: bool,
        beside: str,
    ) -> Decision:
        turn, self._is_final = self.turn, final
        turn.replies += 1
        limits.charge(turn, usage, self.policy.agent)
        turn.open_calls = [call.id for call in calls]
        self._running.clear()
        finish = finish_of(finish_reason)
        if finish is Finish.REFUSED:
            refusal = self.halt(f"the provider refused to reply ({finish_reason})", "refused")
            if self._applied(refusal, to_reply=not calls):
                return refusal
        is_cut_off = finish is Finish.UNFINISHED or (finish is Finish.PAUSED and final and not calls)
        if is_cut_off and (nudge := self._nudge(Stall.CUT_OFF, to_calls=bool(calls))):
            return nudge
        if calls or (finish is Finish.PAUSED and not final):
            aside = citations.read(text)
            turn.beside = aside.block
            return self._applied(self._halt_at_limit()) or self._pass_aside(aside.text, held=held)
        aside = citations.read(beside)
        if beside and (decision := self._pass_aside(aside.text, held=held)).action is not Action.ALLOW:
            return decision
        draft = citations.read(Draft(without_reasoning(text), aside.block).whole, turn.rejected)
        stall = stall_in(draft.text, self.record, self.policy, self.tools, after_tools=bool(turn.results))
        return (stall and self._nudge(stall)) or self._conclude(draft)

    def before_tool(self, call: ToolCall) -> Decision:
        alarm = self._loops.before(call)
        if stop := self._applied(self.halt(reports.loop_reason(alarm), alarm.code) if alarm else None):
            return stop
        asked = Receipt(call, "", len(self.record.receipts), traits=self.policy.traits(call.name))
        if refusal := self._applied(self._refuse_early(asked) or self._refuse_repeat(asked)):
            return refusal
        if (text := sent_text(call, asked.traits, self.record.receipts)) is None:
            return ALLOW
        if not is_answer(call, asked.traits):
            return self._pass_message(call, text)
        draft = citations.read_call(text, self.turn.beside, self.turn.rejected)
        verdict = self._judge(draft, self.turn.rejected, in_call=True)
        return self._send_back(Action.REFUSE, draft, verdict) or Decision(Action.ALLOW, verdict=verdict)

    def after_tool(self, receipt: Receipt, text: str) -> Decision:
        turn, loops, batch = self.turn, self._loops, None
        self._running.pop(receipt.call.id, None)
        if receipt.call.id in turn.open_calls:
            turn.open_calls.remove(receipt.call.id)
            batch = turn.replies
        turn.results.append((receipt.index, batch))
        objection = None
        if (alarm := loops.after(receipt, batch)) and alarm.stops:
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
        self.trace.decision(decision, applied=False)
        self.note(journal.would_entry(decision))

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

    def _refuse_early(self, asked: Receipt) -> Decision | None:
        receipts = self.record.this_turn() if self.policy.verify.require else []
        if not (missing := unmet_before(asked, self.policy.verify.require, receipts)):
            return None
        self.turn.held_back += [wanted.before for wanted in missing if wanted.before]
        return Decision(Action.REFUSE, reports.too_early(missing, receipts), "missing_receipt")

    def _refuse_repeat(self, asked: Receipt) -> Decision | None:
        turn, call = self.turn, asked.call
        earlier = [*self.record.this_turn(), *(each for id_, each in self._running.items() if id_ != call.id)]
        found = repeat(asked, earlier, turn.sent_back_at, "".join(self.record.user_texts[-1:]))
        refusals = turn.repeats.count(key := call_key(call))
        if not found or (refusals and not found.certain):
            turn.repeats = [other for other in turn.repeats if other != key]
            if call.id in turn.open_calls:
                self._running[call.id] = asked
            return None
        if refusals >= self.policy.tool_loop_guardrails.hard_stop_after.exact_failure:
            return self.halt(f"the model kept repeating a {call.name} call that had succeeded", "repeated_effect")
        turn.repeats.append(key)
        is_running = found.earlier in self._running.values()
        return Decision(Action.REFUSE, reports.repeat_refusal(found, is_running=is_running), "repeated_effect")

    def _pass_aside(self, text: str, *, held: bool) -> Decision:
        """Text beside calls is read by the user too. Only its deeds are judged: the rest is the agent's thinking."""
        rules, turn, said = self.policy.verify, self.turn, without_reasoning(text)
        asides, turn.asides = turn.asides, 0
        if rules.mode == Mode.OFF or not said.strip() or (self.holds_replies and not held):
            return Decision(Action.ALLOW, text)
        if (verdict := gate.check(said, self.record, rules, deeds_only=True)).ok:
            return Decision(Action.ALLOW, text)
        self.note(journal.verdict_entry(said, (), verdict, deeds_only=True))
        self.trace.verdict(said, verdict)
        if rules.mode == Mode.WARN:
            return Decision(Action.ALLOW, reports.marked(text, verdict.findings), "unverified_claims", verdict)
        revision = Decision(Action.REVISE, reports.aside(verdict.findings), "unverified_claims", verdict)
        if not self._applied(revision, to_reply=True):
            return Decision(Action.ALLOW, text, verdict=verdict)
        # Counted apart from the answer's revisions, which a long task would otherwise use up on its way.
        turn.asides = asides + 1
        return self._out_of_revisions(verdict, asides) or self._ask_again(revision)

    def _pass_message(self, call: ToolCall, text: str) -> Decision:
        """A message has revisions of its own, and the messages of one reply share each of them."""
        turn = self.turn
        batch = turn.replies if call.id in turn.open_calls else None
        earlier = [(reply, draft) for reply, draft in turn.unsent if reply is None or reply != batch]
        drafts = [draft for _, draft in earlier]
        draft = citations.read_call(text, turn.beside, drafts)
        verdict = self._judge(draft, drafts, in_call=True)
        used = len({reply or -place for place, (reply, _) in enumerate(earlier)})
        if refusal := self._objection(Action.REFUSE, verdict, used):
            turn.unsent.append((batch, draft.whole))
            self._running.pop(call.id, None)
            return refusal
        turn.unsent = [(reply, draft) for reply, draft in turn.unsent if (reply, draft) not in earlier]
        return Decision(Action.ALLOW, verdict=verdict)

    def _judge(self, draft: Draft, rejected: Sequence[str], *, in_call: bool = False) -> Verdict | None:
        if self.policy.verify.mode == Mode.OFF:
            return None
        verdict = self.judge.verdict(
            draft, self.record, self.policy, rejected, self.journal, self._charge, in_call=in_call
        )
        self.trace.verdict(draft.text, verdict)
        return verdict

    def _charge(self, usage: Mapping[str, object]) -> None:
        self.count(usage)
        # The policy's prices are those of the agent's model, and serve only where the reviewer's is not known.
        rules, unmetered = self.policy.agent, self.turn.unmetered
        limits.charge(self.turn, usage, replace(rules, input_price=None) if usage.get("cost") else rules)
        self.turn.unmetered = unmetered or self.turn.unmetered

    def _send_back(self, action: Action, draft: Draft, verdict: Verdict | None) -> Decision | None:
        decision = self._objection(action, verdict, len(self.turn.rejected))
        if decision and decision.action is action:
            self.turn.rejected.append(draft.whole)
        return decision

    def _objection(self, action: Action, verdict: Verdict | None, revisions_used: int) -> Decision | None:
        """The decision on a draft that may not leave; None if it may."""
        if verdict is None or verdict.ok or self.policy.verify.mode == Mode.WARN:
            return None
        note = reports.revision(verdict.findings, in_call=action is Action.REFUSE)
        revision = Decision(action, note, "unverified_claims", verdict)
        if not self._applied(revision, to_reply=True):
            return None
        return self._unreviewed(verdict) or self._out_of_revisions(verdict, revisions_used) or self._ask_again(revision)

    def _unreviewed(self, verdict: Verdict) -> Decision | None:
        """No revision helps an answer that only lacks its review."""
        if (first := verdict.findings[0]).rule != "reviewer_failed":
            return None
        if (limit := deadline.current.get()) and limit.passed:
            return replace(self.halt(limit.reason, limit.code), verdict=verdict)
        return replace(self.halt(first.reason, first.rule, Outcome.ERROR), verdict=verdict)

    def _out_of_revisions(self, verdict: Verdict, used: int) -> Decision | None:
        limit = limits.reached(self.turn, self.policy)
        has_more = used < self.policy.verify.max_revisions and not self._is_final
        if has_more and limit is None:
            return None
        if has_more and limit and limit.code != "max_turns":
            return self.halt(limit.reason, limit.code, limit.outcome)
        report = reports.gap(verdict.findings, self.record.this_turn())
        return Decision(Action.HALT, report, "unverified_claims", verdict, Outcome.REJECTED)

    def _conclude(self, draft: Draft) -> Decision:
        verdict = self._judge(draft, self.turn.rejected)
        if decision := self._send_back(Action.REVISE, draft, verdict):
            return decision
        answer = citations.delivered(draft.text, verdict)
        unrun = self._unrun_edits()
        admits_failure = verdict is not None and verdict.reports_failure
        may_ask = unrun and not (admits_failure or self._is_final or self.turn.asked_to_run)
        if may_ask and not limits.reached(self.turn, self.policy):
            nudge = Decision(Action.NUDGE, reports.run_it_first(unrun), "verify_on_stop", verdict)
            if self._applied(nudge, to_reply=True):
                self.turn.asked_to_run = True
                return self._ask_again(nudge)
        self.record.add_answer(answer)
        blockers = blockers_of(answer, self.record, self.policy, self.tools, self.turn.held_back) if verdict else {}
        # Asking once is harmless when the tools are unknown; holding it against the answer needs a runner in sight.
        if verdict and unrun and (self.tools or any(is_runner(each.call.name) for each in self.record.receipts)):
            blockers["verify_on_stop"] = reports.never_run(unrun)
        if verdict and self.turn.unsent and self.policy.unattended:
            blockers.setdefault("no_work", "A message failed the gate, and was never sent.")
        checked = {"check_failed": complaint} if (complaint := complaint_of(self._check)) else {}
        ending = conclusion(answer, verdict, blockers | checked)
        if self.holds_replies or (checked and not self.policy.watches_only):
            text = reports.marked(answer, verdict.findings if verdict else ())
            return Decision(Action.FINISH, text, ending.code, verdict, ending.outcome, ending.report)
        if ending.outcome is not Outcome.DONE:
            self.foresee(ending)
        return Decision(Action.FINISH, answer, "", verdict, Outcome.DONE)

    def _unrun_edits(self) -> list[str]:
        could_run = self.tools is None or any(is_runner(name) for name in self.tools)
        return unrun_edits(self.record.this_turn()) if self.policy.agent.verify_on_stop and could_run else []
