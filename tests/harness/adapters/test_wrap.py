"""`Harness.wrap` beyond the conformance suite: on the real clients, then on a plain function."""

import asyncio
import json
import random
from copy import deepcopy
from types import SimpleNamespace
from unittest.mock import Mock

import anthropic
import openai
import pytest
from loops import CLIENTS, ChatLoop, loop_on
from provider import Fail, Say, ScriptedProvider, use
from warehouse import WITHHELD

from harness import Harness, TranscriptError, load_policy
from harness.transcripts.history import is_loop_warning

UNATTENDED = load_policy(profile="unattended")
STRICT = load_policy({"tool_loop_guardrails": {"hard_stop_enabled": True, "hard_stop_after": {"same_tool_failure": 2}}})
RESULTS = {"run_tests": "12 passed in 0.31s", "fetch": '{"error": "connection refused"}', "send_message": "sent"}
SCHEMAS = [{"name": name, "parameters": {"type": "object", "properties": {}}} for name in RESULTS]
TOOLS = [{"type": "function", "function": schema} for schema in SCHEMAS]
TASK, TRUE, FALSE, PROMISE = "Run the tests.", "12 tests passed.", "47 tests passed.", "I'll run the tests now."
FAILED = "I could not fetch the report: the request failed."
RUN_TESTS, FETCH = use("run_tests"), use("fetch", url="sales")
LIE = ("send_message", {"text": FALSE})


@pytest.fixture(params=["openai", "responses", "responses-stored-async", "anthropic-async", "litellm"])
def client(request):
    return request.param


@pytest.fixture
def chat(client):
    """Sets up a guarded loop. What comes back has `h`, `loop`, `ask`, the tools that `ran` and the `requests`."""
    with ScriptedProvider(CLIENTS[client][0]) as provider, asyncio.Runner() as runner:

        def start(*script, policy=UNATTENDED, **options):
            provider.script(*script)
            h, ran = Harness(policy), []
            loop = loop_on(
                client, provider, h.wrap, SCHEMAS, lambda name, _: ran.append(name) or RESULTS[name], **options
            )

            def ask(task=None):
                return runner.run(loop.ask(task))

            return SimpleNamespace(h=h, loop=loop, ask=ask, ran=ran, requests=provider.requests)

        yield start


def history(request):
    return request.get("messages") or request["input"]


@pytest.mark.parametrize("stream", [False, True])
def test_each_request_extends_the_last_and_the_callers_history_holds_nothing_of_ours(chat, client, stream):
    script = [PROMISE, FETCH, FETCH, Say(calls=[LIE, ("run_tests", {})], thinking="Hmm."), FALSE, TRUE, "Bye."]
    it = chat(*script, stream=stream, system="Be brief.")
    assert (it.ask(TASK), it.ask("Thanks.")) == (TRUE, "Bye.")
    assert it.ran == ["fetch", "fetch", "run_tests"]
    assert "receipt-harness" not in str(it.loop.history)
    assert FALSE not in str(it.loop.history) + it.loop.streamed
    assert len({json.dumps([request.get("system"), request.get("instructions")]) for request in it.requests}) == 1
    if "stored" not in client:
        assert json.dumps(it.requests[-1]).count("Loop guard:") == 1
        for earlier, later in zip(it.requests, it.requests[1:], strict=False):
            assert history(later)[: len(history(earlier))] == history(earlier)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "calls", [[LIE], [LIE, ("run_tests", {})], [("run_tests", {}), LIE]], ids=["all", "first", "last"]
)
def test_a_refused_call_goes_back_with_its_reasoning_and_its_refusal(chat, client, calls, stream):
    it = chat(Say(calls=calls, thinking="Let me think about this."), RUN_TESTS, TRUE, stream=stream)
    assert it.ask(TASK) == TRUE
    assert it.ran == [name for name, _ in calls if name != "send_message"] + ["run_tests"]
    sent = json.dumps(history(it.requests[1]))
    assert sent.count("Not delivered:") == 1
    if "stored" not in client:
        assert '"Let me think about this."' in sent
        assert client == "openai" or "c2lnbmVk" in sent
        assert sorted(dict(calls), key=sent.index) == list(dict(calls))


@pytest.mark.parametrize("stream", [False, True])
def test_a_halt_on_a_result_costs_no_request_and_the_chat_goes_on(chat, stream):
    it = chat(FETCH, use("fetch", url="other"), RUN_TESTS, TRUE, policy=STRICT, stream=stream)
    assert it.ask("Fetch the report.") == WITHHELD
    assert "fetch failed 2 times" in it.h.report
    assert (it.h.outcome, len(it.requests)) == ("halted", 2)
    assert (it.ask(TASK), it.h.outcome) == (TRUE, "done")


def test_a_halt_in_a_batch_runs_none_of_it_and_the_chat_goes_on(chat):
    it = chat(*[FETCH] * 5, Say(calls=[("run_tests", {}), *FETCH.calls]), "Bye.")
    assert "failed 5 times" in it.ask("Fetch the report.")
    assert (it.h.outcome, it.ran) == ("halted", ["fetch"] * 5)
    assert (it.ask("Never mind."), it.h.outcome) == ("Bye.", "done")


def test_a_providers_error_passes_through_and_the_retry_counts_nothing_twice(chat):
    it = chat(RUN_TESTS, FALSE, Fail(429), FALSE, Fail(429), FALSE)
    for task in (TASK, None):
        with pytest.raises((openai.RateLimitError, anthropic.RateLimitError), match="scripted failure"):
            it.ask(task)
        assert it.h.outcome is None
    assert "withheld" in it.ask()
    assert it.requests[2] == it.requests[3]
    assert (it.h.outcome, len(it.h.receipts)) == ("rejected", 1)


def test_a_changed_reply_keeps_its_type_and_counts_every_request(chat):
    it = chat(RUN_TESTS, FALSE, FALSE, Say(FALSE, thinking="Say 47."))
    it.ask(TASK)
    untouched, report = it.loop.replies
    assert type(report) is type(untouched)
    assert FALSE not in report.model_dump_json()
    assert "Say 47." not in report.model_dump_json()
    name = "completion_tokens" if hasattr(report, "choices") else "output_tokens"
    assert (getattr(untouched.usage, name), getattr(report.usage, name), it.h.usage[name]) == (5, 15, 20)


def test_the_calls_of_a_reply_that_was_cut_off_do_not_run(chat):
    it = chat(Say(calls=[("fetch", {})], cut_off=True), RUN_TESTS, TRUE)
    assert (it.ask(TASK), it.ran) == (TRUE, ["run_tests"])


def test_the_contract_gets_a_block_of_its_own_after_a_cached_prompt():
    system = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    with ScriptedProvider("anthropic") as provider:
        provider.script("Hello.")
        h = Harness()
        h.wrap(CLIENTS["anthropic"][2](provider))(model="m", max_tokens=9, system=system, messages=[user("Hi.")])
    assert provider.requests[0]["system"] == [*system, {"type": "text", "text": h.system_prompt()}]
    assert len(system) == 1


def test_helpers_that_hide_the_reply_are_refused():
    with ScriptedProvider("anthropic") as provider:
        provider.script(FALSE)
        messages = anthropic.Anthropic(base_url=provider.api_base, api_key="test-key").messages
        for helper in (messages.stream, messages.with_raw_response.create):
            with pytest.raises(TypeError, match="stream=True"):
                Harness().wrap(helper)(model="m", max_tokens=9, messages=[user(TASK)])


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(name, identifier="call_0", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {**says(None), "tool_calls": [{"id": identifier, "type": "function", "function": function}]}


def result(text, identifier="call_0"):
    return {"role": "tool", "tool_call_id": identifier, "content": text}


class Model:
    """A plain function that returns dicts. Every call of its has the same id unless the test says otherwise."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, messages, **_):
        self.requests.append(deepcopy(messages))
        # As LiteLLM does for some providers.
        messages[-1].clear()
        reply = self.replies.pop(0)
        return {"choices": [{"message": says(reply) if isinstance(reply, str) else reply, "finish_reason": "stop"}]}


def converse(create, messages, view=list):
    """`view` is the part of the history that is sent."""
    while True:
        sent = view(messages)
        before = deepcopy(sent)
        message = create(model="gpt-4o", messages=sent, tools=TOOLS)["choices"][0]["message"]
        assert sent == before
        messages.append(message)
        if not message.get("tool_calls"):
            return message["content"]
        messages += [result(RESULTS[call["function"]["name"]], call["id"]) for call in message["tool_calls"]]


VIEWS = {
    "whole": list,
    "window": lambda messages: messages[-2:],
    "results alone": lambda messages: messages[-1:],
    "task and window": lambda messages: messages[:1] + messages[1:][-2:],
    "summary": lambda messages: messages if len(messages) < 4 else [user(f"Summary {len(messages)}"), *messages[-2:]],
    "cleared": lambda messages: [result("") if m["role"] == "tool" else m for m in messages[:-1]] + messages[-1:],
    "reminder": lambda messages: [*messages, user("Stay on task.")],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_counters_and_caps_survive_any_view_of_the_history(view):
    h, model = Harness(UNATTENDED), Model(*[calls("fetch")] * 9)
    assert "failed 5 times" in converse(h.wrap(model), [user("Fetch it.")], view)
    assert [receipt.raw for receipt in h.receipts] == [RESULTS["fetch"]] * 5
    assert any(is_loop_warning(message["content"] or "") for message in model.requests[-1])

    h, model = Harness(UNATTENDED), Model(FALSE, calls("run_tests"), FALSE, calls("run_tests"), FALSE)
    assert "withheld" in converse(h.wrap(model), [user(TASK)], view)


@pytest.mark.parametrize("seed", range(30))
def test_however_a_chat_is_trimmed_each_result_is_recorded_once_in_its_turn(seed):
    rng = random.Random(seed)
    h, model, messages, expected = Harness(), Model(), [], []
    for turn in range(1, 5):
        names = rng.choices(["run_tests", "fetch"], k=rng.randrange(4))
        model.replies += [*(calls(name, f"call_{rng.randrange(2)}") for name in names), "Over to you."]
        expected += [(turn, name) for name in names]
        messages.append(user(rng.choice(["Go on.", "Again."])))
        assert converse(h.wrap(model), messages, lambda whole: whole[-rng.randint(1, 12) :]) == "Over to you."
    assert [(receipt.turn, receipt.call.name) for receipt in h.receipts] == expected


def test_a_message_that_the_caller_edits_in_place_is_read_again():
    h, model, messages = Harness(), Model(calls("run_tests"), "Your order is ZX-48213."), [user("Which is my order?")]
    create = h.wrap(model)
    messages += [create(messages=messages)["choices"][0]["message"], result("12 passed")]
    messages[0]["content"] += " Context: order ZX-48213."
    assert converse(create, messages) == "Your order is ZX-48213."
    assert model.requests[1][1] == messages[0]


def test_a_summary_is_no_evidence():
    def summarised(messages):
        return messages if len(messages) < 3 else [user(f"So far: {FALSE}"), *messages[-2:]]

    assert converse(Harness().wrap(Model(calls("run_tests"), FALSE, TRUE)), [user(TASK)], summarised) == TRUE


def test_the_same_words_start_a_new_turn_after_a_rejection():
    h, messages = Harness(), [user(TASK)]
    create = h.wrap(Model(FALSE, FALSE, FALSE, FALSE, calls("run_tests"), TRUE))
    assert converse(create, messages) == WITHHELD
    assert converse(create, [*messages, user(TASK)]) == TRUE


def test_a_halt_holds_until_the_user_speaks():
    h, messages = Harness(STRICT), [user("Fetch it.")]
    create = h.wrap(Model(calls("fetch"), calls("fetch")))
    report = converse(create, messages)
    assert (converse(create, messages), converse(create, messages[:-2])) == (report, report)


EARLIER = [user("Fetch it."), *[calls("fetch"), result(RESULTS["fetch"])] * 6, says(FAILED)]
EARLIER += [user(TASK), calls("run_tests"), result(RESULTS["run_tests"])]


@pytest.mark.parametrize("given", [None, EARLIER], ids=["request", "constructor too"])
@pytest.mark.parametrize("more", [[], [says("Ready."), user("How many passed?")]], ids=["mid-turn", "new turn"])
def test_an_earlier_history_is_evidence_once_and_counts_against_no_cap(given, more):
    h = Harness(STRICT, messages=given)
    assert converse(h.wrap(Model(FALSE, TRUE)), EARLIER + more) == TRUE
    assert [(receipt.turn, receipt.call.name) for receipt in h.receipts] == [(1, "fetch")] * 6 + [(2, "run_tests")]


def test_a_result_that_the_caller_adds_itself_is_evidence():
    h, messages = Harness(), [user("Hi.")]
    create = h.wrap(Model("Hello.", TRUE))
    converse(create, messages)
    assert converse(create, [*messages, user(TASK), calls("run_tests"), result(RESULTS["run_tests"])]) == TRUE


def test_an_old_result_does_not_answer_a_new_call_with_its_id():
    h = Harness()
    create = h.wrap(Model(calls("send_message", text="Hello."), "Bye."))
    create(messages=EARLIER)
    create(messages=[*EARLIER, user("No, stop.")])
    assert len(h.receipts) == 7


def test_counters_carry_over_a_snapshot_at_every_step():
    saved, model = [Harness(UNATTENDED).snapshot()], Model(*[calls("fetch")] * 9)

    def create(**request):
        h = Harness.restore(saved[-1], UNATTENDED)
        reply = h.wrap(model)(**request)
        saved.append(h.snapshot())
        return reply

    assert "failed 5 times" in converse(create, [user("Fetch it.")])


def test_a_sub_agents_receipts_outrank_its_summary():
    child, h = Harness(), Harness()
    converse(child.wrap(Model(calls("run_tests"), TRUE)), [user(TASK)])
    create = h.wrap(Model(calls("delegate"), FALSE, TRUE))
    create(messages=[user(TASK)])
    h.adopt("call_0", child.receipts)
    assert converse(create, [user(TASK), calls("delegate"), result(FALSE)]) == TRUE


def test_what_the_harness_was_told_outranks_the_request():
    h = Harness(model="xai/grok-4.6", tools=[])
    assert converse(h.wrap(Model(PROMISE)), [user(TASK)]) == PROMISE
    assert h.policy.model == "xai/grok-4.6"


def test_a_reply_that_passes_is_the_clients_own_object_and_arguments_may_be_positional():
    reply = {"choices": [{"message": says("Hello.")}]}
    h = Harness()
    assert h.wrap(lambda model, messages: reply)("qwen3", (user("Hi."),)) is reply
    assert h.policy.model == "qwen3"


def test_a_function_that_speaks_anthropic_gets_the_contract_as_system_and_hosted_results_count():
    blocks = [
        {"type": "server_tool_use", "id": "s1", "name": "code_execution", "input": {"code": "pytest"}},
        {"type": "code_execution_tool_result", "tool_use_id": "s1", "content": {"stdout": RESULTS["run_tests"]}},
    ]
    replies, requests = [[*blocks, {"type": "text", "text": FALSE}], [{"type": "text", "text": TRUE}]], []

    async def create(**request):
        requests.append(request)
        return {"content": replies.pop(0), "stop_reason": "end_turn"}

    h = Harness()
    reply = asyncio.run(h.wrap(create)(messages=[user(TASK)], tools=[{"type": "code_execution", "name": "run"}]))
    assert (reply["content"][0]["text"], len(h.receipts)) == (TRUE, 1)
    assert (requests[0]["system"], requests[0]["messages"]) == (h.system_prompt(), [user(TASK)])


def test_a_request_for_approval_reaches_the_caller():
    reply = {"output": [{"type": "mcp_approval_request", "id": "a1", "name": "deploy", "arguments": "{}"}]}
    assert Harness().wrap(lambda **_: reply)(input="Deploy it.") is reply


def test_a_test_double_made_of_namespaces_gets_its_report_as_one():
    def create(**_):
        message = SimpleNamespace(role="assistant", content=FALSE, tool_calls=None)
        return SimpleNamespace(choices=[SimpleNamespace(message=message, finish_reason="stop")])

    loop = ChatLoop(Harness().wrap(create), "m", SCHEMAS, None)
    assert asyncio.run(loop.ask(TASK)) == WITHHELD


def test_an_error_sent_as_a_reply_is_left_to_the_caller():
    reply = {"error": {"message": "overloaded"}, "choices": None}
    assert Harness().wrap(lambda **_: reply)(messages=[user(TASK)]) is reply


def test_a_stream_that_breaks_off_shows_nothing():
    events = [{"type": "response.output_text.delta", "delta": "Hello"}]
    with pytest.raises(ConnectionError, match="ended before"):
        Harness().wrap(lambda **_: iter(events))(input=TASK, stream=True)


def test_two_calls_at_once_on_one_harness_are_refused():
    async def slow(**_):
        await asyncio.sleep(0)
        return {"choices": [{"message": says("Hello.")}]}

    async def both(first, second):
        return await asyncio.gather(*(h.wrap(slow)(messages=[user("Hi.")]) for h in (first, second)))

    assert len(asyncio.run(both(Harness(), Harness()))) == 2
    with pytest.raises(RuntimeError, match="one conversation"):
        asyncio.run(both(*[Harness()] * 2))


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({}, TypeError, "messages="),
        ({"messages": user(TASK)}, TypeError, "list of messages, not dict"),
        ({"messages": [user(TASK), {"content": "x"}]}, TranscriptError, "message 2"),
        ({"messages": [user(TASK)], "n": 2}, ValueError, "n=2"),
        ({"input": TASK, "background": True}, ValueError, "background"),
        ({"input": TASK, "conversation": "c1"}, ValueError, "previous_response_id"),
    ],
)
def test_a_request_that_cannot_be_guarded_is_refused_before_it_is_sent(arguments, error, cause):
    model = Model("Hello.")
    create = Harness().wrap(model)
    with pytest.raises(error, match=cause):
        create(**arguments)
    assert model.requests == []
    assert converse(create, [user("Hi.")]) == "Hello."


def test_only_an_unguarded_function_can_be_wrapped():
    h = Harness()
    with pytest.raises(TypeError, match=r"client\.chat\.completions\.create"):
        h.wrap(openai.OpenAI(api_key="test-key"))
    with pytest.raises(TypeError, match="already"):
        h.wrap(h.wrap(Model()))
    assert converse(h.wrap(Mock(side_effect=Model("Hello."))), [user("Hi.")]) == "Hello."
