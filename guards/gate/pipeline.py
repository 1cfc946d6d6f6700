"""Run the stages over one answer and gather their rulings into a verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.guards.gate import budget
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.authority import held_to_authority, with_truncation_named
from harness.guards.gate.judge.checks import CheckJudge
from harness.guards.gate.judge.hearsay import HearsayJudge
from harness.guards.gate.judge.names import NameJudge
from harness.guards.gate.judge.performed import ActionJudge
from harness.guards.gate.judge.quotes import QuoteJudge
from harness.guards.gate.judge.report_sections import held_to_chapters
from harness.guards.gate.judge.states import StateJudge
from harness.guards.gate.judge.values import judge_values
from harness.guards.gate.read.admissions import reports_failure
from harness.guards.gate.read.check_claims import read_checks
from harness.guards.gate.read.mentions import Context, read_mentions
from harness.guards.gate.read.prose import Clause, Mood, Prose, read_prose
from harness.guards.gate.read.spellings import is_checkable
from harness.guards.gate.verdict import Checker, Claim, Kind, Status, Verdict
from harness.guards.receipts.record import Record
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import VerifyRules

MAX_ANSWER = 100_000
MAX_VALUES = 1_000
MAX_PARTS = 5_000
_EARLIER_ANSWERS = 6
# A finding about the whole answer marks its opening.
_REFUSAL_SPAN = 80
_OPEN_ACTION_SPAN = 120

_KINDS = {"number": Kind.NUMBER, "time": Kind.TIME, "id": Kind.IDENTIFIER, "path": Kind.FILE}
_NO_FAILURE = regex(r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} fail\w*|\bfail\w*\W{1,3}0\b|\bfind any\b")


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
    try:
        with budget.limited(sum(len(receipt.raw) for receipt in record.receipts)):
            claims = _first_claims(context, rules, record)
            claims = held_to_authority(claims, record, rules.authoritative, partial(_first_claims, context, rules))
            claims = [with_truncation_named(claim, record) for claim in claims]
    except budget.TooMuchWorkError:
        return _refusal(answer, "the answer makes too many claims about this many results")
    claims += [claim for checker in checkers for claim in checker(answer, record.receipts)]
    earlier = [claim for draft in rejected for claim in judge(draft, record, rules, (), ()).findings]
    dropped = tuple({claim.text: claim for claim in earlier if claim.text not in answer}.values())
    if all(claim.ok for claim in claims):
        claims += _still_open(context.prose, dropped, claims)
    claims = sorted((_exempt(claim, rules) for claim in claims), key=lambda claim: (claim.start, claim.end))
    return Verdict(tuple(claims), dropped, reports_failure(context.prose, record))


def _refusal(answer: str, cause: str) -> Verdict:
    reason = f"{cause}, too much to check; give a shorter one"
    opening = answer[:_REFUSAL_SPAN]
    return Verdict((Claim(opening, 0, len(opening), Kind.FILE, Status.UNSUPPORTED, reason),))


def _first_claims(context: Context, rules: VerifyRules, record: Record) -> list[Claim]:
    claims = [claim for claim in _claims(context, record, rules) if claim.text]
    return held_to_chapters(claims, context.prose.text, record, lambda part: _claims(context, part, rules))


def _claims(context: Context, record: Record, rules: VerifyRules) -> Iterator[Claim]:
    answer = context.prose.text
    evidence = Evidence(record, context.values)
    quotes = QuoteJudge(context, evidence)
    quoted = list(quotes.rulings())
    mentions = [
        mention
        for mention in read_mentions(context)
        if (mention.value.shape in ("number", "time") or is_checkable(mention))
        and not quotes.covers(mention.value.start)
    ]
    rulings, known = judge_values(mentions, evidence, rules, record.answers[-_EARLIER_ANSWERS:])
    hearsay = HearsayJudge(context, evidence, rules)
    for mention, found in rulings.items():
        ruling = hearsay.review(mention, found)
        if not (mention.is_word and ruling.status == Status.UNCHECKED):
            yield ruling.claim(answer, mention.value.start, mention.value.end, _KINDS[mention.value.shape])
    heard = dict(hearsay.names())
    yield from (ruling.claim(answer, *span, Kind.FILE) for span, ruling in quoted if span not in heard)
    yield from (ruling.claim(answer, *span, Kind.NAME) for span, ruling in heard.items())
    yield from _actions(context, evidence)
    for span, ruling in NameJudge(context, evidence, known, rules).rulings():
        yield ruling.claim(answer, *span, Kind.NAME)


def _actions(context: Context, evidence: Evidence) -> Iterator[Claim]:
    answer = context.prose.text
    for action, ruling in ActionJudge(context, evidence).rulings():
        yield ruling.claim(answer, action.start, action.end, Kind.ACTION)
    checks = CheckJudge(context, evidence)
    for check in read_checks(context):
        if done := checks.judge(check):
            yield done.claim(answer, check.start, check.end, Kind.ACTION)
    yield from (ruling.claim(answer, *span, Kind.ACTION) for span, ruling in StateJudge(context, evidence).rulings())


def _still_open(prose: Prose, dropped: Sequence[Claim], claims: Sequence[Claim]) -> list[Claim]:
    """A rejected action has to be shown or taken back: "47 passed" must not become "all good"."""
    action = next((claim for claim in dropped if claim.kind == Kind.ACTION), None)
    if action is None or any(map(_takes_back, prose.clauses)):
        return []
    if action.receipt and any(claim.receipt is action.receipt and claim.kind == Kind.ACTION for claim in claims):
        return []
    opening = prose.text[:_OPEN_ACTION_SPAN]
    reason = (
        f'your earlier claim "{action.text}" still has no receipt; show it with a tool, or say that it did not happen'
    )
    return [Claim(opening, 0, len(opening), Kind.ACTION, Status.UNSUPPORTED, reason, action.receipt)]


def _takes_back(clause: Clause) -> bool:
    words = _NO_FAILURE.sub("", clause.words)
    return clause.mood == Mood.UNMEANT or bool(cues.WENT_WRONG.search(words) or cues.DENIAL.search(words))


def _exempt(claim: Claim, rules: VerifyRules) -> Claim:
    if claim.ok:
        return claim
    for rule in rules.allow:
        if rule.kind in (None, claim.kind) and re.fullmatch(rule.matches, claim.text):
            reason = f"exempted by verify.allow: {rule.reason or rule.matches}"
            return replace(claim, status=Status.UNCHECKED, reason=reason)
    return claim
