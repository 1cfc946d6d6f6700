"""Keeps an event loop free while a hook judges an answer, asks the reviewer or waits for the ledger."""

from __future__ import annotations

import asyncio
import contextvars
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MAX_THREADS = 256

calling_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("loop", default=None)
"""Set inside `off_loop`. An async client is bound to this loop, so its coroutines must be sent back there."""


async def off_loop(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call the function in another thread. One that has started runs to its end even if the wait is cancelled."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    context.run(calling_loop.set, loop)
    return await loop.run_in_executor(_pool(os.getpid()), context.run, partial(function, *args, **kwargs))


def is_on_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@cache
def _pool(pid: int) -> ThreadPoolExecutor:
    """One for each process. The loop's own pool has few threads, and the application's DNS lookups need them."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="harness-hook")
