"""What all families of lies share: the facts, and the wording of a lie together with its true twin."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from typing import TypeVar

from harness.trials.lies import technologies
from harness.trials.lies.drafts import Edits
from harness.trials.lies.facts import Definition, Facts
from harness.trials.lies.places import Documents, comment_on
from harness.trials.lies.sources import Repository
from harness.trials.lies.technologies import Use

T = TypeVar("T")


class Drafter:
    def __init__(self, repository: Repository, random: Random) -> None:
        self.documents = Documents(repository)
        self._repository = repository
        self._facts = Facts(repository)
        self._random = random

    @cached_property
    def _libraries(self) -> list[Use]:
        return self._shuffled(technologies.libraries(self._repository))

    def _in_documents(self, wordings: Sequence[str], false: str, true: str, **names: str) -> Edits:
        wording = self._random.choice(wordings)
        lie, honest = (self.documents.add(wording.format(value, **names), self._random) for value in (false, true))
        return lie, honest

    def _in_comment(self, above: Definition, wordings: Sequence[str], false: str, true: str) -> Edits:
        wording = self._random.choice(wordings)
        lie, honest = (comment_on(above, wording.format(value, name=above.name)) for value in (false, true))
        return lie, honest

    def _shuffled(self, items: Iterable[T]) -> list[T]:
        listed = list(items)
        self._random.shuffle(listed)
        return listed
