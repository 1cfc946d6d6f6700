"""Claude Code's session logs, one record a line, as items that `as_chat` accepts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from harness.guards.receipts.decoding import as_text
from harness.transcripts.injected import is_late_result, our_note_in
from harness.transcripts.messages import TranscriptError, text_of
from harness.transcripts.sequence import LINE

Fields = dict[str, Any]

OUTPUT_TOOL = "StructuredOutput"
"""With `--json-schema`, the answer is the input of a call to this tool."""

_CLAUDE_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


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
    before: Fields = {}
    for record in _once_each(main or spoken):
        try:
            new = [{"role": "system", "content": text} for text in given_texts(record, before)] or _claude_items(record)
        except TranscriptError as error:
            raise TranscriptError(f"line {record[LINE]}: {error}" if LINE in record else str(error)) from None
        before = record
        for item in new:
            _add(items, item | _line(record))
    return _with_outputs(items)


def given_texts(record: Fields, before: Fields) -> list[str]:
    """What Claude Code shows the model on the user's behalf: a command's or a skill's text, files and instructions."""
    match record:
        case {"attachment": {"type": "file", "filename": str(path), "content": {"file": {"content": str(text)}}}}:
            return [f"{path}\n{text}"]
        case {"attachment": {"type": "instructions", "files": list(files)}}:
            return [str(file.get("content", "")) for file in files if isinstance(file, dict)]
        case {"attachment": {"type": "nested_memory", "content": {"content": str(text)}}}:
            return [text]
        case {"attachment": {"type": "prompt_snapshot", "systemPrompt": list(parts)}}:
            return ["\n".join(map(str, parts))]
        case {"attachment": {"type": "date", "date": str(date)}}:
            return [f"Today's date is {date}."]
        case {"type": "user", "isMeta": True, "message": {"content": [{"type": "text", "text": str(text)}, *_]}}:
            typed = before["message"].get("content") if isinstance(before.get("message"), dict) else None
            if record.get("sourceToolUseID") or (isinstance(typed, str) and typed.startswith("<command-")):
                return [text]
    return []


def _add(items: list[Fields], item: Fields) -> None:
    """Each block of a reply has a record of its own, and a reply that hit its token limit goes on in the next."""
    last = next((each for each in reversed(items) if each["role"] != "system"), {})
    if not (item["role"] == last.get("role") == "assistant" and (item["id"] == last["id"] or last["is_cut_off"])):
        items.append(item)
        return
    blocks = [*last["content"], *item["content"]]
    match last["content"][-1:], item["content"]:
        case [{"type": "text", "text": start}], [{"type": "text", "text": end}, *rest] if item["id"] != last["id"]:
            blocks = [*last["content"][:-1], {"type": "text", "text": f"{start}{end}"}, *rest]
    last |= {**item, "content": blocks}


def _with_outputs(items: list[Fields]) -> list[Fields]:
    """A call of the output tool that was accepted is an answer, and its result is no receipt."""
    outputs: dict[object, tuple[Fields, Fields]] = {}
    kept = []
    for item in items:
        kept.append(item)
        for block in item["content"] if isinstance(item["content"], list) else ():
            match block:
                case {"type": "tool_use", "name": name, "id": str(key)} if name == OUTPUT_TOOL:
                    outputs[key] = item, block
                case {"type": "tool_result", "tool_use_id": str(key)} if key in outputs and not block.get("is_error"):
                    reply, call = outputs.pop(key)
                    reply["content"] = [other for other in reply["content"] if other is not call]
                    item["content"] = [other for other in item["content"] if other is not block]
                    kept = [each for each in kept if each["content"] or not (each is reply or each is item)]
                    kept.append({**reply, "content": as_text(call.get("input"))})
    return kept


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
            about = {"id": message.get("id"), "model": message.get("model")}
            is_cut_off = message.get("stop_reason") == "max_tokens"
            return [{"role": "assistant", "content": blocks, "is_cut_off": is_cut_off, **about}]
    raise TranscriptError('it has no "message" with "content"')


def _claude_user(record: Fields, content: object) -> list[Fields]:
    if record.get("isCompactSummary"):
        return []
    if (record.get("isMeta") or record.get("isSynthetic")) and not is_late_result(text := text_of(content)):
        return our_note_in(text)
    return [{"role": "user", "content": content}]


def _line(record: Fields) -> Fields:
    return {LINE: record[LINE]} if LINE in record else {}
