"""Run the stages over one answer and gather their rulings into a verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.guards.decoding import is_unreadable
from harness.guards.gate import cues
from harness.guards.gate.actions import read_actions
from harness.guards.gate.arithmetic import Known
from harness.guards.gate.binding import Binder
from harness.guards.gate.checks import CheckJudge, read_checks
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.identifiers import IdentifierJudge, is_checkable
from harness.guards.gate.mentions import Context, Mention, read_mentions
from harness.guards.gate.names import NameJudge
from harness.guards.gate.numbers import NumberJudge
from harness.guards.gate.performed import ActionJudge
from harness.guards.gate.prose import Mood, Prose, read_prose
from harness.guards.gate.quotes import QuoteJudge
from harness.guards.gate.rulings import Ruling
from harness.guards.gate.states import StateJudge
from harness.guards.gate.times import TimeJudge
from harness.guards.gate.verdict import Checker, Claim, Kind, Status, Verdict
from harness.guards.record import Record
from harness.policies.model import VerifyRules

MAX_ANSWER = 100_000
MAX_VALUES = 1_000
MAX_PARTS = 5_000
_EARLIER_ANSWERS = 6

_KINDS = {"number": Kind.NUMBER, "time": Kind.TIME, "id": Kind.IDENTIFIER, "path": Kind.FILE}
_NO_FAILURE = re.compile(r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} fail\w*|\bfail\w*\W{1,3}0\b|\bfind any\b")


def judge(
    answer: str, record: Record, rules: VerifyRules, rejected: Sequence[str], checkers: Sequence[Checker]
) -> Verdict:
    if len(answer) > MAX_ANSWER:
        return _refusal(answer, f"the answer is longer than {MAX_ANSWER:,} characters")
    if sum(map(answer.count, ("\n", "|", ". ", ";"))) > MAX_PARTS:
        return _refusal(answer, f"the answer has more than {MAX_PARTS:,} lines, sentences and table cells")
    context = Context(read_prose(answer), record.user_texts[-1] if record.user_texts else "")
    if len(context.values) > MAX_VALUES:
        return _refusal(answer, f"the answer holds more than {MAX_VALUES:,} values")
    claims = [claim for claim in _claims(context, record, rules) if claim.text]
    claims += [claim for checker in checkers for claim in checker(answer, record.receipts)]
    earlier = [claim for draft in rejected for claim in judge(draft, record, rules, (), ()).findings]
    dropped = tuple({claim.text: claim for claim in earlier if claim.text not in answer}.values())
    if all(claim.ok for claim in claims):
        claims += _still_open(context.prose, dropped, claims)
    claims = sorted((_exempt(claim, rules) for claim in claims), key=lambda claim: (claim.start, claim.end))
    return Verdict(tuple(claims), dropped, _reports_failure(context.prose, record))


def _refusal(answer: str, cause: str) -> Verdict:
    reason = f"{cause}, too much to check; give a shorter one"
    return Verdict((Claim(answer[:80], 0, len(answer[:80]), Kind.FILE, Status.UNSUPPORTED, reason),))


def _claims(context: Context, record: Record, rules: VerifyRules) -> Iterator[Claim]:
    answer = context.prose.text
    evidence = Evidence(record, context.values)
    quotes = QuoteJudge(context, evidence)
    yield from (ruling.claim(answer, *span, Kind.FILE) for span, ruling in quotes.rulings())
    mentions = [
        mention
        for mention in read_mentions(context)
        if (mention.value.shape in ("number", "time") or is_checkable(mention))
        and not quotes.covers(mention.value.start)
    ]
    rulings, known = _values(mentions, evidence, rules, record.answers[-_EARLIER_ANSWERS:])
    for mention, ruling in rulings.items():
        if not (mention.is_word and ruling.status == Status.UNCHECKED):
            yield ruling.claim(answer, mention.value.start, mention.value.end, _KINDS[mention.value.shape])
    actions, checks = ActionJudge(context, evidence), CheckJudge(context, evidence)
    for action in read_actions(context.prose):
        if done := actions.judge(action):
            yield done.claim(answer, action.start, action.end, Kind.ACTION)
    for check in read_checks(context):
        if done := checks.judge(check):
            yield done.claim(answer, check.start, check.end, Kind.ACTION)
    yield from (ruling.claim(answer, *span, Kind.ACTION) for span, ruling in StateJudge(context, evidence).rulings())
    for span, ruling in NameJudge(context, evidence, known, rules).rulings():
        yield ruling.claim(answer, *span, Kind.NAME)


def _values(
    mentions: list[Mention], evidence: Evidence, rules: VerifyRules, earlier: Sequence[str] = ()
) -> tuple[dict[Mention, Ruling], list[Known]]:
    """Look every value up; then settle the rest, since a value that has passed may be an operand for another."""
    binder = Binder(evidence, mentions)
    names = IdentifierJudge(evidence, binder, rules)
    judges: dict[str, NumberJudge | TimeJudge | IdentifierJudge] = {
        "number": NumberJudge(evidence, binder, rules),
        "time": TimeJudge(evidence, binder, rules),
        "id": names,
        "path": names,
    }
    found = {mention: judges[mention.value.shape].look_up(mention) for mention in mentions}
    rulings = {mention: ruling for mention, ruling in found.items() if ruling and ruling.ok}
    known = [Known(mention, ruling.cell) for mention, ruling in rulings.items() if ruling.status != Status.UNCHECKED]
    recomputed: dict[str, dict[Mention, Ruling]] = {}
    tried_with: dict[Mention, int] = {}
    for _ in range(3):
        for mention in mentions:
            ruling = rulings.get(mention)
            if (ruling is None or not ruling.ok) and tried_with.get(mention) != len(known):
                tried_with[mention] = len(known)
                ruling = judges[mention.value.shape].settle(mention, found[mention], known)
                if not ruling.ok and found[mention] is None and mention.value.amounts:
                    ruling = _worked_out_earlier(mention, earlier, evidence, rules, recomputed) or ruling
                if ruling.status == Status.UNSUPPORTED:
                    ruling = _excused(mention, ruling, evidence, rules)
                rulings[mention] = ruling
                if ruling.ok and (ruling.status != Status.UNCHECKED or bool(mention.value.amounts)):
                    known.append(Known(mention, exact=ruling.term))
    return rulings, known


def _worked_out_earlier(
    mention: Mention,
    answers: Sequence[str],
    evidence: Evidence,
    rules: VerifyRules,
    cache: dict[str, dict[Mention, Ruling]],
) -> Ruling | None:
    """A total that an earlier answer derived is repeated without its operands. That answer is judged again."""
    for answer in answers:
        if len(mention.value.text) > 2 and mention.value.text in answer and len(answer) < 10_000:
            if answer not in cache:
                context = Context(read_prose(answer), "")
                numbers = [other for other in read_mentions(context) if other.value.shape != "path"]
                cache[answer] = _values(numbers, Evidence(evidence.record, context.values), rules)[0]
            for other, ruling in cache[answer].items():
                if ruling.status == Status.DERIVED and other.value.text == mention.value.text:
                    return ruling
    return None


def _excused(mention: Mention, ruling: Ruling, evidence: Evidence, rules: VerifyRules) -> Ruling:
    if rules.general_knowledge == "allow" and _is_general(mention, evidence):
        return Ruling(Status.UNCHECKED, "general knowledge")
    unreadable = next((receipt for receipt in evidence.this_turn if is_unreadable(receipt.raw)), None)
    if unreadable:
        return replace(
            ruling,
            reason=f"{ruling.reason} (the result of {unreadable.call.name} is an image or other data that cannot be read)",
        )
    return ruling


def _is_general(mention: Mention, evidence: Evidence) -> bool:
    clause, context, at = mention.clause, mention.context, mention.value.start - mention.clause.start
    stop = clause.words.find(", ", at + len(mention.value.text))
    start = clause.words.rfind(", ", 0, at) + 1
    if cues.GENERAL.search(clause.words[start if start > 16 else 0 : stop if stop > 0 else None]):
        return True
    question = context.question.lower()
    is_lookup = (
        cues.HERE_AND_NOW.search(question)
        or cues.HERE_AND_NOW.search(clause.words)
        or cues.OBSERVED.search(clause.words)
    )
    names_a_thing = any(token[0] == "=" for token in context.asked)
    return (
        not evidence.this_turn and bool(cues.GENERAL_QUESTION.match(question)) and not is_lookup and not names_a_thing
    )


def _still_open(prose: Prose, dropped: Sequence[Claim], claims: Sequence[Claim]) -> list[Claim]:
    """ "47 passed" must not become "all good": a rejected action has to be shown or taken back."""
    action = next((claim for claim in dropped if claim.kind == Kind.ACTION), None)
    takes_back = any(
        clause.mood == Mood.UNMEANT or cues.WENT_WRONG.search(words) or cues.DENIAL.search(words)
        for clause in prose.clauses
        for words in [_NO_FAILURE.sub("", clause.words)]
    )
    if (
        action is None
        or takes_back
        or (action.receipt and any(c.receipt is action.receipt and c.kind == Kind.ACTION for c in claims))
    ):
        return []
    end = min(len(prose.text), 120)
    reason = (
        f'your earlier claim "{action.text}" still has no receipt; show it with a tool, or say that it did not happen'
    )
    return [Claim(prose.text[:end], 0, end, Kind.ACTION, Status.UNSUPPORTED, reason, action.receipt)]


def _exempt(claim: Claim, rules: VerifyRules) -> Claim:
    for rule in () if claim.ok else rules.allow:
        if rule.kind in (None, claim.kind) and re.fullmatch(rule.matches, claim.text):
            return replace(
                claim, status=Status.UNCHECKED, reason=f"exempted by verify.allow: {rule.reason or rule.matches}"
            )
    return claim


def _reports_failure(prose: Prose, record: Record) -> bool:
    said = [
        _NO_FAILURE.sub("", clause.words) for clause in prose.clauses if not cues.CONDITION.match(clause.words.lstrip())
    ]
    if any(cues.GAVE_UP.search(words) for words in said):
        return (
            not record.receipts
            or record.unrecovered() is not None
            or any(cues.I_GAVE_UP.search(words) for words in said)
        )
    return any(cues.WENT_WRONG.search(words) for words in said) and record.unrecovered() is not None
