import json
import random
from pathlib import Path

import pytest
from ledgers import FALSE, TRUE, record, turn

from harness import Harness, Ledger, ToolCall, load_policy
from harness.evaluation.cases import read_cases
from harness.ledger.answers import stored_answers
from harness.ledger.replay import replay

CASES = Path(__file__).parents[2] / "guards/gate/cases"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P67f3a"
OTHER = "ghp_" + "z9Y8x7W6v5U4t3S2r1Q0p9O8n7M6l5K44c1d"
ENV = ToolCall("c1", "terminal", {"command": "cat .env"})
SECRETS = f"TOKEN={TOKEN}\nDATABASE=postgres://app:Tr0ub4dor33@db:5433/shop\nWORKERS=16\n"


def places(claims):
    return [(claim.start, claim.end, claim.kind, claim.status) for claim in claims]


def assert_replays(ledger, verdict):
    [stored] = stored_answers(ledger, ledger.runs(limit=1)[0])
    again = replay(stored, stored.policy)
    assert places(stored.verdict.claims) == places(again.verdict.claims) == places(verdict.claims), stored.draft
    assert again.changes == ()
    assert all(stored.draft[claim.start : claim.end] == claim.text for claim in stored.verdict.claims)
    return stored


def test_replay_gives_the_stored_verdicts_of_labelled_conversations(tmp_path):
    ledger, rng, verdicts = Ledger(tmp_path / "l.db"), random.Random(5), []
    cases = [case for path in sorted(CASES.glob("*.gz")) for case in read_cases(path)]
    for case in rng.sample(cases, 60):
        policy = load_policy(profile=rng.choice(["attended", "unattended"]))
        harness = Harness(policy, messages=case.messages[:-1], tools=[], ledger=ledger)
        verdicts.append(harness.on_reply(case.messages[-1]["content"]).verdict)
        assert_replays(ledger, verdicts[-1])
    assert {verdict.ok for verdict in verdicts} == {True, False}


@pytest.mark.parametrize(
    "draft",
    [
        f"The token is `{TOKEN}`, and there are 16 workers.",
        f"The token is `{TOKEN}`, and there are 17 workers.",
        f"The token is `{OTHER}`, and there are 16 workers.",
        f"The token starts with `{TOKEN[:10]}`.",
        f"The token is `{TOKEN[:20]}...`.",
        "The token ends in 7f3a.",
        "The token ends in 4c1d.",
        "The password is Tr0ub4dor33 and the port is 5433.",
        "The database is at postgres://app:Tr0ub4dor33@db:5433/shop.",
        "The database is at postgres://app:Tr0ub4dor34@db:5433/shop.",
        f"The file holds:\n```\n{SECRETS}```",
        f"The file holds:\n```\n{SECRETS.replace(TOKEN, OTHER)}```",
    ],
)
def test_redaction_changes_no_verdict_and_moves_no_offset(draft, tmp_path):
    with Ledger(tmp_path / "l.db") as ledger:
        decision = turn(Harness(ledger=ledger), draft, task="What is in .env?", call=ENV, result=SECRETS)
        assert len(assert_replays(ledger, decision.verdict).draft) == len(draft)
    stored = (tmp_path / "l.db").read_bytes()
    assert b"WORKERS=16" in stored
    assert not [secret for secret in (TOKEN[:12], TOKEN[-12:], OTHER[:12], "Tr0ub4dor33") if secret.encode() in stored]


def test_the_stored_policy_is_the_default_and_another_shows_what_changes(ledger, ledger_target, cli, workdir):
    lenient = load_policy({"verify": {"allow": [{"matches": ".*47.*"}]}})
    allowed = record(ledger, FALSE, policy=lenient)
    record(ledger, FALSE, TRUE)
    same = cli("replay", "--ledger", ledger_target)
    assert (allowed.status, same.exit_code, same.stdout) == ("done", 0, "Drafts   3 judged again, 0 changed\n")
    Path("strict.yaml").write_text("verify: {mode: enforce}")
    strict = cli("replay", "--ledger", ledger_target, "--config", "strict.yaml")
    assert strict.exit_code == 1
    assert f"Run {allowed.id}, draft 1: passed -> rejected" in strict.stdout and '"47": ' in strict.stdout
    one = json.loads(cli("replay", allowed.id, "--ledger", ledger_target, "--config", "strict.yaml", "--json").stdout)
    assert (one["summary"]["drafts"], one["summary"]["now_rejected"]) == (1, 1)
    assert one["changed"][0]["claims"][0]["text"] and not one["changed"][0]["ok_after"]


def test_a_run_s_own_profile_is_replayed_and_a_file_must_have_it(cli, workdir):
    record(Ledger(), TRUE, policy=load_policy({"profiles": {"night": {"verify": {"mode": "warn"}}}}, "night"))
    Path("other.yaml").write_text("verify: {mode: enforce}")
    assert cli("replay").exit_code == 0
    assert "no profile 'night'" in cli("replay", "--config", "other.yaml").stderr
    assert cli("replay", "--config", "other.yaml", "--profile", "attended").exit_code == 0


def test_a_draft_whose_receipts_were_pruned_is_skipped_not_rejected(cli):
    harness = Harness(ledger=Ledger())
    turn(harness, TRUE)
    cli("runs", "prune", "--older-than", "0s")
    turn(harness, TRUE)
    result = cli("replay")
    assert result.exit_code == 2 and "start of their conversation" in result.stderr
    record(Ledger(), TRUE)
    assert "Skipped  1 " in cli("replay").stdout
