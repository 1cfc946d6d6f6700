"""Recognises the format of a saved transcript by its shape, and reads it into conversations."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, BinaryIO

from harness.transcripts import exports, logs, rollouts, traces, trajectories
from harness.transcripts.chat import Message, unwrapped
from harness.transcripts.files import read_values
from harness.transcripts.messages import TranscriptError
from harness.transcripts.sequence import LINE, as_chat

EXPECTED = (
    "expected JSON or JSON Lines holding OpenAI chat messages, OpenAI Responses items, Anthropic or LangChain "
    "messages, a Claude Code or Codex session, a Hermes export or trajectory, an ATIF trajectory, "
    "OpenTelemetry or OpenInference spans, or the output of harness runs export"
)

_MESSAGE_LISTS = ("openai-chat", "openai-responses", "anthropic", "langchain")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "constructor", "AIMessageChunk")
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "server_tool_use", "mcp_tool_use", "thinking")
_START_KEYS = ("started_at", "session_start", "created_at", "timestamp")


@dataclass(frozen=True)
class Conversation:
    source: str
    """The file's name; where it holds several conversations, with `:LINE` or `[NUMBER]`."""
    format: str
    messages: list[Message]
    """OpenAI chat messages, without the host's own text."""
    model: str | None = None
    """The last one named. A reply may name its own under "model"."""
    started: datetime | None = None
    """Naive where the file gives no zone."""
    warnings: tuple[str, ...] = ()

    @property
    def must_end_with_answer(self) -> bool:
        """An agent's own log, and a file that is still being written, can stop anywhere."""
        return self.format in _MESSAGE_LISTS and not self.warnings


def read_conversations(
    file: str | os.PathLike[str] | BinaryIO, *, on_error: Callable[[TranscriptError], object] | None = None
) -> list[Conversation]:
    """Every conversation in a file. Raises `TranscriptError`, which names the file.

    With `on_error`, each error goes there instead, and the file's other conversations are still read.
    """
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "<stdin>"))

    def report(source: str, error: TranscriptError) -> None:
        named = TranscriptError(f"{source}: {error}")
        if on_error is None:
            raise named from None
        on_error(named)

    try:
        values, warnings = read_values(file, EXPECTED)
        records = [each for _, value in values for each in (value if isinstance(value, list) else [value])]
        if any(map(traces.is_trace, records)):
            return _traced(name, records, warnings)
        if all(exports.is_export(value) for _, value in values):
            values = exports.conversations(values)
    except TranscriptError as error:
        report(name, error)
        return []
    conversations = []
    for place, document in _documents(values):
        try:
            conversations.append(_conversation(name + place, document))
        except TranscriptError as error:
            report(name + place, error)
    if warnings and conversations:
        conversations[-1] = replace(conversations[-1], warnings=tuple(warnings))
    return conversations


def _traced(name: str, records: Sequence[Any], warnings: Sequence[str]) -> list[Conversation]:
    found, conversations = traces.conversations(records), []
    for number, (trace, items, started) in enumerate(found, 1):
        messages, source = as_chat(items), f"{name}[{number}] trace {trace}" if len(found) > 1 else name
        model = next((each["model"] for each in reversed(messages) if each.get("model")), None)
        conversations.append(
            Conversation(source, "trace", messages, model, started, (*warnings,) * (number == len(found)))
        )
    return conversations


def _documents(values: Sequence[tuple[int, Any]]) -> list[tuple[str, Any]]:
    """The values that each hold one conversation, with their places."""
    (_, first), *others = values
    if not others:
        if isinstance(first, list) and any(map(_is_document, first)):
            return [(f"[{number}]" if len(first) > 1 else "", each) for number, each in enumerate(first, 1)]
        return [("", first if _is_document(first) or isinstance(first, list) else [first])]
    if any(_is_document(value) for _, value in values):
        return [(f":{line}", value) for line, value in values]
    return [("", [{**value, LINE: line} if isinstance(value, dict) else value for line, value in values])]


def _is_document(value: Any) -> bool:
    match value:
        case {"role": _} | {"uuid": _, "type": _}:
            return False
        case (
            [{"role": _} | {"type": _}, *_]
            | {"messages": list()}
            | {"conversations": list()}
            | {"steps": [{"source": _}, *_]}
            | {"steps": list(), "schema_version": str()}
            | {"response": {"output": list()}}
        ):
            return True
        case {"output": list()} | {"input": list()}:
            return value.get("type") is None
    return False


def _conversation(source: str, document: Any) -> Conversation:
    if not (isinstance(document, list) or _is_document(document)):
        raise TranscriptError(f"unknown format; {EXPECTED}")
    name, items, headers = _records(document) if isinstance(document, list) else _object(document)
    messages = as_chat(_prompts(headers if isinstance(document, dict) else ())) + as_chat(items)
    names = [each.get(key) for each in [*reversed(messages), *headers] for key in ("model", "model_name")]
    model = next((name for name in names if name and isinstance(name, str)), None)
    return Conversation(source, name, messages, model, _start(headers))


def _records(values: list[Any]) -> tuple[str, Iterable[object], list[dict[str, Any]]]:
    """The format, the items, and the objects that may name the model and the time."""
    records = [value for value in values if isinstance(value, dict)]
    if any(map(logs.is_claude_code, records)):
        return "claude-code", logs.claude_code(records), records
    if any(map(rollouts.is_codex, records)):
        return "codex", rollouts.codex(records), records
    if records and {"from", "value"} <= records[0].keys():
        return "hermes-trajectory", trajectories.sharegpt(values), []
    name = _dialect(records)
    if name == "openai-chat" and not any("role" in record or "content" in record for record in records):
        raise TranscriptError(f"{'unknown format' if values else 'there are no messages'}; {EXPECTED}")
    return name, values, records


def _object(document: dict[str, Any]) -> tuple[str, Iterable[object], list[dict[str, Any]]]:
    match document:
        case {"messages": list(messages)}:
            records = [message for message in messages if isinstance(message, dict)]
            is_export = "started_at" in document or "session_start" in document
            return "hermes-export" if is_export else _dialect(records), messages, [document, *records[:1]]
        case {"conversations": list(entries)}:
            return "hermes-trajectory", trajectories.sharegpt(entries), [document, *_parts(document, "metadata")]
        case {"steps": list(steps)}:
            first = [step for step in steps[:1] if isinstance(step, dict)]
            return "atif", trajectories.atif(steps), [*_parts(document, "agent"), *first]
    parts = [document, *_parts(document, "responses_create_params", "request", "response")]
    return "openai-responses", [*_items(parts, "input", "user"), *_items(parts, "output", "assistant")], parts


def _items(parts: Iterable[dict[str, Any]], key: str, role: str) -> list[object]:
    for part in parts:
        if found := part.get(key):
            return found if isinstance(found, list) else [{"role": role, "content": found}]
    return []


def _parts(document: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    return [document[key] for key in keys if isinstance(document.get(key), dict)]


def _prompts(headers: Iterable[dict[str, Any]]) -> Iterator[Message]:
    for header in headers:
        for key in ("system", "system_prompt", "instructions"):
            if header.get(key) and isinstance(header[key], str | list):
                yield {"role": "system", "content": header[key]}


def _dialect(records: Sequence[dict[str, Any]]) -> str:
    """One reader takes all four, so this only names the format."""
    for record in records:
        content = unwrapped(record).get("content")
        blocks = (
            [block.get("type") for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        )
        if "role" not in record and record.get("type") in _LANGCHAIN_TYPES:
            return "langchain"
        if str(record.get("type")).endswith(("_call", "_call_output")) or "output_text" in blocks:
            return "openai-responses"
        if any(kind in _ANTHROPIC_BLOCKS for kind in blocks):
            return "anthropic"
    return "openai-chat"


def _start(headers: Iterable[dict[str, Any]]) -> datetime | None:
    for stamp in (header[key] for header in headers for key in _START_KEYS if header.get(key)):
        try:
            return datetime.fromisoformat(stamp) if isinstance(stamp, str) else datetime.fromtimestamp(stamp, UTC)
        except (TypeError, ValueError, OverflowError, OSError):
            continue
    return None
