"""What the reviewer's reply does to a verdict. It only points at bytes, and they are looked up here."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from harness.guards.citations import Checked
from harness.guards.citations.block import MAX_BLOCK, MAX_LINES, MAX_QUOTES, RefusedError
from harness.guards.citations.checker import cite, overlaps, spans_of
from harness.guards.citations.sources import Source, Sources, evidence_in, holding, only_prints, worked
from harness.guards.gate.exemptions import exempted
from harness.guards.gate.verdict import Claim, Kind, Status, Verdict
from harness.guards.review.request import ReviewError
from harness.guards.text.values import tokens
from harness.guards.turn.answers import without_reasoning
from harness.guards.vocabulary.patterns import regex

FAILED = "reviewer_failed"
_SHORT = 300
# What the reviewer could not copy: a cut, a masked secret, or its own ellipsis.
_GAP = regex(r"⟦[^⟧]*⟧|\N{MEDIUM SHADE}+|\.\.\.|…")


class _Line(NamedTuple):
    claim: str
    quotes: tuple[str, ...]
    reason: str


def failed(answer: Checked, cause: str) -> Verdict:
    """The verdict of an answer that got no review. Doubts stand as they are, since the agent can still cite."""
    verdict, finding = answer.verdict, answer.draft.finding(f"the answer could not be reviewed: {cause}", FAILED)
    return replace(verdict, claims=(finding, *verdict.claims)) if verdict.ok else verdict


def judged(answer: Checked, reply: str, error: str) -> tuple[Verdict, str]:
    """The verdict after a reply, or an `error` in its place; and why that was no review, if it was none."""
    if error:
        return failed(answer, error), error
    try:
        return _applied(reply, answer), ""
    except ReviewError as fault:
        return failed(answer, str(fault)), str(fault)


def _applied(reply: str, answer: Checked) -> Verdict:
    draft, verdict, record, rules = answer.draft, answer.verdict, answer.record, answer.policy.verify
    disputed, cleared = _read(reply)
    sources = Sources(record)
    disputes = [claim for line in disputed for claim in _dispute(line, draft.text, verdict, sources)]
    # A call that the reviewer missed can be cited, unless it has seen that very citation and is not convinced.
    cited = [claim for claim in verdict.claims if claim.status is Status.CITED]
    missing = [c for c in disputes if not c.quotes and not any(overlaps(c, each.start, each.end) for each in cited)]
    added = [c for c in disputes if c not in missing] + list(cite(draft, Verdict(tuple(missing)), record, rules).claims)
    claims = list(verdict.claims)
    for line in cleared:
        spans = _spans(line.claim, draft.text)
        for place, claim in enumerate(claims):
            if not (claim.ok or claim.proof) and any(overlaps(claim, *span) for span in spans):
                claims[place] = _cleared(claim, line, draft.text, sources)
    claims = exempted(claims + added, draft.text, rules.allow)
    return replace(verdict, claims=tuple(sorted(claims, key=lambda claim: (claim.start, claim.end))))


def _read(reply: str) -> tuple[list[_Line], list[_Line]]:
    text = without_reasoning(reply)[:MAX_BLOCK]
    try:
        # One object, with or without a fence or a sentence around it. Two would leave open which is meant.
        fields = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
        return _lines(fields["disputed"]), _lines(fields.get("cleared", []))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ReviewError("the reviewer's reply is not the JSON object that it was asked for") from None


def _lines(entries: Any) -> list[_Line]:
    if not isinstance(entries, list) or len(entries) > MAX_LINES:
        raise TypeError
    lines = []
    for entry in entries:
        quotes = entry.get("quotes") or entry.get("quote") or []
        quotes = tuple(quote.strip() for quote in ([quotes] if isinstance(quotes, str) else quotes[:MAX_QUOTES]))
        reason = " ".join((entry.get("reason") or "").split())[:_SHORT]
        lines.append(_Line(entry["claim"].strip(), tuple(filter(None, quotes)), reason))
    return lines


def _dispute(line: _Line, answer: str, verdict: Verdict, sources: Sources) -> Iterator[Claim]:
    spans = _spans(line.claim, answer)
    if not spans:
        raise ReviewError("the reviewer disputes words that are not in the answer")
    if not _is_real(line, sources):
        return
    pieces = _pieces(line)
    found = [sources.quoted(piece) or sources.in_arguments(piece) for piece in pieces]
    start, end = spans[0]
    within = [claim.kind for claim in verdict.claims if overlaps(claim, start, end)]
    kind = within[0] if pieces and within else Kind.ACTION
    status, rule = (Status.CONTRADICTED, "reviewer_dispute") if pieces else (Status.UNSUPPORTED, "reviewer_no_call")
    claim = Claim(answer[start:end], start, end, kind, status, f"the reviewer disputes it: {line.reason}", rule=rule)
    yield _resting_on(claim, line, [places[0] for places in found if places])


def _cleared(doubt: Claim, line: _Line, answer: str, sources: Sources) -> Claim:
    if not _is_real(line, sources):
        return doubt
    found = [source for piece in _pieces(line) for source in _support(piece, sources)]
    # Any real quote would do for a reviewer that waves everything through, so it must have to do with the claim.
    around = answer[answer.rfind("\n", 0, doubt.start) + 1 : doubt.end + _SHORT]
    quoted = " ".join(source.text for source in found)
    is_worked_out = doubt.kind in (Kind.NUMBER, Kind.TIME) and any(map(str.isdigit, quoted))
    if not (is_worked_out or any(tokens(around) & source.owner for source in found)):
        return doubt
    reason = f"cleared by the reviewer: {line.reason}"
    return _resting_on(replace(doubt, status=Status.CITED, reason=reason, rule="reviewer_cleared"), line, found)


def _is_real(line: _Line, sources: Sources) -> bool:
    return all(sources.quoted(piece) or holding(piece, sources.record.receipts) for piece in _pieces(line))


def _support(quote: str, sources: Sources) -> list[Source]:
    """In a result or a prompt, or else in a call that did more than hand the agent's words back."""
    try:
        return sources.usable(quote, ())[:1]
    except RefusedError:
        return [
            Source.of_call(call)
            for call in holding(quote, sources.record.receipts[::-1])
            if worked(call) and not only_prints(call)
        ][:1]


def _resting_on(claim: Claim, line: _Line, found: list[Source]) -> Claim:
    evidence = evidence_in(found)
    receipt, excerpt = evidence[0].receipt if evidence else None, found[0].text[:_SHORT] if found else ""
    return replace(claim, receipt=receipt, excerpt=excerpt, evidence=evidence, quotes=line.quotes, formula="")


def _pieces(line: _Line) -> list[str]:
    return [piece for quote in line.quotes for piece in _GAP.split(quote) if piece.strip()]


def _spans(words: str, answer: str) -> list[tuple[int, int]]:
    """Models mend a word or drop markup as they copy, so most of the words will do."""
    if spans := spans_of(words, answer):
        return spans
    start, _, size = SequenceMatcher(None, answer, words[:_SHORT], autojunk=False).find_longest_match()
    return [(start, start + size)] if size >= max(12, len(words[:_SHORT]) // 3) else []
