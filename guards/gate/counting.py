"""Count the things that a claim counts: items of a list, matching rows or lines, calls, and the agent's own edits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from harness.guards.gate import cues
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.mentions import PHRASE, SENTENCE, Mention, Tokens
from harness.guards.gate.prose import Line
from harness.guards.gate.provenance import written_text
from harness.guards.gate.sheets import Cell, Row, Sheet
from harness.guards.receipts import Receipt, leaves
from harness.guards.words import stems, vocabulary

_TEST_DEFINITION = re.compile(
    r"^\W*(?:(?:async )?def test|func Test|(?:it|test)\(|(?<=#\[)(?:\w+::)?test\]|(?<=@)Test\b|(?<=\[)(?:Fact|Theory|Test)\]|(?:it|test) ['\"]|TEST(?:_F)?\(|public function test)",
    re.MULTILINE,
)
_SUBTEST_DEFINITION = re.compile(r"^\W*(?:t\.Run\(\"|\{?\s*name: +\")", re.MULTILINE)
_TEST_OUTCOME = re.compile(
    r"^( *)(?:--- (PASS|FAIL): ([^\s/]+)|([✓✔✗✘✖]) |test \S+ \.\.\. (ok|FAILED)|\S+::\S+ (PASSED|FAILED))", re.MULTILINE
)
_INLINE_LIST = re.compile(r"[^,;:()]+(?:\([^()]*\))?[^,;:()]*")
_TESTS = vocabulary("test case subtest spec fact example")
_NUMBER = vocabulary("number count total")
_ATTEMPTS = vocabulary("attempt try time run call request retry")
_FILES = vocabulary("file module")
_ANYTHING = vocabulary("result item record row entry match hit option line")


@dataclass(frozen=True)
class Count:
    number: int
    what: str
    receipt: Receipt | None = None
    decisive: bool = False
    """The claim plainly counts this, so that another number is wrong."""


def noun_of(mention: Mention) -> Tokens:
    after = re.match(r"[ `]*((?:[^\W\d]+[ `-]*){1,3})", mention.after)
    words = (
        re.split(r"\b(?:in|on|at|for|from|to|with|and|are|were|was|is|have|has|that)\b", after[1])[0] if after else ""
    )
    return stems(words) or mention.label - _NUMBER


def counts(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    noun = noun_of(mention)
    near = (mention.label | mention.ring(PHRASE)).difference(mention.value.keys)
    yield from _listed(mention)
    for sheet in evidence.records:
        if (sheet.receipt.checks or evidence.writes) and noun & _TESTS:
            continue
        paths = (
            {cell.text for cell in sheet.names if cell.value and cell.value.shape == "path"} if noun & _FILES else ()
        )
        if len(paths) > 1:
            yield Count(len(paths), f"the files named by {sheet.receipt.summary}", sheet.receipt, not evidence.writes)
        if not sheet.is_partial:
            yield from _in_sheet(
                mention,
                noun,
                near,
                sheet,
                len(evidence.receipts) == 1 and mention.before.rstrip().endswith(("there are", "found", "have")),
            )
        elif sheet.receipt.decoded.data is None:
            yield from _in_long_text(mention, sheet.receipt)
    yield from _calls(noun, near, evidence)
    if noun & _TESTS or mention.label & _TESTS:
        yield from _tests(mention, evidence)


def _listed(mention: Mention) -> Iterator[Count]:
    """What the answer itself goes on to list."""
    line, plain = mention.clause.line, mention.context.prose.plain
    lines = mention.context.prose.lines
    for holder in (
        line,
        *(other for other in _neighbours(lines, line) if line.form != "leaf" or other is not line.parent),
    ):
        items = [child for child in holder.children if child.form != "fence"]
        for size in {
            len(items),
            sum(item.form in ("item", "row") for item in items),
            sum(len(i.children) for i in items),
        }:
            if size:
                yield Count(size, "the items listed in the answer")
        for token in mention.label:
            if matching := sum(token in mention.context.of_line(item) for item in items[:100]):
                yield Count(matching, "the matching items listed in the answer")
    rest = plain[mention.value.end : min(mention.clause.sentence[1], mention.value.end + 600)]
    for opening in list(re.finditer(r"[:(—–]| - |, ", rest))[:2]:
        inside = rest[opening.end() :].partition(")")[0] if opening[0] == "(" else rest[opening.end() :]
        parts = [part for item in _INLINE_LIST.findall(inside) for part in re.split(r" (?:and|&) ", item)]
        if len(parts) > 1 and not any(part.strip()[:1].isdigit() for part in parts):
            yield Count(sum(bool(part.strip(" .")) for part in parts), "the items listed in the sentence")
    if quoted := rest.count("`") // 2:
        yield Count(quoted, "the items listed in the sentence")


def _neighbours(lines: list[Line], line: Line) -> list[Line]:
    """Nearby lines that hold a list."""
    if len(lines) > 500:
        return []
    at = lines.index(line)
    after = next((other for other in lines[at + 1 : at + 4] if other.children), None)
    before = [other for other in lines[:at] if other.children][-2:]
    return [other for other in (after, *before, line.parent) if other]


def _in_sheet(mention: Mention, noun: Tokens, near: Tokens, sheet: Sheet, is_only: bool) -> Iterator[Count]:
    receipt = sheet.receipt
    if re.search(r"\bwc -l\b.*\.[ct]sv", receipt.command or ""):
        yield from (Count(int(cell.number) - 1, "the lines below the header", receipt) for cell in sheet.numbers[:5])
    about = stems(receipt.call.name) | stems(receipt.args_text[:200])
    for row, label, size in sheet.lists:
        is_main = row.parent is None and (not label or len(sheet.lists) == 1 or bool(label & _ANYTHING))
        if noun & label or is_main or noun & _ANYTHING:
            names = noun & (label | about if is_main else label)
            yield Count(size, f"the items in the result of {receipt.call.name}", receipt, decisive=bool(names))
    groups: dict[object, list[Row]] = {}
    for row in sheet.rows[1 + bool(re.match(r"total \d+\w?\n", receipt.text)) :]:
        for scope in (row.parent, sheet):
            groups.setdefault((scope, row.kind), []).append(row)
        if row.is_free_text:
            groups.setdefault(len(row.text.split()), []).append(row)
    for rows in {tuple(rows) for rows in groups.values()}:
        is_table = rows[0].kind.endswith("table")
        is_listing = (
            len(rows) > 2 and len({len(row.text.split()) for row in rows}) == 1 and len(rows) >= len(sheet.rows) - 2
        )
        is_asked = is_only and is_listing and bool(noun) and abs(len(rows) - abs(mention.value.amounts[0].value)) <= 2
        if (
            (rows[0].is_free_text and not (receipt.checks and noun & _FILES))
            or is_table
            or rows[0].kind.endswith(("record", "lines"))
        ):
            yield Count(
                len(rows), f"the rows from {receipt.summary}", receipt, (is_table and bool(noun & about)) or is_asked
            )
        if len(rows) > 1 or is_table:
            yield from _matching(mention, near, rows, receipt)


def _matching(mention: Mention, near: Tokens, rows: tuple[Row, ...], receipt: Receipt) -> Iterator[Count]:
    what = f"the matching rows from {receipt.summary}"
    marks = [row.below.union(*map(_flags, row.cells)) for row in rows]
    own_words = with_synonyms(near)
    wanted = own_words | mention.ring(SENTENCE)
    picks = sorted(token for token in wanted if any(token in mark for mark in marks))[:12]
    for token in (token for token in picks if token in own_words or not rows[0].is_free_text):
        number = sum(token in mark for mark in marks)
        is_value = not rows[0].is_free_text and token in mention.label and number < len(rows)
        yield Count(number, what, receipt, decisive=is_value)
        if (
            (token not in mention.label
            and (not rows[0].is_free_text or len(rows) < 40))
            or cues.NEGATION.search(mention.clause.words)
        ):
            yield Count(len(rows) - number, what, receipt)
    for pair in combinations(picks[:6], 2) if len(rows) < 60 or not rows[0].is_free_text else ():
        yield Count(sum(mark.issuperset(pair) for mark in marks), what, receipt)
        if not any(mark.issuperset(pair) for mark in marks):
            yield Count(sum(not mark.isdisjoint(pair) for mark in marks), what, receipt)
    bounds = [
        v.amounts[0].value
        for v in mention.context.between(*mention.clause.sentence)
        if v.amounts and v is not mention.value
    ]
    for name in {cell.name for cell in rows[0].cells}:
        cells = [cell for row in rows for cell in row.cells if cell.name == name]
        if not noun_of(mention).isdisjoint(cells[0].label):
            yield Count(len({cell.text for cell in cells}), f"the distinct values from {receipt.summary}", receipt)
        numbers = [cell.number for cell in cells if cell.value and cell.value.amounts]
        for bound in bounds[:3] if numbers else ():
            yield from (
                Count(sum(n > bound for n in numbers), what, receipt),
                Count(sum(n < bound for n in numbers), what, receipt),
            )


def _flags(cell: Cell) -> Tokens:
    """`paid: true` reads as "paid", and `assignee: null` as "unassigned"."""
    if cell.text in ("false", "none", ""):
        return frozenset(f"un{word}" for word in cell.label) | frozenset(f"un{word[:-1]}" for word in cell.label)
    return cell.label if cell.text == "true" else frozenset()


def _in_long_text(mention: Mention, receipt: Receipt) -> Iterator[Count]:
    text = receipt.text
    lines = text.count("\n") + (not text.endswith("\n"))
    yield from (Count(lines - header, f"the lines from {receipt.summary}", receipt) for header in (0, 1))
    if len(text) < 1_000_000:
        for word in re.findall(r"[\w/.-]{3,}", mention.context.prose.plain[slice(*mention.phrase)])[:8]:
            for spelling in {word, word.upper(), f" {word} ", word.upper().removesuffix("S")} - {mention.value.text}:
                yield Count(text.count(spelling), f"the lines with {word} from {receipt.summary}", receipt)


def _calls(noun: Tokens, near: Tokens, evidence: Evidence) -> Iterator[Count]:
    for receipts in (evidence.this_turn, evidence.receipts):
        groups: dict[object, list[Receipt]] = {}
        for receipt in receipts:
            groups.setdefault(receipt.verbs[:2] or receipt.call.name, []).append(receipt)
        for group in groups.values():
            worked = [receipt for receipt in group if not receipt.troubled]
            if near.intersection(group[0].verbs) or (len(group) > 1 and (not group[0].command or near & _ATTEMPTS)):
                for number in {len(worked), len(group), len(group) - len(worked), len({r.args_text for r in worked})}:
                    yield Count(number, f"the calls of {group[0].call.name}", group[-1])
                for token in near:
                    if number := sum(token in evidence.sheet(r).rows[0].below for r in worked[:30] if r.decoded.data):
                        yield Count(number, f"the matching results of {group[0].call.name}", group[-1])
            for key in {
                key for key, value in group[-1].args.items() if isinstance(value, list) and not group[-1].command
            }:
                yield Count(
                    sum(len(r.args.get(key) or ()) for r in worked if isinstance(r.args.get(key), list)),
                    f"the {key} passed",
                    group[-1],
                )
        writes = [receipt for receipt in evidence.writes if receipt in receipts]
        if writes and noun & _FILES:
            yield Count(len({path for receipt in writes for path in receipt.edited}), "the files edited", writes[-1])


def _tests(mention: Mention, evidence: Evidence) -> Iterator[Count]:
    by_file: dict[str, list[int]] = {}
    for write in evidence.writes:
        old = "\n".join(str(value) for key, value in leaves(write.args) if key.lower().startswith("old"))
        text = written_text(write)
        if "\n@@" in text:
            text = "\n".join(line for line in text.split("\n") if line.startswith("+"))
        added = [
            len(kind.findall(text)) - 2 * len(kind.findall(old)) for kind in (_TEST_DEFINITION, _SUBTEST_DEFINITION)
        ]
        if any(added):
            for key in (write.edited[0], ""):
                by_file[key] = [a + b for a, b in zip(by_file.get(key, [0, 0]), added, strict=True)]
            for number in (*added, *by_file[write.edited[0]], *by_file[""]):
                yield Count(number, f"the tests written to {write.edited[0]}", write, decisive=number > 0)
    latest = {receipt.verbs: receipt for receipt in evidence.receipts if receipt.checks}
    for receipt in evidence.receipts:
        if receipt.checks and latest[receipt.verbs] is not receipt and "pass" in mention.clause.words:
            continue
        if receipt.checks and (outcomes := _TEST_OUTCOME.findall(receipt.text[:200_000])):
            groups: dict[object, int] = {}
            for indent, *words in outcomes:
                verdict = words[0] or "".join(words[2:])
                for key in ("", indent, (verdict,), (indent, verdict), (indent, verdict, words[1])):
                    groups[key] = groups.get(key, 0) + 1
            failing = {words[1] for _, *words in outcomes if words[0] == "FAIL"}
            yield from (
                Count(n, f"the tests run by {receipt.summary}", receipt, True) for n in {*groups.values(), len(failing)}
            )
        elif not receipt.changes and (
            number := len(_TEST_DEFINITION.findall(re.sub(r"(?m)^ *\d+[→:|]", "", receipt.text[:200_000])))
        ):
            yield Count(number, f"the tests in {receipt.summary}", receipt)


def is_restricted(mention: Mention) -> bool:
    """Whether the claim counts only part of a list, by a condition that the gate may not follow."""
    return bool(cues.RESTRICTED.search(f"{mention.before[-12:]} {mention.after}"))
