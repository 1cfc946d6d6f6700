"""Count the things that a claim counts: items of a list, matching rows or lines, calls, and the agent's own edits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from harness.guards.gate.derive.terms import is_number
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.given import replaced_text
from harness.guards.gate.read.mentions import PHRASE, SENTENCE, Mention, Tokens
from harness.guards.gate.read.prose import Line
from harness.guards.receipts.provenance import written_text
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Row, Sheet
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

_TEST_DEFINITION = regex(
    r"^\W*(?:(?:async )?def test|func Test|(?:it|test)\(|(?<=#\[)(?:\w+::)?test\]|(?<=@)Test\b"
    r"|(?<=\[)(?:Fact|Theory|Test)\]|(?:it|test) ['\"]|TEST(?:_F)?\(|public function test)",
    re.MULTILINE,
)
_SUBTEST_DEFINITION = regex(r"^\W*(?:t\.Run\(\"|\{?\s*name: +\")", re.MULTILINE)
_TEST_OUTCOME = regex(
    r"^( *)(?:--- (PASS|FAIL): ([^\s/]+)|([✓✔✗✘✖]) |test \S+ \.\.\. (ok|FAILED)|\S+::\S+ (PASSED|FAILED))", re.MULTILINE
)
_TALLY = regex(r"(?<![\w.])(\d{1,9}) (?:x?passed|x?failed|skipped|ignored|pending|todo|flaky|errors?)\b")
_TALLY_OF_FILES = regex(r"(?i)\b(?:suites|files|snapshots)\b")
_SOME_TESTS = with_synonyms(vocabulary("pass fail skip add delete change"))
"""Words by which a claim counts only some of the tests."""
_INLINE_LIST = regex(r"[^,;:()]+(?:\([^()]*\))?[^,;:()]*")
_TESTS = vocabulary("test case subtest spec fact example")
_NUMBER = vocabulary("number count total")
_ATTEMPTS = vocabulary("attempt try time run call request retry")
_PRESENTING = _NUMBER | vocabulary(
    "find list show return get got see contain hold include check scan search current currently overall all only "
    "result item record row entry altogether exist still right look"
)
_QUANTITIES = vocabulary("quantity count units")
_FEW_KINDS = 4
_FILES = vocabulary("file module")
_ANYTHING = vocabulary("result item record row entry match hit option line")
_NOUN = regex(r"[ `]*((?:[^\W\d]+[ `-]*){1,3})")
_END_OF_NOUN = regex(r"\b(?:in|on|at|for|from|to|with|and|are|were|was|is|have|has|that)\b")
_PREDICATE = regex(r"[,.:;(]| (?:and|for|in|from) |\w+$")
_LINE_NUMBERS = regex(r"(?m)^ *\d+[→:|]")
_LONGEST_ANSWER, _LONGEST_SENTENCE = 500, 600
"""In lines, and in characters."""
_LONGEST_TEST_OUTPUT, _LONGEST_SEARCHED = 200_000, 1_000_000
_FEW_LINES, _MANY_LINES = 40, 60
"""In more lines of free text, what lacks a word, or has two, comes to nearly any number."""


@dataclass(frozen=True)
class Count:
    number: int
    what: str
    receipt: Receipt | None = None
    decisive: bool = False
    """The claim plainly counts this, so that another number is wrong."""
    words: Tokens | None = None
    """What the counted things are all known to be. A claim that says more of them may count fewer."""
    is_guess: bool = False
    """A part that no word of the claim picks out, which is taken only where nothing is decisive."""

    def refutes(self, mention: Mention) -> bool:
        if not self.decisive or self.number < mention.value.amounts[0].value:
            return self.decisive
        said = mention.label | stems(_PREDICATE.split(mention.after)[0])
        says_more = self.words is not None and not said <= with_synonyms(self.words) | _PRESENTING
        return not (says_more or is_restricted(mention))


def noun_of(mention: Mention) -> Tokens:
    after = _NOUN.match(mention.after)
    return stems(_END_OF_NOUN.split(after[1])[0] if after else "") or mention.label - _NUMBER


def _head(mention: Mention) -> Tokens:
    """The word right after the number."""
    return stems(" ".join(mention.after.split()[:1]))


def counts(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    noun = noun_of(mention)
    near = (mention.label | mention.ring(PHRASE)).difference(mention.value.keys)
    counts_only_result = len(evidence.receipts) == 1 and mention.before.rstrip().endswith(
        ("there are", "found", "have")
    )
    yield from _listed_in_lines(mention)
    yield from _listed_in_sentence(mention)
    for sheet in evidence.records:
        if (sheet.receipt.checks or evidence.writes) and noun & _TESTS:
            continue
        if noun & _FILES:
            yield from _files_named(sheet, decisive=not evidence.writes)
        if not sheet.is_partial:
            yield from _in_sheet(mention, noun, near, sheet, counts_only_result)
        elif sheet.receipt.decoded.data is None:
            yield from _in_long_text(mention, sheet.receipt)
    yield from _calls(noun, near, evidence)
    if noun & _TESTS or mention.label & _TESTS:
        yield from _tests_written(evidence)
        yield from _tests_shown(mention, evidence)
        if mention.label.isdisjoint(_SOME_TESTS):
            yield from _tests_summarised(evidence)


def _listed_in_lines(mention: Mention) -> Iterator[Count]:
    """The lists of the answer that lie under or near the claim."""
    line = mention.clause.line
    others = _neighbours(mention.context.prose.lines, line)
    for holder in (line, *(other for other in others if line.form != "leaf" or other is not line.parent)):
        items = [child for child in holder.children if child.form != "fence"]
        sizes = (len(items), sum(item.form in ("item", "row") for item in items), sum(len(i.children) for i in items))
        yield from (Count(size, "the items listed in the answer") for size in sizes if size)
        for token in sorted(mention.label):
            if matching := sum(token in mention.context.of_line(item) for item in items[:100]):
                yield Count(matching, "the matching items listed in the answer")


def _listed_in_sentence(mention: Mention) -> Iterator[Count]:
    start = mention.value.end
    rest = mention.context.prose.plain[start : min(mention.clause.sentence[1], start + _LONGEST_SENTENCE)]
    for opening in list(re.finditer(r"[:(—–]| - |, ", rest))[:2]:
        inside = rest[opening.end() :].partition(")")[0] if opening[0] == "(" else rest[opening.end() :]
        parts = [part for item in _INLINE_LIST.findall(inside) for part in re.split(r" (?:and|&) ", item)]
        if len(parts) > 1 and not any(part.strip()[:1].isdigit() for part in parts):
            yield Count(sum(bool(part.strip(" .")) for part in parts), "the items listed in the sentence")
    if quoted := rest.count("`") // 2:
        yield Count(quoted, "the items listed in the sentence")


def _neighbours(lines: list[Line], line: Line) -> list[Line]:
    """Nearby lines that hold a list."""
    if len(lines) > _LONGEST_ANSWER:
        return []
    at = lines.index(line)
    after = next((other for other in lines[at + 1 : at + 4] if other.children), None)
    before = [other for other in lines[:at] if other.children][-2:]
    return [other for other in (after, *before, line.parent) if other]


def _files_named(sheet: Sheet, *, decisive: bool) -> Iterator[Count]:
    paths = {cell.text for cell in sheet.names if cell.value and cell.value.shape == "path"}
    if len(paths) > 1:
        yield Count(
            len(paths), f"the files named by {sheet.receipt.summary}", sheet.receipt, decisive, _FILES | _about(sheet)
        )


def _about(sheet: Sheet) -> Tokens:
    """What the call asked for, and what all the records of its result have in common."""
    records = [row.tokens for row in sheet.rows[1:_MANY_LINES]] or [set()]
    return stems(sheet.receipt.call.name).union(sheet.rows[0].tokens, set.intersection(*records))


def _in_sheet(mention: Mention, noun: Tokens, near: Tokens, sheet: Sheet, counts_only_result: bool) -> Iterator[Count]:
    receipt = sheet.receipt
    if re.search(r"\bwc -l\b.*\.[ct]sv", receipt.command or ""):
        yield from (Count(int(cell.number) - 1, "the lines below the header", receipt) for cell in sheet.numbers[:5])
    about = stems(receipt.call.name) | stems(receipt.args_text[:200])
    for row, label, size in sheet.lists:
        is_main = row.parent is None and (not label or len(sheet.lists) == 1 or bool(label & _ANYTHING))
        if noun & label or is_main or noun & _ANYTHING:
            names = noun & (label | about if is_main else label)
            yield Count(
                size, f"the items in the result of {receipt.call.name}", receipt, bool(names), label | _about(sheet)
            )
    claimed = abs(mention.value.amounts[0].value)
    for rows in _like_rows(sheet):
        is_table = rows[0].kind.endswith("table")
        is_lines = rows[0].is_free_text and not (receipt.checks and noun & _FILES)
        if is_table or is_lines or rows[0].kind.endswith(("record", "lines")):
            is_asked = counts_only_result and abs(len(rows) - claimed) <= 2 and _is_listing(rows, sheet)
            decisive = bool(noun) and (is_asked or (is_table and not noun.isdisjoint(about)))
            yield Count(
                len(rows),
                f"the rows from {receipt.summary}",
                receipt,
                decisive,
                noun & about | _about(sheet) | _head(mention),
            )
        if len(rows) > 1 or is_table:
            yield from _matching(mention, near, rows, receipt)
            yield from _by_field(mention, noun, rows, receipt)


def _like_rows(sheet: Sheet) -> list[tuple[Row, ...]]:
    """The rows of one kind, by list and over the result, and the lines with equally many words."""
    has_ls_total = bool(re.match(r"total \d+\w?\n", sheet.receipt.text))
    groups: dict[object, list[Row]] = {}
    for row in sheet.rows[1 + has_ls_total :]:
        for scope in (row.parent, sheet):
            groups.setdefault((scope, row.kind), []).append(row)
        if row.is_free_text:
            groups.setdefault(len(row.text.split()), []).append(row)
    return list(dict.fromkeys(map(tuple, groups.values())))


def _is_listing(rows: tuple[Row, ...], sheet: Sheet) -> bool:
    """Nearly the whole result is lines of one shape."""
    return len(rows) > 2 and len(rows) >= len(sheet.rows) - 2 and len({len(row.text.split()) for row in rows}) == 1


def _matching(mention: Mention, near: Tokens, rows: tuple[Row, ...], receipt: Receipt) -> Iterator[Count]:
    """The rows that have, or lack, one or two of the claim's words."""
    what, are_records = f"the matching rows from {receipt.summary}", not rows[0].is_free_text
    marks = [row.below.union(*map(_flags, row.cells)) for row in rows]
    own_words = with_synonyms(near)
    wanted = own_words | mention.ring(SENTENCE)
    picks = sorted(token for token in wanted if any(token in mark for mark in marks))[:12]
    for token in (token for token in picks if token in own_words or are_records):
        number = sum(token in mark for mark in marks)
        could_count_rows = are_records and number < len(rows) and mention.value.amounts[0].value <= len(rows) + 1
        yield Count(number, what, receipt, decisive=could_count_rows and token in mention.label)
        may_count_rest = token not in mention.label and (are_records or len(rows) < _FEW_LINES)
        if may_count_rest or cues.NEGATION.search(mention.clause.words):
            yield Count(len(rows) - number, what, receipt)
    for pair in combinations(picks[:6], 2) if are_records or len(rows) < _MANY_LINES else ():
        yield Count(sum(mark.issuperset(pair) for mark in marks), what, receipt)
        if not any(mark.issuperset(pair) for mark in marks):
            yield Count(sum(not mark.isdisjoint(pair) for mark in marks), what, receipt)


def _by_field(mention: Mention, noun: Tokens, rows: tuple[Row, ...], receipt: Receipt) -> Iterator[Count]:
    """A field's distinct values, and the rows where it is above or below another number of the sentence."""
    what = f"the matching rows from {receipt.summary}"
    others = mention.context.between(*mention.clause.sentence)
    bounds = [value.amounts[0].value for value in others if value.amounts and value is not mention.value][:3]
    fields: dict[str, list[Cell]] = {cell.name: [] for cell in rows[0].cells}
    for cell in (cell for row in rows for cell in row.cells if cell.name in fields):
        fields[cell.name].append(cell)
    for cells in fields.values():
        kinds = Counter(cell.text for cell in cells)
        if len(kinds) <= min(_FEW_KINDS, len(cells) - 2):
            parts = (*kinds.values(), *(len(cells) - number for number in kinds.values()))
            yield from (Count(number, what, receipt, is_guess=True) for number in parts)
        if not noun.isdisjoint(cells[0].label):
            yield Count(len({cell.text for cell in cells}), f"the distinct values from {receipt.summary}", receipt)
        numbers = [cell.number for cell in cells if is_number(cell)]
        if numbers and cells[0].label & _QUANTITIES:
            yield Count(int(sum(numbers)), f"the quantities from {receipt.summary}", receipt)
        for bound in bounds if numbers else ():
            yield Count(sum(number > bound for number in numbers), what, receipt)
            yield Count(sum(number < bound for number in numbers), what, receipt)


def _flags(cell: Cell) -> Tokens:
    """`paid: true` reads as "paid", and `assignee: null` as "unassigned"."""
    if cell.text in ("false", "none", ""):
        return frozenset(f"un{word}" for word in cell.label) | frozenset(f"un{word[:-1]}" for word in cell.label)
    return cell.label if cell.text == "true" else frozenset()


def _in_long_text(mention: Mention, receipt: Receipt) -> Iterator[Count]:
    text = receipt.text
    lines = text.count("\n") + (not text.endswith("\n"))
    yield from (Count(lines - header, f"the lines from {receipt.summary}", receipt) for header in (0, 1))
    if len(text) < _LONGEST_SEARCHED:
        for word in re.findall(r"[\w/.-]{3,}", mention.context.prose.plain[slice(*mention.phrase)])[:8]:
            spellings = {word, word.upper(), f" {word} ", word.upper().removesuffix("S")}
            for spelling in sorted(spellings - {mention.value.text}):
                yield Count(text.count(spelling), f"the lines with {word} from {receipt.summary}", receipt)


def _calls(noun: Tokens, near: Tokens, evidence: Evidence) -> Iterator[Count]:
    for receipts in (evidence.this_turn, evidence.receipts):
        groups: dict[object, list[Receipt]] = {}
        for receipt in receipts:
            groups.setdefault(receipt.verbs[:2] or receipt.call.name, []).append(receipt)
        for group in groups.values():
            yield from _like_calls(group, near, evidence)
        writes = [receipt for receipt in evidence.writes if receipt in receipts]
        if writes and noun & _FILES:
            yield Count(len({path for receipt in writes for path in receipt.edited}), "the files edited", writes[-1])


def _like_calls(calls: list[Receipt], near: Tokens, evidence: Evidence) -> Iterator[Count]:
    first, last = calls[0], calls[-1]
    worked = [receipt for receipt in calls if receipt.result.worked]
    if near.intersection(first.verbs) or (len(calls) > 1 and (not first.command or near & _ATTEMPTS)):
        for number in (len(worked), len(calls), len(calls) - len(worked), len({r.args_text for r in worked})):
            yield Count(number, f"the calls of {first.call.name}", last)
        for token in sorted(near):
            if number := sum(token in evidence.sheet(r).rows[0].below for r in worked[:30] if r.decoded.data):
                yield Count(number, f"the matching results of {first.call.name}", last)
    for key, value in last.args.items():
        if isinstance(value, list) and not last.command:
            passed = (receipt.args.get(key) for receipt in worked)
            yield Count(sum(len(items) for items in passed if isinstance(items, list)), f"the {key} passed", last)


def _tests_written(evidence: Evidence) -> Iterator[Count]:
    """The tests and subtests added by each edit, to each file, and in all."""
    by_file: dict[str, list[int]] = {}
    for write in evidence.writes:
        old = replaced_text(write)
        text = written_text(write)
        if "\n@@" in text:
            text = "\n".join(line for line in text.split("\n") if line.startswith("+"))
        # The written text holds the replaced text too.
        added = [
            len(kind.findall(text)) - 2 * len(kind.findall(old)) for kind in (_TEST_DEFINITION, _SUBTEST_DEFINITION)
        ]
        if any(added):
            for key in (write.edited[0], ""):
                by_file[key] = [a + b for a, b in zip(by_file.get(key, [0, 0]), added, strict=True)]
            for number in (*added, *by_file[write.edited[0]], *by_file[""]):
                yield Count(number, f"the tests written to {write.edited[0]}", write, decisive=number > 0)


def _tests_shown(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    """The tests that a runner listed, or that a file which was read defines."""
    latest = {receipt.verbs: receipt for receipt in evidence.receipts if receipt.checks}
    for receipt in evidence.receipts:
        if receipt.checks and latest[receipt.verbs] is not receipt and "pass" in mention.clause.words:
            continue
        text = receipt.text[:_LONGEST_TEST_OUTPUT]
        if receipt.checks and (outcomes := _TEST_OUTCOME.findall(text)):
            yield from (Count(n, f"the tests run by {receipt.summary}", receipt, True) for n in _tallies(outcomes))
        elif not receipt.changes and (number := len(_TEST_DEFINITION.findall(_LINE_NUMBERS.sub("", text)))):
            yield Count(number, f"the tests in {receipt.summary}", receipt)


def _tests_summarised(evidence: Evidence) -> Iterator[Count]:
    """The total of a runner's latest summary: "11 failed, 2 skipped, 4 passed" is 17 tests."""
    for receipt in {receipt.verbs: receipt for receipt in evidence.receipts if receipt.checks}.values():
        for line in receipt.text[-_LONGEST_TEST_OUTPUT:].splitlines():
            if len(tallies := _TALLY.findall(line)) > 1 and not _TALLY_OF_FILES.search(line):
                yield Count(sum(map(int, tallies)), f"the tests run by {receipt.summary}", receipt)


def _tallies(outcomes: list[tuple[str, ...]]) -> list[int]:
    """All the tests, and those of each depth, verdict and parent test."""
    groups: Counter[object] = Counter()
    failing = set()
    for indent, go_verdict, parent, *other_verdicts in outcomes:
        verdict = go_verdict or "".join(other_verdicts)
        groups.update(("", indent, (verdict,), (indent, verdict), (indent, verdict, parent)))
        if go_verdict == "FAIL":
            failing.add(parent)
    return sorted({*groups.values(), len(failing)})


def is_restricted(mention: Mention) -> bool:
    """Whether the claim counts only part of a list, by a condition that the gate may not follow."""
    return bool(cues.RESTRICTED.search(f"{mention.before[-12:]} {mention.after}"))
