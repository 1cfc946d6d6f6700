"""The built-in loop, through LiteLLM."""

from conformance import Driver, Seen

from harness import arun, run
from harness.models import LiteLLMModel


def arguments(job):
    model = LiteLLMModel(job.provider.model, api_base=job.provider.api_base, stream=job.stream)
    return {"model": model, "tools": job.tools, "policy": job.policy, "system": job.system}


def blocking(job):
    result = run(job.task, **arguments(job))
    return Seen(result.text, result.outcome, report=result.report)


async def awaiting(job):
    result = await arun(job.task, **arguments(job))
    return Seen(result.text, result.outcome, report=result.report)


DRIVERS = [
    Driver("builtin-run", blocking, lacks={"flow"}, streaming="refused"),
    Driver("builtin-arun", awaiting, route="anthropic", lacks={"flow"}, streaming="refused"),
]
