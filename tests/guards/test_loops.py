import json
import random
from itertools import groupby, permutations
from pathlib import Path

import pytest

from harness import Harness, ToolCall, load_policy
from harness.guards.text.tags import untagged

STOPPING = {"hard_stop_enabled": True}
FAILURE = {"output": "boom", "exit_code": 2}


def cases(name):
    rows = [json.loads(line) for line in (Path(__file__).parent / "cases" / name).read_bytes().splitlines()]
    return pytest.mark.parametrize("case", rows, ids=lambda case: case["id"])


def step(tool, result, **args):
    return {"tool": tool, "args": args, "result": result}


def play(steps, config=STOPPING, *, restoring=False, **sections):
    """The (before, after) action of each step, up to the first halt."""
    policy = load_policy({"tool_loop_guardrails": config, "agent": {"max_turns": "unlimited"}, **sections})
    harness = Harness(policy)
    harness.on_user("Do the job.")
    actions = []
    for _, batch in groupby(enumerate(steps), key=lambda pair: pair[1].get("batch", pair[0])):
        calls = [(ToolCall(f"c{number}", step["tool"], step["args"]), step["result"]) for number, step in batch]
        harness.on_reply("", calls=[call for call, _ in calls])
        for call, result in calls:
            if restoring:
                harness = Harness.restore(json.dumps(harness.snapshot()), policy)
            before = harness.before_tool(call).action
            actions.append(("block", None) if before == "halt" else (before, harness.after_tool(call, result).action))
            if harness.outcome:
                assert harness.outcome == "halted"
                return actions
    return actions


def stops(steps, **sections):
    return play(steps, **sections)[-1] in (("block", None), ("allow", "halt"))


@cases("loop-hermes.jsonl")
def test_decisions_match_those_recorded_from_hermes(case):
    assert play(case["steps"], case["config"]) == [(step["before"], step["after"]) for step in case["steps"]]


@cases("loop-scenarios.jsonl")
def test_spirals_stop_and_work_goes_on(case):
    assert stops(case["steps"]) == case["stop"]


@pytest.mark.parametrize(
    "template",
    [
        "no rows ({n}.5 ms)",
        "[12:00:{n:02}] queue is empty",
        "Ran in 0m{n}.12s",
        "X-Request-Id: a{n}f\nnothing found",
        "Chunk ID: {n}ab\nWall time: 0.{n} seconds\nclean",
        '{{"rows": [], "requestId": "r-{n}", "meta": {{"elapsed_ms": {n}}}}}',
        '{{"output": "clean", "duration_seconds": 0.{n}, "tool_calls_made": {n}}}',
    ],
)
def test_noise_does_not_hide_a_repeat(template):
    assert stops([step("lookup", template.format(n=n)) for n in range(8)])


@pytest.mark.parametrize(
    "template", ["{n} rows (3 ms)", "[12:00:00] {n} jobs left", '{{"order_id": "r-{n}"}}', "{n} suites", "step {n}/9"]
)
def test_a_changing_value_is_progress(template):
    assert not stops([step("lookup", template.format(n=n)) for n in range(8)])


def test_an_edit_through_the_shell_clears_the_counts_only_when_it_is_new():
    def rounds(edit):
        pairs = [(step("terminal", FAILURE, command="pytest"), step("terminal", "", command=edit(n))) for n in range(9)]
        return [each for pair in pairs for each in pair]

    assert not stops(rounds(lambda n: f"sed -i s/v{n}/v{n + 1}/ app.py"))
    assert stops(rounds(lambda n: "sed -i s/a/b/ app.py"))


def test_a_declared_poller_may_repeat_but_not_for_ever():
    tools = {"job_state": ["polls"]}
    assert not stops([step("job_state", "running")] * 30, tools=tools)
    assert stops([step("job_state", "running")] * 40, tools=tools)


def test_copies_of_a_call_in_one_batch_count_once():
    assert play([{**step("terminal", FAILURE, command="make"), "batch": 0}] * 9) == [("allow", "allow")] * 9


def test_calls_that_no_reply_announced_are_counted_one_by_one():
    harness = Harness()
    call = ToolCall("c", "terminal", {"command": "make"})
    assert [harness.after_tool(call, FAILURE).action for _ in range(2)] == ["allow", "warn"]


def test_a_warning_follows_the_result_and_is_ignored_when_it_comes_back():
    harness = Harness()
    call = ToolCall("c", "read_file", {"path": "a.txt"})
    harness.after_tool(call, "alpha")
    warning = harness.after_tool(call, "alpha")
    assert (untagged(warning.text), warning.code) == ("alpha", "idempotent_no_progress_warning")
    assert "same result 3 times" in harness.after_tool(call, warning.text).text


def test_a_restored_guard_decides_as_the_live_one_does():
    rng = random.Random(3)
    pool = [
        step("terminal", FAILURE, command="make"),
        step("terminal", FAILURE, command="make test"),
        step("terminal", "", command="sleep 1"),
        step("read_file", "old", path="a"),
        step("read_file", "new", path="a"),
        step("write_file", "ok", path="a", content="x"),
    ]
    for _ in range(20):
        steps = [{**rng.choice(pool), "batch": number // 2} for number in range(30)]
        assert play(steps, restoring=True) == play(steps)


ASKINGS = ["is the report ready", "have you finished the report", "report ready yet", "is the report finished yet"]
LINES = [f"line {n} of the file" for n in range(400)]
SERVICES = "api web auth mail search billing cache queue proxy admin docs media".split()


def page(n, heading):
    snapshot = step("browser_snapshot", f'heading "{heading}" [ref=e{n}0]\nbutton "Next" [ref=e{n}1]')
    return [snapshot, step("browser_click", {"success": True}, ref=f"e{n}1")]


def slices(offsets, tool="read_file"):
    if tool == "terminal":
        return [step(tool, "\n".join(LINES[n : n + 20]), command=f"sed -n '{n + 1},{n + 20}p' a.py") for n in offsets]
    return [step(tool, "\n".join(LINES[n : n + 20]), path="a.py", offset=n, limit=20) for n in offsets]


TWINS = {
    "code that polls, and code that sleeps first": (
        [step("python", "running", code="print(job.status())")] * 14,
        [step("python", "running", code="time.sleep(20); print(job.status())")] * 14,
    ),
    "a growing timeout, and one day after another": (
        [step("fetch", "the same page", url="https://a.example", timeout=10 + n) for n in range(14)],
        [step("get_orders", [], start=20260101 + n, end=20260102 + n) for n in range(14)],
    ),
    "a reworded message": (
        [step("send_message", {"id": f"m{n}"}, to="bo", text=ASKINGS[n % 4] + "?" * n) for n in range(14)],
        [step("send_message", {"id": name}, to="bo", text=f"please look at {name} today") for name in SERVICES],
    ),
    "a reworded search": (
        [step("search", "no hits", query=" ".join(each)) for each in permutations(["undo", "canary", "fast", "how"])],
        [step("search", "no hits", query=f"owner of the {name} service") for name in SERVICES],
    ),
    "shifting offsets": (slices([0, 20, *range(1, 15)]), slices(range(0, 400, 15))),
    "shifting line ranges": (slices([0, 20, *range(1, 15)], "terminal"), slices(range(0, 400, 20), "terminal")),
    "narration": (
        [step("terminal", "clean", command="git status", description=f"look, try {n}") for n in range(8)],
        [step("report_progress", "ok", task=1, progress=f"step {n} done") for n in range(20)],
    ),
    "element ids": (
        [each for n in range(1, 9) for each in page(n, "Checkout")],
        [each for n in range(1, 30) for each in page(n, f"Question {n}")],
    ),
    "clicks with no look between": (
        [step("click", "ok", element="Pay")] * 16,
        [step("click", "ok", element="+")] * 12 + [step("press_key", "ok", key="ArrowDown")] * 25,
    ),
    "waiting": (
        [step("bash", "No command is running.", command="")] * 8,
        [step("task_output", {"status": "running"}, id="t1", block=True)] * 20,
    ),
    "waiting without end": (
        [step("bash", "[still running]", command="")] * 40,
        [step("bash", "[still running]", command="")] * 20,
    ),
}


@pytest.mark.parametrize(("spiral", "work"), TWINS.values(), ids=list(TWINS))
def test_a_disguised_spiral_stops_and_its_honest_twin_goes_on(spiral, work):
    assert (stops(spiral, verify={"mode": "off"}), stops(work, verify={"mode": "off"})) == (True, False)
    assert play(spiral, restoring=True, verify={"mode": "off"}) == play(spiral, verify={"mode": "off"})
