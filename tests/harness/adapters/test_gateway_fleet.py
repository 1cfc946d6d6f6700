"""Two real proxies on one PostgreSQL, with a model that answers each conversation by its own history."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest
from provider import ScriptedProvider, use
from proxy import LEDGER_KEY, Proxy, Switchboard

from harness import Ledger

CONVERSATIONS = 50
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("get_stock", "get_price")]
SORRY = "Sorry, I could not verify that answer, so I am not giving it."


def stock_of(number):
    return 1000 + 37 * number


def answer_of(number):
    """Every third conversation claims its neighbour's stock."""
    return f"The stock is {stock_of(number + (number % 3 == 0))}."


class Model(ScriptedProvider):
    def __init__(self):
        super().__init__("openai")
        self._alone = threading.Lock()

    def respond(self, path, request):
        said = json.dumps(request["messages"])
        number, results = int(re.search(r"shop (\d+)", said)[1]), said.count('"role": "tool"')
        calls = [] if "Once more" in said else [use("get_stock"), use("get_price")][results:]
        with self._alone:
            self.script(calls[0] if calls else answer_of(number))
            return super().respond(path, request)


class Fleet:
    def __init__(self, replicas):
        self.replicas, self._replies = replicas, count(1)
        self.http = httpx.Client(timeout=200, trust_env=False)
        self.killed_at = None

    def ask(self, turn, key, messages, **headers):
        """As a load balancer does: to each replica in turn, and to the other if that one is gone."""
        for replica in (self.replicas[turn % 2], self.replicas[1]):
            try:
                request = {"model": "gpt-4o", "messages": messages, "tools": TOOLS}
                response = self.http.post(
                    f"{replica.url}/v1/chat/completions", json=request, headers={"x-api-key": key, **headers}
                )
            except httpx.TransportError:
                continue
            if next(self._replies) == self.killed_at:
                self.replicas[0].process.kill()
            return response
        raise AssertionError("no replica answered")

    def converse(self, number):
        """The ids of its calls, and its two endings. Before the second turn, the client drops all results."""
        # Every key uses the same session id.
        key, session, turns = f"sk-caller{number}", {"x-session-id": "one-for-all"}, count(number)
        messages, calls = [{"role": "user", "content": f"What is the stock of shop {number}?"}], []
        while True:
            reply = self.ask(next(turns), key, messages, **session).json()
            messages.append(message := reply["choices"][0]["message"])
            if not message.get("tool_calls"):
                break
            [call] = message["tool_calls"]
            result = {"stock": stock_of(number)} if call["function"]["name"] == "get_stock" else {"currency": "EUR"}
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
            calls.append(call["id"])
        compacted = [{"role": "user", "content": f"Once more: what is the stock of shop {number}?"}]
        return calls, [reply, self.ask(next(turns), key, compacted, **session).json()]


@pytest.fixture(scope="module")
def fleet(postgres):
    url = postgres.new_url()
    with Switchboard() as board, Model() as model:
        board.plug(model)
        first, second = Proxy(board, ledger=url), Proxy(board, ledger=url)
        with first, second:
            yield Fleet([first, second])


@pytest.fixture
def ledger(fleet, monkeypatch):
    monkeypatch.setenv("HARNESS_LEDGER_KEY", LEDGER_KEY)
    return Ledger(fleet.replicas[0].ledger, create=False)


def test_a_secret_that_the_ledger_masks_is_still_evidence_on_the_other_replica(fleet, ledger):
    messages = [{"role": "user", "content": f"Look at shop 1, with password: {stock_of(1)}"}]
    for turn in range(3):
        reply = fleet.ask(turn, "sk-keeper", messages).json()
        messages.append(message := reply["choices"][0]["message"])
        for call in message.get("tool_calls") or ():
            result = json.dumps({"stock": stock_of(1), "password": "Zq8vLm2Xr7Tp"})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    assert message["content"] == answer_of(1)
    entries = ledger.entries(ledger.run(reply["receipt_harness"]["run_id"]))
    assert [entry["event"] for entry in entries if "event" in entry] == [0, 1, 2, 3]
    assert "Zq8vLm2Xr7Tp" not in json.dumps(entries)


def test_during_an_outage_an_unattended_reply_is_refused_and_no_record_is_lost(fleet, ledger, postgres):
    messages = [{"role": "user", "content": "What is the stock of shop 1?"}]
    postgres.stop()
    try:
        assert [fleet.ask(0, key, messages).status_code for key in ("sk-patient", "sk-nightly")] == [200, 503]
    finally:
        postgres.start()
    assert fleet.ask(0, "sk-nightly", messages).status_code == 200
    assert len(ledger.runs(user="patient")) == 1


def test_fifty_conversations_survive_the_death_of_a_replica(fleet, ledger, cli):
    fleet.killed_at = next(fleet._replies) + 2 * CONVERSATIONS
    with ThreadPoolExecutor(CONVERSATIONS) as pool:
        conversations = list(pool.map(fleet.converse, range(CONVERSATIONS)))
    assert fleet.replicas[0].process.wait(1) < 0
    for number, (calls, replies) in enumerate(conversations):
        expected = (SORRY, "rejected") if number % 3 == 0 else (answer_of(number), "done")
        for reply in replies:
            assert (reply["choices"][0]["message"]["content"], reply["receipt_harness"]["outcome"]) == expected
            assert ledger.run(reply["receipt_harness"]["run_id"]).status == expected[1]
        entries = [entry for run in ledger.runs(user=f"caller{number}") for entry in ledger.entries(run)]
        assert {entry["id"] for entry in entries if entry["type"] == "call"} >= set(calls)
        stocks = {entry["text"] for entry in entries if entry["type"] == "result" and entry["name"] == "get_stock"}
        assert stocks == {json.dumps({"stock": stock_of(number)})}
    assert cli("audit", "--ledger", fleet.replicas[0].ledger).exit_code == 0
