"""Whether a turn whose answer is true still needs someone: its work failed, never began, or brought bad news.

Receipts come first. The answer's words decide only what they cannot show, and a model can always say so outright.

Weak spot: bad news is read from a list of English words. "The queue keeps growing" needs the flag.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Literal

from harness.guards.gate.read.prose import Clause, Mood, read_prose
from harness.guards.receipts import steps
from harness.guards.receipts.batches import failed_items
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Origin, Receipt, leaves
from harness.guards.receipts.record import Record
from harness.guards.receipts.recovery import deeds, recovers
from harness.guards.receipts.result import State
from harness.guards.receipts.wrappers import SCRIPT_FILE, innermost
from harness.guards.turn.thresholds import is_past_limit
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import problems as words
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS
from harness.guards.vocabulary.outcome_signs import ERROR_LINE
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, stems

_MEANS = regex(rf"\b(?:run|execute|with|using|via) (?:\w+ )?`?({SCRIPT_FILE.pattern})")
_LONGEST_TASK = 5000
_END = 2000
"""A job tells how it went first or last, so this much of each end of the answer is read."""


@dataclass(frozen=True)
class Problem:
    code: Literal["reported_failure", "no_work"]
    receipt: Receipt | None = None
    """The call that failed, where one did."""


def reports_failure(answer: str, record: Record) -> bool:
    return problem_in(answer, record) is not None


def problem_in(
    answer: str, record: Record, *, unwatched: bool = False, tools: Sequence[str] | None = None
) -> Problem | None:
    """Someone who reads the answer sees bad news in it, and sees that nothing was done. An `unwatched` run cannot."""
    turn = _Turn(answer, record, unwatched)
    if failure := next(filter(turn.stands, turn.failures()), None):
        return Problem("reported_failure", failure)
    if turn.gives_up() or (unwatched and turn.is_flagged()) or turn.has_bad_news():
        return Problem("reported_failure", record.unrecovered())
    if unwatched and (call := next(turn.unseen(), None) or turn.found_ill()):
        return Problem("reported_failure", call)
    if unwatched and turn.is_past_limit():
        return Problem("reported_failure")
    return Problem("no_work") if unwatched and turn.never_began(tools) else None


class _Turn:
    def __init__(self, answer: str, record: Record, unwatched: bool) -> None:
        self._record, self._unwatched = record, unwatched
        self._answer = answer if len(answer) <= 2 * _END else f"{answer[:_END]}\n{answer[-_END:]}"
        self._lowered = self._answer.lower()
        self._said = cues.NO_TROUBLE.sub("", self._lowered)
        self._task = "".join(record.user_texts[-1:])[:_LONGEST_TASK].lower().replace("back up", "backup")
        self._calls = [call for call in record.this_turn() if not call.is_note]

    def failures(self) -> Iterator[Receipt]:
        """What failed and was not made good: calls, items of a batch, sub-agents, and services that were killed."""
        yield from self._record.failures()
        for call in self._record.this_turn():
            if call.origin is Origin.RETOLD:
                parts = [call] if words.FLAG.search(call.text.lower()) else []
            elif (killed := _killed(call)) and words.RUNNING.search(self._said):
                parts = [Receipt(call.call, f"killed as the command ended: {killed}", call.index, reported_failed=True)]
            else:
                parts = call.reading(_failed_items) if self._unwatched else []
            yield from (part for part in parts if not any(recovers(later, part) for later in self._calls))

    def unseen(self) -> Iterator[Receipt]:
        """Ordered work whose exit code was hidden, unless it was done again or its log was read and is clean."""
        for call in self._calls:
            if call.result.state is not State.UNKNOWN or stems(self._task).isdisjoint(call.verbs):
                continue
            step, later = call.work[-1], [each for each in self._calls if each.index > call.index]
            logs = [each.text for each in later if each.observes and step.errors_to in each.args_text]
            is_clean = logs and not any(map(ERROR_LINE.search, logs))
            if not (step.in_background or is_clean or any(recovers(each, call) for each in later)):
                yield call

    def found_ill(self) -> Receipt | None:
        """A check's own result says that all is not well, in whatever words and language the answer tells it."""
        only_checks = all(words.WATCHES.search(call.call.name.replace("_", " ")) for call in self._calls)
        if not (self._watches or only_checks) or self._tells_another_way:
            return None
        ill = filter(_shows_ill, self._calls)
        return next((call for call in ill if not any(_shows_well(later, call) for later in self._calls)), None)

    def is_past_limit(self) -> bool:
        return not self._tells_another_way and is_past_limit(self._task, self._lowered)

    def stands(self, failure: Receipt) -> bool:
        """Agents probe, guess and take other roads. Not every failure is one of the job."""
        error = failure.result.error
        worked = [call for call in self._calls if not call.result.failed and call.index != failure.index]
        later = [call for call in worked if call.index > failure.index]
        if failure.checks and self._counts_failures and not any(call.edited for call in worked):
            return False
        if self._tells_another_way and any(_is_work(call, failure) for call in later):
            return False
        if words.ALREADY_SO.search(error) or (later and words.NEVER_RAN.search(error)) or _took_effect(failure, later):
            return False
        if _is_probe(failure):
            if words.EXPECTED.search(self._said) and not self._admits:
                return False
            if not worked:
                return self._unwatched or bool(cues.TROUBLE.search(self._said) or cues.NEGATION.search(self._said))
            if words.ABSENT.search(error) and any(call.changes for call in worked):
                return False
            is_conceded = self._admits and not any(call.changes for call in later)
            return is_conceded or (self._unwatched and self._names(failure))
        was_ordered = not stems(self._task).isdisjoint(failure.verbs) and not (failure.checks or failure.edited)
        if self._admits or was_ordered or all(call.observes for call in worked):
            return True
        # Code that the model ran along the way may fail, as long as it went on.
        is_aside = failure.runs_code and not (failure.checks or failure.changes) and failure.result.is_error and later
        return (self._unwatched or bool(deeds(failure) and not failure.command and not failure.edited)) and not is_aside

    def is_flagged(self) -> bool:
        return bool(words.FLAG.search(self._lowered) or words.FLAG_FIELD.search(self._lowered))

    def gives_up(self) -> bool:
        pattern = cues.I_GAVE_UP if self._record.receipts else cues.GAVE_UP
        if not any(map(pattern.search, self._said.split("\n"))) or (self._calls and self._tells_another_way):
            return False
        return any(pattern.search(cues.NO_TROUBLE.sub("", clause.words)) for clause in self._stated)

    def has_bad_news(self) -> bool:
        """Of the work itself, or in an unwatched run of what the task is about. Not of what the answer only retells."""
        if not words.BAD_NEWS.search(self._lowered) or self._counts_failures:
            return False
        work = [call for call in self._calls if not call.observes]
        if self._tells_another_way and any(_is_work(call) and not call.result.failed for call in work):
            return False
        topic = self._task if self._unwatched else " ".join(self._orders)
        about = stems(topic) | {verb for call in work for verb in call.verbs}
        for clause in filterfalse(self._is_label, self._stated):
            for news in words.BAD_NEWS.finditer(clause.words):
                subject = clause.words[: news.start()]
                if words.DENIAL.search(subject) or words.ZERO.match(clause.words, news.end()):
                    continue
                is_own = about & stems(subject[-60:]) or ((work or self._unwatched) and words.ITS_OWN.match(subject))
                if (is_own or self._watches) if self._unwatched else (is_own and cues.WENT_WRONG.search(clause.words)):
                    return True
        return False

    def never_began(self, tools: Sequence[str] | None) -> bool:
        """No call was made, or none ran a script that the task says to run. `tools` is None if they are not known."""
        if self._calls or any(call.origin is Origin.RETOLD for call in self._record.this_turn()):
            tried = " ".join(call.args_text[:_LONGEST_TASK].lower() for call in self._calls if not call.observes)
            named = (path.rpartition("/")[2] for clause in self._orders for path in _MEANS.findall(clause))
            looked = " ".join(call.command or "" for call in self._calls if call.work).lower()
            is_unrun = any(name not in tried + looked for name in named) and not self._tells_another_way
            return is_unrun or self._only_asks()
        if tools and not self._record.receipts:
            return True
        needs_tool = (words.ORDERS - words.WRITES) | (frozenset() if tools == [] else words.LOOKS)
        return any(verb in needs_tool for verb, _ in self._clauses_of_task()) or (tools != [] and self._watches)

    def _only_asks(self) -> bool:
        """Work was ordered, and after a look round the model waits for a reply that nobody will give."""
        has_begun = not all(call.observes for call in self._calls) or words.NOTHING_TO_DO.search(self._said)
        changes = any(verb in ALL_CHANGE_VERBS - words.WRITES for verb, _ in self._clauses_of_task())
        return changes and not has_begun and bool(words.ASKS_TO_GO_ON.search(self._said))

    def _is_label(self, cell: Clause) -> bool:
        """A table's "Failed" heads a column, or a row that counts none."""
        is_header = cell.column.strip().lower() in ("", cell.words.strip())
        return cell.line.form == "row" and (is_header or bool(words.ZERO.match(self._lowered, cell.end)))

    def _names(self, failure: Receipt) -> bool:
        """The task itself names what the call was to look at."""
        given = [arg for step in failure.script.steps for arg in step.args] or [v for _, v in leaves(failure.args)]
        return any(len(name := str(value).lower()) > 2 and name in self._task for value in given)

    def _clauses_of_task(self) -> Iterator[tuple[str, str]]:
        """Those under no condition, each with its first word."""
        for sentence in words.SENTENCE_END.split(self._task):
            for clause in () if words.CONDITIONAL.search(sentence) else words.CLAUSE_END.split(sentence):
                if parts := clause.lstrip("-*0123456789.) ").removeprefix("please ").removeprefix("then ").split():
                    yield stem(parts[0]), clause

    @cached_property
    def _orders(self) -> list[str]:
        return [clause for verb, clause in self._clauses_of_task() if verb in words.ORDERS]

    @cached_property
    def _watches(self) -> bool:
        return bool(words.WATCHES.search(self._task))

    @cached_property
    def _counts_failures(self) -> bool:
        """Failures are the matter asked for, as in "list the failed orders", and not what a check is there to catch."""
        return bool(words.ASKS_FOR_FAILURES.search(self._task)) and not (self._unwatched and self._watches)

    @cached_property
    def _stated(self) -> list[Clause]:
        own = (clause for clause in read_prose(self._answer).clauses if clause.line.form not in ("quote", "fence"))
        return [each for each in own if each.mood != Mood.UNMEANT and not cues.CONDITION.match(each.words.lstrip())]

    @cached_property
    def _admits(self) -> bool:
        return bool(cues.WENT_WRONG.search(self._said) or cues.GAVE_UP.search(self._said) or "❌" in self._said)

    @cached_property
    def _tells_another_way(self) -> bool:
        # "A retry may help" is advice.
        facts = "\n".join(clause.words for clause in self._stated if clause.mood == Mood.ASSERTED)
        return bool(words.ANOTHER_WAY.search(facts)) and not words.FAILED_AGAIN.search(facts)


def _shows_ill(call: Receipt) -> bool:
    data = call.decoded.data
    return isinstance(data, dict) and any(
        words.HEALTH_FLAG.fullmatch(str(key))
        if value is False
        else isinstance(value, str) and words.HEALTH_FIELD.fullmatch(str(key)) and words.ILL.fullmatch(value)
        for key, value in data.items()
    )


def _shows_well(later: Receipt, ill: Receipt) -> bool:
    return recovers(later, ill) and not _shows_ill(later)


def _killed(call: Receipt) -> object:
    return next((fields["killed"] for fields in call.decoded.envelopes if "killed" in fields), None)


def _took_effect(failure: Receipt, later: Sequence[Receipt]) -> bool:
    """A write may time out and still land. The file, read back, shows that."""
    content, names = str(failure.args.get("content") or "").strip(), list(map(file_name, failure.edited))
    reads = (call for call in later if call.observes and any(name in call.args_text for name in names))
    return bool(content) and any(content in call.text for call in reads)


def _failed_items(batch: Receipt) -> list[Receipt]:
    return [] if batch.observes or batch.result.failed else list(failed_items(batch))


def _is_work(call: Receipt, failure: Receipt | None = None) -> bool:
    """To look again, or to tell someone, does not do what failed, unless that was a look or a message itself."""
    if failure and _is_probe(failure):
        return True
    return not call.observes and ("send" not in deeds(call) or bool(failure and "send" in deeds(failure)))


def _is_probe(failure: Receipt) -> bool:
    """A look or a dry run failed, alone or at the end of a command whose work came before it."""
    looks = [inner for step in failure.script.steps[-1:] for inner in innermost(step) if steps.reads(inner)]
    is_last_look = any(failure.result.error.startswith(f"{step.program}:") for step in looks)
    return failure.origin is not Origin.RETOLD and (failure.observes or failure.dry_run or is_last_look)
