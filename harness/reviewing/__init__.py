"""Asks the reviewer: the I/O around `guards.review`."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from harness.guards import review
from harness.guards.citations import Checked
from harness.guards.gate.verdict import Verdict
from harness.guards.review import Request
from harness.models import LiteLLMModel, ModelLike, as_model
from harness.models.retry import ask_with_retries
from harness.policies.model import Policy
from harness.redaction import Redactor, redact, secrets_of
from harness.support import deadline
from harness.support.execution import BlockingUntil, Operation, Worker
from harness.support.threads import calling_loop

TIMEOUT_SECONDS = 180
"""For one review, with its retries."""


@dataclass(frozen=True)
class Review:
    reply: str = ""
    usage: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""
    """Why there is no reply, or none that can be used."""


def model_name(policy: Policy) -> str | None:
    name = policy.verify.reviewer.model
    return policy.model if name == "same" else name


def model_of(policy: Policy, own_model: ModelLike | None = None) -> ModelLike | None:
    """The reviewer that the policy names. Raises `ValueError` if that is `same` and the agent's model is unknown."""
    rules = policy.verify.reviewer
    if rules.model == "same" and own_model is not None and not rules.api_base:
        return own_model
    name = model_name(policy)
    if rules.model and not name:
        raise ValueError("verify.reviewer.model is `same`, but the agent's model is not known")
    return LiteLLMModel(name, **({"api_base": rules.api_base} if rules.api_base else {})) if name else None


def reviewed(answer: Checked, asking: Callable[[Request], Review]) -> tuple[Verdict, Review]:
    """The verdict after its review. Without a reply that can be used, it does not pass."""
    # A password that a URL gives away in one result may stand alone in another.
    redactor = Redactor(secrets_of([*answer.record.events(), answer.draft.text]))
    try:
        got = asking(review.request(answer, redactor.with_pieces))
    except review.ReviewError as fault:
        got = Review(error=str(fault))
    verdict, error = review.judged(answer, got.reply, got.error)
    return verdict, replace(got, error=error)


def ask(model: ModelLike, request: Request) -> Review:
    """Blocks until the reply, the timeout or the run's deadline. What goes wrong is in the `error`."""
    worker = Worker(_Sooner(deadline.current.get()))
    executor = _Executor(worker)
    try:
        reply = executor.complete(ask_with_retries(as_model(model), executor, request.messages, []))
    except deadline.Stopped:
        return Review(error="the reviewer did not reply in time")
    except Exception as error:
        return Review(error=f"the reviewer failed ({type(error).__name__}: {redact(str(error)):.300})")
    finally:
        worker.close()
    return Review(reply.text, reply.usage or {})


class _Sooner(deadline.Deadline):
    def __init__(self, outer: deadline.Deadline | None) -> None:
        super().__init__(TIMEOUT_SECONDS)
        self._outer = outer

    def passed_by(self, seconds: float) -> bool:
        return super().passed_by(seconds) or bool(self._outer and self._outer.passed_by(seconds))


class _Executor(BlockingUntil):
    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        loop, sent = calling_loop.get(), []

        def on_own_loop() -> Any:
            result = operation.function(*args, **kwargs)
            if loop is None or not inspect.iscoroutine(result):
                return result
            sent.append(asyncio.run_coroutine_threadsafe(result, loop))
            return sent[0].result()

        try:
            return await super().call(Operation(on_own_loop))
        finally:
            for future in sent:
                future.cancel()
