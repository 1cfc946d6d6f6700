"""Events, one by one: the cases that test_clients.py cannot make a real client produce."""

import json
import os
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from harness import Ledger, load_policy
from harness.adapters.claude_code import EVENTS, recorded, respond
from harness.adapters.claude_code import store as store
from harness.adapters.claude_code.wire import MAX_TEXT
from harness.cli import main

SAMPLES = Path(__file__).with_name("samples")
PASSED = {"stdout": "12 passed in 0.31s", "stderr": "", "interrupted": False}
TRUE, FALSE = "12 tests passed.", "47 tests passed."


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def hook(data, *options):
    result = CliRunner().invoke(main, ["hook", *map(str, options)], input=data, catch_exceptions=False)
    assert result.exit_code == 0
    reply = json.loads(result.stdout or "{}")
    assert reply.get("hookSpecificOutput", {}).get("permissionDecision", "deny") == "deny"
    return reply


def event(name, **fields):
    return {"session_id": "s", "cwd": "/srv/shop", "hook_event_name": name, **fields}


def fire(name, *options, **fields):
    return hook(json.dumps(event(name, **fields)), *options)


def bash(command, call_id="t1"):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call_id}


def run_tests(**fields):
    assert fire("UserPromptSubmit", prompt="Run the tests.", **fields) == {}
    assert fire("PreToolUse", **bash("pytest"), **fields) == {}
    assert fire("PostToolUse", **bash("pytest"), tool_response=PASSED, **fields) == {}


def stop(answer, *options, **fields):
    return fire("Stop", *options, last_assistant_message=answer, **fields)


def config(tmp_path, **settings):
    (path := tmp_path / "policy.yaml").write_text(json.dumps(settings), encoding="utf-8")
    return "--config", path


@pytest.fixture
def transcript(tmp_path):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "pytest"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": PASSED["stdout"]}
    said = [("user", "Run the tests."), ("assistant", [call]), ("user", [result]), ("assistant", FALSE)]
    lines = [json.dumps({"type": role, "message": {"role": role, "content": content}}) for role, content in said]
    (path := tmp_path / "transcript.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return str(path)


def test_the_report_of_a_subagent_that_ran_nothing_is_no_evidence():
    fire("UserPromptSubmit", prompt="Have the tests run.")
    fire("SubagentStart", agent_id="a1", agent_type="general-purpose")
    report = {"status": "completed", "agentId": "a1", "content": [{"type": "text", "text": "The total is 4817."}]}
    fire("PostToolUse", tool_name="Agent", tool_input={"prompt": "Add."}, tool_use_id="t1", tool_response=report)
    assert stop("The total is 4817.")["decision"] == "block"


def test_a_subagent_is_sent_back_on_a_count_of_its_own():
    child = {"agent_id": "a1", "agent_type": "general-purpose"}
    run_tests()
    fire("SubagentStart", **child)
    replies = [fire("SubagentStop", last_assistant_message=TRUE, **child) for _ in range(3)]
    assert [reply.get("decision") for reply in replies] == ["block", "block", None]
    assert stop(TRUE) == {}
    assert fire("SubagentStop", last_assistant_message=FALSE, agent_id="a2", agent_type="") == {}


def test_continuations_are_capped_until_the_next_prompt():
    run_tests()
    replies = [stop(FALSE, stop_hook_active=number > 0) for number in range(4)]
    assert [reply.get("decision") for reply in replies] == ["block", "block", None, None]
    assert '"47" (contradicted)' in replies[2]["systemMessage"]
    fire("UserPromptSubmit", prompt="Are you sure?")
    assert stop(FALSE)["decision"] == "block"


def test_a_lost_record_cannot_continue_a_turn_for_ever():
    reply = stop(FALSE, stop_hook_active=True)
    assert list(reply) == ["systemMessage"]
    assert "not checked" in reply["systemMessage"]


@pytest.mark.parametrize(("mode", "is_marked"), [("warn", True), ("shadow", False), ("off", False)])
@pytest.mark.parametrize("answer", [FALSE, '{"tests_passed": 47}'])
def test_the_milder_modes_never_continue(tmp_path, mode, is_marked, answer):
    run_tests()
    reply = stop(answer, *config(tmp_path, verify={"mode": mode}))
    assert list(reply) == ["systemMessage"] * is_marked
    assert ("Not verified" in str(reply)) == is_marked


def test_failures_in_one_reply_count_once():
    def fail(calls):
        for call in calls:
            assert fire("PostToolUseFailure", "--profile", "unattended", **call, error="Exit code 2") == {}
        return fire("PostToolBatch", "--profile", "unattended", tool_calls=calls)

    run_tests()
    fire("PostToolBatch", tool_calls=[bash("pytest")])
    assert fail([bash(f"make {number}", f"wide{number}") for number in range(9)]) == {}
    replies = [fail([bash(f"make one{number}", f"one{number}")]) for number in range(7)]
    assert [reply.get("continue", True) for reply in replies] == [True] * 6 + [False]


def test_a_call_that_the_user_refused_is_no_success():
    fire("UserPromptSubmit", prompt="Push it.")
    fire("PreToolUse", **bash("git push"))
    fire("PostToolBatch", tool_calls=[{**bash("git push"), "tool_response": "The user doesn't want to proceed."}])
    assert stop("I pushed the branch.")["decision"] == "block"


def test_the_result_of_an_interrupted_batch_is_kept():
    fire("PostToolBatch", tool_calls=[])
    run_tests()
    assert stop(TRUE) == {}


@pytest.mark.parametrize(("answer", "decision"), [(TRUE, None), (FALSE, "block")])
def test_a_session_under_way_is_read_from_its_transcript(transcript, answer, decision):
    reply = stop(answer, transcript_path=transcript)
    assert (reply.get("decision"), reply.get("systemMessage")) == (decision, None)


def test_a_result_that_the_transcript_holds_is_not_recorded_twice(transcript):
    fire("PostToolUse", **bash("pytest"), tool_response=PASSED, transcript_path=transcript)
    fire("PostToolBatch", tool_calls=[bash("pytest")])
    assert len(recorded(None, "s").receipts) == 1


def test_an_event_without_the_answer_takes_it_from_the_transcript(transcript):
    assert '"47"' in fire("Stop", transcript_path=transcript)["reason"]
    assert "last_assistant_message" in fire("Stop")["systemMessage"]


def test_an_unreadable_transcript_is_announced(tmp_path):
    (path := tmp_path / "transcript.jsonl").write_text("no JSON", encoding="utf-8")
    assert "Earlier results are missing" in fire("PreToolUse", **bash("ls"), transcript_path=str(path))["systemMessage"]


@pytest.mark.parametrize("damage", ["file", "snapshot", "progress"])
def test_a_damaged_record_is_announced_and_rebuilt(transcript, damage):
    run_tests()
    if damage == "file":
        store.path_of("s").write_bytes(b"not a database" * 100)
    else:
        with store.locked("s") as record:
            record.put("", damage, {"unknown": 1})
    reply = stop(FALSE, transcript_path=transcript)
    assert "damaged" in reply["systemMessage"]
    assert "the result shows 12" in reply["reason"]
    assert stop(TRUE) == {}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not JSON"),
        (b"\xff\x00{", "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        (b"[]", "not a JSON object"),
        (b"{}", "hook_event_name"),
        (b'{"hook_event_name": "Stop", "session_id": 7}', "session_id"),
        (json.dumps(event("PreToolUse")), "tool_name"),
        (json.dumps(event("PostToolBatch", tool_calls=[3])), "tool_calls"),
    ],
)
def test_bad_input_is_a_warning(data, cause):
    reply = hook(data)
    assert list(reply) == ["systemMessage"]
    assert cause in reply["systemMessage"]


def test_a_bad_policy_is_a_warning(tmp_path):
    reply = stop(FALSE, *config(tmp_path, verify={"mdoe": "warn"}))
    assert list(reply) == ["systemMessage"]
    assert "mdoe" in reply["systemMessage"]


def test_a_record_that_cannot_be_written_is_a_warning(tmp_path):
    (tmp_path / "state").write_text("a file", encoding="utf-8")
    assert list(stop(FALSE)) == ["systemMessage"]


@pytest.mark.parametrize("options", [["--confg", "x"], ["--config"], ["extra"], ["--settings", "--profile", "none"]])
def test_bad_usage_does_not_exit_with_the_code_that_blocks(cli, options):
    result = cli("hook", *options)
    assert result.exit_code == 1
    assert "Error" in result.stderr


def test_an_unknown_event_is_left_alone():
    assert fire("Notification", message="Waiting") == {}


def test_long_texts_keep_both_ends_within_the_cap(tmp_path):
    reply = fire("SessionStart", *config(tmp_path, finish_the_job="🧾" * MAX_TEXT))
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert MAX_TEXT - 10 < len(text.encode("utf-16-le")) // 2 <= MAX_TEXT
    assert text.endswith("</receipt-harness>")


def test_a_tools_text_cannot_steer_the_terminal():
    fire("UserPromptSubmit", prompt="Fetch the report.")
    fire("PostToolUseFailure", **bash("fetch"), error="Exit code 1\nerror: refused\x1b]0;title\x07")
    assert "refused\\x1b]0;title\\x07" in stop("I could not fetch the report: the request failed.")["systemMessage"]


@pytest.mark.parametrize("session_id", ["../../outside", "", "a" * 5000, "nul\x00 \ud800"], ids=range(4))
def test_any_session_id_gets_a_private_record_of_its_own(tmp_path, session_id):
    run_tests(session_id=session_id)
    [record] = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert record.parent == store.folder()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (record, record.parent)] == [0o600, 0o700]
    assert stop(TRUE, session_id=session_id) == {}
    assert stop(TRUE, session_id="another")["decision"] == "block"


def test_old_records_go_when_a_session_starts():
    run_tests(session_id="old")
    run_tests(session_id="recent")
    os.utime(store.path_of("old"), (0, 0))
    fire("SessionStart")
    assert recorded(None, "recent").receipts
    with pytest.raises(LookupError, match="no record"):
        recorded(None, "old")


def test_the_printed_command_runs_in_parallel_from_any_folder(cli, workdir):
    (workdir / "my policy.yaml").write_text("verify: {max_revisions: 0}", encoding="utf-8")
    hooks = json.loads(cli("hook", "--settings", "--config", "my policy.yaml").stdout)["hooks"]
    assert tuple(hooks) == EVENTS
    (project := workdir / "project").mkdir()
    (project / "harness.py").write_text("raise SystemExit(2)", encoding="utf-8")

    def send(name, **fields):
        command, data = hooks[name][0]["hooks"][0]["command"], json.dumps(event(name, **fields))
        return subprocess.check_output(command, shell=True, cwd=project, input=data, text=True)

    def finish(number):
        return send("PostToolUse", **bash(f"pytest {number}", f"t{number}"), tool_response=PASSED)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(finish, range(6))) == [""] * 6
    assert sorted(receipt.call.id for receipt in recorded(None, "s").receipts) == [f"t{n}" for n in range(6)]
    assert "rejected" in send("Stop", last_assistant_message=FALSE)


def test_a_turn_is_one_run_in_the_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_LEDGER", str(tmp_path / "runs.db"))
    run_tests()
    assert [run.status for run in Ledger().runs()] == ["running"]
    assert stop(FALSE)["decision"] == "block"
    assert stop(TRUE, stop_hook_active=True) == {}
    assert [run.status for run in Ledger().runs()] == ["done"]
    assert CliRunner().invoke(main, ["audit"]).exit_code == 0


def test_a_ledger_that_cannot_be_opened_warns_and_the_answer_is_still_checked(tmp_path):
    run_tests()
    reply = stop(FALSE, "--ledger", tmp_path)
    assert reply["decision"] == "block"
    assert "The ledger cannot be written" in reply["systemMessage"]


def step(command, output, call_id, *options):
    fire("PreToolUse", *options, **bash(command, call_id))
    fire("PostToolUse", *options, **bash(command, call_id), tool_response=output)
    return fire("PostToolBatch", *options, tool_calls=[{**bash(command, call_id), "tool_response": output}])


def stored_bytes(tmp_path):
    return b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".key")


def test_no_secret_is_stored_and_an_answer_may_still_repeat_one(tmp_path):
    ledger = ("--ledger", tmp_path / "runs.db")
    fire("UserPromptSubmit", *ledger, prompt="Log in with api_key = Hn4kPw9Yc2Vb77 and find the password.")
    step("cat db.yaml", "host: db\npassword: Zq8vLm2Xr7Tp", "t1", *ledger)
    step("login Zq8vLm2Xr7Tp", "welcome, Hn4kPw9Yc2Vb77", "t2", *ledger)
    invented = "The token is `ghp_R7mK2pQ9xW4nB8vC3zL6tY1s`."
    assert [stop(invented, *ledger).get("decision") for _ in range(2)] == ["block", "block"]
    assert stop("The password is `Zq8vLm2Xr7Tp`.", *ledger) == {}
    stored = stored_bytes(tmp_path)
    assert b"host: db" in stored
    assert [secret for secret in (b"Zq8vLm2Xr7Tp", b"Hn4kPw9Yc2Vb77", b"R7mK2pQ9xW4n") if secret in stored] == []


def test_calls_that_differ_only_in_a_secret_stay_different_calls():
    fire("UserPromptSubmit", prompt="Try the keys.")
    tries = [step(f"check --token=Zq8vLm2Xr7T{letter}", "ok", f"t{n}") for n, letter in enumerate("abcc")]
    assert list(map(bool, tries)) == [False, False, False, True]


def test_a_record_in_the_first_format_opens_whole_and_loses_its_secrets(tmp_path):
    store.folder().mkdir(parents=True)
    with closing(sqlite3.connect(store.path_of("s"))) as database:
        database.executescript((SAMPLES / "hook-record-1.sql").read_text(encoding="utf-8"))
    assert b"Zq8vLm2Xr7Tp" in stored_bytes(tmp_path)
    report = {"status": "completed", "agentId": "a1", "content": []}
    fire("PostToolUse", tool_name="Agent", tool_input={}, tool_use_id="t5", tool_response=report)
    # It had used one of its two revisions.
    assert [stop(FALSE, stop_hook_active=True).get("decision") for _ in range(2)] == ["block", None]
    fire("UserPromptSubmit", prompt="And now?")
    assert stop("12 tests passed at 9fceb02, and there are 140 bolts.") == {}
    assert [receipt.call.id for receipt in recorded(None, "s").receipts] == ["t1", "t2", "t4", "t3", "t5"]
    assert not any(secret in stored_bytes(tmp_path) for secret in (b"Zq8vLm2Xr7Tp", b"Hn4kPw9Yc2Vb"))


@pytest.mark.parametrize(("settings", "replies"), [({}, 95), ({"agent": {"max_turns": 90}}, 90)])
def test_a_long_task_is_stopped_only_by_a_cap_that_the_policy_sets(settings, replies):
    policy, made = load_policy(settings), 0
    respond(policy, event("UserPromptSubmit", prompt="Read the files."))
    while made < 95:
        made += 1
        call = {"tool_name": "Read", "tool_input": {"file_path": f"{made}.txt"}, "tool_use_id": f"t{made}"}
        respond(policy, event("PostToolUse", **call, tool_response=f"page {made}"))
        if respond(policy, event("PostToolBatch", tool_calls=[call])).get("continue") is False:
            break
    assert made == replies


def test_shadow_says_nothing_and_records_what_would_have_happened(tmp_path):
    options = ("--profile", "shadow", "--ledger", tmp_path / "runs.db")
    replies = [fire("SessionStart", *options), fire("UserPromptSubmit", *options, prompt="Run the tests.")]
    replies += [step("pytest", "12 passed in 0.31s", f"t{number}", *options) for number in range(3)]
    replies += [stop(FALSE, *options), hook(b"[]", *options), fire("PreToolUse", *options)]
    assert replies == [{}] * 8
    [run] = Ledger(tmp_path / "runs.db").runs()
    assert "unverified_claims" in [would.code for would in run.would]
