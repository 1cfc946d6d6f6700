"""Whether a cited call can be the deed, check or state that a claim tells of."""

from __future__ import annotations

from harness.guards.citations.sources import Source, only_prints
from harness.guards.citations.statements import Statement
from harness.guards.gate.bind.deeds import is_other_deed
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.text.values import scan, tokens
from harness.guards.vocabulary import event_words, operations
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

_ANY_WORK = vocabulary("complete finish run execute")
_PAST = regex(r"\w+ed\b")
_PROGRAM = regex(r"(?<!\S)`([a-z]+) [^`]+`")
_SWEEPING = regex(r"(?i)\b(?:all|both|every\w*|entire|whole|none|nothing|nowhere)\b")
_TRIED = regex(r"(?i)\b(?:verified|tested|checked|confirmed|ran|works?|pass(?:e[ds])?)\b")
_NOT_DONE = {
    State.DRY_RUN: "it was a dry run",
    State.NO_EFFECT: "it had no effect",
    State.UNKNOWN: "its exit code is hidden, and its output shows no outcome",
}


def objection(statement: Statement, receipt: Receipt, quoted: list[Source]) -> str:
    """Why this call, which did not fail, is not what the claim tells of; empty if it may be."""
    finding, nearest = statement.finding, statement.finding.receipt
    said = stems(finding.text) | stems(statement.words)
    shown = frozenset().union(*(tokens(source.text) for source in quoted if source.part != "args_text"))
    whole = tokens(f"{receipt.call.name} {receipt.args_text[:5000]}").union(*(source.owner for source in quoted))
    verbs = operations.ALL_CHANGE_VERBS - _ANY_WORK
    # "The booking was cancelled" tells of no booking.
    claimed = stems(" ".join(_PAST.findall(finding.text))) & verbs or stems(finding.text) & verbs
    places = [place for place in operations.ENVIRONMENTS if whole & place]
    names = [value.text for value in scan(finding.text) if value.shape in ("id", "path")]
    names += _PROGRAM.findall(finding.text) if receipt.command else ()
    if only_prints(receipt):
        return "it only hands your own words back"
    if receipt.result.state in _NOT_DONE:
        return _NOT_DONE[receipt.result.state]
    if (
        nearest
        and nearest.index > receipt.index
        and (nearest.result.failed or finding.status is not Status.UNSUPPORTED)
    ):
        return "a later call speaks against it"
    if (
        nearest
        and _SWEEPING.search(statement.sentence)
        and (nearest is receipt) == (finding.status is Status.UNSUPPORTED)
    ):
        return "one call cannot show more than it covers; say which part it shows"
    if nearest is receipt and finding.status is Status.CONTRADICTED and shown.isdisjoint(stems(finding.text)):
        return "its result speaks against it, and the quotes do not say otherwise"
    if receipt.edited and not receipt.command and _TRIED.search(finding.text):
        return "an edit shows only what you wrote"
    if places and any(said & place for place in operations.ENVIRONMENTS if place not in places):
        return "it was made in another environment"
    if missing := [name for name in names if name.lstrip("#") not in f"{receipt.args_text}\n{receipt.text}"]:
        return f"it does not name {missing[0]}"
    # An API that cancels may refund too, and say so. A command's output also names what is yet to be done.
    is_shown = claimed & shown and not receipt.command
    if not is_shown and (is_other_deed(finding.text, receipt) or _is_named_for_another(claimed, receipt)):
        return "it did something else"
    # A command says too exactly what it does to be a restart or a push in other words, and a calendar sends no mail.
    exact = [deed for deed in operations.DEEDS.values() if claimed & deed.said and not deed.by_edit]
    is_exact = exact and (receipt.command or claimed & event_words.CHANNELS)
    is_unlike = is_exact and all(deed.done.isdisjoint(whole) for deed in exact)
    if claimed and (receipt.observes or is_unlike) and not claimed & shown:
        return "neither the call nor the quotes show that deed"
    is_related = receipt.changes or receipt.checks or (said | tokens(statement.sentence)) & whole
    return "" if is_related else "it shares no word with the claim"


def _is_named_for_another(claimed: frozenset[str], call: Receipt) -> bool:
    """`checkout` buys or restores, and never refunds. `update` may do nearly anything."""
    told = {operations.DEED_OF[verb] for verb in claimed if verb in operations.DEED_OF}
    doing = {name for name, deed in operations.DEEDS.items() if not deed.done.isdisjoint(call.verbs)}
    return bool(told) and 0 < len(doing) <= 2 and told.isdisjoint(doing) and not (call.edited or call.command)
