"""A line of data for every run, by which the page's script lists and filters them."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import accumulate, count

from markupsafe import Markup

from harness.ledger import Run
from harness.ledger.rates import UNKNOWN_MODEL
from harness.ledger.runs import Cause
from harness.page.overview import causes, needs_attention, outcome
from harness.page.stories import anchor
from harness.page.timeline import UNDATED
from harness.redaction import Redactor
from harness.support.printing import printable

Facets = tuple[frozenset[str], ...]

_APART = "\n\0\n"


def index(runs: Iterable[Run], origins: Mapping[str, str], redact: Redactor) -> Markup:
    """JSON that is safe inside a script element. Texts and sets of facets stand once, and runs hold their numbers."""
    texts: defaultdict[str, int] = defaultdict(count().__next__)
    kinds: defaultdict[Facets, int] = defaultdict(count().__next__)
    lines = []
    for run in runs:
        own = (outcome(run), run.task, gist(run), run.answer, _origin(run, origins), *run.ids.values())
        lines.append([anchor(run), local(run.started), kinds[_facets(run)], *map(texts.__getitem__, own)])
    facets = [[[texts[value] for value in values] for values in kind] for kind in kinds]
    data = {"texts": _shown(list(texts), redact), "kinds": facets, "runs": lines}
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def gist(run: Run) -> str:
    if run.finding or run.code:
        return run.finding or run.code
    return f"would {', '.join(map(str, run.would))}" if run.would else run.answer


def cause_name(cause: Cause) -> str:
    return f"{cause.rule} · {cause.tool}" if cause.tool else cause.rule


def local(moment: datetime) -> str:
    return "" if moment == UNDATED else moment.astimezone().isoformat(" ", "minutes")[:16]


def _origin(run: Run, origins: Mapping[str, str]) -> str:
    """Empty where the run's anchor spells it."""
    return origins.get(run.id) or ("" if anchor(run).endswith(run.id) else shlex.quote(run.id))


def _facets(run: Run) -> Facets:
    """In the order of FACETS in page.js."""
    kinds = {
        "needs attention": needs_attention(run),
        "would have acted": run.would,
        "nothing checked": run.verdicts and not run.checked,
    }
    return (
        frozenset([*run.statuses, *filter(kinds.get, kinds)]),
        frozenset(map(cause_name, causes(run))),
        frozenset(run.rules),
        frozenset([run.model or UNKNOWN_MODEL]),
        frozenset(run.tools),
        frozenset([run.job] if run.job else []),
        frozenset(run.labels.values() or ["none"]),
    )


def _shown(texts: list[str], redact: Redactor) -> list[str]:
    """Redacted in one go, which keeps every offset and is many times as fast."""
    covered = redact.with_pieces(_APART.join(texts))
    starts = accumulate((len(text) + len(_APART) for text in texts), initial=0)
    return [printable(covered[start : start + len(text)]) for start, text in zip(starts, texts, strict=False)]
