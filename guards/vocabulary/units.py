"""Units, currencies and time zones. To teach the gate one, add a row here."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Unit:
    dimension: str
    factors: tuple[float, ...] = (1.0,)
    """Sizes in the dimension's base unit. There are two where usage differs, as for KB."""
    zero: float = 0.0
    currency: str = ""


def _rows(dimension: str, rows: dict[str, float | tuple[float, ...]]) -> dict[str, Unit]:
    units = {names: Unit(dimension, size if isinstance(size, tuple) else (size,)) for names, size in rows.items()}
    return {name: unit for names, unit in units.items() for name in names.split()}


def _currencies(*rows: str) -> dict[str, Unit]:
    return {name: Unit("money", currency=row.split()[0]) for row in rows for name in row.split()}


UNITS: dict[str, Unit] = {
    **_rows(
        "size",
        {
            "b byte bytes octets 字节": 1,
            "kb kilobyte kilobytes ko": (1e3, 2**10),
            "mb megabyte megabytes": (1e6, 2**20),
            "gb gigabyte gigabytes g": (1e9, 2**30),
            "tb terabyte terabytes t": (1e12, 2**40),
            "kib ki": 2**10,
            "mib mi": 2**20,
            "gib gi": 2**30,
            "tib ti": 2**40,
        },
    ),
    **_rows(
        "duration",
        {
            "ns nanoseconds": 1e-9,
            "µs μs microseconds micros": 1e-6,
            "ms millis millisecond milliseconds msec 毫秒": 1e-3,
            "s sec secs second seconds sekunden segundos secondes 秒 초": 1,
            "min mins minute minutes minuten minutos minuto minuti 分钟 分 분": 60,
            "h hr hrs hour hours stunde stunden hora horas heure heures 小时 時間 시간": 3600,
            "d day days tage tagen días dias jours giorni 天 日間 일간": 86400,
            "wk week weeks wochen semanas semaines": 604800,
            "month months monate meses mois 个月 개월": (2629800, 2592000),
            "yr year years jahre años ans": (31557600, 31536000),
        },
    ),
    **_rows("percent", {"% ％ percent pct percentage prozent pp": 1, "bps bp": 0.01}),
    **_rows(
        "length",
        {
            "å angstrom angstroms": 1e-10,
            "bohr": 5.29177211e-11,
            "nm": 1e-9,
            "mm": 1e-3,
            "cm": 1e-2,
            "meter meters metre metres 미터": 1,
            "km kilometer kilometers kilometre kilometres 公里": 1e3,
            "inch inches": 0.0254,
            "ft foot feet": 0.3048,
            "mile miles": 1609.344,
        },
    ),
    **_rows(
        "mass",
        {
            "mg": 1e-3,
            "gram grams": 1,
            "kg kilo kilos kilogram kilograms": 1e3,
            "tonne tonnes ton tons": 1e6,
            "oz ounce ounces": 28.349523125,
            "lb lbs": 453.59237,
        },
    ),
    **_rows("volume", {"ml": 1e-3, "l liter liters litre litres": 1, "gal gallon gallons": 3.785411784}),
    **_rows("speed", {"km/h kmh kph": 1, "mph": 1.609344, "m/s mps": 3.6, "knots kt": 1.852}),
    **_rows("power", {"w watt watts": 1, "kw": 1e3, "hp": 745.7}),
    **_rows("energy", {"wh": 3600, "kwh": 3.6e6, "mwh": 3.6e9, "kcal": 4184, "btu": 1055.06}),
    # Per mole, since that is what they are converted to.
    **_rows("energy", {"ev": 96_485.332, "mev": 96.485332, "hartree hartrees eh": 2_625_499.64}),
    **_rows("pressure", {"bar": 1e5, "mbar hpa": 100, "psi": 6894.757, "atm": 101325, "mmhg": 133.322}),
    **_rows("frequency", {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}),
    **_rows("bitrate", {"kbps": 1e3, "mbps": 1e6, "gbps": 1e9}),
    **_rows("ratio", {"x × 倍 배": 1}),
    **dict.fromkeys(["°c", "℃", "celsius"], Unit("temperature")),
    **dict.fromkeys(["°f", "℉", "fahrenheit"], Unit("temperature", (5 / 9,), zero=-160 / 9)),
    "kelvin": Unit("temperature", zero=-273.15),
    **_currencies(
        "usd $ us$ dollar dollars 美元 달러",
        "eur € euro euros",
        "gbp £",
        "jpy ¥ ￥ yen 円 cny rmb yuan 元",
        "inr ₹ rupees",
        "krw ₩ 원",
        "chf",
        "cad",
        "aud",
        "sek",
        "pln",
        "brl r$",
        "mxn",
    ),
    **dict.fromkeys(["cent", "cents", "¢"], Unit("money", (0.01,))),
}

PREFIXED = {
    prefix + symbol: Unit(dimension, (scale * size,))
    for prefix, scale in {"µ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}.items()
    for symbol, dimension, size in (
        ("W", "power", 1),
        ("Wh", "energy", 3600),
        ("J", "energy", 1),
        ("Pa", "pressure", 1),
        ("N", "force", 1),
        ("V", "voltage", 1),
        ("Ah", "charge", 1),
    )
}
"""Symbols whose case matters: mW is not MW."""

AMBIGUOUS: dict[str, tuple[str, ...]] = {
    "k": ("kb", "kelvin"),
    "m": ("mb", "min", "meter"),
    "g": ("gb", "gram"),
    "t": ("tb", "tonne"),
    "mi": ("mib", "mile"),
    "c": ("°c",),
    "f": ("°f",),
}
"""Letters that stand for several units. `k`, `m` and `b` may be magnitudes as well."""

MAGNITUDES = {
    name: size
    for names, size in {
        "k thousand tausend mil тыс 千 천": 1e3,
        "万 萬 만": 1e4,
        "lakh 十万 십만": 1e5,
        "m mm mn million millions millionen mio millones milhões milioni miljoen млн 百万 백만": 1e6,
        "crore 千万 천만": 1e7,
        "亿 億 억": 1e8,
        "b bn billion milliarden mrd milliards млрд": 1e9,
        "百亿 백억": 1e10,
        "千亿 천억": 1e11,
        "t tn trillion 兆 万亿 조": 1e12,
    }.items()
    for name in names.split()
}

UNSTATED = {
    "percent": (Unit("percent", (100.0,)),),
    "money": (UNITS["cent"],),
    **{
        UNITS[names.split()[0]].dimension: tuple(UNITS[name] for name in names.split())
        for names in ("b", "s ms", "meter mm", "°c °f kelvin", "km/h m/s", "gram kg", "ev hartree", "hpa")
    },
}
"""What a bare number in a result may be counted in. A percentage may be a fraction, and money cents."""

MEASURED_BY = {
    "duration": "time duration elapsed latency uptime runtime timeout".split(),
    "length": "distance length height width depth radius elevation precip".split(),
    "size": "size memory bytes storage".split(),
    "percent": "rate ratio share fraction".split(),
    "temperature": ["temp"],
    "speed": ["speed", "wind"],
    "mass": ["mass", "weight"],
    "energy": ["energy"],
}
"""Words by which a field's name tells what it measures, though not in which unit."""

IMPLIED_BY_COMMAND = [
    (re.compile(r"\b(?:free|du|df)\b[^|;&]* -\w*(?:m|BM)\b"), UNITS["mib"]),
    (re.compile(r"\b(?:free|du|df)\b[^|;&]* -\w*(?:g|BG)\b"), UNITS["gib"]),
    (re.compile(r"\b(?:free|du|df)\b[^|;&]* -\w*(?:b|B1)\b"), UNITS["b"]),
    (re.compile(r"\b(?:free|du|df|ps|vmstat)\b"), UNITS["kib"]),
]
"""The unit of bare sizes in a command's output; the first match holds."""

Zone = tuple[float, ...]

ZONES: dict[str, Zone] = {
    name: hours
    for names, hours in {
        "UTC,GMT,Z,WET": (0,),
        "BST,CET,MEZ,WAT": (1,),
        "CEST,MESZ,EET,SAST": (2,),
        "EEST,MSK": (3,),
        "GST,Dubai": (4,),
        "IST,India,Kolkata,Mumbai,Delhi,Bangalore,Bengaluru": (5.5,),
        "SGT,HKT,AWST,Singapore,Shanghai,Beijing,Hong Kong,北京,Taipei": (8,),
        "JST,KST,Tokyo,Seoul,Japan,日本時間,한국": (9,),
        "AEST": (10,),
        "AEDT": (11,),
        "NZST": (12,),
        "NZDT": (13,),
        "BRT,São Paulo,Sao Paulo": (-3,),
        "EDT": (-4,),
        "EST,CDT": (-5,),
        "CST": (-6,),
        "MDT": (-6,),
        "MST,PDT": (-7,),
        "PST": (-8,),
        "HST": (-10,),
        "London,Dublin,Lisbon,UK": (0, 1),
        "Berlin,Paris,Madrid,Rome,Amsterdam,Vienna,Zurich,Stockholm,Warsaw,Oslo,Munich,Prague,Brussels": (1, 2),
        "Helsinki,Athens,Kyiv": (2, 3),
        "Sydney,Melbourne": (11, 10),
        "Auckland": (13, 12),
        "ET,Eastern,New York,Toronto,Boston": (-5, -4),
        "CT,Central,Chicago": (-6, -5),
        "MT,Mountain,Denver": (-7, -6),
        "PT,Pacific,Los Angeles,San Francisco,Seattle,Vancouver": (-8, -7),
    }.items()
    for name in names.split(",")
}
"""Hours east of UTC. A place has its offset in January and that in July."""
