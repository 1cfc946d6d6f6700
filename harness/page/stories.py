"""One run as the page shows it: redacted, shortened, and cut where its claims and their evidence stand."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from harness.guards.gate.verdict import Claim, Status, Verdict
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import Receipt
from harness.journal import plain
from harness.ledger import Run
from harness.page.matching import evidence
from harness.page.passages import Mark, Piece, pieces
from harness.redaction import Redactor, secrets_in

MAX_CALLS = 20
"""Of the calls that no claim cites, the last so many are shown."""
MAX_ANSWER = 20_000
MAX_OUTPUT = 3_000
MAX_OTHER = 1_200

Judged = tuple[str, Verdict]


@dataclass(frozen=True)
class ShownClaim:
    number: int
    text: str
    status: Status
    ok: bool
    reason: str
    receipt: int | None = None
    is_located: bool = False
    excerpt: str = ""
    """Only where it could not be found in the receipt."""


@dataclass(frozen=True)
class ShownReceipt:
    number: int
    tool: str
    summary: str
    failed: bool
    is_earlier: bool
    """It was on record before the user's message."""
    call: list[Piece]
    output: list[Piece]
    raw: list[Piece]
    """Empty where decoding changed nothing."""


@dataclass(frozen=True)
class Draft:
    pieces: list[Piece]
    claims: list[ShownClaim]


@dataclass
class Story:
    run: Run
    task: list[Piece] = field(default_factory=list)
    """Empty where the run's own line holds all of it."""
    drafts: list[Draft] = field(default_factory=list)
    claims: list[ShownClaim] = field(default_factory=list)
    """Of all drafts, by number."""
    dropped: list[ShownClaim] = field(default_factory=list)
    receipts: list[ShownReceipt] = field(default_factory=list)
    calls_left_out: int = 0
    ending: list[Piece] = field(default_factory=list)
    """What the user was told beyond the last draft, or in its place."""
    notes: list[str] = field(default_factory=list)

    @property
    def last_claims(self) -> list[ShownClaim]:
        return self.drafts[-1].claims if self.drafts else []

    @property
    def findings(self) -> list[ShownClaim]:
        return [claim for claim in self.last_claims if not claim.ok]

    @property
    def unchecked(self) -> list[ShownClaim]:
        return [claim for claim in self.last_claims if claim.status is Status.UNCHECKED]


def tell(
    run: Run,
    task: str,
    judged: Sequence[Judged],
    receipts: Sequence[Receipt],
    *,
    secrets: Iterable[str] = (),
    ending: str = "",
    notes: Iterable[str] = (),
) -> Story:
    """`receipts` are the run's own. Text is redacted whole, before anything is cut from it."""
    cited = {claim.receipt for _, verdict in judged for claim in verdict.claims if claim.receipt}
    # Escapes can hide a secret's shape until the result is decoded.
    decoded = [each.text for each in cited.union(receipts) if each.text != each.raw]
    redact = Redactor(chain(secrets, *map(secrets_in, decoded)))
    quoting = redact.with_pieces
    is_abridged = len(task) > len(run.task) or "\n" in task.strip()
    story = Story(
        run, pieces(redact(task) if is_abridged else "", MAX_OTHER), ending=pieces(quoting(ending), MAX_OUTPUT)
    )
    story.notes = [quoting(note) for note in notes]
    exhibits = _Exhibits(receipts, redact)
    covered = {draft: quoting(draft) for draft, _ in judged}
    for draft, verdict in judged:
        shown, marks = [], []
        for number, claim in enumerate(verdict.claims, len(story.claims)):
            receipt, is_located = exhibits.cite(claim, number, draft)
            text, excerpt = _text_of(claim, covered, redact), "" if is_located else quoting(claim.excerpt)
            reason = quoting(claim.reason)
            shown.append(ShownClaim(number, text, claim.status, claim.ok, reason, receipt, is_located, excerpt))
            if 0 <= claim.start < claim.end <= len(draft):
                marks.append(Mark(claim.start, claim.end, number))
        story.claims += shown
        # Where claims overlap, the text is marked as the one that fails, and else as the shorter one.
        marks.sort(key=lambda mark: (story.claims[mark.claim].ok, mark.end - mark.start))
        story.drafts.append(Draft(pieces(covered[draft], MAX_ANSWER, marks), shown))
    for claim in judged[-1][1].dropped if judged else ():
        story.dropped.append(
            ShownClaim(-1, _text_of(claim, covered, redact), claim.status, False, quoting(claim.reason))
        )
    story.receipts, story.calls_left_out = exhibits.shown()
    return story


def _text_of(claim: Claim, covered: dict[str, str], redact: Redactor) -> str:
    """A claim may be too short a piece of a secret to be known for one, so it is cut from its redacted draft."""
    span = slice(claim.start, claim.end)
    text = next((covered[draft][span] for draft in covered if draft[span] == claim.text), None)
    return redact.with_pieces(claim.text) if text is None else text


@dataclass
class _Exhibit:
    receipt: Receipt
    number: int
    is_cited: bool = False
    call_marks: list[Mark] = field(default_factory=list)
    output_marks: list[Mark] = field(default_factory=list)

    @cached_property
    def call(self) -> str:
        arguments = plain(self.receipt.args, str, foreign=True)
        if len(arguments) == 1 and self.receipt.command:
            return self.receipt.command
        return json.dumps(arguments, ensure_ascii=False) if arguments else ""

    @cached_property
    def output(self) -> str:
        """As the gate read it, with the other fields of its wrappers below."""
        wrappers = self.receipt.decoded.envelopes
        fields = [f"{name}: {as_text(value) or '-'}" for wrapper in wrappers for name, value in wrapper.items()]
        return "\n\n".join(filter(None, [self.receipt.text.rstrip("\n"), "\n".join(fields)]))


class _Exhibits:
    """The receipts of one run, with the marks that claims have put on them."""

    def __init__(self, own: Sequence[Receipt], redact: Redactor) -> None:
        self._redact = redact
        self._own = len(own)
        self._all = [_Exhibit(receipt, number) for number, receipt in enumerate(own)]
        self._by_identity = {_identity(exhibit.receipt): exhibit for exhibit in self._all}

    def cite(self, claim: Claim, number: int, draft: str) -> tuple[int | None, bool]:
        """The number of the claim's receipt, and whether a place in it was marked."""
        if claim.receipt is None:
            return None, False
        exhibit = self._by_identity.get(_identity(claim.receipt))
        if exhibit is None:
            exhibit = self._by_identity[_identity(claim.receipt)] = _Exhibit(claim.receipt, len(self._all))
            self._all.append(exhibit)
        exhibit.is_cited = True
        places = [(exhibit.output, exhibit.output_marks), (exhibit.call, exhibit.call_marks)]
        for text, marks in places[::-1] if claim.status is Status.GIVEN else places:
            if spans := evidence(claim, draft, text):
                marks += [Mark(*span, number) for span in spans]
                return exhibit.number, True
        return exhibit.number, False

    def shown(self) -> tuple[list[ShownReceipt], int]:
        kept = [each for each in self._all if each.is_cited or each.number >= self._own - MAX_CALLS]
        return [self._shown(each) for each in kept], len(self._all) - len(kept)

    def _shown(self, exhibit: _Exhibit) -> ShownReceipt:
        receipt, redact = exhibit.receipt, self._redact
        call, output = redact(exhibit.call), redact(exhibit.output)
        return ShownReceipt(
            exhibit.number,
            redact(receipt.call.name),
            " ".join(call[:100].split()),
            receipt.failed,
            exhibit.number >= self._own,
            pieces(call, MAX_OTHER, exhibit.call_marks),
            pieces(output, MAX_OUTPUT, exhibit.output_marks),
            pieces(redact(receipt.raw), MAX_OTHER) if receipt.raw != receipt.text else [],
        )


def _identity(receipt: Receipt) -> object:
    """Each stored draft comes with its own copies of the receipts, and providers reuse the ids of calls."""
    return receipt.call.id, receipt.call.name, receipt.args_text, receipt.raw
