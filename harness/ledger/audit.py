"""Checks every signature of a ledger."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.ledger.chain import Chain, RunRow, record_rows, run_rows
from harness.ledger.database import Database
from harness.ledger.store import Ledger

_PAGE = 1000


@dataclass(frozen=True)
class Problem:
    what: str
    """`altered`, `removed`, `reordered` or `added`."""
    text: str
    run: str | None = None
    record: int | None = None


@dataclass
class Audit:
    written: int
    """The records ever written, pruned ones too. It falls only if the whole ledger is put back to an older copy."""
    pruned: int
    runs: int = 0
    records: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first in each run, oldest run first."""


def audit(ledger: Ledger) -> Audit:
    """Writers may go on meanwhile. Raises `Damaged` if the head, which all else hangs on, does not fit the key."""
    database = ledger.database
    with ledger.signed() as chain:
        pruned, total = chain.pruned()
        found = Audit(chain.head.records, sum(last - first + 1 for first, last in pruned))
        previous: RunRow | None = None
        for row in _oldest_first(database, chain.head.runs):
            found.problems += _gap(previous, row.number, pruned)
            if problem := run_problem(database, chain, row):
                found.problems.append(_moved(chain, row) or problem if not found.problems else problem)
            else:
                found.records += row.records
            found.runs += 1
            total += chain.weight(row.signature)
            previous = row
        found.problems += _gap(previous, chain.head.runs + 1, pruned)
        if not found.problems:
            found.problems += _strays(database, found)
        if not found.problems and total != chain.head.total:
            text = "a run, or the list of pruned runs, was put back to an earlier state"
            found.problems.append(Problem("altered", text))
    return found


def run_problem(database: Database, chain: Chain, row: RunRow) -> Problem | None:
    if row.signature != chain.sign_run(row):
        return Problem("altered", f"the summary of run {row.id} was altered", str(row.id))
    records, previous = record_rows(database, row.number), ""
    for position in range(1, row.records + 1):
        stored, entry, signature = records[position - 1] if position <= len(records) else (0, "", "")
        if stored != position or signature != chain.sign_record(row.number, position, entry, previous):
            signatures = {signature for _, _, signature in records}
            others = (entry for stored, entry, _ in records if stored != position)
            if any(chain.sign_record(row.number, position, other, previous) in signatures for other in others):
                return _record_problem(row, position, "reordered")
            closed_up = len(records) < row.records and row.tip in signatures and records[-1][0] == len(records)
            return _record_problem(row, position, "removed" if stored != position or closed_up else "altered")
        previous = signature
    if len(records) > row.records:
        return _record_problem(row, row.records + 1, "added")
    # Each record is signed, but for a copy of the ledger that went another way.
    return None if previous == row.tip else _record_problem(row, row.records, "altered")


def _record_problem(row: RunRow, position: int, what: str) -> Problem:
    return Problem(what, f"record {position} of run {row.id} was {what}", row.id, position)


def _oldest_first(database: Database, last: int) -> Iterator[RunRow]:
    for first in range(1, last + 1, _PAGE):
        rows = run_rows(database, "WHERE number BETWEEN ? AND ? ORDER BY number", first, min(last, first + _PAGE - 1))
        yield from (row for row in rows if isinstance(row.number, int))


def _gap(previous: RunRow | None, following: int, pruned: list[list[int]]) -> Iterator[Problem]:
    """The first run between two that is neither there nor pruned."""
    number = previous.number + 1 if previous else 1
    index = bisect_right(pruned, number, key=lambda stretch: stretch[0])
    if index and number <= pruned[index - 1][1]:
        number = pruned[index - 1][1] + 1
    if number < following:
        place = f", after run {previous.id}," if previous else ""
        yield Problem("removed", f"run number {number}{place} was removed")


def _moved(chain: Chain, row: RunRow) -> Problem | None:
    for number in range(row.number + 1, chain.head.runs + 1):
        if row.signature == chain.sign_run(row._replace(number=number)):
            return Problem("reordered", f"run {row.id} was reordered, from number {number} to {row.number}", row.id)
    return None


def _strays(database: Database, found: Audit) -> Iterator[Problem]:
    for name, signed in (("runs", found.runs), ("records", found.records)):
        [(count,)] = database.query(f"SELECT count(*) FROM harness_{name}")
        if count != signed:
            yield Problem("added", f"{name} were added that the head does not count: {count - signed}")
