import json
import random

import pytest
import yaml

from harness.policies import Policy, PolicyError, load_policy
from harness.policies.model import Exemption, Requirement

CLEAN = """\
# Café rules
agent:
  max_turns: 12
  tool_use_enforcement: [qwen, grok]
verify:
  mode: warn
  require:
    - tool: terminal
      matches: 'git push\\b'
  allow:
    - {matches: 24/7, kind: number}
"""

HERMES = """\
model: {default: x-ai/grok-4, api_key: "${NOT_SET_ANYWHERE}"}
providers: {}
toolsets: [hermes-cli]
hooks: {}
goals: {max_turns: 20}
approvals: {mode: "off"}
profile_routes: []
multiplex_profiles: false
agent:
  max_turns: 60
  verify_on_stop: auto
  verify_guidance: true
  max_verify_nudges: 3
  parallel_tool_call_guidance: true
  execution_guidance: auto
tools:
  tool_search: {enabled: auto}
tool_loop_guardrails:
  hard_stop_enabled: false
  non_interactive_hard_stop_enabled: true
  loop_caps: {max_web_searches: 50}
  warn_after: {exact_failure: 2, cross_tool_failure: 4, near_identical_no_progress: 3}
"""


def test_a_clean_file_gives_typed_values(load):
    policy = load(CLEAN)
    assert (policy.agent.max_turns, policy.agent.tool_use_enforcement) == (12, ("qwen", "grok"))
    assert policy.verify.require == (Requirement("terminal", r"git push\b"),)
    assert policy.verify.allow == (Exemption("24/7", "number"),)


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "end-of-file mark": CLEAN + "\x1a",
    "document marks": f"---\n{CLEAN}---\n",
    "code fence": f"```yaml\n{CLEAN}```\n",
    "no-break spaces": CLEAN.replace("  ", "\xa0 ").replace(": ", ":\xa0"),
    "joined files": CLEAN.replace("verify:", "\ufeffverify:"),
    "json": json.dumps({**yaml.safe_load(CLEAN), "note": "🙂"}, indent=2),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_loads_however_it_was_saved(load, form):
    assert load(SAVED[form]) == load(CLEAN)


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "{}", "agent:\nverify: ~\ntools:\nmodels:\nprofiles:\n"])
def test_emptiness_means_the_defaults(load, text):
    assert load(text) == Policy()


def test_a_blank_value_switches_nothing_off(load):
    assert load("agent:\n  max_turns:\n  task_completion_guidance:\nverify:\n  never_from_memory:\n") == Policy()


@pytest.mark.parametrize(
    ("key", "spellings", "value"),
    [
        ("agent.verify_on_stop", ["On", '"true"', "YES", "1", "' enabled '"], True),
        ("agent.task_completion_guidance", ["Off", '"false"', "no", "0", "disabled"], False),
        ("agent.max_turns", ['"10"', "10.0", "010", "+10", "'${TEN}'", "!!int 10"], 10),
        ("agent.max_turns", ["unlimited", "null", "0", "-1", ".inf", "None"], None),
        ("agent.tool_use_enforcement", ["""'["a", "3.10"]'""", "\"['a', '3.10']\"", "[a, 3.10]"], ("a", "3.10")),
        ("verify.mode", ["off", "'OFF'", "false"], "off"),
        ("verify.never_from_memory", ["git, file-bytes", "[Git, file bytes, git]"], ("git", "file_bytes")),
    ],
)
def test_spellings(load, monkeypatch, key, spellings, value):
    monkeypatch.setenv("TEN", "10")
    section, name = key.split(".")
    for spelling in spellings:
        assert getattr(getattr(load(f"{section}:\n  {name}: {spelling}\n"), section), name) == value, spelling


def test_anchors_and_merges(load):
    policy = load(
        "shared: &shared {max_turns: 5, max_nudges: 1, note: x}\n"
        "agent: {<<: *shared, max_nudges: 4}\n"
        "profiles: {a: &a {verify: {mode: warn}}, b: *a}\n",
        "b",
    )
    assert (policy.agent.max_turns, policy.agent.max_nudges, policy.verify.mode) == (5, 4, "warn")


def test_a_section_kept_only_for_its_anchor_is_no_mistake(load):
    assert load("x-limits: &limits {max_turns: 5, max_nudges: 1}\nagent: *limits\n").agent.max_nudges == 1


def test_a_hermes_file_loads_and_its_own_keys_are_listed(load):
    policy = load(HERMES, "unattended")
    assert policy == load_policy({"agent": {"max_turns": 60}}, "unattended")
    assert {"model", "toolsets", "agent.max_verify_nudges", "tools.tool_search"} < set(policy.ignored)
    assert "tool_loop_guardrails.warn_after.cross_tool_failure" in policy.ignored


def test_a_damaged_file_loads_or_raises_a_policy_error(load):
    rng = random.Random(1)
    refused = 0
    for _ in range(500):
        data = bytearray(rng.choice([CLEAN, HERMES]).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 4)] = rng.choices(b":-[]{}&*!|>'\"#%\\\n\t \x00\xff<~,?", k=rng.randint(0, 2))
        try:
            load(bytes(data))
        except PolicyError as error:
            assert error.line and error.fix, error
            refused += 1
    assert 100 < refused < 500
