"""The shapes of Hermes Agent's requests, replies and own messages."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from harness.guards.receipts.decoding import as_text, parse
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.messages import text_of

_FOOTER = "\n\n⚠️ File-mutation verifier: "


def tools_of(request: Mapping[str, Any]) -> list[object] | None:
    """None for Bedrock, which lists them in a shape of its own."""
    return None if "toolConfig" in request else list(request.get("tools") or ())


def with_system_prompt(request: Mapping[str, Any], extend: Callable[[str], str]) -> dict[str, Any]:
    for key in ("system", "instructions"):
        if key in request:
            return {**request, key: _extended(request[key], extend)}
    match request.get("messages"):
        case [{"role": "system" | "developer", "content": content} as first, *rest]:
            return {**request, "messages": [{**first, "content": _extended(content, extend)}, *rest]}
    return dict(request)


def _extended(content: Any, extend: Callable[[str], str]) -> object:
    if not isinstance(content, list):
        return extend(content or "")
    # The last part with text may hold a cache marker, which should cover the contract too.
    last = max((position for position, part in enumerate(content) if "text" in part), default=None)
    return [{**part, "text": extend(part["text"])} if at == last else part for at, part in enumerate(content)]


def stand_in_reply(event: Mapping[str, Any], text: str) -> object:
    """A model's reply as Hermes reads one; None for an API other than chat completions."""
    if event.get("api_mode") != "chat_completions":
        return None
    message = SimpleNamespace(role="assistant", content=text, tool_calls=None)
    choice = SimpleNamespace(index=0, message=message, finish_reason="stop")
    return SimpleNamespace(choices=[choice], model=event.get("model"), usage=None)


def result_of(result: object) -> object:
    """A result with an image comes as parts, and only its text is evidence."""
    match result:
        case {"_multimodal": True, "content": parts}:
            return text_of(parts) or "[image]"
    return result


def is_subagent_report(call: ToolCall, result: object) -> bool:
    """A delegation in the background returns only a handle, and reports later."""
    return call.name == "delegate_task" and isinstance(data := parse(as_text(result)), dict) and "results" in data


def is_delegation(notice: str) -> bool:
    return notice.lstrip().startswith("[ASYNC DELEGATION")


def is_loop_stop(answer: str) -> bool:
    return answer.startswith("I stopped retrying ") and "tool-call guardrail" in answer


def split_footer(text: str) -> tuple[str, str]:
    """The model's answer, and Hermes's list of failed edits under it."""
    answer, mark, footer = text.rpartition(_FOOTER)
    return (answer, mark + footer) if mark else (text, "")
