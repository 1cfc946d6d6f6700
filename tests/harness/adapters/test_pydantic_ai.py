import asyncio
import gc
import weakref

import pytest
from provider import Say, ScriptedProvider, use
from pydantic_ai import (
    Agent,
    BinaryContent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    ModelRetry,
    NativeOutput,
    PromptedOutput,
    TextPart,
    Tool,
    ToolCallPart,
    ToolReturn,
    UserPromptPart,
)
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import NativeToolCallPart, NativeToolReturnPart
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from warehouse import COUNT, FALSE, TRUE, WITHHELD, Entries, Stock, send_message

from harness import hand_over, load_policy
from harness.adapters.pydantic_ai import NoAnswer, ReceiptCapability
from harness.transcripts.history import is_revision

ASK = "How many bolts are in stock?"
GUARD = ReceiptCapability()


def count_stock(item: str) -> dict:
    """Count the stock of an item."""
    if item == "gears":
        raise ModelRetry("gears are not stocked")
    return {"item": item, "in_stock": {"bolts": 140, "nuts": 75}[item]}


@pytest.fixture
def server():
    with ScriptedProvider("openai") as provider:
        yield provider


def build(server, tools=(count_stock, send_message), guard=GUARD, **options):
    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=server.api_base, api_key="test-key"))
    return Agent(model, tools=tools, capabilities=[guard], **options)


def test_saved_history_carries_receipts_and_no_rejected_draft(server):
    agent = build(server)
    server.script(COUNT, FALSE, FALSE, FALSE, FALSE, TRUE)
    first = agent.run_sync(ASK)
    saved = first.all_messages_json()
    second = agent.run_sync("Try again.", message_history=ModelMessagesTypeAdapter.validate_json(saved))
    assert b"Splendid" not in saved
    assert [GUARD.ending(result).outcome for result in (first, second)] == ["rejected", "done"]
    assert (second.output, first.usage.total_tokens, second.usage.total_tokens) == (TRUE, 60, 30)


@pytest.mark.parametrize(
    ("output_type", "answer"),
    [
        (Stock, lambda n: use("final_result", in_stock=n)),
        (NativeOutput(Stock), lambda n: f'{{"in_stock": {n}}}'),
        (PromptedOutput(Stock), lambda n: f'{{"in_stock": {n}}}'),
    ],
)
def test_structured_output_is_revised_or_withheld(server, output_type, answer):
    async def streamed():
        async with agent.run_stream(ASK) as result:
            return [output.in_stock async for output in result.stream_output(debounce_by=None)]

    agent = build(server, output_type=output_type)
    server.script(*[COUNT, answer(977), answer(140)] * 2, *[answer(977)] * 6)
    assert agent.run_sync(ASK).output == Stock(in_stock=140)
    assert set(asyncio.run(streamed())) == {140}
    for attempt in (lambda: agent.run_sync(ASK), lambda: asyncio.run(streamed())):
        with pytest.raises(NoAnswer, match=f"^{WITHHELD}$") as stopped:
            attempt()
        assert stopped.value.ending.outcome == "rejected"


def test_an_answer_that_ends_the_run_beside_a_call_is_judged(server):
    server.script(COUNT, Say('{"in_stock": 977}', COUNT.calls), '{"in_stock": 140}')
    agent = build(server, output_type=NativeOutput(Stock), end_strategy="early")
    assert agent.run_sync(ASK).output == Stock(in_stock=140)


DRAFTS = [FALSE, Say(calls=[("send_message", {"text": FALSE}), *COUNT.calls]), TRUE]


def test_an_event_handler_sees_no_draft_but_the_model_sees_them_all(server):
    async def handler(ctx, stream):
        events.extend([event async for event in stream])

    events = []
    server.script(*DRAFTS)
    assert build(server).run_sync(ASK, event_stream_handler=handler).output == TRUE
    assert TRUE in repr(events)
    assert "Splend" not in repr(events)
    assert sum(is_revision(message["content"] or "") for message in server.requests[-1]["messages"]) == 2


def test_the_blocking_stream_is_held(server):
    server.script(*DRAFTS)
    with build(server).run_stream_sync(ASK) as result:
        assert "".join(result.stream_text(delta=True)) == TRUE
    assert GUARD.ending(result).outcome == "done"


@pytest.mark.parametrize("bad", [("count_stock", '{"item": '), ("count_stock", {"item": "gears"}), ("restock", {})])
def test_a_call_that_the_host_sends_back_is_a_failed_receipt(server, bad):
    server.script(Say(calls=[bad]), COUNT, TRUE)
    ending = GUARD.ending(build(server).run_sync(ASK))
    assert (ending.outcome, [receipt.result.is_error for receipt in ending.receipts]) == ("done", [True, False])


def test_a_tool_that_raises_still_raises(server):
    server.script(use("count_stock", item="cogs"))
    with pytest.raises(KeyError, match="cogs"):
        build(server).run_sync(ASK)


@pytest.mark.parametrize(("approved", "outcome"), [(True, "done"), (False, "rejected")])
def test_a_run_resumes_after_an_approval(server, approved, outcome):
    entries = Entries()
    guard = ReceiptCapability(ledger=entries)
    agent = build(server, [Tool(count_stock, requires_approval=True)], guard, output_type=[str, DeferredToolRequests])
    server.script(COUNT, TRUE, TRUE, TRUE)
    paused = agent.run_sync(ASK)
    answers = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: approved})
    resumed = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    assert (guard.ending(paused).outcome, guard.ending(resumed).outcome) == (None, outcome)
    assert (entries.count("call"), entries.count("result")) == (1, 1)


def test_what_a_tool_sends_beside_its_result_is_evidence(server):
    def read_shelf() -> ToolReturn:
        """Read the label on the shelf."""
        return ToolReturn("See the label.", content=["bolts in stock: 140"])

    server.script(use("read_shelf"), TRUE)
    assert GUARD.ending(build(server, [read_shelf]).run_sync(ASK)).verdict.claims[0].status == "verified"


def test_the_providers_own_tools_are_evidence():
    parts = [NativeToolCallPart("web_search", {}, "s"), NativeToolReturnPart("web_search", "bolts: 140", "s")]
    agent = Agent(FunctionModel(lambda *_: ModelResponse([*parts, TextPart(TRUE)])), capabilities=[GUARD])
    assert GUARD.ending(agent.run_sync(ASK)).verdict.claims[0].status == "verified"


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
def test_thinking_goes_back_unchanged():
    with ScriptedProvider("anthropic") as server:
        server.script(Say(FALSE, thinking="Guess."), COUNT, TRUE)
        model = AnthropicModel(server.model_id, provider=AnthropicProvider(base_url=server.api_base, api_key="test"))
        assert Agent(model, tools=[count_stock], capabilities=[GUARD]).run_sync(ASK).output == TRUE
    block = {"type": "thinking", "thinking": "Guess.", "signature": "c2lnbmVk"}
    assert server.requests[-1]["messages"][1]["content"][0] == block


def test_an_empty_or_cut_off_reply_is_asked_for_again(server):
    server.script("", Say(calls=COUNT.calls, cut_off=True), COUNT, TRUE)
    result = build(server, guard=ReceiptCapability(load_policy({"agent": {"max_nudges": 2}}))).run_sync(ASK)
    assert (result.output, result.usage.tool_calls) == (TRUE, 1)


def test_a_value_corrupted_by_a_sub_agent_is_caught(server):
    async def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(GUARD.ending(await build(server).run(ASK)).receipts)
        return FALSE

    server.script(use("ask_clerk"), COUNT, TRUE, FALSE, TRUE)
    assert build(server, [ask_clerk]).run_sync(ASK).output == TRUE


async def clerk(messages, info):
    """Counts what it is asked to, and always reports the number of bolts."""
    await asyncio.sleep(0)
    call = ToolCallPart("count_stock", {"item": messages[0].parts[0].content}, "same")
    return ModelResponse([TextPart(TRUE) if messages[1:] else call])


def test_one_object_serves_runs_at_once_and_keeps_none_of_them():
    async def together():
        return await asyncio.gather(*map(agent.run, ["bolts", "nuts"] * 4))

    agent = Agent(FunctionModel(clerk), tools=[count_stock], capabilities=[GUARD])
    results = asyncio.run(together())
    gc.collect()
    assert [GUARD.ending(result).outcome for result in results] == ["done", "rejected"] * 4
    receipt = weakref.ref(GUARD.ending(results[0]).receipts[0])
    del results
    gc.collect()
    gc.collect()
    assert receipt() is None


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="load_policy"):
        ReceiptCapability("config.yaml")
    with pytest.raises(ValueError, match="result of a run"):
        GUARD.ending("an answer")


@pytest.mark.parametrize(
    ("output_type", "script", "output"),
    [
        (str, [Say(FALSE, COUNT.calls), TRUE], TRUE),
        (NativeOutput(Stock), [Say('{"in_stock": 977}', COUNT.calls), '{"in_stock": 140}'], Stock(in_stock=140)),
        ([str, Stock], [COUNT, Say(FALSE, [("final_result", {"in_stock": 140})])], Stock(in_stock=140)),
    ],
)
def test_run_stream_does_not_end_on_text_beside_a_call(server, output_type, script, output):
    async def stream():
        async with build(server, output_type=output_type).run_stream(ASK) as result:
            return {repr(it) async for it in result.stream_output()}, GUARD.ending(result).outcome

    server.script(*script)
    assert asyncio.run(stream()) == ({repr(output)}, "done")


ORDER = "Your order is ZX-48213."


def test_an_attached_text_file_is_on_record(server):
    server.script(ORDER)
    result = build(server).run_sync(["Which is my order?", BinaryContent(ORDER.encode(), media_type="text/plain")])
    assert GUARD.ending(result).outcome == "done"


@pytest.mark.parametrize(("kept", "outcome"), [(0, "done"), (1, "rejected")], ids=["added", "in place of others"])
def test_text_from_a_history_processor_is_on_record_unless_it_may_be_a_summary(server, kept, outcome):
    def process(messages):
        return [ModelRequest([UserPromptPart(ORDER)]), *messages[kept:]] if len(messages) > 1 else messages

    server.script(COUNT, ORDER, ORDER, ORDER)
    assert GUARD.ending(build(server).run_sync(ASK, capabilities=[ProcessHistory(process)])).outcome == outcome


def test_a_sub_agents_report_is_no_evidence_in_a_later_run(server):
    async def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(GUARD.ending(await build(server).run(ASK)).receipts)
        return FALSE

    agent = build(server, [ask_clerk])
    server.script(use("ask_clerk"), COUNT, TRUE, "Done.", FALSE, TRUE)
    history = ModelMessagesTypeAdapter.validate_json(agent.run_sync(ASK).all_messages_json())
    assert agent.run_sync("How many, then?", message_history=history).output == TRUE


def test_an_empty_reply_is_an_answer_where_the_output_may_be_none(server):
    server.script("")
    result = build(server, output_type=str | None).run_sync("Say nothing.")
    assert (result.output, GUARD.ending(result).outcome) == (None, "done")
