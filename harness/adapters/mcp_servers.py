"""The policy's MCP servers, as tools for `run` and `arun`."""

from __future__ import annotations

import hashlib
import math
import os
import re
import tempfile
import uuid
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO
from urllib.parse import urlsplit

from harness.adapters.extras import needs
from harness.adapters.mcp.content import result_text
from harness.policies.model import McpServer, Policy
from harness.runtime.toolbox import PORTABLE_NAME, SchemaTool, ToolResult
from harness.support.log import logger
from harness.tools.processes import kill_marked

if TYPE_CHECKING:
    from anyio.abc import TaskStatus
    from anyio.from_thread import BlockingPortal
    from mcp import Client
    from mcp.types import Tool

STDERR_SHOWN_BYTES = 1000
_IDLE_SECONDS = 86_400
"""An SSE stream is silent between calls, and the session ends with it."""


class ServerError(RuntimeError):
    """An MCP server cannot be started or reached."""


@contextmanager
def mcp_tools(policy: Policy) -> Iterator[list[SchemaTool]]:
    """Start or reach the servers under `mcp_servers`, yield their tools, and stop all that was started."""
    for server in policy.mcp_servers:
        if server.problem:
            raise ServerError(server.problem)
    if not (servers := policy.mcp_servers):
        yield []
        return
    with needs("mcp"):
        import mcp  # noqa: F401
        from anyio.from_thread import start_blocking_portal

    mark = f"HARNESS_SERVER_{uuid.uuid4().hex}"
    with ExitStack() as stack:
        stack.callback(kill_marked, mark)
        logs = [stack.enter_context(tempfile.TemporaryFile("a+")) for _ in servers]
        portal = stack.enter_context(start_blocking_portal())
        stack.callback(portal.call, portal.stop, True)
        tools: dict[str, SchemaTool] = {}
        for server, log in zip(servers, logs, strict=True):
            connection = _Connection(server, portal, log, mark)
            for tool in _chosen(server, connection.listed):
                name = _tool_name(server.name, tool.name, tools)
                call = partial(connection.call, tool.name)
                tools[name] = SchemaTool(name, tool.description or "", {"properties": {}, **tool.input_schema}, call)
        yield list(tools.values())


class _Connection:
    """The SDK's client is async, and lives in the portal's thread so that any thread or event loop can call it."""

    def __init__(self, server: McpServer, portal: BlockingPortal, stderr: TextIO, mark: str) -> None:
        self._server, self._portal, self._stderr = server, portal, stderr
        self.listed: list[Tool] = []
        self._refusal = ""
        try:
            self._client: Client = portal.start_task(self._hold_open, mark)[1]
        except Exception as error:
            cause = self._cause(error, server.connect_timeout)
            # The path or the query of a URL may be its key.
            failure = (
                f"({server.command}) did not start" if server.command else f"({_host(server.url)}) was not reached"
            )
            raise ServerError(f"the MCP server {server.name} {failure}: {cause}") from None

    def call(self, tool: str, arguments: Mapping[str, Any]) -> ToolResult:
        try:
            result = self._portal.call(self._call, tool, dict(arguments))
        except Exception as error:
            cause = self._cause(error, self._server.timeout)
            return ToolResult.error(f"the call to the MCP server {self._server.name} failed: {cause}")
        return ToolResult(result_text(result), failed=True if result.get("isError") else None)

    async def _hold_open(self, mark: str, *, task_status: TaskStatus[Client]) -> None:
        import anyio
        from mcp import Client

        with anyio.fail_after(self._server.connect_timeout) as start:
            async with Client(self._transport(mark)) as client:
                cursor, more = None, client.server_capabilities.tools is not None
                while more:
                    page = await client.list_tools(cursor=cursor)
                    self.listed += page.tools
                    cursor, more = page.next_cursor, page.next_cursor is not None
                start.deadline = math.inf
                task_status.started(client)
                await anyio.sleep_forever()

    @asynccontextmanager
    async def _transport(self, mark: str) -> AsyncIterator[Any]:
        import httpx2
        from mcp import StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        server, headers = self._server, dict(self._server.headers)
        async with AsyncExitStack() as stack:
            if server.command:
                program, env = os.path.expanduser(server.command), {**server.env, mark: "1"}
                command = StdioServerParameters(command=program, args=list(server.args), env=env)
                transport = stdio_client(command, self._stderr)
            elif server.transport == "sse":
                transport = sse_client(server.url, headers, server.connect_timeout, _IDLE_SECONDS)
            else:
                # The policy's own two limits bound every wait.
                http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [self._note_status]})
                transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
            yield await stack.enter_async_context(transport)

    async def _note_status(self, response: Any) -> None:
        """The SDK reports every HTTP error in the same words."""
        if response.request.method == "POST":
            self._refusal = f" (HTTP {response.status_code} {response.reason_phrase})" if response.is_error else ""

    async def _call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        import anyio

        with anyio.fail_after(self._server.timeout):
            result = await self._client.call_tool(tool, arguments)
        return result.model_dump(by_alias=True, exclude_none=True)

    def _cause(self, error: BaseException, limit: float) -> str:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"it gave no answer in {limit:g} seconds.{self._last_words()}"
        if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
            return f"{str(error).rstrip('.')}.{self._last_words()}"
        cause = (str(error) or type(error).__name__) + self._refusal
        return cause.replace(url, _host(url)) if (url := self._server.url) else cause

    def _last_words(self) -> str:
        with open(self._stderr.fileno(), "rb", closefd=False) as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - STDERR_SHOWN_BYTES))
            text = log.read().decode(errors="replace").strip()
        return f" Its stderr ends:\n{text}" if text else ""


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _chosen(server: McpServer, listed: list[Tool]) -> list[Tool]:
    for name in sorted({*server.include, *server.exclude} - {tool.name for tool in listed}):
        _warn(f"{server.name} has no tool {name}, which its include or exclude names")
    if server.include:
        return [tool for tool in listed if tool.name in server.include]
    return [tool for tool in listed if tool.name not in server.exclude]


def _tool_name(server: str, tool: str, taken: Collection[str]) -> str:
    """As Hermes names it. A name that is too long or taken keeps the tool's own part, which says what it does."""
    owner, own = (re.sub(r"[^A-Za-z0-9_]", "_", part) for part in (server, tool))
    name = f"mcp__{owner}__{own}"
    while name in taken or not PORTABLE_NAME.fullmatch(name):
        digest = hashlib.sha256(ascii((server, tool, name)).encode()).hexdigest()[:6]
        name = f"mcp__{owner[:10]}_{digest}__{own[:40]}"
    return name


def _warn(text: str) -> None:
    logger.bind(step="mcp").warning("{}", text)
