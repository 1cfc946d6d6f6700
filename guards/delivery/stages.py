"""Where a value was lost on its way from a tool to the answer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import partial

from harness.guards.delivery.document import squeeze
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.values import Amount, scan
from harness.guards.vocabulary.patterns import regex

MAX_EXPECTED = 1_000

_HALF = 0.5 + 1e-9
_GUTTER = regex(r"^\d+→", re.MULTILINE)


class Stage(StrEnum):
    NEVER_PRODUCED = "never_produced"
    NEVER_SHOWN = "never_shown"
    MISREPORTED = "misreported"
    REPORTED = "reported"


def stage_of(expected: str, answer: str, receipts: Iterable[Receipt]) -> Stage:
    """Place a run by the value that its answer should hold.

    A number is met by any that rounds to it, so write it with the digits that matter: "7.24" is met by 7.2368 and not
    by 7.23. Other text is met in any case and spacing. The agent's notes to itself produce nothing.
    """
    holds = finder(expected)
    if holds(answer):
        return Stage.REPORTED
    holders = [receipt for receipt in receipts if not receipt.is_note]
    seen = (_GUTTER.sub("", each.text if each.shown is None else each.shown) for each in holders)
    if any(map(holds, seen)):
        return Stage.MISREPORTED
    hidden = (receipt.text for receipt in holders if receipt.shown is not None)
    return Stage.NEVER_SHOWN if any(map(holds, hidden)) else Stage.NEVER_PRODUCED


def finder(expected: str) -> Callable[[str], bool]:
    """Tells whether a text holds the value."""
    if not isinstance(expected, str):
        raise TypeError(f'give the expected value as text, such as "7.20", not as {type(expected).__name__}')
    wanted = squeeze(expected)
    if not 0 < len(wanted) <= MAX_EXPECTED:
        raise ValueError(f"the expected value must have 1 to {MAX_EXPECTED:,} characters")
    if numbers := [value.amounts[0] for value in scan(wanted) if value.text == wanted and value.amounts]:
        return partial(_holds_number, numbers[0])
    # In ASCII, since Chinese and Japanese put no space between words.
    pattern = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w|\.\d)", re.ASCII)
    return lambda text: bool(pattern.search(squeeze(text)))


def _holds_number(wanted: Amount, text: str) -> bool:
    reach = wanted.step * _HALF
    return any(abs(amount.value - wanted.value) <= reach for value in scan(text) for amount in value.amounts)
