"""`harness verify` on what real instrumentations export through the real SDK."""

import json

import pytest
from google.protobuf.json_format import MessageToJson
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from provider import ScriptedProvider, use
from pydantic_ai import Agent
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from harness.transcripts.formats import read_conversations

TASK, TRUE, FALSE = "How many orders are open?", "There are 312 open orders.", "There are 847 open orders."
EXPORTS = {
    "console": lambda spans: "\n".join(span.to_json() for span in spans),
    "otlp": lambda spans: MessageToJson(encode_spans(spans)),
    "otlp lines": lambda spans: "\n".join(MessageToJson(encode_spans([each]), indent=None) for each in spans[::-1]),
}


def get_orders(shop: str) -> dict:
    """Counts the open orders."""
    return {"open_orders": 312}


def pydantic_ai(server, tracing, include_content=True):
    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=server.api_base, api_key="none"))
    settings = InstrumentationSettings(tracer_provider=tracing, include_content=include_content)
    Agent(model, tools=[get_orders], instructions="Be brief.", capabilities=[Instrumentation(settings)]).run_sync(TASK)


def langchain(server, tracing):
    LangChainInstrumentor().instrument(tracer_provider=tracing)
    try:
        model = ChatOpenAI(model="gpt-4o", base_url=server.api_base, api_key="none")
        create_agent(model, [get_orders], system_prompt="Be brief.").invoke({"messages": [TASK]})
    finally:
        LangChainInstrumentor().uninstrument()


@pytest.fixture
def tracing():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    provider.spans = exporter.get_finished_spans
    return provider


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
@pytest.mark.parametrize("agent", [pydantic_ai, langchain])
def test_each_trace_is_a_conversation(agent, export, tracing, cli, workdir):
    with ScriptedProvider("openai") as server:
        for answer in (TRUE, FALSE):
            server.script(use("get_orders", shop="north"), answer)
            agent(server, tracing)
    (workdir / "spans.json").write_text(export(tracing.spans()))
    report = json.loads(cli("verify", "spans.json", "--json").stdout)
    found = [(each["text"], each["ok"], each["model"]) for each in report["answers"]]
    assert found == [(TRUE, True, "gpt-4o"), (FALSE, False, "gpt-4o")]
    assert report["answers"][0]["claims"][0]["receipt"]["call"] == "get_orders: north"
    roles = [message["role"] for message in read_conversations("spans.json")[0].messages]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]


def test_spans_without_content_are_an_error_that_says_what_to_do(tracing, cli, workdir):
    with ScriptedProvider("openai") as server:
        server.script(use("get_orders", shop="north"), TRUE)
        pydantic_ai(server, tracing, include_content=False)
    (workdir / "spans.json").write_text(EXPORTS["console"](tracing.spans()))
    result = cli("verify", "spans.json")
    assert result.exit_code == 2 and "spans hold no messages" in result.stderr


def said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def chat(task, answer):
    sent = {"gen_ai.input.messages": said("user", task), "gen_ai.output.messages": said("assistant", answer)}
    return {"gen_ai.operation.name": "chat", **sent}


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
@pytest.mark.parametrize("fails", [False, True])
def test_a_tools_span_tells_how_it_went_and_a_sub_agent_stands_alone(fails, export, tracing, cli, workdir):
    span = tracing.get_tracer("shop").start_as_current_span
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "send_email"}
    with span("agent"):
        with (
            span("tool", attributes=tool | ({"error.type": "Timeout"} if fails else {"gen_ai.tool.call.result": "ok"})),
            span("chat", attributes=chat("Write a greeting.", "Hello.")),
        ):
            pass
        with span("chat", attributes=chat("Email Lee.", "I sent the email.")):
            pass
    (workdir / "spans.json").write_text(export(tracing.spans()))
    answers = json.loads(cli("verify", "spans.json", "--json").stdout)["answers"]
    assert {each["text"]: each["ok"] for each in answers} == {"Hello.": True, "I sent the email.": not fails}


@pytest.mark.parametrize(("messages", "cause"), [('[{"role": "user", "pa', "cut off"), ("[1]", "cannot be read")])
def test_broken_messages_are_an_error(messages, cause, tracing, cli, workdir):
    tracing.get_tracer("shop").start_span("chat", attributes={"gen_ai.input.messages": messages}).end()
    (workdir / "spans.json").write_text(EXPORTS["otlp"](tracing.spans()))
    result = cli("verify", "spans.json")
    assert result.exit_code == 2 and cause in result.stderr
