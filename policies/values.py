"""Readers of single values: generous about spelling, strict about meaning."""

import os
import re
from collections.abc import Collection
from dataclasses import replace

from harness.policies.document import Node, parse
from harness.policies.errors import PolicyError
from harness.policies.model import Mode, ModelSwitch
from harness.policies.spelling import suggestion

ON = ("true", "yes", "on", "always", "enabled", "1")
OFF = ("false", "no", "off", "never", "disabled", "0")
UNLIMITED = ("unlimited", "none", "infinite", "infinity", "inf", ".inf", "∞", "0", "-1")

VARIABLE = re.compile(r"\$\{(\w+)\}")
WHOLE_NUMBER = re.compile(r"\+?(\d{1,9}|\d{1,3}(?:_\d{3}){1,2})(?:\.0{1,2})?")
DOLLARS = re.compile(r"\$?((?:\d{1,9}\.?\d{0,20}|\.\d{1,20})(?:e-\d{1,2})?)(?: ?usd)?")
CURLY_QUOTED = re.compile(r"[“‘„].*[”’“]")


def text(node: Node) -> str:
    """The value with `${VAR}` expanded."""
    if not isinstance(node.value, str):
        raise node.error(f"is {node.describe()}, not a single value", "Put it in quotes if it is meant as text.")
    if "\ufffd" in node.value:
        raise node.error("holds a character in an unknown encoding", "Save the file as UTF-8.")
    if CURLY_QUOTED.fullmatch(node.value):
        raise node.error("is in curly quotes, which YAML takes as part of the value", "Use straight quotes.")

    def expand(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise node.error(f"uses {variable[0]}, which is unset or empty", "Set the variable, or write the value.")
        return os.environ[variable[1]]

    return VARIABLE.sub(expand, node.value)


def word(node: Node) -> str:
    return text(node).strip().lower()


def name(node: Node) -> str:
    if not (written := text(node).strip()):
        raise node.error("is empty", "Write a value, or remove it.")
    return written


def prose(node: Node) -> str:
    if word(node) in ON + OFF:
        raise node.error("takes text, not true or false", "The switch is agent.task_completion_guidance.")
    return name(node)


def choice(node: Node, choices: Collection[str]) -> str:
    written = re.sub("[- ]", "_", word(node))
    if written not in choices:
        raise node.error(f"cannot be {node.describe()}", suggestion(written, choices))
    return written


def mode(node: Node) -> Mode:
    # Another YAML reader, or a tool that rewrote the file, has turned `off` into false.
    return Mode.OFF if word(node) == "false" else Mode(choice(node, list(Mode)))


def boolean(node: Node, fix: str = "Write true or false.") -> bool:
    if word(node) not in ON + OFF:
        raise node.error(f"cannot be {node.describe()}", fix)
    return word(node) in ON


def count(node: Node, least: int = 0, advice: str = "") -> int:
    number = WHOLE_NUMBER.fullmatch(word(node))
    if not number or int(number[1]) < least:
        raise node.error(f"cannot be {node.describe()}", f"Write a whole number, {least} or more{advice}.")
    return int(number[1])


def threshold(node: Node) -> int:
    return count(node, 1, "; the off switches are warnings_enabled and hard_stop_enabled")


def turn_limit(node: Node) -> int | None:
    return None if node.value is None or word(node) in UNLIMITED else count(node, 1, ", or unlimited")


def token_limit(node: Node) -> int | None:
    # Zero could mean none at all or no limit, and the wrong guess costs money.
    return None if word(node) == "unlimited" else count(node, 1, ", or unlimited")


def dollars(node: Node) -> float:
    if not (amount := DOLLARS.fullmatch(word(node))):
        raise node.error(f"cannot be {node.describe()}", "Write US dollars with a decimal point, such as 2.50.")
    return float(amount[1])


def cost_limit(node: Node) -> float | None:
    if word(node) == "unlimited":
        return None
    if not (amount := dollars(node)):
        raise node.error(f"cannot be {node.describe()}", "Write an amount above 0, or unlimited.")
    return amount


def pattern(node: Node) -> str:
    written = text(node)
    if "\b" in written:
        raise node.error("holds a backspace, which is what \\b means in double quotes", "Use single quotes.")
    if re.search(r"\[:[a-z]+:\]", written):
        raise node.error("uses a POSIX class, which Python reads as single letters", r"Write \d, \w, \s or a range.")
    try:
        re.compile(written)
    except (re.error, OverflowError, RecursionError) as error:
        fix = "Put a backslash before a literal ( [ * + or ?, and the pattern in single quotes."
        raise node.error(f"is not a regular expression: {error}", fix) from None
    return written


def items(node: Node) -> list[Node]:
    """The items of a list. One item may stand alone, and a list may be stored as a string."""
    if node.is_blank:
        return []
    if _is_stored_list(node):
        try:
            # Aliases inside a string would escape the file's limit on expansion.
            stored = parse(text(node), node.file, aliases=False)
        except PolicyError:
            raise node.error(f"starts like a list but is none: {node.describe()}", 'Write ["a", "b"].') from None
        node = _relocated(stored, node)
    if not isinstance(node.value, list):
        return [node]
    return [replace(item, name=f"{node.name}[{index}]") for index, item in enumerate(node.value)]


def names(node: Node) -> list[Node]:
    """Like `items`, for names: these hold no comma, so `a, b` without brackets is two of them."""
    return [replace(item, value=part) for item in items(node) for part in name(item).split(",")]


def model_patterns(node: Node) -> tuple[str, ...]:
    return tuple(name(item) for item in names(node))


def model_switch(node: Node) -> ModelSwitch:
    if isinstance(node.value, list) or _is_stored_list(node):
        return model_patterns(node)
    if word(node) == "auto":
        return "auto"
    return boolean(node, "Write auto, true, false, or model names in brackets, such as [qwen, grok].")


def _is_stored_list(node: Node) -> bool:
    return isinstance(node.value, str) and word(node).startswith("[")


def _relocated(node: Node, holder: Node) -> Node:
    """Lines inside a string mean nothing in the file, so every part gets the line of the string."""
    if isinstance(node.value, list):
        return replace(holder, value=[_relocated(item, holder) for item in node.value])
    if isinstance(node.value, dict):
        return replace(holder, value={key: _relocated(item, holder) for key, item in node.value.items()})
    return replace(holder, value=node.value)
