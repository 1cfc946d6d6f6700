"""Hand-written loops on the OpenAI, Anthropic and LiteLLM clients."""

from functools import partial

from conformance import Driver, Seen
from loops import CLIENTS, loop_on

from harness import Harness


async def run(client, job):
    h = Harness(job.policy)
    loop = loop_on(client, job.provider, h.wrap, job.schemas, job.call, job.system, job.stream, job.reader.saw)
    return Seen.of(await loop.ask(job.task), h, loop.streamed)


DRIVERS = [Driver(f"wrap-{client}", partial(run, client), route) for client, (route, _, _) in CLIENTS.items()]
