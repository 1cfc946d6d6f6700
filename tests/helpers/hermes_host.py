"""The real Hermes Agent, in the environment that `make test` sets up for it. One process serves all tests."""

import atexit
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".venv" / "hermes" / "bin" / "python"
API_MODES = {"openai": "chat_completions", "responses": "codex_responses"}
DEFAULTS = {"system": None, "history": None, "platform": None, "toolsets": [], "stream": False}
FOLDER_PLUGIN = "from harness.adapters.hermes import plugin, register\n"


@cache
def worker():
    assert PYTHON.exists(), "Hermes Agent is not installed: run make .venv/hermes/installed"
    home = tempfile.TemporaryDirectory()
    log = Path(home.name) / "log"
    with log.open("w") as errors:
        process = subprocess.Popen(
            [PYTHON, "-P", Path(__file__).with_name("hermes_worker.py")],
            env={"PATH": os.defpath, "PYTHONPATH": str(ROOT), "HERMES_DISABLE_LAZY_INSTALLS": "1"}
            | dict.fromkeys(["HOME", "TMPDIR"], home.name),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    atexit.register(home.cleanup)
    atexit.register(process.communicate)
    return process, log


def converse(home, provider, tasks, *, config=(), source=FOLDER_PLUGIN, schemas=(), call=None, **options):
    """One session, with a result for each task. A task of None waits for the notice of a background task.

    `source` is a folder plugin's code; None enables the entry point instead.
    """
    name = "receipt-harness" if source is None else "receipts"
    if source is not None:
        (folder := home / "plugins" / name).mkdir(parents=True, exist_ok=True)
        (folder / "plugin.yaml").write_text(f"name: {name}\n", encoding="utf-8")
        (folder / "__init__.py").write_text(source, encoding="utf-8")
    settings = {
        "plugins": {"enabled": [name]},
        "model": {"default": provider.model_id, "base_url": provider.api_base, "context_length": 200_000},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        **dict(config),
    }
    (home / "config.yaml").write_text(json.dumps(settings), encoding="utf-8")
    job = {
        "home": str(home),
        "plugin": name,
        "tasks": tasks,
        "tools": list(schemas),
        "port": urlsplit(provider.api_base).port,
        "api_base": provider.api_base,
        "api_mode": API_MODES[provider.route],
        "model": provider.model_id,
        **DEFAULTS,
        **options,
    }
    process, log = worker()
    message = job
    while True:
        print(json.dumps(message), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            worker.cache_clear()
            raise AssertionError(f"Hermes ended:\n{log.read_text(encoding='utf-8')[-3000:]}")
        if "turns" in (reply := json.loads(line)):
            return reply["turns"]
        message = call(reply["tool"], reply["arguments"])
