"""Reads labelled cases: JSON objects, one a line or in a list."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.transcripts.files import read_values
from harness.transcripts.messages import TranscriptError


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
    try:
        values, warnings = read_values(path, "expected cases as JSON objects, one a line or in a list")
    except TranscriptError as error:
        raise CaseError(f"{path}: {error}") from None
    placed = [(f"{path}:{line}", value) for line, value in values]
    if len(values) == 1 and isinstance(values[0][1], list):
        placed = [(f"{path}[{number}]", value) for number, value in enumerate(values[0][1], 1)]
    if warnings or not placed:
        raise CaseError(f"{path}: {warnings[0].partition(',')[0] if warnings else 'the file holds no cases'}")
    for place, fields in placed:
        try:
            case = _case(fields, place)
        except ValueError as error:
            raise CaseError(f"{place}: {error}") from None
        yield case


def _case(fields: object, place: str) -> Case:
    if not isinstance(fields, dict):
        raise ValueError(f"expected a case as a JSON object, but found {type(fields).__name__}")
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
