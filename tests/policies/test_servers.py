import json

import pytest

from harness import PolicyError, load_policy
from harness.policies.export import exported
from harness.policies.model import McpServer

HERMES = """
mcp_servers:
  files:
    command: npx
    args: ["-y", 010, "${env:FOLDER}"]
    env: {TOKEN: "${SECRET}", EMPTY: ""}
    timeout: 0.5
    keepalive_interval: 10
    tools: {include: read_file, prompts: false}
  remote: {url: "https://example.com/mcp", headers: {Authorization: "Bearer ${SECRET}"}}
  retired: {command: "${NOT_SET}", enabled: false}
"""


def test_hermes_entries_load_and_keep_their_secrets(load, monkeypatch):
    monkeypatch.setenv("FOLDER", "/srv")
    monkeypatch.setenv("SECRET", "hunter2")
    policy = load(HERMES).for_model("qwen")
    env = {"TOKEN": "hunter2", "EMPTY": ""}
    files = McpServer("files", "npx", ("-y", "010", "/srv"), env, timeout=0.5, include=("read_file",))
    remote = McpServer("remote", url="https://example.com/mcp", headers={"Authorization": "Bearer hunter2"})
    assert policy.mcp_servers == (files, remote)
    passed_over = ["files.keepalive_interval", "files.tools.prompts"]
    assert policy.ignored == tuple(f"mcp_servers.{key}" for key in passed_over)
    assert "hunter2" not in repr(policy) + json.dumps(exported(policy))


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("npx", "not a section"),
        ("{args: [a]}", "has no command"),
        ("{url: example.com}", "is not a URL"),
        ("{command: [npx, a]}", "not a single value"),
        ("{command: a, env: {K: '${NOT_SET}'}}", "${NOT_SET}"),
        ("{command: a, timeout: 0}", "number of seconds"),
        ("{command: a, connect_timeout: soon}", "number of seconds"),
        ("{command: a, enable: false}", "Did you mean enabled?"),
        ("{command: a, disabled: true}", "Did you mean enabled?"),
        ("{command: a, exclude: [rm]}", "belongs under"),
        ("{command: a, tools: {exlude: [rm]}}", "Did you mean exclude?"),
    ],
)
def test_a_faulty_entry_loads_with_its_error_and_no_command(load, entry, problem):
    (server,) = load(f"mcp_servers:\n  shop: {entry}\n").mcp_servers
    assert ":2: mcp_servers.shop" in server.problem and problem in server.problem
    assert not server.command


@pytest.mark.parametrize("source", [{"mcpServers": {"a": {"command": "a"}}}, {"profiles": {"ci": {"mcp_servers": {}}}}])
def test_a_misspelt_or_nested_section_is_refused(source):
    with pytest.raises(PolicyError, match="mcp_servers"):
        load_policy(source)
