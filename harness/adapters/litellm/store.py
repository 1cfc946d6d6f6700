"""Finds the conversation that a request goes on with, and puts a finished request on record."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Sequence

from harness import outbox
from harness.adapters.litellm.checkpoints import Checkpoint, Memory, Shared, State
from harness.adapters.litellm.requests import Request
from harness.guards.receipts.record import Record, Traits
from harness.ledger import Ledger
from harness.outbox import Entry, LedgerError
from harness.redaction import MASK, redact

_REST_SECONDS = 10
"""After the ledger has kept a request waiting and failed, for this long no other waits for it unless it must."""


class Entries:
    """The ledger as one request's `Harness` sees it. All its hooks together then cost one transaction."""

    def __init__(self) -> None:
        self.runs: dict[str, list[Entry]] = {}
        self._ledger: Ledger | None = None
        self._lock = threading.Lock()

    def append(self, run: str, entries: Sequence[Entry]) -> None:
        with self._lock:
            if self._ledger:
                outbox.post(self._ledger, run, list(entries))
            elif entries:
                self.runs.setdefault(run, []).extend(entries)

    def settle(self) -> None:
        """Under shadow, hooks hand their entries on without waiting."""
        outbox.write(self, "", [])

    def send(self, ledger: Ledger, *, wait: bool) -> None:
        """What comes later, as a review under shadow does, follows by itself."""
        with self._lock:
            self._ledger, batches = ledger, list(self.runs.items())
            for run, entries in batches[:-1] if wait else batches:
                outbox.post(ledger, run, entries)
            if wait and batches:
                outbox.write(ledger, *batches[-1])


class Store:
    def __init__(self, ledger: Ledger | None) -> None:
        self.ledger = ledger
        self._memory = Memory()
        self._shared = Shared(ledger) if ledger else None
        self._rests_until = 0.0

    def find(self, request: Request, traits: Traits) -> tuple[State, int | None]:
        """With the number of the request's items that it covers; None if the client has rewritten its history."""
        if follows := request.data.get("previous_response_id"):
            places = [(request.response_key(follows), 0)]
        else:
            places = request.chain.keys[::-1]
        # With a ledger, an earlier checkpoint is of no use: another replica has recorded what came after it.
        for key, seen in places[:1] if self._shared else places:
            if cached := self._memory.take(key):
                return cached, seen
        if self._shared and not self._is_resting:
            started = time.monotonic()
            try:
                for key, covered in [*places[:1], *([(request.session_key, None)] if request.session else [])]:
                    if checkpoint := self._shared.get(key):
                        return self._loaded(self._shared, checkpoint, covered, request, traits)
            except LedgerError as error:
                self._note_failure(error, started)
        return State(Record(traits)), None

    def advance(self, keys: Sequence[str], state: State, after: Checkpoint | None) -> bool:
        """False if another request has gone on from the same checkpoint."""
        assert state.checkpoint
        started = time.monotonic()
        try:
            if self._shared and not self._is_resting and not self._shared.put(keys, state.checkpoint, after):
                return False
        except LedgerError as error:
            self._note_failure(error, started)
        self._memory.put([*keys, state.checkpoint.conversation], state)
        return True

    def record(self, entries: Entries, *, is_needed: bool) -> None:
        """What the ledger cannot take is held back until it can. If the record `is_needed`, that is an error."""
        started = time.monotonic()
        try:
            if self.ledger:
                entries.send(self.ledger, wait=is_needed or not self._is_resting)
        except LedgerError as error:
            self._note_failure(error, started)
            if is_needed:
                raise

    @property
    def _is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def _note_failure(self, error: LedgerError, started: float) -> None:
        logging.getLogger("harness").warning("The ledger cannot be used: %s", error)
        if (now := time.monotonic()) - started > 1:
            self._rests_until = now + _REST_SECONDS

    def _loaded(
        self, shared: Shared, checkpoint: Checkpoint, seen: int | None, request: Request, traits: Traits
    ) -> tuple[State, int | None]:
        earlier = self._memory.take(checkpoint.conversation)
        if not earlier or earlier.events > checkpoint.events:
            earlier = State(Record(traits))
        events, calls = shared.read(checkpoint, earlier.events)
        is_whole = earlier.events + len(events) == checkpoint.events
        if not is_whole and seen:
            # The history is complete, and the ledger is not.
            return State(Record(traits)), None
        for event in _unmasked(events, request):
            earlier.record.apply(event)
        return (
            (State(earlier.record, checkpoint, calls), seen) if is_whole else (State(earlier.record, None, calls), None)
        )


def _unmasked(events: list[Entry], request: Request) -> list[Entry]:
    """The ledger masks secrets, and an answer may rightly repeat one. The history has them as they were."""
    masked = [event for event in events if MASK in event["text"] or MASK in str(event.get("args"))]
    if not masked:
        return events
    # A mask is as long as its secret.
    lines = request.lines()
    results = {(line.calls[0].id, len(line.text)): line for line in lines if line.role == "tool"}
    texts = {redact(text): text for text in (*request.prompts, *(line.text for line in lines if line.role == "user"))}
    for event in masked:
        if line := results.get((event.get("id", ""), len(event["text"]))):
            if all(own == kept for own, kept in zip(line.text, event["text"], strict=True) if kept != MASK):
                event |= {"text": line.text, "args": line.calls[0].args}
        else:
            event["text"] = texts.get(event["text"], event["text"])
    return events
