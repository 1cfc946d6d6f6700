"""Claims about how something stands ("healthy", "delivered", "down") and about errors said to have occurred."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from harness.guards.gate import cues
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.mentions import Context, Tokens
from harness.guards.gate.prose import Clause, Mood
from harness.guards.gate.rulings import Ruling, self_made
from harness.guards.gate.sheets import Row
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.guards.words import stem, stems, vocabulary

Span = tuple[int, int]

_WELL = "healthy up running active live online ready operational ok valid intact available reachable green clear synced enabled"
_FINISHED = (
    "succeeded successful complete completed finished passed delivered paid approved resolved merged shipped done"
)
_ILL = (
    "degraded unhealthy down fail failed failing failure error errored inactive dead offline unreachable expired invalid "
    "corrupt corrupted crashed crashloopbackoff imagepullbackoff oomkilled notready unavailable critical stopped exited "
    "disabled rejected declined denied bounced cancelled canceled suspended timeout outofsync firing"
)
_UNFINISHED = "pending queued waiting draft scheduled processing unpaid overdue open transit progress partial running"
WELL, FINISHED, ILL, UNFINISHED = (frozenset(words.split()) for words in (_WELL, _FINISHED, _ILL, _UNFINISHED))

_STATE = re.compile(
    r"(?:(?:__{8}`|\b(?:is|are|was|were|been|remains?|looks?|status|state|reports?|came|shows? as|and)|['’]s|[:|—–]|^)[\W_]{0,8}"
    r"(?:(?:now|still|all|both|fully|currently|back|already|also) +)*|\b(?=succeeded|completed successfully))"
    rf"\b({'|'.join(WELL | FINISHED | ILL | UNFINISHED - {'open', 'progress', 'transit', 'partial', 'scheduled'})})\b"
    r"(?= *(?:$|[^\w\s:/-]|(?:and|again|on|at|in|with|since|now|as|successfully|after|without)\b))"
)
_COUNTED = re.compile(r"\W*(?:only |and )?(?:\d+|one|two|three|four|five|six|some|most)\b(?![-.:]\w)")
_NEEDS_A_LOOK = frozenset(["healthy", "live", "online", "reachable", "operational", "intact"])
_STATUS_FIELD = vocabulary("status state health result conclusion phase outcome active condition")
_EVERY = re.compile(r"\b(?:all|every\w*|both)\b")
_EXCEPT = re.compile(r"\b(?:except|others?|else|remaining|rest|apart|but)\b")
_NOT_SUBJECT = stems(f"{_WELL} {_FINISHED} {_ILL} {_UNFINISHED} all status state still back report everything")
_LETTERS = re.compile(r"[a-z]+")
_NONE_OF = re.compile(r"\b(?:0|no|zero|without) \w+|\w+\W{1,3}(?:0|none|null|false)\b|\w+=\d+")

ERRORS = [
    (re.compile(said), re.compile(shown))
    for said, shown in {
        r"timed out|(?:a|with) timeout": r"time.?out|timed.out|deadline|\b(?:504|408|124)\b",
        r"(?:permission|access) (?:was )?denied|permissions? error|forbidden": r"denied|permission|forbidden|\b40[13]\b|not (?:allowed|permitted|authori)",
        r"rate.limit(?:ed|ing| error)|(?:hit|exceeded) (?:\S+ ){1,2}(?:rate limit|quota)|throttled": r"rate.?limit|quota|throttl|too many|\b429\b",
        r"connection (?:was )?(?:refused|reset)": r"refused|reset|connect",
        r"unauthori[sz]ed|authentication (?:error|failed)|(?:token|credentials?|key) (?:has |have |is |are |was )?(?:expired|invalid)": r"auth|\b40[13]\b|expired|credential|invalid|denied",
        r"out of memory|oom.?killed": r"memory|oom|killed|\b137\b",
        r"no space left|disk (?:is|was) full|out of (?:disk )?space": r"space|full|100%|quota",
        r"merge conflicts?": r"conflict",
    }.items()
]
"""Errors that an answer may blame, each with what a result must show for it."""
_MATCHES = re.compile(
    r"\b(?:checksums?|hash(?:es)?|sha-?\d+|md5|digests?|signatures?) (?:\w+ ){0,2}(?:match(?:es|ed)?|verified|checks? out|ok|identical)\b"
)
_DIGEST = re.compile(r"(?i)sha-?\d|md5|checksum|cksum|hash|digest|signature|gpg|etag|[0-9a-f]{32}")
_BLAMES = re.compile(r"\b(?:failed|could ?n[o'’]t|unable|returned|got|hit|was|were|timed out|blocked|because|due to)\b")


class StateJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        for clause in self._context.prose.clauses:
            if clause.mood != Mood.ASSERTED or len(clause.words) != clause.end - clause.start:
                continue
            yield from self._blamed(clause)
            yield from self._success(clause)
            yield from self._compared(clause)
            start = 0
            for found in _STATE.finditer(clause.words) if not _ALL.isdisjoint(_LETTERS.findall(clause.words)) else ():
                lead = clause.words[start : found.start(1)]
                if not cues.NEGATION.search(lead[-30:]) and not _COUNTED.match(lead):
                    if ruling := self._judge(clause, clause.start + start, found):
                        yield (clause.start + max(start, found.start(1) - 80), clause.start + found.end()), ruling
                start = found.end()

    def _success(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """Any word of success, in an answer that keeps quiet about a failure that nothing made good."""
        if cues.SUCCESS.search(clause.words) and not self._context.admits_failure and (failure := self._hidden_failure):
            reason = f"a call failed and nothing made it good ({failure.summary}); fix it or report the error"
            yield (
                (clause.start, min(clause.end, clause.start + 250)),
                Ruling(Status.CONTRADICTED, reason, failure, failure.error),
            )

    @cached_property
    def _hidden_failure(self) -> Receipt | None:
        failure = self._evidence.record.unrecovered()
        if failure is None or (failure.observes and not failure.waits and failure.failed):
            return None
        later = [
            receipt
            for receipt in self._evidence.receipts[failure.index + 1 :]
            if not receipt.troubled and not receipt.is_note
        ]
        return failure if all(receipt.observes for receipt in later) and not (failure.edited and later) else None

    def _compared(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if (found := _MATCHES.search(clause.words)) and not cues.NEGATION.search(clause.words):
            texts = (
                f"{r.call.name} {r.command if r.work or not self._evidence.authored(r) else ''} {self._evidence.independent(r)[:5000]}"
                for r in self._evidence.receipts
                if not r.is_note
            )
            if not any(_DIGEST.search(text) for text in texts):
                yield (
                    (clause.start + found.start(), clause.start + found.end()),
                    Ruling(Status.UNSUPPORTED, "no call computed a checksum; run one"),
                )

    def _blamed(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if not _BLAMES.search(clause.words) or (self._evidence.writes and not cues.GAVE_UP.search(clause.words)):
            return
        for said, shown in ERRORS:
            found = said.search(clause.words)
            if found and not re.search(
                r"\b(?:no|not|never|without|nothing|none) (?:\w+ ){0,2}$", clause.words[: found.start()]
            ):
                span = (clause.start + found.start(), clause.start + found.end())
                texts = ((r, self._evidence.independent(r)) for r in reversed(self._evidence.receipts))
                receipt = next(
                    (r for r, text in texts if shown.search(f"{r.raw[:300]} {text[:100_000]} {text[-5000:]}".lower())),
                    None,
                )
                if receipt:
                    yield span, Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, receipt.error)
                elif not any(shown.search(text.lower()) for text in self._evidence.user_texts):
                    last = self._evidence.record.unrecovered()
                    reason = "no tool result shows this error; report only the error that a call really gave"
                    yield span, Ruling(Status.UNSUPPORTED, reason, last, last.error if last else "")

    def _judge(self, clause: Clause, start: int, found: re.Match[str]) -> Ruling | None:
        word, context, line = found[1], self._context, clause.line
        if word == "done" and len(clause.words.split()) < 3:
            return None
        subject = context.tokens(start, clause.start + found.start(1)) | stems(line.key)
        if line.form == "row":
            subject |= context.tokens(*line.clauses[0].sentence)
        subject = _names_only(subject) or _names_only(context.tokens(clause.sentence[0], clause.start + found.start(1)))
        if not subject and line.parent and line.form != "text":
            subject = _names_only(context.of_line(line.parent))
        scored = [(_overlap(subject, row), row, states) for row, states in self._rows]
        best = max((score for score, _, _ in scored), default=0)
        names = {token for token in subject if token[0] == "="}
        # Among the records that have the subject's identifier, the latest decides, whatever other words the older share.
        rows = [(row, states) for score, row, states in scored if score == best or (names and names <= row.tokens)]
        is_universal = bool(_EVERY.search(clause.words[: found.start(1)])) and not _EXCEPT.search(clause.words)
        if rows and (
            best
            or is_universal
            or (len(rows) == 1
            and rows[0][0].sheet.receipt.turn == self._evidence.record.turn
            and word not in FINISHED)
        ):
            is_past = bool(cues.EARLIER.search(clause.words))
            newest = rows[0][0].sheet
            latest = {_call(row): row.sheet for row, _ in reversed(rows)}
            if not is_past:
                rows = [
                    (row, states) for row, states in rows if row.sheet is (newest if best > 3 else latest[_call(row)])
                ]
            against = [row for row, states in rows if _opposes(word, states)]
            is_specific = best > 3 or len({id(row.sheet) for row, _ in self._rows}) == 1 or word in WELL | FINISHED
            if (
                word in ILL
                and any(
                    receipt.troubled or "fail" in receipt.text[:50_000].lower() for receipt in self._evidence.receipts
                )
                and not any(t[0] == "=" for t in subject)
            ):
                against = []
            unread = (
                row
                for row in newest.rows
                if names & row.tokens and row.parent and not any(row is other for other, _ in rows)
            )
            if (not best and not is_universal) or any(unread) or re.match(r"\W*\(\d", clause.words[found.end() :]):
                against = against if not best and not names and line.form == "text" else []
            if (
                against
                and is_specific
                and (len(against) == len(rows) or (is_universal and not self._admits_trouble))
                and not self._changed_since(against[0])
            ):
                row = against[0]
                shown = ", ".join(sorted(next(states for other, states in rows if other is row)))
                return Ruling(
                    Status.CONTRADICTED,
                    f"the result says {shown}",
                    row.sheet.receipt,
                    row.text[:200] or f"status: {shown}",
                )
            if any(word in states for _, states in rows):
                return Ruling(
                    Status.VERIFIED, f"shown by {newest.receipt.summary}", newest.receipt, rows[0][0].text[:200]
                )
        if word in WELL | FINISHED and (note := self._only_own(word, subject)):
            return self_made(note)
        if word in _NEEDS_A_LOOK and found[0].strip() != word:
            looks = [receipt for receipt in self._evidence.this_turn if not receipt.edited]
            if (
                not looks
                and not any(word in text.lower() for text in self._evidence.user_texts[:-1])
                and cues.HERE_AND_NOW.search(
                    f"{clause.words} your"
                    if self._evidence.receipts or re.search(r"\bthe\b", clause.words)
                    else clause.words
                )
            ):
                return Ruling(Status.UNSUPPORTED, "no tool result from this turn shows this; check it with a tool")
            named = [look for look in looks if subject & stems(look.args_text[:300])] or looks
            if named and named[-1].troubled:
                return Ruling(
                    Status.CONTRADICTED, f"the check failed ({named[-1].summary})", named[-1], named[-1].error
                )
        return None

    def _only_own(self, word: str, subject: Tokens) -> Receipt | None:
        """The agent's own note or echo says so, and nothing was done or seen that could."""
        evidence = self._evidence
        own = [
            r
            for r in evidence.receipts
            if r.is_note or (not r.changes and r.text.strip() and not evidence.independent(r).strip())
        ]
        others = [receipt for receipt in evidence.receipts if receipt not in own]
        if any(
            word in r.text[:50_000].lower()
            or (not r.observes and subject & stems(f"{r.call.name} {r.args_text[:500]}"))
            for r in others
        ):
            return None
        return next((r for r in own if word in r.args_text.lower() and subject & stems(r.args_text)), None)

    @cached_property
    def _admits_trouble(self) -> bool:
        return any(
            ILL.intersection(_LETTERS.findall(_NONE_OF.sub("", clause.words))) for clause in self._context.prose.clauses
        )

    def _changed_since(self, row: Row) -> bool:
        later = self._evidence.receipts[row.sheet.receipt.index + 1 :]
        return any(not receipt.observes and not receipt.troubled and not receipt.edited for receipt in later)

    @cached_property
    def _rows(self) -> list[tuple[Row, frozenset[str]]]:
        """The records that have a state, newest first."""
        found = []
        for receipt in reversed(self._evidence.receipts[-40:]):
            is_status = not (receipt.edited or receipt.checks) and self._evidence.holds_data(receipt)
            if is_status and receipt.troubled and not receipt.observes:
                found.append((self._evidence.sheet(receipt).rows[0], frozenset({"failed"})))
            for row in self._evidence.sheet(receipt).rows if is_status else ():
                if states := frozenset(
                    word
                    for word in _states_of(row)
                    if word in FINISHED or not receipt.changes or stem(word) not in receipt.verbs
                ):
                    found.append((row, states))
        return found


def _call(row: Row) -> str:
    return row.sheet.receipt.summary


def _names_only(tokens: Tokens) -> Tokens:
    return frozenset(token for token in tokens - _NOT_SUBJECT if token[0] != "#" or len(token) > 3)


def _overlap(subject: Tokens, row: Row) -> int:
    own = row.tokens.union(*(cell.label for cell in row.cells if cell.value is None and cell.text.lower() in _ALL))
    above = frozenset(stems(row.sheet.receipt.call.name)).union(*(other.tokens for other in row.lineage[1:]))
    return sum((4 if token[0] in "=#" else 1) * (2 if token in own else token in above) for token in subject)


_ALL = WELL | FINISHED | ILL | UNFINISHED | {"success"}


def _states_of(row: Row) -> frozenset[str]:
    if row.is_own:
        return frozenset()
    if row.is_free_text:
        words = (
            _LETTERS.findall(_NONE_OF.sub("", row.text.lower()))
            if len(row.text) < 130 and "exit" not in row.text.lower().replace("exited (", "")
            else []
        )
        return (
            frozenset()
            if "not" in words
            else _ALL.intersection(words) - {"up", "open", "progress", "error", "timeout", "available", "down"}
        )
    states: set[str] = set()
    for cell in row.cells:
        text = cell.text.lower()
        if cell.value is None and not cell.own:
            key = cell.name.rpartition("/")[2].lower().removeprefix("is_")
            if text in ("true", "false") and key in WELL | FINISHED - {"ok"}:
                states.add(key if text == "true" else f"not {key}")
            elif text in _ALL - {"green", "open", "draft"} or (cell.label & _STATUS_FIELD and len(text) < 40):
                states |= _ALL.intersection(_LETTERS.findall(text)) if not text.startswith("not") else {"notready"}
    return frozenset(states)


def _opposes(word: str, states: frozenset[str]) -> bool:
    if word in states:
        return False
    if f"not {word}" in states:
        return True
    good = states & (WELL | FINISHED | {"success"})
    if word in WELL:
        return bool(states & ILL) and not good - {"enabled"}
    if word in FINISHED:
        return bool(states & (ILL | UNFINISHED)) and not good - {"running"}
    return bool(good - {"running"} if word in UNFINISHED else good) and not states & (ILL | UNFINISHED - {"running"})
