"""Times writing the page for 10,000 runs, and its filters in Chromium: `python tests/benchmarks/report.py`."""

import os
import resource
import shutil
import statistics
import tempfile
from pathlib import Path

from ledger import RUNS, fill, measured
from playwright.sync_api import sync_playwright

from harness import Ledger
from harness.redaction import KEY_VARIABLE

REPEATS = 5
FILTERS = [("text", "tests 77"), ("text", "no such words"), ("outcome", "rejected"), ("model", "qwen3"), ("model", "")]
UNTIL_PAINTED = """([name, value]) => new Promise(resolve => {
    const start = performance.now(), field = document.querySelector(`#filters [name=${name}]`);
    field.form.reset();
    field.value = value;
    field.dispatchEvent(new Event("input", {bubbles: true}));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
})"""


def time_writing(target, page):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ("report", "--ledger", target, "--output", page)
    seconds, megabytes = zip(*(measured(*command) for _ in range(REPEATS)), strict=True)
    cpu = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / REPEATS
    print(
        f"harness report {RUNS:,} runs  {statistics.median(seconds):.2f} s "
        f"({cpu:.2f} s of CPU), {max(megabytes):.0f} MB, page {page.stat().st_size / 1e6:.1f} MB"
    )


def time_filters(page):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(1e3 * each["value"] for each in metrics if each["name"] == "TaskDuration")

        tab.goto(page.as_uri())
        for name, value in FILTERS:
            before, milliseconds = busy(), tab.evaluate(UNTIL_PAINTED, [name, value])
            figures = f"{milliseconds:4.0f} ms ({busy() - before:.0f} ms of CPU)"
            print(f"filter {name}={value!r:18} {figures}  {tab.locator('#count span').text_content()}")


def main(folder):
    target, page = folder / "ledger.db", folder / "report.html"
    with Ledger(target) as ledger:
        fill(ledger)
    time_writing(target, page)
    time_filters(page)


if __name__ == "__main__":
    os.environ.setdefault(KEY_VARIABLE, "the key of the benchmark")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
