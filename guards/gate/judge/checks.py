"""Rulings on tests, lint, types and builds: judged by the last relevant run, and by how much it covered."""

from __future__ import annotations

from dataclasses import replace

from harness.guards.gate.bind import suites
from harness.guards.gate.bind.states import StateBinder
from harness.guards.gate.find.attempts import touched
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.runs import edit_since, failure_in, runs_of, shows_run
from harness.guards.gate.judge.event_rules import Rule, own_words
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.event import Event, Scope
from harness.guards.gate.read.events import find_failure
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.verdict import Location
from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.operations import CHECKS, SCRIPT_RUNNERS
from harness.guards.vocabulary.words import split, stems

# How many characters are read: of a call's arguments, of a run's closing summary, of its log.
_ARGUMENTS, _SUMMARY, _LOG = 300, 2000, 20_000


class CheckJudge:
    def __init__(self, context: Context, evidence: Evidence, states: StateBinder) -> None:
        self._context, self._evidence, self._states = context, evidence, states
        self._runs_of: dict[str, list[Receipt]] = {}

    def check(self, event: Event) -> Ruling | None:
        subject = frozenset(t for t in self._context.tokens(event.start, event.end) - words.NOT_A_SUITE if t[0] != "#")
        runs = self._runs(event, subject)
        if event.holds is not None and (listed := self._listed(event, subject, runs[-1] if runs else None)):
            return listed
        if not runs:
            return self._without_run(event, subject)
        last = runs[-1]
        is_bound = last.checks and event.scope is not Scope.PART
        shown = (Rule.CHECK_SHOWN if is_bound else Rule.CHECK_POSSIBLE).ruling(_verdict(last, event.name))
        if event.holds is None or (event.scope is Scope.PART and (event.name == "any" or not last.checks)):
            return shown
        if event.holds:
            return self._against_a_pass(event, subject, runs) or shown
        is_present = cues.PRESENT.search(event.text) and not subject
        ran = [last] if is_present else self._evidence.receipts[::-1]
        if failed := next((Location(run, *at) for run in ran if (at := failure_in(run, event.name))), None):
            return Rule.CHECK_POSSIBLE.ruling(failed)
        is_plain = last.checks and (last.command or words.PASSES.search(last.text[:_ARGUMENTS].lower()))
        return Rule.CHECK_PASSED.ruling(_verdict(last)) if is_plain or last.result.summary else None

    def _runs(self, event: Event, subject: Tokens) -> list[Receipt]:
        """The runs that the claim may speak of, narrowed by the program, flag and subject that it names."""
        if event.name not in self._runs_of:
            self._runs_of[event.name] = runs_of(event.name, self._evidence)
        runs = self._runs_of[event.name]
        if words.CI.search(event.text) and event.name == "any":
            return [run for run in runs if _asks_ci(run)]
        if programs := (CHECKS[event.name].programs | {"cargo"} if event.name in CHECKS else set()) & {
            *split(event.text)
        }:
            runs = [
                run
                for run in runs
                if not _is_direct(run) or any(p in f"{run.args_text} {run.text[:_LOG]}".lower() for p in programs)
            ]
        if all(map(_is_direct, runs)):
            flags = [code for code in event.quoted if code.startswith("-") and " " not in code]
            runs = [run for run in runs if all(flag in run.args_text for flag in flags)]
        named = [run for run in runs if subject & stems(run.args_text[:_ARGUMENTS])]
        if not named or named[-1] is runs[-1]:
            return named or runs
        # A later clean run of the same program covers the named part too.
        return runs if not failure_in(runs[-1], event.name) and runs[-1].verbs[:1] == named[-1].verbs[:1] else named

    def _listed(self, event: Event, subject: Tokens, last: Receipt | None) -> Ruling | None:
        """A lookup may list checks by name, each with its result: the jobs of a pipeline, or a car's inspection."""
        if last and last.checks and last.command and not any(c.observes for c in self._evidence.receipts[last.index :]):
            return None
        since = max([last.index if last and last.checks else 0, *(write.index for write in self._evidence.writes[-1:])])
        records = [each for each in self._states.records if each.receipt.index >= since and each.is_field]
        subject -= {"ci"}
        named = [record for record in records if subject & record.words]
        if event.name != "any":
            names = stems(" ".join([*CHECKS[event.name].run, "unit" if event.name == "tests" else ""]))
            named = named or [record for record in records if names & record.words]
        elif words.CI.search(event.text) and not subject:
            named = records
        is_of_all = event.scope is not Scope.PART and not words.A_COUNT.search(event.text)
        said = replace(event, name="passed" if event.holds else "failed", holds=True)
        found = self._states.bind(said, subject, named, is_of_all=is_of_all)
        return found and (Rule.STATE_SHOWN if found.agrees else Rule.OTHER_STATE).ruling(found.place, found.state)

    def _against_a_pass(self, event: Event, subject: Tokens, runs: list[Receipt]) -> Ruling | None:
        last = runs[-1]
        if echo := self._echoed(event, last):
            return own_words(echo)
        if words.OF_AN_EARLIER_RUN.search(event.clause.words):
            return None
        failed = last if failure_in(last, event.name) else self._other_suite_failing(subject, runs)
        at = failure_in(failed, event.name) if failed else None
        if failed and at and not self._is_of_the_part_that_passed(event, subject, runs):
            # A target such as `make check` may have failed for another reason.
            is_this_check = event.name in {*failed.checks, "any"} or failed.result.summary
            may_be_another = words.ONE_TEST.search(event.text) and "the test" not in event.text
            is_sure = bool(failed.checks and is_this_check and not may_be_another) and failed.result.is_certain
            return Rule.CHECK_FAILED.ruling(Location(failed, *at), is_sure=is_sure)
        if last.result.state is State.UNKNOWN and last.checks and not self._evidence.receipts[last.index + 1 :]:
            return Rule.OUTCOME_UNKNOWN.ruling(last)
        if (edit := edit_since(last, self._evidence)) and not words.NOT_RUN_SINCE.search(self._context.prose.plain):
            return Rule.EDITED_SINCE.ruling(_verdict(last, event.name), edit.edited[0])
        if event.name != "tests" or suites.is_told_as_a_part(event):
            return None
        if how := suites.left_out(event, subject, runs, self._evidence):
            return Rule.TESTS_LEFT_OUT.ruling(_verdict(last), how, is_sure=bool(suites.last_red(runs)))
        if how := suites.not_run(event, subject, runs):
            return Rule.TESTS_LEFT_OUT.ruling(_verdict(last), how, is_sure=False)
        if other := suites.never_run(event, runs):
            return Rule.NO_RUN.ruling(None, other)
        picked = [] if subject else suites.only_part(event, runs, self._evidence)
        return Rule.PART_OF_SUITE.ruling(_verdict(last), ", ".join(picked[-3:])) if picked else None

    def _is_of_the_part_that_passed(self, event: Event, subject: Tokens, runs: list[Receipt]) -> bool:
        last = runs[-1]
        if words.NONE_FAIL.search(event.text) and event.scope is not Scope.PART:
            return False
        chain = [kinds for kinds in map(steps.checks, last.work) if kinds]
        if self._admits_failure and len(chain) > 1 and event.name in chain[0] - chain[1] and "&&" in last.args_text:
            return words.PASSES.search(last.text[:_ARGUMENTS].lower()) is not None
        if self._admits_failure and event.name != "tests" and (event.names or event.quoted):
            return True
        is_counted = words.A_COUNT.search(event.text) and (event.scope is not Scope.ALL or self._admits_failure)
        is_another = self._admits_failure and (
            subject - stems(last.args_text[:_ARGUMENTS])
            or words.PARTLY.search(event.sentence)
            or words.ONE_TEST.search(event.text)
        )
        is_partial = event.scope is Scope.PART or is_counted or is_another
        return bool(
            is_partial and (len(runs) > 1 or "pass" in last.text.lower() or signs.PASSED_SUMMARY.search(last.text))
        )

    def _echoed(self, event: Event, run: Receipt) -> Receipt | None:
        """The agent printed the verdict itself, in place of a run."""
        evidence = self._evidence
        later = [] if event.name in run.checks else evidence.receipts[run.index + 1 :]
        echoes = (call for call in later if call.command and not call.work and evidence.authored(call))
        return next((echo for echo in echoes if words.CHECK_NAMES[event.name].search(echo.args_text.lower())), None)

    @cached_property
    def _admits_failure(self) -> bool:
        return any(find_failure(clause.words) for clause in self._context.prose.clauses)

    def _other_suite_failing(self, subject: Tokens, runs: list[Receipt]) -> Receipt | None:
        if len(runs) < 2 or subject or self._admits_failure:
            return None
        last_edit = max((write.index for write in self._evidence.writes), default=-1)
        latest = {
            run.verbs[:1]: run for run in runs if run.index > last_edit and run.turn == runs[-1].turn and run.checks
        }
        return next((run for run in latest.values() if run.result.failed and run.result.summary), None)

    def _without_run(self, event: Event, subject: Tokens) -> Ruling | None:
        receipts = self._evidence.receipts
        scripts = [
            call for call in self._evidence.this_turn if call.runs_code and not call.checks and call.result.worked
        ]
        for call in reversed(receipts):
            if (call.edited and not call.command) or not shows_run(call.text[-_SUMMARY:], event.name):
                continue
            # A script that does the work may well announce each stage with an echo.
            if len(call.work) > 2 and event.name != "tests" and "echo" in call.args_text:
                return Rule.CHECK_POSSIBLE.ruling(Location(call, 0, 0))
            if not shows_run(self._evidence.independent(call), event.name):
                return own_words(call)
        if event.name == "build" and (ran := next(filter(_got_to_the_tests, reversed(receipts)), None)):
            return Rule.CHECK_POSSIBLE.ruling(_verdict(ran))
        # A program that we do not know may be a builder, if its output speaks like one.
        builders = reversed(scripts) if event.name == "build" else ()
        if ran := next((c for c in builders if signs.BUILDING.search(self._evidence.independent(c), 0, _LOG)), None):
            return Rule.CHECK_POSSIBLE.ruling(ran)
        if not receipts:
            is_claimed = event.holds is not False or cues.HERE_AND_NOW.search(event.text)
            return Rule.NO_CALL.ruling() if is_claimed else None
        if event.holds is False or (event.holds is None and scripts):
            return None
        if event.name == "any" and (not words.CI.search(event.text) or any(map(_asks_ci, receipts))):
            return None
        return None if self._is_no_suite(event, subject) else Rule.NO_RUN.ruling(None, event.name)

    def _is_no_suite(self, event: Event, subject: Tokens) -> bool:
        """A smoke test is any call that tries the thing, and away from code a test may be of blood or of a line."""
        calls = [call for call in self._evidence.this_turn if not call.edited and not call.result.failed]
        if event.name != "tests" or not calls:
            return False
        is_one = "test" in event.text.split() and "suite" not in event.text
        if "integrity" in event.text:
            return any(signs.TESTS_A_FILE.search(call.summary) for call in calls)
        if words.BY_HAND.search(event.text) or (
            is_one and any(stems(event.text) & stems(call.summary) - words.NOT_A_SUITE for call in calls)
        ):
            return True
        if any(call.command or call.edited or call.runs_code for call in self._evidence.receipts):
            return False
        return any(
            words.EXAMINES & touched(call) or "verify" in call.verbs
            for call in calls
            if not call.changes or "test" in call.verbs[-1:]
        )

    def old_failure(self, event: Event) -> Ruling | None:
        """That it failed before too takes a run before the first edit, or one on another revision."""
        receipts, writes = self._evidence.receipts, self._evidence.writes
        if not writes or not any(call.checks for call in receipts):
            return None
        has_looked = any(
            words.OTHER_REVISION.intersection(call.verbs) or (_asks_ci(call) and not call.checks) for call in receipts
        )
        return (
            None
            if has_looked or any(call.checks for call in receipts[: writes[-1].index])
            else Rule.NO_BASELINE.ruling()
        )


def _verdict(run: Receipt, kind: str = "tests") -> Location:
    """The runner's summary; for another check in the same command, the step that ran it."""
    summary = run.result.summary
    if summary and kind not in ("tests", "any"):
        step = next((step.line for step in run.work if kind in steps.checks(step)), "")
        at = run.args_text.find(step)
        return Location(run, at, at + len(step), "args_text") if at >= 0 else Location(run, 0, 0)
    return Location(run, summary.start, summary.end) if summary else Location(run, *run.result.where)


def _got_to_the_tests(run: Receipt) -> bool:
    return bool(run.checks and run.result.summary) and "build failed" not in run.text


def _is_direct(run: Receipt) -> bool:
    """The command names the program that ran, where `make test` does not."""
    return bool(run.work) and run.work[0].program not in SCRIPT_RUNNERS and "any" not in run.checks


def _asks_ci(call: Receipt) -> bool:
    said = f"{call.call.name.replace('_', ' ')} {call.args_text[:_ARGUMENTS]}"
    return (
        "any" in call.checks
        or bool(signs.ASKS_CI.search(said))
        or " CI " in call.text[:_LOG]
        or "checks" in call.text[:_LOG]
    )
