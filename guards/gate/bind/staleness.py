"""Whether a later result has superseded a cell: the same call made again, or the same thing read after a change."""

from __future__ import annotations

from itertools import pairwise

from harness.guards.gate.bind.coverage import is_identifier, keys_of
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import SENTENCE, Mention
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.receipts.shell import Step
from harness.guards.text.values import tokens
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import quantities as q
from harness.guards.vocabulary.operations import READ_PROGRAMS
from harness.guards.vocabulary.words import stems

_INCIDENTAL_PROGRAMS = frozenset({"sleep", "cd", "echo", "date"})
_MAX_REREAD = 2000
_FEW_LINES, _FEW_NUMBERS = 3, 8
_RECENT_CALLS = 20


def repeats(old: Receipt, new: Receipt) -> bool:
    """Whether `new` is a later run of the same call."""
    if new.index <= old.index or (new.result.is_error and not new.checks):
        return False
    if old.command and old.checks:
        return _targets(new) == _targets(old)
    if old.command:
        return main_steps(new) == main_steps(old)
    if old.call.name == new.call.name:
        return new.args == old.args
    return bool(old.args) and all(new.args.get(key) == value for key, value in old.args.items())


def main_steps(receipt: Receipt) -> list[Step]:
    steps = receipt.script.steps
    return [step for step in steps if step.program not in _INCIDENTAL_PROGRAMS] or list(steps)


def is_same_thing_later(cell: Cell, rival: Cell) -> bool:
    """Whether the rival is this field of this record, in a later run of the same call."""
    if not repeats(cell.receipt, rival.receipt):
        return False
    if cell.receipt.changes and not cell.receipt.command and cell.value and cell.value.shape == "id":
        # Done twice, it made two things.
        return False
    # In a long text, a line is not the same thing as another just for having as many numbers.
    is_among_lines = cell.row.is_free_text and len(cell.row.sheet.numbers) > _FEW_NUMBERS and not cell.receipt.checks
    are_only = _is_only(cell) and _is_only(rival) and not is_among_lines
    if cell.label == rival.label or (are_only and cell.row.kind.endswith("/record") and cell.name == rival.name):
        return are_only or _record_name(cell) == _record_name(rival)
    return are_only and not cell.receipt.checks and cell.receipt.text.count("\n") < _FEW_LINES


def is_told_as_earlier(mention: Mention) -> bool:
    if leads_to_change(mention):
        return True
    words = f"{mention.clause.column.lower()} {mention.clause.words}".replace(" from ", " ")
    return bool(cues.EARLIER.search(words)) and not cues.PRESENT.search(mention.before)


def leads_to_change(mention: Mention) -> bool:
    """The value is openly the old one: "down from 30", "30 → 45"."""
    return bool(q.OLD_VALUE_AHEAD.search(mention.before) or q.NEW_VALUE_BEHIND.match(mention.after))


def overtaken(mention: Mention, cells: list[Cell]) -> Cell | None:
    """Where a log ended, if "the final loss" or "I imported 1500" takes an earlier line's value, or a bar's goal."""
    column = cells[0].row.sheet.fields[cells[0].name] if cells[0].row.is_free_text else []
    if len(column) >= _FEW_LINES and q.LAST.search(mention.before) and set(cells) <= set(column[:-1]):
        return column[-1] if column[-1].label & cells[0].label else None
    if not all(cell.row.is_free_text for cell in cells) or not q.DID.search(mention.before):
        return None
    lines = [row for row in cells[0].row.sheet.rows if row.kind == cells[0].row.kind and row.cells]
    shape = q.DIGITS.sub("", cells[0].row.text)
    steps = [row for row in lines if q.DIGITS.sub("", row.text) == shape or q.PROGRESS.search(row.text)]
    counters = [[cell for cell in row.cells if cell.is_number and "%" not in cell.text] for row in steps]
    is_bar = all(q.PROGRESS.search(row.text) for row in steps)
    fewest = _FEW_LINES if not is_bar else 1 if "%|" in cells[0].row.text else 2
    if len(steps) < fewest or not all(counters) or any(cell.row not in steps for cell in cells):
        return None
    is_rising = all(one[0].number < other[0].number for one, other in pairwise(counters))
    last = counters[-1][0]
    is_counter = is_bar or all(len(row.cells) == 1 for row in steps)
    return last if is_counter and is_rising and not mention.target.fits(last) else None


def replaces(cell: Cell, older: Cell) -> bool:
    return is_same_thing_later(older, cell) or bool(older.receipt.checks and repeats(older.receipt, cell.receipt))


def predates_change(mention: Mention, older: Cell, cell: Cell, evidence: Evidence) -> bool:
    """The claim tells how things stand after a change, of which the older cell knows nothing."""
    since = evidence.receipts[older.receipt.index + 1 :]
    is_run_again = (
        older.receipt.checks & cell.receipt.checks and older.receipt.result.failed and "pass" in mention.after
    )
    return bool(is_run_again or q.AFTER_CHANGE.search(mention.clause.words)) and any(
        call.changes for call in since[-_RECENT_CALLS:]
    )


def is_newer(mention: Mention, cell: Cell, later: Cell, evidence: Evidence) -> bool:
    return _is_restated(mention, cell, later) or _is_read_again(mention, cell, later, evidence)


def _is_restated(mention: Mention, cell: Cell, later: Cell) -> bool:
    """Whether another tool has since given this field of this very thing."""
    old, new = cell.receipt, later.receipt
    if not cell.label:
        return False
    if new.result.is_error or new.command or old.call.name == new.call.name or not _is_only(later) or later.row.parent:
        return False
    is_present, field = is_told_as_current(mention), later.label - q.NEWER
    if not field or not (field == cell.label or (is_present and field <= mention.label - cell.label)):
        return False
    # "The order's total" is not outdated by a refund's.
    names_old_tool = mention.ring(SENTENCE) & (stems(old.call.name) - stems(new.call.name) - later.label)
    if not is_present and (new.changes or (names_old_tool and not old.changes)):
        return False
    subject = next((tokens(str(value)) for value in new.args.values() if type(value) in (str, int)), None)
    return bool(subject and subject <= set().union(*(row.tokens for row in cell.row.lineage)))


def _is_read_again(mention: Mention, cell: Cell, later: Cell, evidence: Evidence) -> bool:
    """Whether this field of this thing was shown anew after a change, by a call that is not quite the same."""
    old, new = cell.receipt, later.receipt
    if (
        new.result.is_error
        or new.dry_run
        or old.checks
        or _field(cell) != _field(later)
        or q.REFERS_BACK.search(mention.before)
    ):
        return False
    if not (old.command or new.command):
        return new.changes and old.call.name != new.call.name and _is_set_anew(mention, cell, later)
    if cell.label != later.label or not _ends_alike(old, new):
        return False
    if not any(call.changes and not call.result.is_error for call in evidence.receipts[old.index + 1 : new.index + 1]):
        return False
    if _is_only(cell) and _is_only(later):
        if not q.IN_PRESENT.search(mention.clause.words):
            return False
        return bool(cell.label) or (old.text.strip(), new.text.strip()) == (cell.text, later.text)
    return cell.name == later.name and _record_name(cell) == _record_name(later)


def _field(cell: Cell) -> frozenset[str]:
    return (cell.label if cell.row.is_free_text else stems(cell.name.rpartition("/")[2].partition("~")[0])) - q.NEWER


def _is_set_anew(mention: Mention, cell: Cell, later: Cell) -> bool:
    """A change has answered with the field's new value, and it was a change to this thing."""
    old, new = cell.receipt, later.receipt
    if not _field(cell) or later.row.parent or sum(bool(c.value) for c in later.row.sheet.fields[later.name]) > 1:
        return False
    is_marked = bool(later.label & (q.NEWER | q.LEVELS))
    subject = next((tokens(value) for value in new.args.values() if isinstance(value, str)), frozenset())
    if subject and subject <= set().union(*(row.tokens for row in cell.row.lineage)):
        return is_marked or is_told_as_current(mention) or not q.AMENDS.isdisjoint(new.verbs[:1])
    names_old_call = mention.ring(SENTENCE) & (tokens(old.args_text) | stems(old.call.name)) - later.label
    if names_old_call - stems(new.call.name) or any(map(is_identifier, subject)) or _have_other_subjects(old, new):
        return False
    return is_marked and (_is_only(cell) or is_told_as_current(mention))


def _ends_alike(old: Receipt, new: Receipt) -> bool:
    """Both commands end in the same step and in the same place, whatever else they did before."""
    ours, theirs = main_steps(old), main_steps(new)
    places = [[step for step in call.script.steps if step.program == "cd"] for call in (old, new)]
    if not (ours and theirs) or ours[-1].program != theirs[-1].program or places[0] != places[1]:
        return False
    if ours[-1].program in READ_PROGRAMS:
        # What it reads may come through a pipe.
        return theirs[-len(ours) :] == ours
    return ours[-1] == theirs[-1] or (bool(ours[-1].args) and theirs[-1].line.endswith(f"; {ours[-1].args[-1]}"))


def is_outdated(mention: Mention, cell: Cell, rival: Cell, evidence: Evidence) -> bool:
    """Whether the claim says "it is now 5", although something was changed since and the thing was read again."""
    old, new = cell.receipt, rival.receipt
    if new.index <= old.index or len(new.text) > _MAX_REREAD or not _is_only(rival):
        return False
    if _have_other_subjects(old, new) or (mention.value.shape == "id" and not new.changes):
        return False
    are_top_level = cell.row.parent is None and rival.row.parent is None
    is_summary = are_top_level and bool(mention.label & cell.label) and not old.command
    return (
        _is_told_as_present(mention, is_summary)
        and _are_of_one_thing(cell, rival, is_summary)
        and any(
            later.changes and not later.result.is_error for later in evidence.receipts[old.index + 1 : new.index + 1]
        )
    )


def _have_other_subjects(old: Receipt, new: Receipt) -> bool:
    """A call's first argument names its subject, unless it is a phrase or an address."""
    first = next(iter(old.args), None)
    if first is None or first not in new.args or old.args[first] == new.args[first]:
        return False
    subject = str(old.args[first])
    return " " not in subject and ":" not in subject


def is_told_as_current(mention: Mention) -> bool:
    return _is_told_as_present(mention, False) and not leads_to_change(mention)


def _is_told_as_present(mention: Mention, is_summary: bool) -> bool:
    lead = mention.context.prose.plain[mention.clause.sentence[0] : mention.value.start].lower()
    if q.COMPARED_AHEAD.search(lead):
        return False
    return bool(cues.PRESENT.search(lead) or "the latest " in lead) or (is_summary and not is_told_as_earlier(mention))


def _are_of_one_thing(cell: Cell, rival: Cell, is_summary: bool) -> bool:
    is_same_tool = cell.receipt.call.name == rival.receipt.call.name
    cells = (*cell.row.cells, *rival.row.cells)
    if is_summary and not is_same_tool and not any(one.value and one.value.shape == "id" for one in cells):
        return True
    if is_same_tool and cell.receipt.changes:
        return False
    ours = cell.row.lineage[-1].below
    theirs = (rival.row.lineage[-1].tokens | rival.row.tokens).difference(keys_of(rival))
    return not ours.isdisjoint(theirs) and not any(map(is_identifier, theirs - ours))


def _is_only(cell: Cell) -> bool:
    return len(cell.row.sheet.fields[cell.name]) == 1


def _targets(run: Receipt) -> list[str]:
    """What a check was run on, whatever its flags."""
    return [word for step in run.work for word in (step.program, *step.args) if not word.startswith("-")]


def _record_name(cell: Cell) -> list[str]:
    """What tells the cell's record from the others of its list."""
    row = cell.row
    if row.parent is None:
        return []
    if row.is_free_text:
        if cell.alias and row.text[0].isalpha() and not row.text.startswith(tuple(cell.label)):
            return row.text.split()[:1] + sorted(filter(is_identifier, row.tokens))
        return sorted(token for token in row.tokens if not q.VALUE_TOKEN.match(token))
    if row.kind.endswith("record") and sum(other.kind == row.kind for other in row.parent.children) == 1:
        return []
    first = next((other for other in row.cells if not other.value or other.value.shape != "number"), None)
    return [first.text if first and first is not cell else str(row.parent.children.index(row))]
