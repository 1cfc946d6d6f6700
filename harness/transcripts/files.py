"""Reads a saved OpenAI chat transcript: a JSON list, an object with "messages", or one message a line."""

from __future__ import annotations

import json
import re
from typing import Any, BinaryIO

from harness.transcripts.messages import TranscriptError

MAX_BYTES = 200_000_000
EXPECTED = 'expected OpenAI chat messages: a JSON list, an object with "messages", or one message a line'

# A byte-order mark can stand between values where files were joined; Ctrl-Z ends some DOS files.
_BETWEEN_VALUES = re.compile(r"[\s\ufeff\x1a\x1e]*")
_PASTED_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)


def read_messages(file: BinaryIO) -> list[Any]:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TranscriptError(f"the file is larger than {MAX_BYTES // 1_000_000} MB")
    values = _json_values(_unfenced(decoded(data)))
    if not values:
        raise TranscriptError(f"the file is empty; {EXPECTED}")
    conversations = [messages for value in values if (messages := _conversation(value)) is not None]
    if conversations and len(values) > 1:
        raise TranscriptError(f"the file holds {len(values)} JSON values, not one conversation; give one at a time")
    if conversations:
        return conversations[0]
    if not any(isinstance(value, dict) and ("role" in value or "content" in value) for value in values):
        raise TranscriptError(EXPECTED)
    return values


def decoded(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        # A guessed code page could change the very symbols and digits that are being checked.
        line = data.count(b"\n", 0, error.start) + 1
        raise TranscriptError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None


def _unfenced(text: str) -> str:
    """JSON that was copied out of a chat or a Markdown page keeps its fence."""
    return _PASTED_FENCE.sub("", text) if text.lstrip().startswith("```") else text


def _json_values(text: str) -> list[Any]:
    decoder = json.JSONDecoder(strict=False)
    values, position = [], _next_value(text, 0)
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise TranscriptError(f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}") from None
        except RecursionError:
            raise TranscriptError("the JSON is nested too deeply to read") from None
        except ValueError as error:
            raise TranscriptError(f"the JSON cannot be read: {error}") from None
        values.append(value)
        position = _next_value(text, end)
    return values


def _next_value(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _conversation(value: object) -> list[Any] | None:
    messages = value.get("messages") if isinstance(value, dict) else value
    return messages if isinstance(messages, list) else None
