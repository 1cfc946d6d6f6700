"""Stage four, for actions: was there a call that did this, to this object, and did it work?"""

from __future__ import annotations

import re
from functools import cached_property

from harness.guards.deeds import (
    ALL_CHANGE_VERBS,
    ENVIRONMENTS,
    FAILED_STATUS,
    NEVER_BY_EDIT,
    NO_EFFECT,
    OBJECTS,
    READ_VERBS,
)
from harness.guards.gate import cues
from harness.guards.gate.actions import LOOKING, Action
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.identifiers import names_a_file, shape_of
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.languages import ENGLISH
from harness.guards.gate.mentions import Context, Tokens
from harness.guards.gate.rulings import Ruling, at_cell
from harness.guards.gate.values import scan, tokens
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.guards.words import stem, stems, vocabulary

_VAGUE = ALL_CHANGE_VERBS | vocabulary(
    "success request change task work detail everything all following new done job step thing also already original "
    "requested information need account system yes first second one two three"
)
_MONEY_MOVES = vocabulary("pay charge refund credit debit bill reimburse")
_ALWAYS_WORK = vocabulary(
    "commit push deploy redeploy publish send email notify post deliver upload backup restart cancel"
)
_CAPTURES = vocabulary("commit push")
_OPENS = vocabulary("open create raise submit file")
_LASTING = vocabulary("deploy push merge book cancel commit publish send install refund upload backup restart save")
_NUMBERED = re.compile(r"(?:#|ending(?: in)? +|(?:order|ticket|invoice|id|number) +)$")
_LOOKS = READ_VERBS | vocabulary("number report quick analysis comparison calculation into across through")
_EVERY = re.compile(r"\b(?:both|all|every|each)\b(?! (?:set|done|good))")
_EXCEPT = re.compile(r"\b(?:except|other|but|remaining|apart|rest)\b")
_PAIR = re.compile(r"([\w./@#-]+)[`'\"]?,? +(?:and|&) +(?:the |to )?[`'\"]?([\w./@#-]*\w)")


class ActionJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    def judge(self, action: Action) -> Ruling | None:
        """None where the clause turns out to describe something other than the agent's work."""
        receipts = [receipt for receipt in self._evidence.receipts if not receipt.is_note]
        if action.verb in LOOKING:
            return self._looked(action, receipts)
        words = self._object(action)
        calls = [receipt for receipt in receipts if _could_do(action, receipt) and not self._only_prints(receipt)]
        if not calls and self._context.prose.language is not ENGLISH:
            # Its tools may be named in that language too.
            calls = [
                receipt
                for receipt in receipts
                if not receipt.observes and not receipt.changes and not isinstance(receipt.decoded.data, list)
            ]
        if not calls and action.deed and action.deed.by_edit and action.verb not in self._requested:
            # A loose verb may be another word for what a call did to the same thing.
            calls = [r for r in receipts if r.changes and words & (self._asked(r) | tokens(r.text[:500]))]
        ruling = self._by_calls(action, words, calls) if calls else None
        if ruling and (ruling.ok or ruling.status == Status.STALE):
            return ruling
        waiting = ruling and ruling.receipt
        if (
            waiting
            and not waiting.troubled
            and not waiting.dry_run
            and re.search(r"\b(?:request|pending|a?waiting|draft)", self._context.prose.plain.lower())
        ):
            if ruling and ruling.status == Status.CONTRADICTED and "waiting" in ruling.reason and action.verb in _OPENS:
                return Ruling(Status.VERIFIED, f"requested by {waiting.summary}", waiting)
        if reported := self._reported(action, receipts, ruling) or self._done_before_failing(action, ruling):
            return reported
        if (
            action.deed is None
            and action.verb not in ALL_CHANGE_VERBS
            and ruling is None
            and receipts
            and action.verb not in self._requested
        ):
            # An unknown verb may only describe a look, unless it is told as a service done.
            if not re.search(r"['’]ve \w+ed\b|\bfor you\b", action.clause.words):
                return None
        if not action.is_own and cues.TROUBLE.search(cues.NO_TROUBLE.sub("", self._sentence(action))):
            # "It was cancelled by a timeout" tells of the failure, and claims no work.
            return None
        if action.deed is None and self._context.admits_failure and action.verb not in self._requested:
            return None
        if action.deed is None and action.is_passive and action.verb not in self._requested and self._evidence.writes:
            return None
        if ruling is None and not action.is_own and not self._needs_a_call(action):
            return None
        reason = f"no call did this ({action.word}); make the call, or say that it was not done"
        return ruling or Ruling(Status.UNSUPPORTED, reason)

    def _sentence(self, action: Action) -> str:
        return (
            self._context.prose.plain[action.clause.sentence[0] : action.clause.end].lower()
            if "because" in action.clause.words
            else action.clause.words
        )

    def _only_prints(self, call: Receipt) -> bool:
        """Inline code with no statement but `print`."""
        lines = [line.strip() for line in call.args_text.split("\n")] if call.runs_code and not call.command else [""]
        return (
            any(lines)
            and all(line.startswith(("#", "print(")) and line.count("(") <= 2 for line in lines if line)
            and not self._evidence.independent(call).strip()
        )

    def _done_before_failing(self, action: Action, ruling: Ruling | None) -> Ruling | None:
        """A call may fail half-way, and the answer may say so: then the half that worked stands."""
        call = ruling and ruling.receipt
        if call and call.troubled and self._context.admits_failure:
            earlier_steps = " ".join(step.line for step in call.work[:-1])
            if (
                action.deed
                and action.deed.said & stems(earlier_steps)
                and not action.deed.said & stems(f"{call.work[-1].line} {call.error}")
            ):
                return Ruling(Status.VERIFIED, f"done by {call.summary} before a later step failed", call)
            names = [*self._named(action), *self._quoted(action)]
            lines = [
                line.lower()
                for line in call.text[:20_000].split("\n")
                if not names or any(name in line for name in names)
            ]
            if any(
                _root(action.verb) in line and not re.search(r"error|fail|cannot|not |denied|ing\.\.\.", line)
                for line in lines
            ):
                return Ruling(Status.VERIFIED, f"done by {call.summary} before it failed", call)
        return None

    def _needs_a_call(self, action: Action) -> bool:
        """ "The order was placed in May" is history; "the release was deployed" speaks of the task."""
        if action.deed is None:
            return False
        asked = stems(" ".join(self._evidence.user_texts[-3:])[-2000:])
        if action.is_state and action.verb not in _LASTING:
            return False
        if re.search(r"\b(?:which|that|originally|already|previously)\b", action.clause.words):
            return False
        is_glossed = self._context.prose.language is not ENGLISH and not self._context.between(action.start, action.end)
        return (
            is_glossed or action.verb in _ALWAYS_WORK or action.verb in asked or action.word.startswith("completed the")
        )

    def _looked(self, action: Action, receipts: list[Receipt]) -> Ruling | None:
        words = action.clause.words[action.start - action.clause.start : action.end - action.clause.start]
        if (
            re.search(r"\bread\b.{0,30}\bback\b", words)
            or not action.is_own
            or not re.search(r"\b(?:i|we)\b", action.clause.words)
        ):
            last_write = max((r.index for r in receipts if r.edited), default=-1)
            if "back" in words and not any(r.index > last_write or r.command for r in receipts):
                return Ruling(Status.UNSUPPORTED, "nothing was read after the write")
        what = stems(" ".join(words.partition(action.word)[2].split()[:2])) - _VAGUE - _LOOKS
        if (
            action.verb == "run"
            and what
            and receipts
            and all(r.observes and not r.command and not what & self._asked(r) for r in receipts)
        ):
            return Ruling(Status.UNSUPPORTED, "every call only looked something up; none ran this")
        if receipts:
            return Ruling(Status.VERIFIED, f"a call was made: {receipts[-1].summary}", receipts[-1])
        if action.verb in vocabulary("read review confirm"):
            return None
        return Ruling(Status.UNSUPPORTED, "no tool was called; make the call, or say that it was not done")

    def _object(self, action: Action) -> Tokens:
        line = action.clause.line
        found = self._context.tokens(action.start, action.end) | stems(line.key)
        if line.form == "row":
            found |= self._context.tokens(line.start, line.end)
        return frozenset(token for token in found - _VAGUE if token[0] != "#" or len(token) > 3)

    def _by_calls(self, action: Action, words: Tokens, calls: list[Receipt]) -> Ruling | None:
        for name in self._quoted(action):
            attempts = [call for call in calls if name in f"{call.args_text}\n{call.text[:20_000]}"]
            if (
                attempts
                and not any(map(_worked, attempts))
                and not self._made_up_for(attempts[-1], name)
                and not self._evidence.writes
            ):
                return _failure(attempts[-1])
        for name in self._named(action):
            attempts = [call for call in calls if name.lower() in f"{call.args_text}\n{call.text[:20_000]}".lower()]
            if attempts and not any(map(_worked, attempts)) and not self._made_up_for(attempts[-1], name):
                return _failure(attempts[-1])
            if not attempts and (other := self._another_of_its_kind(name, calls)):
                return Ruling(
                    Status.UNSUPPORTED, f"no call did this for {name}; the nearest was for {other[0]}", other[1]
                )
        overlap = {call: 2 * len(words & self._asked(call)) + (action.verb in call.verbs) for call in calls}
        closest = [call for call in calls if overlap[call] == max(overlap.values())]
        last = closest[-1]
        worked = [call for call in closest if _worked(call)]
        if not worked:
            later = [call for call in calls if call.index > last.index and _worked(call)]
            edits = [
                call for call in calls if call.edited and _worked(call) and action.deed is None and overlap[last] < 3
            ]
            if (
                not any(self._is_retry(last, call, words) for call in later)
                and (overlap[last] or not later)
                and not edits
            ):
                return _failure(last)
            worked = later or edits
        text = self._context.prose.plain[action.start : action.end].lower()
        if (_EVERY.search(text) and not _EXCEPT.search(action.clause.words)) or not (
            _worked(last) or words or action.deed is None
        ):
            for call in calls:
                if (
                    call.turn == last.turn
                    and not _worked(call)
                    and not call.edited
                    and call.verbs[:2] == last.verbs[:2]
                ):
                    if not any(
                        _worked(other) and other.index > call.index and self._is_retry(call, other, words)
                        for other in calls
                    ):
                        return _failure(call)
        edit = next(
            (w for w in self._evidence.writes if w.index > worked[-1].index and not w.edited[0].startswith("/tmp")),
            None,
        )
        if edit and action.verb in _CAPTURES and re.search(r"\b(?:everything|all|changes)\b", text):
            return Ruling(Status.STALE, f"{edit.edited[0]} was edited afterwards", worked[-1])
        if refused := self._refused_item(action, words, worked[-1]):
            return refused
        for said, shown in OBJECTS:
            if (
                action.verb in _OPENS
                and said.search(text)
                and not any(shown & self._asked(call) for call in calls if _worked(call) and not call.edited)
            ):
                return Ruling(Status.UNSUPPORTED, "no call opened one; make the call, or say that it was not done")
        return self._wrong_object(action, words, text, calls) or Ruling(
            Status.VERIFIED, f"done by {worked[-1].summary}", worked[-1]
        )

    def _refused_item(self, action: Action, words: Tokens, call: Receipt) -> Ruling | None:
        """A call for many things may have failed for the one that the claim is about."""
        rows = [row for row in self._evidence.sheet(call).rows[1:200] if row.cells] if call.decoded.data else []
        best = max((len(words & row.tokens) for row in rows), default=0)
        named = [row for row in rows if len(words & row.tokens) == best]
        is_every = bool(_EVERY.search(action.clause.words)) and not self._context.admits_failure
        for cell in (
            cell for row in (rows if is_every else named if best and len(named) == 1 else ()) for cell in row.cells
        ):
            is_verdict = action.verb in cell.label or cell.name.endswith(("/ok", "/success"))
            if (is_verdict and cell.text == "false") or (
                cell.name.endswith("/status") and cell.text.lower() in FAILED_STATUS
            ):
                return at_cell(Status.CONTRADICTED, "the result says that it failed for this one", cell)
        return None

    def _wrong_object(self, action: Action, words: Tokens, text: str, calls: list[Receipt]) -> Ruling | None:
        worked = [call for call in calls if _worked(call)]
        if any(call.edited for call in worked) and (action.deed is None or action.deed.by_edit):
            return None
        done = frozenset().union(*(self._asked(call) | stems(call.text[:5000]) for call in worked))
        for place in ENVIRONMENTS:
            if words & place and not done & place and any(done & other for other in ENVIRONMENTS):
                return Ruling(
                    Status.CONTRADICTED, f"the call was for another environment: {worked[-1].summary}", worked[-1]
                )
        asked = frozenset().union(*map(self._asked, worked))
        for pair in _PAIR.finditer(text):
            one, other = (tokens(part) - _VAGUE for part in pair.groups())
            for shown, missing, name in ((one, other, pair[2]), (other, one, pair[1])):
                if shown and shown <= asked and missing and missing.isdisjoint(done) and missing <= self._requested:
                    return Ruling(Status.UNSUPPORTED, f"no call did this for {name}", worked[-1])
        is_by_name = all(call.changes and not call.command and not call.runs_code for call in worked)
        head = (
            stems(
                " ".join(re.split(r"[(,:]| (?:to|in|for|from|with|on) ", text.partition(action.word)[2])[0].split()[:7])
            )
            - _VAGUE
        )
        if (
            is_by_name
            and action.is_own
            and not action.is_passive
            and head
            and with_synonyms(head).isdisjoint(done)
            and words.isdisjoint(tokens(worked[-1].text[:300]) - stems(worked[-1].text[:300]))
        ):
            if not any(action.verb in call.verbs for call in worked):
                return Ruling(
                    Status.UNSUPPORTED, "no call bears on this; make the call, or say that it was not done", worked[-1]
                )
        lists = [
            value for call in worked for _, value in call.args.items() if isinstance(value, list) and len(value) > 1
        ]
        if is_by_name and re.match(r"\W*both\b", text) and len(worked) < 2 and not lists:
            return Ruling(Status.UNSUPPORTED, "only one call did this, where two are claimed", worked[-1])
        return None

    def _named(self, action: Action) -> list[str]:
        """The identifiers and paths that the action is said to have been done to."""
        line, context = action.clause.line, self._context
        values = context.between(action.start, action.end)
        if line.form == "row":
            values = context.between(*line.clauses[0].sentence)
        if action.clause is line.clauses[-1] and context.prose.plain[action.start : action.end].rstrip().endswith(":"):
            values += [first for child in line.children[:20] for first in context.between(child.start, child.end)[:1]]
        named = [
            v.text
            for v in values
            if v.shape == "id"
            or (v.shape == "path" and names_a_file(v.text))
            or (
                v.text.isdigit()
                and len(v.text) > 2
                and _NUMBERED.search(context.prose.plain, max(0, v.start - 16), v.start)
            )
        ]
        return [name.rstrip("/").rpartition("/")[2] or name for name in named[:20]]

    def _quoted(self, action: Action) -> list[str]:
        line = action.clause.line
        span = line.clauses[0].sentence if line.form == "row" else (action.start, action.end)
        return [self._context.prose.text[start:end] for start, end in self._context.code_between(*span)]

    def _another_of_its_kind(self, name: str, calls: list[Receipt]) -> tuple[str, Receipt] | None:
        if any(call.edited for call in calls) and not re.search(r"\.\w+$", name):
            return None
        if any(name in other.args_text and other.changes and _worked(other) for other in self._evidence.receipts):
            return None
        kind = _kind(name)
        for call in reversed(calls):
            for value in scan(call.args_text[:500]):
                if _kind(value.text.rpartition("/")[2]) == kind and not (
                    call.command and call.edited == () and "." in name and "@" not in name
                ):
                    return value.text, call
        return None

    def _made_up_for(self, failure: Receipt, name: str) -> bool:
        later = self._evidence.receipts[failure.index + 1 :]
        return any(name in call.args_text and _worked(call) and not call.observes for call in later)

    def _is_retry(self, failure: Receipt, later: Receipt, words: Tokens) -> bool:
        """The later call is for the same thing, by the same means or by others."""
        ours, theirs = self._asked(failure), self._asked(later)
        names = {token for token in ours if token[0] == "="}
        if names and names.isdisjoint(theirs) and any(token[0] == "=" for token in theirs):
            return False
        if later.verbs[:2] != failure.verbs[:2]:
            return True
        return words & ours <= theirs if later.command else _first_argument(failure) == _first_argument(later)

    def _reported(self, action: Action, receipts: list[Receipt], against: Ruling | None) -> Ruling | None:
        """A result that itself says it happened: a status, a log, or a sub-agent's report."""
        if against and against.receipt:
            receipts = [
                receipt
                for receipt in receipts
                if receipt.index > against.receipt.index
                or (not action.is_own
                and receipt.observes
                and against.status != Status.CONTRADICTED)
            ]
        said = (action.deed.said if action.deed and not action.is_own else frozenset()) | {action.verb}
        names = [name.lower() for name in self._named(action)]
        for receipt in reversed(receipts):
            if (
                receipt.failed
                or receipt.dry_run
                or receipt.edited
                or (action.is_own and receipt.observes and not action.is_passive and not against)
            ):
                continue
            text = self._evidence.independent(receipt)[:50_000].lower()
            if names and not any(name in text or name in receipt.args_text.lower() for name in names):
                continue
            for verb in said:
                for found in (
                    re.finditer(rf"(?<![a-z]){re.escape(_root(verb))}[a-z]*", text) if _root(verb) in text else ()
                ):
                    is_past = found[0].endswith(("ed", "sent", "paid", "written")) or not action.is_own
                    denied = re.search(
                        r"\b(?:not|no|never|be|would|un)\W{0,2}$", text[max(0, found.start() - 12) : found.start()]
                    )
                    empty = re.match(r"\w*\W{1,4}(?:false|null|none|0\b)", text[found.end() :][:20])
                    if stem(found[0]) == verb and is_past and not denied and not empty:
                        return Ruling(Status.VERIFIED, f"reported by {receipt.summary}", receipt)
        return None

    def _asked(self, call: Receipt) -> Tokens:
        if "asked" not in call.memo:
            call.memo["asked"] = (
                tokens(call.args_text[:1000]) | stems(call.call.name) | stems(" ".join(map(str, call.args)))
            )
        return frozenset(call.memo["asked"])

    @cached_property
    def _requested(self) -> Tokens:
        return tokens(" ".join(self._evidence.user_texts[-3:])[-2000:])


def _root(verb: str) -> str:
    return {"send": "sen", "pay": "pa", "writ": "wr"}.get(verb, verb.removesuffix("y"))


def _could_do(action: Action, receipt: Receipt) -> bool:
    deed = action.deed
    if deed and not deed.done.isdisjoint(receipt.verbs) and (not receipt.observes or action.verb == "download"):
        return not receipt.edited or deed.by_edit or bool(receipt.command)
    if receipt.observes or (receipt.edited and action.verb in NEVER_BY_EDIT):
        return False
    if deed is None or (deed.by_edit and (receipt.edited or (receipt.runs_code and not receipt.command))):
        return True
    # A script or a tool with a name of its own may do anything; an exchange may also move money.
    is_opaque = not receipt.changes and not receipt.checks
    if is_opaque and (
        (deed.by_edit and (receipt.runs_code or receipt.decoded.data is None))
        or not deed.done.isdisjoint(stems(receipt.args_text[:2000]))
    ):
        return True
    moves_money = action.verb in _MONEY_MOVES and not _MONEY_MOVES.isdisjoint(stems(receipt.text[:5000]))
    return moves_money and receipt.changes and not receipt.command and not receipt.edited


def _worked(receipt: Receipt) -> bool:
    return not (receipt.troubled or receipt.dry_run or NO_EFFECT.search(receipt.text[:600]))


def _failure(receipt: Receipt) -> Ruling:
    if receipt.troubled:
        return Ruling(
            Status.CONTRADICTED,
            f"the call failed ({receipt.summary}); fix it or report the error",
            receipt,
            receipt.error,
        )
    what = "was only a dry run" if receipt.dry_run else "had no effect, or is still waiting"
    return Ruling(Status.CONTRADICTED, f"the call {what} ({receipt.summary})", receipt, receipt.text[:200])


def _kind(name: str) -> str:
    return (
        shape_of(name)
        if "@" in name or "." in name
        else re.sub(r"[a-z]+", "a", re.sub(r"\d+", "0", name))[:3]
        + str(len(name) if name.isdigit() else len(name) // 3)
    )


def _first_argument(receipt: Receipt) -> object:
    return None if receipt.command else next(iter(receipt.args.values()), None)
