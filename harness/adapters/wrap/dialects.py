"""How each API spells a conversation: OpenAI's chat completions, Anthropic's messages and OpenAI's responses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

from harness.adapters.wrap.objects import Data, plain
from harness.guards.receipts.decoding import as_text
from harness.transcripts.chat import Message, chat_messages
from harness.transcripts.messages import call_id, fields_of, text_of

Prompter: TypeAlias = Callable[[str], str]
Answers: TypeAlias = Mapping[int, str]
"""Our words in place of results, by the position of the call among its reply's `calls`."""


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
    def reworded(self, reply: Data, text: str) -> Data:
        """The answer in other words; its reasoning stays."""

    @abstractmethod
    def report(self, reply: Data, text: str) -> Data:
        """A last reply that keeps nothing of what the model said."""

    def said(self, reply: Data) -> list[Message]:
        return [message for item in self.items(reply) for message in chat_messages(item)]

    def draft(self, reply: Data, text: str) -> list[Data]:
        """A reply that is sent back. Calls in it were cut off, and a provider may refuse their broken arguments."""
        if not text.strip():
            return []
        return [{"role": "assistant", "content": text}] if self.calls(reply) else self.items(reply)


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
        return message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])

    def finish_reason(self, reply: Data) -> str | None:
        return reply["choices"][0].get("finish_reason") or None

    def results(self, reply: Data, answers: Answers) -> list[Data]:
        calls = self.calls(reply)
        if not _message(reply).get("tool_calls"):
            return [{"role": "function", "name": calls[at]["name"], "content": text} for at, text in answers.items()]
        return [{"role": "tool", "tool_call_id": calls[at].get("id"), "content": text} for at, text in answers.items()]

    def without(self, reply: Data, positions: Collection[int]) -> Data:
        kept = [call for position, call in enumerate(self.calls(reply)) if position not in positions]
        return {**reply, "choices": [{**reply["choices"][0], "message": {**_message(reply), "tool_calls": kept}}]}

    def put_back(self, items: list[Any], at: int, reply: Data, answers: Answers) -> None:
        items[at : at + 1] = [*self.items(reply), *self.results(reply, answers)]

    def reworded(self, reply: Data, text: str) -> Data:
        return {**reply, "choices": [{**reply["choices"][0], "message": {**_message(reply), "content": text}}]}

    def report(self, reply: Data, text: str) -> Data:
        message = {**dict.fromkeys(_message(reply)), "role": "assistant", "content": text}
        return {**reply, "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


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

    def reworded(self, reply: Data, text: str) -> Data:
        kept = [block for block in reply["content"] if block["type"] != "text"]
        return {**reply, "content": [*kept, {"type": "text", "text": text}]}

    def report(self, reply: Data, text: str) -> Data:
        return {**reply, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}


class Responses(Dialect):
    def add_contract(self, options: Data, items: list[Any], prompter: Prompter) -> None:
        if prompt := prompter(options.get("instructions") or ""):
            options["instructions"] = prompt

    def items(self, reply: Data) -> list[Data]:
        return list(reply["output"])

    def said(self, reply: Data) -> list[Message]:
        # A request for approval is no empty reply: it is a call that the provider runs later.
        waiting = {"mcp_approval_request": "function_call"}
        return super().said({"output": [{**it, "type": waiting.get(it["type"], it["type"])} for it in reply["output"]]})

    def draft(self, reply: Data, text: str) -> list[Data]:
        # Items with ids refer to a stored response, and the request may say that none is kept.
        return [{"role": "assistant", "content": text}] if text.strip() else []

    def calls(self, reply: Data) -> list[Data]:
        answered = {item.get("call_id") for item in reply["output"] if item["type"].endswith("_output")}
        return [item for item in reply["output"] if item.get("call_id") and item["call_id"] not in answered]

    def finish_reason(self, reply: Data) -> str | None:
        return (reply.get("incomplete_details") or {}).get("reason")

    def results(self, reply: Data, answers: Answers) -> list[Data]:
        calls = self.calls(reply)
        return [
            {"type": f"{calls[at]['type']}_output", "call_id": calls[at]["call_id"], "output": text}
            for at, text in answers.items()
        ]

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

    def reworded(self, reply: Data, text: str) -> Data:
        last = [item for item in reply["output"] if item["type"] == "message"][-1]
        kept = [item for item in reply["output"] if item["type"] != "message"]
        return {**reply, "output": [*kept, {**last, "content": _output_text(text)}]}

    def report(self, reply: Data, text: str) -> Data:
        head = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "status": "completed"}
        output = [{**head, "content": _output_text(text)}]
        return {**reply, "output": output, "status": "completed", "incomplete_details": None}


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


def is_models(item: object) -> bool:
    """Whether an item of a history came from the model."""
    fields = fields_of(item)
    return fields["role"] == "assistant" if fields.get("role") else not str(fields.get("type")).endswith("_output")


def with_note(item: object, identifier: str, note: str) -> Data:
    """An item of any dialect, with a note at the end of its result for this call."""
    fields: Data = plain(item)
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


def _output_text(text: str) -> list[Data]:
    return [{"type": "output_text", "text": text, "annotations": []}]
