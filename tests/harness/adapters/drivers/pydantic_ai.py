"""Pydantic AI, in each of its ways of running."""

from conformance import Driver, Seen
from pydantic_ai import Agent, AgentRunResultEvent, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from harness.adapters.pydantic_ai import ReceiptCapability


def build(job):
    guard, server = ReceiptCapability(job.policy), job.provider
    if server.route == "anthropic":
        model = AnthropicModel(server.model_id, provider=AnthropicProvider(base_url=server.api_base))
    else:
        model = OpenAIChatModel(server.model_id, provider=OpenAIProvider(base_url=server.api_base))
    return guard, Agent(model, instructions=job.system, tools=job.tools, capabilities=[guard])


async def with_text_stream(job):
    guard, agent = build(job)
    if not job.stream:
        result = await agent.run(job.task)
        return Seen.of(result.output, guard.ending(result))
    async with agent.run_stream(job.task) as result:
        pieces = [job.reader.saw(piece) async for piece in result.stream_text(delta=True)]
        return Seen.of(await result.get_output(), guard.ending(result), "".join(pieces))


async def with_events(job):
    guard, agent = build(job)
    streamed = ""
    async with agent.run_stream_events(job.task) as events:
        async for event in events:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=text))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
                ):
                    streamed += job.reader.saw(text)
                case AgentRunResultEvent(result=result):
                    seen = Seen.of(result.output, guard.ending(result), streamed)
    return seen


DRIVERS = [Driver("pydantic-ai-run", with_text_stream), Driver("pydantic-ai-events", with_events, route="anthropic")]
