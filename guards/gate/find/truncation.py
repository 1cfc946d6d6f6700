"""The longer number that a rejected one was cut from, where it should have been rounded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP

from harness.guards.delivery.reading import is_excerpt
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import WHOLE
from harness.guards.gate.verdict import Claim
from harness.guards.receipts.record import Record
from harness.guards.text.values import parse_number
from harness.guards.vocabulary.patterns import regex

_PRINTED = regex(r"(\d[\d,]{0,14}(?:\.(\d{1,10}))?)(?:[eE]([-+]?\d{1,3}))?")
_RECENT_RESULTS = 20


def truncation_note(claim: Claim, record: Record) -> str | None:
    if (told := _PRINTED.search(claim.text)) is None or len(told[1]) < 2:
        return None
    rest = r"[5-9]\d{0,12}" if told[2] else r"\.[5-9]\d{0,12}"
    longer = re.compile(rf"(?<![\d.])(?<!\d,\d){re.escape(told[1])}{rest}(?:[eE]([-+]?\d{{1,3}}))?")
    for text in _in_sight(claim, record) if sum(map(str.isdigit, told[1])) > 2 else [claim.excerpt]:
        spend(len(text) // 50)
        for found in longer.finditer(text) if told[1] in text else ():
            if int(found[1] or 0) == int(told[3] or 0):
                power = told[0].removeprefix(told[1])
                digits = found[0].lower().partition("e")[0]
                exact, cut = parse_number(digits), parse_number(told[1])
                if exact is None or cut is None:
                    return None
                rounded = exact.quantize(cut, ROUND_HALF_UP)
                return f"{told[0]} is {digits}{power} truncated, which rounds to {rounded}{power}"
    return None


def _in_sight(claim: Claim, record: Record) -> Iterator[str]:
    """A long report holds a longer neighbour of almost any number, so only what was read of it counts."""
    yield claim.excerpt
    for receipt in reversed(record.receipts[-_RECENT_RESULTS:]):
        text = (receipt.shown or "") if is_excerpt(receipt) else receipt.text
        if len(text) <= WHOLE:
            yield text
