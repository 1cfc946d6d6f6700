"""Results that list checks or jobs by name, each with how it went."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from harness.guards.receipts.sheets import Cell, Sheet

_PASSED = dict.fromkeys("success succeeded successful pass passed ok green".split(), True) | dict.fromkeys(
    "failure failed fail error errored red".split(), False
)
_STATUS_KEYS = ("status", "state", "result", "conclusion", "outcome")
_NAME_KEYS = ("name", "job", "check", "stage", "step", "test", "context", "suite")
_MOST_CELLS = 2000


class NamedResult(NamedTuple):
    name: str
    passed: bool
    cell: Cell


def named_results(sheet: Sheet) -> Iterator[NamedResult]:
    """Both `{"name": "lint", "status": "ok"}` and `{"lint": "ok"}`."""
    for cell in sheet.names[:_MOST_CELLS]:
        passed = _PASSED.get(cell.text.lower())
        if passed is None or cell.own:
            continue
        name = _key(cell)
        if name in _STATUS_KEYS:
            name = next((other.text for other in cell.row.cells if _key(other).endswith(_NAME_KEYS)), "")
        if name:
            yield NamedResult(name, passed, cell)


def _key(cell: Cell) -> str:
    return cell.name.rpartition("/")[2].lower()
