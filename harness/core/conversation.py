"""The hooks of one conversation. A loop or an adapter calls them and obeys; `referee` decides.

on_user -> on_reply -+- allow -> (before_tool -> after_tool) for each call -> on_reply
                     +- nudge, revise -> on_reply
                     +- finish
any hook -> halt, which holds until the next on_user
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from harness import journal
from harness.core import snapshots
from harness.core.conclusion import Check
from harness.core.handover import at_least_one, take_over
from harness.core.judging import Judge
from harness.core.referee import ALLOW, Referee
from harness.core.snapshots import SnapshotError
from harness.core.stalls import names_of
from harness.core.turn import Turn
from harness.decisions import Action, Decision, Outcome
from harness.guards.delivery.desk import take_result
from harness.guards.delivery.forms import tools_needed
from harness.guards.delivery.reading import ReadingTool
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import tagged
from harness.journal import Journal, Place
from harness.outbox import Recorder
from harness.policies import Policy
from harness.policies.contract import contract
from harness.redaction import redact
from harness.transcripts.history import is_ours, read_history
from harness.transcripts.messages import TranscriptError

if TYPE_CHECKING:
    from harness.models import ModelLike

Create = TypeVar("Create", bound=Callable[..., Any])


class Harness:
    """Guards one conversation. Call its hooks from one thread at a time.

    `model` picks that model's rules, and `messages` is the history so far. `tools` holds the tools that the model
    can call, as names, schemas or functions; None means that they are not known. Given a `ledger`, each hook
    returns only once its part is on record, or in a file that waits for a busy ledger. `reviewer` takes the place
    of the one that the policy names. The three ids label the runs in the ledger and in traces. `check` is called once
    an answer may leave: False, or any text, ends the turn as `blocked`.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        model: str | None = None,
        messages: Iterable[object] | None = None,
        tools: Iterable[object] | None = None,
        checkers: Sequence[Checker] = (),
        check: Check | None = None,
        ledger: Recorder | None = None,
        reviewer: ModelLike | None = None,
        user_id: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> None:
        if not isinstance(policy, Policy | None):
            raise TypeError(f"policy must be a Policy, not {type(policy).__name__}: write Harness(load_policy(...))")
        if ledger is not None and not hasattr(ledger, "append"):
            raise TypeError(f"ledger must be a Ledger, not {type(ledger).__name__}: write ledger=Ledger(path)")
        policy = (policy or Policy()).for_model(model)
        try:
            history = read_history(messages or (), policy)
        except TranscriptError:
            if not policy.watches_only:
                raise
            history = read_history((), policy)
        self._offered: list[str] = []
        self._wrapper: Callable[[Any], Any] | None = None
        self._ending: Decision | None = None
        self._referee = Referee(policy, history.record, Judge(checkers, reviewer), Journal(ledger, Place()), check)
        sent_back_at = len(history.record.receipts) if history.rejected else 0
        self._referee.start(Turn(rejected=history.rejected, sent_back_at=sent_back_at))
        self.configure(tools=tools, user_id=user_id, session_id=session_id, trace_id=trace_id)

    @property
    def policy(self) -> Policy:
        return self._referee.policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._referee.policy = policy

    @property
    def watches_only(self) -> bool:
        """Under the `shadow` profile every hook lets its input pass, and none raises or waits for the ledger."""
        return self.policy.watches_only

    @property
    def ending(self) -> Decision | None:
        """The decision that ended the turn; None while it goes on."""
        return self._ending

    @property
    def outcome(self) -> Outcome | None:
        return self._ending.outcome if self._ending else None

    @property
    def text(self) -> str:
        """The ending for whoever asked; empty while the turn goes on."""
        return self._ending.text if self._ending else ""

    @property
    def report(self) -> str:
        """The ending for the operator, with real commands, results and errors."""
        return self._ending.report if self._ending else ""

    @property
    def verdict(self) -> Verdict | None:
        """On the answer that ended the turn; None while it goes on, or if it ended without one."""
        return self._ending.verdict if self._ending else None

    @property
    def would(self) -> Sequence[Decision]:
        """What the guards that only watch would have done in this turn."""
        return tuple(self._referee.would)

    @property
    def run_id(self) -> str:
        """The id of this turn, as the ledger and traces have it."""
        return self._referee.journal.run

    @property
    def receipts(self) -> Sequence[Receipt]:
        return tuple(self.record.receipts)

    @property
    def usage(self) -> Counter[str]:
        """The sums of the token counts given to `on_reply`, and of the reviewer's."""
        return self._referee.usage

    @property
    def record(self) -> Record:
        """For adapters. What is added to it directly passes no guard and counts against no cap."""
        return self._referee.record

    @property
    def tools(self) -> list[str] | None:
        return self._referee.tools

    @property
    def open_calls(self) -> Sequence[str]:
        """The ids in the last reply that have no result yet."""
        return tuple(self._referee.turn.open_calls)

    def configure(
        self,
        *,
        model: str | None = None,
        tools: Iterable[object] | None = None,
        user_id: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
        own_model: ModelLike | None = None,
    ) -> None:
        """Give what a caller learns only from a request. `own_model` is asked where the reviewer is `same`."""
        referee = self._referee
        referee.judge.own_model = own_model or referee.judge.own_model
        if model and model != self.policy.model:
            referee.policy = self.policy.for_model(model)
            self.record.traits = self.policy.traits
            referee.start(referee.turn)
        if tools is not None:
            referee.tools = names_of(tools)
        self._referee.journal.label(user=user_id, session=session_id, trace=trace_id)

    def reading_tools(self) -> list[ReadingTool]:
        """Tools to offer the model beside your own. Until they are taken, `after_tool` gives every result whole."""
        # A wrapped loop sends its own text of each result, not ours.
        is_pointless = self.tools == [] or self._wrapper or self.watches_only
        self._offered = [] if is_pointless else tools_needed(self.policy.delivery)
        return [ReadingTool(name, lambda: self.record.receipts) for name in self._offered]

    def wrap(self, create: Create) -> Create:
        """Guard a hand-written loop: use the result in place of the client's function that calls the model."""
        from harness.adapters.wrap import Wrapper

        self._wrapper, self._offered = self._wrapper or Wrapper(self), []
        return cast(Create, self._wrapper(create))

    def system_prompt(self, base: str = "") -> str:
        """`base` and the contract: the same bytes on every call, also when it is given its own output."""
        self.record.add_prompt(base)
        terms = contract(self.policy)
        if not terms or tagged(terms) in base:
            return base
        return f"{base}\n\n{tagged(terms)}" if base else tagged(terms)

    def on_user(self, text: str) -> Decision:
        """Start a turn: counters and caps reset, receipts stay. One of our own notes starts nothing."""

        def start() -> Decision:
            if not is_ours(text):
                self._referee.journal.end_run(self.policy, self.record)
                self._referee.trace.close()
                self._ending, self._referee.would = None, []
                self._referee.start(Turn())
                self.record.add_user(text)
                self._referee.open_trace()
            return Decision(Action.ALLOW, text)

        return self._hook("on_user", start, lambda: Decision(Action.ALLOW, text))

    def on_reply(
        self,
        text: str | None,
        calls: Iterable[ToolCall] | None = None,
        *,
        finish_reason: str | None = None,
        usage: Mapping[str, object] | None = None,
        final: bool = False,
        held: bool = True,
        beside: str = "",
    ) -> Decision:
        """Take a model reply. Its calls may be run only on `allow`.

        A `final` reply cannot be sent back, so it ends the turn. With `held=False`, the text beside its calls has
        been shown already, and is not judged. `beside` is prose that came with a structured answer.
        """
        said, asked = text or "", list[ToolCall]()

        def take() -> Decision:
            asked.extend(calls or ())
            spent = dict(usage or {})
            counts = self._referee.count(spent)
            self._referee.note(journal.reply_entry(said, asked, finish_reason, counts))
            if halt := self._standing_halt():
                return halt
            self._ending = None
            self._referee.open_trace()
            decision = self._referee.on_reply(said, asked, finish_reason, spent, final=final, held=held, beside=beside)
            return replace(decision, text=said) if self.watches_only else decision

        def untouched() -> Decision:
            return Decision(Action.ALLOW, said) if asked else Decision(Action.FINISH, said, outcome=Outcome.DONE)

        return self._hook("on_reply", take, untouched)

    def before_tool(self, call: ToolCall) -> Decision:
        def admit() -> Decision:
            if halt := self._standing_halt():
                return halt
            self._referee.open_trace()
            if (decision := self._referee.before_tool(call)).action is Action.ALLOW:
                self._referee.trace.call(call)
                self._referee.note(journal.call_entry(call))
            return decision

        return self._hook("before_tool", admit)

    def after_tool(self, call: ToolCall, result: object, failed: bool | None = None) -> Decision:
        """Put a result on record, also after a halt: the call did run. `failed` overrides our reading of it."""

        def untouched() -> Decision:
            with suppress(Exception):
                return Decision(Action.ALLOW, as_text(result))
            return ALLOW

        def take() -> Decision:
            if retold := call.id in (delegated := self._referee.turn.delegated):
                delegated.remove(call.id)
            receipt, text = take_result(self.record, call, result, failed, retold, self.policy.delivery, self._offered)
            self._referee.open_trace()
            self._referee.trace.result(receipt)
            decision = self._referee.after_tool(receipt, text)
            return untouched() if self.watches_only else decision

        return self._hook("after_tool", take, untouched)

    def add_evidence(self, text: str, source: str = "context") -> Decision:
        """Put retrieved context on record that came through no tool."""

        def add() -> Decision:
            self.record.add_evidence(text, source)
            return Decision(Action.ALLOW, text)

        return self._hook("add_evidence", add, lambda: Decision(Action.ALLOW, text))

    def adopt(self, call_id: str, receipts: Iterable[Receipt]) -> Decision:
        """Take the receipts of the sub-agent that this call ran. They count as evidence, and its result does not."""

        def add() -> Decision:
            take_over(self.record, at_least_one(receipts))
            if call_id not in (delegated := self._referee.turn.delegated):
                delegated.append(call_id)
            return ALLOW

        return self._hook("adopt", add)

    def halt(self, reason: str, *, code: str = "stopped", outcome: Outcome = Outcome.HALTED) -> Decision:
        """End the turn with a report of what ran. Call it for causes that only the caller sees, such as a deadline."""
        bare = Decision(Action.HALT, reason, code, outcome=outcome)
        if self._ending is None:
            self._referee.open_trace()
        return self._hook("halt", lambda: self._referee.halt(reason, code, outcome), lambda: bare)

    def snapshot(self, *, events: bool = True) -> dict[str, Any]:
        """The conversation as JSON-ready data. It holds neither the policy nor the checkers.

        An adapter that keeps the record itself leaves out its `events`, and gives `restore` the `record`.
        """
        return snapshots.taken(self._referee, self._ending, self._offered, events=events)

    @classmethod
    def restore(
        cls,
        data: Mapping[str, Any] | str | bytes,
        policy: Policy | None = None,
        *,
        checkers: Sequence[Checker] = (),
        ledger: Recorder | None = None,
        reviewer: ModelLike | None = None,
        record: Record | None = None,
    ) -> Self:
        """Go on from a snapshot, or from its JSON text. Raises `SnapshotError` if it is damaged or too new."""
        snapshot = snapshots.opened(data)
        try:
            model, tools = snapshot["model"], snapshot["tools"]
            restored = cls(policy, model=model, tools=tools, checkers=checkers, ledger=ledger, reviewer=reviewer)
            snapshots.resume(restored._referee, snapshot, ledger, record)
            restored._offered = list(snapshot.get("offered", ()))
            if snapshot["ending"]:
                restored._end(snapshots.restored_ending(snapshot["ending"]))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot cannot be restored: {type(error).__name__}: {error}") from error
        return restored

    def _hook(
        self, name: str, work: Callable[[], Decision], passed: Callable[[], Decision] = lambda: ALLOW
    ) -> Decision:
        """Do a hook's work, and record its decision. A fault ends the turn; in shadow, the hook gives `passed`."""
        before = self._ending
        try:
            decision = work()
        except Exception as error:
            # No list of receipts here: reading them may be the very thing that failed.
            report = redact(f"Stopped with no answer: a check failed in {name}: {type(error).__name__}: {error}")
            decision = Decision(Action.HALT, report, "guard_error", outcome=Outcome.ERROR)
            if not self._referee.holds_replies:
                with suppress(Exception):
                    self._referee.foresee(decision)
                decision = passed()
        decision = self._standing_halt() or (self._end(decision) if decision.outcome else decision)
        if stop := self._referee.keep(decision, repeated=decision is before):
            self._referee.keep(decision := self._end(stop), wait=False)
        if decision is not before:
            self._referee.trace.decision(decision)
        return decision

    def _end(self, decision: Decision) -> Decision:
        """Whoever asked may be a customer, and so gets no result or error of a tool's."""
        if self.policy.profile == "unattended":
            decision = replace(decision, text=decision.report)
        elif decision.action is Action.HALT:
            decision = replace(decision, text=self.policy.verify.withheld_text)
        self._ending = decision
        return decision

    def _standing_halt(self) -> Decision | None:
        return self._ending if self._ending and self._ending.action is Action.HALT else None
