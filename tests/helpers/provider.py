"""A model provider on loopback that follows a script, in OpenAI's and Anthropic's wire formats."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


@dataclass
class Say:
    """A reply. Each call is a tool's name with its arguments; arguments given as text are sent as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    cut_off: bool = False


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


class Hang:
    """No reply until the server closes."""


def use(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


class ScriptedProvider:
    """Serves `route`, "openai" or "anthropic". Like the real ones, it refuses a call id that has no result."""

    def __init__(self, route):
        self.route = route
        self.requests = []
        self._steps = []
        self._ids = count(1)
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        root = f"http://127.0.0.1:{self._server.server_port}"
        self.api_base = f"{root}/v1" if route == "openai" else root
        self.model = {"openai": "openai/gpt-4o", "anthropic": "anthropic/claude-sonnet-4-5"}[route]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps += [Say(step) if isinstance(step, str) else step for step in steps]

    def respond(self, path, request):
        """Status, headers and body; None for a request left hanging."""
        self.requests.append(request)
        if path != {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}[self.route]:
            step = Fail(404, f"no route {path}")
        elif unanswered := _unanswered_calls(request["messages"]):
            step = Fail(400, f"calls without a result: {sorted(unanswered)}")
        else:
            step = self._steps.pop(0) if self._steps else Fail(400, "the script has run out")
        if isinstance(step, Hang):
            self._closing.wait()
            return None
        if isinstance(step, Fail):
            return step.status, step.headers, {"type": "error", "error": {"type": "error", "message": step.message}}
        calls = [(f"id_{next(self._ids)}", name, arguments) for name, arguments in step.calls]
        write = _openai_reply if self.route == "openai" else _anthropic_reply
        return 200, {}, {"id": "reply", "model": request["model"], **write(step, calls)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = self.server.provider.respond(self.path.partition("?")[0], request)
        if response is None:
            return
        status, headers, body = response
        payload = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        """Keeps stderr for the program under test."""


def _unanswered_calls(messages):
    made, answered = set(), set()
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        made |= {call["id"] for call in message.get("tool_calls") or []}
        made |= {block["id"] for block in blocks if block["type"] == "tool_use"}
        answered |= {message.get("tool_call_id"), *(block.get("tool_use_id") for block in blocks)}
    return made - answered


def _openai_reply(step, calls):
    message = {"role": "assistant", "content": step.text or None}
    if step.thinking:
        message["reasoning_content"] = step.thinking
    if calls:
        message["tool_calls"] = [
            {
                "id": call_id,
                "type": "function",
                "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
            }
            for call_id, name, args in calls
        ]
    reason = "length" if step.cut_off else "tool_calls" if calls else "stop"
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def _anthropic_reply(step, calls):
    blocks = [{"type": "thinking", "thinking": step.thinking, "signature": "c2lnbmVk"}] if step.thinking else []
    blocks += [{"type": "text", "text": step.text}] if step.text else []
    blocks += [{"type": "tool_use", "id": call_id, "name": name, "input": args} for call_id, name, args in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "max_tokens" if step.cut_off else "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
