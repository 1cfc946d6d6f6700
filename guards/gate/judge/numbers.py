"""Stage five, for numbers: weigh what `readings`, `counting`, `given` and `arithmetic` each make of a claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.guards.gate.bind.binding import Binder, stands_alone
from harness.guards.gate.bind.rivalry import echoed, fit, is_named
from harness.guards.gate.bind.staleness import is_told_as_current
from harness.guards.gate.budget import spend
from harness.guards.gate.derive.arithmetic import Derivation
from harness.guards.gate.derive.counting import Count, Fit, counts, miscounted_list
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import CONVERSION, SUM, Known, Term
from harness.guards.gate.find.evidence import MAX_RECENT, WHOLE, Evidence, locations, needles, occurrences
from harness.guards.gate.judge.cells import MAX_MARKED, at_cell, of_term, own_echo
from harness.guards.gate.judge.directions import wrong_change
from harness.guards.gate.judge.given import GivenNumbers
from harness.guards.gate.judge.parts import line_number, part_of_name
from harness.guards.gate.judge.readings import Readings
from harness.guards.gate.judge.rulings import FROM_PROMPT, NOT_ASSERTED, Ruling
from harness.guards.gate.read import numerals
from harness.guards.gate.read.amounts import SMALL
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Mood, mood_of
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.sheets import Cell
from harness.guards.text.labels import with_synonyms
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.words import stems
from harness.policies.model import VerifyRules

MAX_SEARCHES_IN_VAIN = 60
"""For one answer, which by then is rejected many times over."""
_STEPS_AN_OPERAND = 5
_NAMES_IT = 5
_SOME_NUMBERS = 3


@dataclass
class _Inquiry:
    """What has been found out about a number that no result plainly supports."""

    mention: Mention
    found: Ruling | None
    """The failing ruling of `look_up`."""
    nearest: Cell | None
    """The cell that the claim's label names."""
    slip: Cell | None
    """A cell that the claim nearly equals, and that the answer leaves out."""
    counted: Ruling | None = None
    given: Ruling | None = None

    @property
    def rival(self) -> Cell | None:
        return self.found.cell if self.found else None

    @property
    def restates_field(self) -> bool:
        """An item such as "Price: 80" is a reading, even under a heading that makes it advice."""
        mention = self.mention
        is_named = self.rival and frozenset() < self.rival.label <= mention.label and not mention.target.is_bound
        return bool(is_named) and mention.clause.line.form == "item" and mood_of(mention.clause.words) == Mood.ASSERTED

    @property
    def is_stale(self) -> bool:
        return self.found is not None and self.found.status == Status.STALE


class NumberJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules
        self._readings, self._given = Readings(evidence, binder), GivenNumbers(evidence, rules)
        self._in_vain: set[Mention] = set()
        self._miscalculated: set[Mention] = set()

    def look_up(self, mention: Mention) -> Ruling | None:
        """A ruling that needs no arithmetic, if there is one. One that fails may still be overturned by `settle`."""
        if numerals.is_no_claim(mention) and not self._readings.is_field(mention):
            return NOT_ASSERTED
        if mention.value.text.lower() in quantities.VAGUE_WORDS and not self._readings.speaks_of(mention):
            return NOT_ASSERTED
        if numerals.is_line_number(mention):
            absent = Ruling(Status.UNSUPPORTED, "no tool result shows this line of the file", rule="no_source")
            return line_number(mention, self._evidence) or self._given.rule(mention) or absent
        found = self._readings.rule(mention)
        if found and found.ok and found.receipt and self._evidence.writes and is_told_as_current(mention):
            return self._given.edited_away(found.receipt, mention) or found
        if found and found.ok and found.cell and (outdated := self._given.set_otherwise(found.cell, mention)):
            return outdated
        if found and found.status == Status.FOUND and self._is_no_tally(mention, found.cell):
            return None
        if found and found.status == Status.FOUND and self._given.is_asked(mention):
            return FROM_PROMPT
        if found is None or (not found.ok and (numerals.is_year(mention) or numerals.is_label(mention))):
            return (
                None if found and found.cell and found.cell.label else part_of_name(mention, self._evidence)
            ) or found
        return found

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        """Try a count, a given number and arithmetic, in that order."""
        target = mention.target
        if found and (numerals.is_line_number(mention) or found.rule == "wrong_direction"):
            return found
        if numerals.is_told_as_absent(mention) or (numerals.is_convention(mention) and not self._misquotes(mention)):
            return NOT_ASSERTED
        nearest = self._readings.nearest(mention)
        inquiry = _Inquiry(mention, found, nearest, None if target.is_small else self._readings.slip(mention))
        counted = inquiry.counted = self._count(inquiry)
        if counted and counted.ok and not (found and target.is_small and counted.receipt and nearest):
            return counted
        given = inquiry.given = self._given.rule(mention, strictly=bool(found or (target.is_small and nearest)))
        if given and given.ok and (overruled := self._overruled(inquiry)) is None:
            return given
        if derived := self._derive(inquiry, known):
            return derived
        if counted and counted.ok and not (nearest and mention.label & nearest.label & quantities.OUTCOMES):
            return counted
        if not (found or inquiry.slip) and numerals.is_in_own_code(mention):
            return NOT_ASSERTED
        is_outdated = inquiry.is_stale and cues.EXPECTED.search(mention.clause.words)
        if _is_advice(inquiry) and not is_outdated and not (target.digits > 2 and self._misquotes(mention)):
            return NOT_ASSERTED
        if given and given.ok and overruled:
            return overruled
        return found or (self._small(inquiry) if mention.is_word or target.is_small else self._unexplained(inquiry))

    def _misquotes(self, mention: Mention) -> bool:
        other = self._evidence.in_its_place(mention.before, mention.value, mention.after)
        return bool(other) and mention.value.text.isdigit() and other not in mention.context.prose.text

    def _count(self, inquiry: _Inquiry) -> Ruling | None:
        mention, target, rival = inquiry.mention, inquiry.mention.target, inquiry.rival
        if target.amount.step != 1 or target.amount.value < 0 or target.dimensions - {"duration"}:
            return None
        if target.is_bound and inquiry.nearest and not target.is_small:
            return None
        # A tool's own summary outranks any counting of ours.
        if rival and rival.noun & mention.label and (rival.receipt.checks or not rival.receipt.observes):
            return None
        is_tallied = inquiry.nearest is not None and self._plainly_counts(mention, inquiry.nearest)
        least = Fit.NAMED if is_tallied or inquiry.slip or inquiry.found else Fit.LOOSE
        if is_tallied and inquiry.nearest and inquiry.nearest.noun & mention.label & quantities.OUTCOMES:
            least = Fit.DECISIVE
        agrees = refutes = None
        may_count = target.is_small or (self._rules.arithmetic == "recompute" and self._evidence.receipts)
        for count in counts(mention, self._evidence):
            if not target.covers(count.number):
                # A claim far above the count is of something else.
                is_close = not target.dimensions and target.amount.value < 3 * count.number + SMALL
                refutes = refutes or (count if is_close and count.refutes(mention) else None)
            elif may_count and (agrees is None or count.fit > agrees.fit):
                agrees = count
            if agrees and agrees.fit >= Fit.NAMED:
                break
        if (listed := miscounted_list(mention)) and not (agrees and agrees.fit is Fit.DECISIVE):
            return _of_count(Status.CONTRADICTED, "wrong_count", listed)
        is_listed = refutes and refutes.words and refutes.rows and not refutes.rows[0].is_free_text
        if agrees and agrees.fit >= (Fit.NAMED if is_listed else least):
            if agrees.fit is Fit.LOOSE and target.is_small:
                return Ruling(Status.UNCHECKED, f"a small number, which may count {agrees.what}", rule="small_number")
            return _of_count(Status.DERIVED, "counted", agrees)
        if refutes:
            return _of_count(Status.CONTRADICTED, "wrong_count", refutes)
        is_guessed = not (target.is_small or inquiry.nearest or inquiry.slip)
        return _of_count(Status.DERIVED, "counted", agrees) if agrees and is_guessed else None

    def _overruled(self, inquiry: _Inquiry) -> Ruling | None:
        """The user's guess does not stand against a result that shows the very thing."""
        mention, target = inquiry.mention, inquiry.mention.target
        if inquiry.is_stale and cues.PRESENT.search(mention.before):
            return inquiry.found
        if mention.label & quantities.LIMITS and not inquiry.found:
            return None
        if inquiry.restates_field and not quantities.OTHERS_WORDS.search(mention.clause.words):
            return inquiry.found
        if mention.mood != Mood.ASSERTED or quantities.OTHERS_WORDS.search(mention.clause.words):
            return None
        if inquiry.found:
            is_own_setting = not inquiry.is_stale and self._given.is_own_setting(mention)
            return None if target.is_bound or is_own_setting or self._given.is_attributed(mention) else inquiry.found
        cell = self._readings.across_bound(mention) if target.is_bound else inquiry.nearest
        if cell is None or cell.receipt.turn != self._evidence.record.turn or self._binder.is_told(cell):
            return None
        if not target.is_bound and (not cell.label <= mention.label or self._given.is_ruled(mention)):
            return None
        if sum(other.label == cell.label for other in self._readings.cells) > 1:
            return None
        if not target.is_bound and any(
            r.observes and mention.value.text in r.args_text for r in self._evidence.this_turn
        ):
            return None
        if self._evidence.writes or any(later.changes for later in self._evidence.receipts[cell.receipt.index + 1 :]):
            return None
        return at_cell(Status.CONTRADICTED, "result_beats_guess", f"the result shows {cell.text}", cell)

    def _derive(self, inquiry: _Inquiry, known: Sequence[Known]) -> Ruling | None:
        mention, target = inquiry.mention, inquiry.mention.target
        if self._rules.arithmetic != "recompute" or len(self._in_vain) >= MAX_SEARCHES_IN_VAIN:
            return None
        is_name = numerals.is_label(mention) or (inquiry.slip and inquiry.slip.label & quantities.NAMING)
        if not target.amount.value or is_name or (inquiry.is_stale and not target.is_small):
            return None
        if target.is_small and not (inquiry.found or inquiry.nearest or inquiry.counted or self._is_worked(mention)):
            return None
        if inquiry.restates_field and inquiry.rival and not self._binder.is_told(inquiry.rival):
            return None
        if inquiry.given and (call := inquiry.given.receipt):
            # The agent's own input does not follow from what a tool made of it.
            known = [k for k in known if not (k.cell and k.cell.receipt is call and stands_alone(k.cell))]
            known = [k for k in known if k.cell or k.exact or not inquiry.given.proof]
        operands = Operands(mention, known, self._given.terms, self._evidence)
        spend(_STEPS_AN_OPERAND * len(known))
        is_narrow = target.is_small or numerals.is_year(mention) or self._has_other_origin(inquiry)
        search = Derivation(operands, inquiry.slip, is_misread=self._is_misread(inquiry))
        term = search.find(inquiry.nearest, narrow_only=is_narrow)
        if search.is_miscalculated:
            self._miscalculated.add(mention)
        if term and inquiry.given and not inquiry.given.ok and not self._is_shown(mention, term):
            return None
        if term is None and not target.is_small:
            self._in_vain.add(mention)
        return (wrong_change(mention, term) or of_term(term)) if term else None

    def _is_shown(self, mention: Mention, term: Term) -> bool:
        """A figure of the agent's own making is cleared only by a formula that the answer points to."""
        is_told = any(
            leaf.cell is None or self._binder.is_told(leaf.cell) for leaf in term.leaves if leaf.value > SMALL
        )
        cells = {leaf.cell for leaf in term.leaves if leaf.cell}
        is_whole_field = len(cells) > 1 and any(cells == set(cell.row.sheet.fields[cell.name]) for cell in cells)
        return is_told or is_whole_field or self._is_worked(mention) or term.how in (SUM, CONVERSION)

    def _is_no_tally(self, mention: Mention, cell: Cell | None) -> bool:
        """It is told as tests that passed, and stands only outside the runs, whose summaries say otherwise."""
        if not (cell and numerals.noun_of(mention) & quantities.PASSED) or cell.receipt.result.summary:
            return False
        summaries = [run.result.summary for run in self._evidence.this_turn if run.result.summary]
        return bool(summaries) and cell.label.isdisjoint(quantities.OUTCOMES)

    @staticmethod
    def _is_worked(mention: Mention) -> bool:
        return not mention.label.isdisjoint(cues.TOTAL | cues.DIFFERENCE)

    def _is_misread(self, inquiry: _Inquiry) -> bool:
        """The claim's own words point at a cell that holds another value."""
        mention, target, nearest, slip = inquiry.mention, inquiry.mention.target, inquiry.nearest, inquiry.slip
        if inquiry.rival and not inquiry.rival.label.isdisjoint(mention.label):
            return True
        if "percent" in target.dimensions and mention.after.startswith(" of ") and not (slip and slip.hint):
            # "59% of the scrap" names the whole, not a field that holds a percentage.
            return False
        if slip and not with_synonyms(slip.label).isdisjoint(mention.label - cues.TOTAL) and is_named(mention, slip):
            return True
        if nearest is None or self._binder.is_placed(nearest, mention) or not mention.label <= nearest.label:
            return False
        return not target.dimensions - {"money"} or target.is_near(nearest.number)

    def _has_other_origin(self, inquiry: _Inquiry) -> bool:
        """The number stands under another label or in the agent's own call, which explains it better than a search."""
        target, call = inquiry.mention.target, inquiry.given.receipt if inquiry.given else None
        if inquiry.found and (not target.rough or (target.digits > 2 and target.dimensions != {"money"})):
            return True
        if call is None:
            return False
        return bool(call.edited and target.digits < 3) or any(map(stands_alone, self._evidence.sheet(call).numbers))

    def _small(self, inquiry: _Inquiry) -> Ruling:
        """Small numbers also describe code and plans, so one fails only against something that it plainly counts."""
        mention, nearest, receipts = inquiry.mention, inquiry.nearest, self._evidence.receipts
        if nearest and self._plainly_counts(mention, nearest):
            return at_cell(Status.CONTRADICTED, "different_value", f"the result shows {nearest.text}", nearest)
        if mention.value.text.lower() in quantities.VAGUE_WORDS or mention.mood != Mood.ASSERTED:
            return NOT_ASSERTED
        noun = numerals.noun_of(mention)
        for cell in (cell for sheet in self._evidence.sheets_holding(mention.value) for cell in sheet.numbers):
            if cell.own and not cell.receipt.edited and mention.target.fits(cell) and noun & cell.label:
                return own_echo(cell.receipt, cell)
        if inquiry.counted:
            return inquiry.counted
        if bare := self._readings.bare_answer(mention):
            return at_cell(Status.CONTRADICTED, "different_value", f"the result shows {bare.text}", bare)
        if not receipts and cues.OBSERVED.search(mention.clause.words):
            return self._absent(mention)
        return Ruling(Status.UNCHECKED, "a small number that nothing on record bears on", rule="small_number")

    def _plainly_counts(self, mention: Mention, cell: Cell) -> bool:
        noun = numerals.noun_of(mention)
        if cell.name.endswith(("exit code", "exit_code")) and stems("exit") <= mention.label:
            return True
        is_count = cell.number % 1 == 0 and "per" not in cell.name and not cell.hint
        if not is_count or (noun or mention.label).isdisjoint(cell.label) or self._binder.is_told(cell):
            return False
        is_field = not cell.row.is_free_text or f": {cell.text}" in cell.row.text
        if is_field and mention.label - quantities.NUMBER <= cell.label <= mention.label:
            return True
        if numerals.is_restricted(mention) and cell.number > mention.target.amount.value:
            return False
        ours, theirs = (words - quantities.OUTCOMES - quantities.TESTS for words in (noun, cell.label))
        is_of_other_things = ours and theirs and ours.isdisjoint(theirs) and not cell.receipt.checks
        is_outcome = bool(noun & cell.label & quantities.OUTCOMES) and not is_of_other_things
        if mention.value.text.lower() in quantities.VAGUE_WORDS:
            return is_outcome and cell.receipt is self._last_of_kind(cell.receipt)
        return is_outcome or noun <= with_synonyms(cell.label) | stems("test case new more")

    def _last_of_kind(self, receipt: Receipt) -> Receipt:
        newest_first = reversed(self._evidence.receipts)
        return next(r for r in newest_first if r is receipt or r.checks & receipt.checks or r.verbs == receipt.verbs)

    def _unexplained(self, inquiry: _Inquiry) -> Ruling:
        mention, target, nearest = inquiry.mention, inquiry.mention.target, inquiry.nearest
        if self._is_fair_bound(inquiry):
            return Ruling(Status.UNCHECKED, "a bound, not a reading", rule="fair_bound")
        if inquiry.given:
            return inquiry.given
        if not (nearest or inquiry.slip or inquiry.counted) and (not target.amount.value or self._is_estimate(mention)):
            return Ruling(Status.UNCHECKED, "an estimate that the results neither show nor gainsay", rule="estimate")
        if nearest and not self._binder.is_told(nearest):
            is_same_thing = (
                mention.label & nearest.noun or nearest.label & quantities.CODES or nearest.label == mention.label
            )
            if is_same_thing or target.is_near(nearest.number):
                return at_cell(Status.CONTRADICTED, "different_value", f"the result shows {nearest.text}", nearest)
        absent = self._absent(mention)
        if closest := inquiry.slip or nearest:
            return at_cell(absent.status, absent.rule, f"{absent.reason}; the nearest is {closest.text}", closest)
        return inquiry.counted or absent

    def _is_estimate(self, mention: Mention) -> bool:
        """It is hedged, and this turn's results hold numbers from which it may have been worked out."""
        if not mention.target.rough or self._rules.arithmetic != "recompute" or mention in self._miscalculated:
            return False
        if self._rules.general_knowledge == "reject":
            return False
        if numerals.compares_its_neighbours(mention) or (mention.target.digits > 2 and self._readings.near(mention)):
            return False
        sheets = (sheet for sheet in self._evidence.records if sheet.receipt.turn == self._evidence.record.turn)
        return sum(not cell.own for s in sheets if not s.receipt.result.is_error for cell in s.numbers) >= _SOME_NUMBERS

    def _is_fair_bound(self, inquiry: _Inquiry) -> bool:
        """The result lies on the right side of the bound, or the bound only says which records are meant."""
        mention, target = inquiry.mention, inquiry.mention.target
        if "duration" in target.dimensions and mention.before.endswith((" next ", " coming ")):
            return any(sheet.times for sheet in self._evidence.records)
        if target.is_bound and inquiry.nearest:
            return (inquiry.nearest.number > target.amount.value) == target.at_least
        is_condition = target.is_bound and target.dimensions and not self._readings.across_bound(mention)
        return bool(is_condition) and any(sheet.numbers or sheet.times for sheet in self._evidence.records)

    def _absent(self, mention: Mention) -> Ruling:
        """Why nothing supports the number: a limit cut the search short, it stands for something else, or nowhere."""
        evidence, rule = self._evidence, "no_source"
        reason = "no tool result shows this number"
        holders = (r for needle in needles(mention.value)[:1] for r in evidence.holding(needle) if not r.is_note)
        if shown := next((r for r in holders if any(occurrences(r.text, mention.value.text, 1))), None):
            reason = f"these digits occur in the result of {shown.summary}, but not as this quantity"
        if self._rules.arithmetic == "reject":
            return Ruling(Status.UNSUPPORTED, f"{reason}; a computed value needs its own tool call", rule=rule)
        if len(self._in_vain) >= MAX_SEARCHES_IN_VAIN and mention not in self._in_vain:
            rule, limit = "search_limit", f"after {MAX_SEARCHES_IN_VAIN} such numbers no more are recomputed"
        elif len(evidence.this_turn) > len(evidence.recent):
            rule, limit = (
                "search_limit",
                f"only the newest {min(MAX_RECENT, len(evidence.recent)):,} results are summed",
            )
        elif any(sheet.is_partial and sheet.receipt.turn == evidence.record.turn for sheet in evidence.records):
            limit = f"a result over {WHOLE:,} characters of text, or ten times that of JSON, is not counted or summed"
        else:
            limit = "it does not follow from those that are shown"
        return Ruling(Status.UNSUPPORTED, f"{reason}, and {limit}", rule=rule)


def _of_count(status: Status, rule: str, count: Count) -> Ruling:
    reason = f"counting {count.what} gives {count.number}"
    places = locations(*(row.cells[0] for row in count.rows[:MAX_MARKED] if row.cells))
    return Ruling(status, reason, count.receipt, rule=rule, evidence=places, formula=f"the count of {count.what}")


def _is_advice(inquiry: _Inquiry) -> bool:
    """Advice deals in round numbers; a precise one that nearly matches a result is a misquoted result."""
    mention, target, slip = inquiry.mention, inquiry.mention.target, inquiry.slip
    if mention.mood < Mood.ADVISED or numerals.is_reference(mention) or inquiry.restates_field:
        return False
    if inquiry.nearest and inquiry.nearest.label & mention.label & quantities.NAMING:
        return False
    if "duration" in target.dimensions and quantities.PROMISE.match(mention.clause.words):
        return False
    is_round = target.amount.value % 5 == 0 or target.digits < 2 or mention.value.text in quantities.HTTP_ERRORS
    if "money" in target.dimensions:
        return is_round and not (inquiry.found or slip or cues.PRICED.search(mention.clause.words))
    is_new_setting = mention.before.rstrip().endswith(" to")
    is_quoted = slip and (echoed(mention.label, slip.label) or fit(mention, slip) > _NAMES_IT or target.digits > 3)
    is_copied = not is_round or mention.value.text.endswith(".0")
    return not (is_quoted and is_copied and mention.mood == Mood.ADVISED and not is_new_setting)
