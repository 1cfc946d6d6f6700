"""Which part of a reply, or of a delivering call, is the answer."""

from __future__ import annotations

import json
import re

from harness.guards.receipts.receipt import ToolCall
from harness.guards.vocabulary.patterns import regex

_REASONING = regex(
    r"(?:\s*<(think|thinking|thought|reasoning|reflection|scratchpad|reasoning_scratchpad)>.*?(?:</\1>|\Z))+\s*",
    re.DOTALL | re.IGNORECASE,
)
_LONE_REASONING_END = regex(r"^</think>\s*", re.MULTILINE)
FENCE = regex(
    r"^[ \t]*(?P<mark>`{3,}+|~{3,}+)(?P<info>[^`\n]*)\n(?P<body>.*?)(?:^[ \t]*(?P=mark)|\Z)", re.DOTALL | re.MULTILINE
)

# Arguments that say where or how a message goes. They tell its reader nothing.
_ENVELOPE = regex(
    r"to|cc|bcc|from|sender|recipients?|target|destination|channel|room|chat|thread|platform|action|priority|format"
    r"|parse_mode|timeout|silent|reply_to|(?:chat|channel|room|thread|user|recipient|conversation)_(?:id|ts)",
    re.IGNORECASE,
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


def delivered_text(call: ToolCall) -> str:
    """What the reader of a delivering call is told: its one text, or else its arguments as JSON."""
    told = {name: value for name, value in call.args.items() if not _ENVELOPE.fullmatch(name)}
    values = list(told.values())
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    return json.dumps(told, ensure_ascii=False, default=str)
