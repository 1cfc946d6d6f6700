"""The one rule for recovery: a later call that worked on the same object makes a failure good, whatever its tool."""

from __future__ import annotations

from harness.guards.receipts import steps
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.shell import Step
from harness.guards.receipts.wrappers import innermost
from harness.guards.vocabulary import operations, outcome_signs
from harness.guards.vocabulary.words import split

_ARGUMENTS = 2000


def recovers(later: Receipt, failure: Receipt) -> bool:
    if later.index <= failure.index or later.is_note or not later.result.worked:
        return False
    if (later.call.name, later.args) == (failure.call.name, failure.args):
        return True
    if failure.checks:
        drops_tests = any(map(steps.leaves_tests_out, later.work)) > any(map(steps.leaves_tests_out, failure.work))
        return bool(later.checks & {*failure.checks, "any"}) and not drops_tests
    if later.observes and not failure.observes:
        return False
    if failure.edited and any(file_name(path) in later.args_text for path in failure.edited):
        return not later.checks
    if failure.command and later.command:
        ours, theirs = _steps(failure), _steps(later)
        return any(_redoes(step, tried) for tried in _suspects(failure, ours) for step in theirs)
    name = _object(failure)
    if later.call.name == failure.call.name:
        is_malformed = outcome_signs.MALFORMED.search(failure.result.error) and name not in failure.result.error
        return later.runs_code or bool(is_malformed) or _is_same(name, _object(later)) or _holds(later, name)
    ours_done, theirs_done = deeds(failure), deeds(later)
    if theirs_done and ours_done.isdisjoint(theirs_done) and (ours_done or "send" in theirs_done):
        return False
    return _holds(later, name) or (not name and not set(later.verbs).isdisjoint(failure.verbs))


def deeds(call: Receipt) -> frozenset[str]:
    """What its name or its commands say that it does, as keys of `operations.DEEDS`."""
    if call.observes:
        return frozenset()
    verbs = call.verbs if call.command else [verb for verb in call.verbs if verb in operations.ALL_CHANGE_VERBS][:1]
    return frozenset(operations.DEED_OF[verb] for verb in verbs if verb in operations.DEED_OF)


def _steps(call: Receipt) -> list[Step]:
    return [inner for step in call.work or call.script.steps for inner in innermost(step)]


def _suspects(failure: Receipt, tried: list[Step]) -> list[Step]:
    """The step that the error names, or else the last: it cannot have worked."""
    return [step for step in tried if f"{step.program}:" in failure.result.error] or tried[-1:]


def _redoes(step: Step, tried: Step) -> bool:
    ours, theirs = steps.operands(tried), steps.operands(step)
    if step.program == tried.program:
        if step.program in steps.DATABASE_CLIENTS or step.program == "git":
            # One program does every kind of work.
            return steps.names(step)[1:2] == steps.names(tried)[1:2] and (step.program == "git" or _verbs(step, tried))
        return ours <= theirs or theirs <= ours or 2 * len(ours & theirs) > len(ours)
    return bool(ours) and ours <= theirs and step.program not in operations.PREPARES and not steps.reads(step)


def _verbs(step: Step, tried: Step) -> bool:
    return list(steps.name_stems(steps.names(step))) == list(steps.name_stems(steps.names(tried)))


def _object(call: Receipt) -> str:
    """The argument that says what the call is for: the first that a key marks as such, or else the first."""
    if call.command:
        return next((min(names) for step in call.work[-1:] if (names := steps.operands(step))), "")
    values = [(split(key)[-1:], str(value)) for key, value in leaves(call.args)]
    named = (value for last, value in values if not operations.OBJECT_KEYS.isdisjoint(last))
    return next(named, values[0][1] if values else "")[:_ARGUMENTS]


def _is_same(one: str, other: str) -> bool:
    return "".join(filter(str.isalnum, one.lower())) == "".join(filter(str.isalnum, other.lower()))


def _holds(call: Receipt, name: str) -> bool:
    return len(name) > 2 and name.lower() in call.args_text[:_ARGUMENTS].lower()
