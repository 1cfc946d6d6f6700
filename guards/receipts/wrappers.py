"""The command inside a command: what an interpreter, `ssh` or a container is told to run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.guards.receipts.shell import SHELLS, Script, Step, read_script, read_words
from harness.guards.vocabulary.patterns import regex

SCRIPT_FILE = regex(r"[\w./~-]*\w\.(?:sh|bash|py|[cm]?js|ts|rb|pl|php|ps1)\b")
INTERPRETER = regex(r"python[\d.]*|node|tsx|ts-node|ruby|perl|php|pwsh|Rscript")
_DEEPEST = 4
_INLINE_SHELL = regex(r"-[a-z]*c")
_SYNTAX_ONLY = regex(r"-[a-z]*n[a-z]*")
_SSH_VALUED = regex(r"-\w*[BbcDEeFIiJLlmOopQRSWw]")
_CONTAINERS = frozenset("docker podman docker-compose".split())
_CONTAINER_SWITCH = regex(
    r"-[itdTPq]+|--(?:rm|tty|interactive|detach|init|privileged|read-only|no-deps|no-TTY|build|quiet|remove-orphans)"
)


def inside(step: Step) -> Script | None:
    """What the step hands on to be run, or None if it does its work itself."""
    program, args = step.program, step.args
    if program in SHELLS or program in ("source", ".", "su"):
        rest = _operands(args, lambda flag: flag[1] != "-" and flag.endswith("o"))
        flags = args if program == "su" else args[: len(args) - len(rest)]
        if any(map(_SYNTAX_ONLY.fullmatch, flags)):
            return Script()
        if any(map(_INLINE_SHELL.fullmatch, flags)):
            return read_script(args[-1] if program == "su" else "".join(rest[:1]))
        return _command(rest)
    if INTERPRETER.fullmatch(program):
        rest = _operands(args, lambda flag: flag in ("-W", "-X", "-r", "--require"))
        flags = args[: len(args) - len(rest)]
        return None if {"-c", "-e", "-p", "-l", "--check", "-"} & set(flags) else _command(rest)
    if program == "ssh":
        rest = _operands(args, _SSH_VALUED.fullmatch)
        remote = _operands(rest[1:], _SSH_VALUED.fullmatch)
        return _detached(read_script(" ".join(remote)), "-f" in args[: -len(remote)]) if remote else None
    if program == "flock":
        rest = _operands(args, lambda flag: flag in ("-w", "-E", "--timeout"))[1:]
        return read_script(rest[-1]) if "-c" in rest[:1] else _command(rest)
    verb = next((at for at, arg in enumerate(args[:6]) if arg in ("run", "exec")), None)
    if verb is not None and program in _CONTAINERS:
        rest = _operands(args[verb + 1 :], lambda flag: "=" not in flag and not _CONTAINER_SWITCH.fullmatch(flag))
        inner = _command(rest[1:])
        return inner and _detached(inner, bool({"-d", "-itd", "-dit", "--detach"} & set(args[: -len(rest)])))
    if verb == 0 and program in ("coverage", "deno", "bun", "pipx"):
        return _command(_operands(args[1:], lambda flag: False))
    if verb is not None and "--" in args and program not in ("npm", "yarn", "pnpm", "cargo"):
        return _command(args[args.index("--") + 1 :])
    return None


def innermost(step: Step, depth: int = 0) -> list[Step]:
    """The steps that do the work in the end."""
    inner = inside(step) if depth < _DEEPEST else None
    return [step] if inner is None else [last for each in inner.steps for last in innermost(each, depth + 1)]


def layers(step: Step, depth: int = 0) -> list[tuple[Step, Script | None]]:
    """The step and all that runs inside it, each with what it hands on. Nothing that is left in the background."""
    if step.in_background:
        return []
    inner = inside(step) if depth < _DEEPEST else None
    return [(step, inner), *(layer for each in (inner.steps if inner else ()) for layer in layers(each, depth + 1))]


def _operands(args: Sequence[str], takes_value: Callable[[str], object]) -> Sequence[str]:
    at = 0
    while at < len(args) and args[at].startswith("-"):
        at += 2 if len(args[at]) > 1 and takes_value(args[at]) else 1
    return args[at:]


def _command(words: Sequence[str]) -> Script | None:
    return Script(tuple(read_words(words))) if words else None


def _detached(script: Script, is_detached: bool) -> Script:
    if not is_detached:
        return script
    return replace(script, steps=tuple(replace(step, in_background=True) for step in script.steps))
