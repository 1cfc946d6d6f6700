"""Times requests through a LiteLLM proxy with the guardrail, against the same proxy without it.

Run it with `python tests/benchmarks/gateway.py` after `make test`. The model answers at once, so a request's time is
the proxy's. Each figure is what the guardrail adds to the median, on the clock and in the proxy's CPU time.
"""

import json
import statistics
import sys
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
from postgres import Postgres
from provider import ScriptedProvider, use
from proxy import Proxy, Switchboard

REPEATS = 30
TOOLS = [{"type": "function", "function": {"name": "get_order"}}]
_numbers = count(20_000)


def result_of(number):
    lines = [{"sku": f"SKU-{number}-{line}", "name": "Steel bolt, zinc plated", "quantity": line} for line in range(12)]
    return json.dumps({"order": number, "status": "shipped", "total": number % 997 + 0.25, "lines": lines})


class Caller:
    def __init__(self, proxy, model):
        self._proxy, self._model = proxy, model
        self._http, self._process = httpx.Client(timeout=300, trust_env=False), psutil.Process(proxy.process.pid)

    def ask(self, messages, reply):
        """Milliseconds on the clock and on the CPU. The reply joins the messages."""
        self._model.script(reply)
        self._model.requests.clear()
        body = json.dumps({"model": "gpt-4o", "messages": messages, "tools": TOOLS})
        headers = {"x-api-key": "sk-bench", "content-type": "application/json"}
        cpu, start = self._cpu(), time.perf_counter()
        response = self._http.post(f"{self._proxy.url}/v1/chat/completions", content=body, headers=headers)
        wall = time.perf_counter() - start
        # The proxy logs a request after it has answered.
        time.sleep(0.05)
        messages.append(message := response.json()["choices"][0]["message"])
        assert message.get("tool_calls") or message["content"] == reply, message
        return 1e3 * wall, 1e3 * (self._cpu() - cpu)

    def step(self, messages):
        cost = self.ask(messages, use("get_order", order=(number := next(_numbers))))
        messages.append(
            {"role": "tool", "tool_call_id": messages[-1]["tool_calls"][0]["id"], "content": result_of(number)}
        )
        return cost

    def answer(self, messages):
        order = json.loads(messages[-1]["content"])
        cost = self.ask(messages, f"Order {order['order']} has shipped, and its total is ${order['total']}.")
        messages.append({"role": "user", "content": "And the next one?"})
        return cost

    def megabytes(self):
        return self._process.memory_info().rss / 1e6

    def _cpu(self):
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def history(calls):
    messages = [{"role": "system", "content": "You look after the shop."}, {"role": "user", "content": "Check them."}]
    for number in (next(_numbers) for _ in range(calls)):
        function = {"name": "get_order", "arguments": json.dumps({"order": number})}
        messages.append(
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "type": "function", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": result_of(number)})
    return messages


def measure(callers, calls):
    """The callers take turns, so that all meet the same load."""
    costs = {name: {"unseen history": [], "first answer": [], "call": [], "answer": []} for name in callers}
    for repeat in range(REPEATS):
        if calls < 100 or repeat % 10 == 0:
            histories = {name: history(calls) for name in callers}
            for name, caller in callers.items():
                costs[name]["unseen history"].append(caller.step(histories[name]))
                # The gate reads the results for this one, and keeps what it has read.
                costs[name]["first answer"].append(caller.answer(histories[name]))
        for name, caller in callers.items():
            costs[name]["call"].append(caller.step(histories[name]))
            costs[name]["answer"].append(caller.answer(histories[name]))
            caller.step(histories[name])
    for kind in costs["bare"]:
        medians = {name: list(map(statistics.median, zip(*own[kind], strict=True))) for name, own in costs.items()}
        wall, cpu = medians.pop("bare")
        added = (f"{name} {own[0] - wall:+.1f}/{own[1] - cpu:+.1f}" for name, own in medians.items())
        print(f"{calls:4} calls, {kind:15} bare {wall:.1f}/{cpu:.1f}", *added, sep="   ", flush=True)


def memory(caller):
    sizes = []
    for _ in range(4):
        for _ in range(25):
            caller.answer(history(250))
        sizes.append(f"{caller.megabytes():.0f}")
    print("MB after each 25 more conversations of 250 calls:", *sizes)


if __name__ == "__main__":
    with ExitStack() as stack:
        board, model = stack.enter_context(Switchboard()), stack.enter_context(ScriptedProvider("openai"))
        board.plug(model)
        url = stack.enter_context(Postgres()).new_url()
        settings = {"bare": {"guarded": False}, "no ledger": {"ledger": None}, "PostgreSQL": {"ledger": url}}
        callers = {name: Caller(stack.enter_context(Proxy(board, **own)), model) for name, own in settings.items()}
        print(f"Results of {len(result_of(20_000))} bytes. Milliseconds as clock/CPU.")
        measure(callers, 3)
        measure(callers, 500)
        memory(callers["no ledger"])
