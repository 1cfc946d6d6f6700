"""The proxy's decisions, message by message, on a clock that the test moves."""

import itertools

import pytest

from harness import Harness, load_policy
from harness.adapters.mcp.content import result_text
from harness.adapters.mcp.proxy import Proxy
from harness.adapters.mcp.turns import META_KEY, PAUSE_SECONDS
from harness.transcripts.history import is_loop_warning


def said(*texts, **fields):
    return {"content": [{"type": "text", "text": text} for text in texts], **fields}


DOWN = said("connection refused", isError=True)


class Wire:
    def __init__(self, profile="unattended"):
        self.now, self.ids = 0, itertools.count()
        self.harness = Harness(load_policy(profile=profile))
        self.proxy = Proxy(self.harness, lambda: self.now)

    def ask(self, method, params=None, **response):
        """What the client gets, if the server would give this response."""
        number = next(self.ids)
        own = self.proxy.from_client({"id": number, "method": method, "params": params})
        return own or self.proxy.from_server({"id": number, **response})

    def call(self, result, name="fetch", **params):
        return self.ask("tools/call", {"name": name, **params}, result=result)["result"]

    def verify(self, answer, name="verify_answer"):
        return self.call(None, name, arguments={"answer": answer})["_meta"][META_KEY]

    def runs(self):
        return self.call(DOWN)["content"][0] == DOWN["content"][0]


@pytest.fixture
def wire():
    return Wire()


def test_a_halt_ends_with_the_pause_however_often_the_client_knocks(wire):
    assert [wire.runs() for _ in range(6)] == [True] * 5 + [False]
    wire.now = PAUSE_SECONDS - 1
    assert not wire.runs()
    wire.now = PAUSE_SECONDS
    assert wire.runs()


def test_calls_far_apart_are_no_spiral_but_slow_calls_are(wire):
    for _ in range(8):
        wire.now += PAUSE_SECONDS
        assert wire.call(DOWN) is DOWN
    for _ in range(4):
        assert wire.proxy.from_client({"id": "slow", "method": "tools/call", "params": {"name": "fetch"}}) is None
        wire.now += 10 * PAUSE_SECONDS
        wire.proxy.from_server({"id": "slow", "result": DOWN})
    assert not wire.runs()


def test_a_slow_answer_stays_with_its_turn_and_receipts_outlive_it(wire):
    wire.call(said("bolts: 140"), "count_stock")
    wire.call(DOWN)
    wire.now += 10 * PAUSE_SECONDS
    assert "connection refused" in wire.verify("I could not fetch the report: the request failed.")["text"]
    assert wire.call(DOWN) is DOWN
    assert wire.verify("There were 140 bolts.")["claims"][0]["receipt"] == "count_stock"


def test_a_rejection_does_not_hold_back_the_next_request(wire):
    assert [wire.verify("47 tests passed.")["outcome"] for _ in range(3)] == [None, None, "rejected"]
    wire.call(said("47 passed in 1s"), "run_tests")
    assert wire.verify("47 tests passed.")["outcome"] == "done"


def test_our_tool_is_on_the_last_page_and_gives_way_to_the_servers(wire):
    first = {"tools": [{"name": "verify_answer"}], "nextCursor": ""}
    assert wire.ask("tools/list", result=first)["result"] is first
    last = wire.ask("tools/list", {"cursor": ""}, result={"tools": [{"name": "b"}]})["result"]
    assert [tool["name"] for tool in last["tools"]] == ["b", "harness_verify_answer"]
    assert wire.call(said("theirs"), "verify_answer") == said("theirs")
    assert wire.verify("Hello.", "harness_verify_answer")["outcome"] == "done"


def test_shadow_changes_no_message_and_still_watches():
    wire = Wire("shadow")
    for method, result in [("initialize", {"capabilities": {}}), ("tools/list", {"tools": []})]:
        assert wire.ask(method, result=result)["result"] is result
    assert all(wire.call(DOWN) is DOWN for _ in range(6))
    assert wire.harness.would and len(wire.harness.receipts) == 6


def test_verify_answer_takes_a_citation_and_gives_the_answer_without_it(wire):
    wire.call(said("left 4800\nmiddle 333\nright 17\ntop 51"), "read_sizes")
    assert wire.verify("The span is 5,667.")["action"] == "revise"
    line = '{"claim": "5,667", "quotes": ["4800", "17", "51"], "formula": "4800 + 17 * 51"}'
    decision = wire.verify(f"```receipts\n{line}\n```")
    assert (decision["text"], decision["claims"][0]["status"]) == ("The span is 5,667.", "cited")


def test_a_server_without_tools_gains_ours(wire):
    hello = wire.ask("initialize", result={"capabilities": {"resources": {}}})["result"]
    assert hello["capabilities"] == {"resources": {}, "tools": {}}
    listed = wire.ask("tools/list", error={"code": -32601, "message": "Method not found"})["result"]
    assert [tool["name"] for tool in listed["tools"]] == ["verify_answer"]


def test_protocol_errors_and_cancelled_calls_are_failures(wire):
    error = {"code": -32602, "message": "Unknown tool", "data": 1}
    first, second = (wire.ask("tools/call", {"name": "fetch"}, error=error)["error"] for _ in range(2))
    assert first == error and second | {"message": "Unknown tool"} == error
    assert is_loop_warning(second["message"])
    wire.proxy.from_client({"id": "c", "method": "tools/call", "params": {"name": "fetch"}})
    wire.proxy.from_client({"method": "notifications/cancelled", "params": {"requestId": "c"}})
    assert [receipt.result.is_error for receipt in wire.harness.receipts] == [True] * 3


def test_responses_find_their_calls_in_any_order_among_the_servers_requests(wire):
    for number, name in [(1, "a"), ("1", "b")]:
        wire.proxy.from_client({"id": number, "method": "tools/call", "params": {"name": name}})
    wire.proxy.from_server({"id": 1, "method": "roots/list"})
    wire.proxy.from_client({"id": 1, "result": {"roots": []}})
    wire.proxy.from_server({"id": "1", "result": said("of b")})
    wire.proxy.from_server({"id": 1, "result": said("of a")})
    assert [(receipt.call.name, receipt.raw) for receipt in wire.harness.receipts] == [("b", "of b"), ("a", "of a")]


def test_a_call_in_several_rounds_or_as_a_task_leaves_one_receipt(wire):
    wire.call({"resultType": "input_required", "requestState": "s"}, "book")
    wire.call(said("booked"), "book", requestState="s")
    wire.call({"task": {"taskId": "t", "status": "working"}}, "build", task={})
    for _ in range(2):
        wire.ask("tasks/result", {"taskId": "t"}, result=said("built"))
    assert [(receipt.call.id, receipt.raw) for receipt in wire.harness.receipts] == [
        ("mcp-1", "booked"),
        ("mcp-2", "built"),
    ]


def test_a_polled_or_announced_task_leaves_a_receipt_when_it_ends(wire):
    for name in ("build", "deploy", "pack"):
        wire.call({"resultType": "task", "taskId": name, "status": "working"}, name)
    built = {"status": "completed", "result": said("built")}
    for state in ({"status": "working"}, built, built):
        wire.ask("tasks/get", {"taskId": "build"}, result={"taskId": "build", **state})
    failed = {"taskId": "deploy", "status": "failed", "error": {"code": 1, "message": "no quota"}}
    wire.ask("tasks/get", {"taskId": "deploy"}, result=failed)
    wire.proxy.from_server({"method": "notifications/tasks", "params": {"taskId": "pack", **built}})
    assert [(it.call.name, it.raw, it.result.failed) for it in wire.harness.receipts] == [
        ("build", "built", False),
        ("deploy", "no quota", True),
        ("pack", "built", False),
    ]


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"content": [{"type": "resource", "resource": {"mimeType": "text/csv", "blob": "YSwxMg=="}}]}, "a,12"),
        ({"content": [{"resource": {"mimeType": "image/png", "blob": "YSwxMg=="}}]}, "[binary data not shown]"),
        (said("a\nb", structuredContent={"content": "a\nb"}), "a\nb"),
        (said('{"s": "a\\nb"}', "true", structuredContent={"result": [{"s": "a\nb"}, True]}), '{"s": "a\\nb"}\ntrue'),
        (said("Done.", structuredContent={"rows": 12}), 'Done.\n{"rows": 12}'),
        (said(structuredContent=[]), "[]"),
        ({"content": [{"type": "resource", "resource": {"uri": "a://b", "text": "12"}}]}, "12"),
        ({"content": [{"type": "image", "data": "QUJD"}], "structuredContent": {"data": "QUJD"}}, "[image not shown]"),
    ],
)
def test_a_receipt_holds_each_fact_of_a_result_once(result, text):
    assert result_text(result) == text
