import random

import pytest

from harness.policies import PolicyError, load_policy
from harness.policies.keys import ALL_PATHS

MISTAKES = [
    ("tool_loop_guardrails:\n  hard_stop_enable: true", 2, "Did you mean hard_stop_enabled?"),
    ("tool_loop_guardrails:\n  hardStopEnabled: true", 2, "Did you mean hard_stop_enabled?"),
    ("loop_guardrails: {}", 1, "Did you mean tool_loop_guardrails?"),
    ("Verify: {mode: warn}", 1, "Did you mean verify?"),
    ("verification:\n  require: []", 1, "belongs under verify"),
    ("harness:\n  verify: {mode: warn}", 1, "belongs at the top level"),
    ("verify:\nmode: warn", 2, "mode belongs under verify"),
    ("agent:\n  hard_stop_enabled: true", 2, "belongs under tool_loop_guardrails"),
    ("agent:\n  verify: {mode: warn}", 2, "belongs at the top level"),
    ("verify.mode: warn", 1, "on a line of its own"),
    ("verify:\n  colour: red", 2, "Use one of: mode"),
    ("profile: unattended", 1, "--profile"),
    ("model:\n  - match: qwen", 1, "Did you mean models?"),
    ("profiles:\n  unatended: {}", 2, "Did you mean unattended?"),
    ("profiles:\n  verify: {mode: warn}", 2, "not a profile"),
    ("profiles:\n  unused:\n    agent: {colour: red}", 3, "not a known key"),
    ("profiles:\n  unused:\n    models: []", 3, "cannot be nested"),
    ("models:\n  - agent: {max_turns: 3}", 2, "has no match"),
    ("models:\n  - match: ['']", 2, "is empty"),
    ("models:\n  - match: *mini", 2, "Quote a value that starts with `*`"),
    ("tools:\n  job: [poll]", 2, "Did you mean polls?"),
    ("tools:\n  polls: [job]", 2, "job_status: [observes, polls]"),
    ("tools:\n  job: {polls: true}", 2, "job_status: [observes, polls]"),
    ("tools:\n  verify: {mode: warn}", 2, "is not a tool"),
    ("verify:\n  mode: warn\n  mode: off", 3, "twice, here and on line 2"),
    ("verify: off", 1, "not a section"),
    ("verify:\n  mode: enforec", 2, "Did you mean enforce?"),
    ("verify:\n  mode: [warn]", 2, "not a single value"),
    ("verify:\n  max_revisions: -1", 2, "0 or more"),
    ("verify:\n  never_from_memory:\n    - time\n    - hash", 4, "Did you mean hashes?"),
    ("verify:\n  require:\n    - tool: a\n      matches: 'push('", 4, "not a regular expression"),
    ('verify:\n  require: [{matches: "\\bpush"}]', 2, "single quotes"),
    ('verify:\n  require: [{matches: "\\d+"}]', 2, "single quotes"),
    ("verify:\n  require: [{matches: '[[:digit:]]'}]", 2, "POSIX"),
    ("verify:\n  require: [{matches: “git push”}]", 2, "straight quotes"),
    ("verify:\n  require: [{match: push}]", 2, "Did you mean matches?"),
    ("verify:\n  require: [git push]", 2, "needs tool, matches or both"),
    ("verify:\n  allow: [{kind: number}]", 2, "needs matches"),
    ("verify:\n  allow: [{matches: x, kind: numbers}]", 2, "Did you mean number?"),
    ("verify:\n  allow: [{matches: café}]".encode("cp1252"), 2, "UTF-8"),
    ("agent:\n  max_turns: 4.9", 2, "whole number"),
    ("agent:\n  max_turns: 1.000", 2, "whole number"),
    ("agent:\n  max_turns: false", 2, "or unlimited"),
    ("agent:\n  max_turns: ${NOT_SET_ANYWHERE}", 2, "unset or empty"),
    ("agent:\n  tool_use_enforcement: ture", 2, "auto, true, false"),
    ("agent:\n  tool_use_enforcement: '[qwen'", 2, "starts like a list"),
    ("tool_loop_guardrails:\n  warn_after: {exact_failure: 0}", 2, "warnings_enabled"),
    ("finish_the_job: true", 1, "task_completion_guidance"),
    ("ungrounded_numeric_claim: fail_open", 1, "fail_closed"),
    ("agent:\n\tmax_turns: 3", 2, "not tabs"),
    ("a: 1\nb: 'open\nc: 2\n", 2, "unclosed quote"),
    ("a: 1\n---\nb: 2", 3, "second YAML document"),
    ("- agent", 1, "not a section"),
    ("a: 1\nb: \x07", 2, "control character"),
    ("finish_the_job: !include job.txt", 1, "not supported"),
    ("a: !!python/name:os.getcwd", 1, "not supported"),
    ("a: &a [*a]", 1, "refers to nothing"),
    ("a: " + "[" * 5000, 1, "32 levels"),
    ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 30)), 7, "expands to more"),
]


@pytest.mark.parametrize(("content", "line", "advice"), MISTAKES, ids=lambda value: str(value)[:40])
def test_a_mistake_is_named_with_file_line_and_fix(load, content, line, advice):
    with pytest.raises(PolicyError) as raised:
        load(content)
    assert f"config.yaml:{line}: " in str(raised.value)
    assert advice in str(raised.value)


def test_no_single_slip_in_a_key_is_passed_over():
    rng = random.Random(2)
    for *section, key in ALL_PATHS:
        for at in range(len(key) - 1):
            head, letter, following, tail = key[:at], key[at], key[at + 1], key[at + 2 :]
            other = rng.choice("abcdefghijklmnopqrstuvwxyz")
            for middle in (following, following + letter, other + following, letter + other + following):
                source = {head + middle + tail: []}
                for name in reversed(section):
                    source = {name: source}
                if middle != letter + following:
                    with pytest.raises(PolicyError, match="not a known key"):
                        load_policy(source)


def test_sources_that_are_no_policy(tmp_path):
    huge = tmp_path / "huge.yaml"
    huge.write_text("#" * 1_000_001)
    endless = {}
    endless["again"] = endless
    for source, cause in [
        (tmp_path / "missing.yaml", "missing.yaml: cannot read"),
        (tmp_path, "cannot read"),
        (huge, "larger than 1,000,000 bytes"),
        (endless, "32 levels"),
        ("agent:\n  max_turns: 3", "not its text"),
        (["agent"], "cannot load a list"),
        ({"verify": {"mode": 7}}, "policy: verify.mode cannot be '7'"),
    ]:
        with pytest.raises(PolicyError, match=cause):
            load_policy(source)
