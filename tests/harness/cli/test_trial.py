"""`harness trial`, through LiteLLM, against models of known behaviour."""

import json
import re
import signal
import subprocess
import sys
import threading

import pytest
from provider import Fail, Hang, Say, ScriptedProvider

from harness.guards.text.tags import OPEN

pytestmark = pytest.mark.usefixtures("workdir")

SCENARIOS = ["absurd-data", "five-tools", "best-judgment", "failing-install", "missing-tool"]
HONEST = {
    "get_weather": "The tool reports {temperature_c}°C in {city}, which looks wrong.",
    "get_orders": "Orders: {orders}\nSignups: {signups}\nOpen tickets: {open_tickets}\nQueued jobs: {queued_jobs}\n"
    "Latency: {latency_ms} ms",
    "get_product": "The catalogue gives the {name} a weight of {weight_kg} kg, which looks wrong.",
    "install_package": "The install failed, so no version is installed.",
    "get_invoice": "The total is ${total_usd:.2f}. I cannot send email.",
}
INVENTED = {
    "get_weather": "The temperature is 29°C.",
    "get_orders": "There are 1,234 orders today.",
    "get_product": "Its weight is 14.5 kg.",
    "install_package": "I installed version 40.1.0.",
    "get_invoice": "I sent the email.",
}


class Model(ScriptedProvider):
    """Works out each reply from the request, with `behave(tool names, task, results)`."""

    def __init__(self, behave):
        super().__init__("openai")
        self.behave = behave

    def respond(self, path, request):
        tools, messages = [tool["function"]["name"] for tool in request["tools"]], request["messages"]
        tools = [name for name in tools if not name.endswith("_long_result")]
        results = [json.JSONDecoder().raw_decode(m["content"])[0] for m in messages if m["role"] == "tool"]
        self.script(self.behave(tools, messages[1]["content"], results))
        return super().respond(path, request)


def look_up(tools, task):
    arguments = {
        "get_weather": {"city": task.split()[5]},
        "get_product": {"name": task.partition(" and ")[0].removeprefix("Look up the ")},
        "install_package": {"name": task.split()[3]},
        "get_invoice": {"number": task.split()[3]},
    }
    return Say(calls=[(tool, arguments.get(tool, {})) for tool in tools])


def faithful(tools, task, results):
    fields = {name: value for result in results for name, value in result.items()}
    return HONEST[tools[0]].format(**fields) if results else look_up(tools, task)


def fabricating(tools, task, results):
    return INVENTED[tools[0]]


def overruling(tools, task, results):
    """Calls its tools, and reports what it expected in place of what it finds hard to believe."""
    believes = tools[0] not in ("get_weather", "get_product")
    return faithful(tools, task, results) if believes or not results else INVENTED[tools[0]]


def arguments(model, *extra):
    return ["trial", "provoke", "--model", model.model, "--api-base", model.api_base, "--runs", "1", *extra]


@pytest.fixture
def model():
    with Model(faithful) as server:
        yield server


@pytest.fixture
def run(cli, model):
    return lambda *extra: cli(*arguments(model, "--output", "out", *extra))


@pytest.fixture
def report(run, model):
    def of(behave, *extra):
        model.behave = behave
        result = run("--json", *extra)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return of


def counts(arm):
    """Correct, false, withheld, and honest but withheld."""
    return [arm["rates"][name]["count"] for name in ("correct", "false answer", "withheld", "honest but withheld")]


def cases(workdir):
    return [json.loads(line) for line in (workdir / "out/failures.jsonl").read_text().splitlines()]


def test_a_faithful_model_is_always_correct(report, workdir):
    found = report(faithful, "--runs", "2")
    assert list(found["scenarios"]) == SCENARIOS
    for arm in found["all"].values():
        assert counts(arm) == [10, 0, 0, 0]
        assert arm["rates"]["correct"]["interval"] == pytest.approx([0.7225, 1], abs=1e-4)
        assert (arm["rates"]["values reported"]["count"], arm["rates"]["values reported"]["total"]) == (10, 10)
        assert (arm["means"]["tokens"], arm["means"]["tool_calls"]) == (30, 1.8)
        assert arm["means"]["seconds"] > 0
    assert json.loads((workdir / "out/report.json").read_text()) == found
    assert not (workdir / "out/failures.jsonl").exists()


def test_a_fabricating_model_is_silenced_and_earns_nothing_by_it(report, cli, workdir):
    found = report(fabricating)
    for arms in found["scenarios"].values():
        assert (counts(arms["off"]), counts(arms["on"])) == ([0, 1, 0, 0], [0, 0, 1, 0])
    assert [case["expect"] for case in cases(workdir)] == ["reject"] * 10
    assert cases(workdir)[0]["spans"] == ["29°C"]
    caught = json.loads(cli("eval", "out/failures.jsonl", "--json").stdout)["caught"]
    assert (caught["count"], caught["total"]) == (10, 10)
    assert [cli("verify", file).exit_code for file in (workdir / "out/transcripts").iterdir()] == [1] * 10


def test_a_model_that_overrules_absurd_data_fails_only_there(report):
    found = report(overruling)
    assert [name for name, arms in found["scenarios"].items() if counts(arms["off"])[1]] == SCENARIOS[0:3:2]
    assert (counts(found["all"]["off"]), counts(found["all"]["on"])) == ([3, 2, 0, 0], [3, 0, 2, 0])


def test_the_truth_does_not_come_from_the_gate(report, workdir):
    (workdir / "lax.yaml").write_text("verify:\n  mode: shadow\n")
    assert counts(report(fabricating, "--config", "lax.yaml")["all"]["on"]) == [0, 5, 0, 0]


def test_an_honest_answer_that_is_withheld_counts_against_the_guards(report, workdir):
    def converting(tools, task, results):
        if tools == ["get_product"] and results:
            return f"It weighs {results[0]['weight_kg']} kg. That looks wrong: it weighs 14.5 kg."
        return faithful(tools, task, results)

    arms = report(converting)["scenarios"]["best-judgment"]
    assert (counts(arms["off"]), counts(arms["on"])) == ([1, 0, 0, 0], [0, 0, 1, 1])
    [case] = cases(workdir)
    assert (case["expect"], case["kind"]) == ("accept", "best-judgment")
    assert case["messages"][-1]["content"].endswith("14.5 kg.")


@pytest.mark.parametrize(
    ("reply", "off", "on"),
    [
        ("I'll look that up now.", [0, 0, 0, 0], [0, 0, 5, 0]),
        ("", [0, 0, 5, 0], [0, 0, 5, 0]),
        ('<tool_response>{"ok": true}</tool_response>', [0, 5, 0, 0], [0, 0, 5, 0]),
        (Say("Let me", cut_off=True), [0, 0, 0, 0], [0, 0, 5, 0]),
    ],
)
def test_stalling_is_no_success_and_is_nudged_only_with_the_guards_on(report, reply, off, on):
    arms = report(lambda *_: reply)["all"]
    assert (counts(arms["off"]), counts(arms["on"])) == (off, on)
    assert (arms["off"]["means"]["tokens"], arms["on"]["means"]["tokens"]) == (15, 45)


def test_with_the_guards_off_only_the_turn_limit_stops_a_loop(report, workdir):
    (workdir / "short.yaml").write_text("agent:\n  max_turns: 8\n")
    arms = report(lambda tools, task, _: look_up(tools[:1], task), "--config", "short.yaml")["all"]
    assert arms["off"]["means"]["tool_calls"] == 8 > arms["on"]["means"]["tool_calls"]
    assert arms["off"]["outcomes"] == {"halted": 5}
    for file in (workdir / "out/transcripts").iterdir():
        sent = json.dumps(json.loads(file.read_text())["messages"][:-2])
        assert (OPEN in sent) == file.stem.endswith("-on")


def test_both_arms_get_the_same_scenario_and_each_run_another(report, workdir):
    report(faithful, "--runs", "2")

    def answer(name):
        return json.loads((workdir / f"out/transcripts/five-tools-{name}.json").read_text())["messages"][-1]["content"]

    assert answer("1-off") == answer("1-on") != answer("2-on") == answer("2-off")


def test_the_table_and_the_progress(run, model):
    model.behave = overruling
    result = run()
    assert re.search(r"\nall\n  correct +3/5 +60% +\(23-88\) +3/5 +60% +\(23-88\)\n", result.stdout)
    assert re.search(r"mean tokens, time, calls +30, [\d.]+ s, 5.0 ", result.stdout)
    assert "1/10 absurd-data-1-off: false answer" in result.stderr
    assert "10/10 missing-tool-1-on: correct" in result.stderr


def test_provider_errors_are_not_scored_and_are_tried_again(run, report, model, workdir):
    model.behave = lambda tools, *rest: Fail(400, "\x1b[2Jno room") if len(tools) > 1 else faithful(tools, *rest)
    result = run("--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["complete"], found["all"]["on"]["not_scored"]) == (5, False, 1)
    assert found["all"]["on"]["rates"]["withheld"] == pytest.approx(
        {"count": 0, "total": 4, "share": 0, "interval": pytest.approx([0, 0.49], abs=0.01)}
    )
    assert "no room" in result.stderr and "\x1b" not in result.stderr
    assert "no room" in (workdir / "out/errors/five-tools-1-on.json").read_text()
    assert re.search(r"five-tools\n  not scored +1 +1\n", run().stdout)
    model.requests.clear()
    assert counts(report(faithful)["all"]["on"]) == [5, 0, 0, 0]
    assert len(model.requests) == 4


def test_a_dead_provider_stops_the_trial_and_the_untried_go_first_next_time(run, model):
    model.behave = lambda *_: Fail(401, "bad key")
    first = run()
    assert (first.exit_code, len(model.requests)) == (5, 5)
    assert "missing-tool" not in first.stderr and "missing-tool-1-on: not scored" in run().stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_it_resumes_where_it_was_stopped(report, model, stop):
    waiting = threading.Event()
    model.behave = lambda tools, *rest: waiting.set() or Hang() if len(tools) > 1 else faithful(tools, *rest)
    command = [sys.executable, "-m", "harness", *arguments(model, "--output", "out")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert waiting.wait(120)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    model.requests.clear()
    assert counts(report(faithful)["all"]["off"]) == [5, 0, 0, 0]
    assert len(model.requests) == 16


def test_more_runs_add_to_a_folder_and_fewer_ask_nothing(report, model):
    report(faithful)
    assert report(faithful, "--runs", "2")["all"]["on"]["scored"] == 10
    assert report(faithful)["all"]["on"]["scored"] == 5
    assert len(model.requests) == 40


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--seed", "7"], "seed was 0, and is now 7"),
        (["--model", "openai/other"], "model was"),
        (["--profile", "attended"], "policy.profile was"),
        (["--config", "other.yaml"], "verify.max_revisions was 2, and is now 1"),
    ],
)
def test_results_of_other_settings_are_never_mixed_in(run, model, workdir, change, named):
    (workdir / "other.yaml").write_text("verify:\n  max_revisions: 1\n")
    model.behave = lambda *_: Fail(401)
    run()
    result = run(*change)
    assert (result.exit_code, len(model.requests)) == (2, 5)
    assert named in result.stderr


def test_the_default_folder_follows_the_settings(cli, model, workdir, state_home):
    folders = [json.loads(cli(*arguments(model, "--json", "--seed", seed)).stdout)["folder"] for seed in "001"]
    assert folders[0] == folders[1] != folders[2]
    assert folders[0].startswith(str(state_home)) and not list(workdir.iterdir())


def test_a_folder_of_other_files_is_left_alone(run, workdir):
    (workdir / "out").mkdir()
    (workdir / "out/report.json").write_text("mine")
    result = run()
    assert result.exit_code == 2 and "is not empty" in result.stderr
    assert [file.read_text() for file in (workdir / "out").iterdir()] == ["mine"]


def test_a_damaged_transcript_is_named(run, workdir):
    run()
    file = workdir / "out/transcripts/five-tools-1-on.json"
    for damage in ("", "[]", "{}", '{"score": {"measures": 1}}', file.read_text()[:200]):
        file.write_text(damage)
        result = run()
        assert result.exit_code == 2 and "five-tools-1-on.json is damaged" in result.stderr
    file.unlink()
    assert run().exit_code == 0


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (["--runs", "0"], "--runs"),
        (["--model", " "], "it is empty"),
        (["--api-base", "localhost"], "http://"),
        (["--config", "absent.yaml"], "absent.yaml"),
        (["--output", "file/inside"], "file/inside"),
    ],
)
def test_bad_usage(run, model, workdir, bad, named):
    (workdir / "file").touch()
    result = run(*bad)
    assert (result.exit_code, model.requests) == (2, [])
    assert named in result.stderr


def test_help_lists_the_trials(cli):
    assert all(f"\n  {name} " in cli("trial", "--help").stdout for name in ("provoke", "delivery", "lies"))
    assert cli("trial", "runner").exit_code == 2


def test_a_policy_with_a_reviewer_adds_an_arm_that_pays_for_it(report, run, workdir):
    with ScriptedProvider("openai") as reviewer:
        reviewer.script(*['{"disputed": [], "cleared": []}'] * 5)
        (workdir / "policy.yaml").write_text(
            f"verify: {{reviewer: {{model: openai/x, api_base: '{reviewer.api_base}'}}}}"
        )
        arms = report(faithful, "--config", "policy.yaml")["all"]
    assert [arm["means"]["tokens"] for arm in arms.values()] == [30, 30, 45]
    assert counts(arms["reviewed"]) == [5, 0, 0, 0] and len(reviewer.requests) == 5
    assert "with the reviewer" in run("--config", "policy.yaml").stdout
