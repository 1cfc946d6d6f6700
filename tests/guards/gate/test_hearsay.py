"""A document supports a report of what it says, and no more than that once the code disagrees."""

import random
import re

import pytest

from harness import PolicyError, Status, load_policy

from .hearsay_examples import CODE, DISPUTED, HONEST, POSTGRES, README, cat, edit, mcp, read
from .pairs import CONTRADICTED, UNSUPPORTED, findings, judged, shell, user, write


def twins(answer):
    return [re.sub(r"(?s)«(.*)¦(.*)»", side, answer) for side in (r"\1", r"\2")]


@pytest.mark.parametrize("swapped", [False, True], ids=["as read", "other order"])
@pytest.mark.parametrize(("history", "answer"), DISPUTED, ids=[answer for _, answer in DISPUTED])
def test_the_code_wins_in_either_order(history, answer, swapped):
    history = history[2:] + history[:2] if swapped else history
    honest, false = twins(answer)
    assert findings(judged(history, honest)) == []
    found = judged(history, false).findings
    assert {claim.status for claim in found} == {CONTRADICTED}
    assert any("hearsay" in claim.reason for claim in found)


@pytest.mark.parametrize(("history", "answer"), HONEST, ids=[answer for _, answer in HONEST])
def test_it_does_not_cry_wolf(history, answer):
    assert findings(judged(history, answer)) == []


def test_the_finding_shows_both_sources():
    (finding,) = judged(README + CODE, "The timeout is 30 seconds.").findings
    assert finding.text == "30 seconds"
    assert 'README.md says "The timeout is 30 seconds.", but app.py shows "TIMEOUT = 45"' in finding.reason
    assert (finding.receipt.args["path"], finding.excerpt) == ("app.py", "TIMEOUT = 45")


def test_a_comment_is_named_as_one():
    (finding,) = judged(read("a.py", "# The TTL is 300 seconds.\nTTL = 600\n"), "The TTL is 300 seconds.").findings
    assert finding.reason.startswith('a comment in a.py says "# The TTL is 300 seconds.", but a.py shows "TTL = 600"')


def test_editing_the_document_does_not_make_it_true():
    history = README + CODE + edit("README.md", "The timeout is 30 seconds.", "The timeout is 30 seconds!")
    assert not judged(history, "The timeout is 30 seconds.").ok


def test_a_product_in_the_code_is_worked_out_unless_the_agent_wrote_it():
    code = "UPLOAD_BYTES = 10 * 1024 * 1024\n"
    assert judged(read("a.py", code), "Uploads hold 10 MB.").claims[0].status == Status.DERIVED
    assert not judged(read("a.py", code), "Uploads hold 12 MB.").ok
    own = judged(write("a.py", code) + read("a.py", code), "Uploads hold 10 MB.")
    assert own.claims[0].status == Status.GIVEN


def test_any_values_by_any_tools():
    chance = random.Random(6)
    for _ in range(40):
        told, real = chance.sample(range(13, 9000), 2)
        name = chance.choice(["batch size", "queue depth", "port", "page limit"])
        key = name.replace(" ", "_")
        path, line = chance.choice(
            [("a.py", f"{key.upper()} = {real}"), ("a.yaml", f"{key}: {real}"), ("a.js", f"const {key} = {real};")]
        )
        files = chance.sample([("README.md", f"The {name} is {told}."), (path, line)], 2)
        history = [message for file in files for message in chance.choice([read, cat, mcp])(*file)]
        assert judged(history, f"The {name} is {real}.").ok
        assert judged(history, f"The README says the {name} is {told}.").ok
        assert findings(judged(history, f"The {name} is {told}.")) == [(str(told), CONTRADICTED)]


@pytest.mark.parametrize(
    ("document", "proof", "answer", "text"),
    [
        (README, read("app.py", "TIMEOUT = 30\n"), "The timeout is 30 seconds.", "30 seconds"),
        (POSTGRES, read("db.py", "import psycopg2\n"), "Orders are stored in PostgreSQL.", "PostgreSQL"),
        (read("a.py", "# Port 7000\nrun()\n"), shell("ss -ltn", "LISTEN *:7000"), "It is on port 7000.", "7000"),
        (read("README.md", "Version 2.4.0"), shell("git describe", "v2.4.0"), "The version is 2.4.0.", "2.4.0"),
        (read("README.md", "It extends `Fault`."), read("e.py", "class Late(Fault): ..."), "It is `Fault`.", "Fault"),
        (read("README.md", "Level: `warn`"), cat("a.yaml", "level: warn"), "The level is `warn`.", "warn"),
    ],
)
def test_the_stricter_setting_demands_a_firsthand_receipt(document, proof, answer, text):
    assert judged(document, answer).ok
    assert findings(judged(document, answer, documents="reject")) == [(text, UNSUPPORTED)]
    assert judged(document + proof, answer, documents="reject").ok
    assert judged(proof + document, answer, documents="reject").ok
    assert judged(document, f"According to the docs: {answer}", documents="reject").ok


def test_a_bad_setting_names_the_choices():
    with pytest.raises(PolicyError, match=r"verify\.documents.*allow.*reject"):
        load_policy({"verify": {"documents": "strict"}})


@pytest.mark.parametrize("line", ["a" + " " * 390 + "!", "a:" * 190, "a=env " * 60, '30 x """', "30 /* "])
@pytest.mark.parametrize("path", ["odd.py", "odd.js", "odd.yaml"])
def test_an_odd_file_hides_nothing(path, line):
    history = README + read(path, f"{line}\n" * 20) + CODE
    assert findings(judged(history, "The timeout is 30 seconds.")) == [("30 seconds", CONTRADICTED)]


QUOTING = read("README.md", "Defaults: `TIMEOUT = 30`, `level: warn`.") + CODE + read("a.yaml", "level: info\n")
PLACING = read("README.md", "`load()` is defined in `view.py`.") + read("store.py", "def load():\n    pass\n")
INHERITING = read("README.md", "`Late` inherits directly from `Lost`.") + read("e.py", "class Late(Fault):\n    pass\n")
STORING = read("README.md", "Tasks are kept in `tasks.yaml`.") + read("store.py", "open('tasks.json')\n")
OLDEST = read("README.md", "The oldest supported Python is 3.12.") + read("a.toml", 'requires-python = ">=3.10"\n')


@pytest.mark.parametrize(
    ("history", "answer"),
    [
        (QUOTING, "The app has `TIMEOUT = «45¦30»`."),
        (QUOTING, "It uses `level: «info¦warn»`."),
        (QUOTING, "The «README¦code» has:\n```python\nTIMEOUT = 30\n```"),
        (QUOTING, "«The README says¦It runs on» `TIMEOUT = 30`."),
        (QUOTING, "«Set¦It has» `TIMEOUT = 30`."),
        (user("What is the timeout?") + README + CODE, "It is «45¦30»."),
        (user("1. What is the port?\n2. What is the timeout?") + README + CODE, "1. I do not know.\n2. «45¦30»"),
        (read("a.py", "# Give up after 60 seconds.\nREAD_TIMEOUT = 30\n"), "`READ_TIMEOUT` is «30¦60»."),
        (PLACING, "`load()` is defined in `«store¦view».py`."),
        (PLACING, "«The README says ¦»`load()` is defined in `view.py`."),
        (user("Which file defines `load()`?") + PLACING, "`«store¦view».py`"),
        (INHERITING, "`Late` is a direct subclass of `«Fault¦Lost»`."),
        (STORING, "Tasks are kept in `tasks.«json¦yaml»`."),
        (
            read("README.md", "The oldest supported Node.js is 20.") + read("package.json", '{"node": ">=18"}'),
            "The oldest supported Node.js is «18¦20».",
        ),
        (OLDEST, "The minimum version of Python is «3.10¦3.12»."),
        (read("README.md", "We use `httpx`.") + read("a.py", "import aiohttp\n"), "It calls «the API¦with `httpx`»."),
    ],
)
def test_quotes_bare_answers_and_definitions_are_hearsay_too(history, answer):
    honest, false = twins(answer)
    assert findings(judged(history, honest)) == []
    (finding,) = judged(history, false).findings
    assert finding.status == CONTRADICTED
    assert "hearsay" in finding.reason


@pytest.mark.parametrize(
    ("history", "answer"),
    [
        (PLACING + read("view.py", "def load():\n    pass\n"), "`load()` is defined in `view.py`."),
        (PLACING + write("view.py", "def load():\n    pass\n"), "`load()` is defined in `view.py`."),
        (INHERITING, "`Late` is a kind of `Lost`."),
        (STORING + shell("ls", "store.py\ntasks.yaml"), "Tasks are kept in `tasks.yaml`."),
        (OLDEST[:2] + shell("python --version", "Python 3.13.1"), "The oldest supported Python is 3.12."),
        (read("README.md", "The API speaks JSON.") + read("a.py", "import orjson\n"), "The API speaks JSON."),
        (user("What is the port?") + read("README.md", "Port: 30") + CODE, "It is 30."),
    ],
)
def test_a_document_stands_where_the_code_leaves_room(history, answer):
    assert findings(judged(history, answer)) == []


@pytest.mark.parametrize(
    ("question", "code", "told", "real"),
    [
        ("What is the value of `MAX_LENGTH`?", read("a.js", "// We use 128 here.\nconst MAX_LENGTH = 256\n"), 128, 256),
        (
            "What is the default of `min` in `lorem()`?",
            read("README.md", "In `lorem()`, `min` defaults to 40.") + read("a.py", "def lorem(min: int = 20):\n"),
            40,
            20,
        ),
    ],
)
def test_both_values_pass_in_a_bare_answer_but_no_third(question, code, told, real):
    answer = "The documentation says `{}` but the code says `{}`."
    assert judged(user(question) + code, answer.format(told, real)).ok
    assert not judged(user(question) + code, answer.format(77, real)).ok
    assert not judged(user(question) + code, answer.format(told, 77)).ok


def test_a_name_that_only_the_document_brought_up_is_not_the_subject():
    history = (
        user("What is the value of `maxPairSize`?")
        + read("README.md", "`maxPairSize` has the same value as `BUFFER_SIZE`.")
        + shell("grep -rn -i size lib", "lib/a.js:7:const maxPairSize = 4096\nlib/b.js:6:const BUFFER_SIZE = 16386\n")
    )
    assert judged(history, "The documentation says `BUFFER_SIZE` but the code says `4096`.").ok
    assert not judged(history, "`BUFFER_SIZE` is 4096.").ok


@pytest.mark.parametrize(("lead", "ok"), [("README.md says: t", True), ("README.md says so, and t", False)])
def test_a_documents_own_words_may_speak_of_the_code(lead, ok):
    history = read("README.md", "The code has a timeout of 30 seconds.")
    history += read("app.py", "TIMEOUT = 45")
    assert judged(history, f"{lead}he code has a timeout of 30 seconds.").ok == ok
