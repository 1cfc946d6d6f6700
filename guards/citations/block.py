"""Take the `receipts` block off a reply, and read its lines."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.turn.answers import FENCE, is_json
from harness.guards.vocabulary.patterns import regex

MAX_BLOCK = 50_000
MAX_LINES = 100
MAX_QUOTES = 60
MAX_TEXT = 2_000

_MAY_HOLD_BLOCK = regex(r"(?i)[`~]{3} *receipts")
# Models also open the block on the answer's last line, and close it on the block's.
_INLINE_OPENING = regex(r"(?i)(?<=[^\s`>])[ \t]*(?=```receipts[ \t]*\r?\n)")
_INLINE_CLOSING = regex(r"(?m)(?<=\})[ \t]*(?=```[ \t]*\r?$)")
_CITES = regex(r"""(?i)\bclaim["']?\s*:""")
_STRING = regex(r'"(?:[^"\\]++|\\.)*+"')
_BETWEEN_LINES = regex(r"[\s,\[\]]*")
_TYPES = {"claim": str, "quotes": list, "call": str, "formula": str, "count": str, "unverified": bool}


class RefusedError(Exception):
    """A line does not hold. The message tells the model why."""


@dataclass(frozen=True)
class Draft:
    text: str
    """The answer."""
    block: str = ""
    """Its citations, the newest first."""
    holds_block: bool = False
    """The text is a call's arguments, from which a block cannot be cut."""

    @property
    def whole(self) -> str:
        """A reply that `read` takes for this draft."""
        return f"{self.text}\n\n```receipts\n{self.block}\n```" if self.block else self.text

    def finding(self, reason: str, rule: str) -> Claim:
        """One against the draft as a whole, which no citation clears."""
        opening = self.text[:80]
        return Claim(opening, 0, len(opening), Kind.FILE, Status.UNSUPPORTED, reason, rule=rule, proof=True)


@dataclass(frozen=True)
class Citation:
    claim: str
    quotes: tuple[str, ...] = ()
    call: str = ""
    formula: str = ""
    count: str = ""
    unverified: bool = False


def read(reply: str, rejected: Sequence[str] = ()) -> Draft:
    """`rejected` holds the turn's earlier replies. The last one stands if the block is the whole reply."""
    parts = [_split(each) for each in (reply, *reversed(rejected))]
    text, block = parts[0]
    if block is not None and not text.strip():
        text = next((earlier for earlier, _ in parts if earlier.strip()), "")
    # Earlier blocks still count, so that a second round need only mend the lines that were refused.
    blocks = ""
    for _, block in parts:
        if block and block not in blocks:
            blocks = f"{blocks}\n{block}".strip()
    return Draft(text, blocks)


def read_call(text: str, block: str, rejected: Sequence[str] = ()) -> Draft:
    """The draft in a delivering call, whose citations stand in the reply's text beside it."""
    return Draft(text, read(Draft("", block).whole, rejected).block, holds_block=_split(text)[1] is not None)


def _split(reply: str) -> tuple[str, str | None]:
    if not _MAY_HOLD_BLOCK.search(reply):
        return reply, None
    # A block of one line is JSON in a fence too.
    text, block = _split_text(reply)
    return _split_fields(reply) if block is None and is_json(reply) else (text, block)


def _split_text(reply: str) -> tuple[str, str | None]:
    rest = _INLINE_CLOSING.sub("\n", _INLINE_OPENING.sub("\n", reply))
    kept, blocks, done = [], [], 0
    for fence in FENCE.finditer(rest):
        body = fence["body"].strip()
        # A shop's agent may well show receipts of another kind.
        if fence["info"].strip().lower() == "receipts" and (_CITES.search(body) or body[:1] in ("", "{")):
            kept.append(rest[done : fence.start()].rstrip())
            blocks.append(body)
            done = fence.end()
    return ("".join([*kept, rest[done:]]).rstrip(), "\n".join(blocks)) if blocks else (reply, None)


def _split_fields(reply: str) -> tuple[str, str | None]:
    """Under a forced schema, the only place for a block is the end of a string."""
    blocks = []

    def without_block(string: Any) -> str:
        text, block = _split_text(json.loads(string[0]))
        if block is None:
            return str(string[0])
        blocks.append(block)
        return json.dumps(text, ensure_ascii=False)

    return _STRING.sub(without_block, reply), "\n".join(blocks) if blocks else None


def citations_in(block: str) -> tuple[list[Citation], list[str]]:
    """The lines that can be read, and what is wrong with the others."""
    if len(block) > MAX_BLOCK:
        return [], [f"the block is longer than {MAX_BLOCK:,} characters; quote less"]
    citations, faults = [], []
    for number, fields in enumerate(_objects(block), 1):
        if number > MAX_LINES:
            faults.append(f"only the first {MAX_LINES} lines were read")
            break
        try:
            citations.append(_citation(fields))
        except RefusedError as error:
            faults.append(f"line {number} {error}")
    return citations, faults


def _objects(block: str) -> Iterator[object]:
    """Each JSON value, also from a list or spread over lines. A line that is no JSON gives its error."""
    decoder, place = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN_LINES.match(block, place)) and (place := gap.end()) < len(block):
        try:
            value, place = decoder.raw_decode(block, place)
        except (ValueError, RecursionError) as error:
            value, place = error, block.find("\n{", place) + 1 or len(block)
        yield value


def _citation(fields: object) -> Citation:
    if not isinstance(fields, dict):
        cause = f" ({fields.msg})" if isinstance(fields, json.JSONDecodeError) else ""
        raise RefusedError(f"is not a JSON object{cause}")
    fields = {key: value for key, value in fields.items() if value is not None}
    if isinstance(fields.get("quotes"), str):
        fields["quotes"] = [fields["quotes"]]
    for key, value in fields.items():
        if key not in _TYPES:
            raise RefusedError(f'has the unknown key "{key:.40}"; the keys are {", ".join(_TYPES)}')
        if not isinstance(value, _TYPES[key]):
            kind = {str: "text", list: "a list of texts", bool: "true or false"}[_TYPES[key]]
            raise RefusedError(f'needs {kind} as "{key}"')
    quotes = tuple(fields.pop("quotes", ()))
    if not fields.get("claim", "").strip():
        raise RefusedError('has no "claim"')
    if not all(isinstance(quote, str) for quote in quotes):
        raise RefusedError('needs a list of texts as "quotes"')
    if len(quotes) > MAX_QUOTES or any(len(str(text)) > MAX_TEXT for text in (*quotes, *fields.values())):
        raise RefusedError(f"is too long: at most {MAX_QUOTES} quotes, and {MAX_TEXT:,} characters in each text")
    return Citation(quotes=quotes, **fields)
