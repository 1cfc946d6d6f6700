"""Hold claims to the authoritative output, and name a number that was cut short instead of rounded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from harness.guards.delivery.authority import own_file, was_read
from harness.guards.delivery.reading import is_excerpt
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import WHOLE
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.receipts.record import Record, shown_part
from harness.guards.vocabulary.patterns import regex

_DECIMAL = regex(r"(?P<digits>\d[\d,]{0,14}(?:\.\d{1,10})?)(?P<power>[eE][-+]?\d+)?")
_RECENT_RESULTS = 20


def held_to_authority(
    claims: list[Claim], record: Record, names: Sequence[str], judge: Callable[[Record], Iterable[Claim]]
) -> list[Claim]:
    """While that output is unread, a claim must also pass with the agent's own files left out."""
    resting = [c for c in claims if c.status in (Status.VERIFIED, Status.DERIVED) and c.kind != Kind.ACTION]
    if not names or not resting or was_read(record, names):
        return claims
    own = {receipt: path for receipt in record.receipts if (path := own_file(receipt, record, names))}
    if not own:
        return claims
    without = copy(record)
    without.receipts = [replace(each, raw="", memo={}) if each in own else each for each in record.receipts]
    failing = {(claim.start, claim.end) for claim in judge(without) if not claim.ok}

    def sent_back(claim: Claim) -> Claim:
        source = claim.receipt if claim.receipt in own else next(reversed(own))
        reason = (
            f"it rests only on {own[source]}, which you produced, and you have not read the authoritative output "
            f"({' or '.join(names)}); take the value from there"
        )
        return replace(claim, status=Status.SELF_MADE, reason=reason, receipt=source)

    return [sent_back(claim) if claim in resting and (claim.start, claim.end) in failing else claim for claim in claims]


def with_truncation_named(claim: Claim, record: Record) -> Claim:
    if claim.kind != Kind.NUMBER or claim.status not in (Status.CONTRADICTED, Status.UNSUPPORTED):
        return claim
    printed = _DECIMAL.search(claim.text)
    if printed is None or ("." not in printed["digits"] and len(printed["digits"]) < 2):
        return claim
    digits, power = printed["digits"], printed["power"] or ""
    longer = re.compile(
        r"(?<![\d.])(?<!\d,\d)" + re.escape(digits) + (r"" if "." in digits else r"\.") + r"[5-9]\d{0,12}"
    )
    for text in _in_sight(claim, record) if sum(map(str.isdigit, digits)) > 2 else [claim.excerpt]:
        spend(len(text) // 50)
        for found in longer.finditer(text):
            if _power(text, found.end()) == _power(power, 0):
                exact, cut = (Decimal(number.replace(",", "")) for number in (found[0], digits))
                rounded = exact.quantize(cut, ROUND_HALF_UP)
                note = f"{digits}{power} is {found[0]}{power} truncated, which rounds to {rounded}{power}"
                return replace(claim, reason=f"{note}; {claim.reason}")
    return claim


def _power(text: str, at: int) -> int:
    found = re.match(r"[eE]([-+]?\d{1,3})", text[at : at + 6])
    return int(found[1]) if found else 0


def _in_sight(claim: Claim, record: Record) -> Iterator[str]:
    """A long report holds a longer neighbour of almost any number, so only what was read of it counts."""
    yield claim.excerpt
    for receipt in reversed(record.receipts[-_RECENT_RESULTS:]):
        text = (shown_part(receipt) or "") if is_excerpt(receipt) else receipt.text
        if len(text) <= WHOLE:
            yield text
