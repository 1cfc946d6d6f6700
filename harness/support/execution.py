"""Lets one coroutine serve both `run` and `arun`: it hands every wait to an executor."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar, cast

from harness.support.deadline import POLL_SECONDS, Deadline, Stopped, current
from harness.support.threads import is_on_a_loop

T = TypeVar("T")

GRACE_SECONDS = 1
"""Time for a tool that heeds the deadline to stop its processes and hand in its output."""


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


class Worker:
    """One thread for the calls of a run. Python cannot end a thread, so one that hangs is left behind, as a daemon."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name="harness-worker", daemon=True).start()

    def submit(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        context = contextvars.copy_context()
        context.run(current.set, self.deadline)

        def work() -> None:
            try:
                future.set_result(context.run(function))
            except BaseException as error:
                future.set_exception(error)

        self._queue.put(work)
        return future

    def result(self, function: Callable[[], T]) -> T:
        """Raises `Stopped` if the function has not returned by the deadline."""
        if self.deadline.passed:
            raise Stopped
        future = self.submit(function)
        while not wait([future], POLL_SECONDS).done:
            if self.deadline.passed_by(GRACE_SECONDS):
                raise Stopped
        return future.result()

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while work := self._queue.get():
            work()


class BlockingUntil(Blocking):
    """Calls in a worker, so that the caller's thread is free to give up."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker

    def complete(self, coroutine: Coroutine[Any, Any, T]) -> T:
        try:
            return super().complete(coroutine)
        finally:
            self._worker.submit(self._runner.close)

    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        def work() -> Any:
            result = operation.function(*args, **kwargs)
            if not inspect.iscoroutine(result):
                return result
            return self._runner.run(_until(self._worker.deadline, result), context=contextvars.copy_context())

        return self._worker.result(work)


class AwaitingUntil:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    async def call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        function, deadline = operation.twin or operation.function, self._worker.deadline
        if deadline.passed:
            raise Stopped
        if inspect.iscoroutinefunction(function):
            return await _until(deadline, function(*args, **kwargs))
        # Not in asyncio's own pool, whose threads are waited for when the program ends.
        future = self._worker.submit(partial(function, *args, **kwargs))
        result = await _until(deadline, asyncio.shield(asyncio.wrap_future(future)), GRACE_SECONDS)
        return await _until(deadline, result) if inspect.isawaitable(result) else result


async def _until(deadline: Deadline, awaitable: Awaitable[T], grace: float = 0) -> T:
    task = asyncio.ensure_future(awaitable)
    try:
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
            if deadline.passed_by(grace):
                raise Stopped
        return task.result()
    finally:
        task.cancel()


def _outside_event_loop(function: Callable[[], T]) -> T:
    """A notebook calls `run` inside an event loop, and a thread cannot run two."""
    if not is_on_a_loop():
        return function()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()
