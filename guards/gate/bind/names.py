"""Hold a word of the answer to the record that its sentence's values are bound to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from harness.guards.gate.bind.coverage import is_identifier
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.texts import Texts
from harness.guards.gate.read.mentions import Context, Mention
from harness.guards.gate.read.prose import Clause, Line
from harness.guards.gate.read.spellings import shape_of
from harness.guards.receipts.sheets import Cell, Row, Tokens
from harness.guards.text.wording import Span, folded, holding, places
from harness.guards.vocabulary import naming
from harness.guards.vocabulary.languages import MONTHS, WEEKDAYS
from harness.guards.vocabulary.places import CITIES
from harness.guards.vocabulary.units import UNITS, ZONES
from harness.guards.vocabulary.words import STOPWORDS, split, stems

_NAME_LENGTHS = range(3, 40)
_ROOT_LENGTH = 5
_MIN_TELLING_KEY = 4
_LABEL_REACH, _SLOT_REACH = 30, 12
_MAX_SIBLINGS = 30
_MAX_ALTERNATIVES = 300


class NameBinder:
    def __init__(self, context: Context, evidence: Evidence, bound: Mapping[Mention, Cell]) -> None:
        self._context, self._evidence, self._texts = context, evidence, Texts(evidence)
        self._answer = _as_words(context.prose.plain)
        self._said: dict[Line, Tokens] = {}
        self._bound: dict[Line | None, list[tuple[Mention, Cell]]] = {}
        for mention, cell in bound.items():
            is_rounded = cell.is_number and all(amount.value != cell.number for amount in mention.value.amounts)
            if not (cell.row.sheet.is_source or is_rounded) and len(cell.text) > 1:
                self._bound.setdefault(mention.clause.line, []).append((mention, cell))

    def records_of(self, clause: Clause) -> list[Row]:
        """The records that the values of this sentence, or else of its title, are bound to."""
        line = clause.line
        start, end = (line.start, line.end) if line.form == "row" else clause.sentence
        near = [pair for pair in self._bound.get(line, ()) if start <= pair[0].value.start < end]
        return list(dict.fromkeys(cell.row for _, cell in near or self._bound_around(line)))

    def _bound_around(self, line: Line) -> list[tuple[Mention, Cell]]:
        """The values beside a JSON leaf, or in the title of a list item."""
        if line.parent and line.form == "leaf":
            return [pair for other in line.parent.children[:_MAX_SIBLINGS] for pair in self._bound.get(other, ())]
        if line.parent and line.parent.form != "text" and line.form == "item" and not line.children:
            return self._bound.get(line.parent, [])
        return []

    def of_another_record(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Cell]]:
        """A word that the same field has in another record, while the answer's item leaves out this record's own."""
        line = clause.line
        if (said := self._said.get(line)) is None:
            said = self._said[line] = stems(self._answer[line.start : line.end])
        cells = [cell for row in rows for cell in row.cells if _is_word(cell)]
        told = {cell.name for cell in cells if stems(cell.text) & said}
        for cell in {cell.name: cell for cell in cells if cell.name not in told and self._has_siblings(cell)}.values():
            for text in self._alternatives(cell, said):
                at = _find_word(self._answer, text, clause.start, clause.end)
                is_counted = self._answer[:at].rstrip()[-1:].isdigit()
                if at >= 0 and not is_counted and not self._may_be_meant(text, cell, rows, clause):
                    yield (at, at + len(text)), cell
                    break

    @staticmethod
    def _has_siblings(cell: Cell) -> bool:
        """Records that came one at a time may be of different kinds, whose fields only share a name."""
        return len(cell.row.sheet.fields[cell.name]) > 1

    def of_another_line(self, clause: Clause) -> Iterator[tuple[Span, Cell]]:
        """A set-off phrase that is a whole field of another line in a listing, and never stands with this one's key."""
        line, prose = clause.line, self._context.prose
        start, end = (line.start, line.end) if line.form == "row" else clause.sentence
        keys = [
            cell
            for mention, cell in self._bound.get(line, ())
            if start <= mention.value.start < end and cell.row.is_free_text and naming.KEY.fullmatch(cell.text)
        ]
        sentence = folded(prose.text[start:end])
        for found in naming.SET_OFF.finditer(prose.text, clause.start, clause.end) if keys else ():
            span = found.span(found.lastindex or 0)
            phrase = folded(prose.text[slice(*span)])
            for key in keys:
                if phrase not in folded(key.row.text) and self._is_other_field(phrase, key, sentence):
                    yield span, key
                    break

    def _is_other_field(self, phrase: str, key: Cell, sentence: str) -> bool:
        rivals = (
            cell
            for cell in key.row.sheet.names + key.row.sheet.numbers
            if len(cell.text) == len(key.text) and cell.text.lower() not in sentence and phrase in folded(cell.row.text)
        )
        rival = next((cell for cell in rivals if phrase in naming.FIELD_BREAK.split(folded(cell.row.text))), None)
        if not rival or shape_of(rival.text) != shape_of(key.text):
            return False
        # Looked up by its key, a record holds what a listing leaves out.
        for at in self._texts.results(holding(phrase)):
            lines = [text for text in folded(at.whole).splitlines() if key.text.lower() in text]
            if key.text in at.receipt.args_text or any(phrase in text for text in lines):
                return False
        return True

    def _alternatives(self, cell: Cell, said: Tokens) -> list[str]:
        """What other records have in this field, longest first."""
        alike, tool = self._evidence.same_field(cell, said), cell.receipt.call.name
        others = {_as_words(other.text) for other in alike if _is_word(other) and other.receipt.call.name == tool}
        others.discard(_as_words(cell.text))
        return sorted(others, key=lambda text: (-len(text), text))[:_MAX_ALTERNATIVES]

    def _may_be_meant(self, text: str, cell: Cell, rows: list[Row], clause: Clause) -> bool:
        """This record has the word too, another has the sentence's values too, or the answer gives both words."""
        wanted, line = stems(text), clause.line
        family = (other.tokens for row in rows for other in (*row.lineage, *row.children))
        beside = line.parent.children if line.parent and line.parent.form == line.form == "item" else []
        if wanted <= frozenset().union(*(row.below for row in rows), *family) or naming.COMPARES.search(clause.words):
            return True
        if any(_find_word(self._answer, _as_words(cell.text), other.start, other.end) >= 0 for other in beside):
            return True
        told = {cell for _, cell in self._bound.get(line) or self._bound.get(line.parent, [])}
        values = [set(cell.value.keys) for row in rows for cell in row.cells if cell.value and cell in told]
        others = (row for sheet in self._evidence.records for row in sheet.rows if wanted <= row.tokens)
        return any(_has_values(row, values) for row in others)

    def in_place_of_another(self, clause: Clause, rows: list[Row]) -> Iterator[tuple[Span, Cell]]:
        """A capitalised name that no result has, while the answer leaves out the one that the record has."""
        cells = [cell for row in rows for above in row.lineage for cell in above.cells if _is_entity(cell)]
        unsaid = [cell for cell in cells if not self._is_said(cell.text)]
        for name in naming.CAPITALISED.finditer(self._context.prose.plain, clause.start, clause.end) if unsaid else ():
            if city := next((part for part in (name[0], *name[0].split()) if part in CITIES), None):
                place = next(filter(_is_place, unsaid), None)
                if place and not self._is_city_explained(city, name.end(), clause, rows):
                    yield name.span(), place
            elif (rival := self._displaced(name.span(), clause, unsaid)) and not self._is_on_record(name[0]):
                yield name.span(), rival

    def _displaced(self, span: Span, clause: Clause, unsaid: list[Cell]) -> Cell | None:
        """The cell in whose place the name stands: one with its label or, after "in" or "by", one of as many words."""
        plain, (start, end) = self._context.prose.plain, span
        label = stems(f"{clause.column} {clause.line.key} {plain[max(clause.start, start - _LABEL_REACH) : start]}")
        rivals = [cell for cell in unsaid if label & cell.label]
        if not rivals and naming.ENTITY_SLOT.search(plain, max(clause.start, start - _SLOT_REACH), start):
            rivals = [cell for cell in unsaid if len(cell.text.split()) == len(plain[start:end].split())]
        return rivals[0] if rivals and not plain[start:end].isupper() else None

    def _is_city_explained(self, city: str, end: int, clause: Clause, rows: list[Row]) -> bool:
        """The city is glossed in brackets, names a time zone, or stands in the result under any of its names."""
        if self._answer.startswith(" (", end):
            return True
        if city in ZONES and any(value.moments for value in self._context.between(*clause.sentence)):
            return True
        texts = [receipt.text.lower() for receipt in {row.sheet.receipt for row in rows}]
        return any(alias.lower() in text for alias in CITIES[city] for text in texts)

    def says(self, word: str) -> bool:
        return _find_word(self._answer, word.lower(), 0, len(self._answer)) >= 0

    def _is_said(self, text: str) -> bool:
        words = [word for word in split(text) if len(word) > 2 and word not in STOPWORDS]
        return any(map(self.says, (*CITIES.get(text.partition(",")[0], ()), *words, *text.split())))

    def _is_on_record(self, name: str) -> bool:
        words = name.lower().split()
        roots = [word[:_ROOT_LENGTH] for word in words if word not in STOPWORDS]
        if not roots or any(word in MONTHS or word in WEEKDAYS or word in UNITS for word in words):
            return True
        tools = " ".join({receipt.call.name.lower() for receipt in self._evidence.receipts})
        return any(root in tools or self._texts.trace(holding(root)) for root in roots)


def _has_values(row: Row, values: list[set[str]]) -> bool:
    """Whether the record has one of the values that is not trivially short, and every identifier among them."""
    reach = row.below.union(*(above.tokens for above in row.lineage))
    telling = (keys for keys in values if any(len(key) >= _MIN_TELLING_KEY for key in keys))
    identifiers = (keys for keys in values if keys and is_identifier(min(keys)))
    return any(keys & reach for keys in telling) and all(keys & reach for keys in identifiers)


def _as_words(text: str) -> str:
    return folded(text).replace("_", " ")


def _is_word(cell: Cell) -> bool:
    text = cell.text.lower()
    return cell.value is None and len(text) in _NAME_LENGTHS and text not in naming.NOT_NAMES and bool(stems(text))


def _is_entity(cell: Cell) -> bool:
    is_capitalised = cell.text[:1].isupper() and not cell.text.isupper()
    return is_capitalised and bool(cell.label & naming.ENTITY_FIELDS) and _is_word(cell)


def _is_place(cell: Cell) -> bool:
    return cell.text.partition(",")[0] in CITIES or bool(cell.label & naming.PLACE_FIELDS)


def _find_word(text: str, word: str, start: int, end: int) -> int:
    found = (start + at for at in places(text[start:end], word))
    return next((at for at in found if not (_joins(text[at - 1 : at]) or _joins(text[at + len(word) :][:1]))), -1)


def _joins(character: str) -> bool:
    return character.isalnum() or character == "-"
