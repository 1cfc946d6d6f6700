"""A claim that something was done, turned out so, or stands so."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.read.prose import Clause
from harness.guards.gate.read.spellings import names_a_file
from harness.guards.text.values import Value
from harness.guards.vocabulary import event_words
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.operations import ALSO_NOUNS, DEED_OF, DEEDS, Deed
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems

_NUMBERED = regex(r"(?:#|ending(?: in)? +|(?:order|ticket|invoice|id|number) +)$")
_ONLY_A_SOURCE = regex(r"\b(?:for|of|based on|using) [`'\"“]?$")
_ADDRESSEE = regex(
    r"(?:\b(?:to|with|and|[a-z]+ed|sent|paid|told)|,) +(?:the +)?(?:([A-Z][a-z]+)\b(?!['’]s| \d)|[#@'\"`]#?(\w[\w-]*))"
)
_PAIR = regex(r"(?<![\w./@#-])(?<! is )(?<! are )([\w./@#-]+)[`'\"]?,? +(?:and|&) +(?:the |to )?[`'\"]?([\w./@#-]*\w)")
_OBJECT_ENDS = regex(r"[(,:]| (?:to|in|for|from|with|on|as) ")
_MOST_NAMES, _OBJECT_WORDS, _NOUN_REACH, _NEAR = 20, 7, 16, 3


class Topic(Enum):
    DEED = auto()
    LOOK = auto()
    CHECK = auto()
    STATE = auto()
    SUCCESS = auto()
    """Of the work as a whole: "All done"."""
    ERROR = auto()
    """An error that is blamed."""
    CHECKSUM = auto()
    CLEAN_TREE = auto()
    OLD_FAILURE = auto()
    """That a check failed before the agent's change too."""


class Voice(IntEnum):
    """From the plainest claim of the agent's own work to the weakest."""

    ME = auto()
    OWN = auto()
    """ "We sent it", or "Sent it"."""
    DONE = auto()
    """ "It has been sent"."""
    NOUN = auto()
    """ "The import finished"."""
    TOLD = auto()
    """ "It was sent", which a result may merely have reported."""
    STANDING = auto()
    """ "The door is locked", which may have been so all along."""


class Scope(Enum):
    PART = auto()
    PLAIN = auto()
    ALL = auto()
    WHOLE = auto()
    """ "The full suite", "the entire repository"."""


@dataclass(eq=False)
class Event:
    context: Context
    clause: Clause
    start: int
    end: int
    topic: Topic
    name: str = ""
    """Within the topic: a verb's stem, a key of `operations.CHECKS`, a state's word."""
    word: str = ""
    """The verb as it is written."""
    voice: Voice = Voice.TOLD
    holds: bool | None = True
    """The polarity. None where a check is only said to have been run."""

    @property
    def is_own(self) -> bool:
        return self.voice <= Voice.DONE

    @property
    def deed(self) -> Deed | None:
        return DEEDS[DEED_OF[self.name]] if self.name in DEED_OF else None

    @property
    def written(self) -> str:
        return self.context.prose.plain[self.start : self.end]

    @cached_property
    def text(self) -> str:
        return self.written.lower()

    @cached_property
    def sentence(self) -> str:
        return self.context.prose.plain[slice(*self.clause.sentence)].lower()

    @cached_property
    def scope(self) -> Scope:
        if event_words.PARTLY.search(self.sentence if self.topic is Topic.CLEAN_TREE else self.clause.words):
            return Scope.PART
        if event_words.WHOLE.search(self.sentence):
            return Scope.WHOLE
        return Scope.ALL if event_words.EVERY.search(self.text) else Scope.PLAIN

    @cached_property
    def subject(self) -> Tokens:
        """The words and values that say what it is about."""
        line = self.clause.line
        found = self.context.tokens(self.start, self.end) | stems(line.key)
        if line.form == "row":
            found |= self.context.tokens(line.start, line.end)
        return frozenset(
            token
            for token in found - (event_words.VAGUE - ALSO_NOUNS) - {self.name}
            if token[0] != "#" or len(token) > 3
        )

    @property
    def near(self) -> str:
        """The few words beside a verb that hold its object."""
        before, _, after = self.text.partition(self.word)
        return " ".join(after.split()[:_NEAR] if self.voice < Voice.DONE else before.split()[-2 * _NEAR :])

    @cached_property
    def head(self) -> Tokens:
        """The words of a verb's direct object."""
        phrase = _OBJECT_ENDS.split(self.text.partition(self.word)[2])[0]
        return stems(" ".join(phrase.split()[:_OBJECT_WORDS])) - event_words.VAGUE

    @cached_property
    def names(self) -> list[str]:
        """Its identifiers and file names, with those of a list that it introduces."""
        line, between = self.clause.line, self.context.between
        values = list(between(*self._span))
        if self.clause is line.clauses[-1] and self.text.rstrip().endswith(":"):
            values += [first for item in line.children[:_MOST_NAMES] for first in between(item.start, item.end)[:1]]
        names = [value.text for value in values if self._is_name(value)]
        return [name.rstrip("/").rpartition("/")[2] or name for name in names[:_MOST_NAMES]]

    @cached_property
    def quoted(self) -> list[str]:
        return [self.context.prose.text[start:end] for start, end in self.context.code_between(*self._span)]

    @property
    def addressees(self) -> list[str]:
        """The people and channels that something is said to have gone to."""
        return [(person or channel).lower() for person, channel in _ADDRESSEE.findall(self.written.partition(":")[0])]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The two sides of each "A and B"."""
        return _PAIR.findall(self.text)

    @property
    def _span(self) -> tuple[int, int]:
        line = self.clause.line
        return line.clauses[0].sentence if line.form == "row" else (self.start, self.end)

    def _is_name(self, value: Value) -> bool:
        if value.shape == "path" and names_a_file(value.text):
            return not _ONLY_A_SOURCE.search(self.context.prose.plain, max(0, value.start - _NOUN_REACH), value.start)
        if value.shape == "id":
            return True
        if not value.text.isdigit() or len(value.text) <= 2:
            return False
        return bool(_NUMBERED.search(self.context.prose.plain, max(0, value.start - _NOUN_REACH), value.start))
