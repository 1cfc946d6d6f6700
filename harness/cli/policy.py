"""`harness policy`: what is in force, and why."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import reduce
from typing import Any

import click

from harness.cli.options import policy_options
from harness.cli.text import fail
from harness.guards.text.tags import tagged
from harness.policies import Policy, PolicyError, load_policy
from harness.policies.contract import contract
from harness.policies.document import read_file
from harness.policies.keys import READERS
from harness.policies.matching import fits
from harness.redaction import redact
from harness.support.printing import printable

VALUE_WIDTH = 16


@click.command()
@click.argument("file", required=False)
@policy_options(config="A policy file or a job file, as is FILE. Without it, the defaults.")
@click.option("--job", metavar="FILE", help="A job file.")
@click.option("--model", "models", metavar="NAME", multiple=True, help="Apply its rules. Repeat it to compare models.")
def policy(file: str | None, config: str | None, job: str | None, models: Sequence[str], profile: str | None) -> None:
    """Show each effective value, where it came from, and the prompt contract."""
    files = [path for path in (file, config, job) if path is not None]
    if len(files) > 1:
        raise click.UsageError("Give one file.")
    path, models = next(iter(files), None), list(dict.fromkeys(models))
    try:
        if path is not None and (job is not None or "task" in read_file(path).entries()):
            if profile is not None:
                raise click.UsageError("A job file names its own profile.")
            from harness.jobs.file import JobFile

            job_file = JobFile(path)
            policies = [job_file.policy(model) for model in models] or [job_file.policy()]
        else:
            general = load_policy(path, profile)
            policies = [general.for_model(model) for model in models] or [general]
    except PolicyError as error:
        fail(redact(str(error)))
    click.echo("\n".join(_report(policies)))


def _report(policies: Sequence[Policy]) -> Iterator[str]:
    policy = policies[0]
    yield f"Profile: {policy.profile}"
    if len(policies) == 1:
        yield f"Model: {policy.model or 'none; give --model to apply its rules'}"
    yield ""
    yield from _table(policies)
    for server in policy.mcp_servers:
        # Not its arguments or environment, which may hold a key.
        state = server.problem or server.command or "reached by URL"
        yield printable(f"mcp_servers.{server.name}: {state}")
    if policy.ignored:
        yield f"\nPassed over, as another program's keys: {', '.join(policy.ignored)}"
    if notes := list(_notes(policies)):
        yield "\n" + "\n".join(map(printable, notes))
    readers: dict[str, list[str]] = {}
    for each in policies:
        readers.setdefault(contract(each), []).append(str(each.model))
    for text, models in readers.items():
        title = f"Contract for {', '.join(models)}" if len(readers) > 1 else "Contract"
        yield f"\n{title}:\n{tagged(text)}" if text else f"\n{title}: none"


def _table(policies: Sequence[Policy]) -> Iterator[str]:
    """A column for each model."""
    columns = [{key: (value, origin) for key, value, origin in _rows(policy)} for policy in policies]
    keys = list(dict.fromkeys(key for column in columns for key in column))
    key_width, width = max(map(len, keys)), max(VALUE_WIDTH, *(len(policy.model or "") for policy in policies))
    if len(policies) > 1:
        yield "  ".join([" " * key_width, *(f"{policy.model:{width}}" for policy in policies)]).rstrip()
    for key in keys:
        values, origins = zip(*(column.get(key, ("null", "default")) for column in columns), strict=True)
        padded = (f"{value:{width if len(policies) > 1 else VALUE_WIDTH}}" for value in values)
        line = "  ".join([f"{key:{key_width}}", *padded, f"# {'; '.join(dict.fromkeys(origins))}"])
        yield f"{line}  (differs)" if len(set(values)) > 1 else line


def _notes(policies: Sequence[Policy]) -> Iterator[str]:
    """What a reader of the file would not expect."""
    models = [policy.model for policy in policies if policy.model]
    for rule in policies[0].models if models else ():
        for pattern in rule.match:
            if not any(fits(pattern, model) for model in models):
                yield f"Warning: the pattern {pattern!r} matches none of these models."
    for policy in (each for each in policies if each.model):
        model = str(policy.model)
        for rule in (rule for rule in policy.models if any(fits(pattern, model) for pattern in rule.match)):
            applied = rule.settings_for(model, policy)
            for setting in (each for each in rule.settings if each not in applied):
                yield (
                    f"Note: {setting.origin} would weaken {'.'.join(setting.path)} and does not name {model} in full, "
                    "so it is not applied. Add its name, or end the pattern with *."
                )
        if policy.agent.intent_ack_continuation == "auto" and not policy.nudges_intent:
            yield (
                f"Note: under auto, {model} is not nudged. "
                "If it is an alias for a model that needs it, set agent.tool_use_enforcement for it."
            )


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
