"""What the caller gets in place of a client's stream."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Iterable
from typing import Any, Self


class _StandIn:
    def __init__(self, events: Any, source: Any = None) -> None:
        self._events, self._source = events, source

    def __getattr__(self, name: str) -> Any:
        """Such as `response`, which holds the headers."""
        return getattr(None if name.startswith("_") else self._source, name)


class Replay(_StandIn):
    _events: Generator[Any]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._events.close()
        if hasattr(self._source, "close"):
            self._source.close()


class AsyncReplay(_StandIn):
    _events: AsyncGenerator[Any]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._events)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._events.aclose()
        if close := getattr(self._source, "aclose", None) or getattr(self._source, "close", None):
            await close()

    aclose = close


def replayed(events: Iterable[Any], *, awaited: bool) -> Replay | AsyncReplay:
    async def coming() -> AsyncGenerator[Any]:
        for event in events:
            yield event

    return AsyncReplay(coming()) if awaited else Replay(event for event in events)
