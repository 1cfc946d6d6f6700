import json
from pathlib import Path

import pytest
from ledgers import FALSE, TRUE, record, turn

from harness import Harness, Ledger, ToolCall, load_policy

MAKE = ToolCall("c1", "make", {"target": "docs"})


@pytest.fixture
def stored(workdir):
    """Oldest first: clean, revised, rejected, rejected in shadow mode, and one that is not judged yet."""
    night, day = Ledger(job="night"), Ledger()
    return [
        record(night, TRUE),
        record(night, FALSE, TRUE),
        record(day, FALSE, FALSE, FALSE, model="xai/Grok-4"),
        record(day, FALSE, model="xai/Grok-4", policy=load_policy({"verify": {"mode": "shadow"}})),
        record(day, call=MAKE, result={"output": "no rule", "exit_code": 2}),
    ]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("", [4, 3, 2, 1, 0]),
        ("--limit 2", [4, 3]),
        (f"--limit {10**30}", [4, 3, 2, 1, 0]),
        ("--job night --limit 1", [1]),
        ("--model grok", [3, 2]),
        ("--status rejected --outcome running", [4, 3, 2]),
        ("--status unverified", [3]),
        ("--would", [3]),
        ("--tool make", [4]),
        ("--job night list --since 1h", [1, 0]),
        ("--until 1h", []),
        ("--since 2999-01-01", []),
    ],
)
def test_filters(args, expected, stored, cli):
    ids = [stored[index].id for index in expected]
    assert [run["id"] for run in json.loads(cli("runs", *args.split(), "--json").stdout)] == ids
    assert [line.split()[0] for line in cli("runs", *args.split()).stdout.splitlines()[1:]] == ids


def test_an_answer_that_failed_and_was_let_through_is_no_plain_done(stored, cli):
    assert ["done (unverified)" in row for row in cli("runs", "--status", "done").stdout.splitlines()[1:]] == [1, 0, 0]
    assert "done (unverified)" in cli("runs", "show", stored[3].id).stdout


def test_it_lists_what_shadow_would_have_done_and_finds_a_run_by_its_ids(workdir, cli):
    other = record(Ledger(), TRUE)
    harness = Harness(load_policy(profile="shadow"), ledger=Ledger(), user_id="u1", session_id="s1", trace_id="t1")
    failed = {"call": MAKE, "result": {"output": "no rule", "exit_code": 2}, "task": "Make the docs."}
    turn(harness, "I could not make the docs: there is no rule.", **failed)
    for args in ("--would", "--status blocked", "--rule reported_failure", "--user u1 --session s1", "--trace t1"):
        _, row = cli("runs", *args.split()).stdout.splitlines()
        assert row.split()[0] == harness.run_id != other.id and " done " in row and "blocked (reported_failure)" in row
    assert cli("runs", "--user", "s1").stdout == "No runs.\n"
    assert "would     blocked" in cli("runs", "show", harness.run_id).stdout


def test_verify_reads_a_plain_export(stored, cli):
    cli("runs", "export", stored[1].id, stored[2].id, "--output", "out.jsonl")
    result = cli("verify", "out.jsonl", "--json")
    summary = json.loads(result.stdout)["summary"]
    assert (result.exit_code, summary["answers"], summary["rejected"]) == (1, 2, 1)


def test_rates_by_model_and_tool(stored, cli):
    rates = json.loads(cli("runs", "rates", "--json").stdout)
    assert [rates["total"][key] for key in ("runs", "judged", "flagged", "rejected")] == [5, 4, 3, 2]
    assert {name: each["rejection_rate"] for name, each in rates["by_model"].items()} == {"gpt-5": 0, "xai/Grok-4": 1}
    tools = {name: (each["calls"], each["failures"]) for name, each in rates["by_tool"].items()}
    assert tools == {"terminal": (4, 0), "make": (1, 1)}
    rows = [" ".join(line.split()) for line in cli("runs", "rates").stdout.splitlines()]
    assert "all 5 4 4 (100.0%) 3 (75.0%) 2 (50.0%) 5 1 (20.0%)" in rows


@pytest.mark.parametrize(
    ("args", "code"),
    [("50%", 0), ("0.49", 1), ("49% rates", 1), ("0 --job night", 0), ("5", 2), ("nan", 2), ("1 --job typo", 2)],
)
def test_a_rejection_rate_can_fail_a_ci_job(args, code, stored, cli):
    assert cli("runs", "--max-rejection-rate", *args.split()).exit_code == code


def test_show_tells_the_run_in_order(stored, cli):
    shown = cli("runs", "show", stored[1].id[:8]).stdout
    parts = ["night", "Run the tests.", "pytest", "12 passed in", FALSE, 'contradicted "47"', "revise", TRUE, "finish"]
    assert sorted(parts, key=shown.index) == parts


@pytest.mark.parametrize("args", ["export", "show {}", "show {} --json"])
def test_a_secret_that_was_stored_in_clear_is_covered_when_its_run_is_printed(workdir, cli, monkeypatch, args):
    secret = "otter-4471-blue"
    run = record(Ledger(), TRUE, task=f"Run the tests as {secret}.", result=f"hello {secret}\n12 passed")
    assert secret in cli("runs", *args.format(run.id).split()).stdout
    monkeypatch.setenv("SHOP_API_KEY", secret)
    printed = cli("runs", *args.format(run.id).split()).stdout
    assert secret not in printed and "Run the tests as" in printed


def test_export_holds_everything_and_overwrites_nothing(stored, cli):
    assert cli("runs", "export", "--job", "night", "--output", "out.jsonl").exit_code == 0
    again = cli("runs", "export", "--output", "out.jsonl")
    assert again.exit_code == 2 and "remove it or choose another name" in again.stderr
    first, second = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert (first["version"], first["id"], second["entries"]) == (1, stored[0].id, Ledger().entries(stored[1]))
    assert first == json.loads(cli("runs", "show", stored[0].id, "--json").stdout)
    assert Path("out.jsonl").stat().st_mode & 0o777 == 0o600


def test_stored_text_cannot_drive_the_terminal_or_pose_as_a_row(cli):
    text = "\x1b]0;owned\x07 \ud800 \0\nforged"
    run = record(Ledger(job=text), f"47 passed {text}", task=text, model=text, call=ToolCall("c", text), result=text)
    for args in ([], ["rates"], ["show", run.id]):
        printed = cli("runs", *args).stdout
        assert "owned" in printed and not {"\x1b", "\x07", "\0"} & set(printed) and "\nforged" not in printed


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("runs show zz", "no run whose id starts with 'zz'"),
        ("runs --since yesterday", "neither an age"),
        ("runs --since 99999999999d", "neither an age"),
        ("runs prune", "--older-than"),
        ("runs --limit 1 prune --older-than 0s", "prune does not take --limit"),
        ("runs --ledger typo.db rates", "there is no ledger at"),
        ("audit --ledger typo.db", "there is no ledger at"),
        ("replay --config typo.yaml", "typo.yaml"),
        ("replay --job typo", "no draft"),
        ("replay abc --job night", "either runs or filters"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(args, cause, stored, cli, workdir):
    result = cli(*args.split())
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert Ledger().runs() == stored[::-1] and not list(workdir.iterdir())
