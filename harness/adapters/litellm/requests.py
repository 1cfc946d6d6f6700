"""What a request says: who asks, which tools the model has, and the conversation so far."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from litellm.proxy.hooks.responses_id_security import ResponsesIDSecurity
from starlette.exceptions import HTTPException

from harness.adapters.litellm.chain import PROMPT_ROLES, Chain
from harness.adapters.wrap.dialects import ANTHROPIC, CHAT, RESPONSES, is_models
from harness.adapters.wrap.objects import Data
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.chat import ItemReader, Message
from harness.transcripts.history import is_ours
from harness.transcripts.injected import without_host_text
from harness.transcripts.messages import TranscriptError, answered_call, calls_of, text_of
from harness.transcripts.rollouts import unscripted

DIALECTS = {"acompletion": CHAT, "anthropic_messages": ANTHROPIC, "aresponses": RESPONSES}

_SESSION_HEADER = re.compile(r"(?:x-(?:[\w-]+-)?)?session[-_]id")
_AGENT_HEADERS = ("thread-id", "x-claude-code-agent-id")
_COMPACTION_PROMPTS = ("CRITICAL: Respond with TEXT ONLY", "You are performing a CONTEXT CHECKPOINT COMPACTION")
_TALK = r"(?:conversation|chat|session|thread|context)"
_HOUSEKEEPING = re.compile(
    rf"(?i)\b(?:title generator|(?:context|conversation) (?:summari[sz]ation|extraction) assistant"
    rf"|(?:generate|write|create|suggest)\b[^.\n]{{0,60}}\b(?:title|summary)\b[^.\n]{{0,80}}\b{_TALK}"
    rf"|summari[sz](?:e|ing) (?:(?:the|this|our|following|above) ){{0,2}}{_TALK})"
)
_OPENING = 200


@dataclass(frozen=True)
class Line:
    """One chat message of a history."""

    item: int
    """The position of the request's item that holds it."""
    role: str
    text: str
    calls: Sequence[ToolCall] = ()
    """Those of a reply, or the one that a result answers."""
    failed: bool = False


class Request:
    def __init__(self, data: Data, call_type: str, key: Any) -> None:
        """`key` is what the proxy knows of the caller's key."""
        self.data, self.dialect, self._key = data, DIALECTS[call_type], key
        user = key.end_user_id or data.get("user") or data.get("safety_identifier")
        self._caller = (key.api_key, key.team_id, key.user_id, user)
        self.user = user or key.key_alias
        self.slot = "input" if self.dialect is RESPONSES else "messages"
        history = data.get(self.slot) or []
        self.items: list[Data] = [{"role": "user", "content": history}] if isinstance(history, str) else history
        for name, items in {self.slot: self.items, "tools": data.get("tools") or []}.items():
            if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise TranscriptError(f"{name} must be a list of objects")
        self.items = list(self.items)
        sent = (data.get("proxy_server_request") or {}).get("headers") or {}
        self._headers: Mapping[str, str] = {name.lower(): value for name, value in sent.items()}

    @cached_property
    def tools(self) -> list[Any] | None:
        """None if the provider may add them."""
        # Codex sends its tools as an item of the history.
        added = [it.get("tools") for it in self.items if it.get("type") == "additional_tools"]
        lists = [self.data.get("tools"), self.data.get("functions"), *added]
        tools = [tool for listed in lists for tool in listed or ()]
        return None if not tools and any(map(self.data.get, ("prompt", "mcp_servers"))) else tools

    @cached_property
    def session(self) -> str:
        # What Claude Code asks without tools is a helper's question, and no part of the session's work.
        if "x-claude-code-session-id" in self._headers and not self.tools:
            return ""
        return next((value for name, value in sorted(self._headers.items()) if _SESSION_HEADER.fullmatch(name)), "")

    @cached_property
    def prompts(self) -> list[str]:
        said = [self.data.get("system"), self.data.get("instructions")]
        said += [item.get("content") for item in self.items if item.get("role") in PROMPT_ROLES]
        return [text for content in said if (text := text_of(content))]

    def lines(self, start: int = 0) -> list[Line]:
        """From this item on. The reply before it is read too, for the calls that the first results answer."""
        first = start
        while first and is_models(self.items[first - 1]):
            first -= 1
        return [line for line in _read(self.items, first) if line.item >= start]

    @property
    def is_housekeeping(self) -> bool:
        """It asks for a title or a summary of the conversation. A header alone never says so: anyone can send one."""
        ending = [line for line in self.lines(max(0, len(self.items) - 2)) if line.role != "system"]
        users = [line.text.lstrip() for line in ending[-1:] if line.role == "user"]
        if users and users[-1].startswith(_COMPACTION_PROMPTS):
            return True
        is_marked = self._headers.get("x-claude-code-request-class") == "compaction"
        is_marked |= '"request_kind":"compaction"' in self._headers.get("x-codex-turn-metadata", "").replace(" ", "")
        if is_marked and users and "summar" in users[-1].lower():
            return True
        openings = [part[:_OPENING] for text in (*self.prompts[:1], *users) for part in text.split("\n", 3)[:3]]
        return self.tools == [] and any(map(_HOUSEKEEPING.search, openings))

    def _name(self, *parts: object) -> str:
        """A name that no other caller's request can come to."""
        return hashlib.sha256(json.dumps([self._caller, *parts], default=str).encode()).hexdigest()

    def response_key(self, identifier: object) -> str:
        # The proxy gives callers an encrypted id, and its own hook may run before ours or after.
        with suppress(HTTPException):
            identifier = ResponsesIDSecurity().authorize_response_id(str(identifier), self._key)
        return self._name("response", identifier)

    @property
    def session_key(self) -> str:
        return self._name("session", self.session, *map(self._headers.get, _AGENT_HEADERS))

    @cached_property
    def chain(self) -> Chain:
        # Without a session, the system prompt may be all that tells one customer from the next.
        seed = self._name(self.session_key, self.data.get("previous_response_id"), self.session or self.prompts)
        return Chain(seed, self.items)


def _read(items: Sequence[Any], start: int) -> list[Line]:
    lines: list[Line] = []
    open_calls: list[ToolCall] = []
    read = ItemReader()
    for position, item in enumerate(items[start:], start):
        try:
            messages = [own for part in _parts(item) for message in read(part) for own in without_host_text(message)]
        except TranscriptError as error:
            raise TranscriptError(f"message {position + 1}: {error}") from None
        for message in messages:
            if message["role"] == "tool":
                lines.append(_result(position, message, open_calls))
            elif (calls := calls_of(message)) or (message["content"] and not is_ours(message["content"])):
                open_calls[:0] = calls
                lines.append(Line(position, message["role"], message["content"], calls))
    return lines


def _parts(item: Any) -> list[Any]:
    """Claude Code joins its own notices and the user's words in one message, each as a block."""
    match item:
        case {"role": "user", "content": [_, _, *_] as blocks}:
            return [{"role": "user", "content": [block]} for block in blocks]
    return [item]


def _result(position: int, message: Message, open_calls: list[ToolCall]) -> Line:
    call, text = unscripted(answered_call(open_calls, message), message["content"])
    return Line(position, "tool", text, [call], "is_error" in message)
