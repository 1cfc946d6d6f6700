"""The hosts whose guard has a process of its own, with OpenTelemetry set up there as the docs say."""

import asyncio
import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest
from clients import ClaudeCode, ClientModel
from collector import Collector
from hermes_host import FOLDER_PLUGIN, converse, worker
from mcp import Client, StdioServerParameters
from provider import ScriptedProvider, use
from proxy import Proxy, Switchboard

TASK, TRUE, FALSE = "Run the tests.", "12 tests passed.", "47 tests passed."
SCHEMA = {"name": "run_tests", "description": "Run the tests.", "parameters": {"type": "object", "properties": {}}}
INSTRUMENT = str(Path(sys.executable).with_name("opentelemetry-instrument"))
FILESYSTEM = str(Path(__file__).parents[2] / "node/node_modules/.bin/mcp-server-filesystem")
# The tests' environment holds an instrumentation for LangChain, which takes seconds to import.
LEAN = {"OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "*"}
IN_HERMES = """
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

tracing = TracerProvider()
tracing.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter("{OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces")))
trace.set_tracer_provider(tracing)
"""


@pytest.fixture
def collector():
    with Collector() as server:
        yield server


def values(items, name):
    return [pair.value.string_value for item in items for pair in item.attributes if pair.key == name]


def eventually(read):
    deadline = time.monotonic() + 60
    while not (found := read()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return found


def assert_one_trace(collector, tool, verdicts, outcome):
    assert eventually(lambda: values(collector.spans, "harness.outcome")) == [outcome]
    assert eventually(lambda: values(collector.spans, "gen_ai.tool.name")) == [tool]
    spans = sorted(collector.spans, key=lambda span: span.start_time_unix_nano)
    assert values([event for span in spans for event in span.events], "gen_ai.evaluation.score.label") == verdicts
    assert len({span.trace_id for span in spans}) == 1
    assert all(span.parent_span_id for span in spans[1:])
    assert "passed" not in str(spans)


def assert_counted(collector, outcome):
    [turns, *_] = eventually(lambda: [metric for metric in collector.metrics if metric.name == "harness.turns"])
    assert values(turns.sum.data_points, "harness.outcome") == [outcome]


def test_the_hooks_processes_add_to_one_trace(collector, tmp_path, cli):
    settings = json.loads(cli("hook", "--settings").stdout)
    prefix = shlex.join(["env", *map("=".join, (collector.variables | LEAN).items()), INSTRUMENT])
    for [entry] in settings["hooks"].values():
        entry["hooks"][0]["command"] = f"{prefix} {entry['hooks'][0]['command']}"
    with ClientModel("anthropic") as model:
        client = ClaudeCode(tmp_path, model.api_base)
        client.hooks = settings
        client.write("test.sh", "#!/bin/sh\necho '12 passed in 0.31s'\n")
        model.script(client.shell("./test.sh"), FALSE, TRUE)
        assert client.ask(TASK) == TRUE
    assert_one_trace(collector, "Bash", ["fail", "pass"], "done")
    assert_counted(collector, "done")
    assert set(values(collector.spans, "gen_ai.conversation.id")) == {client.session}


def test_the_mcp_proxy_reports(collector, tmp_path):
    (stock := tmp_path / "stock.txt").write_text("widgets: 4821\n")
    args = [sys.executable, "-m", "harness", "mcp", "--", FILESYSTEM, str(tmp_path)]
    server = StdioServerParameters(command=INSTRUMENT, args=args, env=os.environ | collector.variables | LEAN)

    async def session():
        async with Client(server) as client:
            await client.call_tool("read_text_file", {"path": str(stock)})
            for count in (4128, 4821):
                await client.call_tool("verify_answer", {"answer": f"There are {count} widgets."})

    asyncio.run(session())
    assert_one_trace(collector, "read_text_file", ["fail", "pass"], "done")


def test_hermes_reports(collector, tmp_path):
    with ScriptedProvider("openai") as model:
        model.script(use("run_tests"), FALSE)
        source = IN_HERMES.format(**collector.variables) + FOLDER_PLUGIN
        options = {"schemas": [SCHEMA], "call": lambda *_: "12 passed in 0.31s", "other_port": collector.server_port}
        converse(tmp_path, model, [TASK], source=source, **options)
    # A process keeps its provider for good, and later tests have no collector.
    worker()[0].kill()
    worker.cache_clear()
    assert_one_trace(collector, "run_tests", ["fail"], "rejected")


def test_the_gateway_reports_through_the_proxys_own_exporter(collector):
    with Switchboard() as board, ScriptedProvider("openai") as model, Proxy(board, collector=collector) as proxy:
        board.plug(model)
        model.script(use("run_tests"), FALSE, TRUE)
        headers = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
        loop = proxy.loop("openai", "sk-ann", [SCHEMA], lambda *_: "12 passed in 0.31s", headers=headers)
        assert asyncio.run(loop.ask(TASK)) == TRUE
        assert_one_trace(collector, "run_tests", ["fail", "pass"], "done")
        assert_counted(collector, "done")
        assert set(values(collector.spans, "harness.run_id")) == {loop.ending["run_id"]}
        assert collector.spans[0].trace_id.hex() == "ab" * 16
