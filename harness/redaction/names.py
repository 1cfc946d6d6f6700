"""Secrets that a name gives away: in variables, YAML, INI, JSON, XML, headers, flags, connection strings and code.

The name says how much a value must look like a secret. After `password`, anything but code or prose is one. After a
bare `token`, only what looks random is. Every pattern has a bound, so the time is linear.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from enum import Enum, auto
from functools import lru_cache

from harness.guards.vocabulary.patterns import regex


class _Holds(Enum):
    NOTHING = auto()
    MAYBE = auto()
    KEY = auto()
    PASSWORD = auto()


_PASSWORD = regex(
    r"\w*(?:password|passwd|passwort|passphrase|passcode|pwd)|(?:require|db|ssh|store|key)pass|masterauth|bindpw|psk"
)
_KEY = regex(r"\w*(?:secret|apikey|accesskey|secretkey|privatekey|authtoken|accesstoken)|authorization")
_MAYBE = frozenset("token key pass pw pat auth credential credentials secrets sig signature cookie webhook".split())
_KEY_KINDS = frozenset(
    "api secret access private signing encryption master license account shared auth app client subscription "
    "functions service admin consumer session hmac refresh bearer bot security".split()
)
_PUBLIC_KINDS = frozenset(
    "boarding prior public publishable cache sort partition idempotency gpg issue project object s3 config primary "
    "foreign row range hash host page next prev previous continuation pagination cursor sync cancellation eos bos "
    "pad unk".split()
)
"""Before a word such as `key` or `token`, these make it an identifier."""
_ABOUT = frozenset(
    """
    id ids file path dir name names sock type mode method header host domain user username endpoint uri url arn region
    version provider enabled limit ttl timeout length prefix algorithm ref count policy field label hint reset required
    """.split()
)
"""As a name's last word, these make it a fact about a secret."""
_QUALIFIERS = frozenset("base b base64 data value string plain hash prod production staging dev test old new".split())

PLACEHOLDER = regex(r"\$[A-Za-z_]+|\$[A-Z][A-Z\d_]+|\$[{(].*|\{\{.*|\{[\w.]*\}|<.*>|%\(?\w*\)?[s%]|[*•.…xX_-]+")
NO_SECRET = regex(
    r"(?i:postgres|password|changeme|secret|default|enabled|disabled|required|optional|string|example|true|false|yes"
    r"|none|null|nil|undefined|str|bytes|bool(?:ean)?|int|number|text|any|object|unknown|invalid|incorrect|missing"
    r"|expired|empty|unset|hidden|changed|updated|denied|failed|include|inherit|same-origin|\W?(?:redacted|filtered)\W?"
    r"|success(?:ful)?|completed|pending|approved|accepted|rejected|granted|revoked|rotated|present|configured|valid"
    r"|correct|unchanged|strong|weak)"
    rf"|[~.]*/(?:[a-z_.-]+|Users)/[\w./-]*|\./[\w./-]+|{PLACEHOLDER.pattern}"
)

_WORDS = regex(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")
_MARK = regex(r"(?:key|token|secret|pass|pw|psk|auth|credential|cookie|sig|pat\b|webhook)[a-z0-9_.-]{0,40}+")
_NAME_BACKWARDS = regex(r"(?:(?![nrt]\\)[\w.-]){0,60}")
_Q = r"""\\{0,7}["']"""
_GAP = r"(?:\s|\\{1,8}[nrt]){1,80}+"
_LINK = regex(
    rf"""(?x)
      (?P<pair>(?:{_Q})?,?{_GAP}(?:{_Q})?(?i:value)(?:{_Q})?\ ?[:=]\ ?|{_Q},{_Q}(?i:value){_Q}:)
    | (?P<block>:\ [|>][-+]?{_GAP}|:{_GAP}-\ |\ {{1,40}}+\|\ {{1,40}}+(?=\S*\d\S*\ +\|))
    | (?P<set>(?:{_Q}\]?|\*\*)?(?::\ ?(?:str|string|String)(?=\ ?=))?[ \t]{{0,40}}+(?::=|=>|=(?!=)|:(?!:))
        (?:\*\*(?=\ ))?[ \t]{{0,40}}+)
    | (?P<element>>(?=[^<\n]{{1,500}}</))
    | (?P<listed>{_Q},\ ?(?={_Q}))
    | (?P<spaced>\ is:?\ |[ \t]{{1,40}}+)
    """
)
_CELLS = regex(r"[\w ,;|\t-]++")
_CELLS_BACKWARDS = regex(r'(?:t\\|(?!n\\)[\w ,;|\t-])*+(?=[\n"\ufeff]|n\\|\Z)')
_HEADER = regex(r"(?P<names>[\w ]{0,60}+(?P<mark>[,;|\t]|\\t)(?:(?P=mark)|[\w -]){1,600}+)(?=\r?\n|\\+[rn])")
_ROW = regex(r"(?:\r?\n|(?:\\+r)?\\+n)((?:(?!\\+[rn]|(?<!\\)\"(?:\}|, ?\"\w+\":|\Z))[^\r\n]){1,4096}+)")
_SCHEME = regex(rf"(?i)(?:{_Q})?(?:basic|bearer|token|bot|api-?key|key|negotiate|ssws) ")
_QUOTED = regex(
    rf"""[bru]?("{{3}}|'{{3}}|{_Q}|`)(?![\s,;)\]}}])((?:(?!\1|"[,:}}])(?:\\\\\\["']|\\.|[^\n])){{1,4096}}+)\1"""
)
_BARE = regex(r"""(?:(?![;&,][\w ]{1,30}=|</|\\+[nrt"'\\]|'(?!\w)|(?<=[(\[])')[^\s"`]){1,4096}+""")
_REST_OF_LINE = regex(r"""(?:(?!\\+[nr"]| #)[^\n\r"]){0,300}+""")
_COOKIE = regex(r"""(?i)(?<![\w-])(?!domain|path|expires)[\w-]{1,60}=([^\s;"'\\]{12,})""")
_PROSE = regex(
    r"(?i)\b(?:the|an?|is|are|was|be|for|to|of|or|and|if|in|not?|your?|must|this|that|with|from|password|token|key)\b"
)
_SECOND_WORD = regex(r" (?=\S*[\d!])\w[^\s=:]*")
_CODE = regex(
    r"[-!&*@:]?[A-Za-z_$][A-Za-z_]*\d{0,3}(?:(?:\??\.|->|::)[A-Za-z_]\w*)*[(\[<](?:$|[\w.\[\]()=,*/+-]*[)\]>(\[,]$)"
    r"|[&*!]?[A-Za-z_$]+(?:(?:\??\.|->|::)[A-Za-z_]+\d{0,2})+\W{0,3}|[(\[{|>].*|!\w+"
)
_IDENTIFIER = regex(r"[&*]?_*[A-Za-z][a-z]*(?:_?[A-Z]?[a-z]+)*|[A-Z]+(?:_[A-Z]+)+")
_READABLE = regex(r"(?:(?:[A-Z]?[a-z]++|[A-Z]++(?![a-z]))++\d{0,2}+(?:[-_./: ]++|$)|\d++(?:[-_./: ]++|$)|[-_./])++")


def named(text: str) -> Iterator[tuple[int, int]]:
    done = table = 0
    # Unlike `lower`, this keeps every offset.
    for mark in _MARK.finditer(text.encode("ascii", "replace").lower().decode()):
        if mark.start() >= table and (cells := _CELLS.match(text, mark.start())):
            header = _header(text, mark.start()) if text.startswith(("\r", "\n", "\\"), cells.end()) else None
            table = (yield from _columns(text, header)) if header else cells.end()
        if mark.start() < done or not (link := _LINK.match(text, mark.end())):
            continue
        before = text[max(0, mark.start() - 80) : mark.start()]
        head = _NAME_BACKWARDS.match(before[::-1])
        start = mark.start() - (head.end() if head else 0)
        name = text[start : mark.end()]
        if name == "passwd" and before.endswith("/"):
            continue
        if name.lower().endswith("cookie") and link["set"]:
            line = _REST_OF_LINE.match(text, link.end() + text.startswith('"', link.end()))
            yield from (found.span(1) for found in _COOKIE.finditer(text, *line.span())) if line else ()
        elif (holds := _holds(name)) is not _Holds.NOTHING and (span := _value(text, start, name, holds, link)):
            done = span[1]
            yield span


def _header(text: str, at: int) -> re.Match[str] | None:
    """The line around this offset, if it could head a CSV file or a query's table."""
    head = _CELLS_BACKWARDS.match(text[max(0, at - 300) : at][::-1])
    return _HEADER.match(text, at - head.end()) if head else None


def _columns(text: str, header: re.Match[str]) -> Generator[tuple[int, int], None, int]:
    """The cells under a secret's name that look random, since code has such lines too. Returns where the table ends."""
    mark, at = header["mark"], header.end()
    holds = [_holds(name) for name in header["names"].split(mark)]
    while {_Holds.KEY, _Holds.PASSWORD}.intersection(holds) and (row := _ROW.match(text, at)):
        cells, at, start = row[1].split(mark), row.end(), row.start(1)
        if len(cells) != len(holds) and row[1].strip("-+| "):
            break
        for cell, kind in zip(cells, holds, strict=False):
            if kind in (_Holds.KEY, _Holds.PASSWORD) and _is_secret(value := cell.strip(' "\\'), _Holds.MAYBE):
                yield start + cell.index(value), start + cell.index(value) + len(value)
            start += len(cell) + len(mark)
    return at


def secret_of_field(name: str, value: str) -> str | None:
    if (holds := _holds(name[-80:])) is _Holds.NOTHING:
        return None
    value = value[scheme.end() :] if (scheme := _SCHEME.match(value)) else value
    return value if _is_secret(value, holds) else None


@lru_cache(maxsize=4096)
def is_secret_variable(name: str) -> bool:
    """In the environment a name is trusted further than in text: `TOKEN_FOR_CI` counts too."""
    words = name.lower().split("_")
    if words[-2:] == ["webhook", "url"]:
        return True
    if words[-1] in _ABOUT or name.upper() in ("PWD", "OLDPWD"):
        return False
    ends = (end for end, word in enumerate(words, 1) if word not in ("sig", "signature", "cookie", "secrets"))
    return any(
        _kind(words[:end]) is not _Holds.NOTHING for end in ends if words[end - 1] != "webhook" or end == len(words)
    )


@lru_cache(maxsize=4096)
def _holds(name: str) -> _Holds:
    words = [word.lower() for word in _WORDS.findall(name)]
    if name.isupper() and "_" in name and is_secret_variable(name):
        return _Holds.PASSWORD if _Holds.PASSWORD in (_kind(words), _kind(words[:-1])) else _Holds.KEY
    while words[1:] and words[-1] in _QUALIFIERS:
        words.pop()
    return _Holds.NOTHING if words in ([], ["key"]) or name in ("PWD", "OLDPWD", "PASS") else _kind(words)


def _kind(words: list[str]) -> _Holds:
    last, kind = words[-1].rstrip("0123456789"), "".join(words[-2:-1])
    if last in ("passwords", "keys", "tokens"):
        return _Holds.MAYBE if _kind([*words[:-1], last[:-1]]) in (_Holds.KEY, _Holds.PASSWORD) else _Holds.NOTHING
    if _PASSWORD.fullmatch(last) or (
        last in ("pass", "pw") and kind in ("db", "smtp", "mail", "admin", "user", "root")
    ):
        return _Holds.PASSWORD
    if last in ("key", "token", "pass", "authorization") and (kind in _PUBLIC_KINDS or words[0] == "next"):
        return _Holds.NOTHING
    if _KEY.fullmatch(last) or (last in ("key", "token") and kind in _KEY_KINDS):
        return _Holds.KEY
    return _Holds.MAYBE if last in _MAYBE or last.endswith("token") else _Holds.NOTHING


def _value(text: str, start: int, name: str, holds: _Holds, link: re.Match[str]) -> tuple[int, int] | None:
    """The place of the value that follows the name, if it is a secret."""
    at = link.end()
    if scheme := _SCHEME.match(text, at) if name.lower().endswith("authorization") else None:
        at = scheme.end()
    quoted = _QUOTED.match(text, at)
    is_option = name.startswith("--") or name.lower() in ("requirepass", "masterauth", "bindpw")
    if link["listed"] or (link["spaced"] and not (is_option or (quoted and name == "PASSWORD"))):
        # Nothing says that a value follows, so only its look can.
        if holds is _Holds.MAYBE and not is_option:
            return None
        holds = _Holds.MAYBE
    if quoted:
        return quoted.span(2) if _is_secret(quoted[2], holds) else None
    if not (bare := _BARE.match(text, at)) or _CODE.fullmatch(bare[0]) or bare[0][0] in ("'" if link["set"] else "-'"):
        return None
    value = bare[0].rstrip(",;:.)]}")
    rest = found[0].rstrip() if (found := _REST_OF_LINE.match(text, bare.end())) else ""
    if _IDENTIFIER.fullmatch(value) and not _looks_random(value):
        lead = text[max(0, start - 2) : start]
        is_tight = link[0] == "=" and lead[-1:] != "(" and lead != ", " and bare[0][-1] not in ",)"
        is_own_name = _WORDS.findall(value.lower())[-1:] == [word.lower() for word in _WORDS.findall(name)[-1:]]
        is_statement = bare[0] != value or "." in name[:5] or (" = " in link[0] and lead.isspace() and "\n" not in lead)
        is_sentence = rest and (_PROSE.search(value + rest) or not re.fullmatch(r"[a-z ]+", value + rest))
        if not (is_tight and name.isupper()) and (is_own_name or (link["set"] and not is_tight and is_statement)):
            return None
        if link["spaced"] and (value.isupper() or _PROSE.fullmatch(value)):
            return None
        if link["set"] and not is_tight:
            if is_sentence:
                return None
            value += rest
    elif holds is _Holds.PASSWORD and link[0] == ": " and _SECOND_WORD.fullmatch(rest) and value == bare[0]:
        value += rest
    return (at, at + len(value)) if _is_secret(value, holds) else None


def _is_secret(value: str, holds: _Holds) -> bool:
    if NO_SECRET.fullmatch(value) or (value[:1] == "+" and value[-1:] == "+"):
        return False
    if holds is _Holds.MAYBE:
        return _looks_random(value)
    is_sentence = " " in value and bool(_PROSE.search(value)) and not _looks_random(value.rpartition(" ")[2])
    return len(value) >= (4 if holds is _Holds.PASSWORD else 6) and not is_sentence


def _looks_random(value: str) -> bool:
    if len(value) < 8 or " " in value or not value.isascii() or "://" in value:
        return False
    is_mixed = sum(map(str.isupper, value)) * 3 >= len(value) and sum(map(str.islower, value)) * 3 >= len(value)
    return is_mixed or (
        any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and not _READABLE.fullmatch(value)
    )
