"""Through the real Hermes Agent and its plugin loader, but for the last tests, which call the hooks directly."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hermes_host import converse
from provider import ScriptedProvider, use

from harness import Harness, Policy
from harness.adapters.hermes import MAX_SESSIONS, Plugin
from harness.adapters.hermes.wire import with_system_prompt
from harness.transcripts.history import is_revision

TRUE, FALSE = "12 tests passed.", "47 tests passed."
WITHHELD = Policy().verify.withheld_text
TASK = "Run the tests."
RUN_TESTS = use("run_tests")
SCHEMA = {"name": "run_tests", "description": "Run the tests.", "parameters": {"type": "object", "properties": {}}}


@pytest.fixture
def model():
    with ScriptedProvider("openai") as server:
        yield server


@pytest.fixture
def hermes(tmp_path, model):
    def run(*replies, tasks=(TASK,), provider=model, result="12 passed in 0.31s", **options):
        provider.script(*replies)
        return converse(tmp_path, provider, list(tasks), schemas=[SCHEMA], call=lambda *_: result, **options)

    return run


def test_the_entry_point_loads_and_reads_hermess_own_config(hermes):
    [turn] = hermes(RUN_TESTS, FALSE, source=None, config={"verify": {"mode": "warn"}}, platform="cli")
    assert turn["text"].startswith(f'{FALSE}\n\nNot verified:\n- "47" (contradicted)')


def test_the_example_loads_as_a_plugin(hermes):
    source = (Path(__file__).parents[3] / "examples" / "hermes_plugin.py").read_text(encoding="utf-8")
    [turn] = hermes("Delivery is guaranteed.", source=source, platform="cli")
    assert "no tool can show that" in turn["text"]


def test_a_turn_that_edited_a_file_gets_its_revisions(hermes, model):
    edit = use("write_file", path="notes.txt", content="checked\n")
    [turn] = hermes(edit, RUN_TESTS, FALSE, TRUE, toolsets=["file"])
    assert (turn["text"], turn["outcome"], turn["receipts"]) == (TRUE, "done", ["write_file", "run_tests"])
    assert is_revision(model.requests[-1]["messages"][-1]["content"])


def test_a_turn_that_edited_a_file_may_cite_and_the_block_is_not_delivered(hermes):
    edit = use("write_file", path="notes.txt", content="checked\n")
    cited = '```receipts\n{"claim": "5,667", "quotes": ["4800", "17", "51"], "formula": "4800 + 17 * 51"}\n```'
    result = "left 4800\nmiddle 333\nright 17\ntop 51"
    [turn] = hermes(edit, RUN_TESTS, "The span is 5,667.", cited, toolsets=["file"], result=result)
    assert (turn["text"], turn["outcome"]) == ("The span is 5,667.", "done")


def test_hermess_own_model_reviews_an_answer(hermes, model):
    dispute = {"disputed": [{"claim": "All is well", "quotes": ["1 skipped"], "reason": "one test did not run"}]}
    config = {"verify": {"reviewer": {"model": "same"}}}
    review = json.dumps({**dispute, "cleared": []})
    [turn] = hermes(RUN_TESTS, "All is well.", review, result="12 passed, 1 skipped", config=config, platform="cli")
    assert turn["outcome"] == "rejected" and "See run_tests -> 1 skipped" in turn["text"]
    assert "All is well." in model.requests[2]["messages"][-1]["content"]


def test_a_withheld_answer_is_no_evidence_in_the_next_turn(hermes):
    turns = hermes(RUN_TESTS, FALSE, FALSE, TRUE, tasks=[TASK, "How many passed?", "And really?"])
    assert [turn["outcome"] for turn in turns] == ["rejected", "rejected", "done"]


def test_a_resumed_session_keeps_its_receipts(hermes):
    call = {"id": "c1", "type": "function", "function": {"name": "run_tests", "arguments": "{}"}}
    history = [
        {"role": "user", "content": TASK},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "12 passed in 0.31s"},
        {"role": "assistant", "content": "Done."},
    ]
    [turn] = hermes(TRUE, tasks=["How many passed?"], history=history)
    assert (turn["text"], turn["receipts"]) == (TRUE, ["run_tests"])


def test_a_bad_policy_stops_the_turn_and_says_why(hermes, model):
    turns = hermes(FALSE, tasks=[TASK, "[IMPORTANT: Background process p1 ended]"], config={"verify": {"mdoe": "warn"}})
    assert [(turn["outcome"], "mdoe" in turn["text"]) for turn in turns] == [("error", True)] * 2
    assert model.requests == []


def test_a_cron_job_runs_unattended(hermes):
    [turn] = hermes(*[RUN_TESTS] * 7, result=json.dumps({"error": "no runner"}), platform="cron")
    assert (turn["outcome"], len(turn["receipts"])) == ("halted", 5)


@pytest.mark.parametrize("platform", ["cli", "telegram"])
def test_hermess_own_loop_stop_comes_with_our_report_only_in_a_terminal(hermes, platform):
    source = "from harness import Policy\nfrom harness.adapters.hermes import Plugin\n"
    source += "plugin = Plugin(Policy())\nregister = plugin.register\n"
    config = {"tool_loop_guardrails": {"hard_stop_enabled": True, "hard_stop_after": {"same_tool_failure": 2}}}
    failure = json.dumps({"error": "no runner"})
    [turn] = hermes(*[RUN_TESTS] * 2, result=failure, source=source, config=config, platform=platform)
    assert turn["outcome"] == "halted"
    assert "no runner" in turn["text"] if platform == "cli" else turn["text"] == WITHHELD


def test_the_responses_api_is_guarded_too(hermes):
    with ScriptedProvider("responses") as provider:
        [turn] = hermes(RUN_TESTS, FALSE, provider=provider)
    assert (turn["outcome"], turn["receipts"]) == ("rejected", ["run_tests"])
    assert [request["instructions"].count("<receipt-harness>") for request in provider.requests] == [1, 1]


def test_a_subagents_receipts_reach_its_parent(hermes):
    # Without a channel for later messages, Hermes waits for the sub-agent, so the script's order is fixed.
    source = "from harness.adapters.hermes import plugin, register\n"
    source += "from gateway.session_context import declare_stateless_channel\ndeclare_stateless_channel()\n"
    delegate = use("delegate_task", goal=TASK)
    turns = hermes(
        delegate, RUN_TESTS, TRUE, FALSE, TRUE, tasks=[TASK, "Sure?"], toolsets=["delegation"], source=source
    )
    assert [turn["outcome"] for turn in turns] == ["rejected", "done"]
    assert turns[0]["receipts"] == ["run_tests", "delegate_task"]


@pytest.mark.parametrize("system", ["Be brief.", [{"type": "text", "text": "Be brief.", "cache_control": {}}]])
def test_the_contract_joins_a_system_prompt_beside_the_messages(system):
    extend = Harness().system_prompt
    request = with_system_prompt(with_system_prompt({"system": system, "messages": []}, extend), extend)
    whole = extend("Be brief.")
    assert request["system"] == (whole if isinstance(system, str) else [{**system[0], "text": whole}])


@pytest.fixture
def hooks(monkeypatch):
    found = SimpleNamespace(is_aside=False)
    provenance = SimpleNamespace(is_background_review=lambda: found.is_aside)
    monkeypatch.setitem(sys.modules, "tools.skill_provenance", provenance)
    add = vars(found).__setitem__
    Plugin(Policy()).register(SimpleNamespace(register_hook=add, register_middleware=add))
    return found


def record_tests(hooks, session_id, **fields):
    hooks.post_tool_call(session_id=session_id, tool_name="run_tests", result="12 passed in 0.31s", **fields)


def test_sessions_do_not_share_receipts_but_a_compressed_one_keeps_its_own(hooks):
    for name in "ab":
        hooks.pre_llm_call(session_id=name, turn_id=f"turn {name}", user_message=TASK)
    record_tests(hooks, "a")
    hooks.llm_request(session_id="a, compressed", turn_id="turn a", request={})
    assert hooks.transform_llm_output(session_id="a, compressed", response_text=TRUE) is None
    assert hooks.transform_llm_output(session_id="b", response_text=TRUE) == WITHHELD


def test_only_so_many_sessions_are_kept(hooks):
    for number in range(MAX_SESSIONS + 1):
        record_tests(hooks, str(number))
    assert hooks.transform_llm_output(session_id="1", response_text=TRUE) is None
    assert hooks.transform_llm_output(session_id="0", response_text=TRUE) == WITHHELD


def test_the_background_review_leaves_its_session_alone(hooks):
    hooks.pre_llm_call(session_id="a", user_message=TASK)
    hooks.is_aside = True
    record_tests(hooks, "a")
    hooks.is_aside = False
    assert hooks.transform_llm_output(session_id="a", response_text=TRUE) == WITHHELD


@pytest.mark.parametrize(("answer", "passes"), [(TRUE, True), (FALSE, False)])
def test_a_background_subagent_is_judged_by_its_receipts(hooks, answer, passes):
    hooks.pre_llm_call(session_id="parent", user_message=TASK)
    record_tests(hooks, "child")
    hooks.subagent_stop(parent_session_id="parent", child_session_id="child")
    hooks.pre_llm_call(session_id="parent", user_message=f"[ASYNC DELEGATION COMPLETE — d1]\n{FALSE}")
    assert (hooks.transform_llm_output(session_id="parent", response_text=answer) is None) == passes


def test_hermess_note_on_failed_edits_is_kept_and_not_judged(hooks):
    footer = "\n\n⚠️ File-mutation verifier: 37 file(s) were NOT modified this turn."
    for name in "ab":
        record_tests(hooks, name)
    assert hooks.transform_llm_output(session_id="a", response_text=TRUE + footer) is None
    assert hooks.transform_llm_output(session_id="b", response_text=FALSE + footer).endswith(footer)


def test_a_fault_in_a_hook_lets_no_answer_through(hooks, caplog):
    record_tests(hooks, "a")
    hooks.post_api_request(session_id="a")
    assert hooks.transform_llm_output(session_id="a", response_text=TRUE) == WITHHELD
    assert "assistant_message" in caplog.text


def test_a_command_line_that_streams_is_refused(hooks, monkeypatch):
    monkeypatch.setitem(sys.modules, "cli", SimpleNamespace(CLI_CONFIG={"display": {"streaming": True}}))
    hooks.pre_llm_call(session_id="a", user_message="Hello", platform="cli")
    assert "display.streaming false" in hooks.transform_llm_output(session_id="a", response_text="Hello")
