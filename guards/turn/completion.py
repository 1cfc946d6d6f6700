"""What a turn must have done before it may end as done."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.recovery import recovers
from harness.guards.receipts.result import State
from harness.guards.receipts.shell import SHELLS, Script, Step
from harness.guards.receipts.steps import DATABASE_CLIENTS, checks, edits_in_place, runs_nothing
from harness.guards.receipts.wrappers import SCRIPT_FILE, innermost, layers
from harness.guards.vocabulary import operations
from harness.guards.vocabulary.filetypes import SOURCE_FILE
from harness.guards.vocabulary.outcome_signs import DRY_RUN
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import EDITED, Requirement

_ONLY_MENTION = operations.READ_PROGRAMS.union(
    operations.ECHO_PROGRAMS, "chmod chown touch mkdir shellcheck whereis pgrep pkill logger vi vim nano".split()
)
_NAMES_PACKAGES = frozenset("install i add show info list search remove uninstall update upgrade download".split())
_PACKAGERS = regex(r"pip[\dx.]*|uv|poetry|pdm|conda|p?npm|yarn|bun|gem|cargo|go|apt(?:-get)?|dnf|yum|apk|brew")
_PROGRAMS = frozenset("git docker kubectl helm terraform rsync curl make npm tox".split()).union(
    *(check.programs for check in operations.CHECKS.values())
)
_READS_COMMANDS = DATABASE_CLIENTS | SHELLS | {"ssh"}
_ANY_ORDER = regex(r"[;|\n]|(?<![&>])&(?![&>])")
_OPTION_BEFORE = regex(r" -[\w-]+[ =]\Z")
_NOT_DONE = (State.FAILED, State.DRY_RUN, State.WAITING)
_TAIL = 200
_STOPS_ON_ERROR = regex(r"\s*set -e[^|]*\Z")
_ENDS_IN_ZERO = regex(r"(?<![\w.])0\s*\Z")


def unrun_edits(receipts: Iterable[Receipt]) -> list[str]:
    """The code files that were edited after the last test, build or program run."""
    paths: dict[str, None] = {}
    for receipt in receipts:
        if receipt.runs_code:
            paths.clear()
        elif not receipt.result.is_error:
            paths.update(dict.fromkeys(path for path in receipt.edited if SOURCE_FILE.search(path)))
    return list(paths)


def unmet(
    requirements: Iterable[Requirement], receipts: Sequence[Receipt], held_back: Sequence[str]
) -> list[Requirement]:
    """At the end of a turn. What must come `before` a call is due only if that call was made, or `held_back`."""
    return [
        each
        for each in requirements
        if _is_due(each, receipts)
        and (not _is_met(each, receipts) if each.before is None else _came_late(each, receipts, held_back))
    ]


def unmet_before(asked: Receipt, requirements: Iterable[Requirement], receipts: Sequence[Receipt]) -> list[Requirement]:
    """What has to succeed before this call may run."""
    return [
        each
        for each in requirements
        if _is_call(each.before, asked)
        and _is_due(each, [*receipts, asked])
        and not (_is_met(each, receipts) or _leads(each, asked))
    ]


def _is_call(pattern: str | None, receipt: Receipt) -> bool:
    """By the tool's name, the command or the arguments."""
    if pattern is None:
        return False
    is_fit = not receipt.dry_run and fits(Requirement(matches=pattern), receipt)
    if receipt.command is None:
        is_named = not receipt.dry_run and re.search(pattern, receipt.call.name)
        return bool(is_named) or (is_fit and not (receipt.observes or receipt.edited))
    # A command in the background proves nothing, but it runs.
    every = (replace(step, in_background=False) for step in receipt.script.steps if not DRY_RUN.search(step.line))
    return is_fit or any(_runs(pattern, step) for step in every)


def _is_due(requirement: Requirement, receipts: Sequence[Receipt]) -> bool:
    if requirement.when == EDITED:
        return any(map(_edits, receipts))
    return not requirement.when or any(_is_call(requirement.when, each) for each in receipts if not each.result.failed)


def _edits(receipt: Receipt) -> bool:
    """A command that failed at its end may have made its edit before that. The log of a check is no edit."""
    went_through = receipt.command or not receipt.result.is_error
    return bool(went_through) and any(SOURCE_FILE.search(path) or not receipt.checks for path in receipt.edited)


def _came_late(requirement: Requirement, receipts: Sequence[Receipt], held_back: Sequence[str]) -> bool:
    """A host may run a call without asking first."""
    made = [at for at, each in enumerate(receipts) if _is_call(requirement.before, each)]
    if not made:
        return requirement.before in held_back and not _is_met(requirement, receipts)
    return any(unmet_before(receipts[at], [requirement], receipts[:at]) for at in made)


def _leads(requirement: Requirement, asked: Receipt) -> bool:
    """As in `pytest && git push`, where the shell itself keeps the order."""
    if not requirement.matches or _ANY_ORDER.search(asked.command or ""):
        return False
    for step in asked.script.steps:
        if _runs(requirement.before or "", step):
            break
        if _runs(requirement.matches, step):
            return True
    return False


def _is_met(requirement: Requirement, receipts: Sequence[Receipt]) -> bool:
    attempts = [receipt for receipt in receipts if fits(requirement, receipt)]
    failed_checks = [each for each in attempts if each.checks and each.result.failed]
    if failed_checks and not any(recovers(each, failed_checks[-1]) for each in attempts):
        return False
    if requirement.after_last_edit:
        attempts = [last for last in attempts[-1:] if not _edited_after(requirement, last, receipts)]
    elif requirement.before:
        attempts = attempts[-1:]
    return any(each.result.state not in _NOT_DONE and not hides_exit(requirement, each) for each in attempts)


def _edited_after(requirement: Requirement, attempt: Receipt, receipts: Sequence[Receipt]) -> bool:
    rest = _steps_after(requirement.matches, attempt.script)
    if any(step.program != "tee" and edits_in_place(step) for step in rest):
        return True
    return any(_edits(later) for later in receipts if later.index > attempt.index)


def hides_exit(requirement: Requirement, receipt: Receipt) -> bool:
    """Whether the exit code is a later step's, as after `|| true`, and the output does not make up for it."""
    command, pattern = receipt.command or "", requirement.matches
    wrapped = [inner for step in receipt.script.steps for _, inner in layers(step) if inner]
    is_masked = any(script.masks_exit and _steps_after(pattern, script) for script in (receipt.script, *wrapped))
    if not is_masked or _STOPS_ON_ERROR.match(command):
        return False
    return not (receipt.result.summary or ("$?" in command and _ENDS_IN_ZERO.search(receipt.text[-_TAIL:])))


def _steps_after(pattern: str | None, script: Script) -> Sequence[Step]:
    found = [at for at, step in enumerate(script.steps) if pattern and _runs(pattern, step)]
    return script.steps[found[-1] + 1 :] if found else ()


def _runs(pattern: str, step: Step) -> bool:
    return any(_is_run_by(pattern, each, inner) for layer, inner in layers(step) for each in _spellings(layer))


def _spellings(step: Step) -> Iterator[Step]:
    """`git -C site push` is a `git push`."""
    yield step
    if step.program == "git" and step.args[:1] in (("-C",), ("-c",)):
        yield from _spellings(replace(step, args=step.args[2:]))


def _is_run_by(pattern: str, step: Step, inner: Script | None) -> bool:
    """`echo git push`, `git add publish.sh` and `pip install pytest` only mention the command."""
    found = re.search(pattern, step.line) or re.search(pattern, step.lead + step.line)
    if not found or (all(map(runs_nothing, innermost(step))) and not found[0].endswith(step.args[-1:])):
        return False
    lead = len(found.string) - len(step.line)
    if found.end() <= lead and _OPTION_BEFORE.search(step.lead[: found.start()]):
        return False
    # How far into the arguments the match begins.
    at = found.start() - lead - len(step.program)
    if inner is not None:
        # A wrapper's own words may be asked for, such as a host. What it wraps is matched in its turn.
        return at < 0 or not any(re.search(pattern, each.lead + each.line) for each in (inner.steps or [step]))
    return at < 0 or _acts_on(step, " ".join(("", *step.args))[:at].count(" "), found[0])


def _acts_on(step: Step, position: int, matched: str) -> bool:
    """Whether an argument is a subcommand or a target of the work, given its place among the words of the line."""
    argument = [arg for arg in step.args for _ in arg.split(" ")][max(position - 1, 0)] if step.args else ""
    if step.program in _ONLY_MENTION or (" " in argument and step.program not in DATABASE_CLIENTS):
        return False
    if _PACKAGERS.fullmatch(step.program) and _NAMES_PACKAGES.intersection(step.args[: position - 1][:2]):
        return False
    if step.program == "git" and {"add", "log", "show", "diff", "grep", "help"} & set(step.args[: position - 1]):
        return False
    if "://" in argument:
        return not SCRIPT_FILE.fullmatch(matched)
    if matched.partition(" ")[0] in _PROGRAMS:
        return step.program in operations.TASK_RUNNERS
    return not SCRIPT_FILE.fullmatch(argument) or "tests" in checks(step)


def fits(requirement: Requirement, receipt: Receipt) -> bool:
    """Whether this is the call that is required, however it went."""
    if requirement.tool not in (None, receipt.call.name):
        return False
    if requirement.matches is None:
        return True
    if receipt.command is None:
        return bool(re.search(requirement.matches, json.dumps(receipt.call.args, ensure_ascii=False, default=str)))
    pattern, script = requirement.matches, receipt.script
    if any(_runs(pattern, step) for step in script.steps):
        return True
    found = re.search(pattern, receipt.command)
    if not found or any(re.search(pattern, step.lead + step.line) for step in script.steps):
        return False
    # The pattern spans steps, quotes, a variable or a redirect. A comment or a here-document runs nothing.
    running = [step for step in script.steps if not (step.in_background or runs_nothing(step))]
    before = receipt.command[: found.start()].rpartition("\n")[2]
    is_text = "#" in before or any(found[0] in text for text in script.heredocs)
    is_fed = bool(script.heredocs) and any(step.program in _READS_COMMANDS for step in running)
    return any(step.program not in _ONLY_MENTION or script.redirects for step in running) and (is_fed or not is_text)
