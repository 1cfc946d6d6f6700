import asyncio
import threading

import pytest
from loguru import logger

from harness import Outcome, arun, load_policy, run
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.scripted import ScriptedModel, call, together

UNATTENDED = load_policy(profile="unattended")


@pytest.fixture(params=["run", "arun"])
def go(request):
    return run if request.param == "run" else lambda *args, **kwargs: asyncio.run(arun(*args, **kwargs))


def run_tests() -> str:
    """Run the test suite."""
    return "12 passed in 0.31s"


def fetch(url: str) -> str:
    raise ConnectionError("connection refused")


def results(result):
    return [message["content"] for message in result.messages if message["role"] == "tool"]


def completion(message, finish_reason):
    return {"choices": [{"message": message, "finish_reason": finish_reason}]}


def test_a_supported_answer_is_delivered(go):
    result = go("Run the tests.", model=ScriptedModel([call("run_tests"), "12 tests passed."]), tools=[run_tests])
    assert (result.outcome, result.text) == (Outcome.DONE, "12 tests passed.")
    assert result.verdict.claims and result.verdict.ok
    assert [message["role"] for message in result.messages] == ["system", "user", "assistant", "tool", "assistant"]


def test_a_promise_and_an_invention_are_sent_back_under_one_prefix(go):
    model = ScriptedModel(["I'll run the tests now.", "47 tests passed.", call("run_tests"), "12 tests passed."])
    result = go("Run the tests.", model=model, tools=[run_tests], policy=UNATTENDED, system="Be brief.")
    assert (result.outcome, result.text) == (Outcome.DONE, "12 tests passed.")
    assert "47" in model.requests[2][-1]["content"]
    assert model.requests[0][0]["content"].startswith("Be brief.")
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later[: len(earlier)] == earlier


def test_a_withheld_answer_is_neither_the_text_nor_the_last_message(go):
    result = go("Run the tests.", model=ScriptedModel(["Splendid news, 47 tests passed."] * 3), tools=[run_tests])
    assert result.outcome is Outcome.REJECTED
    assert not result.verdict.ok
    assert "Splendid" not in result.text
    assert result.text in result.messages[-1]["content"]


def test_the_models_name_picks_its_rules(go):
    policy = load_policy({"models": [{"match": ["qwen"], "agent": {"max_turns": 1}}]})
    script = [call("run_tests"), "12 tests passed."]
    outcomes = [
        go("Run the tests.", model=ScriptedModel(script, name=name), tools=[run_tests], policy=policy).outcome
        for name in ("qwen3", "claude")
    ]
    assert outcomes == [Outcome.HALTED, Outcome.DONE]


def test_checkers_join_the_verdict(go):
    def no_guarantees(answer, receipts):
        if (start := answer.find("guaranteed")) >= 0:
            yield Claim("guaranteed", start, start + 10, Kind.NAME, Status.UNSUPPORTED, "we guarantee nothing")

    model = ScriptedModel(["It is guaranteed.", "It is likely."])
    assert go("Will it work?", model=model, checkers=[no_guarantees]).text == "It is likely."
    assert "we guarantee nothing" in model.requests[1][-1]["content"]


def test_a_halt_skips_the_rest_of_the_batch_but_answers_every_id(go):
    ran = []

    def notify() -> None:
        ran.append(True)

    failing = call("fetch", url="x")
    model = ScriptedModel([*[failing] * 4, together(failing, failing, call("notify"))])
    result = go("Fetch it.", model=model, tools=[fetch, notify], policy=UNATTENDED)
    assert result.outcome is Outcome.HALTED
    assert "connection refused" in result.text
    assert ran == []
    made = [entry["id"] for message in result.messages for entry in message.get("tool_calls", [])]
    assert made == [message["tool_call_id"] for message in result.messages if message["role"] == "tool"]
    assert len(set(made)) == 7


def test_a_loop_warning_reaches_the_model_with_the_result(go):
    model = ScriptedModel([call("fetch", url="x"), call("fetch", url="x"), "I could not fetch it."])
    first, second = results(go("Fetch it.", model=model, tools=[fetch]))
    assert second.startswith(first) and len(second) > len(first)


def test_an_invented_message_is_never_sent(go):
    sent = []

    def send_message(text: str) -> str:
        sent.append(text)
        return "sent"

    invented, true = call("send_message", text="47 tests passed."), call("send_message", text="12 tests passed.")
    model = ScriptedModel([invented, call("run_tests"), true, "12 tests passed."])
    assert go("Test and tell Ada.", model=model, tools=[run_tests, send_message]).outcome is Outcome.DONE
    assert sent == ["12 tests passed."]


def test_a_cut_off_call_is_not_run(go):
    model = ScriptedModel([completion(call("run_tests"), "length"), "What should I test?"])
    (only,) = results(go("Run the tests.", model=model, tools=[run_tests]))
    assert "not run" in only


def test_a_cut_off_answer_is_not_delivered(go):
    model = ScriptedModel([completion({"content": "The safe way is to"}, "length")] * 3)
    result = go("Explain.", model=model)
    assert result.outcome is Outcome.HALTED
    assert "The safe way" not in result.text


def test_an_empty_reply_stays_out_of_the_history(go):
    model = ScriptedModel(["", "Hello."])
    assert go("Say hello.", model=model).text == "Hello."
    assert "assistant" not in [message["role"] for message in model.requests[1]]


def test_a_repeated_call_id_is_replaced(go):
    reply = {"tool_calls": [{"id": "same", "function": {"name": "run_tests", "arguments": ""}}]}
    result = go("Run the tests.", model=ScriptedModel([reply, reply, "12 tests passed."]), tools=[run_tests])
    first, second = (message["tool_call_id"] for message in result.messages if message["role"] == "tool")
    assert first == "same" != second


def test_a_model_failure_keeps_the_cause_and_the_work_done(go):
    model = ScriptedModel([call("run_tests"), RuntimeError("out of memory")])
    result = go("Run the tests.", model=model, tools=[run_tests])
    assert result.outcome is Outcome.ERROR
    assert "out of memory" in result.report and "run_tests" in result.report


def test_a_script_that_runs_out_says_so(go):
    assert "no reply for request 1" in go("Hello.", model=ScriptedModel([])).report


def test_a_reply_of_no_known_shape_is_an_error(go):
    result = go("Hello.", model=lambda messages, tools: 42)
    assert result.outcome is Outcome.ERROR
    assert "must return text" in result.report


def test_async_models_and_tools_share_one_event_loop(go):
    loops = set()
    script = ScriptedModel([call("ping"), "It answered."])

    async def model(messages, tools):
        loops.add(asyncio.get_running_loop())
        return script(messages, tools)

    async def ping() -> str:
        loops.add(asyncio.get_running_loop())
        return "pong"

    assert results(go("Ping.", model=model, tools=[ping])) == ["pong"]
    assert len(loops) == 1


def test_run_works_inside_an_event_loop_and_keeps_plain_tools_in_its_thread():
    def where() -> int:
        return threading.get_ident()

    async def ping() -> str:
        return "pong"

    async def notebook_cell():
        return run("Go.", model=ScriptedModel([together(call("where"), call("ping")), "Hello."]), tools=[where, ping])

    assert results(asyncio.run(notebook_cell())) == [str(threading.get_ident()), "pong"]


def test_a_plain_tool_does_not_hold_up_other_async_runs():
    both_inside = threading.Barrier(2)

    def meet() -> str:
        both_inside.wait(timeout=30)
        return "met"

    async def both():
        runs = [arun("Meet.", model=ScriptedModel([call("meet"), "Hello."]), tools=[meet]) for _ in range(2)]
        return await asyncio.gather(*runs)

    assert [results(result) for result in asyncio.run(both())] == [["met"], ["met"]]


def test_cancelling_arun_cancels_it():
    async def cancelled():
        asked = asyncio.Event()

        async def model(messages, tools):
            asked.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(arun("Hello.", model=model))
        await asked.wait()
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())


def test_logs_are_silent_until_enabled():
    lines = []
    sink = logger.add(lines.append)
    try:
        run("Test.", model=ScriptedModel([call("run_tests"), "12 tests passed."]), tools=[run_tests])
        assert lines == []
        logger.enable("harness")
        run("Test.", model=ScriptedModel([call("run_tests"), "12 tests passed."]), tools=[run_tests])
        assert any("run_tests" in line for line in lines)
    finally:
        logger.disable("harness")
        logger.remove(sink)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"task": " "}, "task must be text"),
        ({"model": None}, "model must be"),
        ({"model": ""}, "model name is empty"),
        ({"policy": "config.yaml"}, "load_policy"),
        ({"tools": ["terminal"]}, "harness.tools"),
        ({"tools": [lambda: 1]}, "needs a name"),
        ({"tools": [fetch, fetch]}, "Two tools are named fetch"),
    ],
)
def test_bad_arguments_raise_with_the_cause(go, change, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        go(**{"task": "Hello.", "model": ScriptedModel(["Hello."]), **change})
