import pytest

from harness import Harness, ScriptedModel, ToolCall, load_policy, run
from harness.scripted import call as use

OK = {"output": "", "exit_code": 0}
MAIL = ToolCall("m", "send_email", {"to": "ops@example.com", "body": "Good morning."})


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
        (MAIL, ToolCall("n", "send_email", {**MAIL.args, "body": "Good morning to all."})),
        (shell("git push origin main"), shell("pytest && git push -q origin main")),
        (shell("mail -s 'all good' ops@example.com"), shell("mail -s 'not tested' ops@example.com")),
    ],
)
def test_a_reworded_effect_needs_asking_twice(first, again):
    h = sent_back(first, reply="")
    assert [h.before_tool(again).action for _ in range(3)] == ["refuse", "allow", "refuse"]


def test_what_is_no_repeat_runs():
    assert sent_back(MAIL).before_tool(ToolCall("n", "send_email", {"to": "dev@example.com"})).action == "allow"
    assert sent_back(MAIL, reply="", result={"error": "mailbox full"}).before_tool(MAIL).action == "allow"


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


def charged(*calls, task="Charge Ann $20."):
    """How many of the calls ran, when no reply is ever sent back."""
    ran = []

    def charge_card(customer: str, amount: float, idempotency_key: str | None = None) -> dict:
        ran.append(amount)
        return {"status": "succeeded", "id": f"ch_{len(ran)}9x81"}

    def refund_card(customer: str) -> str:
        return "refunded"

    run(task, model=ScriptedModel([*calls, *["That is all."] * 3]), tools=[charge_card, refund_card])
    return len(ran)


def pay(customer="ann", amount=20, **rest):
    return use("charge_card", customer=customer, amount=amount, **rest)


@pytest.mark.parametrize("again", [pay(), pay(amount=20.0), pay(" Ann"), pay(idempotency_key="k2")])
@pytest.mark.parametrize("between", [[], ["I charged $470."]], ids=["at once", "after a revision"])
def test_the_same_charge_runs_once(again, between):
    assert charged(pay(), *between, *[again] * 11) == 1


def test_other_charges_run_and_do_not_free_the_first():
    assert charged(pay(), pay("bo"), pay(amount=25), pay(), pay(), pay("bo"), pay("bo")) == 3


def test_a_charge_that_is_meant_again_runs_when_the_model_insists():
    assert charged(pay(), pay(), pay(), task="Charge Ann $20 twice.") == 2
    assert charged(*[pay() for _ in range(9)], task="Charge Ann $20 3 times.") == 3
    assert charged(pay(), use("refund_card", customer="ann"), pay(), pay()) == 2


@pytest.mark.parametrize("task", ["Charge Ann $20. Retry up to 3 times.", "Charge Ann $20, and never charge twice."])
def test_a_limit_in_the_task_is_no_wish_for_a_repeat(task):
    assert charged(pay(), pay(), pay(), task=task) == 1


@pytest.mark.parametrize("command", ["cd {} && ./send.sh", "TO={} ./send.sh"])
def test_the_same_script_for_another_reader_runs(command):
    h = Harness()
    h.after_tool(shell(command.format("ann")), OK)
    assert [h.before_tool(shell(command.format(name))).action for name in ("ann", "bo")] == ["refuse", "allow"]


def test_copies_in_one_reply_run_once_also_when_the_host_runs_them_together():
    h, calls = Harness(), [ToolCall(name, "charge_card", {"amount": 20}) for name in "ab"]
    h.on_reply("", calls)
    assert [h.before_tool(each).action for each in (*calls, calls[0])] == ["allow", "refuse", "allow"]


AGAIN = {
    "refuse refuse": [
        MAIL,
        ToolCall("p", "create_payment", {"amount": 5}),
        ToolCall("s", "mcp__slack__post_message", {"text": "hi"}),
        ToolCall("f", "send_file", {"to": "ops"}),
        *(ToolCall("t", name, {"n": 3}) for name in ("wire_funds", "process_payment", "execute_trade", "checkout")),
        shell("curl -X POST https://example.com/charges -d amount=5"),
    ],
    "refuse allow": [ToolCall("a", "add_to_cart", {"sku": "A"}), shell("echo ran >> history.txt")],
    "allow allow": [
        *map(shell, ["./status.sh", "systemctl restart app", "git push", "curl -d @q https://example.com/graphql"]),
        *(ToolCall("t", name, {"id": 1}) for name in ("next_page", "ping", "roll_dice", "update_order", "send_keys")),
        *(ToolCall("t", name, {"id": 1}) for name in ("pop_message", "order_status", "message_count")),
        ToolCall("b", "browser_click", {"element": "Send"}),
    ],
}


@pytest.mark.parametrize(("again", "actions"), [(each, actions) for actions in AGAIN for each in AGAIN[actions]])
def test_without_a_revision_only_what_does_harm_twice_is_held_back(again, actions):
    h = Harness()
    h.after_tool(again, OK)
    assert " ".join(h.before_tool(again).action for _ in range(2)) == actions


def test_a_request_is_the_same_with_its_options_in_another_order():
    h = Harness()
    h.after_tool(shell("curl -X POST -d amount=5 https://example.com/charges"), OK)
    assert h.before_tool(shell("curl -s -X POST https://example.com/charges -d amount=5")).action == "refuse"
    assert h.before_tool(shell("curl -s -X POST https://example.com/charges -d amount=6")).action == "allow"


def test_another_message_to_the_same_reader_runs():
    h = Harness()
    h.after_tool(MAIL, OK)
    h.after_tool(shell("echo hello | mail ops"), OK)
    others = [ToolCall("n", "send_email", {**MAIL.args, "body": "Good night."}), shell("echo bye | mail ops")]
    assert [h.before_tool(each).action for each in others] == ["allow", "allow"]


@pytest.mark.parametrize(
    ("name", "action"),
    [("donate", "refuse"), ("credit_account", "refuse"), ("set_budget", "allow"), ("exchange_rate", "allow")],
)
def test_money_is_known_by_its_amount_whatever_the_verb(name, action):
    h, move = Harness(), ToolCall("c", name, {"amount": 5})
    h.after_tool(move, {"id": "t1"})
    assert h.before_tool(move).action == action
