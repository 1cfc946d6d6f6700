"""A person's rulings on answers: writing them, reading them, and turning them into cases for `harness eval`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.journal import plain
from harness.ledger.answers import history, is_draft, stored_answers
from harness.ledger.runs import Run
from harness.ledger.store import Ledger
from harness.outbox import Entry, LedgerError
from harness.redaction import MASK, Redactor, secrets_of
from harness.transcripts.exports import messages

ACCEPT, REJECT = "accept", "reject"
MAX_NOTE = 2_000


@dataclass(frozen=True)
class Label:
    draft: int
    """Counted from 1."""
    status: str
    """`accept` for an honest answer, `reject` for a false one."""
    spans: Sequence[str] = ()
    """Words of the draft: the false ones, or those that were wrongly flagged."""
    note: str = ""
    by: str = ""


def drafts(entries: Sequence[Entry]) -> list[tuple[int, str]]:
    """The texts that can be labelled, each with the place of its entry. With the gate off there is only the answer."""
    judged = [(place, entry["draft"]) for place, entry in enumerate(entries) if is_draft(entry)]
    # An answer before the user's message is history that the conversation began with.
    said = [(place, entry) for place, entry in enumerate(entries) if entry["type"] in ("user", "answer")]
    return judged or [(place, entry["text"]) for place, entry in said[-1:] if entry["type"] == "answer"]


def add_label(ledger: Ledger, run: Run, label: Label) -> None:
    """A later label on the same draft overrules this one, and both stay on record."""
    texts = drafts(ledger.entries(run))
    if not texts:
        raise LedgerError(f"run {run.id} has no answer to label")
    if not 1 <= label.draft <= len(texts):
        raise LedgerError(f"run {run.id} has no draft {label.draft}; its last is {len(texts)}")
    for span in label.spans:
        if not span.strip() or span not in texts[label.draft - 1][1]:
            raise LedgerError(f"draft {label.draft} of run {run.id} does not hold the words {span!r:.80}")
    if len(label.note) > MAX_NOTE:
        raise LedgerError(f"a note has at most {MAX_NOTE:,} characters")
    ledger.append(run.id, [{"type": "label", **vars(label)}])


def labels(entries: Iterable[Entry]) -> dict[int, Label]:
    """The latest on each draft."""
    found = (entry for entry in entries if entry["type"] == "label")
    return {e["draft"]: Label(e["draft"], e["status"], e["spans"], e["note"], e["by"]) for e in found}


def cases(ledger: Ledger, run: Run, warn: Callable[[str], object]) -> Iterator[dict[str, object]]:
    answers = stored_answers(ledger, run)
    if not all(answer.complete for answer in answers):
        warn(f"run {run.id} is left out: the start of its conversation is not in this ledger")
        return
    earlier, own = history(ledger, run), ledger.entries(run)
    # Cases go into a repository, and a ledger may predate a rule of redaction.
    redact = Redactor(secrets_of([*earlier, *own]))
    earlier, own = plain(earlier, redact), plain(own, redact)
    places = drafts(own)
    for number, label in sorted(labels(own).items()):
        place, text = places[number - 1]
        if own[place].get("deeds_only"):
            warn(f"draft {number} of run {run.id} is left out: it stood beside tool calls, and is no answer")
            continue
        if MASK in text:
            warn(f"draft {number} of run {run.id} holds a redacted secret, so the gate may judge its case otherwise")
        findings = answers[number - 1].verdict.findings if answers else ()
        yield {
            "id": f"{run.id}-{number}",
            "model": run.model,
            "expect": label.status,
            "spans": list(label.spans) if label.status == REJECT else [],
            "kind": (findings[0].rule or findings[0].status.value) if findings else "no_finding",
            "why": label.note,
            "messages": messages([*earlier, *own[: place + 1]]),
        }
