"""A stream as the proxy carries it: objects for OpenAI's two APIs, and raw bytes for Anthropic's."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from litellm.llms.openai.responses.transformation import OpenAIResponsesAPIConfig
from litellm.types.utils import ModelResponseStream

from harness.adapters.wrap.dialects import ANTHROPIC, CHAT, RESPONSES, Dialect
from harness.adapters.wrap.objects import Data, with_usage_added
from harness.adapters.wrap.streams import scattered

_DATA_LINE = re.compile(r"^data: ?(\{[^\r\n]*)", re.MULTILINE)
_OPENINGS = ("response.created", "response.queued", "response.in_progress")


def decoded(chunks: Sequence[Any]) -> list[Data]:
    if not all(isinstance(chunk, bytes | str) for chunk in chunks):
        return [chunk if isinstance(chunk, dict) else _fields(chunk) for chunk in chunks]
    whole = b"".join(chunk if isinstance(chunk, bytes) else chunk.encode() for chunk in chunks)
    return [json.loads(line) for line in _DATA_LINE.findall(whole.decode(errors="replace"))]


def _fields(chunk: Any) -> Data:
    return dict(chunk.model_dump(mode="json", exclude_none=True, warnings=False))


class Output:
    """What the caller gets of a stream that is held."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._beats = 0

    def heartbeat(self, first: Sequence[Any]) -> Any:
        """A sign of life, made from the provider's first chunks. The proxy pings Anthropic's streams itself."""
        if self._dialect is not RESPONSES:
            return b": held\n\n" if self._dialect is CHAT else None
        # Codex gives up on a stream that has only comments, and the SDKs want `created` first.
        [opening] = decoded(first[:1]) or [{}]
        response = {**opening.get("response", {}), "output": []}
        kind = "response.in_progress" if self._beats else "response.created"
        self._beats += 1
        return self.encoded({"type": kind, "response": response, "sequence_number": self._beats - 1})

    def chunks(
        self, chunks: Sequence[Any], events: list[Data], changed: Data | None, spent: list[Data], extra: Data
    ) -> list[Any]:
        """The provider's last stream, or one that spells the `changed` reply, with the `extra` fields at its end."""
        is_aligned = changed is None and self._dialect is not ANTHROPIC
        originals = {id(event): chunk for event, chunk in zip(events, chunks, strict=True)} if is_aligned else {}
        told = [self._completed(event, spent, extra) for event in (events if changed is None else scattered(changed))]
        if self._beats:
            rest = [event for event in told if event["type"] not in _OPENINGS]
            told = [{**event, "sequence_number": number} for number, event in enumerate(rest, self._beats)]
        return [originals.get(id(event)) or self.encoded(event) for event in told]

    def encoded(self, event: Data) -> Any:
        if self._dialect is ANTHROPIC:
            return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
        if self._dialect is CHAT:
            return ModelResponseStream(**event)
        # The proxy's own hooks look at the class of each event.
        return OpenAIResponsesAPIConfig().transform_streaming_response("", event, None)  # type: ignore[arg-type, no-untyped-call]

    def _completed(self, event: Data, spent: list[Data], extra: Data) -> Data:
        if spent and (summed := with_usage_added(event, spent)) != event:
            event = summed
        match event:
            case {"type": "response.completed" | "response.incomplete", "response": response} if extra:
                return {**event, "response": response | extra}
            case {"type": "message_delta"} if extra:
                return event | extra
            case {"choices": [{"finish_reason": str()}]} if extra:
                return event | extra
        return event
