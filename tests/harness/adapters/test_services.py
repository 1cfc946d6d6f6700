"""The adapters inside a service: an event loop that must stay free, shadow that must not be felt, and ids."""

import asyncio
import json
import threading
from contextlib import suppress

import agents
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from loops import CLIENTS, ChatLoop, loop_on
from provider import Say, ScriptedProvider
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from warehouse import COUNT, FALSE, TRUE, count_stock

from harness import Harness, Ledger, LedgerError, load_policy, outbox
from harness.adapters.langchain import ReceiptMiddleware
from harness.adapters.openai_agents import GuardedRunner
from harness.adapters.pydantic_ai import ReceiptCapability

ASK = "How many bolts are in stock?"
ASKED = [{"role": "user", "content": ASK}]
SHADOW = load_policy(profile="shadow")
SCHEMAS = [{"name": "count_stock", "parameters": {"type": "object", "properties": {}}}]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with ScriptedProvider("openai") as provider:
        yield provider


def call(name, arguments):
    return json.dumps(count_stock(**arguments))


async def on_wrap(server, ids, guarded=True, through=lambda create: create, **setup):
    h = Harness(**setup, **ids)
    create = through(openai.AsyncOpenAI(base_url=server.api_base).chat.completions.create)
    return await ChatLoop(h.wrap(create) if guarded else create, "gpt-4o", SCHEMAS, call).ask(ASK), h


async def on_wrapped_lambda(server, ids, guarded=True, **setup):
    return await on_wrap(server, ids, guarded, lambda create: lambda **request: create(**request), **setup)


async def on_langchain(server, ids, guarded=True, **setup):
    guard, model = ReceiptMiddleware(**setup), ChatOpenAI(model="gpt-4o", base_url=server.api_base)
    agent = create_agent(model, [count_stock], middleware=[guard] * guarded, checkpointer=InMemorySaver())
    state = await agent.ainvoke({"messages": ASK}, {"configurable": {"thread_id": "own"}, "metadata": ids})
    return state["messages"][-1].text, guarded and guard.ending(state)


async def on_pydantic_ai(server, ids, guarded=True, **setup):
    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=server.api_base))
    guard = ReceiptCapability(**setup)
    agent = pydantic_ai.Agent(model, tools=[count_stock], capabilities=[guard] * guarded)
    result = await agent.run(ASK, metadata=ids, conversation_id="own")
    return result.output, guarded and guard.ending(result)


async def on_agents(server, ids, guarded=True, **setup):
    provider = agents.OpenAIProvider(base_url=server.api_base, use_responses=False)
    config = agents.RunConfig(model_provider=provider, tracing_disabled=True, group_id="own")
    agent = agents.Agent("clerk", model="gpt-4o", tools=[agents.function_tool(count_stock)])
    runner = GuardedRunner(**setup) if guarded else agents.Runner
    result = await runner.run(agent, ASK, run_config=config, **ids)
    return result.final_output, guarded and runner.ending(result)


FRAMEWORKS = [on_langchain, on_pydantic_ai, on_agents]
HOSTS = pytest.mark.parametrize("host", [on_wrap, on_wrapped_lambda, *FRAMEWORKS], ids=lambda host: host.__name__)


@HOSTS
def test_gate_reviewer_and_ledger_leave_the_event_loop_free(server, host):
    turns = []

    def wait_for_the_loop(part):
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(10)
            turns.append(part)
            return
        pytest.fail(f"the {part} held the event loop")

    class Slow:
        def append(self, run, entries):
            wait_for_the_loop("ledger")

    def checker(answer, receipts):
        wait_for_the_loop("gate")
        return []

    def reviewer(messages, tools):
        wait_for_the_loop("reviewer")
        return '{"disputed": [], "cleared": []}'

    server.script(COUNT, TRUE)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        text, _ = runner.run(host(server, {}, ledger=Slow(), checkers=[checker], reviewer=reviewer))
    assert (text, set(turns)) == (TRUE, {"gate", "reviewer", "ledger"})


@HOSTS
def test_shadow_sends_the_hosts_own_requests_whatever_fails_on_our_side(server, host):
    unlocked = threading.Event()

    class Locked:
        def append(self, run, entries):
            unlocked.wait(60)
            raise LedgerError("locked")

    def checker(answer, receipts):
        raise ZeroDivisionError

    server.script(COUNT, FALSE, COUNT, FALSE)
    try:
        text, ending = asyncio.run(host(server, {}, policy=SHADOW, ledger=Locked(), checkers=[checker]))
    finally:
        unlocked.set()
    assert (text, [decision.code for decision in ending.would]) == (FALSE, ["guard_error"])
    asyncio.run(host(server, {}, guarded=False))
    assert json.dumps(server.requests[:2]) == json.dumps(server.requests[2:]).replace("id_2", "id_1")


def ids_of(ledger, run_id):
    outbox.settle()
    (run,) = ledger.runs()
    assert run.id == run_id
    return [entry["ids"] for entry in ledger.entries(run) if "ids" in entry][-1]


@HOSTS
def test_a_run_has_an_id_and_takes_the_callers(server, host, tmp_path):
    server.script(COUNT, TRUE)
    ledger, ids = Ledger(tmp_path / "runs.db"), {"user_id": "u-1", "session_id": "s-1", "trace_id": "t-1"}
    _, ending = asyncio.run(host(server, ids, ledger=ledger))
    assert ids_of(ledger, ending.run_id) == {"user": "u-1", "session": "s-1", "trace": "t-1"}


@pytest.mark.parametrize("host", FRAMEWORKS, ids=lambda host: host.__name__)
def test_the_hosts_own_id_of_a_conversation_is_the_session(server, host, tmp_path):
    server.script("Hello.")
    _, ending = asyncio.run(host(server, {}, ledger=(ledger := Ledger(tmp_path / "runs.db"))))
    assert ids_of(ledger, ending.run_id) == {"session": "own"}


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": ASKED, "n": 2},
        {"messages": [{"role": "user", "parts": ["Hi."]}]},
        {"messages": ASKED, "tools": [3]},
        {"prompt": "Hi."},
        {"messages": ASKED},
    ],
)
@pytest.mark.parametrize("reply", [object(), {"choices": [{"message": {"content": 5}}]}])
def test_shadow_passes_what_it_cannot_read(request_, reply):
    given = []
    assert Harness(SHADOW).wrap(lambda **it: given.append(it) or reply)(**request_) is reply
    assert given == [request_]


def test_shadow_lets_calls_overlap_and_gives_the_clients_own_reply(server):
    async def both():
        create = h.wrap(openai.AsyncOpenAI(base_url=server.api_base).chat.completions.create)
        return await asyncio.gather(*(create(model="gpt-4o", messages=iter(ASKED)) for _ in range(2)))

    h = Harness(SHADOW)
    server.script(FALSE, FALSE)
    assert [reply.choices[0].message.content for reply in asyncio.run(both())] == [FALSE, FALSE]
    assert [request["messages"] for request in server.requests] == [ASKED, ASKED]


@pytest.mark.parametrize(("left_at", "would"), [("finish_reason", ["unverified_claims"]), ("delta", [])])
def test_shadow_judges_a_stream_that_was_closed_early_only_if_it_was_whole(server, left_at, would):
    h = Harness(SHADOW)
    server.script("I ran the tests and all 47 passed.")
    with h.wrap(CLIENTS["openai"][2](server))(model="gpt-4o", messages=ASKED, stream=True) as stream:
        assert stream.response.status_code == 200
        next(chunk for chunk in stream if getattr(chunk.choices[0], left_at))
    assert [decision.code for decision in h.would] == would
    assert stream.response.is_closed


def test_shadow_keeps_a_reply_that_was_cut_off(server):
    h = Harness(SHADOW)
    server.script(Say("The stock is", cut_off=True))
    assert asyncio.run(loop_on("openai", server, h.wrap, SCHEMAS, call).ask(ASK)) == "The stock is"
    assert [decision.action for decision in h.would] == ["nudge"]
