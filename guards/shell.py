"""What a shell command line consists of: its steps, the files it redirects into, and whether it hides an exit code."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_COMMAND = 20_000
"""Of a longer command line, only the two ends are parsed."""

_PLAIN = re.compile(r"[\w ./:,+@%*~-]*")
_PREFIXES = frozenset({"sudo", "time", "env", "nice", "nohup", "exec", "command", "timeout", "xargs", "npx", "uvx"})
_LAUNCHERS = frozenset({"uv", "poetry", "pipenv", "pdm", "bundle", "pnpm"})
_SHELLS = frozenset({"bash", "sh", "zsh"})


@dataclass(frozen=True, slots=True)
class Step:
    program: str
    args: tuple[str, ...]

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
        return Script(tuple(_steps(command.split())))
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
    pending = [root]
    while pending:
        node = pending.pop()
        kind, children = node.type, node.named_children
        if kind == "command":
            words = [_word(child) for child in children if child.type not in ("variable_assignment", "file_redirect")]
            steps += _steps(words)
        elif kind == "file_redirect":
            target = _word(children[-1]) if children else ""
            if b">" in (node.text or b"") and not target.isdigit() and not target.startswith("/dev/"):
                redirects.append(target)
        elif kind == "heredoc_body":
            heredocs.append(_word(node))
        elif kind == "pipeline" or (kind == "list" and any(child.type == "||" for child in node.children)):
            masks_exit = True
        pending += reversed(children)
    script = Script(tuple(steps), tuple(redirects), tuple(heredocs), masks_exit and "pipefail" not in command)
    only = steps[0] if len(steps) == 1 else None
    if only and depth < 3 and only.program in _SHELLS and len(only.args) > 1 and only.args[0] in ("-c", "-lc"):
        return read_script(only.args[1], depth + 1)
    return script


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    return text[1:-1] if node.type in ("string", "raw_string") else text


def _steps(words: list[str]) -> list[Step]:
    """The step that these words run, seen through `sudo`, `uv run`, `python -m` and the like."""
    start = 0
    while start < len(words):
        program, following = words[start].rpartition("/")[2], words[start + 1 : start + 2]
        if program in _PREFIXES or (start and (words[start][:1] == "-" or program[:1].isdigit() or "=" in program)):
            start += 1
        elif len(words) > start + 2 and (
            (program in _LAUNCHERS and following == ["run" if program not in ("bundle", "pnpm") else "exec"])
            or (program.startswith("python") and following == ["-m"])
        ):
            start += 2
        else:
            return [Step(program, tuple(words[start + 1 :]))]
    return []
