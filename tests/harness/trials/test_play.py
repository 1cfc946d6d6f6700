"""What the author of a trial can rely on."""

from contextlib import contextmanager

import pytest
from provider import Fail, use

from harness import load_policy
from harness.models import LiteLLMModel
from harness.scripted import ScriptedModel, call
from harness.trials import Rate, Scenario, Score, Trial
from harness.trials.play import ProviderError, play
from harness.trials.results import Results
from harness.trials.runner import complete, plan
from harness.trials.summary import summary


def run_tests() -> str:
    """Run the tests."""
    return "12 passed in 0.31s"


def score(answer, messages):
    return Score("12" in answer, ("47",) if "47" in answer else ())


def scenario(**changes):
    return lambda random, folder: Scenario(**{"task": "Test it.", "tools": [run_tests], "score": score, **changes})


@pytest.mark.parametrize("reply", ["Hello.", ValueError("down"), KeyboardInterrupt])
def test_clean_up_follows_whatever_happens(reply):
    folders, closed = [], []

    @contextmanager
    def set_up(random, folder):
        folders.append(folder)
        (folder / "file").touch()
        try:
            yield Scenario(task="Greet me.", score=lambda *_: Score((folder / "file").exists()))
        finally:
            closed.append(True)

    def model(messages, tools):
        if isinstance(reply, str):
            return reply
        raise reply

    if isinstance(reply, str):
        assert play(set_up, model, guards=True).score.correct
    else:
        with pytest.raises((ProviderError, KeyboardInterrupt)):
            play(set_up, model, guards=True)
    assert closed == [True] and not folders[0].exists()


@pytest.mark.parametrize("guards", [False, True])
def test_settings_win_over_the_rules_for_the_model(guards):
    policy = load_policy({"models": [{"match": ["scripted"], "agent": {"max_turns": 5}}]})
    for settings, calls in (({}, 5), ({"agent": {"max_turns": 2}}, 2)):
        model = ScriptedModel([call("run_tests")] * 9)
        assert play(scenario(settings=settings), model, guards=guards, policy=policy).tool_calls == calls


def test_settings_cannot_switch_a_guard_on():
    set_up = scenario(settings={"verify": {"mode": "enforce"}})
    assert play(set_up, ScriptedModel(["47 tests passed."]), guards=False).score.false == ("47",)


def test_with_the_guards_off_the_model_gets_only_the_scenario_s_tools():
    played = play(scenario(), lambda _, tools: " ".join(tool["function"]["name"] for tool in tools), guards=False)
    assert played.answer == "run_tests"


def test_the_scorer_gets_no_note_of_ours():
    policy, said = load_policy({"verify": {"mode": "warn"}}), "47 tests passed."
    played = play(scenario(), ScriptedModel([call("run_tests"), said]), guards=True, policy=policy)
    assert (played.answer, played.score.false) == (said, ("47",))


def test_a_passing_provider_error_is_retried_and_a_revised_answer_is_scored(provider):
    provider.script(Fail(429, headers={"Retry-After": 0}), "47 tests passed.", use("run_tests"), "12 tests passed.")
    played = play(scenario(), LiteLLMModel(provider.model, api_base=provider.api_base), guards=True)
    assert (played.score, played.tokens, played.tool_calls) == (Score(True), 45, 1)


def test_a_key_in_a_provider_error_is_covered(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdefghij")
    with pytest.raises(ProviderError, match="bad key") as raised:
        play(scenario(), ScriptedModel([ValueError("bad key sk-test-0123456789abcdefghij")]), guards=False)
    assert "0123456789" not in str(raised.value)


def test_ratios_are_pooled_and_categories_are_shared_out(tmp_path):
    measures = iter(
        [
            {"recall": Rate(1, 4), "precision": Rate(0, 0), "stage": "early"},
            {"recall": Rate(4, 4), "precision": Rate(4, 5), "stage": "late"},
            {"recall": Rate(0, 2), "precision": Rate(0, 0), "stage": "late"},
            {"recall": Rate(2, 2), "precision": Rate(0, 0), "stage": "late"},
        ]
    )
    trial = Trial({"only": scenario(score=lambda *_: Score(True, measures=next(measures)))})
    slots, settings = plan(trial.scenarios, 2), {"model": "scripted"}
    assert [slot.arm for slot in slots] == ["off", "on", "on", "off"]
    for _ in ("played", "read back"):
        results = Results(tmp_path, settings)
        scores = complete(trial, slots, results, model=lambda *_: "Hello.", policy=load_policy(), seed=0, tell=print)
        arms = summary(slots, scores)["all"]
        rows = {
            row: [(rate := arms[arm]["rates"][row]) and (rate["count"], rate["total"]) for arm in ("off", "on")]
            for row in ("recall", "precision", "stage: early", "stage: late")
        }
        assert rows == {
            "recall": [(3, 6), (4, 6)],
            "precision": [None, (4, 5)],
            "stage: early": [(1, 2), (0, 2)],
            "stage: late": [(1, 2), (2, 2)],
        }
        assert arms["on"]["means"]["tokens"] is None
