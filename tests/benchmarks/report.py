"""Times `harness report` on a ledger of 10,000 runs. Run it with `python tests/benchmarks/report.py`."""

import os
import statistics
import tempfile

from ledger import RUNS, fill, measured

from harness import Ledger
from harness.redaction import KEY_VARIABLE

REPEATS = 5


def main(folder):
    target, page = os.path.join(folder, "ledger.db"), os.path.join(folder, "report.html")
    with Ledger(target) as ledger:
        fill(ledger)
    for options in ([], ["--details", "0"], ["--details", "1000"]):
        command = ("report", *options, "--ledger", target, "--output", page)
        seconds, megabytes = zip(*(measured(*command) for _ in range(REPEATS)), strict=True)
        figures = (
            f"{statistics.median(seconds):.2f} s, {max(megabytes):.0f} MB, page {os.path.getsize(page) / 1e6:.1f} MB"
        )
        print(f"harness report {' '.join(options):15} {RUNS:,} runs  {figures}")


if __name__ == "__main__":
    os.environ.setdefault(KEY_VARIABLE, "the key of the benchmark")
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
