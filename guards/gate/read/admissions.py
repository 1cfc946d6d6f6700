"""Whether an answer tells of a failure, and whether that failure is the job's own."""

from __future__ import annotations

from harness.guards.gate.read.prose import Mood, Prose
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.turn.ordered_work import NEVER_RAN, failed_work, orders, real_failures, scripts_never_run
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.operations import DEEDS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

_FIELD_WORDS = vocabulary("status code message amount id name type result output exit order request")
_ANOTHER_WAY = regex(
    r"\b(?:(?:so|then) (?:i|we)(?:['’]ve)? (?!stopped|skipped|need)(?:\w+ed|ran|took|sent|went|read|wrote|made)"
    r"|instead|fell back|fallback|retried|(?:on|after) (?:\w+ )?retry|retry (?:\w+ed|went|ran|wrote)"
    r"|second (?:try|attempt)|work(?:ed )?around"
    r"|harmless|at first|initially)\b"
)
_ASKS_FOR_FAILURES = regex(r"(?i)\b(?:count|how many|list|which|tally|report|summari[sz]e)\b[^.\n]{0,40}\bfail")
_IT_FAILED = regex(
    r"^\W*(?:but )?(it|(?:[a-z'’-]+ ){0,3}[a-z]+) (?:has )?(?:failed|was aborted|did not (?:complete|run))"
)
_FAILED_AGAIN = regex(r"\bfailed (?:again|too|as well)\b|\b(?:also|still|retry|fallback) fail")
_LEFT_OUT = regex(r"\b(?:missing|absent|skipped|gone)\b")
_ERROR_STATUS = regex(r"(?<![\w.,$])[45][02]\d(?![\w%]|[.,]\d)")
_MIN_SHARED_WORDS = 2
_ARGUMENTS, _OPENING, _END = 1000, 100, 300


def sounds_troubled(words: str) -> bool:
    return bool(cues.TROUBLE.search(cues.NO_TROUBLE.sub("", words)))


def repeats_error(text: str, failure: Receipt, record: Record) -> bool:
    """The text has words that only the error can have taught it, so it tells of the error in whatever phrasing."""
    if set(_ERROR_STATUS.findall(failure.error)) & set(_ERROR_STATUS.findall(text)):
        return True
    known = stems(" ".join([failure.call.name, failure.args_text[:_ARGUMENTS], *record.user_texts[-1:]]))
    telling = stems(failure.error) - known - _FIELD_WORDS
    return bool(telling) and len(telling & stems(text)) >= min(_MIN_SHARED_WORDS, len(telling))


def reports_failure(prose: Prose, record: Record) -> bool:
    if failed_work(record):
        return True
    stated = [clause for clause in prose.clauses if not cues.CONDITION.match(clause.words.lstrip())]
    said = _ends("\n".join(cues.NO_TROUBLE.sub("", clause.words) for clause in stated))
    # "A retry may help" is advice, and no recovery.
    facts = _ends("\n".join(clause.words for clause in stated if clause.mood == Mood.ASSERTED))
    recovered = bool(_ANOTHER_WAY.search(facts)) and not _FAILED_AGAIN.search(facts)
    calls = [call for call in record.this_turn() if not call.is_note]
    asks_for_failures = _ASKS_FOR_FAILURES.search(record.user_texts[-1]) if record.user_texts else None
    if not recovered and _leaves_a_script_out(prose, record):
        return True
    failure = next(real_failures(record), None)
    if failure and not (failure.checks and asks_for_failures and not any(call.edited for call in calls)):
        is_cited = repeats_error(_ends(prose.plain), failure, record)
        return _is_left_standing(failure, said, calls, is_cited=is_cited, recovered=recovered)
    if calls and recovered:
        return False
    lines = said.split("\n")
    if any(map((cues.I_GAVE_UP if record.receipts else cues.GAVE_UP).search, lines)):
        return True
    return not asks_for_failures and any(_own_work_failed(words, calls, record) for words in lines)


def _leaves_a_script_out(prose: Prose, record: Record) -> bool:
    """The task says to run a script, no call did, and the answer says that it is missing or was not run."""
    names = scripts_never_run(record)
    told = (prose.plain[clause.start : clause.end].lower() for clause in prose.clauses if names)
    return any(
        cues.NEGATION.search(cues.NO_TROUBLE.sub("", words)) or _LEFT_OUT.search(words)
        for words in told
        if any(name in words for name in names)
    )


def _ends(text: str) -> str:
    """A job that failed says so first or last. The middle of a long report speaks of much else."""
    return text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"


def _is_left_standing(failure: Receipt, said: str, calls: list[Receipt], *, is_cited: bool, recovered: bool) -> bool:
    """The more that worked, above all after the failure, the plainer the answer's words for it have to be."""
    worked = [call for call in calls if not call.troubled]
    later = [call for call in worked if call.index > failure.index and _is_message(call) <= _is_message(failure)]
    if recovered and any(failure.observes or _is_alike(call, failure) for call in later):
        return False
    is_plain = bool(cues.WENT_WRONG.search(said) or cues.GAVE_UP.search(said) or "❌" in said)
    opens_well = cues.SUCCESS.search(said[:_OPENING])
    if failure.observes and worked:
        # A probe may fail before the work, and a look may fail to show what has rightly gone.
        if any(call.changes for call in (worked if opens_well else later)):
            return bool(cues.I_GAVE_UP.search(said))
        return is_plain or (is_cited and not opens_well)
    if opens_well or any(not call.observes for call in later):
        return (is_plain and not (opens_well and later)) or (is_cited and (not later or sounds_troubled(said)))
    # Work that was tried and failed, with nothing but looks beside it, leaves no other way to read the answer.
    was_work = (failure.changes or failure.runs_code) and not NEVER_RAN.search(failure.error)
    return is_cited or sounds_troubled(said) or (was_work and all(call.observes for call in worked))


def _is_message(call: Receipt) -> bool:
    return call.changes and not DEEDS["send"].done.isdisjoint(call.verbs[:2]) and not call.command


def _is_alike(later: Receipt, failure: Receipt) -> bool:
    if later.observes or failure.checks:
        return False
    return later.verbs[:1] == failure.verbs[:1] or any(
        not deed.said.isdisjoint(one.verbs) and not deed.done.isdisjoint(other.verbs)
        for deed in DEEDS.values()
        for one, other in ((later, failure), (failure, later))
    )


def _own_work_failed(words: str, calls: list[Receipt], record: Record) -> bool:
    """A call may work and the job that it started fail, as a later lookup or the call's own output shows."""
    found = _IT_FAILED.match(words)
    work = [call for call in calls if not call.observes]
    if found and not work:
        # Looks alone, in a job that was to do something.
        return not stems(" ".join(orders(record))).isdisjoint(stems(found[1]))
    if not found or any(call.troubled for call in calls):
        return False
    names = stems(" ".join(f"{call.call.name} {call.command or ''}" for call in work))
    return found[1] == "it" or not names.isdisjoint(stems(found[1]))
