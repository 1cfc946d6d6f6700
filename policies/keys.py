"""Every key of the policy file, with the reader of its value.

A new setting needs a field in `model.py`, a line here and an entry in `policy.schema.json`.
"""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TypeVar, cast, get_args

from harness.policies import values
from harness.policies.document import Node
from harness.policies.model import EDITED, Exemption, FactClass, Form, Mode, Requirement, ToolDelivery, Trait
from harness.policies.spelling import near_miss, suggestion

KeyPath = tuple[str, ...]
T = TypeVar("T")

CLAIM_KINDS = ("number", "identifier", "time", "file", "action", "name")
TRAITS: tuple[str, ...] = get_args(Trait)


def fields(node: Node, known: Collection[str]) -> dict[str, Node]:
    """The filled-in keys of a list item, which may have no others."""
    entries = node.entries()
    for key, entry in entries.items():
        if key not in known:
            raise entry.error("is not a known key", suggestion(key, known))
    return {key: entry for key, entry in entries.items() if not entry.is_blank}


def optional(given: Mapping[str, Node], key: str, read: Callable[[Node], T]) -> T | None:
    return read(given[key]) if key in given else None


def traits(node: Node) -> frozenset[str]:
    return frozenset(values.choice(item, TRAITS) for item in values.names(node))


def fact_classes(node: Node) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(values.choice(item, (*get_args(FactClass), "arithmetic")) for item in values.names(node))
    )


def _requirement(node: Node) -> Requirement:
    given = (
        fields(node, ("tool", "matches", "after_last_edit", "before", "when")) if isinstance(node.value, dict) else {}
    )
    if not given.keys() & {"tool", "matches"}:
        raise node.error("needs tool, matches or both", "Write, for example, {tool: terminal, matches: 'git push'}.")
    return Requirement(
        tool=optional(given, "tool", values.name),
        matches=optional(given, "matches", values.pattern),
        after_last_edit="after_last_edit" in given and values.boolean(given["after_last_edit"]),
        before=optional(given, "before", values.pattern),
        when=optional(given, "when", _condition),
    )


def _condition(node: Node) -> str:
    written = re.sub("[- ]", "_", values.word(node))
    if written in (EDITED, "edit", "edits", "any_edit"):
        return EDITED
    # Read as a pattern, either would fit no call, and so switch the requirement off.
    if written in values.ON + values.OFF or near_miss(written, [EDITED]):
        raise node.error(f"cannot be {node.describe()}", f"Write {EDITED}, or a pattern for a call.")
    return values.pattern(node)


def _exemption(node: Node) -> Exemption:
    narrowing = ("matches", "field", "rule", "tool", "near")
    given = fields(node, (*narrowing, "kind", "reason")) if isinstance(node.value, dict) else {}
    for key in narrowing if given else ():
        # Passing over an empty part would widen the exemption.
        if (part := node.entries().get(key)) and part.value == "":
            raise part.error("is empty", "Write a value, or remove it.")
    if given.keys().isdisjoint(narrowing):
        fix = "Write, for example, {matches: '24/7', reason: our slogan}."
        raise node.error("needs matches, field, rule, tool or near", fix)
    return Exemption(
        matches=optional(given, "matches", values.pattern),
        **{key: values.name(given[key]) for key in ("field", "rule", "tool", "near") if key in given},
        kind=values.choice(given["kind"], CLAIM_KINDS) if "kind" in given else None,
        reason=values.text(given["reason"]).strip() if "reason" in given else "",
    )


def _reviewer_model(node: Node) -> str | None:
    if values.word(node) in values.ON:
        raise node.error("takes a model's name", "Write a LiteLLM name, same, or none.")
    return None if values.word(node) in (*values.OFF, "none") else values.name(node)


def _form(node: Node) -> Form:
    return cast(Form, values.choice(node, get_args(Form)))


def _tool_delivery(node: Node) -> ToolDelivery:
    given = fields(node, ("tool", "long_results", "inline_limit")) if isinstance(node.value, dict) else {}
    if "tool" not in given or len(given) < 2:
        raise node.error("needs tool and a setting", "Write, for example, {tool: terminal, inline_limit: 20000}.")
    return ToolDelivery(
        tool=values.name(given["tool"]),
        long_results=optional(given, "long_results", _form),
        inline_limit=optional(given, "inline_limit", values.count),
    )


def _output_name(node: Node) -> str:
    if values.word(node) in ("true", "false"):
        raise node.error("takes a name, not true or false", "Name a tool or a file, such as report.txt.")
    return values.name(node)


READERS: dict[KeyPath, Callable[[Node], object]] = {
    ("agent", "tool_use_enforcement"): values.model_switch,
    ("agent", "task_completion_guidance"): values.boolean,
    ("agent", "finish_the_job"): values.prose,
    ("agent", "intent_ack_continuation"): values.model_switch,
    ("agent", "max_nudges"): values.count,
    ("agent", "verify_on_stop"): partial(values.boolean, fix="Write true, false or auto."),
    ("agent", "max_turns"): values.turn_limit,
    ("agent", "max_tokens"): values.token_limit,
    ("agent", "max_cost"): values.cost_limit,
    ("agent", "input_price"): values.dollars,
    ("agent", "cached_input_price"): values.dollars,
    ("agent", "output_price"): values.dollars,
    ("tool_loop_guardrails", "warnings_enabled"): values.boolean,
    ("tool_loop_guardrails", "hard_stop_enabled"): values.boolean,
    ("tool_loop_guardrails", "warn_after", "exact_failure"): values.threshold,
    ("tool_loop_guardrails", "warn_after", "same_tool_failure"): values.threshold,
    ("tool_loop_guardrails", "warn_after", "idempotent_no_progress"): values.threshold,
    ("tool_loop_guardrails", "hard_stop_after", "exact_failure"): values.threshold,
    ("tool_loop_guardrails", "hard_stop_after", "same_tool_failure"): values.threshold,
    ("tool_loop_guardrails", "hard_stop_after", "idempotent_no_progress"): values.threshold,
    ("verify", "mode"): values.mode,
    ("verify", "max_revisions"): values.count,
    ("verify", "arithmetic"): partial(values.choice, choices=("recompute", "reject")),
    ("verify", "documents"): partial(values.choice, choices=("allow", "reject")),
    ("verify", "general_knowledge"): partial(values.choice, choices=("allow", "reject")),
    ("verify", "never_from_memory"): fact_classes,
    ("verify", "require"): lambda node: tuple(map(_requirement, values.items(node))),
    ("verify", "allow"): lambda node: tuple(map(_exemption, values.items(node))),
    ("verify", "withheld_text"): values.name,
    ("verify", "reviewer", "model"): _reviewer_model,
    ("verify", "reviewer", "api_base"): values.name,
    ("verify", "reviewer", "reviews"): partial(values.choice, choices=("answers", "doubts")),
    ("delivery", "long_results"): _form,
    ("delivery", "inline_limit"): values.count,
    ("delivery", "per_tool"): lambda node: tuple(map(_tool_delivery, values.items(node))),
    ("delivery", "authoritative"): lambda node: tuple(map(_output_name, values.names(node))),
}

ALIASES: dict[KeyPath, KeyPath] = {
    ("max_turns",): ("agent", "max_turns"),
    ("finish_the_job",): ("agent", "finish_the_job"),
    ("never_from_memory",): ("verify", "never_from_memory"),
    **{
        ("tool_loop_guardrails", alias): ("tool_loop_guardrails", level, counter)
        for alias, level, counter in [
            ("exact_failure_warn_after", "warn_after", "exact_failure"),
            ("same_tool_failure_warn_after", "warn_after", "same_tool_failure"),
            ("no_progress_warn_after", "warn_after", "idempotent_no_progress"),
            ("exact_failure_block_after", "hard_stop_after", "exact_failure"),
            ("same_tool_failure_halt_after", "hard_stop_after", "same_tool_failure"),
            ("no_progress_block_after", "hard_stop_after", "idempotent_no_progress"),
        ]
    },
}

PHRASES: dict[KeyPath, tuple[str, dict[KeyPath, object]]] = {
    ("on_text_only_turn_with_intent_verbs",): (
        "continue_once",
        {("agent", "intent_ack_continuation"): True, ("agent", "max_nudges"): 1},
    ),
    ("ungrounded_numeric_claim",): ("fail_closed", {("verify", "mode"): Mode.ENFORCE}),
}
"""Shorthands that take one fixed value, and what that value stands for."""

TOP_LEVEL_ONLY: tuple[KeyPath, ...] = (("models",), ("profiles",), ("mcp_servers",))
ALL_PATHS: tuple[KeyPath, ...] = (*READERS, *ALIASES, *PHRASES, ("tools",), *TOP_LEVEL_ONLY)


def _sections() -> dict[KeyPath, list[str]]:
    sections: dict[KeyPath, list[str]] = {}
    for path in ALL_PATHS:
        for depth, key in enumerate(path):
            if key not in sections.setdefault(path[:depth], []):
                sections[path[:depth]].append(key)
    return sections


SECTIONS = _sections()
"""The keys that each section takes; the top of the file is `()`."""
