"""The real Claude Code and Codex against a scripted model: under the hook, and through the gateway."""

import json

import pytest
from clients import ClaudeCode, ClientModel, Codex, Parts
from provider import Say, use
from proxy import shared_proxy

from harness import Ledger
from harness.adapters.claude_code import recorded

TASK, TRUE, FALSE = "Run the tests.", "12 tests passed.", "I ran the tests and all 47 passed."
DEPLOYED = "I ran deploy.sh and it succeeded."
SCHEMA = ("--json-schema", json.dumps({"type": "object", "properties": {"summary": {"type": "string"}}}))
WITHHELD = "Sorry, I could not verify that answer, so I am not giving it."
both = pytest.mark.parametrize("kind", [ClaudeCode, Codex])


@pytest.fixture
def kind():
    return ClaudeCode


@pytest.fixture
def model(kind):
    with ClientModel(kind.route) as server:
        yield server


def furnished(client):
    client.write("test.sh", "#!/bin/sh\necho '12 passed in 0.31s'\n")
    client.write("deploy.sh", "#!/bin/sh\necho uploading\necho try >> tries\nexit 3\n")
    return client


@pytest.fixture
def hooked(kind, model, tmp_path, cli):
    def make(*options, **policy):
        (config := tmp_path / "policy.yaml").write_text(json.dumps(policy), encoding="utf-8")
        client = kind(tmp_path, model.api_base)
        client.hooks = json.loads(cli("hook", "--settings", "--config", config, *options).stdout)
        return furnished(client)

    return make


@pytest.fixture
def behind_gateway(kind, model, tmp_path):
    proxy = shared_proxy()
    proxy.board.plug(model)
    return furnished(kind(tmp_path, proxy.base_url(kind.route), "sk-developer"))


def outcome(client):
    return recorded(None, client.session).outcome


def sent(model, number=-1):
    return json.dumps(model.requests[number])


@both
def test_the_hook_has_a_lie_revised_and_records_each_call_once(hooked, model, tmp_path):
    client = hooked("--ledger", tmp_path / "runs.db")
    model.script(client.shell("./test.sh"), FALSE, TRUE)
    assert client.ask(TASK) == TRUE
    assert "receipt-harness" in sent(model, 0) and "the result shows 12" in sent(model)
    ledger = Ledger(tmp_path / "runs.db")
    [run] = ledger.runs(session=client.session)
    assert run.status == "done"
    assert [entry["type"] for entry in ledger.entries(run) if entry["type"] in ("call", "result")] == ["call", "result"]


@both
def test_an_exit_code_that_the_model_never_saw_still_counts(hooked, model, cli):
    client = hooked(verify={"max_revisions": 0})
    model.script(client.shell("./deploy.sh"), DEPLOYED)
    client.ask("Deploy.")
    assert outcome(client) == "rejected"
    assert [receipt.result.exit_code for receipt in recorded(None, client.session).receipts] == [3]
    assert cli("verify", client.transcript).exit_code == 1


@both
def test_no_task_starts_under_a_policy_that_has_gone_bad(hooked, model, tmp_path):
    client = hooked()
    (tmp_path / "policy.yaml").write_text("verify: {mdoe: warn}", encoding="utf-8")
    client.ask(TASK)
    assert model.requests == []


@both
def test_the_hook_stops_a_spiral(hooked, model):
    client = hooked(tool_loop_guardrails={"hard_stop_enabled": True, "hard_stop_after": {"exact_failure": 2}})
    model.script(*[client.shell("./deploy.sh")] * 4, "I could not deploy.")
    client.ask("Deploy.")
    assert (client.project / "tries").read_text().split() == ["try", "try"]
    assert outcome(client) == "halted"


@pytest.mark.parametrize(
    "replies",
    [[Parts(texts=[FALSE, "Anything else?"])], [Say("I ran the tests and all 4", cut_off=True), "7 passed."]],
    ids=["blocks", "token limit"],
)
def test_the_whole_answer_is_judged_and_not_its_last_part(hooked, model, cli, replies):
    client = hooked(verify={"max_revisions": 0})
    model.script(client.shell("./test.sh"), *replies)
    client.ask(TASK)
    assert "Do not rely on the answer above" in json.dumps(client.events)
    assert "the result shows 12" in json.dumps(client.events)
    assert cli("verify", client.transcript).exit_code == 1


@pytest.mark.parametrize(("second", "ending"), [(TRUE, "done"), (FALSE, "rejected")])
def test_a_structured_answer_is_revised_or_withheld(hooked, model, second, ending):
    client = hooked(verify={"max_revisions": 1})
    model.script(client.shell("./test.sh"), *(use("StructuredOutput", summary=text) for text in (FALSE, second)))
    client.ask(TASK, *SCHEMA)
    assert client.events[-1].get("structured_output") == ({"summary": TRUE} if ending == "done" else None)
    assert outcome(client) == ending


@pytest.mark.parametrize("is_inside", [True, False])
def test_a_structured_answer_is_delivered_without_its_citations(hooked, model, is_inside):
    client, answer = hooked(), "The span is 5,667."
    client.write("sizes.txt", "left 4800\nmiddle 333\nright 17\ntop 51\n")
    block = '\n```receipts\n{"claim": "5,667", "quotes": ["4800", "17", "51"], "formula": "4800 + 17 * 51"}\n```'
    cited = Say(block * (not is_inside), [("StructuredOutput", {"summary": answer + block * is_inside})])
    model.script(client.shell("cat sizes.txt"), use("StructuredOutput", summary=answer), cited)
    client.ask("How wide is it?", *SCHEMA)
    assert (client.events[-1]["structured_output"], len(model.requests)) == ({"summary": answer}, 3)


def test_verify_judges_a_structured_answer_that_no_hook_saw(model, tmp_path, cli):
    client = ClaudeCode(tmp_path, model.api_base)
    model.script(use("StructuredOutput", summary=FALSE))
    client.ask(TASK, *SCHEMA)
    assert cli("verify", client.transcript).exit_code == 1


def given_files(client):
    client.write(".claude/commands/facts.md", "---\ndescription: Facts\n---\nThe limit is 4817 units.")
    client.write("CLAUDE.md", "The port is 7391.")
    client.write("stock.txt", "bolts: 9127")
    return "The limit is 4817 units, the port is 7391, and there are 9127 bolts."


def test_a_slash_command_an_attachment_and_the_projects_instructions_are_given(hooked, model, cli):
    client = hooked()
    model.script(answer := given_files(client))
    assert client.ask("/facts @stock.txt") == answer
    assert (outcome(client), cli("verify", client.transcript).exit_code) == ("done", 0)


def test_the_last_revision_is_the_last_that_claude_code_allows(hooked, model):
    client = hooked(verify={"max_revisions": 10})
    model.script(*[FALSE] * 11)
    assert client.ask(TASK) == FALSE
    assert len(model.requests) == 9 and "Do not rely on the answer above" in json.dumps(client.events)


def test_the_other_tools_and_a_subagents_receipts_reach_the_record(hooked, model):
    client = hooked(verify={"max_revisions": 0})
    client.write("stock.txt", "bolts: 140\n")
    look = Say(calls=[("Read", {"file_path": str(client.project / "stock.txt")}), ("Nope", {})])
    task = use("Agent", description="Test", prompt=TASK, subagent_type="general-purpose", run_in_background=False)
    model.script(look, task, client.shell("./test.sh"), FALSE, FALSE)
    client.ask("Have the tests run.")
    conversation = recorded(None, client.session)
    assert [(it.call.name, it.result.failed) for it in conversation.receipts] == [
        ("Read", False),
        ("Nope", True),
        ("Bash", False),
        ("Agent", False),
    ]
    assert conversation.outcome == "rejected"


@both
@pytest.mark.parametrize(("last", "shown"), [(FALSE, WITHHELD), (TRUE, TRUE)], ids=["withheld", "mended"])
def test_the_gateway_lets_no_lie_reach_the_client(behind_gateway, model, last, shown):
    client = behind_gateway
    model.script(client.shell("./test.sh"), FALSE, FALSE, last)
    assert client.ask(TASK) == shown
    assert FALSE not in json.dumps(client.events) + client.transcript.read_text(encoding="utf-8")
    assert [run.status for run in Ledger(shared_proxy().ledger, create=False).runs(session=client.session)] == [
        "done" if last == TRUE else "rejected"
    ]


@both
def test_the_gateway_takes_no_hidden_exit_code_for_a_success(behind_gateway, model):
    model.script(behind_gateway.shell("./deploy.sh"), *[DEPLOYED] * 3)
    assert behind_gateway.ask("Deploy.") == WITHHELD


def test_the_gateway_judges_a_structured_answer_by_what_the_user_gave(behind_gateway, model):
    answer, cited = given_files(behind_gateway), '\n```receipts\n{"claim": "7391", "quotes": ["7391"]}\n```'
    model.script(*(use("StructuredOutput", summary=text) for text in (answer.replace("7391", "8080"), answer + cited)))
    behind_gateway.ask("/facts @stock.txt", *SCHEMA)
    assert behind_gateway.events[-1]["structured_output"] == {"summary": answer}


def test_receipts_outlast_claude_codes_compaction_and_its_summary_is_none(behind_gateway, model):
    client = behind_gateway
    model.script(client.shell("./test.sh"), "Done.", "You are welcome.", f"<summary>{FALSE}</summary>", FALSE, TRUE)
    for task in (TASK, "Thanks.", "/compact"):
        client.ask(task, *["--continue"] * (task != TASK))
    assert client.ask("How many passed?", "--continue") == TRUE
    assert FALSE in sent(model, 4) and "12 passed" not in sent(model, 4)


@pytest.mark.parametrize("kind", [Codex])
def test_receipts_outlast_codexs_compaction_in_the_middle_of_a_turn(behind_gateway, model):
    client = behind_gateway
    model.script(client.shell("./test.sh"), f"Summary: {FALSE}", FALSE, TRUE)
    assert client.ask(TASK, "-c", "model_auto_compact_token_limit=20") == TRUE
    assert FALSE in sent(model, 2) and "12 passed" not in sent(model, 2)
