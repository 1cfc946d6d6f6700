"""What the model gets in place of a result that is too long. Only the result's own lines stand outside our tag."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from harness.guards.delivery.document import LONGEST_LINE, Document, document_of, fields_beside, numbered
from harness.guards.delivery.reading import READ, SEARCH, index_of
from harness.guards.delivery.sections import thinned
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.tags import OPEN, tagged
from harness.policies.model import DeliveryRules, Form

MAX_EDGE = 4_000
"""Characters of the head, and of the tail."""
MAX_INDEX = 16_000
_MIN_INDEX = 2_000
_MAX_FIELDS = 8

# A saved transcript is read back by this opening.
_OPENING = "Long result"
_TOOLS: dict[Form, tuple[str, ...]] = {"hybrid": (READ, SEARCH), "index": (READ,), "search": (SEARCH,), "inline": ()}
_USES = {READ: "{tool}(result={number}, start, end) reads lines", SEARCH: "{tool}(result={number}, text) finds lines"}


def tools_needed(rules: DeliveryRules) -> list[str]:
    """Those of every form that the rules may choose, so that the list need not change during a conversation."""
    forms = {rules.long_results, *(rule.long_results for rule in rules.per_tool if rule.long_results)}
    return [tool for tool in (READ, SEARCH) if any(tool in _TOOLS[form] for form in forms)]


def in_part(receipt: Receipt, rules: DeliveryRules, offered: Collection[str]) -> str | None:
    """None if the result goes whole, as it must for a model that lacks the tools to read on."""
    form, limit = rules.for_tool(receipt.call.name)
    if form == "inline" or len(receipt.raw) <= limit or not all(tool in offered for tool in _TOOLS[form]):
        return None
    return "\n".join(_parts(receipt, form, limit))


def is_in_part(text: str) -> bool:
    return text.startswith(f"{OPEN}\n{_OPENING} ")


def _parts(receipt: Receipt, form: Form, limit: int) -> Iterator[str]:
    document, number = document_of(receipt), receipt.index + 1
    uses = "; ".join(_USES[tool].format(tool=tool, number=number) for tool in _TOOLS[form])
    folded = f" Lines over {LONGEST_LINE:,} characters are folded into several." if document.continued else ""
    yield tagged(
        f"{_OPENING} {number} has {len(document.lines):,} lines and is kept whole. You see only part of it.{folded} "
        f"{uses}. Look a value up before you report it."
    )
    head, tail = _edges(document, min(MAX_EDGE, limit // 4)) if form == "hybrid" else ([], [])
    yield from [document.numbered(1)] if form == "search" else head
    if form != "search":
        index = index_of(receipt)
        kept = thinned(index, min(MAX_INDEX, max(_MIN_INDEX, limit // 2)))
        yield tagged("Index, by line:" if len(kept) == len(index) else f"Index, {len(kept)} of {len(index):,} entries:")
        yield from (numbered(section.line, section.title) for section in kept)
    if tail:
        yield from (tagged("The last lines:"), *tail)
    yield from fields_beside(receipt, long=False)[:_MAX_FIELDS]


def _edges(document: Document, budget: int) -> tuple[list[str], list[str]]:
    count = len(document.lines)
    head = document.fitting(range(1, count + 1), budget)
    return head, document.fitting(range(count, len(head), -1), budget)[::-1]
