"""Whether the answer states a thing itself, or reports that a document does."""

from __future__ import annotations

import re

from harness.guards.gate.read.mentions import Context
from harness.guards.gate.read.prose import Clause, Line, Mood
from harness.guards.vocabulary.patterns import regex

_DOCUMENT = (
    r"readme|changelog|docstrings?(?: (?:in|of) \S+\w)?|documentation|documented"
    r"|\w+\.(?:mdx?|rst|adoc)|says?|claim(?:s|ed)|states|supposedly"
    r"|(?:the|an?|its|per|your|code|inline) (?:\w+ )?(?:docs?|comments?|guide|manual|runbook|wiki)(?: (?:in|of) \S+\w)?"
    r"|(?<![\w,] )(?:docs?|comments?)(?=\W*$|:)"
)
_CODE = (
    r"\w+\.(?!md|rst|adoc|txt)[a-z]{2,4}|code|config(?:uration)?|implementation"
    r"|actual(?:ly)?|in fact|indeed|correct(?:ly)?|right|confirm\w*|agrees?"
)
_SOURCE = regex(rf"(?i)\b(?P<document>{_DOCUMENT})\b|\b(?:{_CODE})\b(?:`? (?:says?|states))?")
_DIRECT_SPEECH = regex(
    r"(?:readme|\.(?:mdx?|rst|adoc)`?|docs?|comment) (?:says|states|reads): (?!.*\b(?:but|and|which)\b)", re.IGNORECASE
)
"""What follows is the document's own words, even where they speak of the code."""
_ONLY_READ = regex(r"(?i)\bI(?:['’]ve| have)? (?:read|checked|opened|looked)\b.*?(?:,| and\b|:)")
_ASKS_FOR_DOCUMENT = regex(
    r"(?i)\b(?:summari[sz]e|translate|quote|according to|what(?: \w+){0,3} (?:does|do|is in))\b[^.?!]{0,30}"
    r"(?:readme|changelog|\bdocs\b|documentation|docstring|\.md\b)"
)
_NOT_THE_PRESENT = regex(
    r"\b(?:was|were|had|used to|previous(?:ly)?|formerly|originally|since|until|added|introduced|removed|renamed|old"
    r"|can be(?! changed| overridden))\b"
    r"|\b(?:wrong|incorrect|outdated|out of date|stale|false|mismatch\w*)\b"
)
_DENIED = regex(
    r"(?i)(?:\bno|\bwithout|\bnot|n['’]t|\bnever|\binstead of|\brather than|\bno longer)(?: \w+){0,3}[ `]*$"
)
_NUMBERED = regex(r"(?m)^(\d{1,3})[.)] +(.{1,200})")
_MOST_ASKED, _ONE_QUESTION = 20_000, 200


def question_for(context: Context, clause: Clause) -> str:
    """The user's question under the number of this line, or their only one."""
    question = context.question[-_MOST_ASKED:]
    start = context.prose.text.rfind("\n", 0, clause.start) + 1
    if number := _NUMBERED.match(context.prose.text, start):
        fitting = [line[2] for line in _NUMBERED.finditer(question) if line[1] == number[1]]
        return fitting[0] if len(fitting) == 1 else ""
    is_first = clause.line is context.prose.lines[0] and clause.sentence == clause.line.clauses[0].sentence
    return question if is_first and question.count("?") == 1 and len(question) <= _ONE_QUESTION else ""


def is_plain_statement(context: Context, clause: Clause, at: int) -> bool:
    """The answer gives what stands at this place as a present fact, in its own voice."""
    if clause.mood >= Mood.ADVISED and clause.advice_from <= at:
        return False
    if _NOT_THE_PRESENT.search(clause.words) or _DENIED.search(context.prose.plain[clause.start : at]):
        return False
    return not is_attributed(context, clause, at)


def is_attributed(context: Context, clause: Clause, at: int) -> bool:
    """The nearest source that the answer names decides: in the sentence, the column, or a line above."""
    plain, (start, end) = context.prose.plain, clause.sentence
    before = _ONLY_READ.sub("", plain[start:at])
    if _DIRECT_SPEECH.search(before):
        return True
    sources = [*_SOURCE.finditer(before)][-1:] or [*_SOURCE.finditer(plain[at:end])][:1]
    sources = sources or [*_SOURCE.finditer(clause.column or clause.line.key.replace("_", " "))]
    line: Line | None = clause.line
    while line and not sources:
        introduces = line.form in ("heading", "row") or plain[line.start : line.end].rstrip().endswith(":")
        sources = [*_SOURCE.finditer(plain[line.start : line.end])][-1:] if introduces else []
        line = line.parent
    if sources:
        return bool(sources[0]["document"])
    return clause.line.form == "quote" or bool(_ASKS_FOR_DOCUMENT.search(context.question[-400:]))
