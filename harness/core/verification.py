"""The gate on its own, for a conversation that is already over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile
from typing import TYPE_CHECKING

from harness.core.judging import as_it_stands
from harness.guards import citations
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
    from harness.models import ModelLike
    from harness.transcripts.formats import Conversation

RECENT_MESSAGES = 250
SECOND_LOOKS = 50


@dataclass(frozen=True)
class Answer(citations.Checked):
    position: int
    """Its index in the conversation's messages."""
    line: int | None
    """Its line in a file of one record a line."""
    receipts: tuple[Receipt, ...]
    """The results since the answer before it. A claim may also rest on an earlier one."""
    in_doubt: bool
    """It was rejected against the recent part of a long conversation only."""

    @property
    def model(self) -> str | None:
        return self.policy.model

    @property
    def text(self) -> str:
        """What was judged, and what the offsets of the claims index."""
        return self.draft.text


def verify(
    messages: Iterable[object],
    policy: Policy | None = None,
    *,
    checkers: Sequence[Checker] = (),
    reviewer: ModelLike | None = None,
) -> Verdict:
    """Judge the last message against the tool results before it, whatever the policy's `verify.mode`.

    No model is called, unless `reviewer` or the policy names one.
    Raises `TranscriptError` when a message cannot be read or the last one is no answer.
    """
    answer = checked(messages, policy or Policy(), checkers)
    if reviewer is None and answer.policy.verify.reviewer.model is None:
        return answer.verdict
    from harness import reviewing
    from harness.guards import review

    model = reviewing.model_of(answer.policy) if reviewer is None else reviewer
    if model is None or not review.is_due(answer):
        return answer.verdict
    return reviewing.reviewed(answer, partial(reviewing.ask, model))[0]


def checked(messages: Iterable[object], policy: Policy, checkers: Sequence[Checker] = ()) -> citations.Checked:
    """The last message, judged by the rules and its citations."""
    conversation, text = _split(messages, policy)
    history = History(policy)
    history.extend(conversation[:-1])
    draft = _draft(conversation[-1], text, history.rejected, policy)
    verdict = citations.check(draft, history.record, policy.verify, rejected=history.rejected, checkers=checkers)
    verdict = replace(verdict, reports_failure=reports_failure(draft.text, history.record))
    return citations.Checked(draft, verdict, history.record, policy)


def answers(conversation: Conversation, policy: Policy) -> Iterator[Answer]:
    """Every answer in order, each judged under its model's rules against what stood before it."""
    policy = policy.for_model(conversation.model)
    return _judged(conversation.messages, policy, _answer_texts(conversation.messages, policy))


def last_answer(conversation: Conversation, policy: Policy) -> Answer:
    """Raises `TranscriptError` if there is none, or if a plain list of messages does not end with it."""
    policy, messages = policy.for_model(conversation.model), conversation.messages
    if conversation.must_end_with_answer:
        said, text = _split(messages, policy)
        return next(_judged(messages, policy, {len(said) - 1: text}))
    texts = _answer_texts(messages, policy)
    if not texts:
        raise TranscriptError("it holds no answer: the assistant never ended a turn with text")
    return next(_judged(messages, policy, dict([texts.popitem()])))


def goes_on(conversation: Conversation, answer: Answer) -> bool:
    """Whether the user or the model said more after it."""
    later = conversation.messages[answer.position + 1 :]
    return any(message["role"] in ("user", "assistant") and not is_ours(message["content"]) for message in later)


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
        draft = _draft(messages[position], text, whole.rejected, policy)
        verdict = citations.check(draft, record, own.verify, rejected=whole.rejected)
        if not verdict.ok and record is not whole.record and second_looks:
            record, second_looks = whole.record, second_looks - 1
            verdict = citations.check(draft, record, own.verify, rejected=whole.rejected)
        verdict = replace(verdict, reports_failure=reports_failure(draft.text, record))
        new = len(whole.record.receipts) - reported
        receipts = tuple(record.receipts[-new:] if new else ())
        in_doubt = not verdict.ok and record is not whole.record
        yield Answer(
            draft, verdict, as_it_stands(record), own, position, messages[position].get(LINE), receipts, in_doubt
        )
        previous, reported = position, reported + new


def _draft(message: Message, text: str, rejected: Sequence[str], policy: Policy) -> citations.Draft:
    if _delivered(message, policy) is None:
        return citations.read(text, rejected)
    return citations.read_call(text, citations.read(message["content"]).block, rejected)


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
    last = conversation[-1]
    place = f"line {last[LINE]}" if LINE in last else f"message {len(items)}"
    refusal = f"{place}: the last message must be the assistant's answer, but it"
    if last["role"] != "assistant":
        raise TranscriptError(f"{refusal} is a {last['role']} message")
    if (delivered := _delivered(last, policy)) is not None:
        return conversation, delivered
    if last.get("tool_calls") and not last["content"].strip():
        raise TranscriptError(f"{refusal} only calls tools")
    return conversation, _spoken(last)


def _delivered(message: Message, policy: Policy) -> str | None:
    texts = [text for call in calls_of(message) if (text := sent_text(call, policy.traits(call.name))) is not None]
    return "\n\n".join(texts) if texts else None


def _spoken(message: Message) -> str:
    # Blank lines stand in for the reasoning, so that offsets still point into the message.
    return without_reasoning(message["content"]).rjust(len(message["content"]), "\n")
