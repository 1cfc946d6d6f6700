"""A model provider on loopback that follows a script, in OpenAI's and Anthropic's wire formats."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from provider_streams import STREAMS

PATHS = {"openai": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}


@dataclass
class Say:
    """A reply. Each call is a tool's name with its arguments; arguments given as text are sent as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    cut_off: bool = False
    reason: str | None = None
    """Why it ends, in the route's own words; "" for no reason at all."""
    before: list = field(default_factory=list)
    """Blocks or items in front of the rest, as the route spells them."""
    fields: dict = field(default_factory=dict)
    """Added to what holds the text: the chat message, the text block, or the message item."""
    annotations: list = field(default_factory=list)
    reader: "Reader | None" = None


class Reader:
    """Whoever reads a stream calls `saw`. A reply that has a `reader` holds back its end until then, or for a while."""

    def __init__(self):
        self.saw_it_early = False
        self._seen = threading.Event()

    def saw(self, text):
        if text:
            self._seen.set()
        return text

    def wait(self):
        self.saw_it_early = self._seen.wait(20)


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
    """Serves `route`: "openai" (chat), "responses" (OpenAI's) or "anthropic". It streams if the request asks.

    Like the real ones, it refuses a call id that has no result.
    """

    def __init__(self, route):
        self.route = route
        self.requests = []
        self.authorization = None
        self._steps = []
        self._ids = count(1)
        self._calls_of_reply = {}
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        root = f"http://127.0.0.1:{self._server.server_port}"
        self.api_base = root if route == "anthropic" else f"{root}/v1"
        self.model = "anthropic/claude-sonnet-4-5" if route == "anthropic" else "openai/gpt-4o"
        self.model_id = self.model.partition("/")[2]
        """The name without LiteLLM's prefix, as the provider's own client takes it."""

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
        if path != PATHS[self.route]:
            step = Fail(404, f"no route {path}")
        elif unanswered := self._unanswered_calls(request):
            step = Fail(400, f"calls without a result: {sorted(unanswered)}")
        else:
            step = self._steps.pop(0) if self._steps else Fail(400, "the script has run out")
        if isinstance(step, Hang):
            self._closing.wait()
            return None
        if isinstance(step, Fail):
            return step.status, step.headers, {"type": "error", "error": {"type": "error", "message": step.message}}
        calls = [(f"id_{next(self._ids)}", name, arguments) for name, arguments in step.calls]
        reply_id = f"reply_{len(self._calls_of_reply) + 1}"
        self._calls_of_reply[reply_id] = {call_id for call_id, _, _ in calls}
        write = {"openai": _openai_reply, "responses": _responses_reply, "anthropic": _anthropic_reply}[self.route]
        reply = {"id": reply_id, "model": request["model"], **write(step, calls)}
        for position, item in enumerate(reply.get("output", ())):
            item["id"] = f"{item['type']}_{reply_id}_{position}"
        return 200, {}, {**reply, "reader": step.reader} if step.reader else reply

    def _unanswered_calls(self, request):
        if self.route != "responses":
            return _unanswered_calls(request["messages"])
        items = request["input"] if isinstance(request.get("input"), list) else []
        made = {item["call_id"] for item in items if item.get("type") == "function_call"}
        made |= self._calls_of_reply.get(request.get("previous_response_id"), set())
        return made - {item["call_id"] for item in items if item.get("type") == "function_call_output"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.provider.authorization = self.headers["Authorization"]
        response = self.server.provider.respond(self.path.partition("?")[0], request)
        if response is None:
            return
        status, headers, body = response
        reader = body.pop("reader", None)
        kind, pieces = "application/json", [json.dumps(body)]
        if status == 200 and request.get("stream"):
            kind, pieces = "text/event-stream", STREAMS[self.server.provider.route](body, request)
        start, end = "".join(pieces[:-2]).encode(), "".join(pieces[-2:]).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(start + end), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(start)
        if reader and start:
            reader.wait()
        self.wfile.write(end)

    def log_message(self, *_):
        """Keeps stderr for the program under test."""


def _unanswered_calls(messages):
    made, answered = set(), set()
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        made |= {call["id"] for call in message.get("tool_calls") or []}
        made |= {block["id"] for block in blocks if block["type"] == "tool_use"}
        answered |= {message.get("tool_call_id"), *(block.get("tool_use_id") for block in blocks)}
    return {call for call in made - answered if not call.startswith("srvtoolu_")}


def _openai_reply(step, calls):
    message = {"role": "assistant", "content": step.text or None, **step.fields}
    if step.annotations:
        message["annotations"] = step.annotations
    if step.thinking:
        message["reasoning_content"] = step.thinking
    if calls:
        message["tool_calls"] = [
            {
                "id": call_id,
                "type": "function",
                "function": {"name": name, "arguments": _encoded(args)},
            }
            for call_id, name, args in calls
        ]
    usual = "length" if step.cut_off else "tool_calls" if calls else "stop"
    reason = usual if step.reason is None else step.reason or None
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def _responses_reply(step, calls):
    output = [dict(item) for item in step.before]
    reason = step.reason or ("max_output_tokens" if step.cut_off else None)
    if step.thinking:
        summary = [{"type": "summary_text", "text": step.thinking}]
        output.append({"type": "reasoning", "summary": summary, "encrypted_content": "c2lnbmVk"})
    if step.text:
        content = [{"type": "output_text", "text": step.text, "annotations": step.annotations}]
        output.append(
            {"type": "message", "role": "assistant", "status": "completed", "content": content, **step.fields}
        )
    output += [
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": _encoded(args), "status": "completed"}
        for call_id, name, args in calls
    ]
    return {
        "object": "response",
        "created_at": 0,
        "status": "failed" if reason == "failed" else "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason not in (None, "failed") else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 10,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 5,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 15,
        },
    }


def _encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _anthropic_reply(step, calls):
    blocks = [{"type": "thinking", "thinking": step.thinking, "signature": "c2lnbmVk"}] if step.thinking else []
    blocks += step.before
    blocks += [{"type": "text", "text": step.text, **step.fields}] if step.text else []
    blocks += [{"type": "tool_use", "id": call_id, "name": name, "input": args} for call_id, name, args in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": step.reason or ("max_tokens" if step.cut_off else "tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
