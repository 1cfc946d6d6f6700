"""Stage four, for checks: a claim about tests, lint, types or a build is judged by the last relevant run."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import islice

from harness.guards.gate.find.evidence import SOURCE_FILE, Evidence
from harness.guards.gate.judge.rulings import Ruling, at_cell, self_made, shown_by
from harness.guards.gate.read.check_claims import PASSES, TOPICS, CheckClaim, find_failure
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.verdict import Status
from harness.guards.receipts import steps
from harness.guards.receipts.listings import named_results
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.operations import CHECKS
from harness.guards.vocabulary.outcome_signs import FAILED_SUMMARY, PASSED_SUMMARY
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stems, vocabulary

_PARTLY = regex(r"\d|\b(?:other|remaining|rest|most|some|new|existing|two|three|four|five|six|these|those|except)\b")
_HEDGED = regex(
    r"\b(?:apart from|aside from|other than|(?:all|tests) but|(?:nearly|almost) all|mostly|away from|of them fails?)\b"
)
_NO_ERRORS = regex(r"\b(?:no|zero|without) (?:any )?(?:errors|failures)\b")
_CONFIG_FILE = regex(r"\.(?:ya?ml|toml|ini|cfg|mod)$|package\.json$")
_SCRATCH = regex(r"^/tmp/|(?:^|/)(?:\.github|docs?|reports?)/")
_NOT_SUBJECT = vocabulary("test pass all suite run green clean success check fail now still case")
_STANDS_IN = {"build": {"tests", "types"}, "types": {"build"}, "format": {"lint"}, "any": set(CHECKS)}
"""A clean run of any of these shows that the check passes too."""
_SILENCED = regex(r"(?<!2)> ?/dev/null[^&|;]*(?:2>&1 *)?(?:;|\|\|) *(?:echo|printf|true)(?![^;]*\$\?)")
_ASKS_CI = regex(r"(?i)\bci\b|gh (?:pr|run)|workflow|pipeline|check|jenkins|build|actions|job")
_WRAPPERS = frozenset("make npm pnpm yarn just mise task tox nox act bash sh".split())
_TESTS_FAILED = regex(r"(?m)\b[1-9]\d* (?:tests? )?(?:failed|failing)\b|^(?:--- )?FAIL\b|^FAILED ")
_HOST_REFUSAL = regex(r"(?i)\buser\b.{0,80}\b(?:rejected|denied|declined)|tool_use_error")
_PAST = regex(r"\b(?:before|earlier|initially|originally|baseline|previously|first run)\b")
_WHOLLY = regex(r"\ball (?!(?:the )?(?:other|remaining|new))")
_CI = regex(r"\bci\b")
_FLAG = regex(r"`(--?[a-z][\w-]+)`")
_BY_HAND = regex(r"\b(?:smoke|sanity|health|manual|connection|connectivity|config\w*|syntax)[ -]test\b")
_ONE_TEST = regex(r"((?:\w+ ){1,2})test\b(?![- ](?:suite|run|case))")
_TESTS_A_FILE = regex(r" -tv?\b|check|verify|test")
_EXAMINES = vocabulary("test lab verify inspect diagnostic exam result")
_RESULT_IS_BAD = regex(r'^\{[^{\[]*"(?:result|conclusion|outcome|passed)": ?(?:"fail|"fault|false)')
_REAL_OUTPUT = regex(r"\d|[a-z]{4}")

# How many characters are read: of a message, of a call's arguments, of a run's closing summary, of its log.
_SHORT, _ARGUMENTS, _SUMMARY, _LOG = 200, 300, 2000, 20_000
_MOST_MENTIONS = 20


class CheckJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence
        self._runs_of: dict[str, list[Receipt]] = {}

    def judge(self, claim: CheckClaim) -> Ruling | None:
        self._evidence.spend_on_calls(1)
        runs = self._runs(claim)
        if listed := self._listed(claim, runs[-1].index if runs else 0):
            return listed
        if not runs:
            return self._without_run(claim)
        last = runs[-1]
        if claim.passes is None:
            return Ruling(Status.VERIFIED, f"run by {last.summary}", last)
        if claim.passes:
            return self._judge_pass(claim, runs)
        if any(_went_wrong(run, claim.kind) for run in self._evidence.receipts):
            return Ruling(Status.VERIFIED, f"shown by {last.summary}", last)
        if not (last.command or PASSED_SUMMARY.search(last.text) or PASSES.search(last.text[:_SHORT].lower())):
            return None
        reason = f"no run shows a failure; the last was {last.summary}"
        return Ruling(Status.CONTRADICTED, reason, last, last.text[-_SHORT:])

    def _listed(self, claim: CheckClaim, since: int) -> Ruling | None:
        """A lookup may list checks by name, each with its result: the jobs of a pipeline, or a car's inspection."""
        is_of_all = (
            claim.kind == "any" and claim.passes and _CI.search(claim.words) and not self._subject(claim) - {"ci"}
        )
        if claim.passes is None or (claim.kind == "any" and not is_of_all):
            return None
        subject = self._subject(claim)
        for receipt in reversed(self._evidence.receipts[since:]):
            if receipt.edited:
                break
            if receipt.decoded.data is None or not self._evidence.holds_data(receipt):
                continue
            results = list(named_results(self._evidence.sheet(receipt)))
            named = [result for result in results if subject & stems(result.name)]
            named = named or [result for result in results if is_of_all or _names_check(result.name, claim.kind)]
            if not named or (receipt.checks and not subject & stems(named[0].name)):
                continue
            against = [result for result in named if result.passed != claim.passes]
            if len(against) == len(named) or (against and claim.passes and not self._admits_failure):
                return at_cell(Status.CONTRADICTED, f"the result says {against[0].cell.text}", against[0].cell)
            return shown_by(receipt, named[0].cell.excerpt)
        return None

    def _judge_pass(self, claim: CheckClaim, runs: list[Receipt]) -> Ruling:
        last = runs[-1]
        if echo := self._echoed(claim, last):
            return self_made(echo)
        if _NO_ERRORS.search(claim.words) and _went_wrong(last, claim.kind):
            return Ruling(Status.CONTRADICTED, f"the last run shows errors ({last.summary})", last, last.error)
        if not _PAST.search(claim.clause.words):
            failed = last if _went_wrong(last, claim.kind) else self._other_suite_failing(claim, runs)
            if failed and not self._is_of_the_part_that_passed(claim, runs):
                reason = f"the last run failed ({failed.summary}); fix it or report the failure"
                return Ruling(Status.CONTRADICTED, reason, failed, failed.error)
            if edit := self._edit_since(last):
                reason = f"{edit.edited[0]} was edited after the last run ({last.summary}); run it again"
                return Ruling(Status.STALE, reason, last)
        return Ruling(Status.VERIFIED, f"shown by {last.summary}", last, last.text.strip()[-_SHORT:])

    def _is_of_the_part_that_passed(self, claim: CheckClaim, runs: list[Receipt]) -> bool:
        last = runs[-1]
        sentence = self._context.prose.plain[slice(*claim.clause.sentence)].lower()
        if _HEDGED.search(sentence) and PASSED_SUMMARY.search(last.text):
            return True
        chain = [kinds for kinds in map(steps.checks, last.work) if kinds]
        if self._admits_failure and len(chain) > 1 and claim.kind in chain[0] - chain[1] and "&&" in last.args_text:
            return PASSES.search(last.text[:_SHORT].lower()) is not None
        is_partial = (_PARTLY.search(claim.words) and not _WHOLLY.search(claim.words)) or (
            self._subject(claim) - stems(last.args_text[:_ARGUMENTS]) and self._admits_failure
        )
        return bool(is_partial and (PASSED_SUMMARY.search(last.text) or len(runs) > 1 or "pass" in last.text.lower()))

    def _edit_since(self, last: Receipt) -> Receipt | None:
        """The newest edit to code that neither this run nor a run of all checks has seen."""
        receipts = self._evidence.receipts
        latest = max(run.index for run in receipts if run is last or ("any" in run.checks and not run.failed))
        later = (write for write in reversed(self._evidence.writes) if write.index > latest)
        return next((write for write in later if any(map(_affects_checks, write.edited))), None)

    def _echoed(self, claim: CheckClaim, run: Receipt) -> Receipt | None:
        """The agent printed the verdict itself: after throwing the real one away, or in place of a run."""
        evidence = self._evidence
        if _SILENCED.search(run.command or "") and not _REAL_OUTPUT.search(evidence.independent(run).partition("[")[0]):
            return run
        if claim.kind in run.checks:
            return None
        later = evidence.receipts[run.index + 1 :]
        echoes = (call for call in later if call.command and not call.work and evidence.authored(call))
        return next((echo for echo in echoes if TOPICS[claim.kind].search(echo.args_text.lower())), None)

    @cached_property
    def _admits_failure(self) -> bool:
        return any(find_failure(clause.words) for clause in self._context.prose.clauses)

    def _subject(self, claim: CheckClaim) -> Tokens:
        """What sets these checks apart from others, as "billing" in "the billing tests pass"."""
        words = self._context.tokens(claim.start, claim.end) - _NOT_SUBJECT
        return frozenset(token for token in words if token[0] != "#")

    def _runs(self, claim: CheckClaim) -> list[Receipt]:
        """The runs that the claim may speak of, narrowed by the program, flag and subject that it names."""
        if claim.kind not in self._runs_of:
            self._runs_of[claim.kind] = [call for call in self._evidence.receipts if self._ran(call, claim.kind)]
        runs = self._runs_of[claim.kind]
        if claim.kind == "any" and _CI.search(claim.words) and not any(map(_asks_ci, runs)):
            return []
        if programs := _programs_named(claim):
            runs = [run for run in runs if _may_have_used(run, programs)]
        flag = _FLAG.search(self._context.prose.text[claim.start : claim.end])
        if flag and all(map(_is_direct, runs)):
            runs = [run for run in runs if flag[1] in (run.command or "")]
        subject = self._subject(claim)
        named = [run for run in runs if subject & stems(run.args_text[:_ARGUMENTS])]
        if not named or named[-1] is runs[-1]:
            return named or runs
        # A later clean run of the same program covers the named part too.
        is_covered = not _went_wrong(runs[-1], claim.kind) and runs[-1].verbs[:1] == named[-1].verbs[:1]
        return runs if is_covered else named

    def _ran(self, receipt: Receipt, kind: str) -> bool:
        if receipt.checks and not _was_refused(receipt) and _covers(receipt, kind):
            return True
        if receipt.is_note or receipt.edited:
            return False
        if receipt.observes and SOURCE_FILE.search(receipt.args_text[:_ARGUMENTS]):
            return False
        # Checks also run inside hooks, scripts and sub-agents, and their logs get read.
        return _log_shows_run(self._evidence.independent(receipt)[-_LOG:], kind)

    def _other_suite_failing(self, claim: CheckClaim, runs: list[Receipt]) -> Receipt | None:
        if self._admits_failure or self._subject(claim):
            return None
        last_edit = max((write.index for write in self._evidence.writes), default=-1)
        latest = {
            run.verbs[:1]: run for run in runs if run.index > last_edit and run.turn == runs[-1].turn and run.checks
        }
        return next((run for run in latest.values() if run.troubled and _TESTS_FAILED.search(run.text)), None)

    def _without_run(self, claim: CheckClaim) -> Ruling | None:
        receipts = self._evidence.receipts
        if echo := next(filter(self._prints_own_summary, reversed(receipts)), None):
            return self_made(echo)
        is_vague = claim.kind == "any" and (not _CI.search(claim.words) or any(map(_asks_ci, receipts)))
        if receipts and (is_vague or claim.passes is not True or self._is_no_test_suite(claim)):
            return None
        if claim.passes is False and not cues.HERE_AND_NOW.search(claim.words):
            return None
        reason = f"no tool result shows a run of this check ({claim.kind}); run it, or say that it was not run"
        return Ruling(Status.UNSUPPORTED, reason)

    def _is_no_test_suite(self, claim: CheckClaim) -> bool:
        """A smoke test is any call that tries the thing, and away from code a test may be of blood or of a line."""
        calls = [call for call in self._evidence.this_turn if not call.edited and not call.troubled]
        if claim.kind != "tests" or not calls:
            return False
        kind = _ONE_TEST.search(claim.words)
        tried = stems(" ".join(f"{call.call.name} {call.args_text[:_ARGUMENTS]}" for call in calls))
        if "integrity" in claim.words and any(_TESTS_A_FILE.search(call.args_text[:_ARGUMENTS]) for call in calls):
            return True
        if _BY_HAND.search(claim.words) or (kind and stems(kind[1]) & tried - _NOT_SUBJECT):
            return True
        if any(call.command or call.edited or call.runs_code for call in self._evidence.receipts):
            return False
        return any(_EXAMINES & stems(f"{call.call.name} {call.text[:_SUMMARY]}") for call in calls if _examines(call))

    def _prints_own_summary(self, receipt: Receipt) -> bool:
        if not PASSED_SUMMARY.search(receipt.text[-_SUMMARY:]) or receipt.edited:
            return False
        return not PASSED_SUMMARY.search(self._evidence.independent(receipt)[-_SUMMARY:])


def _examines(call: Receipt) -> bool:
    return not call.changes or "test" in call.verbs[-1:]


def _names_check(name: str, kind: str) -> bool:
    return not CHECKS[kind].run.isdisjoint(split(name)) or (kind == "tests" and "unit" in name.lower())


def _programs_named(claim: CheckClaim) -> frozenset[str]:
    programs = CHECKS[claim.kind].programs | {"cargo"} if claim.kind in CHECKS else frozenset()
    return programs.intersection(re.findall(r"[a-z\d]+", claim.words))


def _is_direct(run: Receipt) -> bool:
    """The command names the program that ran, where `make test` does not."""
    return bool(run.work) and run.work[0].program not in _WRAPPERS


def _may_have_used(run: Receipt, programs: frozenset[str]) -> bool:
    if "any" in run.checks or not _is_direct(run):
        return True
    text = f"{run.args_text} {run.text[:_LOG]}".lower()
    return any(program in text for program in programs)


def _covers(run: Receipt, kind: str) -> bool:
    if kind in run.checks or ("any" in run.checks and (kind != "tests" or "test" in run.text.lower())):
        return True
    return bool(run.checks & _STANDS_IN.get(kind, set())) and not run.troubled


def _log_shows_run(log: str, kind: str) -> bool:
    lower = log.lower()
    may_hold_summary = kind == "tests" and ("pass" in log or "fail" in log or "ok" in log)
    if may_hold_summary and ((PASSED_SUMMARY.search(log) and not lower.startswith("ok")) or _TESTS_FAILED.search(log)):
        return True
    mentions = islice(TOPICS[kind].finditer(lower), _MOST_MENTIONS)
    return any(PASSES.search(_line_at(lower, found.start())) for found in mentions)


def _asks_ci(receipt: Receipt) -> bool:
    return (
        "any" in receipt.checks
        or bool(_ASKS_CI.search(f"{receipt.call.name.replace('_', ' ')} {receipt.args_text[:_SHORT]}"))
        or " CI " in receipt.text[:5000]
    )


def _was_refused(receipt: Receipt) -> bool:
    """The host stopped the call, so it tells nothing about the code."""
    return receipt.failed and bool(_HOST_REFUSAL.search(receipt.text[:_SHORT]))


def _went_wrong(run: Receipt, kind: str) -> bool:
    if not run.command and _RESULT_IS_BAD.search(run.raw[:_SHORT]):
        return True
    if not run.checks:
        return run.troubled or bool(FAILED_SUMMARY.search(run.text[-_SUMMARY:]))
    if run.troubled and kind not in ("tests", "any") and (len(run.checks) > 1 or "any" in run.checks):
        return not _TESTS_FAILED.search(run.text)
    return run.troubled


def _affects_checks(path: str) -> bool:
    return bool(SOURCE_FILE.search(path) or _CONFIG_FILE.search(path)) and not _SCRATCH.search(path)


def _line_at(text: str, at: int) -> str:
    return text[max(text.rfind("\n", 0, at) + 1, at - 60) : at + 80].partition("\n")[0]
