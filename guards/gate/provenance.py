"""Which of the agent's own words a result may merely be handing back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from harness.guards.deeds import ECHO_PROGRAMS
from harness.guards.receipts import Receipt, leaves
from harness.guards.tool_names import is_runner

_INLINE_CODE = frozenset({"-c", "-e", "-", "--eval", "-r"})
_MESSAGE_FLAGS = frozenset({"-m", "-am", "--message", "--title", "--body"})
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun", "awk")
_SELECTS_LITERAL = re.compile(r"(?i)\bselect\b(?!.*\bfrom\b).*", re.DOTALL)


def file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def authored_text(receipt: Receipt, writes: Sequence[Receipt]) -> str:
    """Its own echo, note or code, and what it wrote earlier into a file that this call reads or runs."""
    if receipt.is_note:
        return f"{receipt.args_text}\n{receipt.text}"
    parts = [receipt.args_text] if receipt.edited and not receipt.command else []
    if not receipt.command and (receipt.changes or "preview" in receipt.verbs):
        parts += _prose_arguments(receipt)
    if receipt.command:
        parts += [receipt.command] if receipt.script.heredocs else []
        for step in receipt.script.steps:
            runs_inline = step.program.startswith(_INTERPRETERS) and not _INLINE_CODE.isdisjoint(step.args)
            if step.program in ECHO_PROGRAMS or runs_inline:
                parts.append(_as_printed(step.program, step.args))
            parts += [message for flag, message in pairwise(step.args) if flag in _MESSAGE_FLAGS and " " in message]
    elif is_runner(receipt.call.name):
        parts.append(receipt.args_text)
    if literal := _SELECTS_LITERAL.search(receipt.args_text[:500]):
        parts.append(literal[0])
    for write in writes:
        if write.index >= receipt.index:
            break
        if any(file_name(path) in receipt.args_text for path in write.edited):
            parts.append(written_text(write))
        elif (
            not write.edited
            and not write.command
            and receipt.args
            and all(write.args.get(k) == v for k, v in receipt.args.items())
        ):
            # A note or a memory, read back under its key.
            parts += _prose_arguments(write)
    return "\n".join(parts)


def _prose_arguments(receipt: Receipt) -> list[str]:
    return [value for _, value in leaves(receipt.args) if isinstance(value, str) and " " in value]


def written_text(write: Receipt) -> str:
    return write.args_text.replace("\\n", "\n") if write.command else write.args_text


def _as_printed(program: str, args: Sequence[str]) -> str:
    if program == "printf" and len(args) > 1:
        fillers = iter(args[1:])
        return re.sub(r"%[-\d.]*[sdf]", lambda _: next(fillers, ""), args[0])
    return " ".join(args)
