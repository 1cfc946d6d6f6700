"""The items of a batch that failed, though the call as a whole may have worked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.result import own_fields
from harness.guards.vocabulary import operations
from harness.guards.vocabulary.problems import ASKED_COUNT, DONE_COUNT, FAILED_COUNT, FAILED_ITEMS, ITEM_LISTS, PARTLY
from harness.guards.vocabulary.words import split

_TAIL = 500


def failed_items(batch: Receipt) -> Iterator[Receipt]:
    """Each as a call of its own, so that it is read, and made good, as any call is."""
    data = batch.decoded.data
    if data is None and not batch.checks and (count := FAILED_COUNT.search(batch.text[-_TAIL:])):
        yield _as_call(batch, count[0], batch.args, failed=True)
    reply = list(own_fields(data)) if isinstance(data, dict) else [("results", data)]
    counts = {"_".join(split(key)): value for key, value in reply if type(value) is int}
    asked, done = ([n for name, n in counts.items() if kind.fullmatch(name)] for kind in (ASKED_COUNT, DONE_COUNT))
    if len(counts) == 2 and asked and done and done[0] < asked[0]:
        yield _as_call(batch, counts, batch.args, failed=True)
    for key, value in reply:
        name = "_".join(split(key))
        has_failed = bool(FAILED_ITEMS.fullmatch(name))
        if (has_failed and type(value) is int and value > 0) or (name == "status" and _is_cut_short(value)):
            yield _as_call(batch, {key: value}, batch.args, failed=True)
        is_of_items = has_failed or len(reply) == 1 or ITEM_LISTS.fullmatch(name)
        for item in value if isinstance(value, list) and is_of_items else ():
            fields = item if isinstance(item, dict) else {"id": item}
            names = {key: fields[key] for key in fields if operations.OBJECT_KEYS.intersection(split(str(key))[-1:])}
            failed = has_failed or _is_cut_short(fields.get("status")) or None
            if (call := _as_call(batch, item, names or batch.args, failed=failed)).result.failed:
                yield call


def _is_cut_short(status: object) -> bool:
    return isinstance(status, str) and bool(PARTLY.fullmatch(status))


def _as_call(batch: Receipt, item: object, args: Mapping[str, Any], *, failed: bool | None) -> Receipt:
    call = ToolCall(batch.call.id, batch.call.name, batch.args if batch.command else args)
    return Receipt(call, as_text(item), batch.index, batch.turn, batch.traits, failed)
