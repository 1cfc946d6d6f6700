"""Names for the points of a history, by which a request finds where the one before it left off."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

from harness.adapters.wrap.dialects import is_models
from harness.adapters.wrap.objects import Data

PROMPT_ROLES = ("system", "developer")
_UNSTEADY = ("type", "cache_control")


class Chain:
    def __init__(self, seed: str, items: Sequence[Data]) -> None:
        self._hash = hashlib.sha256(seed.encode())
        self.keys: list[tuple[str, int]] = []
        """For each reply, a digest of all that led up to it, and the number of items up to its end."""
        for number, item in enumerate(items, 1):
            if item.get("role") in PROMPT_ROLES:
                continue
            self._hash.update(_marks(item, is_reply := is_models(item)))
            if is_reply:
                if self.keys and self.keys[-1][1] == number - 1:
                    self.keys.pop()
                self.keys.append((self._hash.hexdigest(), number))

    def key_after(self, reply: Sequence[Data]) -> str:
        """The last key of the request that will follow this reply."""
        following = self._hash.copy()
        following.update(b"".join(_marks(item, is_models(item)) for item in reply))
        return following.hexdigest()


def _marks(value: Any, is_reply: bool) -> bytes:
    """What a client sends again unchanged. It moves its cache marks, and keeps only a reply's words and calls."""
    if isinstance(value, str):
        return text.encode(errors="replace") + b"\0" if (text := value.strip()) else b""
    if isinstance(value, list):
        return b"".join([_marks(part, is_reply) for part in value])
    if not isinstance(value, dict):
        return str(value).encode() if value else b""
    if not is_reply:
        return b"".join([_marks(part, False) for name, part in value.items() if name not in _UNSTEADY])
    if value.get("type") == "reasoning":
        return b""
    call = value.get("call_id") or (value.get("id") if value.keys() & {"name", "function", "custom"} else None)
    return _marks(call or value.get("tool_calls") or value.get("content") or value.get("text"), True)
