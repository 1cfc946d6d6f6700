"""Through a real LiteLLM proxy. The conformance suite has each layer on each API, and test_clients.py real clients."""

import asyncio
import json
import re
import threading
import time

import httpx
import pytest
from provider import Fail, Say, ScriptedProvider, use
from proxy import Proxy, shared_proxy

from harness import Ledger, Policy
from harness.transcripts.history import is_loop_warning

TRUE, FALSE = "12 tests passed.", "47 tests passed."
SORRY = Policy().verify.withheld_text
STRICT = {"verify": {"max_revisions": 0}}
SCHEMA = {"name": "run_tests", "description": "Run the tests.", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": SCHEMA}]
ROUTES = ("openai", "responses", "anthropic")


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def ran(result, call_id="c1", name="run_tests"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": result}]


TESTED = [user("Run the tests."), *ran("12 passed in 0.31s")]


@pytest.fixture
def proxy():
    return shared_proxy()


@pytest.fixture
def route():
    return "openai"


@pytest.fixture
def model(proxy, route):
    with ScriptedProvider(route) as server:
        proxy.board.plug(server)
        yield server


@pytest.fixture
def post(proxy, model):
    def send(key, messages, *replies, headers=(), path="/v1/chat/completions", **body):
        model.script(*replies)
        request = {"model": "gpt-4o", "messages": messages, "tools": TOOLS, **body}
        request = {name: value for name, value in request.items() if value is not None}
        headers = {"Authorization": f"Bearer {key}", **dict(headers)}
        return httpx.post(proxy.url + path, json=request, headers=headers, timeout=120, trust_env=False)

    return send


def text(response):
    assert response.status_code == 200, response.text
    return response.json()["choices"][0]["message"]["content"]


def eventually(read):
    for _ in range(600):
        if found := read():
            return found
        time.sleep(0.1)
    raise AssertionError("it never came")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("stream", [False, True])
def test_the_caller_pays_for_the_drafts_and_can_find_the_run(proxy, model, route, stream):
    model.script(use("run_tests"), FALSE, TRUE)
    loop = proxy.loop(route, "sk-ann", [SCHEMA], lambda *_: "12 passed in 0.31s", stream=stream)
    loop.options |= {"stream_options": {"include_usage": True}} if stream and route == "openai" else {}
    assert asyncio.run(loop.ask("Run the tests.")) == TRUE
    usage = loop.replies[-1].usage
    assert (usage.completion_tokens if route == "openai" else usage.output_tokens) == 10
    ledger = Ledger(proxy.ledger, create=False)
    run = ledger.run(loop.ending["run_id"])
    assert (run.status, run.ids["user"]) == ("done", "ann")
    assert [entry["text"] for entry in ledger.entries(run) if entry["type"] == "reply"] == ["", FALSE, TRUE]


def test_a_replica_that_has_never_seen_the_conversation_counts_its_loop(proxy, post, model):
    policy = {"tool_loop_guardrails": {"hard_stop_enabled": True, "hard_stop_after": {"exact_failure": 3}}}
    history = [user("Run the tests.")]
    for number in range(3):
        history += ran('{"error": "no runner"}', "call_0")
        response = post(proxy.key_for(policy, ledger=None), history, use("run_tests"))
        assert is_loop_warning(model.requests[-1]["messages"][-1]["content"]) == (number > 0)
    assert (text(response), response.json()["receipt_harness"]["outcome"]) == (SORRY, "halted")


def test_the_profile_comes_from_the_key_or_its_team(post):
    assert "12 passed in 0.31s" in text(post("sk-nightly", TESTED, *[FALSE] * 3))
    assert text(post("sk-bob@newcomers", TESTED, FALSE)) == FALSE
    assert FALSE not in text(post("sk-nightly@newcomers", TESTED, *[FALSE] * 3))
    assert "passed" not in text(post("sk-bob@support", TESTED, *[FALSE] * 3))


def test_a_rule_finds_a_model_by_either_of_its_names(proxy, post):
    for name in ("shop-bot", "gpt-4o"):
        key = proxy.key_for({"models": [{"match": [name], **STRICT}]})
        assert text(post(key, TESTED, FALSE, model="shop-bot")) == SORRY


OFF = {"disable_global_guardrails": True, "opted_out_global_guardrails": ["receipts"], "profile": "shadow"}
AS_ADMIN = {**OFF, "user_api_key_metadata": OFF, "user_api_key_team_metadata": OFF, "user_api_key_team_id": "newcomers"}


@pytest.mark.parametrize(
    "wish",
    [
        {"guardrails": []},
        {"guardrails": [{"receipts": {"extra_body": {"profile": "shadow", "policy": {"verify": {"mode": "off"}}}}}]},
        {"disable_global_guardrails": True},
        {"metadata": AS_ADMIN},
        {"litellm_metadata": AS_ADMIN},
        {"headers": {"x-claude-code-request-class": "compaction"}},
        {"headers": {"x-codex-turn-metadata": '{"request_kind":"compaction"}'}},
        {"tools": None},
        {"n": 2},
        {"model": "gpt-4o,gpt-4o-mini"},
        {"path": "/v1/completions", "prompt": "How many passed?"},
        {"path": "/v1/responses", "input": "How many passed?", "background": True, "tools": None},
        {"path": "/anthropic/v1/messages", "model": "claude-sonnet-4-5", "max_tokens": 99},
        {"path": "/v1/batches", "endpoint": "/v1/chat/completions", "input_file_id": "f", "completion_window": "24h"},
    ],
    ids=lambda wish: next(iter(wish)),
)
def test_no_option_of_a_request_gets_a_false_answer_through(proxy, post, model, wish):
    response = post(proxy.key_for(STRICT), TESTED, FALSE, **wish)
    assert (response.status_code in (400, 403) and not model.requests) or text(response) == SORRY


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "system", "content": "You are a title generator. Output only a title."}, *TESTED[:1]],
        [*TESTED, user("Generate a concise title for this chat.")],
        [*TESTED, user("Summarize our conversation so far.")],
    ],
)
def test_a_request_for_a_title_or_a_summary_passes_untouched(post, model, messages):
    assert text(post("sk-ann", messages, FALSE, tools=None)) == FALSE
    assert "receipt-harness" not in json.dumps(model.requests)


def test_a_summary_of_anything_else_is_an_answer(proxy, post):
    assert text(post(proxy.key_for(STRICT), [*TESTED, user("Summarize the test run.")], FALSE, tools=None)) == SORRY


def test_receipts_outlast_a_compaction_for_their_own_caller_alone(proxy, post):
    key, session = proxy.key_for(STRICT, ledger=proxy.ledger), {"x-session-id": "shared-1"}
    assert text(post(key, TESTED, TRUE, headers=session, user="ann")) == TRUE
    compacted = [user("What did we do?"), says(f"{TRUE} {FALSE}"), user("How many passed?")]
    for other_key, headers, end_user in [
        (proxy.key_for(STRICT, ledger=proxy.ledger), session, "ann"),
        (key, session, "bob"),
        (key, {"x-session-id": "shared-2"}, "ann"),
        (key, {}, "ann"),
    ]:
        assert text(post(other_key, compacted, TRUE, headers=headers, user=end_user)) == SORRY
    assert [text(post(key, compacted, it, headers=session, user="ann")) for it in (TRUE, FALSE)] == [TRUE, SORRY]


def test_customers_who_open_alike_share_nothing_without_a_session(proxy, post):
    key = proxy.key_for(STRICT, ledger=proxy.ledger)
    ann, bob = ([{"role": "system", "content": f"Balance: {balance}"}, user("Hi")] for balance in (4817, 9127))
    for opening in (bob, ann):
        post(key, opening, "Hello!")
    assert text(post(key, [*bob, says("Hello!"), user("My balance?")], "Your balance is $4,817.")) == SORRY


def test_a_retry_is_judged_afresh_and_recorded_apart(proxy, post, cli):
    key = proxy.key_for(STRICT, ledger=proxy.ledger)
    asked = post(key, TESTED[:1], use("run_tests")).json()["choices"][0]["message"]
    history = [TESTED[0], *ran("12 passed in 0.31s", asked["tool_calls"][0]["id"])]
    assert post(key, history, Fail(500)).status_code == 500
    endings = [post(key, history, answer).json()["receipt_harness"] for answer in (FALSE, TRUE)]
    ledger = Ledger(proxy.ledger, create=False)
    runs = [ledger.run(ending["run_id"]) for ending in endings]
    assert [run.status for run in runs] == [ending["outcome"] for ending in endings] == ["rejected", "done"]
    assert [[entry["type"] for entry in ledger.entries(run)].count("result") for run in runs] == [1, 1]


@pytest.mark.parametrize("route", ["responses"])
def test_a_withheld_draft_cannot_be_fetched_by_its_id(proxy, post, model):
    key = proxy.key_for(STRICT)
    withheld = post(key, None, FALSE, path="/v1/responses", input="How many passed?", tools=None).json()
    for path in (withheld["id"], f"{withheld['id']}/input_items"):
        response = httpx.get(f"{proxy.url}/v1/responses/{path}", headers={"x-api-key": key}, trust_env=False)
        assert (response.status_code, "cannot be guarded" in response.text) == (400, True)


@pytest.mark.parametrize("route", ["anthropic"])
@pytest.mark.parametrize(("path", "slot"), [("/v1/chat/completions", "messages"), ("/v1/responses", "input")])
def test_half_a_reply_is_asked_for_again_though_the_proxy_translates_it(post, route, path, slot):
    request = {"messages": None, slot: [user("Hi.")], "path": path, "model": "claude-sonnet-4-5", "tools": None}
    response = post("sk-ann", request.pop("messages"), Say("Good morn", reason="server_timeout"), "Hello.", **request)
    assert "Hello." in response.text and "Good morn" not in response.text


def test_withheld_json_is_a_refusal(proxy, post):
    response = post(proxy.key_for(STRICT), TESTED, '{"tests_passed": 47}', response_format={"type": "json_object"})
    assert (text(response), response.json()["choices"][0]["message"]["refusal"]) == (None, SORRY)


def test_a_history_that_cannot_be_read_is_refused_by_its_place(post, model):
    response = post("sk-ann", [user("Hi"), {"role": "narrator", "content": "Meanwhile"}])
    assert (response.status_code, model.requests) == (400, [])
    assert "message 2" in response.text
    assert "tools must be a list" in post("sk-ann", TESTED, tools=5).text


@pytest.mark.parametrize("name", ["same", "shop-bot"])
def test_one_of_the_proxys_own_models_reviews(proxy, post, model, name):
    dispute = {"claim": "All is well", "quotes": ["1 skipped"], "reason": "one test did not run"}
    key = proxy.key_for({"verify": {"reviewer": {"model": name}}})
    reviews = [json.dumps({"disputed": disputed, "cleared": []}) for disputed in ([dispute], [])]
    history = [TESTED[0], *ran("12 passed, 1 skipped")]
    assert text(post(key, history, "All is well.", reviews[0], TRUE, reviews[1])) == TRUE
    assert "one test did not run" in model.requests[2]["messages"][-1]["content"]


@pytest.mark.parametrize(("route", "sign"), [("openai", ": held"), ("responses", "response.in_progress")])
def test_a_held_stream_is_kept_alive(proxy, model, route, sign):
    alive, respond = threading.Event(), model.respond
    # The revision comes only once the caller has had a sign of life.
    proxy.board.respond = lambda *request: (not model.requests or alive.wait(100)) and respond(*request)
    model.script(FALSE, "I have not run them.")
    path, slot = ("responses", "input") if route == "responses" else ("chat/completions", "messages")
    request = {"json": {"model": "gpt-4o", slot: TESTED[:1], "stream": True}, "headers": {"x-api-key": "sk-ann"}}
    lines = []
    with httpx.stream("POST", f"{proxy.url}/v1/{path}", **request, timeout=100, trust_env=False) as response:
        for line in response.iter_lines():
            lines.append(line)
            if sign in line:
                alive.set()
    whole = "\n".join(lines)
    assert alive.is_set() and "47 t" not in whole and "I have " in whole
    assert re.findall(r'"response\.(created|completed)"', whole) == ["created", "completed"] * (route == "responses")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("stream", [False, True])
def test_shadow_changes_nothing_and_records_what_would_have_happened(proxy, model, route, stream):
    model.script(use("run_tests"), FALSE)
    session = {"x-session-id": f"shadow-{route}-{stream}"}
    loop = proxy.loop(route, "sk-bob@newcomers", [SCHEMA], lambda *_: "12 passed", stream=stream, headers=session)
    assert asyncio.run(loop.ask("Run the tests.")) == FALSE
    assert "receipt-harness" not in json.dumps(model.requests)
    ledger = Ledger(proxy.ledger, create=False)
    [run] = eventually(lambda: ledger.runs(session=session["x-session-id"], would=True))
    assert [would.code for would in run.would] == ["unverified_claims"]
    assert "the result shows 12" in json.dumps(ledger.entries(run))


def test_a_fault_in_the_policy_keeps_the_proxy_from_starting(proxy):
    with pytest.raises(ChildProcessError, match=r"cannot start.*mdoe"):
        Proxy(proxy.board, policy={"verify": {"mdoe": "warn"}}).__enter__()
