"""Carries lines between our stdio and a server's, past a `Proxy`."""

from __future__ import annotations

import json
import os
import subprocess
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, cast

import psutil

from harness.adapters.mcp.proxy import Proxy, error_response
from harness.redaction import KEY_VARIABLE, LEDGER_VARIABLE
from harness.tools.processes import kill_marked

PARSE_ERROR = -32700
EXIT_SECONDS = 5
"""For a server to end by itself once its input is closed."""
TERMINATE_SECONDS = 1
"""Between SIGTERM and SIGKILL: less than the two that the SDK's client gives us."""


class Relay:
    def __init__(self, command: Sequence[str], proxy: Proxy, client_in: IO[bytes], client_out: IO[bytes]) -> None:
        """Starts the server, or raises OSError."""
        self._proxy, self._client_in, self._client_out = proxy, client_in, client_out
        self._deciding, self._writing = threading.Lock(), threading.Lock()
        self._endings: SimpleQueue[Exception | None] = SimpleQueue()
        self._client_left = False
        self._mark = f"HARNESS_SERVER_{uuid.uuid4().hex}"
        # The client chose this environment for the server, provider keys included. Only the ledger's part is ours.
        environment = {name: value for name, value in os.environ.items() if name not in (KEY_VARIABLE, LEDGER_VARIABLE)}
        # It stays in our process group, so a client that kills the group kills the server too.
        self._server = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**environment, self._mark: "1"}
        )

    def serve(self) -> str | None:
        """Returns when either side ends: None if the client did, or else what went wrong."""
        try:
            self._spawn(self._carry_requests)
            responses = self._spawn(self._carry_responses)
            self._spawn(self._server.wait)
            if error := self._endings.get():
                return f"the proxy failed with {type(error).__name__}: {error}"
            with suppress(subprocess.TimeoutExpired):
                self._server.wait(EXIT_SECONDS)
            code = self._server.returncode
        finally:
            self._stop_server()
        responses.join(EXIT_SECONDS)
        cause = f"the MCP server {_fate(code)}"
        with self._deciding:
            unanswered = self._proxy.abandon(cause)
        for response in unanswered:
            self._to_client(_line(response))
        return None if self._client_left and not code else cause

    def _spawn(self, job: Callable[[], object]) -> threading.Thread:
        def work() -> None:
            try:
                job()
                self._endings.put(None)
            except Exception as error:
                self._endings.put(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _carry_requests(self) -> None:
        server = cast(IO[bytes], self._server.stdin)
        for line in self._client_in:
            if line.strip() and (onward := self._request_line(line)):
                _send(server, onward)
        self._client_left = True
        with suppress(OSError):
            server.close()

    def _request_line(self, line: bytes) -> bytes:
        """Answers what is ours to answer, and returns the rest."""
        if (data := _parsed(line)) is None:
            # The server might make a call of it, unguarded.
            self._to_client(_line(error_response(None, PARSE_ERROR, "the line is not JSON, or is nested too deeply")))
            return b""
        batch = data if isinstance(data, list) else [data]
        with self._deciding:
            responses = [self._proxy.from_client(each) if isinstance(each, dict) else None for each in batch]
        if not (own := [response for response in responses if response]):
            return line
        self._to_client(_line(own if batch is data else own[0]))
        rest = [each for each, response in zip(batch, responses, strict=True) if not response]
        return _line(rest) if rest else b""

    def _carry_responses(self) -> None:
        for line in cast(IO[bytes], self._server.stdout):
            data = _parsed(line)
            batch = data if isinstance(data, list) else [data]
            with self._deciding:
                onward = [self._proxy.from_server(each) if isinstance(each, dict) else each for each in batch]
            self._to_client(line if onward == batch else _line(onward if batch is data else onward[0]))

    def _to_client(self, line: bytes) -> None:
        with self._writing:
            _send(self._client_out, line)

    def _stop_server(self) -> None:
        try:
            if self._server.returncode is None:
                with suppress(psutil.Error):
                    _terminate(psutil.Process(self._server.pid))
        finally:
            self._server.kill()
            kill_marked(self._mark)


def _terminate(launcher: psutil.Process) -> None:
    """The server itself is often a grandchild, under npx or a shell."""
    family = [launcher, *launcher.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(family, TERMINATE_SECONDS)[1]:
        with suppress(psutil.Error):
            process.kill()


def _fate(code: int | None) -> str:
    if code is None:
        return "stopped answering"
    return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"


def _send(pipe: IO[bytes], line: bytes) -> None:
    # A side that has gone is noticed by the thread that reads from it. A dying server may leave half a line.
    with suppress(OSError):
        pipe.write(line if line.endswith(b"\n") else line + b"\n")
        pipe.flush()


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None


def _line(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()
