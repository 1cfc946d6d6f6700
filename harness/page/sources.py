"""Reads the runs of a report from a ledger or from transcript files, and picks those to show in full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import cast

from harness.core.verification import Answer, answers
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import untagged
from harness.journal import Entry, LedgerError
from harness.ledger import Ledger, Run, ToolUse
from harness.ledger.answers import stored_answers
from harness.page.stories import Story, tell
from harness.page.timeline import UNDATED
from harness.policies import Policy
from harness.redaction import Redactor, secrets_of
from harness.transcripts.formats import Conversation, read_conversations
from harness.transcripts.history import is_ours, is_revision
from harness.transcripts.messages import TranscriptError, calls_of

PASSED = "passed"
"""A transcript holds no outcome, so its runs are either this or rejected."""
_TASK_LENGTH = 200


@dataclass
class Report:
    ledger: str | None
    """Its name, or None for transcripts."""
    runs: list[Run] = field(default_factory=list)
    stories: list[Story] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What could not be read."""


def needs_attention(run: Run) -> bool:
    return run.rejected or run.status not in ("done", PASSED, "running")


def _chosen(newest_first: Sequence[Run], count: int) -> list[Run]:
    """Runs that need attention come first, but leave a quarter of the room to the others."""
    urgent = [run for run in newest_first if needs_attention(run)]
    others = [run for run in newest_first if not needs_attention(run)]
    urgent = urgent[: count - min(len(others), count // 4)]
    return urgent + others[: count - len(urgent)]


def from_ledger(ledger: Ledger, runs: list[Run], details: int) -> Report:
    report = Report(ledger.name, runs)
    chosen = _chosen(runs, details)
    conversations: dict[str, list[Run]] = {}
    for run in chosen:
        conversations.setdefault(run.conversation, []).append(run)
    stories = {}
    for together in conversations.values():
        reader = _remembering(ledger)
        for run in together:
            try:
                stories[run.id] = _stored_story(reader, run)
            except (LedgerError, AttributeError, LookupError, TypeError, ValueError) as error:
                report.errors.append(f"run {run.id} cannot be shown: {error}")
                stories[run.id] = Story(run, notes=["Its records cannot be read. Run harness audit."])
    report.stories = [stories[run.id] for run in chosen]
    return report


def _remembering(ledger: Ledger) -> Ledger:
    """Each run of a conversation needs all the runs before it, which this reads only once."""
    known: dict[str, list[Entry]] = {}

    def entries(run: Run) -> list[Entry]:
        if run.id not in known:
            known[run.id] = ledger.entries(run)
        return known[run.id]

    return cast(Ledger, SimpleNamespace(entries=entries, conversation=cache(ledger.conversation)))


def _stored_story(ledger: Ledger, run: Run) -> Story:
    entries, stored = ledger.entries(run), stored_answers(ledger, run)
    # What stands before the user's message is history that the conversation began with.
    start = max((place for place, entry in enumerate(entries) if entry["type"] == "user"), default=0)
    own = entries[start:]
    task = next((entry["text"] for entry in own if entry["type"] == "user"), "")
    receipts = Record.replay(entry for entry in own if entry["type"] in ("result", "evidence")).receipts
    ending = next((entry["text"] for entry in reversed(own) if entry["type"] == "decision" and entry["outcome"]), "")
    if stored:
        ending = ending.removeprefix(stored[-1].draft.rstrip())
    notes = [f"This call has no result, and may or may not have taken effect: {call}" for call in _unanswered(own)]
    if not all(answer.complete for answer in stored):
        notes.append("The start of its conversation is not in this ledger, so claims show no receipts.")
    judged = [(answer.draft, answer.verdict) for answer in stored]
    return tell(run, task, judged, receipts, ending=ending.strip(), notes=notes)


def _unanswered(entries: Iterable[Entry]) -> list[str]:
    waiting: dict[str, Entry] = {}
    for entry in entries:
        if entry["type"] == "call":
            waiting[entry["id"]] = entry
        elif entry["type"] == "result":
            waiting.pop(entry["id"], None)
    return [Receipt(ToolCall(call["id"], call["name"], call["args"]), "").summary for call in waiting.values()]


def from_transcripts(files: Iterable[str], policy: Policy, details: int) -> Report:
    """Holds one file in memory at a time, beside the stories that are chosen so far."""
    report = Report(None)
    for file in files:
        for conversation in read_conversations(file, on_error=lambda error: report.errors.append(str(error))):
            try:
                _add_conversation(report, conversation, policy, details)
            except TranscriptError as error:
                report.errors.append(f"{conversation.source}: {error}")
            except Exception as error:
                report.errors.append(f"{conversation.source}: the check failed: {type(error).__name__}: {error}")
    return report


def _add_conversation(report: Report, conversation: Conversation, policy: Policy, details: int) -> None:
    source, turns = conversation.source, list(_turns(conversation, policy))
    report.warnings += [f"{source}: {warning}" for warning in conversation.warnings]
    if not turns:
        report.warnings.append(f"{source}: it holds no answer")
        return
    later = conversation.messages[turns[-1][1][-1].position + 1 :]
    if any(message["role"] in ("user", "assistant") and not is_ours(message["content"]) for message in later):
        report.warnings.append(f"{source}: its last turn has no answer")
    # A password that a URL gives away in one message may stand alone in another.
    secrets = secrets_of(
        [{"text": each["content"], "args": [call.args for call in calls_of(each)]} for each in conversation.messages]
    )
    redact = Redactor(secrets)
    runs = [_as_run(conversation, number, redact(task), drafts) for number, (task, drafts) in enumerate(turns, 1)]
    tellers: dict[str, Callable[[], Story]] = {
        run.id: partial(_told, run, *turn, secrets) for run, turn in zip(runs, turns, strict=True)
    }
    known = {story.run.id: story for story in report.stories}
    candidates = sorted([*runs[::-1], *(story.run for story in report.stories)], key=_started, reverse=True)
    report.stories = [known.get(run.id) or tellers[run.id]() for run in _chosen(candidates, details)]
    report.runs += runs


def _started(run: Run) -> datetime:
    return run.started


def _turns(conversation: Conversation, policy: Policy) -> Iterator[tuple[str, list[Answer]]]:
    """Each answer with the user's message before it, behind the drafts that were sent back."""
    task, position = "", 0
    drafts: list[Answer] = []
    for answer in answers(conversation, policy):
        between = conversation.messages[position : answer.position]
        asked = [each["content"] for each in between if each["role"] == "user" and not is_ours(each["content"])]
        if drafts and (asked or not any(is_revision(message["content"]) for message in between)):
            yield task, drafts
            drafts = []
        task, position = untagged(asked[-1]) if asked else task, answer.position + 1
        drafts.append(answer)
    if drafts:
        yield task, drafts


def _as_run(conversation: Conversation, number: int, task: str, drafts: Sequence[Answer]) -> Run:
    receipts = [receipt for draft in drafts for receipt in draft.receipts]
    calls = Counter(receipt.call.name for receipt in receipts)
    failures = Counter(receipt.call.name for receipt in receipts if receipt.failed)
    last, started = drafts[-1], UNDATED
    with suppress(OverflowError, ValueError, OSError):
        started = conversation.started.astimezone().astimezone(UTC) if conversation.started else UNDATED
    return Run(
        id=f"{conversation.source}, answer {number}" + (f", line {last.line}" if last.line else ""),
        conversation=conversation.source,
        follows=None,
        status=PASSED if last.verdict.ok else "rejected",
        code="",
        job=None,
        model=last.model,
        profile=None,
        task=task[:_TASK_LENGTH],
        started=started,
        updated=started,
        replies=len(drafts),
        usage={},
        tools={name: ToolUse(count, failures[name]) for name, count in calls.items()},
        verdicts=len(drafts),
        claims=sum(len(draft.verdict.claims) for draft in drafts),
        findings=Counter(claim.status.value for draft in drafts for claim in draft.verdict.findings),
        rejected=not last.verdict.ok,
    )


def _told(run: Run, task: str, drafts: Sequence[Answer], secrets: set[str]) -> Story:
    doubt = (
        "The conversation is very long, so this was judged against recent messages only. An older one may support it."
    )
    receipts = [receipt for draft in drafts for receipt in draft.receipts]
    judged = [(draft.text, draft.verdict) for draft in drafts]
    return tell(run, task, judged, receipts, secrets=secrets, notes=[doubt] if drafts[-1].in_doubt else [])
