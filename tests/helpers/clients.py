"""The real Claude Code and Codex, each in a home of its own and with its own network traffic switched off."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from provider import Say, ScriptedProvider, use

MODULES = Path(__file__).parents[1] / "node/node_modules"


@dataclass
class Parts(Say):
    """A reply in several text blocks."""

    texts: list = field(default_factory=list)


class ClientModel(ScriptedProvider):
    """Also writes what only these clients get: several text blocks, and a call of Codex's free-form `exec`."""

    def respond(self, path, request):
        step = self._steps[0] if self._steps else None
        status, headers, reply = super().respond(path, request)
        if status == 200 and isinstance(step, Parts):
            reply["content"] = [{"type": "text", "text": text} for text in step.texts]
        for item in reply.get("output", ()):
            if item.get("name") == "exec":
                item |= {"type": "custom_tool_call", "input": item.pop("arguments")}
        return status, headers, reply


class Client:
    def __init__(self, folder, base_url, key="test-key"):
        self.home, self.project, self.base_url, self.key = folder / "home", folder / "project", base_url, key
        for made in (self.home, self.project):
            made.mkdir()
        self.hooks = {}

    def write(self, name, text):
        (path := self.project / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        path.chmod(0o755)

    def _events(self, command, **variables):
        # Whatever is meant for another host goes to the server under test, which refuses it.
        elsewhere = self.base_url.removesuffix("/v1")
        environment = {name: os.environ[name] for name in ("PATH", "XDG_STATE_HOME")}
        environment |= {"HOME": str(self.home), "HTTPS_PROXY": elsewhere, "NO_PROXY": "127.0.0.1", **variables}
        done = subprocess.run(
            command, cwd=self.project, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=200
        )
        assert done.stdout, done.stderr.decode()
        self.stderr = done.stderr.decode()
        self.events = [json.loads(line) for line in done.stdout.splitlines()]


class ClaudeCode(Client):
    route = "anthropic"

    @staticmethod
    def shell(command):
        return use("Bash", command=command)

    def ask(self, task, *options):
        """The result that `claude -p` prints."""
        program = next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
        output = ["--output-format", "stream-json", "--verbose"]
        self._events(
            [program, "-p", task, *output, "--settings", json.dumps(self.hooks), *options, "--allowedTools", "Bash"],
            ANTHROPIC_BASE_URL=self.base_url,
            ANTHROPIC_API_KEY=self.key,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
        )
        self.session = self.events[-1]["session_id"]
        return self.events[-1].get("result")

    @property
    def transcript(self):
        return next(self.home.glob(f".claude/projects/*/{self.session}.jsonl"))


class Codex(Client):
    route = "responses"
    _SETTINGS = """
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{plugins = false, apps = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false}}
model_providers.scripted = {{name = "scripted", base_url = "{}", env_key = "SCRIPTED_KEY", wire_api = "responses"}}
"""

    @staticmethod
    def shell(command):
        """A script that prints what the command wrote, and not its exit code."""
        return Say(calls=[("exec", f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)")])

    def ask(self, task, *options):
        """The last message that `codex exec` prints."""
        program = next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex"))
        (settings := self.home / ".codex").mkdir(exist_ok=True)
        (settings / "config.toml").write_text(self._SETTINGS.format(self.base_url), encoding="utf-8")
        (settings / "hooks.json").write_text(json.dumps(self.hooks), encoding="utf-8")
        # In a terminal, the user trusts the hooks once with /hooks.
        flags = ["--json", "--skip-git-repo-check", "-s", "workspace-write", "--dangerously-bypass-hook-trust"]
        self._events([program, "exec", *flags, *options, task], SCRIPTED_KEY=self.key)
        self.session = self.events[0]["thread_id"]
        items = [event["item"] for event in self.events if event["type"] == "item.completed"]
        return [None, *(item["text"] for item in items if item["type"] == "agent_message")][-1]

    @property
    def transcript(self):
        return next(self.home.glob(f".codex/sessions/**/*{self.session}.jsonl"))
