"""Turns for a host that shows us tool calls and never a user's message.

A turn ends when `verify_answer` gives an outcome, or after a pause. Calls that a halt turns away do not break the
pause, so no halt outlasts it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from harness.adapters.mcp.content import blocks, result_text
from harness.core.conversation import Harness
from harness.core.driver import Guard
from harness.decisions import Action, Decision
from harness.guards.receipts.receipt import ToolCall
from harness.guards.text.tags import tagged

PAUSE_SECONDS = 60
META_KEY = "receipt-harness/decision"

Result = dict[str, Any]


class Turns:
    """Takes and gives the results of MCP's `tools/call`."""

    def __init__(self, harness: Harness, clock: Callable[[], float]) -> None:
        self._harness, self._guard, self._clock = harness, Guard(harness), clock
        self._numbers = itertools.count(1)
        self._last_active = clock()
        self._started = self._answered = False

    def admit(self, name: str, arguments: Mapping[str, Any], *, busy: bool) -> ToolCall | Result:
        """The call if it may run, or else the result to give in its place. `busy`: other calls are under way."""
        self._go_on(busy)
        call = ToolCall(f"mcp-{next(self._numbers)}", name, arguments)
        decision = self._guard.admit(call)
        if decision.action is Action.ALLOW:
            return call
        return _own_result(decision, decision.text if decision.action is Action.REFUSE else _stop(decision, ran=False))

    def record(self, call: ToolCall, result: Result) -> Result:
        """The server's result, with our note behind it if there is one."""
        warning = self._guard.take_result(call, result_text(result), bool(result.get("isError")))
        self._last_active = self._clock()
        if not (note := _stop(halt, ran=True) if (halt := self._guard.halt) else warning):
            return result
        return {**result, "content": [*blocks(result.get("content")), {"type": "text", "text": note}]}

    def add_evidence(self, text: str, source: str, *, busy: bool) -> None:
        self._go_on(busy)
        self._harness.add_evidence(text, source)

    def verify(self, answer: object) -> Result:
        if not isinstance(answer, str):
            return _text_result(tagged('Give your whole answer as text, in the argument "answer".'), failed=True)
        # A long answer takes a while to write, so a pause does not part it from the work of an open turn.
        if not self._started or (self._harness.outcome and self._paused()):
            self._start()
        decision = self._harness.on_reply(answer)
        self._answered = decision.outcome is not None
        if decision.action is not Action.HALT:
            self._last_active = self._clock()
        if decision.outcome is None:
            return _own_result(decision, decision.text)
        place = "in place of your answer" if decision.action is Action.HALT else "as your answer"
        return _own_result(decision, tagged(f"Give the user this, unchanged, {place}:\n\n{decision.text}"))

    def _go_on(self, busy: bool) -> None:
        if not self._started or self._answered or (self._paused() and (self._harness.outcome or not busy)):
            self._start()
        if self._harness.outcome is None:
            self._last_active = self._clock()

    def _paused(self) -> bool:
        return self._clock() - self._last_active >= PAUSE_SECONDS

    def _start(self) -> None:
        self._guard.take_user([])
        self._started, self._answered = True, False
        self._last_active = self._clock()


def _stop(halt: Decision, *, ran: bool) -> str:
    opening = "" if ran else "This call was not run. "
    return tagged(f"{opening}Make no more calls for this request, and give the user this:\n\n{halt.text}")


def _own_result(decision: Decision, text: str) -> Result:
    claims = [
        {"text": claim.text, "kind": claim.kind, "status": claim.status, "reason": claim.reason}
        | {"receipt": claim.receipt and claim.receipt.summary}
        for claim in (decision.verdict.claims if decision.verdict else ())
    ]
    fields = {"action": decision.action, "outcome": decision.outcome, "text": decision.text, "claims": claims}
    fields["report"] = decision.report
    return _text_result(text, failed=decision.action is not Action.FINISH) | {"_meta": {META_KEY: fields}}


def _text_result(text: str, *, failed: bool) -> Result:
    return {"content": [{"type": "text", "text": text}], "isError": failed, "resultType": "complete"}
