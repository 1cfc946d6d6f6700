"""Times one step (reply, call, result) of a short and of a ten times longer run, in CPU milliseconds.

Run it with `python tests/benchmarks/growth.py`. It fails if a step of the long run costs more than twice as much.
"""

import os
import statistics
import sys
import tempfile
import time

from harness import Harness, Ledger, ToolCall, load_policy, outbox

SHORT, LONG = 100, 1_000
FILLER = "lorem ipsum " * 80
RESULTS = {
    "no secret": lambda number: FILLER,
    "one secret at the start": lambda number: FILLER + ("" if number else "postgres://app:Zq8vLm2Xr7Tp@db/main"),
    "a secret in every result": lambda number: f"{FILLER}SESSION_TOKEN=ab{number * 7919:012d}",
}


def step_ms(calls, result, ledger):
    """The mean over the whole run."""
    h = Harness(load_policy({"agent": {"max_turns": "unlimited"}}), ledger=ledger)
    h.on_user("Read every page.")
    start = time.process_time()
    for number in range(calls):
        call = ToolCall(str(number), "fetch", {"page": number})
        h.on_reply("I fetched the page. Now the next one." if number else "", [call])
        h.before_tool(call)
        assert h.after_tool(call, f"page {number}\n{result(number)}").action == "allow"
    return 1e3 * (time.process_time() - start) / calls


def shadow_start_ms(ledger):
    """What the hooks add before a request is sent, by the clock."""
    policy, times = load_policy(profile="shadow"), []
    for _ in range(200):
        start = time.perf_counter()
        Harness(policy, model="gpt-5", ledger=ledger).on_user("Where is my order?")
        times.append(1e3 * (time.perf_counter() - start))
        outbox.settle()
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        ledger, ratios = Ledger(f"{folder}/ledger.db"), []
        step_ms(10, RESULTS["no secret"], ledger)
        for name, result in RESULTS.items():
            short, long = (step_ms(calls, result, ledger) for calls in (SHORT, LONG))
            ratios.append(long / short)
            print(f"{name:26}{short:6.2f} ms at {SHORT} calls, {long:6.2f} ms at {LONG}: {ratios[-1]:.2f} times")
        print(f"shadow, before the request: {shadow_start_ms(ledger):.2f} ms")
    return int(max(ratios) > 2)


if __name__ == "__main__":
    sys.exit(main())
