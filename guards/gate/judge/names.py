"""Rulings on names: a word of one record told of another, a code since replaced, and the machine's system."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from harness.guards.gate.bind.names import NameBinder
from harness.guards.gate.bind.staleness import repeats
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.texts import Original, Source, Texts
from harness.guards.gate.judge.cells import at_cell
from harness.guards.gate.judge.rulings import Ruling, Span, at_place, of_original
from harness.guards.gate.read.mentions import Context, Mention
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.text.wording import holding
from harness.guards.vocabulary import cues, naming
from harness.guards.vocabulary.languages import ENGLISH
from harness.policies.model import VerifyRules

_MAX_CHANGED_WORDS = 3
_SHORT_RESULT = 600
_RECENT_RESULTS = 30


def judge_names(
    context: Context, evidence: Evidence, bound: Mapping[Mention, Cell], rules: VerifyRules
) -> Iterator[tuple[Span, Ruling]]:
    binder = NameBinder(context, evidence, bound)
    yield from _outdated(context, evidence, binder)
    for clause in context.prose.clauses:
        if "system_state" in rules.never_from_memory and cues.MACHINE.search(clause.words):
            yield from _platforms(clause, evidence)
        if not (rows := binder.records_of(clause)) or clause.mood > Mood.FUTURE:
            continue
        for span, cell in binder.of_another_record(clause, rows) if _affirms(clause) else ():
            reason = f"for the record that this sentence speaks of, the result shows {cell.text}"
            yield span, at_cell(Status.CONTRADICTED, "other_name", reason, cell)
        for span, cell in binder.of_another_line(clause) if _affirms(clause) else ():
            reason = f"the result has this in another line; for {cell.text} it shows: {cell.excerpt}"
            yield span, at_cell(Status.CONTRADICTED, "other_line", reason, cell)
        for span, cell in binder.in_place_of_another(clause, rows) if context.prose.language is ENGLISH else ():
            yield span, at_cell(Status.CONTRADICTED, "displaced_name", f"the result is about {cell.text}", cell)


def _outdated(context: Context, evidence: Evidence, binder: NameBinder) -> Iterator[tuple[Span, Ruling]]:
    """A word or a seat's short code, told as the present one although the same call has since given another."""
    present = [
        (clause, said) for clause in context.prose.clauses for said in naming.PRESENT_WORD.finditer(clause.words)
    ]
    recent = evidence.receipts[-_RECENT_RESULTS:] if present else []
    short = [each for each in recent if len(each.text) < _SHORT_RESULT and each.observes and not each.result.is_error]
    for old in short:
        new = next((later for later in reversed(short) if repeats(old, later)), None)
        if not new or new.turn != evidence.record.turn:
            continue
        before, after = _words(old), _words(new)
        gone, added = before.keys() - after.keys(), sorted(after.keys() - before.keys())
        if not added or len(gone) > _MAX_CHANGED_WORDS or any(map(binder.says, added)):
            continue
        reason = "a later result of the same call shows otherwise; report the latest state"
        for clause, said in present:
            start, end = said.span(said.lastindex or 0)
            is_past = cues.EARLIER.search(clause.words.replace(" from ", " ")) and said[2]
            if (
                clause.words[start:end] in gone
                and not (is_past or clause.is_glossed)
                and _affirms(clause, Mood.ADVISED if said[2] else Mood.ASSERTED)
            ):
                ruling = at_place(Status.STALE, "stale_name", reason, Location(new, *after[added[0]]))
                yield (clause.start + start, clause.start + end), ruling


def _words(receipt: Receipt) -> dict[str, Span]:
    return {word[0]: word.span() for word in naming.WORD_OR_CODE.finditer(receipt.text.lower())}


def _platforms(clause: Clause, evidence: Evidence) -> Iterator[tuple[Span, Ruling]]:
    for name in cues.PLATFORMS.finditer(clause.words) if _affirms(clause, Mood.FUTURE) else ():
        aliases = next((group for group in cues.SAME_PLATFORM if name[0] in group), (name[0],))
        shown = next((at for alias in aliases for at in Texts(evidence).results(holding(alias))), None)
        reason = "no tool result shows this of the machine; a profile describes the user"
        unshown = Ruling(Status.UNSUPPORTED, reason, rule="from_memory")
        ruling = of_original(Original(Source.RESULT, shown), "name") if shown else unshown
        yield (clause.start + name.start(), clause.start + name.end()), ruling


def _affirms(clause: Clause, weakest: Mood = Mood.ASSERTED) -> bool:
    return clause.mood <= weakest and not cues.NEGATION.search(naming.IN_QUOTES.sub("", clause.words))
