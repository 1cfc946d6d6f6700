"""Loops on the providers' own clients, with a real LiteLLM proxy as their base URL."""

import time
from functools import partial

from conformance import Driver, Seen
from loops import CLIENTS
from proxy import shared_proxy

from harness import Ledger


async def run(client, job):
    proxy = shared_proxy()
    proxy.board.plug(job.provider)
    key = proxy.key_for(str(job.config), profile=job.profile, ledger=proxy.ledger)
    loop = proxy.loop(client, key, job.schemas, job.call, job.system, job.stream, job.reader.saw)
    text, ledger = await loop.ask(job.task), Ledger(proxy.ledger, create=False)
    # Shadow tells the caller nothing, and its record follows the reply.
    while not (runs := [run for run in ledger.runs(user=key.removeprefix("sk-")) if run.status != "running"]):
        time.sleep(0.05)
    [turn] = runs
    assert job.profile == "shadow" or (loop.ending["run_id"], loop.ending["outcome"]) == (turn.id, turn.status)
    report = [entry["text"] for entry in ledger.entries(turn) if entry["type"] == "decision"][-1]
    return Seen(text, turn.status, "", loop.streamed, report, [would.code for would in turn.would])


DRIVERS = [
    Driver(f"gateway-{client}", partial(run, client), CLIENTS[client][0], lacks={"spans"})
    for client in ("openai", "responses", "responses-stored-async", "anthropic")
]
