"""Times `harness hook`, process start included, at several points of one long turn whose results are 20 KB of code.

Run it with `python tests/benchmarks/claude_code.py`. On a busy machine, read the CPU time.
"""

import argparse
import inspect
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Harness, ToolCall
from harness.adapters.claude_code.store import locked, path_of
from harness.adapters.resuming import shortened

SIZES = (10, 100, 1_000)
REPEATS = 5
SOURCE = "".join(Path(module.__file__).read_text(encoding="utf-8") for module in (argparse, inspect))
HOOK = [sys.executable, "-P", "-m", "harness", "hook"]


def timed(command, data=""):
    """Milliseconds on the clock and on the CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.check_output(command, input=data, text=True)
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
    assert not printed, printed
    return 1e3 * wall, 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def fill(session_id, size):
    harness = Harness()
    harness.on_user("Read on.")
    for number in range(size):
        start = number * 7919 % (len(SOURCE) - 20_000)
        call = ToolCall(f"old{number}", "Bash", {"command": f"cat src/module_{number}.py"})
        harness.after_tool(call, SOURCE[start : start + 20_000])
    with locked(session_id) as store:
        store.add_events("", harness.record.events())
        store.put("", "snapshot", shortened(harness.snapshot(events=False), harness.record))
        store.put("", "progress", {"has_snapshot": True})
        store.put("", "batches", True)


def turn(number):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_use_id": f"new{number}"}
    return {
        "PreToolUse": call,
        "PostToolUse": {**call, "tool_response": {"stdout": "12 passed in 0.31s", "stderr": "", "interrupted": False}},
        "PostToolBatch": {"tool_calls": [{**call, "tool_response": "12 passed in 0.31s"}]},
        "Stop": {"last_assistant_message": "I ran pytest, and all 12 tests passed in 0.31s."},
    }


def medians(times):
    return "{:.0f}/{:.0f}".format(*map(statistics.median, zip(*times, strict=True)))


def measure():
    print(f"Median of {REPEATS}, in ms, as clock/CPU")
    for label, code in {"Python alone": "pass", "import harness": "import harness"}.items():
        print(f"{label}: {medians([timed([sys.executable, '-P', '-c', code]) for _ in range(REPEATS)])}")
    print("calls so far", *(f"{name:>17}" for name in turn(0)))
    for size in SIZES:
        fill(str(size), size)
        times = {name: [] for name in turn(0)}
        filled = path_of(str(size)).read_bytes()
        for number in range(REPEATS):
            path_of(str(size)).write_bytes(filled)
            for name, fields in turn(number).items():
                event = {"session_id": str(size), "hook_event_name": name, **fields}
                times[name].append(timed(HOOK, json.dumps(event)))
        print(f"{size:12,}", *(f"{medians(each):>17}" for each in times.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode. The first repeat writes it, and the median leaves that one out.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(XDG_STATE_HOME=scratch, PYTHONPYCACHEPREFIX=scratch)
        measure()
