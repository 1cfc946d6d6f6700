"""A tool call and its result, read once. Each part of the reading is worked out when it is first needed."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeVar, TypeVarTuple, cast

from harness.guards.receipts import steps
from harness.guards.receipts.decoding import MAX_DEPTH, Decoded, as_text, decode
from harness.guards.receipts.result import CallResult, read_result
from harness.guards.receipts.shell import Script, Step, read_script
from harness.guards.vocabulary import operations, outcome_signs, tool_names
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem
from harness.policies.model import Trait

_OPENING = 2000
"""How much of a command is searched for a mark that comes early."""
_SHORT = 300
"""The length of a one-line message."""
_SUMMARY_DETAIL = 119
_PATCHED_FILE = regex(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.MULTILINE)
_SQL_CHANGE = regex(
    r"(?is)\s*(?:with \w+ as .{0,2000}?\) *)?(insert(?= into)|delete(?= from)|update(?= \S+ set)"
    r"|(?:alter|drop|create|truncate)(?= (?:table|index|view)))"
)
_SPOKEN = regex(r"\s*[A-Z][a-z]*[,!]? [A-Za-z]+[ ,.]")
_READ_NOUNS = operations.READ_VERBS - {stem("output")}

_Reading = TypeVar("_Reading")
_Extra = TypeVarTuple("_Extra")


class Origin(StrEnum):
    TOOL = "tool"
    RETOLD = "retold"
    """A sub-agent's summary: an agent's own words, like a note."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    args: Mapping[str, Any] = field(default_factory=dict)


def leaves(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Every scalar in nested arguments, with the nearest key."""
    if isinstance(value, Mapping | list | tuple):
        if depth < MAX_DEPTH:
            for inner_key, inner in value.items() if isinstance(value, Mapping) else ((key, item) for item in value):
                yield from leaves(inner, str(inner_key), depth + 1)
    elif value is not None:
        yield key, value


@dataclass(eq=False, repr=False)
class Receipt:
    call: ToolCall
    raw: str
    """The result as the tool gave it, without our own notes."""
    index: int = 0
    turn: int = 0
    traits: frozenset[Trait] = frozenset()
    reported_failed: bool | None = None
    origin: Origin = Origin.TOOL
    shown: str | None = None
    """What the model got in place of the result, if it did not get the result itself."""
    _readings: dict[object, object] = field(default_factory=dict, init=False)

    def reading(self, read: Callable[[Receipt, *_Extra], _Reading], *extra: *_Extra) -> _Reading:
        """`read(self, *extra)`, worked out once, so that a later answer does not pay again. `read` alone is the key."""
        if read not in self._readings:
            self._readings[read] = read(self, *extra)
        return cast("_Reading", self._readings[read])

    def __repr__(self) -> str:
        return f"<Receipt {self.call.id} {self.summary}>"

    @cached_property
    def decoded(self) -> Decoded:
        return decode(self.raw)

    @property
    def text(self) -> str:
        return self.decoded.text

    @cached_property
    def args(self) -> Mapping[str, Any]:
        return self.call.args if isinstance(self.call.args, Mapping) else {}

    @cached_property
    def args_text(self) -> str:
        return "\n".join(as_text(value) for _, value in leaves(self.args))

    @cached_property
    def command(self) -> str | None:
        for key in operations.COMMAND_KEYS:
            value = self.args.get(key)
            if not value:
                continue
            line = shlex.join(map(str, value)) if isinstance(value, list) else str(value)
            # File editors have a `command` argument too, beside the path they work on.
            if tool_names.is_runner(self.call.name) or ("path" not in self.args and self._is_command_line(line)):
                return line
        if tool_names.is_shell(self.call.name):
            return next((value for value in self.args.values() if isinstance(value, str)), None)
        return None

    @cached_property
    def script(self) -> Script:
        return read_script(self.command) if self.command else Script()

    @cached_property
    def work(self) -> tuple[Step, ...]:
        """The steps that do more than look or print."""
        idle = operations.READ_PROGRAMS | operations.ECHO_PROGRAMS
        return tuple(step for step in self.script.steps if step.program not in idle or steps.writes_files(step))

    @cached_property
    def result(self) -> CallResult:
        return read_result(self)

    @cached_property
    def dry_run(self) -> bool:
        """It asks for a dry run, however that went."""
        if self.command:
            return bool(outcome_signs.DRY_RUN.search(self.command, 0, _OPENING))
        return any("dry" in key.lower() and str(value).lower() in ("true", "1") for key, value in leaves(self.args))

    @cached_property
    def verbs(self) -> tuple[str, ...]:
        """The stems that say what the call does, in order: of the tool's name, or of the commands that it ran."""
        if self.command:
            names = [name for step in self.work for name in steps.names(step)]
        else:
            names = [value for key in operations.VERB_KEYS if isinstance(value := self.args.get(key), str)]
            names += [
                found[1]
                for value in self.args.values()
                if isinstance(value, str) and (found := _SQL_CHANGE.match(value))
            ]
            tool, mode = self.call.name.rpartition("__")[2], str(self.args.get("command", ""))[:20]
            # An editor that is told to `view` only looks, whatever its name says.
            names += [mode, tool] if mode.isalpha() else [tool, mode]
        return tuple(steps.name_stems(names))

    @cached_property
    def is_note(self) -> bool:
        """The tool only hands the agent's own words back."""
        return self.origin is Origin.RETOLD or (not self.traits and tool_names.is_note(self.call.name, self.args))

    @cached_property
    def changes(self) -> bool:
        if self.traits & {"changes", "observes"}:
            return "changes" in self.traits
        if self.command:
            return bool(self.script.redirects) or any(map(steps.changes, self.script.steps))
        return not self.is_note and not self.reads and not operations.ALL_CHANGE_VERBS.isdisjoint(self.verbs)

    @cached_property
    def observes(self) -> bool:
        """It is known to change nothing."""
        if self.command:
            return not self.changes and all(map(steps.reads, self.work))
        return not self.changes and (self.reads or self.is_note or "observes" in self.traits)

    @cached_property
    def waits(self) -> bool:
        if self.command:
            return any(step.program in ("sleep", "wait") or "--wait" in step.args for step in self.script.steps)
        return "polls" in self.traits or tool_names.waits(self.verbs)

    @cached_property
    def edited(self) -> tuple[str, ...]:
        if not self.changes:
            return ()
        if self.command:
            in_place = [step.args[-1] for step in self.script.steps if step.args and steps.edits_in_place(step)]
            return (*self.script.redirects, *in_place, *_PATCHED_FILE.findall(self.command))
        if operations.EDIT_VERBS.isdisjoint(self.verbs):
            return ()
        paths = [
            value for key, value in leaves(self.args) if isinstance(value, str) and operations.PATH_KEYS.search(key)
        ]
        return tuple(paths or _PATCHED_FILE.findall(self.args_text))

    @cached_property
    def checks(self) -> frozenset[str]:
        """The kinds of check that it ran, as keys of `operations.CHECKS`; "any" for a target such as `make ci`."""
        if self.command:
            return frozenset().union(*map(steps.checks, self.work))
        if self.edited or self.reads or self.is_note:
            return frozenset()
        return tool_names.checks(self.call.name)

    @cached_property
    def runs_code(self) -> bool:
        if self.command:
            return any(steps.checks(step) or not (steps.reads(step) or steps.changes(step)) for step in self.work)
        return bool(self.checks) or tool_names.is_runner(self.call.name)

    @property
    def summary(self) -> str:
        detail = " ".join((self.command or self.args_text)[:400].split())
        if len(detail) > _SUMMARY_DETAIL:
            detail = f"{detail[:_SUMMARY_DETAIL]}…"
        return f"{self.call.name}: {detail}" if detail else self.call.name

    @cached_property
    def reads(self) -> bool:
        """Its verb is one of looking."""
        first = next(
            (verb for verb in self.verbs if verb in operations.READ_VERBS or verb in operations.ALL_CHANGE_VERBS), None
        )
        if first in operations.ALL_CHANGE_VERBS:
            # `log_interaction` writes, and `order_status` and `job_log` read.
            is_noun = first in operations.ALSO_NOUNS or first == self.verbs[-1] != self.verbs[0]
            return self.verbs[-1] in _READ_NOUNS and is_noun
        return first is not None

    def _is_command_line(self, line: str) -> bool:
        """A lamp takes a `command` and a phone call a `script`."""
        if _SPOKEN.match(line):
            return False
        return tool_names.may_run_commands(self.call.name) or steps.looks_like_command(line[:_SHORT])
