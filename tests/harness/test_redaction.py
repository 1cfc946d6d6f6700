import base64
import json
import os
import random
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from ledgers import TRUE, record, turn
from postgres import PASSWORD

from harness import Harness, Ledger, ToolCall, run
from harness.redaction import MASK, redact, tool_environment
from harness.scripted import ScriptedModel, call
from harness.support.log import logger

# Put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\n"
PREFIXES = ["sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "xai-", "hf_"]


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        *(("key:\n{} ok", prefix + BODY) for prefix in PREFIXES),
        ("id {}.", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("{}", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("git clone https://me:{}@example.com/a.git", "p@ss%20w"),
        (r"mysql:\/\/me:{}@db\/shop", "hunter2"),
        ("redis://:{}@cache:6379", "abc"),
        ("postgresql://db/app?user=a&password={}&sslmode=require", "hunter2"),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{BODY}"),
        ("-H 'Authorization: Bearer {}'", BODY),
        ("Authorization: Basic {}", "bWU6aHVudGVyMg=="),
        ("export AWS_SECRET_ACCESS_KEY={}\n", f"wJal/{BODY}"),
        ('DB_PASSWORD="{}"', "hunter2"),
        ('{{"db_password": "{}", "port": 5432}}', "hunter2"),
        (PEM + "{0}\n{0}\n-----END RSA PRIVATE KEY-----\n3 files", BODY),
        (PEM + "{0}\n{0}\n[cut off]", BODY),
    ],
)
def test_a_secret_is_covered_in_place_also_inside_json(setting, secret):
    text, covered = setting.format(secret), setting.format(MASK * len(secret))
    assert redact(text) == redact(covered) == covered
    assert json.loads(redact(json.dumps({"output": text}))) == {"output": covered}


def test_hashes_ids_and_code_are_left_alone(monkeypatch):
    rng = random.Random(3)
    harmless = {"MAX_TOKENS": "100000", "CACHE_KEY": "9fceb02d0ae5", "TOKEN_FILE": "token.txt", "PWD": "Projects"}
    for name, value in {**harmless, "SSH_KEY": "/home/me/.ssh/id", "POSTGRES_PASSWORD": "postgres"}.items():
        monkeypatch.setenv(name, value)
    texts = [
        *harmless.values(),
        "postgres reads /home/me/.ssh/id",
        "task-9fceb02d0ae598e95dc970b74767f193 disk-usage-report-2026-03-09-final sk-learn-is-a-library-of-2026",
        "http://localhost:8080/@scope/pkg ssh://git@example.com:22/a.git https://example.com:443?to=a@example.com",
        "API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }} SECRET_KEY=os.getenv('X')",
        "token = read_token() Bearer authentication",
        "postgres://app:${DB_PASSWORD}@db/app COMMIT=9fceb02d0ae5 -----BEGIN PUBLIC KEY-----\n" + BODY,
    ]
    for _ in range(500):
        data = rng.randbytes(rng.choice([8, 20, 32, 64]))
        texts += [
            data.hex(),
            data.hex().upper(),
            base64.b64encode(data).decode(),
            str(uuid.UUID(bytes=(data * 2)[:16])),
        ]
    assert [text for text in texts if redact(text) != text] == []


@pytest.mark.parametrize("name", ["SHOP_API_KEY", "db_password", "PGPASSWORD", "MYSQL_PWD", "SLACK_WEBHOOK_URL"])
def test_the_value_of_a_secret_variable_is_covered_in_each_spelling(name, monkeypatch):
    monkeypatch.setenv(name, value := '$plain "wörds" & more')
    for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="")):
        assert redact(f"<{spelling}>") == f"<{MASK * len(spelling)}>"


def test_the_ledger_s_own_key_is_covered(state_home):
    Ledger()
    assert set(redact((state_home / "receipt-harness/ledger.key").read_text())) == {MASK, "\n"}


def test_tools_lose_our_secrets_and_keep_their_own(postgres, monkeypatch):
    url = postgres.new_url()
    kept = {"GITHUB_TOKEN": BODY, "OPENAI_BASE_URL": "http://127.0.0.1/v1", "SHOP": "postgres://a:another@db/shop"}
    hidden = {"HARNESS_LEDGER_KEY": BODY[::-1], "OPENAI_API_KEY": "a", "XAI_API_KEY": "b", "PGPASSWORD": PASSWORD}
    for name, value in {**kept, **hidden, "HARNESS_LEDGER": url}.items():
        monkeypatch.setenv(name, value)
    environment = tool_environment()
    assert kept.items() <= environment.items() and environment["PATH"] == os.environ["PATH"]
    assert not hidden.keys() & environment.keys()
    assert environment["HARNESS_LEDGER"] == url.replace(f":{PASSWORD}", "")


def test_no_secret_reaches_the_ledger_s_file_whole_or_cut(workdir, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", BODY)
    with Ledger("l.db") as ledger:
        harness = Harness(ledger=ledger)
        turn(harness, call=ToolCall("a", "login", {"password": "swordfish"}), result="amqp://a:Tr0ub4dor@mq")
        harness = Harness.restore(harness.snapshot(), ledger=ledger)
        for padding in range(60, 120, 10):
            long = ToolCall("b", "terminal", {"command": f"deploy {'x' * padding} {BODY}", BODY: 1})
            turn(harness, task=f"Use Tr0ub4dor, swordfish and {BODY}.", call=long)
            harness.halt(f"no login with {BODY[:14]}...")
    stored = Path("l.db").read_bytes()
    assert b"amqp://a:" in stored
    assert not [secret for secret in (BODY[:12], "Tr0ub4dor", "swordfish") if secret.encode() in stored]


@pytest.mark.parametrize("word", ["result", "verified", "enforce", "finish", "attended"])
def test_a_password_that_is_one_of_our_words_breaks_no_run(word, monkeypatch, cli):
    monkeypatch.setenv("DB_PASSWORD", word)
    assert record(Ledger(), TRUE).status == "done"
    assert cli("replay").exit_code == 0


def test_no_secret_reaches_the_log(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", BODY)
    lines = []

    def fetch(token: str) -> str:
        return f"accepted {token}"

    sink = logger.add(lines.append, filter="harness")
    logger.enable("harness")
    try:
        run("Fetch.", model=ScriptedModel([call("fetch", token=BODY), "It was accepted."]), tools=[fetch])
    finally:
        logger.disable("harness")
        logger.remove(sink)
    assert f"accepted {MASK * len(BODY)}" in "".join(lines) and BODY not in "".join(lines)
