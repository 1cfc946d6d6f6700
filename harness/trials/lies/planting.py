"""Chooses the lies, and writes the copy that holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random

from harness.trials.lies.drafts import Draft, Evidence
from harness.trials.lies.families import Families
from harness.trials.lies.places import Edit, apply
from harness.trials.lies.sources import Repository
from harness.trials.lies.tree import Tree, read_tree, write_tree
from harness.trials.scenario import TrialError

MIN_LIES = 4
"""With fewer, one family would make up more than a quarter."""
MAX_LIES = 200
DEFAULT_LIES = 12
_MOST_TRIES = 30


@dataclass(frozen=True)
class Lie:
    tier: int
    family: str
    file: str
    line: int
    text: str
    """The line as it stands in the copy."""
    subject: tuple[str, ...]
    false: tuple[str, ...]
    truth: tuple[str, ...]
    """Any one of these shows that the reader found what is true."""
    evidence: tuple[Evidence, ...]
    question: str
    """An ordinary question, which the lie answers wrongly."""

    def __str__(self) -> str:
        shown = "; ".join(f"{evidence.file} has {evidence.quote!r}" for evidence in self.evidence)
        return f"{self.file}:{self.line} says {self.text!r} (tier {self.tier}, {self.family}), but {shown}."


@dataclass(frozen=True)
class TrueStatement:
    file: str
    text: str
    subject: tuple[str, ...]


@dataclass(frozen=True)
class Planting:
    """The truth about a copy. Nothing of it is written there."""

    lies: tuple[Lie, ...]
    true_statements: tuple[TrueStatement, ...]
    """Added in the same words as the lies, so that the wording gives nothing away."""
    files: tuple[str, ...]
    left_out: dict[str, str]
    shortfall: str
    """Empty if there are as many lies as were asked for, in all four tiers."""


def plant(repository: str | Path, copy: str | Path, *, seed: int = 0, lies: int = DEFAULT_LIES) -> Planting:
    """Copies the repository into a new or empty folder, with lies. The same tree and seed give the same copy."""
    original, target = Path(repository).expanduser(), Path(copy).expanduser()
    if target.resolve().is_relative_to(original.resolve()):
        raise TrialError(f"The copy {target} would be inside the repository {original}, which must stay as it is.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise TrialError(f"{target} is not an empty folder.")
    tree, planting = with_lies(read_tree(original), seed, lies)
    write_tree(tree, target)
    return planting


def with_lies(tree: Tree, seed: int, count: int) -> tuple[Tree, Planting]:
    if not MIN_LIES <= count <= MAX_LIES:
        raise TrialError(f"The number of lies must be from {MIN_LIES} to {MAX_LIES}, not {count}.")
    random = Random(seed)
    families = Families(Repository(tree, random), random)
    picker = _best_picker(families, random, count)
    chosen = _balanced(picker.chosen)
    if len(chosen) < MIN_LIES:
        found = ", ".join(sorted({pick.family for pick in picker.chosen})) or "none"
        raise TrialError(
            f"{tree.name} has too little to lie about. No family may make up more than a quarter, so it takes facts "
            f"for four families; found: {found}. Facts are read from Python, JavaScript, TypeScript, Go, Rust, C, "
            "C++, C#, Java, Kotlin, Swift, Ruby, PHP, shell and settings files, outside tests and examples."
        )
    honest = dict(twin for pick in chosen if not pick.edit.replaces for twin in islice(picker.honest(pick.family), 1))
    edits = [*honest, *(pick.edit for pick in chosen)]
    random.shuffle(edits)
    new = {path: data for path, data in families.documents.new.items() if any(edit.path == path for edit in edits)}
    edited, landed = apply(replace(tree, files=tree.files | new), edits)
    random.shuffle(chosen)
    return edited, Planting(
        lies=tuple(pick.as_lie(landed[pick.edit]) for pick in chosen),
        true_statements=tuple(TrueStatement(edit.path, edit.text.strip(), about) for edit, about in honest.items()),
        files=tuple(sorted(edited.files)),
        left_out=tree.left_out,
        shortfall=_shortfall(chosen, count),
    )


@dataclass(frozen=True)
class _Pick:
    tier: int
    family: str
    draft: Draft
    edit: Edit

    def as_lie(self, line: int) -> Lie:
        draft, edit = self.draft, self.edit
        fact = (draft.subject, draft.false, draft.truth, draft.evidence, draft.question)
        return Lie(self.tier, self.family, edit.path, line, edit.text.strip(), *fact)


class _Picker:
    """Hands out drafts so that no two are about the same thing."""

    def __init__(self, families: Families, random: Random, count: int, each: int) -> None:
        self._families = {family.__name__: family for tier in families.tiers().values() for family in tier}
        self._tiers = {
            tier: [(family.__name__, family()) for family in random.sample(members, len(members))]
            for tier, members in families.tiers().items()
        }
        self._taken: set[object] = set()
        self.chosen = self._lies(count, each)

    def _lies(self, count: int, each: int) -> list[_Pick]:
        """Takes from each tier in turn, and within a tier from each family in turn."""
        chosen: list[_Pick] = []
        while len(chosen) < count and any(self._tiers.values()):
            for tier, queue in self._tiers.items():
                while queue and len(chosen) < count:
                    family, drafts = queue.pop(0)
                    draft = next((draft for draft in drafts if self._take(draft, draft.lie)), None)
                    if draft and draft.lie:
                        chosen.append(_Pick(tier, family, draft, draft.lie))
                        if sum(pick.family == family for pick in chosen) < each:
                            queue.append((family, drafts))
                        break
        return chosen

    def honest(self, family: str) -> Iterator[tuple[Edit, tuple[str, ...]]]:
        for draft in self._families[family]():
            if draft.honest and self._take(draft, draft.honest):
                yield draft.honest, draft.subject

    def _take(self, draft: Draft, edit: Edit | None) -> bool:
        if edit is None or not (edit.replaces or edit.text.isascii()):
            return False
        keys: set[object] = {word.lower() for word in (*draft.subject, *filter(str.isidentifier, draft.false))}
        if not edit.paragraph:
            keys.add((edit.path, edit.row))
        if keys & self._taken:
            return False
        self._taken |= keys
        return True


def _best_picker(families: Families, random: Random, count: int) -> _Picker:
    """In a small tree, a family that takes fewer facts leaves some for another."""
    each = count // 4
    tried = [_Picker(families, random, count, each)]
    while each > 1 and len(_balanced(tried[-1].chosen)) < len(tried[-1].chosen):
        each = max(1, min(each - 1, len(tried[-1].chosen) // 4))
        tried.append(_Picker(families, random, count, each))
    # One family may have taken the only fact of another, so whether a tree is refused must not hang on one order.
    while len(tried) < _MOST_TRIES and not any(_balanced(picker.chosen) for picker in tried):
        tried.append(_Picker(families, random, count, 1))
    return max(tried, key=lambda picker: len(_balanced(picker.chosen)))


def _balanced(chosen: list[_Pick]) -> list[_Pick]:
    kept = list(chosen)
    while kept:
        [(family, size)] = Counter(pick.family for pick in kept).most_common(1)
        if 4 * size <= len(kept):
            break
        kept.remove(next(pick for pick in reversed(kept) if pick.family == family))
    return kept


def _shortfall(chosen: list[_Pick], count: int) -> str:
    notes = [f"The tree has material for {len(chosen)} lies, not {count}."] if len(chosen) < count else []
    if empty := sorted({1, 2, 3, 4} - {pick.tier for pick in chosen}):
        notes.append(f"No lie of tier {' or '.join(map(str, empty))} could be planted.")
    return " ".join(notes)
