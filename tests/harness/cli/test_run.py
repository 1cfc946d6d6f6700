import json
import os
import pty
import subprocess
import sys

import pytest
from provider import Fail, Say, ScriptedProvider, use

from harness.cli import main

pytestmark = pytest.mark.usefixtures("workdir")

UNITTESTS = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n"
RUN_TESTS = use("terminal", command=f"'{sys.executable}' -m unittest")


def arguments(provider, *extra):
    return ["run", "Do the job.", "--model", provider.model, "--api-base", provider.api_base, *extra]


@pytest.fixture
def harness_run(cli, provider):
    return lambda *extra: cli(*arguments(provider, "--tools", "terminal,read_file,write_file", *extra))


def test_done_after_a_nudge_and_a_revision(provider, harness_run, workdir):
    (workdir / "test_it.py").write_text(UNITTESTS)
    provider.script("I'll run the tests now.", "47 tests passed.", RUN_TESTS, "2 tests passed.")
    result = harness_run()
    assert (result.exit_code, result.stdout) == (0, "2 tests passed.\n")
    assert [line.split()[0] for line in result.stderr.splitlines()] == ["nudge", "revise", "call", "result", "outcome"]


def test_rejected(provider, harness_run):
    provider.script(*["Splendid news, 47 tests passed."] * 3)
    result = harness_run()
    assert result.exit_code == 1
    assert "withheld" in result.stdout
    assert "Splendid" not in result.output


def test_halted(provider, harness_run):
    provider.script(*[use("terminal", command="cat missing.txt")] * 20)
    result = harness_run()
    assert result.exit_code == 3
    assert "cat missing.txt" in result.stdout
    assert len(provider.requests) <= 6


def test_blocked(provider, harness_run):
    provider.script(use("terminal", command="cp data.db backup.db"), "The backup failed: I could not copy the file.")
    result = harness_run()
    assert result.exit_code == 4
    assert "cp data.db backup.db" in result.stdout and "No such file" in result.stdout


def test_error(provider, harness_run):
    provider.script(Fail(401, "this key was revoked"))
    result = harness_run("--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["outcome"], report["claims"]) == (5, "error", [])
    assert "this key was revoked" in report["text"]


def test_json_is_one_object_with_the_claims(provider, harness_run, workdir):
    (workdir / "stock.txt").write_text("widgets: 4821\n")
    provider.script(use("read_file", path="stock.txt"), "There are 4821 widgets.")
    report = json.loads(harness_run("--json").stdout)
    assert (report["outcome"], report["text"]) == ("done", "There are 4821 widgets.")
    (claim,) = report["claims"]
    assert claim["status"] == "verified"
    assert "4821" in report["text"][claim["start"] : claim["end"]]


def test_tools_are_off_unless_named(cli, provider, workdir):
    provider.script(use("terminal", command="touch made"), "I have no tools.")
    cli(*arguments(provider))
    assert not provider.requests[0].get("tools")
    assert len(provider.requests) == 2
    assert not (workdir / "made").exists()


def test_the_config_file_and_profile_apply(provider, harness_run, workdir):
    (workdir / "policy.yaml").write_text("profiles:\n  trial:\n    verify: {mode: shadow}\n")
    provider.script("47 tests passed.")
    assert harness_run("--config", "policy.yaml", "--profile", "trial").stdout == "47 tests passed.\n"


def test_a_terminal_makes_the_run_attended(provider, workdir, monkeypatch):
    (workdir / "policy.yaml").write_text("profiles:\n  attended:\n    agent: {finish_the_job: Someone is watching.}\n")
    provider.script("Hello.", "Hello.")
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal) as tty, open(os.devnull) as nothing:
        for stdin in (tty, nothing):
            monkeypatch.setattr(sys, "stdin", stdin)
            with pytest.raises(SystemExit):
                main(arguments(provider, "--config", "policy.yaml"))
    assert ["Someone is watching." in json.dumps(request) for request in provider.requests] == [True, False]


def test_escape_sequences_and_markup_stay_text(provider, harness_run, workdir):
    (workdir / "note.txt").write_text("\x1b]0;title\x07 {braces} <red>")
    provider.script(use("read_file", path="note.txt"), Say("[bold]Hello\x1b]title\x07"))
    result = harness_run()
    assert "[bold]Hello" in result.stdout
    assert "{braces} <red>" in result.stderr
    assert not {"\x1b", "\x07"} & set(result.output)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--tools", "shell"], "no tool 'shell'"),
        (["--config", "missing.yaml"], "missing.yaml"),
        (["--profile", "unatended"], "unattended"),
        (["--api-base", "localhost:8080"], "http://"),
        (["--model", " "], "empty"),
    ],
)
def test_bad_usage_is_exit_2_before_any_request(cli, extra, cause):
    with ScriptedProvider("openai") as provider:
        result = cli(*arguments(provider, *extra))
    assert (result.exit_code, result.stdout, provider.requests) == (2, "", [])
    assert cause in result.stderr


WATCHED = """
import sys

def note(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = args[1][0] if event == "socket.connect" else args[0]
        print(host, file=open("hosts", "a"))
        if host != "127.0.0.1":
            raise OSError("not the model")

sys.addaudithook(note)
from harness.cli import main
main()
"""


def test_a_fresh_process_reaches_only_the_model_loads_no_dotenv_and_cleans_up_on_sigterm(workdir, ends):
    (workdir / ".env").write_text("FROM_DOTENV=loaded\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    command = "printenv FROM_DOTENV > seen; sleep 600 & echo $! > pid; kill -TERM $PPID; wait"
    with ScriptedProvider("anthropic") as provider:
        provider.script(use("terminal", command=command))
        process = subprocess.run(
            [sys.executable, "-c", WATCHED, *arguments(provider, "--tools", "terminal")],
            env={**environment, "ANTHROPIC_API_KEY": "test-key"},
            capture_output=True,
        )
    assert process.returncode == 3 and b"received SIGTERM" in process.stdout
    assert set((workdir / "hosts").read_text().split()) == {"127.0.0.1"}
    assert (workdir / "seen").read_text() == ""
    assert ends(int((workdir / "pid").read_text()))
