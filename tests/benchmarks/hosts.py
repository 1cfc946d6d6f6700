"""Times a step through `wrap` as the history grows, and what `shadow` adds to the first token in each host.

Run it with `python tests/benchmarks/hosts.py`. The models answer at once, so all the time is the host's and ours.
"""

import asyncio
import json
import statistics
import tempfile
import time

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from pydantic_ai.models.function import FunctionModel

from harness import Harness, Ledger, load_policy, outbox
from harness.adapters.langchain import ReceiptMiddleware
from harness.adapters.openai_agents import GuardedRunner
from harness.adapters.pydantic_ai import ReceiptCapability

OUTPUT = "".join(f"src/module_{number}.py: imports os, sys and json\n" for number in range(23))
WORK = {
    "read_file": {"path": "src/{}.py"},
    "terminal": {"command": "python build.py --part {}"},
    "create_ticket": {"title": "Module {} is slow"},
}
TOOLS = [{"type": "function", "function": {"name": name}} for name in WORK]
TASK = {"role": "user", "content": "Read the project."}
SHADOW = load_policy(profile="shadow")
ROUNDS = 21


def call(number, tool="read_file"):
    function = {"name": tool, "arguments": json.dumps({name: text.format(number) for name, text in WORK[tool].items()})}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": f"c{number}", "type": "function", "function": function}],
    }


def result(number):
    return {"role": "tool", "tool_call_id": f"c{number}", "content": f"{number}\n{OUTPUT}"}


def step_ms(calls, tool):
    replies = ({"choices": [{"message": call(number, tool), "finish_reason": "tool_calls"}]} for number in range(calls))
    h, messages = Harness(load_policy({"agent": {"max_turns": calls + 1}})), [TASK]
    create = h.wrap(lambda **request: next(replies))
    start = time.process_time()
    for number in range(calls):
        messages += [create(model="gpt-5", messages=messages, tools=TOOLS)["choices"][0]["message"], result(number)]
    assert (h.outcome, len(h.receipts)) == (None, calls - 1)
    return 1e3 * (time.process_time() - start) / calls


def chat(calls):
    return [TASK, *(it for number in range(calls) for it in (call(number), result(number))), TASK]


def on_wrap(calls, ledger):
    def create(**request):
        yield {"choices": [{"delta": {"content": "Hello."}, "finish_reason": "stop"}]}

    async def stream():
        for chunk in (Harness(SHADOW, ledger=ledger).wrap(create) if ledger else create)(messages=history, stream=True):
            yield chunk

    history = chat(calls)
    return stream


def on_langchain(calls, ledger):
    middleware = [ReceiptMiddleware(SHADOW, ledger=ledger)] if ledger else []
    agent, history = create_agent(FakeListChatModel(responses=["Hello."]), middleware=middleware), chat(calls)
    return lambda: agent.astream({"messages": history}, stream_mode="messages")


def on_pydantic_ai(calls, ledger):
    async def model(messages, info):
        yield "Hello."

    async def stream():
        async with agent.run_stream("Go on.", message_history=history) as reply:
            async for piece in reply.stream_text(delta=True, debounce_by=None):
                yield piece

    capabilities = [ReceiptCapability(SHADOW, ledger=ledger)] if ledger else []
    agent, history = pydantic_ai.Agent(FunctionModel(stream_function=model), capabilities=capabilities), []
    for number in range(calls):
        history.append(pydantic_ai.ModelResponse([pydantic_ai.ToolCallPart("read_file", {}, f"c{number}")]))
        history.append(pydantic_ai.ModelRequest([pydantic_ai.ToolReturnPart("read_file", OUTPUT, f"c{number}")]))
    return stream


def on_agents(calls, ledger):
    async def stream():
        agent = agents.Agent("reader", model=ScriptedModel([[assistant_message("Hello.")]]))
        async for event in runner.run_streamed(agent, history, run_config={"tracing_disabled": True}).stream_events():
            if event.type == "raw_response_event":
                yield event

    runner, history = GuardedRunner(SHADOW, ledger=ledger) if ledger else agents.Runner, []
    for number in range(calls):
        history.append({"type": "function_call", "call_id": f"c{number}", "name": "read_file", "arguments": "{}"})
        history.append({"type": "function_call_output", "call_id": f"c{number}", "output": OUTPUT})
    history.append(TASK)
    return stream


async def first_token_ms(stream):
    start, first = time.process_time(), None
    async for _ in stream():
        first = first or time.process_time()
    # The ledger's own thread must not be timed with the next stream.
    await asyncio.to_thread(outbox.settle)
    return 1e3 * (first - start)


async def added_ms(host, calls, ledger):
    plain, watched = host(calls, None), host(calls, ledger)
    return statistics.median([await first_token_ms(watched) - await first_token_ms(plain) for _ in range(ROUNDS)])


if __name__ == "__main__":
    print("CPU time of a step through wrap, with results of 1 KB, over 100 calls and over 1,000:")
    for tool in WORK:
        rounds = [[step_ms(calls, tool) for calls in (100, 1000)] for _ in range(3)]
        print(f"  {tool:14}", *(f"{min(times):5.2f} ms" for times in zip(*rounds, strict=True)))
    print("CPU time that shadow adds to the first token, with a history of no calls and of 100:")
    with tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(f"{folder}/runs.db")
        for host in (on_wrap, on_langchain, on_pydantic_ai, on_agents):
            times = (f"{asyncio.run(added_ms(host, calls, ledger)):5.1f} ms" for calls in (0, 100))
            print(f"  {host.__name__.removeprefix('on_'):14}", *times)
