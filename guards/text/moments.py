"""Dates and clock times: how they are spelled, and when two spellings mean the same."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from harness.guards.vocabulary.languages import MONTHS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import ZONES, Zone

_ANY_LEAP_YEAR = 2000
_EPOCH = datetime(1970, 1, 1)

_MONTH = r"(?i:" + "|".join(sorted(set(MONTHS) - {"may"}, key=len, reverse=True)) + r"|(?-i:May|MAY))(?![a-zé])\.?"
_NTH = r"(?:st|nd|rd|th|er|º)?"
_QUARTERS = ("first", "second", "third", "fourth")
_YEAR = r"(?:19|20)\d\d"
_ABBREVIATIONS = "|".join(name for name in ZONES if name.isupper() and name not in ("UK", "Z"))
_ZONE = rf"(?:Z\b| ?[+-](?:0\d|1[0-4]):?(?:00|30|45)(?![\d:])| ?\(?(?:{_ABBREVIATIONS})\b(?:[+-]\d\d?(?::\d\d)?)?\)?)"
_HALF = r" ?(?:[AaPp]\.[Mm]\.|[AaPp][Mm]\b)"

CLOCK = (
    rf"(?:(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?!\d|:\d)(?:{_HALF})?"
    rf"|(?:1[0-2]|0?\d)(?:\.[0-5]\d)?{_HALF}"
    r"|(?:[01]?\d|2[0-3])(?: Uhr|[時点시](?: ?[0-5]?\d[分분](?: ?[0-5]?\d[秒초])?)?(?![間간])| ?h ?[0-5]\d(?!\d| ?m)))"
)
TIME = rf"{CLOCK}(?:(?<=:\d\d:\d\d){_ZONE}|(?<=\.\d\d\d){_ZONE}|(?<=\d{{6}}){_ZONE}|(?!-){_ZONE})?"
DATE_FROM_DIGIT = (
    rf"{_YEAR}[-/.](?:1[0-2]|0?[1-9])[-/.](?:[12]\d|3[01]|0?[1-9])(?![\d_]|[-.][A-Za-z\d]|[A-SU-Za-z])"
    rf"|\d\d?/\d\d?/(?:{_YEAR}|\d\d)(?![\d/])|\d\d?[.-]\d\d?[.-]{_YEAR}(?!\d|\.\d)"
    rf"|(?:{_YEAR} ?[年년] ?)?\d\d? ?[月월] ?\d\d?(?: ?[日号일]|(?=[~-]\d\d?[日일]))|{_YEAR} ?[年년] ?\d\d? ?[月월]"
    rf"|(?:[12]\d|3[01]|0?[1-9]){_NTH}(?:\.? (?:of |de )?|[-/]){_MONTH}(?! \d\d?(?![\d:]))"
    rf"(?:(?:,? (?:de )?|[-/]){_YEAR}(?!\d))?"
)
DATE_FROM_WORD = (
    rf"{_MONTH} {{1,2}}(?:(?:[12]\d|3[01]|0?[1-9]){_NTH}(?![\d%]|[.,:]\d)(?:(?:, \d{{4}}| {_YEAR})(?!\d))?"
    rf"|{_YEAR}(?!\d))|(?:Q[1-4]|(?i:{'|'.join(_QUARTERS)}) quarter)(?: of)? [12]\d{{3}}(?![\d,.]\d)"
)

_DIGITS = regex(r"\d+")
_LETTERS = regex(r"[^\W\d_]{3,}")
_CLOCK_PARTS = regex(
    r"(\d+)(?:(?:[:.]|[時点시] ?| ?h ?)(\d\d?))?(?:(?::|[分분] ?)(\d\d?)(?:[.,]\d+)?)?"
    r" ?(?:([AaPp])\.?[Mm]\.?|Uhr)?(.*)"
)
_OFFSET = regex(r"([+-])(\d\d?):?(\d\d)?")
_PLACES = regex(r"(?<![A-Za-z])(?:" + "|".join(name.replace(" ", "[ _]") for name in ZONES if name != "Z") + r")\b")


@dataclass(frozen=True, slots=True)
class Moment:
    """A date, a clock time or both; what the text leaves out is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    minutes: int | None = None
    """Since midnight."""
    second: int | None = None
    zone: Zone = ()
    either_half: bool = False
    """"3:52" may be in the afternoon."""
    quarter: int | None = None

    @property
    def stamp(self) -> datetime | None:
        try:
            date = datetime(self.year or _ANY_LEAP_YEAR, self.month or 1, self.day or 1)
        except ValueError:
            return None
        return date + timedelta(minutes=self.minutes or 0, seconds=self.second or 0)

    @property
    def keys(self) -> list[str]:
        date = [f"d{self.month}-{self.day}"] if self.day else [f"q{self.quarter}"] if self.quarter else []
        return date + ([f"t{self.minutes}"] if self.minutes is not None else [])

    def __str__(self) -> str:
        date = "-".join(f"{part:02}" for part in (self.year, self.month, self.day) if part)
        return (date + ("" if self.minutes is None else " {:02}:{:02}".format(*divmod(self.minutes, 60)))).strip()

    def at(self, clock: Moment) -> Moment:
        return Moment(self.year, self.month, self.day, clock.minutes, clock.second, clock.zone)

    def shifted(self, hours: float) -> Moment:
        stamp = self.stamp
        if stamp is None or self.minutes is None:
            return self
        moved = stamp + timedelta(hours=hours)
        return Moment(
            self.year and moved.year,
            self.month and moved.month,
            self.day and moved.day,
            moved.hour * 60 + moved.minute,
            self.second,
        )


def read_date(text: str) -> tuple[Moment, ...]:
    """Every reading: 03/04/2026 has two."""
    numbers = [int(digits) for digits in _DIGITS.findall(text)]
    named = [MONTHS[word] for word in _LETTERS.findall(text.lower()) if word in MONTHS]
    year = next((number for number in numbers if number > 1000), None)
    rest = [number for number in numbers if number <= 1000]
    if text[0] == "Q" or "quarter" in text:
        return (Moment(year, quarter=rest[0] if rest else _QUARTERS.index(text.split()[0].lower()) + 1),)
    if named:
        return (Moment(year, named[0], rest[0] if rest else None),)
    if numbers[0] == year or not text.isascii():
        return (Moment(year, rest[0], rest[1] if rest[1:] else None),) if rest else ()
    if len(rest) < 2:
        return ()
    year = year or 2000 + rest[2]
    orders = [(rest[1], rest[0])] if "." in text else [(rest[0], rest[1]), (rest[1], rest[0])]
    return tuple(Moment(year, month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31)


def read_clock(text: str) -> Moment:
    parts = _CLOCK_PARTS.match(text)
    assert parts, "the scanner only passes clock times"
    hour, half, zone = int(parts[1]), (parts[4] or "").lower(), parts[5].strip(" ()")
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    if offset := _OFFSET.search(zone):
        zones: Zone = (float(offset[1] + "1") * (int(offset[2]) + int(offset[3] or 0) / 60),)
    else:
        zones = ZONES.get(zone, ())
    second = int(parts[3]) if parts[3] else None
    either_half = not half and 0 < hour < 12 and not parts[1].startswith("0")
    return Moment(minutes=hour % 24 * 60 + int(parts[2] or 0), second=second, zone=zones, either_half=either_half)


def from_number(number: float) -> Moment | None:
    """An epoch time in seconds, milliseconds or finer, or a date written as 20261225."""
    if 19_700_101 <= number <= 20_991_231:
        year, rest = divmod(int(number), 10_000)
        return Moment(year, *divmod(rest, 100))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 9e8 < number / per_second < 4e9:
            stamp = _EPOCH + timedelta(seconds=number / per_second)
            return Moment(stamp.year, stamp.month, stamp.day, stamp.hour * 60 + stamp.minute, stamp.second, (0,))
    return None


def zones_named(text: str) -> list[Zone]:
    return [ZONES[name.replace("_", " ")] for name in dict.fromkeys(_PLACES.findall(text))]


def shows(source: Moment, claim: Moment) -> bool:
    """Whether the source shows the claimed date or time, converted where both name their zone."""
    if source.zone and claim.zone:
        return shows_in(source, claim, claim.zone)
    return _same(source, claim)


def shows_in(source: Moment, claim: Moment, zone: Zone) -> bool:
    """The same after conversion into a zone. A source without one is taken as UTC."""
    origins = _offsets(source.zone or (0,), source.month)
    return any(_same(source.shifted(to - origin), claim) for to in _offsets(zone, source.month) for origin in origins)


def _offsets(zone: Zone, month: int | None) -> Zone:
    """Clocks change in spring and autumn, on days that differ from place to place."""
    return zone[:1] if month in (12, 1, 2) else zone[-1:] if month in (5, 6, 7, 8, 9) else zone


def _same(source: Moment, claim: Moment) -> bool:
    if claim.minutes is None:
        same_year = not (claim.year and source.year) or claim.year == source.year
        if claim.quarter:
            return same_year and claim.quarter == (source.quarter or ((source.month or 0) + 2) // 3)
        return same_year and claim.month == source.month and claim.day in (None, source.day)
    if source.minutes is None or (claim.second is not None and claim.second != (source.second or 0)):
        return False
    minutes = {source.minutes, source.minutes + (claim.second is None and (source.second or 0) >= 30)}
    return claim.minutes in minutes or (claim.either_half and claim.minutes + 720 in minutes)
