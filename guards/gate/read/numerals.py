"""Digits that are no quantity: the answer's own numbering, line numbers, years, and numbers that name a thing."""

from __future__ import annotations

from harness.guards.gate.read.mentions import Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.text.values import scan
from harness.guards.vocabulary import cues, quantities
from harness.guards.vocabulary.words import stems

_LONGEST_BLOCK = 3000
_SCALES = (5, 10, 100)


def is_no_claim(mention: Mention) -> bool:
    text, target, before, after = mention.value.text, mention.target, mention.before, mention.after
    if text.endswith(("st", "nd", "rd", "th")) and text[-3:-2].isdigit():
        return True
    if len(text) == 3 and text[1] == "." and cues.OUTLINE.search(before):
        return True
    if target.amount.value == 1 and target.dimensions and after.lstrip().startswith(("=", "≈")):
        return True
    if before.endswith((", not ", " non-")) or quantities.DECADE.match(
        mention.context.prose.plain, mention.value.start
    ):
        return True
    if text[0] == "$" and len(text) == 2 and mention.context.in_code(mention.value.start):
        return True
    if target.is_small and " in " in f"{before}{after[:4]}" and quantities.ODDS.search(f"{before}#{after}"):
        return True
    behind = mention.context.prose.plain[mention.value.end : mention.value.end + 2]
    if _is_rank(mention) or (target.is_small and not mention.is_word and _is_numbering(before, behind)):
        return True
    return mention.mood == Mood.UNMEANT and not cues.ENDING.search(before)


def _is_numbering(before: str, after: str) -> bool:
    is_enumerator = after.startswith((". ", ") ")) and not before.strip()[-1:].isalnum()
    is_title = after.startswith(":" if " " in before.strip() else (":", " —", " –")) and bool(before.strip())
    return is_enumerator or is_title or before.endswith("#") or bool(cues.NUMBERING.search(before))


def _is_rank(mention: Mention) -> bool:
    """The first cell of a table's row, which gives the row's own place."""
    line, text = mention.clause.line, mention.value.text
    if line.form != "row" or mention.clause is not line.clauses[0] or not text.isdigit() or len(text) > 3:
        return False
    lines = mention.context.prose.lines
    at = lines.index(line)
    first = lines[at - int(text) + 1] if 0 < int(text) <= at + 1 else None
    return bool(first and first.columns == line.columns and first.clauses[0].words.strip() == "1")


def is_convention(mention: Mention) -> bool:
    """The top of a scale as in 4.2/5, a standard's number, or the version from which something holds, as in 3.11+."""
    if quantities.SCALE_AHEAD.search(mention.before):
        return mention.target.amount.value in _SCALES and "." in mention.before[-8:]
    is_version = "." in mention.value.text and mention.after.startswith("+") and not mention.target.dimensions
    is_window = quantities.WINDOW.match(mention.value.text + mention.after)
    start, end = mention.value.start, mention.value.end
    is_colour = quantities.COLOUR.fullmatch(mention.context.prose.text, max(0, start - 2), end + 1)
    is_status = quantities.EXPLAINED_STATUS.search(mention.before + mention.value.text)
    return is_version or bool(is_window or is_colour or is_status or quantities.STANDARD.search(mention.before))


def is_told_as_absent(mention: Mention) -> bool:
    """As the 1.2 of "no TLS 1.2": what was not seen has no receipt."""
    if "." not in mention.value.text or mention.target.dimensions:
        return False
    return bool(quantities.ABSENT_AHEAD.search(mention.before) or quantities.ABSENT_BEHIND.match(mention.after))


def is_estimate(mention: Mention) -> bool:
    """An end of a hedged range, as in "about 30-40 minutes", or the length of some code."""
    is_range = quantities.RANGE_AHEAD.search(mention.before) or quantities.RANGE_BEHIND.match(mention.after)
    is_hedged = mention.target.rough or (mention.mood == Mood.ADVISED and mention.target.digits < 3)
    return is_hedged and (bool(is_range) or mention.after.startswith(" lines"))


def compares_its_neighbours(mention: Mention) -> bool:
    """It is a factor or a difference, and its sentence gives the two values."""
    values = mention.context.between(*mention.clause.sentence)
    is_comparison = "ratio" in mention.target.dimensions or not mention.label.isdisjoint(cues.DIFFERENCE)
    return is_comparison and sum(bool(value.amounts) for value in values) > 2


def is_in_own_code(mention: Mention) -> bool:
    """The answer's own block of code has the number and the prose explains it, or it is a step of its algebra."""
    prose, size = mention.context.prose, abs(mention.target.amount.value)
    lead = prose.text[max(0, mention.value.start - 200) : mention.value.start]
    if max(lead.rfind("\\("), lead.rfind("\\[")) > max(lead.rfind("\\)"), lead.rfind("\\]")):
        return "\\boxed" not in lead[-10:] or prose.text.count(mention.value.text) > 1
    blocks = (prose.text[line.start : line.end][:_LONGEST_BLOCK] for line in prose.lines if line.form == "fence")
    return any(value.amounts and value.amounts[0].value == size for block in blocks for value in scan(block))


def is_year(mention: Mention) -> bool:
    """Four such digits without a separator, which count nothing."""
    is_counted = mention.after[:1] == " " and mention.after[1:].partition(" ")[0].rstrip(".,").endswith("s")
    text, before = mention.value.text, mention.before
    if not quantities.YEAR.fullmatch(text) or is_counted or mention.clause.line.form in ("leaf", "row"):
        return False
    return bool(quantities.YEAR_AHEAD.search(before)) or (text >= "1900" and not quantities.EQUATED.search(before))


def is_label(mention: Mention) -> bool:
    """Digits that name a thing are never worked out."""
    return mention.before.endswith("#") or bool(cues.ENDING.search(mention.before))


def is_reference(mention: Mention) -> bool:
    """An order number or the end of a card number stays a claim inside advice."""
    text = mention.value.text
    return text.isdigit() and len(text) > (2 if is_label(mention) else 6)


def is_line_number(mention: Mention) -> bool:
    is_placed = cues.LINE_NUMBER.search(mention.before) or mention.clause.column.strip().lower() == "line"
    return bool(is_placed) and mention.target.amount.step == 1 and not mention.target.dimensions


def noun_of(mention: Mention) -> frozenset[str]:
    """What a number counts."""
    after = quantities.NOUN.match(mention.after)
    if after is None and mention.after[:1].isalpha():
        return frozenset()
    return stems(after[1] if after else "") or mention.label - quantities.NUMBER


def is_restricted(mention: Mention) -> bool:
    """Whether the claim counts only part of a list, by a condition that the gate may not follow."""
    return bool(cues.RESTRICTED.search(f"{mention.before[-12:]} {mention.after}"))
