"""The typed policy. Fields carry the names of their YAML keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Trait = Literal["observes", "changes", "polls", "delivers"]
FactClass = Literal["time", "hashes", "system_state", "file_bytes", "git", "live_facts"]


class Mode(StrEnum):
    ENFORCE = "enforce"
    WARN = "warn"
    SHADOW = "shadow"
    OFF = "off"


@dataclass(frozen=True)
class AgentRules:
    task_completion_guidance: bool = True
    verify_on_stop: bool = False
    max_turns: int | None = 90
    max_nudges: int = 2


@dataclass(frozen=True)
class Thresholds:
    exact_failure: int
    same_tool_failure: int
    idempotent_no_progress: int


@dataclass(frozen=True)
class LoopRules:
    warnings_enabled: bool = True
    hard_stop_enabled: bool = False
    warn_after: Thresholds = Thresholds(2, 3, 2)
    hard_stop_after: Thresholds = Thresholds(5, 8, 5)


@dataclass(frozen=True)
class Requirement:
    """A successful receipt that a run must hold."""

    tool: str | None = None
    matches: str | None = None


@dataclass(frozen=True)
class Exemption:
    """Lets a failing claim pass when `matches`, a regular expression, fits its whole text."""

    matches: str
    kind: str | None = None
    reason: str = ""


@dataclass(frozen=True)
class VerifyRules:
    mode: Mode = Mode.ENFORCE
    max_revisions: int = 2
    arithmetic: Literal["recompute", "reject"] = "recompute"
    general_knowledge: Literal["allow", "reject"] = "allow"
    never_from_memory: tuple[FactClass, ...] = ("time", "hashes", "system_state", "file_bytes", "git", "live_facts")
    require: tuple[Requirement, ...] = ()
    allow: tuple[Exemption, ...] = ()


@dataclass(frozen=True)
class Policy:
    profile: str = "attended"
    agent: AgentRules = AgentRules()
    tool_loop_guardrails: LoopRules = LoopRules()
    verify: VerifyRules = VerifyRules()
    tools: Mapping[str, frozenset[Trait]] = field(default_factory=dict)
