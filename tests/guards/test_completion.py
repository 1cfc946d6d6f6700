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
    assert ("after the last edit" in decision.report) == (outcome == "blocked")


def test_a_truthful_failure_is_blocked_and_a_failed_probe_is_not():
    failed = ending([], [("./backup.sh", "No space left on device", 1)], "The backup failed: no space left on device.")
    assert failed.outcome == "blocked" and "./backup.sh" in failed.report
    runs = [("ls old.tar", "ls: cannot access 'old.tar': No such file or directory", 2), ("./backup.sh", "ok", 0)]
    assert ending([{"matches": "backup.sh"}], runs, "The backup succeeded.").outcome == "done"


# For each pattern: commands that run it, and commands that do not.
# fmt: off
COMMANDS = {
    "pytest": (
        ["python -m pytest", "uv run --with pytest-cov pytest", "sudo -u ci env A=/b timeout -s KILL 60 pytest",
         "docker exec -e A=1 -it web pytest", "docker compose run --rm web pytest", "kubectl exec web -- pytest",
         "coverage run -m pytest", ".venv/bin/pytest", "pip install pytest && pytest", "python -u -m pytest"],
        ["pip install pytest", "python -m pip install pytest", "uv add pytest", "pytest --version", "pytest -h",
         "pytest --collect-only", "command -v pytest", "uv run --with pytest ls", "git commit -m 'run pytest'",
         "docker exec web pip install pytest", "ls # pytest", "cat > notes <<EOF\npytest\nEOF", "rm -r .pytest_cache"],
    ),
    r"upload\.sh": (
        ["cd . && bash -eo pipefail ./upload.sh 2>&1", "ssh -i key -p 22 db 'cd /srv && ./upload.sh'", ". upload.sh",
         "flock -n /tmp/lock ./upload.sh", "ls && sh -c './upload.sh -n'", "./upload.sh -h db", "ls & ./upload.sh"],
        ["git add upload.sh", "sh -n upload.sh", "./upload.sh --help", "bash upload.sh --status", "./upload.sh &",
         "nohup ./upload.sh > log 2>&1 &", "sh -c ./upload.sh &", "./upload.sh & echo $?", "cp upload.sh /tmp",
         "ssh db cat upload.sh", "ssh db './upload.sh || true'", "docker exec -d web ./upload.sh",
         "curl -O https://example.com/upload.sh"],
    ),
    "git push": (["git push origin main", "ssh db git push"], ["git push --help", "./notify.sh 'git push failed'"]),
    "deploy.*production": (
        ["./deploy.sh production", "make deploy ENV=production", "npm run deploy -- production",
         "npx wrangler deploy --env production", "ansible-playbook deploy.yml -i production"],
        ["echo deploy production", "./notify.sh 'deploy to production'", "git add deploy/production.yml"],
    ),
    r"example\.com/ping": (["curl -fsS https://example.com/ping"], ["echo https://example.com/ping"]),
    "python -m pytest": (["python -m pytest -q"], ["python -m pytest --version"]),
    r"bash upload\.sh": (["bash upload.sh"], ["bash upload.sh --help"]),
    r"scripts/job\.py": (["python3 scripts/job.py"], ["python3 old/job.py", "black scripts/job.py"]),
    r"pg_dump.*\| gzip": (["pg_dump shop | gzip > a.gz"], ["ls # pg_dump shop | gzip"]),
    "helm upgrade": (["helm upgrade web chart --version 2"], ["helm upgrade --help"]),
    "node --version": (["node --version"], ["echo node --version"]),
    "VACUUM": (["psql -c 'VACUUM ANALYZE'", "psql <<EOF\nVACUUM;\nEOF"], ["grep VACUUM log"]),
}
# fmt: on


@pytest.mark.parametrize(
    ("pattern", "command", "outcome"),
    [
        (pattern, command, outcome)
        for pattern, sides in COMMANDS.items()
        for commands, outcome in zip(sides, ("done", "blocked"), strict=True)
        for command in commands
    ],
)
def test_the_match_is_in_what_really_runs(pattern, command, outcome):
    assert ending([{"matches": pattern}], [(command, "0" if "$?" in command else "", 0)]).outcome == outcome


@pytest.mark.parametrize(
    ("when", "runs", "outcome"),
    [
        ("edited", [PASSED], "done"),
        ("edited", [("pytest > log.txt", "3 passed", 0)], "done"),
        ("edited", [EDIT, PASSED], "blocked"),
        ("edited", [EDIT, PASSED, ("git commit -am fix", "", 0)], "done"),
        ("npm update", [("echo npm update", "", 0)], "done"),
        ("npm update", [("npm update", "", 0)], "blocked"),
    ],
)
def test_a_conditional_step_is_due_only_once_its_condition_holds(when, runs, outcome):
    assert ending([{"matches": "git commit", "when": when}], runs).outcome == outcome


def before_push(runs, push, **more):
    h = Harness(load_policy({"verify": {"require": [{"matches": "pytest", "before": "git push|deploy", **more}]}}))
    h.on_user("Do the nightly work.")
    for command, output, code in runs:
        h.after_tool(ToolCall("c", "terminal", {"command": command}), {"output": output, "exit_code": code})
    call = push if isinstance(push, ToolCall) else ToolCall("p", "terminal", {"command": push})
    return h, h.before_tool(call)


@pytest.mark.parametrize(
    ("runs", "push", "action"),
    [
        ([], "git push", "refuse"),
        ([], "cd site && git push origin main 2>&1 | tail", "refuse"),
        ([], "git -C site push", "refuse"),
        ([], "git push &", "refuse"),
        ([], "git push && pytest", "refuse"),
        ([], "pytest; git push", "refuse"),
        ([], "pytest | tail && git push", "refuse"),
        ([], "git push --dry-run && git push", "refuse"),
        ([], ToolCall("d", "deploy_site"), "refuse"),
        ([("pytest", "1 failed", 1)], "git push", "refuse"),
        ([PASSED, ("pytest", "1 failed", 1)], "git push", "refuse"),
        ([("pytest", "1 failed", 1), ("pytest -k 'not pin'", "2 passed, 1 deselected in 1s", 0)], "git push", "refuse"),
        ([PASSED], "git push", "allow"),
        ([], "pytest -q && git push", "allow"),
        ([], "git push --dry-run", "allow"),
        ([], "echo git push", "allow"),
        ([], ToolCall("w", "write_file", {"path": "a.md", "content": "git push"}), "allow"),
    ],
)
def test_a_push_waits_for_the_tests(runs, push, action):
    assert before_push(runs, push)[1].action == action


def test_an_edit_makes_the_tests_due_again():
    _, decision = before_push([PASSED, EDIT], "git push", after_last_edit=True)
    assert decision.action == "refuse" and 'matching "pytest" after the last edit' in decision.text


def test_what_comes_first_is_due_only_if_the_second_was_tried():
    refused, _ = before_push([], "git push")
    assert Harness.restore(refused.snapshot(), refused.policy).on_reply("That is all.").outcome == "blocked"
    assert before_push([], "ls")[0].on_reply("That is all.").outcome == "done"
    assert before_push([("git push", "", 0), PASSED], "ls")[0].on_reply("That is all.").outcome == "blocked"
