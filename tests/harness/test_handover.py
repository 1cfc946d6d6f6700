import asyncio

import pytest

from harness import Harness, ScriptedModel, ToolCall, arun, hand_over, run
from harness.scripted import call

DELEGATE = ToolCall("d1", "delegate", {"task": "Count the rows."})


def count_rows() -> dict:
    return {"rows": 8841}


def child():
    return run("Count the rows.", model=ScriptedModel([call("count_rows"), "8841 rows."]), tools=[count_rows])


def parent(summary, receipts):
    h = Harness()
    h.on_user("How many rows are there?")
    h.on_reply("", [DELEGATE])
    h.adopt(DELEGATE.id, receipts)
    h.after_tool(DELEGATE, summary)
    return h


@pytest.mark.parametrize("go", [run, lambda *args, **kwargs: asyncio.run(arun(*args, **kwargs))], ids=["run", "arun"])
@pytest.mark.parametrize(("told", "outcome"), [("8841", "done"), ("8814", "rejected")])
def test_a_value_corrupted_in_the_hand_over_is_caught(go, told, outcome):
    def delegate() -> str:
        hand_over(child().receipts)
        return f"There are {told} rows."

    model = ScriptedModel([call("delegate"), *[f"There are {told} rows."] * 3])
    assert go("How many rows are there?", model=model, tools=[delegate]).outcome == outcome


def test_the_summary_of_a_sub_agent_that_ran_no_tool_is_no_evidence():
    def delegate() -> str:
        hand_over([])
        return "There are 8814 rows."

    model = ScriptedModel([call("delegate"), *["There are 8814 rows."] * 3])
    assert run("How many rows are there?", model=model, tools=[delegate]).outcome == "rejected"
    assert parent("There are 8814 rows.", []).on_reply("There are 8814 rows.").action == "revise"


@pytest.mark.parametrize("carry", [lambda h: Harness.restore(h.snapshot()), lambda h: parent("8814 rows", h.receipts)])
def test_a_summary_stays_no_evidence_after_a_snapshot_or_a_second_hand_over(carry):
    h = carry(parent("There are 8814 rows.", child().receipts))
    assert h.on_reply("There are 8814 rows.").action == "revise"
    assert h.on_reply("There are 8841 rows.").outcome == "done"


def test_handing_over_outside_a_tool_says_what_to_do():
    with pytest.raises(RuntimeError, match=r"h\.adopt"):
        hand_over(child().receipts)
