"""The `harness` command."""

from __future__ import annotations

from importlib import import_module

import click

# Each name is a module of this package that holds a click command of the same name.
COMMANDS = tuple("run verify runs report label audit replay eval trial hook policy mcp demo".split())


class LazyGroup(click.Group):
    """Imports only the command that was asked for, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=LazyGroup, name="harness", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="receipt-harness")
def main() -> None:
    """Stop an LLM agent from reporting what never happened."""
