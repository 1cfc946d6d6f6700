"""LangChain's `create_agent`, with the OpenAI chat model."""

from conformance import Driver, Seen
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from harness.adapters.langchain import ReceiptMiddleware

CONFIG = {"configurable": {"thread_id": "1"}}


def build(job):
    guard = ReceiptMiddleware(job.policy)
    provider = job.provider
    model = ChatOpenAI(
        model=provider.model_id, base_url=provider.api_base, use_responses_api=provider.route == "responses"
    )
    agent = create_agent(model, job.tools, system_prompt=job.system, middleware=[guard], checkpointer=InMemorySaver())
    return guard, agent


def seen(guard, state, chunks):
    streamed = "".join(message.text for message, _ in chunks if isinstance(message, AIMessage))
    return Seen(state["messages"][-1].text, guard.ending(state).outcome, streamed=streamed)


def blocking(job):
    guard, agent = build(job)
    if not job.stream:
        return seen(guard, agent.invoke({"messages": job.task}, CONFIG), [])
    chunks = list(agent.stream({"messages": job.task}, CONFIG, stream_mode="messages"))
    return seen(guard, agent.get_state(CONFIG).values, chunks)


async def awaiting(job):
    guard, agent = build(job)
    if not job.stream:
        return seen(guard, await agent.ainvoke({"messages": job.task}, CONFIG), [])
    chunks = [chunk async for chunk in agent.astream({"messages": job.task}, CONFIG, stream_mode="messages")]
    return seen(guard, agent.get_state(CONFIG).values, chunks)


DRIVERS = [Driver("langchain-invoke", blocking), Driver("langchain-ainvoke", awaiting, route="responses")]
