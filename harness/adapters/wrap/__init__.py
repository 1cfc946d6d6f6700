"""`Harness.wrap`: guards a hand-written loop through the one function that it calls the model with.

A call picks up new results and user messages from its history, asks the model until a reply may leave, and returns
that reply in the client's own type.
"""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any

from harness.adapters.wrap.exchange import ASK_AGAIN, Conversation, Exchange
from harness.adapters.wrap.requests import Request, is_async
from harness.adapters.wrap.shadow import Watch
from harness.core.driver import watching
from harness.support.threads import is_on_a_loop, off_loop

if TYPE_CHECKING:
    from harness.core.conversation import Harness


class Wrapper:
    """Of one `Harness`."""

    def __init__(self, h: Harness) -> None:
        self._h = h
        self._busy, self._watching = Lock(), RLock()
        self._watch: Watch | None = None

    @cached_property
    def _conversation(self) -> Conversation:
        return Conversation(self._h)

    def __call__(self, create: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(create):
            raise TypeError(
                f"wrap takes the function that calls the model, not {type(create).__name__}: "
                "write h.wrap(client.chat.completions.create) or h.wrap(client.messages.create)"
            )
        if getattr(create, "_is_guarded", None) is True:
            raise TypeError("This function is guarded already. Wrap the client's own function.")
        awaited = is_async(create)

        def guarded(*args: Any, **keywords: Any) -> Any:
            nonlocal awaited
            # The clients take any iterable, and we read it too.
            args, keywords = tuple(map(_reusable, args)), {name: _reusable(it) for name, it in keywords.items()}
            if self._h.watches_only:
                return self._watched(create, args, keywords)
            exchange = Exchange(self._conversation, create, Request(create, args, keywords))
            result = self._go_on(exchange) if awaited else self._call(exchange)
            awaited = inspect.isawaitable(result)
            return result

        async def guarded_async(*args: Any, **keywords: Any) -> Any:
            return await guarded(*args, **keywords)

        wrapper = wraps(create, updated=())(guarded_async if inspect.iscoroutinefunction(create) else guarded)
        vars(wrapper)["_is_guarded"] = True
        return wrapper

    def _call(self, exchange: Exchange) -> Any:
        with self._alone():
            # A plain function may turn out to return a coroutine, and its event loop must not wait for the ledger.
            may_wait = self._conversation.last or self._conversation.follower.pending or not is_on_a_loop()
            result = exchange.open(catch_up=bool(may_wait))
            while result is ASK_AGAIN:
                try:
                    answer = exchange.ask()
                except ValueError as error:
                    answer = exchange.unparsed(error)
                if inspect.isawaitable(answer):
                    return self._go_on(exchange, answer)
                result = exchange.take(list(answer) if exchange.is_stream(answer) else answer)
            return result

    async def _go_on(self, exchange: Exchange, asked: Awaitable[Any] | None = None) -> Any:
        exchange.awaited = True
        with self._alone():
            result = ASK_AGAIN if asked else await off_loop(exchange.open)
            while result is ASK_AGAIN:
                try:
                    answer, asked = await (asked or exchange.ask()), None
                except ValueError as error:
                    answer, asked = exchange.unparsed(error), None
                whole = [event async for event in answer] if exchange.is_stream(answer) else answer
                result = await off_loop(exchange.take, whole)
            return result

    def _watched(self, create: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        watch = None
        with watching():
            exchange = Exchange(self._conversation, create, Request(create, args, keywords))
            watch = self._watch = Watch(exchange, self._watch, self._watching)
        answer = create(*args, **keywords)
        return watch.passed(answer) if watch else answer

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("One Harness guards one conversation, and it is in a call already. Make one for each.")
        try:
            yield
        finally:
            self._busy.release()


def _reusable(argument: object) -> object:
    return list(argument) if isinstance(argument, Iterator) else argument
