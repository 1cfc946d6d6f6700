"""Which of the agent's own words a result may merely be handing back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.vocabulary.operations import ECHO_PROGRAMS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.tool_names import is_runner

_INLINE_CODE = frozenset({"-c", "-e", "-", "--eval", "-r"})
_MESSAGE_FLAGS = frozenset({"-m", "-am", "--message", "--title", "--body"})
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun", "awk")
_SELECTS_LITERAL = regex(r"(?i)\bselect\b(?!.*\bfrom\b).*", re.DOTALL)


def file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


class Changes:
    """The calls that wrote something, filed so that no call is held against all the others."""

    def __init__(self, receipts: Sequence[Receipt]) -> None:
        self._by_file: dict[str, list[Receipt]] = {}
        self._by_argument: dict[tuple[str, str], list[Receipt]] = {}
        for write in (receipt for receipt in receipts if receipt.changes and not receipt.result.is_error):
            for name in set(map(file_name, write.edited)):
                self._by_file.setdefault(name, []).append(write)
            for key, value in () if write.edited or write.command else write.args.items():
                self._by_argument.setdefault(_filed(key, value), []).append(write)

    def read_by(self, receipt: Receipt) -> list[Receipt]:
        """Earlier writes of a file that the call names, and notes or memories that it reads back under their key."""
        names = filter(receipt.args_text.__contains__, self._by_file)
        found = {write for name in names for write in self._by_file[name]}
        keyed = (self._by_argument.get(_filed(*item), []) for item in receipt.args.items() if item[1] is not None)
        for note in min(keyed, key=len, default=[]):
            if all(note.args.get(key) == value for key, value in receipt.args.items()):
                found.add(note)
        return sorted((write for write in found if write.index < receipt.index), key=attrgetter("index"))


def _filed(key: str, value: object) -> tuple[str, str]:
    return key, value if isinstance(value, str) else ""


def authored_text(receipt: Receipt, changes: Changes) -> str:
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
    for write in changes.read_by(receipt):
        parts += [written_text(write)] if write.edited else _prose_arguments(write)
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
