"""Stage four, for identifiers and paths."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice

from harness.guards.gate.bind.binding import Binder
from harness.guards.gate.bind.staleness import repeats
from harness.guards.gate.budget import spend
from harness.guards.gate.derive.arithmetic import Known
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.rulings import (
    FROM_PROMPT,
    MAX_EXCERPT,
    NOT_ASSERTED,
    Ruling,
    at_cell,
    of_binding,
    own_argument,
    self_made,
    shown_by,
)
from harness.guards.gate.judge.states import STATE_WORDS
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.read.spellings import (
    FILE,
    HASH,
    VERSION,
    positions,
    shape_of,
    shows,
    shows_in_pieces,
    spellings_of,
)
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell, Sheet
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import VerifyRules

_LATEST = regex(r"\b(?:now|new|latest|current)\b")
_OBSERVED = regex(r"\b(?:installed|running|found|detected)\b")
_CREATES = regex(r"\b(?:creat|add|new|sav|writ|mov|renam|put)")
_IS_ABSENT = regex(r"`?,? (?:but it )?(?:is|does|was)(?: not|n['’]t) (?:there|present|exist|found)")
_BECOMES = regex(r"[` ]*(?:→|->|=>|⇒|➜)")
_FORMERLY = regex(r"\b(?:was|previously|formerly|up from|replac(?:es|ing)|instead of)[ `]+$")
_MAX_HOLDERS = 12
_MAX_SEARCHED = 1_000_000
_MAX_BUMP_OUTPUT = 200
_EXCERPT_MARGIN = 60
_SUFFIX_LENGTH = 3
_NEGATION_REACH = 20
_MAX_SITE_SLASHES = 3
_MAX_DEPTH = 12
_MAX_FOLDER = 200
_MAX_ALIKE = 200
_MAX_LENGTH_GAP = 6
_MAX_COMPARED = 80
_MIN_LIKENESS = 0.7


class IdentifierJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules

    def look_up(self, mention: Mention) -> Ruling | None:
        if mention.mood == Mood.UNMEANT:
            return NOT_ASSERTED
        evidence = self._evidence
        for spelling in spellings_of(mention):
            showing = (r for r in evidence.holding(spelling) if shows(evidence.independent(r), spelling, mention))
            if first := next(showing, None):
                if mention.value.shape == "path":
                    return self._no_longer_listed(mention, first) or shown_by(first, _excerpt(first.text, spelling))
                return self._bound(mention, spelling, [first, *islice(showing, _MAX_HOLDERS - 1)])
        return None

    def _no_longer_listed(self, mention: Mention, holder: Receipt) -> Ruling | None:
        """The "latest" file, when the same call has since shown another of its type."""
        if not _LATEST.search(mention.before) or cues.NEGATION.search(mention.clause.words):
            return None
        rerun = next((r for r in reversed(self._evidence.receipts) if repeats(holder, r) and not r.troubled), None)
        if rerun and mention.value.text[-_SUFFIX_LENGTH:] in rerun.text:
            reason = "a later result of the same call no longer shows this"
            return Ruling(Status.STALE, reason, rerun, rerun.text[:MAX_EXCERPT])
        return None

    def _bound(self, mention: Mention, spelling: str, holders: list[Receipt]) -> Ruling:
        sheets = [self._evidence.sheet(receipt) for receipt in holders if not receipt.is_note]
        spend(sum(len(sheet.names) for sheet in sheets) // 10)
        matches = [
            cell
            for sheet in sheets
            for cell in sheet.names
            if (cell.value and spelling in cell.text) or spelling == cell.text
        ]
        shape = shape_of(matches[0].text) if matches else ""

        def differs(cell: Cell) -> bool:
            return (
                (cell.value is not None or cell.text.isupper())
                and spelling not in cell.text
                and shape_of(cell.text) == shape
            )

        def names_of(sheet: Sheet) -> list[Cell]:
            return sheet.names if sheet in sheets else []

        if not _is_told_as_former(mention) and (binding := self._binder.bind(mention, matches, differs, names_of)):
            if binding.rival and not binding.superseded and _is_no_rival(mention, binding.rival):
                return shown_by(binding.cell.receipt, binding.cell.excerpt, binding.cell)
            if binding.rival is None and (moved := self._moved_on(mention, binding.cell)):
                return moved
            return of_binding(binding)
        cell = matches[0] if matches else None
        return shown_by(holders[0], cell.excerpt if cell else "", cell)

    def _moved_on(self, mention: Mention, cell: Cell) -> Ruling | None:
        """A hash, version or identifier told as the latest, when a later change of the same kind made another."""
        text = mention.value.text
        is_version = VERSION.fullmatch(text)
        if not cell.receipt.changes and not is_version:
            return None
        since = self._evidence.receipts[cell.receipt.index + 1 :]
        is_rewritten = any("--amend" in (later.command or "") for later in since)
        if not is_rewritten and not _LATEST.search(mention.before):
            return None
        for later in reversed(since):
            if (text.lstrip("v") if is_version else text) in later.text:
                return None
            for other in self._versions_set(text, later) if is_version else self._successors(cell, later):
                if not self._binder.is_told(other):
                    return at_cell(Status.STALE, f"a later result shows {other.text} instead", other)
        return None

    def _successors(self, cell: Cell, later: Receipt) -> list[Cell]:
        """What a later change of the same kind shows in the cell's place, last first."""
        is_hash = HASH.fullmatch(cell.text)
        same_kind = later.verbs[:1] == cell.receipt.verbs[:1] if is_hash else later.call.name == cell.receipt.call.name
        if not same_kind or not later.changes or later.troubled:
            return []
        names = reversed(self._evidence.sheet(later).names)
        return [other for other in names if (HASH.fullmatch(other.text) if is_hash else other.name == cell.name)]

    def _versions_set(self, version: str, later: Receipt) -> list[Cell]:
        if later.observes or later.checks or later.troubled or len(later.text) >= _MAX_BUMP_OUTPUT:
            return []
        shape = shape_of(version)
        return [other for other in self._evidence.sheet(later).names if shape_of(other.text) == shape]

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        if found:
            return NOT_ASSERTED if mention.mood >= Mood.ADVISED else found
        text = mention.value.text
        spellings = [spelling.lower() for spelling in spellings_of(mention)]

        def shown_in(source: str) -> bool:
            lower = source.lower()
            return any(shows(lower, spelling, mention) for spelling in spellings)

        if any(map(shown_in, self._prompts)):
            return self._from_prompt(mention, shown_in)
        traced = self._from_calls(mention, shown_in)
        if traced and traced.ok:
            return traced
        if (mention.value.shape == "path" or "://" in text) and self._is_assembled(text.rpartition("://")[2]):
            return Ruling(Status.DERIVED, "a known file in a known folder")
        return self._not_found(mention, traced)

    def _needs_tool(self, mention: Mention) -> bool:
        return bool(HASH.fullmatch(mention.value.text)) and "hashes" in self._rules.never_from_memory

    def _from_prompt(self, mention: Mention, shown_in: Callable[[str], bool]) -> Ruling:
        is_vouched_for = mention.mood == Mood.ASSERTED and not cues.ATTRIBUTED.search(mention.clause.words)
        arguments = (receipt.args_text for receipt in self._evidence.receipts)
        if self._needs_tool(mention) and is_vouched_for and not any(map(shown_in, arguments)):
            return Ruling(Status.UNSUPPORTED, "a hash needs a tool result; this one is only in the prompt")
        return FROM_PROMPT

    def _from_calls(self, mention: Mention, shown_in: Callable[[str], bool]) -> Ruling | None:
        """The agent's own argument, a result in a looser spelling, or else the agent's own words come back."""
        evidence = self._evidence
        is_observed = VERSION.fullmatch(mention.value.text) and _OBSERVED.search(mention.clause.words)
        edit_suffices = not self._needs_tool(mention) and not is_observed
        made = None
        for receipt in reversed(evidence.receipts):
            if shown_in(receipt.args_text):
                is_echo = receipt.is_note or (mention.value.shape == "id" and shown_in(evidence.authored(receipt)))
                if not is_echo or (receipt.edited and edit_suffices):
                    return own_argument(receipt)
                made = made or self_made(receipt)
            elif len(receipt.text) < _MAX_SEARCHED:
                spend(10 + (len(receipt.text) + len(receipt.args_text)) // 100)
                output = evidence.independent(receipt) + str(receipt.decoded.envelopes)
                if shown_in(output) or shows_in_pieces(mention, receipt):
                    return shown_by(receipt)
        return made

    def _not_found(self, mention: Mention, made: Ruling | None) -> Ruling:
        text = mention.value.text
        nearest = self._most_alike(text)
        rest = mention.context.prose.plain[mention.value.end : mention.clause.sentence[1]]
        is_absent = cues.NEGATION.search(mention.before[-_NEGATION_REACH:]) or _IS_ABSENT.match(rest)
        is_denied = mention.value.shape == "path" and is_absent and not (nearest and _IS_ABSENT.match(rest))
        if is_denied or self._is_proposal(mention, nearest):
            return NOT_ASSERTED
        if "://" in text and text.count("/") <= _MAX_SITE_SLASHES and not nearest and self._evidence.writes:
            return Ruling(Status.UNCHECKED, "a link to a site, not to a result")
        if made or nearest is None:
            return made or Ruling(Status.UNSUPPORTED, "no tool result shows this")
        return at_cell(Status.UNSUPPORTED, f"no tool result shows this; the nearest is {nearest.text}", nearest)

    def _is_proposal(self, mention: Mention, nearest: Cell | None) -> bool:
        """Advice or a plan may bring in a new name, but neither a garbled one nor a link into a site on record."""
        text, shape, evidence = mention.value.text, mention.value.shape, self._evidence
        if mention.mood < Mood.FUTURE or (shape != "path" and mention.mood != Mood.ADVISED):
            return False
        if "://" in text and "localhost" not in text:
            host = text.split("/")[2]
            if any(host in receipt.text for receipt in evidence.receipts):
                return False
        if nearest is None or VERSION.fullmatch(text):
            return True
        return shape != "id" and bool(_CREATES.search(mention.clause.words) or evidence.writes)

    def _is_assembled(self, path: str) -> bool:
        """A listing gives a file's name, and the command its folder."""
        parts = path.strip("~./").split("/")
        if len(parts) == 2 and all(map(FILE.search, parts)):
            return all(map(self._is_on_record, parts))
        halves = (("/".join(parts[:cut]), "/".join(parts[cut:])) for cut in range(1, min(len(parts), _MAX_DEPTH)))
        return any(all(map(self._is_on_record, pair)) for pair in halves) and not self._lies_elsewhere(parts)

    def _lies_elsewhere(self, parts: list[str]) -> bool:
        """The file's name only ever follows another folder."""
        if len(parts) <= 2:
            return False
        parent, name = parts[-2:]
        folders = {
            text[max(0, at - _MAX_FOLDER) : at].rpartition(" ")[2].rpartition("\n")[2]
            for text in self._call_texts
            for at in positions(text, name)
        }
        return bool(folders) and all(
            folder.startswith("/")
            and not folder.endswith(f"{parent}/")
            and not self._is_on_record(f"{folder.rstrip('/')}/{parent}")
            for folder in folders
        )

    def _is_on_record(self, part: str) -> bool:
        return any(part in text for text in (*self._prompts, *self._call_texts))

    @cached_property
    def _prompts(self) -> list[str]:
        return [*self._evidence.user_texts, *self._evidence.record.prompts]

    @cached_property
    def _call_texts(self) -> list[str]:
        return [text for receipt in self._evidence.receipts for text in (receipt.text, receipt.args_text)]

    def _most_alike(self, text: str) -> Cell | None:
        is_hash = HASH.fullmatch(text)
        cells = {
            cell.text: cell for sheet in self._evidence.records for cell in sheet.names if cell.value and not cell.own
        }
        alike = (
            other
            for other in cells
            if abs(len(other) - len(text)) <= _MAX_LENGTH_GAP or (is_hash and HASH.fullmatch(other))
        )
        score, best = max(((_likeness(text, other), other) for other in islice(alike, _MAX_ALIKE)), default=(0, ""))
        return cells[best] if score > _MIN_LIKENESS else None


def _is_no_rival(mention: Mention, rival: Cell) -> bool:
    """The sentence gives that version too, shortened; or all it says is a state, which `states` judges by meaning."""
    line = mention.clause.line
    start, end = (line.start, line.end) if line.form == "row" else mention.clause.sentence
    others = mention.context.prose.plain[start:end].replace(mention.value.text, "")
    if VERSION.fullmatch(rival.text):
        return ".".join(rival.text.lstrip("v").split(".")[:2]) in others
    return others.strip(" |:.-—`").lower().removeprefix("is ") in STATE_WORDS


def _is_told_as_former(mention: Mention) -> bool:
    """The old one of two, as in "1.2 → 1.3" and "now 1.3 (was 1.2)", is meant to differ from the latest result."""
    is_change = _BECOMES.match(mention.after) or _FORMERLY.search(mention.before)
    shapes = [shape_of(value.text) for value in mention.context.between(*mention.clause.sentence)]
    return bool(is_change) and shapes.count(shape_of(mention.value.text)) > 1


def _likeness(text: str, other: str) -> float:
    """The other is cut to about the text's length, since the text may be a prefix."""
    return SequenceMatcher(None, text[:_MAX_COMPARED], other[: min(_MAX_COMPARED, len(text) + 2)]).ratio()


def _excerpt(text: str, spelling: str) -> str:
    at = text.find(spelling)
    around = text[max(0, at - _EXCERPT_MARGIN) : at + len(spelling) + _EXCERPT_MARGIN]
    return next((line for line in around.split("\n") if spelling in line), "")
