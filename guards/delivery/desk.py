"""Puts a result on record whole, and chooses what the model gets of it."""

from __future__ import annotations

from collections.abc import Collection

from harness.guards.delivery.authority import hint
from harness.guards.delivery.forms import in_part
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import untagged
from harness.policies.model import DeliveryRules


def take_result(
    record: Record,
    call: ToolCall,
    result: object,
    failed: bool | None,
    retold: bool,
    rules: DeliveryRules,
    offered: Collection[str],
) -> tuple[Receipt, str]:
    """The receipt, and the text for the model. `offered` names the reading tools that the model has."""
    if call.name in offered and not failed:
        # An excerpt is no new evidence: as such it would make an old result look fresh, and the agent's own file real.
        receipt, text = record.add_result(call, "", False), as_text(result)
        receipt.shown = untagged(text)
        return receipt, text
    receipt = record.add_result(call, result, failed, retold)
    if part := in_part(receipt, rules, offered):
        receipt.shown = untagged(part)
    note = hint(receipt, record, rules.authoritative)
    return receipt, (part or receipt.raw) + (f"\n\n{note}" if note else "")
