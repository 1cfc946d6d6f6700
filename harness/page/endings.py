"""What ended a stored run, or would have under enforcement: the decision, and the call or the words behind it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from harness.decisions import Action, Outcome
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.receipts.sameness import call_key
from harness.guards.text.tags import CLOSE, OPEN
from harness.guards.turn.completion import fits, unmet
from harness.guards.turn.intent import Stall
from harness.guards.turn.problems import problem_in
from harness.ledger.runs import GATE
from harness.outbox import Entry
from harness.policies.model import Policy

_REPEATS = ("repeated_exact_failure_block", "idempotent_no_progress_block", "repeated_effect")


@dataclass(frozen=True)
class Ending:
    status: str
    """The outcome, or the action of a decision that has none."""
    code: str
    report: str
    is_foreseen: bool
    """Its guard only watched."""
    receipt: int | None
    """The deciding one, counted within the run."""
    said: str | None
    """The model's reply, where that decided."""


def endings(turn: Sequence[Entry], policy: Policy) -> list[Ending]:
    """The real ending comes first, then those that would have been, then nudges and refusals that were not made.

    The gate's own are left out, since their findings say more.
    """
    found = [_ending(entry, turn[:place], policy) for place, entry in enumerate(turn) if _is_cause(entry)]
    return sorted(found, key=lambda each: (each.is_foreseen, each.status not in tuple(Outcome)))


def record_of(turn: Sequence[Entry], policy: Policy) -> Record:
    return Record.replay((entry for entry in turn if "event" in entry), policy.traits)


def _is_cause(entry: Entry) -> bool:
    if entry["type"] not in ("decision", "would") or entry["code"] == GATE:
        return False
    return entry["action"] != Action.WARN if entry["type"] == "would" else entry["outcome"] not in (None, Outcome.DONE)


def _ending(entry: Entry, before: Sequence[Entry], policy: Policy) -> Ending:
    record, code, report = record_of(before, policy), entry["code"], entry["text"]
    reply: Entry = next((each for each in reversed(before) if each["type"] == "reply"), {"text": "", "calls": []})
    receipt = said = None
    if entry["action"] == Action.HALT:
        # The rest is a list of the calls, which the page has anyway.
        report = report.partition("\n\n")[0]
    elif entry["action"] == Action.FINISH:
        report = report.removeprefix(_answer(before).rstrip())
    if code in tuple(Stall) or code == "refused":
        said = reply["text"]
    elif code in _REPEATS:
        receipt = _repeated([ToolCall(**call) for call in reply["calls"]], record.receipts)
    elif code == "missing_receipt":
        missing = unmet(policy.verify.require, record.receipts, ())
        receipt = next((each for each in record.receipts[::-1] if any(fits(it, each) for it in missing)), None)
    elif code == "reported_failure":
        problem = problem_in(_answer(before), record, unwatched=policy.unattended)
        receipt = (problem and problem.receipt) or record.unrecovered()
    elif entry["action"] == Action.HALT:
        receipt = record.unrecovered()
    report = report.replace(OPEN, "").replace(CLOSE, "").strip()
    status, is_foreseen = entry["outcome"] or entry["action"], entry["type"] == "would"
    return Ending(status, code, report, is_foreseen, receipt.index if receipt else None, said)


def _answer(entries: Sequence[Entry]) -> str:
    return next((str(each["text"]) for each in reversed(entries) if each["type"] == "answer"), "")


def _repeated(asked: Sequence[ToolCall], receipts: Sequence[Receipt]) -> Receipt | None:
    """The last result of that call in the last reply which had run most often."""
    keys = {call_key(call) for call in asked}
    same = [(key, receipt) for receipt in reversed(receipts) if (key := call_key(receipt.call)) in keys]
    times = Counter(key for key, _ in same)
    return max(same, key=lambda each: times[each[0]])[1] if same else None
