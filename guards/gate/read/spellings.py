"""What identifiers and paths look like, and the spellings in which a text may show one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from harness.guards.gate.read.mentions import Mention
from harness.guards.text.wording import Span, Wording, folded, places
from harness.guards.vocabulary import cues, naming
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex

HASH = regex(r"(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}", re.IGNORECASE)
VERSION = regex(r"v?\d+(?:\.\d+)+(?:[-+.]?[a-z][\w.]*)?", re.IGNORECASE)
_UNIQUE = regex(r"@|^\+\d|\d{4}|\d[^\W\d]+\d|(?:\w\w:){3}|[-_](?=\w*\d)(?=\w*[^\W\d])\w{4}|[A-Z]{2}-\d\d")
"""Marks of a name that stands for one thing in the world, and so cannot be known without a look."""
_MASKED = regex(r"[xX]+-?(\d{4})")
_RUNS = regex(r"\d+|[^\W\d_]+")
_ALPHANUMERICS = regex(r"[^\W_]+")
_SEGMENT = regex(r"[^/?&=#]+")
_SERIAL = regex(r"(?<!\d)(?!20\d\d(?!\d))\d")
_PATH_WITH_SUFFIX_OR_YEAR = regex(r"/.*(?:\.[a-z]{2,5}$|\d{4})|\d{4}.*/")
_PATH_WITH_ANY_SUFFIX = regex(r"/.*\.[a-z]\w{0,11}$")
_NAME = regex(r"[\w@+-]+(?:[./][\w@+-]+)*")
_ROOTS = ("/", "~/", "./")
_ELLIPSES = ("…", "...", "-...", "*")
_MIN_LENGTH = 4
_MAX_RUNS = 16
_NATIONAL_DIGITS = 10
_SHAPE_LENGTH = 12
_STEM = 3
_MAX_COMPARED = 120
_MIN_LIKENESS = 0.7


def names_a_file(text: str) -> bool:
    return text.startswith(_ROOTS) or bool(naming.FILE.search(text))


def is_checkable(mention: Mention) -> bool:
    """Whether the token names one particular thing, as opposed to "and/or", "UTF-8" or "p95"."""
    text = mention.value.text
    if mention.value.shape == "id":
        return bool(VERSION.fullmatch(text)) or (len(text) >= _MIN_LENGTH and not naming.TERM.fullmatch(text))
    if naming.FILE.search(text) or _PATH_WITH_SUFFIX_OR_YEAR.search(text):
        return not naming.LIBRARY.fullmatch(text)
    in_code = mention.context.in_code(mention.value.start) is not None
    if text.startswith(_ROOTS) and len(text) >= _MIN_LENGTH:
        return in_code or mention.before[-1:] in " ('\""
    return in_code and ("/" in text or text[0] == ".")


def shape_of(text: str) -> str:
    """What identifiers of one kind have in common."""
    if HASH.fullmatch(text):
        return "hash"
    if VERSION.fullmatch(text):
        return f"version {text.count('.')}"
    return "address" if "@" in text else _ALPHANUMERICS.sub("a", text)[:_SHAPE_LENGTH]


@dataclass
class Name:
    """An identifier, link or path of the answer. Each search takes a folded text."""

    mention: Mention

    @property
    def text(self) -> str:
        return self.mention.value.text

    @property
    def is_link(self) -> bool:
        return "://" in self.text or self.text.startswith("www.")

    @property
    def is_path(self) -> bool:
        return self.mention.value.shape == "path"

    @cached_property
    def spelling(self) -> str:
        """Without what a result may well leave out."""
        text = folded(self.text)
        if self.is_link:
            return text.rpartition("://")[2].removeprefix("www.").rstrip("/") or text
        if self.is_path:
            return text.removeprefix("~").removeprefix("./").rstrip("/") or text
        if masked := _MASKED.fullmatch(text):
            return masked[1]
        return text.removeprefix("v") if VERSION.fullmatch(text) else text

    @cached_property
    def is_particular(self) -> bool:
        """It can only come from a look. Any other may be a term, a model's name or a part of an explanation."""
        text = self.text
        if self.is_path:
            # With one slash and no suffix, it is as often a command, a package or a choice of two words.
            is_file = (
                naming.FILE.search(text) or _PATH_WITH_ANY_SUFFIX.search(text) or _PATH_WITH_SUFFIX_OR_YEAR.search(text)
            )
            is_rooted = "/" in text and (text[0] == "." or "@" in text[1:])
            return text.count("/") > 1 or bool(is_file or is_rooted or naming.BRANCH.search(self.mention.before))
        if naming.CHEMICAL.fullmatch(text) and not naming.CALLED_AN_ID.search(self.mention.before):
            return False
        is_unique = HASH.fullmatch(text) or VERSION.fullmatch(text) or _UNIQUE.search(text)
        return self.is_link or bool(is_unique or naming.CALLED_AN_ID.search(self.mention.before))

    @property
    def serials(self) -> list[str]:
        """The parts of a link that pick out one thing: those with a number that is no year."""
        return [part for part in _SEGMENT.findall(self.spelling) if _SERIAL.search(part) and "%" not in part]

    def shown_in(self, text: str) -> Span | None:
        """As a whole, or as the part that the answer says it is."""
        spelling, first = self.spelling, self.spelling[0]
        for at in places(text, spelling):
            end = at + len(spelling)
            before, after = text[at - 1 : at], text[end : end + 1]
            opens = first in "/." or not _joins(before) or (first.isdigit() and not before.isdigit())
            closes = not _joins(after) or self.mention.after.startswith(_ELLIPSES) or HASH.fullmatch(spelling)
            if closes and (opens or cues.ENDING.search(self.mention.before) or _MASKED.fullmatch(self.text)):
                return at, end
        return None

    def respelled_in(self, text: str) -> Span | None:
        """With other punctuation: a phone number, `pkg==1.2` as `pkg-1.2`, a link with its `&amp;` undone."""
        if self.is_link:
            return Wording(self.spelling).copied_from(text)
        found = self._in_pieces.search(text) if self._in_pieces and self._longest_run in text else None
        return found.span() if found else None

    def alike_in(self, text: str) -> Span | None:
        """Another name that begins or ends as this one does, and is mostly the same."""
        spelling, best, score = self.spelling[-_MAX_COMPARED:], None, _MIN_LIKENESS
        seen = {spelling}
        for at in (at for stem in (spelling[:_STEM], spelling[-2 * _STEM :]) for at in places(text, stem)):
            words = _NAME.finditer(text, max(0, at - _MAX_COMPARED), at + _MAX_COMPARED)
            word = next((word for word in words if word.end() > at), None)
            if word is None:
                continue
            start, end = word.span()
            if HASH.fullmatch(spelling):
                end = min(end, start + len(spelling))
            elif self.is_path or VERSION.fullmatch(spelling):
                start = at if text.startswith(spelling[:_STEM], at) else start
            other = text[start:end]
            slack = len(spelling) // 4 if self.is_particular else 0
            is_comparable = abs(len(other) - len(spelling)) <= slack and ("." in other or not self.is_link)
            if other not in seen and spelling not in other and is_comparable:
                seen.add(other)
                if (likeness := SequenceMatcher(None, spelling, other).ratio()) > score:
                    best, score = (start, end), likeness
        return best

    @cached_property
    def _runs(self) -> list[str]:
        return _RUNS.findall(self.spelling)

    @property
    def _longest_run(self) -> str:
        return max(self._runs, key=len) if not self._is_phone else self._runs[-1][-2:]

    @property
    def _is_phone(self) -> bool:
        return all(map(str.isdigit, self._runs))

    @cached_property
    def _in_pieces(self) -> re.Pattern[str] | None:
        runs = self._runs
        if self.is_path or not 1 < len(runs) <= _MAX_RUNS or shape_of(self.text).startswith(("hash", "version")):
            return None
        if self._is_phone:
            return re.compile(r"[ ().-]{0,2}".join("".join(runs)[-_NATIONAL_DIGITS:]) + r"(?!\d)")
        return re.compile(r"[\W_]{0,4}".join(map(re.escape, runs)) + r"(?![a-z\d])")


def is_told_as_former(mention: Mention) -> bool:
    """The old one of two, as in "1.2 → 1.3" and "now 1.3 (was 1.2)", is meant to differ from the latest result."""
    is_change = naming.BECOMES.match(mention.after) or naming.FORMERLY.search(mention.before)
    shapes = [shape_of(value.text) for value in mention.context.between(*mention.clause.sentence)]
    return bool(is_change) and shapes.count(shape_of(mention.value.text)) > 1


def _joins(character: str) -> bool:
    return character.isalnum() and character.isascii()
