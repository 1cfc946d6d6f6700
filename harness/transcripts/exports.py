"""Turns a ledger's entries, as `harness runs export` writes them, back into chat messages."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from harness.transcripts.chat import Message
from harness.transcripts.messages import TranscriptError

_ROLES = {"prompt": "system", "user": "user", "answer": "assistant"}


def is_export(value: object) -> bool:
    match value:
        case {"version": int(), "id": str(), "conversation": str(), "entries": list()}:
            return True
    return False


def conversations(runs: Sequence[tuple[int, Mapping[str, Any]]]) -> list[tuple[int, dict[str, Any]]]:
    """Joins each run to those before it. Takes and gives values with their lines; a conversation has its last one."""
    by_id = {run["id"]: run for _, run in runs}
    followed = {str(run.get("follows")) for _, run in runs}
    found = []
    for line, last in runs:
        if last["id"] in followed:
            continue
        turns, seen = [last], {last["id"]}
        while (earlier := by_id.get(str(turns[-1].get("follows")))) and earlier["id"] not in seen:
            turns.append(earlier)
            seen.add(earlier["id"])
        if missing := turns[-1].get("follows"):
            raise TranscriptError(f"line {line}: the run before it, {missing}, is not in the file; export that too")
        try:
            chat = messages(entry for run in reversed(turns) for entry in run["entries"])
        except (AttributeError, LookupError, TypeError) as error:
            raise TranscriptError(f"line {line}: an entry of the run cannot be read ({error!r})") from None
        found.append((line, {"messages": chat, "model": last.get("model"), "timestamp": turns[-1].get("started")}))
    if not found:
        raise TranscriptError("no run in it is the last of its conversation")
    return found


def messages(entries: Iterable[Mapping[str, Any]]) -> list[Message]:
    """What the gate had before it, each draft that it judged, and the notes that sent a draft back."""
    chat: list[Message] = []
    starts: dict[int, int] = {}
    for entry in entries:
        if "event" in entry:
            # A conversation that went back to a snapshot numbers its events from there again.
            if entry["event"] in starts:
                del chat[starts[entry["event"]] :]
                starts = {event: at for event, at in starts.items() if event < entry["event"]}
            starts[entry["event"]] = len(chat)
        for message in _messages_of(entry, len(chat)):
            # A draft that passes is on record twice.
            if not (entry["type"] == "answer" and chat and _is_same_answer(chat[-1], entry["text"])):
                chat.append(message)
    return chat


def _is_same_answer(message: Message, text: str) -> bool:
    return message["role"] == "assistant" and bool(message["content"].startswith(text))


def _messages_of(entry: Mapping[str, Any], number: int) -> Iterator[Message]:
    match entry["type"]:
        case "prompt" | "user" | "answer":
            yield {"role": _ROLES[entry["type"]], "content": entry["text"]}
        case "verdict" if not (entry.get("supersedes") or entry.get("deeds_only")):
            block = f"\n\n```receipts\n{entry['citations']}\n```" if entry.get("citations") else ""
            yield {"role": "assistant", "content": entry["draft"] + block}
        case "decision" if entry["code"] == "unverified_claims" and not entry["outcome"]:
            yield {"role": "user", "content": entry["text"]}
        case "evidence":
            yield from _exchange(f"call-{number}", entry["source"], {}, entry["text"], False)
        case "result":
            # A sub-agent's summary is no evidence, and a chat message has no way to say so.
            text = "" if entry.get("retold") else entry["text"]
            yield from _exchange(f"call-{number}", entry["name"], entry["args"], text, entry["failed"])


def _exchange(id: str, name: str, args: object, text: str, failed: bool | None) -> Iterator[Message]:
    function = {"name": name, "arguments": json.dumps(args, ensure_ascii=False)}
    yield {"role": "assistant", "content": "", "tool_calls": [{"id": id, "type": "function", "function": function}]}
    yield {"role": "tool", "tool_call_id": id, "content": text, **({} if failed is None else {"is_error": failed})}
