"""Digits that are no quantity: the answer's own numbering, line numbers, and parts of names and dates."""

from __future__ import annotations

import re

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence, occurrences
from harness.guards.gate.judge.cells import at_cell
from harness.guards.gate.judge.rulings import NOT_ASSERTED, Ruling
from harness.guards.gate.read.amounts import Target
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.flatten import GUTTER
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.values import units_named
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems

_SHORTEST_QUOTE = 8
_LINE_SLACK = 3
_LONGEST_BODY = 60
"""A line this far below a name may still be in what it names."""
_MAX_PLACES = 20
_NAME_AHEAD = regex(r"([a-z][\w.-]*)`? +(?:(?:from )?\d+ ?(?:→|->|to) ?|from )?$")
_ODDS = regex(r"\b(?:1|one) in (?:every )?#|(?:about|roughly|nearly|almost) # in (?:\d\d?|three|four|five|ten)\b")
_MAX_SEARCHED = 3000
_MEASURE_IN_NAME = regex(r"(?:(?<=[a-z]_)|(?<=[g-z]{2}))(\d{1,4})_?([A-Za-z][a-z]{0,6})(?![a-z\d])")


def is_no_claim(mention: Mention, target: Target, evidence: Evidence) -> bool:
    return _only_numbers_or_illustrates(mention, target) and not (target.is_small and _is_field(mention, evidence))


def _only_numbers_or_illustrates(mention: Mention, target: Target) -> bool:
    text = mention.value.text
    if mention.mood == Mood.UNMEANT and not cues.ENDING.search(mention.before):
        return True
    if text.endswith(("st", "nd", "rd", "th")) and text[-3:-2].isdigit():
        return True
    if re.fullmatch(r"\d\.\d", text) and cues.OUTLINE.search(mention.before):
        return True
    if target.amount.value == 1 and target.dimensions and mention.after.lstrip().startswith(("=", "≈")):
        return True
    if target.is_small and _ODDS.search(f"{mention.before}#{mention.after}"):
        return True
    if target.is_small and not mention.is_word:
        is_enumerator = mention.after.startswith((". ", ") ")) and not mention.before.strip()[-1:].isalnum()
        is_title = mention.after.startswith(":") and bool(mention.before.strip())
        return is_enumerator or is_title or mention.before.endswith("#") or bool(cues.NUMBERING.search(mention.before))
    return False


def _is_field(mention: Mention, evidence: Evidence) -> bool:
    """The 2 of "Tier 2" numbers nothing in the answer when the results have a field of that name."""
    word = stems(" ".join(mention.before.split()[-1:]))
    if mention.mood != Mood.ASSERTED or not word or mention.after.startswith(":"):
        return False
    cells = (cell for sheet in evidence.records_naming(word) for cell in sheet.numbers)
    return any(cell.label == word and not cell.row.is_free_text for cell in cells)


def is_reference(mention: Mention) -> bool:
    """An order number or the end of a card number stays a claim inside advice."""
    text = mention.value.text
    return text.isdigit() and len(text) > (2 if is_label(mention) else 6)


def is_label(mention: Mention) -> bool:
    """Digits that name a thing are never worked out."""
    return mention.before.endswith("#") or bool(cues.ENDING.search(mention.before))


def is_line_number(mention: Mention, target: Target) -> bool:
    is_placed = cues.LINE_NUMBER.search(mention.before) or mention.clause.column.strip().lower() == "line"
    return bool(is_placed) and target.amount.step == 1 and not target.dimensions


def line_number(mention: Mention, target: Target, evidence: Evidence) -> Ruling | None:
    number = int(abs(target.amount.value))
    if moved := _stands_elsewhere(mention, number, evidence):
        return moved
    for receipt in evidence.holding(str(number)):
        if any(True for _ in occurrences(receipt.text, str(number), 1)):
            return Ruling(Status.FOUND, f"shown by {receipt.summary}", receipt, rule="part_of_name")
    for receipt in evidence.receipts:
        if receipt.text.count("\n") + 1 >= number and not GUTTER.match(receipt.text):
            return Ruling(Status.UNCHECKED, "a line of a file that was read without line numbers", rule="line_number")
    return NOT_ASSERTED if mention.mood >= Mood.ADVISED or target.rough or target.is_small else None


def _stands_elsewhere(mention: Mention, number: int, evidence: Evidence) -> Ruling | None:
    """The code quoted beside a line number is on other lines of the numbered text that was read."""
    is_range = re.match(r" ?[-–]", mention.after) or mention.before.endswith(("-", "–"))
    quote = _code_beside(mention)
    if evidence.writes or is_range or not quote:
        return None
    holders = list(evidence.holding(quote))
    places = [
        (int(gutter[1]), receipt)
        for receipt in holders
        for at in occurrences(receipt.text, quote, _MAX_PLACES)
        if (gutter := GUTTER.match(receipt.text, receipt.text.rfind("\n", 0, at) + 1))
    ]
    is_always_numbered = len({receipt for _, receipt in places}) == len(holders)
    below = _LINE_SLACK if " " in quote else _LONGEST_BODY
    if places and is_always_numbered and not any(-_LINE_SLACK <= number - line <= below for line, _ in places):
        return Ruling(
            Status.CONTRADICTED, f"the result has that on line {places[0][0]}", places[0][1], rule="wrong_line"
        )
    return None


def _code_beside(mention: Mention) -> str:
    """The phrase's only piece of code, if that is distinctive enough to look for."""
    context = mention.context
    spans = context.code_between(*mention.phrase)
    quotes = [context.prose.text[start:end] for start, end in spans if not start <= mention.value.start < end]
    is_distinctive = len(quotes) == 1 and len(quotes[0]) >= _SHORTEST_QUOTE and re.search(r"[ (_]", quotes[0])
    return quotes[0].removesuffix("()") if is_distinctive else ""


def part_of_name(mention: Mention, target: Target, evidence: Evidence) -> Ruling | None:
    """A day, a year, a version such as 3.12, or the last digits of an identifier."""
    text = mention.value.text
    if text.isdigit() and cues.DAY_AHEAD.search(mention.before):
        dates = (cell for sheet in evidence.records for cell in sheet.times)
        if cell := next((c for c in dates if c.value and c.value.moments[0].day == int(text)), None):
            return at_cell(Status.FOUND, "part_of_name", f"the day of a date shown by {cell.receipt.summary}", cell)
    if named := _in_field_name(mention, target, evidence) or _major_version(mention, evidence):
        return named
    is_numbered = mention.before.endswith("#")
    if target.dimensions or not re.fullmatch(r"\d+" if is_numbered else r"\d{3,}|\d+\.\d+", text):
        return None
    if version := _squeezed_version(text, evidence):
        return version
    is_ending = bool(cues.ENDING.search(mention.before))
    for receipt in evidence.holding(text):
        shown = evidence.independent(receipt)
        if is_ending and re.search(rf"{text}(?!\d)", shown):
            what = "the end of an identifier"
        elif any(_is_inside_name(text, shown, at, is_numbered) for at in occurrences(shown, text, _MAX_PLACES)):
            what = "part of a name or date"
        else:
            continue
        if not any(map(target.fits, evidence.sheet(receipt).numbers)):
            return Ruling(Status.FOUND, f"{what} shown by {receipt.summary}", receipt, rule="part_of_name")
    return None


def _in_field_name(mention: Mention, target: Target, evidence: Evidence) -> Ruling | None:
    """The window or threshold that names a field or an argument: `drops_24h`, `last7Days`, `over_500_ms`."""
    if not target.dimensions or target.dimensions == {"money"}:
        return None
    for receipt in reversed(evidence.receipts[-_MAX_PLACES:]):
        for name in receipt.reading(_measures):
            spend(1)
            units = units_named(name[2]) if not receipt.is_note else ()
            if any(unit.dimension in target.dimensions and target.covers(int(name[1]), unit) for unit in units):
                return Ruling(
                    Status.FOUND, f"part of a field's name shown by {receipt.summary}", receipt, rule="part_of_name"
                )
    return None


def _measures(receipt: Receipt) -> list[re.Match[str]]:
    return list(_MEASURE_IN_NAME.finditer(f"{receipt.call.name} {receipt.raw[:_MAX_SEARCHED]}"))


def _major_version(mention: Mention, evidence: Evidence) -> Ruling | None:
    """The 18 of "React 18", where a record of that name has 18.3.1."""
    text, named = mention.value.text, _NAME_AHEAD.search(mention.before)
    if not (named and text.isdigit()):
        return None
    name, version = stems(named[1]), rf"{text}\.\d+\.\d"
    holders = (receipt for receipt in evidence.holding(f"{text}.") if re.search(version, receipt.text))
    cells = (cell for receipt in holders for cell in evidence.sheet(receipt).names)
    versions = (cell for cell in cells if re.match(f"[v^~]?{version}", cell.text) and not cell.own)
    cell = next((cell for cell in versions if name & (cell.label | cell.row.tokens)), None)
    return (
        at_cell(Status.FOUND, "part_of_name", f"the major version shown by {cell.receipt.summary}", cell)
        if cell
        else None
    )


def _squeezed_version(text: str, evidence: Evidence) -> Ruling | None:
    """3.12 as it stands in py312."""
    if re.fullmatch(r"\d\.\d\d?", text):
        squeezed = text.replace(".", "")
        for receipt in evidence.holding(squeezed):
            if re.search(rf"(?<![\da-z])[a-z]{{2,6}}{squeezed}(?![\da-z])", receipt.text[:50_000]):
                return Ruling(
                    Status.FOUND, f"a version within a name shown by {receipt.summary}", receipt, rule="part_of_name"
                )
    return None


def _is_inside_name(digits: str, text: str, at: int, is_numbered: bool) -> bool:
    before, after = text[at - 1 : at], text[at + len(digits) : at + len(digits) + 2]
    if "." in digits and re.fullmatch(r"\.\d", after):
        return True
    is_year = len(digits) == 4 and digits.startswith(("19", "20"))
    is_joined = before.isalpha() or before in ("_", "-", "/") or after[:1] in ("_", "/")
    return (is_joined or is_year) and not after[:1].isalnum() and (len(digits) > 3 or is_numbered)
