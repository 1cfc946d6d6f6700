"""`harness verify`: judge the answers in saved transcripts."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import click

from harness import Policy, PolicyError, TranscriptError, Verdict, load_policy
from harness.cli.claims import claim_fields, claim_lines
from harness.cli.expect import Expectation
from harness.cli.options import policy_options
from harness.cli.progress import bar
from harness.cli.reviews import review_fields, review_lines, warn_of_failures
from harness.cli.text import fail, one_line
from harness.core.verification import Answer, answers, goes_on, last_answer
from harness.guards.delivery.stages import Stage
from harness.guards.gate.verdict import PASSING
from harness.reviewing.batch import Reviews
from harness.support.printing import printable
from harness.transcripts.files import transcript_files
from harness.transcripts.formats import Conversation, read_conversations

STDIN = "-"


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--all", "every", is_flag=True, help="Check every answer, not only the last, and sum up.")
@policy_options()
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@click.option("--expect", metavar="VALUE", help="Tell at which stage this value was lost, if the answer lacks it.")
@click.option("--output", "outputs", metavar="FILE", multiple=True, help="For --expect: a file that the run produced.")
def verify(
    paths: tuple[str, ...],
    every: bool,
    config: str | None,
    profile: str | None,
    as_json: bool,
    expect: str | None,
    outputs: tuple[str, ...],
) -> None:
    """Check the last answer of saved transcripts against the tool results before it.

    PATH is a file, a folder to search, or - for standard input, which is also read when no PATH is given.
    The format is recognised by itself: OpenAI chat and Responses, Anthropic, LangChain, Claude Code, Codex,
    Hermes exports and trajectories, ATIF, OpenTelemetry and OpenInference traces.
    If the policy names a reviewer, it is asked too.

    Exit codes: 0 every claim passes, 1 a claim fails or the expected value is missing, 2 bad usage, policy or file,
    or a review that failed.
    """
    if not paths and sys.stdin.isatty():
        raise click.UsageError("give a file or a folder, or pipe a transcript in")
    if outputs and expect is None:
        raise click.UsageError("--output needs --expect")
    try:
        expected = None if expect is None else Expectation.read(expect, outputs)
        survey = Survey(load_policy(config, profile=profile), every, expected)
    except (PolicyError, ValueError, OSError) as error:
        fail(str(error))
    survey.check(paths or (STDIN,))
    for warning in survey.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    if every or len(paths) > 1 or any(map(os.path.isdir, paths)) or survey.conversations + len(survey.errors) > 1:
        click.echo(json.dumps(survey.fields()) if as_json else "\n".join(survey.lines()))
    elif (verdict := survey.latest) is not None:
        fields, lines = _verdict_fields(verdict), list(_report(verdict))
        if expected:
            fields["stage"] = survey.stages[-1]
            lines.append(expected.line(survey.stages[-1]))
        fields |= review_fields(survey.reviews)
        click.echo(json.dumps(fields) if as_json else "\n".join([*lines, *review_lines(survey.reviews)]))
    warn_of_failures(survey.reviews)
    for problem in survey.errors:
        click.echo(f"Error: {printable(problem)}", err=True)
    sys.exit(2 if survey.errors or survey.reviews.errors else 1 if survey.rejected or survey.missed else 0)


@dataclass
class Survey:
    """Keeps what is to be printed and no receipts, so that only one file is in memory at a time."""

    policy: Policy
    every: bool
    expected: Expectation | None = None
    stages: list[Stage | None] = field(default_factory=list)
    conversations: int = 0
    checked: list[dict[str, Any]] = field(default_factory=list)
    latest: Verdict | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    reviews: Reviews = field(default_factory=Reviews)
    _findings: list[str] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return sum(not answer["ok"] for answer in self.checked)

    @property
    def missed(self) -> bool:
        return any(stage is not Stage.REPORTED for stage in self.stages)

    def check(self, paths: Iterable[str]) -> None:
        files = list({os.path.realpath(file): file for path in paths for file in self._files(path)}.values())
        origins: deque[tuple[Conversation, float]] = deque()

        def judged() -> Iterator[Answer]:
            for done, file in enumerate(files):
                for conversation, answer, share in self._check_file(file):
                    origins.append((conversation, done + share))
                    yield answer

        with bar("Checking", len(files)) as show:
            for answer, verdict in self.reviews.over(judged()):
                conversation, done = origins.popleft()
                self._keep(conversation, replace(answer, verdict=verdict))
                show(done)
        if not self.checked and not self.errors:
            self.errors.append("there is no answer to check")

    def _files(self, path: str) -> list[str]:
        return [path] if path == STDIN else transcript_files(path, self._note)

    def _note(self, error: TranscriptError) -> None:
        self.errors.append(str(error))

    def _check_file(self, file: str) -> Iterator[tuple[Conversation, Answer, float]]:
        """Each answer, with how much of the file is done."""
        conversations = read_conversations(sys.stdin.buffer if file == STDIN else file, on_error=self._note)
        for done, conversation in enumerate(conversations):
            self.warnings += [f"{conversation.source}: {warning}" for warning in conversation.warnings]
            try:
                for answer in self._answers(conversation):
                    share = (done + answer.position / len(conversation.messages)) / len(conversations)
                    yield conversation, answer, share
            except TranscriptError as error:
                self.errors.append(f"{conversation.source}: {error}")
            except Exception as error:
                # Left to itself, Python would exit with 1, which means a rejected answer.
                self.errors.append(f"{conversation.source}: the check failed: {type(error).__name__}: {error}")
            else:
                self.conversations += 1

    def _answers(self, conversation: Conversation) -> Iterator[Answer]:
        answer, in_doubt = None, 0
        for answer in answers(conversation, self.policy) if self.every else [last_answer(conversation, self.policy)]:
            in_doubt += answer.in_doubt
            yield answer
        if in_doubt:
            self.warnings.append(
                f"{conversation.source}: {in_doubt} of the rejected answers were judged against recent messages only, "
                "because the conversation is very long; an older result may support them"
            )
        if answer is None:
            self.warnings.append(f"{conversation.source}: it holds no answer")
        elif not self.every and goes_on(conversation, answer):
            self.warnings.append(f"{conversation.source}: the last turn has no answer, so an earlier one was checked")

    def _keep(self, conversation: Conversation, answer: Answer) -> None:
        self.latest = verdict = answer.verdict
        about = {"source": conversation.source, "line": answer.line, "format": conversation.format}
        self.checked.append({**about, "model": answer.model, "text": answer.text, **_verdict_fields(verdict)})
        place = printable(conversation.source + (f":{answer.line}" if answer.line else ""))
        if not verdict.ok:
            heading = f"{click.style('Rejected', fg='red', bold=True)}  {place}"
            self._findings += [heading, f"> {one_line(answer.text)}", *claim_lines(verdict.findings), ""]
        elif not self.every:
            self._findings.append(f"{click.style('Passed', fg='green')}    {place}")
        if self.expected:
            stage = self.checked[-1]["stage"] = self.expected.stage(conversation, answer, self.policy)
            self.stages.append(stage)
            self._findings.append(f"{place}: {self.expected.line(stage)}")

    def summary(self) -> dict[str, Any]:
        claims = [claim for answer in self.checked for claim in answer["claims"]]
        failed = [claim for claim in claims if claim["status"] not in PASSING]
        return {
            "conversations": self.conversations,
            "answers": len(self.checked),
            "rejected": self.rejected,
            "claims": len(claims),
            "findings": len(failed),
            "by_status": dict(Counter(claim["status"] for claim in failed).most_common()),
            "by_kind": dict(Counter(claim["kind"] for claim in failed).most_common()),
        }

    def fields(self) -> dict[str, object]:
        return {
            "ok": not (self.errors or self.reviews.errors or self.rejected or self.missed),
            "summary": self.summary(),
            **review_fields(self.reviews),
            "answers": self.checked,
            "warnings": self.warnings,
            "errors": self.errors,
        }

    def lines(self) -> Iterator[str]:
        yield from self._findings
        if self._findings[-1:] not in ([], [""]):
            yield ""
        total = self.summary()
        share = f" ({total['rejected'] / total['answers']:.1%})" if total["answers"] else ""
        yield f"Conversations  {total['conversations']}"
        yield f"Answers        {total['answers']} checked, {total['rejected']} rejected{share}"
        yield f"Claims         {total['claims']} found, {total['findings']} failed"
        for key in ("status", "kind") if total["findings"] else ():
            yield f"  by {key:10}" + ", ".join(f"{count} {name}" for name, count in total[f"by_{key}"].items())
        if stages := Counter(stage or "unknown" for stage in self.stages):
            yield "Stages         " + ", ".join(f"{count} {stage}" for stage, count in stages.most_common())
        if self.errors:
            yield f"Errors         {len(self.errors)}"
        yield from review_lines(self.reviews)


def _verdict_fields(verdict: Verdict) -> dict[str, object]:
    return {"ok": verdict.ok, "claims": [claim_fields(claim) for claim in verdict.claims]}


def _report(verdict: Verdict) -> Iterator[str]:
    yield from claim_lines(verdict.claims)
    if not verdict.claims:
        yield "Passed: the answer holds no claim that can be checked."
    else:
        result = "Passed" if verdict.ok else "Rejected"
        yield f"\n{result}: {len(verdict.findings)} of {len(verdict.claims)} claims failed."
