import asyncio
import threading

import pytest
from provider import Fail, Hang, use

from harness import Harness, PolicyError, ScriptedModel, ToolCall, arun, load_policy, run
from harness.models import LiteLLMModel
from harness.scripted import call, together
from harness.support.deadline import Deadline
from harness.tools import terminal

CALL = ToolCall("c", "look")
BOTH = pytest.mark.parametrize(
    "runner", [run, lambda *args, **given: asyncio.run(arun(*args, **given))], ids=["run", "arun"]
)


def limited(profile="unattended", **agent):
    return load_policy({"agent": agent}, profile)


@pytest.mark.parametrize(
    "limit",
    [{"max_tokens": 250}, {"max_cost": "$0.0007", "input_price": 1, "cached_input_price": 1, "output_price": 10}],
    ids=len,
)
@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100, "cache_read_input_tokens": 70},
        {"input_tokens": 10, "cache_read_input_tokens": 70, "output_tokens": 20},
        {"input_tokens": 80, "output_tokens": 5, "total_tokens": 100},
    ],
)
def test_a_limit_holds_across_snapshots_and_resets_with_the_turn(limit, usage):
    h, codes = Harness(limited(**limit)), []
    for _ in range(3):
        h = Harness.restore(h.snapshot(), h.policy)
        codes.append(h.on_reply("", [CALL], usage=usage).code)
    assert (codes, h.outcome) == (["", "", next(iter(limit))], "halted")
    h.on_user("Go on.")
    assert h.on_reply("", [CALL], usage=usage).action == "allow"


@pytest.mark.parametrize(("reply", "outcome"), [("Hello.", "done"), ("All 47 tests passed.", "halted"), ("", "halted")])
def test_past_a_limit_only_a_passing_answer_leaves(reply, outcome):
    assert Harness(limited(max_tokens=5)).on_reply(reply, usage={"total_tokens": 9}).outcome == outcome


@pytest.mark.parametrize(
    ("limit", "usage"), [("max_tokens", None), ("max_tokens", {"total_tokens": 0}), ("max_cost", {"total_tokens": 9})]
)
def test_a_limit_that_cannot_be_kept_says_so(limit, usage):
    decision = Harness(limited(**{limit: 100})).on_reply("", [CALL], usage=usage)
    assert (decision.outcome, decision.code) == ("error", "unmetered") and limit in decision.text
    with pytest.warns(RuntimeWarning, match=limit):
        assert Harness(limited("attended", **{limit: 100})).on_reply("", [CALL], usage=usage).action == "allow"


@pytest.mark.parametrize("bad", [{"max_cost": 0}, {"max_cost": "1,50"}, {"max_cost": "nan"}, {"max_tokens": -1}])
def test_an_unclear_limit_is_refused(bad):
    with pytest.raises(PolicyError, match=min(bad)):
        limited(**bad)


def test_the_loop_knows_a_listed_models_price_and_no_other(provider):
    def ask(name):
        provider.script(use("terminal", command="true"))
        model = LiteLLMModel(name, api_base=provider.api_base)
        return run("Look.", model=model, tools=[terminal], policy=limited(max_cost=0.00001))

    listed, unlisted = ask(provider.model), ask(f"{provider.route}/home-made")
    assert listed.outcome == "halted" and "limit on cost" in listed.text
    assert unlisted.outcome == "error" and "input_price" in unlisted.text


@BOTH
@pytest.mark.parametrize("kind", ["plain", "async"])
def test_the_deadline_holds_while_a_tool_hangs(runner, kind):
    deadline, release = Deadline(), threading.Event()

    def plain() -> None:
        deadline.cut_short("time is up")
        release.wait()

    async def waiting() -> None:
        deadline.cut_short("time is up")
        await asyncio.Event().wait()

    tool = plain if kind == "plain" else waiting
    model = ScriptedModel([together(call(tool.__name__), call(tool.__name__))])
    result = runner("Wait.", model=model, tools=[tool], deadline=deadline)
    release.set()
    assert (result.outcome, len(result.receipts)) == ("halted", 1)
    assert "time is up" in result.report and "may have had effects" in result.report


@BOTH
@pytest.mark.parametrize("provider", ["openai"], indirect=True)
@pytest.mark.parametrize("step", [Hang(), Fail(429, headers={"Retry-After": "100"})], ids=["hang", "retry"])
def test_the_deadline_holds_while_the_provider_keeps_us_waiting(runner, provider, step):
    deadline, respond = Deadline(), provider.respond
    provider.respond = lambda *request: deadline.cut_short("time is up") or respond(*request)
    provider.script(step)
    result = runner("Wait.", model=LiteLLMModel(provider.model, api_base=provider.api_base), deadline=deadline)
    assert (result.outcome, len(provider.requests)) == ("halted", 1)


@BOTH
def test_a_deadline_changes_nothing_in_a_run_that_meets_it(runner):
    model = ScriptedModel([call("terminal", command="true"), "Anything else?"])
    assert runner("Look.", model=model, tools=[terminal], deadline=600).outcome == "done"
    with pytest.raises(ValueError, match="above 0"):
        runner("Look.", model=model, deadline=0)


def test_a_report_covers_a_secret_that_its_cut_would_halve(monkeypatch):
    secret = "q7Zr" * 10
    monkeypatch.setenv("SHOP_TOKEN", secret)
    h = Harness()
    h.after_tool(ToolCall("c", "terminal", {"command": f"{'x' * 100} {secret}"}), f"{'y' * 100} {secret} {'z' * 300}")
    report = h.halt(f"the server refused {secret}").report
    assert "xxx" in report and "q7Zr" not in report
