"""Claims about how something stands ("healthy", "delivered", "down"), judged by the records that give its state."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.outcomes import OutcomeJudge, Span
from harness.guards.gate.judge.rulings import Ruling, at_cell, self_made, shown_by
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.listings import named_results
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Row
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems, vocabulary

_WELL = frozenset(
    """
    healthy up running active live online ready operational ok valid intact available reachable green clear synced
    enabled
    """.split()
)
_FINISHED = frozenset(
    """
    succeeded successful complete completed finished passed delivered paid approved resolved merged shipped done
    """.split()
)
_ILL = frozenset(
    """
    degraded unhealthy down fail failed failing failure error errored inactive dead offline unreachable expired invalid
    corrupt corrupted crashed crashloopbackoff imagepullbackoff oomkilled notready unavailable critical stopped exited
    disabled rejected declined denied bounced cancelled canceled suspended timeout outofsync firing
    """.split()
)
_UNFINISHED = frozenset(
    "pending queued waiting draft scheduled processing unpaid overdue open transit progress partial running".split()
)
_STAGES = frozenset("paid approved shipped merged".split())
"""Steps on the way, which a thing that is still under way may well have behind it."""
_UNDER_WAY = frozenset("transit progress running scheduled processing partial".split())
_GOOD = _WELL | _FINISHED
_BAD = _ILL | _UNFINISHED
_ALL = _GOOD | _BAD | {"success"}

# Many of these words have other meanings, so each place admits only those that are plain there.
STATE_WORDS = _ALL - set("success open progress transit partial scheduled".split())
_IN_FREE_TEXT = _ALL - set("up open progress error timeout available down".split())
_IN_ANY_FIELD = _ALL - set("green open draft".split())

_STATE = regex(
    r"(?:(?:__{8}`|\b(?:is|are|was|were|been|remains?|looks?|status|state|reports?|came|shows? as|and)|['’]s|[:|—–]"
    r"|^)[\W_]{0,8}"
    r"(?:(?:now|still|all|both|fully|currently|back|already|also) +)*|\b(?=succeeded|completed successfully))"
    rf"\b({'|'.join(sorted(STATE_WORDS))})\b"
    r"(?= *(?:$|[^\w\s:/-]|(?:and|again|on|at|in|with|since|now|as|successfully|after|without)\b))"
)
_COUNTED = regex(r"\W*(?:only |and )?(?:\d+|one|two|three|four|five|six|some|most)\b(?![-.:]\w)")
_NEEDS_A_LOOK = frozenset("healthy live online reachable operational intact".split())
_STATUS_FIELD = vocabulary("status state health result conclusion phase outcome active condition")
_EVERY = regex(r"\b(?:all|every\w*|both)\b")
_EXCEPT = regex(r"\b(?:except|others?|else|remaining|rest|apart|but)\b")
_NOT_SUBJECT = stems(" ".join([*_GOOD, *_BAD, "all status state still back report everything"]))
_LETTERS = regex(r"[a-z]+")
_NONE_OF = regex(r"\b(?:0|no|zero|without) \w+|\w+\W{1,3}(?:0|none|null|false)\b|\w+=\d+")
_TALLY = regex(r"\W*\(\d")
_JOB_ENDED = regex(
    r"\b(?:passed|succeeded|completed|failed)\b(?= *(?:$|[^\w\s]|(?:and|as|too|in|on|at|successfully)\b))"
)
_PHRASE = regex(r"[,:;(] ?")
_THE = regex(r"\bthe\b")

_NAME_WEIGHT = 4
"""What a shared identifier or number adds to the fit of a record, where a word adds one."""
_RECENT_RECEIPTS = 40
_LONGEST_STATUS_LINE, _LONGEST_STATUS_FIELD = 130, 40
# How many characters are read: before a state for a negation and for its subject, of arguments, of a result.
_NEGATION_REACH, _SUBJECT_REACH, _ARGUMENTS, _SEARCHED = 30, 80, 300, 50_000
_EXCERPT = 200


class _Record(NamedTuple):
    row: Row
    states: frozenset[str]


@dataclass(frozen=True)
class _StateClaim:
    clause: Clause
    found: re.Match[str]
    subject: Tokens

    @property
    def word(self) -> str:
        return self.found[1]

    @cached_property
    def names(self) -> Tokens:
        return frozenset(token for token in self.subject if token[0] == "=")

    @cached_property
    def is_universal(self) -> bool:
        words = self.clause.words
        return bool(_EVERY.search(words[: self.found.start(1)])) and not _EXCEPT.search(words)


class StateJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        outcomes = OutcomeJudge(self._context, self._evidence)
        for clause in self._context.prose.clauses:
            # A gloss has another length than its clause, and so no offsets.
            if clause.mood == Mood.ASSERTED and len(clause.words) == clause.end - clause.start:
                yield from outcomes.rulings(clause)
                yield from self._in_clause(clause)

    def _in_clause(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if _ALL.isdisjoint(_LETTERS.findall(clause.words)):
            return
        settled = set()
        for found in _JOB_ENDED.finditer(clause.words):
            if ruling := self._by_name(clause, found):
                settled.add(found.start())
                first = max(clause.words.rfind(", ", 0, found.start()) + 1, found.start() - _SUBJECT_REACH)
                yield (clause.start + first, clause.start + found.end()), ruling
        start = 0
        for found in _STATE.finditer(clause.words):
            lead = clause.words[start : found.start(1)]
            is_sign_off = found[1] == "done" and len(clause.words.split()) <= 2
            if found.start(1) not in settled and not (
                is_sign_off or cues.NEGATION.search(lead[-_NEGATION_REACH:]) or _COUNTED.match(lead)
            ):
                subject = self._subject(clause, clause.start + start, clause.start + found.start(1))
                if ruling := self._judge(_StateClaim(clause, found, subject)):
                    first = max(start, found.start(1) - _SUBJECT_REACH)
                    yield (clause.start + first, clause.start + found.end()), ruling
            start = found.end()

    def _subject(self, clause: Clause, start: int, end: int) -> Tokens:
        """The words before the state; failing those, the sentence's; failing those, the line's above."""
        context, line = self._context, clause.line
        words = context.tokens(start, end) | stems(line.key)
        if line.form == "row":
            words |= context.tokens(*line.clauses[0].sentence)
        subject = _names_only(words) or _names_only(context.tokens(clause.sentence[0], end))
        if not subject and line.parent and line.form != "text":
            return _names_only(context.of_line(line.parent))
        return subject

    def _judge(self, claim: _StateClaim) -> Ruling | None:
        return self._by_records(claim) or self._only_own(claim) or self._without_a_look(claim)

    def _by_name(self, clause: Clause, found: re.Match[str]) -> Ruling | None:
        """The words just before "passed" name one job of a list, whatever else the clause says of the whole."""
        lead = _PHRASE.split(clause.words[: found.start()].rstrip(": "))[-1]
        if cues.NEGATION.search(lead) or _EVERY.search(lead):
            return None
        near = stems(" ".join(lead.split()[-4:]))
        for sheet in dict.fromkeys(record.row.sheet for record in self._records):
            spend(len(sheet.names))
            named = [result for result in named_results(sheet) if frozenset() < stems(result.name) <= near]
            if agreeing := [result for result in named if result.passed == (found[0] != "failed")]:
                return shown_by(sheet.receipt, agreeing[0].cell.excerpt)
            if named:
                cell, own_phrase = named[0].cell, lead + clause.words[found.end() :].partition(",")[0]
                is_past = self._changed_since(cell.row) or cues.EARLIER.search(own_phrase)
                return None if is_past else at_cell(Status.CONTRADICTED, f"the result says {cell.text}", cell)
        return None

    def _by_records(self, claim: _StateClaim) -> Ruling | None:
        spend(10 * len(self._records))
        scored = [(_overlap(claim.subject, record.row), record) for record in self._records]
        fit = max((score for score, _ in scored), default=0)
        # Of the records with the subject's identifier the latest decides, whatever other words the older ones share.
        records = [
            record for score, record in scored if score == fit or (claim.names and claim.names <= record.row.tokens)
        ]
        if not records or not (fit or claim.is_universal or self._is_sole_record(claim, records)):
            return None
        if not cues.EARLIER.search(claim.clause.words):
            records = _latest(records, is_one_thing=fit >= _NAME_WEIGHT)
        if against := self._contradiction(claim, records, fit):
            shown = ", ".join(sorted(against.states))
            excerpt = against.row.text[:_EXCERPT] or f"status: {shown}"
            return Ruling(Status.CONTRADICTED, f"the result says {shown}", against.row.sheet.receipt, excerpt)
        if any(claim.word in record.states for record in records):
            row = records[0].row
            return Ruling(
                Status.VERIFIED, f"shown by {row.sheet.receipt.summary}", row.sheet.receipt, row.text[:_EXCERPT]
            )
        return None

    def _is_sole_record(self, claim: _StateClaim, records: list[_Record]) -> bool:
        """With one fresh record there is no doubt what is meant, though it shares no word with the claim."""
        is_fresh = records[0].row.sheet.receipt.turn == self._evidence.record.turn
        return len(records) == 1 and is_fresh and claim.word not in _FINISHED

    def _contradiction(self, claim: _StateClaim, records: list[_Record], fit: int) -> _Record | None:
        against = [record for record in records if _opposes(claim.word, record.states)]
        if not against or (claim.word in _ILL and not claim.names and self._something_failed):
            return None
        if _may_mean_another(claim, records, fit) or self._tells_the_bad_news(claim, against[0]):
            return None
        is_specific = fit >= _NAME_WEIGHT or claim.word in _GOOD or self._has_one_source
        is_decisive = len(against) == len(records) or (claim.is_universal and not self._admits_trouble)
        return against[0] if is_specific and is_decisive and not self._changed_since(against[0].row) else None

    def _tells_the_bad_news(self, claim: _StateClaim, against: _Record) -> bool:
        """The answer owns up to the one thing that is wrong, so good news with a subject of its own is of another."""
        if claim.word not in _WELL or claim.is_universal or not self._admits_trouble:
            return False
        known = against.row.below.union(*(row.tokens for row in against.row.lineage))
        has_other_source = len({record.row.sheet for record in self._records}) < len(self._evidence.records)
        return has_other_source and not claim.names & known and not claim.subject <= known

    def _only_own(self, claim: _StateClaim) -> Ruling | None:
        """The agent's own note or echo says so, and nothing was done or seen that could."""
        if claim.word not in _GOOD:
            return None
        own = []
        for receipt in self._evidence.receipts:
            if self._is_own(receipt):
                own.append(receipt)
            elif _bears_on(claim, receipt):
                return None
        notes = (note for note in own if claim.word in note.args_text.lower() and claim.subject & stems(note.args_text))
        return next(map(self_made, notes), None)

    def _is_own(self, receipt: Receipt) -> bool:
        if receipt.is_note:
            return True
        return not receipt.changes and bool(receipt.text.strip()) and not self._evidence.independent(receipt).strip()

    def _without_a_look(self, claim: _StateClaim) -> Ruling | None:
        """That something is healthy or live now takes a look in this turn, and one that worked."""
        if claim.word not in _NEEDS_A_LOOK or claim.found[0].strip() == claim.word:
            return None
        looks = [receipt for receipt in self._evidence.this_turn if not receipt.edited]
        if looks:
            named = [look for look in looks if claim.subject & stems(look.args_text[:_ARGUMENTS])]
            last = (named or looks)[-1]
            if last.troubled:
                return Ruling(Status.CONTRADICTED, f"the check failed ({last.summary})", last, last.error)
            return None
        words = claim.clause.words
        is_given = any(claim.word in text.lower() for text in self._evidence.user_texts[:-1])
        if not is_given and (self._evidence.receipts or _THE.search(words) or cues.HERE_AND_NOW.search(words)):
            return Ruling(Status.UNSUPPORTED, "no tool result from this turn shows this; check it with a tool")
        return None

    @cached_property
    def _something_failed(self) -> bool:
        return any(call.troubled or "fail" in call.text[:_SEARCHED].lower() for call in self._evidence.receipts)

    @cached_property
    def _has_one_source(self) -> bool:
        return len({id(record.row.sheet) for record in self._records}) == 1

    @cached_property
    def _admits_trouble(self) -> bool:
        clauses = self._context.prose.clauses
        return any(_ILL.intersection(_LETTERS.findall(_NONE_OF.sub("", clause.words))) for clause in clauses)

    def _changed_since(self, row: Row) -> bool:
        later = self._evidence.receipts[row.sheet.receipt.index + 1 :]
        return any(not receipt.observes and not receipt.troubled and not receipt.edited for receipt in later)

    @cached_property
    def _records(self) -> list[_Record]:
        """The records that have a state, newest first."""
        records = []
        for receipt in reversed(self._evidence.receipts[-_RECENT_RECEIPTS:]):
            if receipt.edited or receipt.checks or not self._evidence.holds_data(receipt):
                continue
            rows = self._evidence.sheet(receipt).rows
            if receipt.troubled and not receipt.observes:
                records.append(_Record(rows[0], frozenset({"failed"})))
            for row in rows:
                if states := frozenset(word for word in _states_of(row) if not _is_its_purpose(word, receipt)):
                    records.append(_Record(row, states))
        return records


def _is_its_purpose(word: str, receipt: Receipt) -> bool:
    """ "Cancelled" is no bad news from a call that cancels."""
    return word not in _FINISHED and receipt.changes and stem(word) in receipt.verbs


def _latest(records: list[_Record], *, is_one_thing: bool) -> list[_Record]:
    """The records of the newest result; or, where several things may be meant, of the newest of each call."""
    if is_one_thing:
        return [record for record in records if record.row.sheet is records[0].row.sheet]
    newest = {row.sheet.receipt.summary: row.sheet for row, _ in reversed(records)}
    return [record for record in records if record.row.sheet is newest[record.row.sheet.receipt.summary]]


def _may_mean_another(claim: _StateClaim, records: list[_Record], fit: int) -> bool:
    """The claim may be about a record whose state we did not read, or be the label of a count."""
    if not fit and not claim.names and claim.clause.line.form == "text":
        return False
    if (not fit and not claim.is_universal) or _TALLY.match(claim.clause.words[claim.found.end() :]):
        return True
    named = (row for row in records[0].row.sheet.rows if claim.names & row.tokens and row.parent)
    return any(all(row is not record.row for record in records) for row in named)


def _bears_on(claim: _StateClaim, receipt: Receipt) -> bool:
    if claim.word in receipt.text[:_SEARCHED].lower():
        return True
    return not receipt.observes and bool(claim.subject & stems(f"{receipt.call.name} {receipt.args_text[:500]}"))


def _names_only(tokens: Tokens) -> Tokens:
    return frozenset(token for token in tokens - _NOT_SUBJECT if token[0] != "#" or len(token) > 3)


def _overlap(subject: Tokens, row: Row) -> int:
    own = row.tokens.union(*(cell.label for cell in row.cells if cell.value is None and cell.text.lower() in _ALL))
    above = frozenset(stems(row.sheet.receipt.call.name)).union(*(other.tokens for other in row.lineage[1:]))
    return sum((_NAME_WEIGHT if token[0] in "=#" else 1) * (2 if token in own else token in above) for token in subject)


def _states_of(row: Row) -> frozenset[str]:
    if row.is_own:
        return frozenset()
    if row.is_free_text:
        return _states_in_line(row.text)
    return frozenset().union(*(_states_in_cell(cell) for cell in row.cells if cell.value is None and not cell.own))


def _states_in_line(line: str) -> frozenset[str]:
    if len(line) >= _LONGEST_STATUS_LINE or "exit" in line.lower().replace("exited (", ""):
        return frozenset()
    words = _LETTERS.findall(_NONE_OF.sub("", line.lower()))
    return frozenset() if "not" in words else _IN_FREE_TEXT.intersection(words)


def _states_in_cell(cell: Cell) -> Iterable[str]:
    text, key = cell.text.lower(), cell.name.rpartition("/")[2].lower().removeprefix("is_")
    if text in ("true", "false") and key in _GOOD:
        return [key if text == "true" else f"not {key}"]
    if text in _IN_ANY_FIELD or (cell.label & _STATUS_FIELD and len(text) < _LONGEST_STATUS_FIELD):
        return ["notready"] if text.startswith("not") else _ALL.intersection(_LETTERS.findall(text))
    return ()


def _opposes(word: str, states: frozenset[str]) -> bool:
    if word in states:
        return False
    if f"not {word}" in states:
        return True
    good = states & (_GOOD | {"success"})
    if word in ("active", "live", "up"):
        states -= {"firing"}
    if word in _WELL:
        return bool(states & _ILL) and not good - {"enabled"}
    if word in _STAGES:
        states -= {"transit"} if word == "shipped" else _UNDER_WAY
    if word in _FINISHED:
        return bool(states & _BAD) and not good - {"running"}
    return bool(good - {"running"} if word in _UNFINISHED else good) and not states & (_BAD - {"running"})
