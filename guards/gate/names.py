"""Names: a word from one record told of another, an entity that stands where the result has another, and the machine."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from harness.guards.gate import cues
from harness.guards.gate.arithmetic import Known
from harness.guards.gate.binding import repeats
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.languages import ENGLISH, MONTHS, WEEKDAYS
from harness.guards.gate.mentions import Context
from harness.guards.gate.places import CITIES
from harness.guards.gate.prose import Clause, Mood
from harness.guards.gate.rulings import Ruling, at_cell
from harness.guards.gate.sheets import Cell, Row, Tokens
from harness.guards.gate.units import UNITS, ZONES
from harness.guards.gate.verdict import Status
from harness.guards.words import STOPWORDS, stems, vocabulary
from harness.policies.model import VerifyRules

Span = tuple[int, int]

_PLACE_FIELDS = vocabulary("city location town place site destination region office")
_ENTITY_FIELDS = _PLACE_FIELDS | vocabulary(
    "name author assignee owner vendor supplier carrier customer company organizer manager approver reporter user "
    "sender provider merchant country issuer courier contact employee driver reviewer"
)
_CAPITALISED = re.compile(r"(?<![\w./-])[A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+){0,2}(?![\w/-])")
_LOWER_WORD = re.compile(r"\b[a-z]{2,}\b")
_STATUS_IS = re.compile(r"\b(?:(?:status|state)(?: is|:)(?: now| still)?|is (?:now|still|currently))\W+(\w+)")
_ENTITY_SLOT = re.compile(r"\b(?:in|at|by|from|to|with|via|for|is|was) +$")


class NameJudge:
    def __init__(self, context: Context, evidence: Evidence, known: Sequence[Known], rules: VerifyRules) -> None:
        self._context, self._evidence, self._rules = context, evidence, rules
        self._answer = context.prose.plain.lower().replace("_", " ")
        self._bound: dict[object, list[Known]] = {}
        for value in known:
            if value.cell and not value.cell.row.sheet.is_source and (len(value.mention.value.text) > 1):
                self._bound.setdefault(value.mention.clause.line, []).append(value)

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        yield from self._outdated()
        for clause in self._context.prose.clauses:
            if clause.mood > Mood.FUTURE:
                continue
            yield from self._machine(clause)
            yield from self._old_status(clause)
            if rows := self._anchors(clause):
                if clause.mood == Mood.ASSERTED and not cues.NEGATION.search(clause.words):
                    yield from self._of_another_record(clause, rows)
                yield from self._in_place_of_another(clause, rows)

    def _outdated(self) -> Iterator[tuple[Span, Ruling]]:
        """A word from a short result, told as the present state although the same call has since given another."""
        short = [r for r in self._evidence.this_turn[-30:] if len(r.text) < 600 and r.observes and not r.failed]
        for old in short:
            new = next((later for later in reversed(short) if repeats(old, later)), None)
            before, after = (set(_LOWER_WORD.findall(r.text.lower())) for r in (old, new or old))
            if (
                not new
                or len(before - after) > 3
                or any(_find_word(self._answer, w, 0, len(self._answer)) >= 0 for w in after - before)
            ):
                continue
            for clause in self._context.prose.clauses if after - before else ():
                for word in before - after:
                    said = re.search(rf"\b(?:is|are|now|still|status:?) +{word}\b", clause.words)
                    if said and clause.mood == Mood.ASSERTED and not cues.NEGATION.search(clause.words):
                        reason = "a later result of the same call shows otherwise; report the latest state"
                        end = clause.start + said.end()
                        yield (end - len(word), end), Ruling(Status.STALE, reason, new, new.text[:200])

    def _old_status(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        """ "Its status is X", where the last result about the sentence's subject has another."""
        said = _STATUS_IS.search(clause.words)
        if not said or clause.mood != Mood.ASSERTED or len(clause.words) != clause.end - clause.start:
            return
        names = {token for token in self._context.tokens(*clause.sentence) if token[0] == "="}
        cells = [
            c
            for sheet in self._evidence.records
            for c in sheet.names
            if _is_word(c) and c.name.lower().endswith(("status", "state"))
        ]
        cells = (
            [cell for cell in cells if names & cell.row.tokens]
            if names
            else cells[: 2 * (len({c.row.sheet for c in cells}) == len(cells))]
        )
        told = [cell for cell in cells if stems(cell.text) & stems(said[1])]
        if (
            told
            and told[0].receipt.index < cells[0].receipt.index
            and stems(cells[0].text).isdisjoint(stems(self._answer))
            and names
        ):
            reason = f"a later result shows {cells[0].text}; report the latest state"
            yield (clause.start + said.start(1), clause.start + said.end(1)), at_cell(Status.STALE, reason, cells[0])

    def _anchors(self, clause: Clause) -> list[Row]:
        """The records that the values of this sentence, or else of its title, are bound to."""
        line = clause.line
        start, end = (line.start, line.end) if line.form == "row" else clause.sentence
        near = [known for known in self._bound.get(line, ()) if start <= known.mention.value.start < end]
        if not near and line.parent and (line.form == "leaf" or (line.form == "item" and not line.children)):
            near = self._bound.get(line.parent, []) if line.parent.form != "text" else []
            if line.form == "leaf":
                near = [known for other in line.parent.children[:30] for known in self._bound.get(other, ())]
        return list({known.cell.row: None for known in near if known.cell})

    def _of_another_record(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Ruling]]:
        line = clause.line
        said = self._answer[line.start : line.end]
        family = [other for row in rows for other in (*row.lineage, *row.children)]
        true = frozenset().union(*(row.below for row in rows), *(row.tokens for row in family))
        for cell in {cell.name: cell for row in rows for cell in row.cells if _is_word(cell)}.values():
            own = [other for row in rows for other in row.cells if other.name == cell.name]
            if any(stems(other.text) & stems(said) for other in own):
                continue
            for text in self._alternatives(cell, stems(said)):
                at = _find_word(self._answer, text, clause.start, clause.end)
                if at >= 0 and not stems(text) <= true and not self._is_ambiguous(rows, text, clause):
                    reason = f"for the record that this sentence speaks of, the result shows {cell.text}"
                    yield (at, at + len(text)), at_cell(Status.CONTRADICTED, reason, cell)
                    break

    def _is_ambiguous(self, rows: list[Row], text: str, clause: Clause) -> bool:
        """Another record has both the word and the sentence's values, or the sentence compares two."""
        if re.search(r"\b(?:than|versus|vs|compared|unlike|followed|instead|from|behind|ahead)\b", clause.words):
            return True
        line, wanted = clause.line, stems(text)
        values = [known.mention.value for known in self._bound.get(line, ()) or self._bound.get(line.parent, ())]
        keys = [
            set(cell.value.keys)
            for row in rows
            for cell in row.cells
            if cell.value
            and any(k.cell is cell for ks in self._bound.values() for k in ks if k.mention.value in values)
        ]
        for sheet in self._evidence.records:
            for row in sheet.rows:
                if wanted <= row.tokens:
                    reach = row.below.union(*(above.tokens for above in row.lineage))
                    if any(key & reach for key in keys if not all(len(token) < 4 for token in key)) and all(
                        key & reach for key in keys if key and min(key)[0] == "="
                    ):
                        return True
        return False

    def _alternatives(self, cell: Cell, said: Tokens) -> list[str]:
        others = {
            other.text.lower().replace("_", " ") for other in self._evidence.same_field(cell, said) if _is_word(other)
        }
        return sorted(others - {cell.text.lower().replace("_", " ")}, key=len, reverse=True)[:300]

    def _in_place_of_another(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Ruling]]:
        if self._context.prose.language is not ENGLISH:
            return
        cells = [cell for row in rows for above in row.lineage for cell in above.cells if _is_entity(cell)]
        unsaid = [cell for cell in cells if not self._is_said(cell.text)]
        plain = self._context.prose.plain
        for name in _CAPITALISED.finditer(plain, clause.start, clause.end) if unsaid else ():
            text = name[0]
            city = next((part for part in (text, *text.split()) if part in CITIES), None)
            if city:
                rivals = [
                    cell for cell in unsaid if cell.text.partition(",")[0] in CITIES or cell.label & _PLACE_FIELDS
                ]
                shown = any(
                    alias.lower() in r.text.lower()
                    for alias in CITIES[city]
                    for r in {row.sheet.receipt for row in rows}
                )
                is_zone = city in ZONES and any(value.moments for value in self._context.between(*clause.sentence))
                if rivals and not shown and not is_zone and not plain[name.end() :].startswith(" ("):
                    yield name.span(), at_cell(Status.CONTRADICTED, f"the result is about {rivals[0].text}", rivals[0])
            elif not text.isupper() and not self._is_on_record(text):
                label = stems(
                    f"{clause.column} {clause.line.key} {plain[max(clause.start, name.start() - 30) : name.start()]}"
                )
                rivals = [cell for cell in unsaid if label & cell.label]
                in_slot = _ENTITY_SLOT.search(plain, max(clause.start, name.start() - 12), name.start())
                rivals = rivals or [cell for cell in unsaid if in_slot and len(cell.text.split()) == len(text.split())]
                if rivals:
                    yield (
                        name.span(),
                        at_cell(
                            Status.CONTRADICTED,
                            f"no result has this name; the result shows {rivals[0].text}",
                            rivals[0],
                        ),
                    )

    def _is_said(self, text: str) -> bool:
        aliases = CITIES.get(text.partition(",")[0], ())
        words = [*aliases, *(word for word in re.findall(r"[^\W\d_]{3,}", text) if word.lower() not in STOPWORDS)]
        return any(_find_word(self._answer, word.lower(), 0, len(self._answer)) >= 0 for word in words)

    def _is_on_record(self, name: str) -> bool:
        words = name.lower().split()
        if any(word in MONTHS or word in WEEKDAYS or word in UNITS for word in words):
            return True
        return (
            any(word[:5] in text for word in words if word not in STOPWORDS for text in self._everything)
            or set(words) <= STOPWORDS
        )

    @cached_property
    def _everything(self) -> list[str]:
        record = self._evidence.record
        texts = [
            *record.prompts,
            *record.user_texts,
            *(f"{r.call.name} {r.args_text} {r.text[:1_000_000]}" for r in record.receipts),
        ]
        return [text.lower() for text in texts]

    def _machine(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        if "system_state" not in self._rules.never_from_memory or not cues.MACHINE.search(clause.words):
            return
        for platform in cues.PLATFORMS.finditer(clause.words) if not cues.NEGATION.search(clause.words) else ():
            name = platform[0]
            aliases = next((group for group in cues.SAME_PLATFORM if name in group), (name,))
            texts = ((r, self._evidence.independent(r)[:100_000].lower()) for r in self._evidence.receipts)
            receipt = next((r for r, text in texts if any(alias in text for alias in aliases)), None)
            span = (clause.start + platform.start(), clause.start + platform.end())
            if receipt:
                yield span, Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt)
            else:
                yield (
                    span,
                    Ruling(
                        Status.UNSUPPORTED, "no tool result shows this of the machine; a profile describes the user"
                    ),
                )


def _is_word(cell: Cell) -> bool:
    text = cell.text.lower()
    return (
        cell.value is None and 2 < len(text) < 40 and text not in ("true", "false", "none", "yes") and bool(stems(text))
    )


def _is_entity(cell: Cell) -> bool:
    return _is_word(cell) and cell.text[0].isupper() and not cell.text.isupper() and bool(cell.label & _ENTITY_FIELDS)


def _find_word(text: str, word: str, start: int, end: int) -> int:
    at = text.find(word, start, end)
    while at >= 0 and (text[at - 1 : at].isalnum() or text[at + len(word) :][:1].isalnum()):
        at = text.find(word, at + 1, end)
    return at
