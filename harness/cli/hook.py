"""`harness hook`: one command for all hook events of Claude Code and Codex.

Claude Code reads exit code 2 as an order to block the prompt or the call, so nothing here exits with it.
"""

import atexit
import gc
import json
import os
import shlex
import sys
import warnings

import click

from harness.adapters import claude_code
from harness.adapters.claude_code.wire import (
    MAX_EVENT_BYTES,
    EventError,
    Reply,
    clipped,
    continuation,
    notice,
    read_event,
)
from harness.adapters.recording import named_ledger
from harness.cli.options import policy_options, recording_option
from harness.policies import PolicyError, load_policy
from harness.support.printing import printable


class NeverBlocking(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(f"harness hook checked nothing: {error.format_message()}") from None


@click.command(cls=NeverBlocking)
@policy_options()
@recording_option
@click.option("--settings", is_flag=True, help="Print the settings that make Claude Code or Codex run this command.")
def hook(config: str | None, profile: str | None, ledger: str | None, settings: bool) -> None:
    """Guard Claude Code or Codex: answer the hook event on standard input."""
    if settings:
        click.echo(json.dumps(_settings(config, profile, ledger), indent=2))
    elif sys.stdin.isatty():
        raise click.ClickException(
            "Claude Code or Codex runs this command. To set that up, see: harness hook --settings"
        )
    elif (reply := _reply(config, profile, ledger)) and profile == "shadow":
        # Not even a fault of ours is the user's concern there.
        click.echo(printable(reply["systemMessage"]), err=True)
    elif reply:
        for key in reply.keys() & {"systemMessage", "stopReason"}:
            reply[key] = clipped(printable(reply[key]))
        click.echo(json.dumps(reply))


def _reply(config: str | None, profile: str | None, ledger: str | None) -> Reply:
    # The host waits for this process to end, and a last search for garbage would take a tenth of its time.
    atexit.register(gc.freeze)
    try:
        # Claude Code hides what a hook that succeeds writes to standard error.
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("default", RuntimeWarning)
            event = read_event(sys.stdin.buffer.read(MAX_EVENT_BYTES + 1))
            # No process outlasts a hook, so none can show that the run is alive.
            reply = claude_code.respond(load_policy(config, profile), event, ledger=named_ledger(ledger, pid=0))
    except PolicyError as error:
        # A script sees no notice, and would otherwise run its whole task unguarded.
        refusal = (
            continuation(f"receipt-harness: {error}") if event.get("hook_event_name") == "UserPromptSubmit" else {}
        )
        return notice(f"This step was not checked: {error}", refusal)
    except (EventError, OSError) as error:
        return notice(f"This step was not checked: {error}")
    except Exception as error:
        return notice(f"This step was not checked: {type(error).__name__}: {error}")
    for warning in raised:
        reply = notice(str(warning.message), reply)
    return reply


def _settings(config: str | None, profile: str | None, ledger: str | None) -> Reply:
    try:
        load_policy(config, profile)
    except PolicyError as error:
        raise click.ClickException(str(error)) from None
    # Hooks run in the project's folder, with another PATH. -P keeps that folder's modules from replacing ours.
    words = [sys.executable, "-P", "-m", "harness", "hook"]
    if ledger and "://" not in ledger:
        ledger = os.path.abspath(os.path.expanduser(ledger))
    given = {"--config": config and os.path.abspath(config), "--profile": profile, "--ledger": ledger}
    for option, value in given.items():
        words += [option, value] if value else []
    handler = {"type": "command", "command": shlex.join(words)}
    return {"hooks": {event: [{"hooks": [handler]}] for event in claude_code.EVENTS}}
