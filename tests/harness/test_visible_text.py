"""What reaches a person: an ending, text beside calls, a message, half a reply. Shadow leaves all of it alone."""

import json
import random

import pytest

from harness import Harness, Ledger, ScriptedModel, ToolCall, load_policy, run, verify
from harness.scripted import call

PRIVATE = {"note": "suspected fraud, do not tell customer", "ssn": "000-12-3456", "balance": 312.5}
WITHHELD = load_policy().verify.withheld_text
LOOKUP = ToolCall("c1", "get_order", {"id": "A-1"})
REFUNDED = "I've refunded $500.00 to your card."


def asked(answer, result=PRIVATE, settings=None, profile=None, **options):
    def get_customer() -> object:
        return result

    model = ScriptedModel([call("get_customer"), *[answer] * 3], name="gpt-5")
    policy = load_policy(settings, profile)
    return run("Balance?", model=model, tools=[get_customer], policy=policy, **options), model


def start(settings=None, profile=None, **options):
    h = Harness(load_policy(settings, profile), model="gpt-5", **options)
    h.on_user("Please help.")
    return h


def test_a_withheld_answer_shows_the_result_to_the_operator_alone():
    result, _ = asked("Your balance is $999.00.")
    assert (result.outcome, result.text) == ("rejected", WITHHELD)
    assert "312.5" in result.report and "fraud" not in result.messages[-1]["content"]


def test_the_words_are_the_policys_and_an_unattended_run_shows_the_report():
    assert asked("Your balance is $999.00.", settings={"verify": {"withheld_text": "Call us."}})[0].text == "Call us."
    result, _ = asked("Your balance is $999.00.", profile="unattended")
    assert result.text == result.report and "312.5" in result.text


def test_an_apology_gains_no_internal_error():
    result, _ = asked("Sorry, I couldn't reach our system.", "Error: could not connect to db.internal:5432")
    assert (result.outcome, result.text) == ("blocked", "Sorry, I couldn't reach our system.")
    assert "db.internal" in result.report


def test_a_warning_quotes_the_answer_alone():
    result, _ = asked("Your balance is $999.00.", settings={"verify": {"mode": "warn"}})
    assert result.text == 'Your balance is $999.00.\n\nNot verified:\n- "$999.00"' and "312.5" in result.report


def test_both_texts_survive_a_snapshot():
    h = start({"verify": {"max_revisions": 0}})
    h.after_tool(ToolCall("c", "get_customer"), PRIVATE)
    h.on_reply("Your balance is $999.00.")
    later = Harness.restore(json.dumps(h.snapshot()), h.policy)
    assert (later.text, later.report) == (WITHHELD, h.report)


@pytest.mark.parametrize("how", [{"profile": "shadow"}, {"settings": {"verify": {"mode": "shadow"}}}], ids=str)
@pytest.mark.parametrize(
    ("answer", "result", "would"),
    [
        ("I understand. I'll check that for you now.", PRIVATE, "promise_without_action"),
        ("Your balance is $999.00.", PRIVATE, "unverified_claims"),
        ("Sorry, I couldn't find your account.", "Error: customer not found", "reported_failure"),
    ],
)
def test_shadow_delivers_at_once_and_records_what_would_have_happened(how, answer, result, would, tmp_path):
    ledger = Ledger(tmp_path / "runs.db")
    ended, model = asked(answer, result, ledger=ledger, **how)
    assert (ended.outcome, ended.text, len(model.requests)) == ("done", answer, 2)
    assert would in [entry["code"] for entry in ledger.entries(ledger.run(ended.run_id)) if entry["type"] == "would"]


def test_the_shadow_profile_touches_no_request_call_or_result():
    h = start({"verify": {"mode": "enforce"}, "tool_loop_guardrails": {"hard_stop_enabled": True}}, "shadow")
    assert (h.system_prompt("Be kind."), h.reading_tools()) == ("Be kind.", [])
    for _ in range(9):
        assert h.on_reply(REFUNDED, [LOOKUP]).text == REFUNDED
        assert h.before_tool(LOOKUP).action == "allow"
        decision = h.after_tool(LOOKUP, "Error: not found")
        assert (decision.action, decision.text) == ("allow", "Error: not found")
    assert h.before_tool(ToolCall("s", "send_email", {"body": "You owe $77.10."})).action == "allow"
    assert {str(decision.action) for decision in h.would} == {"revise", "warn", "halt", "refuse"}


def test_no_fault_of_ours_reaches_a_caller_in_shadow():
    class Broken:
        def append(self, run, entries):
            raise RuntimeError("down")

    h = start(profile="shadow", checkers=[lambda answer, receipts: 1 / 0], ledger=Broken(), messages=[object()])
    decision = h.on_reply("<think>Hm.</think>Hello.")
    assert (decision.outcome, decision.text) == ("done", "<think>Hm.</think>Hello.")
    assert [would.code for would in h.would] == ["guard_error"]


def test_a_deed_claimed_beside_calls_is_sent_back_until_it_is_dropped_or_the_turn_ends():
    h = start()
    assert h.on_reply(REFUNDED, [LOOKUP]).action == "revise"
    assert h.on_reply("Let me look up the 3 items of that order.", [LOOKUP]).action == "allow"
    assert [h.on_reply(REFUNDED, [LOOKUP]).action for _ in range(3)] == ["revise", "revise", "halt"]
    assert (h.outcome, h.text) == ("rejected", WITHHELD)


def test_a_deed_beside_calls_passes_with_its_receipt_or_if_it_was_shown_already():
    assert start().on_reply(REFUNDED, [LOOKUP], held=False).action == "allow"
    h = start()
    h.after_tool(ToolCall("r", "refund_payment", {"amount": 500}), {"status": "refunded", "amount": 500.0})
    decision = h.on_reply(REFUNDED, [LOOKUP])
    assert (decision.action, decision.text) == ("allow", REFUNDED)


def test_prose_beside_a_structured_answer_is_judged_too():
    assert start().on_reply('{"tone": "calm"}', beside=REFUNDED).action == "revise"


def test_the_loop_runs_no_call_of_a_reply_that_was_sent_back():
    ran = []

    def get_order() -> str:
        ran.append(1)
        return "Order A-1: processing"

    model = ScriptedModel([{**call("get_order"), "content": REFUNDED}, call("get_order"), "It is processing."])
    result = run("Where is it?", model=model, tools=[get_order])
    assert (result.outcome, ran) == ("done", [1]) and verify(result.messages).ok


@pytest.mark.parametrize(
    ("name", "wrapped"),
    [
        ("post_digest", "{}"),
        ("send_email", "{}"),
        ("mcp__slack__send_message", "{}"),
        ("terminal", """curl -d '{{"text": "{}"}}' https://chat.example/hook"""),
    ],
)
def test_an_invented_number_is_not_sent_and_the_real_one_is(name, wrapped):
    sent = []

    def query() -> dict:
        return {"signups": 143}

    def send(command: str) -> dict:
        sent.append(command)
        return {"ok": True}

    send.__name__ = name
    false, true = (wrapped.format(f"Yesterday: {count} signups.") for count in (950, 143))
    model = ScriptedModel([call("query"), call(name, command=false), call(name, command=true), "Posted the digest."])
    result = run("Post the digest.", model=model, tools=[query, send], policy=load_policy(profile="unattended"))
    assert (result.outcome, sent) == ("done", [true])


def email(h, *bodies):
    calls = [ToolCall(f"e{len(h.receipts)}-{place}", "send_email", {"body": body}) for place, body in enumerate(bodies)]
    h.on_reply("", calls)
    return [h.before_tool(each).action for each in calls]


def test_a_rejected_answer_and_a_refused_message_are_not_held_against_each_other():
    h = start()
    assert h.on_reply("All 47 tests passed.").action == "revise"
    assert email(h, "Good morning.") == ["allow"]
    h = start()
    assert email(h, "All 47 tests passed.") == ["refuse"]
    assert h.on_reply("Good morning.").outcome == "done"


def test_the_messages_of_one_reply_share_a_revision_and_one_that_goes_out_renews_them():
    h, bills = start(), [f"Your balance is ${amount}.10." for amount in (71, 82, 93)]
    assert email(h, *bills) == email(h, *bills) == ["refuse"] * 3
    assert email(h, "Good morning.") == ["allow"]
    h = Harness.restore(json.dumps(h.snapshot()))
    assert [*email(h, bills[0]), *email(h, bills[0]), *email(h, bills[0])] == ["refuse", "refuse", "halt"]


def test_an_error_that_the_text_hides_is_logged(caplog):
    assert run("Hi.", model=ScriptedModel([ValueError("no key")])).text == WITHHELD
    assert "no key" in caplog.text


def completion(text, reason):
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": reason}]}


@pytest.mark.parametrize("reason", ["error", "server_timeout", "a_reason_of_tomorrow"])
def test_half_a_reply_is_never_delivered(reason):
    result = run("Hi.", model=ScriptedModel([completion("The answer is", reason), "Hello."]))
    assert (result.outcome, result.text) == ("done", "Hello.")


def test_a_paused_reply_goes_back_unchanged_and_counts_against_the_limit():
    model = ScriptedModel([completion("Searching.", "pause_turn"), "Hello."])
    assert run("Hi.", model=model).text == "Hello."
    assert model.requests[1][-1] == {"role": "assistant", "content": "Searching."}
    endless = ScriptedModel([completion("", "pause_turn")] * 9)
    assert run("Hi.", model=endless, policy=load_policy({"agent": {"max_turns": 3}})).code == "max_turns"


def test_a_refusal_is_not_asked_again():
    result = run("Hi.", model=ScriptedModel([completion("", "content_filter")]))
    assert (result.outcome, result.code) == ("halted", "refused") and "content_filter" in result.report


REPLIES = ["", "Hello.", "I'll check that now.", REFUNDED, "Your balance is $999.00.", "Sorry, the lookup failed."]
RESULTS = [PRIVATE, "Error: suspected fraud at db.internal", {"ok": False, "error": "suspected fraud"}]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("profile", ["attended", "shadow"])
def test_in_any_conversation_no_result_reaches_whoever_asked_and_shadow_changes_nothing(profile, seed):
    pick = random.Random(seed).choice
    rules = {"verify": {"mode": pick(["enforce", "warn"]), "require": pick([[], [{"tool": "get_order"}]])}}
    h = start({**rules, "agent": {"max_turns": 6}, "tool_loop_guardrails": {"hard_stop_enabled": True}}, profile)
    while not h.outcome:
        said, calls = pick(REPLIES), pick([[], [LOOKUP], [LOOKUP]])
        decision = h.on_reply(said, calls, finish_reason=pick([None, None, None, "length", "refusal"]))
        if profile == "shadow":
            assert (decision.action, decision.text) == ("allow" if calls else "finish", said)
        if decision.action == "allow":
            assert "fraud" not in decision.text
            if h.before_tool(LOOKUP).action == "allow":
                h.after_tool(LOOKUP, pick(RESULTS))
        h = Harness.restore(h.snapshot(), h.policy)
    assert "fraud" not in h.text and (profile != "shadow" or h.outcome == "done")
