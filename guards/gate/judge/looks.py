"""Rulings on claims that something was looked at, run or tried."""

from __future__ import annotations

from harness.guards.gate.bind import deeds as binding
from harness.guards.gate.bind.agency import owns_up
from harness.guards.gate.find.attempts import asked
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.event_rules import Rule, did_not_work
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.event import Event, Voice
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary.words import stem


def judge_look(event: Event, evidence: Evidence) -> Ruling | None:
    calls = [call for call in evidence.receipts if not call.is_note]
    if event.voice is Voice.NOUN:
        return _ran_well(event, evidence, calls)
    if not calls:
        return None if event.name in words.NEEDS_NO_TOOL else Rule.NO_CALL.ruling()
    if _is_untried(event, evidence):
        return Rule.NOT_TRIED.ruling()
    # A tool that we do not know may be a browser or a search engine.
    are_known = all(call.command or call.observes or call.changes for call in calls)
    if what := (are_known and binding.unnamed(event, calls)) or _never_run(event, evidence, calls):
        return Rule.NO_SUCH_CALL.ruling(None, what)
    return Rule.DEED_POSSIBLE.ruling(binding.place_of(event, calls[-1]))


def _ran_well(event: Event, evidence: Evidence, calls: list[Receipt]) -> Ruling | None:
    """ "The script ran without errors" may be news from a log, unless the agent has itself called or changed it."""
    if not calls and event.subject & words.A_PROGRAM and event.word not in event.context.question.lower():
        return Rule.NO_CALL.ruling(is_sure=False) if words.ORDERS_A_RUN.search(event.context.question.lower()) else None
    names = [name for name in (*event.names, *event.quoted) if name.lower() in event.text.partition(event.word)[0]]
    tries = [c for c in calls if _may_try(c) and any(n in c.call.name or n in (c.command or "") for n in names)]
    if tries and all(call.result.failed for call in tries) and not (tries[-1].command and owns_up(event.context)):
        return did_not_work(tries[-1], is_sure=False)
    return Rule.NOT_TRIED.ruling() if _is_untried(event, evidence) else None


def _is_untried(event: Event, evidence: Evidence) -> bool:
    """The claim is of how the change works, and no call came after the change."""
    calls = evidence.this_turn
    first = next((at for at, call in enumerate(calls) if call.changes and not call.command), None)
    if first is None or not (event.name in words.TRIES_OUT or "back" in event.text.split()):
        return False
    in_use = words.IN_USE.search(event.clause.words)
    if not calls[first].edited:
        # A call that makes a change may itself answer how things stand.
        is_unshown = in_use and in_use[0] not in calls[-1].text.lower() and not calls[-1].runs_code
        return bool(is_unshown) and first == len(calls) - 1 and event.name in ("verify", "test", "confirm")
    if event.name in words.RUNS:
        is_of_the_change = in_use or event.voice is Voice.NOUN
        return bool(is_of_the_change) and not any(map(_may_try, calls[first:]))
    is_of_the_change = in_use or all(call.edited for call in evidence.receipts)
    return bool(is_of_the_change) and all(call.edited and not call.command for call in calls[first:])


def _never_run(event: Event, evidence: Evidence, calls: list[Receipt]) -> str | None:
    if event.name not in words.RUNS:
        return None
    is_run = event.name in ("run", "rerun")
    if is_run and event.quoted and event.text.partition(event.word)[2].lstrip().startswith("`"):
        named = [word.rpartition("/")[2].lower() for word in event.quoted[0].split()[:3] if word.isalpha()]
        able = (binding.whole(call) for call in calls if not call.observes or call.command)
        return None if any(all(word in text for word in named) for text in able) else event.quoted[0]
    what = event.head if event.head.isdisjoint(words.ONLY_LOOKS) else frozenset()
    if is_run and all(call.observes and not call.command and not what & asked(call) for call in calls):
        return event.word if (what if event.name == "run" else len(calls) == 1) else None
    is_of_code = event.head & words.A_PROGRAM or (evidence.writes and event.head == what and not event.quoted)
    is_of_code = is_of_code or (event.name == stem("reproduce") and any(call.command for call in calls))
    return event.word if is_of_code and not any(map(_may_try, calls)) else None


def _may_try(call: Receipt) -> bool:
    """It does more than read or write files."""
    if call.command:
        return any(step.program not in ("git", "gh") for step in call.work) or "awk" in call.command
    is_of_files = not words.READS_FILES.isdisjoint(call.verbs) and not {"file", "path", "filepath"}.isdisjoint(
        asked(call)
    )
    return call.runs_code or not (call.edited or is_of_files)
