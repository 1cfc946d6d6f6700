"""The JSON that Claude Code and Codex give a hook, and the JSON that they take back.

No reply here holds the permission decision "allow", which would skip the user's permission prompt.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import ToolCall
from harness.support.files import decoded

Event = Mapping[str, Any]
Reply = dict[str, Any]

MAX_EVENT_BYTES = 50_000_000
MAX_TEXT = 10_000
"""Claude Code moves a longer text to a file and shows only its start."""
_GAP = "\n[...]\n"


class EventError(ValueError):
    """The input is not a hook event that we can read."""


def read_event(data: bytes) -> Event:
    if len(data) > MAX_EVENT_BYTES:
        raise EventError(f"the event is larger than {MAX_EVENT_BYTES // 1_000_000} MB")
    try:
        event = json.loads(decoded(data, errors="replace"))
    except (ValueError, RecursionError) as error:
        raise EventError(f"standard input is not JSON: {error}") from None
    if not isinstance(event, dict):
        raise EventError("standard input is not a JSON object")
    return event


def text_field(event: Event, key: str) -> str:
    if not isinstance(value := event.get(key), str):
        raise EventError(f'the event has no text under "{key}"')
    return value


def is_from_codex(event: Event) -> bool:
    return "turn_id" in event


def call_of(event: Event) -> ToolCall:
    arguments = event.get("tool_input") or {}
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    return ToolCall(str(event.get("tool_use_id") or ""), text_field(event, "tool_name"), arguments)


def result_text(response: Any) -> str:
    """What the model was shown. The built-in tools tell a hook more, such as the whole file before an edit."""
    match response:
        case {"isImage": True} | {"type": "image" | "pdf", "file": dict()}:
            return "[image or PDF]"
        case {"stdout": str(out), "stderr": str(errors), "interrupted": False} if not any(
            str(key).startswith(("background", "exit_", "exitCode")) for key in response
        ):
            return "\n".join(filter(None, [out, errors]))
        case {"type": "text", "file": {"content": str(content), "startLine": int(first)}}:
            return "\n".join(f"{number}\t{line}" for number, line in enumerate(content.split("\n"), first))
        case {"filePath": str(path), "structuredPatch": list()}:
            return f"The file {path} has been {'created' if response.get('type') == 'create' else 'updated'}."
        case {"mode": "content" | "count", "filenames": list(), "content": str(content)}:
            return content
    return as_text(response)


def context(event: Event, text: str) -> Reply:
    """Text for the model."""
    return _specific(event, additionalContext=clipped(text)) if text else {}


def denial(event: Event, reason: str) -> Reply:
    return _specific(event, permissionDecision="deny", permissionDecisionReason=clipped(reason))


def other_input(event: Event, arguments: object) -> Reply:
    return _specific(event, updatedInput=arguments)


def continuation(reason: str) -> Reply:
    return {"decision": "block", "reason": clipped(reason)}


def notice(text: str, reply: Reply | None = None) -> Reply:
    """Text for the user, added to the reply if there is one."""
    reply = reply or {}
    return reply | {"systemMessage": f"{reply.get('systemMessage', '')}\nreceipt-harness: {text}".lstrip()}


def stop(report: str) -> Reply:
    # Without a terminal the reason is shown nowhere, so the report goes in a notice.
    return notice(report, {"continue": False, "stopReason": f"receipt-harness: {report.splitlines()[0]}"})


def clipped(text: str) -> str:
    """Keeps both ends, and so a note's closing tag. The host counts in UTF-16."""
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= 2 * MAX_TEXT:
        return text
    end_bytes = (MAX_TEXT - len(_GAP)) // 2 * 2
    return _GAP.join(end.decode("utf-16-le", errors="ignore") for end in (units[:end_bytes], units[-end_bytes:]))


def _specific(event: Event, **fields: object) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **fields}}
