"""What a turn must have done before it may end as done."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from harness.guards.receipts import Receipt
from harness.policies.model import Requirement

_CODE_FILE = re.compile(
    r"\.(?:py|ipynb|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|cs|fs|swift|mm?|[ch]|[ch]pp|cc|cxx|zig|rb|php"
    r"|pl|lua|r|jl|dart|exs?|erl|hs|ml|clj|sh|bash|zsh|ps1)$",
    re.IGNORECASE,
)
_ONLY_MENTION = {"echo", "printf", "grep", "rg"}


def unrun_edits(receipts: Iterable[Receipt]) -> list[str]:
    """The code files that were edited after the last test, build or program run."""
    paths: dict[str, None] = {}
    for receipt in receipts:
        if receipt.runs_code:
            paths.clear()
        elif not receipt.failed:
            paths.update(dict.fromkeys(path for path in receipt.edited if _CODE_FILE.search(path)))
    return list(paths)


def unmet(requirements: Iterable[Requirement], receipts: Sequence[Receipt]) -> list[Requirement]:
    return [
        requirement
        for requirement in requirements
        if not any(fits(requirement, receipt) and _succeeded(receipt) for receipt in receipts)
    ]


def _succeeded(receipt: Receipt) -> bool:
    return not (receipt.troubled or receipt.dry_run)


def fits(requirement: Requirement, receipt: Receipt) -> bool:
    """Whether this is the call that is required, however it went."""
    if requirement.tool not in (None, receipt.call.name):
        return False
    if requirement.matches is None:
        return True
    if receipt.command is None:
        return bool(re.search(requirement.matches, json.dumps(receipt.call.args, ensure_ascii=False, default=str)))
    if not re.search(requirement.matches, receipt.command):
        return False
    # `echo git push` only mentions the command.
    steps = [
        step for step in receipt.script.steps if re.search(requirement.matches, " ".join([step.program, *step.args]))
    ]
    return not steps or any(step.program not in _ONLY_MENTION for step in steps)
