"""Model and tool text, made safe for a terminal."""

import re
import sys
from typing import NoReturn

import click

MAX_SHOWN = 200

# Control characters but tab and newline, direction overrides, and lone surrogates, which cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each character that a terminal would obey written out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """One line, so that quoted text cannot pose as a row of the report."""
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[:MAX_SHOWN]}...")


def fail(message: str) -> NoReturn:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(2)
