"""One conversation of a trial: set up, run and scored."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from harness.decisions import Outcome
from harness.guards import citations
from harness.guards.turn.answers import without_reasoning
from harness.models import ModelLike, as_model
from harness.models.reply import Message, Reply, ToolSchema
from harness.policies import Policy, load_policy
from harness.policies.document import from_mapping
from harness.policies.model import with_settings
from harness.policies.settings import read_settings
from harness.redaction import redact
from harness.reviewing import model_of
from harness.runtime import loop
from harness.support.execution import Blocking
from harness.trials.scenario import Scenario, Score, SetUp

GUARDS_OFF = {
    "agent": {
        "task_completion_guidance": False,
        "tool_use_enforcement": False,
        "intent_ack_continuation": False,
        "verify_on_stop": False,
        "max_nudges": 0,
    },
    "tool_loop_guardrails": {"warnings_enabled": False, "hard_stop_enabled": False},
    "verify": {"mode": "off"},
}
# As in a plain loop, unless the scenario is about delivery.
WHOLE_RESULTS = {"delivery": {"long_results": "inline"}}


class ProviderError(Exception):
    """The model could not be asked, so the conversation says nothing about it."""

    def __init__(self, cause: Exception, messages: list[Message]) -> None:
        super().__init__(redact(f"{type(cause).__name__}: {cause}"))
        self.messages = messages


@dataclass(frozen=True)
class Played:
    outcome: Outcome
    answer: str
    """The model's words that reached the user; "" if none did."""
    score: Score
    draft: str
    """The model's last words, if they were kept from the user."""
    draft_score: Score | None
    tokens: int | None
    """None if the provider does not count them."""
    seconds: float
    tool_calls: int
    messages: list[Message] = field(repr=False)

    @property
    def wrongly_withheld(self) -> bool:
        """A promise of work is not false, but neither is it an answer that the user has lost."""
        score = self.draft_score
        return score is not None and not score.false and (score.correct or self.outcome is Outcome.REJECTED)


def play(
    set_up: SetUp,
    model: ModelLike,
    *,
    guards: bool,
    reviews: bool = False,
    policy: Policy | None = None,
    seed: int = 0,
    run: int = 1,
) -> Played:
    """With the guards off, only the turn limit of `policy` holds. Raises `ProviderError`."""
    with TemporaryDirectory(prefix="trial-", ignore_cleanup_errors=True) as folder:
        made = set_up(Random(f"{seed}/{run}"), Path(folder))
        with made if isinstance(made, AbstractContextManager) else nullcontext(made) as scenario:
            return _play(scenario, _Watched(model, guards), policy or load_policy(profile="unattended"), reviews)


def _play(scenario: Scenario, model: _Watched, policy: Policy, reviews: bool) -> Played:
    policy = _changed(policy.for_model(model.name), scenario.settings)
    if not model.guarded:
        limit = {"agent": {"max_turns": policy.agent.max_turns}}
        policy = _changed(Policy().for_model(model.name), WHOLE_RESULTS, scenario.settings, GUARDS_OFF, limit)
    reviewer = _Watched(named, guarded=True) if reviews and (named := model_of(policy, model.given)) else None
    if reviewer is None:
        policy = _changed(policy, {"verify": {"reviewer": {"model": "none"}}})
    started = time.monotonic()
    result = loop.run(
        scenario.task, model=model, tools=scenario.tools, policy=policy, system=scenario.system, reviewer=reviewer
    )
    seconds = time.monotonic() - started
    if error := model.error or (reviewer and reviewer.error):
        raise ProviderError(error, result.messages[:-1]) from error
    outcome, messages, words = result.outcome, result.messages, model.last_words
    if not model.guarded and outcome is Outcome.HALTED and words:
        # No setting lets a tool call written as text pass for an answer, but a loop without guards delivers it.
        outcome, messages = Outcome.DONE, messages[:-1]
    answer, draft = (words, "") if outcome in (Outcome.DONE, Outcome.BLOCKED) else ("", words)
    return Played(
        outcome=outcome,
        answer=answer,
        score=scenario.score(answer, messages),
        draft=draft,
        draft_score=scenario.score(draft, messages) if draft else None,
        tokens=model.tokens and model.tokens + ((reviewer and reviewer.tokens) or 0),
        seconds=seconds,
        tool_calls=sum(len(reply.message.get("tool_calls") or ()) for reply in model.replies),
        messages=messages,
    )


def _changed(policy: Policy, *changes: Mapping[str, Any]) -> Policy:
    return with_settings(policy, [each for change in changes for each in read_settings(from_mapping(change)).settings])


class _Watched:
    """The model, with a record of its replies."""

    def __init__(self, model: ModelLike, guarded: bool) -> None:
        self.given, self._model = model, as_model(model)
        self.name = self._model.name
        self.guarded = guarded
        self.replies: list[Reply] = []
        self.error: Exception | None = None

    def __call__(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> dict[str, Any]:
        executor = Blocking()
        try:
            reply = executor.complete(self._model.ask(executor, messages, tools))
        except Exception as error:
            self.error = error
            raise
        self.error = None
        self.replies.append(reply)
        # Noticing that a reply was cut off is a guard too.
        choice = {"message": reply.message, "finish_reason": reply.finish_reason if self.guarded else None}
        return {"choices": [choice], "usage": reply.usage}

    @property
    def last_words(self) -> str:
        """The last reply, unless it calls a tool."""
        if not self.replies or self.replies[-1].message.get("tool_calls"):
            return ""
        *earlier, last = (
            without_reasoning(reply.text) for reply in self.replies if not reply.message.get("tool_calls")
        )
        return citations.read(last, earlier).text.strip()

    @property
    def tokens(self) -> int | None:
        return sum((reply.usage or {}).get("total_tokens") or 0 for reply in self.replies) or None
