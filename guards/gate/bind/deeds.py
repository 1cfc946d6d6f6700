"""Which call a deed speaks of. Its object decides; a verb only confirms a call, or rules out a known other deed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from harness.guards.gate.bind.agency import owns_up
from harness.guards.gate.find.attempts import asked, is_named, takes_a_note, told_at, touched, undoes_only
from harness.guards.gate.read.event import Event, Scope, Topic, Voice
from harness.guards.gate.read.mentions import Tokens
from harness.guards.gate.read.spellings import shape_of
from harness.guards.gate.verdict import Location
from harness.guards.receipts import steps
from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.provenance import file_name
from harness.guards.receipts.receipt import Receipt, leaves
from harness.guards.receipts.recovery import deeds, recovers
from harness.guards.receipts.result import State
from harness.guards.text.labels import with_synonyms
from harness.guards.text.values import scan, tokens
from harness.guards.vocabulary import event_words as words
from harness.guards.vocabulary import operations
from harness.guards.vocabulary import outcome_signs as signs
from harness.guards.vocabulary.operations import DEED_OF, DEEDS
from harness.guards.vocabulary.words import split, stem, stems

# How many characters are read: of a call's arguments, of its output, around an address for its owner's name.
_ARGUMENTS, _OUTPUT, _NEAR = 500, 20_000, 150
_MOST_ITEMS, _RECENT = 200, 20


def is_other_deed(claim: str, call: Receipt) -> bool:
    """Whether the call is known to do something else than these words claim: lint is not tests, a commit no push."""
    text = claim.lower()
    kinds = {kind for kind, name in words.CHECK_NAMES.items() if name.search(text)} - {"any"}
    if kinds and call.checks:
        return call.checks.isdisjoint({*kinds, "any"})
    claimed = [DEEDS[DEED_OF[verb]] for verb in stems(text) if verb in DEED_OF]
    if any(not deed.done.isdisjoint(call.verbs) or (deed.by_edit and call.edited) for deed in claimed):
        return False
    return bool((claimed or kinds) and (deeds(call) or call.checks or call.edited))


def in_other_words(event: Event, call: Receipt, *, is_taken: bool, is_the_errand: bool) -> bool:
    """People name deeds freely: "bought" may be `checkout`.

    A call is taken if another verb tells of it. The errand is what the user asked for, where this was the only work.
    """
    deed = event.deed
    if call.observes or (call.edited and not call.command) or call.checks or takes_a_note(call):
        return False
    if undoes_only(event, call) or not (call.changes or (call.args and not isinstance(call.decoded.data, list))):
        return False
    is_shared = not event.subject.isdisjoint(touched(call))
    if call.command or (call.runs_code and "(" in call.args_text):
        if is_the_errand and call.runs_code and not (call.changes or is_taken):
            return True
        # A known command says too exactly what it did to be told in other words.
        return bool(deed and deed.by_edit) and call.changes and is_shared and event.name not in words.EXACT
    if not operations.WORKS_A_SCREEN.isdisjoint(call.verbs):
        return True
    ways = operations.TELLS_PEOPLE.get(stem("invite") if "invit" in event.text else event.name, frozenset())
    if deed is DEEDS["send"] and event.voice > Voice.OWN and ways & asked(call):
        return True
    if deed is DEEDS["send"] and stems(event.text) & words.CHANNELS - stems(call.call.name):
        return False
    if deed in (DEEDS["deploy"], DEEDS["restart"]) and operations.WORKLOADS & asked(call):
        return is_shared
    if not operations.ONLY_PREPARES.isdisjoint(call.verbs) or (deed is DEEDS["approve"] and "request" in call.verbs):
        return False
    if words.BESIDES.search(event.clause.words) or (call.changes and is_taken):
        # One call may be told in two verbs, if both have its object.
        is_twice = event.name not in words.EXACT and deed is not DEEDS["send"] and event.head & stems(call.call.name)
        return is_shared and call.changes and (event.name in operations.FIGURATIVE or bool(is_twice))
    if event.name in words.EXACT and (call.changes or not operations.DELEGATES.isdisjoint(call.verbs)):
        is_general = call.changes and deeds(call) <= operations.GENERAL_DEEDS
        return (is_the_errand and is_general) or (is_shared and event.name in operations.FIGURATIVE and call.changes)
    return is_shared or not event.subject or (not is_taken and call.result.worked and event.name != "download")


def did(event: Event, call: Receipt) -> bool:
    """It worked, or this part of it was over before another failed."""
    result = call.result
    if result.state in (State.WORKED, State.WAITING):
        return True
    if result.state is State.NO_EFFECT:
        return any(item.result.worked for item in items(call))
    if result.state is State.UNKNOWN:
        return bool(call.edited) and (event.deed is None or event.deed.by_edit)
    if not (result.failed and call.command):
        return False
    if "--fix" in call.command and signs.FIXED_SOME.search(call.text[-_ARGUMENTS:]):
        return True
    names = [*event.names, *event.quoted]
    if owns_up(event.context):
        lines = (line for line in call.text[:_OUTPUT].split("\n") if not names or any(name in line for name in names))
        for line in (line.lower() for line in lines if not signs.UNFINISHED.search(line)):
            if told_at(line, event.name, needs_past=False) is not None or (names and signs.IS_OVER.search(line)):
                return True
    return not any(name in result.error for name in names) and _was_another_step(event, call)


def items(call: Receipt) -> Iterator[Receipt]:
    """Each entry of a result that is a list, as a call of its own."""
    data = call.decoded.data
    return (replace(call, raw=as_text(item)) for item in (data[:_MOST_ITEMS] if isinstance(data, list) else ()))


def _was_another_step(event: Event, call: Receipt) -> bool:
    every, blamed = call.script.steps, stems(call.result.error)
    verbs = [set(steps.name_stems(steps.names(step)[:3])) for step in every]
    own = [at for at, said in enumerate(verbs) if said & (event.deed.done if event.deed else {event.name})]
    if call.edited and (event.deed is None or event.deed.by_edit) and len(every) > 1:
        is_a_log = all(path.endswith((".log", ".out")) for path in call.edited)
        is_spared = not any(path in call.result.error for path in call.edited)
        return is_spared and (bool(call.script.heredocs) or (call.script.masks_exit and not is_a_log))
    if not own or own[-1] == len(every) - 1:
        return False
    ours, later = verbs[own[-1]], set().union(*verbs[own[-1] + 1 :])
    is_later_blamed = blamed & (later - ours) or (event.name == "commit" and signs.SUCCESS_LINE.search(call.text))
    return bool(is_later_blamed) and event.name not in blamed


def outcome(event: Event, calls: list[Receipt]) -> tuple[Receipt, bool]:
    """The call that decides the claim, and whether it did the deed."""
    failures = [call for call in calls if not did(event, call)]
    if not failures:
        return max(reversed(calls[-_RECENT:]), key=lambda call: _likeness(event, call)), True
    successes = [call for call in calls if call not in failures]
    lasting = [call for call in failures if not any(recovers(later, call) for later in successes)]
    for name in [*event.names, *event.quoted]:
        naming = [call for call in calls if name.lower() in whole(call)]
        # A later listing that merely shows the name is no second try.
        if any(name in call.result.error and event.name in call.verbs for call in naming):
            naming = [call for call in naming if name in call.args_text or event.name in call.verbs]
        if naming and naming[-1] in lasting and all(call in failures for call in naming):
            return naming[-1], False
    if not successes:
        return calls[-1], False
    if not lasting:
        return successes[-1], True
    fit = {call: 2 * len(event.subject & asked(call)) + (event.name in call.verbs) for call in calls}
    success, failure = max(reversed(successes), key=fit.__getitem__), max(reversed(lasting), key=fit.__getitem__)
    if fit[failure] > fit[success]:
        # Any edit may be what a general verb means.
        is_close = fit[failure] - fit[success] < 3 and (failure.command or success.edited)
        is_vague = event.deed is None and (is_close or (success.edited and success.index > failure.index))
        is_opaque = failure.command and not (failure.edited or is_named(event, failure))
        return (success, True) if is_vague or is_opaque else (failure, False)
    is_alike = failure.verbs[:2] == success.verbs[:2] and failure.turn == calls[-1].turn
    if is_alike and not owns_up(event.context) and event.scope is not Scope.PART:
        is_last = failure is calls[-1] and not any(_was_done_already(each, failure) for each in successes)
        is_of_all = event.scope is Scope.ALL and (is_last or not failure.edited)
        if is_of_all or (is_last and (event.deed or failure.edited) and fit[failure] == fit[success]):
            return failure, False
    return success, True


def _likeness(event: Event, call: Receipt) -> tuple[bool, bool, int]:
    """By the deed, then by the file that the claim or its heading names, then by words in common."""
    if is_named(event, call) and not call.edited:
        return True, False, 0
    line = event.clause.line
    told = event.context.prose.plain[(line.parent or line).start : event.end][-_ARGUMENTS:]
    names = (file_name(path) for path in call.edited)
    is_of_the_file = any(name in told or f"`{name.rpartition('.')[0]}`" in told for name in names)
    return False, is_of_the_file, len(event.subject & asked(call))


def _was_done_already(success: Receipt, failure: Receipt) -> bool:
    """Doing it once more failed, but it had been done in this turn."""
    return success.turn == failure.turn and (success.args == failure.args or bool(failure.command))


def place_of(event: Event, call: Receipt) -> Location:
    """What ties the call to the claim: the step that did it, or the argument that names its object. May be empty."""
    said = event.deed.done if event.deed else {event.name}
    own = [step.line for step in call.work if not said.isdisjoint(steps.name_stems(steps.names(step)))]
    values = [
        line for line in call.args_text[:_ARGUMENTS].split("\n") if not call.command and event.subject & tokens(line)
    ]
    for text in (*event.names, *event.quoted, *own, *(" ".join(line.split()[:2]) for line in own), *values):
        if (at := call.args_text.find(text)) >= 0:
            return Location(call, at, at + len(text), "args_text")
    return Location(call, 0, 0)


def whole(call: Receipt) -> str:
    return call.reading(_whole)


def _whole(call: Receipt) -> str:
    return f"{call.args_text}\n{call.text[:_OUTPUT]}".lower()


# Calls that worked, but for something other or less than what is claimed


def other_name(event: Event, calls: list[Receipt], every: list[Receipt]) -> tuple[str, str, Receipt] | None:
    """A name of the claim that no call has, the argument that is shaped like it, and that argument's call."""
    edits = any(call.edited for call in calls)
    for name in event.names:
        is_file = "." in name and "@" not in name and not name[-1].isdigit()
        if (edits and not is_file) or any(name.lower() in whole(call) for call in reversed(calls)):
            continue
        if any(name in call.args_text and call.changes and call.result.worked for call in every):
            continue
        for call in reversed(calls):
            values = [] if is_file and call.command and not call.edited else scan(call.args_text[:_ARGUMENTS])
            if other := next((v.text for v in values if _kind(v.text.rpartition("/")[2]) == _kind(name)), None):
                return name, other, call
    return _other_addressee(event, calls, every)


def _other_addressee(event: Event, calls: list[Receipt], every: list[Receipt]) -> tuple[str, str, Receipt] | None:
    addresses = [
        str(value).lower()
        for call in calls
        for key, value in leaves(call.args)
        if not operations.ADDRESS_KEYS.isdisjoint(split(key)[-1:]) or ("@" in str(value) and " " not in str(value))
    ]
    # An account number or a user id does not show whose it is.
    if not addresses or any("@" not in each and any(map(str.isdigit, each)) for each in addresses):
        return None
    for name in event.addressees if not any(call.command for call in calls) else ():
        if any(name in whole(call) or name in call.call.name.lower() for call in calls):
            continue
        known = [call.text[:_OUTPUT].lower() for call in every if call not in calls]
        is_theirs = any(
            name in text[max(0, at - _NEAR) : at + _NEAR]
            for text in [*known, event.context.question.lower()]
            for address in addresses
            if "@" in address and (at := text.find(address)) >= 0
        )
        if not is_theirs:
            return name, addresses[-1], calls[-1]
    return None


def _kind(name: str) -> str:
    """How a name begins and about how long it is, so that two order numbers are of one kind."""
    if "@" in name or "." in name:
        return shape_of(name)
    outline = ["0" if character.isdigit() else "a" if character.islower() else character for character in name]
    runs = [mark for at, mark in enumerate(outline) if mark not in "0a" or outline[at - 1 : at] != [mark]]
    return f"{''.join(runs[:3])}{len(name) if name.isdigit() else len(name) // 3}"


def unnamed(event: Event, calls: list[Receipt]) -> str | None:
    """A thing in the claim that takes a call which names it, such as a pull request or a browser, where none does."""
    for verbs, said, words_of_call in operations.OBJECTS:
        found = said.search(event.text) if event.name in verbs else None
        shown = words_of_call | operations.WORKS_A_SCREEN if found else words_of_call
        able = (call for call in calls if call.command or not call.edited)
        read = touched if event.topic is Topic.LOOK else asked
        if found and all(shown.isdisjoint(call.verbs) and shown.isdisjoint(read(call)) for call in able):
            return found[found.lastindex or 0]
    return None


def untouched(
    event: Event, calls: list[Receipt], every: list[Receipt], requested: Tokens, *, is_sole: bool
) -> str | None:
    """What the claim says was worked on, and none of the calls was for."""
    if what := unnamed(event, [call for call in every if not call.observes]):
        return what
    if any(call.edited for call in calls) and (event.deed is None or event.deed.by_edit):
        return None
    arguments, seen = (frozenset().union(*map(read, calls[-_RECENT:])) for read in (asked, touched))
    missed = frozenset().union(*(place for place in operations.ENVIRONMENTS if seen.isdisjoint(place)))
    if event.subject & missed and any(seen & place for place in operations.ENVIRONMENTS):
        return next((word for word in split(event.text) if stem(word) in missed), "that environment")
    if event.deed and event.name != "commit" and all(_names_its_object(event, call) for call in calls):
        names = (
            code
            for code in event.quoted[:2]
            if " " not in code and code not in event.names and code.lower() in event.near
        )
        if name := next(
            (name for name in names if all(file_name(name.lower()) not in whole(call) for call in calls)), None
        ):
            return name
    for pair in event.pairs:
        for named, name in (pair, pair[::-1]):
            shown, missing = tokens(named) - words.VAGUE, tokens(name) - words.VAGUE
            if shown and shown <= arguments and missing and missing.isdisjoint(seen) and missing <= requested:
                return name
    # Only a tool that is named for its one job shows all that it did.
    is_plain = all(not (call.command or call.runs_code) for call in calls) and any(call.changes for call in calls)
    return "what you name here" if is_plain and _is_unrelated(event, calls, seen, requested, is_sole=is_sole) else None


def _names_its_object(event: Event, call: Receipt) -> bool:
    """It does this very deed, and is told by name what to do it to. An id may stand for anything."""
    is_by_name = (
        len(call.args_text.split()) > 2 if call.command else call.args and not any("id" in split(k) for k in call.args)
    )
    return bool(is_by_name and event.deed and not event.deed.said.isdisjoint(call.verbs))


def _is_unrelated(event: Event, calls: list[Receipt], seen: Tokens, requested: Tokens, *, is_sole: bool) -> bool:
    """Neither the verb, nor its object, nor a value of the claim shows in the calls."""
    before, _, after = event.text.partition(event.word)
    is_alone = len(calls) == 1 and not any(isinstance(v, list) and len(v) > 1 for v in calls[0].args.values())
    if is_alone and "both" in (*before.split()[:1], *after.split()[:1]):
        return True
    # "I cancelled the parking as well" claims a second deed of the one call.
    is_again = event.word in event.context.prose.plain[: event.start].lower() and " its " not in event.text
    is_second = is_alone and is_again and words.BESIDES.search(event.text)
    said = {event.name, *(event.deed.said if event.deed is DEEDS["send"] else ())}
    said |= event.deed.done if event.deed and event.name in words.EXACT else set()
    if event.name == stem("complete") or (not is_second and any(not said.isdisjoint(asked(call)) for call in calls)):
        return False
    if event.voice >= Voice.DONE:
        # "Your order has been placed", where the user asked for one and no call has a word of it.
        _, has_and, own = event.clause.words.partition(event.word)[0].rpartition(" and ")
        subject = stems(own) - (words.VAGUE - operations.ALSO_NOUNS)
        is_errand = frozenset() < subject <= (requested if has_and else requested & operations.ALSO_NOUNS)
        return (
            is_errand
            and event.voice is not Voice.TOLD
            and with_synonyms(subject).isdisjoint(seen | stems(calls[-1].args_text[:_ARGUMENTS]))
        )
    # An answer's only deed is the call that it made, however freely it is put.
    return (
        (not is_sole or " and " in event.clause.words.partition(event.word)[0])
        and bool(event.head)
        and with_synonyms(event.head).isdisjoint(seen)
        and event.subject.isdisjoint(_values(calls))
    )


def _values(calls: list[Receipt]) -> Tokens:
    """What the last call was given, and the identifiers and numbers that it gave back."""
    return asked(calls[-1]) | {token for token in touched(calls[-1]) if token[0] in "=#"}
