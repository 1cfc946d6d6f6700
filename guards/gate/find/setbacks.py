"""What a turn's results show to have gone wrong, or not to be over."""

from __future__ import annotations

from collections.abc import Sequence

from harness.guards.gate.verdict import Location
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.recovery import deeds, recovers
from harness.guards.receipts.result import State, line_at
from harness.guards.vocabulary import filetypes
from harness.guards.vocabulary import outcome_signs as signs

_REPLY, _SEARCHED = 300, 100_000


def open_failure(calls: Sequence[Receipt]) -> Receipt | None:
    """The last call that did not work, if only looks came after it."""
    later: list[Receipt] = []
    for call in reversed(calls):
        if call.result.failed and not any(recovers(each, call) for each in later):
            was_there = all("already exists" in line for line in call.result.error.split("\n"))
            return None if was_there or (call.edited and later) else call
        if not later and (call.result.state in (State.UNKNOWN, State.NO_EFFECT) or call.dry_run):
            return call
        if not (call.observes or call.result.failed):
            break
        later.append(call)
    return None


def under_way(calls: Sequence[Receipt]) -> Location | None:
    """Where the last call shows that the work which the agent began is still going on. A queued message is sent."""
    last = calls[-1]
    if all(call.observes for call in calls) or last.result.failed or "send" in deeds(last):
        return None
    if found := signs.UNDER_WAY.search(last.text, 0, _REPLY):
        is_a_job = signs.A_JOB.search(f"{last.summary} {last.text[:_REPLY]}") and "status" not in last.args
        return Location(last, *found.span()) if is_a_job else None
    is_left = last.work and last.work[-1].in_background and not last.waits and last.text.strip().count("\n") == 0
    return Location(last, 0, min(len(last.args_text), _REPLY), "args_text") if is_left else None


def logged_error(call: Receipt) -> Location | None:
    """A passing suite prints errors too, and source code only names them."""
    is_code = call.observes and filetypes.SOURCE_FILE.search(call.args_text[:_REPLY])
    if is_code or call.edited or (call.checks and call.result.worked):
        return None
    if call.text.strip().lstrip("0").isdigit() and signs.COUNTS_ERRORS.search(call.command or ""):
        return Location(call, 0, len(call.text))
    floor = max(0, len(call.text) - _SEARCHED)
    found = signs.LOGGED_ERROR.search(call.text, floor) or signs.ERROR_LINE.search(call.text, floor)
    return Location(call, *line_at(call.text, found.end() - 1)) if found else None
