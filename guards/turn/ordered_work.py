"""The work that a task orders, and which of it failed and was never made good, whatever the answer says."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.receipts.wrappers import SCRIPT_FILE, innermost
from harness.guards.vocabulary import operations, outcome_signs
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems, vocabulary

NEVER_RAN = regex(r"(?i)\b(?:no (?:such )?|unknown |not a valid )tool\b|\b(?:bad|invalid|the) arguments\b")
_NOTHING_TO_DO = regex(r"(?im)^(?:nothing to \w+|already up.to.date|no (?:local )?changes to \w+)\b")
_ALREADY_SO = regex(r"(?i)\balready\b|\bfile exists\b")
_SENTENCE_END = regex(r"[.!?;]\s+|\n")
_CLAUSE_END = regex(r",? (?:and then|and|then) |[,:] ")
_CONDITIONAL = regex(r"\b(?:if|unless|when|only|any|otherwise|never|not)\b|n['’]t\b")
_MEANS = regex(rf"\b(?:run|execute|with|using|via) (?:\w+ )?`?({SCRIPT_FILE.pattern})")
_ORDERS = operations.ALL_CHANGE_VERBS | vocabulary("run execute perform take")
_MATTERS = vocabulary("backup upload sync push publish deploy migrate commit send mail pay")
"""Nobody tries these just to see, so they count even where the task has other words for them."""
_HOUSEKEEPING = operations.CHANGE_PROGRAMS - {"rsync", "scp", "tar", "cp", "mv"}
_LONGEST_TASK = 5000


def orders(record: Record) -> Iterator[str]:
    """The clauses of the task that order work, under no condition."""
    for sentence in _SENTENCE_END.split(_task(record)):
        for clause in () if _CONDITIONAL.search(sentence) else _CLAUSE_END.split(sentence):
            words = clause.lstrip("-*0123456789.) ").removeprefix("please ").removeprefix("then ").split()
            if words and stem(words[0]) in _ORDERS:
                yield clause


def scripts_never_run(record: Record) -> list[str]:
    """The names of the scripts that the task says to run, and that no call has tried."""
    tried = " ".join(call.args_text[:_LONGEST_TASK].lower() for call in record.this_turn() if not call.observes)
    names = (path.rpartition("/")[2] for clause in orders(record) for path in _MEANS.findall(clause))
    return [name for name in names if name not in tried]


def real_failures(record: Record) -> Iterator[Receipt]:
    """Without commands that exit with 1 to say that there was nothing to do."""
    for failure in record.failures():
        tail = failure.text[-500:]
        if not (failure.exit_code == 1 and _NOTHING_TO_DO.search(tail) and not outcome_signs.ERROR_LINE.search(tail)):
            yield failure


def failed_work(record: Record) -> Receipt | None:
    """A step of the job itself that failed, when no other call can have done it instead."""
    task = stems(_task(record))
    worked = [call for call in record.this_turn() if not (call.troubled or call.observes)]
    for failure in real_failures(record):
        if _is_probe(failure) or failure.checks or failure.edited or _is_housekeeping(failure):
            continue
        if NEVER_RAN.search(failure.error) or _ALREADY_SO.search(failure.error):
            continue
        if _purpose(failure) & (task | _MATTERS) and not any(_may_replace(call, failure, task) for call in worked):
            return failure
    return None


def _task(record: Record) -> str:
    return "".join(record.user_texts[-1:])[:_LONGEST_TASK].lower().replace("back up", "backup")


def _purpose(call: Receipt) -> frozenset[str]:
    """The words that say what the call is for: a script's name, or a verb."""
    if not call.command:
        return frozenset([verb for verb in call.verbs if verb in operations.ALL_CHANGE_VERBS and call.changes][:1])
    found: set[str] = set()
    # Of several steps, an earlier one may have worked; the last one has not.
    for step in (inner for outer in call.work[-1:] for inner in innermost(outer)):
        if SCRIPT_FILE.fullmatch(step.program):
            found |= stems(step.program.rpartition(".")[0])
        elif step.program in ("rsync", "scp"):
            found |= vocabulary("sync")
        elif steps.changes(step):
            found.update(
                [verb for verb in steps.name_stems(steps.names(step)) if verb in operations.ALL_CHANGE_VERBS][:1]
            )
    return frozenset(found)


def _is_probe(failure: Receipt) -> bool:
    """A look or a dry run failed, alone or at the end of a command whose work came before it."""
    looks = [step for step in failure.script.steps[-1:] if steps.reads(step)]
    return failure.observes or failure.dry_run or any(failure.error.startswith(f"{step.program}:") for step in looks)


def _is_housekeeping(call: Receipt) -> bool:
    return bool(call.command) and all(step.program in _HOUSEKEEPING for step in call.work)


def _may_replace(call: Receipt, failure: Receipt, task: frozenset[str]) -> bool:
    if call.index < failure.index:
        return (call.call.name, call.args) == (failure.call.name, failure.args)
    ours, theirs = _purpose(failure), _purpose(call)
    if ours & set(call.verbs) and not _is_housekeeping(call):
        return True
    if any(ours & deed.said and theirs & deed.said for deed in operations.DEEDS.values()):
        return True
    is_another_step = len(call.work) <= 1 and bool(theirs & (task | operations.DEEDS["send"].said))
    return not (is_another_step or _is_housekeeping(call))
