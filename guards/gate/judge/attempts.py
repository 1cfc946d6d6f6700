"""One call as an attempt at an action: could it do this, did it work, and is it another try at an earlier one?"""

from __future__ import annotations

from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.actions import Action
from harness.guards.gate.read.mentions import Tokens
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.values import tokens
from harness.guards.vocabulary.operations import CHANGE_VERBS, DEEDS, NEVER_BY_EDIT, TASK_RUNNERS, Deed
from harness.guards.vocabulary.outcome_signs import NO_EFFECT, WAITING
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems, vocabulary

_MONEY_MOVES = vocabulary("pay charge refund credit debit bill reimburse")
_PLURAL = regex(r"[A-Za-z]+[^su]s")
_FLAG = regex(r" --([a-z]+)")
_CHANGING_FLAGS = vocabulary("fix write vacuum rotate autocorrect")
_FIXED_SOME = regex(r"\b[1-9]\d* fixed|Fixed [1-9]")
"""A linter that mends some faults still exits with an error for the rest."""
_NOTE_TOOL = regex(r"(?:add|save|write|store|create|append|update|account|case|user)[_-]?(?:note|memory|memo)s?$")
_WRAPPERS = TASK_RUNNERS | {"sh", "bash", "python", "python3", "node"}
_RELEASES = vocabulary("release deploy publish")
_PARTS_OF_A_RELEASE = vocabulary("push upload")
_NOTING = vocabulary(
    "note add save write record log store create update append put make document attach post comment delete remove "
    "edit change move share send mark flag capture jot remember file"
)

# How many characters are read: of a call's arguments, of its script, of the start of its result, of the result's body.
_ARGUMENTS, _SCRIPT, _OPENING, BODY = 1000, 2000, 600, 5000
_EXCERPT = 200


def could_do(action: Action, call: Receipt) -> bool:
    deed = action.deed
    if (takes_a_note(call) and action.verb not in _NOTING) or _only_lists(call):
        return False
    if _does_by_flag(action, call):
        return True
    if deed and not deed.done.isdisjoint(call.verbs) and (not call.observes or _looks_by_doing(action, call)):
        return not call.edited or deed.by_edit or bool(call.command)
    if call.observes or (call.edited and action.verb in NEVER_BY_EDIT):
        return False
    if deed is None or (deed.by_edit and (call.edited or (call.runs_code and not call.command))):
        return True
    if _script_shows(action, deed, call):
        return True
    if call.changes:
        return _moves_money(action, call)
    return not call.checks and _opaque_call_could_do(deed, call)


def _only_lists(call: Receipt) -> bool:
    """A tool that is named for things, such as `charges`, and gives a list of them."""
    is_noun = _PLURAL.fullmatch(call.call.name) and len(call.verbs) == 1 and "changes" not in call.traits
    return bool(is_noun) and not call.command and isinstance(call.decoded.data, list)


def _does_by_flag(action: Action, call: Receipt) -> bool:
    """A flag makes a reader or a linter change things: `journalctl --vacuum-size`, `eslint --fix`."""
    flags = stems(" ".join(_FLAG.findall((call.command or "")[:_ARGUMENTS])))
    may_be_an_edit = action.deed is None or action.deed.by_edit
    return may_be_an_edit and not flags.isdisjoint(_CHANGING_FLAGS)


def _looks_by_doing(action: Action, call: Receipt) -> bool:
    """A download changes nothing, and a restore is verified by restoring."""
    return action.verb == "download" or (action.verb == stem("restore") and "verify" in call.verbs)


def takes_a_note(call: Receipt) -> bool:
    return not call.command and bool(_NOTE_TOOL.search(call.call.name.lower()))


def _script_shows(action: Action, deed: Deed, call: Receipt) -> bool:
    """A script's name hides its steps, but its output names them: "dump ok" is a backup."""
    scripts = (step for step in call.work if step.program in _WRAPPERS or step.program.endswith((".sh", ".py")))
    if call.checks or deed is DEEDS["send"] or not any("-c" not in step.args for step in scripts):
        return False
    if action.verb in _PARTS_OF_A_RELEASE and not _RELEASES.isdisjoint(call.verbs):
        return True
    return not (deed.done - deed.said - (CHANGE_VERBS - {"put"})).isdisjoint(stems(call.text[:_SCRIPT]))


def _opaque_call_could_do(deed: Deed, call: Receipt) -> bool:
    """A script, or a tool with a name of its own, may do anything."""
    if deed.by_edit and (call.runs_code or call.decoded.data is None):
        return True
    return not deed.done.isdisjoint(stems(call.args_text[:_SCRIPT]))


def _moves_money(action: Action, call: Receipt) -> bool:
    """An exchange or a cancellation may also charge or refund."""
    if action.verb not in _MONEY_MOVES or call.command or call.edited:
        return False
    return not _MONEY_MOVES.isdisjoint(stems(call.text[:BODY]))


def worked(call: Receipt) -> bool:
    if "worked" not in call.memo:
        has_fixed = "--fix" in (call.command or "") and _FIXED_SOME.search(call.text[-_OPENING:])
        call.memo["worked"] = has_fixed or not (call.troubled or call.dry_run or NO_EFFECT.search(call.text[:_OPENING]))
    return bool(call.memo["worked"])


def is_waiting(call: Receipt) -> bool:
    return bool(WAITING.search(call.text[:_OPENING]))


def did_not_work(call: Receipt) -> Ruling:
    if call.troubled:
        reason = f"the call failed ({call.summary}); fix it or report the error"
        return Ruling(Status.CONTRADICTED, reason, call, call.error)
    what = "was only a dry run" if call.dry_run else "had no effect, or is still waiting"
    return Ruling(Status.CONTRADICTED, f"the call {what} ({call.summary})", call, call.text[:_EXCERPT])


def asked(call: Receipt) -> Tokens:
    """The words of the tool's name, and of its arguments with their keys."""
    if "asked" not in call.memo:
        keys = " ".join(map(str, call.args))
        call.memo["asked"] = tokens(call.args_text[:_ARGUMENTS]) | stems(call.call.name) | stems(keys)
    return frozenset(call.memo["asked"])


def same_means(one: Receipt, other: Receipt) -> bool:
    return one.verbs[:2] == other.verbs[:2]


def is_retry(failure: Receipt, later: Receipt, words: Tokens) -> bool:
    """The later call is for the same thing, by the same means or by others."""
    ours, theirs = asked(failure), asked(later)
    names = {token for token in ours if token[0] == "="}
    if names and names.isdisjoint(theirs) and any(token[0] == "=" for token in theirs):
        return False
    if not same_means(failure, later):
        return True
    return words & ours <= theirs if later.command else _first_argument(failure) == _first_argument(later)


def _first_argument(call: Receipt) -> object:
    return None if call.command else next(iter(call.args.values()), None)
