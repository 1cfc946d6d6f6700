"""`Harness.wrap`: guards a hand-written loop through the one function that it calls the model with.

A call picks up new results and user messages from its history, asks the model until a reply may leave, and returns
that reply in the client's own type.
"""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from threading import Lock
from typing import TYPE_CHECKING, Any

from harness.adapters.wrap.dialects import ANTHROPIC, RESPONSES, Answers, Dialect, dialect_of
from harness.adapters.wrap.history import Follower, Unseen, read_lines, take_call
from harness.adapters.wrap.objects import Data, changed, event_like, plain, usage_of, with_usage_added
from harness.adapters.wrap.requests import Request
from harness.adapters.wrap.streams import AsyncReplay, Replay, gathered, scattered
from harness.core.readings import is_halted
from harness.core.reports import NOT_RUN
from harness.decisions import Action, Decision
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.chat import Message
from harness.transcripts.messages import calls_of

if TYPE_CHECKING:
    from harness.core.conversation import Harness

_ASK_AGAIN = object()
_FIRST_USE = Lock()


def wrap(h: Harness, create: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(create):
        raise TypeError(
            f"wrap takes the function that calls the model, not {type(create).__name__}: "
            "write h.wrap(client.chat.completions.create) or h.wrap(client.messages.create)"
        )
    if getattr(create, "_is_guarded", None) is True:
        raise TypeError("This function is guarded already. Wrap the client's own function.")

    def guarded(*args: Any, **keywords: Any) -> Any:
        request, conversation = Request(create, args, keywords), _conversation_of(h)
        with conversation.alone():
            exchange = _Exchange(h, conversation, create, request)
            result = exchange.standing_halt()
            while result is _ASK_AGAIN:
                answer = exchange.ask()
                # The async clients' methods are plain functions that return a coroutine.
                if inspect.isawaitable(answer):
                    return exchange.go_on(answer)
                result = exchange.take(list(answer) if exchange.is_stream(answer) else answer, awaited=False)
            return result

    async def guarded_async(*args: Any, **keywords: Any) -> Any:
        return await guarded(*args, **keywords)

    wrapper = wraps(create, updated=())(guarded_async if inspect.iscoroutinefunction(create) else guarded)
    vars(wrapper)["_is_guarded"] = True
    return wrapper


@dataclass(frozen=True)
class _Reply:
    """A reply, and how it came: ours must reach the caller in the same form."""

    data: Data
    dialect: Dialect
    original: Any
    """The client's object, or the list of its events."""
    create: Callable[..., Any]
    streamed: bool
    awaited: bool

    def as_given(self, data: Data, spent: list[Data]) -> Any:
        if not self.streamed:
            return changed(self.original, with_usage_added(data, spent))
        if data is self.data:
            events = [changed(it, with_usage_added(plain(it), spent)) if spent else it for it in self.original]
        else:
            events = [event_like(self.original[0], event) for event in scattered(with_usage_added(data, spent))]
        return AsyncReplay(events) if self.awaited else Replay(events)


class _Conversation:
    """What lasts from call to call. All the functions that one `Harness` wraps share it."""

    def __init__(self, h: Harness) -> None:
        snapshot = h.snapshot()
        self.follower = Follower(snapshot)
        self.learns_model = snapshot["model"] is None
        self.learns_tools = snapshot["tools"] is None
        self.asides: list[Data] = []
        """Drafts and notes since the last reply that left. They outlast a provider's error."""
        self.spent: list[Data] = []
        self.owed: dict[str, list[Any]] = {}
        """By the id of a stored response, the items that a request which follows it must bring."""
        self.last: _Reply | None = None
        self._busy = Lock()

    @contextmanager
    def alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("One Harness guards one conversation, and it is in a call already. Make one for each.")
        try:
            yield
        finally:
            self._busy.release()


def _conversation_of(h: Harness) -> _Conversation:
    with _FIRST_USE:
        conversation: _Conversation = vars(h).get("_wrapped") or _Conversation(h)
        vars(h)["_wrapped"] = conversation
    return conversation


class _Exchange:
    """One call of the caller's, which may take several requests."""

    def __init__(self, h: Harness, conversation: _Conversation, create: Callable[..., Any], request: Request) -> None:
        self._h, self._conversation, self._create, self._request = h, conversation, create, request
        self._follower = conversation.follower
        lines = read_lines(request.items)
        h.configure(
            model=request.model if conversation.learns_model else None,
            tools=request.tools if conversation.learns_tools else None,
        )
        if self._follower.catch_up(h, lines):
            conversation.asides, conversation.spent = [], []
        self._follows = request.options.get("previous_response_id") or ""
        self._items = [*conversation.owed.get(self._follows, ()), *self._follower.completed(request.items, lines)]

    def standing_halt(self) -> Any:
        """The report of a halt, with no request made, once we know what this function's replies look like."""
        last = self._conversation.last
        is_alike = last and last.create == self._create and last.streamed == self._request.streams
        if not last or not is_alike or not is_halted(self._h):
            return _ASK_AGAIN
        # A halt that stands is repeated, and the reason is not used.
        data = last.dialect.report(last.data, self._h.halt("").text)
        if usage_of(data):
            data["usage"] = _zeroed(data["usage"])
        if self._follows:
            data["id"] = self._follows
            self._conversation.owed[self._follows] = self._items
        result = self._leave(last, data)
        return _ready(result) if last.awaited else result

    def ask(self) -> Any:
        asides, last = self._conversation.asides, self._conversation.last
        # The caller joins the reply to the opening that it wrote for it, so a second draft must go on from there too.
        prefill = ANTHROPIC.prefill(self._items) if asides and last and last.dialect is ANTHROPIC else []
        return self._request.send([*self._items, *asides, *prefill], self._h.system_prompt)

    def is_stream(self, answer: object) -> bool:
        if isinstance(answer, Mapping) or hasattr(answer, "model_dump"):
            return False
        return hasattr(answer, "__next__") or hasattr(answer, "__aiter__") or self._request.streams

    async def go_on(self, first: Awaitable[Any]) -> Any:
        with self._conversation.alone():
            result = await self._take_awaited(first)
            while result is _ASK_AGAIN:
                result = await self._take_awaited(self.ask())
            return result

    async def _take_awaited(self, coming: Awaitable[Any]) -> Any:
        answer = await coming
        return self.take([event async for event in answer] if self.is_stream(answer) else answer, awaited=True)

    def take(self, answer: Any, *, awaited: bool) -> Any:
        """What the caller gets for this answer of the provider's, unless the model must be asked again."""
        streamed = isinstance(answer, list)
        data = gathered(plain(answer)) if streamed else plain(answer) if _is_data(answer) else None
        dialect = dialect_of(data)
        if data and data.get("error") and not (dialect and dialect.said(data)):
            # Some providers send an error as a reply. It holds no answer, and is the caller's to handle.
            return answer if not streamed else AsyncReplay(answer) if awaited else Replay(answer)
        if data is None or dialect is None:
            raise TypeError(
                "A wrapped function must return one chat completion, Anthropic message or response, not "
                f"{type(answer).__name__}. Wrap the client's `create`; to stream, call that with stream=True."
            )
        reply = self._conversation.last = _Reply(data, dialect, answer, self._create, streamed, awaited)
        return self._decide(reply)

    def _decide(self, reply: _Reply) -> Any:
        dialect, data = reply.dialect, reply.data
        said = dialect.said(data)
        text = "\n".join(it["content"] for it in said if it["role"] == "assistant" and it["content"])
        calls = self._open_calls(said)
        decision = self._h.on_reply(text, calls, finish_reason=dialect.finish_reason(data), usage=usage_of(data))
        if decision.action is Action.ALLOW:
            return self._admit(reply, calls)
        if decision.action is Action.HALT:
            return self._halt(reply, decision)
        if decision.action is Action.FINISH:
            return self._leave(reply, data if text.endswith(decision.text) else dialect.reworded(data, decision.text))
        return self._set_aside(reply, [*dialect.draft(data, text), {"role": "user", "content": decision.text}])

    def _open_calls(self, said: list[Message]) -> list[ToolCall]:
        """The reply's calls that have no result yet. Those that the provider ran itself go on record."""
        calls: list[ToolCall] = []
        for message in said:
            calls += calls_of(message)
            if message["role"] != "tool":
                continue
            if call := take_call(calls, message) or take_call(self._follower.pending, message):
                self._follower.report(self._h, call, message)
        return calls

    def _admit(self, reply: _Reply, calls: list[ToolCall]) -> Any:
        dialect, data = reply.dialect, reply.data
        # A paused reply also holds calls that the provider goes on with, and which we cannot refuse.
        ids = [str(call.get("call_id") or call.get("id") or "") for call in dialect.calls(data)]
        ours = [call for call in calls if call.id in ids]
        refused = {}
        for position, call in enumerate(ours):
            decision = self._h.before_tool(call)
            if decision.action is Action.HALT:
                return self._halt(reply, decision)
            if decision.action is Action.REFUSE:
                refused[position] = decision.text
        if not refused:
            return self._leave(reply, data, calls)
        if len(refused) == len(ours):
            return self._set_aside(reply, [*dialect.items(data), *dialect.results(data, refused)])
        self._owe(reply, refused)
        kept = [call for call in calls if not any(call is ours[position] for position in refused)]
        return self._leave(reply, dialect.without(data, refused), kept, refused)

    def _halt(self, reply: _Reply, decision: Decision) -> Any:
        self._owe(reply, dict.fromkeys(range(len(reply.dialect.calls(reply.data))), NOT_RUN))
        return self._leave(reply, reply.dialect.report(reply.data, decision.text))

    def _owe(self, reply: _Reply, answers: Answers) -> None:
        """A stored response keeps the calls that we hide from the caller, and the provider wants their results."""
        if reply.dialect is RESPONSES and reply.data.get("id"):
            self._conversation.owed[reply.data["id"]] = RESPONSES.results(reply.data, answers)

    def _set_aside(self, reply: _Reply, items: list[Data]) -> object:
        self._conversation.asides += items
        self._conversation.spent.append(usage_of(reply.data))
        return _ASK_AGAIN

    def _leave(
        self, reply: _Reply, data: Data, calls: list[ToolCall] | None = None, refused: Answers | None = None
    ) -> Any:
        conversation = self._conversation
        unseen = Unseen(reply.dialect, conversation.asides, reply.data if refused else {}, refused or {})
        self._follower.returned(reply.dialect.said(data), calls or (), unseen)
        spent, conversation.asides, conversation.spent = conversation.spent, [], []
        return reply.as_given(data, spent)


def _is_data(answer: object) -> bool:
    """A stream manager or a raw response holds the whole client, which must not be walked."""
    return (
        isinstance(answer, Mapping)
        or hasattr(answer, "choices")
        or any(isinstance(getattr(answer, name, None), list) for name in ("content", "output"))
    )


def _zeroed(count: Any) -> Any:
    if isinstance(count, dict):
        return {name: _zeroed(item) for name, item in count.items()}
    return 0 if type(count) in (int, float) else count


async def _ready(result: object) -> object:
    return result
