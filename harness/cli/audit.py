"""`harness audit`."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict

import click

from harness.cli.options import json_option, ledger_option
from harness.cli.text import fail, one_line
from harness.outbox import LedgerError
from harness.support.printing import printable

MAX_LISTED = 20


@click.command()
@ledger_option
@json_option
def audit(ledger: str | None, as_json: bool) -> None:
    """Check the ledger's signatures, and name the first record that was altered, removed or reordered.

    Exit codes: 0 intact, 1 not as it was signed, or signed with another key, 2 the ledger or key cannot be read.
    """
    from harness.ledger import Ledger
    from harness.ledger.audit import Problem
    from harness.ledger.audit import audit as check
    from harness.ledger.chain import Damaged

    try:
        with Ledger(ledger, create=False) as opened:
            found = check(opened)
    except Damaged as error:
        problems = [asdict(Problem("altered", str(error)))]
        click.echo(json.dumps({"ok": False, "problems": problems}) if as_json else f"Failed: {printable(str(error))}")
        sys.exit(1)
    except LedgerError as error:
        fail(str(error))
    if as_json:
        click.echo(json.dumps({"ok": not found.problems, **asdict(found)}))
    elif found.problems:
        for index, problem in enumerate(found.problems[:MAX_LISTED]):
            click.echo(f"{'Also:  ' if index else 'Failed:'} {one_line(problem.text)}")
        if len(found.problems) > MAX_LISTED:
            click.echo(f"And {len(found.problems) - MAX_LISTED} more; --json lists all.")
    else:
        click.echo(f"Intact: {printable(opened.name)}")
        click.echo(f"Runs     {found.runs}, and {found.pruned} pruned")
        click.echo(f"Records  {found.records}, of {found.written} ever written")
    sys.exit(1 if found.problems else 0)
