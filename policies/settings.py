"""Reads a policy document into settings: the file's own, each profile's and each model's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from harness.policies import values
from harness.policies.document import Node
from harness.policies.foreign import check_foreign, is_foreign_tool_entry
from harness.policies.keys import (
    ALIASES,
    PHRASES,
    READERS,
    SECTIONS,
    TOP_LEVEL_ONLY,
    TRAITS,
    KeyPath,
    fact_classes,
    traits,
)
from harness.policies.model import BUILT_IN_PROFILES, McpServer, ModelRule, Setting
from harness.policies.servers import read_servers
from harness.policies.spelling import near_miss

_BUILT_IN = f"(?:{'|'.join(BUILT_IN_PROFILES)})"


@dataclass
class PolicyFile:
    settings: list[Setting] = field(default_factory=list)
    profiles: dict[str, list[Setting]] = field(default_factory=dict)
    models: list[ModelRule] = field(default_factory=list)
    servers: list[McpServer] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


def read_settings(document: Node) -> PolicyFile:
    """Every profile and model entry is checked, so a mistake shows today and not on the night it is used."""
    file = PolicyFile()
    entries = document.entries()
    profiles, models = entries.pop("profiles", Node(None)), entries.pop("models", Node(None))
    file.servers = read_servers(entries.pop("mcp_servers", Node(None)), file.ignored)
    file.settings = list(_section(entries, (), file.ignored))
    for name, node in profiles.entries().items():
        _check_profile_name(name, node)
        file.profiles[name] = list(_section(node.entries(), (), None))
    file.models = [_model_rule(node) for node in values.items(models)]
    return file


def _check_profile_name(name: str, node: Node) -> None:
    if name in SECTIONS[()]:
        raise node.error("is a section, not a profile", "Put it under the name of a profile, such as unattended.")
    built_on_ours = re.search(f"^{_BUILT_IN}[^a-z]|[^a-z]{_BUILT_IN}$", name) and not name.startswith("un-")
    if name not in BUILT_IN_PROFILES and not built_on_ours and (meant := near_miss(name, BUILT_IN_PROFILES)):
        raise node.error("is nearly the name of a built-in profile", f"Did you mean {meant}?")


def _model_rule(node: Node) -> ModelRule:
    entries = node.entries()
    patterns = values.model_patterns(entries.pop("match", Node(None)))
    if not patterns:
        raise node.error("has no match", "Start each entry with the models it is for, as in `- match: [qwen]`.")
    settings = _section(entries, (), None)
    label = ", ".join(patterns)
    return ModelRule(patterns, tuple(replace(each, origin=f"{each.origin} (models: {label})") for each in settings))


def _section(entries: dict[str, Node], section: KeyPath, ignored: list[str] | None) -> Iterator[Setting]:
    """`ignored` gathers foreign keys; it is None where there can be none."""
    # Short forms go first, so that the full key wins wherever it stands.
    for key in sorted(entries, key=lambda key: (*section, key) not in ALIASES and (*section, key) not in PHRASES):
        path, node = ALIASES.get((*section, key), (*section, key)), entries[key]
        if path in READERS:
            yield from _value(path, node, entries)
        elif path in PHRASES:
            yield from _phrase(path, node)
        elif path in SECTIONS:
            yield from _section(node.entries(), path, ignored)
        elif path == ("tools",):
            yield from _tools(node, ignored)
        elif path in TOP_LEVEL_ONLY:
            raise node.error("cannot be nested", f"{key} belongs at the top level.")
        else:
            check_foreign(key, node, section, shared=ignored is not None)
            if ignored is not None:
                ignored.append(node.name)


def _value(path: KeyPath, node: Node, siblings: dict[str, Node]) -> Iterator[Setting]:
    # Hermes writes null for "no cap on turns", and auto for "verify where it suits", which is our profile's choice.
    if node.is_blank and not (path == ("agent", "max_turns") and node.value is None):
        return
    if path == ("agent", "verify_on_stop") and values.word(node) == "auto":
        return
    if path == ("verify", "never_from_memory") and "arithmetic" in (classes := fact_classes(node)):
        # People list arithmetic here, though it has a switch of its own.
        yield Setting(path, tuple(each for each in classes if each != "arithmetic"), node.origin)
        if "arithmetic" not in siblings:
            yield Setting(("verify", "arithmetic"), "reject", node.origin)
    else:
        yield Setting(path, READERS[path](node), node.origin)


def _phrase(path: KeyPath, node: Node) -> Iterator[Setting]:
    phrase, meaning = PHRASES[path]
    if not node.is_blank:
        values.choice(node, [phrase])
        yield from (Setting(target, value, node.origin) for target, value in meaning.items())


def _tools(section: Node, ignored: list[str] | None) -> Iterator[Setting]:
    for name, node in section.entries().items():
        if ignored is not None and is_foreign_tool_entry(name, node):
            ignored.append(node.name)
        elif name in TRAITS or isinstance(node.value, dict):
            raise node.error("is not a tool with its traits", "Write, for example, `job_status: [observes, polls]`.")
        elif not node.is_blank:
            yield Setting(("tools", values.name(replace(node, value=name))), traits(node), node.origin)
