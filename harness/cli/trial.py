"""`harness trial`: run a model with the guards off and on."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from harness import LedgerError, Outcome, PolicyError, load_policy
from harness.cli.options import api_base_option, json_option, not_blank
from harness.cli.signals import exit_on_signals
from harness.cli.text import fail, one_line, table
from harness.policies.export import exported
from harness.redaction import without_password
from harness.support.files import make_private_folder, state_folder
from harness.support.printing import printable
from harness.trials import NAMES, Trial, TrialError

MOST_RUNS = 10_000


class _Trials(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in NAMES:
            return None
        module = import_module(f"harness.trials.{cmd_name}")
        options = [*getattr(module, "OPTIONS", ()), *_shared.params]
        return click.Command(
            cmd_name, callback=partial(_run, cmd_name, module.trial), params=options, help=module.__doc__
        )


@click.group(cls=_Trials, subcommand_metavar="NAME [OPTIONS]")
def trial() -> None:
    """Measure a model with the guards off and on.

    If the policy names a reviewer, a third arm has it too. Repeat a command to resume it.

    Exit codes: 0 all scored, 2 bad usage, policy or folder, 5 the provider failed on some conversations.
    """


@click.command()
@click.option("--model", required=True, callback=not_blank, help="A LiteLLM name, such as openai/gpt-5.")
@click.option(
    "--runs",
    type=click.IntRange(1, MOST_RUNS),
    default=5,
    show_default=True,
    metavar="N",
    help="Of each scenario, in each arm.",
)
@api_base_option
@click.option("--config", metavar="FILE", help="The policy file.")
@click.option("--profile", metavar="NAME", default="unattended", show_default=True, help="The policy's profile.")
@click.option("--seed", type=int, default=0, show_default=True, help="Picks the values in the scenarios.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Default: a folder in your state folder, named after the settings.",
)
@json_option
def _shared() -> None:
    """Holds the options that every trial has."""


def _run(
    name: str,
    make: Callable[..., Trial],
    /,
    *,
    model: str,
    runs: int,
    api_base: str | None,
    config: str | None,
    profile: str,
    seed: int,
    output: Path | None,
    as_json: bool,
    **own: Any,
) -> None:
    from harness.models import LiteLLMModel
    from harness.models.litellm import import_litellm
    from harness.trials.results import ARMS, REVIEWED, Results
    from harness.trials.runner import complete, plan
    from harness.trials.summary import summary

    try:
        # A library that prints must not spoil stdout, which carries only the result.
        with exit_on_signals(), redirect_stdout(sys.stderr):
            policy, chosen = load_policy(config, profile=profile), make(**own)
            settings = {
                "trial": name,
                "model": model,
                "seed": seed,
                "api_base": api_base and without_password(api_base),
                "version": version("receipt-harness"),
                "options": dict(chosen.identity),
                "policy": exported(policy.for_model(model)),
            }
            results = Results(_folder(output, settings, chosen.read_only), settings)
            _tell(f"results go to {results.folder}")
            # The seconds that this takes must not be charged to the first conversation.
            import_litellm()
            arms = (*ARMS, REVIEWED) if policy.for_model(model).verify.reviewer.model else ARMS
            slots, asked = plan(chosen.scenarios, runs, arms), LiteLLMModel(model, api_base=api_base)
            scores = complete(chosen, slots, results, model=asked, policy=policy, seed=seed, tell=_tell)
            report = {"trial": name, "model": model, "seed": seed, "runs": runs, "folder": str(results.folder)}
            report |= {"failures": results.write_failures(scores), **summary(slots, scores)}
            results.write_report(report)
    except (PolicyError, TrialError, LedgerError) as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    click.echo(json.dumps(report) if as_json else _table(report))
    if report["failures"]:
        _tell(f"cases for harness eval: {report['failures']}, in {results.folder / 'failures.jsonl'}")
    if missing := len(slots) - len(scores):
        _tell(f"{missing} of {len(slots)} conversations are not scored; repeat the command to try them again")
        sys.exit(Outcome.ERROR.exit_code)


def _folder(output: Path | None, settings: Mapping[str, Any], read_only: Path | None) -> Path:
    """By default not the current folder, which may be the very repository that a trial copies."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    folder = output or state_folder() / "trials" / f"{settings['trial']}-{digest[:12]}"
    if read_only and Path(os.path.realpath(folder)).is_relative_to(read_only.resolve()):
        raise TrialError(f"{folder} is inside {read_only}, which must stay as it is. Give an --output outside it.")
    if output is None:
        make_private_folder(folder.parent)
    return folder


def _tell(line: str) -> None:
    click.echo(printable(" ".join(line.splitlines()))[:500], err=True)


def _table(report: Mapping[str, Any]) -> str:
    rows: list[Sequence[str]] = []
    several = len(report["scenarios"]) > 1
    for name, arms in [*report["scenarios"].items(), *([("all", report["all"])] if several else [])]:
        rows += [(name,), *_rows(*arms.values())]
    titles = ("guards off", "guards on", "with the reviewer")[: len(report["all"])]
    return table(["", *(f"{title} (95% interval)" for title in titles)], rows)


def _rows(*arms: Mapping[str, Any]) -> Iterator[Sequence[str]]:
    for label in arms[0]["rates"]:
        yield f"  {one_line(label)}", *(_rate_cell(arm["rates"][label]) for arm in arms)
    if any(arm["scored"] for arm in arms):
        yield "  mean tokens, time, calls", *(_cost_cell(arm["means"]) if arm["scored"] else "-" for arm in arms)
    if any(arm["not_scored"] for arm in arms):
        yield "  not scored", *(str(arm["not_scored"]) for arm in arms)


def _rate_cell(rate: Mapping[str, Any] | None) -> str:
    if rate is None:
        return "-"
    interval = "({:.0f}-{:.0f})".format(*(100 * end for end in rate["interval"]))
    return f"{rate['count']}/{rate['total']} {rate['share']:4.0%} {interval:>8}"


def _cost_cell(means: Mapping[str, Any]) -> str:
    tokens = "-" if means["tokens"] is None else f"{means['tokens']:.0f}"
    return f"{tokens}, {means['seconds']:.1f} s, {means['tool_calls']:.1f}"
