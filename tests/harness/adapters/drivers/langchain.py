"""LangChain's `create_agent`, and a LangGraph graph built by hand, with the OpenAI chat model."""

from functools import partial

from conformance import Driver, Seen
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from harness.adapters.langchain import GuardedState, ReceiptMiddleware

CONFIG = {"configurable": {"thread_id": "1"}}


def chat_model(provider):
    is_responses = provider.route == "responses"
    return ChatOpenAI(model=provider.model_id, base_url=provider.api_base, use_responses_api=is_responses)


def agent(job, guard, awaited):
    model = chat_model(job.provider)
    return create_agent(model, job.tools, system_prompt=job.system, middleware=[guard], checkpointer=InMemorySaver())


def graph(job, guard, awaited):
    model = chat_model(job.provider).bind_tools(job.tools)

    def think(state):
        return guard.call_model(model, state, [SystemMessage(job.system), *state["messages"]])

    async def athink(state):
        return await guard.acall_model(model, state, [SystemMessage(job.system), *state["messages"]])

    builder = StateGraph(GuardedState).add_node("model", athink if awaited else think)
    builder.add_node("tools", ToolNode(job.tools)).add_conditional_edges("model", tools_condition)
    return builder.add_edge(START, "model").add_edge("tools", "model").compile(InMemorySaver())


def text_of(job, chunk):
    return job.reader.saw(chunk[0].text) if isinstance(chunk[0], AIMessage) else ""


def seen(guard, state, pieces=()):
    return Seen.of(state["messages"][-1].text, guard.ending(state), "".join(pieces))


def blocking(build, job):
    app = build(job, guard := ReceiptMiddleware(job.policy), awaited=False)
    if not job.stream:
        return seen(guard, app.invoke({"messages": job.task}, CONFIG))
    pieces = [text_of(job, it) for it in app.stream({"messages": job.task}, CONFIG, stream_mode="messages")]
    return seen(guard, app.get_state(CONFIG).values, pieces)


async def awaiting(build, job):
    app = build(job, guard := ReceiptMiddleware(job.policy), awaited=True)
    if not job.stream:
        return seen(guard, await app.ainvoke({"messages": job.task}, CONFIG))
    pieces = [text_of(job, it) async for it in app.astream({"messages": job.task}, CONFIG, stream_mode="messages")]
    return seen(guard, app.get_state(CONFIG).values, pieces)


DRIVERS = [
    Driver("langchain-invoke", partial(blocking, agent)),
    Driver("langchain-ainvoke", partial(awaiting, agent), route="responses"),
    Driver("langgraph-invoke", partial(blocking, graph), route="responses"),
    Driver("langgraph-ainvoke", partial(awaiting, graph)),
]
