"""From a client's objects to plain data and back, so that a changed reply keeps the type its caller expects."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from copy import copy
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias

Data: TypeAlias = dict[str, Any]

_USAGE_HOLDERS = ("message", "response")


def plain(value: Any) -> Any:
    """A copy that shares nothing with the value."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(by_alias=True, exclude_none=True, warnings=False))
    return plain(vars(value)) if hasattr(value, "__dict__") and not isinstance(value, str) else value


def changed(original: Any, data: Data) -> Any:
    """The original if it equals the data, or else a copy that does. Fields that are the same are not rebuilt."""
    before = plain(original)
    names = [name for name in data if data[name] != before.get(name)]
    if not names:
        return original
    if isinstance(original, Mapping):
        return data
    rebuilt = built_like(original, data)
    fields = {name: getattr(rebuilt, name) for name in names}
    if hasattr(original, "model_copy"):
        return original.model_copy(update=fields)
    result = copy(original)
    vars(result).update(fields)
    return result


def built_like(sample: Any, data: Data) -> Any:
    if isinstance(sample, Mapping):
        return data
    if _package(sample) in ("openai", "anthropic"):
        # In these SDKs, `construct` also builds the nested objects.
        return type(sample).construct(**data)
    return type(sample)(**data) if hasattr(sample, "model_dump") else _namespace(data)


def event_like(sample: Any, data: Data) -> Any:
    """As `built_like`, for streams in which each kind of event has a class of its own."""
    if "choices" in data or isinstance(sample, Mapping):
        return built_like(sample, data)
    if _package(sample) in ("openai", "anthropic"):
        return _event_holder(_package(sample)).construct(event=data).event
    return _namespace(data)


def usage_of(data: Data) -> Data:
    return data.get("usage") or {}


def with_usage_added(data: Data, spent: list[Data]) -> Data:
    """A reply or an event whose token counts include those of the requests before it."""
    data = {name: with_usage_added(item, spent) if _holds_usage(name, item) else item for name, item in data.items()}
    return {**data, "usage": _summed(data["usage"], spent)} if data.get("usage") else data


def _holds_usage(name: str, item: object) -> bool:
    return name in _USAGE_HOLDERS and isinstance(item, dict)


def _summed(count: Any, others: list[Any]) -> Any:
    if isinstance(count, dict):
        inner = [other for other in others if isinstance(other, dict)]
        return {name: _summed(item, [other.get(name) for other in inner]) for name, item in count.items()}
    if type(count) in (int, float):
        return count + sum(other for other in others if type(other) in (int, float))
    return count


def _package(value: object) -> str:
    return type(value).__module__.partition(".")[0]


@cache
def _event_holder(package: str) -> Any:
    """A model with one field, which lets the SDK pick the class of an event."""
    from pydantic import create_model

    sdk = sys.modules[package]
    events = sdk.types.responses.ResponseStreamEvent if package == "openai" else sdk.types.RawMessageStreamEvent
    return create_model("EventHolder", __base__=sdk.BaseModel, event=(events, ...))


def _namespace(value: Any) -> Any:
    if isinstance(value, list):
        return [_namespace(item) for item in value]
    if not isinstance(value, dict):
        return value
    # A call's input is the tool's own data.
    return SimpleNamespace(**{name: item if name == "input" else _namespace(item) for name, item in value.items()})
