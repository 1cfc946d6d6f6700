"""A ledger that is away or locked."""

import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from provider import ScriptedProvider

from harness import Harness, Ledger, LedgerError, ScriptedModel, ToolCall, arun, load_policy, outbox, run
from harness.adapters.recording import named_ledger
from harness.ledger.audit import audit
from harness.scripted import call

WHOLE_RUN = ["start", "user", "reply", "call", "result", "reply", "verdict", "answer", "decision"]


class Flaky(Ledger):
    down = False

    def append(self, run, entries):
        if self.down:
            raise LedgerError("down")
        super().append(run, entries)


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("begin immediate")
        yield


def types(ledger, run_id):
    return [entry["type"] for entry in ledger.entries(ledger.run(run_id))]


def run_into_an_outage(ledger):
    def run_tests() -> str:
        ledger.down = True
        return "41 passed"

    with pytest.warns(RuntimeWarning, match="cannot be written"):
        return run("Test.", model=ScriptedModel([call("run_tests"), "41 passed."]), tools=[run_tests], ledger=ledger)


def test_the_next_writer_stores_what_an_outage_held_back(tmp_path):
    result = run_into_an_outage(ledger := Flaky(tmp_path / "runs.db"))
    ledger.down = False
    for _ in range(2):
        run("Hi.", model=ScriptedModel(["Hello."]), ledger=ledger)
    assert types(ledger, result.run_id) == WHOLE_RUN and ledger.run(result.run_id).status == "done"
    assert not audit(ledger).problems


def test_so_does_whoever_opens_the_ledger_next_and_the_run_keeps_its_job(tmp_path):
    result = run_into_an_outage(Flaky(tmp_path / "runs.db", job="backup"))
    ledger = Ledger(tmp_path / "runs.db", job="digest")
    assert (types(ledger, result.run_id), ledger.run(result.run_id).job) == (WHOLE_RUN, "backup")


def test_held_entries_are_private_and_cannot_be_forged(tmp_path, state_home):
    result = run_into_an_outage(Flaky(tmp_path / "runs.db"))
    for file in state_home.rglob("*.held"):
        assert file.stat().st_mode & 0o077 == 0
        file.write_bytes(file.read_bytes().replace(b"41 passed", b"47 passed"))
    run("Hi.", model=ScriptedModel(["Hello."]), ledger=(ledger := Ledger(tmp_path / "runs.db")))
    assert "47 passed" not in str(ledger.entries(ledger.run(result.run_id)))


def test_a_process_that_ends_while_the_ledger_is_locked_loses_nothing(tmp_path):
    ledger = Ledger(path := tmp_path / "runs.db")
    program = f"""
import sqlite3
from harness import Harness, Ledger, load_policy
h = Harness(load_policy(profile="shadow"), ledger=Ledger({str(path)!r}))
print(h.run_id, flush=True)
input()
h.on_user("Hi.")
print(h.on_reply("Hello.").text)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1, text=True) as child:
        run_id = child.stdout.readline().strip()
        with locked(path):
            assert child.communicate("\n", timeout=25)[0] == "Hello.\n"
    run("Hi.", model=ScriptedModel(["Hello."]), ledger=ledger)
    assert types(ledger, run_id) == ["start", "user", "reply", "verdict", "answer", "decision"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_shadow_loses_nothing_to_a_signal(stop, tmp_path, state_home):
    Ledger(path := tmp_path / "runs.db").close()
    program = f"""
from harness import Harness, Ledger, load_policy
h = Harness(load_policy(profile="shadow"), ledger=Ledger({str(path)!r}))
print(h.run_id, flush=True)
input()
h.on_user("Hi.")
print(h.on_reply("Hello.").text, flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1, text=True, bufsize=1) as child:
        run_id = child.stdout.readline().strip()
        with locked(path):
            child.stdin.write("\n")
            assert child.stdout.readline() == "Hello.\n"
            assert not Ledger(path, create=False).held.is_waiting(), "its writer is still alive"
            child.send_signal(stop)
            child.wait()
    assert types(Ledger(path), run_id) == ["start", "user", "reply", "verdict", "answer", "decision"]
    assert not list(state_home.rglob("*.held"))


def test_a_person_does_not_wait_for_a_locked_ledger(tmp_path, monkeypatch, state_home):
    monkeypatch.setattr(outbox, "PATIENCE_SECONDS", 0.1)
    ledger, model = Ledger(path := tmp_path / "runs.db"), ScriptedModel(["Hello."] * 2)
    with locked(path), pytest.warns(RuntimeWarning, match="it is busy"):
        results = [run("Hi.", model=model, ledger=ledger) for _ in range(2)]
    for result in results:
        assert types(ledger, result.run_id) == ["start", "user", "reply", "verdict", "answer", "decision"]
    assert not list(state_home.rglob("*.held"))


@pytest.mark.parametrize("profile", ["shadow", "rollout"])
def test_shadow_answers_while_the_ledger_is_locked(profile, tmp_path):
    ledger = Ledger(path := tmp_path / "runs.db")
    h = Harness(load_policy({"profiles": {"rollout": {"verify": {"mode": "shadow"}}}}, profile), ledger=ledger)
    with locked(path):
        h.on_user("Hi.")
        assert h.on_reply("Hello.").text == "Hello."
    assert ledger.run(h.run_id).status == "done"


@pytest.mark.parametrize("profile", ["attended", "unattended"])
def test_the_deadline_holds_while_the_ledger_is_locked(profile, tmp_path):
    ledger = Ledger(path := tmp_path / "runs.db")
    with locked(path):
        policy = load_policy(profile=profile)
        result = run("Hi.", model=ScriptedModel(["Hello."]), ledger=ledger, policy=policy, deadline=0.3)
    assert (result.outcome, result.code) == ("halted", "deadline")
    assert ledger.run(result.run_id).status == "halted"


def test_a_job_ends_on_time_while_the_ledger_is_locked_and_is_recorded_later(tmp_path):
    Ledger(path := tmp_path / "runs.db").close()
    with ScriptedProvider("openai") as model, locked(path):
        job = {"task": "Work.", "model": model.model, "api_base": model.api_base, "limits": {"time": "1s"}}
        (file := tmp_path / "nightly.json").write_text(json.dumps({**job, "ledger": str(path)}))
        # The lock is held for longer than this, and the ledger would wait 30 seconds for it.
        ended = subprocess.run([sys.executable, "-m", "harness", "run", "--job", file], timeout=25, stdout=-1)
    assert ended.returncode == 3 and b"time limit" in ended.stdout
    assert [(each.job, each.status) for each in Ledger(path).runs()] == [("nightly", "halted")]


def test_a_host_whose_ledger_cannot_be_opened_loses_nothing(tmp_path):
    (folder := tmp_path / "mount").write_text("not mounted yet")
    h = Harness(ledger=named_ledger(str(folder / "runs.db")))
    with pytest.warns(RuntimeWarning, match="cannot be written"):
        h.on_user("Hi.")
        h.on_reply("Hello.")
    folder.unlink()
    folder.mkdir()
    assert Ledger(folder / "runs.db").run(h.run_id).status == "done"


def test_the_event_loop_runs_while_a_hook_waits_for_the_ledger(tmp_path):
    ledger = Ledger(path := tmp_path / "runs.db")

    async def main():
        with locked(path):
            task = asyncio.create_task(arun("Hi.", model=ScriptedModel(["Hello."]), ledger=ledger))
            await asyncio.sleep(0.2)
            assert not task.done()
        return await task

    assert asyncio.run(main()).outcome == "done"


def test_a_secret_stays_covered_after_a_snapshot(tmp_path):
    h = Harness(ledger=(ledger := Ledger(tmp_path / "runs.db")))
    h.on_user("Look.")
    h.after_tool(ToolCall("a", "get_config"), "postgres://app:Zq8vLm2Xr7Tp@db/main")
    Harness.restore(h.snapshot(), ledger=ledger).after_tool(ToolCall("b", "get_log"), "login with Zq8vLm2Xr7Tp")
    stored = str(ledger.entries(ledger.run(h.run_id)))
    assert "login with" in stored and "Zq8vLm2Xr7Tp" not in stored
