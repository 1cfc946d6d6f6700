"""Why a reply ended, in the words of every provider.

The reasons that mean "finished" are listed. Any other, even one that a provider adds tomorrow, is half a reply.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any


class Finish(Enum):
    FINISHED = "finished"
    UNFINISHED = "unfinished"
    PAUSED = "paused"
    """The provider wants the reply sent back as it is, and then goes on."""
    REFUSED = "refused"
    """Asking again would be refused again."""


_REASONS = {
    Finish.FINISHED: (
        "stop end_turn stop_sequence eos eos_token complete completed normal "
        "tool_calls tool_call tool_use function_call"
    ),
    Finish.PAUSED: "pause_turn compaction",
    Finish.REFUSED: (
        "refusal content_filter content_filtered guardrail_intervened sensitive error_toxic safety recitation "
        "blocklist prohibited_content spii image_safety image_prohibited_content image_recitation"
    ),
}
_FINISHES = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons.split()}
_LANGCHAIN_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


def finish_of(reason: str | None) -> Finish:
    """A caller that gives no reason vouches for the reply."""
    return _FINISHES.get(reason.lower(), Finish.UNFINISHED) if reason else Finish.FINISHED


def chat_reason(choice: Mapping[str, Any]) -> str | None:
    """LiteLLM turns a reason that it does not know into "stop" and a pause into "length", but keeps the original."""
    message = choice.get("message") or {}
    if message.get("refusal"):
        return "refusal"
    reason: str | None = choice.get("finish_reason") or None
    native = (
        choice.get("native_finish_reason")
        or (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        or (message.get("provider_specific_fields") or {}).get("stop_reason")
    )
    if isinstance(native, str) and (finish_of(reason) is Finish.FINISHED or finish_of(native) is Finish.PAUSED):
        return native or reason
    return reason


class LostReason:
    """A `logger_fn` for LiteLLM. Where it translates a reply, an unknown reason is left only in the raw one."""

    def __init__(self, callers: Callable[[Mapping[str, Any]], object] | None = None) -> None:
        self._callers = callers
        self.reason: str | None = None

    def __call__(self, details: Mapping[str, Any]) -> None:
        self.reason = None
        with suppress(TypeError, ValueError, KeyError):
            match json.loads(details["original_response"]):
                case (
                    {"stop_reason": str(reason)}
                    | {"choices": [{"finish_reason": str(reason)}]}
                    | {"candidates": [{"finishReason": str(reason)}]}
                ) if finish_of(reason) is not Finish.FINISHED:
                    self.reason = reason
        if self._callers:
            self._callers(details)


def response_reason(response: Mapping[str, Any]) -> str | None:
    """For OpenAI's Responses API."""
    return (response.get("incomplete_details") or {}).get("reason") or response.get("status")


def langchain_reason(message: Any) -> str | None:
    """LangChain passes on each provider's own field."""
    blocks = [block.get("value", block) for block in message.content if isinstance(block, dict)]
    if message.additional_kwargs.get("refusal") or any(block.get("type") == "refusal" for block in blocks):
        return "refusal"
    metadata = message.response_metadata
    if metadata.get("incomplete_details"):
        return response_reason(metadata)
    reason = next((str(metadata[field]) for field in _LANGCHAIN_FIELDS if metadata.get(field)), "")
    # It joins the chunks of a stream, and some providers give the reason in two of them.
    half = reason[: len(reason) // 2]
    return (half if half * 2 == reason else reason) or None
