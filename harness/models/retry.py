"""The only place that retries a model call."""

from __future__ import annotations

import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from harness.models.reply import Message, Model, Reply, ToolSchema
from harness.support.execution import SLEEP, Executor
from harness.support.log import logger

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120
BACKOFF = wait_exponential(multiplier=0.5) + wait_random(0, 0.5)


async def ask_with_retries(
    model: Model, executor: Executor, messages: Sequence[Message], tools: Sequence[ToolSchema]
) -> Reply:
    retrying = AsyncRetrying(
        retry=retry_if_exception(_is_transient),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_wait,
        sleep=partial(executor.call, SLEEP),
        before_sleep=_log_retry,
        reraise=True,
    )
    return await retrying(model.ask, executor, messages, tools)


def _is_transient(error: BaseException) -> bool:
    # OpenAI reports an empty account as a 429, which no wait mends.
    if "insufficient_quota" in str(error) or "exceeded your current quota, please check your plan" in str(error):
        return False
    if (_retry_after(error) or 0) > LONGEST_WAIT_SECONDS:
        return False
    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        return status in (408, 429) or status >= 500
    return isinstance(error, TimeoutError | ConnectionError) or getattr(error, "is_retryable", False) is True


def _retry_after(error: BaseException | None) -> float | None:
    """The seconds that the provider asked us to wait."""
    # On the Anthropic route, only LiteLLM's own attribute has the headers.
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
    try:
        return max(0.0, float(value))
    except ValueError:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None


def _wait(state: RetryCallState) -> float:
    asked = _retry_after(_error(state))
    return BACKOFF(state) if asked is None else asked


def _log_retry(state: RetryCallState) -> None:
    logger.bind(step="retry").warning(
        "{}; trying again in {:.1f} s", type(_error(state)).__name__, state.upcoming_sleep
    )


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
