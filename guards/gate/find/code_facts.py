"""What code, configuration and commands show, and what documents say, across the whole record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from harness.guards.gate.budget import spend
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.passages import (
    MOST_LINES,
    Line,
    Passage,
    is_document,
    line_at,
    lines_holding,
    passages_of,
    shows_files,
)
from harness.guards.gate.find.settings import Setting, settings_of
from harness.guards.gate.find.topics import Statement, naming_words
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.technologies import USE, Technology
from harness.guards.vocabulary.words import stems

_DISTINCTIVE = 100
"""A smaller number turns up in any program by chance."""
_NEAR = 200
_SEARCHES_A_PATTERN = 5
_STEPS_A_LINE = 20
_MOST_RIVALS = 50
_WORD = regex(r"\w+")
_PRODUCT = regex(r"\* ?\d")


class CodeFacts:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._naming: dict[Technology, list[Line]] = {}
        self.has_files = any(shows_files(r) and passages_of(r) for r in reversed(evidence.receipts))

    @cached_property
    def files(self) -> list[Passage]:
        return list(_files_in(reversed(self._evidence.receipts)))

    def saying(self, statement: Statement, spellings: list[str]) -> list[Line]:
        """The lines of documents and comments that give this value."""
        files = _files_in(self._evidence.may_hold(spellings))
        holding = (passage for passage in files if any(spelling in passage.text for spelling in spellings))
        lines = [line for passage in holding for line in lines_holding(passage, passage.said, spellings)]
        spend(_STEPS_A_LINE * len(lines))
        return [line for line in lines if not statement.target or self._is_on_topic(line, statement)]

    def _is_on_topic(self, said: Line, statement: Statement) -> bool:
        """A comment need not repeat the name of the setting that it stands on."""
        if statement.words & stems(said.text):
            return True
        return not said.passage.is_document and any(
            setting.passage is said.passage and 0 <= setting.number - said.number <= 1 and statement.names(setting)
            for setting in self.settings(statement)
        )

    def telling(self, names: list[str]) -> list[Line]:
        """The lines of documents and comments that hold all these names."""
        holding = (passage for passage in _files_in(self._evidence.may_hold(names[:1])) if names[0] in passage.text)
        lines = (line for passage in holding for line in lines_holding(passage, passage.said, names[:1]))
        return [line for line in lines if all(name in line.text for name in names)]

    def code_holding(self, name: str) -> list[Line]:
        """Empty once the agent has written anything with this name: it may have moved or changed the thing."""
        self._evidence.spend_on_search()
        if any(name in text for text in self._written_code):
            return []
        passages = (passage for passage in self._firsthand if passage.path and name in passage.text)
        return [line for passage in passages for line in lines_holding(passage, passage.shown, [name])]

    def use_name(self, name: str) -> bool:
        return any(name in _WORD.findall(line.text) for line in self.code_holding(name))

    def have_seen(self, name: str) -> bool:
        """Anywhere but in a document."""
        self._evidence.spend_on_search()
        texts = (text for passage in self._observed for text in (passage.path, passage.shown))
        return any(name in text for text in (*texts, *self._written_code))

    def naming(self, technology: Technology) -> list[Line]:
        if technology not in self._naming:
            found = ((passage, technology.name.search(passage.said)) for passage in _files_in(self._evidence.recent))
            self._naming[technology] = [line_at(each, each.said, name.start()) for each, name in found if name]
        return self._naming[technology]

    def settings(self, statement: Statement) -> list[Setting]:
        """Those whose name shares a word with the statement."""
        return [setting for word in sorted(statement.words) for setting in self._by_word.get(word, [])[:_MOST_RIVALS]]

    @cached_property
    def has_products(self) -> bool:
        return any(_PRODUCT.search(passage.text) for passage in self.files if not passage.is_document)

    def is_current(self, passage: Passage, text: str) -> bool:
        """The agent has not rewritten this part of the file since."""
        later = (write for write in self._evidence.writes if write.index > passage.receipt.index)
        edits = (write for write in later if file_name(passage.path) in map(file_name, write.edited))
        return not any(text in edit.args_text or "content" in edit.args for edit in edits)

    def is_independent(self, setting: Setting) -> bool:
        return setting.line not in self._evidence.authored(setting.passage.receipt)

    def confirm(self, statement: Statement) -> bool:
        """Something other than a document shows the value."""
        if any(map(statement.agrees, self.settings(statement))):
            return True
        spelling = f"{statement.target.amount.value:.12g}" if statement.target else statement.text.strip("./~")
        self._evidence.spend_on_search()
        for passage in self._observed:
            was_opened = "/" in spelling and spelling in passage.path and not passage.receipt.result.is_error
            lines = () if passage.is_sample else lines_holding(passage, passage.shown, [spelling])
            if was_opened or any(_bears_out(line, statement) for line in lines):
                return True
        return any(spelling in text and statement.words & stems(text) for text in self._written_code)

    def show_any_sign(self, technology: Technology) -> bool:
        self._evidence.spend_on_search(_SEARCHES_A_PATTERN)
        return any(map(technology.sign.search, (*(passage.shown for passage in self._observed), *self._written_code)))

    def uses_of(self, technology: Technology) -> Iterator[Line]:
        for passage in self._firsthand:
            for sign in islice(technology.sign.finditer(passage.shown), MOST_LINES):
                line = line_at(passage, passage.shown, sign.start())
                near = passage.shown[max(0, sign.start() - _NEAR) : sign.end() + _NEAR].lower()
                if USE.search(line.text) and technology.topic in near and self.is_current(passage, sign[0]):
                    yield line

    @cached_property
    def _observed(self) -> list[Passage]:
        passages = (passage for receipt in reversed(self._evidence.receipts) for passage in passages_of(receipt))
        return [passage for passage in passages if not passage.is_document]

    @cached_property
    def _firsthand(self) -> list[Passage]:
        """Code, configuration and the output of commands: what may speak against a document."""
        return [
            passage
            for passage in self._observed
            if (passage.path or passage.receipt.command or "config" in passage.receipt.call.name.lower())
            and not (passage.is_sample or passage.receipt.result.is_error)
        ]

    @cached_property
    def _written_code(self) -> list[str]:
        return [write.args_text for write in self._evidence.writes if not all(map(is_document, write.edited))]

    @cached_property
    def _by_word(self) -> dict[str, list[Setting]]:
        by_word: dict[str, list[Setting]] = {}
        for setting in (setting for passage in self._firsthand for setting in settings_of(passage)):
            is_echo = not setting.passage.path and not self.is_independent(setting)
            for word in () if is_echo else naming_words(setting):
                by_word.setdefault(word, []).append(setting)
        return by_word


def _files_in(receipts: Iterable[Receipt]) -> Iterator[Passage]:
    return (passage for receipt in receipts if shows_files(receipt) for passage in passages_of(receipt))


def _bears_out(line: Line, statement: Statement) -> bool:
    """The line holds the value, and either speaks of the same thing or could hardly hold it by chance."""
    if statement.words & stems(line.text):
        return True
    if statement.target:
        return statement.target.amount.value > _DISTINCTIVE and "=" not in line.text
    return not statement.text.isalpha()
