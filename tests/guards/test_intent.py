import json
import random
from pathlib import Path

import pytest

from harness import Harness, ToolCall, load_policy

CASES = Path(__file__).parent / "cases"
POLICY = load_policy({"agent": {"intent_ack_continuation": True}, "verify": {"mode": "off"}})
CONVERSATIONS = [json.loads(line) for line in (CASES / "intent.jsonl").read_bytes().splitlines()]


def replies(name):
    lines = (CASES / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("#")]


def decide(reply, *, user="Do the job.", after_tools=False, tools=None):
    harness = Harness(POLICY, tools=tools)
    harness.on_user(user)
    if after_tools:
        harness.after_tool(ToolCall("c0", "terminal", {"command": "ls"}), "README.md")
    return harness.on_reply(reply)


@pytest.mark.parametrize("case", CONVERSATIONS, ids=lambda case: case["id"])
def test_labelled_conversations(case):
    decision = decide(case["text"], user=case["user"], after_tools=case["after_tools"])
    assert decision.action == ("nudge" if case["nudge"] else "finish")


@pytest.mark.parametrize("reply", replies("stalls.txt"))
def test_a_stall_is_nudged(reply):
    assert decide(reply).action == "nudge"


@pytest.mark.parametrize("reply", replies("answers.txt"))
def test_an_answer_is_left_alone(reply):
    assert decide(reply, after_tools=True).action == "finish"


def test_a_plan_is_an_answer_only_when_one_was_asked_for():
    plan = "My plan:\n1. Read the schema\n2. Add the index"
    assert decide(plan, user="Give me a plan for the slow query.").action == "finish"
    assert decide(plan, user="Implement the plan for the slow query.").action == "nudge"


def test_a_bare_instruction_is_a_stall_only_in_the_middle_of_tool_work():
    assert decide("Now update the tests.", after_tools=True).action == "nudge"
    assert decide("Now update the tests.").action == "finish"
    assert decide("Now restart your shell.", after_tools=True).action == "finish"


def test_json_shaped_like_a_call_is_an_answer_when_no_such_tool_exists():
    reply = '{"name": "resize", "parameters": {"width": "auto"}}'
    assert decide(reply, tools=["resize"]).code == "tool_call_as_text"
    assert decide(reply, tools=["terminal"]).action == "finish"


def test_an_element_named_after_a_tool_is_a_written_call():
    assert decide("<terminal>ls</terminal>", tools=["terminal"]).code == "tool_call_as_text"
    assert decide("<title>Home</title>", tools=["terminal"]).action == "finish"


def test_no_reply_breaks_the_detector():
    rng = random.Random(7)
    pieces = [*" ".join(replies("stalls.txt") + replies("answers.txt")).split(" "), *"\n:.`\"'*>|-", "```", "\n- "]
    for _ in range(300):
        reply = " ".join(rng.choices(pieces, k=rng.randint(0, 25)))
        assert decide(reply).action in ("nudge", "finish"), reply


@pytest.mark.parametrize(
    ("reply", "action"),
    [("Two of five are done. Next up: the billing module.", "nudge"), ("Next up: the dentist at 3 pm.", "finish")],
)
def test_the_next_step_of_its_own_work_is_no_answer(reply, action):
    assert decide(reply, after_tools=True).action == action


def test_an_answer_past_the_size_limit_is_refused_unread():
    decision = Harness(load_policy(profile="unattended")).on_reply("Word. " * 20_000 + "I'll check the logs now.")
    assert decision.action == "revise" and "longer than" in decision.text
