"""When two calls, or two results, count as the same."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache, lru_cache

from harness.guards.receipts.receipt import ToolCall
from harness.guards.vocabulary.patterns import regex

_UNIT = r"(?:[-_]?(?:ms|us|ns|s|secs?|seconds|millis|time))?"
# Fields whose value differs from one call to the next while nothing has happened: a stem, and how the name ends.
_VOLATILE_NAMES = {
    **dict.fromkeys(("req", "trace", "span", "correlation", "invocation", "chunk"), r"(?:uest)?[-_ ]?id"),
    **dict.fromkeys(("duration", "elapsed", "latency", "took", "runtime", "uptime", "timestamp"), _UNIT),
    **dict.fromkeys(("wall", "execution", "response", "query", "search", "server"), rf"[-_ ]?time{_UNIT}"),
    **dict.fromkeys(("fetched", "retrieved", "generated", "checked"), "[-_]?at"),
    **dict.fromkeys(("time_ms", "nonce", "attempt", "execution_count", "tool_calls_made", "_budget_warning"), ""),
}

# It opens with a plain digit class because `re` can then skip ahead to the next digit.
_CLOCK_OR_DURATION = regex(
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
    """Equal for results that differ only in JSON layout, case, clock times, durations or request ids."""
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
    name = key.lower().removeprefix("x-")
    return name == "ts" or any(
        name.startswith(stem) and _field(stem).fullmatch(f"{name}=0") for stem in _VOLATILE_NAMES
    )


def _masked(text: str) -> str:
    text = _CLOCK_OR_DURATION.sub("0", text).lower()
    # One pattern for all the names is ten times slower than looking for each stem first.
    for stem in _VOLATILE_NAMES:
        if stem in text:
            text = _field(stem).sub("", text)
    return text


@cache
def _field(stem: str) -> re.Pattern[str]:
    return re.compile(rf"""{stem}{_VOLATILE_NAMES[stem]}["']? ?[:=] ?["']?[\w.-]+""")
