"""What providers really send, through each host's real SDK: half replies, refusals, pauses, hosted tools and JSON."""

import asyncio
import json
from contextlib import ExitStack

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from loops import CLIENTS, loop_on
from openai.types.responses import ResponseInputItem
from provider import Say, ScriptedProvider, use
from pydantic import BaseModel, TypeAdapter
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from warehouse import COUNT, FALSE, TRUE, WITHHELD, Stock, count_stock

from harness import Harness, NoAnswer, load_policy, run
from harness.adapters.langchain import ReceiptMiddleware
from harness.adapters.openai_agents import GuardedRunner
from harness.adapters.pydantic_ai import ReceiptCapability
from harness.models import LiteLLMModel

ASK, HALF, WHOLE = "How is the stock?", "The stock is looking", "All is well."
ASKED = [{"role": "user", "content": ASK}]
SCHEMAS = [{"name": "count_stock", "parameters": {"type": "object", "properties": {}}}]


@pytest.fixture
def serve(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "test-key")
    with ExitStack() as stack:

        def start(route, *script):
            server = stack.enter_context(ScriptedProvider(route))
            server.script(*script)
            return server

        yield start


def wrapped(server, policy=None, task=ASK, stream=False):
    h = Harness(policy)
    loop = loop_on(server.route, server, h.wrap, SCHEMAS, lambda _, it: json.dumps(count_stock(**it)), stream=stream)
    return asyncio.run(loop.ask(task)), h


def streamed(server, policy=None, task=ASK):
    return wrapped(server, policy, task, stream=True)


def built_in(server, policy=None, task=ASK):
    result = run(task, model=LiteLLMModel(server.model, api_base=server.api_base), tools=[count_stock], policy=policy)
    return result.text, result


def on_langchain(server, policy=None, task=ASK, output=None, tools=()):
    guard, is_responses = ReceiptMiddleware(policy), server.route == "responses"
    model = ChatOpenAI(model="gpt-4o", base_url=server.api_base, use_responses_api=is_responses)
    agent = create_agent(model, [count_stock, *tools], middleware=[guard], response_format=output)
    state = agent.invoke({"messages": task})
    assert "```receipts" not in repr(state["messages"])
    return state["structured_response"] if output else state["messages"][-1].text, guard.ending(state)


def on_pydantic_ai(server, policy=None, task=ASK, output=str, tools=()):
    if server.route == "anthropic":
        model = AnthropicModel("claude-sonnet-4-6", provider=AnthropicProvider(base_url=server.api_base))
    else:
        kind = OpenAIResponsesModel if server.route == "responses" else OpenAIChatModel
        model = kind("gpt-4o", provider=OpenAIProvider(base_url=server.api_base))
    guard = ReceiptCapability(policy)
    capabilities = [*map(NativeTool, tools), guard]
    result = pydantic_ai.Agent(model, tools=[count_stock], capabilities=capabilities, output_type=output).run_sync(task)
    assert b"```receipts" not in result.all_messages_json()
    return result.output, guard.ending(result)


def on_agents(server, policy=None, task=ASK, output=None, tools=(), **options):
    provider = agents.OpenAIProvider(base_url=server.api_base, use_responses=server.route == "responses")
    tools = [agents.function_tool(count_stock), *tools]
    agent, runner = agents.Agent("clerk", model="gpt-4o", tools=tools, output_type=output), GuardedRunner(policy)
    config = agents.RunConfig(model_provider=provider, tracing_disabled=True)
    result = runner.run_sync(agent, task, run_config=config, **options)
    assert "```receipts" not in repr(result.to_input_list())
    return result.final_output, runner.ending(result)


def client_of(server):
    if server.route == "anthropic":
        return anthropic.Anthropic(base_url=server.api_base).messages
    client = openai.OpenAI(base_url=server.api_base)
    return client.responses if server.route == "responses" else client.chat.completions


def request_to(server, history=ASKED, **options):
    if server.route == "responses":
        return {"model": "gpt-4o", "input": history, **options}
    return {"model": "gpt-4o", "messages": history, "max_tokens": 99, **options}


def name_of(value):
    return getattr(value, "__name__", None)


@pytest.mark.parametrize(
    ("host", "route", "reason"),
    [
        *((wrapped, "anthropic", reason) for reason in ("schema_enforcement_failed", "server_timeout")),
        *((wrapped, "responses", reason) for reason in ("max_messages", "reasoning_deadline_exceeded", "failed")),
        (wrapped, "openai", "error"),
        (streamed, "openai", ""),
        (streamed, "responses", "failed"),
        (streamed, "anthropic", "a_reason_of_next_year"),
        *((built_in, "openai", reason) for reason in ("insufficient_system_resource", "MALFORMED_FUNCTION_CALL")),
        *((built_in, "anthropic", reason) for reason in ("model_context_window_exceeded", "server_timeout")),
        (on_langchain, "openai", "error"),
        (on_langchain, "responses", "max_messages"),
        (on_pydantic_ai, "anthropic", "schema_enforcement_failed"),
        (on_pydantic_ai, "anthropic", "server_timeout"),
        (on_agents, "responses", "max_output_tokens"),
        (on_agents, "openai", "length"),
    ],
    ids=name_of,
)
def test_half_a_reply_is_asked_for_again(serve, host, route, reason):
    server = serve(route, Say(HALF, reason=reason), WHOLE)
    text, ending = host(server)
    assert (text, ending.outcome) == (WHOLE, "done")
    assert "cut off" in json.dumps(server.requests[1])


@pytest.mark.parametrize("host", [built_in, wrapped, on_pydantic_ai], ids=name_of)
def test_the_calls_of_a_reply_that_broke_its_schema_do_not_run(serve, host):
    _, ending = host(serve("anthropic", Say(calls=COUNT.calls, reason="schema_enforcement_failed"), WHOLE))
    assert (ending.outcome, ending.receipts) == ("done", ())


class Replies(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def on_replies(*replies):
    guard = ReceiptMiddleware()
    state = create_agent(Replies(messages=iter(replies)), [count_stock], middleware=[guard]).invoke({"messages": ASK})
    return state["messages"][-1], guard.ending(state)


@pytest.mark.parametrize(
    ("metadata", "text"),
    [
        ({"finish_reason": "SAFETY"}, WITHHELD),
        ({"finish_reason": "RECITATION"}, WITHHELD),
        ({"stopReason": "guardrail_intervened"}, WITHHELD),
        ({"stop_reason": "refusal"}, WITHHELD),
        ({"done_reason": "length"}, WHOLE),
        ({"finish_reason": "STOP"}, HALF),
    ],
)
def test_langchain_reads_each_providers_reason(metadata, text):
    assert on_replies(AIMessage(HALF, response_metadata=metadata), WHOLE)[0].text == text


NO = "I can't help with that."
REFUSALS = {
    "anthropic": Say(reason="refusal"),
    "openai": Say(fields={"refusal": NO}),
    "responses": Say(NO, fields={"content": [{"type": "refusal", "refusal": NO}]}),
}


@pytest.mark.parametrize("route", REFUSALS)
def test_a_refusal_reaches_the_caller_of_wrap_as_it_came(serve, route):
    server, h = serve(route, *[REFUSALS[route]] * 2), Harness()
    create = client_of(server).create
    guarded, plain = (function(**request_to(server)).model_dump_json() for function in (h.wrap(create), create))
    assert guarded == plain.replace("reply_2", "reply_1")
    assert (h.outcome, h.ending.code) == ("halted", "refused")


def test_the_words_and_calls_before_a_refusal_are_not_delivered(serve):
    server = serve("anthropic", Say(FALSE, COUNT.calls, reason="refusal"))
    reply = Harness().wrap(client_of(server).create)(**request_to(server))
    assert (reply.stop_reason, [block.text for block in reply.content]) == ("refusal", [WITHHELD])


@pytest.mark.parametrize(
    ("host", "route"),
    [
        (built_in, "anthropic"),
        (built_in, "openai"),
        (on_langchain, "openai"),
        (on_langchain, "responses"),
        (on_pydantic_ai, "anthropic"),
        (on_pydantic_ai, "openai"),
        (on_agents, "responses"),
        (on_agents, "openai"),
    ],
    ids=name_of,
)
def test_a_refusal_is_not_asked_again_and_is_reported_as_one(serve, host, route):
    server = serve(route, REFUSALS[route])
    text, ending = host(server)
    assert (text, ending.outcome, ending.code, len(server.requests)) == (WITHHELD, "halted", "refused", 1)


def test_the_agents_sdks_own_handler_still_gets_a_refusal(serve):
    handlers = {"model_refusal": lambda data: data.error.refusal.upper()}
    assert on_agents(serve("responses", REFUSALS["responses"]), error_handlers=handlers)[0] == NO.upper()


CITY, INVENTED = "Our city has 6,318,000 people.", "Our city has 7,451,000 people."
PAGE = {"url": "https://example.org/city", "title": "The city"}
SEARCH = [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "population"}},
    {
        "type": "web_search_tool_result",
        "tool_use_id": "srvtoolu_1",
        "content": [{"type": "web_search_result", "encrypted_content": "EqgfCioIARgB", **PAGE}],
    },
]
PASSAGE = {"type": "web_search_result_location", "encrypted_index": "Eo8B", "cited_text": "6,318,000 people", **PAGE}
LINK = {"start_index": 0, "end_index": len(CITY), **PAGE}
SEARCH_CALL = {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "population"}}
CITED = {
    "anthropic": Say(CITY, before=SEARCH, fields={"citations": [PASSAGE]}),
    "responses": Say(CITY, before=[SEARCH_CALL], annotations=[{"type": "url_citation", **LINK}]),
    "openai": Say(CITY, annotations=[{"type": "url_citation", "url_citation": LINK}]),
}


@pytest.mark.parametrize(
    ("host", "route"),
    [
        *((host, route) for host in (wrapped, streamed) for route in CITED),
        (built_in, "anthropic"),
        (on_langchain, "responses"),
        (on_pydantic_ai, "anthropic"),
        (on_agents, "responses"),
    ],
    ids=name_of,
)
def test_a_figure_that_a_hosted_search_cites_is_delivered(serve, host, route):
    text, ending = host(serve(route, CITED[route]), load_policy({"verify": {"general_knowledge": "reject"}}))
    assert (text, ending.outcome) == (CITY, "done")


def test_pydantic_ai_is_asked_for_openais_citations(serve):
    policy = load_policy({"verify": {"general_knowledge": "reject"}})
    assert (
        on_pydantic_ai(serve("responses", CITED["responses"]), policy, tools=[pydantic_ai.WebSearchTool()])[0] == CITY
    )


def test_a_figure_that_the_cited_passage_does_not_hold_is_sent_back(serve):
    server = serve("anthropic", Say(INVENTED, before=SEARCH, fields={"citations": [PASSAGE]}), CITY)
    assert wrapped(server, load_policy({"verify": {"general_knowledge": "reject"}}))[0] == CITY


def test_a_search_that_litellm_lists_as_a_call_is_not_run_and_its_answer_is_judged(serve):
    call = {"id": "srvtoolu_1", "type": "function", "function": {"name": "web_search", "arguments": "{}"}}
    for host in (built_in, wrapped):
        text, ending = host(serve("openai", COUNT, Say(FALSE, fields={"tool_calls": [call]}), TRUE))
        assert (text, [receipt.call.name for receipt in ending.receipts]) == (TRUE, ["count_stock"])


def test_the_output_of_a_hosted_interpreter_is_asked_for_and_is_evidence(serve):
    outputs = [{"type": "logs", "logs": "bolts in stock: 140"}]
    ran = {"type": "code_interpreter_call", "status": "completed", "container_id": "c", "code": "f()"}
    server = serve("responses", *[Say(FALSE, before=[{**ran, "outputs": outputs}]), TRUE] * 4)
    tool = {"type": "code_interpreter", "container": {"type": "auto"}}
    request = request_to(server, tools=[tool], include=["reasoning.encrypted_content"])
    assert Harness().wrap(client_of(server).create)(**request).output_text == TRUE
    assert on_agents(server, tools=[agents.CodeInterpreterTool(tool)])[0] == TRUE
    assert server.requests[0]["include"] == ["reasoning.encrypted_content", "code_interpreter_call.outputs"]
    assert on_langchain(server, tools=[tool])[0] == TRUE
    assert on_pydantic_ai(server, tools=[pydantic_ai.CodeExecutionTool()])[0] == TRUE
    assert all("code_interpreter_call.outputs" in request["include"] for request in server.requests)


@pytest.mark.parametrize(
    "items",
    [
        [
            {"type": "program", "call_id": "p", "code": "1", "fingerprint": "f"},
            {"type": "program_output", "call_id": "p", "result": "1", "status": "completed"},
        ],
        [{"type": "configuration_update"}],
        [{"type": "reasoning_deadline"}],
        [{"type": "current_time_reminder", "current_time": "2031-03-04T05:06:07Z"}],
    ],
    ids=lambda items: items[0]["type"],
)
def test_every_kind_of_responses_item_passes_both_ways(serve, items):
    server, h = serve("responses", Say(WHOLE, before=items), "Bye."), Harness()
    create = h.wrap(client_of(server).create)
    history = [{"id": "msg_stored"}, *ASKED]
    history += [*create(**request_to(server, history)).output, {"role": "user", "content": "Thanks."}]
    assert (create(**request_to(server, history)).output_text, h.outcome) == ("Bye.", "done")


SEARCH_FOR_TOOLS = {"type": "tool_search_call", "call_id": "t", "execution": "client", "arguments": {}}


@pytest.mark.parametrize(
    ("route", "reply"),
    [
        ("anthropic", Say(before=SEARCH, reason="pause_turn")),
        ("anthropic", Say(HALF, before=SEARCH[:1], reason="pause_turn")),
        ("anthropic", Say(before=[{"type": "compaction", "content": "So far."}], reason="compaction")),
        ("responses", Say(before=[SEARCH_FOR_TOOLS])),
        ("responses", Say(before=[{"type": "compaction", "encrypted_content": "c2ln"}])),
    ],
)
def test_a_reply_that_is_to_be_continued_reaches_the_caller_of_wrap_and_ends_nothing(serve, route, reply):
    server, h = serve(route, reply, WHOLE), Harness()
    create = h.wrap(client_of(server).create)
    paused = create(**request_to(server))
    assert (h.outcome, len(server.requests)) == (None, 1)
    said = paused.output if route == "responses" else [{"role": "assistant", "content": paused.content}]
    create(**request_to(server, [*ASKED, *said]))
    assert (h.text, h.outcome, h.record.turn) == (WHOLE, "done", 1)


@pytest.mark.parametrize("host", [built_in, on_pydantic_ai], ids=name_of)
def test_a_paused_reply_goes_back_to_the_provider(serve, host):
    server = serve("anthropic", Say(before=SEARCH, reason="pause_turn"), WHOLE)
    assert host(server)[0] == WHOLE
    last = server.requests[1]["messages"][-1]
    assert (last["role"], last["content"][-1]["content"][0]["encrypted_content"]) == ("assistant", "EqgfCioIARgB")


def test_the_text_of_a_paused_reply_is_judged_with_its_end(serve):
    server = serve("anthropic", COUNT, Say(f"{FALSE} ", reason="pause_turn"), WHOLE, TRUE)
    assert on_pydantic_ai(server)[0] == TRUE
    count = AIMessage("", tool_calls=[{"id": "1", "name": "count_stock", "args": {"item": "bolts"}}])
    paused = [AIMessage(f"{text} ", response_metadata={"stop_reason": "pause_turn"}) for text in (FALSE, TRUE)]
    assert on_replies(count, paused[0], WHOLE, paused[1], WHOLE)[0].text == f"{TRUE} {WHOLE}"


@pytest.mark.parametrize("host", [wrapped, on_langchain], ids=name_of)
def test_a_picture_without_words_is_an_answer(serve, host):
    drawing = {"type": "image_generation_call", "status": "completed", "result": "aGk=", "output_format": "png"}
    text, ending = host(serve("responses", Say(before=[drawing])))
    assert (text, ending.outcome) == ("", "done")


def test_a_spoken_reply_is_judged_by_its_transcript(serve):
    spoken = [Say(fields={"audio": {"id": "a", "data": "", "expires_at": 1, "transcript": it}}) for it in (FALSE, TRUE)]
    _, h = wrapped(serve("openai", COUNT, *spoken))
    assert (h.text, h.outcome) == (TRUE, "done")


@pytest.mark.parametrize(
    "call",
    [
        {"type": "shell_call", "action": {"commands": ["ls"]}},
        {"type": "local_shell_call", "action": {"type": "exec", "command": ["ls"], "env": {}}},
        {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "a.txt"}},
        {"type": "computer_call", "action": {"type": "screenshot"}, "pending_safety_checks": []},
        {"type": "custom_tool_call", "name": "grep", "input": "bolts"},
    ],
    ids=lambda call: call["type"],
)
def test_a_call_that_did_not_run_is_answered_in_its_own_shape(serve, call):
    server = serve("responses", Say(before=[{**call, "call_id": "c1", "status": "completed"}]), WHOLE)
    create = Harness(load_policy({"agent": {"max_turns": 1}})).wrap(client_of(server).create)
    halted = create(**request_to(server))
    create(**request_to(server, [{"role": "user", "content": "Never mind."}], previous_response_id=halted.id))
    told = server.requests[1]["input"][:-1]
    assert TypeAdapter(list[ResponseInputItem]).validate_python(told)[0].type == f"{call['type']}_output"
    assert "was not run" in json.dumps(told)


@pytest.mark.parametrize("host", [wrapped, on_agents], ids=name_of)
def test_a_draft_goes_back_with_its_phase(serve, host):
    server = serve("responses", COUNT, Say(FALSE, fields={"phase": "final_answer"}), TRUE)
    assert host(server)[0] == TRUE
    assert server.requests[2]["input"][-2]["phase"] == "final_answer"


@pytest.mark.parametrize(
    ("route", "tool"),
    [
        ("responses", {"type": "namespace", "name": "shop", "tools": [{"type": "function", "name": "terminal"}]}),
        ("openai", {"type": "custom", "custom": {"name": "terminal"}}),
    ],
)
def test_a_tool_is_known_by_its_own_name(serve, route, tool):
    server, h = serve(route, WHOLE), Harness()
    h.wrap(client_of(server).create)(**request_to(server, tools=[tool]))
    assert h.tools == ["terminal"]


def test_claudes_history_is_cached_and_not_only_its_system_prompt(serve):
    server = serve("anthropic", COUNT, TRUE)
    built_in(server)
    last = server.requests[1]
    assert "cache_control" in json.dumps(last["system"])
    assert ["cache_control" in json.dumps(message) for message in last["messages"]] == [False, False, True]


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100_000, "prompt_tokens_details": {"cached_tokens": 100_000}},
        {"input_tokens": 100_000, "input_tokens_details": {"cached_tokens": 100_000}},
        {"input_tokens": 100_000, "input_token_details": {"cache_read": 100_000}},
        {"input_tokens": 0, "cache_read_input_tokens": 100_000},
    ],
)
@pytest.mark.parametrize(("price", "cost"), [({}, "$0.0300"), ({"cached_input_price": 1.5}, "$0.1500")])
def test_cached_input_costs_less(usage, price, cost):
    h = Harness(load_policy({"agent": {"max_cost": 0.01, "input_price": 3, "output_price": 15, **price}}))
    assert cost in h.on_reply("", usage=usage).report


def test_a_chat_profile_with_a_limit_on_tokens_survives_a_stream_without_counts(serve):
    policy = load_policy({"profiles": {"chat": {"agent": {"max_tokens": 5000}}}}, "chat")
    with pytest.warns(RuntimeWarning, match="no token counts"):
        assert streamed(serve("openai", COUNT, TRUE), policy)[0] == TRUE


def history_with_count(route):
    result = json.dumps(count_stock("bolts"))
    if route == "responses":
        call = {"type": "function_call", "call_id": "c", "name": "count_stock", "arguments": '{"item": "bolts"}'}
        return [call, {"type": "function_call_output", "call_id": "c", "output": result}]
    call = {"type": "tool_use", "id": "c", "name": "count_stock", "input": {"item": "bolts"}}
    told = {"type": "tool_result", "tool_use_id": "c", "content": result}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [told]}]


def parsed(server, policy=None, task=ASK, output=Stock):
    h, name = Harness(policy), {"openai": "response_format", "responses": "text_format"}.get(server.route)
    history = [{"role": "user", "content": task}, *history_with_count(server.route)]
    reply = h.wrap(client_of(server).parse)(**request_to(server, history, **{name or "output_format": output}))
    assert "```receipts" not in reply.model_dump_json(warnings=False)
    if server.route == "openai":
        return reply.choices[0].message.parsed, h
    return (reply.output_parsed if server.route == "responses" else reply.parsed_output), h


JSON_MODES = {
    "openai": {"response_format": {"type": "json_object"}},
    "responses": {"text": {"format": {"type": "json_object"}}},
    "anthropic": {"output_config": {"format": {"type": "json_schema", "schema": Stock.model_json_schema()}}},
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("route", JSON_MODES)
def test_withheld_json_is_the_apis_own_refusal(serve, route, stream):
    server, h = serve(route, COUNT, *['{"in_stock": 977}'] * 3), Harness()
    loop = loop_on(route, server, h.wrap, SCHEMAS, lambda _, it: json.dumps(count_stock(**it)), stream=stream)
    loop.options |= JSON_MODES[route]
    assert (asyncio.run(loop.ask(ASK)), loop.streamed, h.outcome) == ("", "", "rejected")
    match loop.replies[-1].model_dump(warnings=False):
        case (
            {"choices": [{"message": {"refusal": words}}]}
            | {"output": [{"content": [{"refusal": words}]}]}
            | {"stop_reason": "refusal", "stop_details": {"explanation": words}}
        ):
            assert words == WITHHELD
        case other:
            pytest.fail(f"no refusal: {other}")


@pytest.mark.parametrize("route", JSON_MODES)
def test_parse_gives_the_revised_object_or_none(serve, route):
    server = serve(route, '{"in_stock": 977}', '{"in_stock": 140}', *['{"in_stock": 977}'] * 3)
    assert [parsed(server)[0] for _ in range(2)] == [Stock(in_stock=140), None]


def test_no_answer_shows_a_customer_nothing_of_the_report(serve):
    with pytest.raises(NoAnswer) as stopped:
        on_agents(serve("responses", COUNT, *['{"in_stock": 977}'] * 3), output=Stock)
    assert "140" in stopped.value.ending.report
    assert "count_stock" not in f"{stopped.value} {stopped.value.ending.text}"


class Quote(BaseModel):
    shipping_cost: float
    note: str


SHIPPING = "A bolt weighs 8 g and the crate 517 g. At 7 cents a gram, what does our stock of bolts cost to ship?"
QUOTE = {"shipping_cost": 114.59, "note": "By road."}
LINE = {"claim": "114.59", "quotes": ["140"], "formula": "(140 * 8 + 517) * 7 / 100"}
BLOCK = f"```receipts\n{json.dumps(LINE)}\n```"
NOTED = {**QUOTE, "note": f"By road.\n{BLOCK}"}
IN_TEXT = {"alone": BLOCK, "after": f"{json.dumps(QUOTE)}\n{BLOCK}", "within": json.dumps(NOTED)}


@pytest.mark.parametrize("place", IN_TEXT)
@pytest.mark.parametrize(
    ("host", "route", "output"),
    [
        *((parsed, route, Quote) for route in JSON_MODES),
        (on_langchain, "openai", ProviderStrategy(Quote)),
        (on_pydantic_ai, "openai", pydantic_ai.NativeOutput(Quote)),
        (on_agents, "responses", Quote),
    ],
    ids=name_of,
)
def test_json_in_text_can_be_cited(serve, host, route, output, place):
    server = serve(route, *([] if host is parsed else [COUNT]), json.dumps(QUOTE), IN_TEXT[place])
    answer, ending = host(server, None, SHIPPING, output)
    assert (answer, [claim.status for claim in ending.verdict.claims]) == (Quote(**QUOTE), ["cited"])


@pytest.mark.parametrize("place", ["alone", "beside", "within"])
@pytest.mark.parametrize(
    ("host", "output", "tool"),
    [(on_langchain, ToolStrategy(Quote), "Quote"), (on_pydantic_ai, Quote, "final_result")],
    ids=name_of,
)
def test_json_in_a_call_can_be_cited(serve, host, output, tool, place):
    draft = use(tool, **QUOTE)
    cited = {"alone": BLOCK, "beside": Say(BLOCK, draft.calls), "within": use(tool, **NOTED)}[place]
    answer, ending = host(serve("openai", COUNT, draft, cited), None, SHIPPING, output)
    assert (answer, [claim.status for claim in ending.verdict.claims]) == (Quote(**QUOTE), ["cited"])


@pytest.mark.parametrize(
    ("host", "route"),
    [
        *((streamed, route) for route in JSON_MODES),
        (on_langchain, "responses"),
        (on_pydantic_ai, "anthropic"),
        (on_agents, "responses"),
    ],
    ids=name_of,
)
def test_a_reviewer_named_same_is_the_hosts_own_model_without_its_conversation(serve, host, route):
    server = serve(route, COUNT, TRUE, '{"disputed": [], "cleared": []}')
    text, ending = host(server, load_policy({"verify": {"reviewer": {"model": "same"}}}))
    assert (text, ending.outcome) == (TRUE, "done")
    review = server.requests[2]
    assert "disputed" in json.dumps(review)
    assert not review.get("tools")


@pytest.mark.parametrize("route", ["openai", "anthropic"])
def test_wrap_sees_through_a_reason_that_litellm_calls_stop(serve, route):
    server, h = serve(route, Say(HALF, reason="server_timeout"), WHOLE), Harness()
    reply = h.wrap(CLIENTS["litellm"][2](server))(model=server.model, messages=ASKED)
    assert reply.choices[0].message.content == WHOLE
