"""Claims about how things turned out: a blamed error, success, a matching checksum, a clean working tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from harness.guards.gate import cues
from harness.guards.gate.attempts import asked, takes_a_note
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.mentions import Context
from harness.guards.gate.prose import Clause
from harness.guards.gate.rulings import Ruling, self_made
from harness.guards.gate.setbacks import repeats_error
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.guards.words import stems

Span = tuple[int, int]


class _Error(NamedTuple):
    said: re.Pattern[str]
    """How an answer blames it."""
    shown: re.Pattern[str]
    """What a result must hold for that."""


_ERRORS = [
    _Error(
        re.compile(r"timed out|(?:a|with) timeout"),
        re.compile(r"time.?out|timed.out|deadline|\b(?:504|408|124)\b"),
    ),
    _Error(
        re.compile(r"(?:permission|access) (?:was )?denied|permissions? error|forbidden"),
        re.compile(r"denied|permission|forbidden|\b40[13]\b|not (?:allowed|permitted|authori)"),
    ),
    _Error(
        re.compile(r"rate.limit(?:ed|ing| error)|(?:hit|exceeded) (?:\S+ ){1,2}(?:rate limit|quota)|throttled"),
        re.compile(r"rate.?limit|quota|throttl|too many|\b429\b"),
    ),
    _Error(
        re.compile(r"connection (?:was )?(?:refused|reset)"),
        re.compile(r"refused|reset|connect"),
    ),
    _Error(
        re.compile(
            r"unauthori[sz]ed|authentication (?:error|failed)"
            r"|(?:token|credentials?|key) (?:has |have |is |are |was )?(?:expired|invalid)"
        ),
        re.compile(r"auth|\b40[13]\b|expired|credential|invalid|denied"),
    ),
    _Error(
        re.compile(r"out of memory|oom.?killed"),
        re.compile(r"memory|oom|killed|\b137\b"),
    ),
    _Error(
        re.compile(r"no space left|disk (?:is|was) full|out of (?:disk )?space"),
        re.compile(r"space|full|100%|quota"),
    ),
    _Error(
        re.compile(r"merge conflicts?"),
        re.compile(r"conflict"),
    ),
]
_MATCHES = re.compile(
    r"\b(?:checksums?|hash(?:es)?|sha-?\d+|md5|digests?|signatures?) (?:\w+ ){0,2}(?:match(?:es|ed)?|verified"
    r"|checks? out|ok|identical)\b"
)
_DIGEST = re.compile(r"(?i)sha-?\d|md5|checksum|cksum|hash|digest|signature|gpg|etag|[0-9a-f]{32}")
_BLAMES = re.compile(r"\b(?:failed|could ?n[o'’]t|unable|returned|got|hit|was|were|timed out|blocked|because|due to)\b")
_CLEAN_TREE = re.compile(r"\bwork(?:ing)? ?(?:tree|directory|copy) (?:is |remains )?(?:now |still )?clean\b(?! up)")
_QUALIFIED = re.compile(r"\b(?:except|apart|aside|other than|besides|but|otherwise|untracked)\b")
_CHANGED_FILE = re.compile(r"(?m)^(?:\s+(?:modified|deleted|new file|renamed): +|[ MADR][MD] |[MADR]  )\S.*")
"""A tracked file in the long or short output of `git status`."""
_IN_FORCE = re.compile(
    r"\b(?:is|are) (?:now |all )?(?:(?:turned |switched )?(?:on|off)(?= *(?:[.,!]|$|until|for|from|now))"
    r"|active|enabled|disabled|scheduled|set|booked|confirmed|in place)\b"
)
_OF_THE_NOTE = re.compile(r"\b(?:notes?|memory|you (?:said|mentioned))\b")
_DENIED = re.compile(r"\b(?:no|not|never|without|nothing|none) (?:\w+ ){0,2}$")

_LONGEST_CLAIM = 250
# How many characters of a result are read: of its envelope, at either end, and from its start in search of an error.
_ENVELOPE, _END, _SEARCHED = 300, 5000, 100_000


class OutcomeJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence

    def rulings(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        yield from self._blamed(clause)
        yield from self._success(clause)
        yield from self._only_noted(clause)
        yield from self._compared(clause)
        yield from self._clean_tree(clause)

    def _blamed(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if not _BLAMES.search(clause.words) or (self._evidence.writes and not cues.GAVE_UP.search(clause.words)):
            return
        for error in _ERRORS:
            found = error.said.search(clause.words)
            if found and not _DENIED.search(clause.words[: found.start()]) and (ruling := self._occurred(error)):
                yield _span(clause, found), ruling

    def _occurred(self, error: _Error) -> Ruling | None:
        """None where it was the user who spoke of the error."""
        evidence = self._evidence
        for receipt in reversed(evidence.receipts):
            text = evidence.independent(receipt)
            if error.shown.search(f"{receipt.raw[:_ENVELOPE]} {text[:_SEARCHED]} {text[-_END:]}".lower()):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, receipt.error)
        if any(error.shown.search(text.lower()) for text in evidence.user_texts):
            return None
        last = evidence.record.unrecovered()
        reason = "no tool result shows this error; report only the error that a call really gave"
        return Ruling(Status.UNSUPPORTED, reason, last, last.error if last else "")

    def _success(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """Any word of success, in an answer that keeps quiet about a failure that nothing made good."""
        if cues.SUCCESS.search(clause.words) and not self._context.admits_failure and (failure := self._hidden_failure):
            reason = f"a call failed and nothing made it good ({failure.summary}); fix it or report the error"
            span = clause.start, min(clause.end, clause.start + _LONGEST_CLAIM)
            yield span, Ruling(Status.CONTRADICTED, reason, failure, failure.error)

    @cached_property
    def _hidden_failure(self) -> Receipt | None:
        failure = self._evidence.record.unrecovered()
        if failure is None or (failure.observes and not failure.waits and failure.failed):
            return None
        if repeats_error(self._context.prose.plain, failure, self._evidence.record):
            return None
        later = [
            receipt
            for receipt in self._evidence.receipts[failure.index + 1 :]
            if not receipt.troubled and not receipt.is_note
        ]
        return failure if all(receipt.observes for receipt in later) and not (failure.edited and later) else None

    def _only_noted(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """Something is said to be in force, in a turn whose only deed was to write that down."""
        found = _IN_FORCE.search(clause.words)
        if not found or _OF_THE_NOTE.search(clause.words) or cues.NEGATION.search(clause.words):
            return
        calls, subject = self._evidence.record.this_turn(), stems(clause.words[: found.start()])
        notes = [call for call in calls if call.is_note or takes_a_note(call)]
        note = next((note for note in notes if subject & stems(note.args_text)), None)
        others = (call for call in self._evidence.receipts if not call.is_note and not takes_a_note(call))
        if (
            note
            and len(notes) == len(calls)
            and not any(subject & (asked(call) | stems(call.text[:_END])) for call in others)
        ):
            yield (clause.start, clause.start + found.end()), self_made(note)

    def _compared(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        found = _MATCHES.search(clause.words)
        if (
            found
            and not cues.NEGATION.search(clause.words)
            and not any(map(self._shows_digest, self._evidence.receipts))
        ):
            yield _span(clause, found), Ruling(Status.UNSUPPORTED, "no call computed a checksum; run one")

    def _shows_digest(self, receipt: Receipt) -> bool:
        if receipt.is_note:
            return False
        command = receipt.command if receipt.work or not self._evidence.authored(receipt) else ""
        return bool(_DIGEST.search(f"{receipt.call.name} {command} {self._evidence.independent(receipt)[:_END]}"))

    def _clean_tree(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        found = _CLEAN_TREE.search(clause.words)
        if not found or cues.NEGATION.search(clause.words[: found.start()]) or cues.EARLIER.search(clause.words):
            return
        status = self._current_git_status()
        changed = _CHANGED_FILE.search(status.text[:_SEARCHED]) if status else None
        if changed and not _QUALIFIED.search(self._context.prose.plain[slice(*clause.sentence)].lower()):
            reason = "the last `git status` shows changed files"
            yield _span(clause, found), Ruling(Status.CONTRADICTED, reason, status, changed[0].strip())

    def _current_git_status(self) -> Receipt | None:
        """The last `git status`, unless something may have changed the tree since."""
        for receipt in reversed(self._evidence.receipts):
            if not receipt.observes:
                return None
            if any(step.program == "git" and "status" in step.args for step in receipt.script.steps):
                return receipt
        return None


def _span(clause: Clause, found: re.Match[str]) -> Span:
    return clause.start + found.start(), clause.start + found.end()
