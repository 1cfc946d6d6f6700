import base64
import json
import os
import random
import re
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from ledgers import TRUE, record, turn
from postgres import PASSWORD

from harness import Harness, Ledger, ToolCall, run
from harness.redaction import MASK, Redactor, redact, secrets_of, tool_environment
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


SPELLINGS = r"""
password: @@
  POSTGRES_PASSWORD: @@
  - MYSQL_ROOT_PASSWORD=@@
password: "@@"  # rotated
db.password = @@
password=@@
aws_secret_access_key = @@
SECRET_KEY = "@@"
api_key = '@@'
db.internal:5432:shop:me:@@
apiKey: `@@`,
{"DB_PASSWORD": "@@"}
{"token":"@@","ttl":60}
{"SecretAccessKey": "@@", "SessionToken": "@@"}
{'client_secret': '@@'}
{"auths": {"registry": {"auth": "@@"}}}
could not connect: host=db password=@@ sslmode=require
host=db password='@@' user=app
Server=db;User Id=sa;Password=@@;Encrypt=true
Driver={ODBC};Uid=sa;Pwd=@@;
AccountName=a;AccountKey=@@;EndpointSuffix=example.com
jdbc:mysql://db/shop?user=a&password=@@&ssl=true
jdbc:oracle:thin:scott/@@@db:1521
app:@@@tcp(db:3306)/shop
X-Api-Key: @@
curl -H 'PRIVATE-TOKEN: @@' https://example.com
> Authorization: Token @@
{"Authorization": "Bearer @@"}
Cookie: theme=dark; session=@@
Set-Cookie: sid=@@; Path=/; Domain=shop.example.com
https://example.com/a?token=@@&page=2
https://example.com/a?sv=2&sig=@@
tool --password=@@ --verbose
tool --password @@ --verbose
tool --api-key "@@"
["tool", "--token", "@@"]
mysql -u root -p@@ shop
sshpass -p '@@' ssh db
docker login -u me -p @@
redis-cli -h cache -a @@ ping
curl -s -u me:@@ https://example.com
aws configure set aws_secret_access_key @@
ENV DB_PASSWORD @@
requirepass @@
machine example.com login me password @@
//registry.example.com/:_authToken=@@
<password>@@</password>
<add key="ApiKey" value="@@" />
- name: DB_PASSWORD⏎  value: @@
{"name": "API_TOKEN", "value": "@@"}
password: |⏎  @@⏎user: app
    client-key-data: @@
define('DB_PASSWORD', '@@');
'password' => '@@',
os.environ["STRIPE_KEY"] = "@@"
password: str = "@@"
ALTER ROLE app WITH PASSWORD '@@';
CREATE USER app IDENTIFIED BY '@@';
The password is @@.
psk=@@
bindpw @@
passwords:⏎  - @@
| password | @@ |
get(url, auth=('ann', '@@'))
ldapsearch -D admin -w @@
**Password:** @@
İstanbul password: @@
password = '''@@'''
name,password,role⏎ann,@@,admin⏎bo,@@,guest
Access key ID,Secret access key⏎A7,@@
 id | api_key⏎----+--------⏎  1 | @@
""".strip().splitlines()


@pytest.mark.parametrize("setting", SPELLINGS)
def test_a_name_gives_its_value_away(setting):
    for secret in ("Zq8vLm2Xr7Tp", BODY, "9fceb02d0ae598e95dc970b74767f193"):
        text, covered = (
            f"a\n{setting}\nb".replace("⏎", "\n").replace("@@", each) for each in (secret, MASK * len(secret))
        )
        assert redact(text) == redact(covered) == covered
        assert json.loads(redact(json.dumps({"output": text}))) == {"output": covered}


@pytest.mark.parametrize(
    "setting", ["password: @@", "password = @@", "DB_PASSWORD=@@", 'DB_PASSWORD="@@"', "--password=@@"]
)
@pytest.mark.parametrize(
    "secret", ["hunter2", "swordfish", "ab(c;Zq8vLm2", "p@$$w0rd!", "123456", "my_dog_rex", "pä55wört"]
)
def test_a_password_need_not_look_random(setting, secret):
    assert redact(setting.replace("@@", secret)) == setting.replace("@@", MASK * len(secret))


@pytest.mark.parametrize("setting", ["password: @@", '{"passphrase": "@@"}'])
def test_a_passphrase_is_covered_whole(setting):
    assert redact(setting.replace("@@", "correct horse battery")) == setting.replace("@@", MASK * 21)


@pytest.mark.parametrize(
    ("setting", "secret"),
    [("password: @@", "p@ss w0rd!"), ("password: @@", "-abc123xyz"), ("https://@@@git.example/a", BODY)],
)
def test_an_unusual_value_is_covered_whole(setting, secret):
    assert redact(setting.replace("@@", secret, 1)) == setting.replace("@@", MASK * len(secret), 1)


ORDINARY = r"""
def login(user: str, password: str, token: Optional[str] = None) -> Token:
connect(user=user, password=password, api_key=key_from_vault)
    self.password = hashed
    password = getpass.getpass("Password: ")
password = request.form["password"]
secret_key = settings.SECRET_KEY
const apiKey = process.env.API_KEY;
  password: string;
  accessToken: response.accessToken,
if password == confirmation:
url = "host=db password=" + secret + " user=app"
password: ${DB_PASSWORD}
password: !vault |
password: "{{ vault_password }}"
password_file: /run/secrets/db
secretName: shop-tls-2026
    password: The password of the account.
Reset your password: click the link below.
Password: incorrect
FATAL: password authentication failed for user "app"
{"prompt": "Enter password: ", "user": "ann"}
{"password": "Enter your password", "fields": ["password", "username"]}
{"key": "backups/2026-03-09.tar", "issue_key": "SHOP-1234", "token": "running", "max_tokens": 100000}
{"nextPageToken": "CiAKGjBpNDd2Nmp2", "NextToken": "CiAKGjBpNDd2Nmp2", "idempotency_key": "Zq8vLm2Xr7Tp"}
NEXT_PAGE_TOKEN=ab000000000012 PWD=/srv/app
--- PASS: TestLogin2Factor (0.01s)
passed: 120, author: Zq8vLm2Xr7Tp, keyboard: MX5500pro
usage: tool [--password PASSWORD] [--token TOKEN] --password-stdin
Pass --password to set it.
mysql -u root -p shop; mkdir -p backups; docker run -p 8080:80 mysql
PasswordAuthentication no
def login(password: str):
{"authorization": "approved", "boarding_pass": "BP12345678", "reset_password": "success"}
API_KEY: present
/etc/passwd: regular file
| password | varchar(255) | not null |
https://shop.example/list?key=created_at
""".strip().splitlines()


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_code_and_prose_about_secrets_are_left_alone(text):
    assert redact(text) == text
    assert redact(json.dumps({"output": text})) == json.dumps({"output": text})


def test_offsets_hold_in_the_text_and_in_its_decoding():
    rng = random.Random(5)
    parts = [*SPELLINGS, *ORDINARY, "password=", "token: ", '"', "'", "\\", "\n", "\t", "é", " ", ", "]
    for _ in range(500):
        secret = "".join(rng.choices("aZ19é\"'\\/(; \t", k=rng.randint(1, 12)))
        text = "".join(rng.choices(parts, k=4)).replace("@@", secret)
        raw = json.dumps({"output": text, "note": "it's 'done'", "exit_code": 0})
        assert len(redact(text)) == len(text) and len(redact(raw)) == len(raw)
        assert len(json.loads(redact(raw))["output"]) == len(text), text


def test_fields_of_a_call_are_known_by_name():
    args = {
        "headers": {"X-Api-Key": "Zq8vLm2Xr7Tp", "Authorization": "Token abcdefgh"},
        "key": "k9Xw2Lq8Zr",
        "token": "word",
    }
    assert secrets_of({"args": args}) == {"Zq8vLm2Xr7Tp", "abcdefgh"}


@pytest.mark.parametrize("count", [3, 500])
def test_learned_secrets_are_covered_however_many(count):
    redactor = Redactor()
    redactor.learn(f"pw{number:05}" for number in range(count))
    assert redactor.spans("use pw00002, not xpw00001 or pw99999: pw00000") == [(4, 11), (38, 45)]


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
    for spelling in (value, quote(value, safe="")):
        assert redact(f"<{spelling}>") == "<" + re.sub('[^"]', MASK, spelling) + ">"
    assert json.loads(redact(json.dumps(value))) == redact(value)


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
