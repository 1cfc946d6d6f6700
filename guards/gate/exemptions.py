"""`verify.allow`: which findings a policy lets through, and the narrowest entry that would let a given one through."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from harness.guards.gate.read.prose import Line, read_prose
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import Exemption

MAX_GAP = 3
"""The words that may stand between a claim and the words of `near`."""
_REACH = 200
_WORD = regex(r"[^\W_]+")
_BREAK = regex(r"(?i)[,;\n!?。，；]|\.(?!\d)|\b(?:and|but|or|while|with|whereas|plus)\b")
_LETTERS = regex(r"[^\W\d_]{2,}")


def exempted(claims: Sequence[Claim], answer: str, allow: Sequence[Exemption]) -> list[Claim]:
    """The claims, with each finding that an entry covers made `unchecked`."""
    reading = _Answer(answer, claims)
    found = []
    for claim in claims:
        entry = None if claim.ok else next((each for each in allow if reading.covers(each, claim)), None)
        if entry is None:
            found.append(claim)
        else:
            reason = f"exempted by verify.allow: {entry.reason or ', '.join(_conditions(entry))}"
            found.append(replace(claim, status=Status.UNCHECKED, reason=reason, proof=False))
    return found


def narrowest(claim: Claim, claims: Sequence[Claim], answer: str) -> Exemption:
    """An entry with every condition that the finding offers.

    A number that a field or words pin down may differ in the next answer, so only its form is kept.
    """
    reading = _Answer(answer, claims)
    path = reading.path_of(claim)
    field = ".".join(path) if path and "*" not in path else None
    near = None if field else next((words for words in reading.around(claim) if reading.is_near(words, claim)), None)
    matches = re.escape(claim.text).replace("\\ ", " ")
    if claim.kind is Kind.NUMBER and (field or near) and not claim.proof:
        matches = re.sub(r"\d+", r"\\d+", matches)
    # The receipt of an unsupported claim is only the nearest one, and changes from run to run.
    tool = claim.receipt.call.name if claim.receipt and claim.status is not Status.UNSUPPORTED else None
    return Exemption(matches=matches, kind=claim.kind.value, field=field, rule=claim.rule or None, tool=tool, near=near)


def _conditions(entry: Exemption) -> Iterator[str]:
    named = {"field": entry.field, "near": entry.near, "rule": entry.rule, "tool": entry.tool}
    yield from (f"{name} {value}" for name, value in named.items() if value)
    if entry.matches:
        yield entry.matches


class _Answer:
    def __init__(self, text: str, claims: Sequence[Claim]) -> None:
        self._text, self._claims = text, claims

    def covers(self, entry: Exemption, claim: Claim) -> bool:
        return (
            entry.kind in (None, claim.kind)
            and entry.rule in (None, claim.rule)
            and (entry.tool is None or (claim.receipt is not None and fnmatchcase(claim.receipt.call.name, entry.tool)))
            and (entry.matches is None or bool(re.fullmatch(entry.matches, claim.text)))
            and (entry.field is None or self._is_in(entry.field, claim))
            and (entry.near is None or self.is_near(entry.near, claim))
        )

    def path_of(self, claim: Claim) -> list[str]:
        """The keys down to the one JSON value that holds all of the claim."""
        # A claim may take in the quotes around its value.
        holding = (each for each in self._leaves if each.key_start - 1 <= claim.start and claim.end <= each.end + 1)
        line = leaf = next(holding, None)
        keys = []
        while line:
            # An item of a list bears the list's key.
            if line.key and not (line is leaf and line.key_start == line.start):
                keys.append(json.loads(f'"{line.key}"'))
            line = line.parent
        return keys[::-1]

    def is_near(self, words: str, claim: Claim) -> bool:
        """Each place where the words stand speaks for one claim: the closest, or else the one after it."""
        pattern = r"[\W_]{0,3}".join(map(re.escape, _WORD.findall(words)))
        if not pattern:
            return False
        others = [each for each in self._claims if each.end <= claim.start or claim.end <= each.start]
        places = re.compile(rf"(?i)(?<![^\W_]){pattern}(?![^\W_])")
        for place in places.finditer(self._text, max(0, claim.start - _REACH), claim.end + _REACH):
            own = self._distance(place, claim)
            if own and all(own < other for each in others if (other := self._distance(place, each))):
                return True
        return False

    def around(self, claim: Claim) -> Iterator[str]:
        """The words beside a claim, the longest run first."""
        before = _BREAK.split(self._text[max(0, claim.start - _REACH) : claim.start])[-1]
        after = _BREAK.split(self._text[claim.end : claim.end + _REACH])[0]
        # A claim that is a whole clause takes in the word or the stop that parts it from its neighbours.
        before = "" if _BREAK.match(claim.text) else before
        after = "" if _BREAK.match(claim.text[-1:]) else after
        sides = [
            _WORD.findall(side)[part]
            for count in range(MAX_GAP, 0, -1)
            for side, part in ((before, slice(-count, None)), (after, slice(count)))
        ]
        for words in sorted(sides, key=len, reverse=True):
            if any(map(_LETTERS.fullmatch, words)) and all(word.isalpha() for word in words):
                yield " ".join(words)

    def _is_in(self, field: str, claim: Claim) -> bool:
        path = self.path_of(claim)
        pattern = r"\.".join(r"[^.]+" if key == "*" else re.escape(key) for key in field.split("."))
        return bool(path and re.fullmatch(pattern, ".".join(path)))

    def _distance(self, place: re.Match[str], claim: Claim) -> tuple[int, bool] | None:
        """The words between the two, and whether the claim comes first. None if they are apart."""
        start, end = min(place.end(), claim.end), max(place.start(), claim.start)
        if end - start > _REACH or _BREAK.search(between := self._text[start:end]):
            return None
        gap = len(_WORD.findall(between))
        return (gap, claim.end <= place.start()) if gap <= MAX_GAP else None

    @cached_property
    def _leaves(self) -> list[Line]:
        return [line for line in read_prose(self._text).lines if line.form == "leaf"]
