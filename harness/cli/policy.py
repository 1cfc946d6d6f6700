"""`harness policy`: what is in force, and why."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import reduce
from typing import Any

import click

from harness.cli.options import chosen_policy, policy_options
from harness.guards.text.tags import tagged
from harness.policies import Policy
from harness.policies.contract import contract
from harness.policies.document import printable
from harness.policies.keys import READERS

VALUE_WIDTH = 16


@click.command()
@policy_options(config="The policy file. Without it, the defaults.")
@click.option("--model", metavar="NAME", help="Apply the rules for this model.")
def policy(config: str | None, model: str | None, profile: str | None) -> None:
    """Show each effective value, where it came from, and the prompt contract."""
    click.echo("\n".join(_report(chosen_policy(config, profile).for_model(model))))


def _report(policy: Policy) -> Iterator[str]:
    yield f"Profile: {policy.profile}"
    yield f"Model: {policy.model or 'none; give --model to apply its rules'}"
    yield ""
    rows = list(_rows(policy))
    width = max(len(key) for key, _, _ in rows)
    for key, value, origin in rows:
        yield f"{key:{width}}  {value:{VALUE_WIDTH}}  # {origin}"
    for server in policy.mcp_servers:
        # Not its arguments or environment, which may hold a key.
        state = server.problem or server.command or "reached by URL"
        yield printable(f"mcp_servers.{server.name}: {state}")
    if policy.ignored:
        yield f"\nPassed over, as another program's keys: {', '.join(policy.ignored)}"
    text = contract(policy)
    yield f"\nContract:\n{tagged(text)}" if text else "\nContract: none"


def _rows(policy: Policy) -> Iterator[tuple[str, str, str]]:
    resolved = {"tool_use_enforcement": policy.enforces_tool_use, "intent_ack_continuation": policy.nudges_intent}
    for path in READERS:
        value: object = reduce(getattr, path, policy)
        shown = "unlimited" if path[-1] == "max_turns" and value is None else _shown(value)
        if path[-1] in resolved and not isinstance(value, bool):
            shown += " (on)" if resolved[path[-1]] else " (off)"
        yield ".".join(path), shown, policy.origins.get(path, "default")
    for name, traits in policy.tools.items():
        yield f"tools.{printable(name)}", _shown(sorted(traits)), policy.origins["tools", name]


def _filled_in(entry: Any) -> dict[str, object]:
    return {key: value for key, value in asdict(entry).items() if value not in (None, "") and value is not False}


def _shown(value: object) -> str:
    if isinstance(value, str) and value.isidentifier():
        return value
    return json.dumps(value, default=_filled_in, ensure_ascii=False)
