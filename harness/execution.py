"""Lets one coroutine serve both `run` and `arun`: it hands every wait to an executor."""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

T = TypeVar("T")


@dataclass(frozen=True)
class Operation:
    """A function, sync or async, with its async twin where a library offers both."""

    function: Callable[..., Any]
    twin: Callable[..., Awaitable[Any]] | None = None


SLEEP = Operation(time.sleep, asyncio.sleep)


class Executor(Protocol):
    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any: ...


class Awaiting:
    """Keeps the caller's event loop free."""

    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        function = operation.twin or operation.function
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        result = await asyncio.to_thread(function, *args, **kwargs)
        return await result if inspect.isawaitable(result) else result


class Blocking:
    """Calls in the caller's thread, outside any event loop, as SQLite connections and signal handlers need."""

    def __init__(self) -> None:
        # One event loop serves all async functions of a run, since their clients are bound to it.
        # With a factory given, the runner leaves the thread's current event loop alone.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._runner_used = False

    def complete(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Runs a coroutine that awaits only `call`, and so never suspends."""
        try:
            coroutine.send(None)
        except StopIteration as finished:
            return cast(T, finished.value)
        finally:
            if self._runner_used:
                _outside_event_loop(self._runner.close)
        raise RuntimeError("The loop awaited something other than its executor.")

    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        result = operation.function(*args, **kwargs)
        if not inspect.iscoroutine(result):
            return result
        self._runner_used = True
        return _outside_event_loop(lambda: self._runner.run(result))


def _outside_event_loop(function: Callable[[], T]) -> T:
    """A notebook calls `run` inside an event loop, and a thread cannot run two."""
    if not _event_loop_is_running():
        return function()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def _event_loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
