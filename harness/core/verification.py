"""The gate on its own, for a conversation that is already over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import TYPE_CHECKING

from harness.guards import gate
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts.receipt import Receipt
from harness.guards.turn.answers import without_reasoning
from harness.guards.turn.problems import reports_failure
from harness.guards.turn.sending import sent_text
from harness.policies import Policy
from harness.transcripts.chat import Message
from harness.transcripts.history import History, is_ours
from harness.transcripts.messages import TranscriptError, calls_of
from harness.transcripts.sequence import LINE, as_chat

if TYPE_CHECKING:
    from harness.transcripts.formats import Conversation

RECENT_MESSAGES = 250
SECOND_LOOKS = 50


@dataclass(frozen=True)
class Answer:
    position: int
    """Its index in the conversation's messages."""
    line: int | None
    """Its line in a file of one record a line."""
    model: str | None
    text: str
    """What was judged, and what the offsets of the claims index."""
    verdict: Verdict
    receipts: tuple[Receipt, ...]
    """The results since the answer before it. A claim may also rest on an earlier one."""
    in_doubt: bool
    """It was rejected against the recent part of a long conversation only."""


def verify(messages: Iterable[object], policy: Policy | None = None, *, checkers: Sequence[Checker] = ()) -> Verdict:
    """Judge the last message against the tool results before it, whatever the policy's `verify.mode`.

    Raises `TranscriptError` when a message cannot be read or the last one is no answer.
    """
    policy = policy or Policy()
    before, answer = _split(messages, policy)
    history = History(policy)
    history.extend(before)
    verdict = gate.check(answer, history.record, policy.verify, rejected=history.rejected, checkers=checkers)
    return replace(verdict, reports_failure=reports_failure(answer, history.record))


def answer_of(messages: Iterable[object], policy: Policy | None = None) -> str:
    """The text that `verify` judges, and that the offsets of its claims index."""
    return _split(messages, policy or Policy())[1]


def answers(conversation: Conversation, policy: Policy) -> Iterator[Answer]:
    """Every answer in order, each judged under its model's rules against what stood before it."""
    policy = policy.for_model(conversation.model)
    return _judged(conversation.messages, policy, _answer_texts(conversation.messages, policy))


def last_answer(conversation: Conversation, policy: Policy) -> Answer:
    """Raises `TranscriptError` if there is none, or if a plain list of messages does not end with it."""
    policy, messages = policy.for_model(conversation.model), conversation.messages
    if conversation.must_end_with_answer:
        before, text = _split(messages, policy)
        return next(_judged(messages, policy, {len(before): text}))
    texts = _answer_texts(messages, policy)
    if not texts:
        raise TranscriptError("it holds no answer: the assistant never ended a turn with text")
    return next(_judged(messages, policy, dict([texts.popitem()])))


def _judged(messages: Sequence[Message], policy: Policy, texts: Mapping[int, str]) -> Iterator[Answer]:
    """The gate's time grows with the record, so judging every answer against all of it would be quadratic.

    Far into a conversation an answer is judged against the recent part. The whole is kept for the last answer, and
    for a second look at a fixed number of rejections.
    """
    whole = recent = History(policy)
    start = previous = reported = 0
    last, second_looks = max(texts, default=0), SECOND_LOOKS
    for position, text in texts.items():
        for history in {whole, recent}:
            history.extend(messages[previous:position])
        if previous - start > 2 * RECENT_MESSAGES:
            start = previous - RECENT_MESSAGES
            recent = _recent_history(whole, messages[start:position], policy)
        own = policy.for_model(messages[position].get("model"))
        record = whole.record if position == last else recent.record
        verdict = gate.check(text, record, own.verify, rejected=whole.rejected)
        if not verdict.ok and record is not whole.record and second_looks:
            record, second_looks = whole.record, second_looks - 1
            verdict = gate.check(text, record, own.verify, rejected=whole.rejected)
        verdict = replace(verdict, reports_failure=reports_failure(text, record))
        new = len(whole.record.receipts) - reported
        receipts = tuple(record.receipts[-new:] if new else ())
        in_doubt = not verdict.ok and record is not whole.record
        yield Answer(position, messages[position].get(LINE), own.model, text, verdict, receipts, in_doubt)
        previous, reported = position, reported + new


def _recent_history(whole: History, messages: Sequence[Message], policy: Policy) -> History:
    recent = History(policy)
    for prompt in whole.record.prompts:
        recent.record.add_prompt(prompt)
    if not any(message["role"] == "user" for message in messages):
        for request in whole.record.user_texts[-1:]:
            recent.record.add_user(request)
    # A result that was cut off from its call would no longer show that it is the agent's own echo.
    recent.extend(dropwhile(lambda message: message["role"] == "tool", messages))
    return recent


def _answer_texts(messages: Sequence[Message], policy: Policy) -> dict[int, str]:
    """By position. Text beside a call is narration, which the gate does not see in a live conversation either."""
    texts = {}
    for position, message in enumerate(messages):
        if message["role"] == "assistant":
            text = _delivered(message, policy) if message.get("tool_calls") else _spoken(message)
            if text and text.strip() and not is_ours(text):
                texts[position] = text
    return texts


def _split(messages: Iterable[object], policy: Policy) -> tuple[list[Message], str]:
    if isinstance(messages, str | bytes | Mapping):
        raise TranscriptError(f"expected a list of messages, found {type(messages).__name__}")
    items = list(messages)
    conversation = as_chat(items)
    # A run that withheld its answer ends with our report, and the answer to judge is the one before it.
    if len(conversation) > 1 and is_ours(conversation[-1]["content"]):
        conversation.pop()
    if not conversation:
        raise TranscriptError("there are no messages")
    *before, last = conversation
    place = f"line {last[LINE]}" if LINE in last else f"message {len(items)}"
    refusal = f"{place}: the last message must be the assistant's answer, but it"
    if last["role"] != "assistant":
        raise TranscriptError(f"{refusal} is a {last['role']} message")
    if (delivered := _delivered(last, policy)) is not None:
        return before, delivered
    if last.get("tool_calls") and not last["content"].strip():
        raise TranscriptError(f"{refusal} only calls tools")
    return before, _spoken(last)


def _delivered(message: Message, policy: Policy) -> str | None:
    texts = [text for call in calls_of(message) if (text := sent_text(call, policy.traits(call.name))) is not None]
    return "\n\n".join(texts) if texts else None


def _spoken(message: Message) -> str:
    # Blank lines stand in for the reasoning, so that offsets still point into the message.
    return without_reasoning(message["content"]).rjust(len(message["content"]), "\n")
