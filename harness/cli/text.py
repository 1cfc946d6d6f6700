"""Model and tool text, made safe for a terminal."""

import os
import sys
from typing import NoReturn

import click

from harness.support.printing import printable as printable

MAX_SHOWN = 200


def one_line(text: str) -> str:
    """One line, so that quoted text cannot pose as a row of the report."""
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[:MAX_SHOWN]}...")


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
