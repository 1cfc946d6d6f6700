import asyncio
import json
import socket
from email.utils import formatdate

import pytest
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from provider import Fail, Hang, Say, ScriptedProvider, use
from tenacity import wait_none

from harness import Outcome, arun, run
from harness.models import LiteLLMModel, retry
from harness.support.execution import Operation


def run_tests() -> str:
    """Run the test suite."""
    return "12 passed in 0.31s"


def ask(provider, **options):
    model = LiteLLMModel(provider.model, api_base=provider.api_base, **options)
    return run("Run the tests.", model=model, tools=[run_tests])


@pytest.fixture
def waits(monkeypatch):
    """The seconds that retries asked for, without the waiting."""
    asked = []
    monkeypatch.setattr(retry, "SLEEP", Operation(asked.append))
    return asked


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503, 504, 529])
def test_a_passing_failure_is_retried(provider, waits, status):
    provider.script(Fail(status), "Hello.")
    assert ask(provider).text == "Hello."
    assert len(waits) == 1


def test_retries_back_off_and_end_with_the_cause_and_none_are_hidden(provider, waits):
    provider.script(*[Fail(500, "the disk is on fire")] * 20)
    result = ask(provider)
    assert result.outcome is Outcome.ERROR
    assert "the disk is on fire" in result.report
    assert len(provider.requests) == 4
    assert len(waits) == 3 and waits == sorted(waits)


def test_retry_after_is_honoured(provider, waits):
    provider.script(Fail(429, headers={"Retry-After": "17"}), Fail(503, headers={"Retry-After": formatdate(0)}), "Hi.")
    assert ask(provider).text == "Hi."
    assert waits == [17, 0]


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("failure", "seconds"),
    [
        (Fail(429, headers={"retry-after-ms": "8000"}), 8),
        (Fail(400, headers={"x-should-retry": "true", "retry-after": "2"}), 2),
        (Fail(503, headers={"x-should-retry": "false"}), None),
    ],
)
def test_the_providers_advice_on_retrying_is_taken(provider, waits, failure, seconds):
    provider.script(failure, "Hi.")
    assert (ask(provider).outcome, waits) == (("done", [seconds]) if seconds else ("error", []))


@pytest.mark.parametrize(("period", "waited"), [("PerMinute", [23] * 3), ("PerDay", [])])
def test_geminis_limit_is_waited_out_if_it_is_per_minute(waits, period, waited):
    details = [{"violations": [{"quotaId": f"GenerateRequests{period}PerProject"}]}, {"retryDelay": "23s"}]
    error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": QUOTA, "details": details}
    with ScriptedProvider("openai") as server:
        server.respond = lambda path, request: (429, {}, {"error": error})
        run("Hi.", model=LiteLLMModel("gemini/gemini-2.5-flash", api_base=server.api_base, api_key="test-key"))
    assert waits == waited


def test_a_prompt_that_gemini_blocks_is_a_refusal():
    counts = {"promptTokenCount": 3, "totalTokenCount": 3}
    replies = [(200, {}, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": counts})]
    with ScriptedProvider("openai") as server:
        server.respond = lambda path, request: replies.pop()
        result = run("Hi.", model=LiteLLMModel("gemini/gemini-2.5-flash", api_base=server.api_base, api_key="test-key"))
    assert (result.outcome, result.code) == ("halted", "refused")


def test_a_timeout_is_retried(provider, waits):
    provider.script(*[Hang()] * 4)
    result = ask(provider, timeout=0.05)
    assert result.outcome is Outcome.ERROR
    assert "Timeout" in result.report
    assert len(waits) == 3


def test_a_server_that_is_down_is_an_error(provider, waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run("Hi.", model=LiteLLMModel(provider.model, api_base=f"http://127.0.0.1:{deaf.getsockname()[1]}"))
    assert result.outcome is Outcome.ERROR
    assert "onnect" in result.report


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Fail(401, "invalid x-api-key"), "AuthenticationError"),
        (Fail(400, "prompt is too long: this model's maximum context length is 8192 tokens"), "ContextWindowExceeded"),
        (Fail(429, QUOTA), "quota"),
        (Fail(429, "come back tomorrow", {"Retry-After": "86400"}), "come back tomorrow"),
    ],
)
def test_a_lasting_failure_ends_at_once_with_its_cause(provider, failure, cause):
    provider.script(failure, "Hello.")
    result = ask(provider)
    assert result.outcome is Outcome.ERROR
    assert cause in result.report
    assert len(provider.requests) == 1


def test_arun_calls_and_retries_too(provider, monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF", wait_none())
    provider.script(Fail(500), use("run_tests"), "12 tests passed.")
    model = LiteLLMModel(provider.model, api_base=provider.api_base)
    result = asyncio.run(arun("Run the tests.", model=model, tools=[run_tests]))
    assert (result.outcome, result.text) == (Outcome.DONE, "12 tests passed.")
    assert len(provider.requests) == 3


@pytest.mark.parametrize("is_its_server", [False, True])
def test_the_openai_key_goes_only_to_its_own_server(is_its_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-real-key")
    with ScriptedProvider("openai") as server:
        if is_its_server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.api_base)
        server.script("Hello.")
        assert ask(server).text == "Hello."
    assert (server.authorization == "Bearer the-real-key") == is_its_server


@pytest.mark.parametrize(
    ("name", "key"), [("gpt-4o", "none"), ("custom_openai/m", "none"), ("litellm_proxy/m", "none"), ("groq/m", "own")]
)
def test_no_other_route_falls_back_on_the_openai_key(name, key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-real-key")
    monkeypatch.setenv("GROQ_API_KEY", "own")
    with ScriptedProvider("openai") as server:
        server.script(Fail(401))
        report = run("Hi.", model=LiteLLMModel(name, api_base=server.api_base)).report
    assert server.authorization == f"Bearer {key}" and ("OPENAI_BASE_URL" in report) == (key == "none")


def test_thinking_goes_back_unchanged(provider):
    provider.script(Say(thinking=" First, test.\n", calls=[("run_tests", {})]), "12 tests passed.")
    assert ask(provider).outcome is Outcome.DONE
    returned = provider.requests[1]["messages"][-2]
    if provider.route == "anthropic":
        assert returned["content"][0] == {"type": "thinking", "thinking": " First, test.\n", "signature": "c2lnbmVk"}
    else:
        assert returned["reasoning_content"] == " First, test.\n"


def test_a_reply_of_thinking_alone_is_sent_back(provider):
    provider.script(Say(thinking="Hmm."), "Hello.")
    assert ask(provider).text == "Hello."


def test_the_prefix_never_changes_and_is_marked_for_anthropics_cache(provider):
    provider.script("", use("run_tests"), "12 tests passed.")
    ask(provider)
    (prefix,) = {json.dumps([sent.get("system") or sent["messages"][0], sent["tools"]]) for sent in provider.requests}
    assert ("cache_control" in prefix) == (provider.route == "anthropic")


def test_a_cut_off_call_is_neither_run_nor_sent_back_broken(provider):
    arguments = '{"pa' if provider.route == "openai" else {}
    provider.script(Say(calls=[("run_tests", arguments)], cut_off=True), "What should I test?")
    assert ask(provider).text == "What should I test?"
    sent = json.dumps(provider.requests[1]["messages"])
    assert "12 passed" not in sent and '\\"pa' not in sent


def test_a_local_server_needs_no_key():
    with ScriptedProvider("openai") as provider:
        provider.script("Hello.")
        assert ask(provider, temperature=0.25).text == "Hello."
    assert provider.requests[0]["temperature"] == 0.25


def test_streaming_is_refused():
    with pytest.raises(ValueError, match="checked whole"):
        LiteLLMModel("openai/gpt-4o", stream=True)


class ChatModel(BaseChatModel):
    model: str = "qwen3"
    replies: list
    requests: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        self.requests.append((messages, tools))
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


@pytest.mark.parametrize("go", [run, lambda *args, **kwargs: asyncio.run(arun(*args, **kwargs))], ids=["run", "arun"])
def test_a_langchain_model_gets_its_rules_its_tools_and_its_own_messages(go):
    thinking = [{"type": "thinking", "thinking": "Test first.", "signature": "c2lnbmVk"}]
    calling = AIMessage(thinking, tool_calls=[{"id": "t1", "name": "run_tests", "args": {}}])
    model = ChatModel(replies=[AIMessage("I'll run the tests now."), calling, AIMessage("12 passed.")], requests=[])
    result = go("Run the tests.", model=model, tools=[run_tests])
    assert (result.outcome, result.text) == (Outcome.DONE, "12 passed.")
    (*_, returned, answered), tools = model.requests[-1]
    assert returned.content == thinking
    assert isinstance(answered, ToolMessage) and answered.tool_call_id == "t1"
    assert tools[0]["function"]["name"] == "run_tests"


def test_a_langchain_models_broken_and_cut_off_replies_are_caught():
    broken = AIMessage("", invalid_tool_calls=[{"id": "t1", "name": "run_tests", "args": "{oops", "error": None}])
    cut_off = AIMessage("The best way", response_metadata={"stop_reason": "max_tokens"})
    model = ChatModel(replies=[broken, cut_off, AIMessage("What should I test?")], requests=[])
    assert run("Run the tests.", model=model, tools=[run_tests]).text == "What should I test?"
    assert "not valid JSON" in model.requests[1][0][-1].content


def test_a_langchain_model_without_tool_support_works_only_without_tools():
    model = FakeListChatModel(responses=["Hello."])
    assert run("Hi.", model=model).text == "Hello."
    assert "cannot call tools" in run("Hi.", model=model, tools=[run_tests]).report
