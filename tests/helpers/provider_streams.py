"""A whole reply as the server-sent events of its route. Text and arguments come in small pieces."""

import json


def _pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def _named(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _openai(reply, request):
    (choice,) = reply["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant", "content": ""}]
    for field in ("reasoning_content", "content", "refusal"):
        deltas += [{field: piece} for piece in _pieces(message.get(field) or "")]
    deltas += [{"annotations": message["annotations"]}] if "annotations" in message else []
    for index, call in enumerate(message.get("tool_calls", ())):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        for piece in _pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": reply["usage"]})
    head = {"id": reply["id"], "object": "chat.completion.chunk", "created": 0, "model": reply["model"]}
    return [*(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]


def _anthropic(reply, request):
    usage = reply["usage"]
    opening = {**reply, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(reply["content"]):
        if "input" in block:
            empty = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": it} for it in _pieces(json.dumps(block["input"]))]
        elif block["type"] == "thinking":
            empty = {**block, "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        elif block["type"] == "text":
            empty = {"type": "text", "text": "", **({"citations": []} if "citations" in block else {})}
            deltas = [{"type": "citations_delta", "citation": it} for it in block.get("citations", ())]
            deltas += [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        else:
            empty, deltas = block, []
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    closing = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    events.append({"type": "message_delta", "delta": closing, "usage": {"output_tokens": usage["output_tokens"]}})
    return [_named(event) for event in (*events, {"type": "message_stop"})]


def _responses(reply, request):
    opening = {**reply, "status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events = [{"type": f"response.{step}", "response": opening} for step in ("created", "in_progress")]
    for index, item in enumerate(reply["output"]):
        empty, inner = _item_events(item)
        events.append({"type": "response.output_item.added", "output_index": index, "item": empty})
        events += [{**event, "item_id": item["id"], "output_index": index} for event in inner]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": f"response.{reply['status']}", "response": reply})
    return [_named({**event, "sequence_number": number}) for number, event in enumerate(events)]


def _item_events(item):
    """The item as it is first announced, and the events that fill it."""
    if item["type"] == "function_call":
        kind, arguments = "response.function_call_arguments", item["arguments"]
        events = [{"type": f"{kind}.delta", "delta": piece} for piece in _pieces(arguments)]
        events.append({"type": f"{kind}.done", "name": item["name"], "arguments": arguments})
        return {**item, "arguments": "", "status": "in_progress"}, events
    if item["type"] != "message" or "text" not in item["content"][0]:
        return item, []
    (part,) = item["content"]
    events = [
        {"type": "response.content_part.added", "part": {**part, "text": ""}},
        *({"type": "response.output_text.delta", "delta": piece, "logprobs": []} for piece in _pieces(part["text"])),
        {"type": "response.output_text.done", "text": part["text"], "logprobs": []},
        {"type": "response.content_part.done", "part": part},
    ]
    return {**item, "content": [], "status": "in_progress"}, [{**event, "content_index": 0} for event in events]


STREAMS = {"openai": _openai, "anthropic": _anthropic, "responses": _responses}
