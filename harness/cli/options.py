"""Options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import click

from harness.cli.text import fail
from harness.outbox import LedgerError
from harness.policies import Policy, PolicyError, load_policy
from harness.redaction import redact

if TYPE_CHECKING:
    from harness.ledger import Ledger

Command = TypeVar("Command", bound=Callable[..., Any])

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

ledger_option = click.option(
    "--ledger",
    metavar="PATH|URL",
    help="A SQLite file or a postgresql:// URL. Default: $HARNESS_LEDGER, or else a file in your state folder.",
)
"""Gives the command a `ledger` of type `str | None`, which `Ledger` takes as it is."""

recording_option = click.option(
    "--ledger", metavar="PATH|URL", help="Record each turn there. Default: $HARNESS_LEDGER, or nowhere."
)
"""For hosts, which record only when asked to."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def not_blank(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty.")
    return value


def _http_url(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.lower().startswith(("http://", "https://")):
        raise click.BadParameter(f"{value!r} must start with http:// or https://.")
    return value


api_base_option = click.option(
    "--api-base", metavar="URL", callback=_http_url, help="The model's server, if not the provider's own."
)


def policy_options(
    config: str = "The policy file.", profile: str = "attended (the default), unattended, shadow, or your own."
) -> Callable[[Command], Command]:
    """Gives the command `config` and `profile`, with these texts as their help."""
    config_option = click.option("--config", metavar="FILE", help=config)
    profile_option = click.option("--profile", metavar="NAME", help=profile)
    return lambda command: config_option(profile_option(command))


def chosen_policy(config: str | None, profile: str | None) -> Policy:
    """A mistake in it ends the command with exit code 2."""
    try:
        return load_policy(config, profile)
    except PolicyError as error:
        fail(redact(str(error)))


def moment(ctx: click.Context, param: click.Parameter, value: str | datetime | None) -> datetime | None:
    """Reads an age such as 36h, or a date and time, which is local unless it names a zone."""
    if not isinstance(value, str):
        return value
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", value.strip()):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: float(age[1])})
        return datetime.fromisoformat(value.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter(
            f"{value!r} is neither an age, such as 12h or 30d, nor a date like 2026-03-09."
        ) from None


@contextmanager
def reading(target: str | None) -> Iterator[Ledger]:
    """A ledger that exists. Any trouble with it ends the command with exit code 2."""
    from harness.ledger import Ledger

    try:
        with Ledger(target, create=False) as ledger:
            yield ledger
    except LedgerError as error:
        fail(str(error))
