"""Numbers that come from no result: the user's, the prompt's, and the agent's own arguments and edits."""

from __future__ import annotations

from dataclasses import replace

from harness.guards.gate.bind.staleness import leads_to_change
from harness.guards.gate.derive.counting import replaced_text
from harness.guards.gate.derive.operands import Given
from harness.guards.gate.derive.terms import Term
from harness.guards.gate.find.attempts import takes_a_note
from harness.guards.gate.find.evidence import Evidence, needles
from harness.guards.gate.judge.cells import in_arguments, own_echo
from harness.guards.gate.judge.rulings import FROM_PROMPT, Ruling
from harness.guards.gate.read.amounts import SMALL, Target
from harness.guards.gate.read.mentions import SENTENCE, Mention, Tokens
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import Value, parse_number, scan, tokens
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.caching import cached_property
from harness.guards.vocabulary.words import stems
from harness.policies.model import VerifyRules

_SHORT = 500
_FEW = 6
_VERB_REACH = 25
_RECENT_CALLS = 5


class GivenNumbers:
    def __init__(self, evidence: Evidence, rules: VerifyRules) -> None:
        self._evidence, self._rules = evidence, rules

    def rule(self, mention: Mention, *, strictly: bool = False) -> Ruling | None:
        """`strictly` asks that the source speaks of the same thing, and does not just hold the same number."""
        return (
            self._from_person(mention, strictly)
            or self._printed_by_own_code(mention)
            or self._from_own_calls(mention, strictly)
        )

    def is_attributed(self, mention: Mention) -> bool:
        """The answer does not pass the number off as a reading."""
        return bool(cues.ATTRIBUTED.search(mention.clause.words)) or self.is_ruled(mention)

    def is_own_setting(self, mention: Mention) -> bool:
        """The agent passed it to a change or, with its unit, to any call. The answer may just be telling that."""
        own = self._from_own_calls(mention, strictly=False)
        return bool(own and own.ok and own.receipt and (own.receipt.changes or mention.target.dimensions))

    def is_asked(self, mention: Mention) -> bool:
        """The user's last message has the number with the same unit."""
        asked = self._evidence.values_in(mention.context.question) if mention.target.dimensions else ()
        return any(value.amounts[:1] == mention.value.amounts[:1] for value, _ in asked)

    def is_ruled(self, mention: Mention) -> bool:
        return any(self._shown_in(mention.target, text) for text in self._evidence.record.prompts)

    def edited_away(self, read: Receipt, mention: Mention) -> Ruling | None:
        """The value was read from a file, and an edit of that file has since changed what the claim calls it."""
        for edit in self._evidence.writes:
            if edit.index > read.index and any(path in read.args_text for path in edit.edited):
                was_there = self._shown_in(mention.target, replaced_text(edit), mention.label)
                if was_there and not self._shown_in(mention.target, _put_in(edit)):
                    return self._replaced(edit, mention)
        return None

    def set_otherwise(self, cell: Cell, mention: Mention) -> Ruling | None:
        """The value was read from a record, and the change that the claim tells of passed another for that field."""
        if cell.row.is_free_text or not quantities.TELLS_OF_CHANGE.search(mention.before) or leads_to_change(mention):
            return None
        for call in reversed(self._evidence.receipts[cell.receipt.index + 1 :][-_RECENT_CALLS:]):
            passed = scan(str(call.args.get(cell.key, ""))[:_SHORT])
            if len(passed) != 1 or not (passed[0].amounts and call.changes and call.result.worked):
                continue
            if self._shown_in(mention.target, call.args_text) or passed[0].keys[0] in mention.context.everywhere:
                return None
            is_same_record = any(token[0] in "=#" for token in tokens(call.args_text[:_SHORT]) & cell.row.tokens)
            if quantities.OWN_DEED.match(mention.clause.words) or (is_same_record and mention.before[-4:] != " of "):
                reason = f"your later call of {call.call.name} passed {passed[0].text}"
                return in_arguments(Status.STALE, "stale_value", reason, call, _span(passed[0], call))
        return None

    def _replaced(self, edit: Receipt, mention: Mention) -> Ruling:
        old = self._shown_in(mention.target, edit.args_text)
        span = _span(old, edit) if old else (0, 0)
        return in_arguments(Status.STALE, "stale_value", "a later edit of yours replaced this value", edit, span)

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

    def _from_person(self, mention: Mention, strictly: bool) -> Ruling | None:
        target = mention.target
        label = with_synonyms(mention.label) if strictly and not target.dimensions - {"money"} else None
        texts = (*self._evidence.user_texts, *self._evidence.record.prompts)
        if not any(self._shown_in(target, text, label) for text in texts):
            return None
        sentence = mention.context.prose.plain[slice(*mention.clause.sentence)].lower()
        if "system_state" in self._rules.never_from_memory and cues.MACHINE.search(sentence):
            reason = "the prompt describes the user, not this machine; check with a tool"
            return Ruling(Status.UNSUPPORTED, reason, rule="from_memory")
        return FROM_PROMPT

    def _printed_by_own_code(self, mention: Mention) -> Ruling | None:
        if mention.target.is_small or mention.mood != Mood.ASSERTED or cues.SETTING.search(mention.before):
            return None
        cells = (cell for sheet in self._evidence.sheets_holding(mention.value) for cell in sheet.numbers)
        cell = next((cell for cell in cells if cell.own and cell.receipt.runs_code and mention.target.fits(cell)), None)
        # Among many numbers that a program worked out, a short one may equal a constant of its code by chance.
        is_chance = cell and mention.target.digits < 3 and len(cell.row.sheet.numbers) > _FEW
        is_echo = cell and not (is_chance or _is_an_argument(mention.target, cell.receipt))
        return own_echo(cell.receipt, cell) if cell and is_echo else None

    def _from_own_calls(self, mention: Mention, strictly: bool) -> Ruling | None:
        made, spellings = None, needles(mention.value)
        for receipt in reversed(self._evidence.receipts):
            # Long arguments, such as a file's text, are only read if they hold the very digits.
            if len(receipt.args_text) > _SHORT and not any(map(receipt.args_text.__contains__, spellings)):
                continue
            if receipt.edited and self._is_replaced_by(receipt, mention):
                return self._replaced(receipt, mention)
            value = self._shown_in(mention.target, receipt.args_text)
            if value and not (strictly and mention.target.is_small):
                reason = f"your own argument to {receipt.call.name}"
                own = in_arguments(Status.GIVEN, "own_argument", reason, receipt, _span(value, receipt))
                if _is_told_as_own(mention, receipt):
                    return own
                made = made or replace(own_echo(receipt), evidence=own.evidence)
        return made

    def _is_replaced_by(self, edit: Receipt, mention: Mention) -> bool:
        """The answer tells as current a value that one edit put in and this one took out."""
        target = mention.target
        if not self._shown_in(target, replaced_text(edit)) or self._shown_in(target, _put_in(edit)):
            return False
        if mention.mood != Mood.ASSERTED or cues.EARLIER.search(mention.clause.words):
            return False
        earlier = (write for write in self._evidence.writes if write.index < edit.index and write.edited == edit.edited)
        return any(self._shown_in(target, _put_in(write)) for write in earlier)

    def _shown_in(self, target: Target, text: str, label: Tokens | None = None) -> Value | None:
        for value, words in self._evidence.values_in(text):
            if label is None or not label.isdisjoint(words) or (value.amounts and value.amounts[0].unit):
                for amount in value.amounts:
                    # A 4 is no source for a rating of 4.0.
                    is_as_precise = amount.step <= target.amount.step or amount.value > SMALL
                    if (is_as_precise or amount.unit or target.dimensions) and target.covers(amount.value, amount.unit):
                        return value
                    # "2500", and then "2500 billion".
                    if amount.value > SMALL and amount.value * target.amount.step == target.amount.value:
                        return value
        return None


def _span(value: Value, receipt: Receipt) -> tuple[int, int]:
    """Of long arguments only an excerpt is scanned, so there the value is looked for again."""
    at = value.start if receipt.args_text.startswith(value.text, value.start) else receipt.args_text.find(value.text)
    return max(at, 0), max(at, 0) + len(value.text)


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
    target, is_observed = mention.target, bool(cues.OBSERVED.search(mention.clause.words))
    if receipt.edited:
        # A document that was written whole is a report of the agent's own. One that it amends was there before.
        is_report = all(map(quantities.DOCUMENT.search, receipt.edited)) and not replaced_text(receipt)
        return not is_observed and (target.is_small or not is_report)
    if not receipt.command and _is_an_argument(target, receipt):
        is_observed = bool(cues.OBSERVED.search(mention.before[-_VERB_REACH:]))
    if is_observed and (receipt.changes or receipt.runs_code):
        return False
    says_set = bool(cues.SETTING.search(mention.clause.words))
    if receipt.command:
        words = [arg for step in receipt.script.steps for arg in step.args if " " not in arg]
        is_passed = any(mention.value.text in word for word in words)
        return target.is_small or says_set or not receipt.changes or is_passed or _holds(target, " ; ".join(words))
    is_precise = target.digits > 2 and target.amount.value % 1 != 0 and not mention.before.endswith(":")
    return (says_set or not is_precise) and (not receipt.changes or _is_setting(mention, receipt))


def _is_an_argument(target: Target, receipt: Receipt) -> bool:
    """A whole argument is a setting of the call, and not a figure in its code or prose."""
    numbers = (parse_number(str(value)[:_SHORT]) for _, value in leaves(receipt.args))
    return any(number is not None and float(number) == target.amount.value for number in numbers)


def _only_echoes(mention: Mention, receipt: Receipt) -> bool:
    return (
        any(step.program in ("echo", "printf") for step in receipt.script.steps)
        and not (receipt.work or receipt.changes)
        and any(needle in receipt.text for needle in needles(mention.value))
    )


def _is_setting(mention: Mention, receipt: Receipt) -> bool:
    """The number is an argument itself, or the answer tells what a message said; it is not a figure put into prose."""
    target = mention.target
    if quantities.RETOLD.search(mention.before) or (target.is_small and not takes_a_note(receipt)):
        return True
    names_call = not mention.ring(SENTENCE).isdisjoint(stems(" ".join([receipt.call.name, *receipt.args, "note"])))
    if target.is_small and names_call:
        return True
    texts = ((key, str(value)) for key, value in leaves(receipt.args))
    short = " ; ".join(
        text
        for key, text in texts
        if text.count(" ") < (3 if names_call or not (key in quantities.REMARKS or takes_a_note(receipt)) else 1)
    )
    # A manifest or a configuration is passed as one text, with a setting on each line.
    keyed = [] if takes_a_note(receipt) else quantities.SETTING_LINE.findall(receipt.args_text)
    return _holds(target, short) or any(mention.value.text in setting or _holds(target, setting) for setting in keyed)


def _holds(target: Target, text: str) -> bool:
    return any(target.covers(amount.value, amount.unit) for value in scan(text) for amount in value.amounts)
