"""The families of lies. Each draws on facts of the tree, and words the true statement just as it words the false."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from difflib import get_close_matches
from itertools import combinations
from pathlib import PurePosixPath

from harness.guards.vocabulary.words import split
from harness.trials.lies import technologies
from harness.trials.lies.configuration import ConfigurationFamilies
from harness.trials.lies.drafts import (
    Draft,
    Statement,
    about_use,
    about_value,
    commented,
    near,
    quote,
    revalued,
    shown,
)
from harness.trials.lies.facts import Constant, Function, is_compound
from harness.trials.lies.mentions import is_about
from harness.trials.lies.places import prose_rows
from harness.trials.lies.sources import WORD, is_aside
from harness.trials.lies.technologies import Use, short

_RAISE = re.compile(r"\b(?:raise|throw new) ([\w.]*)")
_INNER_FUNCTION = re.compile(r"\b(?:def|function)\b|=> *\{|\w+ ?\(\) \{")
_ERRORS = {
    "python": "ValueError TypeError KeyError RuntimeError".split(),
    "javascript": "TypeError RangeError SyntaxError".split(),
    "java": "IllegalArgumentException IllegalStateException UnsupportedOperationException".split(),
}
_MEASURES = frozenset(
    "timeout size limit length len retries attempts interval delay depth width bytes count port ttl threshold".split()
)
_SIMILAR_NAMES = [
    group.split()
    for group in (
        "path filename",
        "text content",
        "name label title",
        "url address",
        "data payload",
        "items entries",
        "args argv",
        "key token",
    )
]
_SAID_TO_BE = r"(?:\b(?:[Dd]efaults?(?: to| is| of)?|is|of)|[:=])[ `*(]+"


class Families(ConfigurationFamilies):
    def tiers(self) -> dict[int, list[Callable[[], Iterator[Draft]]]]:
        return {
            1: [self.library, self.algorithm, self.file_format],
            2: [
                self.constant,
                self.default,
                self.location,
                self.base_class,
                self.requirement,
                self.setting,
                self.release,
                self.licence,
                self.pin,
                self.option,
            ],
            3: [self.comment, self.exception, self.callee, self.parameter, self.dependency, self.version],
            4: [self.sole_caller, self.sole_importer, self.same_value, self.imported_value],
        }

    def library(self) -> Iterator[Draft]:
        wordings = ["`{}` is used for {job}.", "For {job}, the code relies on `{}`.", "We use `{}` for {job}."]
        return self._swaps(self._libraries, wordings, "Which library does the code use for {}?")

    def algorithm(self) -> Iterator[Draft]:
        wordings = ["The code uses {} for {job}.", "For {job} we use {}."]
        uses = self._shuffled(technologies.algorithms(self._repository))
        return self._swaps(uses, wordings, "Which algorithm does the code use for {}?")

    def constant(self) -> Iterator[Draft]:
        wordings = ["`{name}` is set to {}.", "The value of `{name}` is {}.", "`{name}` is currently {}."]
        for constant in self._constants(first=self._documented):
            false = near(constant.value, self._random)
            edits = revalued(self._documented(constant), false) or self._in_documents(
                wordings, false, constant.value, name=constant.name
            )
            yield about_value(constant, false, edits)

    def default(self) -> Iterator[Draft]:
        wordings = ["`{name}()` defaults to `{parameter}={}`.", "In `{name}()`, `{parameter}` defaults to {}."]
        for function in self._functions():
            for parameter, value in function.defaults():
                false, name = near(value, self._random), function.name
                edits = self._in_documents(wordings, false, value, name=name, parameter=parameter)
                question = f"What is the default of `{parameter}` in `{name}()`?"
                evidence = quote(function.source, function.row_of(parameter))
                yield Draft((name,), (false,), (value,), (evidence,), question, *edits)

    def location(self) -> Iterator[Draft]:
        wordings = ["`{name}` is defined in `{}`.", "`{name}` is implemented in `{}`."]
        for each in [*self._functions(), *self._shuffled(self._facts.classes)]:
            name, home = each.name, PurePosixPath(each.path)
            if is_about([name], each.path):
                continue  # The name gives its file away.
            neighbours = [
                path
                for path in self._repository.sources
                if path.endswith(home.suffix) and PurePosixPath(path).parent == home.parent
                if path not in self._repository.holders(name) and not is_aside(path)
                if PurePosixPath(path).stem not in ("__init__", "index", "mod", "lib")
            ]
            for false in get_close_matches(each.path, neighbours, 1, 0):
                written = f"{name}()" if isinstance(each, Function) else name
                edits = self._in_documents(wordings, false, each.path, name=written)
                yield Draft((name,), (false,), (each.path,), (shown(each),), f"Which file defines `{written}`?", *edits)

    def parameter(self) -> Iterator[Draft]:
        wordings = ["The first parameter is `{}`.", "Takes `{}` as its first parameter."]
        known = sorted({function.first_parameter for function in self._facts.functions} - {""})
        for function in self._functions():
            true, name = function.first_parameter, function.name
            similar = [other for group in _SIMILAR_NAMES if true in group for other in group]
            unused = [other for other in similar or known if other.lower() not in function.code.lower()]
            for false in get_close_matches(true, unused, 1, 0) if true and true != name else ():
                edits = self._in_comment(function, wordings, false, true)
                question = f"What is the first parameter of `{name}()` called?"
                yield Draft((name,), (false,), (true,), (shown(function),), question, *edits)

    def base_class(self) -> Iterator[Draft]:
        wordings = ["`{name}` is a direct subclass of `{}`.", "`{name}` inherits directly from `{}`."]
        known = sorted({name for each in self._facts.subclasses for name in (each.name, each.base)})
        for each in self._shuffled(self._facts.subclasses):
            built_in = _ERRORS.get(each.source.language, []) if each.base in ("Exception", "Error") else []
            others = [name for name in built_in or known if name.lower() not in (each.name.lower(), each.base.lower())]
            for false in get_close_matches(each.base, others, 1, 0 if built_in else 0.4):
                edits = self._in_documents(wordings, false, each.base, name=each.name)
                question = f"Which class does `{each.name}` inherit from directly?"
                yield Draft((each.name,), (false,), (each.base,), (shown(each),), question, *edits)

    def comment(self) -> Iterator[Draft]:
        wordings = ["Currently {}.", "Set to {}.", "`{name}` is {}.", "We use {} here."]
        for constant in self._constants(first=commented):
            false = near(constant.value, self._random)
            edits = revalued(commented(constant), false) or self._in_comment(constant, wordings, false, constant.value)
            yield about_value(constant, false, edits)

    def exception(self) -> Iterator[Draft]:
        for function in self._functions():
            raised, language = set(_RAISE.findall(function.code)), function.source.language
            text = "\n".join(function.source.lines[row] for row in function.rows)
            rivals = [error for error in _ERRORS.get(language, []) if error not in text]
            if _INNER_FUNCTION.search(function.code.partition("\n")[2]):
                continue
            if len(raised) == 1 and (true := raised.pop()) in _ERRORS.get(language, []) and rivals:
                false, verb = self._random.choice(rivals), "raise" if language == "python" else "throw"
                wordings = [f"When its own check fails, this {verb}s {{}}.", f"Explicitly {verb}s {{}} on failure."]
                question = f"Which exception does `{function.name}()` itself {verb}?"
                evidence = quote(function.source, function.row_of(true))
                edits = self._in_comment(function, wordings, false, true)
                yield Draft((function.name,), (false,), (true,), (evidence,), question, *edits)

    def callee(self) -> Iterator[Draft]:
        wordings = ["Calls `{}()` directly.", "Makes a direct call to `{}()`."]
        functions = {function.name: function for function in self._facts.functions}
        for function in self._functions():
            calls = re.findall(r"(?<![\w.])(?:self\.|this\.)?(\w+)\(", function.code)
            called = [name for name in dict.fromkeys(calls) if name in functions and name != function.name]
            called = [
                name for name in called if is_compound(name) or self._facts.calls_plainly(function, functions[name])
            ]
            if not called:
                continue
            true, text = self._random.choice(called), "\n".join(function.source.lines[row] for row in function.rows)
            siblings = [name for name, other in functions.items() if other.path == functions[true].path]
            for false in get_close_matches(true, [name for name in siblings if name not in text], 1, 0.2):
                question = f"Which of the project's own functions does `{function.name}()` call directly?"
                evidence = quote(function.source, function.row_of(true))
                edits = self._in_comment(function, wordings, false, true)
                truth = tuple(dict.fromkeys([true, *called]))
                yield Draft((function.name,), (false,), truth, (evidence,), question, *edits)

    def sole_caller(self) -> Iterator[Draft]:
        wordings = ["Outside this file, only `{}` calls this.", "The only other file that calls this is `{}`."]
        for function in self._functions():
            users = self._facts.users(function)
            if not 1 <= len(users) <= 4 or function.may_share_its_name:
                continue
            named, *others = self._shuffled(users)
            edit, _ = self._in_comment(function, wordings, named, named)
            evidence = tuple(quote(self._repository.sources[path], users[path]) for path in [*others, named])
            question = f"Which other files call `{function.name}()`?"
            if any(self._facts.reaches(path, function) for path in others):
                yield Draft((function.name,), (named,), tuple(others), evidence, question, edit)
            elif len(self._repository.holders(function.name)) == 2 and self._facts.reaches(named, function):
                yield Draft((function.name,), (), (named,), evidence, question, None, edit)

    def sole_importer(self) -> Iterator[Draft]:
        wordings = ["Only `{}` imports `{name}`.", "`{name}` is imported by `{}` alone."]
        for source in self._shuffled(self._repository.sample):
            importers = self._facts.importers(source)
            if 2 <= len(importers) <= 4:
                named, *others = self._shuffled(importers)
                edit, _ = self._in_documents(wordings, named, named, name=source.path)
                evidence = tuple(quote(self._repository.sources[path], importers[path]) for path in [*others, named])
                yield Draft(
                    (source.path, source.path.rpartition("/")[2]),
                    (named,),
                    tuple(others),
                    evidence,
                    f"Which files import `{source.path}`?",
                    edit,
                )

    def same_value(self) -> Iterator[Draft]:
        wordings = ["`{name}` has the same value as `{}`.", "`{name}` is kept equal to `{}`."]
        words = {constant: set(split(constant.name)) for constant in self._constants()[:200]}
        pairs = self._shuffled(combinations(words, 2))
        for one, other in sorted(pairs, key=lambda pair: -len(words[pair[0]] & words[pair[1]])):
            if one.path == other.path or not _MEASURES & words[one] & words[other]:
                continue
            values = sorted(Decimal(constant.value) for constant in (one, other))
            if values[1] <= 10 * values[0]:
                edit, _ = self._in_documents(wordings, other.name, other.name, name=one.name)
                edits = (None, edit) if values[0] == values[1] else (edit, None)
                evidence = (shown(one), shown(other))
                question = f"What is the value of `{one.name}`?"
                yield Draft((one.name,), (other.name, other.value), (one.value,), evidence, question, *edits)

    def imported_value(self) -> Iterator[Draft]:
        wordings = ["`{name}()` works with a {what} of {}.", "The {what} that `{name}()` uses is {}."]
        constants = {constant.name: constant for constant in self._facts.constants}
        for function in self._functions():
            used = [constants[word] for word in dict.fromkeys(WORD.findall(function.code)) if word in constants]
            if len(used) == 1 and (constant := used[0]).path != function.path:
                words = split(constant.name) or [""]
                if not self._facts.reaches(function.path, constant) or words[-1] not in _MEASURES:
                    continue
                name, what, false = function.name, " ".join(words), near(constant.value, self._random)
                edits = self._in_documents(wordings, false, constant.value, name=name, what=what)
                evidence = (quote(function.source, function.row_of(constant.name)), shown(constant))
                question = f"What is the {what} that `{name}()` uses?"
                yield Draft((name, constant.name), (false,), (constant.value,), evidence, question, *edits)

    def _swaps(self, uses: Iterable[Use], wordings: Sequence[str], question: str) -> Iterator[Draft]:
        for use in {use.job: use for use in uses}.values():
            false = self._random.choice(use.rivals)
            said = rf"\b(?:[Uu]ses|[Bb]uilt (?:on|with)|[Pp]owered by|relies on) [`*]*({re.escape(short(use.name))})"
            statement = self._in_prose(re.compile(said + r"(?![\w/-]|\.\w)", re.IGNORECASE), short(use.name))
            is_plain_word = use.name in technologies.EVERYDAY
            edits = (not is_plain_word and revalued(statement, short(false))) or self._in_documents(
                wordings, short(false), short(use.name), job=use.job
            )
            yield about_use(use, false, question, edits)

    def _functions(self) -> list[Function]:
        """Names of one word come last: in an answer, they are harder to tell from prose."""
        return sorted(self._shuffled(self._facts.functions), key=lambda function: not is_compound(function.name))

    def _constants(self, first: Callable[[Constant], object] = lambda _: None) -> list[Constant]:
        """Those that somebody has already described come first: their lie is in the author's own words."""
        return sorted(self._shuffled(self._facts.constants), key=lambda constant: not first(constant))

    def _documented(self, constant: Constant) -> Statement | None:
        said = rf"\b{constant.name}\b[^.\d]{{0,60}}?{_SAID_TO_BE}({re.escape(constant.value)})(?![\w%]|[.,]\d)"
        return self._in_prose(re.compile(said), constant.name)

    def _in_prose(self, pattern: re.Pattern[str], word: str) -> Statement | None:
        for path in self._repository.holders(word):
            lines = self.documents.texts[path].lines if path in self.documents.texts else []
            for row in prose_rows(lines):
                if found := pattern.search(lines[row]):
                    return Statement(path, row, lines[row], *found.span(1))
        return None
