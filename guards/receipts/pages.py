"""Whether a result holds only a part of what there is: one page, or a list that was cut off."""

from __future__ import annotations

from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.result import Place, own_fields
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split

_MORE = regex(
    r"""(?imx) \b(?:has_?(?:more|next)\w*|more(?:_\w+)?|(?:is_?)?truncated|incomplete_?results)["']?[:=]\ ?true
    | \b(?:is_?last(?:_?page)?["']?:\ ?false|done":\ ?false,\s*"(?:next|records))
    | \b(?:next_?(?:page|records?|continuation)?_?(?:cursor|token|url|uri|link|offset|marker)?|continuation_?token
        |last_?evaluated_?key)["']:\ ?(?:["'][^"'\s]+["']|[1-9]\d*|\{\s*")
    | \brel="next"
    | ^\W*(?:(?:results?|output|list\w*)\ (?:\w+\ )?truncated|truncated\b|more\ (?:results|items)\ (?:are\ )?available
        |(?:and\ )?[1-9][\d,]*\ (?:more\b|\w+\ (?:truncated|omitted|not\ shown)))
    | \b(?:showing|displaying|page)\ (?:the\ )?(?:first\ |top\ )?(?:\d+\ ?(?:-|–|to)\ ?)?(\d+)\ (?:\w+\ )?(?:out\ )?of
        \ (?!\1\b)\d[\d,]*"""
)
_LIMIT = regex(r"(?i)(?:\| *(?:head|tail) +-(?:n *)?|\blimit[ =]|--max-(?:count|items|results)[ =])(\d+)\W*$")
_ROWS = regex(r"\((\d{1,9}) rows\)\s*$")
_RANKS = regex(r"(?i)sort\b.* -\w*[rnh]|--sort|order by|\bls -\w*[tS]")
"""The top of a ranking says something of the rest too."""
_TOTALS = frozenset("totalcount totalresults totalsize totalitems totalrecords totalhits total count".split())
_LIMITS = frozenset("limit headlimit maxresults perpage pagesize".split())
_POSITIONS = frozenset("page offset startat skip cursor after pagetoken startingafter".split())
_EDGE, _FEWEST = 20_000, 3
"""The characters that are read at each end, and the lowest limit that is not just a wish for the first few."""


def cut_off(call: Receipt) -> Place | None:
    """Where the call shows that there is, or may well be, more."""
    text = call.text
    if found := _MORE.search(text, 0, _EDGE) or _MORE.search(text, max(_EDGE, len(text) - _EDGE)):
        return Place(*found.span())
    data = call.decoded.data
    fields = {"".join(split(key)): (key, value) for key, value in own_fields(data)}
    lists = [data] if isinstance(data, list) else [value for _, value in fields.values() if isinstance(value, list)]
    counts = {name: field for name, field in fields.items() if type(field[1]) is int}
    shown = max(map(len, lists), default=0) if data is not None else len(text.strip().splitlines())
    page = counts.get("page", counts.get("currentpage", ("", 0)))[1]
    for name, (key, count) in counts.items():
        if name in ("totalpages", "pages", "lastpage") and page:
            return _place(text, key) if page < count else None
    asked = {"".join(split(key)): value for key, value in leaves(call.args)}
    is_paged = not _LIMITS.isdisjoint([*counts, *asked])
    position = asked | {name: count for name, (_, count) in counts.items()}
    is_later = any(value and (name, value) != ("page", 1) for name, value in position.items() if name in _POSITIONS)
    for name, (key, count) in counts.items():
        # A bare `total` may be a price, and a bare `count` a quantity.
        if name in _TOTALS and shown and (is_paged or name not in ("total", "count")):
            return _place(text, key) if count > shown and not is_later else None
    limits = [
        str(value) for name, value in asked.items() if name in _LIMITS and (name != "limit" or isinstance(data, list))
    ]
    if len(programs := [step.program for step in call.script.steps]) < 4 and "cat" not in programs:
        limits += _LIMIT.findall(call.args_text[-_EDGE:])
    shown = int(rows[1]) if (rows := _ROWS.search(text[-_EDGE:])) else shown
    if shown >= _FEWEST and str(shown) in limits and not (_RANKS.search(call.args_text) or isinstance(data, dict)):
        at = call.args_text.rfind(str(shown))
        return Place(at, at + len(str(shown)), "args_text")
    return None


def _place(text: str, key: str) -> Place:
    at = max(0, text.find(key))
    return Place(at, at + len(key))
