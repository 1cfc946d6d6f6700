"""What a turn must have done before it may end as done."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from harness.guards.deeds import ECHO_PROGRAMS, READ_PROGRAMS
from harness.guards.receipts import Receipt
from harness.guards.shell import Step
from harness.guards.signs import PASSED_SUMMARY
from harness.guards.steps import edits_in_place
from harness.policies.model import Requirement

_CODE_FILE = re.compile(
    r"\.(?:py|ipynb|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|cs|fs|swift|mm?|[ch]|[ch]pp|cc|cxx|zig|rb|php"
    r"|pl|lua|r|jl|dart|exs?|erl|hs|ml|clj|sh|bash|zsh|ps1)$",
    re.IGNORECASE,
)
_ONLY_MENTION = (READ_PROGRAMS | ECHO_PROGRAMS | {"chmod", "shellcheck"}) - {"source"}
_STOPS_ON_ERROR = re.compile(r"\s*set -e[^|]*\Z")
_ENDS_IN_ZERO = re.compile(r"(?<![\w.])0\s*\Z")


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
    return [requirement for requirement in requirements if not _is_met(requirement, receipts)]


def _is_met(requirement: Requirement, receipts: Sequence[Receipt]) -> bool:
    attempts = [receipt for receipt in receipts if fits(requirement, receipt)]
    if requirement.after_last_edit:
        attempts = [last for last in attempts[-1:] if not _edited_after(requirement, last, receipts)]
    return any(not (each.troubled or each.dry_run or hides_exit(requirement, each)) for each in attempts)


def _edited_after(requirement: Requirement, attempt: Receipt, receipts: Sequence[Receipt]) -> bool:
    if any(step.program != "tee" and edits_in_place(step) for step in _steps_after(requirement, attempt)):
        return True
    # A command that failed at its end may have made its edit before that. The log of a check is no edit.
    return any(
        (later.command or not later.failed) and (not later.checks or any(map(_CODE_FILE.search, later.edited)))
        for later in receipts
        if later.index > attempt.index and later.edited
    )


def hides_exit(requirement: Requirement, receipt: Receipt) -> bool:
    """Whether the exit code is a later step's, as after `|| true`, and the output does not make up for it."""
    command = receipt.command or ""
    if not (receipt.script.masks_exit and _steps_after(requirement, receipt)) or _STOPS_ON_ERROR.match(command):
        return False
    tail = receipt.text[-2000:]
    return not ((receipt.checks and PASSED_SUMMARY.search(tail)) or ("$?" in command and _ENDS_IN_ZERO.search(tail)))


def _steps_after(requirement: Requirement, receipt: Receipt) -> Sequence[Step]:
    steps, pattern = receipt.script.steps, requirement.matches
    found = [at for at, step in enumerate(steps) if pattern and _runs(pattern, step)]
    return steps[found[-1] + 1 :] if found else ()


def _runs(pattern: str, step: Step) -> bool:
    """`echo git push` and `cat publish.sh` only mention the command."""
    # A step's program has lost its folder, which the pattern may name.
    if "/" in pattern and pattern.rpartition("/")[2].replace("\\", "").split()[:1] == [step.program]:
        return True
    found = re.search(pattern, step.line)
    return found is not None and (step.program not in _ONLY_MENTION or found.start() < len(step.program))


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
    steps = receipt.script.steps
    is_mentioned = any(re.search(requirement.matches, step.line) for step in steps)
    return not is_mentioned or any(_runs(requirement.matches, step) for step in steps)
