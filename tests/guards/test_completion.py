import pytest

from harness import Harness, ToolCall, load_policy

PASSED = ("pytest -q", "3 passed in 0.1s", 0)
EDIT = ("sed -i s/a/b/ app.py", "", 0)


def ending(requirement, runs, answer="That is all."):
    h = Harness(load_policy({"verify": {"require": requirement}}))
    h.on_user("Do the nightly work.")
    for command, output, code in runs:
        h.after_tool(ToolCall("c", "terminal", {"command": command}), {"output": output, "exit_code": code})
    return h.on_reply(answer)


@pytest.mark.parametrize("pattern", ["publish.sh", r"\./publish\.sh"])
@pytest.mark.parametrize(
    ("run", "outcome"),
    [
        (("./publish.sh", "", 0), "done"),
        (("ls; ./publish.sh", "", 0), "done"),
        (("./publish.sh && echo ok", "ok", 0), "done"),
        (("set -o pipefail; ./publish.sh | tail", "", 0), "done"),
        (("./publish.sh; echo exit=$?", "exit=0\n", 0), "done"),
        (("./publish.sh; echo exit=$?", "exit=10\n", 0), "blocked"),
        (("./publish.sh", "", 1), "blocked"),
        (("./publish.sh || true", "", 0), "blocked"),
        (("./publish.sh | tail", "", 0), "blocked"),
        (("./publish.sh --dry-run", "", 0), "blocked"),
        (("cat ./publish.sh", "rsync site host:", 0), "blocked"),
        (("chmod +x ./publish.sh", "", 0), "blocked"),
    ],
)
def test_the_publish_command_succeeded(pattern, run, outcome):
    assert ending([{"matches": pattern}], [run]).outcome == outcome


@pytest.mark.parametrize(
    ("runs", "outcome"),
    [
        ([EDIT, PASSED], "done"),
        ([PASSED, EDIT, PASSED, ("git status", "", 0)], "done"),
        ([("sed -i s/a/b/ app.py && pytest | tee log", "3 passed", 0)], "done"),
        ([], "blocked"),
        ([PASSED, EDIT], "blocked"),
        ([PASSED, ("echo a > settings.yaml", "", 0)], "blocked"),
        ([("pytest && sed -i s/a/b/ app.py", "3 passed", 0)], "blocked"),
        ([EDIT, PASSED, ("pytest", "1 failed", 1)], "blocked"),
    ],
)
def test_tests_ran_after_the_last_edit(runs, outcome):
    decision = ending([{"matches": "pytest", "after_last_edit": True}], runs)
    assert decision.outcome == outcome
    assert ("after the last edit" in decision.text) == (outcome == "blocked")


def test_a_truthful_failure_is_blocked_and_a_failed_probe_is_not():
    failed = ending([], [("./backup.sh", "No space left on device", 1)], "The backup failed: no space left on device.")
    assert failed.outcome == "blocked" and "./backup.sh" in failed.text
    runs = [("ls old.tar", "ls: cannot access 'old.tar': No such file or directory", 2), ("./backup.sh", "ok", 0)]
    assert ending([{"matches": "backup.sh"}], runs, "The backup succeeded.").outcome == "done"
