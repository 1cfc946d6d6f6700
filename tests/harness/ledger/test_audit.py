import json
import random

import pytest
from ledgers import FALSE, TRUE, record, sql, turn

from harness import Harness, Ledger, LedgerError


def swap(table, column, one, other, where="1 = 1"):
    moves = ((one, 99), (other, one), (99, other))
    return [f"UPDATE {table} SET {column} = {new} WHERE {column} = {old} AND {where}" for old, new in moves]


def remove_run(number):
    return [f"DELETE FROM harness_records WHERE run = {number}", f"DELETE FROM harness_runs WHERE number = {number}"]


# Each of the three runs has nine records, and the fifth is its receipt. {1} stands for the id of run 1.
TAMPERINGS = {
    "a receipt": (
        ["UPDATE harness_records SET entry = replace(entry, '12 passed', '47 passed') WHERE run > 1"],
        "record 5 of run {2} was altered",
    ),
    "a signature": (
        ["UPDATE harness_records SET signature = '' WHERE run = 2 AND position = 3"],
        "record 3 of run {2} was altered",
    ),
    "a record": (["DELETE FROM harness_records WHERE run = 2 AND position = 4"], "record 4 of run {2} was removed"),
    "a record, the gap closed": (
        [
            "DELETE FROM harness_records WHERE run = 2 AND position = 8",
            "UPDATE harness_records SET position = 8 WHERE run = 2 AND position = 9",
        ],
        "record 8 of run {2} was removed",
    ),
    "the tail": (["DELETE FROM harness_records WHERE run = 3 AND position > 7"], "record 8 of run {3} was removed"),
    "the tail and its count": (
        [
            "DELETE FROM harness_records WHERE run = 2 AND position = 9",
            "UPDATE harness_runs SET records = 8, tip = "
            "(SELECT signature FROM harness_records WHERE run = 2 AND position = 8) WHERE number = 2",
        ],
        "the summary of run {2} was altered",
    ),
    "two records": (swap("harness_records", "position", 4, 6, "run = 2"), "record 4 of run {2} was reordered"),
    "records between runs": (swap("harness_records", "run", 1, 2, "position = 5"), "record 5 of run {1} was altered"),
    "two runs": (swap("harness_runs", "number", 1, 3) + swap("harness_records", "run", 1, 3), "run {3} was reordered"),
    "the first run": (remove_run(1), "run number 1 was removed"),
    "a middle run": (remove_run(2), "run number 2, after run {1}, was removed"),
    "the last run": (remove_run(3), "run number 3, after run {2}, was removed"),
    "all runs": (["DELETE FROM harness_records", "DELETE FROM harness_runs"], "run number 1 was removed"),
    "the last run and its count": (
        [*remove_run(3), """UPDATE harness_ledger SET value = replace(value, '"runs":3', '"runs":2')"""],
        "head was altered",
    ),
    "a run, as if pruned": (
        [*remove_run(1), "INSERT INTO harness_ledger VALUES ('pruned', '[[1,1]]', 'f00')"],
        "list of pruned runs was altered",
    ),
    "an outcome": (
        ["UPDATE harness_runs SET summary = replace(summary, 'done', 'halted') WHERE number = 3"],
        "the summary of run {3} was altered",
    ),
    "a conversation": (["UPDATE harness_runs SET conversation = 'x'"], "the summary of run {1} was altered"),
    "an id": (["UPDATE harness_runs SET id = 'x' WHERE number = 2"], "the summary of run x was altered"),
    "a record more": (["INSERT INTO harness_records VALUES (2, 10, '{}', '')"], "record 10 of run {2} was added"),
    "a stray record": (["INSERT INTO harness_records VALUES (7, 1, '{}', '')"], "records were added"),
    "a run more": (["INSERT INTO harness_runs VALUES (0, 'x', 'x', '{}', 0, '', '')"], "runs were added"),
    "the head": (["DELETE FROM harness_ledger WHERE name = 'head'"], "head was removed"),
    "the version": (["DELETE FROM harness_ledger WHERE name = 'format'"], "version of its format was removed"),
    "a table": (["DROP TABLE harness_records"], "harness_records was removed"),
}


@pytest.fixture
def audit(cli, ledger_target):
    return lambda *args: cli("audit", "--ledger", ledger_target, *args)


@pytest.fixture
def prune(cli, ledger_target):
    return lambda *args: cli("runs", "prune", "--ledger", ledger_target, "--older-than", "0s", *args)


@pytest.mark.parametrize("name", TAMPERINGS)
def test_each_kind_of_tampering_is_found_and_named(name, ledger, ledger_target, audit):
    ids = [record(ledger, TRUE, task=f"Run the tests, take {take}.").id for take in "abc"]
    assert audit().exit_code == 0
    statements, named = TAMPERINGS[name]
    sql(ledger_target, *statements)
    result = audit()
    assert result.exit_code == 1
    assert named.format("", *ids) in result.stdout.splitlines()[0]
    assert json.loads(audit("--json").stdout)["ok"] is False


def test_any_change_to_any_cell_is_found(tmp_path, cli):
    target, rng = tmp_path / "l.db", random.Random(5)
    with Ledger(target) as ledger:
        record(ledger, FALSE, TRUE)
        cli("runs", "prune", "--ledger", target, "--older-than", "0s")
        record(ledger, TRUE)
    original = target.read_bytes()
    for table in ("harness_ledger", "harness_runs", "harness_records"):
        columns = [column[1] for column in sql(target, f"PRAGMA table_info({table})")]
        for (row,) in sql(target, f"SELECT rowid FROM {table}"):
            for column in columns:
                value = rng.choice([f"{column} || 'x'", "-1", "x'ff00'", "CAST(x'ff' AS TEXT)", "1.5", "''"])
                sql(target, f"UPDATE {table} SET {column} = {value} WHERE rowid = {row}")
                assert cli("audit", "--ledger", target).exit_code == 1, (table, row, column, value)
                for command in (["runs"], ["runs", "export"], ["replay"]):
                    assert cli(*command, "--ledger", target).exit_code in (0, 2)
                target.write_bytes(original)


def test_a_run_put_back_to_an_earlier_signed_state_is_found_even_after_more_writes(ledger, ledger_target, audit):
    harness = Harness(ledger=ledger)
    turn(harness)
    sql(ledger_target, "CREATE TABLE earlier AS SELECT * FROM harness_runs")
    harness.halt("the deadline passed")
    sql(
        ledger_target,
        "DELETE FROM harness_runs",
        "INSERT INTO harness_runs SELECT * FROM earlier",
        "DELETE FROM harness_records WHERE position > (SELECT records FROM earlier)",
    )
    harness.on_reply(TRUE)
    record(ledger, TRUE)
    assert (audit().exit_code, "earlier state" in audit().stdout) == (1, True)


def test_neither_a_write_nor_a_prune_makes_a_forgery_good(ledger, ledger_target, audit, prune):
    forged = record(ledger, FALSE, FALSE, FALSE)
    sql(ledger_target, """UPDATE harness_runs SET summary = replace(summary, ':"rejected"', ':"done"')""")
    with pytest.raises(LedgerError, match="was altered"):
        ledger.append(forged.id, [{"type": "user", "text": "More."}])
    assert (prune().exit_code, audit().exit_code) == (2, 1)


def test_pruning_leaves_the_audit_clean_and_hides_no_removal(ledger, ledger_target, audit, prune):
    for job in "abab":
        record(Ledger(ledger_target, job=job), TRUE)
    written = json.loads(audit("--json").stdout)["written"]
    assert prune("--dry-run").stdout == "Would prune 4 runs.\n"
    assert prune("--job", "a").stdout == "Pruned 2 runs.\n"
    found = {"ok": True, "written": written, "pruned": 2, "runs": 2, "records": written // 2, "problems": []}
    assert json.loads(audit("--json").stdout) == found
    sql(ledger_target, *remove_run(4))
    assert prune().stdout == "Pruned 1 run.\n"
    assert audit().stdout == "Failed: run number 4 was removed\n"


def test_pruning_spares_recent_and_running_runs_and_the_receipts_of_later_turns(ledger, ledger_target, cli, audit):
    running, alone = record(ledger), record(ledger, TRUE)
    harness = Harness(ledger=ledger)
    turn(harness, TRUE)
    turn(harness, TRUE)
    later, earlier = ledger.runs(limit=2)
    result = cli("runs", "prune", "--ledger", ledger_target, "--older-than", later.started.isoformat())
    assert result.stdout == "Pruned 1 run.\n"
    assert ledger.runs() == [later, earlier, running] and ledger.entries(alone) == []
    assert audit().exit_code == 0
