"""Reads the runs of a report from a ledger."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from types import SimpleNamespace
from typing import cast

from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.ledger import Ledger, Run
from harness.ledger.answers import policy_of, stored_answers
from harness.ledger.labels import drafts, labels
from harness.outbox import Entry, LedgerError
from harness.page.endings import endings, record_of
from harness.page.overview import Report, chosen
from harness.page.stories import Judged, Story, tell
from harness.policies import Policy


def from_ledger(ledger: Ledger, runs: list[Run], details: int) -> Report:
    report = Report(ledger.name, runs)
    shown = chosen(runs, details)
    conversations: dict[str, list[Run]] = {}
    for run in shown:
        conversations.setdefault(run.conversation, []).append(run)
    stories = {}
    for together in conversations.values():
        reader = _remembering(ledger)
        for run in together:
            try:
                stories[run.id] = _story(reader, run)
            except (LedgerError, AttributeError, LookupError, TypeError, ValueError) as error:
                report.errors.append(f"run {run.id} cannot be shown: {error}")
                stories[run.id] = Story(run, notes=["Its records cannot be read. Run harness audit."])
    report.stories = [stories[run.id] for run in shown]
    return report


def _remembering(ledger: Ledger) -> Ledger:
    """Each run of a conversation needs all the runs before it, which this reads only once."""
    known: dict[str, list[Entry]] = {}

    def entries(run: Run) -> list[Entry]:
        if run.id not in known:
            known[run.id] = ledger.entries(run)
        return known[run.id]

    return cast(Ledger, SimpleNamespace(entries=entries, conversation=cache(ledger.conversation)))


def _story(ledger: Ledger, run: Run) -> Story:
    entries, stored = ledger.entries(run), stored_answers(ledger, run)
    policy = next((policy_of(each) for each in reversed(entries) if each["type"] in ("start", "policy")), Policy())
    # What stands before the user's message is history that the conversation began with.
    turn = entries[max((place for place, entry in enumerate(entries) if entry["type"] == "user"), default=0) :]
    task = next((entry["text"] for entry in turn if entry["type"] == "user"), "")
    notes = [f"This call has no result, and may or may not have taken effect: {call}" for call in _unanswered(turn)]
    if not all(answer.complete for answer in stored):
        notes.append("The start of its conversation is not in this ledger, so claims show no receipts.")
    ruled = labels(entries)
    judged = [
        Judged(answer.draft, answer.verdict, ruled.get(number), answer.citations, _said_by(answer.review))
        for number, answer in enumerate(stored, 1)
    ] or [Judged(text, None, ruled.get(1)) for _, text in drafts(entries)]
    told = _told(turn, judged[-1].text if judged else "")
    receipts = record_of(turn, policy).receipts
    return tell(run, task, judged, receipts, endings=endings(turn, policy), told=told, notes=notes)


def _said_by(review: Entry | None) -> str:
    return f"{review['model']}: {review['error'] or review['reply']}" if review else ""


def _told(turn: Sequence[Entry], draft: str) -> str:
    ending = next((entry for entry in reversed(turn) if entry["type"] == "decision" and entry["outcome"]), {"text": ""})
    return str(ending.get("shown", ending["text"])).removeprefix(draft.rstrip()).strip()


def _unanswered(entries: Iterable[Entry]) -> list[str]:
    waiting: dict[str, Entry] = {}
    for entry in entries:
        if entry["type"] == "call":
            waiting[entry["id"]] = entry
        elif entry["type"] == "result":
            waiting.pop(entry["id"], None)
    return [Receipt(ToolCall(call["id"], call["name"], call["args"]), "").summary for call in waiting.values()]
