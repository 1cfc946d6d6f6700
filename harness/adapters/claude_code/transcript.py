"""What only the host's transcript holds. It grows without bound, so only its new part or its end is read."""

from __future__ import annotations

import json
import mmap
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import TypeVar

from harness.guards import citations
from harness.transcripts import logs, rollouts
from harness.transcripts.chat import Message
from harness.transcripts.logs import Fields
from harness.transcripts.messages import TranscriptError, text_of
from harness.transcripts.sequence import as_chat

LAG_SECONDS = 1
"""How long after an event the host may still be writing it down."""
_TAIL = 500
_MAY_BE_GIVEN = (b'"attachment"', b'"isMeta"', b"<command-", b'"input_text"')

_Found = TypeVar("_Found")


class Transcript:
    def __init__(self, path: object) -> None:
        self._path = os.path.expanduser(str(path or ""))
        # A new session may have no file yet.
        self.size = os.path.getsize(self._path) if os.path.isfile(self._path) else 0

    def messages(self) -> list[Message]:
        from harness.transcripts.formats import read_conversations

        return read_conversations(self._path)[-1].messages if self.size else []

    def given(self, start: int) -> tuple[list[str], int]:
        """The instructions and attached files from this offset on, and the offset to go on from."""
        texts: list[str] = []
        if self.size <= start:
            return texts, self.size
        before: Fields = {}
        with open(self._path, "rb") as file:
            file.seek(start)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                start += len(line)
                record = _record(line) if any(mark in line for mark in _MAY_BE_GIVEN) else {}
                texts += logs.given_texts(record, before) or _given_by_codex(record)
                before = record
        return texts, start

    def whole_answer(self, last_block: str) -> str:
        """An event holds only the last text block, and only what came after a token limit."""

        def find() -> str | None:
            with suppress(TranscriptError):
                records = list(takewhile(_is_part_of_answer, self._backwards()))
                match [it for it in as_chat(logs.claude_code(records[::-1])) if it["role"] != "system"]:
                    case [*_, {"role": "assistant", "content": text}] if text.rstrip().endswith(last_block.strip()):
                        return str(text)
            return None

        return self._awaited(find) or last_block

    def citations_beside(self) -> str:
        """The block of citations in the reply whose calls are about to run, if it has one."""
        texts = []
        for record in takewhile(_is_part_of_answer, self._backwards()) if self.size else ():
            match record:
                case {"message": {"role": "assistant", "content": list(parts)}}:
                    texts.append(text_of(parts))
                case {"type": "response_item", "payload": {"role": "assistant", "content": list(parts)}}:
                    texts.append(text_of(parts))
        return citations.Draft("", citations.read("\n".join(texts[::-1])).block).whole

    def command_result(self, call_id: str) -> Fields | None:
        def find() -> Fields | None:
            for record in self._backwards():
                match record:
                    case {"payload": {"item": {"type": "CommandExecution", "id": key} as item}} if key == call_id:
                        return rollouts.command_result(item)
            return None

        return self._awaited(find)

    def _awaited(self, find: Callable[[], _Found | None]) -> _Found | None:
        end = time.monotonic() + LAG_SECONDS
        while self.size and (found := find()) is None and time.monotonic() < end:
            time.sleep(0.05)
        return found if self.size else None

    def _backwards(self) -> Iterator[Fields]:
        with open(self._path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield from map(_record, islice(_lines_backwards(data), _TAIL))


def _lines_backwards(data: mmap.mmap) -> Iterator[bytes]:
    end = len(data)
    while end > 0:
        start = data.rfind(b"\n", 0, end - 1) + 1
        yield data[start:end]
        end = start


def _record(line: bytes) -> Fields:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line), dict):
            return record
    return {}


def _is_part_of_answer(record: Fields) -> bool:
    match record:
        case {"type": "response_item", "payload": {"type": str(kind)} as item}:
            return item.get("role") != "user" and not kind.endswith("_output")
    if record.get("type") != "user":
        return True
    return bool(record.get("isMeta")) and "Stop hook feedback" not in str(record.get("message"))[:200]


def _given_by_codex(record: Fields) -> list[str]:
    match record:
        case {"type": "response_item", "payload": {"type": "message", "role": "user" | "developer"} as item}:
            return [message["content"] for message in as_chat([item]) if message["role"] == "system"]
    return []
