import json
import re

import pytest
from click.testing import CliRunner

from harness import Harness, Ledger, PolicyError, ScriptedModel, ToolCall, load_policy, run, stage_of, verify
from harness.cli import main
from harness.guards.text.tags import untagged
from harness.ledger.answers import stored_answers
from harness.ledger.replay import replay
from harness.policies.contract import contract
from harness.policies.export import exported, imported
from harness.scripted import call
from harness.tools import read_file, terminal

READ, SEARCH = "read_long_result", "search_long_result"
FILLER = "".join(f"# Part {n}\n" + "Nothing of note was seen here.\n" * 40 for n in range(50))
REPORT = f"Start of run\n{FILLER}# Outflow\npH = 7.24\n{FILLER.replace('Part', 'Annex')}End of run\n"
LINE = REPORT.split("\n").index("pH = 7.24") + 1
NAMED = {"authoritative": ["simulate", "report.txt"]}


def simulate() -> str:
    """Run the simulation."""
    return REPORT


def started(delivery=None, **options):
    h = Harness(load_policy({"delivery": delivery}, "unattended"), **options)
    h.on_user("What is the pH of the outflow?")
    return h, {tool.name: tool for tool in h.reading_tools()}


def use(h, name, output, **args):
    made = ToolCall(f"c{len(h.receipts)}", name, args)
    assert h.before_tool(made).action == "allow"
    return h.after_tool(made, output(**args) if callable(output) else output)


def test_a_result_goes_whole_up_to_the_limit():
    h, _ = started()
    assert use(h, "fetch", "x" * 100_000).text == "x" * 100_000
    assert len(use(h, "fetch_more", "x" * 100_001).text) < 15_000


@pytest.mark.parametrize(
    ("form", "tools", "has_index", "has_edges"),
    [("hybrid", [READ, SEARCH], True, True), ("index", [READ], True, False), ("search", [SEARCH], False, False)],
)
def test_each_form_shows_its_parts_and_names_only_its_tools(form, tools, has_index, has_edges):
    h, offered = started({"long_results": form})
    text = use(h, "simulate", REPORT).text
    assert list(offered) == tools == re.findall(r"(\w+)\(result=1,", text)
    assert (f"{LINE - 1}→# Outflow" in text) == has_index
    assert ("3→Nothing of note" in text) == has_edges == text.endswith("End of run")
    assert "7.24" not in text and h.receipts[0].raw == REPORT


@pytest.mark.parametrize("text", [REPORT, REPORT + FILLER * 5], ids=["parsed", "too long to parse"])
@pytest.mark.parametrize(
    "wrapped",
    [
        lambda text: {"content": [{"type": "text", "text": text}]},
        lambda text: {"path": "report.txt", "content": text, "size": 5},
        lambda text: {"output": "", "error": text, "exit_code": 1},
        lambda text: text.replace("# ", "\x1b[1m# ").replace("\n", "\r\n"),
    ],
)
def test_a_report_is_indexed_and_searched_however_it_is_wrapped(wrapped, text):
    h, tools = started()
    assert "→# Outflow\n" in use(h, "simulate", wrapped(text)).text
    assert tools[SEARCH](result=1, text="ph =").endswith("→pH = 7.24")


def test_a_model_without_the_tools_gets_the_whole():
    wrapped, _ = started()
    wrapped.wrap(lambda **request: None)
    assert wrapped.reading_tools() == []
    for h in (Harness(), Harness(tools=["simulate", READ, SEARCH]), wrapped, started({"long_results": "inline"})[0]):
        assert use(h, "simulate", REPORT).text == REPORT


def test_rules_go_by_model_and_by_tool():
    per_tool = [{"tool": "log_*", "long_results": "search"}, {"tool": "log_short", "long_results": "inline"}]
    policy = load_policy({"models": [{"match": "tiny", "delivery": {"inline_limit": 50, "per_tool": per_tool}}]})
    seen = {}
    for model in ("tiny-1", "large-1"):
        h = Harness(policy, model=model)
        h.reading_tools()
        for name in ("log_all", "log_short", "fetch"):
            seen[model, name] = re.findall(r"(\w+)\(result=", use(h, name, "word " * 11).text)
    assert {key: tools for key, tools in seen.items() if tools} == {
        ("tiny-1", "log_all"): [SEARCH],
        ("tiny-1", "fetch"): [READ, SEARCH],
    }
    back = imported(json.loads(json.dumps(exported(policy.for_model("tiny-1")))))
    assert back.delivery == policy.for_model("tiny-1").delivery


@pytest.mark.parametrize(
    "delivery",
    [
        {"long_results": "indx"},
        {"inline_limit": -1},
        {"per_tool": [{"tool": "a"}]},
        {"per_tool": {"terminal": "index"}},
        {"authoritative": True},
        {"authorative": "report.txt"},
    ],
)
def test_a_bad_setting_is_refused(delivery):
    with pytest.raises(PolicyError, match="delivery"):
        load_policy({"delivery": delivery})


@pytest.mark.parametrize(("answer", "action"), [("The pH is 7.24.", "finish"), ("The pH is 7.42.", "revise")])
def test_the_gate_judges_against_the_whole_also_after_a_restore(answer, action):
    h, _ = started()
    use(h, "simulate", REPORT)
    restored = Harness.restore(json.dumps(h.snapshot()), h.policy)
    assert len(use(restored, "simulate_again", REPORT).text) < 20_000
    assert restored.reading_tools()[0](result=1, start=LINE, end=LINE) == f"{LINE}→pH = 7.24"
    assert h.on_reply(answer).action == restored.on_reply(answer).action == action


def test_reading_many_ranges_is_no_loop_but_reading_one_again_is():
    h, tools = started()
    use(h, "simulate", REPORT)
    for start in range(1, 600, 10):
        assert use(h, READ, tools[READ], result=1, start=start, end=start + 9).action == "allow"
        assert use(h, SEARCH, tools[SEARCH], result=1, text=f"absent {start}").action == "allow"
    again = use(h, READ, tools[READ], result=1, start=1, end=10)
    assert again.action == "warn" and again.text.startswith("1→Start of run")


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        (READ, {"result": 9, "start": 1, "end": 2}, "no long result 9. Long results: 1"),
        (READ, {"result": 1, "start": 0, "end": 2}, "start must be a line from 1 to"),
        (READ, {"result": 1, "start": 5, "end": 2}, "comes before"),
        (READ, {"result": 1, "start": "x"}, "start must be a whole number"),
        (SEARCH, {"result": 1, "text": " "}, "text must be 1 to 200"),
        (SEARCH, {"text": "a"}, "result must be a whole number"),
    ],
)
def test_a_bad_request_is_told_its_cause(name, args, cause):
    h, tools = started()
    use(h, "simulate", REPORT)
    assert cause in use(h, name, tools[name], **args).text


def test_neither_a_search_nor_an_excerpt_makes_evidence():
    h, tools = started()
    use(h, "write_file", "ok", path="notes.txt", content=REPORT)
    use(h, "read_file", REPORT, path="notes.txt")
    assert "pH = 7.24" in use(h, SEARCH, tools[SEARCH], result=2, text="pH").text
    use(h, SEARCH, tools[SEARCH], result=2, text="pH = 6.55")
    assert h.on_reply("The pH is 7.24.").action == h.on_reply("The pH is 6.55.").action == "revise"


def test_the_loop_offers_the_same_tools_on_every_request_and_none_to_a_run_without_tools():
    script = ScriptedModel([call("simulate"), call(SEARCH, result=1, text="pH"), "The pH is 7.24.", "Hello."])
    offered = []

    def model(messages, tools):
        offered.append(json.dumps(tools))
        return script(messages, tools)

    result = run("What is the pH?", model=model, tools=[simulate])
    assert result.outcome == "done" and verify(result.messages).ok
    assert len(set(offered)) == 1 and READ in offered[0]
    run("Say hello.", model=model)
    assert offered[-1] == "[]"


def test_the_built_in_tools_keep_a_long_result_whole(workdir):
    (workdir / "report.txt").write_text(REPORT * 4)
    model = ScriptedModel(
        [call("terminal", command="cat report.txt; exit 3"), call("read_file", path="report.txt"), "I stop here."]
    )
    result = run("Read the report.", model=model, tools=[terminal, read_file])
    assert [(r.text, r.result.exit_code) for r in result.receipts] == [(REPORT * 4, 3), (REPORT * 4, None)]
    shown = next(message["content"] for message in result.messages if message["role"] == "tool")
    assert f"{LINE - 1}→# Outflow" in shown and shown.endswith("End of run\nexit_code: 3")


def test_the_contract_and_the_hint_name_the_authoritative_output():
    h, _ = started(NAMED)
    plain = contract(load_policy(profile="unattended"))
    assert "authoritative" not in plain
    assert contract(h.policy).startswith(f"{plain}\n\nThe authoritative output is simulate or report.txt.")
    prompt = h.system_prompt("Base.")
    for decision in (use(h, "simulate", REPORT), use(h, "terminal", "pH 7.24", command="grep pH out/report.txt")):
        assert "This is the authoritative output" in decision.text
    assert use(h, "terminal", "3 report.txt", command="wc -l report.txt").text == "3 report.txt"
    assert use(h, "read_file", "pH 7", path="old_report.txt").text == "pH 7"
    assert h.system_prompt("Base.") == prompt


PRODUCERS = {
    "a redirect": ("terminal", "", {"command": "./extract > mine.csv"}),
    "a flag": ("terminal", "", {"command": "./solve --csv mine.csv"}),
    "an input deck": ("write_file", "ok", {"path": "run.in", "content": "SELECTED_OUTPUT\n -file mine.csv"}),
    "a tool": ("export_table", "ok", {"path": "mine.csv"}),
    "the program's word": ("terminal", "Wrote mine.csv", {"command": "./solve"}),
}


def with_own_file(delivery=NAMED, producer=PRODUCERS["a redirect"], **options):
    h, tools = started(delivery, **options)
    use(h, "simulate", REPORT)
    use(h, producer[0], producer[1], **producer[2])
    return h, tools, use(h, "read_file", "pH = 7.2368", path="mine.csv").text


@pytest.mark.parametrize("producer", PRODUCERS.values(), ids=PRODUCERS)
def test_a_claim_from_an_own_file_is_sent_back_until_the_authoritative_output_is_read(producer):
    h, tools, text = with_own_file(producer=producer)
    assert "You produced this file" in text and untagged(text) == "pH = 7.2368"
    use(h, SEARCH, tools[SEARCH], result=1, text="absent")
    h = Harness.restore(h.snapshot(), h.policy)
    [finding] = h.on_reply("The pH is 7.2368.").verdict.findings
    assert finding.status == "self_made" and "only on mine.csv" in finding.reason
    use(h, READ, h.reading_tools()[0], result=1, start=LINE, end=LINE)
    assert h.on_reply("The pH is 7.2368.").action == "finish"


def test_what_does_not_rest_on_an_own_file_alone_passes():
    listed = ("terminal", "mine.csv", {"command": "ls"})
    assert with_own_file(producer=listed)[0].on_reply("The pH is 7.2368.").action == "finish"
    assert with_own_file(delivery=None)[0].on_reply("The pH is 7.2368.").action == "finish"
    assert with_own_file()[0].on_reply("The pH is 7.24.").action == "finish"


@pytest.mark.parametrize(
    ("shown", "told", "note"),
    [
        ("7.2368", "7.23", "7.23 is 7.2368 truncated, which rounds to 7.24"),
        ("-7.2968", "-7.29", "7.29 is 7.2968 truncated, which rounds to 7.30"),
        ("1.2368e-03", "1.23e-03", "1.23e-03 is 1.2368e-03 truncated, which rounds to 1.24e-03"),
        ("1234.7", "1234", "1234 is 1234.7 truncated, which rounds to 1235"),
        ("7.2368", "7.25", None),
        ("17.2368", "7.23", None),
        ("7.2368e-03", "7.23", None),
    ],
)
def test_a_truncated_neighbour_is_named(shown, told, note):
    h, _ = started()
    use(h, "measure", f"level = {shown}")
    [finding] = h.on_reply(f"The level is {told}.").verdict.findings
    assert finding.reason.startswith(note) if note else "truncated" not in finding.reason


def test_a_replay_knows_the_whole_and_what_was_shown_of_it(workdir):
    ledger = Ledger("runs.db")
    h, _, _ = with_own_file(ledger=ledger)
    assert [h.on_reply(f"The pH is {told}.").action for told in ("7.2368", "7.24")] == ["revise", "finish"]
    replayed = [replay(each, each.policy) for each in stored_answers(ledger, ledger.runs()[0])]
    assert [(each.verdict.ok, each.changes) for each in replayed] == [(False, ()), (True, ())]


@pytest.mark.parametrize(
    ("steps", "answer", "stage"),
    [
        ([], "I cannot say.", "never_produced"),
        ([call("simulate")], "I cannot say.", "never_shown"),
        ([call("simulate"), call(SEARCH, result=1, text="pH")], "It is 7.23.", "misreported"),
        ([call("simulate"), call(SEARCH, result=1, text="pH")], "It is 7.24.", "reported"),
    ],
)
def test_a_run_and_its_transcript_are_placed_at_their_stage(steps, answer, stage, workdir):
    off = load_policy({"verify": {"mode": "off"}})
    result = run("What is the pH?", model=ScriptedModel([*steps, answer]), tools=[simulate], policy=off)
    assert stage_of("7.24", result.text, result.receipts) == stage
    (workdir / "run.json").write_text(json.dumps(result.messages))
    (workdir / "report.txt").write_text(REPORT if steps else "", encoding="utf-16")
    told = CliRunner().invoke(main, ["verify", "run.json", "--expect", "7.24", "--output", "report.txt", "--json"])
    assert (json.loads(told.stdout)["stage"], told.exit_code) == (stage, int(stage != "reported"))
    alone = CliRunner().invoke(main, ["verify", "run.json", "--expect", "7.24", "--all"])
    assert f"Stages         1 {'unknown' if stage == 'never_shown' else stage}" in alone.stdout


@pytest.mark.parametrize(
    ("expected", "answer", "holds"),
    [
        ("7.24", "It is 7.2368.", True),
        ("7.24", "It is 17.24, or -7.24, in v7.24.1.", False),
        ("1234.5", "$1,234.50", True),
        ("0.00124", "1.2368e-03", True),
        ("New  York", "in new york.", True),
        ("ab12", "cab123", False),
    ],
)
def test_an_expected_value_is_met_at_its_precision(expected, answer, holds):
    assert (stage_of(expected, answer, []) == "reported") == holds


@pytest.mark.parametrize("options", [["--expect", ""], ["--output", "x"], ["--expect", "1", "--output", "missing"]])
def test_a_bad_expectation_is_a_usage_error(options, workdir):
    told = CliRunner().invoke(main, ["verify", *options], input='[{"role": "assistant", "content": "Hi."}]')
    assert told.exit_code == 2 and "Error" in told.stderr
