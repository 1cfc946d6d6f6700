"""Decides whether an unknown key is another program's or a mistake.

A Hermes `config.yaml` shares some sections with us, so not every unknown key there can be an error.
But a typo must never switch a guard off, so whatever looks meant for us is one.
"""

from harness.policies.document import Node
from harness.policies.keys import SECTIONS, TRAITS, KeyPath
from harness.policies.spelling import near_miss, suggestion

SHARED_SECTIONS = ("agent", "tool_loop_guardrails")
COMMON_WORDS = {"mode", "max_turns", "max_tokens", "allow", "tools", "models", "profiles", "model", "api_base"}
"""Keys of ours that other programs have too, in sections of their own."""
HOMES = {key: section for section, keys in SECTIONS.items() for key in keys if key not in ("model", "api_base")}
COMPOUND_KEYS = [key for key in HOMES if "_" in key]
"""Distinct enough to be recognised when both misspelt and misplaced."""


def check_foreign(key: str, node: Node, section: KeyPath, *, shared: bool) -> None:
    """Raises unless the unknown `key` can be passed over. Profiles and `models` entries are not `shared`."""
    if shared and section == () and key == "model" and not isinstance(node.value, list):
        return  # Hermes's choice of model, one letter from our `models`
    fix = _likely_intent(key, node, section)
    if fix or not shared or (section and section[0] not in SHARED_SECTIONS):
        raise node.error("is not a known key", fix or suggestion(key, SECTIONS[section]))


def is_foreign_tool_entry(key: str, node: Node) -> bool:
    """Hermes keeps settings of its own under `tools`."""
    if isinstance(node.value, dict):
        return key not in HOMES and not any(near_miss(inner, (*TRAITS, "traits")) for inner in node.value)
    return key == "tool_search" and isinstance(node.value, str) and not near_miss(node.value, TRAITS)


def _likely_intent(key: str, node: Node, section: KeyPath) -> str | None:
    if key == "profile" and isinstance(node.value, str):
        return "A profile is chosen with --profile or load_policy(profile=...), and defined under profiles."
    meant = key if key in HOMES else near_miss(key, SECTIONS[section]) or near_miss(key, COMPOUND_KEYS)
    if meant in SECTIONS[section]:
        return f"Did you mean {meant}?"
    if meant:
        return f"{meant} belongs {_under(HOMES[meant])}; check the indentation."
    outer, *inner = key.split(".")
    if inner and outer in SECTIONS[section]:
        return f"Write `{outer}:` on a line of its own, and indent the rest under it."
    # A section with an anchor is there to be used elsewhere.
    if isinstance(node.value, dict) and not node.anchored and node.value.keys() - COMMON_WORDS:
        for other, keys in SECTIONS.items():
            if node.value.keys() <= set(keys):
                return f"What it holds belongs {_under(other)}."
    return None


def _under(section: KeyPath) -> str:
    return f"under {'.'.join(section)}" if section else "at the top level"
