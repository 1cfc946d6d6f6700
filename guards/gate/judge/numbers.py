"""Stage four, for numbers: weigh what `readings`, `counting`, `given` and `arithmetic` each make of a claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.guards.gate.bind.binding import Binder, is_named, stands_alone
from harness.guards.gate.bind.staleness import is_told_as_current
from harness.guards.gate.budget import spend
from harness.guards.gate.derive.arithmetic import Derivation
from harness.guards.gate.derive.durations import wrong_nights
from harness.guards.gate.derive.formulas import find_formula
from harness.guards.gate.derive.ingredients import fits_other_rows
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import Known, Term
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge import numerals
from harness.guards.gate.judge.cells import at_cell, of_term, own_echo
from harness.guards.gate.judge.counting import counts, is_restricted, noun_of
from harness.guards.gate.judge.given import GivenNumbers
from harness.guards.gate.judge.readings import VAGUE_WORDS, Readings
from harness.guards.gate.judge.rulings import NOT_ASSERTED, Ruling
from harness.guards.gate.read.amounts import SMALL, Target, target_of
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Mood, mood_of
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary
from harness.policies.model import VerifyRules

MAX_DERIVATIONS = 300
"""For one answer. A number past them must stand in a result."""
MAX_SEARCHES_IN_VAIN = 30
"""For one answer, which by then is rejected many times over."""
_STEPS_AN_OPERAND, _STEPS_A_FORMULA = 20, 10_000
_CHANCE, _CHANCE_OF_SLIP = 0.1, 0.04
"""How often a formula may explain a wrong value, and one that just misses the cell that its words name."""

_HOLDS = regex(r"\b(?:holds?|has|contains?|there are) $")
_CODES = vocabulary("status code")
"""A wrong one need not be near the right one."""
_TESTS = vocabulary("test case new more")
_OUTCOMES = vocabulary(
    "insertion deletion error fail failure warning pass skip issue alert vulnerability conflict restart"
)


@dataclass
class _Inquiry:
    """What has been found out about a number that no result plainly supports."""

    mention: Mention
    target: Target
    found: Ruling | None
    """The failing ruling of `look_up`."""
    nearest: Cell | None
    counted: Ruling | None = None
    given: Ruling | None = None
    slip: Cell | None = None

    @property
    def rival(self) -> Cell | None:
        return self.found.cell if self.found else None

    @property
    def is_stale(self) -> bool:
        return self.found is not None and self.found.status == Status.STALE


class NumberJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules
        self._readings, self._given = Readings(evidence, binder), GivenNumbers(evidence, rules)
        self._derivations = self._searches_in_vain = 0
        self._doubted: list[Known] = []
        """Formulas that count only if they fit a second row too."""

    def look_up(self, mention: Mention) -> Ruling | None:
        """A ruling that needs no arithmetic, if there is one. One that fails may still be overturned by `settle`."""
        target = target_of(mention)
        if numerals.is_no_claim(mention, target, self._evidence):
            return NOT_ASSERTED
        if numerals.is_line_number(mention, target):
            return (
                numerals.line_number(mention, target, self._evidence)
                or self._given.rule(mention, target)
                or Ruling(Status.UNSUPPORTED, "no tool result shows this line number", rule="no_source")
            )
        found = numerals.part_of_name(mention, target, self._evidence) or self._readings.rule(mention, target)
        if found and found.ok and found.receipt and is_told_as_current(mention):
            return self._given.edited_away(found.receipt, mention, target) or found
        return found

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        """Try a count, a given number and arithmetic, in that order."""
        target = target_of(mention)
        if found and numerals.is_line_number(mention, target):
            return found
        nearest = self._readings.nearest(mention, target)
        inquiry = _Inquiry(mention, target, found, nearest)
        counted = inquiry.counted = None if _is_summarised(inquiry) else self._count(mention, target)
        if counted and counted.ok and not (found and target.is_small and counted.receipt and nearest):
            return counted
        strictly = found is not None or (target.is_small and nearest is not None)
        given = inquiry.given = self._given.rule(mention, target, strictly=strictly)
        if given and given.ok and self._may_be_given(inquiry):
            return given
        inquiry.slip = self._readings.slip(mention, target)
        if derived := self._derive(inquiry, known):
            return derived
        if counted and counted.ok and not (nearest and mention.label & nearest.label & _OUTCOMES):
            return counted
        if _is_advice(inquiry) and not (inquiry.is_stale and cues.EXPECTED.search(mention.clause.words)):
            return NOT_ASSERTED
        if derived := self._by_formula(inquiry, known):
            return derived
        return found or (self._small(inquiry) if mention.is_word or target.is_small else self._unexplained(inquiry))

    def _count(self, mention: Mention, target: Target) -> Ruling | None:
        if target.amount.step != 1 or target.amount.value < 0 or target.dimensions - {"duration"}:
            return None
        decisive = guess = None
        for count in counts(mention, self._evidence):
            if target.covers(count.number) and (count.receipt or self._evidence.receipts or target.is_small):
                if self._rules.arithmetic == "recompute" or target.is_small:
                    guess = Ruling(Status.DERIVED, f"counted: {count.what}", count.receipt, rule="counted")
                    if not count.is_guess:
                        return guess
            elif count.refutes(mention):
                decisive = decisive or count
        # A claim far above the count is of something else.
        if decisive and not target.dimensions and target.amount.value < 3 * decisive.number + SMALL:
            return Ruling(
                Status.CONTRADICTED,
                f"counting {decisive.what} gives {decisive.number}",
                decisive.receipt,
                rule="wrong_count",
            )
        return None if target.is_small or self._readings.nearest(mention, target) else guess

    def _may_be_given(self, inquiry: _Inquiry) -> bool:
        """The user's guess does not stand against a result that shows the very thing."""
        mention, nearest = inquiry.mention, inquiry.nearest
        if inquiry.is_stale and cues.PRESENT.search(mention.before):
            return False
        is_overridden = inquiry.found is not None or (
            nearest is not None
            and nearest.label <= mention.label
            and nearest.receipt.turn == self._evidence.record.turn
            and not (self._binder.is_told(nearest) or self._evidence.writes)
        )
        return not is_overridden or self._given.is_attributed(mention, inquiry.target)

    @property
    def _may_search(self) -> bool:
        is_spent = self._derivations > MAX_DERIVATIONS or self._searches_in_vain >= MAX_SEARCHES_IN_VAIN
        return self._rules.arithmetic == "recompute" and not is_spent

    def _derive(self, inquiry: _Inquiry, known: Sequence[Known]) -> Ruling | None:
        target = inquiry.target
        self._derivations += 1
        if not self._may_search:
            return None
        if not target.amount.value or (inquiry.is_stale and not target.is_small):
            return None
        if inquiry.given and (call := inquiry.given.receipt):
            # The agent's own input does not follow from what a tool made of it.
            known = [k for k in known if not (k.cell and k.cell.receipt is call and stands_alone(k.cell))]
        operands = Operands(inquiry.mention, target, known, self._given.terms, self._evidence)
        spend(_STEPS_AN_OPERAND * len(known))
        derivation = Derivation(operands, inquiry.slip, is_misread=self._is_misread(inquiry))
        return _recomputed(derivation.find(narrow_only=target.is_small or self._has_other_origin(inquiry)))

    def _by_formula(self, inquiry: _Inquiry, known: Sequence[Known]) -> Ruling | None:
        target = inquiry.target
        if target.is_small or target.is_bound or inquiry.is_stale or self._has_other_origin(inquiry):
            return None
        if numerals.is_label(inquiry.mention) or (inquiry.given and target.digits < 3):
            return None
        if not self._may_search or not target.amount.value:
            return None
        operands = Operands(inquiry.mention, target, known, self._given.terms, self._evidence)
        slip, is_misread = inquiry.slip, inquiry.slip is not None and self._is_misread(inquiry)
        spend(_STEPS_A_FORMULA + _STEPS_AN_OPERAND * len(known))
        term = find_formula(operands, _CHANCE_OF_SLIP if is_misread or inquiry.given else _CHANCE)
        self._searches_in_vain += term is None
        if (
            term
            and slip
            and not (operands.says_it_is_summed or fits_other_rows(term, operands, [*known, *self._doubted]))
        ):
            # Any slip is the value that was meant plus something, and the field that the words name plays a part.
            fields = {leaf.cell.name for leaf in term.leaves if leaf.cell}
            if term.adds_to(slip) or (is_misread and (operands.wants_percent or slip.name not in fields)):
                self._doubted.append(Known(inquiry.mention, exact=term))
                return None
        return _recomputed(term)

    def _is_misread(self, inquiry: _Inquiry) -> bool:
        """The claim's own words point at a cell that holds another value."""
        mention, target, nearest, slip = inquiry.mention, inquiry.target, inquiry.nearest, inquiry.slip
        if inquiry.rival and not inquiry.rival.label.isdisjoint(mention.label):
            return True
        if "percent" in target.dimensions and mention.after.startswith(" of ") and not (slip and slip.hint):
            # "59% of the scrap" names the whole, not a field that holds a percentage.
            return False
        if slip and not with_synonyms(slip.label).isdisjoint(mention.label - cues.TOTAL) and is_named(mention, slip):
            return True
        if nearest is None or self._binder.is_told(nearest) or not mention.label <= nearest.label:
            return False
        return not target.dimensions - {"money"} or target.is_near(nearest.number)

    def _has_other_origin(self, inquiry: _Inquiry) -> bool:
        """The number stands under another label or in the agent's own call, which explains it better than a search."""
        target = inquiry.target
        is_precise = not target.rough or (target.digits > 2 and target.dimensions != {"money"})
        if inquiry.found and (is_precise or any(map(target.is_exact, self._readings.cells))):
            return True
        call = inquiry.given.receipt if inquiry.given else None
        if call is None:
            return False
        return bool(call.edited and target.digits < 3) or any(map(stands_alone, self._evidence.sheet(call).numbers))

    def _small(self, inquiry: _Inquiry) -> Ruling:
        """Small numbers also describe code and plans, so one fails only against something that it plainly counts."""
        mention, target, nearest = inquiry.mention, inquiry.target, inquiry.nearest
        if nearest and self._plainly_counts(mention, target, nearest):
            return at_cell(Status.CONTRADICTED, "different_value", f"the result shows {nearest.text}", nearest)
        if mention.value.text.lower() in VAGUE_WORDS or mention.mood != Mood.ASSERTED:
            return NOT_ASSERTED
        noun = noun_of(mention)
        for cell in self._readings.cells:
            if cell.own and not cell.receipt.edited and target.fits(cell) and noun & cell.label:
                return own_echo(cell.receipt, cell)
        if inquiry.counted:
            return inquiry.counted
        if nights := wrong_nights(mention):
            return Ruling(Status.CONTRADICTED, f"between those dates there are {nights} nights", rule="wrong_count")
        if self._has_nothing_to_count(mention):
            return Ruling(Status.UNSUPPORTED, self._absent, rule="no_source")
        return Ruling(Status.UNCHECKED, "a small number that nothing on record bears on", rule="small_number")

    def _has_nothing_to_count(self, mention: Mention) -> bool:
        """The number is told as a finding, and there is no result, or only a single word."""
        receipts = self._evidence.receipts
        if not receipts:
            return bool(cues.OBSERVED.search(mention.clause.words))
        if len(receipts) > 1 or mention.is_word or not _HOLDS.search(mention.before):
            return False
        sheet = self._evidence.sheet(receipts[0])
        return len(sheet.rows) == 1 and not (sheet.numbers or sheet.lists) and len(sheet.names) == 1

    def _plainly_counts(self, mention: Mention, target: Target, cell: Cell) -> bool:
        noun = noun_of(mention)
        if cell.name.endswith(("exit code", "exit_code")) and stems("exit") <= mention.label:
            return True
        is_count = cell.number % 1 == 0 and "per" not in cell.name and not cell.hint
        if not is_count or noun.isdisjoint(cell.label) or self._binder.is_told(cell):
            return False
        if is_restricted(mention) and cell.number > target.amount.value:
            return False
        is_outcome = bool(noun & cell.label & _OUTCOMES)
        if mention.value.text.lower() in VAGUE_WORDS:
            return is_outcome and cell.receipt is self._last_of_kind(cell.receipt)
        return is_outcome or noun <= with_synonyms(cell.label) | _TESTS

    def _last_of_kind(self, receipt: Receipt) -> Receipt:
        newest_first = reversed(self._evidence.receipts)
        return next(r for r in newest_first if r is receipt or r.checks & receipt.checks or r.verbs == receipt.verbs)

    def _unexplained(self, inquiry: _Inquiry) -> Ruling:
        mention, target, nearest = inquiry.mention, inquiry.target, inquiry.nearest
        if (target.is_bound and self._is_fair_bound(inquiry)) or self._is_horizon(inquiry):
            return Ruling(Status.UNCHECKED, "a bound, not a reading", rule="fair_bound")
        if inquiry.given:
            return inquiry.given
        is_meant = nearest and (
            target.is_near(nearest.number) or mention.label & nearest.noun or nearest.label & _CODES
        )
        if nearest and is_meant and not self._binder.is_told(nearest):
            return at_cell(Status.CONTRADICTED, "different_value", f"the result shows {nearest.text}", nearest)
        if closest := inquiry.slip or nearest:
            return at_cell(Status.UNSUPPORTED, "no_source", f"{self._absent}; the nearest is {closest.text}", closest)
        return inquiry.counted or Ruling(Status.UNSUPPORTED, self._absent, rule="no_source")

    def _is_horizon(self, inquiry: _Inquiry) -> bool:
        """In "nothing expires in the next 7 days", the span is the answer's own way to sort the dates."""
        is_span = "duration" in inquiry.target.dimensions and inquiry.mention.before.endswith((" next ", " coming "))
        return is_span and any(sheet.times for sheet in self._evidence.records)

    def _is_fair_bound(self, inquiry: _Inquiry) -> bool:
        """The result lies on the right side of the bound, or the bound only says which records are meant."""
        target = inquiry.target
        if inquiry.nearest:
            return (inquiry.nearest.number > target.amount.value) == target.at_least
        is_condition = target.dimensions and cues.RESTRICTED.search(inquiry.mention.clause.words)
        return bool(is_condition and self._evidence.receipts)

    @property
    def _absent(self) -> str:
        if self._rules.arithmetic == "reject":
            return "no tool result shows this number; a computed value needs its own tool call"
        return "no tool result shows this number, and it does not follow from those that are shown"


def _recomputed(term: Term | None) -> Ruling | None:
    return of_term(term) if term else None


def _is_summarised(inquiry: _Inquiry) -> bool:
    """A tool's own summary outranks any counting of ours."""
    rival = inquiry.rival
    return bool(rival and rival.noun & inquiry.mention.label and (rival.receipt.checks or not rival.receipt.observes))


def _is_advice(inquiry: _Inquiry) -> bool:
    """Advice deals in round numbers; a precise one that nearly matches a result is a misquoted result."""
    mention, target = inquiry.mention, inquiry.target
    if mention.mood < Mood.ADVISED or numerals.is_reference(mention):
        return False
    names_field = inquiry.rival and frozenset() < inquiry.rival.label <= mention.label
    if names_field and mention.clause.line.form == "item" and mood_of(mention.clause.words) == Mood.ASSERTED:
        # Only its heading made it advice, as "Team plan" does.
        return False
    if "money" in target.dimensions:
        is_round = target.amount.value % 5 == 0
        return is_round and not (inquiry.found or inquiry.slip or cues.PRICED.search(mention.clause.words))
    is_new_setting = mention.before.rstrip().endswith(" to")
    return not (inquiry.slip and target.digits > 3 and mention.mood == Mood.ADVISED and not is_new_setting)
