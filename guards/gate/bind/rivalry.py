"""Whether a claim's words point at a rival cell: the same field of another record, or another field.

The words that only one of the two cells has are counted, by their kind, by their ring around the claim and by where the
cell has them. A linear model weighs those counts; its weights are data, fitted by `tests/benchmarks/binding.py`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import sqrt

from harness.guards.gate.bind.coverage import Tellers, keys_of
from harness.guards.gate.read.amounts import SMALL
from harness.guards.gate.read.mentions import LABEL, LINE, PARENT, PHRASE, QUESTION, SENTENCE, SIBLINGS, Mention
from harness.guards.gate.read.numerals import is_label
from harness.guards.gate.read.prose import Mood, mood_of
from harness.guards.receipts.sheets import Cell, Row, Tokens
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.weights import WEIGHTS
from harness.guards.vocabulary.words import stems

TOO_COMMON = frozenset(f"#{number}" for number in range(SMALL + 1)) | quantities.GENERIC

_LABEL_WEIGHT = 6
_ELSEWHERE, _NOWHERE = QUESTION + 1, QUESTION + 2
_NEARNESS = (10, 6, 3, 1)
_REACH = ("near", "near", "mid", "mid", "far", "far", "far", "asked", "elsewhere", "nowhere")
_ENOUGH = 4
_ROOT = 5
"""So many letters make "invitees" and "invited" one word."""

Hits = dict[str, str]
"""Tokens of the claim's context that one cell has, each with where it has it."""


def fit(mention: Mention, cell: Cell) -> int:
    """How much of the claim's context the cell has; nearer words count for more."""
    rows, near = cell.row.lineage, 0
    for token, ring in mention.near.items():
        if token not in TOO_COMMON and (token in cell.label or any(token in row.tokens for row in rows)):
            near += _NEARNESS[ring]
    return near + _LABEL_WEIGHT * len(echoed(mention.label, cell.label))


def echoed(words: Tokens, label: Tokens) -> set[str]:
    """The words that the label has, or has a synonym or a short form of: `acc` for "accuracy"."""
    roots = tuple(word[:_ROOT] for word in label if len(word) > 2 and word.isalpha())
    alike = with_synonyms(label)
    return {word for word in words if word in alike or word.startswith(roots)}


def is_same_field(cell: Cell, other: Cell) -> bool:
    return cell.name == other.name or cell.alias == other.alias != ""


def is_named(mention: Mention, cell: Cell) -> bool:
    """Whether the claim names the cell's field, and does not just share a word such as "total" with it."""
    name = (cell.noun or cell.label) if cell.row.is_free_text else stems(cell.key)
    field = name - TOO_COMMON - quantities.FIELD_FILLER
    context = mention.label | mention.ring(PHRASE)
    missing = field - context
    if missing:
        missing -= with_synonyms(context) | mention.ring(SENTENCE) | mention.ring(PARENT) | mention.ring(SIBLINGS)
    shared = (cell.label & mention.label) - {"total"}
    return not missing or bool(shared and len(missing) <= max(1, len(field) // 2) and field - missing - {"total"})


def lead(mention: Mention, cell: Cell, rival: Cell, tellers: Tellers) -> float | None:
    """How much better the rival fits. Above zero the claim is about the rival; None if no word speaks for it."""
    found = features(mention, cell, rival, tellers)
    return sum(WEIGHTS.get(name, 0.0) * size for name, size in found.items()) if found else None


def features(mention: Mention, cell: Cell, rival: Cell, tellers: Tellers) -> dict[str, float]:
    ours, theirs = _branches(cell.row, rival.row)
    if rival.label == cell.label:
        apart = (theirs.below - ours.below) & mention.context.everywhere
        if not apart or all(mention.said.get(token, QUESTION) == QUESTION for token in apart):
            return {}
    if len(rival.text) != len(cell.text) and (cell.label == quantities.YEAR_FIELD or is_label(mention)):
        return {}
    if rival.row is cell.row and cell.row.is_free_text and not cell.label:
        return {}
    attack = _hits(mention, rival, theirs, cell, ours)
    if all(mention.said[token] == QUESTION or token in TOO_COMMON for token in attack):
        return {}
    defence = _hits(mention, cell, ours, rival, theirs)
    if _nearest(mention, defence) <= SENTENCE < _nearest(mention, attack):
        return {}
    rival_name, own_name = _name_ring(mention, rival, theirs, ours), _name_ring(mention, cell, ours, theirs)
    counts: Counter[str] = Counter()
    for side, hits, name, one, other in (
        ("+", attack, rival_name, rival, ours),
        ("-", defence, own_name, cell, theirs),
    ):
        for token, place in hits.items():
            ring = mention.said[token]
            counts.update(
                (f"{side}ring{ring}", f"{side}{place}.{_REACH[ring]}", f"{side}{_kind(token)}.{_REACH[ring]}")
            )
        if rival.label != cell.label:
            counts[f"{side}unsaid"] = len(one.label - mention.words - quantities.FIELD_FILLER)
        if rival.row is not cell.row:
            counts[f"{side}name.{_REACH[name]}"] = 1
            shown = (one.row.tokens & mention.context.everywhere).difference(other.below, keys_of(one), TOO_COMMON)
            counts[f"{side}shown"] = min(len(shown), _ENOUGH)
    contest = "record" if is_same_field(cell, rival) else "field" if rival.row is cell.row else "other"
    marks = {
        *_of_claim(mention, cell, rival, attack, defence),
        *_of_tellers(mention, cell, rival, tellers, attack, defence),
    }
    # An earlier sentence may name the rival for the sake of its own value.
    if rival_name < min(own_name, QUESTION) and not (rival_name == LINE and "told" in marks):
        marks.add("by_name")
    if own_name < min(rival_name, _NOWHERE):
        marks.add("by_own_name")
    if _is_plain(contest, marks):
        marks.add("plain")
        if "undefended" in marks and "advised" not in marks and not (contest == "other" and "lines" in marks):
            marks.add("sure")
    counts.update([contest, *marks, *(f"{contest}.{mark}" for mark in marks)])
    return {name: sqrt(count) for name, count in counts.items()}


def _is_plain(contest: str, marks: set[str]) -> bool:
    """The nearest words name the rival, and the answer does not give the rival's value a place of its own."""
    if marks & {"farther", "prose", "unlike", "inexact"} or ("told_near" in marks and "exchanged" not in marks):
        return False
    if contest == "record":
        is_telling = "listed" in marks or "one_word" not in marks or ("adjacent" in marks and "time" not in marks)
        return "by_name" in marks or ({"clear", "undefended"} <= marks and is_telling)
    unsure = {"advised", "unlabelled"} | (set() if contest == "field" else {"small", "sizes"})
    return {"named", "adjacent"} <= marks and marks.isdisjoint(unsure)


def _name_ring(mention: Mention, cell: Cell, branch: Row, other: Row) -> int:
    """The nearest ring within which the answer gives a whole name of the cell's record that the other one lacks."""
    if branch is other:
        return _NOWHERE
    lineage, said, own = cell.row.lineage, mention.said, keys_of(cell)
    names = (
        name
        for row in lineage[: lineage.index(branch) + 1]
        for name in row.names
        if name <= mention.context.everywhere and not name <= other.below and name.isdisjoint(own)
    )
    rings = (max(said.get(token, _ELSEWHERE) for token in name) for name in names if not name <= TOO_COMMON)
    return min(rings, default=_NOWHERE)


def _hits(mention: Mention, cell: Cell, branch: Row, other: Cell, other_branch: Row) -> Hits:
    words, row = mention.words.difference(keys_of(cell), keys_of(other)), cell.row
    if mention.value.is_clock:
        # A gap, or a whole day, runs from one record's time to another's.
        words = frozenset(word for word in words if not (word[0] == "t" and word[1:].isdigit()))
    if mention.value.shape == "id" and cell is row.cells[0]:
        # A record's name is what its numbers are told of, and not the other way round.
        words = frozenset(word for word in words if word[0] != "#")
    hits: Hits = {}
    if row is not other.row:
        apart, lineage = words - other_branch.below - other.label, row.lineage
        for holder in lineage[1 : lineage.index(branch) + 1]:
            hits |= dict.fromkeys(apart & holder.tokens, "above" if holder.parent else "call")
        hits |= dict.fromkeys(apart & row.below, "below") | dict.fromkeys(apart & row.tokens, "row")
        hits |= {token: "title" for name in row.names if name <= words for token in apart & name}
    if cell.label != other.label:
        near = (mention.label | mention.ring(PHRASE)) & words
        hits |= dict.fromkeys(echoed(near, cell.label) - echoed(near, other.label), "synonym")
        hits |= dict.fromkeys(words & cell.label - other.label, "label")
    return {token: place for token, place in hits.items() if len(token) > 1 or place == "title"}


def _kind(token: str) -> str:
    if token in TOO_COMMON or token in quantities.TEST_WORDS:
        return "common"
    return {"=": "id", "#": "number"}.get(token[0]) or ("time" if quantities.VALUE_TOKEN.match(token) else "word")


def _nearest(mention: Mention, hits: Hits) -> int:
    """A word somewhere in a record's long texts is too likely by chance to count here."""
    telling = (token for token, place in hits.items() if place != "below" and token not in TOO_COMMON)
    return min((mention.said.get(token, _NOWHERE) for token in telling), default=_NOWHERE)


def _of_claim(mention: Mention, cell: Cell, rival: Cell, attack: Hits, defence: Hits) -> Iterator[str]:
    ours, theirs, value = _nearest(mention, defence), _nearest(mention, attack), mention.value
    units = [one.value.amounts[0].unit or one.hint for one in (cell, rival) if one.value and one.value.amounts]
    marks = {
        "nearer": theirs < ours,
        "farther": theirs > ours,
        "clear": theirs <= SENTENCE < ours,
        "adjacent": theirs == LABEL < ours,
        "quoted": sum(mention.said[token] <= SENTENCE for token in attack) >= _ENOUGH,
        "own_quoted": sum(mention.said[token] <= SENTENCE for token in defence) >= _ENOUGH,
        "undefended": ours >= QUESTION,
        "distant": theirs > PARENT,
        "named": bool(mention.label & rival.label) and is_named(mention, rival),
        "own_named": bool(mention.label & cell.label) and is_named(mention, cell),
        "unlabelled": not cell.label,
        "lines": cell.row.is_free_text or rival.row.is_free_text,
        "prose": not (cell.is_labelled and rival.is_labelled),
        "unlike": cell.row.is_free_text and not _are_like_lines(cell, rival),
        "newer": rival.receipt.index > cell.receipt.index,
        "latest": rival.receipt.index > cell.receipt.index and not mention.ring(SENTENCE).isdisjoint(quantities.NEWER),
        "older": rival.receipt.index < cell.receipt.index,
        "units": len(set(units)) > 1,
        "sizes": bool(units[1:]) and not abs(cell.number) / 10 <= abs(rival.number) <= abs(cell.number) * 10,
        "small": bool(value.amounts) and mention.target.is_small,
        "inexact": _is_inexact(mention),
        "advised": mention.mood >= Mood.ADVISED and mood_of(mention.clause.words) >= Mood.ADVISED,
        "one_word": sum(1 + (_kind(token) != "word") for token in attack if mention.said[token] < QUESTION) < 2,
        "listed": mention.clause.line.form != "text",
        "digits": len(cell.text) > 3,
        "time": value.shape == "time",
        "id": value.shape == "id",
    }
    return (name for name, holds in marks.items() if holds)


def _is_inexact(mention: Mention) -> bool:
    """A hedge, a bound or "those 37" gives no reading of its own, and a time may be told by what it comes before."""
    if cues.GENERAL.match(mention.after.lstrip()):
        return True
    if mention.value.amounts:
        return mention.target.is_bound or mention.target.rough or mention.before.endswith(("those ", "these "))
    return mention.value.is_clock and bool(quantities.RELATIVE_TIME.search(mention.clause.words))


def _are_like_lines(cell: Cell, rival: Cell) -> bool:
    is_alike = cell.label == rival.label if cell.label else cell.row.text.count("\t") == rival.row.text.count("\t") > 0
    return is_alike or len(cell.row.text.split()) == len(rival.row.text.split())


def _of_tellers(mention: Mention, cell: Cell, rival: Cell, tellers: Tellers, attack: Hits, defence: Hits) -> set[str]:
    """Where the answer gives the rival's value too, those words may be there for it, or the two are exchanged."""
    line, level = mention.clause.line, _nearest(mention, attack)
    marks = {"twice" for other in tellers.of(cell) if other.value.start != mention.value.start}
    for other in (other for other in tellers.of(rival) if other.value.start != mention.value.start):
        theirs, ours = _nearest(other, attack), _nearest(other, defence)
        marks.add("told")
        if other.clause.line is line:
            marks.add("told_beside")
        if other.clause.line.parent is line.parent or line in (other.clause.line.parent, *other.clause.line.children):
            marks.add("told_near")
        if theirs <= max(level, LABEL) and theirs < _NOWHERE:
            marks.add("taken")
        own_words = (cell.label - rival.label).union(cell.row.tokens - rival.row.tokens).difference(keys_of(cell))
        if min(ours, _nearest(other, dict.fromkeys(own_words, ""))) < min(theirs, PARENT + 1):
            marks.add("exchanged")
    return marks


def _branches(one: Row, other: Row) -> tuple[Row, Row]:
    """For each row, the largest record that holds it and not the other."""
    left, right = one.lineage, other.lineage
    while len(left) > 1 and len(right) > 1 and left[-1] is right[-1]:
        left.pop()
        right.pop()
    return left[-1], right[-1]
