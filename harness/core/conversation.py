"""The state machine of one conversation. It does no I/O: a loop or an adapter calls its hooks and obeys.

on_user -> on_reply -+- allow -> (before_tool -> after_tool) for each call -> on_reply
                     +- nudge, revise -> on_reply
                     +- finish
any hook -> halt, which holds until the next on_user
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from harness import journal
from harness.core import limits, reports, snapshots
from harness.core.conclusion import conclusion
from harness.core.handover import at_least_one
from harness.core.snapshots import SnapshotError, Turn
from harness.core.stalls import is_cut_off, names_of, stall_in
from harness.decisions import Action, Decision, Outcome
from harness.guards import gate
from harness.guards.delivery.desk import take_result
from harness.guards.delivery.forms import tools_needed
from harness.guards.delivery.reading import ReadingTool
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall, delivers
from harness.guards.receipts.record import Record, is_retold
from harness.guards.receipts.sameness import call_key
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import delivered_text, without_reasoning
from harness.guards.turn.completion import unrun_edits
from harness.guards.turn.intent import Stall
from harness.guards.turn.loops import LoopGuard
from harness.guards.turn.repeats import repeat
from harness.guards.vocabulary.tool_names import is_runner
from harness.journal import Entry, Journal, LedgerError, Place, Recorder
from harness.policies import Policy
from harness.policies.contract import contract
from harness.policies.model import Mode
from harness.transcripts.history import is_ours, read_history

_ALLOW = Decision(Action.ALLOW)

P = ParamSpec("P")
Create = TypeVar("Create", bound=Callable[..., Any])


def _fails_closed(hook: Callable[Concatenate[Harness, P], Decision]) -> Callable[Concatenate[Harness, P], Decision]:
    @wraps(hook)
    def guarded(self: Harness, /, *args: P.args, **kwargs: P.kwargs) -> Decision:
        before = self._ending
        try:
            decision = hook(self, *args, **kwargs)
        except Exception as error:
            # No list of receipts here: reading them may be the very thing that failed.
            report = f"Stopped with no answer: a check failed in {hook.__name__}: {type(error).__name__}: {error}"
            decision = self._end(Decision(Action.HALT, report, "guard_error", outcome=Outcome.ERROR))
        return self._recorded(decision, repeated=decision is before)

    return guarded


class Harness:
    """Guards one conversation. Call its hooks from one thread at a time.

    `model` picks that model's rules, and `messages` is the history so far. `tools` holds the tools that the model
    can call, as names, schemas or functions; None means that they are not known. Given a `ledger`, each hook
    returns only once its part is on record there.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        model: str | None = None,
        messages: Iterable[object] | None = None,
        tools: Iterable[object] | None = None,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
    ) -> None:
        if not isinstance(policy, Policy | None):
            raise TypeError(f"policy must be a Policy, not {type(policy).__name__}: write Harness(load_policy(...))")
        if ledger is not None and not hasattr(ledger, "append"):
            raise TypeError(f"ledger must be a Ledger, not {type(ledger).__name__}: write ledger=Ledger(path)")
        self.policy = (policy or Policy()).for_model(model)
        self.usage: Counter[str] = Counter()
        """The sums of the token counts given to `on_reply`."""
        self._tools = None if tools is None else names_of(tools)
        self._offered: list[str] = []
        self._wraps = False
        self._checkers = tuple(checkers)
        self._ending: Decision | None = None
        self._ledger = ledger
        self._place = Place()
        history = read_history(messages or (), self.policy)
        self._record = history.record
        self._start(Turn(rejected=history.rejected, sent_back_at=len(self.receipts) if history.rejected else 0))

    @property
    def outcome(self) -> Outcome | None:
        """How the turn ended; None while it goes on."""
        return self._ending.outcome if self._ending else None

    @property
    def verdict(self) -> Verdict | None:
        """On the answer that ended the turn; None while it goes on, or if it ended without one."""
        return self._ending.verdict if self._ending else None

    @property
    def receipts(self) -> Sequence[Receipt]:
        return tuple(self._record.receipts)

    def configure(self, *, model: str | None = None, tools: Iterable[object] | None = None) -> None:
        """Name the model or its tools, for a caller that learns them only from a request."""
        if model and model != self.policy.model:
            self.policy = self.policy.for_model(model)
            self._record.traits = self.policy.traits
            self._start(self._turn, self._ending)
        if tools is not None:
            self._tools = names_of(tools)

    def reading_tools(self) -> list[ReadingTool]:
        """Tools to offer the model beside your own. Until they are taken, `after_tool` gives every result whole."""
        # A wrapped loop sends its own text of each result, not ours.
        self._offered = [] if self._tools == [] or self._wraps else tools_needed(self.policy.delivery)
        return [ReadingTool(name, lambda: self._record.receipts) for name in self._offered]

    def wrap(self, create: Create) -> Create:
        """Guard a hand-written loop: use the result in place of the client's function that calls the model."""
        from harness.adapters.wrap import wrap

        self._wraps, self._offered = True, []
        return cast(Create, wrap(self, create))

    def system_prompt(self, base: str = "") -> str:
        """`base` and the contract: the same bytes on every call, also when it is given its own output."""
        self._record.add_prompt(base)
        terms = contract(self.policy)
        if not terms or tagged(terms) in base:
            return base
        return f"{base}\n\n{tagged(terms)}" if base else tagged(terms)

    @_fails_closed
    def on_user(self, text: str) -> Decision:
        """Start a turn: counters and caps reset, receipts stay. One of our own notes starts nothing."""
        if not is_ours(text):
            if self._ledger is not None:
                Journal(self._ledger, self._place).end_run(self.policy, self._record)
            self._start(Turn())
            self._record.add_user(text)
        return self._standing_halt() or Decision(Action.ALLOW, text)

    @_fails_closed
    def on_reply(
        self,
        text: str | None,
        calls: Iterable[ToolCall] | None = None,
        *,
        finish_reason: str | None = None,
        usage: Mapping[str, object] | None = None,
    ) -> Decision:
        """Take a model reply. Its calls may be run only on `allow`."""
        calls = list(calls or ())
        counts = {name: count for name, count in dict(usage or {}).items() if type(count) is int}
        self.usage.update(counts)
        self._note(journal.reply_entry(text or "", calls, finish_reason, counts))
        if halt := self._standing_halt():
            return halt
        self._ending = None
        self._turn.replies += 1
        limits.charge(self._turn, dict(usage or {}), self.policy.agent)
        self._turn.open_calls = [call.id for call in calls]
        if is_cut_off(finish_reason):
            return self._nudge(Stall.CUT_OFF)
        if self._turn.open_calls:
            return self._halt_at_limit() or _ALLOW
        answer = without_reasoning(text or "")
        stall = stall_in(answer, self._record, self.policy, self._tools, after_tools=bool(self._turn.results))
        return self._nudge(stall) if stall else self._conclude(answer)

    @_fails_closed
    def before_tool(self, call: ToolCall) -> Decision:
        decision = self._standing_halt() or self._admit(call)
        if decision.action is Action.ALLOW:
            self._note(journal.call_entry(call))
        return decision

    @_fails_closed
    def after_tool(self, call: ToolCall, result: object, failed: bool | None = None) -> Decision:
        """Put a result on record, also after a halt: the call did run. `failed` overrides our reading of it."""
        if retold := call.id in self._turn.delegated:
            self._turn.delegated.remove(call.id)
        receipt, text = take_result(self._record, call, result, failed, retold, self.policy.delivery, self._offered)
        batch = None
        if call.id in self._turn.open_calls:
            self._turn.open_calls.remove(call.id)
            batch = self._turn.replies
        self._turn.results.append((receipt.index, batch))
        alarm = self._loops.after(receipt, batch)
        if halt := self._standing_halt():
            return halt
        if alarm is None:
            return Decision(Action.ALLOW, text)
        if alarm.stops:
            return self._halt(reports.loop_reason(alarm), code=alarm.code)
        return Decision(Action.WARN, f"{text}\n\n{reports.loop_warning(alarm)}", alarm.code)

    @_fails_closed
    def add_evidence(self, text: str, source: str = "context") -> Decision:
        """Put retrieved context on record that came through no tool."""
        self._record.add_evidence(text, source)
        return self._standing_halt() or Decision(Action.ALLOW, text)

    @_fails_closed
    def adopt(self, call_id: str, receipts: Iterable[Receipt]) -> Decision:
        """Take the receipts of the sub-agent that this call ran. They count as evidence, and its result does not."""
        for receipt in at_least_one(receipts):
            self._record.add_result(receipt.call, receipt.raw, receipt.reported_failed, is_retold(receipt))
        if call_id not in self._turn.delegated:
            self._turn.delegated.append(call_id)
        return self._standing_halt() or _ALLOW

    @_fails_closed
    def halt(self, reason: str, *, code: str = "stopped", outcome: Outcome = Outcome.HALTED) -> Decision:
        """End the turn with a report of what ran. Call it for causes that only the caller sees, such as a deadline."""
        return self._halt(reason, code, outcome)

    def snapshot(self) -> dict[str, Any]:
        """The conversation as JSON-ready data. It holds neither the policy nor the checkers."""
        end = self._ending
        ending = end and {"action": end.action, "text": end.text, "code": end.code, "outcome": end.outcome}
        return snapshots.sealed(
            model=self.policy.model,
            tools=self._tools,
            usage=self.usage,
            events=self._record.events(),
            turn=self._turn.stored(),
            ending=ending,
            journal=vars(self._place),
            **({"offered": self._offered} if self._offered else {}),
        )

    @classmethod
    def restore(
        cls,
        data: Mapping[str, Any] | str | bytes,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
    ) -> Self:
        """Go on from a snapshot, or from its JSON text. Raises `SnapshotError` if it is damaged or too new."""
        snapshot = snapshots.opened(data)
        try:
            restored = cls(policy, model=snapshot["model"], tools=snapshot["tools"], checkers=checkers, ledger=ledger)
            restored._resume(snapshot)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot cannot be restored: {type(error).__name__}: {error}") from error
        return restored

    def _resume(self, snapshot: Mapping[str, Any]) -> None:
        self.usage.update(snapshot["usage"])
        self._offered = list(snapshot.get("offered", ()))
        self._record = Record.replay(snapshot["events"], self.policy.traits)
        self._start(Turn(**snapshot["turn"]))
        self._place = Place(**snapshot["journal"])
        if end := snapshot["ending"]:
            self._ending = Decision(Action(end["action"]), end["text"], end["code"], outcome=Outcome(end["outcome"]))

    def _start(self, turn: Turn, ending: Decision | None = None) -> None:
        self._turn, self._ending = turn, ending
        self._loops = LoopGuard(self.policy.tool_loop_guardrails)
        for index, batch in turn.results:
            self._loops.after(self._record.receipts[index], batch)

    def _note(self, *entries: Entry) -> None:
        if self._ledger is not None:
            Journal(self._ledger, self._place).note(self.policy, self._record, *entries)

    def _recorded(self, decision: Decision, *, repeated: bool) -> Decision:
        """The decision, once the ledger holds it."""
        if self._ledger is None:
            return decision
        self._note(*([] if repeated else journal.decision_entries(decision)))
        try:
            Journal(self._ledger, self._place).write()
        except LedgerError as error:
            if self.policy.profile == "attended":
                warnings.warn(f"The ledger cannot be written: {error}", RuntimeWarning, stacklevel=3)
            elif decision.code != "ledger_error":
                self._ending = None
                decision = self._halt(f"the ledger cannot be written: {error}", "ledger_error", Outcome.ERROR)
                self._note(*journal.decision_entries(decision))
        return decision

    def _halt(self, reason: str, code: str, outcome: Outcome = Outcome.HALTED) -> Decision:
        report = reports.hard_stop(reason, self._record.this_turn())
        return self._end(Decision(Action.HALT, report, code, outcome=outcome))

    def _admit(self, call: ToolCall) -> Decision:
        if alarm := self._loops.before(call):
            return self._halt(reports.loop_reason(alarm), alarm.code)
        if refusal := self._refuse_repeat(call):
            return refusal
        if not delivers(call.name, self.policy.traits(call.name)):
            return _ALLOW
        draft = delivered_text(call)
        verdict = self._judge(draft)
        return self._send_back(Action.REFUSE, draft, verdict) or Decision(Action.ALLOW, verdict=verdict)

    def _refuse_repeat(self, call: ToolCall) -> Decision | None:
        turn = self._turn
        asked = Receipt(call, "", traits=self.policy.traits(call.name))
        if not turn.sent_back_at or not (found := repeat(asked, self._record.this_turn(), turn.sent_back_at)):
            return None
        refusals = turn.repeats.count(key := call_key(call))
        if refusals and not found.certain:
            turn.repeats = [other for other in turn.repeats if other != key]
            return None
        if refusals >= self.policy.tool_loop_guardrails.hard_stop_after.exact_failure:
            return self._halt(f"the model kept repeating a {call.name} call that had succeeded", "repeated_effect")
        turn.repeats.append(key)
        return Decision(Action.REFUSE, reports.repeat_refusal(found), "repeated_effect")

    def _ask_again(self, decision: Decision) -> Decision:
        self._turn.sent_back_at = len(self._record.receipts)
        return decision

    def _end(self, decision: Decision) -> Decision:
        self._ending = ending = self._standing_halt() or decision
        return ending

    def _standing_halt(self) -> Decision | None:
        return self._ending if self._ending and self._ending.action is Action.HALT else None

    def _halt_at_limit(self) -> Decision | None:
        limit = limits.reached(self._turn, self.policy)
        return self._halt(limit.reason, limit.code, limit.outcome) if limit else None

    def _nudge(self, stall: Stall) -> Decision:
        if self._turn.nudges >= self.policy.agent.max_nudges:
            return self._halt(reports.stall_reason(stall), stall.value)
        if halt := self._halt_at_limit():
            return halt
        self._turn.nudges += 1
        return self._ask_again(Decision(Action.NUDGE, reports.nudge(stall), stall.value))

    def _judge(self, draft: str) -> Verdict | None:
        rules = self.policy.verify
        if rules.mode == Mode.OFF:
            return None
        verdict = gate.check(draft, self._record, rules, rejected=tuple(self._turn.rejected), checkers=self._checkers)
        if self._ledger is not None:
            self._note(journal.verdict_entry(draft, self._turn.rejected, verdict))
        return verdict

    def _send_back(self, action: Action, draft: str, verdict: Verdict | None) -> Decision | None:
        """The decision on a draft that may not leave; None if it may."""
        rules = self.policy.verify
        if verdict is None or verdict.ok or rules.mode != Mode.ENFORCE:
            return None
        limit = limits.reached(self._turn, self.policy)
        if limit and limit.code != "max_turns" and len(self._turn.rejected) < rules.max_revisions:
            return self._halt(limit.reason, limit.code, limit.outcome)
        if len(self._turn.rejected) >= rules.max_revisions or limit:
            report = reports.gap(verdict.findings, self._record.this_turn())
            return self._end(Decision(Action.HALT, report, "unverified_claims", verdict, Outcome.REJECTED))
        self._turn.rejected.append(draft)
        return self._ask_again(Decision(action, reports.revision(verdict.findings), "unverified_claims", verdict))

    def _conclude(self, answer: str) -> Decision:
        verdict = self._judge(answer)
        if decision := self._send_back(Action.REVISE, answer, verdict):
            return decision
        unrun = self._unrun_edits()
        admits_failure = verdict is not None and verdict.reports_failure
        if unrun and not (admits_failure or self._turn.asked_to_run or limits.reached(self._turn, self.policy)):
            self._turn.asked_to_run = True
            return self._ask_again(Decision(Action.NUDGE, reports.run_it_first(unrun), "verify_on_stop", verdict))
        self._record.add_answer(answer)
        if verdict is None or self.policy.verify.mode == Mode.SHADOW:
            return self._end(Decision(Action.FINISH, answer, "", verdict, Outcome.DONE))
        # Asking once is harmless when the tools are unknown; holding it against the answer needs a runner in sight.
        has_runner = self._tools or any(is_runner(receipt.call.name) for receipt in self._record.receipts)
        required = self.policy.verify.require
        return self._end(conclusion(answer, verdict, self._record, required, unrun if has_runner else ()))

    def _unrun_edits(self) -> list[str]:
        could_run = self._tools is None or any(is_runner(name) for name in self._tools)
        return unrun_edits(self._record.this_turn()) if self.policy.agent.verify_on_stop and could_run else []
