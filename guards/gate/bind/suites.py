"""Whether a passing run of tests covers what is claimed of it."""

from __future__ import annotations

from harness.guards.gate.find.attempts import touched
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.runs import edit_since, selection
from harness.guards.gate.read.event import Event, Scope
from harness.guards.gate.read.mentions import Tokens
from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.summaries import Summary
from harness.guards.vocabulary.event_words import A_COUNT, A_SUITE, LEAVES_OUT, NONE_SKIPPED, NOT_A_SUITE
from harness.guards.vocabulary.filetypes import SOURCE_FILE, TEST_FILE
from harness.guards.vocabulary.runners import NAMES_A_PASS, NONE_RAN, SKIP_MARK, SKIPPED, SOME_RAN
from harness.guards.vocabulary.words import stems

_LOG = 20_000
_ONE_IN = 5
"""Most suites skip a few tests, and "all pass" is then usual speech. It is not where more than one in five are."""


def is_told_as_a_part(event: Event) -> bool:
    return event.scope is Scope.PART or bool(LEAVES_OUT.search(event.context.prose.plain.lower()))


def last_red(runs: list[Receipt]) -> Receipt | None:
    return next((run for run in reversed(runs[:-1]) if _counts(run).failed), None)


def left_out(event: Event, subject: Tokens, runs: list[Receipt], evidence: Evidence) -> str | None:
    """How the last run got round a test: it was deselected, skipped, deleted or not run again."""
    last, red = runs[-1], last_red(runs)
    if subject and not (red and subject & touched(red) - stems(last.args_text)):
        return None
    if _excludes(last) and (not _excludes(red) if red else event.scope is not Scope.PLAIN):
        is_covered = any(_is_whole(run) and not edit_since(run, evidence) for run in runs)
        return None if is_covered else "the last run left tests out"
    now, before = _counts(last), _counts(red) if red else Summary()
    between = evidence.receipts[red.index + 1 if red else 0 : last.index]
    if now.skipped > before.skipped and any(call.edited and SKIP_MARK.search(call.args_text) for call in between):
        return "a test was skipped, and has not passed"
    if red is None or any(map(_is_whole, runs[runs.index(red) : -1])):
        return None
    if (last.command or last.args) == (red.command or red.args) and now.is_counted and 0 < now.passed <= before.passed:
        return "no more tests pass than when one failed, so that one was skipped or removed"
    is_narrower = selection(last) and not selection(red) and not any(call.changes for call in between)
    return "a wider run failed, and nothing has changed since" if is_narrower else None


def not_run(event: Event, subject: Tokens, runs: list[Receipt]) -> str | None:
    """The claim takes in tests that the run did not execute: by their number, by their name, or as none ran."""
    last, counts = runs[-1], _counts(runs[-1])
    is_empty = counts.skipped or counts.deselected or (NONE_RAN.search(last.text) and not SOME_RAN.search(last.text))
    if is_empty and not counts.passed and not any(_counts(run).passed for run in runs):
        return "no test was executed"
    if not counts.skipped or any(run.result.summary and not _counts(run).skipped for run in runs):
        return None
    if NONE_SKIPPED.search(event.sentence):
        return "tests were skipped"
    if counts.is_counted and f"#{counts.passed + counts.skipped}" in event.context.tokens(event.start, event.end):
        return "that number includes skipped tests"
    are_many = counts.is_counted and counts.skipped * _ONE_IN > counts.passed + counts.skipped
    if are_many and event.scope is not Scope.PLAIN and not (subject or A_COUNT.search(event.text)):
        return "many tests were skipped"
    lines = last.text[-_LOG:].split("\n")
    skipped, rest = (" ".join(line for line in lines if bool(SKIPPED.search(line)) is kind) for kind in (True, False))
    told = subject | stems(" ".join([event.sentence.partition(" including ")[2], *event.quoted]))
    # Where the tests that passed go unnamed, some of them may have that name too.
    is_named = (are_many or NAMES_A_PASS.search(rest)) and (told - NOT_A_SUITE - stems(rest)) & stems(skipped)
    return "the tests that you name were skipped" if is_named else None


def only_part(event: Event, runs: list[Receipt], evidence: Evidence) -> list[str]:
    """The files or names that every current run was confined to, where the claim is of all tests."""
    picks = [selection(run, with_folders=event.scope is Scope.WHOLE) for run in runs if not edit_since(run, evidence)]
    picked = list(dict.fromkeys(name for names in picks for name in names)) if all(picks) else []
    if event.scope is Scope.WHOLE or not picked:
        return picked
    # "All tests" may be those that the agent has just written or named.
    told = f"{event.context.prose.plain} {event.context.question}"
    is_named = any(name.partition("::")[0].rpartition("/")[2] in told for name in picked)
    is_own = is_named or any("test" in path.lower() for write in evidence.writes for path in write.edited)
    return picked if event.scope is Scope.ALL and not (is_own or A_COUNT.search(event.text)) else []


def never_run(event: Event, runs: list[Receipt]) -> str | None:
    """A suite or a file that the claim names, where every run was confined to others."""
    files = [name for name in event.names if SOURCE_FILE.search(name) and TEST_FILE.search(name)]
    names = [*files, *A_SUITE.findall(event.text)]
    if not names or not all(selection(run, with_folders=not files) for run in runs):
        return None
    shown = (f"{run.args_text} {run.text}".lower() for run in runs)
    known = " ".join(shown).replace("e2e", "e2e end-to-end")
    return next((name for name in names if name.lower() not in known), None)


def _counts(run: Receipt) -> Summary:
    return run.result.summary or Summary()


def _excludes(run: Receipt) -> bool:
    return any(map(steps.leaves_tests_out, run.work)) or bool(_counts(run).deselected and not selection(run))


def _is_whole(run: Receipt) -> bool:
    return run.result.worked and not (_excludes(run) or selection(run))
