"""Follows a history that the caller keeps, and may trim, summarise or send again.

Nothing is found by its position. A message is known by its text or its call id, and where those repeat, by counting
from the end, which trimming leaves alone. Only the part that differs from the last request is read, so a step costs
the same however long the history is.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from harness.adapters.wrap.dialects import Answers, Dialect, is_models, with_note
from harness.adapters.wrap.objects import Data, plain
from harness.core.driver import Guard
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.chat import ItemReader, Message, reply_message
from harness.transcripts.history import is_ours
from harness.transcripts.messages import TranscriptError, calls_of, take_call

Key: TypeAlias = tuple[str, ...]
T = TypeVar("T")


class Line:
    """One chat message of a history, from the caller's item at position `item`."""

    def __init__(self, item: int, message: Message, call: ToolCall | None = None) -> None:
        self.item, self.message, self.calls = item, message, calls_of(message)
        self.call = call
        """For a result, its call, unless that was trimmed away."""
        self.text: str = message["content"]
        self.role: str = "note" if message["role"] == "user" and is_ours(self.text) else message["role"]
        self.key: Key = (self.role, self.text.strip())
        if self.role == "tool":
            self.key = ("tool", message["tool_call_id"], call.name if call else "")
        elif self.calls:
            self.key = ("call", self.calls[0].id, self.calls[0].name)


@dataclass(frozen=True)
class Unseen:
    """What the model was told, or said, on the way to a reply, and the caller's history lacks."""

    dialect: Dialect
    asides: Sequence[Data] = ()
    """Drafts and our notes on them."""
    reply: Data = field(default_factory=dict)
    refused: Answers = field(default_factory=dict)


class Lines:
    """The last request's history."""

    def __init__(self) -> None:
        self.all: list[Line] = []
        self.prompts: list[int] = []
        """The positions of the user's and the system's lines."""
        self.alike: defaultdict[Key, list[Line]] = defaultdict(list)
        self.settled = 0
        """How many lines the harness has taken."""
        self._items: list[Any] = []
        self._copies: dict[int, Any] = {}
        """Of the items that callers edit in place: the prompts, and the last one."""

    def read(self, items: list[Any]) -> None:
        same = self._shared(items)
        self._cut(same)
        read = ItemReader()
        for position in range(same, len(items)):
            try:
                messages = read(fields := plain(items[position]))
            except TranscriptError as error:
                raise TranscriptError(f"message {position + 1}: {error}") from None
            for message in messages:
                line = Line(position, message, self._call_of(message) if message["role"] == "tool" else None)
                if line.role in ("user", "system"):
                    self.prompts.append(len(self.all))
                self.all.append(line)
                self.alike[line.key[:2]].append(line)
            self._items.append(items[position])
            if position == len(items) - 1 or self._is_prompt(position):
                self._copies[position] = fields

    def _shared(self, items: list[Any]) -> int:
        """How many items at the start are as they were. Lists compare identical objects at almost no cost."""
        same = min(len(items), len(self._items))
        if items[:same] != self._items[:same]:
            same = next(n for n in range(same) if items[n] is not self._items[n] and items[n] != self._items[n])
        edited = (n for n, copy in self._copies.items() if n < same and items[n] != copy and plain(items[n]) != copy)
        same = next(edited, same)
        if not self._is_prompt(last := len(self._items) - 1):
            self._copies.pop(last, None)
        return same

    def _is_prompt(self, last_item: int) -> bool:
        return bool(self.prompts) and self.all[self.prompts[-1]].item == last_item

    def _cut(self, items: int) -> None:
        while self.all and self.all[-1].item >= items:
            key = self.all.pop().key[:2]
            self.alike[key].pop()
            if not self.alike[key]:
                del self.alike[key]
        while self.prompts and self.prompts[-1] >= len(self.all):
            self.prompts.pop()
        while self._copies and next(reversed(self._copies)) >= items:
            self._copies.popitem()
        del self._items[items:]
        self.settled = min(self.settled, len(self.all))

    def _call_of(self, result: Message) -> ToolCall | None:
        """Newest first, because some providers number the calls of every reply from zero."""
        answered = set()
        for line in reversed(self.all):
            answered.add(id(line.call))
            if call := take_call([call for call in line.calls if id(call) not in answered], result):
                return call
        return None


class _Additions(Generic[T]):
    """What we add to the lines of a history, each tied to one occurrence of its key."""

    def __init__(self) -> None:
        self._counts: Counter[Key] = Counter()
        self._kept: list[tuple[Key, int, T]] = []

    def note(self, line: Line, addition: T | None) -> None:
        key = line.key[:2]
        if addition:
            self._kept.append((key, self._counts[key], addition))
        self._counts[key] += 1

    def placed(self, lines: Lines) -> Iterator[tuple[Line, T]]:
        """The last one first."""
        for key, occurrence, addition in reversed(self._kept):
            if (back := self._counts[key] - occurrence) <= len(alike := lines.alike.get(key, [])):
                yield alike[-back], addition


class Follower:
    def __init__(self, guard: Guard) -> None:
        h, self._guard = guard.harness, guard
        self.lines = Lines()
        self.pending = [ToolCall(id, "") for id in h.open_calls if not h.ending]
        """The calls that the caller was given to run. Of those from before a snapshot, only the id is known."""
        self._known: set[Key] = {("user", text.strip()) for text in h.record.user_texts}
        self._known |= {("assistant", text.strip()) for text in h.record.answers}
        self._warnings: _Additions[str] = _Additions()
        self._unseen: _Additions[Unseen] = _Additions()
        for receipt in h.receipts:
            self._know(("tool", receipt.call.id, receipt.call.name))

    def catch_up(self) -> bool:
        """Tell the harness what is new in the lines, once. True if that starts a turn."""
        guard, lines, first = self._guard, self.lines.all, self.lines.settled
        awaited = self._awaited()
        opening = self._opening(awaited, ended=guard.harness.outcome is not None)
        start, end = (opening[0], opening[-1] + 1) if opening else (len(lines), len(lines))
        unknown = [n for n in range(first, start) if n not in awaited and lines[n].key not in self._known]
        last_known = max(set(range(first, start)) - set(unknown), default=-1)
        prompts = [line for line in lines[first:] if line.role in ("user", "system") and line.key not in self._known]
        guard.remember([line.message for line in prompts if line.role == "system"])
        for n, call in sorted(awaited.items()):
            self._know(("tool", call.id, call.name))
            self._warnings.note(lines[n], guard.take_result(call, lines[n].text, "is_error" in lines[n].message))
        # Text in front of what we know is a summary or an edit, and no evidence.
        guard.remember(_paired([lines[n] for n in unknown if lines[n].role == "tool" or n > last_known]))
        if opening:
            self.pending.clear()
            guard.take_user(lines[n].text for n in opening)
            guard.remember(_paired(lines[end:]))
        if prompts:
            guard.take_context([line.message for line in lines])
        for line in lines[first:]:
            self._know(line.key)
        self.lines.settled = len(lines)
        return bool(opening)

    def returned(self, said: Sequence[Message], calls: Sequence[ToolCall], unseen: Unseen) -> None:
        """Note a reply that goes to the caller. The results in it are on record already."""
        self.pending = list(calls)
        names = {call.id: call.name for message in said for call in calls_of(message)}
        lines = [Line(0, it, ToolCall("", names.get(it.get("tool_call_id", ""), ""))) for it in said]
        for line in lines:
            self._know(line.key)
        if replies := [line for line in lines if line.role == "assistant"]:
            with_calls = [line for line in replies if calls and calls[0] in line.calls]
            self._unseen.note((with_calls or replies)[-1], unseen if unseen.asides or unseen.refused else None)

    def completed(self, items: Sequence[Any]) -> list[Any]:
        """The history as the model has seen it, so that warnings stay and a provider's prompt cache holds."""
        whole = list(items)
        for line, warning in self._warnings.placed(self.lines):
            if warning not in line.text and not is_models(whole[line.item]):
                whole[line.item] = with_note(whole[line.item], line.message["tool_call_id"], warning)
        for line, unseen in sorted(self._unseen.placed(self.lines), key=lambda pair: -pair[0].item):
            at = line.item
            if unseen.refused:
                unseen.dialect.put_back(whole, at, unseen.reply, unseen.refused)
            while unseen.asides and at and is_models(whole[at - 1]):
                at -= 1
            whole[at:at] = unseen.asides
        return whole

    def _awaited(self) -> dict[int, ToolCall]:
        """The results of pending calls, by position."""
        found: dict[int, ToolCall] = {}
        waiting = self.pending[::-1]
        for n in reversed(range(len(self.lines.all))):
            if not waiting:
                break
            line = self.lines.all[n]
            if line.role != "tool" or not (call := take_call(list(waiting), line.message)):
                continue
            # Some providers number the calls of every reply from zero, so an old result can have the id.
            is_other = line.call and call.name and (line.call.name, line.call.args) != (call.name, call.args)
            if not (is_other and line.key in self._known):
                waiting.remove(call)
                found[n] = ToolCall(call.id, line.call.name, line.call.args) if line.call else call
        self.pending = waiting[::-1]
        return found

    def _opening(self, awaited: dict[int, ToolCall], ended: bool) -> list[int]:
        """The positions of the user's messages that start a turn."""
        lines = self.lines.all
        last = next((n for n in reversed(self.lines.prompts) if lines[n].role == "user"), None)
        if last is None:
            return []
        is_fresh = lines[last].key not in self._known
        is_answered = any(
            n in awaited or (lines[n].role in ("assistant", "tool") and lines[n].key in self._known)
            for n in range(last + 1, len(lines))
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

    def _know(self, key: Key) -> None:
        self._known |= {key, (*key[:2], "")} if key[0] == "tool" else {key}


def _paired(lines: Sequence[Line]) -> list[Message]:
    """As messages, with each result right behind its call."""
    messages = []
    for line in lines:
        messages += [reply_message("", [line.call])] if line.call else []
        messages.append({**line.message, "tool_calls": None})
    return messages
