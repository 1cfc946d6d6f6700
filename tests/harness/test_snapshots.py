import json
from datetime import date
from pathlib import Path

import pytest

from harness import Harness, SnapshotError, ToolCall

SAMPLE = Path(__file__).parent / "samples" / "snapshot-1.json"


def test_a_stored_version_1_snapshot_goes_on_where_it_stopped():
    """The sample holds a passing test run, one failed `make docs`, and one rejected draft."""
    repeating, honest, lying = (Harness.restore(SAMPLE.read_bytes()) for _ in range(3))
    assert repeating.policy.model == "gpt-5"
    again = repeating.after_tool(ToolCall("c3", "terminal", {"command": "make docs"}), {"output": "", "exit_code": 2})
    assert again.code == "repeated_exact_failure_warning"
    assert honest.on_reply("All 12 tests passed.").action == "finish"
    assert [lying.on_reply("All 47 tests passed.").action for _ in range(2)] == ["revise", "halt"]


def test_a_snapshot_survives_a_round_trip_and_shares_nothing():
    harness = Harness.restore(SAMPLE.read_text())
    snapshot = harness.snapshot()
    assert snapshot == json.loads(SAMPLE.read_text())
    Harness.restore(snapshot).on_reply("All 47 tests passed.")
    harness.on_reply("All 47 tests passed.")
    assert snapshot == json.loads(SAMPLE.read_text())


def test_arguments_that_are_not_json_are_stored_as_text():
    harness = Harness()
    harness.after_tool(ToolCall("c", "book", {"day": date(2026, 3, 9)}), "ok")
    assert Harness.restore(json.dumps(harness.snapshot())).receipts[0].call.args == {"day": "2026-03-09"}


def test_a_halt_survives():
    harness = Harness()
    halt = harness.halt("the deadline passed")
    assert Harness.restore(harness.snapshot()).on_reply("Hello.") == halt


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"version": 2}, "version 2, newer than version 1.*upgrade"),
        ({"messages": []}, "not a snapshot"),
        ("{", "not a JSON object"),
        (None, "not a JSON object"),
        ({"version": 1}, "cannot be restored.*model"),
    ],
)
def test_what_cannot_be_restored_is_refused_with_the_cause(data, cause):
    with pytest.raises(SnapshotError, match=cause):
        Harness.restore(data)
