"""Exported traces, in OpenTelemetry's GenAI conventions or OpenInference's, as OTLP JSON or the SDK's own JSON."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from harness.guards.receipts.decoding import as_text
from harness.transcripts.chat import Message, reply_message, result_message
from harness.transcripts.messages import TranscriptError, calls_of

_NO_CONTENT = (
    "the spans hold no messages; have your instrumentation record them, for most with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
)


@dataclass(frozen=True, eq=False)
class Span:
    trace: str
    id: str
    parent: str | None
    ended: datetime
    attributes: Mapping[str, Any]
    failure: str | None

    def get(self, *names: str) -> Any:
        return next((self.attributes[name] for name in names if self.attributes.get(name) is not None), None)

    @property
    def kind(self) -> str:
        return str(self.get("openinference.span.kind", "gen_ai.operation.name")).lower()

    @property
    def is_tool(self) -> bool:
        return self.kind in ("tool", "execute_tool")


def is_trace(value: object) -> bool:
    match value:
        case {"resourceSpans": list()} | {"context": {"trace_id": _, "span_id": _}} | {"traceId": _, "spanId": _}:
            return True
    return False


def conversations(values: Iterable[Any]) -> list[tuple[str, list[Message], datetime]]:
    """Each with its trace's id. A sub-agent, and a request with another system prompt, is a conversation of its own."""
    try:
        spans = {(span.trace, span.id): span for value in values if is_trace(value) for span in _spans(value)}
        scopes = defaultdict(list)
        for span in sorted(spans.values(), key=lambda span: span.ended):
            scopes[span.trace, _calling_tool(span, spans)].append(span)
        found = [(trace, each, own[0].ended) for (trace, _), own in scopes.items() for each in _threads(own)]
    except TranscriptError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError, RecursionError) as error:
        raise TranscriptError(f"a span cannot be read ({type(error).__name__}: {error})") from None
    if not any(message["content"] for _, messages, _ in found for message in messages if message["role"] != "tool"):
        raise TranscriptError(_NO_CONTENT)
    return found


def _spans(value: Mapping[str, Any]) -> Iterator[Span]:
    if "context" in value:
        status = value.get("status") or {"status_code": value.get("status_code")}
        failure = status.get("description") or "Error" if status.get("status_code") == "ERROR" else None
        attributes = {
            key: each for part in (*value.get("events", ()), value) for key, each in part["attributes"].items()
        }
        ended = datetime.fromisoformat(value["end_time"]).astimezone(UTC)
        yield Span(
            value["context"]["trace_id"],
            value["context"]["span_id"],
            value.get("parent_id"),
            ended,
            attributes,
            failure,
        )
        return
    scopes = (scope for resource in value.get("resourceSpans", ()) for scope in resource.get("scopeSpans", ()))
    for span in [value] if "spanId" in value else (span for scope in scopes for span in scope.get("spans", ())):
        status = span.get("status") or {}
        failure = status.get("message") or "Error" if status.get("code") in (2, "STATUS_CODE_ERROR") else None
        attributes = _pairs(pair for part in (*span.get("events", ()), span) for pair in part.get("attributes", ()))
        ended = datetime.fromtimestamp(int(span["endTimeUnixNano"]) / 1e9, UTC)
        yield Span(span["traceId"], span["spanId"], span.get("parentSpanId"), ended, attributes, failure)


def _pairs(pairs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {pair["key"]: _plain(pair.get("value") or {}) for pair in pairs}


def _plain(value: Mapping[str, Any]) -> Any:
    match value:
        case {"arrayValue": array}:
            return [_plain(each) for each in array.get("values", ())]
        case {"kvlistValue": fields}:
            return _pairs(fields.get("values", ()))
        case {"intValue": digits}:
            return int(digits)
    return next(iter(value.values()), None)


def _calling_tool(span: Span, spans: Mapping[tuple[str, str], Span]) -> Span | None:
    seen = {span}
    while (parent := spans.get((span.trace, span.parent or ""))) and parent not in seen:
        if parent.is_tool:
            return parent
        seen.add(span := parent)
    return None


def _threads(spans: Sequence[Span]) -> list[list[Message]]:
    said = {span: parts for span in spans if not span.is_tool and any(parts := _exchange(span))}
    # An agent's span repeats, in short, what the spans of its requests hold.
    requests = [span for span in said if span.kind not in ("invoke_agent", "invoke_workflow", "agent")] or list(said)
    by_prompt = defaultdict(list)
    for span in requests:
        by_prompt[next((each["content"] for each in said[span][0] if each["role"] == "system"), "")].append(span)
    tools, threads = [span for span in spans if span.is_tool], []
    for own in by_prompt.values():
        messages: list[Message] = []
        done = 0
        for span in own:
            _add_new(messages, said[span][0])
            ended = bisect_right(tools, span.ended, key=lambda tool: tool.ended)
            _add_tools(messages, tools[done:ended])
            done = ended
            model = span.get("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
            messages += [{**message, "model": model} for message in said[span][1]]
        threads.append(messages)
    # An agent that hands over leaves no answer, and the next one's requests hold its work.
    return [each for each in threads if each[-1]["role"] == "assistant" and not calls_of(each[-1])] or threads


def _add_new(messages: list[Message], sent: Sequence[Message]) -> None:
    """A request may repeat the whole history, a part of it, or none."""
    known = Counter(map(_identity, messages))
    for message in sent:
        known[key := _identity(message)] -= 1
        if known[key] < 0:
            messages.append(message)


def _identity(message: Message) -> tuple[object, ...]:
    calls = tuple(call.id or call.name for call in calls_of(message))
    return message["role"], message.get("tool_call_id") or calls or message["content"].strip()


def _add_tools(messages: list[Message], tools: Sequence[Span]) -> None:
    """A tool's span tells whether it failed, and holds a result that no request does."""
    results = {message["tool_call_id"]: message for message in messages if message["role"] == "tool"}
    calls = [call for message in messages for call in calls_of(message)]
    end = len(messages)
    # The last first, since a span without a call id belongs to the latest call of its tool.
    for tool in reversed(tools):
        name, identifier = (
            tool.get("gen_ai.tool.name", "tool.name") or "tool",
            tool.get("gen_ai.tool.call.id", "tool.id"),
        )
        arguments = tool.get("gen_ai.tool.call.arguments", "input.value")
        [own] = calls_of({"tool_calls": [{"id": identifier or tool.id, "name": name, "arguments": arguments}]})
        alike = [call for call in reversed(calls) if (call.id == identifier if identifier else call.name == name)]
        call = next((call for call in alike if call.args == own.args), alike[0] if alike else own)
        calls = [other for other in calls if other is not call]
        failure = tool.failure or tool.get("error.type")
        output = tool.get("gen_ai.tool.call.result", "output.value") or failure
        if call.id in results:
            results[call.id] |= {"is_error": True} if failure else {}
        elif output is not None:
            late = [result_message(call.id, as_text(output), failed=bool(failure), name=name)]
            messages[end:end] = late if alike else [reply_message("", [call]), *late]


def _exchange(span: Span) -> tuple[list[Message], list[Message]]:
    """What was sent, and the reply."""
    if span.get("gen_ai.input.messages", "gen_ai.output.messages") is None:
        return list(_open_inference(span, "llm.input_messages")), list(_open_inference(span, "llm.output_messages"))
    instructions = _parsed(span.get("gen_ai.system_instructions"))
    sent = [{"role": "system", "parts": instructions}] if instructions else []
    sent += _parsed(span.get("gen_ai.input.messages"))
    return list(_gen_ai(sent)), list(_gen_ai(_parsed(span.get("gen_ai.output.messages"))))


def _parsed(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value or ())
    with suppress(ValueError):
        return list(json.loads(value, strict=False))
    if value.startswith("[{"):
        raise TranscriptError("a span's messages are cut off; raise the exporter's limit on an attribute's length")
    return [{"type": "text", "content": value}]


def _gen_ai(messages: Iterable[Mapping[str, Any]]) -> Iterator[Message]:
    for message in messages:
        parts = defaultdict(list)
        for part in message["parts"]:
            parts[part["type"]].append(part)
        for part in parts["tool_call_response"]:
            yield result_message(
                part.get("id"), as_text(part.get("response", part.get("result"))), name=part.get("name")
            )
        text = "\n".join(part.get("content") or "" for part in parts["text"])
        if message["role"] == "assistant":
            yield reply_message(text, calls_of({"tool_calls": parts["tool_call"]}))
        elif text:
            yield {"role": message["role"], "content": text}


def _open_inference(span: Span, name: str) -> Iterator[Message]:
    for fields in _listed(span.attributes, name):
        parts = (part.get("message_content.text") for part in _listed(fields, "message.contents"))
        text, role = as_text(fields.get("message.content") or "\n".join(filter(None, parts))), fields["message.role"]
        if fields.get("message.tool_call_id") or role == "tool":
            yield result_message(fields.get("message.tool_call_id"), text, name=fields.get("message.name"))
        elif role in ("assistant", "model"):
            calls = [
                {key.rpartition(".")[2]: value for key, value in call.items()}
                for call in _listed(fields, "message.tool_calls")
            ]
            yield reply_message(text, calls_of({"tool_calls": calls}))
        else:
            yield {"role": role, "content": text}


def _listed(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    """OpenInference writes a list as `name.0.key`, `name.1.key` and so on."""
    items: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in fields.items():
        if key.startswith(f"{name}."):
            number, _, rest = key.removeprefix(f"{name}.").partition(".")
            items[int(number)][rest] = value
    return [items[number] for number in sorted(items)]
