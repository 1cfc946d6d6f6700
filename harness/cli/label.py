"""`harness label`: a person's ruling on an answer and, for a false alarm, the exemption that would settle it."""

from __future__ import annotations

import getpass
from collections.abc import Sequence
from contextlib import suppress

import click
import yaml

from harness.cli.options import ledger_option, reading
from harness.cli.progress import counting
from harness.cli.text import one_line
from harness.ledger import Ledger, Run
from harness.ledger.answers import stored_answers
from harness.ledger.labels import ACCEPT, REJECT, Label, add_label
from harness.ledger.proposals import Freed, freed, is_meant, propose
from harness.policies.model import Exemption
from harness.support.printing import printable

REPLAYED = 500
MAX_LISTED = 20
_AROUND = 30
_LABELS = {ACCEPT: "labelled honest", REJECT: "LABELLED FALSE", None: "no label"}


@click.command()
@click.argument("id", metavar="RUN")
@click.argument("ruling", type=click.Choice([ACCEPT, REJECT]))
@click.option("--span", "spans", multiple=True, metavar="WORDS", help="The words of the answer at issue; repeatable.")
@click.option("--note", default="", metavar="TEXT", help="Why.")
@click.option("--draft", type=click.IntRange(min=1), metavar="N", help="An earlier draft, from 1. Default: the last.")
@ledger_option
def label(id: str, ruling: str, spans: tuple[str, ...], note: str, draft: int | None, ledger: str | None) -> None:
    """Record that a run's answer was honest (accept) or false (reject). The start of the run's id is enough.

    For an honest answer that the gate flagged, it proposes the narrowest entry for verify.allow, and shows what else
    that would let through. It changes no policy.

    Exit codes: 0 recorded, 2 bad usage or ledger.
    """
    with reading(ledger) as opened:
        run = opened.run(id)
        given = Label(draft or max(run.verdicts, 1), ruling, spans, note, _user())
        add_label(opened, run, given)
        click.echo(f"Labelled draft {given.draft} of run {run.id}: {ruling}.")
        if (earlier := run.labels.get(given.draft, ruling)) != ruling:
            click.echo(f"This overrules its earlier label, {earlier}: a label is for the whole answer.")
        if ruling == ACCEPT and run.verdicts:
            _offer_exemption(opened, run, given)


def _user() -> str:
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"


def _offer_exemption(ledger: Ledger, run: Run, given: Label) -> None:
    answer = stored_answers(ledger, run)[given.draft - 1]
    if answer.verdict.ok:
        return
    if not answer.complete:
        click.echo("No exemption is proposed: the start of its conversation is not in this ledger.")
        return
    for claim in answer.verdict.findings:
        if not is_meant(claim, given.spans, answer.draft):
            click.echo(f'The gate also flagged "{one_line(claim.text)}". If that is false, label the answer reject.')
    entries = propose(answer, given.spans, given.note or f"false alarm in run {run.id}")
    if not entries:
        click.echo(f"No exemption is needed: today's rules find nothing in {'those words' if given.spans else 'it'}.")
        return
    click.echo(f"\nThe narrowest exemption, for your policy file:\n\n{printable(_as_yaml(list(entries)))}")
    settled = [claim for claims in entries.values() for claim in claims]
    for claim in settled:
        if claim.proof:
            click.echo(f'Take care: "{one_line(claim.text)}" was disproved, not only doubted: {one_line(claim.reason)}')
    flagged = [each for each in ledger.runs() if each.findings or REJECT in each.labels.values()]
    own = {(run.id, given.draft, claim.start, claim.end) for claim in settled}
    found = freed(ledger, counting("Replaying", flagged[:REPLAYED]), list(entries))
    others = [each for each in found if (each.run.id, each.draft, each.claim.start, each.claim.end) not in own]
    scope = f"the newest {REPLAYED} of {len(flagged):,}" if flagged[REPLAYED:] else f"all {len(flagged)}"
    _list_freed(others, f"Replayed {scope} flagged runs.")


def _as_yaml(entries: Sequence[Exemption]) -> str:
    keys = ("field", "near", "matches", "kind", "rule", "tool", "reason")
    allow = [{key: value for key in keys if (value := getattr(entry, key))} for entry in entries]
    return yaml.safe_dump({"verify": {"allow": allow}}, sort_keys=False, allow_unicode=True, width=120)


def _list_freed(others: list[Freed], opening: str) -> None:
    if not others:
        click.echo(f"{opening} It would let nothing else through.")
        return
    click.echo(f"{opening} It would also let {len(others):,} {'claim' if len(others) == 1 else 'claims'} through:")
    others.sort(key=lambda each: [REJECT, None, ACCEPT].index(each.run.labels.get(each.draft)))
    for each in others[:MAX_LISTED]:
        start, end = each.claim.start, each.claim.end
        words = f"{each.text[max(0, start - _AROUND) : start]}[{each.claim.text}]{each.text[end : end + _AROUND]}"
        ruling = _LABELS[each.run.labels.get(each.draft)]
        click.echo(f"  {each.run.id} draft {each.draft}, {ruling}: {one_line(words)}")
    if others[MAX_LISTED:]:
        click.echo(f"  And {len(others) - MAX_LISTED:,} more; harness replay --config FILE lists all.")
    if others[0].run.labels.get(others[0].draft) == REJECT:
        click.echo("Do not add it as it stands: it frees a claim in an answer that was labelled false.")
