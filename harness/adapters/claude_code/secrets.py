"""Covers secrets as they come in, so that the record never holds one and the guards still compare like with like.

Each secret gets a pattern of its own, or two calls that differ only in a token would be one call. The record keeps a
keyed digest of it, by which a later process knows the secret where nothing else marks it, as in an answer.
"""

from __future__ import annotations

import hmac
import re
from collections.abc import Mapping
from functools import cached_property
from itertools import cycle
from typing import Any

from harness.guards.receipts.decoding import MAX_DEPTH
from harness.guards.receipts.receipt import leaves
from harness.redaction import MASK, Redactor, secrets_of

_SHADES = {"0": MASK, "1": "\N{LIGHT SHADE}"}
_WORDS = (r"[^\s\"'`\\]+", r"[^\s\"'`\\=:@,;<>*]+", r"[\w+/-]+=*")


class Secrets:
    def __init__(self, known: list[str]) -> None:
        self.known = known
        """The length and digest of each secret, in the order in which they were met."""
        self._redactor = Redactor()

    def covered(self, data: Any, *, only_known: bool = False) -> Any:
        """A copy of JSON data. An answer is covered `only_known`, so that a key which it invents is still a claim."""
        self._redactor.learn(self._recalled(data))
        if not only_known:
            self._redactor.learn(secrets_of(data))
        return self._copy(data, only_known, 0)

    def _copy(self, value: Any, only_known: bool, depth: int) -> Any:
        if isinstance(value, str):
            return self._text(value, only_known)
        if not isinstance(value, Mapping | list):
            return value
        if depth >= MAX_DEPTH:
            return "[nested too deeply]"
        if isinstance(value, list):
            return [self._copy(item, only_known, depth + 1) for item in value]
        return {key: self._copy(item, only_known, depth + 1) for key, item in value.items()}

    def _text(self, text: str, only_known: bool) -> str:
        if not (spans := self._redactor.spans(text)):
            return text
        masked, letters = self._redactor(text), list(text)
        for start, end in spans:
            if (digest := self._digest(text[start:end])) not in self.known:
                if only_known:
                    continue
                self.known.append(digest)
            shades = cycle(f"{self.known.index(digest):016b}"[::-1])
            letters[start:end] = [_SHADES[next(shades)] if it == MASK else it for it in masked[start:end]]
        return "".join(letters)

    def _recalled(self, data: Any) -> set[str]:
        if not self.known:
            return set()
        known, lengths = set(self.known), {int(digest.partition(" ")[0]) for digest in self.known}
        text = "\n".join(value for _, value in leaves(data) if isinstance(value, str))
        words = {word for pattern in _WORDS for word in re.findall(pattern, text)}
        words |= {word.strip(".,;:!?()[]{}") for word in words}
        return {word for word in words if len(word) in lengths and self._digest(word) in known}

    def _digest(self, secret: str) -> str:
        return f"{len(secret)} {hmac.digest(self._key, b'hook ' + secret.encode(errors='replace'), 'sha256')[:8].hex()}"

    @cached_property
    def _key(self) -> bytes:
        from harness.ledger.files import signing_key

        return signing_key(create=True)
