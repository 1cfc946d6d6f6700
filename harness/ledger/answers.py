"""The drafts that a stored run had judged, each with its verdict and the record as it then stood."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.receipts.record import Record
from harness.ledger.runs import Run
from harness.ledger.store import Ledger
from harness.outbox import Entry, LedgerError
from harness.policies.export import imported
from harness.policies.model import Policy


@dataclass(frozen=True)
class StoredAnswer:
    draft: str
    verdict: Verdict
    """Its claims point to real receipts."""
    rejected: tuple[str, ...]
    """The earlier drafts of the turn."""
    policy: Policy
    events: tuple[Entry, ...]
    """What the gate had before it, for `Record.replay`."""
    complete: bool
    """False if the start of the conversation is not in this ledger. The claims then point to no receipts."""
    citations: str = ""
    """The lines of the block that the draft came with."""
    review: Entry | None = None
    """The reviewer's reply."""
    deeds_only: bool = False
    """It stood beside tool calls, so only its deeds were judged."""


def stored_answers(ledger: Ledger, run: Run) -> list[StoredAnswer]:
    """In order: the last one is the answer that the run ended with, if it ended with one."""
    try:
        return list(_answers(ledger, run))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise LedgerError(f"run {run.id} cannot be read ({type(error).__name__}: {error})") from error


def is_draft(entry: Entry) -> bool:
    return entry["type"] == "verdict" and not entry.get("supersedes")


def history(ledger: Ledger, run: Run) -> list[Entry]:
    """The entries of the runs that led to this one, oldest first."""
    return [entry for earlier in _leading_to(ledger, run)[:-1] for entry in ledger.entries(earlier)]


def _answers(ledger: Ledger, run: Run) -> Iterator[StoredAnswer]:
    events: list[Entry] = []
    own = ledger.entries(run)
    # Under `shadow` a review, and the verdict that it leads to, come after the run's ending.
    reviews = {entry["request"]: entry for entry in own if entry["type"] == "review"}
    reviewed = {entry["review"]: entry for entry in own if entry.get("supersedes")}
    policy, has_policy = Policy(), False
    for entry in [*(entry for entry in history(ledger, run) if "event" in entry), *own]:
        if "event" in entry:
            # A conversation that went back to a snapshot numbers its events from there again.
            events[entry["event"] :] = [entry]
        elif entry["type"] in ("start", "policy"):
            policy, has_policy = policy_of(entry), True
        elif is_draft(entry):
            ruling = reviewed.get(entry.get("review"), entry)
            known = tuple(events[: entry["events"]])
            complete = has_policy and [event["event"] for event in known] == list(range(entry["events"]))
            receipts = Record.replay(known, policy.traits).receipts if complete else ()
            claims, dropped = (
                tuple(Claim.restored(each, receipts) for each in ruling[key]) for key in ("claims", "dropped")
            )
            verdict = Verdict(claims, dropped, entry["reports_failure"])
            extras = entry.get("citations", ""), reviews.get(entry.get("review")), entry.get("deeds_only", False)
            yield StoredAnswer(entry["draft"], verdict, tuple(entry["rejected"]), policy, known, complete, *extras)


def _leading_to(ledger: Ledger, run: Run) -> list[Run]:
    others = {other.id: other for other in ledger.conversation(run.conversation)} if run.follows else {}
    line = [run]
    while earlier := others.pop(line[-1].follows or "", None):
        line.append(earlier)
    return line[::-1]


def policy_of(entry: Entry) -> Policy:
    """Of a `start` or a `policy` entry."""
    return _policy(json.dumps(entry["policy"]))


@lru_cache(maxsize=64)
def _policy(stored: str) -> Policy:
    return imported(json.loads(stored))
