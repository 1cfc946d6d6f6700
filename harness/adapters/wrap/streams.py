"""A stream is read to its end and judged as one reply. The caller then gets its events, or those of our report."""

from __future__ import annotations

import json
from collections.abc import Iterator

from harness.adapters.wrap.objects import Data

# Some providers repeat these in every chunk, where other text comes in pieces.
_WHOLE_FIELDS = ("role", "id", "type", "name")
_ENDING_FIELDS = ("finish_reason", "native_finish_reason", "provider_specific_fields")
BROKEN_OFF = "incomplete"


def gathered(events: list[Data]) -> Data:
    """The reply that the events spell."""
    kinds = [event.get("type") for event in events]
    if any(event.get("choices") for event in events):
        return _gather_chat(events)
    if "message_start" in kinds and "message_delta" in kinds:
        return _gather_anthropic(events)
    for event in reversed(events):
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return dict(event["response"])
    raise ConnectionError(f"The stream ended before its reply was complete. Its last event: {events[-1:]!r:.300}")


def scattered(reply: Data) -> list[Data]:
    """Events that spell the reply."""
    if "choices" in reply:
        return _scatter_chat(reply)
    if "output" not in reply:
        return list(_scatter_anthropic(reply))
    return [{**event, "sequence_number": number} for number, event in enumerate(_scatter_response(reply))]


def _gather_chat(chunks: list[Data]) -> Data:
    reply: Data = {}
    message: Data = {"role": "assistant"}
    calls: dict[object, Data] = {}
    ending: Data = {}
    for chunk in chunks:
        reply |= {name: value for name, value in chunk.items() if value is not None}
        for choice in chunk.get("choices") or ():
            delta = dict(choice.get("delta") or {})
            for piece in delta.pop("tool_calls", None) or ():
                fields = {name: value for name, value in piece.items() if name != "index"}
                _merge(calls.setdefault(_slot(piece, calls), {}), fields)
            _merge(message, delta)
            ending |= {name: choice[name] for name in _ENDING_FIELDS if choice.get(name)}
    if calls:
        message["tool_calls"] = list(calls.values())
    if message.get("thinking_blocks"):
        message["thinking_blocks"] = _whole_thoughts(message["thinking_blocks"])
    # A spoken reply ends with the time at which its audio expires. Any other stream without a reason broke off.
    unsaid = "stop" if (message.get("audio") or {}).get("expires_at") else BROKEN_OFF
    return {**reply, "choices": [{"index": 0, "message": message, "finish_reason": unsaid, **ending}]}


def _slot(piece: Data, calls: dict[object, Data]) -> object:
    """Which call a piece belongs to. Some providers give every call the index 0, or none."""
    index, identifier = piece.get("index"), piece.get("id")
    same_index = [slot for slot in calls if isinstance(slot, tuple) and slot[0] == index]
    return same_index[-1] if same_index and not identifier else (index, identifier)


def _merge(whole: Data, piece: Data) -> None:
    for name, value in piece.items():
        so_far = whole.get(name)
        if isinstance(value, dict):
            whole[name] = so_far or {}
            _merge(whole[name], value)
        elif not so_far:
            whole[name] = value
        elif isinstance(value, str | list) and name not in _WHOLE_FIELDS:
            whole[name] = so_far + value


def _whole_thoughts(pieces: list[Data]) -> list[Data]:
    """LiteLLM streams a thinking block as many, of which the last is signed."""
    blocks: list[Data] = []
    for piece in pieces:
        if not blocks or blocks[-1].get("signature") or {piece["type"], blocks[-1]["type"]} != {"thinking"}:
            blocks.append({})
        # Some releases repeat the whole text beside the signature.
        if piece.get("signature") and piece.get("thinking") == blocks[-1].get("thinking"):
            blocks[-1].pop("thinking", None)
        _merge(blocks[-1], piece)
    return blocks


def _scatter_chat(reply: Data) -> list[Data]:
    (choice,) = reply["choices"]
    delta = dict(choice["message"])
    if delta.get("tool_calls"):
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(delta["tool_calls"])]
    head = {name: value for name, value in reply.items() if name != "usage"}
    closing = {"index": 0, "delta": dict.fromkeys(delta), "finish_reason": choice["finish_reason"]}
    return [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**reply, "choices": [closing]},
    ]


def _gather_anthropic(events: list[Data]) -> Data:
    reply: Data = {}
    blocks: dict[int, Data] = {}
    for event in events:
        match event:
            case {"type": "message_start", "message": message}:
                reply = dict(message)
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index] = dict(block)
            case {"type": "content_block_delta", "index": index, "delta": {"citation": citation}}:
                _merge(blocks[index], {"citations": [citation]})
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                _merge(blocks[index], delta)
            case {"type": "message_delta", "delta": delta}:
                reply |= {**delta, "usage": (reply.get("usage") or {}) | (event.get("usage") or {})}
    for block in blocks.values():
        if written := block.pop("partial_json", ""):
            try:
                block["input"] = json.loads(written)
            except ValueError:
                block["input"] = {"input": written}
    return {**reply, "content": list(blocks.values())}


def _scatter_anthropic(reply: Data) -> Iterator[Data]:
    yield {"type": "message_start", "message": {**reply, "content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        empty: Data = {}
        deltas = []
        if "input" in block:
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        for name in ("text", "thinking", "signature"):
            if name in block:
                empty[name] = ""
                deltas.append({"type": f"{name}_delta", name: block[name]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    closing = {"stop_reason": reply.get("stop_reason"), "stop_sequence": reply.get("stop_sequence")}
    closing |= {"stop_details": reply["stop_details"]} if reply.get("stop_details") else {}
    yield {"type": "message_delta", "delta": closing, "usage": reply["usage"]}
    yield {"type": "message_stop"}


def _scatter_response(reply: Data) -> Iterator[Data]:
    yield {"type": "response.created", "response": {**reply, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(reply["output"]):
        empty: Data = {}
        inner: list[Data] = []
        if item["type"] == "function_call":
            kind, empty = "response.function_call_arguments", {"arguments": ""}
            inner.append({"type": f"{kind}.delta", "delta": item["arguments"]})
            inner.append({"type": f"{kind}.done", "name": item["name"], "arguments": item["arguments"]})
        elif item["type"] == "message":
            empty = {"content": []}
            for position, part in enumerate(item["content"]):
                inner += [{**event, "content_index": position} for event in _part_events(part)]
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        yield from ({**event, "item_id": item.get("id"), "output_index": index} for event in inner)
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": reply}


def _part_events(part: Data) -> Iterator[Data]:
    field = "text" if "text" in part else "refusal"
    yield {"type": "response.content_part.added", "part": {**part, field: ""}}
    yield {"type": f"response.{part['type']}.delta", "delta": part[field], "logprobs": []}
    yield {"type": f"response.{part['type']}.done", field: part[field], "logprobs": []}
    yield {"type": "response.content_part.done", "part": part}
