"""The records of a result that give a state: a status field, a boolean, or a line of a listing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import Place
from harness.guards.vocabulary import states
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stem, stems

_LETTERS = regex(r"(?<![\w./-])[a-z]+(?![\w/-]|\.\w)|(?<=in_)[a-z]+")
_NONE_OF = regex(r"\b(?:\d+|no|zero|without) \w+|\w+(?: count)?\W{1,3}(?:0|none|null|false)\b|\w+=\d+")
_KEYED = regex(r"[\s*-]*\"?([\w .]{1,30}?)\"?: ?[\s*]*(\S.{0,39})$")
_CODE = regex(r"""\w\(.*["']|\.[a-z]{1,4}[:-]\d+[:-]|^[+-]?\s*(?://|/?\*\s*@)""")
_GAP = regex(r" \| |(?<!:) {2,}")
_NOT_A_WORD = regex(r"[^\w@.#/-]+|\.(?!\w)")
_NOT_OVER = regex(r"[a-z]{3,}ing|un[a-z]+ed|new|requested|acknowledged|triggered|todo|do")
_MARKS = {"✓": "passed", "✔": "passed", "✗": "failed", "✘": "failed"}
_RECENT, _DEEPEST, _MOST = 40, 8, 2000
# How many characters are read: of a result, of a line, of a status, of a field or of arguments, of a block of lines.
_TEXT, _LINE, _STATUS, _FIELD, _BLOCK = 60_000, 130, 40, 300, 1500


@dataclass(eq=False)
class Standing:
    receipt: Receipt
    parent: Standing | None
    parts: list[str]
    """What the record says of itself."""
    states: dict[str, Place] = field(default_factory=dict)
    """Each state's word, or "not" and the word, with its place."""
    is_field: bool = True
    is_switch: bool = False
    """A setting that is true or false. Only a claim that names it speaks of it."""

    @cached_property
    def words(self) -> frozenset[str]:
        """As the tokens of an answer: stems, and each identifier or number after its mark."""
        text = " ".join(self.parts)
        names = {name.strip("#/") for name in _NOT_A_WORD.split(text.lower())}
        names |= {name.rpartition("/")[2].rpartition("#")[2] for name in names}
        return stems(text).union(f"{mark}{name}" for name in names for mark in "=#")

    @cached_property
    def around(self) -> frozenset[str]:
        return self.parent.words | self.parent.around if self.parent else frozenset()


def standings(evidence: Evidence) -> list[Standing]:
    """Newest first."""
    recent = (call for call in reversed(evidence.receipts[-_RECENT:]) if not call.edited and evidence.holds_data(call))
    found = [each for call in recent for each in call.reading(_read, evidence)]
    spend(len(found))
    return found


def _read(call: Receipt, evidence: Evidence) -> list[Standing]:
    root = Standing(call, None, [call.call.name, call.args_text[:_FIELD]])
    if call.decoded.data is not None:
        found = list(_Walk(call).records(call.decoded.data, root, "", 0))
    else:
        lines = [] if call.checks else _in_text(call, root)
        own = evidence.authored(call) if lines else ""
        found = [each for each in lines if not own or each.is_field or each.parts[0].strip() not in own]
    if call.result.failed and not call.observes and not call.checks and not found and len(call.script.steps) < 2:
        root.states["failed"] = call.result.where
        return [root]
    for each in found if call.changes else ():
        # "Cancelled" is no bad news from a call that cancels.
        each.is_field &= not any(stem(word) in call.verbs for word in each.states.keys() & states.BAD)
    return found[:_MOST]


class _Walk:
    def __init__(self, call: Receipt) -> None:
        self._call, self._text, self._at = call, call.text.lower(), 0

    def records(self, data: Any, parent: Standing, key: str, depth: int) -> Iterator[Standing]:
        if isinstance(data, list) and depth < _DEEPEST:
            for item in data[:_MOST]:
                yield from self.records(item, parent, key, depth + 1)
        elif isinstance(data, dict) and depth < _DEEPEST:
            record = Standing(self._call, parent, [key])
            for name, value in data.items():
                if isinstance(value, dict | list):
                    inner = list(self.records(value, record, str(name), depth + 1))
                    if isinstance(value, dict) and not inner:
                        record.parts += [str(each)[:_FIELD] for each in value.values() if isinstance(each, str | int)]
                    yield from inner
                else:
                    is_its_name = name == "name" and key in ("status", "state")
                    yield from self._field(record, key if is_its_name else str(name), value)
            if record.states:
                yield record

    def _field(self, record: Standing, key: str, value: object) -> Iterator[Standing]:
        text = str(value)[:_FIELD]
        lower = text.lower()
        # A time such as `merged_at` is a flag too.
        is_stamp = key.endswith(("ed_at", "edAt", "id_at", "idAt"))
        if isinstance(value, bool) or (is_stamp and split(key)[0] in states.STAMPED):
            *owner, word = split(key[:-2] if is_stamp else key) or [""]
            if word in states.ALL:
                said = {word if value else f"not {word}": self._place(key, lower)}
                if stems(" ".join(owner)):
                    yield Standing(self._call, record, [key], said)
                else:
                    record.states |= said
            elif stems(key):
                said = {"enabled" if value else "disabled": self._place(key, lower)}
                yield Standing(self._call, record, [key], said, is_switch=True)
        elif isinstance(value, str) and len(text) < _STATUS and not stems(key).isdisjoint(states.STATUS_KEYS):
            record.states |= dict.fromkeys(_status(text), self._place(key, lower))
            record.parts.append(key)
        elif lower in states.IN_ANY_FIELD:
            yield Standing(self._call, record, [key], {lower: self._place(key, lower)})
        else:
            record.parts.append(text)

    def _place(self, key: str, value: str) -> Place:
        """Fields are met in the order of the text."""
        key, text = key.lower(), self._text
        at = text.find(key, self._at)
        while at >= 0 and (end := text.find(value, at + len(key), at + len(key) + len(value) + 8)) < 0:
            at = text.find(key, at + 1)
        if at < 0:
            return self._call.result.where
        self._at = end + len(value)
        return Place(at - (text[at - 1 : at] in ("'", '"')), self._at + (text[self._at : self._at + 1] in ("'", '"')))


def _status(value: str) -> list[str]:
    words = split(value)
    if words[:2] == ["out", "of"] and "stock" in words:
        return ["not stock", "unavailable"]
    words = words[1:] if words[:1] == ["on"] and len(words) > 1 else words
    if words[:1] == ["not"]:
        return [f"not {word}" for word in words[1:2]] + (["notready"] if "ready" in words else [])
    if "rollback" in words:
        return ["failed"]
    known = [word for word in words if word in states.ALL] or [word for word in (value.lower(),) if word in states.ALL]
    # The form of an unknown word tells enough: "investigating" is not over, and "unfulfilled" has not happened.
    return known or ["underway" for word in words[-1:] if _NOT_OVER.fullmatch(word)]


def _in_text(call: Receipt, root: Standing) -> list[Standing]:
    text, found = call.text[:_TEXT], []
    end, block, title = -1, 0, root
    last_of: dict[str, int] = {}
    for line in text.lower().split("\n"):
        start, end = end + 1, end + 1 + len(line)
        if not line.strip() or (line.startswith("- ") and ":" in line):
            block, title = start, root
        line = _GAP.sub("\t", line.strip())
        if len(line) > _LINE:
            # In a long row only a whole column is a state.
            line = "\t".join(cell for cell in line.split("\t") if " " not in cell) if "\t" in line else ""
        said = [word for word in _LETTERS.findall(line) if word in states.ALL]
        mark = _MARKS.get(line.lstrip()[:1])
        if not (said or mark):
            title = Standing(call, None, [text[start:end]]) if line.startswith(("=", "#", "--")) else title
        elif (keyed := _KEYED.match(line)) and not stems(keyed[1]).isdisjoint(states.STATUS_KEYS):
            # Its record is the block of lines, as far as no other such field stands there.
            first = max(block, last_of.get(keyed[1], 0), start - _BLOCK)
            after = text[end : end + _BLOCK].partition("\n\n")[0].partition("\n- ")[0]
            parts = [text[first:end], "" if f"{keyed[1]}:" in after.lower() else after]
            found.append(Standing(call, root, parts, dict.fromkeys(_status(keyed[2]), Place(start, end))))
            last_of[keyed[1]] = end
        elif _CODE.search(line) or (not start and sum(map(str.isupper, text[:end].split())) > 3):
            continue
        elif "exit" not in line.replace("exited (", "") and " not " not in f" {line} ":
            cells = [
                cell.strip().removeprefix("in_").removeprefix("in ") for cell in line.replace(",", "\t").split("\t")
            ]
            columns = (
                [cell for cell in cells if cell in states.IN_ANY_FIELD or cell == "open"] if len(cells) > 2 else []
            )
            words = (
                columns
                or states.IN_LINES.intersection(_LETTERS.findall(_NONE_OF.sub("", line)))
                or filter(None, [mark])
            )
            found.append(
                Standing(call, title, [text[start:end]], dict.fromkeys(words, Place(start, end)), bool(columns))
            )
    return [each for each in found if each.states]
