"""What every adapter runs on. An adapter only translates between its host's messages and these types.

A reply is held until the harness has decided on it. One that is sent back, and a call that is refused, is shown to
the model alone: it reaches neither the host's history nor its streams. Every method may block, so an async host calls
it through `off_loop`.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from harness.core import earlier
from harness.core.conversation import Harness
from harness.core.reports import NOT_RUN
from harness.decisions import Action, Decision, Outcome
from harness.guards import citations
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import OPEN
from harness.guards.turn.answers import without_reasoning
from harness.outbox import Recorder
from harness.policies import Policy
from harness.transcripts.chat import Message
from harness.transcripts.messages import calls_of, take_call

ID_NAMES = ("user_id", "session_id", "trace_id")
PICTURE = "[image]"
"""The `output` of a reply that is a picture without words, and so is not empty."""
MAX_PAUSES = 10
"""How often an adapter sends a paused reply back to be continued, where its host would not judge it whole."""


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    outcome: Outcome | None
    """None if no answer was judged: the run is paused, or a tool's result ended it."""
    text: str
    """For whoever asked: the answer, or what stands in its place."""
    code: str
    verdict: Verdict | None
    receipts: Sequence[Receipt] = field(repr=False)
    report: str = field(default="", repr=False)
    """For the operator: the same with the real commands, results and errors."""
    run_id: str = ""
    would: Sequence[Decision] = field(default=(), repr=False)
    """What the guards that only watch would have done."""


class NoAnswer(Exception):
    """The run was stopped, and words in place of its answer do not fit the output type that the caller asked for."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending

    def __str__(self) -> str:
        return self.ending.text


@dataclass(frozen=True)
class Setup:
    policy: Policy | None
    checkers: Sequence[Checker] = ()
    ledger: Recorder | None = None
    reviewer: Any = None

    def __post_init__(self) -> None:
        # Bad arguments should raise where they were written, not in the first run.
        self.start()

    @property
    def watches_only(self) -> bool:
        return bool(self.policy and self.policy.watches_only)

    def start(self, history: Iterable[object] = ()) -> Harness:
        return Harness(
            self.policy, messages=history, checkers=self.checkers, ledger=self.ledger, reviewer=self.reviewer
        )

    def restore(self, snapshot: Mapping[str, Any] | str | bytes, record: Record | None = None) -> Harness:
        return Harness.restore(
            snapshot, self.policy, checkers=self.checkers, ledger=self.ledger, reviewer=self.reviewer, record=record
        )


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[ToolCall] = ()
    finish_reason: str | None = None
    usage: Mapping[str, object] | None = None
    hosted: Sequence[Message] = ()
    """The calls that the provider runs itself, their results, and the passages that the reply cites."""
    output: str | None = None
    """A structured answer that ends the run though calls come with it. The text then only stands beside it."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """By id, what is wrong with each call that the host cannot run."""
    misfits: Mapping[str, str] = field(default_factory=dict)
    """The same for each call that carries a structured answer. That is no work that failed, so it leaves no receipt."""


@dataclass(frozen=True)
class Review:
    """What becomes of a reply. It counts only if the guard has no `halt`."""

    held: bool
    """The host must not see the reply: ask the model again."""
    refused: Sequence[tuple[ToolCall, str]] = ()
    """Each call that does not run, with what the model is told in place of its result."""
    note: str = ""
    """To follow a held reply as a user message."""
    text: str | None = None
    """To deliver in place of the reply's text, which has gained a mark or lost its citations."""
    output: str | None = None
    """The same for its structured answer."""

    @property
    def results(self) -> dict[str, str]:
        return {call.id: text for call, text in self.refused}


@dataclass
class Guard:
    harness: Harness
    waiting: dict[str, ToolCall] = field(default_factory=dict)
    """The calls that were let through and have no result yet."""
    warnings: dict[str, str] = field(default_factory=dict)
    """By call id, the note that the model is to see after the result."""
    _hosted: list[ToolCall] = field(default_factory=list)
    """The provider's own calls that a paused reply left open."""

    @property
    def halt(self) -> Decision | None:
        """The decision that stopped the turn. It stands until the user speaks."""
        ending = self.harness.ending
        return ending if ending and ending.action is Action.HALT else None

    @property
    def ending(self) -> Ending:
        h = self.harness
        code = h.ending.code if h.ending else ""
        return Ending(h.outcome, h.text, code, h.verdict, h.receipts, h.report, h.run_id, h.would)

    def label(self, *sources: Mapping[str, Any] | None) -> None:
        """Take the ids of the run from the host's own settings. A later source wins."""
        ids = {name: source[name] for source in sources if source for name in ID_NAMES if source.get(name)}
        self.harness.configure(**ids)

    def contract(self, prompt: str) -> str:
        """What must be added to this system prompt."""
        return self.harness.system_prompt(prompt).removeprefix(prompt).strip()

    def take_user(self, texts: Iterable[str]) -> None:
        self.waiting.clear()
        self.harness.on_user("\n\n".join(texts))

    def take_messages(self, messages: Sequence[Message]) -> None:
        """Take messages that passed no hook. The last user messages among them start a turn."""
        end = start = max((n + 1 for n, message in enumerate(messages) if message["role"] == "user"), default=0)
        while start and messages[start - 1]["role"] in ("user", "system"):
            start -= 1
        opening = messages[start:end]
        self.remember([*messages[:start], *(message for message in opening if message["role"] == "system")])
        if opening:
            self.take_user(message["content"] for message in opening if message["role"] == "user")
        self.remember(messages[end:])

    def begin(self, messages: Sequence[Message]) -> None:
        """Take a run's history. Results at its end are what a paused run awaited, and are left `waiting`."""
        end = len(messages)
        while end and messages[end - 1]["role"] == "tool":
            end -= 1
        self.take_messages(messages[:end])
        made = {call.id: call for message in messages[:end] for call in calls_of(message)}
        ids = [message["tool_call_id"] for message in messages[end:]]
        self.waiting = {id_: made.get(id_) or ToolCall(id_, "tool") for id_ in ids}

    def remember(self, messages: Sequence[Message]) -> None:
        """Put on record what happened out of our sight. It counts against no cap."""
        earlier.remember(self.harness, messages)

    def take_context(self, request: Sequence[Message]) -> None:
        """Put on record the text that the application has added to a request, such as retrieved passages."""
        earlier.take_context(self.harness.record, request)

    def admit(self, call: ToolCall) -> Decision:
        decision = self.harness.before_tool(call)
        if decision.action is Action.ALLOW:
            self.waiting[call.id] = call
        return decision

    def take_result(
        self, call: ToolCall, result: object, failed: bool = False, handed: Sequence[Receipt] | None = None
    ) -> str:
        """Returns the loop warning, if there is one. A result that the host does not call `failed` may still read so.

        With `handed` receipts, even none, the result is a sub-agent's report, which is no evidence.
        """
        self.waiting.pop(call.id, None)
        self.warnings.pop(call.id, None)
        if handed is not None:
            self.harness.adopt(call.id, handed)
        decision = self.harness.after_tool(call, result, failed or None)
        if decision.action is Action.WARN:
            self.warnings[call.id] = OPEN + decision.text.rpartition(OPEN)[2]
        return self.warnings.get(call.id, "")

    def take_late_result(self, notice: str, handed: Sequence[Receipt] | None = None) -> None:
        """Take the result of a background task, which comes in the user's place."""
        if self.halt:
            # The host starts the model again, and only a new turn lifts a halt.
            self.harness.on_user("")
        self.take_result(ToolCall(f"background-{len(self.harness.receipts)}", "background_task"), notice, False, handed)

    def review(self, reply: Reply, *, final: bool = False) -> Review:
        """Judge a reply, and admit its calls together. A `final` one cannot be sent back."""
        self.waiting.clear()
        self._take_hosted(reply.hosted)
        if reply.output is None:
            answer, calls, beside = reply.text, reply.calls, ""
        else:
            answer, calls, beside = reply.output, (), reply.text
        decision = self.harness.on_reply(
            answer, calls, finish_reason=reply.finish_reason, usage=reply.usage, final=final, beside=beside
        )
        if decision.action not in (Action.ALLOW, Action.FINISH):
            return Review(True, [(call, NOT_RUN) for call in reply.calls], decision.text)
        refused = [(call, text) for call in reply.calls if (text := self._objection(call, reply))]
        if self.halt:
            self.waiting.clear()
            return Review(True, [(call, NOT_RUN) for call in reply.calls])
        if decision.action is Action.ALLOW:
            return Review(0 < len(refused) == len(calls), refused, text=_if_other(decision.text, answer))
        if reply.output is None:
            return Review(False, refused, text=_if_other(decision.text, answer))
        shown = citations.read(beside).text
        return Review(False, refused, text=_if_other(shown, beside), output=_if_other(decision.text, answer))

    def _objection(self, call: ToolCall, reply: Reply) -> str:
        if call.id in reply.misfits:
            return reply.misfits[call.id]
        if (admission := self.admit(call)).action is not Action.ALLOW:
            return admission.text
        if problem := reply.unusable.get(call.id, ""):
            self.take_result(call, problem, failed=True)
        return problem

    def _take_hosted(self, messages: Sequence[Message]) -> None:
        for message in messages:
            self._hosted += calls_of(message)
            if message["role"] != "tool":
                continue
            if call := take_call(self._hosted, message):
                self.harness.after_tool(call, message["content"], message.get("is_error"))
            elif message["content"] and "is_error" not in message:
                self.harness.add_evidence(message["content"], message.get("name") or "tool")


def _if_other(text: str, own: str) -> str | None:
    return None if text.strip() in (own.strip(), without_reasoning(own).strip()) else text


def completion(reply: Reply) -> dict[str, Any]:
    """A reply of the host's own model, in the form that the reviewer's reader takes."""
    choice = {"message": {"role": "assistant", "content": reply.text}, "finish_reason": reply.finish_reason}
    return {"choices": [choice], "usage": reply.usage}


@contextmanager
def watching() -> Iterator[None]:
    """Around an adapter's own work under `shadow`, where no fault of ours may reach the caller."""
    try:
        yield
    except Exception as error:
        logging.getLogger("harness").warning("A step was not watched: %s: %s", type(error).__name__, error)
