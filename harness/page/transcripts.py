"""Judges transcripts for a report. Each answer, with the drafts that were sent back before it, counts as a run."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial

from harness.core.verification import Answer, answers, goes_on
from harness.guards.gate.verdict import Status
from harness.guards.text.tags import untagged
from harness.ledger import Run, ToolUse
from harness.ledger.runs import EXCERPT_LENGTH, Cause, finding_line
from harness.page.overview import PASSED, Report, chosen
from harness.page.stories import Judged, Story, tell
from harness.page.timeline import UNDATED
from harness.policies import Policy
from harness.redaction import Redactor, secrets_of
from harness.reviewing.batch import Reviews
from harness.transcripts.formats import Conversation, read_conversations
from harness.transcripts.history import is_ours, is_revision
from harness.transcripts.messages import TranscriptError, calls_of


def from_transcripts(files: Iterable[str], policy: Policy, details: int) -> Report:
    """Holds one file in memory at a time, beside the stories that are chosen so far."""
    report, reviews = Report(None), Reviews()
    for file in files:
        for conversation in read_conversations(file, on_error=lambda error: report.errors.append(str(error))):
            try:
                judged = (replace(each, verdict=final) for each, final in reviews.over(answers(conversation, policy)))
                _add_conversation(report, file, conversation, judged, details)
            except TranscriptError as error:
                report.errors.append(f"{conversation.source}: {error}")
            except Exception as error:
                report.errors.append(f"{conversation.source}: the check failed: {type(error).__name__}: {error}")
    report.errors += [f"{count} of the reviews failed: {cause}" for cause, count in reviews.errors.items()]
    return report


def _add_conversation(
    report: Report, file: str, conversation: Conversation, judged: Iterable[Answer], details: int
) -> None:
    source, turns = conversation.source, list(_turns(conversation, judged))
    report.warnings += [f"{source}: {warning}" for warning in conversation.warnings]
    if not turns:
        report.warnings.append(f"{source}: it holds no answer")
        return
    if goes_on(conversation, turns[-1][1][-1]):
        report.warnings.append(f"{source}: its last turn has no answer")
    # A password that a URL gives away in one message may stand alone in another.
    secrets = secrets_of(
        [{"text": each["content"], "args": [call.args for call in calls_of(each)]} for each in conversation.messages]
    )
    redact = Redactor(secrets)
    tellers: dict[str, Callable[[], Story]] = {}
    for number, (task, drafts) in reversed(list(enumerate(turns, 1))):
        run = _as_run(conversation, task, drafts, redact)
        # No folder and no place in the report, so that a link outlasts a move and the arrival of other files.
        id = _digest(os.path.basename(file), drafts[0].position, run.task, redact(drafts[0].text))
        run = replace(run, id=_digest(id, source) if id in report.origins else id)
        line = f", line {drafts[-1].line}" if drafts[-1].line else ""
        report.origins[run.id] = f"{source}, answer {number}{line}"
        report.runs.append(run)
        tellers[run.id] = partial(_told, run, task, drafts, secrets)
    known = {story.run.id: story for story in report.stories}
    candidates = [*(story.run for story in report.stories), *report.runs[-len(turns) :]]
    report.stories = [known.get(run.id) or tellers[run.id]() for run in chosen(candidates, details)]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _turns(conversation: Conversation, judged: Iterable[Answer]) -> Iterator[tuple[str, list[Answer]]]:
    """Each answer with the user's message before it, behind the drafts that were sent back."""
    task, position = "", 0
    drafts: list[Answer] = []
    for answer in judged:
        between = conversation.messages[position : answer.position]
        asked = [each["content"] for each in between if each["role"] == "user" and not is_ours(each["content"])]
        if drafts and (asked or not any(is_revision(message["content"]) for message in between)):
            yield task, drafts
            drafts = []
        task, position = untagged(asked[-1]) if asked else task, answer.position + 1
        drafts.append(answer)
    if drafts:
        yield task, drafts


def _as_run(conversation: Conversation, task: str, drafts: Sequence[Answer], redact: Redactor) -> Run:
    receipts = [receipt for draft in drafts for receipt in draft.receipts]
    calls = Counter(receipt.call.name for receipt in receipts)
    failures = Counter(receipt.call.name for receipt in receipts if receipt.result.is_error)
    findings = [claim for draft in drafts for claim in draft.verdict.findings]
    last, started = drafts[-1], UNDATED
    text, first = redact.with_pieces(last.text), next(iter(last.verdict.findings), None)
    with suppress(OverflowError, ValueError, OSError):
        started = conversation.started.astimezone().astimezone(UTC) if conversation.started else UNDATED
    return Run(
        id="",
        conversation=conversation.source,
        follows=None,
        status=PASSED if last.verdict.ok else "rejected",
        code="",
        job=None,
        model=last.model,
        profile=None,
        task=redact(task)[:EXCERPT_LENGTH],
        started=started,
        updated=started,
        replies=len(drafts),
        usage={},
        tools={name: ToolUse(count, failures[name]) for name, count in calls.items()},
        verdicts=len(drafts),
        claims=sum(len(draft.verdict.claims) for draft in drafts),
        findings=Counter(claim.status.value for claim in findings),
        rejected=not last.verdict.ok,
        checked=any(claim.status is not Status.UNCHECKED for claim in last.verdict.claims),
        answer=text.lstrip()[:EXCERPT_LENGTH],
        finding=finding_line(text[first.start : first.end], redact.with_pieces(first.reason)) if first else "",
        causes=tuple(dict.fromkeys(Cause.of(claim.stored()) for claim in findings)),
    )


def _told(run: Run, task: str, drafts: Sequence[Answer], secrets: set[str]) -> Story:
    doubt = (
        "The conversation is very long, so this was judged against recent messages only. An older one may support it."
    )
    receipts = [receipt for draft in drafts for receipt in draft.receipts]
    judged = [Judged(each.text, each.verdict, citations=each.draft.block) for each in drafts]
    return tell(run, task, judged, receipts, secrets=secrets, notes=[doubt] if drafts[-1].in_doubt else [])
