import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import shop_server
import uvicorn
import yaml
from jsonschema import Draft202012Validator
from provider import Hang, ScriptedProvider, use
from referencing import Registry, Resource

from harness import Ledger
from harness.jobs.file import KEYS, JobFile
from harness.redaction import MASK, redact

ROOT = Path(__file__).parents[3]
SHOP = {"command": sys.executable, "args": [str(ROOT / "tests/helpers/shop_server.py")]}
SECRET = "b7Kq2mXw9TzR4vLp"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.got.append(json.loads(body) if body else self.path)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Retry-After", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        """Keeps stderr for the program under test."""


@pytest.fixture
def hook(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.got, server.statuses, server.root = [], [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TELL", f"{server.root}/{SECRET}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model():
    with ScriptedProvider("openai") as server:
        yield server


@pytest.fixture
def job(workdir, model, hook):
    """Writes a job file in a folder other than the current one."""

    def write(**keys):
        file = workdir / "site" / "nightly.yaml"
        file.parent.mkdir(exist_ok=True)
        usual = {"task": "Do the job.", "model": model.model, "api_base": model.api_base, "tools": ["terminal"]}
        draft = file.with_suffix(".new")
        draft.write_text(yaml.safe_dump({**usual, "alerts": ["${TELL}"], "heartbeat": f"{hook.root}/beat", **keys}))
        return draft.replace(file)

    return write


def start(file, **streams):
    """As cron does: in another folder, with next to no variables."""
    bare = {"PATH": "/usr/bin:/bin", **{name: os.environ[name] for name in ("XDG_STATE_HOME", "TELL")}}
    command = [sys.executable, "-m", "harness", "run", "--job", file]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **streams}
    return subprocess.Popen(command, env=bare, cwd="/", text=True, **streams)


def written_pid(file, process):
    while not (file.exists() and file.read_text().endswith("\n")):
        assert process.poll() is None
        time.sleep(0.02)
    return int(file.read_text())


def test_a_job_works_in_its_own_folder_is_recorded_and_beats(cli, job, model, hook, workdir):
    file = job(policy="rules.yaml", ledger="runs.db")
    (file.parent / "rules.yaml").write_text("verify: {require: [{matches: touch}]}")
    model.script(use("terminal", command="touch made"), "That is all.", "That is all.")
    assert [cli("run", "--job", "site/nightly.yaml").exit_code for _ in range(2)] == [0, 4]
    blocked, done = Ledger(file.parent / "runs.db").runs(job="nightly")
    assert (file.parent / "made").exists() and Path.cwd() == workdir and done.status == "done"
    beat, alert = hook.got
    assert beat == "/beat" and "Required" in alert.pop("text")
    assert alert == {"job": "nightly", "outcome": "blocked", "exit_code": 4, "run": blocked.id}


@pytest.mark.parametrize(
    ("age", "answer", "code"),
    [
        (3, "The backup is 3 hours old.", 0),
        (216, "The backup is 216 hours old and outside the 24-hour window.", 4),
        (216, "PROBLEM: the backup is 216 hours old.", 4),
    ],
)
def test_bad_news_from_a_python_tool_alerts_and_sends_no_heartbeat(cli, job, model, hook, age, answer, code):
    file = job(task="Check that the backup is under 24 hours old.", tools=[f"checks_{age}_{code}:backup_age"])
    source = f"def backup_age(name: str):\n    return {{'age_hours': {age}}}\n"
    file.with_name(f"checks_{age}_{code}.py").write_text(source)
    model.script(use("backup_age", name="db"), answer)
    assert cli("run", "--job", file).exit_code == code and "PROBLEM:" in model.requests[0]["messages"][0]["content"]
    assert [each if code == 0 else each["text"] for each in hook.got] == [answer if code else "/beat"]


def test_a_job_with_a_profile_of_its_own_is_still_unwatched(cli, job, model, hook):
    model.script("OK.")
    file = job(profile="night", policy={"profiles": {"night": {"agent": {"max_nudges": 1}}}})
    assert cli("run", "--job", file).exit_code == 4 and hook.got[0]["outcome"] == "blocked"


def test_a_python_tool_that_exits_does_not_end_the_job_in_silence(cli, job, model, hook):
    file = job(tools=["quitting:back_up"])
    file.with_name("quitting.py").write_text("import sys\ndef back_up():\n    sys.exit(0)\n")
    model.script(use("back_up"))
    assert cli("run", "--job", file).exit_code == 5 and "SystemExit" in hook.got[0]["text"]


@pytest.mark.parametrize("answer", ["OK.", "Do you want me to run the backup now?"])
def test_a_job_that_called_nothing_is_blocked(cli, job, model, hook, answer):
    model.script(answer)
    assert cli("run", "--job", job()).exit_code == 4 and "No tool was run" in hook.got[0]["text"]


def test_a_hidden_exit_code_is_not_done(cli, job, model, hook):
    (file := job(task="Run ./backup.sh.")).with_name("backup.sh").write_text("echo 'error: refused' >&2; exit 1")
    model.script(use("terminal", command="sh backup.sh 2> log | tail"), *["The backup completed successfully."] * 3)
    assert cli("run", "--job", file).exit_code in (1, 4) and "/beat" not in hook.got


@pytest.mark.parametrize("mode", ["enforce", "off"])
def test_the_check_runs_after_the_answer_and_its_failure_blocks(cli, job, model, hook, mode):
    file = job(check=f"ls made || {{ echo host=db password={SECRET}; exit 3; }}", policy={"verify": {"mode": mode}})
    model.script(use("terminal", command="pwd"), "That is all.", use("terminal", command="touch made"), "That is all.")
    failed, passed = cli("run", "--job", file), cli("run", "--job", file)
    assert (failed.exit_code, passed.exit_code, hook.got[1]) == (4, 0, "/beat")
    assert "The check failed (exit 3)" in failed.stdout and "No such file" in hook.got[0]["text"]
    assert SECRET not in failed.output + json.dumps(hook.got) + cli("runs", "export").stdout
    assert [run.status for run in Ledger().runs()] == ["done", "blocked"]


def test_the_time_limit_holds_while_the_check_hangs(cli, job, model, hook):
    model.script(use("terminal", command="pwd"), "That is all.")
    result = cli("run", "--job", job(check="sleep 600", limits={"time": "3s"}))
    assert result.exit_code in (3, 4) and "/beat" not in hook.got


@pytest.mark.parametrize("detach", ["setsid nohup", ""])
def test_a_service_lives_or_else_the_job_is_not_done(cli, job, model, hook, detach):
    script = f"{detach} sleep 600 > app.log 2>&1 &\necho $! > pid; echo app restarted, running"
    (file := job(task="Restart the app.")).with_name("restart.sh").write_text(script)
    model.script(use("terminal", command="sh restart.sh"), *["I restarted the app and it is running."] * 3)
    result = cli("run", "--job", file)
    if detach:
        service = psutil.Process(int(file.with_name("pid").read_text()))
        assert service.status() != psutil.STATUS_ZOMBIE
        service.kill()
    assert (result.exit_code == 0, "/beat" in hook.got) == (bool(detach), bool(detach))
    assert detach or "sleep 600" in hook.got[0]["text"]


def test_a_job_reaches_an_mcp_server_by_url(cli, job, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(shop_server.server.streamable_http_app(), log_level="critical"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            shop = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
            model.script(use("mcp__shop__get_variable", name="NO_SUCH_NAME"), "That is all.")
            assert cli("run", "--job", job(policy={"mcp_servers": {"shop": shop}})).exit_code == 0
        finally:
            server.should_exit = True
            thread.join()
    assert "unset" in model.requests[-1]["messages"][-1]["content"]


def test_the_example_job_runs_with_its_reviewer(cli, job, model, hook):
    example = yaml.safe_load((ROOT / "examples/jobs/nightly.yaml").read_text())
    file = job(**{key: example[key] for key in ("task", "tools", "check", "policy")})
    file.with_name("pytest").write_text("echo 3 passed in 0.1s")
    file.with_name("publish.sh").write_text("mkdir public && echo hi > public/index.html")
    publish, tests = (use("terminal", command=f"sh {name}") for name in ("publish.sh", "pytest"))
    model.script(publish, tests, publish, "3 tests passed, and publish.sh ran.", '{"disputed": [], "cleared": []}')
    result = cli("run", "--job", file)
    assert (result.exit_code, hook.got, len(model.requests)) == (0, ["/beat"], 5), result.output
    assert "Not run" in model.requests[1]["messages"][-1]["content"]


def test_a_plain_run_is_recorded_only_when_asked(cli, model, workdir, state_home):
    model.script("Hello.", "Hello.")
    plain = ["run", "Greet.", "--model", model.model, "--api-base", model.api_base]
    assert cli(*plain).exit_code == 0 and not state_home.exists()
    assert cli(*plain, "--ledger", "runs.db").exit_code == 0
    assert [run.status for run in Ledger("runs.db").runs()] == ["done"]


@pytest.mark.parametrize("limit", [{"turns": 2}, {"tokens": 30}, {"cost": 0.0001}, {"time": "0.5s"}], ids=min)
def test_each_limit_halts_and_wins_over_the_policy(cli, job, model, hook, limit):
    model.script(use("terminal", command="pwd"), Hang() if "time" in limit else use("terminal", command="ls"))
    lax = {"models": [{"match": "gpt", "agent": {"max_turns": 50, "max_tokens": 9000, "max_cost": 9}}]}
    result = cli("run", "--job", job(limits=limit, policy=lax))
    assert result.exit_code == 3 and min(limit) in result.stdout
    assert [alert["outcome"] for alert in hook.got] == [run.status for run in Ledger().runs()] == ["halted"]


def test_sigterm_halts_records_alerts_and_leaves_no_child(job, model, hook, ends):
    model.script(use("terminal", command="echo begun; setsid sleep 600 & echo $! > pid; wait"))
    with start(file := job()) as process:
        child = written_pid(file.parent / "pid", process)
        process.terminate()
        assert "received SIGTERM" in process.communicate()[0]
    assert process.returncode == 3 and ends(child)
    assert "sleep 600" in hook.got[0]["text"] and Ledger().runs()[0].status == "halted"


def test_the_lock_holds_until_its_holder_is_killed_and_no_child_keeps_it(cli, job, model, hook):
    model.script(use("terminal", command="echo $$ > pid; exec sleep 600"), use("terminal", command="pwd"), "Hello.")
    with start(file := job()) as process:
        child = written_pid(file.parent / "pid", process)
        try:
            assert cli("run", "--job", file).exit_code == 6 and not hook.got
            assert cli("run", "--job", job(alerts=[{"url": "${TELL}", "outcomes": "overlap"}])).exit_code == 6
            process.kill()
            process.wait()
            assert cli("run", "--job", file).exit_code == 0
        finally:
            process.kill()
            os.kill(child, signal.SIGKILL)
    assert hook.got[0]["outcome"] == "overlap"
    assert [run.status for run in Ledger().runs()] == ["done", "interrupted"]


def test_a_hanging_mcp_tool_is_stopped_and_its_server_saw_no_secret(cli, job, model, ends, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET[::-1])
    looks = [use("mcp__shop__get_variable", name=name) for name in ("OPENAI_API_KEY", "TELL")]
    model.script(*looks, use("mcp__shop__start_daemon"), use("mcp__shop__hang"))
    respond = model.respond

    def signal_during_the_last_call(*request):
        if len(model.requests) == 3:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGTERM)).start()
        return respond(*request)

    model.respond = signal_during_the_last_call
    assert cli("run", "--job", job(policy={"mcp_servers": {"shop": SHOP}})).exit_code == 3
    *seen, pids = [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]
    assert all("unset" in each for each in seen) and all(ends(int(pid)) for pid in re.findall(r"\d+", pids))


def test_the_time_limit_holds_while_a_server_starts(cli, job, ends):
    mute = {"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 600"], "connect_timeout": 600}
    file = job(policy={"mcp_servers": {"mute": mute}}, limits={"time": "2s"})
    assert cli("run", "--job", file).exit_code == 3
    assert ends(int((file.parent / "pid").read_text())) and Ledger().runs()[0].status == "halted"


@pytest.mark.parametrize(
    ("keys", "code", "cause"),
    [
        ({"ledger": "nightly.yaml/runs.db"}, 5, "ledger cannot be opened"),
        ({"policy": {"mcp_servers": {"gone": {"command": "./gone"}}}}, 5, "did not start"),
        ({"policy": "gone.yaml"}, 2, "gone.yaml"),
        ({"limits": {"time": 20}}, 2, "with its unit"),
        ({"limts": {}}, 2, "Did you mean limits?"),
        ({"policy": {"budget": 3}}, 2, "not a known key"),
        ({"task": "${NO_SUCH_TASK}"}, 2, "NO_SUCH_TASK"),
        ({"heartbeat": "${NO_SUCH_URL}"}, 2, "NO_SUCH_URL"),
        ({"alerts": ["${NO_SUCH_URL}", "${TELL}"]}, 2, "NO_SUCH_URL"),
        ({"model": None}, 2, "has no model"),
        ({"tools": ["termnal"]}, 2, "Did you mean terminal?"),
        ({"tools": ["my tools:age"]}, 2, "module:function"),
        ({"tools": ["no_such_module:age"]}, 2, "No module named 'no_such_module'"),
        ({"tools": ["json:no_such_function"]}, 2, "no_such_function"),
        ({"tools": ["math:pi"]}, 2, "math:pi cannot be loaded"),
    ],
)
def test_a_job_that_cannot_start_still_alerts(cli, job, model, hook, keys, code, cause):
    result = cli("run", "--job", job(**keys))
    assert (result.exit_code, model.requests) == (code, []) and cause in result.output
    assert [(each["outcome"], each["exit_code"], cause in each["text"]) for each in hook.got] == [("error", code, True)]


@pytest.mark.parametrize(("statuses", "tries"), [([503, 429], 3), ([500] * 9, 3), ([404], 1), ([302], 1)])
def test_an_alert_is_retried_and_its_failure_changes_nothing(cli, job, model, hook, statuses, tries):
    hook.statuses += statuses
    model.script(use("terminal", command="pwd"), "Hello.")
    result = cli("run", "--job", job(alerts=[{"url": "${TELL}", "outcomes": ["done"]}], heartbeat=None))
    assert (result.exit_code, len(hook.got)) == (0, tries) and SECRET not in result.output
    assert ("not delivered" in result.stderr) == (statuses != [503, 429])


def test_slack_gets_model_text_as_plain_text_within_its_limit(cli, job, model, hook):
    model.script("<!channel> <https://example.com|look> " + "& " * 4000)
    alerts = [{"url": "${TELL}", "format": "slack", "outcomes": ["done"]}]
    cli("run", "--job", job(alerts=alerts, heartbeat=None, policy={"verify": {"mode": "off"}}))
    title, text = (block["text"] for block in hook.got[0]["blocks"])
    assert hook.got[0]["text"] == title["text"] and title["text"].startswith("nightly: done")
    assert text["type"] == "plain_text" and text["text"].startswith("&lt;!channel&gt; &lt;https")
    assert len(text["text"]) <= 3000


def test_secrets_reach_neither_the_shell_nor_anything_written(cli, job, model, hook, monkeypatch):
    ours = {"OPENAI_API_KEY": "p" + SECRET[::-1], "HARNESS_LEDGER_KEY": SECRET.upper(), "TELL": os.environ["TELL"]}
    token = SECRET.swapcase()
    for name, value in {**ours, "SHOP_TOKEN": token}.items():
        monkeypatch.setenv(name, value)
    model.script(use("terminal", command="env > seen; echo $SHOP_TOKEN; false"), f"It failed with {token}.")
    result = cli("run", "--json", "--job", file := job())
    seen = (file.parent / "seen").read_text()
    assert token in seen and not any(value in seen for value in ours.values())
    assert result.exit_code == 4 and hook.got and token not in result.output + json.dumps(hook.got)


@pytest.mark.parametrize(
    "shown", ["postgres://me:{}@db/shop", "host=db password={} dbname=shop", "\x1b[1mDB_PASSWORD\x1b[0m={}"]
)
def test_a_secret_found_once_stays_covered_where_it_stands_alone(cli, job, model, hook, shown):
    password = SECRET[::-1]
    (file := job()).with_name("settings").write_text(shown.format(password) + "\n")
    calls = [use("terminal", command=each) for each in ("cat settings", f"echo {password}; false")]
    model.script(*calls, f"The login with {password} failed.")
    result = cli("run", "--job", file)
    assert result.exit_code == 4 and password in json.dumps(model.requests[1]) and MASK in hook.got[0]["text"]
    assert password not in result.output + json.dumps(hook.got) + cli("runs", "export").stdout
    assert redact(password) == password


def test_a_name_in_the_heartbeat_stays_with_the_tools_and_its_key_does_not(cli, job, model, hook, monkeypatch):
    key = SECRET[::-1]
    monkeypatch.setenv("PING", key)
    monkeypatch.setenv("DATABASE", "orders_production-01")
    (file := job(heartbeat=hook.root + "/${PING}/${DATABASE}")).with_name("keys").write_text(key)
    model.script(use("terminal", command='echo "$PING/$DATABASE" > seen; cat keys'), "That is all.")
    result = cli("run", "--job", file)
    assert file.with_name("seen").read_text() == "/orders_production-01\n"
    assert hook.got == [f"/{key}/orders_production-01"] and key not in result.output + cli("runs", "export").stdout


@pytest.mark.parametrize(("keys", "code"), [({}, 4), ({"limts": {}}, 2)])
def test_a_log_that_cannot_be_written_costs_no_alert_and_changes_no_exit_code(job, model, hook, keys, code):
    model.script(use("terminal", command="./backup.sh"), "The backup failed.")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as log, start(job(**keys), stdout=log, stderr=log) as process:
        assert process.wait() == code
    assert [alert["exit_code"] for alert in hook.got] == [code]


@pytest.mark.parametrize("mode", ["enforce", "warn", "shadow", "off"])
def test_the_log_names_the_run_and_warns_if_a_failure_would_be_done(cli, job, model, mode):
    model.script(use("terminal", command="./backup.sh"), "The backup failed.")
    result = cli("run", "--job", job(policy={"verify": {"mode": mode}}))
    assert (result.exit_code, "Warning" in result.stderr) == ((0, True) if mode in ("shadow", "off") else (4, False))
    assert result.stderr.count(f"{Ledger().runs()[0].id}, started 20") == 1


def test_a_file_saved_on_windows_reads_the_same_and_a_repeated_key_has_its_line(cli, job):
    expected = JobFile(str(file := job(limits={"time": "1h 30 min"}))).job()
    text = file.read_text()
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert JobFile(str(file)).job() == expected and expected.seconds == 5400
    file.write_text(f"model: other\n{text}")
    assert re.search(r"nightly.yaml:\d+: model is given twice", cli("run", "--job", file).stderr)


@pytest.mark.parametrize("extra", [[], ["Greet."], ["--job", "a.yaml", "--model", "m"]])
def test_a_task_with_a_model_or_else_a_job(cli, extra):
    result = cli("run", *extra)
    assert result.exit_code == 2 and "Give " in result.stderr


def test_the_schema_the_example_and_the_manual_agree_with_the_reader(workdir, monkeypatch):
    schema, policy = (json.loads((ROOT / f"policies/{name}.schema.json").read_text()) for name in ("job", "policy"))
    registry = Registry().with_resource("policy.schema.json", Resource.from_contents(policy))
    validator = Draft202012Validator(schema, registry=registry)
    manual = (ROOT / "docs/jobs.md").read_text()
    assert set(schema["properties"]) == set(KEYS) and all(f"`{key}`" in manual for key in KEYS)
    assert not validator.is_valid({"task": "a", "model": "b", "limits": {"cost": -1}})
    for name in ("SLACK_WEBHOOK_URL", "HEARTBEAT_URL"):
        monkeypatch.setenv(name, "https://example.com/hook")
    for text in (re.search(r"```yaml\n(.*?)```", manual, re.S)[1], (ROOT / "examples/jobs/nightly.yaml").read_text()):
        validator.validate(yaml.safe_load(text))
        Path("job.yaml").write_text(text)
        job = JobFile("job.yaml").job()
        assert (job.seconds, job.policy.agent.max_cost, job.policy.profile) == (1200, 2.5, "unattended")
