"""Keeps a model whose reply was sent back from doing again what it has already done: a mail, a push, a payment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.sameness import call_key
from harness.guards.receipts.shell import Step
from harness.guards.receipts.wrappers import INTERPRETER, SCRIPT_FILE, innermost
from harness.guards.vocabulary import operations
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stem, stems, vocabulary

_PREPARES = vocabulary("install i ci add checkout switch stash pull clone download up down init clean")
"""Subcommands that make ready for a check, and do no harm when they run again."""
_MOVES_ON_SCREEN = vocabulary("click type press fill navigate scroll select drag")
_SENDS = vocabulary("send mail email notify")
_MAILERS = frozenset("sendmail mailx msmtp mutt".split())
_CARRIES_FILES = vocabulary("commit push deploy redeploy publish release upload sync start restart reload migrate")
_COMPUTES = vocabulary("calc calculator math sum multiply divide subtract sqrt average parse evaluate")
_SHELL_PLUMBING = frozenset(
    "exit false read shift unset local trap umask pushd popd mktemp activate paste comm tac".split()
)
_REACHES_OUT = regex(
    r"(?i)smtp|subprocess|child_process|\b(?:system|popen|urlopen|send\w*|post|put|publish|upload\w*|commit)\b"
)
"""In code that the model wrote out, which is otherwise a plain computation."""
_WORDING = frozenset("body text message content subject title html comment description summary note".split())


@dataclass(frozen=True)
class Repeat:
    earlier: Receipt
    certain: bool
    """The very same effect, and nothing has changed since. Otherwise the model may have a reason."""


def repeat(asked: Receipt, receipts: Sequence[Receipt], sent_back_at: int) -> Repeat | None:
    """Whether the call `asked` repeats an effect of a receipt whose index is below `sent_back_at`."""
    guarded = [receipt for receipt in receipts if receipt.index < sent_back_at]
    known = _effects(asked) if guarded else {}
    effects = _possible_effects(asked) | known if guarded else {}
    for earlier in reversed(guarded if effects else []):
        done = _possible_effects(earlier) | _effects(earlier)
        shared = [effect for effect in effects if effects[effect] in done.values()]
        if not shared or earlier.troubled:
            continue
        since = [later for later in receipts if later.index > earlier.index and later.changes and not later.failed]
        has_news = any(later.edited or stem("commit") in later.verbs for later in [*since, asked])
        if has_news and all(_CARRIES_FILES.intersection(steps.name_stems(effects[each])) for each in shared):
            continue
        return Repeat(earlier, certain=bool(known) and not since and call_key(asked.call) == call_key(earlier.call))
    return None


def _effects(receipt: Receipt) -> dict[str, tuple[str, ...]]:
    """Each lasting effect of the call, with what is left of it when its wording is set aside."""
    if _is_idle(receipt):
        return {}
    if receipt.command:
        found = {step.line: _aim(step) for step in receipt.script.steps if _lasts(step)}
        appends = ">>" in receipt.command and not receipt.runs_code
        return found | ({receipt.command: (receipt.command.strip(),)} if appends else {})
    rewrites = receipt.edited and stem("append") not in receipt.verbs
    harmless = rewrites or receipt.checks or _MOVES_ON_SCREEN.intersection(receipt.verbs)
    if not receipt.changes or (harmless and "changes" not in receipt.traits):
        return {}
    aimed = sorted(f"{key}={value}" for key, value in leaves(receipt.args) if _WORDING.isdisjoint(split(key)[-1:]))
    return {call_key(receipt.call): (receipt.call.name, *aimed)}


def _possible_effects(receipt: Receipt) -> dict[str, tuple[str, ...]]:
    """The same for a script or a tool whose name does not say what it does."""
    if _is_idle(receipt):
        return {}
    if receipt.command:
        inner = (step for outer in receipt.script.steps for step in innermost(outer))
        return {step.line: _aim(step) for step in inner if _is_opaque(step, receipt.command)}
    if receipt.changes or receipt.observes or receipt.checks:
        return {}
    is_plain = not _REACHES_OUT.search(receipt.args_text) if receipt.runs_code else _COMPUTES & set(receipt.verbs)
    return {} if is_plain else {call_key(receipt.call): (call_key(receipt.call),)}


def _is_idle(receipt: Receipt) -> bool:
    return receipt.dry_run or (receipt.waits and not receipt.command) or "observes" in receipt.traits


def _is_opaque(step: Step, command: str) -> bool:
    if INTERPRETER.fullmatch(step.program):
        return bool(_REACHES_OUT.search(command))
    if steps.runs_nothing(step) or step.program in _SHELL_PLUMBING or step.program in operations.NO_MATCH_PROGRAMS:
        return False
    is_script = bool(SCRIPT_FILE.fullmatch(step.program))
    if is_script and not stems(step.program).isdisjoint(_SENDS):
        # `check_and_mail.sh` begins like a read.
        return True
    if steps.reads(step) or steps.checks(step) or _COMPUTES & stems(step.program):
        return False
    return _lasts(step) or (is_script and not _PREPARES & stems(step.program)) or not steps.changes(step)


def _lasts(step: Step) -> bool:
    if step.program in _MAILERS:
        return True
    is_local = step.program in operations.CHANGE_PROGRAMS or steps.edits_in_place(step)
    prepares = _PREPARES.intersection(steps.name_stems(steps.names(replace(step, args=step.args[:2]))[1:]))
    return steps.changes(step) and not is_local and not prepares


def _aim(step: Step) -> tuple[str, ...]:
    """Without flags and quoted sentences."""
    return (step.program, *(arg for arg in step.args if " " not in arg and not arg.startswith("-")))
