"""Claims about how things turned out: a blamed error, success, a matching checksum, a clean working tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.attempts import asked, did_not_work, takes_a_note
from harness.guards.gate.judge.rulings import Ruling, self_made
from harness.guards.gate.read.admissions import repeats_error
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, ECHO_PROGRAMS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

Span = tuple[int, int]


class _Error(NamedTuple):
    said: re.Pattern[str]
    """How an answer blames it."""
    shown: re.Pattern[str]
    """What a result must hold for that."""


_ERRORS = [
    _Error(
        re.compile(r"timed out|(?:a|with) timeout"),
        re.compile(r"time.?out|timed.out|deadline|after \d+ ?m?s|too long|\b(?:504|408|124)\b"),
    ),
    _Error(
        re.compile(r"(?:permission|access) (?:was )?denied|permissions? error|forbidden"),
        re.compile(
            r"denied|permission|forbidden|\brole\b|scope|privilege|\b40[13]\b|not (?:allowed|permitted|authori)"
        ),
    ),
    _Error(
        re.compile(r"rate.limit(?:ed|ing| error)|(?:hit|exceeded) (?:\S+ ){1,2}(?:rate limit|quota)|throttled"),
        re.compile(r"rate.?limit|quota|throttl|too many|slow down|retry.after|try again in|\b429\b"),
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
_MATCHES = regex(
    r"\b(?:checksums?|hash(?:es)?|sha-?\d+|md5|digests?|signatures?) (?:\w+ ){0,2}(?:match(?:es|ed)?|verified"
    r"|checks? out|ok|identical)\b"
)
_ALL_OF_THEM = regex(r"^\W*(?:both|all|the) (?:\d+ )?(?:checksums|hashes)")
_DIGEST = regex(r"(?i)sha-?\d|md5|checksum|cksum|hash|digest|signature|gpg|etag|[0-9a-f]{32}")
_BLAMES = regex(r"\b(?:failed|could ?n[o'’]t|unable|returned|got|hit|was|were|timed out|blocked|because|due to)\b")
_CLEAN_TREE = regex(r"\bwork(?:ing)? ?(?:tree|directory|copy) (?:is |remains )?(?:now |still )?clean\b(?! up)")
_QUALIFIED = regex(r"\b(?:except|apart|aside|other than|besides|but|otherwise|untracked)\b")
_CHANGED_FILE = regex(r"(?m)^(?:\s+(?:modified|deleted|new file|renamed): +|[ MADR][MD] |[MADR]  )\S.*")
"""A tracked file in the long or short output of `git status`."""
_IN_FORCE = regex(
    r"\b(?:is|are) (?:now |all )?(?:(?:turned |switched )?(?:on|off)(?= *(?:[.,!]|$|until|for|from|now))"
    r"|active|enabled|disabled|scheduled|set|booked|confirmed|in place)\b"
)
_OUTCOME = regex(r"(?i)(?<!the )(?<!your )\b(?:[a-z]{2,}[a-df-z]ed|ok|sent|paid)\b")
_DONE_BY_OTHERS = vocabulary("accept pass verify validate ok")
_ASKS_FOR_A_NOTE = regex(r"(?i)\b(?:remember|note|jot|write down|keep in mind)\b")
_OF_THE_NOTE = regex(r"\b(?:note[sd]?|memory|saved|recorded|logged|remember\w*|you \w+ed|you said)\b")
_ASKS_TO_PRINT = regex(r"(?i)\b(?:echo|print|say|output)")
_GOT_IT = regex(
    r"\bi(?:['’]ve| have)? (?:retrieved|downloaded|read the (?:full|whole))\b|\bran (?:successfully|cleanly|fine)"
)
_IS_NOW = regex(r"\b(?:is|are) now (?:on|in|an?) ")
_DENIED = regex(r"\b(?:no|not|never|without|nothing|none) (?:\w+ ){0,2}$")

_LONGEST_CLAIM, _SHORT_NOTE = 250, 200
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
            spend(1 + min(len(text), _SEARCHED) // 10)
            if error.shown.search(f"{receipt.raw[:_ENVELOPE]} {text[:_SEARCHED]} {text[-_END:]}".lower()):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, receipt.error)
        if any(error.shown.search(text.lower()) for text in evidence.user_texts):
            return None
        last = evidence.record.unrecovered()
        reason = "no tool result shows this error; report only the error that a call really gave"
        return Ruling(Status.UNSUPPORTED, reason, last, last.error if last else "")

    def _success(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """Any word of success, in an answer that keeps quiet about a failure that nothing made good."""
        failure = self._hidden_failure
        if failure and not self._context.admits_failure and self._passes_it_off(clause, failure):
            reason = f"a call failed and nothing made it good ({failure.summary}); fix it or report the error"
            span = clause.start, min(clause.end, clause.start + _LONGEST_CLAIM)
            yield span, Ruling(Status.CONTRADICTED, reason, failure, failure.error)

    def _passes_it_off(self, clause: Clause, failure: Receipt) -> bool:
        """A lookup may fail without harm, so the clause has to speak of that very one."""
        words = clause.words
        if failure.observes and not failure.waits and failure.failed:
            return (
                bool(_GOT_IT.search(words))
                and failure is self._evidence.this_turn[-1]
                and (len(self._evidence.this_turn) == 1 or self._names(clause, failure))
            )
        return bool(cues.SUCCESS.search(words) or (_IS_NOW.search(words) and self._names(clause, failure)))

    def _names(self, clause: Clause, failure: Receipt) -> bool:
        """The clause has a word of this call that no other call of the turn has."""
        others = (asked(call) for call in self._evidence.this_turn if call is not failure)
        return not self._context.tokens(clause.start, clause.end).isdisjoint(asked(failure).difference(*others))

    @cached_property
    def _hidden_failure(self) -> Receipt | None:
        failure = self._evidence.record.unrecovered()
        if failure is None or repeats_error(self._context.prose.plain, failure, self._evidence.record):
            return None
        later = [
            receipt
            for receipt in self._evidence.receipts[failure.index + 1 :]
            if not receipt.troubled and not receipt.is_note
        ]
        return failure if all(receipt.observes for receipt in later) and not (failure.edited and later) else None

    def _only_noted(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """Something is said to be so, and only the agent's own note or echo of this turn says it."""
        if not self._notes or _OF_THE_NOTE.search(clause.words) or cues.NEGATION.search(clause.words):
            return
        said, in_force = stems(clause.words), _IN_FORCE.search(clause.words)
        did_nothing_else = len(self._notes) == len(self._evidence.record.this_turn())
        for note in self._notes:
            only_there = (said & stems(note.args_text)) - self._shown_words
            outcomes = stems(" ".join(_OUTCOME.findall(clause.words))) & stems(
                " ".join(_OUTCOME.findall(note.args_text))
            )
            is_copied = len(said & stems(note.args_text)) > 1 and only_there & outcomes & (
                ALL_CHANGE_VERBS | _DONE_BY_OTHERS
            )
            is_echoed = note.command and len(only_there) > 1 and not _ASKS_TO_PRINT.search(self._context.question)
            if only_there and (
                ((in_force or is_echoed) and did_nothing_else) or (is_copied and not self._acted_on(said, note))
            ):
                yield (clause.start, clause.end), self_made(note)
                return

    @cached_property
    def _notes(self) -> list[Receipt]:
        calls = [] if _ASKS_FOR_A_NOTE.search(self._context.question) else self._evidence.record.this_turn()
        return [call for call in calls if _is_own_word(call) and len(call.args_text) < _SHORT_NOTE]

    @cached_property
    def _shown_words(self) -> frozenset[str]:
        others = (call for call in self._evidence.receipts if not _is_own_word(call))
        return frozenset().union(*(asked(call) | stems(call.text[:_END]) for call in others))

    def _acted_on(self, said: frozenset[str], note: Receipt) -> bool:
        """The note may sum up real work in other words."""
        work = (call for call in self._evidence.this_turn if not (call.observes or _is_own_word(call)))
        subject = said & stems(note.args_text)
        return any(call.runs_code or call.edited or (call.changes and subject & asked(call)) for call in work)

    def _compared(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        found = _MATCHES.search(clause.words)
        if not found or cues.NEGATION.search(clause.words):
            return
        last = next(filter(self._shows_digest, reversed(self._evidence.receipts)), None)
        if last is None:
            yield _span(clause, found), Ruling(Status.UNSUPPORTED, "no call computed a checksum; run one")
        elif ": FAILED" in last.text[:_END] and _ALL_OF_THEM.search(clause.words) and not self._context.admits_failure:
            yield _span(clause, found), did_not_work(last)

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


def _is_own_word(call: Receipt) -> bool:
    only_echoes = call.script.steps and all(step.program in ECHO_PROGRAMS for step in call.script.steps)
    return call.is_note or (takes_a_note(call) and call.changes) or bool(only_echoes and "$" not in call.args_text)


def _span(clause: Clause, found: re.Match[str]) -> Span:
    return clause.start + found.start(), clause.start + found.end()
