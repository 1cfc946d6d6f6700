"""The typed policy. Fields carry the names of their YAML keys."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, Literal, cast

from harness.policies.matching import fits, names, weakens

Trait = Literal["observes", "changes", "polls", "delivers"]
FactClass = Literal["time", "hashes", "system_state", "file_bytes", "git", "live_facts"]
Form = Literal["hybrid", "inline", "index", "search"]
ModelSwitch = bool | Literal["auto"] | tuple[str, ...]
"""On, off, left to us, or on for the models whose names match."""

EDITED = "edited"
HARD_STOPS = ("tool_loop_guardrails", "hard_stop_enabled")
ENFORCED_MODELS = ("gpt", "codex", "gemini", "gemma", "grok", "glm", "qwen", "deepseek")

BUILT_IN_PROFILES: Mapping[str, Mapping[tuple[str, ...], object]] = {
    "attended": {},
    "unattended": {
        ("agent", "verify_on_stop"): True,
        HARD_STOPS: True,
        ("verify", "general_knowledge"): "reject",
    },
    "shadow": {("verify", "mode"): "shadow"},
}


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
    tool_use_enforcement: ModelSwitch = "auto"
    intent_ack_continuation: ModelSwitch = "auto"
    finish_the_job: str | None = None
    """Replaces the contract's completion block."""
    max_tokens: int | None = None
    max_cost: float | None = None
    input_price: float | None = None
    cached_input_price: float | None = None
    output_price: float | None = None
    """Cost is in US dollars, and prices in dollars for a million tokens."""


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
    after_last_edit: bool = False
    before: str | None = None
    """A regular expression for the calls that are refused until this receipt exists."""
    when: str | None = None
    """It is required only after an edit (`EDITED`), or else after a call that fits this regular expression."""


@dataclass(frozen=True)
class Exemption:
    """Lets a failing claim pass when every part that is given fits it."""

    matches: str | None = None
    """A regular expression for the claim's whole text."""
    kind: str | None = None
    reason: str = ""
    field: str | None = None
    """The field of a JSON answer that holds the claim."""
    rule: str | None = None
    tool: str | None = None
    near: str | None = None
    """Words that stand around the claim."""


@dataclass(frozen=True)
class ReviewerRules:
    model: str | None = None
    """A LiteLLM name, or `same` for the agent's own model."""
    api_base: str | None = None
    reviews: Literal["answers", "doubts"] = "answers"


@dataclass(frozen=True)
class VerifyRules:
    mode: Mode = Mode.ENFORCE
    max_revisions: int = 2
    arithmetic: Literal["recompute", "reject"] = "recompute"
    general_knowledge: Literal["allow", "reject"] = "allow"
    documents: Literal["allow", "reject"] = "allow"
    never_from_memory: tuple[FactClass, ...] = ("time", "hashes", "system_state", "file_bytes", "git", "live_facts")
    require: tuple[Requirement, ...] = ()
    allow: tuple[Exemption, ...] = ()
    withheld_text: str = "Sorry, I can't give you a reliable answer to that right now."
    reviewer: ReviewerRules = ReviewerRules()
    authoritative: tuple[str, ...] = ()
    """No key of its own: `with_settings` copies it from `delivery`, since the gate is given these rules alone."""


@dataclass(frozen=True)
class ToolDelivery:
    """For the tools whose name fits `tool`, a glob. None keeps the general setting."""

    tool: str
    long_results: Form | None = None
    inline_limit: int | None = None


@dataclass(frozen=True)
class DeliveryRules:
    long_results: Form = "hybrid"
    inline_limit: int = 100_000
    per_tool: tuple[ToolDelivery, ...] = ()
    authoritative: tuple[str, ...] = ()
    """Names of tools or of files."""

    def for_tool(self, name: str) -> tuple[Form, int]:
        """The form of its long results, and the length above which one is long. Later entries win."""
        form, limit = self.long_results, self.inline_limit
        for rule in self.per_tool:
            if fnmatchcase(name, rule.tool):
                form, limit = rule.long_results or form, limit if rule.inline_limit is None else rule.inline_limit
        return form, limit


@dataclass(frozen=True)
class McpServer:
    name: str
    command: str = ""
    """Empty for a server that is reached by URL, and for one with a `problem`."""
    args: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 300
    connect_timeout: float = 60
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    problem: str = ""
    """The mistake in its entry, with file and line."""
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    transport: str = ""


@dataclass(frozen=True)
class Setting:
    """One value for the field at `path`, and where it was written."""

    path: tuple[str, ...]
    value: object
    origin: str


@dataclass(frozen=True)
class ModelRule:
    match: tuple[str, ...]
    settings: tuple[Setting, ...]

    def settings_for(self, model: str, policy: Policy) -> list[Setting]:
        """A pattern may fit a part of the name. What weakens a guard holds only for a model that it names whole."""
        if not any(fits(pattern, model) for pattern in self.match):
            return []
        is_named = any(names(pattern, model) for pattern in self.match)
        return [each for each in self.settings if is_named or not weakens(each.path, each.value, policy)]


@dataclass(frozen=True)
class Policy:
    profile: str = "attended"
    agent: AgentRules = AgentRules()
    tool_loop_guardrails: LoopRules = LoopRules()
    verify: VerifyRules = VerifyRules()
    delivery: DeliveryRules = DeliveryRules()
    tools: Mapping[str, frozenset[Trait]] = field(default_factory=dict)
    models: tuple[ModelRule, ...] = ()
    model: str | None = None
    """The name given to `for_model`."""
    mcp_servers: tuple[McpServer, ...] = ()
    origins: Mapping[tuple[str, ...], str] = field(default_factory=dict, compare=False, repr=False)
    """Where each value that is not a default came from."""
    ignored: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Keys of the file that belong to another program."""
    _general: Policy | None = field(default=None, compare=False, repr=False)

    def for_model(self, name: str | None) -> Policy:
        """The policy with every `models` entry that matches `name` applied."""
        if name is None or name == self.model:
            return self
        # Start again from the policy as loaded, so that one model's overrides never reach another.
        general = self._general or self
        policy = general
        for rule in self.models:
            policy = with_settings(policy, rule.settings_for(name, policy))
        return replace(policy, model=name, _general=general)

    @property
    def unattended(self) -> bool:
        """Nobody reads the answer as it comes. A profile of the user's own counts if it has the hard stops."""
        return self.profile == "unattended" or (
            self.profile not in BUILT_IN_PROFILES and self.tool_loop_guardrails.hard_stop_enabled
        )

    @property
    def watches_only(self) -> bool:
        """No guard acts, and each records what it would have done."""
        return self.profile == "shadow"

    @property
    def enforces_tool_use(self) -> bool:
        return _is_on(self.agent.tool_use_enforcement, self.model)

    @property
    def nudges_intent(self) -> bool:
        switch = self.agent.intent_ack_continuation
        if switch == "auto":
            # Dropping the enforcement text from a model's prompt does not take its nudge away.
            return self.profile == "unattended" or self.enforces_tool_use or _is_on("auto", self.model)
        return _is_on(switch, self.model)

    def traits(self, tool_name: str) -> frozenset[Trait]:
        """What the policy declares the tool to be: under its exact name, or else under every glob that fits."""
        if tool_name in self.tools:
            return self.tools[tool_name]
        return frozenset(
            trait for glob, traits in self.tools.items() if fnmatchcase(tool_name, glob) for trait in traits
        )


def with_settings(policy: Policy, settings: Iterable[Setting]) -> Policy:
    """A copy with the settings applied; later ones win."""
    last = {setting.path: setting for setting in settings}
    tools = dict(policy.tools)
    for path, setting in last.items():
        if path[0] == "tools":
            tools[path[1]] = cast("frozenset[Trait]", setting.value)
        else:
            policy = _replaced(policy, path, setting.value)
    origins = {path: setting.origin for path, setting in last.items()}
    verify = replace(policy.verify, authoritative=policy.delivery.authoritative)
    if policy.watches_only and verify.mode != Mode.OFF:
        # One file serves the whole rollout, so the mode that it sets for later must not act yet.
        verify, origins["verify", "mode"] = replace(verify, mode=Mode.SHADOW), "profile shadow"
    return replace(policy, verify=verify, tools=tools, origins={**policy.origins, **origins})


def _replaced(rules: Any, path: tuple[str, ...], value: object) -> Any:
    name, rest = path[0], path[1:]
    return replace(rules, **{name: _replaced(getattr(rules, name), rest, value) if rest else value})


def _is_on(switch: ModelSwitch, model: str | None) -> bool:
    if isinstance(switch, bool):
        return switch
    return model is not None and any(fits(each, model) for each in (ENFORCED_MODELS if switch == "auto" else switch))
