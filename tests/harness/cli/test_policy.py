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


FLEET = """\
models:
  - {match: [gpt-5], verify: {mode: shadow}}
  - {match: [claud-opus], agent: {max_nudges: 1}}
"""


def test_models_stand_side_by_side_with_what_the_file_does_not_do_for_them(show):
    models = ["openai/gpt-5", "openai/gpt-5-mini", "azure/prod-chat"]
    result = show(FLEET, *(part for model in models for part in ("--model", model)))
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert " ".join(models) in lines
    assert "verify.mode shadow enforce enforce # c.yaml:2 (models: gpt-5); default (differs)" in lines
    assert [line for line in lines if line.startswith("Warning")] == [
        "Warning: the pattern 'claud-opus' matches none of these models."
    ]
    assert "would weaken verify.mode and does not name openai/gpt-5-mini" in result.stdout
    assert "azure/prod-chat is not nudged" in result.stdout and "Contract for azure/prod-chat:" in result.stdout


@pytest.mark.parametrize("option", [["--job"], ["--config"], []])
def test_a_job_file_is_read_without_its_secrets(cli, workdir, option):
    (workdir / "job.yaml").write_text(
        "task: Back up.\nmodel: openai/gpt-5\nlimits: {turns: 7}\nalerts: ['${NOT_SET_HERE}']\n"
        "policy:\n  verify: {max_revisions: 1}\n"
    )
    result = cli("policy", *option, "job.yaml")
    assert {" ".join(line.split()) for line in result.stdout.splitlines()} >= {
        "Profile: unattended",
        "Model: openai/gpt-5",
        "agent.max_turns 7 # job.yaml:3",
        "verify.max_revisions 1 # job.yaml:6",
    }
