"""Options that several commands share."""

import click

ledger_option = click.option(
    "--ledger",
    metavar="PATH|URL",
    help="A SQLite file or a postgresql:// URL. Default: $HARNESS_LEDGER, or else a file in your state folder.",
)
"""Gives the command a `ledger` of type `str | None`, which `Ledger` takes as it is."""
