"""Keeps a model from doing again what it has already done: a mail, a push, a payment.

A model whose reply was sent back tends to start over, so after that anything that may have an effect is held back.
At other times only the very same effect is, and only one that does harm twice.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.receipts.sameness import last_word, screen_move, values_of
from harness.guards.receipts.shell import Step
from harness.guards.receipts.wrappers import INTERPRETER, SCRIPT_FILE, innermost
from harness.guards.vocabulary import operations, tool_names
from harness.guards.vocabulary import repetition as words
from harness.guards.vocabulary.words import stem, stems

_NOT_DONE = (State.FAILED, State.NO_EFFECT, State.DRY_RUN)


@dataclass(frozen=True)
class Repeat:
    earlier: Receipt
    certain: bool
    """The very same effect, and nothing since calls for another. Otherwise the model may have a reason."""


def repeat(asked: Receipt, receipts: Sequence[Receipt], sent_back_at: int, task: str = "") -> Repeat | None:
    """Whether the call `asked` repeats an effect. Receipts below `sent_back_at` came before a reply was sent back."""
    known = _effects(asked)
    effects = _possible_effects(asked) | known if sent_back_at else known
    for earlier in reversed(receipts if effects else []):
        done = earlier.reading(_all_effects)
        is_same, is_redone = not known.keys().isdisjoint(done), earlier.index < sent_back_at
        shared = [effect for effect in effects if effects[effect] in done.values()] if is_same or is_redone else []
        if not shared or earlier.result.state in _NOT_DONE:
            continue
        between = [later for later in receipts if later.index > earlier.index]
        since = [later for later in between if later.changes and not later.result.failed]
        has_news = any(later.edited or stem("commit") in later.verbs for later in [*since, asked])
        if has_news and all(words.CARRIES_FILES.intersection(steps.name_stems(effects[each])) for each in shared):
            continue
        if is_same and _is_outward(asked):
            is_meant = _is_still_owed(known, receipts, task) or words.REPLY.search(earlier.raw)
            return Repeat(earlier, certain=not (is_meant or any(_gives_reason(each, asked) for each in since)))
        if is_redone:
            return Repeat(earlier, certain=is_same and not since and values_of(asked.call) == values_of(earlier.call))
        if _adds_up(asked) and not since and not any(later.waits for later in [*between, asked]):
            return Repeat(earlier, certain=False)
    return None


def _is_still_owed(effects: Collection[str], receipts: Sequence[Receipt], task: str) -> bool:
    """The task asks for the same thing more often than it has been done."""
    if not (found := words.MORE_THAN_ONCE.search(task.lower())):
        return False
    done = [each for each in receipts if each.result.state not in _NOT_DONE]
    times = sum(not each.reading(_all_effects).keys().isdisjoint(effects) for each in done)
    return times < (words.TIMES.get(found[1]) or int(found[1]))


def _is_outward(call: Receipt) -> bool:
    if call.command:
        lasting = [step for step in call.script.steps if _lasts(step)]
        asks = any(words.ONLY_ASKS & stems(arg) for step in lasting for arg in step.args if "://" in arg)
        said = {verb for step in lasting for verb in steps.name_stems(steps.names(step)) if step.program != "git"}
        sends = said & (words.OUTWARD | words.ALSO_OUTWARD) or any(step.program in words.MAILERS for step in lasting)
        return bool(sends) and not asks
    return _names_outward(call) or (call.changes and _verb(call) in (None, *words.OUTWARD))


def _names_outward(call: Receipt) -> bool:
    # `create_payment` and `process_order` name their deed second, and `update_order` names none.
    is_second = _verb(call) in words.ADDS_UP or not words.CARRIES_OUT.isdisjoint(call.verbs[:1])
    named = call.verbs if is_second else call.verbs[:1]
    is_named = bool((words.OUTWARD | words.ALSO_OUTWARD).intersection(named)) or tool_names.sends(call.call.name)
    return is_named or _moves_money(call)


def _moves_money(call: Receipt) -> bool:
    """There are more verbs for that than any list holds, but each takes an amount."""
    has_amount = any(last_word(str(key)) in ("amount", "cents") for key in call.args)
    return has_amount and (words.SETS | words.ADDS_UP | words.COMPUTES).isdisjoint(call.verbs)


def _adds_up(call: Receipt) -> bool:
    return _verb(call) in words.ADDS_UP or ">>" in (call.command or "")


def _verb(call: Receipt) -> str | None:
    return next((verb for verb in call.verbs if verb in operations.ALL_CHANGE_VERBS or verb in words.OUTWARD), None)


def _gives_reason(later: Receipt, asked: Receipt) -> bool:
    """The effect was undone, a file that it sends has changed, or the exchange has moved on."""
    if later.call.name == asked.call.name and not later.command:
        return list(_effects(later).values()) == list(_effects(asked).values())
    is_sent = any(path.rpartition("/")[2] in asked.args_text for path in later.edited)
    return is_sent or not words.UNDOES.isdisjoint(later.verbs)


def _all_effects(receipt: Receipt) -> dict[str, tuple[str, ...]]:
    return _possible_effects(receipt) | _effects(receipt)


def _effects(receipt: Receipt) -> dict[str, tuple[str, ...]]:
    """Each lasting effect of the call, with what is left of it when its wording is set aside."""
    if _is_idle(receipt):
        return {}
    if receipt.command:
        fed = receipt.command if words.FEEDS_STEP.search(receipt.command) else ""
        lasting = map(_in_order, filter(_lasts, receipt.script.steps))
        found = {f"{step.line} {fed}".strip(): _aim(step) for step in lasting}
        appends = ">>" in receipt.command and not receipt.runs_code
        return found | ({receipt.command: (receipt.command.strip(),)} if appends else {})
    rewrites = receipt.edited and stem("append") not in receipt.verbs
    harmless = rewrites or receipt.checks or screen_move(receipt.call)
    is_effect = receipt.changes or (not receipt.observes and _names_outward(receipt) and not _may_ask(receipt))
    if not is_effect or (harmless and "changes" not in receipt.traits):
        return {}
    values = values_of(receipt.call)
    aimed = (f"{key}={value}" for key, value in values if last_word(key) not in words.WORDING)
    return {f"{receipt.call.name} {values}": (receipt.call.name, *aimed)}


def _possible_effects(receipt: Receipt) -> dict[str, tuple[str, ...]]:
    """The same for a script or a tool whose name does not say what it does."""
    if _is_idle(receipt):
        return {}
    if receipt.command:
        inner = (step for outer in receipt.script.steps for step in innermost(outer))
        return {step.line: _aim(step) for step in inner if _is_opaque(step, receipt.command)}
    if receipt.changes or receipt.observes or receipt.checks:
        return {}
    is_plain = (
        not words.REACHES_OUT.search(receipt.args_text) if receipt.runs_code else words.COMPUTES & set(receipt.verbs)
    )
    key = f"{receipt.call.name} {values_of(receipt.call)}"
    return {} if is_plain else {key: (key,)}


def _is_idle(receipt: Receipt) -> bool:
    return receipt.dry_run or (receipt.waits and not receipt.command) or "observes" in receipt.traits


def _is_opaque(step: Step, command: str) -> bool:
    if INTERPRETER.fullmatch(step.program):
        return bool(words.REACHES_OUT.search(command))
    if steps.runs_nothing(step) or step.program in words.SHELL_PLUMBING or step.program in operations.NO_MATCH_PROGRAMS:
        return False
    is_script = bool(SCRIPT_FILE.fullmatch(step.program))
    if is_script and not stems(step.program).isdisjoint(words.SENDS):
        # `check_and_mail.sh` begins like a read.
        return True
    if steps.reads(step) or steps.checks(step) or words.COMPUTES & stems(step.program):
        return False
    return _lasts(step) or (is_script and not words.PREPARES & stems(step.program)) or not steps.changes(step)


def _lasts(step: Step) -> bool:
    if step.program in words.MAILERS:
        return True
    is_local = step.program in operations.CHANGE_PROGRAMS or steps.edits_in_place(step)
    prepares = words.PREPARES.intersection(steps.name_stems(steps.names(replace(step, args=step.args[:2]))[1:]))
    return steps.changes(step) and not is_local and not prepares


def _may_ask(call: Receipt) -> bool:
    """`order_status` and `credit_score` begin with a noun."""
    is_deed = (words.OUTWARD | words.CARRIES_OUT).intersection(call.verbs[:1]) or tool_names.sends(call.call.name)
    return len(call.verbs) > 1 and not (is_deed or _moves_money(call))


def _in_order(step: Step) -> Step:
    """The order of curl's arguments, and how much it prints, change nothing that it sends."""
    sent = (arg for arg in step.args if not (arg[:1] == "-" and set(arg) <= set("-sSfvi")))
    return replace(step, args=tuple(sorted(sent))) if step.program == "curl" else step


def _aim(step: Step) -> tuple[str, ...]:
    """Without flags and quoted sentences."""
    return (step.program, *(arg for arg in step.args if " " not in arg and not arg.startswith("-")))
