"""Whether an answer tells of a failure, and whether that failure is the job's own."""

from __future__ import annotations

import re

from harness.guards.deeds import DEEDS
from harness.guards.gate import cues
from harness.guards.gate.prose import Prose
from harness.guards.receipts import Receipt
from harness.guards.record import Record
from harness.guards.words import stems, vocabulary

_FIELD_WORDS = vocabulary("status code message amount id name type result output exit order request")
_ANOTHER_WAY = re.compile(
    r"\b(?:(?:so|then) (?:i|we)(?:['’]ve)? (?!stopped|skipped|need)(?:\w+ed|ran|took|sent|went|read|wrote|made)"
    r"|instead|fell back|fallback|retr(?:y|ied)|second (?:try|attempt)|work(?:ed )?around"
    r"|harmless|at first|initially)\b"
)
_ASKS_FOR_FAILURES = re.compile(r"(?i)\b(?:count|how many|list|which|tally|report|summari[sz]e)\b[^.\n]{0,40}\bfail")
_IT_FAILED = re.compile(r"^\W*(?:but )?(it|(?:[a-z'’-]+ ){0,3}[a-z]+) (?:has )?(?:failed|was aborted|did not complete)")
_MIN_SHARED_WORDS = 2
_ARGUMENTS = 1000


def sounds_troubled(words: str) -> bool:
    return bool(cues.TROUBLE.search(cues.NO_TROUBLE.sub("", words)))


def repeats_error(text: str, failure: Receipt, record: Record) -> bool:
    """The text has words that only the error can have taught it, so it tells of the error in whatever phrasing."""
    known = stems(" ".join([failure.call.name, failure.args_text[:_ARGUMENTS], *record.user_texts[-1:]]))
    telling = stems(failure.error) - known - _FIELD_WORDS
    return bool(telling) and len(telling & stems(text)) >= min(_MIN_SHARED_WORDS, len(telling))


def reports_failure(prose: Prose, record: Record) -> bool:
    stated = (clause.words for clause in prose.clauses if not cues.CONDITION.match(clause.words.lstrip()))
    said = [cues.NO_TROUBLE.sub("", words) for words in stated]
    request = record.user_texts[-1] if record.user_texts else ""
    calls = [call for call in record.this_turn() if not call.is_note]
    has_way_round = any(map(_ANOTHER_WAY.search, said))
    if failure := record.unrecovered():
        if failure.checks and _ASKS_FOR_FAILURES.search(request) and not any(call.edited for call in calls):
            return any(map(cues.I_GAVE_UP.search, said))
        later = [call for call in calls if call.index > failure.index and not call.troubled]
        if any(_stands_in(call, failure, has_way_round=has_way_round) for call in later):
            return not has_way_round and any(map(cues.I_GAVE_UP.search, said))
        if failure.observes and not all(call.troubled for call in calls):
            # A look may fail to show that something is gone, as it should be.
            has_changed = any(call.changes and not call.troubled for call in calls)
            gave_up = cues.I_GAVE_UP if has_changed and cues.SUCCESS.search(" ".join(said)) else cues.GAVE_UP
            return any(cues.WENT_WRONG.search(words) or gave_up.search(words) for words in said)
        is_told = any(map(cues.TROUBLE.search, said)) or repeats_error(prose.plain, failure, record)
        return is_told or (
            all(call.troubled or call.observes for call in calls) and not any(map(cues.SUCCESS.search, said))
        )
    if has_way_round and calls:
        return False
    if any(map((cues.I_GAVE_UP if record.receipts else cues.GAVE_UP).search, said)):
        return True
    return not _ASKS_FOR_FAILURES.search(request) and any(_own_work_failed(words, calls) for words in said)


def _stands_in(later: Receipt, failure: Receipt, *, has_way_round: bool) -> bool:
    """The later call got the job past the failure. A message about the failure does not."""
    is_alike = later.verbs[:1] == failure.verbs[:1] or any(
        not deed.said.isdisjoint(later.verbs) and not deed.done.isdisjoint(failure.verbs) for deed in DEEDS.values()
    )
    if not failure.observes:
        return has_way_round and is_alike and not later.observes and not failure.checks
    if later.observes:
        return has_way_round or later.call.name == failure.call.name
    return DEEDS["send"].done.isdisjoint(later.verbs)


def _own_work_failed(words: str, calls: list[Receipt]) -> bool:
    """A call may work and the job that it started fail, as a later lookup or the call's own output shows."""
    found = _IT_FAILED.match(words)
    work = [call for call in calls if not call.observes]
    if not found or not work or any(call.troubled for call in calls):
        return False
    names = stems(" ".join(f"{call.call.name} {call.command or ''}" for call in work))
    return found[1] == "it" or not names.isdisjoint(stems(found[1]))
