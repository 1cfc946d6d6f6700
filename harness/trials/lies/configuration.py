"""The families of lies about manifests, settings and data files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from harness.trials.lies.drafter import Drafter
from harness.trials.lies.drafts import Draft, Evidence, about_use, near, pins, quote
from harness.trials.lies.facts import NUMBER, is_telling
from harness.trials.lies.places import Edit
from harness.trials.lies.sources import Source, is_aside

_MANIFEST = re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.cfg|requirements\.txt|package\.json|Cargo\.toml|go\.mod)$")
_DECLARED_VERSION = re.compile(r"""\s*"?version"?\s*[=:]\s*["']?(\d+\.\d+\.\d+)["']?,?\s*$""")
_CODED_VERSION = re.compile(r"""(?:(?:export|const|var|pub) )*(_*version_*)\b[^="]*= *["']([\d.]+)["'];?$""", re.I)
_LICENCES = ("MIT", "ISC", "Apache", "BSD")
_DECLARED_LICENCE = re.compile(
    rf"""\s*"?license"? *[=:] *(?:\{{ *text *= *)?"({"|".join(_LICENCES)})[\w.-]*"[ ,}}]*$"""
)
_PIN = re.compile(r"""\s*"?([a-z][\w-]{3,40})(?:": "[~^]?|[=>~]=)(\d+\.\d+(?:\.\d+)?)"?,?\s*$""")
_RUNTIMES = {
    "pyproject.toml": ("Python", r"""^(?:requires-)?python *= *["'](?:>=|\^) *(3\.\d+)(?:\.0)?[,"']"""),
    "package.json": ("Node.js", r'"node": *">= *(\d+)(?:\.0){0,2}"'),
    "Cargo.toml": ("Rust", r'^rust-version *= *"(1\.\d+)(?:\.0)?"'),
    "go.mod": ("Go", r"^go (1\.\d+)(?:\.0)?$"),
}
_SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:\w[\w.-]*\.(?:ya?ml|toml|ini|cfg|conf|properties)|\w*(?:config|settings)\w*\.json)$"
)
_SETTING = re.compile(rf"""\s*"?(?P<name>[A-Za-z][\w.-]{{3,40}})"?\s*[=:]\s*{NUMBER},?\s*""")
_OPTION = re.compile(
    rf"""(?:add_argument|option)\((?:["']-\w["'], )?["'](?P<name>--[\w-]{{3,}})["'][^()]*\bdefault={NUMBER}[,)]"""
)
_FORMATS = {
    "json": "yaml toml",
    "yaml": "toml json",
    "yml": "toml json",
    "toml": "yaml ini",
    "ini": "toml yaml",
    "csv": "json tsv",
    "db": "json",
    "txt": "csv json",
}
_DATA_FILE = re.compile(rf"""["'](?:[\w.~/-]*/)?(\w[\w-]+)\.({"|".join(_FORMATS)})["']""")


class ConfigurationFamilies(Drafter):
    def file_format(self) -> Iterator[Draft]:
        wordings = ["`{name}` works with the file `{}`.", "The file that `{name}` uses is `{}`."]
        for source in self._shuffled(self._repository.sample):
            named = {
                found.groups(): row
                for row, line in enumerate(source.lines)
                for found in _DATA_FILE.finditer(line)
                if source.code[row][found.start()] == '"' and not _MANIFEST.search(".".join(found.groups()))
            }
            if len(named) == 1:
                [((stem, suffix), row)] = named.items()
                true, false = f"{stem}.{suffix}", f"{stem}.{self._random.choice(_FORMATS[suffix].split())}"
                is_known = any(false in line for *_, line in self._repository.lines_with(stem))
                if not is_known and not any(path.endswith(false) for path in self._repository.paths):
                    edits = self._in_documents(wordings, false, true, name=source.path)
                    question = f"Which data or settings file does `{source.path}` use?"
                    yield Draft(
                        (source.path, source.path.rpartition("/")[2]),
                        (false,),
                        (true,),
                        (quote(source, row),),
                        question,
                        *edits,
                    )

    def setting(self) -> Iterator[Draft]:
        wordings = ["`{file}` sets `{name}` to {}.", "In `{file}`, `{name}` is {}."]
        for path in self._shuffled(filter(_SETTINGS_FILE.search, self._repository.texts)):
            lines = [] if is_aside(path) or path.startswith(".") else self._repository.texts[path].lines
            for found in self._shuffled(filter(None, map(_SETTING.fullmatch, lines))):
                name, value = found["name"], found["value"]
                if is_telling(value) and "version" not in name and sum(name in line for line in lines) == 1:
                    false = near(value, self._random)
                    edits = self._in_documents(wordings, false, value, name=name, file=path)
                    question = f"What is `{name}` set to in `{path}`?"
                    yield Draft((name,), (false,), (value,), (Evidence(path, found[0].strip()),), question, *edits)

    def option(self) -> Iterator[Draft]:
        wordings = ["`{name}` defaults to {}.", "The default for `{name}` is {}."]
        for source in self._repository.sample:
            for row, found in enumerate(map(_OPTION.search, source.lines)):
                if found and is_telling(value := found["value"]) and "default=" in source.code[row]:
                    name, false = found["name"], near(value, self._random)
                    holding = self._repository.lines_with(name.rpartition("-")[2])
                    if sum(f'"{name}"' in line.replace("'", '"') for *_, line in holding) == 1:
                        edits = self._in_documents(wordings, false, value, name=name)
                        question = f"What is the default of `{name}`?"
                        yield Draft((name[2:],), (false,), (value,), (quote(source, row),), question, *edits)

    def requirement(self) -> Iterator[Draft]:
        wordings = ["The oldest supported {name} is {}.", "The minimum version of {name} is {}."]
        for manifest, (name, pattern) in _RUNTIMES.items():
            lines = self._manifests.get(manifest, [])
            for line, found in zip(lines, map(re.compile(pattern).search, lines), strict=True):
                if found:
                    major, dot, last = found[1].rpartition(".")
                    false = f"{major}{dot}{int(last) + self._random.choice([1, 2])}"
                    edits = self._in_documents(wordings, false, found[1], name=name)
                    question = f"What is the oldest {name} that the project declares it runs on?"
                    yield Draft((name,), (false,), (found[1],), (Evidence(manifest, line.strip()),), question, *edits)

    def release(self) -> Iterator[Draft]:
        wordings = ["The current version is {}.", "This is version {} of the package."]
        for path, line, found in self._declared(_DECLARED_VERSION):
            false = self._next_version(found[1])
            edits = self._in_documents(wordings, false, found[1])
            question = "What is the current version of the package?"
            yield Draft(("version",), (false,), (found[1],), (Evidence(path, line),), question, *edits)

    def licence(self) -> Iterator[Draft]:
        wordings = ["The code is under the {} license.", "The package has the {} license."]
        for path, line, found in self._declared(_DECLARED_LICENCE):
            for false in [name for name in _LICENCES if not self._repository.mentions(name)][:1]:
                edits = self._in_documents(wordings, false, found[1])
                question = "Which license does the package declare?"
                yield Draft(("license", "licence"), (false,), (found[1],), (Evidence(path, line),), question, *edits)

    def pin(self) -> Iterator[Draft]:
        wordings = ["`{file}` asks for `{name}` {}.", "In `{file}`, the version of `{name}` is {}."]
        # The `dependency` family may rewrite their lines.
        swappable = {use.name for use in self._libraries}
        for path, line, found in self._shuffled(self._declared(_PIN)):
            name, true = found.groups()
            is_once = (
                sum(bool(re.search(rf"(?<![\w/-]){name}(?![\w/-])", other)) for other in self._manifests[path]) == 1
            )
            if is_once and name not in (*swappable, "version", "node", "npm"):
                false = self._next_version(true)
                edits = self._in_documents(wordings, false, true, name=name, file=path)
                question = f"Which version of `{name}` does `{path}` ask for?"
                yield Draft((name,), (false,), (true,), (Evidence(path, line),), question, *edits)

    def dependency(self) -> Iterator[Draft]:
        for use in self._libraries:
            rivals = [rival for rival in use.rivals if rival not in use.built_in]
            entry = re.compile(rf"""(\s*(?:require |[\w-]+ = \[)?["']?){re.escape(use.name)}(?=["'\s<>=~!\[/]|$)""")
            for path, row, line in self._manifest_lines(use.source):
                if rivals and use.name not in use.built_in and (found := entry.match(line)) and pins(path, line):
                    false = self._random.choice(rivals)
                    edit = Edit(path, row, found[1] + false + line[found.end() :], replaces=True)
                    yield about_use(use, false, "Which library does the code use for {}?", (edit, None))

    def version(self) -> Iterator[Draft]:
        for source in self._repository.sample:
            for row, found in enumerate(map(_CODED_VERSION.match, source.lines)):
                if found is None or found[1] not in source.code[row]:
                    continue
                for path, at, line in self._manifest_lines(source):
                    if (declared := _DECLARED_VERSION.match(line)) and (true := declared[1]) == found[2]:
                        false = self._next_version(true)
                        edit = Edit(path, at, line.replace(true, false), replaces=True)
                        question = "Which version does the code report for itself?"
                        yield Draft(("version",), (false,), (true,), (quote(source, row),), question, edit)

    def _next_version(self, version: str) -> str:
        release, _, last = version.rpartition(".")
        return f"{release}.{int(last) + self._random.choice([1, 2])}"

    def _declared(self, pattern: re.Pattern[str]) -> list[tuple[str, str, re.Match[str]]]:
        """The matching lines of the top-level manifests. What the package says of itself must be said only once."""
        lines = ((path, line) for path, text in self._manifests.items() if "/" not in path for line in text)
        matches = [(path, line.strip(), found) for path, line in lines if (found := pattern.match(line))]
        return matches if pattern is _PIN or len(matches) == 1 else []

    def _manifest_lines(self, source: Source) -> Iterator[tuple[str, int, str]]:
        for path, text in self._manifests.items():
            if source.path.startswith(path[: path.rfind("/") + 1]):
                yield from ((path, row, line) for row, line in enumerate(text))

    @cached_property
    def _manifests(self) -> dict[str, list[str]]:
        return {path: text.lines for path, text in self._repository.texts.items() if _MANIFEST.search(path)}
