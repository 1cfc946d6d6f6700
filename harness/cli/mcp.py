"""`harness mcp`."""

import sys

import click

from harness.cli.options import chosen_policy, policy_options, recording_option
from harness.cli.signals import exit_on_signals
from harness.cli.text import fail


@click.command(context_settings={"allow_interspersed_args": False})
@policy_options()
@recording_option
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def mcp(config: str | None, profile: str | None, ledger: str | None, command: tuple[str, ...]) -> None:
    """Stand in front of the stdio MCP server that COMMAND starts.

    Applies the loop guard, keeps receipts and adds the tool verify_answer. All else passes through.

    Exit codes: 0 the client closed the session, 2 bad usage, policy or command, 5 the server ended or failed.
    """
    from harness import Harness, Outcome
    from harness.adapters.mcp.proxy import Proxy
    from harness.adapters.mcp.relay import Relay
    from harness.adapters.recording import named_ledger

    proxy = Proxy(Harness(chosen_policy(config, profile), ledger=named_ledger(ledger)))
    # Not sys.stdin and sys.stdout: Python aborts at exit if a thread is still inside one of those.
    client_in, client_out = open(0, "rb", closefd=False), open(1, "wb", closefd=False)  # noqa: SIM115
    with exit_on_signals():
        try:
            relay = Relay(command, proxy, client_in, client_out)
        except OSError as error:
            fail(f"cannot start the MCP server {command[0]}: {error.strerror}")
        cause = relay.serve()
    if cause:
        click.echo(f"Error: {cause}", err=True)
        sys.exit(Outcome.ERROR.exit_code)
