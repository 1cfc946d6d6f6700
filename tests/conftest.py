import os
import signal
import time

import psutil
import pytest
from click.testing import CliRunner
from postgres import Postgres
from provider import ScriptedProvider

from harness.cli import main


def pytest_configure():
    """A shell's `&` and nohup ignore these signals, and the processes that tests signal would inherit that."""
    for stop in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_IGN:
            signal.signal(stop, lambda number, frame: None)


@pytest.fixture(autouse=True)
def no_real_providers(monkeypatch):
    """No test sees the developer's keys, servers or proxy."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))


@pytest.fixture(scope="session", autouse=True)
def no_real_state(tmp_path_factory):
    """No test, and no fixture of a wider scope, reaches the developer's ledger or key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        for name in list(os.environ):
            if name.startswith(("HARNESS_LEDGER", "PG")):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def state_home(no_real_state, tmp_path_factory, monkeypatch):
    """Each test has a default ledger and a key of its own, in a folder that does not exist yet."""
    folder = tmp_path_factory.getbasetemp() / "states" / os.urandom(8).hex()
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli():
    """Runs the `harness` command in this process."""
    return lambda *args: CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(params=["openai", "anthropic"])
def provider(request, monkeypatch, no_real_providers):
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", "test-key")
    with ScriptedProvider(request.param) as server:
        yield server


@pytest.fixture
def ends():
    """Whether the process with this id is gone, or goes soon."""

    def check(pid):
        for _ in range(1000):
            try:
                # An orphan stays a zombie in a container whose first process reaps none.
                if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.NoSuchProcess:
                return True
            time.sleep(0.01)
        return False

    return check


@pytest.fixture(scope="session")
def postgres(no_real_state):
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def ledger_target(request, tmp_path):
    """Where a new ledger can be made, on each engine."""
    return request.getfixturevalue("postgres").new_url() if request.param == "postgres" else str(tmp_path / "ledger.db")
