"""The calls that may have done a deed, and the results that say it happened."""

from __future__ import annotations

import re

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.event import Event, Voice
from harness.guards.gate.read.mentions import Tokens
from harness.guards.gate.verdict import Location
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.recovery import deeds
from harness.guards.receipts.result import State, line_at
from harness.guards.text.values import tokens
from harness.guards.vocabulary import operations
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.event_words import EXACT, NOTING, RUN_NOUNS, TAKES_FILES
from harness.guards.vocabulary.operations import DEED_OF, DEEDS
from harness.guards.vocabulary.words import stem, stems, vocabulary

_RELEASES, _PARTS_OF_A_RELEASE = vocabulary("release deploy publish"), vocabulary("push upload")
_COMMON = operations.CHANGE_VERBS - {"put"} | vocabulary("start up get create")
_MAKES = ("create", "book", "schedule", "save", "move", "assign")
_UPDATES = vocabulary("update modify")
_IRREGULAR_ROOTS = {"send": "sen", "pay": "pa", "writ": "wr"}
# How many characters are read: of a call's arguments, of the body of its result, of a report.
_ARGUMENTS, _BODY, _REPORT = 1000, 3000, 50_000
_MOST_MENTIONS, _SHORT = 50, 80


def asked(call: Receipt) -> Tokens:
    """The words of the tool's name, and of its arguments with their keys."""
    return call.reading(_asked)


def touched(call: Receipt) -> Tokens:
    """Those, and the words of its result."""
    return call.reading(_touched)


def _asked(call: Receipt) -> Tokens:
    # A long message must not crowd out the address after it.
    short = " ".join(value for value in call.args.values() if isinstance(value, str) and len(value) < _SHORT)
    return (
        tokens(f"{call.args_text[:_ARGUMENTS]} {short}") | stems(call.call.name) | stems(" ".join(map(str, call.args)))
    )


def _touched(call: Receipt) -> Tokens:
    return asked(call) | tokens(call.text[:_BODY])


def takes_a_note(call: Receipt) -> bool:
    return not call.command and bool(operations.NOTE_TOOL.search(call.call.name))


def only_prints(call: Receipt, evidence: Evidence) -> bool:
    """It ran code of the agent's own that has no statement but `print`."""
    if not (call.runs_code or call.work) or not call.text.strip() or evidence.independent(call).strip():
        return False
    lines = [
        line
        for line in map(str.strip, evidence.authored(call).split("\n"))
        if line and line not in (call.command or "")
    ]
    return bool(lines) and all(line.startswith(("#", "print(")) and line.count("(") <= 2 for line in lines)


def is_named(event: Event, call: Receipt) -> bool:
    """The tool's name, or a command that it ran, is a word for this deed."""
    done = event.deed.done if event.deed else frozenset()
    # A passenger is removed by an update, and nothing is deleted by one.
    return event.name in call.verbs or not (done - _UPDATES if event.name in EXACT else done).isdisjoint(call.verbs)


def could_do(event: Event, call: Receipt) -> bool:
    """Whether the kind of call fits the verb. Without a deed of its own, a verb such as "updated" fits any change."""
    deed = event.deed
    by_edit = deed.by_edit if deed else event.name not in operations.NEVER_BY_EDIT
    if by_edit and _has_changing_flag(call):
        return True
    if call.observes:
        # A download changes nothing, and a restore is verified by restoring.
        return (event.name == "download" or (deed is DEEDS["restore"] and "verify" in call.verbs)) and is_named(
            event, call
        )
    if (takes_a_note(call) and event.name not in NOTING) or _only_lists(call):
        return False
    if event.name in TAKES_FILES and call.changes and "message" in call.args and {"branch", "files"} & {*call.args}:
        # A forge's API commits and pushes in one.
        return True
    if deed is DEEDS["backup"] and call.edited and not deed.done.isdisjoint(stems(" ".join(call.edited))):
        return True
    if call.edited and (by_edit or not call.command):
        return by_edit and (event.voice is not Voice.NOUN or deed is not None)
    if deed is None:
        return event.voice is not Voice.NOUN or is_named(event, call) or (event.name in RUN_NOUNS and call.runs_code)
    if undoes_only(event, call):
        return False
    if is_named(event, call) or (by_edit and call.runs_code and not call.checks) or _script_shows(event, call):
        return True
    if call.changes:
        if call.command or deed is DEEDS["send"] or "send" in deeds(call):
            return False
        # An update may set the status "cancelled", and an exchange may also charge or refund.
        return not deed.said.isdisjoint(touched(call) if deed is DEEDS["pay"] else _choices(call))
    is_opaque = by_edit and call.decoded.data is None
    return not call.checks and (is_opaque or not deed.done.isdisjoint(stems(call.args_text[: 2 * _ARGUMENTS])))


def undoes_only(event: Event, call: Receipt) -> bool:
    """`delete_event` schedules nothing, though it has a word for scheduling."""
    return not call.command and bool(deeds(call) & {"delete", "cancel"}) and DEED_OF.get(event.name) in _MAKES


def _choices(call: Receipt) -> Tokens:
    """The words of arguments that select or set something, and are no prose."""
    lines = (line.rpartition(": ")[2] for line in call.args_text[:_ARGUMENTS].split("\n"))
    return stems(" ".join(line for line in lines if " " not in line))


def _only_lists(call: Receipt) -> bool:
    """A tool that is named for things, such as `charges`, and gives a list of them."""
    is_noun = not call.command and len(call.verbs) == 1 and operations.LISTING_TOOL.fullmatch(call.call.name)
    return bool(is_noun) and "changes" not in call.traits and isinstance(call.decoded.data, list)


def _has_changing_flag(call: Receipt) -> bool:
    """A flag makes a reader or a linter change things: `journalctl --vacuum-size`, `eslint --fix`."""
    flags = " ".join(arg for step in call.script.steps for arg in step.args if arg.startswith("--"))
    return bool(flags) and not stems(flags).isdisjoint(operations.CHANGING_FLAGS)


def _script_shows(event: Event, call: Receipt) -> bool:
    """A script's name hides its steps, but its output names them: "dump ok" is a backup."""
    deed = event.deed
    scripts = (s for s in call.work if s.program in operations.SCRIPT_RUNNERS or s.program.endswith((".sh", ".py")))
    if not deed or call.checks or deed is DEEDS["send"]:
        return False
    if all("-c" in step.args for step in scripts):
        is_unknown = call.command and call.runs_code and not call.changes and event.name not in asked(call)
        return bool(is_unknown) and told_at(call.text[:_BODY].lower(), event.name, needs_past=False) is not None
    if event.name in _PARTS_OF_A_RELEASE and not _RELEASES.isdisjoint(call.verbs):
        return True
    return not (deed.done - deed.said - _COMMON).isdisjoint(touched(call))


def report_of(event: Event, evidence: Evidence, after: Receipt | None, *, is_done: bool) -> Location | None:
    """A result that itself says it happened: a status, a log, or what a change did on its way."""
    verbs = [event.name, *sorted(event.deed.said - {event.name} if event.deed and not event.is_own else ())]
    verbs += [stem(event.word)] if event.word.isalpha() and stem(event.word) not in verbs else []
    names = [name.lower() for name in event.names]
    earlier = evidence.receipts[: after.index] if after and is_done and not event.is_own else []
    last_edit = max((write.index for write in evidence.writes if event.name in TAKES_FILES), default=0)
    for call in reversed([*earlier, *evidence.receipts[after.index + 1 if after else 0 :]]):
        # A lookup cannot show that it was the agent who did it.
        if call.edited or (event.voice < Voice.DONE and call.observes and not after) or _is_no_witness(call):
            continue
        if after and call.call.name == after.call.name and call.changes and not call.command:
            continue
        if not evidence.holds_data(call) or call.index < last_edit:
            continue
        text = call.text[:_REPORT].lower()
        spend(len(text) // 200)
        if names and not any(name in text or name in call.args_text.lower() for name in names):
            continue
        forms = ((verb, needs_past) for needs_past in ((True,) if event.is_own else (True, False)) for verb in verbs)
        for at in (at for verb, is_past in forms if (at := told_at(text, verb, needs_past=is_past)) is not None):
            line = line_at(call.text, at)
            if call.text[line.start : line.end].strip() in evidence.independent(call) or call.decoded.data:
                return Location(call, *line) if call.decoded.data is None else _field_at(call, at)
        if not after and (sign := _implies(event, call)):
            return Location(call, *sign.span())
    return None


def _field_at(call: Receipt, at: int) -> Location:
    start, end = max(call.text.rfind(mark, 0, at) for mark in ",{\n") + 1, call.text.find(",", at)
    return Location(call, max(start, at - _SHORT), min(at + _SHORT, len(call.text) if end < 0 else end))


def _is_no_witness(call: Receipt) -> bool:
    is_own_word = call.is_note or (takes_a_note(call) and call.changes)
    return is_own_word or call.result.is_error or call.result.state is State.DRY_RUN


def _implies(event: Event, call: Receipt) -> re.Match[str] | None:
    """A change notified someone on its way, or a lookup of this very job says that it is over."""
    if event.deed is DEEDS["send"] and call.changes and not call.command:
        return signs.NOTIFIED.search(call.text, 0, _BODY)
    return signs.IS_OVER.search(call.text, 0, _BODY) if event.voice is Voice.NOUN and event.name in call.verbs else None


def told_at(text: str, verb: str, *, needs_past: bool) -> int | None:
    """Where lower-case text has a form of the verb that is not denied."""
    root, at = _IRREGULAR_ROOTS.get(verb, verb.removesuffix("y")), -1
    for _ in range(_MOST_MENTIONS):
        if (at := text.find(root, at + 1)) < 0:
            break
        end = at + len(root)
        while text[end : end + 1].isalpha():
            end += 1
        # A key such as `mergedAt` has lost its capital.
        word = text[at:end].removesuffix("at").removesuffix("by") if "ed" in text[at:end] else text[at:end]
        if text[at - 1 : at].isalpha() or text[at - 1 : at] == "/" or stem(word) != verb:
            continue
        is_denied = signs.DENIED_BEFORE.search(text[max(0, at - 12) : at]) or signs.EMPTY_AFTER.match(
            text, end, end + 20
        )
        if not is_denied and (not needs_past or word.endswith(("ed", "sent", "paid", "written"))):
            return at
    return None
