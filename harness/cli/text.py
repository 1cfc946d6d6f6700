"""Model and tool text, made safe for a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import NoReturn

import click

from harness.support.printing import printable

MAX_SHOWN = 200


def one_line(text: str) -> str:
    """One line, so that quoted text cannot pose as a row of the report."""
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[:MAX_SHOWN]}...")


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is flush left and the others flush right. No cell is wrapped or read as markup."""
    from rich.console import Console
    from rich.table import Column, Table

    grid = Table(heading[0], *(Column(name, justify="right") for name in heading[1:]), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*row)
    console = Console(width=10_000, markup=False, emoji=False, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def echo(text: str, *, err: bool = False) -> bool:
    """Whether it could be written. A full disk or a closed terminal must not cost an alert, or change an exit code."""
    try:
        click.echo(text, err=err)
    except OSError:
        # Python would try the buffer again on its way out, and then exit with 120.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        return False
    return True


def fail(message: str) -> NoReturn:
    echo(f"Error: {printable(message)}", err=True)
    sys.exit(2)
