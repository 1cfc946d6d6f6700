"""`harness replay`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import click

from harness.cli.options import chosen_policy, json_option, ledger_option, policy_options, reading, run_filters
from harness.cli.text import fail, one_line
from harness.guards.gate.verdict import Claim
from harness.ledger import Ledger, Run
from harness.ledger.answers import stored_answers
from harness.ledger.replay import Change
from harness.ledger.replay import replay as judge_again
from harness.policies import Policy, PolicyError


@click.command()
@click.argument("ids", nargs=-1, metavar="[RUN]...")
@ledger_option
@policy_options(
    "Judge under this policy. Default: the one stored with each run.",
    "Judge under this profile. Default: each run's own.",
)
@run_filters
@json_option
def replay(
    ids: tuple[str, ...], ledger: str | None, config: str | None, profile: str | None, as_json: bool, **filters: Any
) -> None:
    """Judge stored drafts again with today's gate, and show what changed. No model or tool is called.

    Exit codes: 0 nothing changed, 1 something did, 2 bad usage, policy or ledger, or no draft to judge.
    """
    loaded = cache(lambda name: chosen_policy(config, name))

    def choose(stored: Policy) -> Policy:
        return (
            stored if config is None and profile is None else loaded(profile or stored.profile).for_model(stored.model)
        )

    if ids and any(filters.values()):
        raise click.UsageError("give either runs or filters, not both")
    totals = dict.fromkeys(["drafts", "changed", "now_rejected", "now_passed", "claims_kept", "drafts_skipped"], 0)
    changed = []
    try:
        loaded(profile)
        with reading(ledger) as opened:
            for run in [opened.run(id) for id in dict.fromkeys(ids)] or reversed(opened.runs(**filters)):
                changed += list(_changed_drafts(opened, run, choose, totals))
    except PolicyError as error:
        fail(str(error))
    if not totals["drafts"]:
        cause = ": the start of their conversation is not in the ledger" if totals["drafts_skipped"] else ""
        fail(f"the chosen runs hold no draft that can be judged again{cause}")
    click.echo(json.dumps({"summary": totals, "changed": changed}) if as_json else "\n".join(_lines(changed, totals)))
    sys.exit(1 if changed else 0)


def _changed_drafts(
    ledger: Ledger, run: Run, choose: Callable[[Policy], Policy], totals: dict[str, int]
) -> Iterator[dict[str, Any]]:
    for number, answer in enumerate(stored_answers(ledger, run), 1):
        if not answer.complete:
            totals["drafts_skipped"] += 1
            continue
        policy = choose(answer.policy)
        try:
            again = judge_again(answer, policy)
        except Exception as error:
            # Left to itself, Python would exit with 1, which means that a verdict changed.
            fail(f"run {run.id}: the check failed: {type(error).__name__}: {error}")
        before, after = answer.verdict.ok, again.verdict.ok
        totals["drafts"] += 1
        totals["claims_kept"] += again.kept
        totals["now_rejected"] += before and not after
        totals["now_passed"] += after and not before
        if again.changes:
            totals["changed"] += 1
            about = {"run": run.id, "draft": number, "text": answer.draft, "ok_before": before, "ok_after": after}
            yield {**about, "claims": [_change_fields(change) for change in again.changes]}


def _change_fields(change: Change) -> dict[str, object]:
    claim: Claim = next(filter(None, (change.after, change.before)))
    return {
        **{name: getattr(claim, name) for name in ("text", "start", "end", "kind")},
        "before": change.before and change.before.status,
        "after": change.after and change.after.status,
        "reason": change.after.reason if change.after else "",
    }


def _lines(changed: list[dict[str, Any]], totals: dict[str, int]) -> Iterator[str]:
    for draft in changed:
        before, after = ("passed" if draft[key] else "rejected" for key in ("ok_before", "ok_after"))
        turn = f"still {after}" if before == after else f"{before} -> {after}"
        yield click.style(f"Run {one_line(draft['run'])}, draft {draft['draft']}: {turn}", bold=True)
        yield f"> {one_line(draft['text'])}"
        for claim in draft["claims"]:
            statuses = " -> ".join(claim[key] or "no claim" for key in ("before", "after"))
            reason = f" ({one_line(claim['reason'])})" if claim["reason"] else ""
            yield f'  "{one_line(claim["text"])}": {statuses}{reason}'
        yield ""
    yield "Drafts   {drafts} judged again, {changed} changed".format_map(totals)
    if changed:
        yield "Verdicts {now_rejected} now rejected, {now_passed} now passed".format_map(totals)
    if totals["claims_kept"]:
        yield "Kept     {claims_kept} of the claims, as stored: they rest on redacted text".format_map(totals)
    if totals["drafts_skipped"]:
        yield "Skipped  {drafts_skipped} of the drafts: the start of the conversation is missing".format_map(totals)
