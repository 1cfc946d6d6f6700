"""When two calls, or two results, count as the same."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from harness.guards.receipts import ToolCall

# Fields whose value differs from one call to the next while nothing has happened.
_VOLATILE_NAMES = (
    r"(?:x[-_]?)?(?:req|request|trace|span|correlation|invocation|chunk)[-_ ]?id",
    r"(?:duration|elapsed|latency|took|runtime|uptime|timestamp)(?:[-_]?(?:ms|us|ns|s|secs?|seconds|millis|time))?",
    r"(?:wall|execution|response|query|search|server|processing)[-_ ]?time(?:[-_]?(?:ms|s|seconds))?",
    r"(?:fetched|retrieved|generated|checked|requested|served|queried)[-_]?at",
    r"ts|time_ms|nonce|attempt|execution_count|tool_calls_made|_budget_warning",
)
_VOLATILE_NAME = "|".join(_VOLATILE_NAMES)
_VOLATILE_KEY = re.compile(_VOLATILE_NAME, re.IGNORECASE)
_VOLATILE_FIELD = re.compile(rf"\b(?:{_VOLATILE_NAME})[\"']? ?[:=] ?[\"']?[\w.-]+", re.IGNORECASE)

# It opens with a plain digit class because `re` can then skip ahead to the next digit.
_CLOCK_OR_DURATION = re.compile(
    r"""[0-9](?<![\w.][0-9])(?:
        [0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?
      | [0-9]?:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?
      | [0-9]{0,9}(?:m[0-9]{1,2})?(?:\.[0-9]{1,9})?\ ?(?:[mµun]?s|secs?|(?:milli)?seconds?)\b
    )""",
    re.VERBOSE,
)


def call_key(call: ToolCall) -> str:
    """Equal for calls that differ only in key order or in space around a value."""
    return f"{call.name} {_trimmed(call.args)!r}"


def _trimmed(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | Mapping):
        return {key: _trimmed(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return [_trimmed(item) for item in value]
    return value


def result_key(raw: str) -> str:
    """Equal for results that differ only in JSON layout, clock times, durations or request ids."""
    if raw.lstrip().startswith(("{", "[")):
        try:
            return repr(_steady(json.loads(raw)))
        except (ValueError, RecursionError):
            pass
    return _masked(raw)


def _steady(value: object) -> object:
    if isinstance(value, str):
        return _masked(value)
    if isinstance(value, dict):
        return {key: _steady(value[key]) for key in sorted(value) if not _is_volatile(key)}
    if isinstance(value, list):
        return [_steady(item) for item in value]
    return value


@lru_cache(maxsize=1024)
def _is_volatile(key: str) -> bool:
    return _VOLATILE_KEY.fullmatch(key) is not None


def _masked(text: str) -> str:
    return _CLOCK_OR_DURATION.sub("~", _VOLATILE_FIELD.sub("~", text))
