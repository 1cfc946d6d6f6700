"""`harness mcp` as a process, under the SDK's client and under a client that writes its own lines."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from harness import Ledger
from harness.adapters.mcp.turns import META_KEY
from harness.transcripts.history import is_loop_warning

pytestmark = pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")

TESTS = Path(__file__).parents[2]
SHOP = [sys.executable, str(TESTS / "helpers/shop_server.py")]
FILESYSTEM = str(TESTS / "node/node_modules/.bin/mcp-server-filesystem")
PROXY = [sys.executable, "-m", "harness", "mcp"]


def session(arguments, script, **options):
    async def main():
        command, *args = [*PROXY, *map(str, arguments)]
        env = {"XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}
        async with Client(StdioServerParameters(command=command, args=args, env=env), **options) as client:
            return await script(client)

    return asyncio.run(main())


async def verify(client, answer):
    return (await client.call_tool("verify_answer", {"answer": answer})).meta[META_KEY]


@contextmanager
def process(*server):
    pipe = subprocess.PIPE
    with subprocess.Popen([*PROXY, "--", *server], stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as proxy:
        yield proxy


def test_the_filesystem_server_is_guarded(tmp_path):
    (tmp_path / "stock.txt").write_text("widgets: 4821\n")
    stock, missing = ({"path": str(tmp_path / name)} for name in ("stock.txt", "missing.txt"))

    async def script(client):
        assert {"read_text_file", "verify_answer"} < {tool.name for tool in (await client.list_tools()).tools}
        first, again = [await client.call_tool("read_text_file", stock) for _ in range(2)]
        assert [block.text for block in first.content] == ["widgets: 4821\n"]
        assert (again.content[0], again.structured_content) == (first.content[0], first.structured_content)
        assert is_loop_warning(again.content[1].text)
        assert (await verify(client, "There are 5000 widgets."))["action"] == "revise"
        assert (await verify(client, "There are 4821 widgets."))["outcome"] == "done"

        for _ in range(6):
            result = await client.call_tool("read_text_file", missing)
        assert result.is_error and "failed 5 times" in result.content[0].text
        await client.call_tool("write_file", missing | {"content": "x"})
        assert not (tmp_path / "missing.txt").exists()
        assert (await verify(client, "The file is missing."))["outcome"] == "halted"
        assert not (await client.call_tool("read_text_file", stock)).is_error

    session(["--profile", "unattended", "--", FILESYSTEM, tmp_path], script)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_resources_and_prompts_pass_and_no_process_is_left(mode, version, ends):
    async def script(client):
        assert client.protocol_version == version
        assert client.instructions.startswith("Looks after the shop.") and "verify_answer" in client.instructions
        assert (await client.get_prompt("greet", {"name": "you"})).messages[0].content.text == "Greet you."
        assert (await verify(client, "Bolts cost $4.35."))["action"] == "revise"
        assert (await client.read_resource("shop://prices")).contents[0].text == "bolts: $4.35"
        await client.call_tool("count_stock", {"item": "bolts"})
        assert (await verify(client, "Bolts cost $4.35, and 140 are in stock."))["outcome"] == "done"
        return (await client.call_tool("start_daemon")).content[0].text.split()

    assert [ends(int(pid)) for pid in session(SHOP, script, mode=mode)] == [True, True]


def test_the_server_reaches_the_client_during_a_call():
    seen = []

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///shop")])

    async def sample(context, params):
        return types.CreateMessageResult(role="assistant", content=types.TextContent(text="red"), model="scripted")

    async def note(*event):
        seen.append(getattr(event[0], "method", event))

    async def script(client):
        return await client.call_tool("ask_the_client", progress_callback=note)

    callbacks = {"list_roots_callback": roots, "sampling_callback": sample, "message_handler": note}
    assert session(SHOP, script, mode="legacy", **callbacks).content[0].text == "file:///shop red"
    assert {(1, 2, None), "notifications/tools/list_changed"} <= set(seen)


def test_a_call_that_kills_the_server_is_told_why():
    async def script(client):
        with pytest.raises(MCPError, match="the MCP server exited with code 7"):
            await client.call_tool("crash")

    session(SHOP, script)


def test_lines_that_are_not_ours_pass_byte_for_byte_both_ways():
    lines = [
        b'{ "jsonrpc": "2.0",  "id": "x", "method": "acme/new", "params": {"n": 1.50, "s": "\xc3\xa9\\ud800"} }\n',
        b'{"jsonrpc":"2.0","id":"x","result":{"n":1e400}}\r\n',
        b'[{"jsonrpc":"2.0","method":"notifications/a"}, 7]\n',
        b'{"jsonrpc":"2.0","method":"notifications/big","params":{"s":"%s"}}\n' % (b"x" * 3_000_000),
    ]
    with process("cat") as proxy:
        assert proxy.communicate(b"".join(lines)) == (b"".join(lines), b"")
    assert proxy.returncode == 0


def test_bad_lines_get_an_error_and_a_batch_is_shared_out():
    ours = {"id": 1, "method": "tools/call", "params": {"name": "verify_answer", "arguments": {"answer": 47}}}
    theirs = {"method": "notifications/a"}
    with process("cat") as proxy:
        out, _ = proxy.communicate(b"{oops\n\n" + b"[" * 200_000 + b"\n" + json.dumps([ours, theirs]).encode())
    bad, deep, (answered,), passed = map(json.loads, out.splitlines())
    assert bad["error"]["code"] == deep["error"]["code"] == -32700
    assert answered["result"]["isError"] and passed == [theirs]


def test_a_server_that_dies_is_reported_though_its_child_holds_the_pipe(ends):
    with process("sh", "-c", "sleep 600 & echo $!; read line; echo 'no token' >&2; exit 3") as proxy:
        child = int(proxy.stdout.readline())
        proxy.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"initialize"}\n')
        assert proxy.wait(60) == 5
        assert json.loads(proxy.stdout.read())["error"]["message"] == "the MCP server exited with code 3"
        assert proxy.stderr.read() == b"no token\nError: the MCP server exited with code 3\n"
    assert ends(child)


def test_a_signal_stops_even_a_server_that_ignores_it(ends):
    with process("sh", "-c", "trap '' TERM; env -i sleep 600 & echo $$ $!; wait") as proxy:
        pids = proxy.stdout.readline().split()
        proxy.terminate()
        assert proxy.wait(60) == 128 + signal.SIGTERM
    assert [ends(int(pid)) for pid in pids] == [True, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing argument"),
        (["--", "./no-such-server"], "cannot start the MCP server ./no-such-server: No such file"),
        (["--profile", "nightly", "--", "cat"], "no profile 'nightly'"),
    ],
)
def test_bad_usage_is_exit_2_and_writes_nothing_to_the_client(arguments, cause):
    result = subprocess.run([*PROXY, *arguments], input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_turn_is_recorded_in_the_ledger(tmp_path):
    async def script(client):
        await client.call_tool("list_directory", {"path": str(tmp_path)})
        await verify(client, "The folder holds runs.db.")

    session(["--ledger", tmp_path / "runs.db", "--", FILESYSTEM, tmp_path], script)
    (run,) = Ledger(tmp_path / "runs.db").runs()
    assert (run.status, list(run.tools)) == ("done", ["list_directory"])
