"""Finds transcript files, and reads one into JSON values."""

from __future__ import annotations

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any, BinaryIO

from harness.transcripts.messages import TranscriptError

MAX_BYTES = 200_000_000
SUFFIXES = (".json", ".jsonl", ".ndjson")

# A byte-order mark can stand between values where files were joined; Ctrl-Z ends some DOS files.
# Lines copied out of a list keep their commas.
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_CLOSING = re.compile(r"[]}]")
_PASTED_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)
# What Claude Code keeps beside its sessions.
_SIDE_FILES = (".meta.json", "sessions-index.json")
_SIDE_FOLDER = "tool-results"


def transcript_files(path: str, on_error: Callable[[TranscriptError], object]) -> list[str]:
    """The file itself, or those at any depth of a folder that may hold a transcript, in the order of their names."""
    if not os.path.isdir(path):
        return [path]
    if not (files := list(_walk(path, on_error))):
        on_error(TranscriptError(f"{path}: the folder holds no file that ends in {', '.join(SUFFIXES)}"))
    return files


def _walk(folder: str, on_error: Callable[[TranscriptError], object]) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        on_error(TranscriptError(f"{error.filename}: {error.strerror}"))

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if name != _SIDE_FOLDER)
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not name.startswith(".") and not name.endswith(_SIDE_FILES):
                yield os.path.join(parent, name)


def read_values(file: str | os.PathLike[str] | BinaryIO, expected: str) -> tuple[list[tuple[int, Any]], list[str]]:
    """At least one JSON value, each with its line; and warnings. `expected` ends the error for what is no JSON."""
    text = _unfenced(_text(_bytes(file)))
    decoder = json.JSONDecoder(strict=False)
    values: list[tuple[int, Any]] = []
    position, counted, line = _next_value(text, 0), 0, 1
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            ends_early = error.msg.startswith("Unterminated") or not _CLOSING.search(text, error.pos)
            if values and ends_early and text[position] in "{[" and "\n" not in text[position:].rstrip():
                return values, [f"line {line} is only half written, and was left out"]
            raise TranscriptError(_syntax_error(error, line) if values else f"{_fault(error)}; {expected}") from None
        except RecursionError:
            raise TranscriptError("the JSON is nested too deeply to read") from None
        except ValueError as error:
            raise TranscriptError(f"the JSON cannot be read: {error}") from None
        values.append((line, value))
        position = _next_value(text, end)
    if not values:
        raise TranscriptError(f"the file is empty; {expected}")
    return values, []


def _fault(error: json.JSONDecodeError) -> str:
    return f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}"


def _syntax_error(error: json.JSONDecodeError, line: int) -> str:
    """The parser notices a line that was cut off only on the next one."""
    return _fault(error) if error.lineno == line else f"the value on line {line} is broken: {_fault(error)}"


def _bytes(file: str | os.PathLike[str] | BinaryIO) -> bytes:
    try:
        if isinstance(file, str | os.PathLike):
            with open(file, "rb") as opened:
                return _bytes(opened)
        data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TranscriptError(f"the gzip data is damaged: {error}") from None
    except OSError as error:
        raise TranscriptError(error.strerror or str(error)) from None
    if len(data) > MAX_BYTES:
        raise TranscriptError(f"the file is larger than {MAX_BYTES // 1_000_000} MB; split it")
    if data.startswith((b"\x28\xb5\x2f\xfd", b"PK\x03\x04")):
        raise TranscriptError("the file is compressed; unpack it first, or pipe it in")
    return data


def _text(data: bytes) -> str:
    try:
        # A writer can be caught in the middle of a character, which is then left out.
        return codecs.getincrementaldecoder(json.detect_encoding(data))().decode(data)
    except UnicodeDecodeError as error:
        # A guessed code page could change the very symbols and digits that are being checked.
        line = data.count(b"\n", 0, error.start) + 1
        raise TranscriptError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None


def _unfenced(text: str) -> str:
    """JSON that was copied out of a chat or a Markdown page keeps its fence."""
    return _PASTED_FENCE.sub("", text) if text.lstrip().startswith("```") else text


def _next_value(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position
