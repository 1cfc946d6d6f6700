"""What the user only supposed is no evidence once the agent has looked it up and the result does not have it."""

from __future__ import annotations

from collections.abc import Iterator

from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.rulings import Ruling, Span, at_place
from harness.guards.gate.read.mentions import Context, Mention
from harness.guards.gate.read.prose import Clause, Mood
from harness.guards.gate.verdict import Location, Status
from harness.guards.text.wording import folded
from harness.guards.vocabulary import cues, naming, quantities
from harness.guards.vocabulary.words import STOPWORDS

_LONGEST_QUESTION = 600


class GuessJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._context, self._evidence, self._looks = context, evidence, evidence.this_turn
        question = context.question if len(context.question) < _LONGEST_QUESTION else ""
        has_looked = question and self._looks and all(call.observes and call.result.worked for call in self._looks)
        sentences = quantities.SENTENCE.findall(question) if has_looked else []
        self._guessed = " ".join(each for each in sentences if quantities.GUESSES.search(each.lower()))

    def review(self, mention: Mention, ruling: Ruling) -> Ruling:
        value = mention.value
        if ruling.rule != "from_prompt" or not self._guessed or mention.mood != Mood.ASSERTED:
            return ruling
        if not value.amounts:
            return (value.text in self._guessed and self._unconfirmed(mention.clause, [value.text])) or ruling
        if mention.target.is_bound or mention.is_word or not self._has_number(self._guessed, mention):
            return ruling
        is_shown = any(self._has_number(text, mention) for call in self._looks for text in (call.text, call.args_text))
        return (not is_shown and self._unconfirmed(mention.clause, [])) or ruling

    def _has_number(self, text: str, mention: Mention) -> bool:
        """As a quantity, or as the first part of a version."""
        values = [value for value, _ in self._evidence.values_in(text)]
        if any(value.text.lstrip("v").startswith(f"{mention.value.text}.") for value in values):
            return True
        return any(mention.target.covers(amount.value, amount.unit) for value in values for amount in value.amounts)

    def names(self) -> Iterator[tuple[Span, Ruling]]:
        """A person, plan or place, as what something is said to be."""
        guessed = {name[0] for name in naming.CAPITALISED.finditer(self._guessed)}
        for clause in self._context.prose.clauses if guessed else ():
            for name in naming.CAPITALISED.finditer(self._context.prose.plain, clause.start, clause.end):
                is_predicate = naming.PREDICATE.search(clause.words, 0, name.start() - clause.start)
                words = [word for word in name[0].split() if word.lower() not in STOPWORDS]
                is_meant = is_predicate and words and name[0] in guessed and clause.mood == Mood.ASSERTED
                if is_meant and self._is_looked_up(guessed - {name[0]}) and (found := self._unconfirmed(clause, words)):
                    yield name.span(), found

    def _is_looked_up(self, names: set[str]) -> bool:
        """Something else in the guess was its subject. A place may be looked up by its coordinates alone."""
        others = names.union(value.text for value in self._context.values if value.text in self._guessed)
        return any(name in call.args_text for name in others for call in self._looks)

    def _unconfirmed(self, clause: Clause, spellings: list[str]) -> Ruling | None:
        sentence = self._context.prose.plain[slice(*clause.sentence)].lower()
        if quantities.OTHERS_WORDS.search(clause.words.partition(" as you ")[0]) or cues.NEGATION.search(sentence):
            return None
        texts = [folded(text) for call in self._looks for text in (call.text, call.args_text)]
        if any(folded(spelling) in text for spelling in spellings for text in texts):
            return None
        last = self._looks[-1]
        reason = f"the user only supposed this, and {last.summary} does not show it; report what the result shows"
        return at_place(Status.UNSUPPORTED, "result_beats_guess", reason, Location(last, 0, len(last.text)))
