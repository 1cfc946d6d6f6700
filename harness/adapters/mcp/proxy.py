"""What `harness mcp` does to the JSON-RPC messages between a client and a server. It does no I/O.

A message that is of no concern to us goes on as the same object, so the relay can send its very bytes.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.adapters.mcp.content import block_text, blocks
from harness.adapters.mcp.turns import Result, Turns
from harness.core.conversation import Harness
from harness.core.driver import watching
from harness.guards.receipts.receipt import ToolCall
from harness.guards.text.tags import tagged

Message = dict[str, Any]

METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603

VERIFY = "verify_answer"
HINT = tagged(f"Before you give an answer that rests on this server's results, have it checked by {VERIFY}.")
VERIFY_TOOL = {
    "description": (
        "Check your final answer against what this server's tools and resources returned, before you give it. "
        "It does not see the user's words or other servers' results. Do what its result says."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {"answer": {"type": "string", "description": "The answer, as the user would read it."}},
        "required": ["answer"],
    },
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
NO_TOOLS = {"tools": [], "resultType": "complete", "cacheScope": "private", "ttlMs": 0}


@dataclass(frozen=True)
class _Request:
    id: object
    method: object
    params: Message
    call: ToolCall | None = None
    """The call whose result the response may hold."""


class Proxy:
    """One session. Use it from one thread at a time."""

    def __init__(self, harness: Harness, clock: Callable[[], float] = time.monotonic) -> None:
        self._harness = harness
        self._turns = Turns(harness, clock)
        self._pending: dict[str, _Request] = {}
        self._needing_input: dict[str, ToolCall] = {}
        self._tasks: dict[str, ToolCall] = {}
        self._verify_name = VERIFY

    def from_client(self, message: Message) -> Message | None:
        """Our own response, or None if the message is to go on to the server."""
        if not self._harness.watches_only:
            return self._from_client(message)
        with watching():
            self._from_client(message)
        return None

    def from_server(self, message: Message) -> Message:
        """The message as the client is to get it."""
        if not self._harness.watches_only:
            return self._from_server(message)
        with watching():
            self._from_server(message)
        return message

    def _from_client(self, message: Message) -> Message | None:
        method, params = message.get("method"), _fields(message.get("params"))
        if method == "notifications/cancelled":
            self._give_up(self._pending.pop(_key(params.get("requestId")), None), "the client cancelled the call")
        if method is None or "id" not in message:
            return None
        call = self._call_or_result(params) if method == "tools/call" else None
        if isinstance(call, dict):
            return {"jsonrpc": "2.0", "id": message["id"], "result": call}
        self._pending[_key(message["id"])] = _Request(message["id"], method, params, call)
        return None

    def _from_server(self, message: Message) -> Message:
        # The server's own requests have ids too, which may equal the client's.
        request = None if "method" in message else self._pending.pop(_key(message.get("id")), None)
        if message.get("method") == "notifications/tasks":
            state = self._task_state(params := _fields(message.get("params")))
            return message if state is params else {**message, "params": state}
        if request is None:
            return message
        if not isinstance(result := message.get("result"), dict):
            return self._failure(request, message)
        changed = self._result(request, result)
        return message if changed is result else {**message, "result": changed}

    def abandon(self, cause: str) -> list[Message]:
        """A response to each request that the server will never answer."""
        requests, self._pending = list(self._pending.values()), {}
        for request in requests:
            self._give_up(request, cause)
        return [error_response(request.id, INTERNAL_ERROR, cause) for request in requests]

    def _call_or_result(self, params: Message) -> ToolCall | Result:
        name, arguments = str(params.get("name")), _fields(params.get("arguments"))
        if name == self._verify_name:
            return self._turns.verify(arguments.get("answer"))
        resumes = params.get("inputResponses") is not None or params.get("requestState") is not None
        if resumes and (call := self._needing_input.pop(_key([name, arguments]), None)):
            return call
        return self._turns.admit(name, arguments, busy=self._busy())

    def _result(self, request: _Request, result: Result) -> Result:
        if request.call:
            return self._call_result(request.call, result)
        match request.method:
            case "initialize" | "server/discover":
                return self._introduction(result)
            case "tools/list":
                return self._listing(result)
            case "tasks/result" if call := self._tasks.pop(_key(request.params.get("taskId")), None):
                return self._turns.record(call, result)
            case "tasks/get":
                return self._task_state(result)
            case "resources/read":
                for content in blocks(result.get("contents")):
                    self._turns.add_evidence(block_text(content), str(content.get("uri")), busy=self._busy())
        return result

    def _call_result(self, call: ToolCall, result: Result) -> Result:
        kind = result.get("resultType", "complete")
        if kind == "input_required":
            self._needing_input[_key([call.name, call.args])] = call
        elif "content" not in result and "taskId" in (
            task := result if kind == "task" else _fields(result.get("task"))
        ):
            self._tasks[_key(task["taskId"])] = call
        elif kind == "complete":
            return self._turns.record(call, result)
        return result

    def _task_state(self, task: Result) -> Result:
        """Since protocol 2026-07-28, the state of a task that has ended holds its result or its error."""
        has_ended = task.keys() & {"result", "error"} or task.get("status") == "cancelled"
        if not has_ended or not (call := self._tasks.pop(_key(task.get("taskId")), None)):
            return task
        if isinstance(result := task.get("result"), dict):
            told = self._turns.record(call, result)
            return task if told is result else {**task, "result": told}
        self._turns.record(call, _failed(str(_fields(task.get("error")).get("message", "the task was cancelled"))))
        return task

    def _failure(self, request: _Request, message: Message) -> Message:
        error = _fields(message.get("error"))
        if request.method == "tools/list" and error.get("code") == METHOD_NOT_FOUND:
            return {"jsonrpc": "2.0", "id": request.id, "result": self._listing(NO_TOOLS)}
        call = request.call
        if request.method == "tasks/result":
            call = self._tasks.pop(_key(request.params.get("taskId")), None)
        if call is None:
            return message
        cause = str(error.get("message", "the server gave no result"))
        told = "\n\n".join(map(block_text, self._turns.record(call, _failed(cause))["content"]))
        return message if told == cause else {**message, "error": {"code": INTERNAL_ERROR, **error, "message": told}}

    def _give_up(self, request: _Request | None, cause: str) -> None:
        if request and request.call:
            self._turns.record(request.call, _failed(cause))

    def _introduction(self, result: Result) -> Result:
        instructions = self._harness.system_prompt(str(result.get("instructions") or ""))
        capabilities = {"tools": {}, **_fields(result.get("capabilities"))}
        return {**result, "capabilities": capabilities, "instructions": f"{instructions}\n\n{HINT}".lstrip()}

    def _listing(self, page: Result) -> Result:
        tools = blocks(page.get("tools"))
        while any(tool.get("name") == self._verify_name for tool in tools):
            self._verify_name = f"harness_{self._verify_name}"
        if page.get("nextCursor") is not None:
            return page
        return {**page, "tools": [*tools, {"name": self._verify_name, **VERIFY_TOOL}]}

    def _busy(self) -> bool:
        return any(request.call for request in self._pending.values())


def error_response(request_id: object, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def _failed(cause: str) -> Result:
    return {"content": [{"type": "text", "text": cause}], "isError": True}


def _fields(value: object) -> Message:
    return value if isinstance(value, dict) else {}


def _key(value: object) -> str:
    return json.dumps(value, sort_keys=True)
