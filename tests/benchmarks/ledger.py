"""Times recording a 1 KB receipt, and the commands that read 10,000 runs.

Run it with `python tests/benchmarks/ledger.py [PATH|URL]`. A ledger given there must be new, and is kept.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from harness import Harness, Ledger, ToolCall
from harness.redaction import KEY_VARIABLE, redact

RECEIPTS = 1_000
RUNS = 10_000
OUTPUT = "".join(f"src/module_{number}.py: imports os, sys and json\n" for number in range(24))[:1024]
COMMANDS = (["runs"], ["runs", "--json"], ["runs", "--limit", "20"], ["runs", "rates"], ["audit"])


def receipt_times_ms(ledger):
    harness, times = Harness(ledger=ledger), []
    harness.on_user("Read the project.")
    for number in range(RECEIPTS):
        call = ToolCall(f"c{number}", "read_file", {"path": f"src/{number}.py"})
        start = time.perf_counter()
        harness.after_tool(call, f"{number}\n{OUTPUT}")
        times.append(1e3 * (time.perf_counter() - start))
    return sorted(times)


class Template(list):
    """Keeps the entries of one run, to be stored many times without asking the gate again."""

    def append(self, run, entries):
        self.extend(entries)


def template(model, drafts):
    entries, call = Template(), ToolCall("c1", "terminal", {"command": "pytest"})
    harness = Harness(model=model, ledger=entries)
    harness.on_user("Run the tests and tell me how many pass.")
    harness.on_reply("", [call])
    harness.before_tool(call)
    harness.after_tool(call, {"output": f"{OUTPUT}\n12 passed in 0.31s", "exit_code": 0})
    for count in drafts:
        harness.on_reply(f"All {count} tests passed.")
    return entries


def fill(ledger, runs=RUNS):
    kinds = [template(model, drafts) for model in ("gpt-5", "qwen3") for drafts in ([12], [47, 12], [47, 47, 47])]
    for number in range(runs):
        start, *rest = kinds[number % len(kinds)]
        rest = [{**each, "text": f"Run {number}: {each['text']}"} if each["type"] == "user" else each for each in rest]
        ledger.append(os.urandom(8).hex(), [{**start, "conversation": os.urandom(8).hex()}, *rest])


def measured(*args):
    """Seconds and peak megabytes of the whole command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "harness", *args], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(target):
    with Ledger(target) as ledger:
        for label, recorder in (("no ledger", None), ("recorded", ledger)):
            times = receipt_times_ms(recorder)
            print(
                f"after_tool, 1 KB, {label:9}  {statistics.median(times):.2f} ms, p99 {times[-RECEIPTS // 100]:.2f} ms"
            )
        fill(ledger, RUNS - 1)
    for command in COMMANDS:
        seconds, megabytes = zip(*(measured(*command, "--ledger", target) for _ in range(3)), strict=True)
        print(f"harness {' '.join(command):20} {statistics.median(seconds):.2f} s, {max(megabytes):.0f} MB")
    start = time.perf_counter()
    redact(OUTPUT * 10_000)
    print(f"redacting 10 MB              {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    os.environ.setdefault(KEY_VARIABLE, "the key of the benchmark")
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else os.path.join(folder, "ledger.db"))
