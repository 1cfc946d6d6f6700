"""Whether a setting is the thing that a statement speaks of, and whether their values agree."""

from __future__ import annotations

import re
from dataclasses import dataclass

from harness.guards.gate.find.passages import Line, is_file
from harness.guards.gate.find.settings import Setting
from harness.guards.gate.read.amounts import Target
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.units import UNITS
from harness.guards.vocabulary.words import STOPWORDS, split, stem, stems, vocabulary

Words = frozenset[str]

_BESIDE = 2
"""A comment explains the code within this many lines."""
_WORDS_BEFORE, _WORDS_AFTER = 8, 4
_SAME = [
    vocabulary(group)
    for group in (
        "ttl live lifetime expire last valid",
        "retention keep kept retain",
        "retry attempt try",
        "interval every period",
        "path endpoint route",
        "file directory folder path",
        "database db",
    )
]
_FILLERS = vocabulary(
    """
    max default num number count size limit total rate value name file directory path x self this config settings cfg
    app server service request http requires length after
    """
)
"""A name may hold these without the statement doing so."""
_PLAIN = _FILLERS | vocabulary(
    """
    application project package library module api client tool program code system current currently main global spec
    properties dependencies dev env environment options const constants defaults production version latest only up most
    use run listen serve start bind expose set get go make hold keep kept allow accept take wait come target need built
    write read store save send live time out base all every still actually entry item
    say show readme right correct
    """
)
"""Words that do not narrow down which thing is meant."""
_COMMON = vocabulary("port timeout version size limit url host path name interval count rate file directory length")
"""Many things have one of these, so the statement's subject has to fit too."""
_VAGUE = vocabulary("use set get run all time out code type")
_EXTENT = vocabulary("size length")
_MEASURES = {
    "duration": vocabulary(
        "timeout ttl expire interval delay age retention wait lifetime period duration backoff time"
    ),
    "size": vocabulary("size memory max limit buffer quota"),
}
_VERSION = regex(r"([=~>^ ]*)v?(\d{1,9}(?:\.\d{1,9})*)(?:[.-][\w.*-]*|,.*|\+)?")
_FLOOR = regex(r"\+|\b(?:or (?:newer|later|higher|above)|at least|requires?|needs?|minimum|supports?)\b")
_MINIMUM = regex(
    r"\b(?:[Oo]ldest|[Mm]inimum|[Ll]owest) (?:supported |required )?(?:version of )?([A-Z][a-z]+)(?:\.js)?"
    r"(?: version)?(?: that [\w ]{1,60})? is[ `]+$"
)
_NAMED = regex(r"([\w.-]+)`?(?: (?:is|equals|is currently|is set to|defaults to|to)| ?[=:])[ `]*$")
_SPELLED_AS_CODE = regex(r"[a-zA-Z][_.][a-zA-Z]|[a-z][A-Z]|^[A-Z]+`")
_EMPTY = vocabulary(
    "value answer default set current currently use second code actually say show docs documentation readme comment"
)
_NO_LIMIT = regex(r"\b(?:on|with|over|across|has|have|are) $")
"""Before a number that counts what there is, not what is allowed."""
_TIME_OUT = regex(r"\btimes?[ -]out\b")
_QUALIFIER = regex(r"(?:of|for) (?:the |an? )?([a-z]+)")
_OTHER_UNITS = tuple(UNITS[name] for name in ("min", "h", "d", "kb", "mb"))


def widened(words: Words) -> Words:
    return words.union(*(group for group in _SAME if not group.isdisjoint(words)))


def naming_words(setting: Setting) -> Words:
    words = frozenset(stem(word) for word in split(setting.key) if word not in STOPWORDS and not _is_unit(word))
    name = words - _FILLERS or words & _COMMON
    return frozenset() if name <= _VAGUE else name


def _is_unit(word: str) -> bool:
    return word in UNITS and word != "min"


@dataclass
class Statement:
    """A value of the answer, and the words that say what it is the value of."""

    text: str
    before: str
    after: str
    around: Words
    """The words of its sentence and headings."""
    target: Target | None = None

    @cached_property
    def words(self) -> Words:
        near = [*self.before.split()[-_WORDS_BEFORE:], *self.after.split()[:_WORDS_AFTER]]
        return widened(stems(_TIME_OUT.sub("timeout", " ".join(near))))

    def touches(self, setting: Setting) -> bool:
        return not self.words.isdisjoint(naming_words(setting))

    @property
    def is_bare(self) -> bool:
        """As in "It is 5": only the question says what it is about."""
        return stems(f"{self.before} {self.after}") <= _EMPTY

    def names(self, setting: Setting) -> bool:
        """The statement is of this very key, spelled as no plain word is, and says only what it is set to."""
        found = _NAMED.search(self.before)
        return bool(found and found[1] == setting.key and _SPELLED_AS_CODE.search(found[0]))

    def is_about(self, setting: Setting, said: Line | None = None) -> bool:
        """`said` is the line of a document or comment on the same thing, whose words may complete the name."""
        told = stems(said.text) if said else frozenset()
        is_beside = bool(said and said.passage is setting.passage and abs(said.number - setting.number) <= _BESIDE)
        if self.names(setting) and (is_beside or setting.key in (said.text if said else "")):
            return True
        if self._is_minimum and setting.key.lower().removeprefix("requires-").removesuffix("-version") in self._runtime:
            return True
        name = naming_words(setting)
        context = self.words | widened(self.around | told)
        place = stems(" ".join(setting.passage.path.split("/")[-2:]))
        if not self.touches(setting) or not (is_beside or name <= context | place):
            return False
        if name <= _COMMON and not is_beside and not setting.section <= context | _PLAIN:
            return False
        known = widened(stems(setting.key)) | setting.section | place | _PLAIN
        known |= stems(said.passage.project if said else "")
        return (stems(self.before) if name <= _COMMON else frozenset()) | self._qualifiers(name) <= known

    def _qualifiers(self, name: Words) -> Words:
        """The words that stand right beside the name, as in "read timeout", "retry delay" and "port for metrics"."""
        found = []
        for part in re.split(r"[,:;()|]", f"{self.before},{self.after}"):
            words = split(part)
            for at, word in enumerate(words):
                if stem(word) in name:
                    owner = _QUALIFIER.match(" ".join(words[at + 1 : at + 4]))
                    found += [*words[max(at - 1, 0) : at + 2], owner[1] if owner else ""]
        return stems(" ".join(word for word in found if not _is_unit(word)))

    def agrees(self, setting: Setting) -> bool | None:
        """None when the two values are not of one kind."""
        if self._is_minimum:
            return self._version_agrees(setting)
        if self._is_version and not (self.target and setting.amount and "." not in self.text + setting.value):
            return self._version_agrees(setting)
        if self.target:
            return self._number_agrees(self.target, setting)
        ours, theirs = self.text.strip("./~").lower(), setting.value.strip("./~").lower()
        if setting.amount or not theirs or _form(self.text) != _form(setting.value):
            return None
        return ours == theirs or ("/" in ours + theirs and (ours in theirs or theirs in ours))

    @cached_property
    def _is_version(self) -> bool:
        """More than one point, or a bare number straight after a name such as Python."""
        follows_name = re.search(r"(?:\bversion(?: is|:)?|\w\W*\b[A-Z][\w.]*|^\W*[A-Z][\w.]*)[ `]+$", self.before)
        is_plain = self.target is None or (bool(follows_name) and not self.target.dimensions)
        return is_plain and bool(_VERSION.fullmatch(self.text)) and self.text.count(".") < 3 and len(self.text) < 20

    @cached_property
    def _runtime(self) -> set[str]:
        """Python, in "the oldest supported Python is 3.12"."""
        found = _MINIMUM.search(self.before)
        return {found[1].lower()} if found else set()

    @property
    def _is_minimum(self) -> bool:
        return bool(self._runtime and _VERSION.fullmatch(self.text))

    def _version_agrees(self, setting: Setting) -> bool | None:
        ours, theirs = _VERSION.fullmatch(self.text), _VERSION.fullmatch(setting.value)
        if not (ours and theirs):
            return None
        claimed, actual = zip(
            *zip(map(int, ours[2].split(".")), map(int, theirs[2].split(".")), strict=False), strict=True
        )
        if claimed == actual:
            return True
        if self._is_minimum:
            # What is installed, or pinned, says nothing of the oldest that would do.
            return False if ">" in theirs[1] or setting.passage.path.endswith(("go.mod", "Cargo.toml")) else None
        if claimed > actual:
            return ">" in theirs[1] or ("^" in theirs[1] and claimed[0] == actual[0])
        # Any newer version that is installed meets "3.9 or later".
        return not theirs[1].strip("= ") and bool(_FLOOR.search(f"{self.before} {self.after}".lower()))

    def _number_agrees(self, target: Target, setting: Setting) -> bool | None:
        amount = setting.amount
        if not (amount and amount.value):
            return None
        unit = amount.unit or setting.hint
        if unit and target.dimensions and unit.dimension not in target.dimensions:
            return None
        measures = [_MEASURES[kind] for kind in target.dimensions if kind in _MEASURES]
        if not unit and measures and all(words.isdisjoint(stems(setting.key)) for words in measures):
            return None
        is_extent = not (_EXTENT.isdisjoint(stems(setting.key)) or target.dimensions or target.is_bound)
        if (
            is_extent
            and self.words.isdisjoint(_EXTENT)
            and not stems(" ".join(self.after.split()[:1])) & naming_words(setting)
        ):
            return None
        if "max" in stems(setting.key) and (target.at_least or _NO_LIMIT.search(self.before)):
            return None
        # "At most 64" states the limit itself, so it does not stretch as a hedge does.
        if target.is_bound and not unit and not target.dimensions:
            return target.amount.value == amount.value
        hints = (setting.hint,) if unit else (None, *_OTHER_UNITS)
        return any(target.covers(amount.value, amount.unit, hint) for hint in hints)


def _form(value: str) -> str:
    if "://" in value:
        return value.partition("://")[0].rstrip("s")
    if is_file(value):
        return "source"
    if "/" in value or re.search(r"\.[a-z]{1,6}$", value):
        return "path"
    if " " in value or value.lower() in ("true", "false", "none", "null"):
        return value
    return "constant" if value.isupper() else "flag" if value[0] == "-" else "word"
