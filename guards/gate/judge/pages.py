"""A count or a sum that is told as the whole, although its result is only one page."""

from __future__ import annotations

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.rulings import Ruling, at_place
from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.verdict import Location, Status
from harness.guards.receipts.pages import cut_off
from harness.guards.vocabulary import quantities
from harness.guards.vocabulary.languages import ENGLISH


def held_to_page(mention: Mention, ruling: Ruling, evidence: Evidence) -> Ruling:
    first, context = ruling.receipt, mention.context
    if first is None or not ruling.ok or not mention.value.amounts or mention.target.is_bound:
        return ruling
    is_tally = ruling.rule in ("counted", "own_argument") or (ruling.term and len(ruling.term.leaves) > 1)
    is_page_size = ruling.cell and quantities.PAGE_SIZE.fullmatch(ruling.cell.key)
    # In another language, the words that confine a claim to its page go unread.
    may_be_of_page = context.prose.language is not ENGLISH or quantities.OF_A_PAGE.search(context.prose.plain.lower())
    if not (is_tally or is_page_size) or may_be_of_page:
        return ruling
    last = next(each for each in reversed(evidence.receipts) if each is first or each.verbs == first.verbs)
    more = cut_off(last)
    if more and ruling.cell and Location(last, *more).text == ruling.cell.key:
        # It is the total that shows the page to be a part.
        return ruling
    if not more or not quantities.OF_ALL.search(f"{mention.clause.words} {context.question.lower()}"):
        return ruling
    reason = "this covers one page, and there may be more; fetch the rest"
    return at_place(Status.UNSUPPORTED, "one_page", reason, Location(last, *more))
