"""Text that the answer presents as copied: fenced output, block quotes, inline code and quoted messages.

This module finds such text; `copies` looks for its original.
"""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.gate.find.evidence import SOURCE_FILE, Evidence
from harness.guards.gate.judge.copies import WORD, Originals, squeeze
from harness.guards.gate.judge.rulings import Ruling, Span
from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Line, Mood
from harness.guards.gate.verdict import Status
from harness.guards.vocabulary import cues
from harness.guards.vocabulary.patterns import regex

_OUTPUT_LANGUAGES = frozenset(
    ["", *"text txt console log output plaintext json yaml csv ini http toml conf nginx diff xml env cron".split()]
)
_SHELL_LANGUAGES = frozenset("bash sh shell zsh powershell mermaid".split())

# What the words before a block say of it.
_SHOWS = regex(
    r"\b(?:output|shows?|showed|returned|returns|responded|response|printed|prints|contains?|contents?|reads|says?|"
    r"said|logs?|errors?|failed|fails|stopped|results?|got|gave|payload|trace(?:back)?|footer|summary line|excerpt|"
    r"lines?|ran|reported|reports|message|answered|body|hash|checksum|verbatim|raw|ends with|entries|entry|from `)"
)
_PROPOSES = regex(
    r"\b(?:new|fix|change|add|instead|replace|correct|draft|template|becomes?|^\W*after|format|structure|flow|layout)"
)
_MEASURED = regex(
    r"\b(?:the|your|current|latest|today['’]s) (?:\w+ )?(?:status|state|figures|numbers|metrics|stats|readings?|usage)"
    r"(?: is| are)?\W*$"
)
_PRINTED = regex(r"\b(?:output|printed|returned|responded|error|log|contains|says|reads)\b")
_DRAFTS = regex(r"\b(?:possible|suggested|proposed|a draft|here['’]s (?:a|my)|here is (?:a|my))\b")
_CALLOUT = regex(r"(?i)\W*(?:note|tip|important|heads.up|caveat|tl;dr|bottom line)\W{0,2}[:\]]")
_REMEDY = regex(r"\b(?:(?:fix|solution|workaround|option|alternative|way) (?:here )?is|goes away)\b")
_FILE_AND_LINE = regex(r"\w\.[a-z]{1,4}:\d")
_ASKS_TO_SEE = regex(r"(?i)\b(?:show|paste|print|output|fetch|run|read|get)\b")

# The lines of a block.
_LINE = regex(r"[^\n]+")
_ASIDE = regex(r"^\s*(?:\$ |#|//|/\*|\* |>>> )|[←→↓│├└─▼]|\bomitted\b|\btruncated\b")
_LONE_VALUE = regex(r"\s*(?=[\w:-]*\d)[\w:-]{7,}\s*")
_COLUMN_NAMES = regex(r"[\s|]*[A-Za-z_]+(?:(?:,| *\| *|\t| {2,})[A-Za-z_]+)+[\s|]*")
_DIGIT = regex(r"\d")
_TRAILING_COMMENT = regex(r"\s+(?:#|//|<-+) .*$")

# Quotes inside a sentence.
_QUOTED = regex(r"\"([^\"\n]{8,300})\"|“([^”\n]{8,300})”")
_INTRODUCES_MESSAGE = regex(
    r"(?:\b(?:says?|said|reads|printed|returned|answered|reports?|reported|logged|error|message|warning|exception|"
    r"titled|subject|words|wording|verbatim|states?|stated|wrote|replied|shows?|showed|raised|threw|"
    r"(?:fail\w*|exit\w*|stopped|rejected|refused|ends?) with)"
    r"(?: is| was| that| line)?:?|(?:fail\w*|rejected|refused|denied)[^.]{0,40}[:(])\s*$"
)
_LOOKS_LIKE_ERROR = regex(r"^(?:\w*(?:Error|Exception)|(?i:error|fatal|panic))\b[^:]{0,12}: \S")
_LOOKS_LIKE_CODE = regex(r"[(){}\[\]=<>*$]| -")
_SETTING = regex(r"([\w.-]+(?:: | ?= ?))(?:[\w\"'./:-]+|\[.*\])")
_READING = regex(r"\w+(?:: |=)\d{2,}(?:\.\d+)?")
_FILE_HOLDS = regex(r"\w\.\w{2,5}` (?:is|has|contains|sets|reads|says|runs):? $")
_HOLDS = regex(r"\b(?:has|have|contains?|sets?|shows?|reads?|says?|now|with|uses?|is)\b")
_CODE_NAME = regex(r"[a-z]+(?:_[a-z]+)+|Test[A-Z]\w+")

_MAX_FENCE_LINES = 300
_MIN_LINE = 4
_MIN_COPIED_LINES = 2
_COPIED_SHARE = 0.7
_COPIED_SHARE_OF_NAMED_FILE = 0.5
_INTRO_CLAUSES = 3
_LEAD_REACH = 60
_MAX_AROUND_VALUE = 8
_MIN_SPACES_IN_OUTPUT = 3


class QuoteJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence
        self._text = context.prose.text
        self._originals = Originals(evidence)
        self._settled: list[Span] = []

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        for line in self._context.prose.lines:
            if line.form == "fence":
                yield from self._fence(line)
            elif line.form == "quote" and line.clauses and self._is_cited(line):
                span, quote = (line.start, line.end), self._text[line.start : line.end].strip('"“” ')
                self._settled.append(span)
                yield span, self._originals.trace(quote, _intro(line))
            else:
                for clause in line.clauses:
                    yield from self._inline(clause)

    def covers(self, position: int) -> bool:
        """Whether `rulings` has settled a value at this place, so that it needs no judging of its own."""
        return any(start <= position < end for start, end in self._settled)

    def _is_cited(self, quote: Line) -> bool:
        """A block quote is also the form of a drafted reply, and of the agent's own aside."""
        intro = _intro(quote)
        is_own = _DRAFTS.search(intro) or _CALLOUT.match(self._text, quote.start)
        return bool(_SHOWS.search(intro)) and _is_asserted(quote) and not is_own

    def _fence(self, fence: Line) -> list[tuple[Span, Ruling]]:
        evidence, intro, body = self._evidence, _intro(fence), self._text[fence.start : fence.end]
        is_only_commands = fence.key in _SHELL_LANGUAGES and "\n" not in body.partition("$ ")[2].strip()
        if is_only_commands or _REMEDY.search(intro) or not _is_asserted(fence):
            return []
        lines = [line for line in _LINE.finditer(body) if _is_content(line[0])][:_MAX_FENCE_LINES]
        if len(lines) > 1 and _COLUMN_NAMES.fullmatch(lines[0][0]) and _DIGIT.search(lines[1][0]):
            del lines[0]
        is_output = self._is_told_as_output(fence, intro, len(lines))
        if evidence.receipts and not evidence.this_turn and not (is_output and _PRINTED.search(intro)):
            # In a discussion of work done earlier, a block is mostly a sketch.
            return []
        spans = [(fence.start + line.start(), fence.start + line.end()) for line in lines]
        rulings = [self._originals.trace(_TRAILING_COMMENT.sub("", line[0]), intro) for line in lines]
        judged = list(zip(spans, rulings, strict=True))
        if is_output and (evidence.receipts or _SHOWS.search(intro)):
            return judged
        if not evidence.receipts and fence.key in _OUTPUT_LANGUAGES and _MEASURED.search(intro):
            # With results at hand such a block may be a summary in the agent's own layout. Without, it is invented.
            return [(span, ruling) for span, ruling in judged if _DIGIT.search(self._text, *span)]
        if any(ruling.status == Status.GIVEN for ruling in rulings):
            return judged if self._is_one_line_off(fence, rulings) else []
        if self._is_mostly_copied(fence, rulings):
            return judged
        is_cited = (
            fence.parent and not evidence.writes and _FILE_AND_LINE.search(self._text, fence.parent.start, fence.start)
        )
        if (fence.key not in _OUTPUT_LANGUAGES and not (is_cited and len(lines) == 1)) or _PROPOSES.search(intro):
            return []
        return [
            (span, ruling) for span, ruling in judged if ruling.ok or self._originals.resemble(self._text[slice(*span)])
        ]

    def _is_told_as_output(self, fence: Line, intro: str, line_count: int) -> bool:
        if fence.key not in _OUTPUT_LANGUAGES and fence.key not in _SHELL_LANGUAGES:
            return False
        if _LONE_VALUE.fullmatch(self._text, fence.start, fence.end) and not _PROPOSES.search(intro):
            return True
        if WORD.search(intro):
            return bool(_SHOWS.search(intro))
        return line_count == 1 or bool(self._evidence.this_turn and _ASKS_TO_SEE.search(self._context.question))

    def _is_one_line_off(self, fence: Line, rulings: list[Ruling]) -> bool:
        """Settings that the agent edited and read back, shown with a single line that is from neither."""
        shown = sum(ruling.ok for ruling in rulings)
        return fence.key in _OUTPUT_LANGUAGES and _MIN_COPIED_LINES < shown == len(rulings) - 1

    def _is_mostly_copied(self, fence: Line, rulings: list[Ruling]) -> bool:
        """Code in an answer is often a sketch. It is a quotation when most of it stands in a file that was read."""
        copied = sum(ruling.status == Status.VERIFIED for ruling in rulings)
        if _intro(fence).endswith(" reads:"):
            return copied >= max(1, len(rulings) // 2)
        if fence.parent and SOURCE_FILE.search(self._text[fence.parent.start : fence.parent.end]):
            return copied >= max(1, _COPIED_SHARE_OF_NAMED_FILE * len(rulings))
        return copied >= max(_MIN_COPIED_LINES, _COPIED_SHARE * len(rulings))

    def _inline(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        for span in self._quoted_spans(clause):
            start, end = span
            quote, values = self._text[start:end], self._context.between(start, end)
            if len(values) == 1 and _is_bare_value(quote, values[0].text):
                continue
            lead = self._context.prose.plain[max(clause.start, start - _LEAD_REACH) : start - 1].lower()
            is_code = self._text[start - 1] == "`"
            is_message = " " in quote and bool(_INTRODUCES_MESSAGE.search(lead) or _LOOKS_LIKE_ERROR.match(quote))
            is_fact = (is_code and self._is_content_of_file(quote, lead, clause)) or self._begins_as_output(quote)
            if not (values or is_message or is_fact):
                continue
            ruling = self._originals.trace(quote, clause.words)
            if ruling.status == Status.VERIFIED and _READING.fullmatch(quote):
                # Its number is judged as any other, and so may be outdated.
                continue
            if _is_meant(quote, lead, start, clause) and (is_message or (is_fact and _states_a_fact(clause))):
                self._settled.append(span)
                yield span, ruling
            elif ruling.ok or (is_code and _LOOKS_LIKE_CODE.search(quote)):
                self._settled.append(span)

    def _quoted_spans(self, clause: Clause) -> list[Span]:
        """What stands between backticks, then what stands between quotation marks."""
        matches = _QUOTED.finditer(self._text, clause.start, clause.end)
        quoted = [match.span(match.lastindex or 0) for match in matches]
        code = self._context.code_between(clause.start, clause.end)
        return [*code, *(span for span in quoted if not self._context.in_code(span[0]))]

    def _is_content_of_file(self, code: str, lead: str, clause: Clause) -> bool:
        """A setting, a name from a program, or whatever a named file is said to hold."""
        evidence = self._evidence
        if " " in code and _FILE_HOLDS.search(lead):
            return True
        if not evidence.receipts:
            return False
        if setting := _SETTING.fullmatch(code):
            return bool(_HOLDS.search(clause.words)) or (not evidence.writes and any(evidence.holding(setting[1])))
        return bool(_CODE_NAME.fullmatch(code))

    def _begins_as_output(self, quote: str) -> bool:
        return quote.count(" ") >= _MIN_SPACES_IN_OUTPUT and self._originals.show_opening_of(quote)


def _intro(block: Line) -> str:
    """The words that lead to a block."""
    return " ".join(clause.words for clause in block.parent.clauses[-_INTRO_CLAUSES:]) if block.parent else ""


def _is_asserted(block: Line) -> bool:
    parent = block.parent
    return not parent or max([parent.lends, *(clause.mood for clause in parent.clauses[-1:])]) == Mood.ASSERTED


def _is_content(line: str) -> bool:
    return not (_ASIDE.search(line) or cues.PLACEHOLDER.search(line)) and len(squeeze(line)) >= _MIN_LINE


def _is_bare_value(quote: str, value: str) -> bool:
    """One value in backticks is judged as that value, not as a quote."""
    return len(quote) - len(value) <= _MAX_AROUND_VALUE and " " not in quote and "=" not in quote.rstrip("=")


def _is_meant(quote: str, lead: str, start: int, clause: Clause) -> bool:
    """Whether the quote is neither advice, a placeholder nor an example."""
    is_reported_speech = _INTRODUCES_MESSAGE.search(lead) and cues.FUTURE.search(quote.lower())
    firmest = Mood.FUTURE if is_reported_speech and not cues.FUTURE.search(lead) else Mood.ASSERTED
    is_asserted = clause.mood <= firmest or start < clause.advice_from
    return is_asserted and not cues.PLACEHOLDER.search(quote) and not cues.EXAMPLE_AHEAD.search(lead + "`")


def _states_a_fact(clause: Clause) -> bool:
    return not any(cue.search(clause.words) for cue in (cues.NEGATION, cues.GENERAL, _REMEDY))
