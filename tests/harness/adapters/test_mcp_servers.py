"""The policy's MCP servers as tools."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import shop_server
import uvicorn
from mcp.server.lowlevel import Server
from mcp.types import ListToolsResult, Tool
from provider import ScriptedProvider, use
from starlette.responses import Response

from harness import Outcome, ToolCall, load_policy
from harness.adapters.mcp_servers import ServerError, mcp_tools
from harness.runtime.toolbox import PORTABLE_NAME, Toolbox
from harness.support.execution import Awaiting

TESTS = Path(__file__).parents[2]
SHOP = {"command": sys.executable, "args": [str(TESTS / "helpers/shop_server.py")]}
FILESYSTEM = str(TESTS / "node/node_modules/.bin/mcp-server-filesystem")


def started(**servers):
    return mcp_tools(load_policy({"mcp_servers": servers}))


def call(tools, tool, **arguments):
    return asyncio.run(Toolbox(tools).call(Awaiting(), ToolCall("c1", f"mcp__shop__{tool}", arguments)))


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with ScriptedProvider("openai") as provider:
        yield provider


def run_arguments(model, folder, **servers):
    (folder / "config.yaml").write_text(json.dumps({"mcp_servers": servers}))
    return ["run", "Count.", "--model", model.model, "--api-base", model.api_base, "--config", folder / "config.yaml"]


def test_calls_are_checked_limited_and_fail_as_results(monkeypatch, ends):
    monkeypatch.setenv("OUR_KEY", "secret")
    with started(shop=SHOP | {"timeout": 3, "env": {"COLOUR": "red"}}) as tools:
        counted = call(tools, "count_stock", item="bolts")
        assert (json.loads(counted.text), counted.failed) == ({"item": "bolts", "in_stock": 140}, None)
        assert [call(tools, "get_variable", name=name).text for name in ("COLOUR", "OUR_KEY")] == ["red", "unset"]
        pids = call(tools, "start_daemon").text.split()
        for result, cause in [
            (call(tools, "count_stock", item=3), "bad arguments"),
            (call(tools, "hang"), "no answer in 3 seconds"),
            (call(tools, "count_stock", item="nails"), "no such item: nails"),
        ]:
            assert result.failed and cause in result.text
    assert [ends(int(pid)) for pid in pids] == [True, True]


@contextmanager
def served(app):
    """The app on loopback, for callers who have its key."""

    async def locked(scope, receive, send):
        is_known = scope["type"] != "http" or (b"authorization", b"Bearer k") in scope["headers"]
        await (app if is_known else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(locked, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield {
                "url": f"http://127.0.0.1:{listener.getsockname()[1]}/a-key",
                "headers": {"Authorization": "Bearer k"},
            }
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_server_is_reached_by_url_and_a_refusal_names_its_status_but_not_the_path(transport):
    shop = shop_server.server
    app = (
        shop.sse_app(sse_path="/a-key")
        if transport == "sse"
        else shop.streamable_http_app(streamable_http_path="/a-key")
    )
    with served(app) as entry:
        with started(shop=entry | {"transport": transport}) as tools:
            assert json.loads(call(tools, "count_stock", item="bolts").text)["in_stock"] == 140
        with pytest.raises(ServerError, match=r"shop .* was not reached: .*401") as refused:
            started(shop={"url": entry["url"], "transport": transport}).__enter__()
    assert "a-key" not in str(refused.value)


def test_an_empty_cursor_leads_to_the_next_page():
    async def page(context, params):
        is_first = params is None or params.cursor is None
        tool = Tool(name="first" if is_first else "second", input_schema={"type": "object"})
        return ListToolsResult(tools=[tool], next_cursor="" if is_first else None)

    app = Server("shop", on_list_tools=page).streamable_http_app(streamable_http_path="/a-key")
    with served(app) as entry, started(shop=entry) as tools:
        assert [tool.name for tool in tools] == ["mcp__shop__first", "mcp__shop__second"]


def test_the_calls_of_a_dead_server_fail_with_its_last_words():
    with started(shop=SHOP) as tools:
        for result in (call(tools, "crash"), call(tools, "count_stock", item="bolts")):
            assert result.failed and "out of memory" in result.text


def test_names_are_distinct_and_portable_and_each_leads_to_its_server():
    names = ["a-b", "a.b", "x" * 70]
    servers = {name: SHOP | {"env": {"WHO": name}, "tools": {"include": "get_variable"}} for name in names}
    with started(**servers) as tools:
        assert [tool.function({"name": "WHO"}).text for tool in tools] == names
        offered = Toolbox(tools).names
    assert offered[0] == "mcp__a_b__get_variable"
    assert all(PORTABLE_NAME.fullmatch(name) and name.endswith("__get_variable") for name in offered)


def test_a_silent_server_is_stopped(tmp_path, ends):
    silent = {"command": "sh", "args": ["-c", f"echo $$ > '{tmp_path}/pid'; cat >/dev/null; :"], "connect_timeout": 1}
    with pytest.raises(ServerError, match="no answer in 1 seconds"), started(shop=silent):
        pass
    assert ends(int((tmp_path / "pid").read_text()))


def test_a_run_answers_from_the_filesystem_server(cli, model, tmp_path):
    (tmp_path / "stock.txt").write_text("widgets: 4821\n")
    files = {"command": FILESYSTEM, "args": [str(tmp_path)], "tools": {"exclude": ["write_file", "writ_file"]}}
    read = use("mcp__files__read_text_file", path=str(tmp_path / "stock.txt"))
    model.script(read, "There are 5000 widgets.", "There are 4821 widgets.")
    result = cli(*run_arguments(model, tmp_path, files=files))
    assert (result.exit_code, result.stdout) == (0, "There are 4821 widgets.\n"), result.stderr
    assert "no tool writ_file" in result.stderr
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert "mcp__files__edit_file" in offered and "mcp__files__write_file" not in offered


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"command": "./no-such-server"}, "No such file"),
        ({"command": "sh", "args": ["-c", r"printf 'no \033[2Jtoken' >&2; exit 1"]}, r"no \x1b[2Jtoken"),
        ({"command": "sh", "timeout": "soon"}, "config.yaml:1: mcp_servers.shop.timeout"),
    ],
)
def test_a_server_that_cannot_start_stops_the_run_before_the_model_is_asked(cli, model, tmp_path, server, cause):
    result = cli(*run_arguments(model, tmp_path, shop=server))
    assert (result.exit_code, result.stdout, model.requests) == (2, "", [])
    assert cause in result.stderr and "shop" in result.stderr


def test_a_missing_sdk_gives_the_install_command(cli, model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    result = cli(*run_arguments(model, tmp_path, shop=SHOP))
    assert result.exit_code == 2 and "[mcp]" in result.stderr


def test_a_signal_during_a_call_stops_the_servers(model, tmp_path, ends):
    model.script(use("mcp__shop__start_daemon"), use("mcp__shop__hang"))
    command = [sys.executable, "-m", "harness", *run_arguments(model, tmp_path, shop=SHOP)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        _, result, _ = (run.stderr.readline() for _ in range(3))
        run.terminate()
        assert run.wait(60) == Outcome.HALTED.exit_code
    assert [ends(int(pid)) for pid in result.split()[1:]] == [True, True]
