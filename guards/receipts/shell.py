"""What a shell command line consists of: its steps, the files it redirects into, and whether it hides an exit code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from harness.guards.vocabulary.patterns import regex

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_COMMAND = 20_000
"""Of a longer command line, only the two ends are parsed."""

_PLAIN = regex(r"[\w ./:,+@%*~-]*")
_COMPOUND = frozenset("program list pipeline redirected_statement subshell compound_statement do_group".split())
_GIVES_UP = regex(r"\b(?:exit|false|return)\b")
_ECHOES = regex(r"""echo ["']?([^"'$]+)["']?""")
_STOPS_ON_ERROR = regex(r"\bset -[a-z]*e")
_REDIRECT = regex(r"""([12&]?)>>? *["']?([^"']+)["']?""")
_PREFIXES = {
    **dict.fromkeys(("time", "nohup", "exec", "command", "chronic"), ""),
    "sudo": "-u -g --user --group",
    "env": "-u -C",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-s -k --signal",
    "xargs": "-I -n -P",
    "npx": "-p --package",
    "uvx": "--from --with",
}
"""Programs that run the rest of their line, each with its options that take a value."""
_LAUNCHER_OPTIONS = "--with --extra --group --project --directory --package --python -p --env-file"
_LAUNCHERS = frozenset({"uv", "poetry", "pipenv", "pdm", "bundle", "pnpm"})
SHELLS = frozenset({"bash", "sh", "zsh", "dash"})


@dataclass(frozen=True, slots=True)
class Step:
    program: str
    args: tuple[str, ...]
    lead: str = field(default="", compare=False)
    """What was written before the program's name: wrappers and its folder."""
    in_background: bool = field(default=False, compare=False)
    is_masked: bool = field(default=False, compare=False)
    """Its exit code is lost to a later step's."""
    errors_to: str = field(default="", compare=False)
    """The file that takes its error messages."""
    on_failure: str = field(default="", compare=False)
    """What `|| echo` prints if it fails."""

    @property
    def line(self) -> str:
        return " ".join((self.program, *self.args))


@dataclass(frozen=True, slots=True)
class Script:
    steps: tuple[Step, ...] = ()
    redirects: tuple[str, ...] = ()
    """Files written with `>` or `>>`."""
    heredocs: tuple[str, ...] = ()
    masks_exit: bool = False
    """The exit code is that of a later step, as after `| tail`, `|| true` or `;`."""


@lru_cache(maxsize=1024)
def read_script(command: str, depth: int = 0) -> Script:
    if _PLAIN.fullmatch(command):
        return Script(tuple(read_words(command.split())))
    from tree_sitter import Parser

    # The steps after a long here-document matter more than the middle of its text.
    parsed = (
        command if len(command) <= MAX_COMMAND else f"{command[: MAX_COMMAND // 2]}\n{command[-MAX_COMMAND // 2 :]}"
    )
    root = Parser(_bash()).parse(parsed.encode(errors="replace")).root_node
    steps: list[Step] = []
    redirects: list[str] = []
    heredocs: list[str] = []
    masks_exit = sum(child.type != "comment" for child in root.named_children) > 1
    pending = [(root, Step("", ()))]
    while pending:
        node, setting = pending.pop()
        kind, children = node.type, node.named_children
        if kind == "command":
            words = [_word(child) for child in children if child.type not in ("variable_assignment", "file_redirect")]
            steps += [replace(setting, program=s.program, args=s.args, lead=s.lead) for s in read_words(words)]
        elif kind == "file_redirect":
            target = _word(children[-1]) if children else ""
            if b">" in (node.text or b"") and not target.isdigit() and not target.startswith("/dev/"):
                redirects.append(target)
        elif kind == "heredoc_body":
            heredocs.append(_word(node))
        elif kind == "pipeline" or (kind == "list" and any(child.type == "||" for child in node.children)):
            masks_exit = True
        if kind in _COMPOUND:
            pending += reversed(list(_settings(node, setting, command)))
        else:
            pending += [
                (child, setting) for child in reversed(children) if child.named_child_count or kind != "command"
            ]
    script = Script(tuple(steps), tuple(redirects), tuple(heredocs), masks_exit and "pipefail" not in command)
    only = steps[0] if len(steps) == 1 else None
    if only and depth < 3 and only.program in SHELLS and len(only.args) > 1 and only.args[0] in ("-c", "-lc"):
        inner = read_script(only.args[1], depth + 1)
        if only.in_background:
            return replace(inner, steps=tuple(replace(step, in_background=True) for step in inner.steps))
        return inner
    return script


def _settings(node: Node, outer: Step, command: str) -> Iterator[tuple[Node, Step]]:
    """Each part of a compound command, with what its place there does to its exit code and its errors."""
    parts = [child for child in node.named_children if child.type != "comment"]
    following = {one.id: other.type for one, other in pairwise(node.children)}
    for part in parts:
        setting, after = outer, following.get(part.id)
        if node.type == "redirected_statement":
            setting = replace(outer, errors_to=_errors_to(parts) or outer.errors_to)
        elif after == "&":
            setting = replace(outer, in_background=True)
        elif after == "||" and not _GIVES_UP.search(fallback := _word(parts[-1])):
            echo = _ECHOES.fullmatch(fallback)
            setting = replace(outer, is_masked=True, on_failure=echo[1] if echo else "")
        elif part is not parts[-1] and node.type != "list":
            is_kept = "pipefail" in command if node.type == "pipeline" else _STOPS_ON_ERROR.search(command)
            setting = outer if is_kept else replace(outer, is_masked=True)
        yield part, setting


def _errors_to(parts: list[Node]) -> str:
    output = errors = ""
    for found in (_REDIRECT.fullmatch(_word(part)) for part in parts if part.type == "file_redirect"):
        if found:
            output = found[2] if found[1] != "2" and found[2][0] != "&" else output
            errors = (output if found[2] == "&1" else found[2]) if found[1] in ("2", "&") else errors
    return errors


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    return text[1:-1] if node.type in ("string", "raw_string") else text


def read_words(words: Sequence[str]) -> list[Step]:
    """The step that these words run, seen through `sudo`, `uv run`, `python -m` and the like."""
    start, valued = 0, ""
    while start < len(words):
        word, following = words[start], "".join(words[start + 1 : start + 2])
        program = word.rpartition("/")[2]
        if program == "command" and following in ("-v", "-V"):
            return [Step("which", tuple(words[start + 2 :]))]
        if program in _PREFIXES:
            start, valued = start + 1, _PREFIXES[program]
        elif start and (word[:1] == "-" or word[:1].isdigit() or "=" in word):
            start += 2 if word in valued.split() else 1
        elif len(words) > start + 2 and (
            (program in _LAUNCHERS and following == ("run" if program not in ("bundle", "pnpm") else "exec"))
            or (program.startswith("python") and following == "-m")
        ):
            start, valued = start + 2, _LAUNCHER_OPTIONS
        else:
            lead = " ".join([*words[:start], word.removesuffix(program)])
            return [Step(program, tuple(words[start + 1 :]), lead)]
    return []
