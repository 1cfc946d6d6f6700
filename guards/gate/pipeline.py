"""Run the stages over one answer and gather their rulings into a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from harness.guards.gate import budget
from harness.guards.gate.exemptions import exempted
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.truncation import truncation_note
from harness.guards.gate.judge.events import judge_events
from harness.guards.gate.judge.guesses import GuessJudge
from harness.guards.gate.judge.hearsay import HearsayJudge
from harness.guards.gate.judge.names import judge_names
from harness.guards.gate.judge.pages import held_to_page
from harness.guards.gate.judge.quotes import QuoteJudge
from harness.guards.gate.judge.scopes import held_to_authority, held_to_sections
from harness.guards.gate.judge.values import judge_values
from harness.guards.gate.read.mentions import Context, read_mentions
from harness.guards.gate.read.prose import Clause, Mood, Prose, read_prose
from harness.guards.gate.read.spellings import is_checkable
from harness.guards.gate.verdict import Checker, Claim, Kind, Status, Verdict
from harness.guards.receipts.record import Record
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex
from harness.policies.model import VerifyRules

MAX_VALUES = 5_000
MAX_PARTS = 10_000
_EARLIER_ANSWERS = 6
# A finding about the whole answer marks its opening.
_REFUSAL_SPAN = 80
_OPEN_ACTION_SPAN = 120

_KINDS = {"number": Kind.NUMBER, "time": Kind.TIME, "id": Kind.IDENTIFIER, "path": Kind.FILE}
_VALUE = regex(r"\d[\w.:/-]*(?:,\d{3})*")


def judge(
    answer: str,
    record: Record,
    rules: VerifyRules,
    rejected: Sequence[str] = (),
    checkers: Sequence[Checker] = (),
    deeds_only: bool = False,
) -> Verdict:
    if cause := _excess(answer):
        return _refusal(answer, cause)
    context = Context(read_prose(answer), record.user_texts[-1] if record.user_texts else "")
    evidence = Evidence(record, context.values)
    try:
        with budget.limited(sum(len(receipt.raw) for receipt in record.receipts), len(context.values)):
            claims = (
                _events(context, evidence, deeds_only=True) if deeds_only else _all_claims(context, evidence, rules)
            )
    except budget.TooMuchWorkError:
        return _refusal(answer, "the answer makes too many claims about this many results")
    claims += [_of_checker(claim) for checker in checkers for claim in checker(answer, record.receipts)]
    earlier = [claim for draft in rejected for claim in judge(draft, record, rules).findings]
    dropped = tuple({claim.text: claim for claim in earlier if claim.text not in answer}.values())
    claims = exempted(claims, answer, rules.allow)
    if all(claim.ok for claim in claims):
        claims += exempted(_still_open(context.prose, dropped, claims), answer, rules.allow)
    claims.sort(key=lambda claim: (claim.start, claim.end))
    return Verdict(tuple(claims), dropped)


def _excess(answer: str) -> str:
    """The limit that the answer is past. Told without reading it, so that the refusal is quick."""
    if len(answer) > budget.MAX_ANSWER:
        return f"the answer is longer than {budget.MAX_ANSWER:,} characters"
    if sum(map(answer.count, ("\n", "|", ". ", ";"))) > MAX_PARTS:
        return f"the answer has more than {MAX_PARTS:,} lines, sentences and table cells"
    if len(answer) > MAX_VALUES and len(_VALUE.findall(answer)) > MAX_VALUES:
        return f"the answer holds more than {MAX_VALUES:,} values"
    return ""


def _refusal(answer: str, cause: str) -> Verdict:
    reason = f"{cause}, too much to check; give a shorter one"
    opening = answer[:_REFUSAL_SPAN]
    return Verdict((Claim(opening, 0, len(opening), Kind.FILE, Status.UNSUPPORTED, reason, rule="limit", proof=True),))


def _of_checker(claim: Claim) -> Claim:
    """What a user's own check finds is not for a model to argue away."""
    return replace(claim, rule=claim.rule or "checker", proof=not claim.ok)


def _all_claims(context: Context, evidence: Evidence, rules: VerifyRules) -> list[Claim]:
    record = evidence.record

    def facts(scope: Record) -> list[Claim]:
        return _facts(context, evidence if scope is record else Evidence(scope, context.values), rules)

    def in_sections(scope: Record) -> list[Claim]:
        return held_to_sections(facts(scope), context.prose.text, scope, facts)

    claims = held_to_authority(in_sections(record), record, rules.authoritative, in_sections)
    return [*(_with_rounding(claim, record) for claim in claims), *_events(context, evidence)]


def _facts(context: Context, evidence: Evidence, rules: VerifyRules) -> list[Claim]:
    """The claims of copied text, of values and of names."""
    answer = context.prose.text
    quotes = QuoteJudge(context, evidence)
    quoted = dict(quotes.rulings())
    mentions = [
        mention
        for mention in read_mentions(context)
        if (mention.value.shape in ("number", "time") or is_checkable(mention))
        and not quotes.covers(mention.value.start)
    ]
    rulings = judge_values(mentions, evidence, rules, evidence.record.answers[-_EARLIER_ANSWERS:])
    bound = {mention: ruling.cell for mention, ruling in rulings.items() if ruling.ok and ruling.cell}
    hearsay, guesses = HearsayJudge(context, evidence, rules), GuessJudge(context, evidence)
    claims = []
    for mention, found in rulings.items():
        ruling = held_to_page(mention, guesses.review(mention, hearsay.review(mention, found)), evidence)
        if not (mention.is_word and ruling.status == Status.UNCHECKED):
            claims.append(ruling.claim(answer, mention.value.start, mention.value.end, _KINDS[mention.value.shape]))
    names = dict([*guesses.names(), *judge_names(context, evidence, bound, rules), *hearsay.names()])
    claims += [ruling.claim(answer, *span, Kind.FILE) for span, ruling in quoted.items() if span not in names]
    return [*claims, *(ruling.claim(answer, *span, Kind.NAME) for span, ruling in names.items())]


def _events(context: Context, evidence: Evidence, *, deeds_only: bool = False) -> list[Claim]:
    rulings = judge_events(context, evidence, deeds_only=deeds_only)
    return [ruling.claim(context.prose.text, *span, Kind.ACTION) for span, ruling in rulings]


def _with_rounding(claim: Claim, record: Record) -> Claim:
    """A model that cut a number short takes it for copied, unless it is told why it is not."""
    is_wrong = claim.kind == Kind.NUMBER and claim.status in (Status.CONTRADICTED, Status.UNSUPPORTED)
    if not is_wrong or (note := truncation_note(claim, record)) is None:
        return claim
    return replace(claim, reason=f"{note}; {claim.reason}")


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
    return [replace(action, text=opening, start=0, end=len(opening), reason=reason, rule="still_open")]


def _takes_back(clause: Clause) -> bool:
    words = cues.NO_TROUBLE.sub("", clause.words)
    return clause.mood == Mood.UNMEANT or bool(cues.WENT_WRONG.search(words) or cues.DENIAL.search(words))
