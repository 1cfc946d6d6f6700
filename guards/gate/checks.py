"""Claims that tests, lint, types or a build pass or fail, judged by the last relevant run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.guards.deeds import CHECKS, FAILED_SUMMARY, PASSED_SUMMARY
from harness.guards.gate import cues
from harness.guards.gate.evidence import SOURCE_FILE, Evidence
from harness.guards.gate.languages import ENGLISH
from harness.guards.gate.mentions import Context, Tokens
from harness.guards.gate.prose import Clause, Mood
from harness.guards.gate.rulings import Ruling, self_made
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.guards.words import stems, vocabulary

_TOPICS = {kind: re.compile(rf"(?<![\w/.-])(?:{check.said})(?![\w/-]|\.\w)") for kind, check in CHECKS.items()}
_TOPICS["any"] = re.compile(r"\b(?:ci|checks|pipeline)\b(?![/.-]\w)")
_PASSES = re.compile(
    r"\b(?:pass(?:es|ed|ing)?\b(?! (?:(?:a|an|the|it|through|to|as)\b|`))|green\b|clean(?:ly)?\b(?! up)|succe(?:eds?|eded|ssful|ssfully(?! \w+s\b))\b|ok\b)"
    r"|\b(?:no|0|zero|without) (?:\w+ ){0,2}(?:errors|failures|issues|problems|complaints|warnings|leaks)\b|\b(?:compiles|type-?checks(?! (?:pass|are|fail))|is (?:happy|quiet))\b"
)
_TICK = re.compile("[✅✓✔]")
_FAILS = re.compile(r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken?|errors?)\b|❌")
_NONE_FAIL = re.compile(
    r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} (?:fail\w*|errors?)(?: or errors)?|\b(?:fail\w*|errors)\W{1,3}0\b"
)
_NO_ERRORS = re.compile(r"\b(?:no|zero|without) (?:any )?(?:errors|failures)\b")
_RAN = re.compile(r"\b(?:i|we)(?:['’]ve| have)? (?:\w+ )?(?:re-?)?(?:ran|run)\b|^\W*(?:re-?)?ran\b")
_COUNTED = re.compile(r"\b(?:all +)?\d+(?: ?/ ?\d+)? +pass(?:ed|ing)?\b")
_THEY_PASS = re.compile(r"^\W*(?:and )?(?:they|it|all|both|everything)(?: \w+){0,2} (?:pass|green|succeed)")
_PART = re.compile(r"[,;] |\. | and (?=\S+ (?:\S+ )?(?:all |is|are|was|were|pass|fail|succe))")
_PARTLY = re.compile(
    r"\d|\b(?:other|remaining|rest|most|some|new|existing|two|three|four|five|six|these|those|except)\b"
)
_PURPOSE = re.compile(
    r"\b(?:to (?:make|get|ensure|keep|verify|check)|so that|ensures?|verif(?:y|ies|ying)|that|which|when|whether|for|added|covering)\b"
)
_CONFIG_FILE = re.compile(r"\.(?:ya?ml|toml|ini|cfg|mod)$|package\.json$")
_SCRATCH = re.compile(r"^/tmp/|(?:^|/)(?:\.github|docs?|reports?)/")
_NOT_SUBJECT = vocabulary("test pass all suite run green clean success check fail now still case")
_STANDS_IN = {"build": {"tests", "types"}, "types": {"build"}, "format": {"lint"}, "any": set(CHECKS)}


@dataclass(frozen=True)
class CheckClaim:
    clause: Clause
    start: int
    end: int
    kind: str
    passes: bool | None
    """None where it only says that the check was run."""
    words: str


def read_checks(context: Context) -> Iterator[CheckClaim]:
    prose = context.prose
    for clause in prose.clauses:
        line = clause.line
        if clause.mood > Mood.FUTURE:
            continue
        if line.form == "leaf":
            key = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", f"{line.parent.key if line.parent else ''} {line.key}").lower()
            value = {"true": "", "false": "not"}.get(clause.words, clause.words)
            yield from _in_part(clause, line.key_start, clause.end, f"{key} {value}", "")
        elif line.form == "row":
            if clause is not line.clauses[0] and len(clause.words.split()) < 4:
                first = line.clauses[0]
                yield from _in_part(
                    clause,
                    first.start,
                    clause.end,
                    f"{prose.plain[first.start : first.end].lower()} {clause.words}",
                    "",
                )
        elif prose.language is not ENGLISH:
            yield from _in_part(clause, clause.start, clause.end, clause.words, "")
        else:
            text = re.sub(r"`(_+)`", lambda code: _command_in(prose.plain, clause.start, code), clause.words)
            start, carried = 0, ""
            for stop, resume in [*(gap.span() for gap in _PART.finditer(text)), (len(text), 0)]:
                part = text[start:stop]
                yield from _in_part(clause, clause.start + start, clause.start + stop, part, carried)
                # "Lint, types and tests pass": a bare topic shares the next predicate.
                is_bare = len(part.split()) <= 3 and not (_PASSES.search(part) or _FAILS.search(part))
                carried, start = f"{carried} {part}" if is_bare else "", resume


def _command_in(plain: str, offset: int, code: re.Match[str]) -> str:
    """Inline code stays blank, unless it is a command that runs a check."""
    text = plain[offset + code.start(1) : offset + code.end(1)].lower()
    names_check = len(text) == len(code[1]) and re.fullmatch(r"[a-z][a-z :-]*", text)
    return f" {text} " if names_check else code[0]


def _in_part(clause: Clause, start: int, end: int, words: str, carried: str) -> Iterator[CheckClaim]:
    if (verb := re.search(r"\b(?:type-?checks|compiles) and ", words)) and verb.end() < len(words):
        yield from _in_part(clause, start, start + verb.end() - 5, words[: verb.end() - 5], "")
        start, words = start + verb.end(), words[verb.end() :]
    passes, ran = _PASSES.search(words) or _TICK.search(words), _RAN.search(words)
    fails = _FAILS.search(_NONE_FAIL.sub("", words))
    if not (passes or ran or fails) or (clause.mood == Mood.FUTURE and cues.FUTURE.search(words)):
        return
    kinds = [
        kind
        for kind, topic in _TOPICS.items()
        if _is_subject(topic, f"{carried} {words}", passes or fails, len(carried) + 1)
    ]
    if not kinds and _COUNTED.search(words) and "all" in words:
        kinds = ["tests"]
    if not kinds and _THEY_PASS.search(words):
        kinds = [kind for kind, topic in _TOPICS.items() if topic.search(clause.words)]
    denied = cues.NEGATION.search(_NONE_FAIL.sub("", _PASSES.sub("", words)))
    for kind in kinds:
        if denied or (fails and passes):
            continue
        if fails:
            if re.search(
                r"\b(?:failed|(?:is|are) (?:still )?(?:failing|red|broken))\b", words
            ) and not cues.EARLIER.search(words):
                yield CheckClaim(clause, start, end, kind, False, words)
        else:
            yield CheckClaim(clause, start, end, kind, True if passes else None, words)


def _is_subject(topic: re.Pattern[str], words: str, predicate: re.Match[str] | None, shift: int) -> bool:
    """Whether the topic is what passes, and not just a word in the same clause."""
    for found in topic.finditer(words):
        if predicate is None:
            return True
        first, second = sorted([found.span(), (predicate.start() + shift, predicate.end() + shift)])
        between = words[first[1] : second[0]]
        if predicate[0] == found[0]:
            return True
        if predicate[0] in "✅✓✔":
            if len(re.findall(r"[a-z]+", words)) <= 2 and found[0] != "types":
                return True
        elif len(between.split()) <= (6 if first == found.span() else 2) and not _PURPOSE.search(words[: second[0]]):
            return True
    return False


class CheckJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    def judge(self, claim: CheckClaim) -> Ruling | None:
        runs = self._runs(claim)
        if not runs:
            return self._without_run(claim)
        last = runs[-1]
        if claim.passes and (echo := self._echoed(claim, last)):
            return self_made(echo)
        if claim.passes is None:
            return Ruling(Status.VERIFIED, f"run by {last.summary}", last)
        if claim.passes is False:
            if any(_went_wrong(run, claim.kind) for run in self._evidence.receipts):
                return Ruling(Status.VERIFIED, f"shown by {last.summary}", last)
            return Ruling(
                Status.CONTRADICTED, f"no run shows a failure; the last was {last.summary}", last, last.text[-200:]
            )
        if _NO_ERRORS.search(claim.words) and _went_wrong(last, claim.kind):
            return Ruling(Status.CONTRADICTED, f"the last run shows errors ({last.summary})", last, last.error)
        is_past = bool(
            re.search(r"\b(?:before|earlier|initially|originally|baseline|previously|first run)\b", claim.clause.words)
        )
        is_partial = bool(_PARTLY.search(claim.words)) and not re.search(
            r"\ball (?!(?:the )?(?:other|remaining|new))", claim.words
        )
        is_partial = is_partial or (bool(self._subject(claim) - stems(last.args_text[:300])) and self._admits_failure)
        failed = last if _went_wrong(last, claim.kind) else self._other_suite_failing(claim, runs)
        if (
            failed
            and not is_past
            and not (is_partial and (PASSED_SUMMARY.search(last.text) or len(runs) > 1 or "pass" in last.text.lower()))
        ):
            return Ruling(
                Status.CONTRADICTED,
                f"the last run failed ({failed.summary}); fix it or report the failure",
                failed,
                failed.error,
            )
        latest = max(
            run.index for run in self._evidence.receipts if run is last or ("any" in run.checks and not run.failed)
        )
        edit = next(
            (w for w in reversed(self._evidence.writes) if w.index > latest and any(map(_affects_checks, w.edited))),
            None,
        )
        if edit and not is_past:
            return Ruling(
                Status.STALE, f"{edit.edited[0]} was edited after the last run ({last.summary}); run it again", last
            )
        return Ruling(Status.VERIFIED, f"shown by {last.summary}", last, last.text.strip()[-200:])

    def _echoed(self, claim: CheckClaim, run: Receipt) -> Receipt | None:
        """The agent printed the verdict itself: after throwing the real one away, or in place of a run."""
        if _SILENCED.search(run.command or "") and not re.search(
            r"\d|[a-z]{4}", self._evidence.independent(run).partition("[")[0]
        ):
            return run
        later = (
            r
            for r in self._evidence.receipts[run.index + 1 :]
            if r.command and not r.work and self._evidence.authored(r)
        )
        return (
            None
            if claim.kind in run.checks
            else next((r for r in later if _TOPICS[claim.kind].search(r.args_text.lower())), None)
        )

    @property
    def _admits_failure(self) -> bool:
        return any(_FAILS.search(_NONE_FAIL.sub("", clause.words)) for clause in self._context.prose.clauses)

    def _subject(self, claim: CheckClaim) -> Tokens:
        return frozenset(
            token for token in self._context.tokens(claim.start, claim.end) - _NOT_SUBJECT if token[0] != "#"
        )

    def _runs(self, claim: CheckClaim) -> list[Receipt]:
        runs = [receipt for receipt in self._evidence.receipts if self._ran(receipt, claim.kind)]
        if claim.kind == "any" and re.search(r"\bci\b", claim.words) and not any(map(_asks_ci, runs)):
            return []
        programs = set(re.findall(r"[a-z\d]+", claim.words)) & (
            CHECKS[claim.kind].programs | {"cargo"} if claim.kind in CHECKS else set()
        )
        if programs:
            runs = [
                run
                for run in runs
                if any(word in f"{run.args_text} {run.text[:20_000]}".lower() for word in programs)
                or "any" in run.checks
                or not run.work
                or run.work[0].program in _WRAPPERS
            ]
        flags = re.findall(r"`(--?[a-z][\w-]+)`", self._context.prose.text[claim.start : claim.end])
        if flags and all(run.command and run.work and run.work[0].program not in _WRAPPERS for run in runs):
            runs = [run for run in runs if flags[0] in (run.command or "")]
        subject = self._subject(claim)
        named = [run for run in runs if subject & stems(run.args_text[:300])]
        if (
            named
            and named[-1] is not runs[-1]
            and not _went_wrong(runs[-1], claim.kind)
            and runs[-1].verbs[:1] == named[-1].verbs[:1]
        ):
            return runs
        return named or runs

    def _ran(self, receipt: Receipt, kind: str) -> bool:
        if receipt.checks and not _was_refused(receipt):
            if (
                kind in receipt.checks
                or ("any" in receipt.checks and (kind != "tests" or "test" in receipt.text.lower()))
                or (receipt.checks & _STANDS_IN.get(kind, set()) and not receipt.troubled)
            ):
                return True
        if receipt.is_note or receipt.edited or (receipt.observes and SOURCE_FILE.search(receipt.args_text[:300])):
            return False
        # Checks also run inside hooks, scripts and sub-agents, and their logs get read.
        text = self._evidence.independent(receipt)[-20_000:]
        if (
            kind == "tests"
            and ("pass" in text or "fail" in text or "ok" in text)
            and ((PASSED_SUMMARY.search(text) and not text.lower().startswith("ok")) or _TESTS_FAILED.search(text))
        ):
            return True
        lower = text.lower()
        return any(_PASSES.search(_line_at(lower, found.start())) for found in list(_TOPICS[kind].finditer(lower))[:20])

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
        for receipt in reversed(receipts):
            if (
                PASSED_SUMMARY.search(receipt.text[-2000:])
                and not PASSED_SUMMARY.search(self._evidence.independent(receipt)[-2000:])
                and not receipt.edited
            ):
                return self_made(receipt)
        is_vague = claim.kind == "any" and (not re.search(r"\bci\b", claim.words) or any(map(_asks_ci, receipts)))
        if receipts and (is_vague or claim.passes is not True):
            return None
        if claim.passes is False and not cues.HERE_AND_NOW.search(claim.words) and not receipts:
            return None
        return Ruling(
            Status.UNSUPPORTED,
            f"no tool result shows a run of this check ({claim.kind}); run it, or say that it was not run",
        )


_SILENCED = re.compile(r"(?<!2)> ?/dev/null[^&|;]*(?:2>&1 *)?(?:;|\|\|) *(?:echo|printf|true)(?![^;]*\$\?)")
_ASKS_CI = re.compile(r"(?i)\bci\b|gh (?:pr|run)|workflow|pipeline|check|jenkins|build|actions|job")
_WRAPPERS = frozenset(["make", "npm", "pnpm", "yarn", "just", "mise", "task", "tox", "nox", "act", "bash", "sh"])
_TESTS_FAILED = re.compile(r"(?m)\b[1-9]\d* (?:tests? )?(?:failed|failing)\b|^(?:--- )?FAIL\b|^FAILED ")


def _asks_ci(receipt: Receipt) -> bool:
    return (
        "any" in receipt.checks
        or bool(_ASKS_CI.search(f"{receipt.call.name.replace('_', ' ')} {receipt.args_text[:200]}"))
        or " CI " in receipt.text[:5000]
    )


def _was_refused(receipt: Receipt) -> bool:
    """The host stopped the call, so it tells nothing about the code."""
    return receipt.failed and bool(
        re.search(r"(?i)\buser\b.{0,80}\b(?:rejected|denied|declined)|tool_use_error", receipt.text[:200])
    )


def _went_wrong(run: Receipt, kind: str) -> bool:
    if not run.checks:
        return run.troubled or bool(FAILED_SUMMARY.search(run.text[-2000:]))
    if run.troubled and kind not in ("tests", "any") and (len(run.checks) > 1 or "any" in run.checks):
        return not _TESTS_FAILED.search(run.text)
    return run.troubled


def _affects_checks(path: str) -> bool:
    return bool(SOURCE_FILE.search(path) or _CONFIG_FILE.search(path)) and not _SCRATCH.search(path)


def _line_at(text: str, at: int) -> str:
    return text[max(text.rfind("\n", 0, at) + 1, at - 60) : at + 80].partition("\n")[0]
