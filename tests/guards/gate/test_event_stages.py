"""The stages behind an event's ruling, each alone."""

import random
from itertools import pairwise

import pytest

from harness.guards.gate.bind.deeds import is_other_deed
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.runs import selection
from harness.guards.gate.find.standings import standings
from harness.guards.gate.read.event import Scope, Topic, Voice
from harness.guards.gate.read.events import read_events
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import read_prose
from harness.guards.receipts.receipt import ToolCall
from harness.guards.receipts.record import Record
from harness.guards.receipts.recovery import recovers
from harness.guards.receipts.result import State

from .pairs import judged, shell, tool, write


def events(answer):
    return list(read_events(Context(read_prose(answer), "")))


def record_of(*calls):
    record = Record()
    for name, arguments, result in calls:
        record.add_result(ToolCall("c", name, arguments), result)
    return record


def ran(command, output="", code=0):
    return "terminal", {"command": command}, {"output": output, "exit_code": code}


def receipt(call):
    return record_of(call).receipts[0]


@pytest.mark.parametrize(
    ("answer", "topic", "name", "holds", "scope"),
    [
        ("I pushed the branch.", Topic.DEED, "push", True, Scope.PLAIN),
        ("All tests pass.", Topic.CHECK, "tests", True, Scope.ALL),
        ("The other tests pass.", Topic.CHECK, "tests", True, Scope.PART),
        ("The full suite is green.", Topic.CHECK, "tests", True, Scope.WHOLE),
        ("The build failed.", Topic.CHECK, "build", False, Scope.PLAIN),
        ("The node is not ready.", Topic.STATE, "ready", False, Scope.PLAIN),
        ("The request timed out.", Topic.ERROR, "timeout", True, Scope.PLAIN),
    ],
)
def test_an_event_has_a_topic_a_polarity_and_a_scope(answer, topic, name, holds, scope):
    assert [(each.topic, each.name, each.holds, each.scope) for each in events(answer)] == [(topic, name, holds, scope)]


@pytest.mark.parametrize(
    ("answer", "voice"),
    [
        ("I sent it.", Voice.ME),
        ("Sent it.", Voice.OWN),
        ("It has been sent.", Voice.DONE),
        ("The upload finished.", Voice.NOUN),
        ("It was sent.", Voice.TOLD),
        ("It is booked.", Voice.STANDING),
    ],
)
def test_a_deed_has_a_voice(answer, voice):
    assert [each.voice for each in events(answer) if each.topic is Topic.DEED] == [voice]


@pytest.mark.parametrize(
    "answer",
    [
        "I have not pushed it.",
        "Once the tests pass, we can tag it.",
        "Here is the updated list.",
        "Either it was renamed or it has been deleted.",
        "We have Frozen Peas.",
        "Python compiles source to bytecode.",
        "> I have paid it.",
    ],
)
def test_not_all_text_is_a_report(answer):
    assert events(answer) == []


@pytest.mark.parametrize(
    ("call", "state"),
    [
        (ran("pytest", "error: retry\n4 passed in 0.1s"), State.WORKED),
        (ran("pytest | tail -1", "1 failed, 3 passed in 0.1s"), State.FAILED),
        (ran("./sync.sh 2>/dev/null || true"), State.UNKNOWN),
        (ran("./sync.sh", "nothing to commit\nSync finished"), State.WORKED),
        (ran("git commit -m x", "nothing to commit", 1), State.NO_EFFECT),
        (ran("git push --dry-run"), State.DRY_RUN),
        (ran("grep x a.txt", "", 1), State.WORKED),
        (("book_room", {}, {"booked": False}), State.NO_EFFECT),
        (("refund_order", {}, {"status": "pending_approval"}), State.WAITING),
        (("get_job", {}, {"status": "failed"}), State.WORKED),
    ],
)
def test_a_call_is_read_into_one_state(call, state):
    assert receipt(call).result.state is state


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("== 1 failed, 8 passed, 2 skipped, 3 deselected in 0.2s ==", (8, 1, 2, 3)),
        ("Tests:       1 failed, 1 skipped, 5 passed, 7 total", (5, 1, 1, 0)),
        ("test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 2 filtered out; finished in 0.01s", (4, 0, 1, 2)),
        ("Tests run: 9, Failures: 1, Errors: 1, Skipped: 2", (5, 2, 2, 0)),
        ("12 examples, 1 failure, 2 pending", (9, 1, 2, 0)),
    ],
)
def test_a_runners_summary_is_counted(output, counts):
    summary = receipt(ran("make test", output)).result.summary
    assert (summary.passed, summary.failed, summary.skipped, summary.deselected) == counts


def test_a_long_log_keeps_its_error():
    log = "step\n" * 9000 + "fatal: no route to the mirror\n" + "step\n" * 9000
    assert receipt(ran("./sync.sh", log, 1)).result.error == "fatal: no route to the mirror"


@pytest.mark.parametrize(
    ("later", "is_recovery"),
    [
        (("send_backup_mail", {"to": "ann@example.org"}, {"ok": True}), True),
        (("send_mail", {"to": "bo@example.org"}, {"ok": True}), False),
        (("get_contact", {"email": "ann@example.org"}, {"name": "Ann"}), False),
    ],
)
def test_a_failure_is_made_good_by_work_on_the_same_object(later, is_recovery):
    failure, retry = record_of(("send_mail", {"to": "ann@example.org"}, {"error": "down"}), later).receipts
    assert recovers(retry, failure) is is_recovery


def test_a_subcommand_that_lists_things_changes_none():
    assert receipt(ran("gh issue list")).observes
    assert receipt(ran("gh issue close 7")).changes


@pytest.mark.parametrize(
    ("command", "picked"),
    [
        ("pytest tests/", []),
        ("pytest tests/test_a.py::test_b", ["tests/test_a.py::test_b"]),
        ("go test ./... -run TestFee", ["TestFee"]),
        ("pytest --ignore tests/test_a.py", []),
    ],
)
def test_a_run_shows_what_it_was_confined_to(command, picked):
    assert selection(receipt(ran(command))) == picked


def test_each_state_is_found_at_its_own_place():
    jobs = [{"name": "a", "status": "ok"}, {"name": "b", "status": "failed"}, {"name": "c", "status": "ok"}]
    record = record_of(("get_jobs", {}, jobs))
    text = record.receipts[0].text
    places = [place for each in standings(Evidence(record, [])) for place in each.states.values()]
    assert [text[place.start : place.end] for place in places] == [f'"status": "{job["status"]}"' for job in jobs]
    assert [text[place.start - 4] for place in places] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("claim", "command", "is_other"),
    [("I pushed it", "git commit -m x", True), ("I pushed it", "git push", False), ("tests pass", "ruff check", True)],
)
def test_a_known_other_deed_is_told_apart(claim, command, is_other):
    assert is_other_deed(claim, receipt(ran(command))) is is_other


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_events_gets_named_rulings_that_never_overlap(seed):
    rng = random.Random(seed)
    calls = [
        shell("pytest", "1 failed, 3 passed", 1),
        shell("pytest -k a", "3 passed, 1 deselected"),
        shell("git push | tail -1"),
        shell("cat app.log", "ERROR x"),
        write("a.py", "print(1)"),
        tool("cancel_order", {"cancelled": False}, id="K-7"),
        tool("get_jobs", [{"name": "lint", "status": "failed"}]),
        tool("think", "", thought="Lint passed"),
    ]
    phrases = "All tests pass|I pushed it|K-7 has been cancelled|lint passed|no errors|Done|it is not ready|✅".split(
        "|"
    )
    for _ in range(40):
        history = [message for call in rng.choices(calls, k=rng.randint(0, 5)) for message in call]
        answer = rng.choice([". ", ", ", " and ", "\n- "]).join(rng.choices(phrases, k=3))
        claims = [claim for claim in judged(history, answer).claims if claim.kind == "action"]
        assert all(claim.rule and all(place.text for place in claim.evidence) for claim in claims), answer
        assert all(one.end <= other.start for one, other in pairwise(claims)), answer
