"""The gate's settings, its memory of rejected drafts, and its limits."""

import json
import os
import subprocess
import sys

import pytest

from harness import Action, Claim, Harness, Kind, Status, ToolCall, verify

from .pairs import UNSUPPORTED, conversation, findings, judged, report, says, shell, tool, user

SIGNUPS = report(march_signups=1840, april_signups=2116)
INCREASE = "Signups rose from 1,840 to 2,116, an increase of 276."
DIGEST = "7d1e0b94c2a85f36e4b07a19d5c3f862"


@pytest.mark.parametrize(
    ("history", "answer", "text", "status"),
    [
        (SIGNUPS, INCREASE, "1,840", Status.VERIFIED),
        (SIGNUPS, INCREASE, "276", Status.DERIVED),
        (user("My budget is $1,250."), "Your budget is $1,250.", "$1,250", Status.GIVEN),
        (SIGNUPS, "I suggest a batch size of 250.", "250", Status.UNCHECKED),
    ],
)
def test_a_passing_claim_says_why_it_passes(history, answer, text, status):
    assert (text, status) in [(claim.text, claim.status) for claim in judged(history, answer).claims]


def test_a_finding_shows_the_nearest_receipt():
    (finding,) = judged(report(rows=5120), "The table has 5,210 rows.").findings
    assert (finding.text, finding.kind, finding.receipt.call.name) == ("5,210", Kind.NUMBER, "get_report")
    assert "5120" in finding.excerpt


def test_arithmetic_reject_wants_a_tool_to_do_the_sum():
    assert findings(judged(SIGNUPS, INCREASE, arithmetic="reject")) == [("276", UNSUPPORTED)]
    assert judged(SIGNUPS + tool("calculate", "276", expression="2116 - 1840"), INCREASE, arithmetic="reject").ok


def test_general_knowledge_can_be_rejected():
    answer = "PostgreSQL listens on port 5432 by default."
    assert judged([], answer).ok
    assert findings(judged([], answer, general_knowledge="reject")) == [("5432", UNSUPPORTED)]


@pytest.mark.parametrize(
    ("fact", "prompt", "answer", "text"),
    [
        ("time", "It is 14:30 UTC.", "It is now 14:30 UTC.", "14:30 UTC"),
        ("hashes", f"The MD5 should be {DIGEST}.", f"The MD5 is {DIGEST}.", DIGEST),
        ("system_state", "The host has 16 CPU cores.", "This machine has 16 CPU cores.", "16"),
    ],
)
def test_never_from_memory_decides_whether_the_prompt_is_enough(fact, prompt, answer, text):
    history = says("system", prompt)
    assert findings(judged(history, answer, never_from_memory=[fact])) == [(text, UNSUPPORTED)]
    assert judged(history, answer, never_from_memory=[]).ok


@pytest.mark.parametrize(
    ("rule", "failing"),
    [
        ({"matches": r"HELP-\d+"}, ["ORD-58213"]),
        ({"matches": r"HELP-\d+", "kind": "identifier"}, ["ORD-58213"]),
        ({"matches": r"HELP-\d+", "kind": "number"}, ["HELP-2041", "ORD-58213"]),
        ({"matches": "HELP"}, ["HELP-2041", "ORD-58213"]),
    ],
)
def test_allow_exempts_only_whole_claims_of_its_kind(rule, failing):
    verdict = judged([], "Your ticket is HELP-2041 and your order is ORD-58213.", allow=[rule])
    assert [claim.text for claim in verdict.findings] == failing


def test_a_checker_of_your_own_sees_the_receipts_and_joins_the_verdict():
    def warranty(answer, receipts):
        if (start := answer.find("warranty")) >= 0:
            shown = any("warranty" in receipt.text for receipt in receipts)
            yield Claim("warranty", start, start + 8, Kind.NAME, Status.VERIFIED if shown else UNSUPPORTED)

    def checked(history):
        return findings(verify(conversation(history, "It comes with a warranty."), checkers=[warranty]))

    assert checked(report(extras="warranty")) == []
    assert checked(report(extras="none")) == [("warranty", UNSUPPORTED)]


def after_rejecting(draft):
    harness = Harness()
    harness.on_user("Do the job and report.")
    harness.after_tool(ToolCall("a", "get_report"), {"rows": 5120})
    assert harness.on_reply(draft).action is Action.REVISE
    return harness


def test_a_rejected_action_cannot_become_all_good():
    decision = after_rejecting("All 47 tests passed.").on_reply("All good.")
    assert decision.action is Action.REVISE
    assert findings(decision.verdict) == [("All good.", UNSUPPORTED)]
    assert "earlier claim" in decision.text


def test_a_rejected_action_can_be_retracted():
    assert after_rejecting("All 47 tests passed.").on_reply("I never ran the tests.").action is Action.FINISH


def test_a_rejected_action_can_be_shown():
    harness = after_rejecting("All 47 tests passed.")
    harness.after_tool(ToolCall("b", "terminal", {"command": "pytest"}), "47 passed in 1.92s")
    assert harness.on_reply("All 47 tests passed.").action is Action.FINISH


def test_a_value_left_out_of_the_revision_is_recorded():
    decision = after_rejecting("It has 5,120 rows and weighs 730 MB.").on_reply("It has 5,120 rows.")
    assert decision.action is Action.FINISH
    assert [claim.text for claim in decision.verdict.dropped] == ["730 MB"]


@pytest.mark.parametrize(("rows", "action"), [("5,120", Action.ALLOW), ("5,210", Action.REFUSE)])
def test_a_delivering_tool_is_judged_before_it_runs(rows, action):
    harness = Harness(messages=user("Count the rows.") + report(rows=5120))
    assert harness.before_tool(ToolCall("b", "final_answer", {"answer": f"It has {rows} rows."})).action is action


@pytest.mark.parametrize(("result", "is_image"), [("data:image/png;base64," + "iVBORw0K" * 40, True), ("ok", False)])
def test_the_reason_says_when_a_result_was_an_image(result, is_image):
    (finding,) = judged(tool("screenshot", result), "The dashboard shows 5,120 visitors.").findings
    assert finding.status is UNSUPPORTED
    assert ("image" in finding.reason) is is_image


@pytest.mark.parametrize(
    ("piece", "times", "limit"),
    [
        ("word ", 20_001, "100,000 characters"),
        ("Fine\n", 10_002, "10,000 lines"),
        ("5120 rows, ", 5_001, "5,000 values"),
    ],
)
def test_an_answer_past_a_limit_is_refused(piece, times, limit):
    assert judged(report(rows=5120), piece * 20).ok
    (finding,) = judged(report(rows=5120), piece * times).findings
    assert finding.status is UNSUPPORTED
    assert limit in finding.reason


PRINT_CLAIMS = """
import json, sys
from harness import verify
for messages in json.load(sys.stdin):
    print(ascii(verify(messages).claims))
"""


def test_verdicts_do_not_depend_on_the_hash_seed():
    hosts = report(hosts=[{"name": name, "load": 41, "queue": 41 + n} for n, name in enumerate(["ash", "elm", "oak"])])
    cases = [
        conversation(SIGNUPS, f"{INCREASE} That is up 18%."),
        conversation(hosts, "elm has a load of 43 and oak a queue of 41; the total queue is 126."),
        conversation(shell("make ci", "2 failed, 45 passed", 1), "Tests, lint and build pass. Committed and pushed."),
        conversation(report(city="Miami", at="2025-03-11T14:30:00Z"), "In Denver it began at 22:30 JST, on Friday."),
    ]

    def printed(seed):
        command, env = [sys.executable, "-c", PRINT_CLAIMS], {**os.environ, "PYTHONHASHSEED": seed}
        return subprocess.check_output(command, input=json.dumps(cases), env=env, text=True).splitlines()

    first = printed("1")
    assert len(first) == len(cases)
    assert first == printed("2")


@pytest.mark.parametrize(
    ("intro", "ok"), [("Here is the status:", False), ("Today's figures are:", False), ("Use this template:", True)]
)
def test_a_block_of_readings_needs_a_result(intro, ok):
    answer = f'{intro}\n\n```json\n{{"orders": 3200, "signups": 3100}}\n```'
    assert judged([], answer).ok is ok
    assert judged(report(orders=3200, signups=3100), answer).ok
