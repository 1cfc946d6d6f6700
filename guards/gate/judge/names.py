"""Stage four, for names: a word of one record told of another, a state since changed, and the machine's system."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from harness.guards.gate.bind.coverage import is_identifier
from harness.guards.gate.bind.staleness import repeats
from harness.guards.gate.derive.arithmetic import Known
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.rulings import MAX_EXCERPT, Ruling, Span, at_cell, shown_by
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Line, Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Row, Tokens
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.languages import ENGLISH, MONTHS, WEEKDAYS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.places import CITIES
from harness.guards.vocabulary.units import UNITS, ZONES
from harness.guards.vocabulary.words import STOPWORDS, stems, vocabulary
from harness.policies.model import VerifyRules

_PLACE_FIELDS = vocabulary("city location town place site destination region office")
_ENTITY_FIELDS = _PLACE_FIELDS | vocabulary(
    "name author assignee owner vendor supplier carrier customer company organizer manager approver reporter user "
    "sender provider merchant country issuer courier contact employee driver reviewer"
)
_NOT_NAMES = frozenset("true false none yes".split())
_CAPITALISED = regex(r"(?<![\w./-])[A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+){0,2}(?![\w/-])")
_LOWER_WORD = regex(r"\b[a-z]{2,}\b")
_SHORT_CODE = regex(r"\b(?:[A-Z]\d\d?|\d\d?[A-F])\b")
_LONG_WORD = regex(r"[^\W\d_]{3,}")
_STATUS_IS = regex(r"\b(?:(?:status|state)(?: is|:)(?: now| still)?|is (?:now|still|currently))\W+(\w+)")
_ENTITY_SLOT = regex(r"\b(?:in|at|by|from|to|with|via|for|is|was) +$")
_COMPARES = regex(r"\b(?:than|versus|vs|compared|unlike|followed|instead|from|behind|ahead)\b")
_NAME_LENGTHS = range(3, 40)
_ROOT_LENGTH = 5
_MIN_TELLING_KEY = 4
_MAX_CHANGED_WORDS = 3
_SHORT_RESULT = 600

# How many characters before a name may say what it is.
_LABEL_REACH = 30
_SLOT_REACH = 12

# How much of a long answer or record is searched.
_RECENT_RESULTS = 30
_MAX_SIBLINGS = 30
_MAX_ALTERNATIVES = 300
_MAX_FOR_NAMES = 1_000_000
_MAX_FOR_PLATFORMS = 100_000


class NameJudge:
    def __init__(self, context: Context, evidence: Evidence, known: Sequence[Known], rules: VerifyRules) -> None:
        self._context, self._evidence, self._rules = context, evidence, rules
        self._answer = _as_words(context.prose.plain)
        self._bound: dict[Line | None, list[Known]] = {}
        for value in known:
            if value.cell and not value.cell.row.sheet.is_source and len(value.mention.value.text) > 1:
                self._bound.setdefault(value.mention.clause.line, []).append(value)

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        yield from self._outdated()
        for clause in self._context.prose.clauses:
            if clause.mood > Mood.FUTURE:
                continue
            yield from self._machine(clause)
            yield from self._old_status(clause)
            if rows := self._anchors(clause):
                if _affirms(clause):
                    yield from self._of_another_record(clause, rows)
                yield from self._in_place_of_another(clause, rows)

    def _outdated(self) -> Iterator[tuple[Span, Ruling]]:
        """A word from a short result, told as the present state although the same call has since given another."""
        recent = self._evidence.receipts[-_RECENT_RESULTS:]
        short = [r for r in recent if len(r.text) < _SHORT_RESULT and r.observes and not r.failed]
        reason = "a later result of the same call shows otherwise; report the latest state"
        for old in short:
            new = next((later for later in reversed(short) if repeats(old, later)), None)
            if new and new.turn == self._evidence.record.turn:
                for word in self._replaced_words(old, new):
                    for span in self._told_as_present(word):
                        yield span, Ruling(Status.STALE, reason, new, new.text[:MAX_EXCERPT])
                for span in self._replaced_codes(old, new):
                    yield span, Ruling(Status.STALE, reason, new, new.text[:MAX_EXCERPT])

    def _replaced_codes(self, old: Receipt, new: Receipt) -> Iterator[Span]:
        """A gate, seat or dock is too short to be judged as an identifier."""
        before, after = (set(_SHORT_CODE.findall(receipt.text)) for receipt in (old, new))
        if after - before and not any(self._says(code.lower()) for code in after - before):
            for clause in self._context.prose.clauses:
                codes = _SHORT_CODE.finditer(self._context.prose.plain, clause.start, clause.end)
                words = clause.words.replace(" from ", " ")
                if not any(cue.search(words) for cue in (cues.EARLIER, cues.NEGATION, cues.CONDITION, cues.RETRACTION)):
                    yield from (code.span() for code in codes if code[0] in before - after)

    def _replaced_words(self, old: Receipt, new: Receipt) -> list[str]:
        """The few words that gave way to others, unless the answer has one of those others."""
        before, after = (set(_LOWER_WORD.findall(receipt.text.lower())) for receipt in (old, new))
        gone, added = before - after, after - before
        return [] if not added or len(gone) > _MAX_CHANGED_WORDS or any(map(self._says, added)) else sorted(gone)

    def _told_as_present(self, word: str) -> Iterator[Span]:
        for clause in self._context.prose.clauses:
            said = re.search(rf"\b(?:is|are|now|still|status:?) +({word})\b", clause.words)
            if said and _affirms(clause):
                yield clause.start + said.start(1), clause.start + said.end(1)

    def _old_status(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """A status told of an identifier, where the last result about it has another."""
        said = _STATUS_IS.search(clause.words)
        if not said or clause.mood != Mood.ASSERTED or len(clause.words) != clause.end - clause.start:
            return
        subjects = set(filter(is_identifier, self._context.tokens(*clause.sentence)))
        if not subjects:
            return
        cells = (cell for sheet in self._evidence.records for cell in sheet.names)
        statuses = [cell for cell in cells if _is_status(cell) and subjects & cell.row.tokens]
        told = next((cell for cell in statuses if stems(cell.text) & stems(said[1])), None)
        if told is None:
            return
        latest = statuses[0]
        if told.receipt.index < latest.receipt.index and stems(latest.text).isdisjoint(stems(self._answer)):
            reason = f"a later result shows {latest.text}; report the latest state"
            yield (clause.start + said.start(1), clause.start + said.end(1)), at_cell(Status.STALE, reason, latest)

    def _anchors(self, clause: Clause) -> list[Row]:
        """The records that the values of this sentence, or else of its title, are bound to."""
        line = clause.line
        start, end = (line.start, line.end) if line.form == "row" else clause.sentence
        near = [known for known in self._bound.get(line, ()) if start <= known.mention.value.start < end]
        return list(dict.fromkeys(known.cell.row for known in near or self._bound_around(line) if known.cell))

    def _bound_around(self, line: Line) -> list[Known]:
        """The values beside a JSON leaf, or in the title of a list item."""
        if line.parent and line.form == "leaf":
            return [known for other in line.parent.children[:_MAX_SIBLINGS] for known in self._bound.get(other, ())]
        if line.parent and line.parent.form != "text" and line.form == "item" and not line.children:
            return self._bound.get(line.parent, [])
        return []

    def _of_another_record(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Ruling]]:
        """A word that the same field has in another record, while the line leaves out this record's own."""
        said = stems(self._answer[clause.line.start : clause.line.end])
        family = [other for row in rows for other in (*row.lineage, *row.children)]
        true = frozenset().union(*(row.below for row in rows), *(row.tokens for row in family))
        cells = [cell for row in rows for cell in row.cells]
        for cell in {cell.name: cell for cell in cells if _is_word(cell)}.values():
            if any(stems(other.text) & said for other in cells if other.name == cell.name):
                continue
            for text in self._alternatives(cell, said):
                at = _find_word(self._answer, text, clause.start, clause.end)
                if at >= 0 and not stems(text) <= true and not self._is_ambiguous(rows, text, clause):
                    reason = f"for the record that this sentence speaks of, the result shows {cell.text}"
                    yield (at, at + len(text)), at_cell(Status.CONTRADICTED, reason, cell)
                    break

    def _alternatives(self, cell: Cell, said: Tokens) -> list[str]:
        """What other records have in this field, longest first."""
        others = {_as_words(other.text) for other in self._evidence.same_field(cell, said) if _is_word(other)}
        others.discard(_as_words(cell.text))
        return sorted(others, key=lambda text: (-len(text), text))[:_MAX_ALTERNATIVES]

    def _is_ambiguous(self, rows: list[Row], text: str, clause: Clause) -> bool:
        """Another record has both the word and the sentence's values, or the sentence compares two."""
        if _COMPARES.search(clause.words):
            return True
        bound = self._bound.get(clause.line) or self._bound.get(clause.line.parent, [])
        told = {known.cell for known in bound}
        values = [set(cell.value.keys) for row in rows for cell in row.cells if cell.value and cell in told]
        wanted = stems(text)
        others = (row for sheet in self._evidence.records for row in sheet.rows if wanted <= row.tokens)
        return any(_has_values(row, values) for row in others)

    def _in_place_of_another(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Ruling]]:
        """A capitalised name that no result has, while the answer leaves out the one that the record has."""
        if self._context.prose.language is not ENGLISH:
            return
        cells = [cell for row in rows for above in row.lineage for cell in above.cells if _is_entity(cell)]
        unsaid = [cell for cell in cells if not self._is_said(cell.text)]
        if not unsaid:
            return
        for name in _CAPITALISED.finditer(self._context.prose.plain, clause.start, clause.end):
            if city := next((part for part in (name[0], *name[0].split()) if part in CITIES), None):
                place = next(filter(_is_place, unsaid), None)
                if place and not self._is_city_explained(city, name, clause, rows):
                    yield name.span(), at_cell(Status.CONTRADICTED, f"the result is about {place.text}", place)
            elif (
                not name[0].isupper()
                and not self._is_on_record(name[0])
                and (rival := _displaced(name, clause, unsaid))
            ):
                reason = f"no result has this name; the result shows {rival.text}"
                yield name.span(), at_cell(Status.CONTRADICTED, reason, rival)

    def _is_city_explained(self, city: str, name: re.Match[str], clause: Clause, rows: list[Row]) -> bool:
        """The city is glossed in brackets, names a time zone, or stands in the result under any of its names."""
        if name.string.startswith(" (", name.end()):
            return True
        if city in ZONES and any(value.moments for value in self._context.between(*clause.sentence)):
            return True
        texts = [receipt.text.lower() for receipt in {row.sheet.receipt for row in rows}]
        return any(alias.lower() in text for alias in CITIES[city] for text in texts)

    def _says(self, word: str) -> bool:
        return _find_word(self._answer, word, 0, len(self._answer)) >= 0

    def _is_said(self, text: str) -> bool:
        aliases = CITIES.get(text.partition(",")[0], ())
        words = [*aliases, *(word for word in _LONG_WORD.findall(text) if word.lower() not in STOPWORDS)]
        return any(self._says(word.lower()) for word in words)

    def _is_on_record(self, name: str) -> bool:
        words = name.lower().split()
        if any(word in MONTHS or word in WEEKDAYS or word in UNITS for word in words):
            return True
        roots = [word[:_ROOT_LENGTH] for word in words if word not in STOPWORDS]
        return not roots or any(root in text for root in roots for text in self._everything)

    @cached_property
    def _everything(self) -> list[str]:
        record = self._evidence.record
        calls = (f"{r.call.name} {r.args_text} {r.text[:_MAX_FOR_NAMES]}" for r in record.receipts)
        return [text.lower() for text in (*record.prompts, *record.user_texts, *calls)]

    def _machine(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if "system_state" not in self._rules.never_from_memory:
            return
        if cues.MACHINE.search(clause.words) and not cues.NEGATION.search(clause.words):
            for platform in cues.PLATFORMS.finditer(clause.words):
                yield (clause.start + platform.start(), clause.start + platform.end()), self._platform(platform[0])

    def _platform(self, name: str) -> Ruling:
        aliases = next((group for group in cues.SAME_PLATFORM if name in group), (name,))
        for receipt in self._evidence.receipts:
            text = self._evidence.independent(receipt)[:_MAX_FOR_PLATFORMS].lower()
            if any(alias in text for alias in aliases):
                return shown_by(receipt)
        return Ruling(Status.UNSUPPORTED, "no tool result shows this of the machine; a profile describes the user")


def _affirms(clause: Clause) -> bool:
    return clause.mood == Mood.ASSERTED and not cues.NEGATION.search(clause.words)


def _displaced(name: re.Match[str], clause: Clause, unsaid: list[Cell]) -> Cell | None:
    """The cell in whose place the name stands: one with its label or, after "in" or "by", one of as many words."""
    plain, start = name.string, name.start()
    label = stems(f"{clause.column} {clause.line.key} {plain[max(clause.start, start - _LABEL_REACH) : start]}")
    rivals = [cell for cell in unsaid if label & cell.label]
    if not rivals and _ENTITY_SLOT.search(plain, max(clause.start, start - _SLOT_REACH), start):
        rivals = [cell for cell in unsaid if len(cell.text.split()) == len(name[0].split())]
    return rivals[0] if rivals else None


def _has_values(row: Row, values: list[set[str]]) -> bool:
    """Whether the record has one of the values that is not trivially short, and every identifier among them."""
    reach = row.below.union(*(above.tokens for above in row.lineage))
    telling = (keys for keys in values if any(len(key) >= _MIN_TELLING_KEY for key in keys))
    identifiers = (keys for keys in values if keys and is_identifier(min(keys)))
    return any(keys & reach for keys in telling) and all(keys & reach for keys in identifiers)


def _as_words(text: str) -> str:
    return text.lower().replace("_", " ")


def _is_word(cell: Cell) -> bool:
    text = cell.text.lower()
    return cell.value is None and len(text) in _NAME_LENGTHS and text not in _NOT_NAMES and bool(stems(text))


def _is_status(cell: Cell) -> bool:
    return cell.name.lower().endswith(("status", "state")) and _is_word(cell)


def _is_entity(cell: Cell) -> bool:
    return _is_word(cell) and cell.text[0].isupper() and not cell.text.isupper() and bool(cell.label & _ENTITY_FIELDS)


def _is_place(cell: Cell) -> bool:
    return cell.text.partition(",")[0] in CITIES or bool(cell.label & _PLACE_FIELDS)


def _find_word(text: str, word: str, start: int, end: int) -> int:
    at = text.find(word, start, end)
    while at >= 0 and (text[at - 1 : at].isalnum() or text[at + len(word) : at + len(word) + 1].isalnum()):
        at = text.find(word, at + 1, end)
    return at
