"""Shows the loop's log on stderr, a line a step."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from harness.cli.text import echo, printable
from harness.support.log import logger

if TYPE_CHECKING:
    from loguru import Message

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


def _show(message: Message) -> None:
    record = message.record
    line = " ".join(record["message"].split())
    if len(line) > LINE_LIMIT:
        line = f"{line[: LINE_LIMIT // 2]} … {line[-LINE_LIMIT // 2 :]}"
    if line:
        step = click.style(f"{record['extra'].get('step', ''):>7}", fg=COLOURS.get(record["level"].name))
        echo(f"{step}  {printable(line)}", err=True)
