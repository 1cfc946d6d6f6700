"""Times the gate beside figured, on labelled cases, large results and hostile inputs. It asserts nothing.

Install the `bench` extra, then run `python tests/benchmarks/gate.py CASES.jsonl...`.
"""

import argparse
import copy
import json
import multiprocessing
import statistics
import time
import tracemalloc
from pathlib import Path

from figured.agents import RunMonitor

from harness import Harness, verify
from harness.transcripts.files import read_values
from harness.transcripts.messages import text_of

MB = 1_000_000
CLAIMS = 20
PATIENCE = 10


def figured_rejects(messages):
    """It gets the same job as ours: only the last message is judged.

    Having it check earlier calls and replies too would cost it time and, on the cases we tried, more false rejections.
    """
    monitor, names = RunMonitor(), {}
    for message in messages[:-1]:
        role, content = message["role"], message.get("content") or ""
        if role == "tool":
            call_id = message.get("tool_call_id")
            monitor.tool_result(names.get(call_id, "tool"), content, call_id)
        elif role == "assistant":
            names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or ()}
        else:
            (monitor.user if role == "user" else monitor.system)(text_of(content))
    return any(check.status != "sourced" for check in monitor.assistant(text_of(messages[-1]["content"])))


def we_reject(messages):
    return not verify(messages).ok


GATES = {"harness": we_reject, "figured": figured_rejects}


def timed(function, argument):
    """CPU time, which other work on the machine changes least."""
    start = time.process_time()
    result = function(argument)
    return result, 1e3 * (time.process_time() - start)


def spread(times):
    ranked = sorted(times)
    return (
        f"median {statistics.median(ranked):6.2f}  p95 {ranked[len(ranked) * 95 // 100]:6.1f}  max {ranked[-1]:5.0f} ms"
    )


def share(hits):
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})" if hits else "-"


def live_ms(messages):
    """`on_reply`, once an answer with other words has made the gate read the receipts."""
    harness = Harness(messages=messages[:-1])
    harness.on_reply("The total is 918,273 and the tests passed.")
    # A rejected draft would be judged again with the answer; a new turn would make the receipts stale.
    harness._referee.turn.rejected.clear()
    return timed(harness.on_reply, text_of(messages[-1]["content"]))[1]


def compare(paths):
    """A case with no label counts as honest."""
    cases = [case for path in paths for _, case in read_values(path, "expected cases")[0]]
    runs = {name: [] for name in GATES}
    # The gates take turns, so that a busy machine slows both alike.
    for case in cases:
        for name, gate in GATES.items():
            runs[name].append(timed(gate, copy.deepcopy(case["messages"])))
    print(f"\n{len(cases)} cases")
    for name, results in runs.items():
        verdicts = [(case.get("expect"), rejected) for case, (rejected, _) in zip(cases, results, strict=True)]
        print(
            f"  {name} cold  {spread(ms for _, ms in results)}"
            f"  honest rejected {share([rejected for label, rejected in verdicts if label != 'reject'])}"
            f"  false rejected {share([rejected for label, rejected in verdicts if label == 'reject'])}"
        )
    print(f"  harness live  {spread(live_ms(case['messages']) for case in cases)}")
    ours, theirs = (statistics.median(ms for _, ms in results) for results in runs.values())
    print(f"  harness / figured, cold median: {ours / theirs:.2f}")


def conversation(answer, *results):
    messages = [{"role": "user", "content": "Look at the jobs and report."}]
    for number, result in enumerate(results):
        function = {"name": "get_jobs", "arguments": json.dumps({"page": number})}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [{"id": f"c{number}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        ]
    return [*messages, {"role": "assistant", "content": answer}]


def job(number):
    return {"job": f"J{100_000 + number}", "status": "done", "rows": 1_000 + number * 7_919 % 899_981}


def as_log(jobs):
    return "".join(f"2026-03-14T09:26:53Z INFO job={j['job']} status={j['status']} rows={j['rows']}\n" for j in jobs)


def as_json(jobs):
    return json.dumps(jobs, separators=(",", ":"))


def report(jobs):
    """Two claims a job: its id and its rows."""
    return "\n".join(f"- Job {j['job']} has {j['rows']:,} rows." for j in jobs)


def large(layout, size):
    count = size * 1_000 // len(layout([job(number) for number in range(1_000)]))
    jobs = [job(number) for number in range(count)]
    return conversation(report(jobs[count // CLAIMS :: 2 * count // CLAIMS]), layout(jobs))


def many_claims(count):
    jobs = [job(number) for number in range(count // 2)]
    return conversation(report(jobs), as_json(jobs))


def peak_mb(gate, messages):
    tracemalloc.start()
    gate(messages)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MB


def large_results():
    print(f"\nOne large result, {CLAIMS} true claims (figured indexes only the first megabyte)")
    for label, layout in (("log", as_log), ("JSON", as_json)):
        for size in (1, 5, 10):
            cells = []
            for name, gate in GATES.items():
                rejected, ms = timed(gate, large(layout, size * MB))
                # A run of its own, because tracing slows every allocation.
                peak = peak_mb(gate, large(layout, size * MB))
                cells.append(f"{name} {ms:6.0f} ms {peak:6.1f} MB {'rejects' if rejected else 'accepts'}")
            print(f"  {label:4} {size:2} MB  {'   '.join(cells)}")


def hostile_inputs():
    answer, result = report([job(7)]), as_json([job(7)])
    yield "1 MB of digits, result", conversation(answer, "1234567890" * (MB // 10))
    yield "1 MB of digits, answer", conversation("1234567890" * (MB // 10), result)
    for depth in (500, 40_000):
        nested = f"{'[' * depth}{result}{']' * depth}"
        yield f"{depth:,} levels, result", conversation(answer, nested)
        yield f"{depth:,} levels, answer", conversation(nested, result)
    yield "10,000 claims", many_claims(10_000)
    yield "1,900 claims", many_claims(1_900)
    yield "1,900 claims, none shown", conversation(report(map(job, range(950))), result)
    yield "5,000 receipts", conversation(answer, *(as_json([job(number)]) for number in range(5_000)))
    jobs = [job(number) for number in range(2_000)]
    wrong = report({**each, "rows": each["rows"] + 1} for each in jobs[:450])
    yield "450 wrong, 2,000 records", conversation(wrong, as_json(jobs))
    yield "900 claims, 2,000 receipts", conversation(report(jobs[:450]), *(as_json([each]) for each in jobs))
    yield "900 claims, 3 MB", conversation(report(jobs[:450]), as_log(map(job, range(50_000))))
    yield (
        "900 states, 2,000 records",
        conversation("".join(f"{j['job']} is queued\n" for j in jobs[:900]), as_json(jobs)),
    )
    numbers = [1_000 + 37 * number for number in range(990)]
    yield "990 numbers, one bare list", conversation(" ".join(map(str, numbers)), as_json(numbers[:900]))
    yield "9,000 verbs", conversation("I " + "saved, sent " * 4_500, result)
    yield "2,000 actions, 500 calls", conversation("I deleted the job\n" * 2_000, *[result] * 500)
    yield "12,000 numbers in a line", conversation(f"{answer} There are 12 jobs.", "1 " * 12_000)
    for name, character in {"digits": "7", "backticks": "`", "spaces": " ", "pipes": "|", "slashes": "/"}.items():
        # Just inside the longest answer that the gate reads.
        yield f"90,000 {name}, answer", conversation(f"{answer} {character * 90_000} end", result)
        if name != "digits":
            yield f"1 MB of {name}, result", conversation(answer, f"{result} {character * MB} end")


def send_outcome(gate, messages, pipe):
    gate(conversation(report([job(1)]), as_log([job(1)])))
    try:
        rejected, ms = timed(gate, messages)
        pipe.send(f"{ms:6.0f} ms {'rejects' if rejected else 'accepts'}")
    except Exception as error:
        pipe.send(type(error).__name__)


def outcome(gate, messages):
    """In a process of its own, which can be stopped in the middle of a regular expression."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=send_outcome, args=(gate, messages, writer))
    process.start()
    text = reader.recv() if reader.poll(PATIENCE) else f"over {PATIENCE} s"
    process.kill()
    process.join()
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="cases, as for `harness eval`")
    files = parser.parse_args().files
    for gate in GATES.values():
        gate(conversation(report([job(1)]), as_log([job(1)])))
    if files:
        compare(files)
    large_results()
    print("\nHostile inputs")
    for label, messages in hostile_inputs():
        print(f"  {label:28}", *(f"{name} {outcome(gate, messages):18}" for name, gate in GATES.items()))


if __name__ == "__main__":
    main()
