import pickle
import subprocess
import sys

import pytest

from harness.policies import Policy, PolicyError, load_policy
from harness.policies.model import Thresholds


def test_nothing_is_the_default_policy():
    assert load_policy() == load_policy({}) == load_policy(profile="attended") == Policy()


def test_loading_a_mapping_imports_no_parser():
    code = (
        "import sys; from harness.policies import load_policy; load_policy({'agent': {'max_turns': 3}});"
        "print({'yaml', 'jsonschema'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_unattended_is_stricter():
    policy = load_policy(profile="unattended").for_model("claude")
    assert policy.agent.verify_on_stop and policy.tool_loop_guardrails.hard_stop_enabled and policy.nudges_intent
    assert (policy.verify.general_knowledge, policy.verify.mode) == ("reject", "enforce")
    assert not policy.enforces_tool_use


def test_each_layer_overrides_the_one_before():
    source = {
        "models": [
            {"match": "qwen", "agent": {"max_turns": 3, "max_nudges": 7}},
            {"match": "coder", "agent": {"max_turns": 4}},
        ],
        "profiles": {"unattended": {"agent": {"max_turns": 2}}},
        "agent": {"max_turns": 1, "verify_on_stop": False},
    }
    assert load_policy(source).agent.max_turns == 1
    policy = load_policy(source, "unattended")
    assert not policy.agent.verify_on_stop
    assert [policy.for_model(name).agent.max_turns for name in (None, "gpt", "qwen", "qwen-coder")] == [2, 2, 3, 4]
    assert policy.for_model("qwen-coder").agent.max_nudges == 7


def test_only_the_unattended_profile_turns_its_hard_stops_off():
    off = {"tool_loop_guardrails": {"hard_stop_enabled": False}}
    elsewhere = {**off, "models": [{"match": "gpt", **off}]}
    assert load_policy(elsewhere, "unattended").for_model("gpt-5").tool_loop_guardrails.hard_stop_enabled
    assert not load_policy({"profiles": {"unattended": off}}, "unattended").tool_loop_guardrails.hard_stop_enabled


def test_added_profiles_apply_only_when_chosen():
    source = {"profiles": {"rollout": {"verify": {"mode": "shadow"}}, "unattended_ci": None}}
    assert load_policy(source).verify.mode == "enforce"
    assert load_policy(source, "rollout").verify.mode == "shadow"
    assert load_policy(source, "unattended_ci").profile == "unattended_ci"
    with pytest.raises(PolicyError, match=r"no profile 'rolout'\. Did you mean rollout"):
        load_policy(source, "rolout")


def test_one_models_overrides_never_reach_another():
    policy = load_policy({"models": [{"match": "qwen", "verify": {"mode": "warn"}, "tools": {"peek": "polls"}}]})
    qwen = policy.for_model("qwen3")
    assert qwen.for_model(None) == qwen.for_model("qwen3") == pickle.loads(pickle.dumps(qwen)) == qwen
    assert qwen.for_model("claude") == policy.for_model("claude")
    assert (qwen.traits("peek"), policy.traits("peek")) == ({"polls"}, set())


@pytest.mark.parametrize(
    ("switch", "model", "expected"),
    [
        *[("auto", name, True) for name in ("openai/GPT-5", "codex-mini", "gemini-3", "gemma3", "xai/grok-4.6")],
        *[("auto", name, True) for name in ("zai/glm-5", "Qwen/Qwen3", "deepseek-chat")],
        ("auto", "anthropic/claude-opus", False),
        ("auto", None, False),
        ("always", None, True),
        ("never", "gpt-5", False),
        (["Claude"], "anthropic/claude-opus", True),
        (["claude"], "gpt-5", False),
        ([], "gpt-5", False),
        (["deepseek*chat"], "openrouter/deepseek-v4-chat", True),
        (["deepseek*chat"], "deepseek-reasoner", False),
        (["opus[1m]"], "claude-opus[1m]", True),
    ],
)
def test_switches_resolve_by_model(switch, model, expected):
    source = {"agent": {"tool_use_enforcement": switch, "intent_ack_continuation": switch}}
    policy = load_policy(source).for_model(model)
    assert (policy.enforces_tool_use, policy.nudges_intent) == (expected, expected)


def test_enforcement_can_add_the_nudge_but_not_remove_it():
    assert load_policy({"agent": {"tool_use_enforcement": True}}).for_model("claude").nudges_intent
    assert load_policy({"agent": {"tool_use_enforcement": False}}).for_model("gpt-5").nudges_intent


def test_an_exact_tool_name_beats_globs_which_add_up():
    policy = load_policy({"tools": {"crm_*": "changes", "*_send": ["delivers"], "crm_get": "observes"}})
    assert policy.traits("crm_send") == {"changes", "delivers"}
    assert policy.traits("crm_get") == {"observes"}
    assert policy.traits("other") == set()


def test_flat_aliases_fill_in_what_nested_keys_leave():
    section = {
        "hard_stop_after": {"exact_failure": 4},
        "exact_failure_block_after": 2,
        "same_tool_failure_halt_after": 9,
        "no_progress_block_after": 10,
        "exact_failure_warn_after": 11,
        "same_tool_failure_warn_after": 12,
        "no_progress_warn_after": 13,
    }
    rules = load_policy({"tool_loop_guardrails": section}).tool_loop_guardrails
    assert (rules.hard_stop_after, rules.warn_after) == (Thresholds(4, 9, 10), Thresholds(11, 12, 13))


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ({"max_turns": 5}, {"agent": {"max_turns": 5}}),
        ({"agent": {"max_turns": 6}, "max_turns": 5}, {"agent": {"max_turns": 6}}),
        ({"finish_the_job": "Ship it."}, {"agent": {"finish_the_job": "Ship it."}}),
        (
            {"never_from_memory": ["git", "arithmetic"]},
            {"verify": {"never_from_memory": ["git"], "arithmetic": "reject"}},
        ),
        (
            {"on_text_only_turn_with_intent_verbs": "continue_once"},
            {"agent": {"intent_ack_continuation": True, "max_nudges": 1}},
        ),
        ({"verify": {"mode": "off"}, "profiles": {"attended": {"ungrounded_numeric_claim": "fail_closed"}}}, {}),
    ],
)
def test_shorthands_mean_their_full_keys(short, full):
    assert load_policy(short) == load_policy(full)
