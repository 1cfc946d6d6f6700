"""Lets old runs go, and signs for their absence so that the audit stays clean."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from harness.ledger.audit import run_problem
from harness.ledger.chain import Chain, RunRow, run_rows
from harness.ledger.runs import RUNNING, Run, Summary
from harness.ledger.store import Ledger
from harness.outbox import LedgerError

_BATCH = 200
"""Conversations in one transaction: few enough that no writer waits for long."""


def prunable(ledger: Ledger, chosen: Iterable[Run], before: datetime) -> list[list[Run]]:
    """The conversations whose every run is chosen, over and old. A later turn's claims rest on earlier receipts."""
    ids = {run.id for run in chosen if run.status != RUNNING and run.updated < before}
    conversations: defaultdict[str, list[Run]] = defaultdict(list)
    for run in ledger.runs():
        conversations[run.conversation].append(run)
    return [runs for runs in reversed(conversations.values()) if all(run.id in ids for run in runs)]


def prune(ledger: Ledger, conversations: list[list[Run]]) -> int:
    """Remove what `prunable` found, and return the number of runs. A run that fails its audit stops the pruning."""
    removed = 0
    for start in range(0, len(conversations), _BATCH):
        with ledger.signed(write=True) as chain:
            rows = [row for runs in conversations[start : start + _BATCH] for row in _unchanged(ledger, chain, runs)]
            for row in rows:
                chain.remove_run(row)
            chain.save_pruned(_joined([*chain.pruned()[0], *([row.number, row.number] for row in rows)]))
            chain.save_head()
        removed += len(rows)
    return removed


def _unchanged(ledger: Ledger, chain: Chain, runs: list[Run]) -> list[RunRow]:
    """The conversation's rows; none if it has gone on since it was chosen."""
    rows = run_rows(ledger.database, "WHERE conversation = ?", runs[0].conversation)
    for row in rows:
        if problem := run_problem(ledger.database, chain, row):
            raise LedgerError(f"{ledger.name}: {problem.text}, and pruning the run would hide that")
    now = {row.id: datetime.fromisoformat(Summary.read(row.summary).updated) for row in rows}
    return rows if now == {run.id: run.updated for run in runs} else []


def _joined(stretches: list[list[int]]) -> list[list[int]]:
    joined: list[list[int]] = []
    for first, last in sorted(stretches):
        if joined and first <= joined[-1][1] + 1:
            joined[-1][1] = max(last, joined[-1][1])
        else:
            joined.append([first, last])
    return joined
