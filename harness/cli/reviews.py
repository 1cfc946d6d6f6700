"""What the reviewer gained and cost, as the commands that read saved answers tell it."""

from __future__ import annotations

from collections.abc import Iterator

from harness.cli.text import echo, one_line
from harness.reviewing.batch import Reviews


def review_fields(reviews: Reviews) -> dict[str, object]:
    return {"reviewer": reviews.fields()} if reviews.totals["answers"] else {}


def review_lines(reviews: Reviews) -> Iterator[str]:
    totals = reviews.fields()
    if not totals["answers"]:
        return
    yield ""
    yield "Reviewer  read {reviewed} of {answers} answers ({cached} from the cache, {failed} failed)".format_map(totals)
    yield "  gain    rejected {rejected} that the rules passed, and cleared {cleared} that they rejected".format_map(
        totals
    )
    price = f", ${totals['cost']:.4f} in all" if totals["cost"] else ""
    yield f"  cost    {totals['tokens']:,} tokens, {totals['tokens'] / totals['answers']:,.0f} an answer{price}"


def warn_of_failures(reviews: Reviews) -> None:
    for cause, count in reviews.errors.most_common(5):
        echo(f"Error: {count} of the reviews failed: {one_line(cause)}", err=True)
