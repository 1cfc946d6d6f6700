"""`harness run`."""

from __future__ import annotations

import json
import sys
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from harness.cli.claims import claim_fields
from harness.cli.options import api_base_option, chosen_policy, not_blank, policy_options
from harness.cli.signals import halt_on_signals
from harness.cli.text import echo, fail
from harness.decisions import Outcome
from harness.journal import plain
from harness.policies.model import Mode
from harness.redaction import Redactor, redact, remembering
from harness.support.printing import printable

if TYPE_CHECKING:
    from harness.runtime.loop import Result

TOOL_NAMES = ("terminal", "read_file", "write_file")
STILL_RUNNING = 6


def _tool_names(ctx: click.Context, param: click.Parameter, value: str) -> list[str]:
    names = list(dict.fromkeys(value.replace(",", " ").split()))
    if unknown := [name for name in names if name not in TOOL_NAMES]:
        raise click.BadParameter(f"there is no tool {unknown[0]!r}. Choose from {', '.join(TOOL_NAMES)}.")
    return names


@click.command()
@click.argument("task", required=False, callback=not_blank)
@click.option("--job", metavar="FILE", help="A job file, in place of TASK and every option but --ledger and --json.")
@click.option("--model", callback=not_blank, help="A LiteLLM name, such as openai/gpt-5.")
@api_base_option
@policy_options(profile="Default: attended, or unattended when stdin is not a terminal.")
@click.option("--tools", default="", metavar="NAMES", callback=_tool_names, help=f"Any of {','.join(TOOL_NAMES)}.")
@click.option(
    "--ledger", metavar="PATH|URL", callback=not_blank, help="Record the run there. A job is always recorded."
)
@click.option("--json", "as_json", is_flag=True, help="Print one object with outcome, text and claims.")
@remembering()
def run(
    task: str | None,
    job: str | None,
    model: str | None,
    api_base: str | None,
    config: str | None,
    profile: str | None,
    tools: list[str],
    ledger: str | None,
    as_json: bool,
) -> None:
    """Have a model do TASK, and print its answer only if the receipts support it.

    The model gets the tools of --tools, and those of the policy's mcp_servers.

    Exit codes: 0 done, 1 rejected, 2 bad usage, policy or job file, 3 halted, 4 blocked, 5 error, 6 the job is
    still running.
    """
    if job is not None and any((task, model, api_base, config, profile, tools)):
        raise click.UsageError("A job file holds the task, model, tools and policy. Give only --ledger or --json too.")
    from harness import PolicyError
    from harness.adapters.mcp_servers import ServerError
    from harness.cli.progress import progress
    from harness.jobs.file import Job
    from harness.jobs.runner import Runner
    from harness.support.deadline import Deadline

    try:
        # A library that prints must not spoil stdout, which carries only the result.
        with progress(), redirect_stdout(sys.stderr):
            if job is not None:
                result = _run_job(job, ledger)
            elif task is None or model is None:
                raise click.UsageError("Give a TASK and --model, or else --job.")
            else:
                attended = sys.stdin is not None and sys.stdin.isatty()
                policy = chosen_policy(config, profile or ("attended" if attended else "unattended"))
                single = Job(task, model, policy, api_base, tuple(tools), ledger=ledger, recorded=ledger is not None)
                with halt_on_signals(deadline := Deadline()):
                    result = Runner(single, deadline).run()
    except (PolicyError, ServerError, ImportError) as error:
        fail(redact(str(error)))
    deliver(result, as_json=as_json, is_job=job is not None)


def _run_job(path: str, ledger: str | None) -> Result:
    from harness import PolicyError
    from harness.jobs.alerts import OVERLAP, Notice, notify
    from harness.jobs.file import JobFile, located
    from harness.jobs.lock import AlreadyRunning, only_run_of
    from harness.jobs.runner import Runner, withheld
    from harness.support.deadline import Deadline

    file = JobFile(path)

    def tell(outcome: str, exit_code: int, text: str, run_id: str | None = None) -> None:
        notify(Notice(file.name, outcome, exit_code, text, run_id), file.alerts, file.heartbeat)

    def give_up(outcome: str, exit_code: int, text: str) -> NoReturn:
        echo(f"Error: {printable(redact(text))}", err=True)
        tell(outcome, exit_code, text)
        sys.exit(exit_code)

    try:
        job = file.job()
    except PolicyError as error:
        give_up(Outcome.ERROR, 2, str(error))
    if (mode := job.policy.verify.mode) in (Mode.SHADOW, Mode.OFF):
        echo(f"Warning: with verify.mode {mode}, a failed job ends as done, whatever verify.require says.", err=True)
    if ledger is not None:
        job = replace(job, ledger=located(ledger, Path.cwd()))
    deadline = Deadline(job.seconds)
    urls = [alert.url for alert in file.alerts] + ([file.heartbeat] if file.heartbeat else [])
    runner = Runner(job, deadline)
    with halt_on_signals(deadline), withheld(urls):
        try:
            with only_run_of(file.path), chdir(file.path.parent):
                result = runner.run()
        except AlreadyRunning:
            give_up(OVERLAP, STILL_RUNNING, f"the job {file.name} is still running, so it was not started again.")
        except PolicyError as error:
            give_up(Outcome.ERROR, 2, f"{file.path.name}: {error}")
        except Exception as error:
            give_up(Outcome.ERROR, Outcome.ERROR.exit_code, f"the job could not run: {type(error).__name__}: {error}")
        tell(result.outcome, result.outcome.exit_code, result.report, runner.run_id)
    return result


def deliver(result: Result, *, as_json: bool = False, is_job: bool = False) -> NoReturn:
    echo(f"{click.style('outcome', bold=True)}  {result.outcome}", err=True)
    claims = [claim_fields(claim) for claim in (result.verdict.claims if result.verdict else ())]
    shown = {"text": result.report, "claims": claims}
    if is_job:
        # What a job prints goes to a log or a mail.
        shown = plain(shown, Redactor().with_pieces)
    printed = echo(json.dumps({"outcome": result.outcome, **shown}) if as_json else printable(str(shown["text"])))
    # A job's answer is in the ledger, and its outcome has been alerted.
    if not (printed or is_job):
        echo("Error: the answer could not be written to standard output.", err=True)
        sys.exit(Outcome.ERROR.exit_code)
    sys.exit(result.outcome.exit_code)
