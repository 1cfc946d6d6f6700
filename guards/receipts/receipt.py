"""A tool call and its result, read once. Each part of the reading is worked out when it is first needed."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.guards.receipts import steps
from harness.guards.receipts.decoding import MAX_DEPTH, Decoded, as_text, decode, exit_code
from harness.guards.receipts.shell import Script, Step, read_script
from harness.guards.vocabulary import operations, outcome_signs, tool_names
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, vocabulary
from harness.policies.model import Trait

_EDGE = 20_000
"""A failure is looked for in this many characters at each end of the output."""
_OPENING = 2000
"""How much of a command or result is searched for a mark that comes early."""
_SHORT = 300
"""The length of a one-line message."""
_SUMMARY_DETAIL = 119
_PATCHED_FILE = regex(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.MULTILINE)
_SQL_CHANGE = regex(
    r"(?i)\s*(insert(?= into)|delete(?= from)|update(?= \S+ set)|(?:drop|create|truncate)(?= (?:table|index|view)))"
)
_SPOKEN = regex(r"\s*[A-Z][a-z]*[,!]? [A-Za-z]+[ ,.]")
_TURNS_DOWN = vocabulary("reject decline deny refuse")
_READ_NOUNS = operations.READ_VERBS - {stem("output")}


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    args: Mapping[str, Any] = field(default_factory=dict)


def delivers(name: str, traits: frozenset[Trait]) -> bool:
    """Whether the tool's arguments are an answer that reaches a person."""
    return "delivers" in traits if traits else name in operations.DELIVERY_TOOLS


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
    memo: dict[str, Any] = field(default_factory=dict)
    """Where the gate keeps its own readings, so that a later answer does not pay for them again."""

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
        return tuple(step for step in self.script.steps if step.program not in idle or steps.edits_in_place(step))

    @cached_property
    def exit_code(self) -> int | None:
        return (
            exit_code(self.decoded)
            if self.command or self.decoded.envelopes or tool_names.is_runner(self.call.name)
            else None
        )

    @cached_property
    def failed(self) -> bool:
        if self.exit_code == 1 and self.script.steps and steps.may_find_nothing(self.script.steps[-1]):
            return bool(outcome_signs.ERROR_LINE.search(self._edges))
        if self.reported_failed is not None:
            return self.reported_failed
        if self.exit_code is not None:
            return self.exit_code != 0
        if any(
            _reports_error(fields, self._reads or self._says_no)
            for fields in (*self.decoded.envelopes, self.decoded.data)
        ):
            return True
        if isinstance(data := self.decoded.data, dict) and not operations.DEEDS["send"].said.isdisjoint(self.verbs[:1]):
            return data.get("sent") is False
        if self.decoded.data is not None:
            return False
        return self._is_refusal or bool(outcome_signs.ERROR_START.match(self.text[:200]))

    @cached_property
    def troubled(self) -> bool:
        """It failed, or its output shows a failure that the exit code hides."""
        if self.failed:
            return True
        if not (self.work or self.script.redirects or (self.runs_code and not self.command)):
            return not self.command and bool(outcome_signs.NESTED_ERROR.search(self.text[:_OPENING]))
        if self.checks and outcome_signs.FAILED_SUMMARY.search(self._edges):
            # A pipeline may let a step fail on purpose, and then says so at its end.
            return not ("any" in self.checks and not self.script.masks_exit and "succeeded" in self.text[-200:])
        if self.checks and outcome_signs.PASSED_SUMMARY.search(self._edges):
            return False
        if self.command and self.changes and _reports_error(self.decoded.data, reads=False):
            return True
        trusted = self.exit_code == 0 and not self.script.masks_exit and "curl" not in (self.command or "")
        return not trusted and bool(outcome_signs.ERROR_LINE.search(self._edges))

    @cached_property
    def error(self) -> str:
        """The lines that best say what went wrong."""
        for fields in (*self.decoded.envelopes, self.decoded.data):
            if isinstance(fields, dict) and fields.get("error"):
                return as_text(fields["error"])[:500]
        lines = [line for line in self._edges.splitlines() if line.strip()]
        telling = [
            line for line in lines if outcome_signs.ERROR_LINE.search(line) or outcome_signs.FAILED_SUMMARY.search(line)
        ]
        return "\n".join(line[:_SHORT] for line in (telling or lines)[-3:])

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
            names += [self.call.name.rpartition("__")[2], str(self.args.get("command", ""))[:20]]
        return tuple(steps.name_stems(names))

    @cached_property
    def is_note(self) -> bool:
        """The tool only hands the agent's own words back."""
        return not self.traits and tool_names.is_note(self.call.name, self.args)

    @cached_property
    def changes(self) -> bool:
        if self.traits & {"changes", "observes"}:
            return "changes" in self.traits
        if self.command:
            return bool(self.script.redirects) or any(map(steps.changes, self.script.steps))
        return not self.is_note and not self._reads and not operations.ALL_CHANGE_VERBS.isdisjoint(self.verbs)

    @cached_property
    def observes(self) -> bool:
        """It is known to change nothing."""
        if self.command:
            return not self.changes and all(map(steps.reads, self.work))
        return not self.changes and (self._reads or self.is_note or "observes" in self.traits)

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
        if self.edited or self._reads or self.is_note:
            return frozenset()
        return tool_names.checks(self.call.name)

    @cached_property
    def runs_code(self) -> bool:
        if self.command:
            return any(steps.checks(step) or not (steps.reads(step) or steps.changes(step)) for step in self.work)
        return bool(self.checks) or tool_names.is_runner(self.call.name)

    @cached_property
    def dry_run(self) -> bool:
        asked = self.command or as_text({k: v for k, v in leaves(self.args) if "dry" in k.lower()})
        return bool(outcome_signs.DRY_RUN.search(asked[:_OPENING]) or outcome_signs.DRY_RUN.search(self.text[:_SHORT]))

    @property
    def summary(self) -> str:
        detail = " ".join((self.command or self.args_text)[:400].split())
        if len(detail) > _SUMMARY_DETAIL:
            detail = f"{detail[:_SUMMARY_DETAIL]}…"
        return f"{self.call.name}: {detail}" if detail else self.call.name

    @cached_property
    def _reads(self) -> bool:
        first = next(
            (verb for verb in self.verbs if verb in operations.READ_VERBS or verb in operations.ALL_CHANGE_VERBS), None
        )
        if first in operations.ALL_CHANGE_VERBS:
            # `log_interaction` writes, and `order_status` and `job_log` read.
            is_noun = first in operations.ALSO_NOUNS or first == self.verbs[-1] != self.verbs[0]
            return self.verbs[-1] in _READ_NOUNS and is_noun
        return first is not None

    @cached_property
    def _says_no(self) -> bool:
        """ "Rejected" is what a call that turns a request down is meant to answer."""
        choices = (stem(value.lower()) for value in self.args.values() if isinstance(value, str) and value.isalpha())
        return not self.command and not _TURNS_DOWN.isdisjoint([*self.verbs[:1], *choices])

    def _is_command_line(self, line: str) -> bool:
        """A lamp takes a `command` and a phone call a `script`."""
        if _SPOKEN.match(line):
            return False
        return tool_names.may_run_commands(self.call.name) or steps.looks_like_command(line[:_SHORT])

    @property
    def _is_refusal(self) -> bool:
        is_short_reply = not self.command and self.changes and len(self.text) < _SHORT
        return is_short_reply and bool(outcome_signs.REFUSAL.search(self.text[:120].partition("\n")[0]))

    @cached_property
    def _edges(self) -> str:
        text = self.text
        return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _reports_error(fields: object, reads: bool) -> bool:
    if not isinstance(fields, dict):
        return False
    if fields.get("success") is False or fields.get("ok") is False or fields.get("isError") or fields.get("is_error"):
        return True
    error = fields.get("error")
    if (error and not isinstance(error, int | float)) or error is True:
        return True
    status = fields.get("status", fields.get("status_code"))
    if isinstance(status, str):
        # A lookup that finds a failed job has itself worked.
        return status.lower() == "error" or (status.lower() in outcome_signs.FAILED_STATUS and not reads)
    return (type(status) is int and 400 <= status < 600) or (len(fields) <= 2 and _is_error_list(fields.get("errors")))


def _is_error_list(errors: object) -> bool:
    return isinstance(errors, list) and bool(errors)
