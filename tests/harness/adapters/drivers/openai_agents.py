"""The OpenAI Agents SDK, with a model given by name and as an object."""

from agents import Agent, OpenAIChatCompletionsModel, OpenAIProvider, RunConfig, function_tool
from conformance import Driver, Seen
from openai import AsyncOpenAI

from harness.adapters.openai_agents import GuardedRunner


async def run(job):
    runner, server, streamed = GuardedRunner(job.policy), job.provider, ""
    async with AsyncOpenAI(base_url=server.api_base) as client:
        model = server.model_id if server.route == "responses" else OpenAIChatCompletionsModel(server.model_id, client)
        agent = Agent("shop", instructions=job.system, model=model, tools=[function_tool(tool) for tool in job.tools])
        config = RunConfig(model_provider=OpenAIProvider(openai_client=client), tracing_disabled=True)
        if job.stream:
            result = runner.run_streamed(agent, job.task, run_config=config)
            async for event in result.stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    streamed += job.reader.saw(event.data.delta)
        else:
            result = await runner.run(agent, job.task, run_config=config)
    return Seen.of(result.final_output, runner.ending(result), streamed)


DRIVERS = [
    Driver("openai-agents-responses", run, route="responses", streaming="refused"),
    Driver("openai-agents-chat", run, streaming="refused"),
]
