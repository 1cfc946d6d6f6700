"""What the gate makes of true and false values from a real PHREEQC report that the model got in part.

Run it with `python tests/benchmarks/phreeqc_report.py`. The truth is PHREEQC's own table of values.
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from harness import Harness, ToolCall, load_policy

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
from seawater import QUANTITIES, STEPS, simulation


def told_values(column, step, decimals):
    true = f"{column[step]:.{decimals}f}"
    false = {
        "truncated": f"{column[step]:.9f}"[: len(true)],
        "of another step": f"{column[(step + 30) % STEPS + 1]:.{decimals}f}",
        "invented, 7% off": f"{column[step] * 1.07:.{decimals}f}",
    }
    return {"true": true} | {kind: value for kind, value in false.items() if value != true}


if __name__ == "__main__":
    report, columns = simulation()
    harness = Harness(load_policy({"verify": {"max_revisions": 0}}))
    harness.reading_tools()
    harness.on_user("Run the simulation.")
    shown = harness.after_tool(ToolCall("c1", "simulate"), report).text
    print(f"{len(report):,} characters, of which the model gets {len(shown):,}")
    snapshot, asked, passed, times = harness.snapshot(), Counter(), Counter(), []
    for name, (column, decimals, unit) in QUANTITIES.items():
        for step in range(1, STEPS + 1, 2):
            for kind, value in told_values(columns[column], step, decimals).items():
                again = Harness.restore(snapshot, harness.policy)
                start = time.process_time()
                verdict = again.on_reply(f"{name} at reaction step {step} is {value}{unit}.").verdict
                times.append(time.process_time() - start)
                asked[kind] += 1
                passed[kind] += verdict.ok
    for kind, count in asked.items():
        print(f"{kind:18} {passed[kind]:4} of {count} pass")
    print(f"median time for an answer: {1e3 * statistics.median(times):.0f} ms")
