import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    ToolRetryMiddleware,
    before_model,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import ToolRuntime
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from provider import Fail, Say, ScriptedProvider, use
from warehouse import COUNT, FALSE, TRUE, WITHHELD, Entries, Stock, count_stock, send_message

from harness import hand_over, load_policy
from harness.adapters.langchain import GuardedState, ReceiptMiddleware
from harness.core.snapshots import SnapshotError
from harness.transcripts.history import is_revision

ASK = {"messages": "How many bolts are in stock?"}
THREAD = {"configurable": {"thread_id": "1"}}
GUARD = ReceiptMiddleware()


@pytest.fixture
def server():
    with ScriptedProvider("openai") as provider:
        yield provider


def build(api_base, tools=(count_stock, send_message), middleware=(GUARD,), **options):
    model = ChatOpenAI(model="gpt-4o", base_url=api_base, api_key="test-key", max_retries=0)
    return create_agent(model, tools, middleware=middleware, **options)


def test_receipts_last_across_turns_and_stay_in_their_thread(server):
    agent = build(server.api_base, checkpointer=InMemorySaver())
    server.script(COUNT, TRUE, TRUE, TRUE, TRUE, TRUE)
    agent.invoke(ASK, THREAD)
    again = GUARD.ending(agent.invoke({"messages": "Say that again."}, THREAD))
    other = GUARD.ending(agent.invoke(ASK, {"configurable": {"thread_id": "2"}}))
    assert (again.outcome, again.verdict.claims[0].receipt) == ("done", again.receipts[0])
    assert (other.outcome, other.receipts, other.verdict.findings[0].status) == ("rejected", (), "unsupported")


@pytest.mark.parametrize("checkpointer", [InMemorySaver, lambda: None])
def test_a_rejection_ends_with_its_turn_and_leaves_no_evidence(server, checkpointer):
    agent = build(server.api_base, checkpointer=checkpointer())
    server.script(COUNT, FALSE, FALSE, FALSE, FALSE, FALSE, TRUE)
    first = agent.invoke(ASK, THREAD)
    second = agent.invoke({"messages": [*first["messages"], HumanMessage("Try again.")]}, THREAD)
    assert [GUARD.ending(state).outcome for state in (first, second)] == ["rejected", "done"]
    assert second["messages"][-1].text == TRUE
    assert "Splendid" not in repr(second)


def test_receipts_outlast_a_summary_which_is_no_evidence(server):
    summary = SummarizationMiddleware(
        FakeListChatModel(responses=[FALSE]), trigger=("messages", 5), keep=("messages", 1)
    )
    agent = build(server.api_base, middleware=[summary, GUARD], checkpointer=InMemorySaver())
    server.script(COUNT, TRUE, FALSE, TRUE)
    agent.invoke(ASK, THREAD)
    state = agent.invoke({"messages": "Say that again."}, THREAD)
    assert "tool" not in [message.type for message in state["messages"]]
    assert (GUARD.ending(state).outcome, state["messages"][-1].text) == ("done", TRUE)


def reviewed(api_base, checkpointer):
    review = HumanInTheLoopMiddleware({"count_stock": True})
    return build(api_base, middleware=[review, GUARD], checkpointer=checkpointer)


def test_a_new_process_resumes_with_the_revisions_already_spent(server, tmp_path):
    server.script(FALSE, FALSE, COUNT, FALSE)
    path = str(tmp_path / "threads.db")
    with SqliteSaver.from_conn_string(path) as saver:
        assert GUARD.ending(reviewed(server.api_base, saver).invoke(ASK, THREAD)).outcome is None
        here = Path(__file__)
        code = (
            f"import runpy, sys; sys.path.append({str(here.parents[2] / 'helpers')!r})\n"
            f"globals().update(runpy.run_path({str(here)!r}))\n"
            f"with SqliteSaver.from_conn_string({path!r}) as saver:\n"
            f"    agent = reviewed({server.api_base!r}, saver)\n"
            "    agent.invoke(Command(resume={'decisions': [{'type': 'approve'}]}), THREAD)"
        )
        subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
        ending = GUARD.ending(reviewed(server.api_base, saver).get_state(THREAD).values)
    assert (ending.outcome, len(ending.receipts)) == ("rejected", 1)
    roles = [message["role"] for message in server.requests[-1]["messages"] if message["role"] != "system"]
    assert roles == ["user", "assistant", "user", "assistant", "user", "assistant", "tool"]


@pytest.mark.parametrize(
    ("decision", "item", "failed"),
    [
        ({"type": "edit", "edited_action": {"name": "count_stock", "args": {"item": "nuts"}}}, "nuts", False),
        ({"type": "reject"}, "bolts", True),
    ],
)
def test_the_receipt_shows_what_a_reviewer_let_happen(server, decision, item, failed):
    agent = reviewed(server.api_base, InMemorySaver())
    server.script(COUNT, "That is all.")
    agent.invoke(ASK, THREAD)
    (receipt,) = GUARD.ending(agent.invoke(Command(resume={"decisions": [decision]}), THREAD)).receipts
    assert (receipt.args, receipt.result.is_error) == ({"item": item}, failed)


def test_each_event_is_recorded_once_when_a_parallel_call_interrupts(server):
    def confirm() -> str:
        """Ask the user."""
        return interrupt("Sure?")

    entries = Entries()
    guard = ReceiptMiddleware(ledger=entries)
    agent = build(server.api_base, [count_stock, confirm], [guard], checkpointer=InMemorySaver())
    server.script(Say(calls=[*COUNT.calls, ("confirm", {})]), TRUE)
    agent.invoke(ASK, THREAD)
    assert guard.ending(agent.invoke(Command(resume="yes"), THREAD)).outcome == "done"
    assert [entries.count(kind) for kind in ("start", "user", "reply", "call", "result")] == [1, 1, 2, 2, 2]


def test_a_retried_request_does_not_record_results_twice(server):
    entries = Entries()
    retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
    server.script(COUNT, Fail(500), TRUE)
    state = build(server.api_base, middleware=[retry, ReceiptMiddleware(ledger=entries)]).invoke(ASK)
    assert (state["messages"][-1].text, entries.count("result")) == (TRUE, 1)


def test_a_tool_that_raises_still_raises(server):
    server.script(use("count_stock", item="gears"))
    with pytest.raises(KeyError, match="gears"):
        build(server.api_base).invoke(ASK)


def test_an_exception_that_the_host_handles_is_a_failed_receipt(server):
    server.script(use("count_stock", item="gears"), "I could not count the gears: the lookup failed.")
    state = build(server.api_base, middleware=[ToolRetryMiddleware(max_retries=0), GUARD]).invoke(ASK)
    ending = GUARD.ending(state)
    assert (ending.outcome, ending.receipts[0].result.is_error) == ("blocked", True)
    assert ("KeyError" in state["messages"][-1].text, "KeyError" in ending.report) == (False, True)


@pytest.mark.parametrize("bad", [("count_stock", '{"item": '), ("count_stock", {}), ("restock", {})])
def test_a_call_that_cannot_run_is_a_failed_receipt(server, bad):
    server.script(Say(calls=[bad]), Say(calls=[bad, *COUNT.calls]), TRUE)
    ending = GUARD.ending(build(server.api_base).invoke(ASK))
    assert (ending.outcome, [receipt.result.is_error for receipt in ending.receipts]) == ("done", [True, True, False])


@pytest.mark.parametrize(
    ("strategy", "answer"),
    [(ToolStrategy, lambda n: use("Stock", in_stock=n)), (ProviderStrategy, lambda n: f'{{"in_stock": {n}}}')],
)
def test_structured_output_is_revised_or_withheld(server, strategy, answer):
    agent = build(server.api_base, response_format=strategy(Stock), checkpointer=InMemorySaver())
    server.script(COUNT, answer(977), answer(140), *[answer(977)] * 3)
    assert agent.invoke(ASK, THREAD)["structured_response"] == Stock(in_stock=140)
    state = agent.invoke(ASK, THREAD)
    assert (state["structured_response"], GUARD.ending(state).outcome) == (None, "rejected")
    assert state["messages"][-1].additional_kwargs["refusal"] == WITHHELD


def test_structured_output_that_does_not_parse_is_asked_for_again(server):
    server.script(COUNT, use("Stock", in_stock="plenty"), use("Stock", in_stock=140))
    state = build(server.api_base, response_format=ToolStrategy(Stock)).invoke(ASK)
    assert (state["structured_response"], GUARD.ending(state).outcome) == (Stock(in_stock=140), "done")
    assert [receipt.call.name for receipt in GUARD.ending(state).receipts] == ["count_stock"]
    assert "valid integer" in server.requests[-1]["messages"][-1]["content"]


DRAFTS = [FALSE, Say(calls=[("send_message", {"text": FALSE}), *COUNT.calls]), TRUE]


def test_no_stream_mode_shows_a_draft(server):
    server.script(*DRAFTS)
    modes = ["messages", "updates", "values", "tasks", "checkpoints", "debug"]
    chunks = list(build(server.api_base, checkpointer=InMemorySaver()).stream(ASK, THREAD, stream_mode=modes))
    for mode in modes:
        shown = repr([chunk for kind, chunk in chunks if kind == mode])
        assert TRUE in shown
        assert "Splendid" not in shown
        assert "977 bolts" not in shown
    assert sum(is_revision(message["content"] or "") for message in server.requests[-1]["messages"]) == 2


def test_events_show_no_draft_and_callbacks_count_every_request(server):
    async def events():
        stream = build(server.api_base).astream_events(ASK, {"callbacks": [usage]})
        return repr([event async for event in stream])

    usage = UsageMetadataCallbackHandler()
    server.script(*DRAFTS)
    shown = asyncio.run(events())
    assert TRUE in shown
    assert "Splend" not in shown
    assert usage.usage_metadata["gpt-4o"]["total_tokens"] == 45


def test_reasoning_goes_back_unchanged_and_stays_with_a_marked_answer():
    with ScriptedProvider("responses") as server:
        server.script(Say("I'll count them now.", thinking="Plan."), COUNT, Say(FALSE, thinking="Guess."))
        model = ChatOpenAI(model="gpt-4o", base_url=server.api_base, api_key="test-key", use_responses_api=True)
        guard = ReceiptMiddleware(load_policy({"verify": {"mode": "warn"}, "agent": {"intent_ack_continuation": True}}))
        answer = create_agent(model, [count_stock], middleware=[guard]).invoke(ASK)["messages"][-1]
    assert [item["encrypted_content"] for item in server.requests[-1]["input"] if "summary" in item] == ["c2lnbmVk"]
    assert [block["type"] for block in answer.content] == ["reasoning", "text"]
    assert answer.text.startswith(f"{FALSE}\n\n")


def test_a_value_corrupted_by_a_sub_agent_is_caught(server):
    def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(GUARD.ending(build(server.api_base).invoke(ASK)).receipts)
        return FALSE

    server.script(use("ask_clerk"), COUNT, TRUE, FALSE, TRUE)
    state = build(server.api_base, [ask_clerk], checkpointer=InMemorySaver()).invoke(ASK, THREAD)
    assert state["messages"][-1].text == TRUE


def test_a_sub_agents_state_does_not_replace_the_parents_record(server):
    def ask_clerk(runtime: ToolRuntime) -> Command:
        """Ask the clerk."""
        state = build(server.api_base).invoke(ASK)
        hand_over(GUARD.ending(state).receipts)
        return Command(update={**state, "messages": [ToolMessage(FALSE, tool_call_id=runtime.tool_call_id)]})

    server.script(use("ask_clerk"), COUNT, TRUE, FALSE, TRUE)
    ending = GUARD.ending(build(server.api_base, [ask_clerk]).invoke(ASK))
    assert (ending.text, [receipt.call.name for receipt in ending.receipts]) == (TRUE, ["count_stock", "ask_clerk"])


def test_a_tool_that_returns_directly_leaves_a_receipt_and_no_outcome(server):
    server.script(COUNT)
    ending = GUARD.ending(build(server.api_base, [tool(return_direct=True)(count_stock)]).invoke(ASK))
    assert (ending.outcome, len(ending.receipts)) == (None, 1)


class Clerk(BaseChatModel):
    """Counts what it is asked to, and always reports the number of bolts."""

    _llm_type = "clerk"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        call = {"id": "same", "name": "count_stock", "args": {"item": messages[-1].text}}
        reply = AIMessage("", tool_calls=[call]) if messages[-1].text in ("bolts", "nuts") else AIMessage(TRUE)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def test_one_object_serves_threads_and_tasks_at_once():
    async def together():
        return await asyncio.gather(*map(agent.ainvoke, tasks))

    agent = create_agent(Clerk(), [count_stock], middleware=[GUARD])
    tasks = [{"messages": item} for item in ["bolts", "nuts"] * 4]
    with ThreadPoolExecutor(8) as pool:
        states = [*pool.map(agent.invoke, tasks), *asyncio.run(together())]
    assert [GUARD.ending(state).outcome for state in states] == ["done", "rejected"] * 8


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="load_policy"):
        ReceiptMiddleware("config.yaml")
    with pytest.raises(TypeError, match="state"):
        GUARD.ending("an answer")
    with pytest.raises(SnapshotError, match="damaged"):
        GUARD.ending({"messages": [], "receipt_harness": "msgpack:AAAA"})


ORDER = "Your order is ZX-48213."


@before_model
def augment_question(state, runtime):
    question = state["messages"][-1]
    return {"messages": [question.model_copy(update={"content": f"{question.text}\n{ORDER}"})]}


@wrap_model_call
def add_passage(request, handler):
    return handler(request.override(messages=[*request.messages, {"role": "user", "content": ORDER}]))


@pytest.mark.parametrize(
    ("others", "attached", "outcome"),
    [
        ([augment_question], [], "done"),
        ([add_passage], [], "done"),
        ([], [{"type": "text-plain", "text": ORDER, "mime_type": "text/plain"}], "done"),
        ([], [], "rejected"),
    ],
)
def test_context_that_the_model_is_shown_is_on_record(others, attached, outcome):
    class Replies(FakeListChatModel):
        def bind_tools(self, *_, **__):
            return self

    agent = create_agent(Replies(responses=[ORDER]), [count_stock], middleware=[*others, GUARD])
    question = HumanMessage([{"type": "text", "text": "Which is my order?"}, *attached] if attached else "Which?")
    assert GUARD.ending(agent.invoke({"messages": [question]})).outcome == outcome


def test_a_graph_that_declares_the_key_has_the_ending_of_its_agent(server):
    class State(MessagesState):
        receipt_harness: str

    graph = StateGraph(State).add_node("agent", build(server.api_base)).add_edge(START, "agent").compile()
    server.script(COUNT, FALSE, FALSE, FALSE)
    assert GUARD.ending(graph.invoke(ASK)).outcome == "rejected"


def test_without_a_checkpointer_a_summary_and_a_sub_agents_report_are_still_no_evidence(server):
    def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(GUARD.ending(build(server.api_base).invoke(ASK)).receipts)
        return FALSE

    agent = build(server.api_base, [ask_clerk])
    server.script(use("ask_clerk"), COUNT, TRUE, "Done.", FALSE, TRUE)
    summary = HumanMessage(f"So far: {FALSE}", additional_kwargs={"lc_source": "summarization"})
    history = [summary, *agent.invoke(ASK)["messages"], HumanMessage("How many, then?")]
    assert agent.invoke({"messages": history})["messages"][-1].text == TRUE


def test_a_turn_that_the_provider_broke_off_has_no_outcome(server):
    agent = build(server.api_base, checkpointer=InMemorySaver())
    server.script("Hello.", Fail(400))
    agent.invoke(ASK, THREAD)
    with pytest.raises(Exception, match="scripted failure"):
        agent.invoke(ASK, THREAD)
    assert GUARD.ending(agent.get_state(THREAD).values).outcome is None


def by_hand(server, before=lambda state: None, state=GuardedState, tools=(count_stock,), **options):
    model = ChatOpenAI(model="gpt-4o", base_url=server.api_base, api_key="test-key").bind_tools(tools)
    graph = StateGraph(state).add_node("before", before).add_node("model", lambda it: GUARD.call_model(model, it))
    graph.add_node("tools", ToolNode(tools, wrap_tool_call=GUARD.wrap_tool_call))
    graph.add_edge(START, "before").add_edge("before", "model").add_edge("tools", "model")
    return graph.add_conditional_edges("model", tools_condition).compile(InMemorySaver(), **options)


def test_a_graph_keeps_its_receipts_when_a_node_trims_and_gives_each_turn_its_own_run(server):
    graph = by_hand(server, lambda state: {"messages": [RemoveMessage(it.id) for it in state["messages"][:-2]]})
    server.script(COUNT, FALSE, FALSE, FALSE, FALSE, TRUE)
    first, second = (GUARD.ending(graph.invoke(ASK, THREAD)) for _ in range(2))
    assert (first.outcome, second.text, len(second.receipts)) == ("rejected", TRUE, 1)
    assert first.run_id != second.run_id


def test_results_that_another_node_adds_are_evidence_once(server):
    def retrieve(state):
        name = str(len(state["messages"]))
        call = {"id": name, "name": "count_stock", "args": {"item": "bolts"}}
        return {"messages": [AIMessage("", tool_calls=[call]), ToolMessage("bolts in stock: 140", tool_call_id=name)]}

    graph = by_hand(server, retrieve)
    server.script(FALSE, TRUE, TRUE)
    endings = [GUARD.ending(graph.invoke(ASK, THREAD)) for _ in range(2)]
    assert [(it.text, [receipt.turn for receipt in it.receipts]) for it in endings] == [(TRUE, [1]), (TRUE, [1, 2])]


def test_a_graph_keeps_its_caps_across_an_interrupt(server):
    graph = by_hand(server, interrupt_before=["tools"])
    server.script(FALSE, FALSE, COUNT, FALSE)
    assert GUARD.ending(graph.invoke(ASK, THREAD)).outcome is None
    assert GUARD.ending(graph.invoke(None, THREAD)).outcome == "rejected"


def test_a_graphs_tool_can_hand_over_a_sub_agents_receipts(server):
    def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(GUARD.ending(build(server.api_base).invoke(ASK)).receipts)
        return FALSE

    server.script(use("ask_clerk"), COUNT, TRUE, FALSE, TRUE)
    assert by_hand(server, tools=[ask_clerk]).invoke(ASK, THREAD)["messages"][-1].text == TRUE


def test_a_graph_with_no_place_for_the_record_is_refused(server):
    with pytest.raises(TypeError, match="GuardedState"):
        by_hand(server, state=MessagesState).invoke(ASK, THREAD)
    assert server.requests == []
