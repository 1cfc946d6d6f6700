"""What the framework adapters share. Each stands where its host calls the model.

A reply is held there until the harness has decided on it. One that is sent back, and a call that is refused, is shown
to the model alone: it reaches neither the host's history nor its streams.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.core.conversation import Harness
from harness.core.readings import warning_in
from harness.core.reports import NOT_RUN
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.journal import Recorder
from harness.policies import Policy
from harness.transcripts.chat import Message, result_message
from harness.transcripts.messages import calls_of


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    outcome: Outcome | None
    """None if no answer was judged: the run is paused, or a tool's result ended it."""
    text: str
    """The answer, or the report that stands in its place."""
    code: str
    verdict: Verdict | None
    receipts: Sequence[Receipt]


class NoAnswer(Exception):
    """The run was stopped, and its report does not fit the type of output that the caller asked for."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending

    def __str__(self) -> str:
        return self.ending.text


@dataclass(frozen=True)
class Setup:
    policy: Policy | None
    checkers: Sequence[Checker]
    ledger: Recorder | None

    def __post_init__(self) -> None:
        # Bad arguments should raise where they were written, not in the first run.
        self.start(())

    def start(self, history: Iterable[object]) -> Harness:
        return Harness(self.policy, messages=history, checkers=self.checkers, ledger=self.ledger)

    def restore(self, snapshot: str) -> Harness:
        return Harness.restore(snapshot, self.policy, checkers=self.checkers, ledger=self.ledger)


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[ToolCall] = ()
    finish_reason: str | None = None
    usage: Mapping[str, object] | None = None
    is_output: bool = False
    """The text is a structured answer, which ends the run even if calls come with it."""
    evidence: Sequence[tuple[str, str]] = ()
    """The name and result of each tool that the provider ran itself."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """By id, what is wrong with each call that the host cannot run."""
    misfits: Mapping[str, str] = field(default_factory=dict)
    """The same for each call that carries a structured answer. That is no work that failed, so it leaves no receipt."""


@dataclass(frozen=True)
class Review:
    """What becomes of a reply that did not halt the turn."""

    held: bool
    """The host must not see the reply: ask the model again."""
    results: Mapping[str, str]
    """By id, what the model is told in place of each call that does not run."""
    note: str = ""
    """To follow a held reply as a user message."""


@dataclass
class Guard:
    harness: Harness
    waiting: dict[str, ToolCall] = field(default_factory=dict)
    """The calls that were let through and have no result yet."""
    warnings: dict[str, str] = field(default_factory=dict)
    """By call id, the note that the model is to see after the result."""
    last: Decision | None = None
    """The decision that ended the turn."""

    @property
    def report(self) -> str | None:
        """What stands in place of the answer, once the turn is halted."""
        return self.last.text if self.last and self.last.action is Action.HALT else None

    @property
    def ending(self) -> Ending:
        last = self.last or Decision(Action.ALLOW)
        return Ending(last.outcome, last.text, last.code, last.verdict, self.harness.receipts)

    def take_user(self, texts: Iterable[str]) -> None:
        self._obey(self.harness.on_user("\n\n".join(texts)))

    def take_result(self, call_id: str, result: object, failed: bool, handed: Sequence[Receipt] = ()) -> None:
        """Passes over a result that was taken before. One that the host does not call `failed` may still read so."""
        if (call := self.waiting.pop(call_id, None)) is None:
            return
        if handed:
            self._obey(self.harness.adopt(call_id, handed))
        decision = self._obey(self.harness.after_tool(call, result_message(call_id, result)["content"], failed or None))
        self.warnings.pop(call_id, None)
        if warning := warning_in(decision):
            self.warnings[call_id] = warning

    def review(self, reply: Reply) -> Review:
        self.last = None
        self.waiting.clear()
        for source, text in reply.evidence:
            self.harness.add_evidence(text, source)
        calls = () if reply.is_output else reply.calls
        decision = self.harness.on_reply(reply.text, calls, finish_reason=reply.finish_reason, usage=reply.usage)
        if self._obey(decision).action not in (Action.ALLOW, Action.FINISH):
            return Review(True, {call.id: NOT_RUN for call in reply.calls}, decision.text)
        results = dict(reply.misfits)
        for call in (call for call in reply.calls if call.id not in reply.misfits):
            if (admission := self._obey(self.harness.before_tool(call))).action is not Action.ALLOW:
                results[call.id] = admission.text
                continue
            self.waiting[call.id] = call
            if call.id in reply.unusable:
                results[call.id] = reply.unusable[call.id]
                self.take_result(call.id, results[call.id], failed=True)
        if self.report is not None:
            self.waiting.clear()
        return Review(decision.action is Action.ALLOW and not self.waiting, results)

    def reworded(self, reply: Reply) -> str | None:
        """The text to deliver, if it is not the reply's own: an answer may have gained a blocker or a mark."""
        return self.last.text if self.last and not reply.is_output and self.last.text != reply.text else None

    def _obey(self, decision: Decision) -> Decision:
        if decision.outcome is not None:
            self.last = decision
        return decision


def begin(setup: Setup, messages: Sequence[Message], model: str | None) -> Guard:
    """The guard of a run that opens with these messages.

    User messages at their end start a turn. Results at their end are what a paused run was
    waiting for: they are left `waiting`, for the adapter to hand in.
    """
    asked = _start_of_last(messages, ("user", "system"))
    answered = _start_of_last(messages[:asked], ("tool",))
    texts = [message["content"] for message in messages[asked:] if message["role"] == "user"]
    prompts = [message for message in messages[asked:] if message["role"] != "user"]
    guard = Guard(setup.start([*messages[: asked if texts else answered], *prompts]))
    guard.harness.configure(model=model)
    if texts:
        guard.take_user(texts)
    else:
        made = {call.id: call for message in messages[:answered] for call in calls_of(message)}
        ids = [message["tool_call_id"] for message in messages[answered:asked]]
        guard.waiting = {id_: made.get(id_) or ToolCall(id_, "tool") for id_ in ids}
    return guard


def _start_of_last(messages: Sequence[Message], roles: Sequence[str]) -> int:
    start = len(messages)
    while start and messages[start - 1]["role"] in roles:
        start -= 1
    return start
