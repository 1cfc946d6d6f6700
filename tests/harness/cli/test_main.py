import subprocess
import sys


def test_the_demo_nudges_rejects_and_delivers_the_real_count(cli):
    result = cli("demo")
    assert (result.exit_code, result.stdout) == (0, "I ran the tests: 3 passed.\n")
    assert "scripted" in result.stderr
    assert result.stderr.index("nudge") < result.stderr.index("47 passed") < result.stderr.index("revise")


def test_an_unknown_command_is_bad_usage(cli):
    result = cli("progress")
    assert result.exit_code == 2
    assert "No such command" in result.stderr


def test_help_lists_the_commands_without_loading_a_model_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "harness", "--help"], capture_output=True, text=True, check=True
    )
    assert all(f"\n  {command} " in process.stdout for command in ("run", "verify", "eval", "policy", "demo"))
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()}
    assert "click" in packages
    assert not packages & {"litellm", "langchain_core"}
