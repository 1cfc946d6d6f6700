"""Count the things that a claim counts: items of a list, matching rows or lines, calls, and tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.read.mentions import PHRASE, SENTENCE, Mention, Tokens
from harness.guards.gate.read.numerals import is_restricted, noun_of
from harness.guards.receipts.provenance import written_text
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.sheets import Cell, Row, Sheet
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues
from harness.guards.vocabulary import quantities as q
from harness.guards.vocabulary.words import stems

_FEW_KINDS = 4
_LONGEST_ANSWER, _LONGEST_SENTENCE = 500, 600
"""In lines, and in characters."""
_LONGEST_TEST_OUTPUT, _LONGEST_SEARCHED = 200_000, 1_000_000
_FEW_LINES, _MANY_LINES = 40, 60
"""In more lines of free text, what lacks a word, or has two, comes to nearly any number."""


class Fit(IntEnum):
    """How plainly the claim counts these things."""

    LOOSE = 1
    """One of many ways to count, which gives way to a number in a result."""
    NAMED = 2
    DECISIVE = 3
    """Another number is wrong."""


@dataclass(frozen=True)
class Count:
    number: int
    what: str
    receipt: Receipt | None = None
    fit: Fit = Fit.NAMED
    words: Tokens | None = None
    """What the counted things are all known to be. A claim that says more of them may count fewer."""
    rows: Sequence[Row] = ()

    def refutes(self, mention: Mention) -> bool:
        # Outside English, the words that would narrow the count are not understood.
        if self.fit < Fit.DECISIVE or mention.clause.is_glossed:
            return False
        if self.number == 1 and self.rows and not self.rows[0].is_free_text:
            # One record is as often a wrapper of the things counted.
            return False
        if self.number < mention.target.amount.value:
            return self.words is not None or not is_restricted(mention)
        said = mention.label | stems(q.PREDICATE.split(mention.after)[0])
        says_more = self.words is not None and not said <= with_synonyms(self.words) | q.PRESENTING
        return not (says_more or is_restricted(mention))


def counts(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    noun = noun_of(mention)
    near = (mention.label | mention.ring(PHRASE)).difference(mention.value.keys)
    yield from _in_answer(mention)
    if (noun | mention.label) & q.TESTS:
        yield from _tests_written(evidence)
    if (noun | mention.label) & q.TESTS or noun & q.PASSED:
        yield from _tests_run(mention, evidence)
    pages: dict[tuple[str, str], list[Row]] = {}
    # A small number that nothing refutes passes anyway, so only the newest results are read for one.
    is_small = mention.target.is_small and len(evidence.recent) > _FEW_KINDS
    receipts = filter(evidence.holds_data, evidence.recent[: _FEW_KINDS * 2 if is_small else None])
    for sheet in map(evidence.sheet, receipts):
        receipt = sheet.receipt
        if (noun & q.TESTS and (receipt.checks or evidence.writes)) or (mention.target.dimensions and not sheet.times):
            continue
        if noun & q.FILES and len(paths := {c.text for c in sheet.names if c.value and c.value.shape == "path"}) > 1:
            fit = Fit.NAMED if evidence.writes else Fit.DECISIVE
            yield Count(len(paths), f"the files named by {receipt.summary}", receipt, fit, q.FILES | _about(sheet))
        if receipt.decoded.data is None:
            yield from _in_text(mention, sheet)
        if not sheet.is_partial:
            yield from _in_sheet(mention, noun, near, sheet, len(evidence.receipts) == 1)
            for row in () if receipt.command else sheet.rows[1:]:
                pages.setdefault((receipt.call.name, row.kind), []).append(row)
    for rows in (rows for rows in pages.values() if rows[0].sheet is not rows[-1].sheet and not rows[0].is_free_text):
        receipt = rows[0].sheet.receipt
        yield Count(len(rows), f"the items in all results of {receipt.call.name}", receipt)
        yield from (replace(count, fit=min(count.fit, Fit.NAMED)) for count in _matching(mention, near, rows, receipt))
    yield from _calls(noun, near, evidence)


def miscounted_list(mention: Mention) -> Count | None:
    """The list under "Here are the three reports:", where it has more items than that, or one fewer."""
    line, plain, claimed = mention.clause.line, mention.context.prose.plain, mention.target.amount.value
    announces = q.ANNOUNCING.search(mention.before) and q.BEFORE_A_LIST.fullmatch(plain, mention.value.end, line.end)
    items = [child for child in line.children if child.form in ("item", "row")]
    if not announces or line.form != "text" or len(items) < 2 or len(items) < len(line.children):
        return None
    if len({item.depth for item in items}) > 1 or not 0 < abs(len(items) - claimed) <= 2:
        return None
    # Items that each hold several things, or that stand in for the rest, do not count one each.
    is_grouped = any(q.SEVERAL.search(item.text) for item in items) or any(len(item.children) > 1 for item in items)
    is_numbered = all(plain[item.start - 3 : item.start - 2].isdigit() for item in items)
    return None if is_grouped and not is_numbered else Count(len(items), "the items listed in the answer")


def _in_answer(mention: Mention) -> Iterator[Count]:
    """The answer's own lists, under or near the claim or in its sentence."""
    line, prose, what = mention.clause.line, mention.context.prose, "the items listed in the answer"
    lines = prose.lines if len(prose.lines) <= _LONGEST_ANSWER else [line]
    at = lines.index(line)
    below = next((other for other in lines[at + 1 : at + 4] if other.children), None)
    above = [other for other in lines[:at] if other.children][-2:]
    for holder in filter(None, (line, below, *above, None if line.form == "leaf" else line.parent)):
        items = [child for child in holder.children if child.form != "fence"]
        sizes = (len(items), sum(item.form in ("item", "row") for item in items), sum(len(i.children) for i in items))
        matching = (sum(token in mention.context.of_line(item) for item in items[:100]) for token in mention.label)
        is_own = holder is line.parent and line.form == "leaf"
        fit = Fit.NAMED if holder is line or holder is below else Fit.LOOSE
        yield from (Count(size, what, fit=fit) for size in (*sizes, *matching) if size and not is_own)
    rest = prose.plain[mention.value.end : min(mention.clause.sentence[1], mention.value.end + _LONGEST_SENTENCE)]
    for opening in list(re.finditer(r"[:(—–]| - |, ", rest))[:2]:
        inside = rest[opening.end() :].partition(")")[0] if opening[0] == "(" else rest[opening.end() :]
        parts = [part for item in q.INLINE_ITEM.findall(inside) for part in re.split(r" (?:and|&) ", item)]
        if len(parts) > 1 and not any(part.strip()[:1].isdigit() for part in parts):
            yield Count(sum(bool(part.strip(" .")) for part in parts), what)
    if quoted := rest.count("`") // 2:
        yield Count(quoted, what)


def _about(sheet: Sheet) -> Tokens:
    """What the call asked for, and what all the records of its result have in common."""
    records = [row.tokens for row in sheet.rows[1:_MANY_LINES]] or [frozenset()]
    return stems(sheet.receipt.call.name).union(sheet.rows[0].tokens, frozenset.intersection(*records))


def _in_sheet(mention: Mention, noun: Tokens, near: Tokens, sheet: Sheet, is_only_result: bool) -> Iterator[Count]:
    receipt, claimed = sheet.receipt, mention.target.amount.value
    if "wc -l" in (command := receipt.command or "") and (".csv" in command or ".tsv" in command):
        yield from (Count(int(cell.number) - 1, "the lines below the header", receipt) for cell in sheet.numbers[:5])
    keyed = (cells for cells in sheet.fields.values() if len(cells) > 1 and cells[0].label & mention.label)
    yield from (
        Count(len(cells), f"the {cells[0].key} fields of {receipt.summary}", receipt, Fit.LOOSE) for cells in keyed
    )
    for cells in (cells for cells in sheet.fields.values() if len(cells) > 1 and cells[0].label & q.AMOUNTS):
        amount = int(sum(cell.number for cell in cells if cell.is_number))
        yield Count(amount, f"the quantities from {receipt.summary}", receipt, rows=[cell.row for cell in cells])
    about = stems(receipt.call.name) | stems(receipt.args_text[:200])
    for row, label, size in sheet.lists:
        is_main = row.parent is None and (not label or len(sheet.lists) == 1 or bool(label & q.ANYTHING))
        what = f"the items in the result of {receipt.call.name}"
        items = row.children if len(row.children) == size else []
        if noun & (label | about if is_main else label):
            yield Count(size, what, receipt, Fit.DECISIVE, label | _about(sheet), items)
        elif is_main or noun & q.ANYTHING:
            yield Count(size, what, receipt, rows=items)
        elif noun and size == claimed and not mention.target.is_small:
            yield Count(size, f"the items of a list in the result of {receipt.call.name}", receipt, Fit.LOOSE)
    for rows in _like_rows(sheet):
        is_table = rows[0].kind.endswith("table")
        is_lines = rows[0].is_free_text and not (receipt.checks and noun & q.FILES)
        if is_table or is_lines or rows[0].kind.endswith(("record", "lines")):
            is_whole = len(rows) >= len(sheet.rows) - 2
            is_listing = is_whole and len(rows) > 2 and len({len(row.text.split()) for row in rows}) == 1
            is_found = mention.before.rstrip().endswith(("there are", "found", "have"))
            is_asked = is_only_result and is_found and is_listing and abs(len(rows) - claimed) <= 2
            what = f"the rows from {receipt.summary}"
            if noun and (is_asked or (is_table and not noun.isdisjoint(about))):
                head = stems(" ".join(mention.after.split()[:1]))
                yield Count(len(rows), what, receipt, Fit.DECISIVE, noun & about | _about(sheet) | head, rows)
            else:
                yield Count(len(rows), what, receipt, Fit.NAMED if is_whole or not is_lines else Fit.LOOSE, rows=rows)
        if (len(rows) > 1 or is_table) and (noun or not receipt.checks):
            yield from _matching(mention, near, rows, receipt)


def _like_rows(sheet: Sheet) -> list[tuple[Row, ...]]:
    """The rows of one kind, by list and over the result, and the lines with equally many words."""
    has_ls_total = bool(re.match(r"total \d+\w?\n", sheet.receipt.text))
    groups: dict[tuple[Row | int | None, str], list[Row]] = {}
    for row in sheet.rows[1 + has_ls_total :]:
        for scope in (row.parent, None, *([len(row.text.split())] if row.is_free_text else [])):
            groups.setdefault((scope, row.kind), []).append(row)
    return list(dict.fromkeys(map(tuple, groups.values())))


def _matching(mention: Mention, near: Tokens, rows: Sequence[Row], receipt: Receipt) -> Iterator[Count]:
    """The rows that have, or lack, one or two of the claim's words."""
    what, are_records = f"the matching rows from {receipt.summary}", not rows[0].is_free_text
    marks = [row.below.union(*map(_flags, row.cells)) for row in rows] if are_records else [r.tokens for r in rows]
    own_words = with_synonyms(near | stems(mention.clause.line.clauses[0].words[:30]))
    picks = sorted((own_words | mention.ring(SENTENCE)) & frozenset().union(*marks))[:12]
    for token in (token for token in picks if token in own_words or are_records):
        picked = [row for row, mark in zip(rows, marks, strict=True) if token in mark]
        number, is_named = len(picked), token in mention.label
        could_count_rows = are_records and number < len(rows) and mention.target.amount.value <= len(rows) + 1
        yield Count(number, what, receipt, Fit.DECISIVE if could_count_rows and is_named else Fit.NAMED, rows=picked)
        if (not is_named and (are_records or len(rows) < _FEW_LINES)) or cues.NEGATION.search(mention.clause.words):
            yield Count(len(rows) - number, what, receipt, Fit.LOOSE)
    for pair in combinations(picks[:6], 2) if are_records or len(rows) < _MANY_LINES else ():
        both = sum(mark.issuperset(pair) for mark in marks)
        yield Count(both or sum(not mark.isdisjoint(pair) for mark in marks), what, receipt, Fit.LOOSE)


def _flags(cell: Cell) -> Tokens:
    """`paid: true` reads as "paid", and `assignee: null` as "unassigned"."""
    if cell.text in ("false", "none", ""):
        return frozenset(f"un{word}" for word in cell.label) | frozenset(f"un{word[:-1]}" for word in cell.label)
    return cell.label if cell.text == "true" else frozenset()


def _in_text(mention: Mention, sheet: Sheet) -> Iterator[Count]:
    receipt, text = sheet.receipt, sheet.receipt.text
    lines = text.count("\n") + (not text.endswith("\n"))
    if sheet.is_partial or ("\t" in text and not any(row.kind.endswith("table") for row in sheet.rows)):
        what, fit = f"the lines from {receipt.summary}", Fit.NAMED if sheet.is_partial else Fit.LOOSE
        yield from (Count(lines - header, what, receipt, fit) for header in range(1 + sheet.is_partial))
    if sheet.is_partial and len(text) < _LONGEST_SEARCHED:
        for word in re.findall(r"[\w/.-]{3,}", mention.context.prose.plain[slice(*mention.phrase)])[:8]:
            for spelling in sorted({word, word.upper(), f" {word} ", word.upper().removesuffix("S")}):
                if number := text.count(spelling):
                    yield Count(number, f"the lines with {word} from {receipt.summary}", receipt, Fit.LOOSE)


def _calls(noun: Tokens, near: Tokens, evidence: Evidence) -> Iterator[Count]:
    for receipts in (evidence.this_turn, evidence.recent[::-1]):
        groups: dict[tuple[str, ...], list[Receipt]] = {}
        for receipt in receipts:
            groups.setdefault(receipt.verbs[:2] or (receipt.call.name,), []).append(receipt)
        for calls in groups.values():
            last, worked = calls[-1], [receipt for receipt in calls if receipt.result.worked]
            if near.intersection(last.verbs) or (len(calls) > 1 and (not last.command or near & q.ATTEMPTS)):
                numbers = (len(worked), len(calls), len(calls) - len(worked), len({r.args_text for r in worked}))
                yield from (Count(number, f"the calls of {last.call.name}", last) for number in numbers if number)
            for key in (key for key, value in last.args.items() if isinstance(value, list) and not last.command):
                passed = (receipt.args.get(key) for receipt in worked)
                yield Count(sum(len(items) for items in passed if isinstance(items, list)), f"the {key} passed", last)
        if noun & q.FILES and (writes := [receipt for receipt in evidence.writes if receipt in receipts]):
            yield Count(len({path for receipt in writes for path in receipt.edited}), "the files edited", writes[-1])


def replaced_text(edit: Receipt) -> str:
    return "\n".join(str(value) for key, value in leaves(edit.args) if key.lower().startswith("old"))


def _tests_written(evidence: Evidence) -> Iterator[Count]:
    """The tests and subtests added by each edit, to each file, and in all."""
    by_file: dict[str, list[int]] = {}
    for write in evidence.writes:
        old, text = replaced_text(write), written_text(write)
        if "\n@@" in text:
            text = "\n".join(line for line in text.split("\n") if line.startswith("+"))
        # The written text holds the replaced text too.
        kinds = (q.TEST_DEFINITION, q.SUBTEST_DEFINITION)
        if any(added := [len(kind.findall(text)) - 2 * len(kind.findall(old)) for kind in kinds]):
            for key in (write.edited[0], ""):
                by_file[key] = [a + b for a, b in zip(by_file.get(key, [0, 0]), added, strict=True)]
            numbers = (number for number in (*added, *by_file[write.edited[0]], *by_file[""]) if number > 0)
            yield from (Count(n, f"the tests written to {write.edited[0]}", write, Fit.DECISIVE) for n in numbers)


def _tests_run(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    """The tests that a runner listed or summed up, or that a file which was read defines."""
    latest = {receipt.verbs: receipt for receipt in evidence.receipts if receipt.checks}
    says_pass = "pass" in mention.clause.words
    for receipt in evidence.receipts:
        text, what = receipt.text[:_LONGEST_TEST_OUTPUT], f"the tests run by {receipt.summary}"
        if not receipt.checks:
            if not receipt.changes and "est" in text and (number := len(q.TEST_DEFINITION.findall(text))):
                yield Count(number, f"the tests in {receipt.summary}", receipt)
        elif latest[receipt.verbs] is receipt or not says_pass:
            yield from (Count(n, what, receipt, Fit.DECISIVE) for n in _tallies(q.TEST_OUTCOME.findall(text)))
            run = receipt.result.summary
            if run and mention.label & q.PASSED:
                is_printed = run.passed > 1 and str(run.passed) in receipt.text[run.start : run.end]
                yield Count(run.passed, what, receipt, Fit.DECISIVE if is_printed else Fit.NAMED, q.TESTS | q.PASSED)
            elif run and mention.label.isdisjoint(with_synonyms(q.SOME_TESTS)):
                yield from (Count(run.passed + run.failed + n, what, receipt) for n in (run.skipped, 0))


def _tallies(outcomes: list[tuple[str, ...]]) -> list[int]:
    """All the tests, those of each depth, verdict and parent test, and the parents that fail."""
    groups: Counter[tuple[str, ...]] = Counter()
    for indent, go_verdict, parent, *other_verdicts in outcomes:
        verdict = go_verdict or "".join(other_verdicts)
        groups.update(((), (indent,), (verdict,), (indent, verdict), (indent, verdict, parent)))
    failing = {parent for _, verdict, parent, *_ in outcomes if verdict == "FAIL"}
    return sorted({*groups.values(), len(failing)}) if outcomes else []
