import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from ledgers import FALSE, PASSED, TESTS, TRUE, record, sql, turn
from postgres import PASSWORD

from harness import Harness, Ledger, LedgerError, ToolCall, run
from harness.ledger.answers import stored_answers
from harness.ledger.chain import VERSION
from harness.scripted import ScriptedModel, call

SAMPLES = Path(__file__).parent / "samples"


def test_a_call_is_on_record_before_it_runs_and_its_result_before_the_model_sees_it(ledger, ledger_target):
    seen = []

    def look():
        with Ledger(ledger_target, create=False) as other:
            [current] = other.runs()
            seen.append((current.status, other.entries(current)[-1]["type"]))

    def run_tests() -> str:
        look()
        return "12 passed"

    def model(messages, tools):
        look()
        return script(messages, tools)

    script = ScriptedModel([call("run_tests"), TRUE])
    assert run("Run the tests.", model=model, tools=[run_tests], ledger=ledger).outcome == "done"
    assert seen == [("running", "user"), ("running", "call"), ("running", "result")]


def test_the_summary_tells_what_the_run_did(ledger_target):
    with Ledger(ledger_target, job="nightly") as ledger:
        done = record(ledger, FALSE, TRUE)
        blocked = record(ledger, "The tests failed.", result={"output": "1 failed", "exit_code": 1})
    assert (done.status, done.job, done.model, done.task) == ("done", "nightly", "gpt-5", "Run the tests.")
    assert (done.replies, done.usage, done.verdicts, done.rejected) == (3, {"total_tokens": 20}, 2, False)
    assert done.findings["contradicted"] and done.started < done.updated
    assert (done.tools, blocked.tools) == ({"terminal": (1, 0)}, {"terminal": (1, 1)})
    assert (blocked.status, blocked.code) == ("blocked", "reported_failure")


def test_odd_text_and_arguments_survive(ledger):
    text = "nul \0, lone \ud800, 😀, %s ? ' \" \\u0000 \r\n"
    loop = []
    loop.append(loop)
    args = {text: text, "day": date(2026, 3, 9), 7: float("nan"), "loop": loop}
    stored = record(ledger, task=text, call=ToolCall(text, text, args), result=text)
    [result] = [entry for entry in ledger.entries(stored) if entry["type"] == "result"]
    assert (stored.task, list(stored.tools), result["text"], result["args"][text]) == (text, [text], text, text)
    assert (result["args"]["day"], result["args"]["7"]) == ("2026-03-09", "nan")
    assert "nested too deeply" in json.dumps(result, allow_nan=False)


def test_a_turn_left_without_an_outcome_is_interrupted_once_the_next_begins(ledger):
    harness = Harness(ledger=ledger)
    harness.add_evidence("The office is in Leeds.")
    turn(harness)
    turn(harness)
    first, second = ledger.conversation(ledger.runs()[0].conversation)
    assert (first.status, second.status, second.follows) == ("interrupted", "running", first.id)
    assert ledger.runs() == [second, first] and ledger.run(first.id[:10]) == first


def test_a_run_with_no_process_to_watch_is_running_until_it_falls_silent(tmp_path, monkeypatch):
    ledger = Ledger(tmp_path / "l.db", pid=0)
    assert record(ledger).status == "running"
    monkeypatch.setattr("harness.ledger.runs.SILENCE_SECONDS", 0)
    assert ledger.runs()[0].status == "interrupted"


def test_a_model_named_after_the_start_is_recorded(ledger):
    harness = Harness(ledger=ledger)
    harness.on_user("Hello.")
    harness.configure(model="qwen3")
    harness.on_reply("Hello.")
    [stored] = ledger.runs()
    assert stored.model == stored_answers(ledger, stored)[0].policy.model == "qwen3"


def test_each_branch_of_a_restored_conversation_keeps_its_own_receipts(ledger):
    harness = Harness(ledger=ledger)
    turn(harness, TRUE)
    branch = Harness.restore(harness.snapshot(), ledger=ledger)
    turn(harness, "All 13 tests passed.", result="13 passed")
    turn(branch, "All 14 tests passed.", result="14 passed")
    harness.on_user("How many was that?")
    harness.on_reply("13 tests passed.")
    [answer] = stored_answers(ledger, ledger.runs()[0])
    assert {claim.receipt.raw for claim in answer.verdict.claims} == {"13 passed"}


def test_history_is_on_record_but_is_not_counted_as_the_run_s_work(ledger):
    asked = {"id": "c0", "type": "function", "function": {"name": "read_file", "arguments": "{}"}}
    history = [{"role": "assistant", "tool_calls": [asked]}, {"role": "tool", "tool_call_id": "c0", "content": "x"}]
    turn(Harness(messages=history, ledger=ledger), TRUE)
    [stored] = ledger.runs()
    assert list(stored.tools) == ["terminal"]
    assert [entry["name"] for entry in ledger.entries(stored) if entry["type"] == "result"] == ["read_file", "terminal"]


def test_the_default_ledger_needs_no_set_up_and_is_private(state_home):
    before = os.umask(0)
    try:
        ledger = Ledger()
        record(ledger, TRUE)
    finally:
        os.umask(before)
    modes = {path.name: path.stat().st_mode & 0o777 for path in state_home.rglob("*")}
    files = ("ledger.db", "ledger.db-wal", "ledger.db-shm", "ledger.key")
    assert modes == {"receipt-harness": 0o700, **dict.fromkeys(files, 0o600)}


@pytest.mark.parametrize("name", ["empty.db", "new/deep/é ?#%41.db"])
def test_an_empty_file_or_an_odd_path_becomes_a_private_ledger(workdir, name, monkeypatch):
    Path("empty.db").touch(0o644)
    monkeypatch.setenv("HARNESS_LEDGER", name)
    assert record(Ledger(), TRUE).status == "done"
    assert Path(name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("notes.txt", "not a database"),
        ("notes.txt/l.db", "notes.txt is not a folder"),
        ("shop.db", "not a ledger.*orders"),
        (".", "it is a folder"),
        ("", "a file's path or a postgresql:// URL"),
        ('"postgresql://me:hunter22@127.0.0.1/x"', "URL, not '.postgresql://me@127"),
        ("host=127.0.0.1 password=hunter22", "URL, not as key=value settings$"),
        (":memory:", "a file's path or"),
        ("mysql://me:hunter22@127.0.0.1/x", "not 'mysql://me@127.0.0.1/x'"),
    ],
)
def test_what_is_no_ledger_is_refused_and_left_alone(workdir, target, cause):
    Path("notes.txt").write_text("Dear diary, " * 50)
    sql("shop.db", "CREATE TABLE orders (id)")
    before = {path: path.read_bytes() for path in workdir.iterdir()}
    with pytest.raises(LedgerError, match=cause):
        Ledger(target)
    assert {path: path.read_bytes() for path in workdir.iterdir()} == before


@pytest.mark.parametrize(
    ("password", "cause"), [("wrong-zebra", "authentication failed"), ("%zebra", "%25"), ("a@zebra", "%40")]
)
def test_an_error_never_shows_the_password(postgres, password, cause):
    with pytest.raises(LedgerError, match=cause) as raised:
        Ledger(postgres.new_url().replace(PASSWORD, password))
    assert "zebra" not in str(raised.value)


def test_without_the_extra_the_error_names_it(postgres, monkeypatch):
    url = postgres.new_url()
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(LedgerError, match=r"\.\[postgres\]"):
        Ledger(url)


def test_a_fleet_shares_its_key_through_the_environment(ledger_target, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("HARNESS_LEDGER_KEY", "the key of the whole fleet")
    for machine in "ab":
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / machine))
        record(Ledger(ledger_target), TRUE)
    assert cli("audit", "--ledger", ledger_target).exit_code == 0
    monkeypatch.setenv("HARNESS_LEDGER_KEY", "short")
    with pytest.raises(LedgerError, match="too short"):
        Ledger(ledger_target)
    monkeypatch.delenv("HARNESS_LEDGER_KEY")
    assert len(Ledger(ledger_target, create=False).runs()) == 2
    assert cli("audit", "--ledger", ledger_target).exit_code == 2
    with pytest.raises(LedgerError, match="another key"):
        Ledger(ledger_target)


def test_a_newer_format_is_refused_also_by_a_writer_that_has_it_open(ledger, ledger_target):
    sql(ledger_target, f"UPDATE harness_ledger SET value = '{VERSION + 1}' WHERE name = 'format'")
    for use in (lambda: Ledger(ledger_target, create=False), lambda: ledger.append("r", [{"type": "user"}])):
        with pytest.raises(LedgerError, match=f"version {VERSION + 1}, newer than.*upgrade"):
            use()


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_stored_sample_of_each_version_is_read_audited_replayed_and_extended(version, workdir, cli, monkeypatch):
    """A sample holds a pruned run, a revised answer, and a next turn that rests on the same receipt."""
    monkeypatch.setenv("HARNESS_LEDGER_KEY", "the key of the samples")
    monkeypatch.setenv("HARNESS_LEDGER", "sample.db")
    with closing(sqlite3.connect("sample.db")) as connection:
        connection.executescript((SAMPLES / f"ledger-{version}.sql").read_text())
    ledger = Ledger()
    later, revised = ledger.runs()
    assert (revised.job, revised.tools, later.status) == ("nightly", {"terminal": (1, 0)}, "done")
    assert [answer.verdict.ok for answer in stored_answers(ledger, revised)] == [False, True]
    assert json.loads(stored_answers(ledger, later)[0].verdict.claims[0].receipt.raw) == PASSED
    summary = json.loads(cli("replay", "--json").stdout)["summary"]
    assert (summary["drafts"], summary["now_rejected"], summary["now_passed"]) == (3, 0, 0)
    record(ledger, TRUE, call=TESTS)
    assert "3, and 1 pruned" in cli("audit").stdout


def test_recording_loads_no_heavy_library():
    program = "import sys, harness; harness.Harness(ledger=harness.Ledger()).on_user('Hi'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "sqlite3" in loaded and not {"psycopg", "psutil", "loguru", "asyncio", "click"} & set(loaded)
