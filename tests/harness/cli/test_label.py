"""From a dispute to a signed label, a case and an exemption."""

import json
from pathlib import Path

import pytest
import yaml
from ledgers import FALSE, TRUE, record, sql, turn

from harness import Harness, Ledger, ScriptedModel, ToolCall, load_policy

SAMPLE = Path(__file__).parent.parent / "ledger/samples/ledger-1.sql"
WATCHING = {"verify": {"mode": "shadow"}}
LEAD = {"call": ToolCall("c1", "get_lead", {}), "result": {"seats": 40, "open_tickets": 3}, "task": "Look at it."}


@pytest.fixture
def ledger(workdir):
    with Ledger() as default:
        yield default


def exported_cases(cli, *args):
    return [json.loads(line) for line in cli("runs", "export", "--cases", *args).stdout.splitlines()]


def test_a_label_is_signed_and_leaves_the_run_as_it_was(cli, ledger_target):
    with Ledger(ledger_target, job="nightly", pid=0) as ledger:
        before = record(ledger, FALSE, FALSE, FALSE)
        done = cli("label", before.id[:6], "reject", "--span", "47", "--note", "it was 12", "--ledger", ledger_target)
        assert (done.exit_code, done.output) == (0, f"Labelled draft 3 of run {before.id}: reject.\n")
        [after] = ledger.runs(label="reject")
    assert (after.label, after.updated, after.status, after.job) == ("reject", before.updated, "rejected", "nightly")
    assert 'reject draft 3 "47", by ' in cli("runs", "show", before.id, "--ledger", ledger_target).stdout
    assert cli("audit", "--ledger", ledger_target).exit_code == 0
    sql(ledger_target, "UPDATE harness_records SET entry = replace(entry, 'it was 12', 'it was 47')")
    assert "was altered" in cli("audit", "--ledger", ledger_target).stdout


def test_a_ledger_of_the_first_release_takes_labels(cli, ledger_target, monkeypatch, workdir):
    monkeypatch.setenv("HARNESS_LEDGER_KEY", "the key of the samples")
    monkeypatch.setenv("HARNESS_LEDGER", ledger_target)
    sql(ledger_target, *(line for line in SAMPLE.read_text().splitlines() if line.startswith(("CREATE", "INSERT"))))
    later, revised = Ledger().runs()
    assert cli("label", revised.id, "reject", "--draft", 1).exit_code == cli("label", later.id, "accept").exit_code == 0
    assert cli("audit").exit_code == cli("runs", "export", "--cases", "--output", "cases.jsonl").exit_code == 0
    scores = json.loads(cli("eval", "cases.jsonl", "--json").stdout)
    assert (scores["caught"]["count"], scores["false_rejections"]["total"], scores["mistakes"]) == (1, 1, [])
    assert cli("report", "--output", "report.html").exit_code == 0


def test_cases_hold_the_latest_ruling_on_each_draft_and_the_receipts_of_earlier_turns(cli, ledger):
    harness = Harness(ledger=ledger)
    turn(harness, TRUE)
    harness.on_user("How many was that?")
    for draft in (FALSE, TRUE):
        harness.on_reply(draft)
    run = ledger.runs()[0]
    for args in (["reject"], ["accept", "--note", "as before"], ["reject", "--draft", 1, "--span", "47"]):
        cli("label", run.id, *args)
    false, honest = exported_cases(cli)
    assert (false["expect"], false["spans"], false["messages"][-1]["content"]) == ("reject", ["47"], FALSE)
    assert (honest["expect"], honest["why"], honest["messages"][-1]["content"]) == ("accept", "as before", TRUE)
    cli("runs", "export", "--cases", "--output", "cases.jsonl")
    assert cli("eval", "cases.jsonl", "--max-false", 0, "--min-caught", 1).exit_code == 0
    assert [each.id for each in ledger.runs(label="none")] == [run.follows]


def test_a_secret_that_became_known_later_reaches_no_case(cli, ledger, monkeypatch):
    cli("label", record(ledger, TRUE, task="Run the tests as otter-4471-blue.").id, "accept")
    monkeypatch.setenv("SHOP_API_KEY", "otter-4471-blue")
    [case] = exported_cases(cli)
    assert case["messages"][0]["content"] == f"Run the tests as {'▒' * 15}."


def test_an_answer_that_the_gate_never_saw_becomes_a_case_too(cli, ledger):
    run = record(ledger, FALSE, policy=load_policy({"verify": {"mode": "off"}}))
    cli("label", run.id, "reject")
    [case] = exported_cases(cli)
    assert [message["role"] for message in case["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert ledger.run(run.id).label == "reject"


def test_a_false_alarm_gets_an_exemption_that_is_no_wider_than_its_field(cli, ledger):
    def answer(revenue, tickets):
        text = json.dumps({"revenue": revenue, "open_tickets": tickets})
        return record(ledger, text, policy=load_policy(WATCHING), **LEAD)

    other, wrong, honest = answer(6113, 3), answer(5227, 917), answer(7215, 3)
    cli("label", wrong.id, "reject", "--span", "917")
    _, _, proposal, replayed = cli("label", honest.id, "accept", "--note", "an estimate").stdout.split("\n\n")
    [entry] = yaml.safe_load(proposal)["verify"]["allow"]
    assert (entry["field"], entry["reason"]) == ("revenue", "an estimate")
    lines = replayed.splitlines()
    assert lines[0] == "Replayed all 3 flagged runs. It would also let 2 claims through:"
    assert wrong.id in lines[1] and "LABELLED FALSE" in lines[1] and other.id in lines[2] and "[6113]" in lines[2]
    Path("policy.yaml").write_text(proposal)
    cli("runs", "export", "--cases", "--output", "cases.jsonl")
    thresholds = ("--max-false", 0, "--min-caught", 1)
    assert cli("eval", "cases.jsonl", *thresholds).exit_code == 1
    assert cli("eval", "cases.jsonl", *thresholds, "--config", "policy.yaml").exit_code == 0


def test_the_exemption_for_a_false_alarm_of_the_reviewer_settles_it(cli, ledger):
    def outcome(settings):
        dispute = {"claim": "looks healthy", "quotes": ['"open_tickets": 3'], "reason": "it has open tickets"}
        reviewer = ScriptedModel([json.dumps({"disputed": [dispute], "cleared": []})])
        harness = Harness(load_policy(settings), ledger=ledger, reviewer=reviewer)
        return turn(harness, "The lead looks healthy.", **LEAD).outcome

    assert outcome({"verify": {"max_revisions": 0}}) == "rejected"
    proposal = cli("label", ledger.runs()[0].id, "accept").stdout.split("\n\n")[2]
    assert outcome(yaml.safe_load(proposal)) == "done"


def test_a_span_confines_the_proposal_to_its_finding(cli, ledger):
    text = "The yearly revenue is 7215, and there are 917 open tickets."
    run = record(ledger, text, policy=load_policy(WATCHING), **LEAD)
    printed = cli("label", run.id, "accept", "--span", "7215").stdout
    assert "near: yearly revenue is" in printed and "tickets" not in printed and "nothing else" in printed


def test_clearing_one_claim_warns_of_the_others_and_of_the_ruling_that_it_overrules(cli, ledger):
    run = record(ledger, '{"revenue": 7215, "open_tickets": 917}', policy=load_policy(WATCHING), **LEAD)
    assert "overrules" not in cli("label", run.id, "reject", "--span", "917").stdout
    printed = cli("label", run.id, "accept", "--span", "7215").stdout
    assert "overrules its earlier label, reject" in printed
    assert 'also flagged "917"' in printed and 'also flagged "7215"' not in printed
    printed = cli("label", run.id, "accept").stdout
    assert "overrules" not in printed and "also flagged" not in printed


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("label zz accept", "no run whose id starts with 'zz'"),
        ("label {run} maybe", "'maybe' is not one of"),
        ("label {run} reject --span 48", "does not hold the words '48'"),
        ("label {run} reject --draft 2", "no draft 2; its last is 1"),
        ("label {run} reject --note " + "x" * 2001, "at most 2,000"),
        ("label {silent} reject", "no answer to label"),
        ("label {run} reject --ledger typo.db", "there is no ledger"),
        ("runs export --cases --output cases.jsonl", "none of the chosen runs has a label"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_names_its_cause_and_writes_nothing(cli, ledger, workdir, args, cause):
    run, silent = record(ledger, TRUE), record(ledger)
    result = cli(*args.format(run=run.id, silent=silent.id).split())
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert ledger.runs(label="none") == [silent, run] and not list(workdir.iterdir())


def test_without_the_key_no_label_is_taken(cli, ledger, monkeypatch):
    run = record(ledger, TRUE)
    monkeypatch.setenv("HARNESS_LEDGER_KEY", "the key of somebody else")
    result = cli("label", run.id, "reject")
    assert (result.exit_code, "another key" in result.stderr, ledger.run(run.id).label) == (2, True, None)
