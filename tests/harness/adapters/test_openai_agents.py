import asyncio
import json

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    OpenAIProvider,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    RunHooks,
    Runner,
    RunState,
    ShellTool,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    UserError,
    function_tool,
    handoff,
    output_guardrail,
    tool_input_guardrail,
)
from agents.extensions.handoff_filters import remove_all_tools
from agents.run_config import ModelInputData
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseFunctionShellToolCall
from openai.types.responses.response_output_item import McpCall
from provider import Say, ScriptedProvider, use
from warehouse import COUNT, FALSE, TRUE, WITHHELD, Entries, Stock, count_stock, send_message

from harness import hand_over, load_policy
from harness.adapters.openai_agents import GuardedRunner, NoAnswer
from harness.transcripts.history import is_revision

ASK = "How many bolts are in stock?"
RUNNER = GuardedRunner()
UNTRACED = RunConfig(tracing_disabled=True)


@pytest.fixture
def server():
    with ScriptedProvider("responses") as provider:
        yield provider


def clerk(**options):
    tools = [function_tool(count_stock), function_tool(send_message)]
    return Agent(**{"name": "clerk", "model": "gpt-4o", "tools": tools} | options)


def config(server, **options):
    provider = OpenAIProvider(base_url=server.api_base, api_key="test-key", use_responses=server.route == "responses")
    return RunConfig(model_provider=provider, tracing_disabled=True, **options)


@pytest.mark.parametrize("route", ["responses", "openai"])
def test_a_session_keeps_receipts_and_no_rejected_draft(route):
    session = SQLiteSession("1")
    with ScriptedProvider(route) as server:
        server.script(FALSE, Say(calls=[("send_message", {"text": FALSE}), *COUNT.calls]), FALSE, FALSE, TRUE)
        results = [RUNNER.run_sync(clerk(), ASK, session=session, run_config=config(server)) for _ in range(2)]
    assert [RUNNER.ending(result).outcome for result in results] == ["rejected", "done"]
    assert [result.context_wrapper.usage.requests for result in results] == [3, 2]
    assert "Splendid" not in json.dumps(asyncio.run(session.get_items()))
    third = server.requests[2].get("input") or server.requests[2]["messages"]
    assert sum(is_revision(str(item.get("content") or item.get("output"))) for item in third) == 2
    session.close()


@pytest.mark.parametrize("input_filter", [None, remove_all_tools])
def test_receipts_follow_a_handoff_and_the_new_model_has_its_own_rules(server, input_filter):
    runner = GuardedRunner(load_policy({"models": [{"match": ["gpt-4.1"], "verify": {"max_revisions": 0}}]}))
    manager = Agent("manager", model="gpt-4.1")
    agent = clerk(handoffs=[handoff(manager, input_filter=input_filter)])
    steps = Say(calls=[*COUNT.calls, ("transfer_to_manager", {})])
    server.script(steps, TRUE, steps, FALSE)
    results = [runner.run_sync(agent, ASK, run_config=config(server)) for _ in range(2)]
    assert [runner.ending(result).outcome for result in results] == ["done", "rejected"]
    assert not any(receipt.result.is_error for receipt in runner.ending(results[0]).receipts)
    assert results[0].last_agent is manager


def test_structured_output_is_revised_or_withheld(server):
    agent = clerk(output_type=Stock)
    server.script(COUNT, '{"in_stock": 977}', '{"in_stock": 140}', *['{"in_stock": 977}'] * 3)
    assert RUNNER.run_sync(agent, ASK, run_config=config(server)).final_output == Stock(in_stock=140)
    with pytest.raises(NoAnswer, match=f"^{WITHHELD}$") as stopped:
        RUNNER.run_sync(agent, ASK, run_config=config(server))
    assert stopped.value.ending.outcome == "rejected"


def settings(owner):
    """The public ones: the SDK's own runner leaves a private mark on an agent."""
    return {name: repr(value) for name, value in vars(owner).items() if not name.startswith("_")}


def test_the_users_configuration_hooks_and_guardrails_work_and_are_not_changed(server):
    seen = []

    class Hooks(RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            seen.append(tool.name)

    @output_guardrail
    def trip(context, agent, output):
        seen.append(output)
        return GuardrailFunctionOutput(None, tripwire_triggered=True)

    def brief(data):
        return ModelInputData(data.model_data.input, "Be brief.")

    agent = clerk(output_guardrails=[trip])
    own = config(server, model="gpt-4.1", call_model_input_filter=brief)
    before = [settings(it) for it in (own, agent, *agent.tools)]
    server.script(COUNT, FALSE, TRUE)
    with pytest.raises(OutputGuardrailTripwireTriggered):
        RUNNER.run_sync(agent, ASK, run_config=own, hooks=Hooks())
    assert seen == ["count_stock", TRUE]
    assert {(it["model"], it["instructions"][:9]) for it in server.requests} == {("gpt-4.1", "Be brief.")}
    assert [settings(it) for it in (own, agent, *agent.tools)] == before


@pytest.mark.parametrize("model", [None, "gpt-5", "gpt-4o"])
def test_a_request_differs_from_the_sdks_own_only_in_its_instructions(server, model):
    server.script("Hello.", "Hello.")
    for runner in (Runner, RUNNER):
        runner.run_sync(clerk(model=model), "Hello.", run_config=config(server, group_id="1"))
    plain, guarded = ({**request, "instructions": None} for request in server.requests)
    assert guarded == plain


@tool_input_guardrail
def never(data):
    return ToolGuardrailFunctionOutput.reject_content("Not today.")


@pytest.mark.parametrize(
    ("call", "tool_options", "options"),
    [
        (use("count_stock", item="gears"), {}, {}),
        (use("count_stock", item="gears"), {}, {"tool_error_formatter": lambda args: "Oh dear."}),
        (COUNT, {"tool_input_guardrails": [never]}, {}),
        (use("missing"), {}, {"tool_not_found_behavior": "return_error_to_model"}),
    ],
)
def test_a_call_that_raised_or_never_ran_is_a_failed_receipt(server, call, tool_options, options):
    server.script(call, "I could not count them: the lookup failed.")
    agent = clerk(tools=[function_tool(count_stock, **tool_options)])
    ending = RUNNER.ending(RUNNER.run_sync(agent, ASK, run_config=config(server, **options)))
    assert (ending.outcome, [receipt.result.is_error for receipt in ending.receipts]) == ("blocked", [True])


@pytest.mark.parametrize(("decide", "outcome"), [(RunState.approve, "done"), (RunState.reject, "rejected")])
def test_a_saved_run_resumes_after_an_approval(server, decide, outcome):
    async def both():
        paused = await runner.run(agent, ASK, run_config=config(server))
        state = await RunState.from_string(agent, paused.to_state().to_string())
        decide(state, state.get_interruptions()[0])
        return paused, await runner.run(agent, state, run_config=config(server))

    entries = Entries()
    runner, agent = GuardedRunner(ledger=entries), clerk(tools=[function_tool(count_stock, needs_approval=True)])
    server.script(COUNT, TRUE, TRUE, TRUE)
    assert [runner.ending(result).outcome for result in asyncio.run(both())] == [None, outcome]
    assert (entries.count("call"), entries.count("result")) == (1, 1)


def test_reasoning_goes_back_unchanged(server):
    server.script(Say(FALSE, thinking="Guess."), Say(calls=COUNT.calls, thinking="Count."), TRUE)
    RUNNER.run_sync(clerk(), ASK, run_config=config(server))
    sent = server.requests[-1]["input"]
    assert [item.get("role") or item["type"] for item in sent][1:5] == ["reasoning", "assistant", "user", "reasoning"]
    assert (sent[1]["encrypted_content"], sent[1]["summary"][0]["text"]) == ("c2lnbmVk", "Guess.")


def test_a_value_corrupted_by_a_sub_agent_is_caught(server):
    @function_tool
    async def ask_clerk() -> str:
        """Ask the clerk."""
        hand_over(RUNNER.ending(await RUNNER.run(clerk(), ASK, run_config=config(server))).receipts)
        return FALSE

    server.script(use("ask_clerk"), COUNT, TRUE, FALSE, TRUE)
    assert RUNNER.run_sync(clerk(tools=[ask_clerk]), ASK, run_config=config(server)).final_output == TRUE


def scripted(*steps):
    return ScriptedModel([[assistant_message(step) if isinstance(step, str) else step] for step in steps])


def test_an_agent_used_as_a_tool_keeps_its_own_model_and_hands_over_its_receipts():
    inner = clerk(model=scripted(function_call("count_stock", {"item": "bolts"}, call_id="2"), FALSE))
    model = scripted(function_call("ask_clerk", {"input": ASK}, call_id="1"), FALSE, TRUE)
    agent = Agent("manager", model=model, tools=[inner.as_tool("ask_clerk", "Ask the clerk.")])
    ending = RUNNER.ending(RUNNER.run_sync(agent, ASK, run_config=UNTRACED))
    assert (ending.text, [receipt.call.name for receipt in ending.receipts]) == (TRUE, ["count_stock", "ask_clerk"])


def test_a_sub_agents_report_is_no_evidence_in_a_later_run():
    model = scripted(function_call("ask_clerk", {"input": ASK}, call_id="1"), "Done.", FALSE, FALSE, FALSE)
    agent = Agent("manager", model=model, tools=[clerk(model=scripted(FALSE)).as_tool("ask_clerk", "Ask the clerk.")])
    history = [*RUNNER.run_sync(agent, ASK, run_config=UNTRACED).to_input_list(), {"role": "user", "content": ASK}]
    assert GuardedRunner().run_sync(agent, history, run_config=UNTRACED).final_output == WITHHELD


def test_shell_and_hosted_tools_leave_receipts():
    action = {"commands": ["pytest"]}
    shell = ResponseFunctionShellToolCall(id="s", call_id="s", type="shell_call", status="completed", action=action)
    hosted = McpCall(id="m", type="mcp_call", name="stock", server_label="shop", arguments="{}", output="bolts: 140")
    answer = f"12 tests passed. {TRUE}"
    model = ScriptedModel([[shell], [hosted, assistant_message(answer)]])
    agent = Agent("clerk", model=model, tools=[ShellTool(executor=lambda request: "12 passed in 0.31s")])
    assert RUNNER.run_sync(agent, ASK, run_config={"tracing_disabled": True}).final_output == answer


def test_a_tool_that_ends_the_run_leaves_a_receipt_and_no_outcome(server):
    server.script(COUNT)
    result = RUNNER.run_sync(clerk(tool_use_behavior="stop_on_first_tool"), ASK, run_config=config(server))
    assert (RUNNER.ending(result).outcome, len(RUNNER.ending(result).receipts)) == (None, 1)


def test_one_object_serves_runs_at_once():
    def agent(item):
        return clerk(model=scripted(function_call("count_stock", {"item": item}, call_id="same"), TRUE, TRUE, TRUE))

    async def together():
        return await asyncio.gather(*(RUNNER.run(agent(it), ASK, run_config=UNTRACED) for it in ["bolts", "nuts"] * 4))

    assert [RUNNER.ending(result).outcome for result in asyncio.run(together())] == ["done", "rejected"] * 4


def test_bad_input_is_named(server):
    with pytest.raises(TypeError, match="load_policy"):
        GuardedRunner("config.yaml")
    with pytest.raises(ValueError, match="result of a GuardedRunner"):
        RUNNER.ending("an answer")
    with pytest.raises(UserError, match="pass a session"):
        RUNNER.run_sync(clerk(), ASK, previous_response_id="reply_1", run_config=config(server))


@pytest.mark.parametrize("role", ["system", "user"])
def test_text_that_a_filter_adds_after_a_result_is_on_record(server, role):
    order = "Your order is ZX-48213."

    def add_passage(data):
        items = data.model_data.input
        return ModelInputData([*items, {"role": role, "content": order}] if items[1:] else items, None)

    server.script(COUNT, order)
    result = RUNNER.run_sync(clerk(), ASK, run_config=config(server, call_model_input_filter=add_passage))
    assert (result.final_output, RUNNER.ending(result).outcome) == (order, "done")


def test_shadow_watches_a_streamed_run_across_a_hand_over_and_a_handoff():
    runner = GuardedRunner(load_policy(profile="shadow"))

    @function_tool
    async def ask_clerk() -> str:
        """Ask the clerk."""
        inner = clerk(model=scripted(function_call("count_stock", {"item": "bolts"}, call_id="3"), TRUE))
        hand_over(runner.ending(await runner.run(inner, ASK, run_config=UNTRACED)).receipts)
        return FALSE

    async def stream():
        result = runner.run_streamed(agent, ASK, run_config=UNTRACED)
        async for _ in result.stream_events():
            pass
        return result

    steps = [function_call(name, {}, call_id=name) for name in ("ask_clerk", "transfer_to_manager")]
    agent = clerk(model=scripted(*steps), tools=[ask_clerk], handoffs=[Agent("manager", model=scripted(FALSE))])
    ending = runner.ending(asyncio.run(stream()))
    assert (ending.text, [decision.code for decision in ending.would]) == (FALSE, ["unverified_claims"])
    assert [receipt.call.name for receipt in ending.receipts] == ["count_stock", "ask_clerk", "transfer_to_manager"]
