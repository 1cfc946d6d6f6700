"""Times `import harness`, and `before_tool` + `after_tool` on 1 KB results over 10,000 calls in one turn.

Run it with `python tests/benchmarks/hooks.py`.
"""

import json
import statistics
import subprocess
import sys
import time

from harness import Harness, ToolCall, load_policy

CALLS = 10_000
WINDOW = 1_000
OUTPUT = "".join(f"src/module_{number}.py: imports os, sys and json\n" for number in range(23))


def shell_result(text):
    return json.dumps({"output": text, "exit_code": 0, "error": None})


WORKLOADS = {
    "read_file, a new path each time": lambda n: ("read_file", {"path": f"src/{n}.py"}, f"{n}\n{OUTPUT}"),
    "terminal, a new command each time": lambda n: ("terminal", {"command": f"cat src/{n}.py"}, shell_result(OUTPUT)),
    "one call, a new result each time": lambda n: ("terminal", {"command": "cat log"}, shell_result(f"{OUTPUT}{n}")),
}


def import_ms():
    program = "import time; start = time.perf_counter(); import harness; print(time.perf_counter() - start)"
    return 1e3 * statistics.median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(9))


def hook_times_us(workload):
    harness = Harness(load_policy(profile="unattended"))
    harness.on_user("Read the project.")
    times = []
    for number in range(CALLS):
        name, args, result = workload(number)
        call = ToolCall(id=f"c{number}", name=name, args=args)
        start = time.perf_counter()
        before, after = harness.before_tool(call), harness.after_tool(call, result)
        times.append(1e6 * (time.perf_counter() - start))
        assert before.action == after.action == "allow", after.text
    return times


if __name__ == "__main__":
    print(f"import harness: {import_ms():.0f} ms")
    print(f"before_tool + after_tool, median of the first and of the last {WINDOW:,} calls:")
    for label, workload in WORKLOADS.items():
        times = hook_times_us(workload)
        print(f"  {label:36} {statistics.median(times[:WINDOW]):5.0f} us {statistics.median(times[-WINDOW:]):5.0f} us")
