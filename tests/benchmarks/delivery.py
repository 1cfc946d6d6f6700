"""Times the delivery of 10 MB results: `after_tool`, which indexes the result, and then a search that finds nothing.

Run it with `python tests/benchmarks/delivery.py`. It fails if indexing any of them takes 0.5 s of processor time.
"""

import json
import sys
import time
from random import Random

from harness import Harness, ToolCall
from harness.trials.delivery.report import generate

SIZE = 10_000_000
TARGET_SECONDS = 0.5


def repeated(text):
    return (text * (SIZE // len(text) + 1))[:SIZE]


def records():
    return [{"id": n, "name": f"item {n}", "price": n / 7, "tags": ["new", "sale"]} for n in range(120_000)]


RESULTS = {
    "ruled report": lambda: repeated(generate(Random(0), 200).text),
    "the same from a shell": lambda: json.dumps({"output": repeated(generate(Random(0), 200).text), "exit_code": 0}),
    "markdown": lambda: repeated(
        "## A heading\n\n" + "A line of prose that goes on for a while, as prose does.\n" * 12
    ),
    "log": lambda: repeated("2026-03-01T10:00:00Z INFO worker-3 took job 8812 from the queue\n"),
    "JSON on one line": lambda: json.dumps({"data": {"items": records()}, "next": None}),
    "JSON, indented": lambda: json.dumps({"items": records()[:70_000]}, indent=2),
    "one endless word": lambda: repeated("a"),
    "short lines": lambda: repeated("12345\n"),
    "only rules": lambda: repeated("-" * 70 + "\n"),
}


def seconds(result):
    harness = Harness()
    _, search = harness.reading_tools()
    start = time.process_time()
    decision = harness.after_tool(ToolCall("c1", "fetch"), result)
    indexed = time.process_time()
    search(result=1, text="(a+)+b|x.*y.*z")
    assert decision.action == "allow" and len(decision.text) < 30_000, decision.text[:200]
    return indexed - start, time.process_time() - indexed


if __name__ == "__main__":
    print(f"{'best of three':24} {'MB':>5} {'index':>8} {'search':>8}")
    slowest = 0
    for label, make in RESULTS.items():
        result = make()
        index, search = map(min, zip(*(seconds(result) for _ in range(3)), strict=True))
        slowest = max(slowest, index)
        print(f"{label:24} {len(result) / 1e6:5.1f} {index:6.2f} s {search:6.2f} s")
    sys.exit(slowest >= TARGET_SECONDS)
