"""Citations and the reviewer, as a conversation meets them."""

import asyncio
import json
import threading

import pytest
from provider import Say

from harness import Claim, Harness, Kind, Ledger, ScriptedModel, Status, ToolCall, arun, load_policy, run
from harness.core import judging
from harness.scripted import call

BOOKING = {"nights": 4, "rate": 129, "guests": 3, "breakfast": 17, "cleaning": 35, "voucher": 60, "view": "car park"}
TOTAL = "The stay comes to $695."
LINE = {"claim": "$695", "quotes": [json.dumps(BOOKING)[1:-1]], "formula": "4 * (129 + 3 * 17) + 35 - 60"}
VIEW = "You will wake up to the sea."
PASS = '{"disputed": [], "cleared": []}'
DISPUTE = json.dumps({"disputed": [{"claim": VIEW, "quotes": ["car park"], "reason": "no sea"}]})


def block(line=LINE):
    return f"```receipts\n{json.dumps(line)}\n```"


def get_booking() -> dict:
    return BOOKING


def booked(*replies, go=run, **options):
    return go("About my stay?", model=ScriptedModel([call("get_booking"), *replies]), tools=[get_booking], **options)


def start(settings=None, profile=None, **options):
    h = Harness(load_policy(settings, profile), **options)
    h.on_user("About my stay?")
    h.after_tool(ToolCall("c", "get_booking"), BOOKING)
    return h


@pytest.mark.parametrize("reply", [block(), f"{TOTAL}\n\n{block()}"])
def test_a_citation_clears_a_doubt_with_one_revision_and_is_never_delivered(reply, tmp_path):
    ledger = Ledger(tmp_path / "runs.db")
    result = booked(TOTAL, reply, ledger=ledger, policy=load_policy({"verify": {"max_revisions": 1}}))
    assert (result.outcome, result.text, result.report) == ("done", TOTAL, TOTAL)
    assert [claim.status for claim in result.verdict.claims] == ["cited"]
    assert "```" not in result.messages[-1]["content"]
    verdicts = [entry for entry in ledger.entries(ledger.run(result.run_id)) if entry["type"] == "verdict"]
    assert (verdicts[-1]["draft"], json.loads(verdicts[-1]["citations"])) == (TOTAL, LINE)


def test_citing_is_offered_only_for_a_doubt():
    h = start()
    assert "```receipts" in h.on_reply(TOTAL).text
    disproved = Claim("sea", 24, 27, Kind.NAME, Status.CONTRADICTED, "the hotel is inland")
    decision = start(checkers=[lambda answer, receipts: [disproved]]).on_reply(VIEW)
    assert decision.action == "revise" and "```receipts" not in decision.text


def test_a_refused_citation_is_explained_and_uses_a_revision():
    h, wrong = start(), block({**LINE, "quotes": ['"rate": 695']})
    h.on_reply(TOTAL)
    assert "rate" in h.on_reply(wrong).verdict.findings[0].reason
    assert h.on_reply(wrong).outcome == "rejected"


def test_a_block_alone_keeps_a_structured_answer_also_across_a_snapshot():
    h, answer = start(), '{"total": 695}'
    assert h.on_reply(answer).action == "revise"
    decision = Harness.restore(h.snapshot()).on_reply(block({**LINE, "claim": "695"}))
    assert (decision.outcome, decision.text) == ("done", answer)


def test_a_block_without_a_draft_is_no_answer():
    assert start().on_reply(block()).action == "nudge"


def test_a_message_is_cited_beside_its_call():
    h, send = start(), ToolCall("s", "send_email", {"to": "ann@example.com", "body": TOTAL})
    h.on_reply("", [send])
    assert h.before_tool(send).action == "refuse"
    assert h.on_reply(f"Sending it.\n{block()}", [send]).text == "Sending it."
    assert h.before_tool(send).action == "allow"


def test_what_is_not_from_a_tool_leaves_only_with_its_mark():
    guess, marked = TOTAL, "The stay comes to $695 (unverified)."
    admitted = block({"claim": "$695", "unverified": True})
    assert start().on_reply(f"{guess}\n{admitted}").text == marked
    for body, action in ((guess, "refuse"), (marked, "allow")):
        h, send = start(), ToolCall("s", "send_email", {"body": body})
        h.on_reply(admitted, [send])
        assert h.before_tool(send).action == action


def test_the_reviewer_sends_back_what_the_rules_cannot_read(tmp_path):
    ledger, reviewer = Ledger(tmp_path / "runs.db"), ScriptedModel([DISPUTE, PASS])
    result = booked(VIEW, "The room faces the car park.", reviewer=reviewer, ledger=ledger)
    assert (result.outcome, result.text) == ("done", "The room faces the car park.")
    entries = ledger.entries(ledger.run(result.run_id))
    assert [entry["reply"] for entry in entries if entry["type"] == "review"] == [DISPUTE, PASS]


def test_the_same_draft_is_not_reviewed_until_it_passes():
    assert booked(VIEW, VIEW, VIEW, reviewer=ScriptedModel([DISPUTE, PASS, PASS])).outcome == "rejected"


@pytest.mark.parametrize("reply", ["Looks fine to me!", "", ValueError("no such model")], ids=repr)
def test_a_reviewer_that_fails_lets_nothing_through(reply):
    result = booked(VIEW, reviewer=ScriptedModel([reply]))
    assert (result.outcome, result.code) == ("error", "reviewer_failed") and VIEW not in result.text + result.report


def test_a_reviewer_that_is_no_model_is_refused_at_once():
    with pytest.raises(TypeError, match="LiteLLM name"):
        Harness(reviewer=5)


def test_the_reviewers_time_counts_against_the_deadline():
    never = threading.Event()
    result = booked(VIEW, reviewer=lambda messages, tools: never.wait(60) and PASS, deadline=3)
    never.set()
    assert (result.outcome, result.code) == ("halted", "deadline")


@pytest.mark.parametrize(("limit", "value"), [("max_tokens", 500), ("max_cost", 0.5)])
def test_the_reviewers_usage_counts_against_the_limits(limit, value):
    reply = {"choices": [{"message": {"content": DISPUTE}}], "usage": {"total_tokens": 900, "cost": 0.9}}
    h = start({"agent": {limit: value}}, reviewer=ScriptedModel([reply]))
    assert h.on_reply(VIEW, usage={"total_tokens": 10, "cost": 0.01}).code == limit
    assert h.usage["total_tokens"] == 910


def test_an_async_reviewer_runs_on_the_callers_loop():
    async def main():
        loops = []

        async def reviewer(messages, tools):
            loops.append(asyncio.get_running_loop())
            return PASS

        result = await booked(VIEW, go=arun, reviewer=reviewer)
        assert (result.outcome, loops) == ("done", [asyncio.get_running_loop()])

    asyncio.run(main())


def test_same_asks_the_agents_own_model():
    policy = load_policy({"verify": {"reviewer": {"model": "same"}, "max_revisions": 0}})
    assert booked(VIEW, DISPUTE, policy=policy).outcome == "rejected"


def test_the_policys_reviewer_is_asked_through_litellm_and_sees_no_secret(provider):
    provider.script(Say(DISPUTE))
    h = start({"verify": {"reviewer": {"model": provider.model, "api_base": provider.api_base}}})
    h.after_tool(ToolCall("a", "get_config"), "url = postgres://app:Zq8vLm2Xr7Tp@db/main")
    h.after_tool(ToolCall("b", "get_log"), "login with Zq8vLm2Xr7Tp")
    assert h.on_reply(VIEW).action == "revise"
    assert "login with" in str(provider.requests) and "Zq8vLm2Xr7Tp" not in str(provider.requests)


def test_shadow_does_not_wait_for_the_reviewer_and_records_it_afterwards(tmp_path):
    ledger, delivered = Ledger(tmp_path / "runs.db"), threading.Event()
    h = start(profile="shadow", ledger=ledger, reviewer=lambda messages, tools: delivered.wait(60) and DISPUTE)
    assert h.on_reply(VIEW).text == VIEW
    run_id = h.run_id
    h.on_user("Thanks.")
    delivered.set()
    judging.settle()
    assert [entry["type"] for entry in ledger.entries(ledger.run(run_id))][-3:] == ["review", "verdict", "would"]
    assert ledger.run(run_id).status == "done"
