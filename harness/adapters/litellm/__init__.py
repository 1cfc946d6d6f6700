"""A guardrail for the LiteLLM proxy: it holds each reply, and asks the model again until one may leave.

`requests` reads a request, `store` finds its conversation, and `exchange` puts both before the harness.
"""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from fastapi import HTTPException  # type: ignore[import-not-found]
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.proxy import proxy_server
from litellm.types.guardrails import GuardrailEventHooks, LitellmParams

from harness.adapters.litellm import routing
from harness.adapters.litellm.callers import Policies
from harness.adapters.litellm.exchange import Exchange
from harness.adapters.litellm.requests import DIALECTS, Request
from harness.adapters.litellm.store import Store
from harness.adapters.litellm.streams import Output, decoded
from harness.adapters.wrap.dialects import ANTHROPIC
from harness.adapters.wrap.objects import Data, changed, plain, with_usage_added
from harness.adapters.wrap.requests import refuse_uncheckable
from harness.adapters.wrap.streams import gathered
from harness.core.driver import watching
from harness.ledger import Ledger
from harness.outbox import LedgerError
from harness.policies import Policy
from harness.redaction import LEDGER_VARIABLE
from harness.support.threads import off_loop

HEARTBEAT_SECONDS = 5
MAX_WATCHED = 1000
"""Requests that may wait to be judged under shadow."""


@dataclass
class _Call:
    call_type: str
    start: Callable[[], Exchange]
    exchange: Exchange | None = None
    """None under shadow, where nothing starts until the reply has left."""


class ReceiptGuardrail(CustomGuardrail):
    """The proxy makes it from an entry under `guardrails`, whose `litellm_params` are these arguments."""

    def __init__(
        self,
        policy: str | Mapping[str, Any] | None = None,
        profile: str | None = None,
        key_profiles: Mapping[str, str] | None = None,
        team_profiles: Mapping[str, str] | None = None,
        ledger: str | None = None,
        **params: Any,
    ) -> None:
        try:
            if unknown := params.keys() - {*LitellmParams.model_fields, "guardrail_name", "event_hook"}:
                raise TypeError(f"{min(unknown)} is not one of its settings")
            if str(ledger).startswith("os.environ/"):
                raise ValueError(f"the variable that `ledger: {ledger}` names is not set")
            source = (
                Path(proxy_server.user_config_file_path or "").parent / policy if isinstance(policy, str) else policy
            )
            self._policies = Policies(source, profile, key_profiles, team_profiles)
            target = ledger or os.environ.get(LEDGER_VARIABLE)
            self._store = Store(Ledger(target, pid=0) if target else None)
        except Exception as error:
            # After a ValueError or a TypeError, the proxy would start without the guardrail.
            raise RuntimeError(f"ReceiptGuardrail cannot start: {error}") from None
        params["event_hook"] = [GuardrailEventHooks.pre_call, GuardrailEventHooks.post_call]
        super().__init__(**params)
        # A caller can choose a request's id, but not its logging object.
        self._calls: WeakKeyDictionary[object, _Call] = WeakKeyDictionary()
        self._watched: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Data, call_type: str) -> Data:
        key, model = user_api_key_dict, str(data.get("model"))
        deployed = routing.deployed_name(model, key.team_id) if call_type in DIALECTS else model
        policy = self._policies.for_model(self._policies.profile_of(key), model, deployed)
        if policy.watches_only:
            with watching():
                if call_type in DIALECTS:
                    self._calls[data["litellm_logging_obj"]] = self._call(key, data, call_type, policy)
            return data
        if routing.goes_around(call_type, data):
            raise _refusal("this route cannot be guarded: POST to /v1/chat/completions, /v1/responses or /v1/messages")
        if call_type not in DIALECTS:
            return data
        try:
            refuse_uncheckable(data)
            if "," in model:
                raise ValueError("a request to several models at once cannot be guarded")
            call = self._call(key, data, call_type, policy)
            changes = await off_loop(_opened, call)
        except (ValueError, TypeError) as error:
            raise _refusal(str(error)) from None
        except LedgerError:
            raise _unrecorded() from None
        if call.exchange:
            self._calls[data["litellm_logging_obj"]] = call
        data.update(changes)
        return data

    async def async_post_call_success_hook(self, data: Data, user_api_key_dict: Any, response: Any) -> Any:
        if not (call := self._take_call(data)):
            return response
        if not (exchange := call.exchange):
            with watching():
                reply = plain(response)
                self._watch(call, lambda: reply)
            return response
        while (delivered := await _judged(exchange, plain(response))) is None:
            response = await _asked_again(call, exchange, data)
        return changed(response, with_usage_added(delivered, exchange.step.spent) | exchange.outcome)

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: Data
    ) -> AsyncGenerator[Any, None]:
        call = self._take_call(request_data)
        if call and call.exchange:
            async with aclosing(_held(call, call.exchange, request_data, response)) as held:
                async for chunk in held:
                    yield chunk
            return
        chunks = []
        async for chunk in response:
            chunks.append(chunk)
            yield chunk
        if call:
            self._watch(call, lambda: gathered(decoded(chunks)))

    def _call(self, key: Any, data: Data, call_type: str, policy: Policy) -> _Call:
        # The logging object must not keep itself alive through us.
        own = {name: value for name, value in data.items() if name != "litellm_logging_obj"}
        request = Request(own, call_type, key)
        reviewer = routing.reviewer_of(policy, own, call_type)
        return _Call(call_type, lambda: Exchange(request, policy, self._store, reviewer))

    def _take_call(self, data: Data) -> _Call | None:
        return self._calls.pop(data["litellm_logging_obj"], None) if data.get("litellm_logging_obj") else None

    def _watch(self, call: _Call, reply: Callable[[], Data]) -> None:
        def judge() -> None:
            with watching():
                _opened(call)
                if call.exchange:
                    call.exchange.take(reply())

        async def in_order() -> None:
            async with self._in_order:
                await off_loop(judge)

        if len(self._watched) >= MAX_WATCHED:
            logging.getLogger("harness").warning("A reply was not watched: %s are waiting already.", MAX_WATCHED)
            return
        self._watched.add(task := asyncio.create_task(in_order()))
        task.add_done_callback(self._watched.discard)


def _opened(call: _Call) -> Data:
    """What changes in the request. One for a title or a summary is left without an exchange."""
    exchange = call.start()
    if exchange.request.is_housekeeping:
        exchange.keep_results()
        return {}
    call.exchange = exchange
    return exchange.open()


async def _judged(exchange: Exchange, reply: Data) -> Data | None:
    try:
        return await off_loop(exchange.take, reply)
    except LedgerError:
        raise _unrecorded() from None


def _asked_again(call: _Call, exchange: Exchange, data: Data) -> Awaitable[Any]:
    """From the request as it was sent, so that what other guardrails have masked stays masked."""
    request = exchange.request
    prefill = ANTHROPIC.prefill(request.items) if request.dialect is ANTHROPIC else []
    return routing.send({**data, request.slot: [*data[request.slot], *exchange.step.asides, *prefill]}, call.call_type)


async def _held(call: _Call, exchange: Exchange, data: Data, stream: AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    output, first = Output(exchange.request.dialect), list[Any]()

    async def settled() -> list[Any]:
        source, chunks = stream, first
        while True:
            async for chunk in source:
                chunks.append(chunk)
            events = decoded(chunks)
            if errors := [event for event in events if event.get("type") == "error"]:
                return [output.encoded(errors[0])]
            try:
                reply = gathered(events)
            except ConnectionError:
                # Its own message quotes the draft.
                raise ConnectionError("The provider's stream ended before its reply was complete.") from None
            if (delivered := await _judged(exchange, reply)) is not None:
                other = None if delivered is reply else delivered
                return output.chunks(chunks, events, other, exchange.step.spent, exchange.outcome)
            source, chunks = await _asked_again(call, exchange, data), []

    work = asyncio.create_task(settled())
    try:
        while not (await asyncio.wait([work], timeout=HEARTBEAT_SECONDS))[0]:
            if beat := output.heartbeat(first):
                yield beat
    finally:
        work.cancel()
    for chunk in work.result():
        yield chunk


def _refusal(cause: str) -> HTTPException:
    return HTTPException(400, f"receipt-harness: {cause}")


def _unrecorded() -> HTTPException:
    """The cause names the database, and so is only logged."""
    return HTTPException(503, "receipt-harness: the ledger cannot be written, so the reply is withheld")
