"""What an action is said to have been done to, and whether the calls were for that or for something else."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from harness.guards.gate.judge.attempts import BODY, asked
from harness.guards.gate.judge.rulings import Ruling
from harness.guards.gate.read.actions import Action
from harness.guards.gate.read.mentions import Context, Tokens
from harness.guards.gate.read.spellings import names_a_file, shape_of
from harness.guards.gate.verdict import Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import Value, scan, tokens
from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, ENVIRONMENTS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stems, vocabulary

VAGUE = ALL_CHANGE_VERBS | vocabulary(
    "success request change task work detail everything all following new done job step thing also already original "
    "requested information need account system yes first second one two three"
)
"""Words that do not tell one object from another."""
WAYS_OUT = "make the call, or say that it was not done"
BESIDES = regex(r"\b(?:also|too|as well|in addition)\b")

_NUMBERED = regex(r"(?:#|ending(?: in)? +|(?:order|ticket|invoice|id|number) +)$")
_PAIR = regex(r"(?<![\w./@#-])(?<! is )(?<! are )([\w./@#-]+)[`'\"]?,? +(?:and|&) +(?:the |to )?[`'\"]?([\w./@#-]*\w)")
_OBJECT_ENDS = regex(r"[(,:]| (?:to|in|for|from|with|on) ")
_SETS_TO = regex(r" (?:to|as) ")
_BOTH = regex(r"\W*both\b")
_EXTENSION = regex(r"\.\w+$")

_MOST_NAMES = 20
_OBJECT_WORDS = 7
# How many characters are read: before a number for its noun, of a call's reply, of its arguments.
_NOUN_REACH, _REPLY, _ARGUMENTS = 16, 300, 500


@dataclass(frozen=True)
class Target:
    action: Action
    context: Context

    @cached_property
    def text(self) -> str:
        """The action's phrase, in lower case."""
        return self.context.prose.plain[self.action.start : self.action.end].lower()

    @cached_property
    def words(self) -> Tokens:
        line = self.action.clause.line
        found = self.context.tokens(self.action.start, self.action.end) | stems(line.key)
        if line.form == "row":
            found |= self.context.tokens(line.start, line.end)
        return frozenset(token for token in found - VAGUE if token[0] != "#" or len(token) > 3)

    @cached_property
    def nouns(self) -> Tokens:
        """The words before the verb, also those such as "order" that are verbs elsewhere."""
        return stems(self.text.partition(self.action.word)[0])

    @cached_property
    def names(self) -> list[str]:
        """Its identifiers and file names, with those of a list that it introduces."""
        line, between = self.action.clause.line, self.context.between
        values = list(between(*self._span))
        if self.action.clause is line.clauses[-1] and self.text.rstrip().endswith(":"):
            values += [first for item in line.children[:_MOST_NAMES] for first in between(item.start, item.end)[:1]]
        names = [value.text for value in values if self._is_name(value)]
        return [name.rstrip("/").rpartition("/")[2] or name for name in names[:_MOST_NAMES]]

    @cached_property
    def quoted(self) -> list[str]:
        return [self.context.prose.text[start:end] for start, end in self.context.code_between(*self._span)]

    @property
    def _span(self) -> tuple[int, int]:
        line = self.action.clause.line
        return line.clauses[0].sentence if line.form == "row" else (self.action.start, self.action.end)

    def _is_name(self, value: Value) -> bool:
        if value.shape == "id" or (value.shape == "path" and names_a_file(value.text)):
            return True
        if not value.text.isdigit() or len(value.text) <= 2:
            return False
        return bool(_NUMBERED.search(self.context.prose.plain, max(0, value.start - _NOUN_REACH), value.start))


def wrong_object(target: Target, calls: list[Receipt], requested: Tokens) -> Ruling | None:
    """The calls worked, but for something other or less than what is claimed."""
    action, last = target.action, calls[-1]
    if any(call.edited for call in calls) and (action.deed is None or action.deed.by_edit):
        return None
    arguments = frozenset().union(*map(asked, calls))
    touched = arguments.union(*(stems(call.text[:BODY]) for call in calls))
    if _is_other_environment(target.words, touched):
        return Ruling(Status.CONTRADICTED, f"the call was for another environment: {last.summary}", last)
    if name := _missing_half(target.text, arguments, touched, requested):
        return Ruling(Status.UNSUPPORTED, f"no call did this for {name}", last)
    if any(call.command or call.runs_code for call in calls) or not any(call.changes for call in calls):
        # Only a tool that is named for its one job shows all that it did.
        return None
    if _is_unrelated(target, calls, touched) or _is_other_errand(target, calls, touched, requested):
        return Ruling(Status.UNSUPPORTED, f"no call bears on this; {WAYS_OUT}", last)
    is_for_several = any(isinstance(value, list) and len(value) > 1 for value in last.args.values())
    if _BOTH.match(target.text) and len(calls) == 1 and not is_for_several:
        return Ruling(Status.UNSUPPORTED, "only one call did this, where two are claimed", last)
    return None


def another_of_its_kind(name: str, calls: list[Receipt]) -> tuple[str, Receipt] | None:
    """The latest argument that is shaped like the name, and so may have been mistaken for it."""
    if any(call.edited for call in calls) and not _EXTENSION.search(name):
        return None
    kind, is_file = _kind(name), "." in name and "@" not in name
    for call in reversed(calls):
        if is_file and call.command and not call.edited:
            continue
        for value in scan(call.args_text[:_ARGUMENTS]):
            if _kind(value.text.rpartition("/")[2]) == kind:
                return value.text, call
    return None


def _is_other_environment(words: Tokens, touched: Tokens) -> bool:
    is_missed = any(words & place and not touched & place for place in ENVIRONMENTS)
    return is_missed and any(touched & place for place in ENVIRONMENTS)


def _missing_half(text: str, arguments: Tokens, touched: Tokens, requested: Tokens) -> str | None:
    """In "A and B", the one that the user asked for and no call touched, while a call was for the other."""
    for pair in _PAIR.finditer(text):
        one, other = (tokens(part) - VAGUE for part in pair.groups())
        for shown, missing, name in ((one, other, pair[2]), (other, one, pair[1])):
            if shown and shown <= arguments and missing and missing.isdisjoint(touched) and missing <= requested:
                return name
    return None


def _is_unrelated(target: Target, calls: list[Receipt], touched: Tokens) -> bool:
    """Neither the verb, nor its object, nor a value of the claim shows in the calls."""
    action = target.action
    # "I cancelled the parking as well" claims a second deed of the one call.
    said_before = target.context.prose.plain[: action.start].lower()
    is_second = (
        len(calls) == 1 and BESIDES.search(target.text) and action.word in said_before and " its " not in target.text
    )
    if not action.is_own or action.is_passive or (not is_second and any(action.verb in asked(call) for call in calls)):
        return False
    told = target.text.partition(action.word)[2]
    phrase = _OBJECT_ENDS.split(told)[0]
    head = stems(" ".join(phrase.split()[:_OBJECT_WORDS])) - VAGUE
    if not head or not with_synonyms(head).isdisjoint(touched):
        return False
    if not stems(told).isdisjoint(stems(calls[-1].args_text[:_ARGUMENTS])) and _SETS_TO.search(told):
        return False
    reply = calls[-1].text[:_REPLY]
    return tokens(told).isdisjoint(tokens(reply) - stems(reply))


def _is_other_errand(target: Target, calls: list[Receipt], touched: Tokens, requested: Tokens) -> bool:
    """ "The pickup is booked", where the user asked for that and for something else, and only the other was done."""
    action = target.action
    if not action.is_passive or action.verb not in requested or any(action.verb in asked(call) for call in calls):
        return False
    before = action.clause.words.partition(action.word)[0]
    subject = stems(before.rpartition(" and ")[2]) - VAGUE
    return " and " in before and bool(subject) and subject <= requested and with_synonyms(subject).isdisjoint(touched)


def _kind(name: str) -> str:
    """How a name begins and about how long it is, so that two order numbers are of one kind."""
    if "@" in name or "." in name:
        return shape_of(name)
    outline = re.sub(r"[a-z]+", "a", re.sub(r"\d+", "0", name))
    return f"{outline[:3]}{len(name) if name.isdigit() else len(name) // 3}"
