"""What one step of a shell command does: read, change something, or run a check."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from harness.guards.receipts.shell import Step
from harness.guards.receipts.wrappers import SCRIPT_FILE, innermost
from harness.guards.vocabulary import operations, runners
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stem, vocabulary

_LONGEST_NAME = 100
_PROGRAM_PARTS = regex(r"[a-z0-9]+")
_STEP_VERBS = operations.READ_VERBS | operations.ALL_CHANGE_VERBS | operations.CHANGE_SUBCOMMANDS
_SUBJECTS = operations.ALSO_NOUNS | vocabulary("rollout label stash")
_LISTS = vocabulary("list ls view show status get describe search history")
DATABASE_CLIENTS = frozenset("psql mysql sqlite3 redis-cli".split())
_CURL_BODY_FLAGS = frozenset("-d --data --json -F".split())
_CURL_WRITES = frozenset("post POST PUT PATCH DELETE -XPOST".split())
_NEVER_CHECKS = frozenset("git sed tee find curl pip gh".split())
"""Programs that run no check, even with an argument such as `tests`."""
_RUNS_NOTHING = frozenset("--version --help --collect-only --co --list --listTests --no-run".split())
_QUERIES = frozenset("status help version list usage".split())
_SHELL_MARKS = regex(r" --?[a-zA-Z]|[|/$]|&&|\w\.[a-z]{1,4}\b")
_AWK_WRITES = regex(r"\bprintf?\b[^;{}\n]{0,200}> ?[\"a-z]")
_KNOWN_PROGRAMS = frozenset(
    "git docker kubectl helm systemctl terraform go python python3 node npx pip uv curl sudo echo".split()
).union(
    operations.READ_PROGRAMS - {"set", "test", "sleep", "wait", "export", "source"},
    operations.CHANGE_PROGRAMS,
    operations.TASK_RUNNERS,
    *(check.programs for check in operations.CHECKS.values()),
)


def name_stems(parts: Iterable[str]) -> Iterator[str]:
    return (stem(word) for part in parts for word in split(part[:_LONGEST_NAME]))


def looks_like_command(line: str) -> bool:
    return bool(_SHELL_MARKS.search(line)) or line.strip().partition(" ")[0] in _KNOWN_PROGRAMS


def edits_in_place(step: Step) -> bool:
    if step.program in ("sed", "perl"):
        return any(arg.startswith(("-i", "-pi", "--in-place")) for arg in step.args)
    return step.program == "tee" or (step.program == "find" and ("-delete" in step.args or "rm" in step.args))


def writes_files(step: Step) -> bool:
    """A program that mostly reads is told to write."""
    return edits_in_place(step) or (step.program == "awk" and bool(_AWK_WRITES.search(step.line)))


def is_shell_script(step: Step) -> bool:
    return any(inner.program.endswith((".sh", ".bash")) for inner in innermost(step))


def operands(step: Step) -> frozenset[str]:
    """What it works on, by the last part of each path."""
    return frozenset(arg.rstrip("/").rpartition("/")[2] for arg in step.args if arg[:1] != "-" and " " not in arg) - {
        ""
    }


def leaves_tests_out(step: Step) -> bool:
    return any(arg.partition("=")[0] in runners.LEAVES_OUT or arg.startswith("not ") for arg in step.args)


def may_find_nothing(step: Step) -> bool:
    return step.program in operations.NO_MATCH_PROGRAMS or (
        step.program == "git" and step.args[:1] in (("diff",), ("grep",))
    )


def names(step: Step) -> list[str]:
    """The program and the words that select what it does; not messages, nor most files that it works on."""
    if step.program in DATABASE_CLIENTS:
        return [step.program, *(part.split()[0] for arg in step.args for part in arg.split(";") if part.strip())]
    words = [arg for arg in step.args if " " not in arg]
    plain = [word.rpartition("/")[2] for word in words if word[:1] != "-"]
    flags = [word for word in words if word.startswith(("--", "-delete")) and "=" not in word]
    posts = ["post"] if step.program == "curl" and _CURL_BODY_FLAGS & set(words) else []
    deletes = (
        ["delete"] if step.program == "git" and {"branch", "tag"} & {*plain[:1]} and {"-d", "-D"} & {*words} else []
    )
    return [step.program, *deletes, *plain[: 2 if step.program == "git" else 4], *flags, *posts]


@lru_cache(maxsize=1024)
def _verb(step: Step) -> str | None:
    words = list(name_stems(name for name in names(step) if not name.startswith("--")))
    for word, following in pairwise([*words, ""]):
        # In `gh issue list` the first is the thing looked at.
        if word in _STEP_VERBS and not (word in _SUBJECTS and following in _LISTS):
            return word
    return None


def only_asks(step: Step) -> bool:
    """It asks a program about itself, as with `--help` or `./upload.sh --status`, and sets no work going."""
    last = "".join(step.args[-1:])
    if "--help" in step.args or last == "--version" or step.args == ("-h",):
        return step.program not in operations.READ_PROGRAMS
    return len(step.args) == 1 and last.removeprefix("--") in _QUERIES and bool(SCRIPT_FILE.fullmatch(step.program))


def runs_nothing(step: Step) -> bool:
    # `helm upgrade --version 2` names the version that it installs.
    return only_asks(step) or not (_RUNS_NOTHING - {"--version"}).isdisjoint(step.args)


def reads(step: Step) -> bool:
    if (inner := innermost(step)) and all(map(only_asks, inner)):
        return True
    if step.program in operations.READ_PROGRAMS or step.program in operations.ECHO_PROGRAMS:
        return not writes_files(step)
    if step.program in operations.CHANGE_PROGRAMS:
        return False
    if step.program == "curl":
        return not _CURL_WRITES & {*names(step), *step.args}
    verb = _verb(step)
    return verb in operations.READ_VERBS or verb == "select" or (step.program == "git" and verb is None)


def changes(step: Step) -> bool:
    if reads(step):
        return False
    if step.program in operations.CHANGE_PROGRAMS or edits_in_place(step) or step.program == "curl":
        return True
    return _verb(step) is not None and not checks(step)


@lru_cache(maxsize=1024)
def checks(step: Step) -> frozenset[str]:
    """The kinds of check that it runs, as keys of `operations.CHECKS`; "any" for a target such as `make ci`."""
    if step.program in operations.CHANGE_PROGRAMS or step.program in _NEVER_CHECKS:
        return frozenset()
    if _RUNS_NOTHING & set(step.args):
        return frozenset()
    if step.program == "go" and "-c" in step.args:
        return frozenset({"build"})
    targets = [arg.rpartition("/")[2] for arg in step.args if " " not in arg and (arg[:1] != "-" or arg == "--test")]
    if (targets[:1] in (["install"], ["add"]) and step.program != "mvn") or [step.program, *targets] == ["npm", "ci"]:
        return frozenset()
    if step.program.replace("-", "") in operations.UMBRELLA_CHECKS:
        return frozenset({"any"})
    # The first name that selects a check wins, so that `mypy tests` is no test run.
    for name in ("format",) if step.program == "ruff" and "format" in targets else (step.program, *targets[:3]):
        parts = set(_PROGRAM_PARTS.findall(name.lower()))
        if kinds := frozenset(kind for kind, check in operations.CHECKS.items() if parts & check.run):
            return kinds
    if step.program in operations.TASK_RUNNERS:
        if step.program == "make" and not targets:
            return frozenset({"build"})
        if operations.UMBRELLA_CHECKS & set(targets) or step.program == "mvn":
            return frozenset({"any"})
    return frozenset()
