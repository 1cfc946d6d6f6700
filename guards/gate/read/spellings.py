"""What identifiers and paths look like, and when a text shows one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from harness.guards.gate.read.mentions import Mention
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex

HASH = regex(r"(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}", re.IGNORECASE)
VERSION = regex(r"v?\d+(?:\.\d+)+(?:[-+.]?[a-z][\w.]*)?", re.IGNORECASE)
FILE = regex(
    r"""(?ix) \.(?:py|pyi|go|rs|[cm]?[jt]sx?|java|kt|rb|php|c|h|cc|cpp|cs|swift|sh|s?css|html?|vue|sql|md|rst|txt
    |csv|tsv|jsonl?|ya?ml|toml|ini|conf|cfg|env|xml|log|lock|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|gz|tgz|tar|zip|zst
    |o|so|dll|exe|deb|rpm|iso|img|apk|xz|bz2|7z|rar|mp[34]|mov|wav|gif|webp|tiff?|ics|eml|odt|ods|rtf|tex|pkl|pt|onnx
    |ckpt|safetensors|npy|avro|sqlite3?|proto|gradle|properties|plist|tfvars|tfstate|csr|pub
    |bak|db|bin|pem|crt|key|tf|parquet|ipynb|whl|jar|service|dump|com|org|net|io)(?:(?<=log)\.\d)?$"""
)
_TECHNOLOGY = regex(r"(?i)(?:node|next|vue|nuxt|three|d3|chart|express|react|asp|socket)\.(?:js|net|io)")
_TERM = regex(
    r"""(?ix) (?:sha|md|utf|base|ipv|http|tls|ssl|iso|rfc|x86|arm|amd|aes|rsa|u?int|float|oauth
    |ec|s|p|q|h|fy|co|pm|k|i|e|a|b|l|v)
    [-_/]?\d{1,3}(?:[-_.]\d{1,2})?[a-z]?(?:sum)?
    | tlsv\d\.\d | (?:iso|rfc|fy|rsa|es|iec|ieee|din|soc|wpa|ddr|usb|ipx?)[- ]?\d+(?:-\d+)?
    | l\d+(?:-l\d+)? | \d{1,4}[a-z]{1,3} | \d+x\d+
    | [a-z]+(?:-[a-z]+)*-(?:to|by|of)-\d+ | \d+(?:-[a-z]+)+(?:-\d+)?"""
)
_MASKED = regex(r"[xX]+-?(\d{4})")
_NOT_DIGITS = regex(r"\D")
_RUNS = regex(r"\d+|[^\W\d]+")
_ROOTS = ("/", "~/", "./")
_ELLIPSES = ("…", "...", "-...", "*")
_PATH_WITH_SUFFIX_OR_YEAR = regex(r"/.*(?:\.[a-z]{2,5}$|\d{4})|\d{4}.*/")
_PATH_WITH_ANY_SUFFIX = regex(r"/.*\.[a-z]\w{0,11}$")
_BRANCH = regex(r"\bbranch:? `$")
_PHONE_PUNCTUATION = regex(r"[ ().-]")
_SEPARATORS = regex(r"[\s_=@:#\"-]+")
_NAME_STEM = regex(r"[a-z-]+[-_]")
_ALPHANUMERICS = regex(r"[^\W_]+")
_MIN_LENGTH = 4
_MAX_FINDS = 50
_MAX_RUNS = 8
_MAX_RESULT = 200_000
_MAX_ARGUMENTS = 2000
_MIN_PHONE_DIGITS = 7
_NATIONAL_DIGITS = 10
_MAX_INDEX_DIGITS = 2
_SHAPE_LENGTH = 12


def names_a_file(text: str) -> bool:
    return text.startswith(_ROOTS) or bool(FILE.search(text))


def is_checkable(mention: Mention) -> bool:
    """Whether the token names one particular thing, as opposed to "and/or", "UTF-8" or "p95"."""
    text = mention.value.text
    if mention.value.shape == "id":
        return bool(VERSION.fullmatch(text)) or (len(text) >= _MIN_LENGTH and not _TERM.fullmatch(text))
    if FILE.search(text) or _PATH_WITH_SUFFIX_OR_YEAR.search(text):
        return not _TECHNOLOGY.fullmatch(text)
    if text.startswith(_ROOTS) and len(text) >= _MIN_LENGTH and mention.before[-1:] in " `('\"":
        return True
    may_be_path = text.count("/") > 1 or bool(_PATH_WITH_ANY_SUFFIX.search(text) or _BRANCH.search(mention.before))
    return may_be_path and mention.context.in_code(mention.value.start) is not None


def shape_of(text: str) -> str:
    """What identifiers of one kind have in common."""
    if HASH.fullmatch(text):
        return "hash"
    if VERSION.fullmatch(text):
        return f"version {text.count('.')}"
    return "address" if "@" in text else _ALPHANUMERICS.sub("a", text)[:_SHAPE_LENGTH]


def positions(text: str, needle: str) -> Iterator[int]:
    """Lazily, so that a long result is searched no further than its first good match."""
    at = -1
    for _ in range(_MAX_FINDS):
        at = text.find(needle, at + 1)
        if at < 0:
            return
        yield at


def spellings_of(mention: Mention) -> list[str]:
    text = mention.value.text
    if "://" in text or text.startswith("www."):
        return [text.partition("://")[2].removeprefix("www.").rstrip("/") or text[4:].rstrip("/")]
    if mention.value.shape == "path":
        return [
            text.removeprefix("~").removeprefix("./").rstrip("/") if text.startswith(("~/", "./")) else text.rstrip("/")
        ]
    if masked := _MASKED.fullmatch(text):
        return [text, masked[1]]
    return [text, text[1:]] if text[0] in "vV" and VERSION.fullmatch(text) else [text]


def shows(source: str, spelling: str, mention: Mention) -> bool:
    """Whether the text holds the identifier as a whole, or as the part that the answer says it is."""
    first = spelling[:1]
    for at in positions(source, spelling):
        end = at + len(spelling)
        before, after = source[at - 1 : at], source[end : end + 1]
        opens_itself = first in "/." or (first.isdigit() and not before.isdigit())
        opens = opens_itself or not _joins(before) or cues.ENDING.search(mention.before)
        closes = not _joins(after) or mention.after.startswith(_ELLIPSES) or HASH.fullmatch(spelling)
        if opens and closes:
            return True
    return False


def shows_in_pieces(mention: Mention, receipt: Receipt) -> bool:
    """The same letters and digits with other punctuation: a phone number, or `pkg==1.2` as `pkg-1.2`."""
    text = mention.value.text
    runs = _RUNS.findall(text.lower())
    if mention.value.shape != "id" or not 1 < len(runs) <= _MAX_RUNS or HASH.fullmatch(text) or VERSION.fullmatch(text):
        return False
    source = f"{receipt.text[:_MAX_RESULT]}\n{receipt.args_text[:_MAX_ARGUMENTS]}".lower()
    if not any(run.isalpha() for run in runs):
        digits = _NOT_DIGITS.sub("", text)
        return len(digits) >= _MIN_PHONE_DIGITS and digits[-_NATIONAL_DIGITS:] in _PHONE_PUNCTUATION.sub("", source)
    if len(runs) == 2 and runs[1].isdigit() and len(runs[1]) <= _MAX_INDEX_DIGITS and runs[0] in source:
        # The agent's own name for a numbered thing, unless the result has names of that form.
        stem = text.lower().removesuffix(runs[1])
        return runs[1] in source and not re.search(rf"{re.escape(stem)}\d", source)
    if _is_phrase(text, source):
        return all(run in source for run in runs if run.isdigit())
    return "".join(runs) in _SEPARATORS.sub("", source)


def _is_phrase(text: str, source: str) -> bool:
    """`post-2020` is a phrase, where `worker-7` beside `worker-3` is a name."""
    if "-" not in text or "@" in text or "/" in text:
        return False
    has_word = any(run.isalpha() and run.islower() and len(run) >= _MIN_LENGTH for run in _RUNS.findall(text))
    stem = _NAME_STEM.match(text.lower())
    return has_word and not (stem and stem[0] in source)


def _joins(character: str) -> bool:
    return character.isalnum() and character.isascii()
