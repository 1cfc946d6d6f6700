"""Stage four, for numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property, partial

from harness.guards.gate import cues
from harness.guards.gate.amounts import Target, as_unit, target_of
from harness.guards.gate.arithmetic import Derivation, Known, Term
from harness.guards.gate.binding import Binder, fit, is_named, stands_alone
from harness.guards.gate.counting import counts, is_restricted, noun_of
from harness.guards.gate.evidence import Evidence, needles, occurrences
from harness.guards.gate.flatten import GUTTER
from harness.guards.gate.labels import with_synonyms
from harness.guards.gate.mentions import PARENT, PHRASE, SENTENCE, Mention, Tokens
from harness.guards.gate.prose import Mood
from harness.guards.gate.rulings import NOT_ASSERTED, Ruling, at_cell, of_binding, self_made
from harness.guards.gate.sheets import Cell
from harness.guards.gate.values import scan
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt, leaves
from harness.guards.words import stems, vocabulary
from harness.policies.model import VerifyRules

MAX_DERIVATIONS = 300
"""For one answer. A number past them must stand in a result."""

_DOCUMENT = re.compile(r"\.(?:md|txt|html?|csv|pdf|docx?|xlsx?|rst|log)$", re.IGNORECASE)
_TESTS = vocabulary("test case new more")
_VAGUE_WORDS = ("one", "no", "none")
_OUTCOMES = vocabulary(
    "insertion deletion error fail failure warning pass skip issue alert vulnerability conflict restart"
)


class NumberJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules
        self._derivations = 0

    def look_up(self, mention: Mention) -> Ruling | None:
        """A ruling that needs no arithmetic, if there is one. One that fails may still be overturned by `settle`."""
        target = target_of(mention)
        if _is_no_claim(mention, target) and not (target.is_small and self._is_field(mention)):
            return NOT_ASSERTED
        if _is_line_number(mention, target):
            return self._line_number(mention, target)
        if ruling := self._part_of_name(mention, target):
            return ruling
        differs = partial(_differs, target)
        # Most values are copied, so the cells with the very digits are tried before all results are flattened.
        size = abs(target.amount.value)
        copies = (
            cell for sheet in self._evidence.sheets_holding(mention.value) for cell in sheet.by_size.get(size, ())
        )
        for cells in (copies, (cell for sheet in self._evidence.every_sheet() for cell in sheet.numbers)):
            matches = [cell for cell in cells if target.fits(cell) and _may_support(mention, target, cell)]
            binding = self._binder.bind(mention, matches, differs, lambda sheet: sheet.numbers)
            if binding and binding.rival is None:
                break
        if binding is None and target.digits > 1:
            shifted = [
                cell
                for cell in self._cells
                if not cell.own and not cell.row.sheet.is_source and target.fits_shifted(cell)
            ]
            is_telling = len(self._cells) < (300 if target.digits > 2 else 15 if target.dimensions - {"money"} else 0)
            matches = [cell for cell in shifted if is_telling or cell.label & mention.label]
            binding = self._binder.bind(
                mention, matches, lambda cell: differs(cell) and not target.fits_shifted(cell), lambda sheet: []
            )
        if binding is None and target.is_small and mention.value.text.lower() not in _VAGUE_WORDS:
            # A small number under another label supports nothing, but it shows up an exchange.
            elsewhere = [
                c
                for sheet in self._evidence.records_naming(mention.label)
                for c in sheet.by_size.get(size, ())
                if c.label and not c.own
            ]
            binding = self._binder.bind(mention, elsewhere, differs, lambda sheet: sheet.numbers)
            is_exchanged = binding and binding.rival and binding.rival.row is binding.cell.row
            return of_binding(binding) if binding and is_exchanged else None
        if binding is None:
            return None
        if binding.rival is None and all(_has_wrong_sign(mention, cell) for cell in matches):
            return at_cell(
                Status.CONTRADICTED, f"the result points the other way: {binding.cell.excerpt}", binding.cell
            )
        return of_binding(binding)

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        target = target_of(mention)
        if found and _is_line_number(mention, target):
            return found
        nearest = self._nearest(mention, target)
        counted = self._count(mention, target)
        rival = found.cell if found else None
        if rival and rival.noun & mention.label and (rival.receipt.checks or not rival.receipt.observes):
            # A tool's own summary outranks any counting of ours.
            counted = None
        if counted and counted.ok and (found is None or not target.is_small or counted.receipt is None or not nearest):
            return counted
        given = self._given(mention, target, strictly=bool(found) or (target.is_small and nearest is not None))
        is_outdated = found is not None and found.status == Status.STALE and cues.PRESENT.search(mention.before)
        if given and given.ok and not is_outdated and (found is None or self._is_attributed(mention, target)):
            if not (nearest and self._overrides_user(mention, target, nearest)):
                return given
        slip = self._slip_for(mention, target)
        self._derivations += 1
        is_stale = found is not None and found.status == Status.STALE and not target.is_small
        if (
            self._rules.arithmetic == "recompute"
            and target.amount.value
            and self._derivations <= MAX_DERIVATIONS
            and not is_stale
        ):
            is_misread = nearest is not None and not self._binder.is_told(nearest) and mention.label <= nearest.label
            is_misread = (
                is_misread
                and nearest is not None
                and (not target.dimensions - {"money"} or target.is_near(nearest.number))
            )
            is_misread = is_misread or (rival is not None and not rival.label.isdisjoint(mention.label))
            is_misread = is_misread or (
                slip is not None
                and not with_synonyms(slip.label).isdisjoint(mention.label - cues.TOTAL)
                and is_named(mention, slip)
            )
            is_elsewhere = found is not None and (
                not target.rough
                or any(map(target.is_exact, self._cells))
                or (target.digits > 2
                and target.dimensions != {"money"})
            )
            if given and given.receipt:
                # The agent's own input does not follow from what a tool made of it.
                known = [
                    other
                    for other in known
                    if not (other.cell and other.cell.receipt is given.receipt and stands_alone(other.cell))
                ]
                is_elsewhere = (
                    is_elsewhere
                    or (bool(given.receipt.edited)
                    and target.digits < 3)
                    or any(map(stands_alone, self._evidence.sheet(given.receipt).numbers))
                )
            derivation = Derivation(mention, target, known, self._given_terms, self._evidence)
            if term := derivation.find(narrow_only=is_elsewhere or target.is_small, slip=slip, is_misread=is_misread):
                source = term.source
                return Ruling(Status.DERIVED, f"recomputed: {term}", source.receipt if source else None, term=term)
        if counted and counted.ok and not (nearest and mention.label & nearest.label & _OUTCOMES):
            return counted
        if mention.mood >= Mood.ADVISED and "money" not in target.dimensions and not _is_reference(mention):
            # Advice deals in round numbers; a precise one that nearly matches a result is a misquoted result.
            if not (
                slip
                and target.digits > 3
                and mention.mood == Mood.ADVISED
                and not mention.before.rstrip().endswith(" to")
            ):
                return NOT_ASSERTED
        if (
            mention.mood >= Mood.ADVISED
            and not found
            and not slip
            and not _is_reference(mention)
            and target.amount.value % 5 == 0
            and not cues.PRICED.search(mention.clause.words)
        ):
            return NOT_ASSERTED
        if found:
            return found
        if mention.is_word or target.is_small:
            return self._small(mention, target, nearest, counted)
        if target.is_bound:
            if nearest is None or (nearest.number > target.amount.value) == target.at_least:
                if self._evidence.receipts and (
                    nearest or (cues.RESTRICTED.search(mention.clause.words) and target.dimensions)
                ):
                    return Ruling(Status.UNCHECKED, "a bound, not a reading")
        if given:
            return given
        if (
            nearest
            and not self._binder.is_told(nearest)
            and (target.is_near(nearest.number) or mention.label & nearest.noun)
        ):
            return at_cell(Status.CONTRADICTED, f"the result shows {nearest.text}", nearest)
        if closest := slip or nearest:
            return at_cell(Status.UNSUPPORTED, f"{self._absent}; the nearest is {closest.text}", closest)
        return counted or Ruling(Status.UNSUPPORTED, self._absent)

    def _slip_for(self, mention: Mention, target: Target) -> Cell | None:
        """A value that the answer leaves out, that fits the claim's words, and that is nearly the claim."""
        unit = target.amount.unit
        near = [
            cell
            for sheet in self._evidence.records
            for cell in sheet.numbers
            if cell.value
            and any(
                target.is_near(n)
                for n in as_unit(cell.number, cell.value.amounts[0].unit, cell.hint or sheet.size_unit, unit)
            )
        ]
        near = [
            cell for cell in near[:200] if not cell.own and _differs(target, cell) and not self._binder.is_told(cell)
        ]
        best = max(near, key=lambda cell: fit(mention, cell), default=None)
        if best and (fit(mention, best) or len(best.row.sheet.numbers) < 4):
            # Among many values of one field, some are always near.
            named = best.row.tokens & (mention.ring(SENTENCE) | mention.ring(PARENT))
            is_singled_out = any(
                sum(token in cell.row.tokens for cell in near) < 4 for token in named if token[0] != "#"
            )
            return best if len(near) < 6 or is_singled_out else None
        return None

    def _is_field(self, mention: Mention) -> bool:
        """ "Tier 2" numbers nothing in the answer when the results have a field of that name."""
        word = stems(" ".join(mention.before.split()[-1:]))
        is_named_field = (
            cell.label == word and not cell.row.is_free_text
            for sheet in self._evidence.records_naming(word)
            for cell in sheet.numbers
        )
        return (
            mention.mood == Mood.ASSERTED and bool(word) and not mention.after.startswith(":") and any(is_named_field)
        )

    @property
    def _absent(self) -> str:
        if self._rules.arithmetic == "reject":
            return "no tool result shows this number; a computed value needs its own tool call"
        return "no tool result shows this number, and it does not follow from those that are shown"

    @cached_property
    def _cells(self) -> list[Cell]:
        return [cell for sheet in self._evidence.every_sheet() for cell in sheet.numbers]

    def _labelled(self, mention: Mention, target: Target) -> list[Cell]:
        return [
            cell
            for sheet in self._evidence.records_naming(mention.label)
            for cell in sheet.numbers
            if not mention.label.isdisjoint(cell.label) and not cell.own and _differs(target, cell) and cell.is_labelled
        ]

    def _nearest(self, mention: Mention, target: Target) -> Cell | None:
        return max(
            (cell for cell in self._labelled(mention, target)[:500] if is_named(mention, cell)),
            key=lambda cell: fit(mention, cell),
            default=None,
        )

    def _count(self, mention: Mention, target: Target) -> Ruling | None:
        if target.amount.step != 1 or target.amount.value < 0 or target.dimensions - {"duration"}:
            return None
        decisive = None
        for count in counts(mention, self._evidence):
            if target.covers(count.number) and (count.receipt or self._evidence.receipts or target.is_small):
                if self._rules.arithmetic == "recompute" or target.is_small:
                    return Ruling(Status.DERIVED, f"counted: {count.what}", count.receipt)
            elif count.decisive and not (is_restricted(mention) and count.number > target.amount.value):
                decisive = decisive or count
        if decisive and not target.dimensions and target.amount.value < 3 * decisive.number + 12:
            return Ruling(Status.CONTRADICTED, f"counting {decisive.what} gives {decisive.number}", decisive.receipt)
        return None

    def _small(self, mention: Mention, target: Target, nearest: Cell | None, counted: Ruling | None) -> Ruling:
        """Small numbers also describe code and plans, so one fails only against something that it plainly counts."""
        noun = noun_of(mention)
        is_vague = mention.value.text.lower() in _VAGUE_WORDS
        counts_it = (
            nearest
            and not noun.isdisjoint(nearest.label)
            and nearest.number % 1 == 0
            and "per" not in nearest.name
            and not nearest.hint
        )
        counts_it = (
            counts_it
            and nearest
            and (len(noun - with_synonyms(nearest.label) - _TESTS) < 1 or bool(noun & nearest.label & _OUTCOMES))
        )
        if nearest and counts_it and not self._binder.is_told(nearest):
            if not is_vague or (noun & nearest.label & _OUTCOMES and nearest.receipt is self._last_of_kind(nearest)):
                if not (is_restricted(mention) and nearest.number > target.amount.value):
                    return at_cell(Status.CONTRADICTED, f"the result shows {nearest.text}", nearest)
        if is_vague or mention.mood != Mood.ASSERTED:
            return NOT_ASSERTED
        own = (
            cell
            for cell in self._cells
            if cell.own and not cell.receipt.edited and target.fits(cell) and noun & cell.label
        )
        if cell := next(own, None):
            return self_made(cell.receipt, cell.excerpt)
        if counted:
            return counted
        if not self._evidence.receipts and cues.OBSERVED.search(mention.clause.words):
            return Ruling(Status.UNSUPPORTED, self._absent)
        return Ruling(Status.UNCHECKED, "a small number that nothing on record bears on")

    def _last_of_kind(self, cell: Cell) -> Receipt:
        receipt = cell.receipt
        return next(
            r
            for r in reversed(self._evidence.receipts)
            if r is receipt or r.checks & receipt.checks or r.verbs == receipt.verbs
        )

    def _given(self, mention: Mention, target: Target, strictly: bool = False) -> Ruling | None:
        """`strictly` asks that the source speaks of the same thing, and does not just hold the same number."""
        evidence = self._evidence
        label = with_synonyms(mention.label) if strictly and not target.dimensions - {"money"} else None
        if any(self._shown_in(target, text, label) for text in (*evidence.user_texts, *evidence.record.prompts)):
            if "system_state" in self._rules.never_from_memory and cues.MACHINE.search(self._sentence(mention)):
                return Ruling(Status.UNSUPPORTED, "the prompt describes the user, not this machine; check with a tool")
            return Ruling(Status.GIVEN, "from the user or the system prompt")
        printed = (cell for cell in self._cells if cell.own and cell.receipt.runs_code and target.fits(cell))
        if not target.is_small and mention.mood == Mood.ASSERTED and (cell := next(printed, None)):
            if not cues.SETTING.search(mention.before):
                return self_made(cell.receipt, cell.excerpt)
        made = None
        for receipt in reversed(evidence.receipts):
            if (
                receipt.edited
                and self._shown_in(target, _replaced(receipt))
                and not self._shown_in(target, _put_in(receipt))
            ):
                if (
                    not cues.EARLIER.search(mention.clause.words)
                    and mention.mood == Mood.ASSERTED
                    and any(
                        w.index < receipt.index and w.edited == receipt.edited and self._shown_in(target, _put_in(w))
                        for w in evidence.writes
                    )
                ):
                    return Ruling(Status.STALE, "a later edit of yours replaced this value", receipt)
            if self._shown_in(target, receipt.args_text) and not (strictly and target.is_small):
                if _is_told_as_own(mention, receipt):
                    return Ruling(Status.GIVEN, f"your own argument to {receipt.call.name}", receipt)
                made = made or self_made(receipt)
        return made

    def _shown_in(self, target: Target, text: str, label: Tokens | None = None) -> bool:
        for value, words in self._evidence.values_in(text):
            if label is None or not label.isdisjoint(words) or (value.amounts and value.amounts[0].unit):
                for amount in value.amounts:
                    if target.covers(amount.value, amount.unit) and (
                        amount.unit or amount.step <= target.amount.step or target.dimensions
                    ):
                        return True
        return False

    @cached_property
    def _given_terms(self) -> list[tuple[Term, Tokens | None]]:
        """The user's numbers, and the prompt's with the words that say what they are for."""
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

    def _is_attributed(self, mention: Mention, target: Target) -> bool:
        if target.is_bound or mention.mood != Mood.ASSERTED:
            return True
        prompts = self._evidence.record.prompts
        return bool(cues.ATTRIBUTED.search(mention.clause.words)) or any(
            self._shown_in(target, text) for text in prompts
        )

    def _overrides_user(self, mention: Mention, target: Target, nearest: Cell) -> bool:
        """The user's guess does not stand against a result that shows the very thing."""
        if self._is_attributed(mention, target) or self._binder.is_told(nearest) or self._evidence.writes:
            return False
        return mention.label & nearest.label == nearest.label and nearest.receipt.turn == self._evidence.record.turn

    def _sentence(self, mention: Mention) -> str:
        return mention.context.prose.plain[slice(*mention.clause.sentence)].lower()

    def _line_number(self, mention: Mention, target: Target) -> Ruling:
        number = str(int(abs(target.amount.value)))
        if moved := self._stands_elsewhere(mention, int(number)):
            return moved
        for receipt in self._evidence.holding(number):
            if any(True for _ in occurrences(receipt.text, number, 1)):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt)
        for receipt in self._evidence.receipts:
            if receipt.text.count("\n") + 1 >= int(number) and not GUTTER.match(receipt.text):
                return Ruling(Status.UNCHECKED, "a line of a file that was read without line numbers")
        if mention.mood >= Mood.ADVISED or target.rough or target.is_small:
            return NOT_ASSERTED
        return self._given(mention, target) or Ruling(Status.UNSUPPORTED, "no tool result shows this line number")

    def _stands_elsewhere(self, mention: Mention, number: int) -> Ruling | None:
        """The code quoted beside a line number is on other lines of the numbered text that was read."""
        context, (start, end) = mention.context, mention.phrase
        quotes = [
            context.prose.text[a:b] for a, b in context.code_between(start, end) if not a <= mention.value.start < b
        ]
        if (
            self._evidence.writes
            or len(quotes) != 1
            or len(quotes[0]) < 8
            or not re.search(r"[ (_]", quotes[0])
            or re.match(r" ?[-–]", mention.after)
            or mention.before.endswith(("-", "–"))
        ):
            return None
        quote = quotes[0].removesuffix("()")
        places = [
            (int(gutter[1]), receipt)
            for receipt in self._evidence.holding(quote)
            for at in occurrences(receipt.text, quote, 20)
            if (gutter := GUTTER.match(receipt.text, receipt.text.rfind("\n", 0, at) + 1))
        ]
        is_whole = len({receipt for _, receipt in places}) == len(list(self._evidence.holding(quote)))
        if places and is_whole and all(not -3 <= number - line <= (3 if " " in quote else 60) for line, _ in places):
            return Ruling(Status.CONTRADICTED, f"the result has that on line {places[0][0]}", places[0][1])
        return None

    def _part_of_name(self, mention: Mention, target: Target) -> Ruling | None:
        """A year, a version such as 3.12, or the last digits of an identifier."""
        value = mention.value
        if value.text.isdigit() and cues.DAY_AHEAD.search(mention.before):
            dates = (cell for sheet in self._evidence.records for cell in sheet.times)
            if cell := next((c for c in dates if c.value and c.value.moments[0].day == int(value.text)), None):
                return at_cell(Status.VERIFIED, f"the day of a date shown by {cell.receipt.summary}", cell)
        is_numbered = mention.before.endswith("#")
        if target.dimensions or not re.fullmatch(r"\d+" if is_numbered else r"\d{3,}|\d+\.\d+", value.text):
            return None
        is_ending = bool(cues.ENDING.search(mention.before))
        is_year = len(value.text) == 4 and value.text.startswith(("19", "20"))
        if re.fullmatch(r"\d\.\d\d?", value.text):
            squeezed = value.text.replace(".", "")
            for receipt in self._evidence.holding(squeezed):
                if re.search(rf"(?<![\da-z])[a-z]{{2,6}}{squeezed}(?![\da-z])", receipt.text[:50_000]):
                    return Ruling(Status.VERIFIED, f"a version within a name shown by {receipt.summary}", receipt)
        for receipt in self._evidence.holding(value.text):
            text = self._evidence.independent(receipt)
            if (
                is_ending
                and not any(map(target.fits, self._evidence.sheet(receipt).numbers))
                and re.search(rf"{value.text}(?!\d)", text)
            ):
                return Ruling(Status.VERIFIED, f"the end of an identifier shown by {receipt.summary}", receipt)
            for at in occurrences(text, value.text, 20):
                before, after = text[at - 1 : at], text[at + len(value.text) :][:2]
                in_name = before.isalpha() or before in ("_", "-", "/") or after[:1] in ("_", "/") or is_year
                if (
                    (in_name
                    and not after[:1].isalnum()
                    and (len(value.text) > 3 or is_numbered))
                    or ("." in value.text and re.fullmatch(r"\.\d", after))
                ):
                    if not any(target.fits(cell) for cell in self._evidence.sheet(receipt).numbers):
                        return Ruling(Status.VERIFIED, f"part of a name or date shown by {receipt.summary}", receipt)
        return None


def _is_no_claim(mention: Mention, target: Target) -> bool:
    value = mention.value
    if (
        (mention.mood == Mood.UNMEANT and not cues.ENDING.search(mention.before))
        or (value.text.endswith(("st", "nd", "rd", "th"))
        and value.text[-3:-2].isdigit())
    ):
        return True
    if re.fullmatch(r"\d\.\d", value.text) and cues.OUTLINE.search(mention.before):
        return True
    if target.amount.value == 1 and target.dimensions and mention.after.lstrip().startswith(("=", "≈")):
        return True
    if target.is_small and not mention.is_word:
        is_enumerator = mention.after.startswith((". ", ") ")) and not mention.before.strip()[-1:].isalnum()
        is_title = mention.after.startswith(":") and bool(mention.before.strip())
        return is_enumerator or is_title or mention.before.endswith("#") or bool(cues.NUMBERING.search(mention.before))
    return False


def _replaced(edit: Receipt) -> str:
    return "\n".join(str(value) for key, value in leaves(edit.args) if key.lower().startswith("old"))


def _put_in(edit: Receipt) -> str:
    return "\n".join(str(value) for key, value in leaves(edit.args) if not key.lower().startswith("old"))


def _is_line_number(mention: Mention, target: Target) -> bool:
    is_placed = cues.LINE_NUMBER.search(mention.before) or mention.clause.column.strip().lower() == "line"
    return bool(is_placed) and target.amount.step == 1 and not target.dimensions


def _is_reference(mention: Mention) -> bool:
    """An order number or the end of a card number stays a claim inside advice."""
    text = mention.value.text
    return text.isdigit() and (
        len(text) > 6 or (len(text) > 2 and (mention.before.endswith("#") or bool(cues.ENDING.search(mention.before))))
    )


def _differs(target: Target, cell: Cell) -> bool:
    return bool(cell.value and cell.value.amounts) and target.comparable(cell) and not target.fits(cell)


def _may_support(mention: Mention, target: Target, cell: Cell) -> bool:
    if cell.own or not _is_telling(mention, target, cell) or (target.digits > 2 and _echoes_argument(cell)):
        return False
    return not (target.is_small or target.is_bound) or _is_about(mention, cell)


def _echoes_argument(cell: Cell) -> bool:
    """A measurement that the agent passed in, and the tool repeated. An amount that a service accepted does count."""
    receipt = cell.receipt
    if receipt.command or not receipt.changes or "." not in cell.text:
        return False
    return any(str(value) == cell.text and cues.MONEY.isdisjoint(stems(key)) for key, value in leaves(receipt.args))


def _is_about(mention: Mention, cell: Cell) -> bool:
    if cell.label and not with_synonyms(cell.label).isdisjoint(mention.label | mention.ring(PHRASE)):
        return True
    if cell.label and (cell.row.is_free_text or cell.row.parent is None) and mention.label:
        return False
    return stands_alone(cell) or fit(mention, cell) > 0


def _is_telling(mention: Mention, target: Target, cell: Cell) -> bool:
    """A number that only rounds or converts to a short claim may be chance, unless something else agrees too."""
    band, sheet = target.bands[0], cell.row.sheet
    is_sharp = band.low > (300 if cell.row.is_free_text else 40) * (band.high - band.low)
    if target.is_exact(cell) and not (cell.row.is_free_text and (sheet.is_partial or len(sheet.numbers) > 40)):
        return True
    has_unit = bool(target.dimensions and cell.value and (cell.value.amounts[0].unit or cell.hint))
    return is_sharp or has_unit or (len(sheet.numbers) < 4 and not sheet.is_partial) or fit(mention, cell) > 0


def _has_wrong_sign(mention: Mention, cell: Cell) -> bool:
    near = mention.label | mention.ring(PHRASE)
    claimed = mention.value.amounts[0].value
    if cell.number < 0:
        says_positive = mention.value.signed or (near & cues.POSITIVE and not near & cues.NEGATIVE)
        return claimed > 0 and bool(says_positive) and (stands_alone(cell) or not cell.row.is_free_text)
    record = cell.label | cell.row.tokens
    pairs = [pair for one, other in cues.OPPOSITES for pair in ((one, other), (other, one))]
    return any(
        near & said and record & shown and not record & said and not mention.ring(SENTENCE) & shown
        for said, shown in pairs
    )


def _is_told_as_own(mention: Mention, receipt: Receipt) -> bool:
    """An argument or an edit supports "I set it to 300 ms", and not "it takes 300 ms"."""
    if receipt.is_note:
        return False
    if mention.mood != Mood.ASSERTED:
        return True
    prints = (
        receipt.script.steps
        and not receipt.work
        and not receipt.changes
        and any(needle in receipt.text for needle in needles(mention.value))
    )
    if prints and any(step.program in ("echo", "printf") for step in receipt.script.steps):
        return False
    if not receipt.command and not receipt.edited and receipt.changes and not _is_setting(mention, receipt):
        return False
    if receipt.command and not receipt.edited and not target_of(mention).is_small:
        if (
            not any(mention.value.text in arg and " " not in arg for step in receipt.script.steps for arg in step.args)
            and receipt.changes
            and not cues.SETTING.search(mention.clause.words)
        ):
            return False
    if receipt.edited:
        is_report = all(_DOCUMENT.search(path) for path in receipt.edited) and not re.search(
            r"\bfrom \S+ to $", mention.before
        )
        return not cues.OBSERVED.search(mention.clause.words) and not (is_report and not target_of(mention).is_small)
    is_precise = target_of(mention).digits > 2 and target_of(mention).amount.step < 1
    if is_precise and not receipt.command and not cues.SETTING.search(mention.clause.words):
        return False
    return not (receipt.changes or receipt.runs_code) or not cues.OBSERVED.search(mention.clause.words)


def _is_setting(mention: Mention, receipt: Receipt) -> bool:
    """The number is an argument itself, or the answer tells what a message said; it is not a figure put into prose."""
    target = target_of(mention)
    short = " ; ".join(str(value) for _, value in leaves(receipt.args) if str(value).count(" ") < 3)
    is_retold = re.search(
        r"\b(?:told|saying|said|asking|asked|noting|stating|that|about|titled)\b|[\"“]", mention.before
    )
    return (
        bool(is_retold)
        or target.is_small
        or any(target.covers(a.value, a.unit) for v in scan(short) for a in v.amounts)
    )
