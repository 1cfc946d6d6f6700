"""Rulings that rest on cells, each with the place of its evidence."""

from __future__ import annotations

from dataclasses import replace

from harness.guards.gate.bind.binding import Binding, Loss
from harness.guards.gate.derive.terms import Term
from harness.guards.gate.find.evidence import locations
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell

MAX_MARKED = 50


def at_cell(status: Status, rule: str, reason: str, cell: Cell, *, proof: bool = False) -> Ruling:
    return Ruling(status, reason, cell.receipt, cell.excerpt, cell, rule=rule, proof=proof, evidence=locations(cell))


def at_text(status: Status, rule: str, reason: str, receipt: Receipt, start: int, end: int) -> Ruling:
    return Ruling(status, reason, receipt, rule=rule, evidence=(Location(receipt, start, end),))


def of_binding(binding: Binding) -> Ruling:
    cell, rival = binding.cell, binding.rival
    if rival is None and binding.is_tied:
        return at_cell(Status.VERIFIED, "bound_value", f"shown by {cell.receipt.summary}", cell)
    if rival is None:
        reason = f"occurs in the result of {cell.receipt.summary}, but nothing ties it to this subject"
        found = at_cell(Status.FOUND, "value_occurs", reason, cell)
        # One digit stands in nearly any result, so its place shows nothing.
        return found if len(cell.text) > 1 else replace(found, evidence=())
    if binding.loss in (Loss.RERUN, Loss.LATER):
        reason = f"a later result shows {rival.text} instead; report the latest value"
        return at_cell(Status.STALE, "stale_value", reason, rival, proof=binding.loss is Loss.RERUN)
    reason = f"for what this sentence speaks of, the result shows {rival.text}; {cell.text} belongs to: {cell.excerpt}"
    return at_cell(Status.CONTRADICTED, "other_record" if binding.loss is Loss.RECORD else "other_field", reason, rival)


def of_term(term: Term, status: Status = Status.DERIVED, rule: str = "recomputed", reason: str = "") -> Ruling:
    cells = list(dict.fromkeys(leaf.cell for leaf in term.leaves if leaf.cell))[:MAX_MARKED]
    receipt, reason = cells[0].receipt if cells else None, reason or f"recomputed: {term}"
    return Ruling(status, reason, receipt, term=term, rule=rule, evidence=locations(*cells), formula=str(term))


def in_arguments(status: Status, rule: str, reason: str, receipt: Receipt, span: tuple[int, int]) -> Ruling:
    return Ruling(status, reason, receipt, rule=rule, evidence=(Location(receipt, *span, "args_text"),))


def own_echo(receipt: Receipt, cell: Cell | None = None) -> Ruling:
    reason = f"its only source is text that you wrote yourself ({receipt.summary}); get it from a real source"
    if cell:
        return at_cell(Status.SELF_MADE, "own_echo", reason, cell, proof=True)
    return Ruling(Status.SELF_MADE, reason, receipt, rule="own_text")
