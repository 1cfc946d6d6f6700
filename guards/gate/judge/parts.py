"""Numbers that are no cell of a result: line numbers, and parts of names and dates."""

from __future__ import annotations

from itertools import chain

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence, occurrences
from harness.guards.gate.judge.cells import at_cell, at_text
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.mentions import Mention, word_numbers
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.flatten import GUTTER
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.text.values import Value, units_named
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.words import stems

_SHORTEST_QUOTE = 8
_LINE_SLACK = 3
_LONGEST_BODY = 60
"""A line this far below a name may still be in what it names."""
_MAX_PLACES = 20
_MAX_SEARCHED = 5000


def line_number(mention: Mention, evidence: Evidence) -> Ruling | None:
    # In "a.go:477-481,495" the comma parts two lines.
    first = mention.value.text.partition(",")[0]
    number = int(first) if first.isdigit() and mention.before[-1:] != " " else int(abs(mention.target.amount.value))
    if moved := _stands_elsewhere(mention, number, evidence):
        return moved
    name = _file_of(mention)
    listed = _lines_listed(name, evidence) if name else []
    opened = [receipt for receipt in evidence.receipts if _names(receipt.args_text, name)] if name else []
    if hit := next((hit for hit in listed if hit[0] == number), None):
        return _found("a line shown by", hit[1], hit[2][0], str(number), "line_number")
    for receipt in reversed(opened) if listed or opened else evidence.holding(str(number)):
        # Where the file is not known, any result that has the number will do.
        gutters = (line.start(1) for line in GUTTER.finditer(receipt.text) if line[1] == str(number))
        if (at := next(chain(gutters, occurrences(receipt.text, str(number), 1)), None)) is not None:
            return _found("a line shown by", receipt, at, str(number), "line_number")
    is_near = any(-_LINE_SLACK <= number - line <= _LONGEST_BODY for line, *_ in listed)
    if listed and not opened and not is_near:
        nearest, receipt, span = min(listed, key=lambda hit: abs(hit[0] - number))
        return at_text(Status.CONTRADICTED, "wrong_line", f"the result has line {nearest} of that file", receipt, *span)
    is_loose = mention.mood >= Mood.ADVISED or mention.target.rough or mention.target.is_small
    # A file that was read without numbers leaves the counting to the agent.
    is_unnumbered = any(
        ("\n@@ " in r.text and (not name or f"{name}\n@@ " in r.text))
        or (r.text.count("\n") + 1 >= number and not GUTTER.match(r.text))
        for r in evidence.receipts
    )
    is_elsewhere = any(next(occurrences(r.text, str(number), 1), -1) >= 0 for r in evidence.holding(str(number)))
    if is_loose or is_unnumbered or is_elsewhere:
        return Ruling(Status.UNCHECKED, "a line number that the results do not settle", rule="line_number")
    return None


def _file_of(mention: Mention) -> str:
    """The file that stands right before the line number, or else the only one in its sentence."""
    paths = [value for value in mention.context.between(*mention.clause.sentence) if value.shape == "path"]
    ahead = [path for path in paths if 0 <= mention.value.start - path.end <= 1]
    names = {file_name(path.text) for path in ahead or paths}
    return names.pop() if len(names) == 1 else ""


def _names(text: str, name: str) -> bool:
    return any(not _is_in_word(text, at) for at in occurrences(text, name, _MAX_PLACES))


def _is_in_word(text: str, at: int) -> bool:
    return at > 0 and (text[at - 1].isalnum() or text[at - 1] in "_-")


def _lines_listed(name: str, evidence: Evidence) -> list[tuple[int, Receipt, tuple[int, int]]]:
    """The file's lines that a search, a compiler or a traceback names."""
    return [
        (int(line[1]), receipt, line.span(1))
        for receipt in evidence.holding(name)
        for at in occurrences(receipt.text, name, 10 * _MAX_PLACES)
        if not _is_in_word(receipt.text, at) and (line := quantities.LINE_OF_FILE.match(receipt.text, at + len(name)))
    ]


def _found(what: str, receipt: Receipt, at: int, text: str, rule: str = "part_of_name") -> Ruling:
    return at_text(Status.FOUND, rule, f"{what} {receipt.summary}", receipt, at, at + len(text))


def _stands_elsewhere(mention: Mention, number: int, evidence: Evidence) -> Ruling | None:
    """The only code quoted beside a line number is on other lines of the numbered text that was read."""
    context = mention.context
    is_range = mention.after.lstrip().startswith(("-", "–")) or mention.before.endswith(("-", "–"))
    quotes = [
        context.prose.text[a:b] for a, b in context.code_between(*mention.phrase) if not a <= mention.value.start < b
    ]
    if len(quotes) != 1 or is_range or len(quotes[0]) < _SHORTEST_QUOTE or set(quotes[0]).isdisjoint(" (_"):
        return None
    quote = quotes[0].removesuffix("()")
    holders = [] if evidence.writes else list(evidence.holding(quote))
    places = [
        (int(gutter[1]), receipt, gutter.span(1))
        for receipt in holders
        for at in occurrences(receipt.text, quote, _MAX_PLACES)
        if (gutter := GUTTER.match(receipt.text, receipt.text.rfind("\n", 0, at) + 1))
    ]
    is_always_numbered = len({place[1] for place in places}) == len(holders)
    below = _LINE_SLACK if " " in quote else _LONGEST_BODY
    if places and is_always_numbered and not any(-_LINE_SLACK <= number - line <= below for line, *_ in places):
        line, receipt, span = places[0]
        return at_text(Status.CONTRADICTED, "wrong_line", f"the result has that on line {line}", receipt, *span)
    return None


def part_of_name(mention: Mention, evidence: Evidence) -> Ruling | None:
    """A day, a year, a version such as 3.12, the last digits of an identifier, or the window in a field's name."""
    text, target = mention.value.text, mention.target
    if text.isdigit() and (cell := _in_date(mention, evidence)):
        return at_cell(Status.FOUND, "part_of_name", f"part of a date shown by {cell.receipt.summary}", cell)
    if named := _in_field_name(mention, evidence) or _in_version(mention, evidence):
        return named
    if target.is_small or not quantities.BARE_NUMBER.fullmatch(text):
        return None
    for receipt in evidence.holding(text):
        at = next(
            (at for at in occurrences(receipt.text, text, _MAX_PLACES) if _is_inside_name(mention, receipt, at)), None
        )
        if at is None and (quantities.YEAR.fullmatch(text) or cues.ENDING.search(mention.before)):
            runs = quantities.DIGITS.finditer(receipt.text)
            is_ending = bool(cues.ENDING.search(mention.before))
            ends = (run.end() - len(text) for run in runs if is_ending and run[0].endswith(text))
            dates = (found.start() for found in quantities.RECENT_YEAR.finditer(receipt.text) if found[1] == text)
            at = next(chain(ends, dates), None)
        if at is not None and text in evidence.independent(receipt) and text not in evidence.authored(receipt):
            return _found("part of a name or date shown by", receipt, at, text)
    return _in_words(mention, evidence)


def _in_words(mention: Mention, evidence: Evidence) -> Ruling | None:
    """A transcript or a letter spells its numbers out."""
    for receipt in evidence.this_turn[-_MAX_PLACES:]:
        for value in () if receipt.is_note else receipt.reading(_spelled):
            if value.amounts[0].value == mention.target.amount.value and value.text in evidence.independent(receipt):
                return _found("spelled out by", receipt, value.start, value.text)
    return None


def _spelled(receipt: Receipt) -> list[Value]:
    return word_numbers(receipt.text[:_MAX_SEARCHED])


def _in_date(mention: Mention, evidence: Evidence) -> Cell | None:
    """The 18 of "Saturday 18", and either half of 11/24."""
    value, plain = mention.value, mention.context.prose.plain
    pair = quantities.MONTH_AND_DAY.search(plain, max(0, value.start - 3), value.end + 4)
    if not (pair or cues.DAY_AHEAD.search(mention.before)):
        return None
    for cell in (cell for sheet in evidence.records for cell in sheet.times):
        for date in cell.value.moments if cell.value else ():
            if {date.month, date.day} == set(map(int, pair.groups())) if pair else date.day == int(value.text):
                return cell
    return None


def _in_field_name(mention: Mention, evidence: Evidence) -> Ruling | None:
    """The window or threshold that names a field: `drops_24h`, `last7Days`, `over_500_ms`."""
    target = mention.target
    if target.dimensions == {"money"} or not (target.dimensions or mention.after[:1].isalpha()):
        return None
    for receipt in reversed(evidence.receipts[-_MAX_PLACES:]):
        for number, unit, at in () if receipt.is_note else receipt.reading(_measures):
            spend(1)
            units = [unit for unit in units_named(unit) if unit.dimension in target.dimensions]
            if any(target.covers(number, unit) for unit in units) or (not units and target.amount.value == number):
                return _found("part of a name shown by", receipt, max(at, 0), str(number) if at >= 0 else "")
    return None


def _measures(receipt: Receipt) -> list[tuple[int, str, int]]:
    lead = f"{receipt.call.name} "
    names = quantities.MEASURE_IN_NAME.finditer(lead + receipt.text[:_MAX_SEARCHED])
    return [(int(name[1]), name[2], name.start() - len(lead)) for name in names if units_named(name[2])]


def _in_version(mention: Mention, evidence: Evidence) -> Ruling | None:
    """The 18 of "React 18" where a line of that name has 18.3.1, and 3.12 as it stands in py312 or python-3-12."""
    text, named = mention.value.text, quantities.NAME_AHEAD.search(mention.before)
    if not (named or "." in text) or not text.replace(".", "", 1).isdigit():
        return None
    for spelling in (f"{text}.",) if text.isdigit() else (text.replace(".", ""), text.replace(".", "-")):
        for receipt in evidence.holding(spelling):
            for at in occurrences(receipt.text, spelling, _MAX_PLACES):
                lead = receipt.text[max(0, at - 60) : at]
                if not text.isdigit() and quantities.SHORT_NAME.search(lead):
                    return _found("a version within a name shown by", receipt, at, spelling)
                is_version = quantities.VERSION.match(receipt.text, at) and lead[-1:] != "."
                if named and is_version and stems(named[1]) & stems(lead):
                    return _found("the major version shown by", receipt, at, text)
    return None


def _is_inside_name(mention: Mention, receipt: Receipt, at: int) -> bool:
    digits = mention.value.text
    before, after = receipt.text[at - 1 : at], receipt.text[at + len(digits) : at + len(digits) + 2]
    if not digits.isdigit():
        # Two groups of digits stand together by more than chance, as in a version or a line of CSV.
        return before != "." and not after[:1].isdigit()
    word = quantities.NEXT_WORD.match(mention.after)
    if word and after and receipt.text[at + len(digits) :][: len(word[0])].lower() == word[0] and before not in ".,":
        return True
    is_joined = before.isalpha() or before in ("_", "-", "/") or after[:1] in ("_", "/", "-")
    is_telling = (
        len(digits) > 3 or mention.before.endswith("#") or (before == "_" and len(receipt.text) < _LONGEST_BODY)
    )
    return is_joined and is_telling and not after[:1].isalnum()
