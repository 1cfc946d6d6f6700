import pytest
from click.testing import CliRunner

from harness import Harness, load_policy
from harness.cli import main

CONFIG = """\
display: {skin: plain}
agent:
  max_turns: unlimited
verify:
  require: [{tool: terminal}]
tools:
  job: [polls, observes]
profiles:
  unattended:
    verify: {mode: warn}
models:
  - match: qwen
    agent: {max_nudges: 5}
"""


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(content, *options):
        (tmp_path / "c.yaml").write_text(content)
        return CliRunner().invoke(main, ["policy", "--config", "c.yaml", *options])

    return invoke


def test_each_value_is_shown_with_its_origin(show):
    result = show(CONFIG, "--model", "qwen3", "--profile", "unattended")
    assert result.exit_code == 0
    assert {" ".join(line.split()) for line in result.stdout.splitlines()} >= {
        "agent.tool_use_enforcement auto (on) # default",
        "agent.verify_on_stop true # profile unattended",
        "agent.max_turns unlimited # c.yaml:3",
        'verify.require [{"tool": "terminal"}] # c.yaml:5',
        'tools.job ["observes", "polls"] # c.yaml:7',
        "verify.mode warn # c.yaml:10 (profile unattended)",
        "agent.max_nudges 5 # c.yaml:13 (models: qwen)",
        "Passed over, as another program's keys: display",
    }


def test_the_contract_shown_is_the_one_sent(show):
    shown = show(CONFIG, "--model", "qwen3").stdout.partition("Contract:\n")[2]
    assert shown == Harness(load_policy("c.yaml"), model="qwen3").system_prompt("") + "\n"
    assert show("agent: {task_completion_guidance: false}").stdout.endswith("Contract: none\n")


def test_no_file_shows_the_defaults():
    result = CliRunner().invoke(main, ["policy"])
    assert result.exit_code == 0 and "Profile: attended" in result.stdout and "auto (off)" in result.stdout


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("verify:\n  mod: warn\n", [], "c.yaml:2: verify.mod is not a known key. Did you mean mode?"),
        ("", ["--profile", "night"], "Use one of: attended, unattended, shadow."),
        ("", ["--config", "missing.yaml"], "missing.yaml: cannot read"),
    ],
)
def test_bad_input_is_exit_2_with_the_cause_on_stderr(show, content, options, cause):
    result = show(content, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_mcp_servers_are_listed_without_their_secrets(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("mcp_servers:\n  files: {command: serve, args: [--key, hunter2], env: {TOKEN: hunter3}}\n")
    output = CliRunner().invoke(main, ["policy", "--config", str(config)]).output
    assert "mcp_servers.files: serve" in output
    assert "hunter" not in output
