"""One run as the page shows it: redacted, shortened, and cut where its claims and their evidence stand."""

from __future__ import annotations

import hashlib
import re
import shlex
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from harness.guards.gate.verdict import Claim, Status, Verdict
from harness.guards.receipts.receipt import Receipt
from harness.ledger import Run
from harness.ledger.labels import REJECT, Label
from harness.page.endings import Ending
from harness.page.exhibits import MAX_OTHER, MAX_OUTPUT, Exhibits, ShownReceipt
from harness.page.passages import Mark, Piece, pieces
from harness.redaction import MASK, Redactor, secrets_in, secrets_of

Redact = Callable[[str], str]

MAX_ANSWER = 20_000
_MAX_SPAN = 120
_PLAIN_ID = re.compile(r"[\w-]+")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")


@dataclass(frozen=True)
class Judged:
    text: str
    verdict: Verdict | None
    """None if the gate was off."""
    label: Label | None = None
    citations: str = ""
    review: str = ""


@dataclass(frozen=True)
class ShownClaim:
    key: str
    """Its draft and its offsets, which a rewritten page does not change."""
    claim: Claim
    """With its texts redacted."""
    tone: str
    """Its status; `muted` if it passed in a sentence that is false."""
    receipts: list[str]
    marked: list[str]
    """The text of each highlight."""
    options: str
    """What points `harness label` at it."""


@dataclass(frozen=True)
class Draft:
    pieces: list[Piece]
    claims: dict[str, ShownClaim]
    is_judged: bool
    label: Label | None
    citations: list[Piece]
    review: list[Piece]

    @property
    def findings(self) -> list[ShownClaim]:
        """A proof first: it is the surest cause."""
        return sorted((each for each in self.claims.values() if not each.claim.ok), key=lambda it: not it.claim.proof)

    @property
    def statuses(self) -> Counter[Status]:
        return Counter(each.claim.status for each in self.claims.values())


@dataclass(frozen=True)
class ShownEnding:
    key: str
    ending: Ending
    reason: str
    receipt: str
    said: list[Piece] | None


@dataclass
class Story:
    run: Run
    task: list[Piece] = field(default_factory=list)
    """Empty where the run's own line holds all of it."""
    drafts: list[Draft] = field(default_factory=list)
    dropped: list[Claim] = field(default_factory=list)
    endings: list[ShownEnding] = field(default_factory=list)
    receipts: list[ShownReceipt] = field(default_factory=list)
    calls_left_out: int = 0
    told: list[Piece] = field(default_factory=list)
    """What the user was told beyond the last draft, or in its place."""
    notes: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[ShownClaim]:
        return self.drafts[-1].findings if self.drafts else []

    @property
    def unchecked(self) -> list[Claim]:
        last = self.drafts[-1].claims.values() if self.drafts else ()
        return [each.claim for each in last if each.claim.status is Status.UNCHECKED]

    @property
    def cause(self) -> ShownClaim | ShownEnding | None:
        """What the run opens on."""
        ended = [each for each in self.endings if not each.ending.is_foreseen]
        revised = [each for draft in reversed(self.drafts) for each in draft.findings]
        causes: list[ShownClaim | ShownEnding] = [*ended, *self.findings, *self.endings, *revised]
        return causes[0] if causes else None


def anchor(run: Run) -> str:
    return f"run-{run.id if _PLAIN_ID.fullmatch(run.id) else hashlib.sha256(run.id.encode()).hexdigest()[:16]}"


def tell(
    run: Run,
    task: str,
    judged: Sequence[Judged],
    receipts: Sequence[Receipt],
    *,
    secrets: Iterable[str] = (),
    endings: Sequence[Ending] = (),
    told: str = "",
    notes: Iterable[str] = (),
) -> Story:
    """`receipts` are the run's own. Text is redacted whole, before anything is cut from it."""
    claims = [claim for each in judged if each.verdict for claim in each.verdict.claims]
    seen = {*receipts, *(at.receipt for claim in claims for at in claim.evidence)}
    seen |= {claim.receipt for claim in claims if claim.receipt}
    # Escapes can hide a secret's shape until the result is decoded, and a ledger may predate a rule of redaction.
    decoded = {task, *(each.text for each in seen)}
    redact = Redactor(chain(secrets, secrets_of([each.args for each in seen]), *map(secrets_in, decoded)))
    quoting, exhibits = cache(redact.with_pieces), Exhibits(receipts, redact)
    is_abridged = len(task) > len(run.task) or "\n" in task.strip()
    story = Story(run, pieces(redact(task) if is_abridged else "", MAX_OTHER), told=pieces(quoting(told), MAX_OUTPUT))
    story.notes = [quoting(note) for note in notes]
    covered = {each.text: quoting(each.text) for each in judged}
    for number, each in enumerate(judged, 1):
        story.drafts.append(_draft(each, number, number == len(judged), covered, exhibits, quoting))
    if judged and (last := judged[-1].verdict):
        story.dropped = [_covered(claim, covered, quoting) for claim in last.dropped]
    for number, ending in enumerate(endings, 1):
        reason = quoting(ending.report)[:MAX_OUTPUT]
        receipt = "" if ending.receipt is None else exhibits.cite(receipts[ending.receipt])
        said = None if ending.said is None else pieces(quoting(ending.said), MAX_OUTPUT)
        story.endings.append(ShownEnding(f"cause-{number}", ending, reason, receipt, said))
    story.receipts, story.calls_left_out = exhibits.shown()
    return story


def _draft(
    judged: Judged, number: int, is_last: bool, covered: dict[str, str], exhibits: Exhibits, quoting: Redact
) -> Draft:
    text, label = covered[judged.text], judged.label
    claims = judged.verdict.claims if judged.verdict else ()
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    false = {
        sentence
        for start, end in _false_spans(judged)
        for sentence in range(bisect(ends, start), bisect(ends, end - 1) + 1)
    }
    shown: dict[str, ShownClaim] = {}
    for claim in claims:
        key = f"{number}.{claim.start}-{claim.end}"
        while key in shown:
            key += "-"
        marked = [exhibits.mark(place, key) for place in claim.evidence]
        cited = [place.receipt for place in claim.evidence] or filter(None, [claim.receipt])
        keys = list(dict.fromkeys(map(exhibits.cite, cited)))
        tone = "muted" if claim.ok and bisect(ends, claim.start) in false else claim.status
        claim = _covered(claim, covered, quoting)
        options = ("" if is_last else f" --draft {number}") + _span_option(claim, text)
        shown[key] = ShownClaim(key, claim, tone, keys, marked, options)
    # Where claims overlap, the text is marked as the one that fails, and else as the shorter one.
    ranked = sorted(shown.values(), key=lambda each: (each.claim.ok, each.claim.end - each.claim.start))
    return Draft(
        pieces(text, MAX_ANSWER, [Mark(each.claim.start, each.claim.end, each.key) for each in ranked]),
        shown,
        judged.verdict is not None,
        label and replace(label, spans=[quoting(span) for span in label.spans], note=quoting(label.note)),
        pieces(quoting(judged.citations), MAX_OUTPUT),
        pieces(quoting(judged.review), MAX_OUTPUT),
    )


def _false_spans(judged: Judged) -> list[tuple[int, int]]:
    """What the gate or a person found false."""
    spans = [(claim.start, claim.end) for claim in judged.verdict.findings] if judged.verdict else []
    if judged.label and judged.label.status == REJECT:
        words = judged.label.spans or [judged.text]
        spans += [(at, at + len(each)) for each in words if (at := judged.text.find(each)) >= 0]
    return spans


def _span_option(claim: Claim, draft: str) -> str:
    """Only words that a shell will pass on just as the page shows them."""
    words = draft[claim.start : claim.end].strip().partition("\n")[0][:_MAX_SPAN]
    return f" --span {shlex.quote(words)}" if words and words.isprintable() and MASK not in words else ""


def _covered(claim: Claim, covered: dict[str, str], quoting: Redact) -> Claim:
    """A claim may be too short a piece of a secret to be known for one, so it is cut from its redacted draft."""
    span = slice(claim.start, claim.end)
    text = next((covered[draft][span] for draft in covered if draft[span] == claim.text), None)
    return replace(
        claim,
        text=quoting(claim.text) if text is None else text,
        reason=quoting(claim.reason),
        excerpt="" if claim.evidence else quoting(claim.excerpt),
        formula=quoting(claim.formula),
        quotes=tuple(map(quoting, claim.quotes)),
        receipt=None,
        evidence=(),
    )
