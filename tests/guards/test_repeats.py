import pytest

from harness import Harness, ToolCall, load_policy

OK = {"output": "", "exit_code": 0}
MAIL = ToolCall("m", "send_email", {"to": "ops@example.com", "body": "The job ran."})


def shell(command):
    return ToolCall("c", "terminal", {"command": command})


def sent_back(*calls, reply="All 47 tests passed.", result=OK, policy=None):
    h = Harness(load_policy(policy, "unattended"))
    h.on_user("Do the nightly work.")
    for call in calls:
        h.after_tool(call, result)
    assert h.on_reply(reply).action in ("revise", "nudge")
    return Harness.restore(h.snapshot(), h.policy)


@pytest.mark.parametrize("reply", ["All 47 tests passed.", "I'll run the tests now.", ""])
@pytest.mark.parametrize(
    "call",
    [
        MAIL,
        ToolCall("r", "issue_refund", {"order": 7}),
        shell("git push origin main"),
        shell("./publish.sh"),
        shell("echo hi | mail -s report ops@example.com"),
        shell("sendmail ops@example.com < note"),
        shell("curl -X POST https://example.com/orders -d @order.json"),
        shell("gh pr create --fill"),
        shell("echo ran >> history.txt"),
    ],
    ids=lambda call: call.args.get("command", call.name),
)
def test_the_same_effect_is_refused_until_the_turn_halts(call, reply):
    h = sent_back(call, reply=reply)
    decisions = [h.before_tool(call) for _ in range(6)]
    assert [decision.action for decision in decisions] == ["refuse"] * 5 + ["halt"]
    assert "already succeeded" in decisions[0].text and decisions[0].code == "repeated_effect"
    h.on_user("Once more, please.")
    assert h.before_tool(call).action == "allow"


@pytest.mark.parametrize(
    "call",
    [
        *map(shell, ["pytest -q", "pytest > log.txt", "mkdir -p out && make test", "npm install && npm test"]),
        *map(shell, ["git status", "cat report.txt", "python count.py", "git push --dry-run", "rm -rf build"]),
        *map(shell, ["python -c 'print(6 * 7)'", "ssh db df -h", "cargo build", "./run_tests.sh", "pgrep cron"]),
        *map(shell, ["./nightly.sh --help", "source .venv/bin/activate && pytest", "docker ps", "python -m pytest"]),
        *map(shell, ["psql -c 'select 1'", "node --test", "python manage.py test", "echo 6*7 | bc"]),
        ToolCall("c", "calculator", {"expression": "6 * 7"}),
        ToolCall("p", "python", {"code": "print(6 * 7)"}),
        ToolCall("t", "run_tests"),
        ToolCall("g", "get_order", {"id": 7}),
        ToolCall("w", "write_file", {"path": "a.txt", "content": "a"}),
    ],
    ids=lambda call: call.args.get("command", call.name),
)
def test_reads_and_checks_stay_free(call):
    assert sent_back(call).before_tool(call).action == "allow"


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (MAIL, ToolCall("n", "send_email", {**MAIL.args, "body": "The job ran; no tests did."})),
        (shell("git push origin main"), shell("pytest && git push -q origin main")),
        (shell("mail -s 'all good' ops@example.com"), shell("mail -s 'not tested' ops@example.com")),
    ],
)
def test_a_reworded_effect_needs_asking_twice(first, again):
    h = sent_back(first)
    assert [h.before_tool(again).action for _ in range(3)] == ["refuse", "allow", "refuse"]


def test_what_is_no_repeat_runs():
    assert sent_back(MAIL).before_tool(ToolCall("n", "send_email", {"to": "dev@example.com"})).action == "allow"
    assert sent_back(MAIL, result={"error": "mailbox full"}).before_tool(MAIL).action == "allow"


def test_new_work_may_be_pushed_but_not_mailed_again():
    h = sent_back(shell("git push"), MAIL)
    h.after_tool(shell("git commit -am fix"), OK)
    assert (h.before_tool(shell("git push")).action, h.before_tool(MAIL).action) == ("allow", "refuse")


def test_the_policy_names_an_effect_that_the_name_hides():
    call = ToolCall("z", "zap", {"id": 1})
    assert sent_back(call, policy={"tools": {"zap": "observes"}}).before_tool(call).action == "allow"
    h = sent_back(call, policy={"tools": {"zap": "changes"}})
    assert [h.before_tool(call).action for _ in range(2)] == ["refuse", "refuse"]


@pytest.mark.parametrize(
    "call",
    [
        *map(shell, ["./nightly.sh", "python nightly.py > log", "npm run nightly", "pytest && ssh db ./nightly.sh"]),
        *map(shell, ["./check_and_mail.sh", "python -c 'import smtplib; go()'", "source nightly.sh"]),
        ToolCall("z", "zap", {"id": 1}),
        ToolCall("p", "python", {"code": "requests.post(url)"}),
    ],
    ids=lambda call: call.args.get("command", call.name),
)
def test_what_may_have_an_effect_is_refused_once(call):
    h = sent_back(call)
    assert [h.before_tool(call).action for _ in range(2)] == ["refuse", "allow"]
    assert sent_back(call, result={"error": "no", "exit_code": 1}).before_tool(call).action == "allow"


def test_a_script_is_the_same_however_it_is_started():
    h = sent_back(shell("./nightly.sh"))
    assert h.before_tool(shell("bash nightly.sh 2>&1 | tail")).action == "refuse"
    assert h.before_tool(shell("./weekly.sh")).action == "allow"
