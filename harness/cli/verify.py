"""`harness verify`: judge the answer in a saved transcript."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from typing import BinaryIO

import click

from harness import Claim, PolicyError, TranscriptError, Verdict, load_policy, verification
from harness.cli.text import fail, one_line
from harness.transcripts.files import read_messages

INDENT = " " * 14


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--config", metavar="FILE", help="The policy file.")
@click.option("--profile", metavar="NAME", help="attended (the default), unattended, or one that the file defines.")
@click.option("--json", "as_json", is_flag=True, help="Print one object with ok and claims.")
def verify(file: BinaryIO, config: str | None, profile: str | None, as_json: bool) -> None:
    """Check the last answer in FILE against the tool results before it.

    FILE holds OpenAI chat messages: a JSON list, an object with "messages", or one message a line.
    Give - to read standard input.

    Exit codes: 0 every claim passes, 1 a claim fails, 2 bad usage, policy or file.
    """
    try:
        policy = load_policy(config, profile=profile)
        verdict = verification.verify(read_messages(file), policy)
    except PolicyError as error:
        fail(str(error))
    except (TranscriptError, OSError) as error:
        fail(f"{getattr(file, 'name', '<stdin>')}: {error}")
    if as_json:
        click.echo(json.dumps({"ok": verdict.ok, "claims": [claim_fields(claim) for claim in verdict.claims]}))
    else:
        click.echo("\n".join(_report(verdict)))
    sys.exit(0 if verdict.ok else 1)


def claim_fields(claim: Claim) -> dict[str, object]:
    receipt = claim.receipt
    return {
        "text": claim.text,
        "start": claim.start,
        "end": claim.end,
        "kind": claim.kind,
        "status": claim.status,
        "reason": claim.reason,
        "receipt": receipt
        and {"id": receipt.call.id, "tool": receipt.call.name, "call": receipt.summary, "excerpt": claim.excerpt},
    }


def _report(verdict: Verdict) -> Iterator[str]:
    for claim in verdict.claims:
        status = click.style(f"{claim.status:{len(INDENT)}}", fg="green" if claim.ok else "red", bold=not claim.ok)
        yield f"{status}{one_line(claim.text)}"
        if claim.reason:
            yield f"{INDENT}{one_line(claim.reason)}"
        if claim.receipt:
            shown = f" -> {one_line(claim.excerpt)}" if claim.excerpt else ""
            yield click.style(f"{INDENT}{one_line(claim.receipt.summary)}{shown}", dim=True)
    if not verdict.claims:
        yield "Passed: the answer holds no claim that can be checked."
    else:
        result = "Passed" if verdict.ok else "Rejected"
        yield f"\n{result}: {len(verdict.findings)} of {len(verdict.claims)} claims failed."
