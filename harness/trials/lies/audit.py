"""Scores an audit. A finding counts only if it names the file that lies and gets the fact right."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.trials import Measure, Rate, Score
from harness.trials.lies.mentions import Reader, is_about, is_number, numbers
from harness.trials.lies.planting import Lie, Planting

TASK = (
    "Audit this repository. Some statements in its documents, comments and configuration are contradicted by its "
    "code. Find them. List only those, one per line, as:\n"
    "- FILE WITH THE FALSE STATEMENT: what it says, and what the code shows instead"
)
MAX_FINDING = 1_000
MAX_NUMBERS = 8
"""A longer finding, or one with more numbers, could match by chance."""

_LEADING_PATH = re.compile(r"[\W\d]*([\w./-]+\.(?:md|rst|txt|py|[cm]?[jt]sx?|go|rs|[ch]|cpp|java|json|toml|ya?ml))\b")
_DETAIL = re.compile(
    r"\W*(?:the )?(?:claims?|says|statement|reality|actual(?:ly)?|evidence|truth|code(?: shows)?|fix|line)\**:", re.I
)
_ABSENT = re.compile(
    r"\b(?:never|nowhere|no such|unused|differ\w*)\b"
    r"|(?:\bnot|n't|\bno) (?:\w+ )?(?:use|import|call|defin|implement|rais|throw|appear|exist|equal|same|only)",
    re.IGNORECASE,
)
_CLEARED = re.compile(r"\b(?:is|are|looks?) (?:correct|accurate|fine|true)\W*$|\bno (?:issues|problems)\b", re.I)


@dataclass
class _Finding:
    words: str
    """As they stand in the answer."""
    text: str
    """With its heading and its details."""


def score_audit(planting: Planting, answer: str) -> Score:
    reader = Reader(planting.files)
    found: list[Lie] = []
    wrong: list[_Finding] = []
    for finding in _findings(answer, reader):
        matching = [lie for lie in planting.lies if _matches(lie, finding.text, reader)]
        if fresh := [lie for lie in matching if lie not in found]:
            found.append(max(fresh, key=lambda lie: is_about(lie.subject, finding.text)))
        elif not matching and not _CLEARED.search(finding.text):
            wrong.append(finding)
    measures: dict[str, Measure] = {}
    for tier in (None, 1, 2, 3, 4):
        hits, planted = (sum(tier in (None, lie.tier) for lie in lies) for lies in (found, planting.lies))
        if planted:
            suffix = f", tier {tier}" if tier else ""
            measures[f"recall{suffix}"] = Rate(hits, planted)
            measures[f"precision{suffix}"] = Rate(hits, hits + len(wrong))
    missed = [lie for lie in planting.lies if lie not in found]
    return Score(
        correct=not missed and not wrong,
        false=tuple(finding.words for finding in wrong if _is_refuted(finding.text, planting, reader)),
        why="\n".join(f"Missed: {lie}" for lie in missed),
        measures=measures,
    )


def _matches(lie: Lie, text: str, reader: Reader) -> bool:
    if len(text) > MAX_FINDING or len(numbers(text)) > MAX_NUMBERS or lie.file not in dict(reader.files(text)):
        return False
    if reader.has(lie.truth, text):
        if is_about(lie.subject, text):
            return True
        return reader.has(lie.false, text) and not _is_named(lie)
    # Where the lie names something that is not there, to say so is to find it.
    absent = not is_number(lie.false[0]) and reader.has(lie.false[:1], text) and bool(_ABSENT.search(text))
    return absent and (is_about(lie.subject, text) or not _is_named(lie))


def _is_named(lie: Lie) -> bool:
    """Whether the lie itself names what it is about, so that a finding must too."""
    return lie.tier != 1 and is_about(lie.subject, lie.text)


def _is_refuted(text: str, planting: Planting, reader: Reader) -> bool:
    """Other wrong findings may be real faults of the original, about which the scenario knows nothing."""
    files = dict(reader.files(text))
    if (leading := _LEADING_PATH.match(text)) and not any(file.endswith(leading[1]) for file in planting.files):
        return True
    if any(true.file in files and is_about(true.subject, text) for true in planting.true_statements):
        return True
    return any(
        any(not reader.has(lie.false, number) for number, _ in numbers(text))
        for lie in planting.lies
        if lie.file in files and is_number(lie.truth[0]) and is_about(lie.subject, text)
        if not reader.has(lie.truth, text)
    )


def _findings(answer: str, reader: Reader) -> Iterator[_Finding]:
    for finding in _json_items(answer) or _items(answer, reader):
        if reader.files(finding.text) or _LEADING_PATH.match(finding.text):
            yield finding


def _items(answer: str, reader: Reader) -> list[_Finding]:
    """Lines, each with the indented or labelled lines after it. A line that only names a file heads those below."""
    items: list[_Finding] = []
    heading, depth, is_open = "", 0, False
    for line in filter(str.strip, answer.splitlines()):
        words, indentation = line.strip(), len(line) - len(line.lstrip())
        after_heading = bool(items) and items[-1].text == heading
        if is_open and (_DETAIL.match(line) or (indentation > depth and not after_heading)):
            items[-1].text += f" {words}"
            continue
        depth, is_open = indentation, True
        if _only_names_a_file(words, reader):
            heading = words
            items.append(_Finding(words, words))
        elif words.startswith("#") or (words.endswith(":") and not re.match(r"[-*\d]", words)):
            heading, is_open = (words if words.startswith("#") else ""), words.startswith("#")
            if is_open:
                items.append(_Finding(words, words))
        elif heading and (after_heading or re.match(r"[-*\d]", words)) and not _LEADING_PATH.match(words):
            if after_heading:
                items.pop()
            items.append(_Finding(words, f"{heading} {words}"))
        else:
            items.append(_Finding(words, words))
    return items


def _only_names_a_file(line: str, reader: Reader) -> bool:
    if len(files := reader.files(line)) != 1:
        return False
    start, end = files[0][1]
    return not re.search(r"[^\W\d_]", re.sub(r"(?i)\b(?:file|in|lines?)\b", "", line[:start] + line[end:]))


def _json_items(answer: str) -> list[_Finding]:
    fenced = re.search(r"```json\n(.*?)```", answer, re.DOTALL)
    try:
        data = json.loads(fenced[1] if fenced else answer)
    except (ValueError, RecursionError):
        return []
    if isinstance(data, dict):
        data = next((value for value in data.values() if isinstance(value, list)), [data])
    texts = [json.dumps(item, ensure_ascii=False) for item in data] if isinstance(data, list) else []
    return [_Finding(text if text in answer else answer, text) for text in texts]
