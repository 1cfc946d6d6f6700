"""The authoritative output, which a policy names by its tool or its file, and the files that the agent produced."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from harness.guards.delivery.reading import is_excerpt, source_of
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.record import Record
from harness.guards.text.tags import tagged
from harness.guards.vocabulary import operations
from harness.guards.vocabulary.patterns import regex

_SHOWS_CONTENT = frozenset(
    "cat head tail less more grep egrep rg ag awk sed cut sort uniq jq yq nl column zcat zgrep tac".split()
)
_FILE_NAME = regex(r"[\w ()+@-][\w .()+@-]*")
_SAYS_WRITTEN = regex(r"(?i)\b(?:wr[io]t|sav|creat|export|generat|produc|output)")
_EDGE = 5_000


def is_authoritative(receipt: Receipt, names: Sequence[str]) -> bool:
    if receipt.result.is_error or is_excerpt(receipt):
        return False
    return any(fnmatchcase(receipt.call.name, name) for name in names) or any(
        fnmatchcase(f"/{path}", f"*/{name.removeprefix('./').lstrip('/')}")
        for path in _files_read(receipt)
        for name in names
    )


def was_read(record: Record, names: Sequence[str]) -> bool:
    """Its head, tail and index are not enough: the model must have got it whole, or looked into it."""
    for receipt in record.receipts:
        shown = receipt.shown
        if shown is None and is_authoritative(receipt, names):
            return True
        with suppress(ValueError):
            if shown and is_excerpt(receipt) and is_authoritative(source_of(receipt.args, record.receipts), names):
                return True
    return False


def own_file(receipt: Receipt, record: Record, names: Sequence[str]) -> str | None:
    """The file that this call read, if the agent's own earlier work produced it."""
    if receipt.result.is_error or is_authoritative(receipt, names):
        return None
    return next((path for path in _files_read(receipt) if _was_produced(path, receipt, record)), None)


def hint(receipt: Receipt, record: Record, names: Sequence[str]) -> str:
    """The note that follows a result; empty if it needs none."""
    if not names or not receipt.raw.strip():
        return ""
    if is_authoritative(receipt, names):
        return tagged("This is the authoritative output. Report values as it prints them.")
    if own_file(receipt, record, names):
        return tagged(f"You produced this file. The authoritative output is {' or '.join(names)}: report from that.")
    return ""


def _files_read(receipt: Receipt) -> Iterator[str]:
    if receipt.command:
        given = (arg for step in receipt.script.steps if step.program in _SHOWS_CONTENT for arg in step.args)
        paths = [arg for arg in given if not arg.startswith("-")]
    elif receipt.changes or receipt.runs_code:
        paths = []
    else:
        named = (value for key, value in leaves(receipt.args) if operations.PATH_KEYS.search(key))
        paths = [value for value in named if isinstance(value, str)]
    return (path.replace("\\", "/") for path in paths)


def _was_produced(path: str, reading: Receipt, record: Record) -> bool:
    """The agent wrote it, or its work was the first to name it, as an input deck names a program's output file."""
    name = path.rpartition("/")[2]
    if not _FILE_NAME.fullmatch(name):
        return False
    earlier = [receipt for receipt in record.receipts[: reading.index + 1] if not receipt.result.is_error]
    if any(edited.replace("\\", "/").rpartition("/")[2] == name for each in earlier for edited in each.edited):
        return True
    named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)")
    if "." not in name or any(map(named.search, (*record.prompts, *record.user_texts))):
        return False
    for receipt in earlier:
        if named.search(receipt.args_text):
            return receipt is not reading and not receipt.observes and path not in _files_read(receipt)
        text = f"{receipt.text[:_EDGE]}\n{receipt.text[-_EDGE:]}"
        if found := named.search(text):
            line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            return not receipt.observes and bool(_SAYS_WRITTEN.search(line))
    return False
