import pytest

from harness import PolicyError, load_policy

STRICT = {
    "agent": {"verify_on_stop": True, "max_cost": 2},
    "tool_loop_guardrails": {"hard_stop_enabled": True},
    "verify": {"general_knowledge": "reject", "require": [{"matches": "pytest"}], "reviewer": {"model": "same"}},
}


def mode(pattern, model, general="enforce", own="shadow"):
    rules = {"verify": {"mode": general}, "models": [{"match": [pattern], "verify": {"mode": own}}]}
    return load_policy(rules).for_model(model).verify.mode


@pytest.mark.parametrize("pattern", ["gpt-5", "GPT-5", "*/gpt-5", "openai/gpt-5", "^gpt-5$"])
def test_a_rule_that_weakens_holds_for_the_model_it_names_and_no_relative(pattern):
    named = ["openai/gpt-5", "openrouter/openai/gpt-5", "openai/gpt-5-2025-08-07"]
    assert {mode(pattern, model) for model in named} == {"shadow"}
    assert {mode(pattern, model) for model in ["openai/gpt-5-mini", "openai/gpt-5.1", "openai/chatgpt-5"]} == {
        "enforce"
    }


def test_a_star_names_a_family():
    assert mode("gpt-5*", "openai/gpt-5-mini") == "shadow"


def test_a_rule_that_strengthens_fits_anywhere_unless_it_is_anchored():
    assert mode("gpt-5", "openai/gpt-5-mini", "shadow", "enforce") == "enforce"
    assert mode("^gpt-5$", "openai/gpt-5-mini", "shadow", "enforce") == "shadow"


@pytest.mark.parametrize(
    "weaker",
    [
        {"verify": {"mode": "warn"}},
        {"verify": {"general_knowledge": "allow"}},
        {"verify": {"never_from_memory": ["time"]}},
        {"verify": {"require": []}},
        {"verify": {"allow": [{"matches": ".*"}]}},
        {"verify": {"reviewer": {"model": "none"}}},
        {"verify": {"reviewer": {"reviews": "doubts"}}},
        {"agent": {"verify_on_stop": False}},
        {"agent": {"tool_use_enforcement": False}},
        {"agent": {"intent_ack_continuation": ["other"]}},
        {"agent": {"max_turns": "unlimited"}},
        {"agent": {"max_cost": 900}},
        {"agent": {"max_cost": "unlimited"}},
        {"tool_loop_guardrails": {"hard_stop_enabled": False}},
        {"tool_loop_guardrails": {"hard_stop_after": {"exact_failure": 50}}},
    ],
    ids=str,
)
def test_no_guard_is_weakened_for_a_near_match(weaker):
    policy = load_policy({**STRICT, "models": [{"match": "gpt-5", **weaker}]})

    def rules(each):
        return each.agent, each.tool_loop_guardrails, each.verify

    assert rules(policy.for_model("gpt-5-mini")) == rules(policy) != rules(policy.for_model("gpt-5"))


def test_a_reviewers_server_without_a_model_is_an_error():
    server = {"verify": {"reviewer": {"api_base": "http://localhost:4000"}}}
    with pytest.raises(PolicyError, match="no model"):
        load_policy(server)
    named = {**server, "profiles": {"unattended": {"verify": {"reviewer": {"model": "same"}}}}}
    assert load_policy(named, "unattended").verify.reviewer.model == "same"
