"""How a call went. A flag, an exit code, a field or a summary decides. Words count only where there is none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from harness.guards.receipts import steps
from harness.guards.receipts.decoding import as_text, exit_code
from harness.guards.receipts.shell import Step
from harness.guards.receipts.summaries import Summary, read_summaries
from harness.guards.receipts.wrappers import innermost
from harness.guards.vocabulary import operations, runners, tool_names
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.words import split, stem

if TYPE_CHECKING:
    from harness.guards.receipts.receipt import Receipt

Part = Literal["text", "args_text", "raw"]

# How many characters are read: at each end of the output, of an opening, of a one-line message, of an error.
_EDGE, _OPENING, _SHORT, _ERROR = 20_000, 600, 300, 500
_SEARCHED = 1_000_000
"""How far a failed call's output is searched for its error."""


class State(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    UNKNOWN = "unknown"
    """The exit code is hidden, and the output shows nothing."""
    NO_EFFECT = "no_effect"
    DRY_RUN = "dry_run"
    WAITING = "waiting"
    """It made or began something that has yet to take effect."""


class Place(NamedTuple):
    """The bytes at `getattr(receipt, part)[start:end]`."""

    start: int
    end: int
    part: Part = "text"


@dataclass(frozen=True, slots=True)
class CallResult:
    state: State
    where: Place
    """The bytes that decided."""
    exit_code: int | None = None
    error: str = ""
    """The lines that best say what went wrong."""
    summary: Summary | None = None
    """The test runner's own count."""
    is_error: bool = False
    """The tool itself answered with an error. A failure may also show only in the output, as behind `| tail`."""
    is_certain: bool = True
    """Structure decided, and not our reading of words."""

    @property
    def failed(self) -> bool:
        return self.state is State.FAILED

    @property
    def worked(self) -> bool:
        return self.state is State.WORKED


class _Sign(NamedTuple):
    state: State
    where: Place
    is_certain: bool = True
    is_error: bool = False


def read_result(call: Receipt) -> CallResult:
    is_run = bool(call.command) or tool_names.is_runner(call.call.name)
    code = exit_code(call.decoded) if is_run or call.decoded.envelopes else None
    summaries = read_summaries(call.text) if call.runs_code else []
    sign = _own_error(call, code) or _in_output(call, code, summaries)
    if sign is None or sign.state in (State.WORKED, State.UNKNOWN):
        sign = _not_carried_out(call) or sign or _Sign(State.WORKED, _exit_place(call, code) or _sign_off(call))
    error = _error(call) if sign.state is State.FAILED else ""
    summary = summaries[-1] if summaries else None
    return CallResult(sign.state, sign.where, code, error, summary, sign.is_error, sign.is_certain)


# What the tool itself says


def _own_error(call: Receipt, code: int | None) -> _Sign | None:
    text = call.text
    if code == 1 and call.script.steps and not signs.ERROR_LINE.search(_edges(text)):
        if any(map(steps.may_find_nothing, innermost(call.script.steps[-1])[-1:])):
            return None
        if idle := signs.NOTHING_TO_DO.search(text, max(0, len(text) - _ERROR)):
            return _Sign(State.NO_EFFECT, _line(text, idle), is_error=True)
    if call.reported_failed or (code and call.reported_failed is None):
        return _Sign(State.FAILED, _exit_place(call, code) or _first_line(text), is_error=True)
    is_error = call.reported_failed is None
    if code is not None:
        return _Sign(State.FAILED, _exit_place(call, code) or _first_line(text)) if code else None
    if call.command and not is_error:
        return None
    for fields in (*call.decoded.envelopes, call.decoded.data):
        if key := _error_field(fields, call):
            return _Sign(State.FAILED, _field_place(call, key), is_error=is_error)
    if call.decoded.data is None and len(text) < _SHORT and not call.observes and signs.NOT_RUN.search(text):
        return _Sign(State.FAILED, _first_line(text), is_certain=False, is_error=is_error)
    if call.decoded.data is None and (signs.ERROR_START.match(text[:200]) or _is_refusal(call)):
        goes_on_well = call.command and (signs.SUCCESS_LINE.search(_edges(text)) or read_summaries(text))
        if not goes_on_well and (is_error or not call.observes):
            return _Sign(State.FAILED, _first_line(text), is_certain=not call.command, is_error=is_error)
    return None


def _error_field(fields: Any, call: Receipt) -> str | None:
    if not isinstance(fields, dict):
        return None
    for key in ("success", "ok", "isError", "is_error"):
        if fields.get(key) is key.startswith("is"):
            return key
    # A record that was looked up may carry the message of its own error.
    for key in ("error",) if call.reads else ("error", "Error", "errorMessage", "error_message"):
        if (error := fields.get(key)) is True or (error and not isinstance(error, int | float)):
            return key
    is_bare = fields.keys() <= {"message", "detail", "code"} and not call.reads
    key = next(
        (key for key in ("status", "statusCode", "status_code") if key in fields), "code" if is_bare else "result"
    )
    if is_bare and (found := next((key for key in fields if signs.REFUSAL.match(str(fields[key]))), None)):
        return str(found)
    status = fields.get(key)
    if isinstance(status, str) and status.lower() in signs.FAILED_STATUS:
        # A lookup that finds a failed job has itself worked.
        return key if status.lower() == "error" or not (call.reads or _turns_down(call)) else None
    if type(status) is int and key != "result" and 400 <= status < 600:
        return key
    lists = (key for key, value in own_fields(fields) if value and isinstance(value, list))
    if key := next(
        (key for key in lists if key == "userErrors" or (key in fields and key == "errors" and len(fields) <= 2)), ""
    ):
        return key
    sends = fields.get("sent") is False and not operations.DEEDS["send"].said.isdisjoint(call.verbs[:1])
    return "sent" if sends else None


def _turns_down(call: Receipt) -> bool:
    """ "Rejected" is what a call that turns a request down is meant to answer."""
    choices = (stem(value.lower()) for value in call.args.values() if isinstance(value, str) and value.isalpha())
    return not call.command and not signs.TURNS_DOWN.isdisjoint([*call.verbs[:1], *choices])


def _is_refusal(call: Receipt) -> bool:
    is_short_reply = not call.command and len(call.text) < _SHORT and call.changes
    return is_short_reply and bool(signs.REFUSAL.search(call.text[:120].partition("\n")[0]))


# What the output shows, where the tool reported no error


def _in_output(call: Receipt, code: int | None, summaries: list[Summary]) -> _Sign | None:
    text = call.text
    if not (call.work or call.script.redirects or call.runs_code):
        if not (call.command or call.observes) and _every_item_failed(call):
            return _Sign(State.FAILED, _field_place(call, "results"))
        nested = not call.command and signs.NESTED_ERROR.search(text, 0, 2000)
        return _Sign(State.FAILED, Place(*nested.span())) if nested else None
    last = call.work[-1] if call.work else None
    has_exit = code == 0 or (call.reported_failed is False and bool(call.command))
    is_trusted = has_exit and not any(step.is_masked or step.program == "curl" for step in call.work)
    for summary in summaries[-1:] if is_trusted else summaries:
        # A pipeline may let a step fail on purpose, and then says so at its end.
        if summary.failed and not (is_trusted and (not call.checks or "succeeded" in text[-200:])):
            return _Sign(State.FAILED, Place(summary.start, summary.end))
    if call.checks and (empty := _last(runners.NO_TESTS, text)) and not any(each.passed for each in summaries):
        return _Sign(State.FAILED, _line(text, empty))
    if last and (told := _told_by_shell(call, last)):
        return told
    if call.command and call.changes and (key := _error_field(call.decoded.data, call)):
        return _Sign(State.FAILED, _field_place(call, key))
    passed = Place(summaries[-1].start, summaries[-1].end) if summaries else None
    if failure := _failure_line(call, passed, is_trusted=is_trusted):
        return failure
    if passed:
        return _Sign(State.WORKED, passed)
    return _Sign(State.UNKNOWN, _command_place(call)) if last and _is_unseen(call, last) else None


def _every_item_failed(call: Receipt) -> bool:
    """A batch, or a set of sub-agents, in which every item failed. With only some, the others have been done."""
    data = call.decoded.data
    items = data.get("results") if isinstance(data, dict) else None
    return isinstance(items, list) and bool(items) and all(_error_field(item, call) for item in items)


def _failure_line(call: Receipt, passed: Place | None, *, is_trusted: bool) -> _Sign | None:
    """A line of failure that no later line of success follows."""
    text = call.text
    if call.command and isinstance(call.decoded.data, list) and not call.checks:
        # Records may quote any error.
        return None
    if is_trusted:
        # A script's exit code is only that of its last line.
        is_script = any(map(steps.is_shell_script, call.work))
        found = _last(signs.FATAL_LINE, text) if is_script and not passed else None
        found = found or (_last(signs.CHECK_FAILED, text) if call.checks and not passed else None)
    elif call.checks and (found := _last(signs.CHECK_FAILED, text)) and (not passed or len(call.checks) > 1):
        return _Sign(State.FAILED, _line(text, found))
    else:
        found = _last(signs.ERROR_LINE, text) or (_last(signs.FAILED_SUMMARY, text) if call.checks else None)
        if passed and found:
            found = signs.CHECK_FAILED.search(text, passed.end)
    if not found or signs.SUCCESS_LINE.search(text, found.end(), found.end() + _EDGE):
        return None
    return _Sign(State.FAILED, _line(text, found), is_certain=False)


def _told_by_shell(call: Receipt, step: Step) -> _Sign | None:
    """The command prints the hidden exit code itself: with `echo $?`, or with `|| echo failed`."""
    if not step.is_masked:
        return None
    if step.on_failure and (at := call.text.rfind(step.on_failure)) >= 0:
        return _Sign(State.FAILED, Place(at, at + len(step.on_failure)), is_certain=False)
    every = call.script.steps
    following = every[max(at for at, each in enumerate(every) if each is step) + 1 :][:1]
    if following and following[0].program == "echo" and "$?" in (line := " ".join(following[0].args)):
        before, _, after = line.partition("$?")
        if found := _last(re.compile(rf"(?m){re.escape(before) or '^'}(\d+){re.escape(after)}$"), call.text):
            return _Sign(State.FAILED if int(found[1]) else State.WORKED, Place(*found.span()))
    return None


def _is_unseen(call: Receipt, step: Step) -> bool:
    """Nothing in the output would be different had the step failed."""
    is_withheld = any(fields.get("exit_code", 0) is None for fields in call.decoded.envelopes)
    if not (step.is_masked or is_withheld) or step.on_failure or steps.reads(step):
        return False
    if signs.SUCCESS_LINE.search(_edges(call.text)):
        return False
    if is_withheld:
        return steps.is_shell_script(step) and not signs.IS_OVER.search(call.text[-_SHORT:])
    others = [each for each in call.script.steps if each is not step]
    if "build" in call.checks and f"head -{len(call.text.splitlines())} " in f"{call.command} ".replace("-n ", "-"):
        # The end of the output was cut off.
        return True
    if step.errors_to:
        return not any(step.errors_to in each.args and each.program in operations.SHOWS_FILES for each in others)
    # A known program says so when it fails. A script need not.
    echoed = " ".join(each.line for each in others if each.program in operations.ECHO_PROGRAMS)
    return steps.is_shell_script(step) and all(line.strip() in echoed for line in call.text[:_SHORT].split("\n"))


def _not_carried_out(call: Receipt) -> _Sign | None:
    text = call.text
    if call.dry_run:
        return _Sign(State.DRY_RUN, _command_place(call))
    if call.observes or (call.edited and not call.command and call.decoded.data is None):
        return None
    if found := signs.DRY_RUN.search(text, 0, _SHORT):
        return _Sign(State.DRY_RUN, _line(text, found))
    if key := next(_denied_fields(call), None):
        return _Sign(State.NO_EFFECT, _field_place(call, key))
    if (found := signs.NO_EFFECT.search(text, 0, _OPENING)) and not signs.SUCCESS_LINE.search(_edges(text)):
        # One step of a script may have had nothing to do.
        goes_on = any(map(steps.is_shell_script, call.work)) and signs.IS_OVER.search(text, found.end())
        return None if goes_on else _Sign(State.NO_EFFECT, Place(*found.span()))
    if not call.command and len(text) < _SHORT and (found := signs.UNCHANGED.search(text)):
        return _Sign(State.NO_EFFECT, Place(*found.span()), is_certain=False)
    if found := signs.WAITING.search(text, 0, _OPENING):
        return _Sign(State.WAITING, Place(*found.span()))
    return None


def _denied_fields(call: Receipt) -> Iterator[str]:
    """`cancel_order` answers `"cancelled": false`, and `book_table` answers `"booked": false`."""
    data, verbs = call.decoded.data, [verb for verb in call.verbs if verb in operations.ALL_CHANGE_VERBS]
    said = {*call.verbs, *(word for verb in verbs for word in operations.also_said(verb))}
    for key, value in own_fields(data) if verbs and isinstance(data, dict) else ():
        if value is False and call.args.get(key) is not False and (words := split(key)):
            is_done = words[-1].endswith(("ed", "en", "sent", "paid")) and words[0] not in ("already", "previously")
            # Further in, a flag is of the record, unless it is the call's very verb.
            is_of_call = (
                any(word.startswith(stem(words[-1])) for word in said) if key in data else stem(key) == verbs[0]
            )
            is_refused = (
                key in data
                and key in signs.OUTCOME_FLAGS
                and not any(v is True or "id" in split(k) for k, v in data.items())
            )
            if is_refused or (is_done and is_of_call):
                yield key


def own_fields(data: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Those of a reply and of its envelopes, such as `data` or `meta`, but not those of a list's items."""
    for key, value in data.items() if isinstance(data, dict) and depth < 3 else ():
        yield from own_fields(value, depth + 1) if isinstance(value, dict) else [(str(key), value)]


# Where the bytes are


def _error(call: Receipt) -> str:
    for fields in (*call.decoded.envelopes, call.decoded.data):
        if isinstance(fields, dict) and fields.get("error"):
            return as_text(fields["error"])[:_ERROR]
    lines = [line for line in _edges(call.text).splitlines() if line.strip()]
    telling = [line for line in lines if signs.ERROR_LINE.search(line) or signs.FAILED_SUMMARY.search(line)]
    if not telling and (found := signs.ERROR_LINE.search(call.text, _EDGE, _SEARCHED)):
        telling = [call.text[slice(*_line(call.text, found)[:2])]]
    return "\n".join(line[:_SHORT] for line in (telling or lines)[-3:])


def _edges(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    found = list(pattern.finditer(text, max(0, len(text) - _EDGE)))
    return found[-1] if found else pattern.search(text, 0, _EDGE) if len(text) > _EDGE else None


def line_at(text: str, at: int) -> Place:
    """The line around this offset, or as much of it as one can show."""
    start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
    return Place(max(start, at - _SHORT // 2), min(len(text) if end < 0 else end, at + _SHORT))


def _line(text: str, found: re.Match[str]) -> Place:
    return line_at(text, found.end() - 1)


def _first_line(text: str) -> Place:
    return line_at(text, len(text[:_SHORT]) - len(text[:_SHORT].lstrip()))


def _sign_off(call: Receipt) -> Place:
    """Where nothing marks a success, a short reply stands for it, and otherwise the call itself."""
    is_reply = 0 < len(call.text.strip()) < _SHORT and "\n" not in call.text.strip()
    return _first_line(call.text) if is_reply else _command_place(call)


def _command_place(call: Receipt) -> Place:
    start = max(0, call.args_text.find((call.command or "")[:_SHORT]))
    return Place(start, min(len(call.args_text), start + min(_SHORT, len(call.command or call.args_text))), "args_text")


def _exit_place(call: Receipt, code: int | None) -> Place | None:
    found = _last(signs.EXIT_CODE, call.raw) if code is not None else None
    return Place(*found.span(), "raw") if found else None


def _field_place(call: Receipt, key: str) -> Place:
    field = re.compile(rf"""["']?\b{re.escape(key)}\b["']?\s*[:=]\s*(?:"[^"\n]{{0,200}}"?|[^,}}\n]{{1,200}})""")
    if found := field.search(call.text):
        return Place(*found.span())
    return Place(*found.span(), "raw") if (found := field.search(call.raw)) else _first_line(call.text)
