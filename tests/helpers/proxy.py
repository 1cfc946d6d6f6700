"""A real LiteLLM proxy on loopback, from the environment that `make` builds for it, with this tree's guardrail."""

import atexit
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import httpx
import yaml
from loops import CLIENTS
from provider import ScriptedProvider

ROOT = Path(__file__).parents[2]
LEDGER_KEY = "the-key-that-replicas-share"


class Switchboard(ScriptedProvider):
    """A fixed address for the proxy's config. The provider that a test has plugged in gives the replies."""

    def __init__(self):
        super().__init__("anthropic")

    def plug(self, provider):
        self.route, self.respond = provider.route, provider.respond


class Proxy:
    """Runs the example's config, with its `litellm_params` changed by `settings`. `proxy_keys` has the callers."""

    def __init__(self, board, *, guarded=True, collector=None, **settings):
        self.board, self.folder = board, Path(tempfile.mkdtemp(prefix="harness-proxy-"))
        self.ledger = settings.pop("ledger", str(self.folder / "ledger.db"))
        config = yaml.safe_load((ROOT / "examples/gateway/litellm.yaml").read_text(encoding="utf-8"))
        shutil.copy(ROOT / "examples/gateway/policy.yaml", self.folder)
        config["model_list"].append({"model_name": "shop-bot", "litellm_params": {"model": "openai/gpt-4o"}})
        config["general_settings"]["custom_auth"] = "proxy_keys.check"
        config["router_settings"] = {"num_retries": 0, "disable_cooldowns": True}
        config["guardrails"][0]["litellm_params"] |= settings if self.ledger else {**settings, "ledger": None}
        config["guardrails"] *= guarded
        config |= {"litellm_settings": {"callbacks": ["otel"]}} if collector else {}
        (self.folder / "litellm.yaml").write_text(json.dumps(config), encoding="utf-8")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests/helpers")]),
            "LITELLM_MASTER_KEY": "sk-master-of-the-tests-0123456789abcdef",
            "HARNESS_LEDGER": self.ledger or "",
            "HARNESS_LEDGER_KEY": LEDGER_KEY,
            "OPENAI_API_BASE": f"{board.api_base}/v1",
            "ANTHROPIC_API_BASE": board.api_base,
            **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], "test-key"),
            **dict.fromkeys(["LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"], "True"),
            **dict.fromkeys(["LITELLM_OFFLINE_MODE", "LITELLM_LOCAL_BLOG_POSTS"], "True"),
            "LITELLM_MODE": "PRODUCTION",
            **({"LITELLM_OTEL_INTEGRATION_ENABLE_METRICS": "true", **collector.variables} if collector else {}),
        }
        command = [ROOT / ".venv/gateway/bin/litellm", "--config", self.folder / "litellm.yaml", "--host", "127.0.0.1"]
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen([*command, "--port", str(port)], env=environment, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text(encoding="utf-8", errors="replace")

    def __enter__(self):
        while self.process.poll() is None:
            with suppress(httpx.TransportError):
                httpx.get(f"{self.url}/health/liveliness", trust_env=False, timeout=60)
                return self
            time.sleep(0.2)
        raise ChildProcessError(self.log[-3000:])

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def base_url(self, route):
        return self.url if route == "anthropic" else f"{self.url}/v1"

    def loop(self, client, key, *args, **options):
        """One of `loops.CLIENTS`, pointed at the proxy. Its `ending` is the proxy's word on the last turn."""
        route, kind, create = CLIENTS[client]
        address = SimpleNamespace(api_base=self.base_url(route))
        headers = {"Authorization": f"Bearer {key}", "x-api-key": key, **options.pop("headers", {})}
        model = options.pop("model", "claude-sonnet-4-5" if route == "anthropic" else "gpt-4o")

        class Watched(kind):
            async def fetch(self, **request):
                return await super().fetch(**request, extra_headers=headers)

            def assemble(self, events):
                self.events = events
                return super().assemble(events)

            @property
            def ending(self):
                parts = [getattr(event, "response", event) for event in getattr(self, "events", self.replies[-1:])]
                return next(filter(None, (getattr(part, "receipt_harness", None) for part in parts)))

        return Watched(create(address), model, *args, **options)

    def key_for(self, policy, **settings):
        """A key whose requests go to a replica of their own: a guardrail with this policy and an empty memory."""
        key = f"sk-{os.urandom(8).hex()}"
        (self.folder / key).write_text(json.dumps({"policy": policy, **settings}), encoding="utf-8")
        return key


@cache
def shared_proxy():
    """One for the whole test run, since a proxy takes a quarter of a minute to start."""
    proxy = Proxy(Switchboard().__enter__())
    atexit.register(proxy.__exit__)
    return proxy.__enter__()
