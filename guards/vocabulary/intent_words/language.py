"""What must be known of a language to find a promise in it. All patterns are matched against lower-case text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property


class Text:
    """Alternatives that may match anywhere. Compiled on first use: most runs meet one language."""

    def __init__(self, *alternatives: str) -> None:
        self._source = "|".join(alternatives) or "(?!)"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(text)


def stems(*alternatives: str) -> Text:
    """Alternatives that must begin a word."""
    return Text(rf"(?<!\w)(?:{'|'.join(alternatives)})")


def words(*alternatives: str) -> Text:
    """Alternatives that must be whole words."""
    return Text(rf"(?<!\w)(?:{'|'.join(alternatives)})(?!\w)")


NOTHING = Text()
LATIN = Text("[a-z]")


@dataclass(frozen=True, kw_only=True)
class Language:
    script: Text = LATIN
    commits: Text
    """The writer is about to act: "I'll", "let me". A promise needs `work` as well."""
    work: Text
    """Verbs for what takes a tool: check, run, fix."""
    underway: Text
    """A promise by itself: "one moment", "checking now"."""
    hands_over: Text
    """The next move is the user's: a request, an offer or a condition."""
    not_now: Text
    """A habit, a later day or someone else's words."""
    no_work: Text
    """A refusal, or something done in the reply itself: explain, sum up."""
    aside: Text
    """May follow a promise and leave it standing: "this will show the cause"."""
    courtesy: Text = NOTHING
    """Like `aside`, even if it is worded as a request: "let me know if you need anything else"."""
    plan: Text = NOTHING
    """Heads a list of the writer's own steps."""
    imperative: Text | None = None
    """A step in such a list, where the grammar tells it from a result."""
    presses_on: Text = NOTHING
    """A promise that waits for no reply, even after a question: "Why? Let me look"."""

    @property
    def step(self) -> Text:
        return self.imperative or self.work
