"""Judge all the values of an answer together, since one that has passed may be an operand for another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from harness.guards.gate.bind.binding import Binder
from harness.guards.gate.bind.columns import strays
from harness.guards.gate.bind.coverage import is_identifier
from harness.guards.gate.derive.terms import Known
from harness.guards.gate.find.evidence import Evidence, locations
from harness.guards.gate.judge.cells import of_binding
from harness.guards.gate.judge.identifiers import IdentifierJudge
from harness.guards.gate.judge.numbers import NumberJudge
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.judge.times import TimeJudge
from harness.guards.gate.read.mentions import Context, Mention, read_mentions
from harness.guards.gate.read.numerals import is_estimate, is_year
from harness.guards.gate.read.opinions import is_own_judgement
from harness.guards.gate.read.prose import Mood, read_prose
from harness.guards.gate.read.working import Working, read_working
from harness.guards.gate.verdict import Status
from harness.guards.receipts.decoding import is_unreadable
from harness.guards.text import latex
from harness.guards.vocabulary import cues, quantities
from harness.policies.model import VerifyRules

_ROUNDS = 3
_MIN_REPEATED = 3
_MAX_EARLIER_ANSWER = 10_000
_MAX_OPENER = 24
_A_NAME = 40


def judges_for(
    binder: Binder, evidence: Evidence, rules: VerifyRules
) -> dict[str, NumberJudge | TimeJudge | IdentifierJudge]:
    """By the shape of a value."""
    identifiers, numbers = IdentifierJudge(evidence, binder, rules), NumberJudge(evidence, binder, rules)
    times = TimeJudge(evidence, binder, rules, numbers)
    return {"number": numbers, "time": times, "id": identifiers, "path": identifiers}


def judge_values(
    mentions: list[Mention], evidence: Evidence, rules: VerifyRules, earlier_answers: Sequence[str] = ()
) -> dict[Mention, Ruling]:
    """Look every value up, then settle the rest in rounds."""
    binder = Binder(evidence, mentions)
    judges = judges_for(binder, evidence, rules)
    earlier = _EarlierAnswers(earlier_answers, evidence, rules)
    found = {mention: judges[mention.value.shape].look_up(mention) for mention in mentions}
    bound = {mention: ruling.cell for mention, ruling in found.items() if ruling and ruling.ok and ruling.cell}
    found |= {mention: of_binding(binding) for mention, binding in strays(bound, binder)}
    shown = {working.result: working for working in read_working(mentions)}
    found |= {m: _miscalculated(w) for m, w in shown.items() if not w.holds and _is_meant(m)}
    rulings = {mention: ruling for mention, ruling in found.items() if ruling and ruling.ok}
    known = [Known(mention, ruling.cell) for mention, ruling in rulings.items() if ruling.status != Status.UNCHECKED]

    results = {operand: working.result for working in shown.values() for operand in working.operands}

    def settle(mention: Mention) -> Ruling:
        first = found[mention]
        if first and first.proof and mention in shown:
            return first
        if mention in shown and shown[mention].holds and rules.arithmetic == "recompute":
            return _calculated(shown[mention], rulings)
        if is_own_judgement(mention, evidence.record):
            return Ruling(Status.UNCHECKED, "the model's own judgement", rule="own_judgement")
        # A sum does not vouch for its own operands.
        others = (
            [one for one in known if one.cell or one.mention is not results[mention]] if mention in results else known
        )
        ruling = judges[mention.value.shape].settle(mention, first, others)
        if not ruling.ok and first is None and mention.value.amounts:
            ruling = _as_before(mention, rulings) or earlier.derivation_of(mention) or ruling
        if ruling.status != Status.UNSUPPORTED:
            return ruling
        if mention in results and not (ruling.cell or mention.target.dimensions) and mention.target.digits < 3:
            return Ruling(Status.UNCHECKED, "a constant of the arithmetic shown", rule="shown_working")
        return _excused(mention, ruling, evidence, rules)

    operands_tried: dict[Mention, int] = {}
    for _ in range(_ROUNDS):
        for mention in mentions:
            has_passed = mention in rulings and rulings[mention].ok
            if has_passed or operands_tried.get(mention) == len(known):
                continue
            operands_tried[mention] = len(known)
            ruling = rulings[mention] = settle(mention)
            if ruling.ok and (ruling.status != Status.UNCHECKED or (mention.value.amounts and mention.target.digits)):
                known.append(Known(mention, exact=ruling.term))
    return rulings


def _as_before(mention: Mention, rulings: dict[Mention, Ruling]) -> Ruling | None:
    """A number that the answer has already worked out, or has openly assumed."""
    alike = (ruling for other, ruling in rulings.items() if other.value.text == mention.value.text and ruling.ok)
    kept = (ruling for ruling in alike if ruling.rule in ("recomputed", "shown_working", "general_knowledge"))
    return None if mention.target.is_small else next(kept, None)


def _is_meant(mention: Mention) -> bool:
    return mention.mood != Mood.UNMEANT and not cues.NEGATION.search(mention.clause.words)


def _miscalculated(working: Working) -> Ruling:
    reason = f"{working.text} is {working.value:.10g}"
    return Ruling(Status.CONTRADICTED, reason, rule="wrong_arithmetic", proof=True, formula=working.text)


def _calculated(working: Working, rulings: dict[Mention, Ruling]) -> Ruling:
    cells = [ruling.cell for ruling in map(rulings.get, working.operands) if ruling and ruling.ok and ruling.cell]
    ruling = Ruling(Status.DERIVED, f"recomputed: {working.text}", cells[0].receipt if cells else None)
    return replace(ruling, rule="shown_working", evidence=locations(*cells), formula=working.text)


class _EarlierAnswers:
    """A total that an earlier answer derived may be repeated without its operands. That answer is judged again."""

    def __init__(self, answers: Sequence[str], evidence: Evidence, rules: VerifyRules) -> None:
        self._answers = [answer for answer in answers if len(answer) < _MAX_EARLIER_ANSWER]
        self._record, self._rules = evidence.record, rules
        self._judged: dict[str, dict[Mention, Ruling]] = {}

    def derivation_of(self, mention: Mention) -> Ruling | None:
        text = mention.value.text
        if len(text) < _MIN_REPEATED:
            return None
        rulings = (pair for answer in self._answers if text in answer for pair in self._rulings(answer).items())
        return next(
            (ruling for other, ruling in rulings if ruling.status == Status.DERIVED and other.value.text == text), None
        )

    def _rulings(self, answer: str) -> dict[Mention, Ruling]:
        if answer not in self._judged:
            context = Context(read_prose(answer), "")
            mentions = [mention for mention in read_mentions(context) if mention.value.shape != "path"]
            self._judged[answer] = judge_values(mentions, Evidence(self._record, context.values), self._rules)
        return self._judged[answer]


def _excused(mention: Mention, ruling: Ruling, evidence: Evidence, rules: VerifyRules) -> Ruling:
    """Pass general knowledge, and tell when the receipt may lie in a result that cannot be read."""
    if rules.general_knowledge == "allow" and ruling.rule != "from_memory" and _is_general(mention, ruling, evidence):
        return Ruling(Status.UNCHECKED, "general knowledge", rule="general_knowledge")
    if rules.arithmetic == "recompute" and evidence.this_turn and _is_worked_out(mention):
        return Ruling(Status.UNCHECKED, "the result of a formula that the gate cannot read", rule="formula_result")
    if unreadable := next((receipt for receipt in evidence.this_turn if is_unreadable(receipt.raw)), None):
        cause = f"the result of {unreadable.call.name} is an image or other data that cannot be read"
        return replace(ruling, reason=f"{ruling.reason} ({cause})")
    return ruling


def _is_worked_out(mention: Mention) -> bool:
    """A formula of the answer comes to this, perhaps as a percentage or in the next unit."""
    found = latex.results(mention.context.prose.text) if mention.value.amounts else ()
    sizes = (abs(result) * scale for result in found for scale in (1, 100, 1e3, 1e-3))
    return any(band.low <= size <= band.high for size in sizes for band in mention.target.bands)


def _is_general(mention: Mention, ruling: Ruling, evidence: Evidence) -> bool:
    """It is told as common knowledge, or it is background on which no result bears."""
    words, at = mention.clause.words, mention.value.start - mention.clause.start
    start, stop = words.rfind(", ", 0, at) + 1, words.find(", ", at + len(mention.value.text))
    # The cue stands between the same commas as the value, or in a short opener such as "Typically,".
    is_date = any(moment.day for moment in mention.value.moments)
    if not is_date and cues.GENERAL.search(words[start if start > _MAX_OPENER else 0 : stop if stop > 0 else None]):
        return True
    if cues.OBSERVED.search(words):
        return False
    if mention.clause.line.form == "leaf" and mention.label & quantities.CHOSEN:
        return True
    if mention.value.amounts and is_year(mention):
        return not evidence.in_its_place(mention.before, mention.value, mention.after)
    if mention.value.amounts and is_estimate(mention):
        return not ruling.cell or ruling.cell.label.isdisjoint(mention.label)
    if any(moment.year and not (moment.day or moment.quarter) for moment in mention.value.moments):
        if mention.value.text.split()[0] in mention.context.question:
            return False
        return not any(not cell.row.is_free_text for sheet in evidence.records for cell in sheet.times)
    if any(receipt.result.failed for receipt in evidence.this_turn):
        return False
    question = mention.context.question.lower()
    if quantities.OWN_KNOWLEDGE.search(question) and not ruling.cell:
        return True
    # A call that brought back a name or a place leaves the rest of a general question to the model.
    is_unaided = all(len(r.text) < _A_NAME and not quantities.DIGITS.search(r.text) for r in evidence.this_turn)
    if not is_unaided or not cues.GENERAL_QUESTION.match(question):
        return False
    if cues.OF_OWN_CASE.search(question) or (evidence.receipts and cues.FOLLOW_UP.match(question)):
        return False
    is_lookup = cues.HERE_AND_NOW.search(question) or cues.HERE_AND_NOW.search(words)
    return not is_lookup and not any(map(is_identifier, mention.context.asked))
