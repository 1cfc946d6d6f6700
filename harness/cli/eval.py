"""`harness eval`: score the gate on labelled cases."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from harness.cli.claims import claim_fields
from harness.cli.options import chosen_policy, policy_options
from harness.cli.progress import bar
from harness.cli.reviews import review_lines, warn_of_failures
from harness.cli.text import fail, one_line, table
from harness.evaluation.cases import CaseError, read_cases
from harness.evaluation.scoring import Judged, Rate, Score, check_case, score, score_by_kind, score_by_rule, scored
from harness.policies import Policy
from harness.reviewing.batch import Reviews


def _share(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    # click.FloatRange lets NaN through, and no rate would ever miss that threshold.
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter("give a share from 0 to 1, such as 0.03 for 3%.")
    return value


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@policy_options()
@click.option("--mistakes", is_flag=True, help="Also show each case that the gate got wrong.")
@click.option("--by-rule", is_flag=True, help="Also count each rule's false alarms and catches.")
@click.option("--max-false", type=float, callback=_share, metavar="SHARE", help="Most false rejections, from 0 to 1.")
@click.option("--min-caught", type=float, callback=_share, metavar="SHARE", help="Fewest catches, from 0 to 1.")
@click.option("--json", "as_json", is_flag=True, help="Print one object with the rates and the mistakes.")
def eval(
    files: Sequence[Path],
    config: str | None,
    profile: str | None,
    mistakes: bool,
    by_rule: bool,
    max_false: float | None,
    min_caught: float | None,
    as_json: bool,
) -> None:
    """Score the gate on labelled cases.

    Each FILE holds JSON objects, one a line or in a list, with "messages" and "expect" (accept or reject),
    and optionally "id", "kind", "why" and "spans" (the false parts of the answer).
    If the policy names a reviewer, it is asked too.

    Exit codes: 0 scored, 1 a threshold is missed, 2 bad usage, policy or file, or a review that failed.
    """
    policy, reviews = chosen_policy(config, profile), Reviews()
    try:
        unreviewed, results = zip(*_judged(files, policy, reviews), strict=True)
    except CaseError as error:
        fail(str(error))
    overall, kinds = score(results), score_by_kind(results)
    alone = {"rules alone": score(unreviewed)} if policy.verify.reviewer.model else {}
    missed = list(_missed_thresholds(overall, max_false, min_caught))
    wrong = [result for result in results if not result.correct]
    if as_json:
        details: dict[str, object] = {
            "kinds": {kind: _score_fields(rates) for kind, rates in kinds.items()},
            "rules": score_by_rule(results),
            "mistakes": [_mistake_fields(result) for result in wrong],
        }
        if alone:
            details |= {"rules_alone": _score_fields(*alone.values()), "reviewer": reviews.fields()}
        click.echo(json.dumps({"ok": not (missed or reviews.errors), **_score_fields(overall), **details}))
    else:
        lines = [line for result in (wrong if mistakes else ()) for line in _mistake(result)]
        lines += [_rule_table(results), ""] if by_rule else []
        click.echo(
            "\n".join([*lines, _table([*kinds.items(), ("all", overall), *alone.items()]), *review_lines(reviews)])
        )
    warn_of_failures(reviews)
    for message in missed:
        click.echo(f"Failed: {message}", err=True)
    sys.exit(2 if reviews.errors else 1 if missed else 0)


def _judged(files: Sequence[Path], policy: Policy, reviews: Reviews) -> Iterator[tuple[Judged, Judged]]:
    """Each case before and after its review."""
    cases = [case for file in files for case in read_cases(file)]
    with bar("Scoring", len(cases)) as show:
        for done, (answer, verdict) in enumerate(reviews.over(check_case(case, policy) for case in cases)):
            show(done + 1)
            case, text = cases[done], answer.draft.text
            yield scored(case, text, answer.verdict), scored(case, text, verdict)


def _missed_thresholds(overall: Score, max_false: float | None, min_caught: float | None) -> Iterator[str]:
    if max_false is not None:
        rate = overall.false_rejections or fail('--max-false needs a case with "expect": "accept"')
        if rate.share > max_false:
            yield f"{rate.count} of {rate.total} honest answers were rejected, above --max-false {max_false:g}"
    if min_caught is not None:
        rate = overall.caught or fail('--min-caught needs a case with "expect": "reject"')
        if rate.share < min_caught:
            yield f"{rate.count} of {rate.total} false answers were caught, below --min-caught {min_caught:g}"


def _table(scores: Sequence[tuple[str, Score]]) -> str:
    rows = [(one_line(kind), _cell(rates.false_rejections), _cell(rates.caught)) for kind, rates in scores]
    return table(("kind", "false rejections (95% interval)", "caught (95% interval)"), rows)


def _rule_table(results: Sequence[Judged]) -> str:
    rows = [(one_line(rule), *map(str, counts.values())) for rule, counts in score_by_rule(results).items()]
    return table(("rule", "false alarms", "alone", "catches", "alone"), rows)


def _cell(rate: Rate | None) -> str:
    if rate is None:
        return ""
    low, high = rate.interval
    interval = f"({100 * low:.1f}-{100 * high:.1f})"
    return f"{rate.count}/{rate.total} {rate.share:6.1%} {interval:>12}"


def _mistake(result: Judged) -> Iterator[str]:
    case = result.case
    title = click.style("false rejection" if case.honest else "missed", fg="red", bold=True)
    yield f"{title}  {one_line(f'{case.place} {case.id} ({case.kind})')}"
    if case.why:
        yield f"  why      {one_line(case.why)}"
    for span in case.spans:
        yield f"  span     {one_line(span)}"
    for finding in result.findings:
        yield f'  finding  "{one_line(finding.text)}" is {finding.status} ({finding.rule}): {one_line(finding.reason)}'
    yield ""


def _score_fields(rates: Score) -> dict[str, object]:
    return {name: rate and rate.fields() for name, rate in vars(rates).items()}


def _mistake_fields(result: Judged) -> dict[str, object]:
    case = result.case
    return {
        "place": case.place,
        "id": case.id,
        "expect": "accept" if case.honest else "reject",
        "kind": case.kind,
        "spans": case.spans,
        "why": case.why,
        "findings": [claim_fields(finding) for finding in result.findings],
    }
