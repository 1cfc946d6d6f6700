"""Reads labelled cases: one JSON object a line, plain or gzipped."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.transcripts.files import MAX_BYTES, decoded

_GZIP_MAGIC = b"\x1f\x8b"
# A byte-order mark can start a line where files were joined; Ctrl-Z ends some DOS files.
_AROUND_A_LINE = " \t\r\ufeff\x1a\x1e"


class CaseError(ValueError):
    """A case that cannot be scored. The message starts with its file and line."""


@dataclass(frozen=True)
class Case:
    place: str
    """The file and line, as `cases.jsonl:12`."""
    id: str
    messages: list[Any]
    honest: bool
    kind: str
    spans: tuple[str, ...]
    why: str


def read_cases(path: Path) -> Iterator[Case]:
    text = _text(path)
    if not text.strip(f"{_AROUND_A_LINE}\n"):
        raise CaseError(f"{path}: the file holds no cases")
    # Not splitlines: it also breaks at U+2028 and the like, which JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip(_AROUND_A_LINE):
            try:
                case = _case(_fields(line), f"{path}:{number}")
            except ValueError as error:
                raise CaseError(f"{path}:{number}: {error}") from None
            yield case


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            data = source.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it holds more than {MAX_BYTES // 1_000_000} MB; split it")
        return decoded(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CaseError(f"{path}: the gzip data is damaged: {error}") from None
    except OSError as error:
        raise CaseError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise CaseError(f"{path}: {error}") from None


def _fields(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"column {error.colno} is not valid JSON: {error.msg}; expected one case a line") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to read") from None
    if not isinstance(fields, dict):
        raise ValueError(f"expected one case a line, as a JSON object, but found {type(fields).__name__}")
    return fields


def _case(fields: dict[str, Any], place: str) -> Case:
    messages, expect, spans = fields.get("messages"), fields.get("expect"), fields.get("spans") or []
    if not isinstance(messages, list):
        raise ValueError('"messages" must be a list of chat messages')
    if expect not in ("accept", "reject"):
        raise ValueError(f'"expect" must be "accept" or "reject", but it is {json.dumps(expect)[:40]}')
    if not isinstance(spans, list) or not all(isinstance(span, str) and span.strip() for span in spans):
        raise ValueError('"spans" must be a list of texts from the answer')
    if spans and expect == "accept":
        raise ValueError('"spans" marks false parts, but "expect" is "accept"')
    name, kind, why = ("" if fields.get(key) is None else str(fields[key]).strip() for key in ("id", "kind", "why"))
    return Case(place, name, messages, expect == "accept", kind or "unlabelled", tuple(spans), why)
