"""Find the values in a text: quantities, times, identifiers and paths. Answers and results are read alike."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal

from harness.guards.text import moments
from harness.guards.text.moments import Moment
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import AMBIGUOUS, MAGNITUDES, PREFIXED, UNITS, Unit
from harness.guards.vocabulary.words import stems

Shape = Literal["number", "time", "id", "path"]
_Size = tuple[float, Unit | None]

_MAX_DIGITS = 14
"""A longer run of digits is an identifier: a float could not tell it from its neighbours."""
_SHORTEST_HASH = 7


@dataclass(frozen=True, slots=True)
class Amount:
    """One reading of a number."""

    value: float
    step: float
    """The size of the last printed digit."""
    unit: Unit | None = None


@dataclass(slots=True)
class Value:
    shape: Shape
    text: str
    start: int
    end: int
    amounts: tuple[Amount, ...] = ()
    moments: tuple[Moment, ...] = ()
    signed: bool = False
    is_clock: bool = False
    _keys: list[str] | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def keys(self) -> list[str]:
        """Tokens by which this value names a record."""
        if self._keys is None:
            self._keys = self._read_keys()
        return self._keys

    def _read_keys(self) -> list[str]:
        if self.shape == "number":
            return [f"#{abs(self.amounts[0].value):.12g}"]
        if self.shape == "time":
            keys = [key for moment in self.moments for key in moment.keys]
            return keys if self.text.isdigit() else [key for key in keys if (key[0] == "t") == self.is_clock]
        name = self.text.lower().strip("#/")
        dated = _DATED.search(name)
        dates = [f"d{int(dated[1])}-{int(dated[2])}"] if dated else []
        return [f"={name}", *([f"={name.rpartition('/')[2]}"] if "/" in name else []), *dates]


_DATED = regex(r"(?<!\d)20\d\d[-_]?(0[1-9]|1[0-2])[-_]?([0-3]\d)")
_GROUPED = r"\d{1,3}(?:,\d\d)*(?:[,_'’\u00a0\u202f\u2009]\d{3})+(?:\.\d+)?(?!\d)"
_PLAINLY_COMMA = (
    r"\d{1,3}(?:[.\u00a0\u202f\u2009]\d{3})+,\d+|(?<![\d,])\d{1,3}(?: \d{3})+,\d\d(?![\d,])"
    r"|(?<![\d,])\d+,\d\d?(?= ?(?:[KMGT]i?[Bo]?\b|€|%(?!,\S)))"
)
"""A comma that is a decimal mark in any language: 1.234,5 and 1 234,56 and 47,7G."""
_DECIMAL_COMMA = r"\d{1,3}(?:[. \u00a0\u202f\u2009]\d{3})+(?:,\d+)?(?!\d|\.\d)|\d+,\d+"
_PLAIN = r"\d\.\d+[eE]\d\d?(?!\w)|\d+(?:\.\d+)?(?:[eE][-+]\d\d?(?!\w))?|\.\d+"
_NAME = r"[A-Za-z0-9_]"


@cache
def _scanner(decimal_comma: bool) -> re.Pattern[str]:
    """One pattern for every kind of value. Where two could start at one place, the earlier alternative wins."""
    number = f"{_DECIMAL_COMMA if decimal_comma else _PLAINLY_COMMA}|{_GROUPED}|{_PLAIN}"
    continues_as_name = (
        r"\.?\d|_|[A-Za-z]+[\d_]|[A-Za-z]{9}|\.[A-Za-z]{1,4}\b|-\w+-\w*[\dA-Z]|-[A-Za-z]+\d|/[A-Za-z]*[\d.]*/"
    )
    from_digit = [
        rf"(?P<date>{moments.DATE_FROM_DIGIT})(?:(?:T|:| +|, | at )(?P<at>{moments.TIME}))?",
        rf"(?P<clock>{moments.TIME})",
        r"(?P<minutes>(?:2[5-9]|[3-9]\d):[0-5]\d)(?![\d:])",
        r"(?P<sides>\d+(?:x|-of-|-for-)\d+)\b",
        rf"(?P<span>(?:\d+(?:\.\d+)?(?:ms|[ydhms])){{2,4}})(?!{_NAME})",
        rf"(?P<number>(?>{number}))(?!{continues_as_name})(?P<suffix>[A-Za-z]*)",
    ]
    token_bodies = [
        rf"(?>{_NAME}+)(?:(?:[-./@+\\]|/\.|:\\)(?>{_NAME}+)){{1,60}}/?",
        rf"(?<=/)(?>{_NAME}+)/?",
        rf"(?=[A-Za-z_]*+\d)(?>{_NAME}+)",
        rf"[A-Z]{{5,8}}(?!{_NAME})",
    ]
    kinds = [
        r"(?P<octets>[\dA-Fa-f]{2}(?::[\dA-Fa-f]{2}){3,63})(?![\w:])",
        rf"(?=[\d.])(?:{'|'.join(from_digit)})",
        r"(?=[A-Za-z][a-zé]{2,9}(?:\.? +\d| quarter)|[A-Z]{3} \d|Q[1-4] )"
        rf"(?P<named>{moments.DATE_FROM_WORD})(?:(?: +|, | at )(?P<named_at>{moments.TIME}))?",
        r"""(?P<url>(?:[a-z][a-z0-9]{1,9}://|www\.)[^\s<>"'`|\]\[)(，。）*\\]+)""",
        r"(?P<phone>\+\d{1,3}[ .-]?\(?\d{1,4}\)?(?:[ .-]\d{2,4}){2,4}(?:x\d+)?(?!\d)|\(\d{3}\) ?\d{3}-\d{4})",
        rf"(?P<token>(?:~?/\.?|\.\.?/\.?|(?<!\.)\.(?=[a-z]))?(?:{'|'.join(token_bodies)}))",
    ]
    # Most places start a plain word, which the two look-aheads dismiss before any alternative is tried.
    return re.compile(rf"(?=[\w.~/+(])(?<!{_NAME})(?![a-z]++(?:[ ,](?! ?\d|quarter)|$))(?:{'|'.join(kinds)})")


_MAY_BE_VALUE = regex(r"[\d/@\\]|\.[A-Za-z]|[A-Z]{5}|[a-fA-F]{2}:[a-fA-F]{2}:")
_LONGEST_LEAD = 20
_BEFORE = regex(r"(?:(?<![\w%)])([-−+]))?(?:(US\$|R\$|[$€£¥￥₹₩]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|INR)) ?([-−])?)?$")
_AFTER = regex(
    r"(?: (?:more|business|working|calendar|extra)(?= [dhmsw]))?"
    r"[ \u00a0\u202f-]?(° ?[CF]\b|[%％€£$¢℃℉]|×(?! ?\(?[\d$€£])|km/h|m/s|[^\W\d_]++(?!=))"
)
_SPAN_PART = regex(r"([\d.]+)(ms|[ydhms])")
_ISO_SPAN = regex(r"P(?:(\d{1,5})D)?T(?=\d)(?:(\d{1,5})H)?(?:(\d{1,5})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_SPAN_UNITS = {"m": "min", "y": "yr"}
_SPAN_JOIN = regex(r",? ?(?:and |und |y |et )?")
_DAY_RANGE = regex(r" ?[-–~] ?| (?:and|to|through|bis) ")
_EXTENSION = regex(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")
_CODE_AHEAD = regex(r"(?i)\b(?:id|reference|ref|confirmation(?: code| number)?|locator)(?: is)?\W{1,6}$")
_SCRAMBLED = regex(r"^[\w-]*\d[A-Za-z]+\d[\w-]*$")
_TAG = regex(r"[A-Za-z]\d\d?(?:[_-][a-z]+)*")
"""p95, Q3 and F1 are words."""
_POWER = regex(r" ?[×x*] ?10(?:\^([-−]?\d\d?)|([⁻⁰¹²³⁴-⁹]{1,3}))")
_RAISED = str.maketrans("⁻−⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_SIDE = regex(r"\d+")
_DIGIT = regex(r"\d")
_ORDINALS = frozenset({"st", "nd", "rd", "th"})
_SEPARATORS = str.maketrans("", "", ",_'’ \u00a0\u202f\u2009")
_SPACED_LETTERS = frozenset("s h m g l K M G T B C F W d V J N".split())


def scan(text: str, decimal_comma: bool = False) -> list[Value]:
    found: list[Value] = []
    if not (first := _MAY_BE_VALUE.search(text)):
        return found
    # The words of "the second quarter of 2031" are the longest that lead up to a first sign.
    start = text.rfind(" ", 0, max(0, first.start() - _LONGEST_LEAD)) + 1
    for match in _scanner(decimal_comma).finditer(text, start):
        if found and match.start() < found[-1].end:
            continue
        if match.lastgroup == "suffix":
            if not text.endswith("p(", 0, match.start()):
                _add_number(text, found, _number(text, match, decimal_comma))
        elif match.lastgroup == "token":
            found += _name(text, match)
        elif match["date"] or match["named"]:
            dated = _dated(match)
            if found and found[-1].text.isdigit() and _DAY_RANGE.fullmatch(text, found[-1].end, match.start()):
                found[-1] = _same_month(dated[0], found[-1])
            found += dated
        else:
            found += _fixed_form(match)
    return found


def parse_number(text: str, decimal_comma: bool = False) -> Decimal | None:
    """The number that the whole text spells, with its printed precision: `1,234.50`, `1 234,5`, `-1e-3`."""
    digits = text.strip().lstrip("+-−")
    if not re.fullmatch(f"{_DECIMAL_COMMA}|{_GROUPED}|{_PLAIN}", digits):
        return None
    number = Decimal(_spellings(digits, decimal_comma)[0])
    return -number if text.strip()[0] in "-−" else number


def _add_number(text: str, found: list[Value], number: Value) -> None:
    """A number may complete the value before it: a range, a duration in parts, or a span of days."""
    if not found:
        found.append(number)
        return
    last = found[-1]
    if (
        last.amounts
        and last.text[-1].isdigit()
        and text[last.end : number.start] in ("-", "–", "~", " to ", " / ", "/", " of ")
    ):
        # In "70-90%" both ends have the unit.
        last.amounts += tuple(replace(last.amounts[0], unit=upper.unit) for upper in number.amounts[:1] if upper.unit)
    if not _completes(text, last, number):
        found.append(_day_after(text, last, number))


def _name(text: str, match: re.Match[str]) -> list[Value]:
    token, (start, end) = match[0], match.span()
    if span := _ISO_SPAN.fullmatch(token):
        seconds = sum(float(part or 0) * size for part, size in zip(span.groups(), (86400, 3600, 60, 1), strict=True))
        return [Value("number", token, start, end, (Amount(seconds, 1, UNITS["s"]),))]
    if "/" in token or "\\" in token or ("@" not in token and _EXTENSION.search(token)):
        return [Value("path", token, start, end)]
    is_code = token.isupper() and _CODE_AHEAD.search(text, max(0, start - 24), start)
    is_identifier = "@" in token or _DIGIT.search(token) or is_code
    return [Value("id", token, start, end)] if is_identifier and not _TAG.fullmatch(token) else []


def _fixed_form(match: re.Match[str]) -> list[Value]:
    """A value that needs nothing around it to be understood."""
    text, (start, end) = match[0], match.span()
    match match.lastgroup:
        case "clock":
            return [Value("time", text, start, end, moments=(moments.read_clock(text),), is_clock=True)]
        case "span":
            parts = [(float(n), UNITS[_SPAN_UNITS.get(u, u)].factors[0]) for n, u in _SPAN_PART.findall(text)]
            seconds = Amount(sum(number * size for number, size in parts), parts[-1][1], UNITS["s"])
            return [Value("number", text, start, end, (seconds,))]
        case "minutes":
            return [Value("number", text, start, end, (Amount(int(text[:2]) * 60 + int(text[3:]), 1, UNITS["s"]),))]
        case "sides":
            sides = _SIDE.finditer(match.string, start, min(end, start + 2 * _MAX_DIGITS))
            return [Value("number", side[0], *side.span(), (Amount(int(side[0]), 1),)) for side in sides]
    text = text.rstrip(".,;:!?")
    return [Value("id", text, start, start + len(text))]


def tokens(text: str, values: list[Value] | None = None) -> frozenset[str]:
    """The words and values of a text, as they are compared when a claim is bound to a record."""
    values = scan(text) if values is None else values
    if not values:
        return stems(text)
    for value in values:
        # The letters of a hash, a unit or a month are no words. Those of a name such as web-1 are.
        if (
            len(value.text) > 2
            and (value.shape in ("number", "time") or _SCRAMBLED.search(value.text))
            and not value.text.isalpha()
        ):
            text = text.replace(value.text, " ")
    return stems(text).union(*(value.keys for value in values))


@lru_cache(maxsize=4096)
def name_tokens(name: str) -> frozenset[str]:
    """Of a key or another short text, which recurs throughout a list."""
    return stems(name) if name.replace("_", "").replace(" ", "").isalpha() else tokens(name)


@lru_cache(maxsize=4096)
def units_named(word: str) -> tuple[Unit, ...]:
    word = word.lower().replace(" ", "")
    return tuple(UNITS[name] for name in AMBIGUOUS.get(word, (word,)) if name in UNITS)


def _dated(match: re.Match[str]) -> list[Value]:
    """A date and its clock time, as two values that each know the whole moment."""
    date, clock = ("date", "at") if match["date"] else ("named", "named_at")
    readings = moments.read_date(match[date])
    if not readings:
        return [Value("id", match[date], *match.span(date))]
    text = match[date].rstrip(".")
    values = [Value("time", text, match.start(date), match.start(date) + len(text), moments=readings)]
    if match[clock]:
        time = moments.read_clock(match[clock])
        values.append(Value("time", match[clock], *match.span(clock), moments=(time,), is_clock=True))
    return values


def _number(text: str, match: re.Match[str], decimal_comma: bool) -> Value:
    digits, suffix = match["number"], match["suffix"]
    start, end = match.span()
    known = suffix in PREFIXED or suffix.lower() in UNITS or suffix.lower() in MAGNITUDES or suffix.lower() in AMBIGUOUS
    is_name = suffix == "D" or (suffix and not known and suffix not in _ORDINALS and "." not in digits)
    if is_name or len(digits) > _MAX_DIGITS + 8:
        return Value("id", match[0], start, end)
    if digits.isdigit() and len(match[0]) >= _SHORTEST_HASH and suffix in ("b", "c", "d", "f"):
        return Value("id", match[0], start, end)
    if digits.isdigit() and (len(digits) > _MAX_DIGITS or (len(digits) > 2 and digits[0] == "0")):
        return Value("id", match[0], start, end)
    readings = _readings(digits, decimal_comma)
    power = _POWER.match(text, end)
    exponent = (power[1] or power[2]).translate(_RAISED) if power else ""
    if power and exponent.removeprefix("-").isdigit():
        size, end = 10.0 ** int(exponent), power.end()
        readings = [(number * size, step * size) for number, step in readings]
    sign = ""
    units: tuple[Unit | None, ...] = (None,)
    if start and (text[start - 1] != " " or text[start - 2 : start - 1] in "$€£DRPFY"):
        before = _BEFORE.search(text, max(0, start - 6), start)
        if before and before[0]:
            start, sign = before.start(), before[1] or before[3] or ""
            units = units_named(before[2]) if before[2] else units
    sizes, end = _sizes(text, end, suffix, units)
    factor = -1 if sign in ("-", "−") else 1
    amounts = tuple(Amount(factor * n * size, step * size, unit) for n, step in readings for size, unit in sizes)
    return Value("number", text[start:end], start, end, amounts, signed=bool(sign))


def _sizes(text: str, end: int, suffix: str, units: tuple[Unit | None, ...]) -> tuple[list[_Size], int]:
    """The magnitudes and units that the words after a number may mean, and where those words end."""
    sizes: list[_Size] = [(1, unit) for unit in units]
    for _ in range(2):
        after = None if suffix else _AFTER.match(text, end)
        word = suffix or (_unit_word(after[1]) if after else "")
        scale, named = MAGNITUDES.get(word.lower()), units_named(word)
        if word in PREFIXED:
            named = (PREFIXED[word],)
        if scale and (units[0] or not named or word.lower() in "kmbt"):
            sizes = [(scale, unit) for unit in units] + ([] if units[0] else [(1, unit) for unit in named])
            if word == "m" and not units[0]:
                sizes = [(1, UNITS["min"]), (1e-3, None), *sizes]
        elif named and (units[0] is None or named[0].currency):
            sizes = [(sizes[0][0], unit) for unit in named]
        else:
            break
        end = after.start(1) + len(word) if after else end
        suffix = ""
        if not scale:
            break
    return sizes, end


def _unit_word(word: str) -> str:
    if word[0] >= "\u3040" and word[0] not in "％":
        return word[:2] if word[:2] in UNITS or word[:2] in MAGNITUDES else word[:1]
    return "" if len(word) == 1 and word.isalpha() and word not in _SPACED_LETTERS else word


def _readings(digits: str, decimal_comma: bool) -> list[tuple[float, float]]:
    if digits.isdigit():
        return [(float(digits), 1.0)]
    readings = []
    for spelling in _spellings(digits, decimal_comma):
        mantissa, _, exponent = spelling.lower().partition("e")
        readings.append((float(spelling), 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))))
    return readings


def _spellings(digits: str, decimal_comma: bool) -> list[str]:
    """As Python writes numbers. There are two where a mark may be for decimals or for thousands."""
    point, comma = digits.rfind("."), digits.rfind(",")
    is_decimal = comma > point and (point >= 0 or len(digits) - comma < 4)
    spellings = []
    if (is_decimal or (decimal_comma and (comma > point or len(digits) - point == 4))) and digits.count(",") < 2:
        spellings.append(digits.replace(".", "").replace(",", ".").translate(_SEPARATORS))
    if digits.count(".") < 2 and (comma < point or comma < 0 or (point < 0 and len(digits) - comma == 4)):
        spellings.append(digits.translate(_SEPARATORS))
    return spellings or [digits.replace(".", "").translate(_SEPARATORS)]


def _day_after(text: str, date: Value, number: Value) -> Value:
    """In "May 26-27", 27 is a date."""
    is_named = date.text[0].isalpha() or not date.text.isascii()
    is_range = date.moments and is_named and _DAY_RANGE.fullmatch(text, date.end, number.start)
    is_tight = number.start - date.end == 1
    counts_something = re.match(r" (?!at|in|for|and|are|is|with|was|were)[a-z]", text[number.end :][:6])
    return _same_month(date, number) if is_range and (is_tight or not counts_something) else number


def _same_month(date: Value, number: Value) -> Value:
    day = number.text.rstrip("stndrh")
    if not (date.moments and date.moments[0].day and day.isdigit() and 1 <= int(day) <= 31):
        return number
    return Value(
        "time", number.text, number.start, number.end, moments=(Moment(None, date.moments[0].month, int(day)),)
    )


def _completes(text: str, first: Value, second: Value) -> bool:
    """Join "12 min" and "34 s" into one duration, and "1亿" and "2943万" into one number."""
    if not (first.amounts and second.amounts) or second.start - first.end > 6:
        return False
    is_myriad = first.text[-1] > "\u3040" and first.text[-1] in MAGNITUDES
    larger, smaller = (first.amounts[0], second.amounts[0]) if is_myriad else (_seconds(first), _seconds(second))
    if not (larger and smaller and smaller.value < larger.step and _SPAN_JOIN.fullmatch(text, first.end, second.start)):
        return False
    if is_myriad and text[first.end : second.start].strip():
        return False
    first.amounts = (replace(smaller, value=larger.value + smaller.value),)
    first.text, first.end = text[first.start : second.end], second.end
    return True


def _seconds(value: Value) -> Amount | None:
    for amount in value.amounts:
        if amount.unit and amount.unit.dimension == "duration":
            return Amount(amount.value * amount.unit.factors[0], amount.step * amount.unit.factors[0], UNITS["s"])
    return None
