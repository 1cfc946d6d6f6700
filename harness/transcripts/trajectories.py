"""Trajectories saved for training and evaluation: ATIF, and Hermes's ShareGPT. Each reader gives chat messages."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.guards.receipts.receipt import ToolCall
from harness.guards.turn.answers import without_reasoning
from harness.transcripts.chat import Message, reply_message, result_message
from harness.transcripts.messages import TranscriptError, calls_of, fields_of, text_of

_SPEAKERS = {"system": "system", "human": "user", "user": "user", "gpt": "assistant", "assistant": "assistant"}
_CALL = re.compile(r"<tool_call>\s*")
_RESPONSE = re.compile(r"<tool_response>\s*")


def atif(steps: Sequence[object]) -> Iterator[Message]:
    has_begun = False
    for number, step in enumerate(steps, 1):
        try:
            fields = fields_of(step)
            source = fields.get("source")
            if source == "agent":
                has_begun = True
                yield from _agent_step(fields)
            elif source not in ("system", "user"):
                raise TranscriptError(f'its "source" is {source!r}; expected system, user or agent')
            # Later system steps are the host's notices and summaries.
            elif source == "user" or not has_begun:
                yield {"role": source, "content": text_of(fields.get("message"))}
        except TranscriptError as error:
            raise TranscriptError(f"step {number}: {error}") from None


def _agent_step(step: Mapping[str, Any]) -> Iterator[Message]:
    text = text_of(step.get("message"))
    named = [
        {"id": call.get("tool_call_id"), "name": call.get("function_name"), "args": call.get("arguments")}
        for call in _objects(step, "tool_calls")
    ]
    calls, results = calls_of({"tool_calls": named}), _objects(fields_of(step.get("observation") or {}), "results")
    if results and not calls:
        # Some agents act by writing a command in their message.
        calls = [ToolCall("", "environment", {"input": text})]
    yield {**reply_message(text, calls), "model": step.get("model_name")}
    if len(results) == 1 and not results[0].get("source_call_id"):
        # One terminal screen answers every command of the step.
        results *= len(calls)
    for position, result in enumerate(results):
        identifier = result.get("source_call_id") or (calls[position].id if position < len(calls) else None)
        failed = fields_of(result.get("extra") or {}).get("is_error") is True
        yield result_message(identifier, result.get("content"), failed=failed)


def _objects(holder: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    found = holder.get(key) or []
    if not isinstance(found, list):
        raise TranscriptError(f'its "{key}" is {type(found).__name__}; expected a list')
    return [fields_of(each) for each in found]


def sharegpt(entries: Sequence[object]) -> Iterator[Message]:
    calls: list[ToolCall] = []
    for number, entry in enumerate(entries, 1):
        try:
            fields = fields_of(entry)
            speaker, text = str(fields.get("from")), text_of(fields.get("value"))
            if speaker == "tool":
                yield from _responses(text, calls)
            elif speaker not in _SPEAKERS:
                raise TranscriptError(f'its "from" is {speaker!r}; expected system, human, gpt or tool')
            elif _SPEAKERS[speaker] == "assistant":
                text = without_reasoning(text)
                # The calls have no ids, so that results are paired by position.
                written = [{**call, "id": f"{number}.{place}"} for place, call in enumerate(_tagged(_CALL, text), 1)]
                calls = calls_of({"tool_calls": [call for call in written if call.get("name")]})
                yield reply_message(text.partition("<tool_call>")[0] if calls else text, calls)
            else:
                yield {"role": _SPEAKERS[speaker], "content": text}
        except TranscriptError as error:
            raise TranscriptError(f"entry {number}: {error}") from None


def _responses(text: str, calls: list[ToolCall]) -> Iterator[Message]:
    for response in list(_tagged(_RESPONSE, text)) or [{"content": text}]:
        identifier = calls.pop(0).id if calls else None
        yield result_message(identifier, response.get("content", response), name=response.get("name"))


def _tagged(opening: re.Pattern[str], text: str) -> Iterator[dict[str, Any]]:
    """The object after each opening tag. It is parsed to find its end, since it may quote either tag."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while tag := opening.search(text, position):
        try:
            value, position = decoder.raw_decode(text, tag.end())
        except (ValueError, RecursionError):
            end = text.find("</tool_", tag.end())
            position = end if end >= 0 else len(text)
            value = text[tag.end() : position].strip()
        yield value if isinstance(value, dict) else {"content": value}
