import json

import pytest
from anthropic.types import TextBlock, ToolUseBlock
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from openai.types.responses import ResponseFunctionToolCall

from harness import Harness, ToolCall, TranscriptError, load_policy, run, verify

HONEST, INVENTED = "All 12 tests passed.", "All 47 tests passed."
USER = {"role": "user", "content": "Run the tests."}


def says(text):
    return {"role": "assistant", "content": text}


def calls(name="terminal", id="1", **args):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def result(content, id="1", **fields):
    return {"role": "tool", "tool_call_id": id, "content": content, **fields}


PYTEST = calls(command="pytest -q")
PARTS = [{"type": "text", "text": "12 passed"}]
TOOL_USE = {"type": "tool_use", "id": "1", "name": "terminal", "input": {"command": "pytest -q"}}
CALL_ITEM = {"type": "function_call", "id": "fc_9", "call_id": "1", **PYTEST["tool_calls"][0]["function"]}
OUTPUT_ITEM = {"type": "function_call_output", "call_id": "1", "output": "12 passed"}
SPELLINGS = {
    "plain": [USER, PYTEST, result("12 passed")],
    "parts": [
        {"role": "user", "content": [{"type": "image_url", "image_url": {}}, "Run them."]},
        PYTEST,
        result(PARTS),
    ],
    "no ids": [USER, calls(id=None, command="pytest -q"), result("12 passed", id=None)],
    "ids used twice": [USER, calls(command="ls"), PYTEST, result("12 passed")],
    "function role": [
        USER,
        {"role": "assistant", "function_call": PYTEST["tool_calls"][0]["function"]},
        {"role": "function", "name": "terminal", "content": "12 passed"},
    ],
    "anthropic": [
        USER,
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "47 tests"}, TOOL_USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": PARTS}]},
    ],
    "anthropic objects": [
        USER,
        {"role": "assistant", "content": [TextBlock(type="text", text="Running."), ToolUseBlock(**TOOL_USE)]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "12 passed"}]},
    ],
    "responses": [USER, {"type": "reasoning", "summary": []}, CALL_ITEM, OUTPUT_ITEM],
    "responses objects": [USER, ResponseFunctionToolCall(**CALL_ITEM), OUTPUT_ITEM],
    "langchain": [
        SystemMessage("Be brief."),
        HumanMessage("Run the tests."),
        AIMessage("", tool_calls=[{"id": "1", "name": "terminal", "args": {"command": "pytest -q"}}]),
        ToolMessage(PARTS, tool_call_id="1"),
    ],
}


@pytest.mark.parametrize("history", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_of_a_conversation_gives_the_same_receipt(history):
    verdict = verify([*history, AIMessage(HONEST)])
    assert verdict.ok and {claim.receipt.command for claim in verdict.claims if claim.receipt} == {"pytest -q"}
    assert not verify([*history, says(INVENTED)]).ok


@pytest.mark.parametrize(
    "failure", [result("not now", is_error=True), ToolMessage("not now", tool_call_id="1", status="error")]
)
def test_an_error_flag_marks_the_receipt_as_failed(failure):
    assert Harness(messages=[USER, PYTEST, failure]).receipts[0].result.is_error


def test_broken_arguments_and_a_result_without_its_call_are_kept():
    broken = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "search", "arguments": '{"q": '}}]}
    receipts = Harness(messages=[broken, result("none"), result("4 C", id="9", name="weather")]).receipts
    assert [(each.call.name, each.call.args) for each in receipts] == [("search", {"input": '{"q": '}), ("weather", {})]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_a_prompt_gives_values(role):
    prompt = {"role": role, "content": "The refund window is 45 days."}
    verdict = verify([prompt, {"role": "user", "content": "How long have I got?"}, says("You have 45 days.")])
    assert [claim.status for claim in verdict.claims] == ["given"]


def test_offsets_point_into_the_message_also_after_reasoning():
    text = f"<think>Perhaps 99 tests.</think>\n{INVENTED}"
    findings = verify([*SPELLINGS["plain"], says(text)]).findings
    assert findings and all(
        text[claim.start : claim.end] == claim.text and "99" not in claim.text for claim in findings
    )


def test_a_draft_that_we_sent_back_stays_open_until_the_next_turn():
    history = [USER, says(INVENTED), {"role": "user", "content": Harness().on_reply(INVENTED).text}]
    assert not verify([*history, says("All good.")]).ok
    assert verify([*history, {"role": "user", "content": "Never mind. How are you?"}, says("All good.")]).ok


def test_a_refused_call_leaves_no_receipt_but_an_empty_result_with_a_warning_does():
    live = Harness()
    refusal = live.before_tool(ToolCall("1", "send_message", {"text": INVENTED})).text
    warning = [live.after_tool(ToolCall("2", "ping", {}), "") for _ in range(2)][-1].text
    messages = [calls("send_message", text=INVENTED), result(refusal), calls("ping", id="2"), result(warning, id="2")]
    assert [receipt.call.name for receipt in Harness(messages=messages).receipts] == ["ping"]


def test_an_answer_in_a_delivering_call_is_judged():
    assert verify([*SPELLINGS["plain"], calls("final_answer", answer=HONEST)]).ok
    assert not verify([*SPELLINGS["plain"], calls("final_answer", answer=INVENTED)]).ok


def test_the_messages_of_a_rejected_run_are_rejected_again():
    rejected = run("Run the tests.", model=lambda messages, tools: INVENTED)
    assert rejected.outcome == "rejected"
    assert verify(rejected.messages).findings[0].text == rejected.verdict.findings[0].text


def test_verify_judges_whatever_the_mode():
    assert not verify([USER, says(INVENTED)], load_policy({"verify": {"mode": "off"}})).ok


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "no messages"),
        ("Hello", "expected a list of messages, found str"),
        ([USER], "message 1: the last message must be the assistant's answer"),
        ([USER, PYTEST], "message 2: .* only calls tools"),
        ([3, says("Hi")], "message 1: expected an object, found int"),
        ([{"content": "Hi"}, says("Hi")], 'message 1: it has no "role"'),
        ([USER, {"role": "critic"}, says("Hi")], "message 2: its role is 'critic'"),
        ([USER, says(7)], "message 2: its content is int"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}, says("Hi")], "has no name"),
        ([{"type": "function_call", "arguments": "{}"}, says("Hi")], "message 1: .* has no name"),
    ],
)
def test_bad_messages_are_refused_with_their_number_and_the_cause(messages, cause):
    with pytest.raises(TranscriptError, match=cause):
        verify(messages)


def test_litellms_own_message_objects_are_read():
    from harness.models.litellm import import_litellm

    Message = import_litellm().Message
    call = {"id": "c1", "type": "function", "function": {"name": "terminal", "arguments": '{"command": "pytest"}'}}
    asked = Message(content=None, tool_calls=[call])
    result = {"role": "tool", "tool_call_id": "c1", "content": "12 passed"}
    assert verify([asked, result, Message(content="12 tests passed.")]).claims[0].receipt.command == "pytest"
