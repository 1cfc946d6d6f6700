"""What a shell command line consists of: its steps, the files it redirects into, and whether it hides an exit code."""

from __future__ import annotations

from collections.abc import Sequence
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
    pending = [(root, False)]
    while pending:
        node, in_background = pending.pop()
        kind, children = node.type, node.named_children
        if kind == "command":
            words = [_word(child) for child in children if child.type not in ("variable_assignment", "file_redirect")]
            steps += [replace(step, in_background=in_background) for step in read_words(words)]
        elif kind == "file_redirect":
            target = _word(children[-1]) if children else ""
            if b">" in (node.text or b"") and not target.isdigit() and not target.startswith("/dev/"):
                redirects.append(target)
        elif kind == "heredoc_body":
            heredocs.append(_word(node))
        elif kind == "pipeline" or (kind == "list" and any(child.type == "||" for child in node.children)):
            masks_exit = True
        detached = {one.id for one, following in pairwise(node.children) if following.type == "&"}
        pending += [(child, in_background or child.id in detached) for child in reversed(children)]
    script = Script(tuple(steps), tuple(redirects), tuple(heredocs), masks_exit and "pipefail" not in command)
    only = steps[0] if len(steps) == 1 else None
    if only and depth < 3 and only.program in SHELLS and len(only.args) > 1 and only.args[0] in ("-c", "-lc"):
        inner = read_script(only.args[1], depth + 1)
        if only.in_background:
            return replace(inner, steps=tuple(replace(step, in_background=True) for step in inner.steps))
        return inner
    return script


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
