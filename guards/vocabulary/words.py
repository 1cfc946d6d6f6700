"""Words as the guards compare them: split out of identifiers, lower-cased and cut to a rough stem."""

from __future__ import annotations

from functools import lru_cache
from unicodedata import normalize

from harness.guards.vocabulary.patterns import regex

_WORD = regex(
    r"(?<![A-Za-z\d])[A-Za-z]\d\d?(?![A-Za-z\d])|[A-Z]?[a-zà-öø-ÿа-яё]+|[A-ZÀ-ÖА-Я]+(?![a-zà-öø-ÿа-яё])|[À-ÖА-Я][a-zà-öø-ÿа-яё]+|[\u3040-\u9fff\uac00-\ud7a3]+"
)
_ASCII_WORD = regex(r"[A-Za-z](?:(?<![A-Za-z\d].)\d\d?(?![A-Za-z\d])|[a-z]+|(?<=[A-Z])[A-Z]*(?![a-z])|(?<=[a-z]))")
"""The same, and twice as fast."""
_INDEXED = regex(r"\b(?![ms])[A-Za-z][⁰¹²³⁴-⁹₀-₉]+")
"""R² is also spelled `r2`, while m² and s² are units."""

_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    sent:send paid:pay wrote:write written:write rewrote:rewrite rewritten:rewrite ran:run reran:rerun built:build
    rebuilt:rebuild made:make took:take taken:take bought:buy sold:sell found:find told:tell gave:give given:give
    spent:spend grew:grow grown:grow rose:rise fell:fall froze:freeze frozen:freeze held:hold began:begin lost:lose
    notification:notify modification:modify verification:verify successful:success successfully:success
    succeed:success succeeded:success succeeds:success children:child people:person indices:index statuses:status
    avail:available availability:available deps:dependency repo:repository repos:repository config:configure
    db:database mem:memory qty:quantity avg:average msg:message msgs:message dir:directory dirs:directory med:median
    mean:average p50:median temp:temperature pct:percent percentage:percent err:error errs:error errno:error
    req:request reqs:request cert:certificate certs:certificate maximum:max minimum:min expiry:expire
    expiration:expire delivery:deliver linter:lint
    """.split()
)

STOPWORDS = frozenset(
    """
    a an the and or but of in on at to for from by with as is are was were be been being has have had it its it's
    this that these those there their they them i we you your our my me us he she his her so than then also now just
    very will would can could should may might do does did not no yes if which who what when where while about into
    over s t d ll ve re m here both each per via der die das und ist sind mit von den dem des ein eine el la los las
    de del y en un una le les et est du
    """.split()
)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One spelling for cancel, canceled, cancelled and cancellation. Only ever compared, never shown."""
    word = _IRREGULAR.get(word, word)
    if word[-1:].isdigit():
        return word
    if len(word) > 4 and word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix, shortest in (("ing", 5), ("ed", 4), ("ment", 7), ("ion", 7), ("ure", 7), ("al", 7)):
        if len(word) >= shortest and word.endswith(suffix):
            word = word[: -len(suffix)]
            break
    if len(word) > 2:
        word = word.removesuffix("e")
    if len(word) > 5:
        word = word.removesuffix("at")
    return word[:-1] if len(word) > 2 and word[-1] == word[-2] else word


def split(text: str) -> list[str]:
    """`getHTTPStatus` and `get_http_status` both give get, http, status."""
    return [word.lower() for word in _WORD.findall(text)]


def stems(text: str) -> frozenset[str]:
    return _short_stems(text) if len(text) < 80 else _stems(text)


def _stems(text: str) -> frozenset[str]:
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        words = _WORD.findall(_INDEXED.sub(lambda symbol: normalize("NFKC", symbol[0]), text))
    return frozenset(filter(None, map(_stem_unless_stopword, words)))


@lru_cache(maxsize=50_000)
def _stem_unless_stopword(word: str) -> str:
    # A capital that stands alone names a size or a model, as in "Plan S".
    return stem(word.lower()) if word.lower() not in STOPWORDS or word in ("S", "M", "D", "T") else ""


_short_stems = lru_cache(maxsize=20_000)(_stems)


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))
