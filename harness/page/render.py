"""Fills in the page. All text is escaped, and the page's policy lets only its own style and script run."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.ledger import Run
from harness.ledger.rates import rates
from harness.page.sources import Report, needs_attention
from harness.page.timeline import UNDATED, timeline
from harness.redaction import Redactor
from harness.support.printing import printable


def render(report: Report, selection: str) -> Iterator[str]:
    """The page, in parts. `selection` names the filters that chose the runs."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Stories are redacted already. This is for names, and for what is said about the sources.
    environment.filters |= {"redacted": cache(Redactor().with_pieces), "local": _local, "number": "{:,}".format}
    environment.globals["is_ledger"] = report.ledger is not None
    environment.tests["urgent"] = needs_attention
    style, script = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    now = datetime.now(UTC)
    yesterday = now - timedelta(days=1)
    return environment.get_template("page.html").generate(
        report=report,
        selection=selection,
        now=now,
        recent=[run for run in report.runs if run.started >= yesterday],
        jobs=_latest_of_each_job(report.runs),
        rates=rates(report.runs),
        timeline=timeline(report.runs),
        undated=sum(run.started == UNDATED for run in report.runs),
        anchors={story.run.id: f"run-{number}" for number, story in enumerate(report.stories, 1)},
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _latest_of_each_job(newest_first: list[Run]) -> list[Run]:
    latest = {run.job: run for run in reversed(newest_first) if run.job}
    return sorted(latest.values(), key=lambda run: (not needs_attention(run), run.job))


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _local(moment: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
    return "" if moment == UNDATED else f"{moment.astimezone():{form}}"


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
