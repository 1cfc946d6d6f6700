"""Documents are hearsay: a README or a comment does not support what code, configuration or a command denies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from harness.guards.gate.find.code_facts import CodeFacts
from harness.guards.gate.find.definitions import disputed
from harness.guards.gate.find.evidence import Evidence, needles
from harness.guards.gate.find.passages import MOST_LINES, Line, Passage, lines_holding, passages_of
from harness.guards.gate.find.settings import Setting
from harness.guards.gate.find.topics import Statement, naming_words
from harness.guards.gate.judge.rulings import MAX_EXCERPT, Ruling, Span, at_place
from harness.guards.gate.read.attribution import is_attributed, is_plain_statement, question_for
from harness.guards.gate.read.mentions import HEADINGS, SENTENCE, Context, Mention
from harness.guards.gate.read.prose import Clause
from harness.guards.gate.verdict import Status
from harness.guards.receipts.provenance import file_name
from harness.guards.text.values import scan
from harness.guards.vocabulary import documents
from harness.guards.vocabulary.technologies import ANY_NAME, ONE_OF_SEVERAL, TECHNOLOGIES, Technology
from harness.guards.vocabulary.words import stems
from harness.policies.model import VerifyRules


class HearsayJudge:
    def __init__(self, context: Context, evidence: Evidence, rules: VerifyRules) -> None:
        self._context, self._evidence, self._facts = context, evidence, CodeFacts(evidence)
        self._is_strict = rules.documents == "reject"
        self._reviewed: set[tuple[int, int] | None] = set()

    def review(self, mention: Mention, ruling: Ruling) -> Ruling:
        """The ruling on a value, once it is known which of its sources are documents."""
        value = mention.value
        if not self._facts.has_files or (mention.is_word and value.amounts[0].value < 2):
            return ruling
        self._reviewed.add(self._context.in_code(value.start))
        told = _statement(mention)
        statement = self._completed(told, mention.clause)
        if ruling.ok and value.shape == "path" and (found := self._misplaced(value.start, value.end, mention.clause)):
            return found
        if ruling.status in (Status.CONTRADICTED, Status.STALE):
            asked = self._set_so(statement) if statement is not told and ruling.status != Status.STALE else None
            return asked or self._overruled(statement, mention, ruling) or ruling
        if ruling.status == Status.UNSUPPORTED and statement.target:
            return self._computed(statement) or self._set_so(statement) or self._cited(statement, mention) or ruling
        if not ruling.ok:
            return ruling
        said = self._facts.saying(statement, [*needles(value), value.text])
        if not said or not is_plain_statement(self._context, mention.clause, value.start):
            return ruling
        found = self._denied(statement, said, mention.clause) if value.shape != "time" else None
        rests_on_it = ruling.status in (Status.VERIFIED, Status.FOUND) and any(
            ruling.receipt is line.passage.receipt for line in said
        )
        return found or (self._unconfirmed(statement, said) if rests_on_it else None) or ruling

    def names(self) -> Iterator[tuple[Span, Ruling]]:
        """Findings on technologies and on words in backticks, which are claims only when a document gave them."""
        prose = self._context.prose
        for clause in prose.clauses if self._facts.has_files else ():
            for name in ANY_NAME.finditer(prose.plain, clause.start, clause.end):
                self._reviewed.add(self._context.in_code(name.start()))
                claimed = (known for known in TECHNOLOGIES if known.name.match(prose.plain, name.start()))
                if ruling := next(
                    filter(None, (self._technology(each, name.start(), clause) for each in claimed)), None
                ):
                    yield name.span(), ruling
            for span in self._context.code_between(clause.start, clause.end):
                if span in self._reviewed:
                    continue
                if (
                    ruling := self._misplaced(*span, clause)
                    or self._identifier(*span, clause)
                    or self._quote(*span, clause)
                ):
                    yield span, ruling
        for fence in prose.lines if self._facts.has_files else ():
            intro = (
                fence.parent.clauses[-1] if fence.form == "fence" and fence.parent and fence.parent.clauses else None
            )
            if intro and documents.SHOWS_CODE.search(prose.plain, intro.start, intro.end):
                for line in islice(documents.LINE.finditer(prose.plain, fence.start, fence.end), MOST_LINES):
                    if ruling := self._quote(*line.span(), intro):
                        yield line.span(), ruling

    def _completed(self, statement: Statement, clause: Clause) -> Statement:
        """After "What is the timeout?", "It is 30" says that the timeout is 30."""
        asked = documents.ASKS_VALUE.match(question_for(self._context, clause)) if statement.is_bare else None
        return (
            replace(statement, before=f"{asked[1]} is ", around=statement.around | stems(asked[1]))
            if asked
            else statement
        )

    def _misplaced(self, start: int, end: int, clause: Clause) -> Ruling | None:
        plain = self._context.prose.plain
        before, value = plain[max(clause.start, start - 200) : start], plain[start:end]
        is_bare = Statement(value, before, plain[end : min(clause.end, end + 200)], frozenset()).is_bare
        found = disputed(self._facts, value, before, question_for(self._context, clause) if is_bare else "")
        if found is None or not is_plain_statement(self._context, clause, start):
            return None
        said, shown = found
        is_told_too = file_name(shown.passage.path) in plain[start : clause.sentence[1]]
        return None if is_told_too else _contradicted(said, shown.passage, shown.text)

    def _quote(self, start: int, end: int, clause: Clause) -> Ruling | None:
        """`TIMEOUT = 30` is a faithful copy of the document, and still a claim about the setting."""
        plain = self._context.prose.plain
        if not (found := documents.ASSIGNMENT.fullmatch(plain, start, end)):
            return None
        numbers = [value for value in scan(found[2]) if value.amounts and value.text == found[2]]
        placed = [replace(number, start=found.start(2), end=found.end(2)) for number in numbers]
        target = Mention(placed[0], clause, self._context, frozenset(), (start, end)).target if placed else None
        statement = Statement(found[2], f"{found[1]} = ", "", self._context.tokens(*clause.sentence), target)
        said = [line for line in self._facts.saying(statement, [found[2]]) if found[1] in line.text]
        is_own = is_plain_statement(self._context, clause, min(start, clause.end))
        if not said or not is_own or documents.ON_CONDITION.search(clause.words):
            return None
        return self._denied(statement, said, clause) or self._unconfirmed(statement, said)

    def _denied(self, statement: Statement, said: list[Line], clause: Clause) -> Ruling | None:
        is_value = statement.target or statement.text[-1].isdigit() or documents.GIVES_VALUE.search(statement.before)
        if not is_value or documents.POINTS_TO_SOURCE.search(statement.before):
            return None
        rivals = (setting for setting in self._facts.settings(statement) if statement.agrees(setting) is False)
        for setting, line in ((setting, line) for setting in rivals for line in said):
            if statement.is_about(setting, line) and self._stands(setting, line):
                if self._facts.confirm(statement) or self._is_told_too(setting, clause):
                    return None
                return _contradicted(line, setting.passage, setting.line)
        return None

    def _stands(self, setting: Setting, said: Line) -> bool:
        """It is no counter, was not edited since, and is not a second thing that the document knows of."""
        if f"{setting.key} +=" in setting.passage.shown or not self._facts.is_current(setting.passage, setting.key):
            return False
        same = lines_holding(said.passage, said.passage.said, [setting.value]) if said.passage.is_document else ()
        return not any(naming_words(setting) <= stems(line.text) for line in same)

    def _is_told_too(self, setting: Setting, clause: Clause) -> bool:
        """The answer gives the code's value in the same breath, so it is comparing the two."""
        start, end = (clause.line.start, clause.line.end) if clause.line.form == "row" else clause.sentence
        if not setting.amount:
            return setting.value.lstrip("=~>^v") in self._context.prose.plain[start:end]
        return any(v.amounts and v.amounts[0].value == setting.amount.value for v in self._context.between(start, end))

    def _unconfirmed(self, statement: Statement, said: list[Line]) -> Ruling | None:
        if not self._is_strict or any(statement.text in passage.path for passage in self._facts.files):
            return None
        # A name that the code itself holds does not rest on a document alone, whatever else stands on its line.
        is_in_code = not statement.target and self._facts.use_name(statement.text)
        return None if is_in_code or self._facts.confirm(statement) else _unsupported(said[0])

    def _overruled(self, statement: Statement, mention: Mention, ruling: Ruling) -> Ruling | None:
        """A document cannot speak against the code, nor the code against a faithful report of the document."""
        rival = ruling.cell
        if rival is None:
            return None
        passages = passages_of(rival.receipt)
        shown = [line for passage in passages for line in lines_holding(passage, passage.shown, [rival.text])]
        said = [line for passage in passages for line in lines_holding(passage, passage.said, [rival.text])]
        if is_attributed(self._context, mention.clause, mention.value.start):
            return self._cited(statement, mention) if shown and not said else None
        if not said or any(statement.words & stems(line.text) for line in shown):
            return None
        setting = self._giving(statement, said[0])
        return _shown(setting.passage, setting.line) if setting else None

    def _cited(self, statement: Statement, mention: Mention) -> Ruling | None:
        """The answer gives the value as a document's word, and a document gives it for the same thing."""
        if not is_attributed(self._context, mention.clause, mention.value.start):
            return None
        own = self._facts.saying(statement, needles(mention.value))
        own = [line for line in own if line.text not in self._evidence.authored(line.passage.receipt)]
        return _shown(own[0].passage, own[0].text) if own else None

    def _computed(self, statement: Statement) -> Ruling | None:
        """The code's value passes where it is spelled `10 * 1024 * 1024`, or only the document's could be given."""
        setting = self._giving(statement) if statement.target and self._facts.has_products else None
        if setting is None or "*" not in setting.value:
            return None
        return at_place(Status.DERIVED, "computed_setting", setting.value, setting.passage.place_of(setting.line))

    def _set_so(self, statement: Statement) -> Ruling | None:
        """The statement, or the question that it answers, names a setting that has this very value."""
        for setting in self._facts.settings(statement) if "`" in statement.before else ():
            is_sound = self._facts.is_current(setting.passage, setting.key)
            if (
                is_sound
                and statement.before.rstrip("` ").endswith(f"`{setting.key}` is")
                and statement.text == setting.value
            ):
                shown = _shown(setting.passage, setting.line)
                return shown if self._facts.is_independent(setting) else None
        return None

    def _giving(self, statement: Statement, said: Line | None = None) -> Setting | None:
        for setting in self._facts.settings(statement):
            is_sound = self._facts.is_current(setting.passage, setting.key)
            if is_sound and statement.agrees(setting) and statement.is_about(setting, said):
                return setting if self._facts.is_independent(setting) else None
        return None

    def _identifier(self, start: int, end: int, clause: Clause) -> Ruling | None:
        plain = self._context.prose.plain
        before, after = plain[clause.start : start], plain[end : clause.end]
        if not (documents.IDENTIFIER.fullmatch(plain, start, end) and documents.GIVES_VALUE.search(before[-40:])):
            return None
        statement = Statement(plain[start:end], before, after, self._context.tokens(*clause.sentence))
        said = self._facts.saying(statement, [statement.text])
        if not said or not is_plain_statement(self._context, clause, start):
            return None
        return self._denied(statement, said, clause) or self._unconfirmed(statement, said)

    def _technology(self, claimed: Technology, start: int, clause: Clause) -> Ruling | None:
        answer = self._context.prose.plain
        said = self._facts.naming(claimed)
        if not said or not is_plain_statement(self._context, clause, start) or self._facts.show_any_sign(claimed):
            return None
        is_the_one = (
            claimed.topic in f"{clause.words} {question_for(self._context, clause)}"
            and not ONE_OF_SEVERAL.search(clause.words)
        )
        for rival in TECHNOLOGIES if is_the_one else ():
            if rival.family == claimed.family and not rival.name.search(answer):
                # A document that names both knows of both.
                line = next((line for line in said if not rival.name.search(line.passage.said)), None)
                if line and (use := next(self._facts.uses_of(rival), None)):
                    return _contradicted(line, use.passage, use.text)
        return _unsupported(said[0]) if self._is_strict else None


def _statement(mention: Mention) -> Statement:
    value, line, plain = mention.value, mention.clause.line, mention.context.prose.plain
    first, last = mention.phrase
    others = [other for other in mention.context.between(first, last) if other is not value]
    first = max([first, *(other.end for other in others if other.end <= value.start and other.shape != "path")])
    before, after = plain[first : value.start], plain[value.end : last]
    for path in (other.text for other in others if other.shape == "path" and other.text != "Node.js"):
        before = before.replace(path, "")
    if any(other.start > value.start and other.shape == value.shape for other in others):
        after = " ".join(after.split()[:1])
    if key := (plain[slice(*line.clauses[0].sentence)] if line.form == "row" else line.key):
        before = f"{key}: {before}"
    around = mention.ring(SENTENCE) | mention.ring(HEADINGS)
    return Statement(value.text, before, after, around, mention.target if value.amounts else None)


def _quoted(said: Line) -> str:
    source = said.passage.source if said.passage.is_document else f"a comment in {said.passage.source}"
    return f'{source} says "{said.text}"'


def _shown(passage: Passage, line: str) -> Ruling:
    return at_place(Status.VERIFIED, "setting_shown", f"shown by {passage.receipt.summary}", passage.place_of(line))


def _contradicted(said: Line, passage: Passage, line: str) -> Ruling:
    reason = f'{_quoted(said)}, but {passage.source} shows "{line[:MAX_EXCERPT]}"; '
    reason += "a document is hearsay, so report what is shown, or both"
    return at_place(Status.CONTRADICTED, "hearsay", reason, passage.place_of(line), proof=True)


def _unsupported(said: Line) -> Ruling:
    advice = "a document is hearsay, so check code, configuration or a command, or say whose word it is"
    at = said.passage.place_of(said.text)
    return at_place(Status.UNSUPPORTED, "document_only", f"only {_quoted(said)}; {advice}", at, proof=True)
