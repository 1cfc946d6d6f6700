"""Numbers that come from no result: the user's, the prompt's, and the agent's own arguments and edits."""

from __future__ import annotations

import re
from functools import cached_property

from harness.guards.gate.derive.operands import Given
from harness.guards.gate.derive.terms import Term
from harness.guards.gate.find.attempts import takes_a_note
from harness.guards.gate.find.evidence import Evidence, needles
from harness.guards.gate.judge.cells import own_echo
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.amounts import Target, target_of
from harness.guards.gate.read.mentions import SENTENCE, Mention, Tokens
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import scan
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems
from harness.policies.model import VerifyRules

_DOCUMENT = regex(r"\.(?:md|txt|html?|csv|pdf|docx?|xlsx?|rst|log)$", re.IGNORECASE)
_CHANGE_AHEAD = regex(r"\bfrom \S+ to $")
_REMARKS = ("note", "notes", "description", "comment", "memo")
_RETOLD = regex(r"\b(?:told|saying|said|asking|asked|noting|stating|that|about|titled)\b|[\"“]")


class GivenNumbers:
    def __init__(self, evidence: Evidence, rules: VerifyRules) -> None:
        self._evidence, self._rules = evidence, rules

    def rule(self, mention: Mention, target: Target, *, strictly: bool = False) -> Ruling | None:
        """`strictly` asks that the source speaks of the same thing, and does not just hold the same number."""
        return (
            self._from_person(mention, target, strictly)
            or self._printed_by_own_code(mention, target)
            or self._from_own_calls(mention, target, strictly)
        )

    def is_attributed(self, mention: Mention, target: Target) -> bool:
        """The answer does not pass the number off as a reading."""
        if target.is_bound or mention.mood != Mood.ASSERTED or cues.ATTRIBUTED.search(mention.clause.words):
            return True
        return any(self._shown_in(target, text) for text in self._evidence.record.prompts)

    def edited_away(self, read: Receipt, mention: Mention, target: Target) -> Ruling | None:
        """The value was read from a file, and an edit of that file has since changed what the claim calls it."""
        for edit in self._evidence.writes:
            if edit.index > read.index and any(path in read.args_text for path in edit.edited):
                old = replaced_text(edit)
                if self._shown_in(target, old, mention.label) and not self._shown_in(target, _put_in(edit)):
                    return Ruling(Status.STALE, "a later edit of yours replaced this value", edit, rule="stale_value")
        return None

    @cached_property
    def terms(self) -> list[Given]:
        evidence = self._evidence
        sources = [
            *((text, True) for text in reversed(evidence.user_texts)),
            *((text, False) for text in evidence.record.prompts),
        ]
        return [
            (Term(abs(amount.value), amount.unit), None if is_users else words)
            for text, is_users in sources
            for value, words in evidence.values_in(text)
            for amount in value.amounts[:1]
            if amount.value not in (0, 1)
        ]

    def _from_person(self, mention: Mention, target: Target, strictly: bool) -> Ruling | None:
        label = with_synonyms(mention.label) if strictly and not target.dimensions - {"money"} else None
        texts = (*self._evidence.user_texts, *self._evidence.record.prompts)
        if not any(self._shown_in(target, text, label) for text in texts):
            return None
        sentence = mention.context.prose.plain[slice(*mention.clause.sentence)].lower()
        if "system_state" in self._rules.never_from_memory and cues.MACHINE.search(sentence):
            return Ruling(
                Status.UNSUPPORTED,
                "the prompt describes the user, not this machine; check with a tool",
                rule="from_memory",
            )
        return Ruling(Status.GIVEN, "from the user or the system prompt", rule="from_prompt")

    def _printed_by_own_code(self, mention: Mention, target: Target) -> Ruling | None:
        if target.is_small or mention.mood != Mood.ASSERTED or cues.SETTING.search(mention.before):
            return None
        cells = (cell for sheet in self._evidence.every_sheet() for cell in sheet.numbers)
        cell = next((cell for cell in cells if cell.own and cell.receipt.runs_code and target.fits(cell)), None)
        return own_echo(cell.receipt, cell) if cell else None

    def _from_own_calls(self, mention: Mention, target: Target, strictly: bool) -> Ruling | None:
        made = None
        for receipt in reversed(self._evidence.receipts):
            if receipt.edited and self._is_replaced_by(receipt, mention, target):
                return Ruling(Status.STALE, "a later edit of yours replaced this value", receipt, rule="stale_value")
            if self._shown_in(target, receipt.args_text) and not (strictly and target.is_small):
                if _is_told_as_own(mention, receipt):
                    return Ruling(
                        Status.GIVEN, f"your own argument to {receipt.call.name}", receipt, rule="own_argument"
                    )
                made = made or own_echo(receipt)
        return made

    def _is_replaced_by(self, edit: Receipt, mention: Mention, target: Target) -> bool:
        """The answer tells as current a value that one edit put in and this one took out."""
        if not self._shown_in(target, replaced_text(edit)) or self._shown_in(target, _put_in(edit)):
            return False
        if mention.mood != Mood.ASSERTED or cues.EARLIER.search(mention.clause.words):
            return False
        earlier = (write for write in self._evidence.writes if write.index < edit.index and write.edited == edit.edited)
        return any(self._shown_in(target, _put_in(write)) for write in earlier)

    def _shown_in(self, target: Target, text: str, label: Tokens | None = None) -> bool:
        for value, words in self._evidence.values_in(text):
            if label is None or not label.isdisjoint(words) or (value.amounts and value.amounts[0].unit):
                for amount in value.amounts:
                    is_as_precise = amount.unit or amount.step <= target.amount.step or target.dimensions
                    if is_as_precise and target.covers(amount.value, amount.unit):
                        return True
        return False


def replaced_text(edit: Receipt) -> str:
    return "\n".join(str(value) for key, value in leaves(edit.args) if key.lower().startswith("old"))


def _put_in(edit: Receipt) -> str:
    return "\n".join(str(value) for key, value in leaves(edit.args) if not key.lower().startswith("old"))


def _is_told_as_own(mention: Mention, receipt: Receipt) -> bool:
    """An argument or an edit supports "I set it to 300 ms", and not "it takes 300 ms"."""
    if receipt.is_note:
        return False
    if mention.mood != Mood.ASSERTED:
        return True
    if _only_echoes(mention, receipt):
        return False
    target, is_observed = target_of(mention), bool(cues.OBSERVED.search(mention.clause.words))
    if receipt.edited:
        is_report = all(map(_DOCUMENT.search, receipt.edited)) and not _CHANGE_AHEAD.search(mention.before)
        return not is_observed and (target.is_small or not is_report)
    if is_observed and (receipt.changes or receipt.runs_code):
        return False
    says_set = bool(cues.SETTING.search(mention.clause.words))
    if receipt.command:
        words = (arg for step in receipt.script.steps for arg in step.args if " " not in arg)
        return target.is_small or says_set or not receipt.changes or any(mention.value.text in word for word in words)
    is_precise = target.digits > 2 and target.amount.step < 1
    return (says_set or not is_precise) and (not receipt.changes or _is_setting(mention, receipt))


def _only_echoes(mention: Mention, receipt: Receipt) -> bool:
    return (
        any(step.program in ("echo", "printf") for step in receipt.script.steps)
        and not (receipt.work or receipt.changes)
        and any(needle in receipt.text for needle in needles(mention.value))
    )


def _is_setting(mention: Mention, receipt: Receipt) -> bool:
    """The number is an argument itself, or the answer tells what a message said; it is not a figure put into prose."""
    target = target_of(mention)
    if _RETOLD.search(mention.before) or (target.is_small and not takes_a_note(receipt)):
        return True
    names_call = not mention.ring(SENTENCE).isdisjoint(stems(" ".join([receipt.call.name, *receipt.args, "note"])))
    if target.is_small and names_call:
        return True
    texts = ((key, str(value)) for key, value in leaves(receipt.args))
    short = " ; ".join(
        text
        for key, text in texts
        if text.count(" ") < (3 if names_call or not (key in _REMARKS or takes_a_note(receipt)) else 1)
    )
    return any(target.covers(amount.value, amount.unit) for value in scan(short) for amount in value.amounts)
