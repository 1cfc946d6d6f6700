"""Rulings on identifiers, links and paths."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from harness.guards.gate.bind.binding import Binder, Loss
from harness.guards.gate.bind.identifiers import bind_identifier, later_listing, successor
from harness.guards.gate.derive.paths import assembled
from harness.guards.gate.derive.terms import Known
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.find.texts import Original, Source, Texts
from harness.guards.gate.judge.cells import at_cell, of_binding
from harness.guards.gate.judge.rulings import NOT_ASSERTED, Ruling, at_place, line_around, of_original
from harness.guards.gate.read.mentions import SENTENCE, Mention
from harness.guards.gate.read.prose import Mood
from harness.guards.gate.read.spellings import HASH, VERSION, Name, shape_of
from harness.guards.gate.verdict import Location, Status
from harness.guards.vocabulary import cues, naming, quoting
from harness.guards.vocabulary.words import stems
from harness.policies.model import VerifyRules

_MAX_HOLDERS = 6
_NEGATION_REACH = 20


class IdentifierJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules, self._texts = evidence, binder, rules, Texts(evidence)

    def look_up(self, mention: Mention) -> Ruling | None:
        if mention.mood == Mood.UNMEANT or naming.YOURS.match(mention.value.text):
            return NOT_ASSERTED
        name = Name(mention)
        places = self._texts.results(name.shown_in)
        if (first := next(places, None)) is None:
            return None
        if name.is_path and (later := later_listing(name, first.receipt, self._evidence)):
            reason = "a later result of the same call no longer shows this"
            return at_place(Status.STALE, "stale_file", reason, Location(later, 0, len(later.text)))
        others = () if name.is_path else islice(places, _MAX_HOLDERS - 1)
        bound = None if name.is_path else self._bound(name, [first, *others])
        return bound or of_original(Original(Source.RESULT, first), "name", is_tied=_is_tied(name, first))

    def _bound(self, name: Name, places: list[Location]) -> Ruling | None:
        binding = bind_identifier(name, [at.receipt for at in places], self._evidence, self._binder)
        if binding is None:
            return None
        if binding.rival is None and (newer := successor(name, binding.cell, self._evidence, self._binder)):
            return at_cell(Status.STALE, "stale_identifier", f"a later result shows {newer.text} instead", newer)
        if binding.loss in (Loss.RECORD, Loss.FIELD):
            # What a change was given is what it was done to, or with.
            changes = [at.receipt for at in self._texts.arguments(name.shown_in) if at.receipt.changes]
            if any(
                not change.result.failed and binding.rival.text not in change.args_text
                for change in changes
                if binding.rival
            ):
                return None
        return of_binding(binding)

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        if found:
            return NOT_ASSERTED if mention.mood >= Mood.ADVISED else found
        name = Name(mention)
        original = self._texts.trace(name.shown_in) or self._texts.trace(name.respelled_in)
        ruling = original and self._traced(name, original)
        if ruling and ruling.ok:
            return ruling
        nearest = self._nearest(name)
        if self._claims_nothing(name, nearest):
            return NOT_ASSERTED
        if parts := assembled(name, self._texts, nearest):
            places = tuple(part.at for part in parts if part.at)
            receipt = places[-1].receipt if places else None
            return Ruling(Status.FOUND, "its parts are on record", receipt, rule="name_assembled", evidence=places)
        if ruling:
            return ruling
        if nearest:
            reason = f"no tool result shows this; the nearest is {nearest.text}"
            return at_place(Status.UNSUPPORTED, "name_altered", reason, nearest)
        if not name.is_particular or self._is_known_site(name):
            return Ruling(Status.UNCHECKED, "a term, not a thing that a tool must show", rule="general_term")
        return Ruling(Status.UNSUPPORTED, "no tool result shows this", rule="name_not_found")

    def _traced(self, name: Name, original: Original) -> Ruling:
        mention, at = name.mention, original.at
        needs_tool = bool(HASH.fullmatch(name.text)) and "hashes" in self._rules.never_from_memory
        if original.source is Source.PROMPT and needs_tool:
            if mention.mood == Mood.ASSERTED and not cues.ATTRIBUTED.search(mention.clause.words):
                reason = "a hash needs a tool result; this one is only in the prompt"
                return Ruling(Status.UNSUPPORTED, reason, rule="from_memory")
        elif at and original.source is Source.ARGUMENT and not name.is_path:
            is_observed = VERSION.fullmatch(name.text) and naming.INSTALLED.search(mention.clause.words)
            is_made_up = (
                needs_tool or is_observed if at.receipt.edited else name.text in self._evidence.authored(at.receipt)
            )
            if is_made_up and name.is_particular and not any(name.text in text for text in self._texts.prompts):
                original = Original(Source.ECHO, at)
        elif at and original.source is Source.ECHO and not name.is_particular:
            original = Original(Source.ARGUMENT, at)
        elif at and name.is_path and not at.receipt.is_note:
            # Whether the file was really written is for the claim of that deed to show.
            original = Original(Source.RESULT if at.part == "text" else Source.ARGUMENT, at)
        return of_original(original, "name", is_tied=False)

    def _nearest(self, name: Name) -> Location | None:
        if not self._evidence.receipts or self._is_explanation(name.mention):
            return None
        return next(self._texts.results(name.alike_in), None)

    def _is_explanation(self, mention: Mention) -> bool:
        verb = quoting.BEHAVIOUR.search(mention.clause.words, 0, mention.value.start - mention.clause.start)
        return bool(verb) and self._texts.has_program

    def _claims_nothing(self, name: Name, nearest: Location | None) -> bool:
        """Advice, a plan or an explanation may bring in a new name, but not a garbled one."""
        mention = name.mention
        rest = mention.context.prose.plain[mention.value.end : mention.clause.sentence[1]]
        is_absent = naming.IS_ABSENT.match(rest)
        if name.is_path and (not nearest if is_absent else cues.NEGATION.search(mention.before[-_NEGATION_REACH:])):
            return True
        if self._is_explanation(mention) and not HASH.fullmatch(name.text):
            return True
        if mention.mood < (Mood.FUTURE if name.is_path else Mood.ADVISED) or (name.is_link and self._has_site(name)):
            return False
        if (
            nearest is None
            or VERSION.fullmatch(name.text)
            or not name.is_particular
            or (not name.is_path and shape_of(nearest.text) != shape_of(name.text))
        ):
            return True
        return name.is_path and bool(naming.CREATES.search(mention.clause.words) or self._evidence.writes)

    def _has_site(self, name: Name) -> bool:
        host = name.spelling.partition("/")[0]
        return not naming.OWN_MACHINE.match(host) and any(host in receipt.text for receipt in self._evidence.receipts)

    def _is_known_site(self, name: Name) -> bool:
        """A page that anyone knows of. After a change, a link is rather told as that change's result."""
        if not name.is_link or name.serials or self._has_site(name) or self._rules.general_knowledge != "allow":
            return False
        if self._evidence.writes and "/" not in name.spelling:
            return True
        return bool(self._evidence.this_turn) and not any(receipt.changes for receipt in self._evidence.this_turn)


def _is_tied(name: Name, at: Location) -> bool:
    """The call worked on this file, or the line that shows the name has a word of its sentence."""
    if any(name.spelling in path.lower() for path in at.receipt.edited):
        return True
    return not (stems(line_around(at)) - stems(name.text)).isdisjoint(name.mention.ring(SENTENCE))
