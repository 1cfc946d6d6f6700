"""What `harness report` reads, writes and refuses."""

import errno
import json
import os
from pathlib import Path

import pytest
from ledgers import FALSE, TRUE, record, sql

from harness import Ledger
from harness.redaction import MASK

SAMPLES = Path(__file__).parent.parent / "samples/transcripts"
PAGE = Path("report.html")

pytestmark = pytest.mark.usefixtures("workdir")


def written():
    return PAGE.read_text(encoding="utf-8")


def test_it_reports_on_each_kind_of_ledger_into_a_private_file(cli, ledger_target):
    with Ledger(ledger_target) as ledger:
        run = record(ledger, FALSE, TRUE)
        record(ledger, TRUE, model="qwen3")
    PAGE.write_text("an older page")
    PAGE.chmod(0o644)
    result = cli("report", "--ledger", ledger_target, "--model", "gpt", "--output", PAGE)
    assert (result.exit_code, result.output) == (0, "Wrote report.html: 1 run.\n")
    assert PAGE.stat().st_mode & 0o777 == 0o600
    assert run.id in written() and "only model gpt" in written() and "qwen3" not in written()


def test_it_reads_every_format_and_agrees_with_verify(cli):
    summary = json.loads(cli("verify", "--all", "--json", SAMPLES).stdout)["summary"]
    result = cli("report", SAMPLES, SAMPLES / "atif.json", "--output", PAGE)
    assert result.stdout == f"Wrote report.html: {summary['answers']} runs.\n"
    assert written().count('class="ruling"') == summary["claims"]


def test_transcripts_are_judged_by_the_policy_given(cli, transcript):
    name = transcript("5821 rows", "It has 7777 rows.")
    Path("policy.yaml").write_text("verify: {allow: [{matches: '7777'}]}")
    cli("report", name, "--output", PAGE)
    assert "1 of 1 run needs attention" in written()
    cli("report", name, "--config", "policy.yaml", "--output", PAGE)
    assert "none needs attention" in written()


def test_a_reviewer_in_the_policy_reads_the_transcripts_too(cli, transcript, provider):
    name = transcript("East: 7400\nWest: 3100", "West is the best region.")
    Path("policy.yaml").write_text(
        f"verify: {{reviewer: {{model: {provider.model}, api_base: '{provider.api_base}'}}}}"
    )
    dispute = {"claim": "West is the best", "quotes": ["East: 7400"], "reason": "East sold more"}
    provider.script(json.dumps({"disputed": [dispute], "cleared": []}))
    assert cli("report", name, "--config", "policy.yaml", "--output", PAGE).exit_code == 0
    assert "East sold more" in written() and ">East: 7400</mark>" in written()


def test_of_many_transcripts_the_urgent_and_the_newest_are_shown(cli, transcript):
    for day in (3, 9, 1, 7, 5, 2):
        answer = f"It has {7777 if day == 1 else 5821} rows."
        transcript("5821 rows", answer, task=f"day {day}.", name=f"{day * 7 % 10}.json", started_at=f"2026-03-0{day}")
    assert cli("report", ".", "--details", 3, "--output", PAGE).stdout.endswith("6 runs, 3 of them in full.\n")
    assert [day for day in range(10) if f"<bdi>day {day}." in written()] == [1, 7, 9]


@pytest.mark.parametrize("source", ["ledger", "transcript"])
def test_no_secret_reaches_the_page(cli, transcript, ledger, monkeypatch, source):
    token, password, escaped, later = "ghp_" + "a1B2" * 9, "hunter2hunter", "opensesame42", "set-after-the-run-77"
    output = f"{token} postgres://app:{password}@db {later} " + "x" * 1400 + f" {token} " + "x" * 3000
    result = json.dumps({"output": f"mysql://app:{escaped}@db {output}"}).replace("mysql://", r"mysql:\/\/")
    task, answer = "x" * 185 + f" {token}", f"Use {password}, {escaped}, {later} or {token[:20]}."
    if source == "ledger":
        record(ledger, answer, answer, answer, task=task, result=result, model=later)
    files = [transcript(result, answer, task=task, model=later, args={"key": token})] if source == "transcript" else []
    monkeypatch.setenv("SHOP_API_KEY", later)
    assert cli("report", *files, "--output", PAGE).exit_code == 0
    assert [secret for secret in (token[:8], token[-8:], password, escaped, later) if secret in written()] == []
    assert f"postgres://app:{MASK * len(password)}@db" in written()


def test_a_password_from_another_turn_of_a_transcript_stays_covered(cli, transcript):
    turn = [{"role": "assistant", "content": "I see."}, {"role": "user", "content": "Is hunter2hunter safe?"}]
    cli("report", transcript("postgres://app:hunter2hunter@db", "hunter2hunter is weak.", *turn), "--output", PAGE)
    assert "hunter2" not in written() and " is weak." in written()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["chat.json", "--output", "chat.json"], "not an HTML page"),
        (["--output", "chat.json", "chat.html"], "not an HTML page"),
        (["chat.html", "--output", "./chat.html"], "is an input"),
        (["chat.html", "--output", "link.html"], "is an input"),
        (["--ledger", "runs.html", "--output", "runs.html"], "is an input"),
        (["chat.json", "--config", "chat.html", "--output", "chat.html"], "is an input"),
        (["chat.json", "--output", "."], "name of a file"),
        (["chat.json", "--output", "-"], "name of a file"),
        (["chat.json", "--output", "gone/report.html"], "no folder"),
        (["chat.json"], "--output"),
        (["gone.json", "--output", PAGE], "gone.json"),
        (["--output", PAGE], "there is no ledger"),
        (["chat.json", "--since", "7d", "--output", PAGE], "--since is for the ledger"),
        (["--profile", "unattended", "--output", PAGE], "are for files"),
        (["chat.json", "--config", "gone.yaml", "--output", PAGE], "gone.yaml"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(cli, transcript, args, cause):
    for name in ("chat.json", "chat.html"):
        transcript("5821 rows", "It has 5821 rows.", name=name)
    Path("link.html").symlink_to("chat.html")
    Ledger("runs.html").close()
    before = {file: file.read_bytes() for file in Path().iterdir()}
    result = cli("report", *args)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_full_disk_leaves_the_earlier_page_whole(cli, ledger, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    PAGE.write_text("an older page")
    monkeypatch.setattr(os, "fsync", full)
    result = cli("report", "--output", PAGE)
    assert (result.exit_code, written(), os.listdir()) == (2, "an older page", [PAGE.name])
    assert "No space left" in result.stderr


def test_a_damaged_run_does_not_cost_the_others(cli, ledger):
    damaged, whole = record(ledger, TRUE), record(ledger, TRUE)
    sql(ledger.name, "UPDATE harness_records SET entry = '{}' WHERE run = 1 AND position = 2")
    result = cli("report", "--output", PAGE)
    assert result.exit_code == 2
    assert damaged.id in result.stderr and whole.id not in result.stderr
    assert "This report is incomplete" in written() and "Receipt: <bdi>terminal" in written()
