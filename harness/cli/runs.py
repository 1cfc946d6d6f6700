"""`harness runs`: what the ledger holds."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, TextIO

import click
from click.core import ParameterSource
from rich.cells import cell_len, set_cell_size

from harness.cli.filters import run_filters
from harness.cli.options import json_option, ledger_option, moment, reading
from harness.cli.text import fail, one_line, table
from harness.guards.gate.verdict import PASSING
from harness.journal import plain
from harness.ledger import Ledger, Run
from harness.ledger.chain import VERSION
from harness.ledger.labels import cases
from harness.ledger.pruning import prunable
from harness.ledger.pruning import prune as remove
from harness.ledger.rates import Tally
from harness.ledger.rates import rates as tallied
from harness.ledger.runs import GATE
from harness.outbox import Entry
from harness.redaction import Redactor, secrets_of
from harness.support.printing import printable

TASK_WIDTH = 50
INDENT = " " * 20
_RUN_FIELDS = [field.name for field in fields(Run)]


def _share(ctx: click.Context, param: click.Parameter, value: str | float | None) -> float | None:
    if not isinstance(value, str):
        return value
    try:
        share = float(value[:-1]) / 100 if value.endswith("%") else float(value)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise click.BadParameter(f"{value!r} is no share: write 0.05 or 5%.")
    return round(share, 12)


limit_option = click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N runs.")
ceiling_option = click.option(
    "--max-rejection-rate", "ceiling", metavar="SHARE", callback=_share, help="Exit 1 above this, as 0.05 or 5%."
)


@click.group(invoke_without_command=True)
@ledger_option
@run_filters
@limit_option
@ceiling_option
@json_option
@click.pass_context
def runs(ctx: click.Context, /, **options: Any) -> None:
    """List the recorded runs, newest first.

    Exit codes: 0 fine, 1 above --max-rejection-rate, 2 bad usage or ledger.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_runs, **options)
        return
    # An option means the same before the subcommand as after it.
    given = [
        param for param in runs.params if ctx.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
    ]
    taken = {param.name for param in runs.commands[ctx.invoked_subcommand].params}
    if foreign := [param.opts[0] for param in given if param.name not in taken]:
        raise click.UsageError(f"{ctx.invoked_subcommand} does not take {foreign[0]}")
    ctx.default_map = {ctx.invoked_subcommand: {param.name: options[param.name or ""] for param in given}}


@runs.command("list")
@ledger_option
@run_filters
@limit_option
@ceiling_option
@json_option
def list_runs(ledger: str | None, ceiling: float | None, as_json: bool, **filters: Any) -> None:
    """List runs, newest first. This is the default."""
    with reading(ledger) as opened:
        found = opened.runs(**filters)
    if as_json:
        click.echo(json.dumps([run_fields(run) for run in found]))
    else:
        click.echo(_listing(found) if found else "No runs.")
    if ceiling is not None:
        _hold_to(ceiling, tallied(found).total)


@runs.command()
@click.argument("id", metavar="RUN")
@ledger_option
@json_option
def show(id: str, ledger: str | None, as_json: bool) -> None:
    """Print all that one run recorded. The start of its id is enough."""
    with reading(ledger) as opened:
        run = opened.run(id)
        if as_json:
            click.echo(json.dumps(_exported(opened, run)))
            return
        try:
            click.echo("\n".join(_story(*_redacted(opened, run))))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            fail(f"run {run.id} holds an entry that cannot be shown ({error!r}); --json prints it as it is")


@runs.command()
@click.argument("ids", nargs=-1, metavar="[RUN]...")
@ledger_option
@run_filters
@limit_option
@click.option("--output", metavar="FILE", help="A new file, readable by you alone. Default: standard output.")
@click.option("--cases", "as_cases", is_flag=True, help="Only labelled answers, as cases for harness eval.")
def export(ids: tuple[str, ...], ledger: str | None, output: str | None, as_cases: bool, **filters: Any) -> None:
    """Write runs with all their entries, one JSON object a line, oldest first."""
    if ids and any(filters.values()):
        raise click.UsageError("give either runs or filters, not both")
    with reading(ledger) as opened:
        chosen = [opened.run(id) for id in ids] or opened.runs(**filters)[::-1]
        lines: Iterable[object] = (_exported(opened, run) for run in chosen)
        if as_cases:
            lines = [case for run in chosen if run.labels for case in cases(opened, run, _warn)]
            if not lines:
                fail("none of the chosen runs has a label; give one with: harness label RUN accept|reject")
        try:
            with _new_file(output) as stream:
                for line in lines:
                    click.echo(json.dumps(line), stream)
        except BrokenPipeError:
            raise
        except FileExistsError:
            fail(f"{output} exists, and may hold runs that were pruned since; remove it or choose another name")
        except OSError as error:
            fail(f"{output or 'the export'} cannot be written: {error.strerror}")


@runs.command()
@ledger_option
@click.option("--older-than", required=True, metavar="WHEN", callback=moment, help="Such as 90d, or 2026-03-09.")
@run_filters
@click.option("--dry-run", is_flag=True, help="Only count.")
@json_option
def prune(ledger: str | None, older_than: datetime, dry_run: bool, as_json: bool, **filters: Any) -> None:
    """Remove old runs for good. A conversation goes only when all of its runs can."""
    with reading(ledger) as opened:
        old = prunable(opened, opened.runs(**filters), older_than)
        count = sum(map(len, old)) if dry_run else remove(opened, old)
    text = f"{'Would prune' if dry_run else 'Pruned'} {count} {'run' if count == 1 else 'runs'}."
    click.echo(json.dumps({"pruned": count, "dry_run": dry_run}) if as_json else text)


@runs.command()
@ledger_option
@run_filters
@limit_option
@ceiling_option
@json_option
def rates(ledger: str | None, ceiling: float | None, as_json: bool, **filters: Any) -> None:
    """Give rates by model and by tool.

    Of the runs in which a draft was judged, CHECKED had a claim that the gate checked, FLAGGED had any draft fail,
    and REJECTED the last one.
    """
    with reading(ledger) as opened:
        found = tallied(opened.runs(**filters))
    groups = {"model": found.by_model, "tool": found.by_tool}
    if as_json:
        parts = {f"by_{key}": {name: _tally_fields(each) for name, each in groups[key].items()} for key in groups}
        click.echo(json.dumps({"total": _tally_fields(found.total), **parts}))
    else:
        columns = ("RUNS", "JUDGED", "CHECKED", "FLAGGED", "REJECTED", "CALLS", "FAILED CALLS")
        models = [*found.by_model.items(), ("all", found.total)]
        click.echo(table(("MODEL", *columns), (_tally_row(*pair) for pair in models)))
        if found.by_tool:
            click.echo("\n" + table(("TOOL", *columns), (_tally_row(*pair) for pair in found.by_tool.items())))
        if statuses := found.total.statuses.most_common():
            click.echo("\n" + one_line(", ".join(f"{count} {status}" for status, count in statuses)))
    if ceiling is not None:
        _hold_to(ceiling, found.total)


def run_fields(run: Run) -> dict[str, object]:
    return {
        **{name: getattr(run, name) for name in _RUN_FIELDS},
        "started": run.started.isoformat(),
        "updated": run.updated.isoformat(),
        "tools": {name: use._asdict() for name, use in run.tools.items()},
        "causes": [cause._asdict() for cause in run.causes],
        "would": [each._asdict() for each in run.would],
    }


def _exported(ledger: Ledger, run: Run) -> dict[str, object]:
    run, entries = _redacted(ledger, run)
    return {"version": VERSION, **run_fields(run), "entries": entries}


def _redacted(ledger: Ledger, run: Run) -> tuple[Run, list[Entry]]:
    """A ledger may predate a rule of redaction."""
    entries = ledger.entries(run)
    redact = Redactor(secrets_of(entries))
    task, answer, finding = map(redact.with_pieces, (run.task, run.answer, run.finding))
    return replace(run, task=task, answer=answer, finding=finding), [plain(entry, redact) for entry in entries]


def _warn(problem: str) -> None:
    click.echo(f"Warning: {one_line(problem)}", err=True)


def _new_file(path: str | None) -> AbstractContextManager[TextIO]:
    if path is None or path == "-":
        return nullcontext(sys.stdout)
    return open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))


def _hold_to(ceiling: float, total: Tally) -> None:
    if (rate := total.rejection_rate) is None:
        fail("no chosen run had a draft judged, so there is no rejection rate to check")
    if round(rate, 12) > ceiling:
        counted = f"{total.rejected} of {total.judged} judged runs"
        click.echo(f"Failed: the rejection rate is {rate:.1%} ({counted}), above {ceiling * 100:g}%.", err=True)
        sys.exit(1)


def _tally_fields(tally: Tally) -> dict[str, object]:
    return {**vars(tally), "rejection_rate": tally.rejection_rate}


def _tally_row(name: str, tally: Tally) -> Sequence[str]:
    shares = (_part(count, tally.judged) for count in (tally.checked, tally.flagged, tally.rejected))
    calls = str(tally.calls), _part(tally.failures, tally.calls)
    return one_line(name), str(tally.runs), str(tally.judged), *shares, *calls


def _part(count: int, whole: int) -> str:
    return f"{count} ({count / whole:.1%})" if whole else "-"


def _status(run: Run) -> str:
    return "done (unverified)" if run.is_unverified else run.status


def _listing(found: Sequence[Run]) -> str:
    """Padded here, since a rich table takes a millisecond for each row, and a ledger has thousands."""
    rows = [_run_row(run) for run in found]
    heading = [name for name in rows[0] if name not in ("WOULD", "LABEL") or any(row[name] for row in rows)]
    cells = [heading, *([one_line(row[name] or "-") for name in heading] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)


def _run_row(run: Run) -> dict[str, str | None]:
    task = one_line(run.task)
    return {
        "RUN": run.id,
        "STARTED": f"{run.started.astimezone():%Y-%m-%d %H:%M}",
        "STATUS": _status(run),
        "WOULD": ", ".join(map(str, run.would)),
        "LABEL": run.label,
        "JOB": run.job,
        "MODEL": run.model,
        "CALLS": str(sum(use.calls for use in run.tools.values())),
        "FINDINGS": str(sum(run.findings.values())),
        "TASK": task if len(task) <= TASK_WIDTH else f"{task[: TASK_WIDTH - 3]}...",
    }


def _story(run: Run, entries: list[Entry]) -> Iterator[str]:
    about = {
        "Run": run.id,
        "Status": f"{run.status} ({run.code})" if run.code else _status(run),
        "Started": f"{run.started.astimezone():%Y-%m-%d %H:%M:%S %Z}",
        "Job": run.job,
        "Model": run.model,
        "Profile": run.profile,
        "Follows": run.follows,
        **{name.capitalize(): value for name, value in run.ids.items()},
    }
    yield from (f"{name:9}{one_line(value)}" for name, value in about.items() if value)
    yield ""
    for entry in entries:
        for label, text in _said(entry):
            # Indented, so that no line of a result can pose as an entry.
            body = printable(text).rstrip().replace("\n", f"\n{INDENT}")
            yield f"{datetime.fromisoformat(entry['at']).astimezone():%H:%M:%S}  {one_line(label):9} {body}"


def _said(entry: Entry) -> Iterator[tuple[str, str]]:
    match entry["type"]:
        case "call":
            yield "call", f"{entry['name']} {json.dumps(entry['args'], ensure_ascii=False)}"
        case "result":
            yield "failure" if entry.get("read_as_failed") else "result", f"{entry['name']}: {entry['text']}"
        case "reply" if entry["text"]:
            yield "model", entry["text"]
        case "prompt" | "user" | "evidence":
            yield entry["type"], entry["text"]
        case "verdict":
            failing = sum(claim["status"] not in PASSING for claim in entry["claims"])
            summary = f"{'rejected' if failing else 'passed'}: {failing} of {len(entry['claims'])} claims failed"
            yield (
                "reviewed" if entry.get("supersedes") else "verdict",
                "\n".join([summary, *map(_claim_line, entry["claims"])]),
            )
        case "decision":
            yield entry["action"], entry["text"] or entry["code"]
        case "would":
            # A revision would only repeat the verdict above.
            text = "" if entry["code"] == GATE else entry["text"]
            yield "would", f"{entry['outcome'] or entry['action']} ({entry['code']})\n{text}"
        case "review":
            yield "review", f"{entry['model']}: {entry['error'] or entry['reply']}"
        case "label":
            spans = "".join(f' "{span}"' for span in entry["spans"])
            yield "label", f"{entry['status']} draft {entry['draft']}{spans}, by {entry['by']}\n{entry['note']}"


def _claim_line(claim: Entry) -> str:
    shown = f" -> {one_line(claim['excerpt'])}" if claim["excerpt"] else ""
    rule = f" [{one_line(claim['rule'])}]" if claim.get("rule") else ""
    return f'{claim["status"]:13}"{one_line(claim["text"])}": {one_line(claim["reason"])}{rule}{shown}'
