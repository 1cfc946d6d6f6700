"""The options that choose runs from a ledger."""

from __future__ import annotations

import click

from harness.cli.options import Command, moment
from harness.ledger import STATUSES


def run_filters(command: Command) -> Command:
    """Gives the command the keyword arguments of `Ledger.runs`, all but `limit`."""
    options = (
        click.option(
            "--status",
            "--outcome",
            "status",
            type=click.Choice(STATUSES),
            multiple=True,
            help="Only runs that ended so, or would have under enforcement; repeatable.",
        ),
        click.option("--would", is_flag=True, help="Only runs in which a guard would have acted, but only watched."),
        click.option("--rule", metavar="NAME", help="Only runs in which this rule fired."),
        click.option("--label", type=click.Choice(["accept", "reject", "none"]), help="Only runs labelled so."),
        click.option("--job", metavar="NAME", help="Only runs of this job."),
        click.option("--model", metavar="TEXT", help="Only models whose name holds this."),
        click.option("--tool", metavar="NAME", help="Only runs that called this tool."),
        click.option("--user", metavar="ID", help="Only runs of this user."),
        click.option("--session", metavar="ID", help="Only runs of this session."),
        click.option("--trace", metavar="ID", help="Only runs of this trace."),
        click.option("--since", metavar="WHEN", callback=moment, help="Only runs started since: 12h, 7d, 2026-03-09."),
        click.option("--until", metavar="WHEN", callback=moment, help="Only runs started before then."),
    )
    for option in reversed(options):
        command = option(command)
    return command
