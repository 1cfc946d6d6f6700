"""`harness report`: one HTML page from the ledger or from transcripts."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from harness.cli.filters import run_filters
from harness.cli.options import chosen_policy, ledger_option, policy_options, reading
from harness.cli.text import fail
from harness.redaction import redact
from harness.support.files import write_atomically
from harness.support.printing import printable
from harness.transcripts.files import transcript_files

if TYPE_CHECKING:
    from harness.page.overview import Report

DETAILS = 200
_DOCTYPE = b"<!doctype html>"


@click.command()
@click.argument("paths", nargs=-1, metavar="[FILE]...")
@click.option("--output", "-o", required=True, metavar="PAGE", help="The page to write, readable by you alone.")
@click.option(
    "--details",
    type=click.IntRange(min=0),
    default=DETAILS,
    metavar="N",
    help=f"Show N runs in full. Default: {DETAILS}.",
)
@ledger_option
@run_filters
@policy_options("The policy by which transcripts are judged.", "Its profile. Default: attended.")
def report(
    paths: tuple[str, ...],
    output: str,
    details: int,
    ledger: str | None,
    config: str | None,
    profile: str | None,
    **filters: Any,
) -> None:
    """Write one HTML page with outcomes, rates, and the receipt behind each claim.

    It reads the ledger, or else each FILE: a transcript, or a folder to search for them. If the policy for
    those names a reviewer, it is asked too.

    Exit codes: 0 written, 2 bad usage, or something could not be read or written.
    """
    from harness.page.render import render

    given = {name: value for name, value in {"ledger": ledger, **filters}.items() if value}
    if paths and given:
        raise click.UsageError(f"--{next(iter(given))} is for the ledger, and cannot be used with files")
    if not paths and (config or profile):
        raise click.UsageError(
            "--config and --profile are for files; the ledger holds its verdicts (see harness replay)"
        )
    target = os.path.realpath(output)
    _check_target(output, target)
    found = (
        _of_files(paths, config, profile, details, target) if paths else _of_ledger(ledger, filters, details, target)
    )
    for label, problems in (("Warning", found.warnings), ("Error", found.errors)):
        for problem in problems:
            click.echo(f"{label}: {printable(redact(problem))}", err=True)
    if paths and not found.runs:
        fail("there is no answer to report on")
    parts = render(found, _selection(filters), f" --ledger {shlex.quote(found.ledger or '')}" if ledger else "")
    try:
        write_atomically(target, (part.encode() for part in parts), private=True)
    except OSError as error:
        fail(f"{output} cannot be written: {error.strerror}")
    count = len(found.runs)
    in_full = f", {len(found.stories):,} of them in full" if len(found.stories) < count else ""
    click.echo(f"Wrote {printable(output)}: {count:,} {'run' if count == 1 else 'runs'}{in_full}.")
    sys.exit(2 if found.errors else 0)


def _of_ledger(name: str | None, filters: dict[str, Any], details: int, target: str) -> Report:
    from harness.page.stored import from_ledger

    with reading(name) as ledger:
        _spare([ledger.name], target)
        return from_ledger(ledger, ledger.runs(**filters), details)


def _of_files(paths: Sequence[str], config: str | None, profile: str | None, details: int, target: str) -> Report:
    from harness.cli.progress import counting
    from harness.page.transcripts import from_transcripts

    errors: list[object] = []
    files = {os.path.realpath(file): file for path in paths for file in transcript_files(path, errors.append)}
    _spare([*files.values(), *([config] if config else [])], target)
    policy = chosen_policy(config, profile)
    read = from_transcripts(counting("Checking", list(files.values())), policy, details)
    read.errors[:0] = map(str, errors)
    return read


def _spare(inputs: Iterable[str], target: str) -> None:
    for name in inputs:
        with suppress(OSError):
            if os.path.samefile(name, target):
                fail(f"{name} is an input, and cannot be the output too")


def _check_target(output: str, target: str) -> None:
    """Only a page or an empty file is replaced: `--output *.json` must not cost the first transcript."""
    if not os.path.isdir(os.path.dirname(target)):
        fail(f"{output} cannot be written: there is no folder {os.path.dirname(target)}")
    if output == "-" or (os.path.exists(target) and not os.path.isfile(target)):
        fail(f"--output takes the name of a file, which {output!r} is not")
    try:
        with suppress(FileNotFoundError), open(target, "rb") as file:
            if not (target.lower().endswith((".html", ".htm")) or file.read(len(_DOCTYPE)) in (b"", _DOCTYPE)):
                fail(f"{output} exists and is not an HTML page, so it is left alone; remove it or choose another name")
    except OSError as error:
        fail(f"{output} cannot be written: {error.strerror}")


def _selection(filters: dict[str, Any]) -> str:
    def said(value: Any) -> str:
        if isinstance(value, datetime):
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
        return "have acted" if value is True else value if isinstance(value, str) else " or ".join(value)

    return ", ".join(f"{name} {said(value)}" for name, value in filters.items() if value)
