"""One call of a wrapped function: it catches up with the history, and asks until a reply may leave."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any

from harness.adapters.wrap.dialects import ANTHROPIC, RESPONSES, Dialect, dialect_of, wants_json
from harness.adapters.wrap.history import Follower, Unseen
from harness.adapters.wrap.objects import Data, changed, event_like, plain, usage_of, with_usage_added
from harness.adapters.wrap.replay import replayed
from harness.adapters.wrap.requests import Request
from harness.adapters.wrap.step import Step, read
from harness.adapters.wrap.streams import gathered, scattered
from harness.core.driver import Guard, completion
from harness.guards import citations
from harness.transcripts.chat import Message

if TYPE_CHECKING:
    from harness.core.conversation import Harness

ASK_AGAIN = object()


@dataclass(frozen=True)
class _Reply:
    """A reply, and how it came: ours must reach the caller in the same form."""

    data: Data
    dialect: Dialect
    original: Any
    """The client's object, or the list of its events."""
    create: Callable[..., Any]

    @property
    def streamed(self) -> bool:
        return isinstance(self.original, list)

    def as_given(self, data: Data, spent: list[Data], awaited: bool) -> Any:
        if not self.streamed:
            is_same = data is self.data and not spent
            return self.original if is_same else changed(self.original, with_usage_added(data, spent))
        if data is self.data:
            events = [changed(it, with_usage_added(plain(it), spent)) if spent else it for it in self.original]
        else:
            events = [event_like(self.original[0], event) for event in scattered(with_usage_added(data, spent))]
        return replayed(events, awaited=awaited)


class Conversation:
    """What lasts from call to call. All the functions that one `Harness` wraps share it."""

    def __init__(self, h: Harness) -> None:
        self.guard = Guard(h)
        self.follower = Follower(self.guard)
        self.learns_model, self.learns_tools = h.policy.model is None, h.tools is None
        self.step = Step(self.guard)
        """Its drafts and notes outlast a provider's error."""
        self.owed: dict[str, list[Any]] = {}
        """By the id of a stored response, the items that a request which follows it must bring."""
        self.last: _Reply | None = None
        self.lock = Lock()
        """Work in another thread goes on after its call was cancelled, and the next call must wait for it."""


class Exchange:
    def __init__(self, conversation: Conversation, create: Callable[..., Any], request: Request) -> None:
        self._conversation, self._create, self._request = conversation, create, request
        self._guard, self._follower = conversation.guard, conversation.follower
        self._follows = request.options.get("previous_response_id") or ""
        self._items = request.items
        self._has_caught_up = False
        self.awaited = False

    def open(self, *, catch_up: bool = True) -> Any:
        """The reply to a turn that is halted, with no request made, once we know what replies look like."""
        conversation, request = self._conversation, self._request
        with conversation.lock:
            self._follower.lines.read(request.items)
            self._guard.harness.configure(
                model=request.model if conversation.learns_model else None,
                tools=request.tools if conversation.learns_tools else None,
            )
            if catch_up:
                self._catch_up()
            last = conversation.last
            if not (self._guard.halt and last and last.create == self._create and last.streamed == request.streams):
                return ASK_AGAIN
            data = conversation.step.stand_in(last.dialect, last.data)
            if usage_of(data):
                data["usage"] = _zeroed(data["usage"])
            if self._follows:
                data["id"] = self._follows
                conversation.owed[self._follows] = self._items
            return self._leave(last, data)

    def _catch_up(self) -> None:
        conversation, self._has_caught_up = self._conversation, True
        if self._follower.catch_up():
            conversation.step = Step(self._guard)
        conversation.step.structured, conversation.step.parse = wants_json(self._request.options), self._request.parse
        self._items = [*conversation.owed.get(self._follows, ()), *self._follower.completed(self._request.items)]

    def ask(self) -> Any:
        asides, last = self._conversation.step.asides, self._conversation.last
        # The caller joins the reply to the opening that it wrote for it, so a second draft must go on from there too.
        prefill = ANTHROPIC.prefill(self._items) if asides and last and last.dialect is ANTHROPIC else []
        return self._request.send([*self._items, *asides, *prefill], self._guard.harness.system_prompt)

    def is_stream(self, answer: object) -> bool:
        if isinstance(answer, Mapping) or hasattr(answer, "model_dump"):
            return False
        return hasattr(answer, "__next__") or hasattr(answer, "__aiter__") or self._request.streams

    def unparsed(self, error: ValueError) -> Any:
        """The reply behind an error of the client's `parse`, if only its citations kept it from being JSON."""
        last, faults = self._conversation.last, error.errors() if hasattr(error, "errors") else []
        text = next((fault["input"] for fault in faults if fault["type"] == "json_invalid"), "")
        if not (last and self._request.parse and citations.read(text).block):
            raise error
        return changed(last.original, {**last.dialect.reworded(last.data, text), "usage": _zeroed(usage_of(last.data))})

    def take(self, answer: Any) -> Any:
        """What the caller gets for this answer of the provider's, unless the model must be asked again."""
        conversation = self._conversation
        data = _data_of(answer)
        dialect = dialect_of(data)
        with conversation.lock:
            if not self._has_caught_up:
                self._catch_up()
            if data and data.get("error") and not (dialect and dialect.said(data)):
                # Some providers send an error as a reply. It holds no answer, and is the caller's to handle.
                return replayed(answer, awaited=self.awaited) if isinstance(answer, list) else answer
            if data is None or dialect is None:
                raise TypeError(
                    "A wrapped function must return one chat completion, Anthropic message or response, not "
                    f"{type(answer).__name__}. Wrap the client's `create`; to stream, call that with stream=True."
                )
            reply = conversation.last = _Reply(data, dialect, answer, self._create)
            self._guard.harness.configure(own_model=self._ask_aside_async if self.awaited else self._ask_aside)
            if (shown := conversation.step.take(data, self._request.lost.reason)) is None:
                return ASK_AGAIN
            if dialect is RESPONSES and data.get("id") and conversation.step.refused:
                # A stored response keeps the calls that we hide from the caller, and the provider wants their results.
                conversation.owed[data["id"]] = RESPONSES.results(data, conversation.step.refused)
            return self._leave(reply, shown)

    def _leave(self, reply: _Reply, shown: Data) -> Any:
        step, self._conversation.step = self._conversation.step, Step(self._guard)
        if self._guard.harness.watches_only:
            shown = reply.data
        calls, refused = ([], {}) if self._guard.halt else (step.calls, step.refused)
        unseen = Unseen(reply.dialect, step.asides, reply.data, refused)
        self._follower.returned(reply.dialect.said(shown), calls, unseen)
        return reply.as_given(shown, step.spent, self.awaited)

    def _ask_aside(self, messages: list[Message], tools: object) -> Any:
        answer = self._request.send_aside(messages[0]["content"], messages[-1]["content"])
        return answer if inspect.isawaitable(answer) else _completion(answer)

    async def _ask_aside_async(self, messages: list[Message], tools: object) -> Any:
        return _completion(await self._ask_aside(messages, tools))


def _completion(answer: object) -> object:
    dialect = dialect_of(data := _data_of(answer))
    return completion(read(dialect, data)) if dialect and data else answer


def _data_of(answer: Any) -> Data | None:
    """A stream manager or a raw response holds the whole client, which must not be walked."""
    if isinstance(answer, list):
        return gathered(plain(answer))
    has_parts = any(isinstance(getattr(answer, name, None), list) for name in ("content", "output"))
    return plain(answer) if isinstance(answer, Mapping) or hasattr(answer, "choices") or has_parts else None


def _zeroed(count: Any) -> Any:
    if isinstance(count, dict):
        return {name: _zeroed(item) for name, item in count.items()}
    return 0 if type(count) in (int, float) else count
