"""Text that an answer may have copied: the lines of a block, a block quote, inline code and quoted messages."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Line, Mood
from harness.guards.receipts.summaries import read_summaries
from harness.guards.vocabulary import cues, naming, quoting
from harness.guards.vocabulary.patterns import regex

_ROW = regex(r"[^\n]+")
_COMMENT = regex(r"\s+(?:#|//|<-+) .*$")
_WORD = regex(r"[^\W\d_]{3,}")
_CONTENT = regex(r"[^\W_].*[^\W_].*[^\W_]")
_LONE_VALUE = regex(r"\s*(?=[\w:-]*\d)[\w:-]{7,}\s*")
_COLUMN_NAMES = regex(r"[\s|]*[A-Za-z_]+(?:(?:,| *\| *|\t| {2,})[A-Za-z_]+)+[\s|]*")
_DIGIT = regex(r"\d")
_QUOTED = regex(r"\"([^\"\n]{5,300})\"|“([^”\n]{5,300})”")
_CODE = regex(r"[(){}\[\]=<>*$]| -")
_SETTING = regex(r"([\w.-]+)(?:: | ?= ?)(?:[\w\"'./:-]+|\[.*\])")
_TEST_NAME = regex(r"test_[a-z_]+|Test[A-Z]\w+")

_MAX_LINES = 300
_INTRO_CLAUSES = 3
_LEAD_REACH = 60
_MAX_AROUND_VALUE = 8


class Told(Enum):
    """How firmly the answer says that a text is a copy."""

    PRINTED = auto()
    """In so many words: "it printed", "the file reads"."""
    SHOWN = auto()
    """As this turn's result: "here is what I got"."""
    MEASURED = auto()
    """As readings, perhaps in the agent's own layout."""
    PLAINLY = auto()
    """As a fact, with no word of where it is from."""
    NOT = auto()
    """As advice, a draft or an example."""


@dataclass(frozen=True)
class TextClaim:
    spans: tuple[tuple[int, int], ...]
    """One for each line of a block."""
    told: Told
    is_block: bool = False
    is_behaviour: bool = False
    """The words around it may tell what a program does in general."""
    is_code: bool = False
    """Its values are parts of an expression, and claim nothing by themselves."""
    key: str = ""
    """What it sets, if it is a setting. Of a block, the command after its opening prompt."""


def read_quotes(context: Context) -> Iterator[TextClaim]:
    text = context.prose.text
    for line in context.prose.lines:
        if line.form == "fence":
            yield _block(context, line)
        elif line.form == "quote" and _is_cited(text, line):
            yield TextClaim(((line.start, line.end),), Told.PRINTED)
        elif "`" in line.text or '"' in line.text or "“" in line.text:
            yield from (claim for clause in line.clauses for claim in _inline(context, clause))


def _is_cited(text: str, quote: Line) -> bool:
    intro = _intro(quote)
    body = text[quote.start : quote.end].strip("*_ ")
    is_marked = (body.startswith(('"', "“")) and quoting.SHOWS.search(intro)) or quoting.ERROR_MESSAGE.match(body)
    is_own = quoting.DRAFTS.search(intro) or quoting.CALLOUT.match(text, quote.start)
    return (
        bool(quote.clauses and (is_marked or quoting.WORD_FOR_WORD.search(intro))) and _is_meant(quote) and not is_own
    )


def _block(context: Context, fence: Line) -> TextClaim:
    text, intro = context.prose.text, _intro(fence)
    rows = [row for row in _ROW.finditer(text, fence.start, fence.end) if _is_content(row[0])][:_MAX_LINES]
    if len(rows) > 1 and _COLUMN_NAMES.fullmatch(rows[0][0]) and _DIGIT.search(rows[1][0]):
        del rows[0]
    told = _how_told(context, fence, intro, len(rows))
    rows = [row for row in rows if told is not Told.MEASURED or _DIGIT.search(row[0])]
    spans = tuple((row.start(), row.start() + len(_COMMENT.sub("", row[0]))) for row in rows)
    command = text[fence.start : fence.end].partition("\n")[0].partition("$ ")[2].strip()
    return TextClaim(spans, told, is_block=True, key=command, is_behaviour=bool(quoting.BEHAVIOUR.search(intro)))


def _how_told(context: Context, fence: Line, intro: str, lines: int) -> Told:
    body = context.prose.text[fence.start : fence.end]
    is_shell = fence.key in quoting.SHELL_LANGUAGES
    is_only_commands = is_shell and "\n" not in body.partition("$ ")[2].strip()
    if (
        is_only_commands
        or quoting.BEFORE_AND_AFTER.search(body)
        or quoting.DRAFTS.search(intro)
        or not _is_meant(fence)
    ):
        return Told.NOT
    may_be_output = is_shell or fence.key in quoting.OUTPUT_LANGUAGES
    if intro.endswith(" reads:") or (may_be_output and quoting.PRINTED.search(intro)):
        return Told.PRINTED
    if may_be_output and quoting.SHOWS.search(intro):
        return Told.SHOWN
    # Source code is mostly a sketch, unless the words just before it say that it is a copy.
    if quoting.PROPOSES.search(intro) or not (may_be_output or quoting.CITES_CODE.search(_intro(fence, clauses=1))):
        return Told.NOT
    is_asked = quoting.ASKS_TO_SEE.search(context.question)
    is_the_answer = not _WORD.search(intro) and (lines == 1 or is_asked)
    if may_be_output and (is_the_answer or _LONE_VALUE.fullmatch(body) or read_summaries(body)):
        return Told.SHOWN if _DIGIT.search(body) else Told.PLAINLY
    is_measured = quoting.MEASURED.search(intro) or (is_asked and not is_shell and quoting.HANDS_OVER.fullmatch(intro))
    return Told.MEASURED if may_be_output and is_measured else Told.PLAINLY


def _inline(context: Context, clause: Clause) -> Iterator[TextClaim]:
    text = context.prose.text
    quoted = (found.span(found.lastindex or 0) for found in _QUOTED.finditer(text, clause.start, clause.end))
    outside = [span for span in quoted if not context.in_code(span[0])]
    for start, end in (*context.code_between(clause.start, clause.end), *outside):
        quote, values, is_code = text[start:end], context.between(start, end), text[start - 1] == "`"
        is_location = bool(values) and values[0].shape == "path" and quote.startswith(f"{values[0].text}:")
        if is_location or (len(values) == 1 and _is_bare_value(quote, values[0].text)):
            continue
        lead = context.prose.plain[max(clause.start, start - _LEAD_REACH) : start - 1].lower()
        introduced = quoting.INTRODUCES_MESSAGE.search(lead) or (is_code and quoting.FILE_HOLDS.search(lead))
        is_message = " " in quote and bool(introduced or quoting.ERROR_MESSAGE.match(quote))
        setting = _SETTING.fullmatch(quote) if is_code else None
        is_in_file = setting and naming.SETTINGS_FILE.search(text, *clause.sentence)
        is_test = is_code and bool(_TEST_NAME.fullmatch(quote))
        is_value = is_test or quoting.GIVES_VALUE.search(lead)
        if not (values or is_message or setting or is_value):
            continue
        context_words = lead if (is_value and not is_test) or setting else clause.words
        is_denied = not is_message and any(cue.search(context_words) for cue in (cues.NEGATION, cues.GENERAL))
        is_former = naming.BECOMES.match(text, end) or naming.FORMERLY.search(f"{lead} ")
        if is_denied or is_former or not _is_stated(quote, lead, start, clause):
            told = Told.NOT
        else:
            told = Told.PRINTED if is_message else Told.SHOWN if is_value or is_in_file else Told.PLAINLY
        yield TextClaim(
            ((start, end),),
            told,
            is_behaviour=bool(quoting.BEHAVIOUR.search(clause.words)),
            is_code=is_code and bool(_CODE.search(quote)),
            key=setting[1] if setting else "",
        )


def _intro(block: Line, clauses: int = _INTRO_CLAUSES) -> str:
    """The words that lead to a block."""
    return " ".join(clause.words for clause in block.parent.clauses[-clauses:]) if block.parent else ""


def _is_meant(block: Line) -> bool:
    parent = block.parent
    return not parent or max([parent.lends, *(clause.mood for clause in parent.clauses[-1:])]) == Mood.ASSERTED


def _is_content(line: str) -> bool:
    return bool(_CONTENT.search(line[:200])) and not (quoting.ASIDE.search(line) or cues.PLACEHOLDER.search(line))


def _is_bare_value(quote: str, value: str) -> bool:
    """One value in backticks is judged as that value, not as a quote."""
    return len(quote) - len(value) <= _MAX_AROUND_VALUE and " " not in quote and "=" not in quote.rstrip("=")


def _is_stated(quote: str, lead: str, start: int, clause: Clause) -> bool:
    """Whether the quote is neither advice, a placeholder nor an example."""
    is_reported_speech = quoting.INTRODUCES_MESSAGE.search(lead) and cues.FUTURE.search(quote.lower())
    firmest = Mood.FUTURE if is_reported_speech and not cues.FUTURE.search(lead) else Mood.ASSERTED
    is_made_up = cues.PLACEHOLDER.search(quote) or quoting.STAND_IN.search(quote) or quoting.DRAFTS.search(lead)
    is_asserted = clause.mood <= firmest or start < clause.advice_from
    return is_asserted and not is_made_up and not cues.EXAMPLE_AHEAD.search(lead + "`")
