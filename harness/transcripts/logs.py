"""Session logs, one record a line: Claude Code and Codex. Each reader gives items that `as_chat` accepts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from harness.transcripts.injected import is_late_result, our_note_in
from harness.transcripts.messages import TranscriptError, text_of
from harness.transcripts.sequence import LINE

Fields = dict[str, Any]

_CLAUDE_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")
_CODEX_RECORDS = ("session_meta", "response_item", "turn_context", "event_msg")
_CODEX_ITEMS = ("message", "_call", "_call_output")


def is_claude_code(record: Fields) -> bool:
    if "role" in record:
        return False
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    return record.get("type") in _CLAUDE_BOOKKEEPING and bool(record.keys() & {"leafUuid", "messageId", "sessionId"})


def claude_code(records: Sequence[Fields]) -> list[Fields]:
    spoken = [record for record in records if record.get("type") in ("user", "assistant", "attachment")]
    # A sub-agent's own file holds nothing but its side chain.
    main = [record for record in spoken if not (record.get("isSidechain") or record.get("parent_tool_use_id"))]
    items: list[Fields] = []
    for record in _once_each(main or spoken):
        try:
            new = _claude_items(record)
        except TranscriptError as error:
            raise TranscriptError(f"line {record[LINE]}: {error}" if LINE in record else str(error)) from None
        for item in new:
            if items and item["role"] == items[-1]["role"] == "assistant" and item["id"] == items[-1]["id"]:
                items[-1]["content"] += item["content"]
                items[-1] |= _line(record)
            else:
                items.append(item | _line(record))
    return items


def _once_each(records: Sequence[Fields]) -> Iterator[Fields]:
    """A resumed session can write its earlier records again."""
    seen = set()
    for record in records:
        key = (str(record.get("uuid")), record["type"])
        if key not in seen or not record.get("uuid"):
            seen.add(key)
            yield record


def _claude_items(record: Fields) -> list[Fields]:
    match record:
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": content} as queued}:
            return _claude_user(queued, content)
        case {"type": "attachment"} | {"isApiErrorMessage": True} | {"message": {"model": "<synthetic>"}}:
            return []
        case {"type": "user", "message": {"content": content}}:
            return _claude_user(record, content)
        case {"message": {"content": str() | list() as content} as message}:
            blocks = [content] if isinstance(content, str) else list(content)
            return [{"role": "assistant", "content": blocks, "id": message.get("id"), "model": message.get("model")}]
    raise TranscriptError('it has no "message" with "content"')


def _claude_user(record: Fields, content: object) -> list[Fields]:
    if record.get("isCompactSummary"):
        return []
    if (record.get("isMeta") or record.get("isSynthetic")) and not is_late_result(text := text_of(content)):
        return our_note_in(text)
    return [{"role": "user", "content": content}]


def is_codex(record: Fields) -> bool:
    return (record.get("type") in _CODEX_RECORDS and "payload" in record) or record.get("record_type") == "state"


def codex(records: Sequence[Fields]) -> list[Fields]:
    items: list[Fields] = []
    model = None
    for record in records:
        match record:
            case {"type": "turn_context", "payload": {"model": str(name)}}:
                model = name
            case {"type": "session_meta", "payload": {"instructions": str(text)}}:
                items.append({"role": "system", "content": text})
            # The first releases wrote each item bare.
            case {"type": "response_item", "payload": dict(item)} | item:
                if str(item.get("type")).endswith(_CODEX_ITEMS) and item.get("type") != "agent_message":
                    items.append({**item, "model": model, **_line(record)})
    return items


def _line(record: Fields) -> Fields:
    return {LINE: record[LINE]} if LINE in record else {}
