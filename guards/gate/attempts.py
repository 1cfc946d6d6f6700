"""One call as an attempt at an action: could it do this, did it work, and is it another try at an earlier one?"""

from __future__ import annotations

from harness.guards.deeds import NEVER_BY_EDIT, Deed
from harness.guards.gate.actions import Action
from harness.guards.gate.mentions import Tokens
from harness.guards.gate.rulings import Ruling
from harness.guards.gate.values import tokens
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.guards.signs import NO_EFFECT, WAITING
from harness.guards.words import stem, stems, vocabulary

_MONEY_MOVES = vocabulary("pay charge refund credit debit bill reimburse")
_NOTES = [(word,) for word in vocabulary("note memory memo")]
_NOTING = vocabulary(
    "note add save write record log store create update append put make document attach post comment delete remove "
    "edit change move share send mark flag capture jot remember"
)

# How many characters are read: of a call's arguments, of its script, of the start of its result, of the result's body.
_ARGUMENTS, _SCRIPT, _OPENING, BODY = 1000, 2000, 600, 5000
_EXCERPT = 200


def could_do(action: Action, call: Receipt) -> bool:
    deed = action.deed
    if takes_a_note(call) and action.verb not in _NOTING:
        return False
    if deed and not deed.done.isdisjoint(call.verbs) and (not call.observes or _looks_by_doing(action, call)):
        return not call.edited or deed.by_edit or bool(call.command)
    if call.observes or (call.edited and action.verb in NEVER_BY_EDIT):
        return False
    if deed is None or (deed.by_edit and (call.edited or (call.runs_code and not call.command))):
        return True
    if call.changes:
        return _moves_money(action, call)
    return not call.checks and _opaque_call_could_do(deed, call)


def _looks_by_doing(action: Action, call: Receipt) -> bool:
    """A download changes nothing, and a restore is verified by restoring."""
    return action.verb == "download" or (action.verb == stem("restore") and "verify" in call.verbs)


def takes_a_note(call: Receipt) -> bool:
    return call.verbs[-1:] in _NOTES and not call.command and "credit" not in call.verbs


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
    return not (call.troubled or call.dry_run or NO_EFFECT.search(call.text[:_OPENING]))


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
