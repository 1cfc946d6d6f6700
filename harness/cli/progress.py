"""Shows on stderr how far a command has come: the loop's log, a line a step, or a bar."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import click

from harness.cli.text import echo
from harness.support.log import logger
from harness.support.printing import printable

if TYPE_CHECKING:
    from loguru import Message

Item = TypeVar("Item")

LINE_LIMIT = 200
COLOURS = {"DEBUG": "magenta", "INFO": "cyan", "WARNING": "yellow"}


@contextmanager
def progress(*, drafts: bool = False) -> Iterator[None]:
    """With `drafts`, it also shows what the model says before the gate has judged it."""
    # Loguru's default sink would print every line again, with its escape sequences live.
    logger.remove()
    sink = logger.add(_show, level="DEBUG" if drafts else "INFO", filter="harness")
    logger.enable("harness")
    try:
        yield
    finally:
        logger.disable("harness")
        logger.remove(sink)


@contextmanager
def bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with how much is done. The bar shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()) as shown:
        task = shown.add_task(label, total=total)
        yield lambda done: shown.update(task, completed=done)


def counting(label: str, items: Sequence[Item]) -> Iterator[Item]:
    with bar(label, len(items)) as show:
        for done, item in enumerate(items):
            show(done)
            yield item


def _show(message: Message) -> None:
    record = message.record
    line = " ".join(record["message"].split())
    if len(line) > LINE_LIMIT:
        line = f"{line[: LINE_LIMIT // 2]} … {line[-LINE_LIMIT // 2 :]}"
    if line:
        step = click.style(f"{record['extra'].get('step', ''):>7}", fg=COLOURS.get(record["level"].name))
        echo(f"{step}  {printable(line)}", err=True)
