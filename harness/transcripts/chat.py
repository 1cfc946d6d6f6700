"""Any message or item, as OpenAI chat messages: the one shape that the rest of the package reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any
from zlib import crc32

from harness.guards.receipts.decoding import MAX_DEPTH, as_text
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.hosted import SOURCE, cited_passages, litellm_results
from harness.transcripts.messages import TranscriptError, call_id, calls_of, fields_of, is_error, role_of, text_of

Message = dict[str, Any]

_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "server_tool_call")
_SILENT_ITEMS = (
    "reasoning",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "item_reference",
    "additional_tools",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
    "tool_search_call",
    "tool_search_output",
    "configuration_update",
    "reasoning_deadline",
    # A program's calls come as items of their own, and what it prints is the model's own work.
    "program",
    "program_output",
)
# Calls that the provider runs itself, each with the field of the same item that holds the result.
_HOSTED_CALLS = {
    "mcp_call": "output",
    "web_search_call": "results",
    "file_search_call": "results",
    "code_interpreter_call": "outputs",
    "image_generation_call": "status",
}
_ENCRYPTED_FIELDS = ("encrypted_content", "encrypted_index", "encrypted_stdout")


def chat_messages(item: object) -> list[Message]:
    """An OpenAI chat, Anthropic or LangChain message or a Responses item, as none, one or several chat messages.

    The item is a mapping or an SDK object. Every `content` that comes back is text, and a tool message that the host
    marked as failed has `is_error`. Its own output passes through unchanged.
    """
    fields = unwrapped(fields_of(item))
    kind = str(fields.get("type"))
    if fields.get("role") == "session_meta":
        # Hermes's gateway keeps the list of tools among the messages.
        return []
    if not fields.get("role"):
        # A reference to a stored item may be its id alone.
        if kind in _SILENT_ITEMS or {name for name in fields if fields[name]} == {"id"}:
            return []
        if kind == "current_time_reminder":
            return [result_message(fields.get("id"), fields.get("current_time"), name="clock")]
        if kind.endswith("_call_output"):
            return [_item_result(fields, fields.get("output"))]
        if kind.endswith("_call"):
            return _call_item(fields, kind)
    _refuse_foreign(fields)
    role, content = role_of(fields), fields.get("content")
    if role == "tool":
        name = fields.get("name") or fields.get("tool_name")
        return [result_message(fields.get("tool_call_id"), content, failed=is_error(fields), name=name)]
    if role == "prompt":
        return [{"role": "system", "content": text_of(content)}]
    if role != "assistant":
        return list(_turn(role, content, calls_of(fields)))
    hosted = [
        {**_block_result(it), "name": str(it.get("type")).removesuffix("_tool_result")}
        for it in litellm_results(fields)
    ]
    return [*hosted, *_turn(role, content or _transcript(fields), calls_of(fields))]


class ItemReader:
    """`chat_messages` for items in a row. The passages that a reply cites come before it, as results."""

    def __init__(self) -> None:
        self._has_pages = False

    def __call__(self, item: object) -> list[Message]:
        fields, messages = unwrapped(fields_of(item)), chat_messages(item)
        if fields.get("type") == "web_search_call":
            self._has_pages = self._has_pages or bool(fields.get("results"))
        elif messages and messages[-1]["role"] == "user":
            self._has_pages = False
        elif messages and messages[-1]["role"] == "assistant":
            for passage in cited_passages(fields, has_pages=self._has_pages):
                messages.insert(
                    -1, result_message(f"cited-{crc32(passage.encode(errors='replace'))}", passage, name=SOURCE)
                )
        return messages


def hosted_results(messages: Iterable[Message]) -> list[tuple[str, str]]:
    """The name and result of each tool that the provider ran, with success, on the way to a reply."""
    names: dict[str, str] = {}
    results = []
    for message in messages:
        names |= {call.id: call.name for call in calls_of(message)}
        if message["role"] == "tool" and message["content"] and "is_error" not in message:
            results.append((message.get("name") or names.get(message["tool_call_id"], "tool"), message["content"]))
    return results


def _transcript(message: Mapping[str, Any]) -> object:
    """The words of a spoken reply."""
    return fields_of(message.get("audio") or {}).get("transcript")


def reply_message(text: str, calls: Iterable[ToolCall] = ()) -> Message:
    tool_calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_text(dict(call.args))}}
        for call in calls
    ]
    return {"role": "assistant", "content": text, **({"tool_calls": tool_calls} if tool_calls else {})}


def result_message(identifier: object, content: object, *, failed: bool = False, name: object = None) -> Message:
    message: Message = {"role": "tool", "tool_call_id": call_id(identifier), "content": _result_text(content)}
    if name:
        message["name"] = str(name)
    if failed:
        message["is_error"] = True
    return message


def unwrapped(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """LangChain saves a message inside a wrapper: `dumpd` in "kwargs", `messages_to_dict` in "data"."""
    if fields.get("type") == "constructor" and isinstance(inner := fields.get("kwargs"), Mapping):
        path = fields.get("id")
        name = str(path[-1]) if isinstance(path, list) and path else ""
        return {**fields, "type": name.removesuffix("Chunk").removesuffix("Message"), **inner}
    if "content" not in fields and "role" not in fields and isinstance(inner := fields.get("data"), Mapping):
        return {**fields, **inner}
    return fields


def _refuse_foreign(fields: Mapping[str, Any]) -> None:
    """Other formats have roles too. Read as ours they would lose their text or their results, without a sign."""
    match fields:
        case {"parts": [_, *_]} if not fields.get("content"):
            found = 'its content is under "parts"'
        case {"role": "assistant", "content": list(blocks)} if any(map(_is_foreign_call, blocks)):
            found = 'its call is a "toolUse" or "tool-call" block'
        case _:
            return
    raise TranscriptError(f"unknown format: {found}; expected an OpenAI, Anthropic or LangChain message")


def _is_foreign_call(block: object) -> bool:
    return isinstance(block, dict) and ("toolUse" in block or block.get("type") == "tool-call")


def _turn(role: str, content: object, calls: list[ToolCall]) -> Iterator[Message]:
    """Results stand among the blocks of an Anthropic message, and cut it into several chat messages."""
    if not isinstance(content, list | tuple) or not content:
        yield _said(role, text_of(content), calls)
        return
    blocks = [{"text": block} if isinstance(block, str) else fields_of(block) for block in content]
    # LangChain lists a call both as a block and under "tool_calls", and only the latter is whole after streaming.
    listed = {call.id for call in calls}
    for are_results, group in groupby(blocks, lambda block: str(block.get("type")).endswith("tool_result")):
        run = list(group)
        if are_results:
            yield from map(_block_result, run)
            continue
        own = [block for block in run if block.get("type") in _CALL_BLOCKS and call_id(block.get("id")) not in listed]
        text, made, calls = text_of(run), [*calls_of({"tool_calls": own}), *calls], []
        # An image beside a result must not start a new turn.
        if text or made or len(run) == len(blocks):
            yield _said(role, text, made)


def _said(role: str, text: str, calls: list[ToolCall]) -> Message:
    return reply_message(text, calls) if role == "assistant" else {"role": role, "content": text}


def _block_result(block: Mapping[str, Any]) -> Message:
    content = _plain(block.get("content", block.get("output")))
    failed = is_error(block) or (isinstance(content, dict) and str(content.get("type")).endswith("_result_error"))
    return result_message(block.get("tool_use_id") or block.get("tool_call_id"), content, failed=failed)


def _call_item(item: Mapping[str, Any], kind: str) -> list[Message]:
    arguments = item.get("arguments") or item.get("input") or _plain(item.get("action") or item.get("operation"))
    if kind == "shell_call" and isinstance(arguments, dict) and isinstance(arguments.get("commands"), list):
        arguments = {"command": "\n".join(map(str, arguments["commands"]))}
    call = {
        "id": item.get("call_id") or item.get("id"),
        "name": item.get("name") if kind == "function_call" else item.get("name") or kind.removesuffix("_call"),
        "args": arguments or {key: item[key] for key in ("code", "queries") if item.get(key)},
    }
    messages = [reply_message("", calls_of({"tool_calls": [call]}))]
    if kind in _HOSTED_CALLS:
        messages.append(_item_result(item, item.get("error") or item.get(_HOSTED_CALLS[kind])))
    return messages


def _item_result(item: Mapping[str, Any], output: object) -> Message:
    output = _plain(output)
    if item.get("type") == "shell_call_output" and isinstance(output, list):
        output = _shell_output([fields_of(chunk) for chunk in output])
    failed = item.get("status") == "failed" or bool(item.get("error"))
    return result_message(item.get("call_id") or item.get("id"), output, failed=failed)


def _shell_output(chunks: list[Mapping[str, Any]]) -> dict[str, object]:
    outcomes = [fields_of(chunk.get("outcome") or {}) for chunk in chunks]
    text = "\n".join(str(chunk[stream]) for chunk in chunks for stream in ("stdout", "stderr") if chunk.get(stream))
    if any(outcome.get("type") == "timeout" for outcome in outcomes):
        return {"output": text, "error": "timed out"}
    return {"output": text, "exit_code": next(filter(None, (outcome.get("exit_code") for outcome in outcomes)), 0)}


def _result_text(content: object) -> str:
    """Only a list of text and media parts is unwrapped: any other list is the tool's own data."""
    if not isinstance(content, list | tuple) or not content:
        return as_text(content)
    parts = [_plain(part) if hasattr(part, "model_dump") or _is_encrypted(part) else part for part in content]
    texts = [_part_text(part) for part in parts]
    return as_text(parts) if None in texts else "\n".join(filter(None, texts))


def _is_encrypted(part: object) -> bool:
    return isinstance(part, dict) and "encrypted_content" in part


def _part_text(part: Any) -> str | None:
    match part:
        case {"type": "text" | "input_text" | "output_text", "text": text} | {"type": "logs", "logs": text}:
            return as_text(text)
        case {"type": "image" | "input_image" | "image_url"} if part.keys() & {"source", "data", "base64", "image_url"}:
            return "[image]"
    return None


def _plain(value: object, depth: int = 0) -> Any:
    """An SDK's object as JSON data, without its encoded payloads."""
    if isinstance(value, str | int | float | None) or depth > MAX_DEPTH:
        return value
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        fields = value
    elif hasattr(value, "model_dump"):
        fields = value.model_dump(exclude_none=True, warnings=False)
    else:
        return value
    return {key: "" if _is_opaque(fields, key) else _plain(item, depth + 1) for key, item in fields.items()}


def _is_opaque(fields: Mapping[str, Any], key: str) -> bool:
    """Whether the field holds base64, in which any short number can be found by chance."""
    if key in _ENCRYPTED_FIELDS or (key == "data" and fields.get("type") == "base64"):
        return True
    return key in ("image_url", "file_data") and str(fields[key]).startswith("data:")
