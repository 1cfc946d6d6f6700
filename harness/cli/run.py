"""`harness run`."""

from __future__ import annotations

import json
import sys
from contextlib import ExitStack, redirect_stdout
from typing import TYPE_CHECKING, NoReturn

import click

from harness.cli.signals import exit_on_signals
from harness.cli.text import fail, printable
from harness.cli.verify import claim_fields

if TYPE_CHECKING:
    from harness.loop import Result

TOOL_NAMES = ("terminal", "read_file", "write_file")


def _tool_names(ctx: click.Context, param: click.Parameter, value: str) -> list[str]:
    names = list(dict.fromkeys(value.replace(",", " ").split()))
    if unknown := [name for name in names if name not in TOOL_NAMES]:
        raise click.BadParameter(f"there is no tool {unknown[0]!r}. Choose from {', '.join(TOOL_NAMES)}.")
    return names


def _not_blank(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if not value.strip():
        raise click.BadParameter("it is empty.")
    return value


def _http_url(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.lower().startswith(("http://", "https://")):
        raise click.BadParameter(f"{value!r} must start with http:// or https://.")
    return value


@click.command()
@click.argument("task", callback=_not_blank)
@click.option("--model", required=True, callback=_not_blank, help="A LiteLLM name, such as openai/gpt-5.")
@click.option("--api-base", metavar="URL", callback=_http_url, help="The model's server, if not the provider's own.")
@click.option("--config", metavar="FILE", help="The policy file.")
@click.option("--profile", help="Default: attended, or unattended when stdin is not a terminal.")
@click.option("--tools", default="", metavar="NAMES", callback=_tool_names, help=f"Any of {','.join(TOOL_NAMES)}.")
@click.option("--json", "as_json", is_flag=True, help="Print one object with outcome, text and claims.")
def run(
    task: str,
    model: str,
    api_base: str | None,
    config: str | None,
    profile: str | None,
    tools: list[str],
    as_json: bool,
) -> None:
    """Have a model do TASK, and print its answer only if the receipts support it.

    The model gets the tools of --tools, and those of the policy's mcp_servers.

    Exit codes: 0 done, 1 rejected, 2 bad usage or policy, 3 halted, 4 blocked, 5 error.
    """
    from harness import PolicyError, load_policy, loop
    from harness import tools as built_in
    from harness.adapters.mcp_servers import ServerError, mcp_tools
    from harness.cli.progress import progress
    from harness.models import LiteLLMModel

    attended = sys.stdin is not None and sys.stdin.isatty()
    try:
        policy = load_policy(config, profile=profile or ("attended" if attended else "unattended"))
    except PolicyError as error:
        fail(str(error))
    # A library that prints must not spoil stdout, which carries only the result.
    with progress(), exit_on_signals(), redirect_stdout(sys.stderr), ExitStack() as servers:
        try:
            served = servers.enter_context(mcp_tools(policy))
        except (ServerError, ImportError) as error:
            fail(str(error))
        result = loop.run(
            task,
            model=LiteLLMModel(model, api_base=api_base),
            tools=[*(getattr(built_in, name) for name in tools), *served],
            policy=policy,
        )
    deliver(result, as_json=as_json)


def deliver(result: Result, *, as_json: bool = False) -> NoReturn:
    click.echo(f"{click.style('outcome', bold=True)}  {result.outcome}", err=True)
    if as_json:
        claims = [claim_fields(claim) for claim in (result.verdict.claims if result.verdict else ())]
        click.echo(json.dumps({"outcome": result.outcome, "text": result.text, "claims": claims}))
    else:
        click.echo(printable(result.text))
    sys.exit(result.outcome.exit_code)
