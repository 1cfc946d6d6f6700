"""Follows a history that the caller keeps, and may trim, summarise or send again.

Nothing is found by its position. A message is known by its text or its call id, and where those repeat, by counting
from the end, which trimming leaves alone.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.adapters.wrap.dialects import Answers, Dialect, is_models, with_note
from harness.adapters.wrap.objects import Data, plain
from harness.core.context import take_context
from harness.core.readings import warning_in
from harness.guards.receipts.receipt import ToolCall
from harness.guards.turn.answers import without_reasoning
from harness.transcripts.chat import Message, chat_messages, reply_message
from harness.transcripts.history import History, is_ours
from harness.transcripts.messages import TranscriptError, calls_of

if TYPE_CHECKING:
    from harness.core.conversation import Harness

Key: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Line:
    """One chat message of a history."""

    item: int
    """The position of the caller's item that holds it."""
    message: Message
    call: ToolCall | None = None
    """For a result, its call, unless that was trimmed away."""

    @property
    def role(self) -> str:
        return "note" if self.message["role"] == "user" and is_ours(self.text) else str(self.message["role"])

    @property
    def text(self) -> str:
        return str(self.message["content"])

    @property
    def key(self) -> Key:
        if self.role == "tool":
            return ("tool", self.message["tool_call_id"], self.call.name if self.call else "")
        if calls := calls_of(self.message):
            return ("call", calls[0].id, calls[0].name)
        return (self.role, self.text.strip())


@dataclass(frozen=True)
class Unseen:
    """What the model was told, or said, on the way to a reply, and the caller's history lacks."""

    dialect: Dialect
    asides: Sequence[Data] = ()
    """Drafts and our notes on them."""
    reply: Data = field(default_factory=dict)
    refused: Answers = field(default_factory=dict)


def read_lines(items: Iterable[object]) -> list[Line]:
    lines: list[Line] = []
    open_calls: list[ToolCall] = []
    for position, item in enumerate(items):
        try:
            messages = chat_messages(plain(item))
        except TranscriptError as error:
            raise TranscriptError(f"message {position + 1}: {error}") from None
        for message in messages:
            open_calls[:0] = calls_of(message)
            lines.append(Line(position, message, take_call(open_calls, message) if message["role"] == "tool" else None))
    return lines


def take_call(calls: list[ToolCall], result: Message) -> ToolCall | None:
    """Removes and returns the first call that the result answers."""
    wanted = result["tool_call_id"]
    for position, call in enumerate(calls):
        if call.id == wanted if wanted and call.id else result.get("name") in (None, call.name):
            return calls.pop(position)
    return None


class Follower:
    def __init__(self, snapshot: Data) -> None:
        self.pending = [ToolCall(id, "") for id in snapshot["turn"]["open_calls"] if not snapshot["ending"]]
        """The calls that the caller was given to run. Of those from before a snapshot, only the id is known."""
        self._known: set[Key] = set()
        self._warnings: defaultdict[str, list[str]] = defaultdict(list)
        self._unseen: defaultdict[Key, list[Unseen]] = defaultdict(list)
        for event in snapshot["events"]:
            if event["type"] == "result":
                self._know_result(event["id"], event["name"])
            elif event["type"] in ("user", "answer"):
                self._known.add(("user" if event["type"] == "user" else "assistant", event["text"].strip()))

    def catch_up(self, h: Harness, lines: Sequence[Line]) -> bool:
        """Tell the harness what is new in a request, once. True if that starts a turn."""
        awaited = self._awaited(lines)
        opening = self._opening(lines, awaited, ended=h.outcome is not None)
        start, end = (opening[0], opening[-1] + 1) if opening else (len(lines), len(lines))
        unknown = [n for n in range(start) if n not in awaited and lines[n].key not in self._known]
        last_known = max(set(range(start)) - set(unknown), default=-1)
        for line in lines:
            if line.role == "system":
                h.system_prompt(line.text)
        for n, call in sorted(awaited.items()):
            self._warnings[lines[n].message["tool_call_id"]].append(self.report(h, call, lines[n].message))
        # Text in front of what we know is a summary or an edit, and no evidence.
        _remember(h, [lines[n] for n in unknown if lines[n].role == "tool" or n > last_known])
        if opening:
            self.pending.clear()
            h.on_user("\n\n".join(lines[n].text for n in opening))
            _remember(h, lines[end:])
        take_context(h, [line.message for line in lines])
        for line in lines:
            self._known.add(line.key)
            if line.role == "tool":
                self._know_result(*line.key[1:])
        return bool(opening)

    def report(self, h: Harness, call: ToolCall, result: Message) -> str:
        """Hand a result to the harness. Returns the warning on it, if there is one."""
        self._know_result(call.id, call.name)
        return warning_in(h.after_tool(call, result["content"], result.get("is_error")))

    def returned(self, said: Sequence[Message], calls: Sequence[ToolCall], unseen: Unseen) -> None:
        """Note a reply that goes to the caller."""
        self.pending = list(calls)
        lines = [Line(0, message) for message in said if message["role"] == "assistant"]
        self._known.update(line.key for line in lines)
        with_calls = [line for line in lines if calls and calls[0] in calls_of(line.message)]
        self._unseen[(with_calls or lines)[-1].key].append(unseen)

    def completed(self, items: Sequence[Any], lines: Sequence[Line]) -> list[Any]:
        """The history as the model has seen it, so that warnings stay and a provider's prompt cache holds."""
        whole = list(items)
        results = [(line.message["tool_call_id"], line) for line in lines if line.role == "tool"]
        for line, warning in _from_the_end(results, self._warnings):
            if warning and warning not in line.text and not is_models(whole[line.item]):
                whole[line.item] = with_note(whole[line.item], line.message["tool_call_id"], warning)
        replies = [(line.key, line) for line in lines if line.role == "assistant"]
        for line, unseen in _from_the_end(replies, self._unseen):
            at = line.item
            if unseen.refused:
                unseen.dialect.put_back(whole, at, unseen.reply, unseen.refused)
            while unseen.asides and at and is_models(whole[at - 1]):
                at -= 1
            whole[at:at] = unseen.asides
        return whole

    def _awaited(self, lines: Sequence[Line]) -> dict[int, ToolCall]:
        """The results of pending calls, by position."""
        found: dict[int, ToolCall] = {}
        waiting = self.pending[::-1]
        for n in reversed(range(len(lines))):
            line = lines[n]
            if line.role != "tool" or not (call := take_call(list(waiting), line.message)):
                continue
            # Some providers number the calls of every reply from zero, so an old result can have the id.
            is_other = line.call and call.name and (line.call.name, line.call.args) != (call.name, call.args)
            if not (is_other and line.key in self._known):
                waiting.remove(call)
                found[n] = ToolCall(call.id, line.call.name, line.call.args) if line.call else call
        self.pending = waiting[::-1]
        return found

    def _opening(self, lines: Sequence[Line], awaited: dict[int, ToolCall], ended: bool) -> list[int]:
        """The positions of the user's messages that start a turn."""
        last = max((n for n, line in enumerate(lines) if line.role == "user"), default=None)
        if last is None:
            return []
        is_fresh = lines[last].key not in self._known
        is_answered = any(
            n in awaited or (line.role in ("assistant", "tool") and line.key in self._known)
            for n, line in enumerate(lines[last + 1 :], last + 1)
        )
        # Within a turn, a repeated text is a retry or a standing reminder, and one before our replies is a summary.
        # A picture that follows a result is part of that result.
        if ended:
            starts = is_fresh or not is_answered
        else:
            starts = is_fresh and not is_answered and bool(lines[last].text or not awaited)
        first = last
        while first and lines[first - 1].role == "user" and lines[first - 1].key not in self._known:
            first -= 1
        return list(range(first, last + 1)) if starts else []

    def _know_result(self, identifier: str, name: str) -> None:
        self._known |= {("tool", identifier, name), ("tool", identifier, "")}


def _from_the_end(lines: Sequence[tuple[Any, Line]], kept: dict[Any, list[Any]]) -> Iterator[tuple[Line, Any]]:
    """Each line, last first, with what was kept under its key for that occurrence."""
    counts: Counter[Any] = Counter()
    for key, line in reversed(lines):
        counts[key] += 1
        if counts[key] <= len(kept.get(key, ())):
            yield line, kept[key][-counts[key]]


def _remember(h: Harness, lines: Sequence[Line]) -> None:
    """Put on record what happened out of our sight. It goes through no hook, so it counts against no cap."""
    history = History(h.policy)
    history.record = h.record
    for line in lines:
        if line.call:
            history.add(reply_message("", [line.call]))
        history.add({**line.message, "tool_calls": None})
    if lines and lines[-1].role == "assistant":
        history.record.add_answer(without_reasoning(lines[-1].text))
