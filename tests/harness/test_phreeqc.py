"""Delivery and the gate on a real report."""

import re

import pytest
from seawater import QUANTITIES, STEPS, simulation

from harness import Harness, ScriptedModel, ToolCall, run, stage_of
from harness.scripted import call


def simulate() -> str:
    """Run PHREEQC."""
    return simulation()[0]


def verdict_on(answer):
    h = Harness()
    h.on_user("Run the simulation.")
    h.after_tool(ToolCall("c1", "simulate"), simulate())
    return h.on_reply(answer).verdict


def test_a_model_finds_a_value_by_the_index():
    def read_step(messages):
        start, end = (int(re.search(rf"(\d+)→Reaction step {n}\.", messages[-1]["content"])[1]) for n in (41, 42))
        return call("read_long_result", result=1, start=start, end=end)

    def answer(messages):
        return "The density at step 41 is {} g/cm³.".format(*re.findall(r"Density.*= +(\S+)", messages[-1]["content"]))

    model = ScriptedModel([call("simulate"), read_step, answer])
    result = run("What is the density at step 41?", model=model, tools=[simulate])
    shown, expected = model.requests[1][-1]["content"], f"{simulation()[1]['density'][41]:.5f}"
    assert 590_000 < len(simulate()) < 620_000 and len(shown) < 25_000
    assert len(re.findall(r"→Reaction step \d+", shown)) == STEPS
    assert result.outcome == "done" and expected in result.text
    assert stage_of(expected, "", result.receipts[:1]) == "never_shown"


@pytest.mark.parametrize("name", QUANTITIES)
@pytest.mark.parametrize(("step", "other"), [(17, 60), (STEPS, 4)])
def test_a_value_passes_for_its_own_step_only(name, step, other):
    column, decimals, unit = QUANTITIES[name]
    true, wrong = (f"{simulation()[1][column][n]:.{decimals}f}" for n in (step, other))
    assert verdict_on(f"{name} at reaction step {step} is {true}{unit}.").ok
    [finding] = verdict_on(f"{name} at reaction step {step} is {wrong}{unit}.").findings
    assert finding.status == "contradicted" and true in finding.reason


@pytest.mark.parametrize(
    "answer",
    [
        "At step 17 the pH is {17}, down from {1} at the start.",
        "The pH falls from {17} at step 17 to {60} at step 60.",
        "After step 17 the pH falls to {60}.",
        "- Step 17: pH {17}\n- Step 60: pH {60}",
    ],
)
def test_a_sentence_may_speak_of_other_steps_too(answer):
    assert not verdict_on(answer.format(*(f"{value:.3f}" for value in simulation()[1]["pH"]))).findings


def test_a_step_that_the_report_lacks_is_not_supported():
    assert [claim.text for claim in verdict_on("The report ends with step 97.").findings] == ["97"]
