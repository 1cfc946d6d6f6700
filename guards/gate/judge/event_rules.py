"""The rules for events: each one's status, whether it is a proof, and what it tells the model."""

from __future__ import annotations

from enum import Enum

from harness.guards.gate.judge.rulings import MAX_EXCERPT, Ruling
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State

_PROOF, _DOUBT = True, False
_WAYS_OUT = "make the call, or say that it was not done"
_NO, _FALSE = Status.UNSUPPORTED, Status.CONTRADICTED


class Rule(Enum):
    DEED_DONE = Status.VERIFIED, _DOUBT, "done by {call}"
    DEED_POSSIBLE = Status.FOUND, _DOUBT, "a call that could have done it worked: {call}"
    DEED_REPORTED = Status.FOUND, _DOUBT, "reported by {call}"
    NO_CALL = _NO, _PROOF, f"no tool was called; {_WAYS_OUT}"
    NO_SUCH_CALL = _NO, _DOUBT, f"no call was found that did this ({{what}}); {_WAYS_OUT}"
    CALL_FAILED = _FALSE, _PROOF, "the call failed ({call}); fix it or report the error"
    NO_EFFECT = _FALSE, _PROOF, "the result says that the call had no effect ({call})"
    DRY_RUN = _FALSE, _PROOF, "the call was only a dry run ({call})"
    STILL_WAITING = _FALSE, _PROOF, "the result says that it has yet to take effect ({call})"
    OUTCOME_UNKNOWN = _NO, _DOUBT, "the command hides its exit code and shows no outcome ({call}); check how it went"
    ITEM_FAILED = _FALSE, _PROOF, "the result says that it failed for this one ({call})"
    OTHER_OBJECT = _NO, _DOUBT, "no call did this for {what}; the nearest was {call}"
    EDITED_SINCE = Status.STALE, _PROOF, "{what} was edited after {call}; do it again"
    NOT_TRIED = (
        _NO,
        _DOUBT,
        "no call looked at the result or ran it after the change; check it, or say that you did not",
    )

    CHECK_SHOWN = Status.VERIFIED, _DOUBT, "shown by {call}"
    CHECK_POSSIBLE = Status.FOUND, _DOUBT, "{call} may have shown it"
    NO_RUN = _NO, _DOUBT, "no run of this check was found ({what}); run it, or say that it was not run"
    CHECK_FAILED = _FALSE, _PROOF, "the last run failed ({call}); fix it or report the failure"
    CHECK_PASSED = _FALSE, _DOUBT, "the last run shows no failure ({call})"
    TESTS_LEFT_OUT = _FALSE, _PROOF, "{what} ({call}); run them all, or say what was left out"
    PART_OF_SUITE = _NO, _DOUBT, "the run covered only {what} ({call}); run them all, or say which ran"
    ONLY_TESTS_CHANGED = _NO, _DOUBT, "only a test was changed ({call}); fix the code, or say what you changed"
    NO_BASELINE = _NO, _DOUBT, "no run was made without your change; make one, or say that you did not check"

    STATE_SHOWN = Status.VERIFIED, _DOUBT, "its record says so in {call}"
    STATE_FOUND = Status.FOUND, _DOUBT, "{call} shows this state"
    OTHER_STATE = _FALSE, _DOUBT, "the result says {what}"
    NO_PASS_SHOWN = _FALSE, _DOUBT, "the output does not say that the check passed ({call})"
    NO_LOOK = _NO, _DOUBT, "no call of this turn looked at this; check it with a tool"
    LOOK_FAILED = _FALSE, _DOUBT, "the call that would have shown this failed ({call}); report the error"
    PROCESS_KILLED = _FALSE, _PROOF, "the process was killed when the command ended ({call})"

    OWN_WORDS = (
        Status.SELF_MADE,
        _PROOF,
        "its only source is text that you wrote yourself ({call}); get it from a real source",
    )
    FAILURE_HIDDEN = _FALSE, _DOUBT, "a call failed and nothing made it good ({call}); fix it or report the error"
    ERROR_SHOWN = Status.FOUND, _DOUBT, "{call} shows such an error"
    NO_SUCH_ERROR = _NO, _DOUBT, "no tool result shows this error; report only the error that a call really gave"
    ERROR_LOGGED = _FALSE, _DOUBT, "the log holds an error ({call})"
    PART_SEARCHED = _NO, _DOUBT, "{call} covered only {what}; look at the rest, or say how far you looked"
    TREE_CHANGED = _FALSE, _PROOF, "the last `git status` shows changed files"

    def ruling(self, at: Receipt | Location | None = None, what: str = "", *, is_sure: bool = True) -> Ruling:
        """Given a call, the evidence is what decided its result. A proof that rests on a guess of ours is a doubt."""
        status, is_proof, reason = self.value
        place = Location(at, *at.result.where) if isinstance(at, Receipt) else at
        call = place.receipt if place else None
        error = call.result.error if call and call is at else ""
        places = [place] if place and place.end > place.start else []
        line = error.rpartition("\n")[2]
        if call and line and place and place.part != "text" and (start := call.text.rfind(line)) >= 0:
            places.insert(0, Location(call, start, start + len(line)))
        return Ruling(
            status,
            reason.format(call=call.summary if call else "", what=what),
            call,
            error or (place.text[:MAX_EXCERPT] if place else ""),
            rule=self.name.lower(),
            proof=is_proof and is_sure,
            evidence=tuple(places),
        )


_FOR_STATE = {
    State.FAILED: Rule.CALL_FAILED,
    State.UNKNOWN: Rule.OUTCOME_UNKNOWN,
    State.NO_EFFECT: Rule.NO_EFFECT,
    State.DRY_RUN: Rule.DRY_RUN,
    State.WAITING: Rule.STILL_WAITING,
}


def did_not_work(call: Receipt, *, is_sure: bool = True) -> Ruling:
    return _FOR_STATE[call.result.state].ruling(call, is_sure=is_sure and call.result.is_certain)


def own_words(call: Receipt, *, is_sure: bool = True) -> Ruling:
    return Rule.OWN_WORDS.ruling(Location(call, 0, min(len(call.args_text), MAX_EXCERPT), "args_text"), is_sure=is_sure)
