"""`harness replay`."""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import click

from harness.cli.filters import run_filters
from harness.cli.options import chosen_policy, json_option, ledger_option, policy_options, reading
from harness.cli.progress import bar
from harness.cli.reviews import review_fields, review_lines, warn_of_failures
from harness.cli.text import fail, one_line
from harness.guards.citations import Checked
from harness.guards.gate.verdict import Claim
from harness.ledger import Ledger, Run
from harness.ledger.answers import StoredAnswer, stored_answers
from harness.ledger.replay import Change, checked_again, compared, with_stored_review
from harness.policies import Policy, PolicyError
from harness.policies.model import ReviewerRules
from harness.reviewing.batch import Reviews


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
    """Judge stored drafts again with today's gate, and show what changed.

    No tool is called. Stored reviews are used; a reviewer is asked only if the policy given here names a new one.

    Exit codes: 0 nothing changed, 1 something did, 2 bad usage, policy or ledger, no draft to judge, or a review
    that failed.
    """
    loaded = cache(lambda name: chosen_policy(config, name))

    def choose(stored: Policy) -> Policy:
        return (
            stored if config is None and profile is None else loaded(profile or stored.profile).for_model(stored.model)
        )

    if ids and any(filters.values()):
        raise click.UsageError("give either runs or filters, not both")
    totals = dict.fromkeys(["drafts", "changed", "now_rejected", "now_passed", "claims_kept", "drafts_skipped"], 0)
    reviews = Reviews()
    try:
        loaded(profile)
        with reading(ledger) as opened:
            runs = [opened.run(id) for id in dict.fromkeys(ids)] or opened.runs(**filters)[::-1]
            changed = list(_changed_drafts(opened, runs, choose, totals, reviews))
    except PolicyError as error:
        fail(str(error))
    if not totals["drafts"]:
        cause = ": the start of their conversation is not in the ledger" if totals["drafts_skipped"] else ""
        fail(f"the chosen runs hold no draft that can be judged again{cause}")
    fields = {"summary": totals, "changed": changed, **review_fields(reviews)}
    click.echo(json.dumps(fields) if as_json else "\n".join([*_lines(changed, totals), *review_lines(reviews)]))
    warn_of_failures(reviews)
    sys.exit(2 if reviews.errors else 1 if changed else 0)


def _changed_drafts(
    ledger: Ledger, runs: Sequence[Run], choose: Callable[[Policy], Policy], totals: dict[str, int], reviews: Reviews
) -> Iterator[dict[str, Any]]:
    origins: deque[tuple[int, int, StoredAnswer]] = deque()

    def judged() -> Iterator[Checked]:
        for done, run in enumerate(runs):
            for number, answer in enumerate(stored_answers(ledger, run), 1):
                totals["drafts_skipped"] += not answer.complete
                if answer.complete:
                    origins.append((done, number, answer))
                    yield _judged(run, answer, choose(answer.policy))

    with bar("Replaying", len(runs)) as show:
        for _, verdict in reviews.over(judged()):
            done, number, answer = origins.popleft()
            show(done)
            again = compared(answer, verdict)
            before, after = answer.verdict.ok, again.verdict.ok
            totals["drafts"] += 1
            totals["claims_kept"] += again.kept
            totals["now_rejected"] += before and not after
            totals["now_passed"] += after and not before
            if again.changes:
                totals["changed"] += 1
                yield {
                    "run": runs[done].id,
                    "draft": number,
                    "text": answer.draft,
                    "ok_before": before,
                    "ok_after": after,
                    "claims": list(map(_change_fields, again.changes)),
                }


def _judged(run: Run, answer: StoredAnswer, policy: Policy) -> Checked:
    """Its policy names a reviewer only if that one is still to be asked."""
    try:
        again, reviewer = checked_again(answer, policy), policy.verify.reviewer
        if reviewer.model and reviewer != answer.policy.verify.reviewer and not answer.deeds_only:
            return again
        unreviewed = replace(policy, verify=replace(policy.verify, reviewer=ReviewerRules()))
        return replace(again, verdict=with_stored_review(answer, again), policy=unreviewed)
    except Exception as error:
        # Left to itself, Python would exit with 1, which means that a verdict changed.
        fail(f"run {run.id}: the check failed: {type(error).__name__}: {error}")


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
