"""Judge all the values of an answer together, since one that has passed may be an operand for another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from harness.guards.gate.bind.binding import Binder
from harness.guards.gate.bind.coverage import is_identifier
from harness.guards.gate.bind.parallels import misplaced
from harness.guards.gate.derive.arithmetic import Known
from harness.guards.gate.derive.terms import is_number
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.cells import of_binding
from harness.guards.gate.judge.identifiers import IdentifierJudge
from harness.guards.gate.judge.numbers import NumberJudge
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.judge.times import TimeJudge
from harness.guards.gate.read.mentions import Context, Mention, read_mentions
from harness.guards.gate.read.opinions import is_own_judgement
from harness.guards.gate.read.prose import read_prose
from harness.guards.gate.verdict import Status
from harness.guards.receipts.decoding import is_unreadable
from harness.guards.vocabulary import cues
from harness.policies.model import VerifyRules

_ROUNDS = 3
_MIN_REPEATED = 3
_MAX_EARLIER_ANSWER = 10_000
_MAX_OPENER = 16


def judge_values(
    mentions: list[Mention], evidence: Evidence, rules: VerifyRules, earlier_answers: Sequence[str] = ()
) -> tuple[dict[Mention, Ruling], list[Known]]:
    """Look every value up, then settle the rest in rounds. Gives each one's ruling, and the values that passed."""
    binder = Binder(evidence, mentions)
    identifiers = IdentifierJudge(evidence, binder, rules)
    judges: dict[str, NumberJudge | TimeJudge | IdentifierJudge] = {
        "number": NumberJudge(evidence, binder, rules),
        "time": TimeJudge(evidence, binder, rules),
        "id": identifiers,
        "path": identifiers,
    }
    earlier = _EarlierAnswers(earlier_answers, evidence, rules)
    found = {mention: judges[mention.value.shape].look_up(mention) for mention in mentions}
    bound = {m: r.cell for m, r in found.items() if r and r.ok and r.cell and m.value.amounts and is_number(r.cell)}
    found |= {mention: of_binding(binding) for mention, binding in misplaced(bound, binder)}
    rulings = {mention: ruling for mention, ruling in found.items() if ruling and ruling.ok}
    known = [Known(mention, ruling.cell) for mention, ruling in rulings.items() if ruling.status != Status.UNCHECKED]

    def settle(mention: Mention) -> Ruling:
        if is_own_judgement(mention, evidence.record):
            return Ruling(Status.UNCHECKED, "the model's own judgement", rule="own_judgement")
        ruling = judges[mention.value.shape].settle(mention, found[mention], known)
        if not ruling.ok and found[mention] is None and mention.value.amounts:
            ruling = earlier.derivation_of(mention) or ruling
        return _excused(mention, ruling, evidence, rules) if ruling.status == Status.UNSUPPORTED else ruling

    operands_tried: dict[Mention, int] = {}
    for _ in range(_ROUNDS):
        for mention in mentions:
            has_passed = mention in rulings and rulings[mention].ok
            if has_passed or operands_tried.get(mention) == len(known):
                continue
            operands_tried[mention] = len(known)
            ruling = rulings[mention] = settle(mention)
            if ruling.ok and (ruling.status != Status.UNCHECKED or mention.value.amounts):
                known.append(Known(mention, exact=ruling.term))
    return rulings, known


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
            self._judged[answer], _ = judge_values(mentions, Evidence(self._record, context.values), self._rules)
        return self._judged[answer]


def _excused(mention: Mention, ruling: Ruling, evidence: Evidence, rules: VerifyRules) -> Ruling:
    """Pass general knowledge, and tell when the receipt may lie in a result that cannot be read."""
    if rules.general_knowledge == "allow" and (
        _is_told_as_general(mention) or _answers_a_general_question(mention, evidence)
    ):
        return Ruling(Status.UNCHECKED, "general knowledge", rule="general_knowledge")
    if unreadable := next((receipt for receipt in evidence.this_turn if is_unreadable(receipt.raw)), None):
        cause = f"the result of {unreadable.call.name} is an image or other data that cannot be read"
        return replace(ruling, reason=f"{ruling.reason} ({cause})")
    return ruling


def _is_told_as_general(mention: Mention) -> bool:
    """The cue stands between the same commas as the value, or in a short opener such as "Typically,"."""
    words, at = mention.clause.words, mention.value.start - mention.clause.start
    start = words.rfind(", ", 0, at) + 1
    stop = words.find(", ", at + len(mention.value.text))
    return bool(cues.GENERAL.search(words[start if start > _MAX_OPENER else 0 : stop if stop > 0 else None]))


def _answers_a_general_question(mention: Mention, evidence: Evidence) -> bool:
    question, words = mention.context.question.lower(), mention.clause.words
    if evidence.this_turn or not cues.GENERAL_QUESTION.match(question):
        return False
    if cues.OF_OWN_CASE.search(question) or (evidence.receipts and cues.FOLLOW_UP.match(question)):
        return False
    is_lookup = cues.HERE_AND_NOW.search(question) or cues.HERE_AND_NOW.search(words) or cues.OBSERVED.search(words)
    return not is_lookup and not any(map(is_identifier, mention.context.asked))
