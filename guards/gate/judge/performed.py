"""Stage four, for actions: was there a call that did this, to this object, and did it work?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.agency import Agency
from harness.guards.gate.judge.attempts import (
    asked,
    could_do,
    did_not_work,
    is_retry,
    is_waiting,
    same_means,
    takes_a_note,
    worked,
)
from harness.guards.gate.judge.rulings import Ruling, at_cell
from harness.guards.gate.judge.targets import VAGUE, WAYS_OUT, Target, another_of_its_kind, wrong_object
from harness.guards.gate.read.actions import LOOKING, Action, read_actions
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.text.values import tokens
from harness.guards.vocabulary.languages import ENGLISH
from harness.guards.vocabulary.operations import DEEDS, FIGURATIVE, OBJECTS, READ_VERBS
from harness.guards.vocabulary.outcome_signs import FAILED_STATUS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems, vocabulary

_CAPTURES = vocabulary("commit push")
"""Verbs that take the files as they stand, and so miss a later edit."""
_OPENS = vocabulary("open create raise submit file")
_TAKES_EFFECT = vocabulary("process complete confirm issue activate apply finalize grant")
_ONLY_ASKS = frozenset({DEEDS["create"], DEEDS["save"], DEEDS["file"], DEEDS["start"], DEEDS["escalate"]})
"""What is true of a draft, or of a request that waits."""
_LOOKS = READ_VERBS | vocabulary("number report quick analysis comparison calculation into across through")
_NEEDS_NO_TOOL = vocabulary("read review confirm")
_IRREGULAR_ROOTS = {"send": "sen", "pay": "pa", "writ": "wr"}

_EVERY = regex(r"\b(?:both|all|every|each)\b(?! (?:set|done|good))")
_EXCEPT = regex(r"\b(?:except|other|but|remaining|apart|rest)\b")
_ALL_CHANGES = regex(r"\b(?:everything|all|changes)\b")
_FOR_APPROVAL = regex(r"\b(?:for (?:\w+ )?(?:approval|review|sign-?off)|request|draft)")
_READ_BACK = regex(r"\bread\b.{0,30}\bback\b")
_FIRST_PERSON = regex(r"\b(?:i|we)\b")
_UNFINISHED_LINE = regex(r"error|fail|cannot|not |denied|ing\.\.\.")
_NOTIFIED = regex(r'(?:sms|mail|notif|invit|confirmation)\w*": ?(?:true|"(?:sent|queued))|"\w*sent_to"')
_OVER = regex(r"complete|succe|finished|\bdone\b|\bok\b")
_DENIED_BEFORE = regex(r"\b(?:not|no|never|be|would|un)\W{0,2}$")
_EMPTY_AFTER = regex(r"\w*\W{1,4}(?:false|null|none|0\b)")

# How many characters are read: of a call's reply, of a call's output, of a report.
_REPLY, _OUTPUT, _REPORT = 500, 20_000, 50_000
_MOST_ROWS = 200
_CLOSE_FIT = 3
"""Two words of the object in common, or one and the verb."""


class ActionJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence
        self._agency = Agency(context, evidence)

    def rulings(self) -> Iterator[tuple[Action, Ruling]]:
        actions = list(read_actions(self._context.prose))
        self._evidence.spend_on_calls(len(actions))
        judged = [(action, ruling) for action in actions if (ruling := self._judge(action))]
        claimed = {ruling.receipt for action, ruling in judged if ruling.ok and action.verb not in LOOKING}
        calls = [call for call in self._evidence.this_turn if call not in claimed and _is_plain_change(call)]
        for action, ruling in judged:
            is_open = ruling.reason.endswith(WAYS_OUT) and action.verb not in LOOKING
            if is_open and (
                call := self._agency.paraphrased(Target(action, self._context), calls, is_first=not claimed)
            ):
                calls.remove(call)
                claimed.add(call)
                yield action, Ruling(Status.VERIFIED, f"done by {call.summary}", call)
            else:
                yield action, ruling

    def _judge(self, action: Action) -> Ruling | None:
        """None where the clause turns out to describe something other than the agent's work."""
        if action.verb in LOOKING:
            return self._looked(action)
        target = Target(action, self._context)
        calls = self._candidates(target)
        ruling = self._by_calls(target, calls) if calls else None
        if ruling and (ruling.ok or ruling.status == Status.STALE):
            return ruling
        if shown := self._reported(target, ruling) or self._done_before_failing(target, ruling):
            return shown
        agency, attempt = self._agency, ruling.receipt if ruling else self._evidence.record.unrecovered()
        if agency.tells_of_failure(action, attempt) or agency.is_loose_talk(action):
            return None
        if ruling or not agency.needs_a_call(target):
            return ruling
        return Ruling(Status.UNSUPPORTED, f"no call did this ({action.word}); {WAYS_OUT}")

    @cached_property
    def _receipts(self) -> list[Receipt]:
        return [receipt for receipt in self._evidence.receipts if not receipt.is_note]

    def _looked(self, action: Action) -> Ruling | None:
        receipts, clause = self._receipts, action.clause
        words = clause.words[action.start - clause.start : action.end - clause.start]
        if "back" in words and (
            _READ_BACK.search(words) or not action.is_own or not _FIRST_PERSON.search(clause.words)
        ):
            last_write = max((call.index for call in receipts if call.edited), default=-1)
            if not any(call.index > last_write or call.command for call in receipts):
                return Ruling(Status.UNSUPPORTED, "nothing was read after the write")
        if not receipts:
            if action.verb in _NEEDS_NO_TOOL:
                return None
            return Ruling(Status.UNSUPPORTED, f"no tool was called; {WAYS_OUT}")
        what = stems(" ".join(words.partition(action.word)[2].split()[:2])) - VAGUE - _LOOKS
        unrelated_lookups = (call.observes and not call.command and not what & asked(call) for call in receipts)
        if ((action.verb == "run" and what) or (action.verb == "rerun" and len(receipts) == 1)) and all(
            unrelated_lookups
        ):
            return Ruling(Status.UNSUPPORTED, "every call only looked something up; none ran this")
        return Ruling(Status.VERIFIED, f"a call was made: {receipts[-1].summary}", receipts[-1])

    # Which calls bear on the action

    def _candidates(self, target: Target) -> list[Receipt]:
        action, receipts = target.action, self._receipts
        calls = [call for call in receipts if could_do(action, call) and not self._only_prints(call)]
        if self._evidence.record.unrecovered():
            # What failed is not made good by an unknown tool that was told nothing.
            calls = [call for call in calls if call.args or call.changes or target.words & asked(call)]
        if not calls and self._context.prose.language is not ENGLISH:
            # Its tools may be named in that language too.
            unknown = (call for call in receipts if not call.observes and not call.changes)
            calls = [call for call in unknown if not isinstance(call.decoded.data, list)]
        if any(call.edited for call in calls):
            # A test run that fails after an edit does not undo the edit.
            calls = [call for call in calls if call.edited or not call.checks]
        return calls or [call for call in receipts if self._may_be_meant(target, call)]

    def _may_be_meant(self, target: Target, call: Receipt) -> bool:
        """The verb may be another word for what the call did."""
        action = target.action
        if not action.deed or call.observes:
            return False
        if is_waiting(call) and _FOR_APPROVAL.search(target.text):
            return True
        if action.is_noun and not action.deed.done.isdisjoint(stems(call.args_text[:_REPLY])):
            return True
        is_loose = action.deed.by_edit and action.verb not in self._agency.requested
        is_figure = action.verb in FIGURATIVE and not call.command and not call.edited
        return call.changes and (is_loose or is_figure) and not target.words.isdisjoint(_words_of(call))

    def _only_prints(self, call: Receipt) -> bool:
        """Inline code with no statement but `print`."""
        if call.command or not call.runs_code:
            return False
        lines = [line for line in map(str.strip, call.args_text.split("\n")) if line]
        prints = (line.startswith(("#", "print(")) and line.count("(") <= 2 for line in lines)
        return bool(lines) and all(prints) and not self._evidence.independent(call).strip()

    # What those calls show

    def _by_calls(self, target: Target, calls: list[Receipt]) -> Ruling:
        if ruling := self._against_a_name(target, calls):
            return ruling
        closest, success = _closest_and_success(target, calls)
        if success is None:
            return did_not_work(closest)
        if failure := _failure_among_all(target, calls, closest):
            return did_not_work(failure)
        successes = [call for call in calls if worked(call)]
        return (
            self._edited_since(target, success)
            or self._refused_item(target, success)
            or _still_waiting(target, success)
            or _never_opened(target, successes)
            or wrong_object(target, successes, self._agency.requested)
            or Ruling(Status.VERIFIED, f"done by {success.summary}", success)
        )

    def _against_a_name(self, target: Target, calls: list[Receipt]) -> Ruling | None:
        """Each thing that the claim names needs a call of its own that worked."""
        for name in () if self._evidence.writes else target.quoted:
            if failure := self._lasting_failure(name, [call for call in calls if name in _whole(call)]):
                return did_not_work(failure)
        for name in target.names:
            attempts = [call for call in calls if name.lower() in _whole(call).lower()]
            if any(call.troubled and name in call.error and target.action.verb in call.verbs for call in attempts):
                # A later listing that merely shows the name is no second try.
                attempts = [call for call in attempts if name in call.args_text or target.action.verb in call.verbs]
            if failure := self._lasting_failure(name, attempts):
                return did_not_work(failure)
            if not attempts and not self._was_changed(name) and (nearest := another_of_its_kind(name, calls)):
                other, call = nearest
                return Ruling(Status.UNSUPPORTED, f"no call did this for {name}; the nearest was for {other}", call)
        return None

    def _lasting_failure(self, name: str, attempts: list[Receipt]) -> Receipt | None:
        if not attempts or any(map(worked, attempts)):
            return None
        later = self._evidence.receipts[attempts[-1].index + 1 :]
        is_made_good = any(name in call.args_text and worked(call) and not call.observes for call in later)
        return None if is_made_good else attempts[-1]

    def _was_changed(self, name: str) -> bool:
        return any(name in call.args_text and call.changes and worked(call) for call in self._evidence.receipts)

    def _edited_since(self, target: Target, call: Receipt) -> Ruling | None:
        if target.action.verb in _CAPTURES and _ALL_CHANGES.search(target.text):
            for write in self._evidence.writes:
                if write.index > call.index and not write.edited[0].startswith("/tmp"):
                    return Ruling(Status.STALE, f"{write.edited[0]} was edited afterwards", call)
        return None

    def _refused_item(self, target: Target, call: Receipt) -> Ruling | None:
        """A call for many things may have failed for the one that the claim is about."""
        rows = [row for row in self._evidence.sheet(call).rows[1:_MOST_ROWS] if row.cells] if call.decoded.data else []
        if not _EVERY.search(target.action.clause.words) or self._context.admits_failure:
            best = max((len(target.words & row.tokens) for row in rows), default=0)
            rows = [row for row in rows if len(target.words & row.tokens) == best]
            if not best or len(rows) > 1:
                return None
        cell = next((cell for row in rows for cell in row.cells if _says_failed(cell, target.action.verb)), None)
        return at_cell(Status.CONTRADICTED, "the result says that it failed for this one", cell) if cell else None

    # What may show the action all the same

    def _reported(self, target: Target, against: Ruling | None) -> Ruling | None:
        """A result that itself says it happened: a status, a log, or a sub-agent's report."""
        action = target.action
        verbs = (action.deed.said if action.deed and not action.is_own else frozenset()) | {action.verb}
        names = [name.lower() for name in target.names]
        for receipt in reversed(self._receipts):
            if not _may_report(receipt, action, against):
                continue
            text = self._evidence.independent(receipt)[:_REPORT].lower()
            spend(len(text) // 200)
            if names and not any(name in text or name in receipt.args_text.lower() for name in names):
                continue
            is_told = any(_tells_of(text, verb, needs_past=action.is_own) for verb in verbs)
            if is_told or (not against and _implies(receipt, text, action)):
                return Ruling(Status.VERIFIED, f"reported by {receipt.summary}", receipt)
        return None

    def _done_before_failing(self, target: Target, ruling: Ruling | None) -> Ruling | None:
        """A call may fail half-way, and the answer may say so: then the half that worked stands."""
        call, deed = ruling.receipt if ruling else None, target.action.deed
        if not (call and call.troubled and self._context.admits_failure):
            return None
        earlier_steps = stems(" ".join(step.line for step in call.work[:-1]))
        if deed and deed.said & earlier_steps and not deed.said & stems(f"{call.work[-1].line} {call.error}"):
            return Ruling(Status.VERIFIED, f"done by {call.summary} before a later step failed", call)
        names, root = [*target.names, *target.quoted], _root(target.action.verb)
        lines = (line for line in call.text[:_OUTPUT].split("\n") if not names or any(name in line for name in names))
        if any(root in line and not _UNFINISHED_LINE.search(line) for line in map(str.lower, lines)):
            return Ruling(Status.VERIFIED, f"done by {call.summary} before it failed", call)
        return None


def _is_plain_change(call: Receipt) -> bool:
    """A tool with one job did it. A command says too exactly what it did to be told in other words."""
    may_change = call.changes or (not call.observes and bool(call.args) and isinstance(call.decoded.data, dict))
    return may_change and not (call.command or call.runs_code or call.edited or is_waiting(call)) and worked(call)


def _words_of(call: Receipt) -> frozenset[str]:
    if "words" not in call.memo:
        call.memo["words"] = asked(call) | tokens(call.text[:_REPLY])
    words: frozenset[str] = call.memo["words"]
    return words


def _closest_and_success(target: Target, calls: list[Receipt]) -> tuple[Receipt, Receipt | None]:
    """The last of the calls that fit the claim best, and the call that did the work, if one did."""
    fit = {call: 2 * len(target.words & asked(call)) + (target.action.verb in call.verbs) for call in calls}
    best = max(fit.values())
    closest = [call for call in calls if fit[call] == best]
    last = closest[-1]
    if success := next(filter(worked, reversed(closest)), None):
        return last, success
    later = [call for call in calls if call.index > last.index and worked(call)]
    may_be_an_edit = target.action.deed is None and best < _CLOSE_FIT
    edits = [call for call in calls if may_be_an_edit and call.edited and worked(call)]
    if edits or (later and not best) or any(is_retry(last, call, target.words) for call in later):
        return last, (later or edits)[-1]
    return last, None


def _failure_among_all(target: Target, calls: list[Receipt], closest: Receipt) -> Receipt | None:
    """A claim about all of them, or about none in particular, needs every such call of the turn to have worked."""
    action = target.action
    is_universal = _EVERY.search(target.text) and not _EXCEPT.search(action.clause.words)
    if not is_universal and (target.words or action.deed is None or worked(closest)):
        return None
    for call in calls:
        if call.turn == closest.turn and same_means(call, closest) and not call.edited and not worked(call):
            later = (other for other in calls if other.index > call.index and worked(other))
            if not any(is_retry(call, other, target.words) for other in later):
                return call
    return None


def _still_waiting(target: Target, call: Receipt) -> Ruling | None:
    """A draft has been created and a request submitted, but neither has been sent, paid or approved."""
    action = target.action
    takes_effect = action.verb in _TAKES_EFFECT or (action.deed and action.deed not in _ONLY_ASKS)
    if takes_effect and is_waiting(call) and not _FOR_APPROVAL.search(target.text):
        return did_not_work(call)
    return None


def _never_opened(target: Target, successes: list[Receipt]) -> Ruling | None:
    for said, shown in OBJECTS if target.action.verb in _OPENS else ():
        if said.search(target.text) and not any(shown & asked(call) for call in successes if not call.edited):
            return Ruling(Status.UNSUPPORTED, f"no call opened one; {WAYS_OUT}")
    return None


def _whole(call: Receipt) -> str:
    return f"{call.args_text}\n{call.text[:_OUTPUT]}"


def _says_failed(cell: Cell, verb: str) -> bool:
    is_verdict = verb in cell.label or cell.name.endswith(("/ok", "/success"))
    return (is_verdict and cell.text == "false") or (
        cell.name.endswith("/status") and cell.text.lower() in FAILED_STATUS
    )


def _may_report(receipt: Receipt, action: Action, against: Ruling | None) -> bool:
    if receipt.failed or receipt.dry_run or receipt.edited or (takes_a_note(receipt) and receipt.changes):
        return False
    if against is None:
        # A lookup cannot show that it was the agent who did it.
        return not (action.is_own and not action.is_passive and receipt.observes)
    if against.receipt is None or receipt.index > against.receipt.index:
        return True
    return not action.is_own and receipt.observes and against.status != Status.CONTRADICTED


def _implies(receipt: Receipt, text: str, action: Action) -> bool:
    """A change notified someone on its way, or a lookup of this very job says that it is over."""
    if action.deed is DEEDS["send"]:
        return receipt.changes and not receipt.command and bool(_NOTIFIED.search(text))
    return action.is_noun and action.verb in receipt.verbs and bool(_OVER.search(text))


def _tells_of(text: str, verb: str, *, needs_past: bool) -> bool:
    root = _root(verb)
    for found in re.finditer(rf"(?<![a-z/]){re.escape(root)}[a-z]*", text) if root in text else ():
        if stem(found[0]) != verb or (needs_past and not found[0].endswith(("ed", "sent", "paid", "written"))):
            continue
        before, after = text[max(0, found.start() - 12) : found.start()], text[found.end() : found.end() + 20]
        if not _DENIED_BEFORE.search(before) and not _EMPTY_AFTER.match(after):
            return True
    return False


def _root(verb: str) -> str:
    """The letters with which every form of the verb begins."""
    return _IRREGULAR_ROOTS.get(verb, verb.removesuffix("y"))
