import json
from pathlib import Path

import pytest

from harness import load_policy
from harness.policies.export import exported, imported

CUSTOM = {
    "agent": {"max_turns": "unlimited", "tool_use_enforcement": ["qwen"], "finish_the_job": "Be done."},
    "verify": {"require": [{"matches": "git push"}], "allow": [{"matches": "24/7"}], "never_from_memory": []},
    "tools": {"job_*": ["polls", "observes"]},
    "models": [{"match": ["qwen"], "verify": {"mode": "warn"}}],
    "profiles": {"unattended": {"tool_loop_guardrails": {"hard_stop_enabled": False}}},
}


@pytest.mark.parametrize("profile", ["attended", "unattended"])
@pytest.mark.parametrize("source", [None, CUSTOM, Path(__file__).parents[2] / "config.example.yaml"])
def test_an_exported_policy_comes_back_the_same(source, profile):
    policy = load_policy(source, profile).for_model("qwen3")
    back = imported(json.loads(json.dumps(exported(policy))))
    for field in ("profile", "model", "agent", "tool_loop_guardrails", "verify", "tools"):
        assert getattr(back, field) == getattr(policy, field)
