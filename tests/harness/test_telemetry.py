import json
import subprocess
import sys

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from harness import Harness, Ledger, ScriptedModel, ToolCall, load_policy, run, telemetry
from harness.scripted import call

SECRET = "Zq8vLm2Xr7Tp"


@pytest.fixture
def tracing(monkeypatch):
    """The global provider can be set only once in a process, so the lookup is pointed at this one."""
    provider = TracerProvider(shutdown_on_exit=False)
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    monkeypatch.delenv(telemetry.CAPTURE_VARIABLE, raising=False)
    return provider


@pytest.fixture
def spans(tracing):
    tracing.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    return exporter.get_finished_spans


@pytest.fixture
def counts(monkeypatch):
    provider = MeterProvider([reader := InMemoryMetricReader()], shutdown_on_exit=False)
    monkeypatch.setattr(metrics, "get_meter", provider.get_meter)
    telemetry._counter.cache_clear()

    def read(name):
        found = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
        return [(dict(at.attributes), at.value) for each in found if each.name == name for at in each.data.data_points]

    yield read
    telemetry._counter.cache_clear()


def get_balance(account: str) -> dict:
    if account != "savings":
        raise LookupError("no such account")
    return {"balance": 312.5, "source": f"postgres://app:{SECRET}@db/main"}


def converse(**options):
    lookups = [call("get_balance", account=name) for name in ("saving", "savings")]
    model = ScriptedModel([*lookups, "Your balance is $999.00.", "Your balance is $312.50."], name="gpt-5")
    return run("What is left?", model=model, tools=[get_balance], **options)


def test_a_turn_is_one_span_with_its_tools_and_verdicts_under_the_callers(tracing, spans, tmp_path):
    ledger = Ledger(tmp_path / "runs.db")
    with tracing.get_tracer("app").start_as_current_span("request"):
        result = converse(ledger=ledger, user_id="u7", session_id="s9")
    failed, worked, turn, request = spans()
    assert [span.name for span in spans()[:3]] == ["execute_tool get_balance"] * 2 + ["invoke_agent"]
    assert (failed.parent, worked.parent, turn.parent) == (turn.context, turn.context, request.context)
    assert [span.attributes.get("error.type") for span in (failed, worked)] == ["tool_error", None]
    expected = {"harness.run_id": result.run_id, "harness.outcome": "done", "gen_ai.request.model": "gpt-5"}
    assert {**expected, "user.id": "u7", "gen_ai.conversation.id": "s9"}.items() <= dict(turn.attributes).items()
    verdicts = [event.attributes for event in turn.events if event.name == "gen_ai.evaluation.result"]
    assert [each["gen_ai.evaluation.score.label"] for each in verdicts] == ["fail", "pass"]
    assert [each.id for each in ledger.runs(trace=f"{turn.context.trace_id:032x}", user="u7")] == [result.run_id]


def test_spans_hold_no_text_unless_asked_and_then_no_secret(spans, monkeypatch):
    texts = ["What is left?", "savings", '"balance', "$999.00", "$312.50", "no such account"]
    converse()
    assert [text for text in texts if any(text in span.to_json() for span in spans())] == []
    monkeypatch.setenv(telemetry.CAPTURE_VARIABLE, "true")
    converse()
    exported = "".join(span.to_json() for span in spans())
    assert [text for text in texts if text not in exported] == [] and SECRET not in exported


def test_counters_tell_outcome_rule_and_model(counts):
    converse()
    labels = {"gen_ai.request.model": "gpt-5", "harness.mode": "enforce"}
    assert counts("harness.turns") == [({**labels, "harness.outcome": "done", "harness.rule": ""}, 1)]
    [(finding, count)] = counts("harness.findings")
    assert count == 1 and finding["harness.rule"] and labels.items() <= finding.items()
    converse(policy=load_policy(profile="shadow"))
    applied = [(each["harness.action"], each["harness.applied"]) for each, _ in counts("harness.interventions")]
    assert applied == [("revise", True), ("revise", False)]


def test_a_turn_that_is_restored_at_every_step_is_still_one_span(spans):
    h, lookup = Harness(), ToolCall("c", "get_balance")
    h.on_user("What is left?")
    for hook, *args in (("before_tool", lookup), ("after_tool", lookup, "empty"), ("on_reply", "Hello.")):
        h = Harness.restore(json.dumps(h.snapshot()))
        getattr(h, hook)(*args)
    tool, turn = spans()
    assert tool.parent == turn.context and turn.attributes["harness.run_id"] == h.run_id


def test_a_turn_that_is_dropped_or_followed_by_another_is_exported(spans):
    h = Harness()
    h.on_user("One.")
    h.on_user("Two.")
    del h
    assert len({span.attributes["harness.run_id"] for span in spans()}) == 2


def test_a_broken_exporter_changes_no_outcome(tracing):
    class Broken(SpanProcessor):
        def on_end(self, span):
            raise RuntimeError("down")

    tracing.add_span_processor(Broken())
    assert converse().outcome == "done"


def test_a_global_provider_gets_an_open_turn_at_exit_and_no_other_program_imports_the_api():
    program = """
import sys
from harness import Harness
Harness().on_user("Hi.")
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.BatchSpanProcessor(export.ConsoleSpanExporter()))
h = Harness()
h.on_user("Hi.")
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert json.loads(printed)["name"] == "invoke_agent"
