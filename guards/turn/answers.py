"""Which part of a reply is the answer."""

from __future__ import annotations

import json
import re

from harness.guards.vocabulary.patterns import regex

_REASONING = regex(
    r"(?:\s*<(think|thinking|thought|reasoning|reflection|scratchpad|reasoning_scratchpad)>.*?(?:</\1>|\Z))+\s*",
    re.DOTALL | re.IGNORECASE,
)
_LONE_REASONING_END = regex(r"^</think>\s*", re.MULTILINE)
FENCE = regex(
    r"^[ \t]*(?P<mark>`{3,}+|~{3,}+)(?P<info>[^`\n]*)\n(?P<body>.*?)(?:^[ \t]*(?P=mark)|\Z)", re.DOTALL | re.MULTILINE
)


def without_reasoning(reply: str) -> str:
    """The reply after any reasoning block that opens it; always a suffix of the reply."""
    # Some chat templates put the opening tag in the prompt, so that the reply holds only the closing one.
    block = _REASONING.match(reply) or ("<think>" not in reply and _LONE_REASONING_END.search(reply))
    return reply[block.end() :] if block else reply


def is_json(answer: str) -> bool:
    """Whether a program is going to parse the answer: a JSON object or list, bare or alone in a fence."""
    text = answer.strip()
    if fenced := FENCE.fullmatch(text):
        text = fenced["body"]
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
