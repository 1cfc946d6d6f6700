"""Where a conversation stood when a reply left, so that the next request need not start from nothing.

Memory is only a cache. With a ledger, a table beside it holds each checkpoint for the other replicas. It has ids and
counters and no text: the record itself is read back from the ledger's entries.
"""

from __future__ import annotations

import json
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from harness.guards.receipts.receipt import ToolCall
from harness.guards.receipts.record import Record
from harness.ledger import Ledger
from harness.outbox import Entry

MAX_CACHED_TEXT = 20_000_000
"""Characters. What the gate has read from a text takes several times the room of the text."""
KEPT_SECONDS = 30 * 86_400
_OVERHEAD = 1000
_TIDY_SECONDS = 3600


@dataclass(frozen=True)
class Checkpoint:
    snapshot: dict[str, Any]
    events: int
    """How many events of the conversation's record it covers."""
    has_ended: bool = False
    owed: Sequence[Any] = ()
    """Results for the calls that a stored response holds and the caller never saw."""
    id: str = field(default_factory=lambda: os.urandom(12).hex())

    @property
    def conversation(self) -> str:
        return str(self.snapshot["journal"]["conversation"])


@dataclass(frozen=True)
class State:
    record: Record
    checkpoint: Checkpoint | None = None
    calls: Sequence[ToolCall] = ()
    """Those that wait for a result."""

    @property
    def events(self) -> int:
        return self.checkpoint.events if self.checkpoint else 0


@dataclass(eq=False)
class _Cached:
    state: State
    keys: Sequence[str]
    size: int
    is_taken: bool = False


class Memory:
    def __init__(self) -> None:
        self._by_age: OrderedDict[_Cached, None] = OrderedDict()
        self._by_key: dict[str, _Cached] = {}
        self._size = 0
        self._lock = threading.Lock()

    def take(self, key: str) -> State | None:
        """The first to ask gets the record itself, with all that has been read from it. A retry gets a copy."""
        with self._lock:
            if not (cached := self._by_key.get(key)):
                return None
            was_taken, cached.is_taken = cached.is_taken, True
            self._by_age.move_to_end(cached, last=False)
        state, record = cached.state, cached.state.record
        return (
            replace(state, record=Record.replay(record.events()[: state.events], record.traits)) if was_taken else state
        )

    def put(self, keys: Sequence[str], state: State) -> None:
        record = state.record
        texts = [*record.prompts, *record.user_texts, *record.answers]
        size = sum(map(len, texts)) + sum(len(it.raw) + len(it.args_text) + _OVERHEAD for it in record.receipts)
        cached = _Cached(state, keys, size + 5 * _OVERHEAD)
        with self._lock:
            self._by_age[cached] = None
            self._by_key |= dict.fromkeys(cached.keys, cached)
            self._size += cached.size
            while self._size > MAX_CACHED_TEXT:
                oldest, _ = self._by_age.popitem(last=False)
                self._size -= oldest.size
                for key in oldest.keys:
                    if self._by_key.get(key) is oldest:
                        del self._by_key[key]


class Shared:
    """Every method may raise `LedgerError`."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self._database = ledger, ledger.database
        self._tidied = 0.0
        with self._database.transaction(write=True):
            self._database.query(
                "CREATE TABLE IF NOT EXISTS harness_gateway (key TEXT PRIMARY KEY, at BIGINT, data TEXT)"
            )

    def get(self, key: str) -> Checkpoint | None:
        with self._database.transaction():
            rows = self._database.query("SELECT data FROM harness_gateway WHERE key = ?", key)
        return Checkpoint(**json.loads(rows[0][0])) if rows else None

    def put(self, keys: Sequence[str], checkpoint: Checkpoint, after: Checkpoint | None) -> bool:
        """False, and nothing is stored, if another request has gone on from `after` already."""
        insert, now = "INSERT INTO harness_gateway VALUES (?, ?, ?) ON CONFLICT (key) DO", int(time.time())
        data = json.dumps(vars(checkpoint), separators=(",", ":"))
        with self._database.transaction(write=True):
            if after and not self._database.query(f"{insert} NOTHING RETURNING key", f"after {after.id}", now, ""):
                return False
            for key in keys:
                self._database.query(f"{insert} UPDATE SET at = excluded.at, data = excluded.data", key, now, data)
            if now - self._tidied > _TIDY_SECONDS:
                self._tidied = now
                self._database.query("DELETE FROM harness_gateway WHERE at < ?", now - KEPT_SECONDS)
        return True

    def read(self, checkpoint: Checkpoint, start: int) -> tuple[list[Entry], list[ToolCall]]:
        """Its events from this number on, and its open calls. Runs that were pruned, or are held back, are missing."""
        events: dict[int, Entry] = {}
        calls: dict[str, ToolCall] = {}
        for run in reversed(self.ledger.conversation(checkpoint.conversation)):
            for entry in reversed(self.ledger.entries(run)):
                if "event" in entry:
                    events[entry["event"]] = entry
                elif entry["type"] == "call" and entry["id"] in checkpoint.snapshot["turn"]["open_calls"]:
                    calls.setdefault(entry["id"], ToolCall(entry["id"], entry["name"], entry["args"]))
            if start in events and len(calls) >= len(checkpoint.snapshot["turn"]["open_calls"]):
                break
        return [events[number] for number in range(start, checkpoint.events) if number in events], [*calls.values()]
