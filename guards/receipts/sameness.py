"""When two calls, or two results, count as the same."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, lru_cache

from harness.guards.receipts.receipt import ToolCall, leaves
from harness.guards.vocabulary import repetition as words
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split

_NUMBER = regex(r"-?(?:0|[1-9]\d{0,20})(?:\.\d{1,20})?")


def call_key(call: ToolCall) -> str:
    """Equal for calls that differ only in key order, in space around a value, or in the model's remarks."""
    return f"{call.name} {_trimmed(without_narration(call))!r}"


def without_narration(call: ToolCall) -> Mapping[str, object]:
    """Some tools have the model say why it makes the call. `report_progress` is there to be told."""
    if not isinstance(call.args, Mapping):
        return {"": call.args}
    remarks = words.NARRATION | ({"description"} if "command" in call.args else set())
    remarks -= set(split(call.name))
    told = [key for key, value in call.args.items() if isinstance(value, str) and last_word(key) in remarks]
    rest = {key: value for key, value in call.args.items() if key not in told or " " not in value}
    return rest or call.args


def screen_move(call: ToolCall) -> re.Match[str] | None:
    """A click or a key: its effect depends on the page, so the same call is not the same deed."""
    action = call.args.get("action") if isinstance(call.args, Mapping) else None
    return words.ON_SCREEN.search(" ".join(split(f"{action if isinstance(action, str) else ''} {call.name}")))


def last_word(key: object) -> str:
    return "".join(split(str(key))[-1:])


def values_of(call: ToolCall) -> list[tuple[str, str]]:
    """The arguments by value: 20 is 20.0 and "20", Ann is ann, null is absent, and a list has no order."""
    given = leaves(without_narration(call))
    return sorted((key, _value(value)) for key, value in given if value != "" and not words.PER_REQUEST.fullmatch(key))


def _value(value: object) -> str:
    text = " ".join(str(value).split())
    if _NUMBER.fullmatch(text):
        return f"{Decimal(text).normalize():f}"
    # Two ids may differ in case alone.
    return text if text.replace("_", "").isalnum() and not text.isalpha() else text.casefold()


def _trimmed(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | Mapping):
        return {key: _trimmed(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return [_trimmed(item) for item in value]
    return value


def result_key(raw: str) -> str:
    """Equal for results that differ only in JSON layout, case, clock times, durations, request ids or element ids."""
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
        return {key: _steady(value[key]) for key in sorted(value) if not _is_volatile(key, value[key])}
    if isinstance(value, list):
        return [_steady(item) for item in value]
    return value


def _is_volatile(key: str, value: object) -> bool:
    return _is_volatile_name(key) or (isinstance(value, str) and bool(words.ELEMENT.fullmatch(f"{key}={value}")))


@lru_cache(maxsize=1024)
def _is_volatile_name(key: str) -> bool:
    name = key.lower().removeprefix("x-")
    return name == "ts" or any(
        name.startswith(stem) and _field(stem).fullmatch(f"{name}=0") for stem in words.VOLATILE_NAMES
    )


def _masked(text: str) -> str:
    text = words.CLOCK_OR_DURATION.sub("0", words.ELEMENT.sub("", text)).lower()
    # One pattern for all the names is ten times slower than looking for each stem first.
    for stem in words.VOLATILE_NAMES:
        if stem in text:
            text = _field(stem).sub("", text)
    return text


@cache
def _field(stem: str) -> re.Pattern[str]:
    return re.compile(rf"""{stem}{words.VOLATILE_NAMES[stem]}["']? ?[:=] ?["']?[\w.-]+""")
