"""Layers the defaults, the built-in profile, the file and the file's profile into one policy."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from harness.policies.document import Node, from_mapping, read_file
from harness.policies.errors import PolicyError
from harness.policies.model import BUILT_IN_PROFILES, HARD_STOPS, ModelRule, Policy, Setting, with_settings
from harness.policies.settings import PolicyFile, read_settings
from harness.policies.spelling import suggestion


def load_policy(source: str | os.PathLike[str] | Mapping[str, Any] | None = None, profile: str | None = None) -> Policy:
    """The policy in a YAML file, in a mapping of the same shape or, given nothing, the defaults.

    Raises `PolicyError` for anything that cannot be read with certainty.
    """
    return read_policy(_document(source), profile)


def read_policy(document: Node, profile: str | None) -> Policy:
    file = read_settings(document)
    _require_reviewer_model(file, document.file)
    name = "attended" if profile is None else profile
    if name not in (known := {**BUILT_IN_PROFILES, **file.profiles}):
        raise PolicyError(f"there is no profile {name!r}", suggestion(name, known), document.file)
    built_in = [Setting(path, value, f"profile {name}") for path, value in BUILT_IN_PROFILES.get(name, {}).items()]
    own = [replace(each, origin=f"{each.origin} (profile {name})") for each in file.profiles.get(name, [])]
    settings, models = tuple(file.settings), tuple(file.models)
    if name == "unattended":
        settings = _keeping_hard_stops(settings)
        models = tuple(ModelRule(rule.match, _keeping_hard_stops(rule.settings)) for rule in models)
    policy = Policy(name, models=models, mcp_servers=tuple(file.servers), ignored=tuple(file.ignored))
    return with_settings(policy, [*built_in, *settings, *own])


def _require_reviewer_model(file: PolicyFile, source: str | None) -> None:
    """With only its server named, the reviewer would be off and nobody would know."""
    groups = (file.settings, *file.profiles.values(), *(rule.settings for rule in file.models))
    keys = {each.path[-1] for group in groups for each in group if each.path[:2] == ("verify", "reviewer")}
    if "api_base" in keys and "model" not in keys:
        raise PolicyError("verify.reviewer has an api_base but no model", "Add verify.reviewer.model.", source)


def _document(source: object) -> Node:
    if source is None:
        return Node(None)
    if isinstance(source, Mapping):
        return from_mapping(source)
    if not isinstance(source, str | os.PathLike):
        raise PolicyError(f"cannot load a {type(source).__name__}", "Give a path, a mapping or nothing.")
    if not (path := os.fsdecode(source)) or "\n" in path:
        raise PolicyError("the path is empty or has several lines", "Give the path of a YAML file, not its text.")
    return read_file(path)


def _keeping_hard_stops(settings: Iterable[Setting]) -> tuple[Setting, ...]:
    # Stock Hermes files say `hard_stop_enabled: false`, which is no decision about runs that nobody watches.
    return tuple(setting for setting in settings if setting.path != HARD_STOPS or setting.value)
