"""Tie an identifier to its record, and find the one that has taken its place."""

from __future__ import annotations

from harness.guards.gate.bind.binding import Binder, Binding
from harness.guards.gate.bind.staleness import repeats
from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.spellings import HASH, VERSION, Name, is_told_as_former, shape_of
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.vocabulary import cues, naming

_MAX_BUMP_OUTPUT = 200
_SUFFIX_LENGTH = 3


def bind_identifier(name: Name, holders: list[Receipt], evidence: Evidence, binder: Binder) -> Binding | None:
    spelling, mention = name.spelling, name.mention
    sheets = [evidence.sheet(receipt) for receipt in holders]
    spend(sum(len(sheet.names) for sheet in sheets) // 10)
    cells = (cell for sheet in sheets for cell in sheet.names if len(cell.text) >= len(spelling))
    matches = [cell for cell in cells if (spelling in cell.text.lower() and cell.value) or name.text == cell.text]
    if not matches or is_told_as_former(mention):
        return None
    shape = shape_of(matches[0].text)
    line = mention.clause.line
    sentence = mention.context.prose.plain[
        slice(*(line.start, line.end) if line.form == "row" else mention.clause.sentence)
    ]

    def differs(cell: Cell) -> bool:
        if (cell.value is None and not cell.text.isupper()) or spelling in cell.text.lower():
            return False
        # A sentence that gives the other version too, shortened, compares the two.
        is_told = VERSION.fullmatch(cell.text) and _minor(cell.text) in sentence.replace(name.text, "")
        return shape_of(cell.text) == shape and _is_as_long(cell.text, matches[0].text) and not is_told

    def names_of(sheet: Sheet) -> list[Cell]:
        return sheet.names if sheet in sheets else []

    return binder.bind(mention, matches, differs, names_of)


def successor(name: Name, cell: Cell, evidence: Evidence, binder: Binder) -> Cell | None:
    """For a hash, version or identifier told as the latest, what a later change of the same kind made."""
    is_version = VERSION.fullmatch(name.text)
    if not cell.receipt.changes and not is_version:
        return None
    since = evidence.receipts[cell.receipt.index + 1 :]
    is_rewritten = any("--amend" in (later.command or "") for later in since)
    if not is_rewritten and not naming.LATEST.search(name.mention.before):
        return None
    for later in reversed(since):
        if name.spelling in later.text.lower():
            return None
        others = _versions_set(name.text, later, evidence) if is_version else _in_its_place(cell, later, evidence)
        if untold := next((other for other in others if not binder.is_told(other)), None):
            return untold
    return None


def later_listing(name: Name, holder: Receipt, evidence: Evidence) -> Receipt | None:
    """For the "latest" file, a later run of the same call that shows another of its type."""
    if not naming.LATEST.search(name.mention.before) or cues.NEGATION.search(name.mention.clause.words):
        return None
    reruns = (later for later in reversed(evidence.receipts) if repeats(holder, later) and not later.result.failed)
    rerun = next(reruns, None)
    return rerun if rerun and name.text[-_SUFFIX_LENGTH:] in rerun.text else None


def _in_its_place(cell: Cell, later: Receipt, evidence: Evidence) -> list[Cell]:
    is_hash = HASH.fullmatch(cell.text)
    same_kind = later.verbs[:1] == cell.receipt.verbs[:1] if is_hash else later.call.name == cell.receipt.call.name
    if not same_kind or not later.changes or later.result.failed:
        return []
    names = reversed(evidence.sheet(later).names)
    return [other for other in names if (HASH.fullmatch(other.text) if is_hash else other.name == cell.name)]


def _versions_set(version: str, later: Receipt, evidence: Evidence) -> list[Cell]:
    if later.observes or later.checks or later.result.failed or len(later.text) >= _MAX_BUMP_OUTPUT:
        return []
    return [other for other in evidence.sheet(later).names if shape_of(other.text) == shape_of(version)]


def _minor(version: str) -> str:
    return ".".join(version.lstrip("v").split(".")[:2])


def _is_as_long(one: str, other: str) -> bool:
    return bool(HASH.fullmatch(one)) or min(len(one), len(other)) * 2 > max(len(one), len(other))
