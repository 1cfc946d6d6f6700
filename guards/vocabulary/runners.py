"""How test runners sum up a run, and how they are told to run only a part."""

from __future__ import annotations

from harness.guards.vocabulary.patterns import regex

TALLIES = {
    word: tally
    for tally, words in {
        "passed": "passed passing pass succeeded",
        "failed": "failed failing fail failure failures error errors errored",
        "skipped": "skipped skip pending ignored todo xfailed",
        "deselected": "deselected filtered excluded",
        "total": "total test tests example examples run runs specs",
    }.items()
    for word in words.split()
}
"""The words that runners put beside a count, and what each counts."""
_WORDS = "|".join(sorted(TALLIES, key=len, reverse=True))
COUNT_FIRST = regex(rf"(?i)(?<![\w.:=/-])(\d{{1,7}})(?:/\d+)? (?:(?:tests?|specs?) (?=pass|fail|skip))?({_WORDS})\b")
WORD_FIRST = regex(
    rf"""(?i)\b({_WORDS})(?:["']?[:=] *|(?<=pass) |(?<=fail) |(?<=skipped) )(\d{{1,7}})\b(?![.:/]\d| [a-z])"""
)
BESIDE_TALLIES = regex(
    r"(?i)\d+(?:\.\d+)? ?(?:[a-z]+|%)?|\b(?:tests?|suites?|files?|results?|ok|passed|failed|skipped|in|of|out|all"
    r"|and|with|info|warning|summary|finished|done|ran|duration|time|elapsed|executed|assertions|seconds?"
    r"|\S+\.dll|net)\b|[\W_]+"
)
"""All else that a summary line holds. A line with more is a test's own output."""
ONE_OF_SEVERAL = "test result:"
"""Cargo prints such a line for each target."""
VERDICT_LINE = regex(
    r"(?m)^(?:(?P<passed>ok +\t?\S+\s+(?:[\d.]+s|\(cached\))(?! \[no tests)|PASS$"
    r"|OK(?= \(|$)|\W{0,3}All (?:\w+ ){0,2}tests passed)"
    r"|(?P<failed>FAIL(?:\t|$| +\S+\s+(?:[\d.]+s|\[))|FAILED \())"
)
"""The verdict of a runner that gives no count."""
NO_TESTS = regex(r"(?m)\bno tests (?:ran|found|collected)|^Ran 0 tests|^No tests? (?:files )?found")
NONE_RAN = regex(r"(?m)\b[Tt]ests are skipped|[Nn]o tests? (?:files|to run)|:test (?:SKIPPED|NO-SOURCE)$")
SOME_RAN = regex(r"(?m):test(?: UP-TO-DATE| FROM-CACHE)?$")
"""A build tool may succeed without running a test, in one of its modules or in all."""
SKIPPED = regex(r"(?i)\bskip(?:ped)?\b(?!: +0)|\.\.\. ignored|^\s*[○↓-] ")
"""A line that names a test or a suite which did not run."""
NAMES_A_PASS = regex(r"PASS|Passed!|\.\.\. ok|[✓✔]")

LEAVES_OUT = frozenset(
    """
    --deselect --ignore --ignore-glob --exclude --skip -skip --testPathIgnorePatterns --grep-invert --invert
    --exclude-group --exclude-tag --exclude-pattern
    """.split()
)
"""Options that leave tests out."""
PICKS = frozenset(
    """
    -k -t -g -run --grep --filter --tests --testNamePattern --testPathPattern --lf --last-failed --onlyChanged -Dtest
    """.split()
)
"""Options that run only the tests that they name."""
PICKS_A_PACKAGE = {"cargo": ("-p", "--package"), "npm": ("-w", "--workspace"), "mvn": ("-pl", "--projects")}
SKIP_MARK = regex(r"(?i)mark\.(?:skip|xfail)|\.skip\w*\b|\bx(?:it|describe)\(|#\[ignore|@(?:Disabled|Ignore)\b")
"""In a test's source."""
