"""Loops on the providers' own clients, with a real LiteLLM proxy as their base URL."""

import json
from functools import partial

from conformance import Driver, Seen
from loops import CLIENTS
from proxy import shared_proxy


async def run(client, job):
    proxy = shared_proxy()
    proxy.board.plug(job.provider)
    key = proxy.key_for(json.loads(job.config.read_text(encoding="utf-8")), ledger=proxy.ledger)
    loop = proxy.loop(client, key, job.schemas, job.call, job.system, job.stream)
    text = await loop.ask(job.task)
    return Seen(text, loop.ending["outcome"], streamed=loop.streamed)


DRIVERS = [
    Driver(f"gateway-{client}", partial(run, client), CLIENTS[client][0])
    for client in ("openai", "responses", "responses-stored-async", "anthropic")
]
