"""The runs of a check, how much each covered, and the edits that none has seen."""

from __future__ import annotations

from itertools import islice, pairwise

from harness.guards.gate.find.evidence import Evidence
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.result import Place, line_at
from harness.guards.receipts.summaries import read_summaries
from harness.guards.vocabulary import filetypes, runners
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.event_words import CHECK_NAMES, PASSES
from harness.guards.vocabulary.operations import STANDS_IN

# How many characters are read: of a message, of a run's closing summary, of its log.
_SHORT, _SUMMARY, _LOG = 300, 2000, 20_000
_MOST_MENTIONS = 20


def runs_of(kind: str, evidence: Evidence) -> list[Receipt]:
    """Checks also run inside hooks, scripts and sub-agents, and their logs get read."""
    direct = [call for call in evidence.receipts if call.checks and _covers(call, kind)]
    # A log matters only if it is newer than the last run.
    others = evidence.receipts[direct[-1].index + 1 :] if direct else evidence.receipts
    logs = (call for call in reversed(others) if not (call.is_note or call.edited or _shows_code(call)))
    return [*direct, *islice((call for call in logs if shows_run(evidence.independent(call), kind)), 1)]


def _shows_code(call: Receipt) -> bool:
    return call.observes and bool(filetypes.SOURCE_FILE.search(call.args_text[:_SHORT]))


def _covers(run: Receipt, kind: str) -> bool:
    if run.result.is_error and signs.NOT_RUN.search(run.text, 0, _SHORT):
        return False
    if kind in run.checks or ("any" in run.checks and (kind != "tests" or "test" in run.text.lower())):
        return True
    return bool(run.checks & STANDS_IN.get(kind, set())) and not run.result.failed


def shows_run(log: str, kind: str) -> bool:
    log = log[-_LOG:]
    lower = log.lower()
    may_sum_up = kind in ("tests", "any") and ("pass" in lower or "fail" in lower or "ok" in lower)
    if may_sum_up and (read_summaries(log) or (signs.PASSED_SUMMARY.search(log) and not lower.startswith("ok"))):
        return True
    lines = (line_at(lower, found.start()) for found in islice(CHECK_NAMES[kind].finditer(lower), _MOST_MENTIONS))
    return any(PASSES.search(lower, line.start, line.end) for line in lines)


def failure_in(run: Receipt, kind: str) -> Place | None:
    """Where the run shows that this kind of check failed."""
    result, summary = run.result, run.result.summary
    if not run.command and (bad := signs.BAD_RESULT.search(run.raw, 0, _SHORT)):
        return Place(*bad.span(), "raw")
    if not run.checks and not result.failed:
        if summaries := read_summaries(run.text):
            return Place(summaries[-1].start, summaries[-1].end) if summaries[-1].failed else None
        found = signs.FAILED_SUMMARY.search(run.text, max(0, len(run.text) - _SUMMARY))
        return line_at(run.text, found.start()) if found else None
    if kind == "tests" and summary and summary.failed:
        return Place(summary.start, summary.end)
    is_one_of_several = len(run.checks) > 1 or "any" in run.checks
    if is_one_of_several and summary and kind != "any" and (kind == "tests") != bool(summary.failed):
        # The tests' own count tells whether it was they that failed. A run of tests alone may still crash after it.
        return (
            None if kind != "tests" or signs.CHECK_FAILED.search(run.text) else result.where if result.failed else None
        )
    return result.where if result.failed else None


def selection(run: Receipt, *, with_folders: bool = False) -> list[str]:
    """The files and names of tests that it was confined to."""
    if not run.command:
        return [value for _, value in leaves(run.args) if isinstance(value, str) and _is_test_file(value)]
    picked = []
    for step in (step for step in run.work if run.checks):
        for flag, arg in pairwise(("", *step.args)):
            name, _, value = arg.partition("=")
            is_path = _is_test_file(arg) or (with_folders and arg.strip("./").count("/") > 0 and flag[:1] != "-")
            is_package = with_folders and flag in runners.PICKS_A_PACKAGE.get(step.program, ())
            if flag in runners.PICKS or is_package or (flag not in runners.LEAVES_OUT and arg[:1] != "-" and is_path):
                picked.append(arg)
            elif name in runners.PICKS and value:
                picked.append(value)
    return picked


def _is_test_file(arg: str) -> bool:
    path = arg.partition("::")[0]
    return bool(filetypes.SOURCE_FILE.search(path) and filetypes.TEST_FILE.search(path)) and "*" not in path


def edit_since(run: Receipt, evidence: Evidence) -> Receipt | None:
    """The newest edit to code that neither this run nor a run of all checks has seen."""
    later = evidence.receipts[run.index :]
    latest = max(call.index for call in later if call is run or ("any" in call.checks and not call.result.is_error))
    edits = (write for write in reversed(evidence.writes) if write.index > latest)
    return next((e for e in edits if any(_affects(path, run) for path in e.edited) and not _is_comment(e)), None)


def _affects(path: str, run: Receipt) -> bool:
    if filetypes.SHELL_FILE.search(path):
        return path.rpartition("/")[2] in run.args_text or "sh" in run.verbs[:1] or "shellcheck" in run.args_text
    return bool(
        filetypes.SOURCE_FILE.search(path) or filetypes.CONFIG_FILE.search(path)
    ) and not filetypes.ASIDE.search(path)


def _is_comment(edit: Receipt) -> bool:
    """It replaces text, and the two differ only in comments."""
    old, new = ([str(v) for key, v in edit.args.items() if key.lower().startswith(side)] for side in ("old", "new"))
    lines = [filetypes.TRAILING_COMMENT.sub("", "".join(text)).split("\n") for text in (old, new)]
    code = [[line for line in side if not filetypes.COMMENT_LINE.match(line)] for side in lines]
    return bool(old) and code[0] == code[1]
