"""Carries a sub-agent's receipts out of the tool that ran it, to the loop or adapter that called the tool."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from harness.guards.receipts.receipt import Origin, Receipt, ToolCall
from harness.guards.receipts.record import Record

# A list, because hosts run tools in threads and tasks, which get a copy of the context.
_handed: ContextVar[list[Receipt]] = ContextVar("handed")


def hand_over(receipts: Iterable[Receipt]) -> None:
    """Call inside a tool that ran a sub-agent: its receipts, not its summary, become the parent's evidence."""
    handed = _handed.get(None)
    if handed is None:
        raise RuntimeError(
            "hand_over works only inside a tool that `run` or a framework adapter has called. "
            "In a loop of your own, write h.adopt(call_id, receipts)."
        )
    handed.extend(at_least_one(receipts))


def at_least_one(receipts: Iterable[Receipt]) -> list[Receipt]:
    """That a sub-agent ran no tool is handed over too: its summary is then the most likely to be invented."""
    return list(receipts) or [Receipt(ToolCall("", "sub_agent"), "The sub-agent has no new tool result on record.")]


def take_over(record: Record, receipts: Iterable[Receipt]) -> None:
    for receipt in receipts:
        record.add_result(receipt.call, receipt.raw, receipt.reported_failed, receipt.origin is Origin.RETOLD)


@contextmanager
def collecting() -> Iterator[list[Receipt]]:
    handed: list[Receipt] = []
    token = _handed.set(handed)
    try:
        yield handed
    finally:
        _handed.reset(token)
