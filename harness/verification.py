"""The gate on its own, for a conversation that is already over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from harness.guards import gate
from harness.guards.answers import delivered_text, without_reasoning
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts import delivers
from harness.policies import Policy
from harness.transcripts import TranscriptError, read_history
from harness.transcripts.chat import Message, as_chat
from harness.transcripts.history import is_ours
from harness.transcripts.messages import calls_of


def verify(messages: Iterable[object], policy: Policy | None = None, *, checkers: Sequence[Checker] = ()) -> Verdict:
    """Judge the last message against the tool results before it, whatever the policy's `verify.mode`.

    Raises `TranscriptError` when a message cannot be read or the last one is no answer.
    """
    policy = policy or Policy()
    before, answer = _split(messages, policy)
    history = read_history(before, policy)
    return gate.check(answer, history.record, policy.verify, rejected=history.rejected, checkers=checkers)


def answer_of(messages: Iterable[object], policy: Policy | None = None) -> str:
    """The text that `verify` judges, and that the offsets of its claims index."""
    return _split(messages, policy or Policy())[1]


def _split(messages: Iterable[object], policy: Policy) -> tuple[list[Message], str]:
    if isinstance(messages, str | bytes | Mapping):
        raise TranscriptError(f"expected a list of messages, found {type(messages).__name__}")
    items = list(messages)
    conversation = list(as_chat(items))
    # A run that withheld its answer ends with our report, and the answer to judge is the one before it.
    if len(conversation) > 1 and is_ours(conversation[-1]["content"]):
        conversation.pop()
    if not conversation:
        raise TranscriptError("there are no messages")
    try:
        return conversation[:-1], _answer(conversation[-1], policy)
    except TranscriptError as error:
        raise TranscriptError(f"message {len(items)}: {error}") from None


def _answer(message: Message, policy: Policy) -> str:
    if (role := message["role"]) != "assistant":
        raise TranscriptError(f"the last message must be the assistant's answer, but it is a {role} message")
    text, calls = message["content"], calls_of(message)
    if delivering := [call for call in calls if delivers(call.name, policy.traits(call.name))]:
        return "\n\n".join(delivered_text(call) for call in delivering)
    if calls and not text.strip():
        raise TranscriptError("the last message must be the assistant's answer, but it only calls tools")
    # Blank lines stand in for the reasoning, so that offsets still point into the message.
    return without_reasoning(text).rjust(len(text), "\n")
