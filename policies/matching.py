"""Which models a pattern is for, and which settings are too dangerous to apply to a near match."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

_RELEASE = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8}|latest)(?:-v\d+:\d+)?$")
_WEAKEST_LAST: dict[str, tuple[object, ...]] = {
    "mode": ("enforce", "warn", "shadow", "off"),
    "arithmetic": ("reject", "recompute"),
    "reviews": ("answers", "doubts"),
    **dict.fromkeys(("documents", "general_knowledge"), ("reject", "allow")),
}
_SWITCHES = frozenset(
    "task_completion_guidance verify_on_stop warnings_enabled hard_stop_enabled tool_use_enforcement "
    "intent_ack_continuation".split()
)
_THRESHOLDS = ("exact_failure", "same_tool_failure", "idempotent_no_progress")


def fits(pattern: str, model: str) -> bool:
    """Anywhere in the name, unless the pattern stands between `^` and `$`."""
    pattern, model = pattern.lower(), model.lower()
    glob = pattern.removeprefix("^").removesuffix("$")
    start, end = "" if pattern.startswith("^") else "*", "" if pattern.endswith("$") else "*"
    return pattern in model or any(fnmatchcase(name, start + glob + end) for name in _spellings(model))


def names(pattern: str, model: str) -> bool:
    """The whole name, with or without its provider and its date."""
    glob = pattern.lower().removeprefix("^").removesuffix("$")
    return any(name == glob or fnmatchcase(name, glob) for name in _spellings(model.lower()))


def weakens(path: tuple[str, ...], value: Any, policy: object) -> bool:
    """Whether less would be enforced with this value than under the policy."""
    if path[0] == "tools":
        # What a tool is holds for every model.
        return False
    key = path[-1]
    before: Any = reduce(getattr, path, policy)
    if value == before:
        return False
    if key in _WEAKEST_LAST:
        return _WEAKEST_LAST[key].index(value) > _WEAKEST_LAST[key].index(before)
    if key in _SWITCHES:
        return value is not True and before is not False
    if key in _THRESHOLDS:
        return bool(value > before)
    if key in ("never_from_memory", "require", "authoritative"):
        return not set(value) >= set(before)
    if key == "allow":
        return not set(value) <= set(before)
    if key in ("max_tokens", "max_cost"):
        return value is None or (before is not None and value > before)
    return key in ("model", "max_turns") and value is None


def _spellings(model: str) -> set[str]:
    parts = model.split("/")
    ends = {"/".join(parts[start:]) for start in range(len(parts))}
    return ends | {_RELEASE.sub("", name) for name in ends}
