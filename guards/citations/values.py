"""Whether a citation shows a number, a time, an identifier or a name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from harness.guards.citations.block import RefusedError
from harness.guards.citations.formulas import EPOCH, Formula, Operand
from harness.guards.citations.sources import WORD, Source, squeezed
from harness.guards.citations.statements import Statement, numbers_in
from harness.guards.gate.verdict import Kind
from harness.guards.text import moments
from harness.guards.text.moments import Moment
from harness.guards.text.values import Amount, Value, scan, tokens
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex

_DAY, _HOUR, _MINUTE = 86_400, 3_600, 60
_ROUGH = 0.05
_IN_PARTS = regex(r"(?<![\d.,])\d{1,4}(?:[^\d\s.,] ?\d\d?(?!\d)){2}")
_FIELD_NAME = regex(r"[A-Za-z]\w*_\w+(?=\W{0,2}[:=])")
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()


def showing(statement: Statement, sources: Sequence[Source]) -> list[list[Source]]:
    """Each way in which the quotes show the claim itself."""
    finding = statement.finding
    if finding.kind in (Kind.NUMBER, Kind.TIME) and statement.values:
        ways = [[place] for source in sources for value, place in source.values() if _shows(value, statement)]
        # "June 13" shows no year.
        years = {str(moment.year) for moment in statement.moments if moment.year}
        ways = [way for way in ways if all(_has_year(way[0], year, statement) for year in years)]
        return ways or [[source] for source in sources if _has_same_digits(statement, source)]
    wanted = WORD.findall(finding.text.lower())
    if whole := [[source] for source in sources if _holds(_words(source), wanted, finding.kind)]:
        return whole
    # A path may be a folder's name and an entry of its listing, and "read/write" two words.
    parts = [next((source for source in sources if word in _words(source)), None) for word in wanted]
    is_path = finding.kind is Kind.FILE and " " not in finding.text
    return [list(dict.fromkeys(filter(None, parts)))] if is_path and parts and all(parts) else []


def _has_year(source: Source, year: str, statement: Statement) -> bool:
    return year in f"{source.whole} {statement.question}" or source.text.isdigit()


def _has_same_digits(statement: Statement, source: Source) -> bool:
    """A date or time in a notation that we cannot read, such as `151608`, or a number in a field's name."""
    finding, plain = statement.finding, statement.prose.plain
    for run in _IN_PARTS.finditer(plain, max(0, finding.start - 20), finding.end + 20):
        if run.start() < finding.end and finding.start < run.end():
            wanted = "".join(part.zfill(2) for part in re.findall(r"\d+", run[0]))
            if any(re.sub(r"\D", "", value.text).startswith(wanted) for value, _ in source.values()):
                return True
    in_names = (digits for name in _FIELD_NAME.findall(source.text) for digits in re.findall(r"\d+", name))
    told = {amount.value for value in scan(statement.sentence) for amount in value.amounts}
    is_its_field = any(abs(n.value - each) < 1 for value, _ in source.values() for n in value.amounts for each in told)
    return finding.text in in_names and is_its_field


def _words(source: Source) -> list[str]:
    """Whole words only, so that a quote cannot cut one out of another."""
    start = max(0, source.start - 200)
    found = WORD.finditer(source.whole, start, source.end + 200)
    return [word[0].lower() for word in found if word.start() < source.end and word.end() > source.start]


def _holds(words: list[str], wanted: list[str], kind: Kind) -> bool:
    text, part = f" {' '.join(words)} ", " ".join(wanted)
    is_short_hash = kind is Kind.IDENTIFIER and re.fullmatch(r"[0-9a-f]{7,}", part)
    return bool(part) and f" {part}{'' if is_short_hash else ' '}" in text


def _shows(value: Value, statement: Statement) -> bool:
    stamps = [*value.moments, *filter(None, (moments.from_number(amount.value) for amount in value.amounts))]
    if any(moments.shows(stamp, claim) for stamp in stamps for claim in statement.moments):
        return True
    return any(is_claimed(statement, amount.value, amount) for amount in value.amounts)


def is_claimed(statement: Statement, number: float, source: Amount | None = None) -> bool:
    """Whether the claim is this number, at its own precision, in its own unit or converted from the source's."""
    if statement.finding.text.lower() in _SMALL_NUMBERS:
        return number == _SMALL_NUMBERS.index(statement.finding.text.lower())
    return any(
        _fits(statement, candidate if value.signed else abs(candidate), claim)
        for value in statement.values
        for claim in value.amounts
        for candidate in _in_unit(number, source, claim, value.text)
    )


def _in_unit(number: float, source: Amount | None, claim: Amount, written: str) -> Iterator[float]:
    unit = claim.unit
    if unit and source and source.unit:
        is_alike = (unit.dimension, unit.currency) == (source.unit.dimension, source.unit.currency)
        yield from (number * a / b for a in source.unit.factors for b in unit.factors) if is_alike else ()
        return
    yield number
    if "%" in written and abs(number) <= 10:
        yield number * 100
    if source is None and unit and unit.dimension == "duration" and len(re.findall(r"[\d.]+", written)) > 1:
        # "12 h 32 min" is read in seconds, and worked out in minutes or hours.
        yield from (number * _MINUTE, number * _HOUR)
    if source is None and (digits := re.search(r"\d[\d,]*\.?\d*(?= ?[^\W\d])", written)):
        # "$1.2M" may be worked out in millions.
        yield number * claim.value / (float(digits[0].replace(",", "")) or 1)


def _fits(statement: Statement, number: float, claim: Amount) -> bool:
    if abs(number - claim.value) <= claim.step / 2 * (1 + 1e-9):
        return True
    if 0 <= number - claim.value < min(claim.step, abs(number) / 10_000):
        # The last digits of a long number were cut off, not rounded.
        return True
    if cues.AT_LEAST.search(statement.before) or statement.after.startswith("+"):
        return number >= claim.value
    if cues.AT_MOST.search(statement.before):
        return number <= claim.value
    return bool(cues.ROUGHLY.search(statement.before)) and abs(number - claim.value) <= _ROUGH * abs(number)


def count_in(text: str, sources: Sequence[Source]) -> list[int]:
    """How often the text occurs in each quoted result or edit, and in all of them."""
    wanted = squeezed(text)
    holding = [source for source in sources if source.receipt and wanted and wanted in squeezed(source.text)]
    if not holding:
        raise RefusedError('"count" must be text that one of the quotes holds, once for each item')
    wholes = {source.receipt: squeezed(source.whole) for source in holding}
    counts = [whole.count(wanted) for whole in wholes.values()]
    return list(dict.fromkeys([*counts, sum(counts)]))


def operands_of(formula: Formula, sources: Sequence[Source], known: Callable[[Operand], bool]) -> list[list[Source]]:
    """For each operand that is not `known` otherwise, the quoted places that hold it."""
    values = [(value, place) for source in sources for value, place in source.values() if not place.is_id]
    needed = [part for operand in formula.needing_a_source() for part in operand.parts]
    found = []
    for operand in dict.fromkeys(needed):
        places = list(dict.fromkeys(place for value, place in values if operand.matches(value)))
        if not places and not known(operand):
            raise RefusedError(f"{operand.text} in the formula is in no quote; quote the result that holds it")
        # Twice, for a change: (new - old) / old.
        if places and needed.count(operand) > 2 * len(places) and not known(operand):
            raise RefusedError(f"the formula uses {operand.text} more often than the quotes hold it")
        found += [places] if places else []
    return found


def stray(statement: Statement, operands: Sequence[Sequence[Source]]) -> Source | None:
    """An operand that has nothing to do with the claim or the others: with enough of those, any sum comes out."""
    told = numbers_in(statement.prose.plain)
    subject = tokens(f"{statement.sentence} {statement.words} {statement.question}")
    for places in operands if len(operands) > 1 else ():
        others = [place for each in operands if each is not places for place in each]
        if not any(place.receipt is None or _belongs(place, others, subject, told) for place in places[:5]):
            return places[0]
    return None


def _belongs(place: Source, others: Sequence[Source], subject: frozenset[str], told: set[float]) -> bool:
    words = {word for word in place.label if word[0].isalpha()}
    if not words or words & subject or told & numbers_in(place.text):
        return True
    beside = (other for other in others if other.whole is place.whole)
    is_near = any(other.record == place.record or other.column == place.column for other in beside)
    return is_near or any(words & other.label for other in others)


def check_result(statement: Statement, formula: Formula) -> None:
    has_dates = any(moment.day for moment in formula.moments)
    usual = _DAY if has_dates else _MINUTE
    if not formula.moments:
        holds = is_claimed(statement, formula.value())
    elif claimed := statement.moments:
        units = {_DAY} if claimed[0].minutes is None and has_dates else {_HOUR, _MINUTE, 1}
        holds = any(moments.shows(_moment(formula, unit), claim) for unit in units for claim in claimed)
    else:
        claims = (amount.unit for value in statement.values for amount in value.amounts)
        sizes = {unit.factors[0] for unit in claims if unit and unit.dimension == "duration"} or {usual}
        # A formula that divides does its own converting.
        sizes |= {usual, _MINUTE, 1} if formula.divides else set()
        holds = any(is_claimed(statement, formula.value(size), Amount(1, 1)) for size in sizes if size)
    if not holds:
        result = formula.value(usual)
        shown = _moment(formula, usual).stamp if statement.finding.kind is Kind.TIME else f"{result:.10g}"
        raise RefusedError(f"the formula gives {shown}")


def _moment(formula: Formula, unit: float) -> Moment:
    try:
        at = EPOCH + timedelta(seconds=round(formula.value(unit) * unit))
    except (OverflowError, ValueError):
        raise RefusedError("the formula gives no date") from None
    return Moment(at.year, at.month, at.day, at.hour * 60 + at.minute, at.second)
