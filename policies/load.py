"""Layers defaults, profile and file into one policy."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

from harness.policies.model import Exemption, Mode, Policy, Requirement, Setting, with_settings

UNATTENDED = [
    Setting(("agent", "verify_on_stop"), True, "unattended"),
    Setting(("verify", "general_knowledge"), "reject", "unattended"),
    Setting(("tool_loop_guardrails", "hard_stop_enabled"), True, "unattended"),
]
ALIASES = {
    "exact_failure_warn_after": ("warn_after", "exact_failure"),
    "same_tool_failure_warn_after": ("warn_after", "same_tool_failure"),
    "no_progress_warn_after": ("warn_after", "idempotent_no_progress"),
    "exact_failure_block_after": ("hard_stop_after", "exact_failure"),
    "same_tool_failure_halt_after": ("hard_stop_after", "same_tool_failure"),
    "no_progress_block_after": ("hard_stop_after", "idempotent_no_progress"),
}


def load_policy(source: str | PathLike[str] | Mapping[str, Any] | None = None, profile: str | None = None) -> Policy:
    if isinstance(source, str | PathLike):
        import yaml

        with open(source, "rb") as file:
            source = yaml.safe_load(file)
    settings = [*(UNATTENDED if profile == "unattended" else []), *_settings(source or {}, ())]
    return with_settings(Policy(profile=profile or "attended"), settings)


def _settings(section: Any, at: tuple[str, ...]) -> Iterator[Setting]:
    for key, value in sorted(section.items(), key=lambda item: item[0] not in ALIASES):
        path = (*at, *ALIASES.get(key, (key,)))
        if isinstance(value, Mapping):
            yield from _settings(value, path)
        elif key == "require":
            yield Setting(path, tuple(Requirement(**item) for item in value), "policy")
        elif key == "allow":
            yield Setting(path, tuple(Exemption(**item) for item in value), "policy")
        elif at == ("tools",):
            yield Setting(path, frozenset([value] if isinstance(value, str) else value), "policy")
        elif value is not None:
            value = Mode(value) if key == "mode" else None if value == "unlimited" else value
            yield Setting(path, tuple(value) if isinstance(value, list) else value, "policy")
