"""The schema, the example file and the manual all agree with the loader."""

import json
import re
from functools import reduce
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from harness.guards.gate.verdict import Kind
from harness.policies import Policy, PolicyError, load_policy
from harness.policies.keys import READERS, SECTIONS

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads(files("harness.policies").joinpath("policy.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
MANUAL = (ROOT / "docs/policy.md").read_text(encoding="utf-8")
EXAMPLE = (ROOT / "config.example.yaml").read_text(encoding="utf-8")
UNCOMMENTED = re.sub(r"(?m)^# (?=  |\w+:$)", "", EXAMPLE)


def described(path):
    if not path:
        return SCHEMA
    return reduce(lambda schema, key: schema["properties"][key], path[1:], SCHEMA["$defs"][path[0]])


def test_the_schema_has_the_loaders_keys_and_defaults():
    Draft202012Validator.check_schema(SCHEMA)
    for section, keys in SECTIONS.items():
        assert set(described(section)["properties"]) == set(keys)
    for path in READERS:
        assert described(path)["default"] == json.loads(json.dumps(reduce(getattr, path, Policy())))
        assert f"`{path[-1]}`" in MANUAL


@pytest.mark.parametrize("path", READERS, ids=".".join)
def test_whatever_the_schema_accepts_loads(path):
    words = "auto unlimited enforce warn shadow off index recompute reject doubts allow".split()
    accepted = 0
    for value in [True, False, None, -1, 0, 1, 2.5, [], ["git"], [{}], [{"tool": "a"}], [{"matches": "a"}], *words]:
        source = reduce(lambda inner, key: {key: inner}, reversed(path), value)
        if path[-2:] == ("reviewer", "api_base"):
            source["verify"]["reviewer"]["model"] = "same"
        if VALIDATOR.is_valid(source) and (path[-1], value) != ("finish_the_job", "off"):
            load_policy(source)
            accepted += 1
    assert accepted


@pytest.mark.parametrize(
    "source",
    [
        {"verify": {"mod": "warn"}},
        {"verify": {"mode": "strict"}},
        {"tools": {"job": ["sleeps"]}},
        {"models": [{"agent": {}}]},
        {"profiles": {"ci": {"agent": {"max_nudges": -1}}}},
    ],
)
def test_schema_and_loader_both_refuse(source):
    assert not VALIDATOR.is_valid(source)
    with pytest.raises(PolicyError):
        load_policy(source)


@pytest.mark.parametrize("kind", Kind)
def test_an_exemption_can_name_any_kind_of_claim(kind):
    source = {"verify": {"allow": [{"matches": "x", "kind": kind}]}}
    VALIDATOR.validate(source)
    assert load_policy(source).verify.allow[0].kind == kind


@pytest.mark.parametrize("profile", ["attended", "unattended"])
def test_the_example_file_changes_nothing(load, profile):
    VALIDATOR.validate(yaml.safe_load(EXAMPLE))
    assert load(EXAMPLE, profile) == load_policy(profile=profile)


@pytest.mark.parametrize("text", [UNCOMMENTED, *re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)], ids=lambda t: t[:14])
def test_every_published_example_loads_whole(load, text):
    VALIDATOR.validate(yaml.safe_load(text))
    policy = load(text)
    assert policy != Policy() and not policy.ignored


def test_the_manual_quotes_a_real_error(load):
    with pytest.raises(PolicyError) as raised:
        load("tool_loop_guardrails:\n  hard_stop_enable: true\n")
    assert str(raised.value).endswith(re.search(r"```text\n(.*)\n```", MANUAL)[1])
