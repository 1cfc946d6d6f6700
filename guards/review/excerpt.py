"""The part of a record that bears on an answer: the recent calls, and the passages that share most with it."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from harness.guards.citations.sources import call_text
from harness.guards.gate.verdict import Location
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.record import Record
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems

CUT = "⟦cut⟧"
_TITLES = {"prompt": "system prompt", "user": "user", "answer": "the agent's earlier answer"}
_PASSAGE = regex(r"(?s).{1,400}\Z|.{150,400}\n|.{150,400}[},] |.{400}")
_SENTENCE = regex(r"\n|(?<=[.;!?]) ")
_NUMBER = regex(r"\w*\d\w*")
_MAX_PASSAGES = 20_000
"""Of the newest entries. Older ones are cut unread."""
_PER_SENTENCE = 12


@dataclass(frozen=True, eq=False)
class _Entry:
    title: str
    text: str
    receipt: Receipt | None = None
    is_call: bool = False


_Passage = tuple[_Entry, int, int]


def inert(text: str) -> str:
    """So that no result can pass for one of our marks."""
    return text.replace("⟦", "[").replace("⟧", "]")


def excerpt(record: Record, answer: str, places: Sequence[Location], room: int, redact: Callable[[str], str]) -> str:
    entries = list(_entries(record))
    newest_first = ((entry, *part.span()) for entry in reversed(entries) for part in _PASSAGE.finditer(entry.text))
    passages = list(islice(newest_first, _MAX_PASSAGES))
    chosen: dict[_Entry, set[tuple[int, int]]] = {}
    room -= len(CUT)
    for entry, start, end in _by_worth(passages, answer, places, room):
        # Each piece may bring a mark for the cut before it.
        cost = end - start + len(CUT) + (0 if entry in chosen else len(entry.title) + 2 * len(CUT) + 5)
        if cost <= room and (start, end) not in chosen.get(entry, ()):
            chosen.setdefault(entry, set()).add((start, end))
            room -= cost
    lines = [_shown(entry, sorted(chosen[entry]), redact) if entry in chosen else CUT for entry in entries]
    return "\n".join(line for line, before in zip(lines, ["", *lines], strict=False) if (line, before) != (CUT, CUT))


def _entries(record: Record) -> Iterator[_Entry]:
    receipts = iter(record.receipts)
    for event in record.events():
        if event["type"] in _TITLES:
            yield _Entry(_TITLES[event["type"]], event["text"] or " ")
            continue
        receipt = next(receipts)
        code = receipt.result.exit_code
        notes = ", an error" * receipt.result.is_error + (f", exit code {code}" if code is not None else "")
        yield _Entry(f"call {receipt.index + 1}{notes}", call_text(receipt), receipt, is_call=True)
        title = "an agent's own words" if receipt.is_note else "result"
        yield _Entry(f"{title} of call {receipt.index + 1}", receipt.text or " ", receipt)


def _by_worth(passages: list[_Passage], answer: str, places: Sequence[Location], room: int) -> Iterator[_Passage]:
    """A passage may come more than once."""
    if sum(end - start for _, start, end in passages) > room // 2:
        yield from islice((each for each in passages if each[0].title == "user"), 4)
        for place in places[:20]:
            own = (each for each in passages if each[0].receipt is place.receipt and not each[0].is_call)
            yield from (each for each in own if each[1] <= place.start < each[2])
        results = [each for each in passages if each[0].receipt and not each[0].is_call]
        # How a call went stands at either end of its result, and a check's verdict at the end.
        edges = (each for each in results if not each[1] or each[2] == len(each[0].text))
        verdicts = (each for each in results if each[2] > len(each[0].text) - 200 and _is_decisive(each[0].receipt))
        calls = (each for each in passages if each[0].is_call and not each[1])
        matches = _matches(passages, answer)
        yield from filter(None, chain.from_iterable(zip_longest(matches, edges, matches, calls, matches, verdicts)))
    yield from passages


def _is_decisive(call: Receipt | None) -> bool:
    return bool(call and (call.checks or call.result.failed))


def _matches(passages: list[_Passage], answer: str) -> Iterator[_Passage]:
    """The best passage for each sentence, then the second best. A rare word counts most, and the newest wins a tie."""
    wanted = _terms(answer)
    holders = defaultdict(list)
    for number, (entry, start, end) in enumerate(passages):
        if entry.title != _TITLES["answer"]:
            for term in wanted & _terms(entry.text[start:end]):
                holders[term].append(number)
    rankings = []
    for sentence in dict.fromkeys(_SENTENCE.split(answer)):
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(_terms(sentence) & holders.keys()):
            weight = math.log(1 + len(passages) / len(holders[term]))
            for number in holders[term][:500]:
                scores[number] += weight
        rankings.append(heapq.nlargest(_PER_SENTENCE, sorted(scores), key=scores.__getitem__))
    for number in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))):
        if number is not None:
            # A record may begin in the passage before, or end in the next.
            near = passages[max(0, number - 1) : number + 2]
            yield passages[number]
            yield from (each for each in near if each[0] is passages[number][0])


def _terms(text: str) -> frozenset[str]:
    return stems(text).union(_NUMBER.findall(text))


def _shown(entry: _Entry, spans: list[tuple[int, int]], redact: Callable[[str], str]) -> str:
    # A secret that is cut in two would no longer be recognised.
    text, parts, done = inert(redact(entry.text)), [], 0
    for start, end in spans:
        parts += [CUT * (start > done), text[start:end]]
        done = end
    return f"⟦{entry.title}⟧\n{''.join(parts)}{CUT * (done < len(text))}"
