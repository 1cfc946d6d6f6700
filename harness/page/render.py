"""Fills in the page. All text is escaped, and the page's policy lets only its own style and script run."""

from __future__ import annotations

import base64
import hashlib
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.ledger.rates import rates
from harness.page import index, overview
from harness.page.overview import Report
from harness.page.stories import anchor
from harness.page.timeline import UNDATED, timeline
from harness.redaction import Redactor
from harness.support.printing import printable


def render(report: Report, selection: str, ledger_option: str) -> Iterator[str]:
    """The page, in parts. `selection` names the filters that chose the runs; `ledger_option` ends each command."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    redact = Redactor()
    environment.filters |= {
        # Stories are redacted already. This is for names, and for what is said about the sources.
        "redacted": cache(redact.with_pieces),
        "number": "{:,}".format,
        "printable": printable,
        "quoted": shlex.quote,
        "local": index.local,
        "gist": index.gist,
        "cause_name": index.cause_name,
        "anchor": anchor,
        "outcome": overview.outcome,
    }
    environment.globals |= {"is_ledger": report.ledger is not None, "ledger_option": ledger_option}
    environment.tests["urgent"] = overview.needs_attention
    style, script = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    ordered = overview.in_order(report.runs)
    now = datetime.now(UTC)
    yesterday = now - timedelta(days=1)
    return environment.get_template("page.html").generate(
        report=report,
        urgent=sum(map(overview.needs_attention, ordered)),
        unverified=sum(run.is_unverified for run in ordered),
        watched=sum(bool(run.would) for run in ordered),
        selection=selection,
        now=now.astimezone(),
        recent=[run for run in report.runs if run.started >= yesterday],
        groups=overview.groups(ordered),
        jobs=overview.latest_of_each_job(report.runs),
        rates=rates(report.runs),
        timeline=timeline(report.runs),
        undated=sum(run.started == UNDATED for run in report.runs),
        index=index.index(ordered, report.origins, redact),
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
