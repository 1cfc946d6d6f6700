"""A line of data for every run, by which the page's script lists and filters them."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable
from datetime import datetime
from itertools import accumulate

from markupsafe import Markup

from harness.ledger import Run
from harness.ledger.rates import UNKNOWN_MODEL
from harness.ledger.runs import Cause
from harness.page.overview import Report, causes, in_order, needs_attention, outcome
from harness.page.stories import anchor
from harness.page.timeline import UNDATED
from harness.redaction import Redactor
from harness.support.printing import printable

_APART = "\n\0\n"


def index(report: Report, redact: Redactor) -> Markup:
    """JSON that is safe inside a script element. Each text stands once, and a run holds the numbers of its texts."""
    numbers: dict[str, int] = {}

    def numbered(texts: Iterable[str]) -> list[int]:
        return [numbers.setdefault(text, len(numbers)) for text in texts]

    runs = [
        [
            anchor(run),
            local(run.started),
            numbered([outcome(run), run.task, gist(run), run.answer, _origin(run, report)]),
            *map(numbered, _facets(run)),
        ]
        for run in in_order(report.runs)
    ]
    data = json.dumps({"texts": _shown(list(numbers), redact), "runs": runs}, separators=(",", ":"))
    return Markup(data.replace("<", "\\u003c"))


def gist(run: Run) -> str:
    if run.finding or run.code:
        return run.finding or run.code
    return f"would {', '.join(map(str, run.would))}" if run.would else run.answer


def cause_name(cause: Cause) -> str:
    return f"{cause.rule} · {cause.tool}" if cause.tool else cause.rule


def local(moment: datetime) -> str:
    return "" if moment == UNDATED else moment.astimezone().isoformat(" ", "minutes")[:16]


def _origin(run: Run, report: Report) -> str:
    return report.origins.get(run.id) or shlex.quote(run.id)


def _facets(run: Run) -> list[Iterable[str]]:
    """In the order of FACETS in page.js."""
    kinds = {
        "needs attention": needs_attention(run),
        "would have acted": run.would,
        "nothing checked": run.verdicts and not run.checked,
    }
    return [
        [*sorted(run.statuses), *filter(kinds.get, kinds)],
        map(cause_name, causes(run)),
        sorted(run.rules),
        [run.model or UNKNOWN_MODEL],
        run.tools,
        [run.job] if run.job else [],
        dict.fromkeys(run.labels.values()) or ["none"],
        run.ids.values(),
    ]


def _shown(texts: list[str], redact: Redactor) -> list[str]:
    """Redacted in one go, which keeps every offset and is many times as fast."""
    covered = redact.with_pieces(_APART.join(texts))
    starts = accumulate((len(text) + len(_APART) for text in texts), initial=0)
    return [printable(covered[start : start + len(text)]) for start, text in zip(starts, texts, strict=False)]
