"""A wrapped call under `shadow`. It goes out as it came, and is read only once its reply has arrived."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, Awaitable, Generator
from contextlib import suppress
from threading import RLock
from typing import Any

from harness.adapters.wrap.dialects import dialect_of
from harness.adapters.wrap.exchange import Exchange
from harness.adapters.wrap.objects import plain
from harness.adapters.wrap.replay import AsyncReplay, Replay
from harness.adapters.wrap.streams import BROKEN_OFF, gathered
from harness.core.driver import watching
from harness.support.threads import off_loop


class Watch:
    """`before` is the conversation's last call, whose stream the caller may have left at its final event."""

    def __init__(self, exchange: Exchange, before: Watch | None, lock: RLock) -> None:
        self._exchange, self._before, self._lock = exchange, before, lock
        self._events: list[Any] = []
        self._is_read = False

    def passed(self, answer: Any) -> Any:
        if inspect.isawaitable(answer):
            return self._passed_async(answer)
        if self._exchange.is_stream(answer) and hasattr(answer, "__iter__"):
            return Replay(self._tapped(answer), answer)
        self._read(answer)
        return answer

    async def _passed_async(self, coming: Awaitable[Any]) -> Any:
        answer, self._exchange.awaited = await coming, True
        if self._exchange.is_stream(answer) and hasattr(answer, "__aiter__"):
            return AsyncReplay(self._tapped_async(answer), answer)
        await off_loop(self._read, answer)
        return answer

    def _tapped(self, stream: Any) -> Generator[Any]:
        try:
            for event in stream:
                self._events.append(event)
                yield event
        except GeneratorExit:
            self.read_if_whole()
            raise
        self._read(self._events)

    async def _tapped_async(self, stream: Any) -> AsyncGenerator[Any]:
        try:
            async for event in stream:
                self._events.append(event)
                yield event
        except GeneratorExit:
            await off_loop(self.read_if_whole)
            raise
        await off_loop(self._read, self._events)

    def read_if_whole(self) -> None:
        """A reply that the caller stopped reading is not the model's fault."""
        with watching(), suppress(ConnectionError):
            dialect = None if self._is_read else dialect_of(data := gathered(plain(self._events)))
            if dialect and dialect.finish_reason(data) != BROKEN_OFF:
                self._read(self._events)

    def _read(self, answer: Any) -> None:
        before, self._before = self._before, None
        if before:
            before.read_if_whole()
        with self._lock, watching():
            if not self._is_read:
                self._is_read = True
                self._exchange.open()
                self._exchange.take(answer)
