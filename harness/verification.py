"""The gate on its own, for a conversation that is already over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from harness.guards import gate
from harness.guards.answers import delivered_text, without_reasoning
from harness.guards.gate.verdict import Checker, Verdict
from harness.guards.receipts import delivers
from harness.policies import Policy
from harness.transcripts import TranscriptError, read_history
from harness.transcripts.history import is_ours
from harness.transcripts.messages import calls_of, fields_of, role_of, text_of


def verify(messages: Iterable[object], policy: Policy | None = None, *, checkers: Sequence[Checker] = ()) -> Verdict:
    """Judge the last message against the tool results before it, whatever the policy's `verify.mode`.

    Raises `TranscriptError` when a message cannot be read or the last one is no answer.
    """
    conversation, policy = _conversation(messages), policy or Policy()
    history = read_history(conversation[:-1], policy)
    answer = _last_answer(conversation, policy)
    return gate.check(answer, history.record, policy.verify, rejected=history.rejected, checkers=checkers)


def answer_of(messages: Iterable[object], policy: Policy | None = None) -> str:
    """The text that `verify` judges, and that the offsets of its claims index."""
    return _last_answer(_conversation(messages), policy or Policy())


def _last_answer(conversation: Sequence[object], policy: Policy) -> str:
    try:
        return _answer(conversation[-1], policy)
    except TranscriptError as error:
        raise TranscriptError(f"message {len(conversation)}: {error}") from None


def _conversation(messages: Iterable[object]) -> list[object]:
    if isinstance(messages, str | bytes | Mapping):
        raise TranscriptError(f"expected a list of messages, found {type(messages).__name__}")
    conversation = list(messages)
    if len(conversation) > 1 and _is_our_report(conversation[-1]):
        conversation.pop()
    if not conversation:
        raise TranscriptError("there are no messages")
    return conversation


def _is_our_report(last: object) -> bool:
    """A run that withheld its answer ends with our report, and the answer to judge is the one before it."""
    return isinstance(last, Mapping) and isinstance(text := last.get("content"), str) and is_ours(text)


def _answer(last: object, policy: Policy) -> str:
    message = fields_of(last)
    if (role := role_of(message)) != "assistant":
        raise TranscriptError(f"the last message must be the assistant's answer, but it is a {role} message")
    text, calls = text_of(message.get("content")), calls_of(message)
    if delivering := [call for call in calls if delivers(call.name, policy.traits(call.name))]:
        return "\n\n".join(delivered_text(call) for call in delivering)
    if calls and not text.strip():
        raise TranscriptError("the last message must be the assistant's answer, but it only calls tools")
    # Blank lines stand in for the reasoning, so that offsets still point into the message.
    return without_reasoning(text).rjust(len(text), "\n")
