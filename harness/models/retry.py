"""The only place that retries a model call."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from contextlib import suppress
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

_NO_QUOTA = "exceeded your current quota, please check your plan"
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|Please retry in )(\d+(?:\.\d+)?)s")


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
    wait, text = _retry_after(error), str(error)
    # OpenAI reports an empty account as a 429, which no wait mends. Gemini has the same sentence for its limit per
    # minute, with a time to wait, and for its limit per day.
    if "insufficient_quota" in text or "PerDay" in text or (wait is None and _NO_QUOTA in text):
        return False
    if (wait or 0) > LONGEST_WAIT_SECONDS:
        return False
    if (advice := _headers(error).get("x-should-retry")) in ("true", "false"):
        return advice == "true"
    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        return status in (408, 409, 429) or status >= 500
    return isinstance(error, TimeoutError | ConnectionError) or getattr(error, "is_retryable", False) is True


def _headers(error: BaseException | None) -> dict[str, str]:
    # On the Anthropic route, only LiteLLM's own attribute has the headers.
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    return {name.lower(): str(value) for name, value in headers.items()}


def _retry_after(error: BaseException | None) -> float | None:
    """The seconds that the provider asked us to wait."""
    headers, in_body = _headers(error), _RETRY_DELAY.search(str(error))
    asked = headers.get("retry-after", "")
    for amount, per_second in (
        (headers.get("retry-after-ms", ""), 1000),
        (asked, 1),
        (in_body[1] if in_body else "", 1),
    ):
        with suppress(ValueError):
            return max(0.0, float(amount) / per_second)
    date = parsedate_tz(asked)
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
