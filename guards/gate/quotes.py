"""Text that the answer presents as copied: fenced output, block quotes, inline code and quoted messages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from harness.guards.gate import cues
from harness.guards.gate.evidence import SOURCE_FILE, Evidence
from harness.guards.gate.flatten import without_gutter
from harness.guards.gate.mentions import Context
from harness.guards.gate.prose import Clause, Line, Mood
from harness.guards.gate.rulings import Ruling, self_made
from harness.guards.gate.values import scan
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt

Span = tuple[int, int]

_OUTPUT_LANGUAGES = frozenset(
    {
        "",
        "text",
        "txt",
        "console",
        "log",
        "output",
        "plaintext",
        "json",
        "yaml",
        "csv",
        "ini",
        "http",
        "toml",
        "conf",
        "nginx",
        "diff",
        "xml",
        "env",
        "cron",
    }
)
_SHELL_LANGUAGES = frozenset({"bash", "sh", "shell", "zsh", "powershell", "mermaid"})
_SHOWS = re.compile(
    r"\b(?:output|shows?|showed|returned|returns|responded|response|printed|prints|contains?|contents?|reads|says?|said|logs?|"
    r"errors?|failed|fails|stopped|results?|got|gave|payload|trace(?:back)?|footer|summary line|excerpt|lines?|ran|"
    r"reported|reports|message|answered|body|hash|checksum|verbatim|raw|ends with|entries|entry|from `)"
)
_PROPOSES = re.compile(
    r"\b(?:new|fix|change|add|instead|replace|correct|draft|template|becomes?|^\W*after|format|structure|flow|layout)"
)
_PART = re.compile(r"[\w.]+")
_PRINTED = re.compile(r"\b(?:output|printed|returned|responded|error|log|contains|says|reads)\b")
_ASKS_TO_SEE = re.compile(r"(?i)\b(?:show|paste|print|output|fetch|run|read|get)\b")
_INTRODUCES_MESSAGE = re.compile(
    r"(?:\b(?:says?|said|reads|printed|returned|answered|reports?|reported|logged|error|message|warning|exception|titled|"
    r"subject|words|wording|verbatim|states?|stated|wrote|replied|shows?|showed|raised|threw|(?:fail\w*|exit\w*|stopped|rejected|refused|ends?) with)"
    r"(?: is| was| that| line)?:?|(?:fail\w*|rejected|refused|denied)[^.]{0,40}[:(])\s*$"
)
_LOOKS_LIKE_ERROR = re.compile(r"^(?:\w*(?:Error|Exception)|(?i:error|fatal|panic))\b[^:]{0,12}: \S")
_SETTING = re.compile(r"([\w.-]+(?:: | ?= ?))(?:[\w\"'./:-]+|\[.*\])")
_FILE_HOLDS = re.compile(r"\w\.\w{2,5}` (?:is|has|contains|sets|reads|says|runs):? $")
_HOLDS = re.compile(r"\b(?:has|have|contains?|sets?|shows?|reads?|says?|now|with|uses?|is)\b")
_CODE_NAME = re.compile(r"[a-z]+(?:_[a-z]+)+|Test[A-Z]\w+")
_QUOTED = re.compile(r"\"([^\"\n]{8,300})\"|“([^”\n]{8,300})”")
_ELISION = re.compile(r"\.{3,}|…|<[\w -]+>")
_ASIDE = re.compile(r"^\s*(?:\$ |#|//|/\*|\* |>>> )|[←→↓│├└─▼]|\bomitted\b|\btruncated\b")
_TRAILING_COMMENT = re.compile(r"\s+(?:#|//|<-+) .*$")
_NOISE = str.maketrans("", "", " \t\r\n\"'`‘’“”\\*,")
_WORD = re.compile(r"[^\W\d_]{3,}")
_MAX_SQUEEZED = 1_000_000
_MAX_FENCE_LINES = 300


def _squeeze(text: str) -> str:
    return text.translate(_NOISE).lower()


class QuoteJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence = context, evidence
        self._text = context.prose.text
        self.settled: list[Span] = []
        """Spans whose values need no judging of their own."""

    def rulings(self) -> Iterator[tuple[Span, Ruling]]:
        for line in self._context.prose.lines:
            if line.form == "fence":
                yield from self._fence(line)
            elif (
                line.form == "quote"
                and line.clauses
                and line.parent
                and _SHOWS.search(_intro(line.parent))
                and self._is_asserted(line)
            ):
                self.settled.append((line.start, line.end))
                yield (
                    (line.start, line.end),
                    self._judge(self._text[line.start : line.end].strip('"“” '), _intro(line.parent)),
                )
            else:
                for clause in line.clauses:
                    yield from self._inline(clause)

    def covers(self, position: int) -> bool:
        return any(start <= position < end for start, end in self.settled)

    def _is_asserted(self, line: Line) -> bool:
        parent = line.parent
        return not parent or max([parent.lends, *(clause.mood for clause in parent.clauses[-1:])]) == Mood.ASSERTED

    def _fence(self, fence: Line) -> Iterator[tuple[Span, Ruling]]:
        intro = _intro(fence.parent) if fence.parent else ""
        body = self._text[fence.start : fence.end]
        if not self._is_asserted(fence) or (
            fence.key in _SHELL_LANGUAGES and "\n" not in body.partition("$ ")[2].strip()
        ):
            return
        lines = [
            line
            for line in re.finditer(r"[^\n]+", body)
            if not (_ASIDE.search(line[0]) or cues.PLACEHOLDER.search(line[0])) and len(_squeeze(line[0])) > 3
        ]
        judged = [
            (
                (fence.start + line.start(), fence.start + line.end()),
                self._judge(_TRAILING_COMMENT.sub("", line[0]), intro),
            )
            for line in lines[:_MAX_FENCE_LINES]
        ]
        copied = sum(ruling.status == Status.VERIFIED for _, ruling in judged)
        written = any(ruling.status == Status.GIVEN for _, ruling in judged)
        is_bare = not _WORD.search(intro) and (
            len(judged) == 1 or bool(self._evidence.this_turn and _ASKS_TO_SEE.search(self._context.question))
        )
        is_output = fence.key in _OUTPUT_LANGUAGES | _SHELL_LANGUAGES and (_SHOWS.search(intro) or is_bare)
        # Code in an answer is often a sketch. It is a quotation when most of it stands in a file that was read.
        is_quotation = (
            copied
            >= (max(1, len(judged) / 2) if SOURCE_FILE.search(self._intro_text(fence)) else max(2, 0.7 * len(judged)))
            and not written
        )
        if self._evidence.receipts and not self._evidence.this_turn and not (is_output and _PRINTED.search(intro)):
            # In a discussion of work done earlier, a block is mostly a sketch.
            return
        if (is_output and (self._evidence.receipts or _SHOWS.search(intro))) or is_quotation:
            yield from judged
        elif fence.key in _OUTPUT_LANGUAGES and not written and not _PROPOSES.search(intro):
            yield from (pair for pair in judged if pair[1].ok or self._resembles_output(self._text[slice(*pair[0])]))

    def _resembles_output(self, line: str) -> bool:
        """Whether some line of a result has most of this line's parts."""
        parts = set(_PART.findall(line))
        for receipt in self._evidence.receipts[-20:] if len(parts) > 1 else ():
            text = receipt.text[:50_000]
            if 2 * sum(part in text for part in parts) >= len(parts):
                if any(
                    2 * len(parts.intersection(_PART.findall(other))) >= max(4, len(parts))
                    for other in text.split("\n")
                ):
                    return True
        return False

    def _intro_text(self, fence: Line) -> str:
        return self._text[fence.parent.start : fence.parent.end] if fence.parent else ""

    def _inline(self, clause: Clause) -> Iterator[tuple[Span, Ruling]]:
        text = self._text[clause.start : clause.end]
        spans = [span for span in self._context.code_between(clause.start, clause.end)]
        if '"' in text or "“" in text:
            quoted = (
                (clause.start + m.start(m.lastindex or 0), clause.start + m.end(m.lastindex or 0))
                for m in _QUOTED.finditer(text)
            )
            spans += [span for span in quoted if not self._context.in_code(span[0])]
        for start, end in spans:
            quote, before = (
                self._text[start:end],
                self._context.prose.plain[max(clause.start, start - 60) : start - 1].lower(),
            )
            values = self._context.between(start, end)
            if (
                len(values) == 1
                and len(values[0].text) >= len(quote) - 8
                and " " not in quote
                and "=" not in quote.rstrip("=")
            ):
                continue
            is_code = self._text[start - 1] == "`"
            is_message = " " in quote and bool(_INTRODUCES_MESSAGE.search(before) or _LOOKS_LIKE_ERROR.match(quote))
            setting = _SETTING.fullmatch(quote)
            is_setting = setting and (
                _HOLDS.search(clause.words) or (not self._evidence.writes and any(self._evidence.holding(setting[1])))
            )
            is_fact = is_code and bool(is_setting or _CODE_NAME.fullmatch(quote)) and bool(self._evidence.receipts)
            is_fact = is_fact or (is_code and " " in quote and bool(_FILE_HOLDS.search(before)))
            is_fact = is_fact or (quote.count(" ") > 2 and self._begins_as_output(quote))
            if not (values or is_message or is_fact):
                continue
            meant = (
                (clause.mood == Mood.ASSERTED or start < clause.advice_from)
                and not cues.PLACEHOLDER.search(quote)
                and not cues.EXAMPLE_AHEAD.search(before + "`")
            )
            ruling = self._judge(quote, clause.words)
            if meant and (
                is_message
                or (is_fact and not cues.NEGATION.search(clause.words) and not cues.GENERAL.search(clause.words))
            ):
                self.settled.append((start, end))
                yield (start, end), ruling
            elif ruling.ok or (is_code and re.search(r"[(){}\[\]=<>*$]| -", quote)):
                self.settled.append((start, end))

    def _begins_as_output(self, quote: str) -> bool:
        """Whether most of the text stands in what a command or an API printed, so that all of it should."""
        squeezed = _squeeze(quote)
        half = max(12, len(squeezed) // 2)
        return len(squeezed) > 12 and any(
            squeezed[:half] in text
            for receipt, text in self._outputs
            if not SOURCE_FILE.search(receipt.args_text[:300]) or receipt.checks
        )

    def _judge(self, quote: str, told: str) -> Ruling:
        pieces = [piece for part in _ELISION.split(quote) if len(piece := _squeeze(part).strip(".;:-+>")) > 2]
        evidence, literal = self._evidence, quote.strip()
        for receipt in evidence.holding(literal):
            if literal in evidence.independent(receipt):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt, literal[:200])
        for receipt, text in self._outputs:
            if all(piece in text for piece in pieces):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt)
        made = None
        for receipt in reversed(evidence.receipts):
            if all(piece in _squeeze(receipt.args_text.replace("\\n", "")) for piece in pieces):
                if receipt.edited and receipt.failed:
                    made = made or Ruling(
                        Status.CONTRADICTED, "the call that wrote this failed", receipt, receipt.error
                    )
                elif receipt.is_note or (
                    not receipt.edited and literal in evidence.authored(receipt) and literal in receipt.text
                ):
                    made = made or self_made(receipt)
                else:
                    return Ruling(Status.GIVEN, f"your own argument to {receipt.call.name}", receipt)
        if any(
            all(piece in _squeeze(text) for piece in pieces)
            for text in (*evidence.user_texts, *evidence.record.prompts)
        ):
            return Ruling(Status.GIVEN, "from the user or the system prompt")
        if not made and (receipt := self._reworded(quote)):
            return Ruling(Status.VERIFIED, f"shown, in another layout, by {receipt.summary}", receipt)
        nearest = (
            next((r for r in reversed(evidence.receipts) if r.troubled), None)
            if re.search("fail|error", told)
            else None
        )
        reason = "no tool result holds this text; quote only what a result shows"
        return made or Ruling(Status.UNSUPPORTED, reason, nearest, nearest.error if nearest else "")

    @cached_property
    def _outputs(self) -> list[tuple[Receipt, str]]:
        outputs = []
        for receipt in reversed(self._evidence.receipts):
            text = self._evidence.independent(receipt)
            if len(text) < _MAX_SQUEEZED:
                outputs.append((receipt, _squeeze(without_gutter(text) + "".join(map(str, receipt.decoded.envelopes)))))
        return outputs

    def _reworded(self, quote: str) -> Receipt | None:
        """A result with one line or record that has all the words and values of the quote."""
        quote = _ELISION.sub(" ", quote)
        parts = [*(value.text.lower() for value in scan(quote)), *_WORD.findall(quote.lower())]
        for receipt in reversed(self._evidence.receipts if parts else ()):
            text = self._evidence.independent(receipt)
            if len(text) < _MAX_SQUEEZED and all(part in text.lower() for part in parts):
                for line in re.split(r"\n|\}, ?\{", text.lower()):
                    if all(part in line and re.search(rf"(?<!\d){re.escape(part)}(?!\d)", line) for part in parts):
                        return receipt
        return None


def _intro(line: Line) -> str:
    return " ".join(clause.words for clause in line.clauses[-3:])
