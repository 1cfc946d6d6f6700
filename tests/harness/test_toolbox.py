import asyncio
import json
import socket
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pytest
from langchain_core.tools import StructuredTool, ToolException, tool

from harness import Outcome, arun, load_policy, run
from harness.models.reply import call_entry
from harness.scripted import ScriptedModel, call


def result_of(reply, *tools):
    model = ScriptedModel([reply, "Anything else?"])
    run("Go.", model=model, tools=tools)
    return model.requests[1][-1]["content"]


def weather(city: str, unit: Literal["C", "F"] = "C") -> dict:
    """The weather in a city."""
    if city == "Atlantis":
        raise LookupError("no such city")
    return {"city": city, "temperature": 21, "unit": unit}


def test_the_model_sees_name_docstring_and_types():
    seen = []
    run("Go.", model=lambda messages, tools: seen.extend(tools) or "Hello.", tools=[weather])
    function = seen[0]["function"]
    assert (function["name"], function["description"]) == ("weather", "The weather in a city.")
    assert function["parameters"]["required"] == ["city"]
    assert function["parameters"]["properties"]["unit"]["enum"] == ["C", "F"]


def test_arguments_arrive_as_their_types_and_results_leave_as_json():
    @dataclass
    class Invoice:
        due: date
        total: Decimal

    def invoice(file: Path, due: date) -> Invoice:
        return Invoice(due.replace(day=1), Decimal(file.stem))

    text = result_of(call("invoice", file="in/12.50.pdf", due="2031-05-09"), invoice)
    assert json.loads(text) == {"due": "2031-05-01", "total": "12.50"}


@pytest.mark.parametrize(
    ("value", "text"), [(b"caf\xff", "caf\ufffd"), ("caf\udcff", "caf?"), ({"a": "é"}, '{"a": "é"}'), (7, "7")]
)
def test_awkward_results_become_text(value, text):
    def give():
        return value

    assert result_of(call("give"), give) == text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("weather", {"city": "Atlantis"}, "LookupError: no such city"),
        ("wether", {"city": "Oslo"}, "no tool named 'wether'. Tools: weather"),
        ("weather", {}, "'city' is a required property"),
        ("weather", {"city": 5}, "$.city: 5 is not of type 'string'"),
        ("weather", {"city": "Oslo", "unit": "K"}, "'K' is not one of"),
        ("weather", {"city": "Oslo", "day": 1}, "'day' was unexpected"),
        ("weather", '{"city": "Os', "not valid JSON"),
        ("weather", '["Oslo"]', "must be a JSON object"),
    ],
)
def test_what_goes_wrong_is_a_failed_result_that_the_loop_guard_counts(name, arguments, cause):
    model = ScriptedModel([{"tool_calls": [call_entry(None, name, arguments)]}] * 9)
    result = run("Go.", model=model, tools=[weather], policy=load_policy(profile="unattended"))
    *_, asked, answered = model.requests[1]
    assert cause in answered["content"]
    assert isinstance(json.loads(asked["tool_calls"][0]["function"]["arguments"]), dict)
    assert result.outcome is Outcome.HALTED


def test_a_parameter_that_json_cannot_carry_is_refused_up_front():
    def send(connection: socket.socket) -> None: ...

    with pytest.raises(TypeError, match="tool send"):
        run("Go.", model=ScriptedModel([]), tools=[send])


def test_langchain_tools_are_checked_and_called():
    assert json.loads(result_of(call("weather", city="Oslo"), tool(weather)))["temperature"] == 21
    assert "'city' is a required property" in result_of(call("weather"), tool(weather))


def test_an_async_langchain_tool_works_in_both_loops():
    @tool
    async def ping() -> str:
        """Ping."""
        return "pong"

    result = asyncio.run(arun("Go.", model=ScriptedModel([call("ping"), "Hello."]), tools=[ping]))
    assert result.messages[-2]["content"] == result_of(call("ping"), ping) == "pong"


def test_an_error_that_a_langchain_tool_handled_is_still_a_failure():
    def deploy() -> str:
        """Deploy."""
        raise ToolException("the window is shut")

    handled = StructuredTool.from_function(deploy, handle_tool_error=True)
    policy = load_policy({"verify": {"require": [{"tool": "deploy"}]}})
    result = run("Deploy.", model=ScriptedModel([call("deploy"), "Anything else?"]), tools=[handled], policy=policy)
    assert result.outcome is Outcome.BLOCKED


def test_an_image_from_a_langchain_tool_is_named_not_dumped():
    @tool
    def screenshot() -> list:
        """Take a screenshot."""
        return [{"type": "text", "text": "the page"}, {"type": "image", "base64": "AAAA", "mime_type": "image/png"}]

    assert result_of(call("screenshot"), screenshot) == "the page\n[image not shown]"
