"""How each API spells a conversation: OpenAI's chat completions, Anthropic's messages and OpenAI's responses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

from harness.adapters.wrap.objects import Data, plain
from harness.guards.receipts.decoding import as_text
from harness.transcripts.chat import ItemReader, Message, chat_messages
from harness.transcripts.finish import Finish, chat_reason, finish_of, response_reason
from harness.transcripts.hosted import hosted_includes, is_hosted
from harness.transcripts.messages import call_id, fields_of, text_of

Prompter: TypeAlias = Callable[[str], str]
Answers: TypeAlias = Mapping[int, str]
"""Our words in place of results, by the position of the call among its reply's `calls`."""

_BLANK_SCREEN = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class Dialect(ABC):
    @abstractmethod
    def add_contract(self, options: Data, items: list[Any], prompter: Prompter) -> None:
        """Put the contract into our own copy of a request."""

    @abstractmethod
    def items(self, reply: Data) -> list[Data]:
        """The reply as it goes back to the provider in a history."""

    @abstractmethod
    def calls(self, reply: Data) -> list[Data]:
        """The calls that wait for a result, as the reply spells them."""

    @abstractmethod
    def finish_reason(self, reply: Data) -> str | None: ...

    @abstractmethod
    def results(self, reply: Data, answers: Answers) -> list[Data]: ...

    @abstractmethod
    def without(self, reply: Data, positions: Collection[int]) -> Data:
        """The reply less some of its calls."""

    @abstractmethod
    def put_back(self, items: list[Any], at: int, reply: Data, answers: Answers) -> None:
        """Undo `without` in a history where the rest of the reply stands at `at`, and answer those calls."""

    @abstractmethod
    def reworded(self, reply: Data, text: str, parsed: object = None) -> Data:
        """The reply in other words, which the client's `parse` would read as `parsed`. Reasoning and calls stay."""

    @abstractmethod
    def report(self, reply: Data, text: str, structured: bool = False) -> Data:
        """A last reply that keeps nothing of what the model said. In place of JSON, it is a refusal."""

    def refusal(self, reply: Data) -> str:
        """The words of a refusal, where the API keeps them apart from an answer's."""
        return ""

    def is_refused(self, reply: Data) -> bool:
        return finish_of(self.finish_reason(reply)) is Finish.REFUSED

    def said(self, reply: Data) -> list[Message]:
        read = ItemReader()
        return [message for item in self.items(reply) for message in read(item)]

    def draft(self, reply: Data, text: str) -> list[Data]:
        """A reply that is sent back. Calls in it were cut off, and a provider may refuse their broken arguments."""
        if not text.strip():
            return []
        items = self.items(reply)
        is_whole = finish_of(self.finish_reason(reply)) is Finish.FINISHED and not self.calls(reply)
        return items if is_whole and items[0]["content"] else [{"role": "assistant", "content": text}]


class Chat(Dialect):
    def add_contract(self, options: Data, items: list[Any], prompter: Prompter) -> None:
        if items and fields_of(items[0]).get("role") in ("system", "developer"):
            first = plain(items[0])
            items[0] = {**first, "content": _prompt(first.get("content"), prompter)}
        elif prompt := prompter(""):
            items.insert(0, {"role": "system", "content": prompt})

    def items(self, reply: Data) -> list[Data]:
        # Strict providers refuse null fields and an empty list of calls when these come back.
        message = {name: value for name, value in _message(reply).items() if value and name != "parsed"}
        return [{"role": "assistant", "content": message.pop("refusal", None), **message}]

    def calls(self, reply: Data) -> list[Data]:
        message = _message(reply)
        calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
        return [call for call in calls if not is_hosted(call)]

    def finish_reason(self, reply: Data) -> str | None:
        return chat_reason(reply["choices"][0])

    def refusal(self, reply: Data) -> str:
        return _message(reply).get("refusal") or ""

    def results(self, reply: Data, answers: Answers) -> list[Data]:
        calls = self.calls(reply)
        if not _message(reply).get("tool_calls"):
            return [{"role": "function", "name": calls[at]["name"], "content": text} for at, text in answers.items()]
        return [{"role": "tool", "tool_call_id": calls[at].get("id"), "content": text} for at, text in answers.items()]

    def without(self, reply: Data, positions: Collection[int]) -> Data:
        kept = _less(_message(reply).get("tool_calls") or (), self.calls(reply), positions)
        return {**reply, "choices": [{**reply["choices"][0], "message": {**_message(reply), "tool_calls": kept}}]}

    def put_back(self, items: list[Any], at: int, reply: Data, answers: Answers) -> None:
        items[at : at + 1] = [*self.items(reply), *self.results(reply, answers)]

    def reworded(self, reply: Data, text: str, parsed: object = None) -> Data:
        # Speech and token probabilities would spell the old words.
        message = {**_cleared(_message(reply), "audio"), "content": text or None, **_field("parsed", parsed)}
        return {**reply, "choices": [{**_cleared(reply["choices"][0], "logprobs"), "message": message}]}

    def report(self, reply: Data, text: str, structured: bool = False) -> Data:
        message = {**dict.fromkeys(_message(reply)), "role": "assistant", "content": None}
        message["refusal" if structured else "content"] = text
        reason = reply["choices"][0].get("finish_reason") if self.is_refused(reply) else None
        choice = {"index": 0, "message": message, "finish_reason": reason if reason == "content_filter" else "stop"}
        return {**reply, "choices": [choice]}


class Anthropic(Dialect):
    def prefill(self, items: Sequence[Any]) -> list[Any]:
        """The last message, if it is the opening of a reply that the model is to go on with."""
        said = [message for item in items[-1:] for message in chat_messages(item)]
        is_prefill = len(said) == 1 and said[0]["role"] == "assistant" and "tool_calls" not in said[0]
        return [items[-1]] if is_prefill else []

    def add_contract(self, options: Data, items: list[Any], prompter: Prompter) -> None:
        if prompt := _prompt(options.get("system"), prompter):
            options["system"] = prompt

    def items(self, reply: Data) -> list[Data]:
        blocks = [{name: item for name, item in block.items() if name != "parsed_output"} for block in reply["content"]]
        return [{"role": "assistant", "content": blocks}]

    def calls(self, reply: Data) -> list[Data]:
        return [block for block in reply["content"] if block["type"] == "tool_use"]

    def finish_reason(self, reply: Data) -> str | None:
        return reply.get("stop_reason")

    def results(self, reply: Data, answers: Answers) -> list[Data]:
        calls = self.calls(reply)
        blocks = [
            {"type": "tool_result", "tool_use_id": calls[at]["id"], "content": text, "is_error": True}
            for at, text in answers.items()
        ]
        return [{"role": "user", "content": blocks}]

    def without(self, reply: Data, positions: Collection[int]) -> Data:
        return {**reply, "content": _less(reply["content"], self.calls(reply), positions)}

    def put_back(self, items: list[Any], at: int, reply: Data, answers: Answers) -> None:
        (results,) = self.results(reply, answers)
        following = plain(items[at + 1 : at + 2])
        # All the results of one reply belong in the next message.
        if following and following[0]["role"] == "user" and isinstance(following[0]["content"], list):
            results["content"] += following[0]["content"]
            del items[at + 1]
        items[at : at + 1] = [*self.items(reply), results]

    def reworded(self, reply: Data, text: str, parsed: object = None) -> Data:
        # The API refuses an empty block when the reply comes back.
        block = [{"type": "text", "text": text, **_field("parsed_output", parsed)}] if text else []
        return {**reply, "content": _in_place_of("text", reply["content"], lambda last: block)}

    def report(self, reply: Data, text: str, structured: bool = False) -> Data:
        if structured:
            details = reply.get("stop_details") or {"type": "refusal", "explanation": text}
            return {**reply, "content": [], "stop_reason": "refusal", "stop_details": details}
        reason = "refusal" if self.is_refused(reply) else "end_turn"
        return {**reply, "content": [{"type": "text", "text": text}], "stop_reason": reason}


class Responses(Dialect):
    def add_contract(self, options: Data, items: list[Any], prompter: Prompter) -> None:
        if prompt := prompter(options.get("instructions") or ""):
            options["instructions"] = prompt
        kinds = [str(fields_of(tool).get("type")) for tool in options.get("tools") or ()]
        if wanted := hosted_includes(kinds):
            options["include"] = list(dict.fromkeys([*(options.get("include") or ()), *wanted]))

    def items(self, reply: Data) -> list[Data]:
        return list(reply["output"])

    def draft(self, reply: Data, text: str) -> list[Data]:
        # Items with ids refer to a stored response, and the request may say that none is kept.
        return [
            {"role": "assistant", "content": words, **_field("phase", item.get("phase"))}
            for item in reply["output"]
            if item["type"] == "message" and (words := text_of(item["content"])).strip()
        ]

    def calls(self, reply: Data) -> list[Data]:
        return [item for item in _unanswered(reply) if item["type"] not in ("tool_search_call", "program")]

    def finish_reason(self, reply: Data) -> str | None:
        if self.refusal(reply):
            return "refusal"
        reason, kinds = response_reason(reply), {item["type"] for item in reply["output"]}
        # The caller has something to send, or to ask for, that is no tool's result.
        waits = len(_unanswered(reply)) > len(self.calls(reply)) or "mcp_approval_request" in kinds
        goes_on = waits or ("compaction" in kinds and "message" not in kinds)
        return "pause_turn" if goes_on and finish_of(reason) is Finish.FINISHED else reason

    def refusal(self, reply: Data) -> str:
        parts = [part for item in reply["output"] if item["type"] == "message" for part in item["content"]]
        return "\n".join(part["refusal"] for part in parts if part.get("refusal"))

    def results(self, reply: Data, answers: Answers) -> list[Data]:
        calls = self.calls(reply)
        # A screenshot is the only result that a computer call can have.
        notes = [text for at, text in answers.items() if calls[at]["type"] == "computer_call"]
        outputs = [_output_item(calls[at], text) for at, text in answers.items()]
        return [*outputs, *({"role": "user", "content": text} for text in notes)]

    def without(self, reply: Data, positions: Collection[int]) -> Data:
        return {**reply, "output": _less(reply["output"], self.calls(reply), positions)}

    def put_back(self, items: list[Any], at: int, reply: Data, answers: Answers) -> None:
        calls = self.calls(reply)
        first_kept = min(set(range(len(calls))) - set(answers))
        after = at + 1
        while after < len(items) and is_models(items[after]):
            after += 1
        items[after:after] = [*(calls[n] for n in answers if n > first_kept), *self.results(reply, answers)]
        items[at:at] = calls[:first_kept]

    def reworded(self, reply: Data, text: str, parsed: object = None) -> Data:
        # Even an empty message stays, because the API pairs a reasoning item with the id of the item after it.
        content = [{**_output_text(text), **_field("parsed", parsed)}]
        return {**reply, "output": _in_place_of("message", reply["output"], lambda last: [last | {"content": content}])}

    def report(self, reply: Data, text: str, structured: bool = False) -> Data:
        head = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "status": "completed"}
        output = [{**head, "content": [{"type": "refusal", "refusal": text} if structured else _output_text(text)]}]
        if self.is_refused(reply):
            return {**reply, "output": output}
        return {**_cleared(reply, "error"), "output": output, "status": "completed", "incomplete_details": None}


CHAT, ANTHROPIC, RESPONSES = Chat(), Anthropic(), Responses()


def dialect_of(reply: object) -> Dialect | None:
    match reply:
        case {"choices": [{"message": dict()}]}:
            return CHAT
        case {"output": list()}:
            return RESPONSES
        case {"content": list()}:
            return ANTHROPIC
    return None


def wants_json(request: Mapping[str, Any]) -> bool:
    """Whether a request to any of the APIs asks for structured output."""
    holders = [request.get("text"), request.get("output_config")]
    forms = [request.get(name) for name in ("response_format", "text_format", "output_format")]
    forms += [holder.get("format") for holder in holders if isinstance(holder, Mapping)]
    return any(form and not (isinstance(form, Mapping) and form.get("type") == "text") for form in forms)


def is_models(item: object) -> bool:
    """Whether an item of a history came from the model."""
    fields = fields_of(item)
    return fields["role"] == "assistant" if fields.get("role") else not str(fields.get("type")).endswith("_output")


def with_note(item: object, identifier: str, note: str) -> Data:
    """An item of any dialect, with a note at the end of its result for this call."""
    fields: Data = plain(item)
    if fields.get("type") == "shell_call_output" and isinstance(fields["output"], list):
        return {**fields, "output": [*fields["output"], _shell_chunk(note, 0)]}
    if fields.get("type") == "computer_call_output":
        return fields
    if "output" in fields:
        return {**fields, "output": _noted(fields["output"], note, "input_text")}
    holder = fields
    if fields.get("role") == "user":
        holder = [block for block in fields["content"] if call_id(block.get("tool_use_id")) == identifier][-1]
    holder["content"] = _noted(holder.get("content"), note, "text")
    return fields


def _noted(content: object, note: str, kind: str) -> object:
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return [*content, {"type": kind, "text": note}]
    return f"{as_text(content)}\n\n{note}"


def _prompt(base: Any, prompter: Prompter) -> Any:
    if not base or isinstance(base, str):
        return prompter(base or "")
    # A block of its own leaves the caller's blocks, and their cache marks, as they are.
    blocks = list(base)
    text = text_of(blocks)
    added = prompter(text).removeprefix(text).lstrip()
    return [*blocks, {"type": "text", "text": added}] if added else blocks


def _message(reply: Data) -> Data:
    message: Data = reply["choices"][0]["message"]
    return message


def _less(parts: Sequence[Data], calls: Sequence[Data], positions: Collection[int]) -> list[Data]:
    return [part for part in parts if not any(part is calls[position] for position in positions)]


def _in_place_of(kind: str, parts: Sequence[Data], new: Callable[[Data], list[Data]]) -> list[Data]:
    """The parts with all of one kind gone, and what `new` makes of the last of them in its place."""
    last = max((n for n, part in enumerate(parts) if part["type"] == kind), default=None)
    if last is None:
        return list(parts)
    return [*(part for part in parts[:last] if part["type"] != kind), *new(parts[last]), *parts[last + 1 :]]


def _cleared(fields: Data, name: str) -> Data:
    return {**fields, name: None} if name in fields else fields


def _field(name: str, value: object) -> Data:
    return {} if value is None else {name: value}


def _unanswered(reply: Data) -> list[Data]:
    answered = {item.get("call_id") for item in reply["output"] if item["type"].endswith("_output")}
    return [item for item in reply["output"] if item.get("call_id") and item["call_id"] not in answered]


def _output_item(call: Data, text: str) -> Data:
    shapes: dict[str, Data] = {
        "shell_call": {"output": [_shell_chunk(text, 1)]},
        "local_shell_call": {"id": call["call_id"]},
        "apply_patch_call": {"status": "failed"},
        "computer_call": {"output": {"type": "computer_screenshot", "image_url": _BLANK_SCREEN}},
    }
    item = {"type": f"{call['type']}_output", "call_id": call["call_id"], "output": text}
    return item | _field("caller", call.get("caller")) | shapes.get(call["type"], {})


def _shell_chunk(text: str, exit_code: int) -> Data:
    return {"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": exit_code}}


def _output_text(text: str) -> Data:
    return {"type": "output_text", "text": text, "annotations": []}
