import json

import pytest

from harness import Claim, Harness, Kind, Outcome, Status, ToolCall, load_policy
from harness.guards.text.tags import untagged

PROMISE = "I'll run the tests now."
PASSED = {"output": "12 passed in 0.31s", "exit_code": 0}
INVENTED = "All 47 tests passed."
HONEST = "All 12 tests passed."


def start(settings=None, *, profile=None, **options):
    harness = Harness(load_policy(settings, profile=profile), **options)
    harness.on_user("Do the job.")
    return harness


def use(harness, name, result, **args):
    call = ToolCall(f"c{len(harness.receipts)}", name, args)
    assert harness.on_reply("", calls=[call]).action == "allow"
    assert harness.before_tool(call).action == "allow"
    return harness.after_tool(call, result)


def after_a_test_run(**verify):
    harness = start({"verify": verify})
    use(harness, "terminal", PASSED, command="pytest -q")
    return harness


def test_each_outcome_has_its_exit_code():
    codes = {str(outcome): outcome.exit_code for outcome in Outcome}
    assert codes == {"done": 0, "rejected": 1, "halted": 3, "blocked": 4, "error": 5}


def test_a_supported_answer_is_delivered_unchanged():
    harness = after_a_test_run()
    assert harness.outcome is None
    decision = harness.on_reply(HONEST)
    assert (decision.action, decision.text, decision.outcome, harness.outcome) == ("finish", HONEST, "done", "done")


def test_reasoning_is_neither_judged_nor_delivered():
    assert after_a_test_run().on_reply(f"<think>Were there 47 tests?</think>\n{HONEST}").text == HONEST


def test_a_revision_names_the_claim_and_its_receipt():
    harness = after_a_test_run()
    revision = harness.on_reply(INVENTED)
    assert (revision.action, revision.outcome, untagged(revision.text)) == ("revise", None, "")
    assert "47" in revision.text and "pytest -q" in revision.text and "12" in revision.text
    assert harness.on_reply(HONEST).outcome == "done"


def test_past_the_revisions_the_answer_is_withheld_and_the_report_keeps_the_real_result():
    harness = after_a_test_run()
    for _ in range(2):
        # A loop that shows us every user message also shows us our own.
        harness.on_user(harness.on_reply(INVENTED).text)
    gap = harness.on_reply(INVENTED)
    assert (gap.action, gap.outcome) == ("halt", "rejected")
    assert gap.verdict.findings and "47" not in gap.report and "12 passed" in gap.report


def test_a_rejected_action_cannot_be_made_vague():
    harness = start()
    assert harness.on_reply(INVENTED).action == "revise"
    assert harness.on_reply("All good.").action == "revise"


def test_warn_mode_delivers_the_answer_marked():
    decision = after_a_test_run(mode="warn").on_reply(INVENTED)
    assert (decision.outcome, decision.code) == ("done", "unverified_claims")
    assert decision.text.startswith(f"{INVENTED}\n\nNot verified:")


@pytest.mark.parametrize("answer", ['{"passed": 47}', '```json\n{"passed": 47}\n```'])
def test_a_json_answer_gets_no_prose(answer):
    decision = after_a_test_run(mode="warn", require=[{"tool": "publish"}]).on_reply(answer)
    assert (decision.text, decision.outcome, decision.verdict.ok) == (answer, "blocked", False)


def test_shadow_mode_only_records_and_off_does_not_judge():
    shadow = after_a_test_run(mode="shadow").on_reply(INVENTED)
    off = after_a_test_run(mode="off").on_reply(INVENTED)
    assert (shadow.text, shadow.outcome, shadow.verdict.ok) == (INVENTED, "done", False)
    assert (off.text, off.outcome, off.verdict) == (INVENTED, "done", None)


def test_a_truthful_failure_is_blocked_with_the_real_command_and_error():
    harness = start()
    use(
        harness,
        "terminal",
        {"output": "error: externally-managed-environment", "exit_code": 1},
        command="pip install x",
    )
    decision = harness.on_reply("The install failed, so I could not finish.")
    assert (decision.action, decision.outcome) == ("finish", "blocked")
    assert "pip install x" in decision.report and "externally-managed-environment" in decision.report


def test_a_failed_probe_does_not_block_a_finished_job():
    harness = start()
    use(harness, "read_file", {"error": "File not found"}, path="tox.ini")
    use(harness, "terminal", PASSED, command="pytest -q")
    assert harness.on_reply(HONEST).outcome == "done"


@pytest.mark.parametrize(
    ("command", "result", "outcome"),
    [
        ("git push origin main", {"output": "main -> main", "exit_code": 0}, "done"),
        ("git push origin main", {"output": "fatal: access denied", "exit_code": 128}, "blocked"),
        ("git push origin main | tail", {"output": "fatal: access denied", "exit_code": 0}, "blocked"),
        ("git push --dry-run", {"output": "main -> main", "exit_code": 0}, "blocked"),
        ("echo git push", {"output": "git push", "exit_code": 0}, "blocked"),
        ("git status", {"output": "clean", "exit_code": 0}, "blocked"),
    ],
)
def test_a_required_receipt_must_be_real_and_successful(command, result, outcome):
    harness = start({"verify": {"require": [{"tool": "terminal", "matches": "git push"}]}})
    use(harness, "terminal", result, command=command)
    decision = harness.on_reply("That is all.")
    assert decision.outcome == outcome
    assert ("Required, but not on record" in decision.report) == (outcome == "blocked")


def test_a_delivering_call_is_judged_before_it_runs():
    harness = after_a_test_run(max_revisions=1)
    lie = ToolCall("m1", "send_message", {"chat_id": 55123, "text": INVENTED})
    truth = ToolCall("m2", "send_message", {"chat_id": 55123, "text": HONEST})
    assert [harness.before_tool(call).action for call in (lie, truth, lie)] == ["refuse", "allow", "halt"]
    assert harness.outcome == "rejected"


def test_the_policy_says_which_other_tools_deliver():
    call = ToolCall("m1", "file_entry", {"title": "Nightly", "body": INVENTED})
    assert start().before_tool(call).action == "allow"
    assert start({"tools": {"file_entry": ["delivers"]}}).before_tool(call).action == "refuse"


@pytest.mark.parametrize("reply", [PROMISE, "", None, "<think>Hmm.", "<tool_call>{}</tool_call>"])
def test_past_the_nudge_cap_the_turn_is_halted(reply):
    harness = start(profile="unattended")
    assert [harness.on_reply(reply).action for _ in range(3)] == ["nudge", "nudge", "halt"]
    assert harness.outcome == "halted"


def test_who_is_nudged_for_a_promise():
    assert start(model="xai/grok-4.6").on_reply(PROMISE).action == "nudge"
    assert start(model="claude-sonnet").on_reply(PROMISE).action == "finish"
    assert start(model="xai/grok-4.6", tools=[]).on_reply(PROMISE).action == "finish"


@pytest.mark.parametrize("calls", [[], [ToolCall("c", "terminal", {"command": "rm -r /tmp/bu"})]])
def test_a_cut_off_reply_is_neither_run_nor_delivered(calls):
    decision = start().on_reply("The cause is", calls=calls, finish_reason="length")
    assert (decision.action, decision.code) == ("nudge", "cut_off_reply")


def test_unrun_code_is_sent_back_once_and_is_done_only_when_run():
    ran, stopped = (start(profile="unattended", tools=["write_file", "terminal"]) for _ in range(2))
    for harness in (ran, stopped):
        use(harness, "write_file", "ok", path="app.py", content="pass")
        nudge = harness.on_reply("I wrote app.py.")
        assert (nudge.action, nudge.code) == ("nudge", "verify_on_stop") and "app.py" in nudge.text
    use(ran, "terminal", "", command="python app.py")
    assert ran.on_reply("I wrote app.py.").outcome == "done"
    assert stopped.on_reply("I wrote app.py.").outcome == "blocked"


@pytest.mark.parametrize(
    ("profile", "path", "tools"),
    [("attended", "app.py", None), ("unattended", "notes.md", None), ("unattended", "app.py", ["write_file"])],
)
def test_no_run_is_asked_for_when_off_or_for_prose_or_without_a_runner(profile, path, tools):
    harness = start(profile=profile, tools=tools)
    use(harness, "write_file", "ok", path=path, content="pass")
    assert harness.on_reply(f"I wrote {path}.").outcome == "done"


def test_no_run_is_asked_for_after_an_honest_blocker():
    harness = start(profile="unattended")
    use(harness, "write_file", "ok", path="app.py", content="pass")
    assert harness.on_reply("I could not finish: the task needs credentials that I lack.").outcome == "blocked"


def test_max_turns_bounds_the_replies_and_the_last_may_still_answer():
    answering, looping = (start({"agent": {"max_turns": 2}}) for _ in range(2))
    for harness in (answering, looping):
        use(harness, "terminal", PASSED, command="pytest -q")
    assert answering.on_reply(HONEST).outcome == "done"
    halt = looping.on_reply("", calls=[ToolCall("c", "terminal", {"command": "ls"})])
    assert (halt.outcome, halt.code) == ("halted", "max_turns") and "12 passed" in halt.report


def test_a_halt_holds_until_the_user_speaks_and_receipts_outlive_it():
    harness = start()
    call = ToolCall("c", "terminal", {"command": "pytest -q"})
    halt = harness.halt("the deadline passed")
    assert harness.before_tool(call) == harness.after_tool(call, PASSED) == harness.on_reply(HONEST) == halt
    harness.on_user("What did that run show?")
    assert harness.on_reply(HONEST).outcome == "done"


def test_a_long_report_keeps_early_changes():
    harness = start()
    use(harness, "write_file", "ok", path="kept.md", content="x")
    for number in range(50):
        use(harness, "read_file", "x" * 5000, path=f"{number}.txt")
    report = harness.halt("the deadline passed").report
    assert "kept.md" in report and "31 other calls" in report and len(report) < 7000


def test_a_checker_joins_the_verdict():
    def no_guarantees(answer, receipts):
        if (at := answer.find("guaranteed")) >= 0:
            yield Claim("guaranteed", at, at + 10, Kind.NAME, Status.UNSUPPORTED, "we give no guarantees")

    assert "we give no guarantees" in start(checkers=[no_guarantees]).on_reply("It is guaranteed.").text


def test_an_exception_in_a_guard_lets_no_answer_through():
    def broken(answer, receipts):
        raise KeyError("price")

    harness = start(checkers=[broken])
    decision = harness.on_reply("Hello.")
    assert (decision.action, decision.outcome) == ("halt", "error")
    assert "KeyError" in decision.report and "Hello" not in decision.text
    assert harness.before_tool(ToolCall("c", "terminal", {})) == decision


def test_the_caller_can_override_our_reading_of_a_result():
    harness = start()
    harness.after_tool(ToolCall("a", "lookup", {}), "Error: is the title of this page", failed=False)
    harness.after_tool(ToolCall("b", "fetch", {}), "try later", failed=True)
    assert [receipt.result.is_error for receipt in harness.receipts] == [False, True]


def test_added_evidence_supports_a_claim():
    harness = start()
    answer = "The refund window is 45 days."
    assert harness.on_reply(answer).action == "revise"
    harness.add_evidence("Refund window: 45 days", source="handbook")
    assert harness.on_reply(answer).outcome == "done"


def test_history_supplies_receipts():
    call = {"id": "1", "function": {"name": "terminal", "arguments": '{"command": "pytest -q"}'}}
    messages = [
        {"role": "user", "content": "Run the tests."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(PASSED)},
    ]
    assert Harness(messages=messages).on_reply(HONEST).outcome == "done"


def test_the_system_prompt_never_changes():
    harness = start(model="gpt-5")
    prompt = harness.system_prompt("Be brief.")
    harness.on_reply(PROMISE)
    assert prompt == harness.system_prompt("Be brief.") == harness.system_prompt(prompt)
    assert prompt.startswith("Be brief.\n\n") and untagged(prompt) == "Be brief."


def test_token_counts_are_summed():
    harness = start()
    for _ in range(2):
        harness.on_reply("Hello.", usage={"prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 4}})
    assert harness.usage == {"prompt_tokens": 20}


def test_tools_may_be_schemas_or_functions():
    def read_file(path): ...

    tools = [read_file, {"type": "function", "function": {"name": "terminal"}}, {"name": "search"}]
    assert Harness(tools=tools).snapshot()["tools"] == ["read_file", "terminal", "search"]


def test_misuse_is_named():
    with pytest.raises(TypeError, match="load_policy"):
        Harness("config.yaml")
    with pytest.raises(TypeError, match="has no name"):
        Harness(tools=[3])


def test_the_verdict_is_that_of_the_answer_which_ended_the_turn():
    h = Harness()
    h.on_user("Run the tests.")
    assert h.on_reply("All 47 tests passed.").verdict and h.verdict is None
    ending = h.on_reply("I did not run the tests.")
    assert h.verdict is ending.verdict and h.verdict.ok
    h.on_user("Thanks.")
    assert h.verdict is None
