"""Spans, evaluation events and counters, for an application that has set up OpenTelemetry.

The names follow the GenAI semantic conventions where those have one.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.record import Record
from harness.journal import Journal, plain
from harness.policies.model import Policy

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.metrics import Counter
    from opentelemetry.propagators.textmap import TextMapPropagator
    from opentelemetry.trace import Span

P = ParamSpec("P")

SCOPE = "receipt-harness"
CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
MAX_TEXT = 20_000
MAX_PARKED = 1000

_ID_NAMES = {"user": "user.id", "session": "gen_ai.conversation.id", "trace": "harness.trace_id"}
_parked: dict[str, Trace] = {}
_open: weakref.WeakSet[Trace] = weakref.WeakSet()


def _quiet(method: Callable[Concatenate[Trace, P], None]) -> Callable[Concatenate[Trace, P], None]:
    """A fault in an exporter is no reason to withhold an answer."""

    @wraps(method)
    def call(self: Trace, /, *args: P.args, **kwargs: P.kwargs) -> None:
        # An application that has set up a provider has imported the API, and no other should pay for the import.
        if "opentelemetry.trace" in sys.modules or "opentelemetry.metrics" in sys.modules:
            with suppress(Exception):
                method(self, *args, **kwargs)

    return call


class Trace:
    """Of one conversation. It has a span while a turn is under way."""

    def __init__(self) -> None:
        self._span: Span | None = None
        self._started: dict[str, int] = {}
        self._labels: dict[str, str] = {}
        self._run = ""
        self._redact: Callable[[str], str] | None = None

    @classmethod
    def resumed(cls, run: str | None) -> Trace:
        """Frameworks restore a snapshot at every step, and their turn should still be one span."""
        return _parked.pop(run or "", None) or cls()

    @_quiet
    def park(self) -> None:
        if self._span and self._span.is_recording():
            _parked[self._run] = self
            if len(_parked) > MAX_PARKED:
                _parked.pop(next(iter(_parked))).close()

    @_quiet
    def open(self, journal: Journal, policy: Policy, record: Record) -> None:
        """Start the turn's span unless it has one, and take up what has become known since."""
        from opentelemetry import trace

        self._labels = {"gen_ai.request.model": policy.model or "unknown", "harness.mode": str(policy.verify.mode)}
        if is_new := self._span is None:
            self._run = journal.run
            self._span = trace.get_tracer(SCOPE).start_span("invoke_agent", _context_of(journal))
        assert self._span
        if not self._span.is_recording():
            return
        ids = {_ID_NAMES[name]: value for name, value in journal.place.ids.items()}
        self._span.set_attributes({**self._labels, **ids})
        is_captured = os.environ.get(CAPTURE_VARIABLE, "").lower() in ("true", "span_only", "span_and_event")
        self._redact = journal.redactor(record).with_pieces if is_captured else None
        if is_new:
            _end_at_exit()
            _open.add(self)
            # A caller may drop a conversation in the middle of a turn.
            self._end_if_dropped = weakref.finalize(self, self._span.end)
            self._span.set_attributes({"gen_ai.operation.name": "invoke_agent", "harness.run_id": self._run})
            self._span.set_attributes(self._message("input", "user", "".join(record.user_texts[-1:])))
            journal.place.traced = trace.format_trace_id(self._span.get_span_context().trace_id)
            if journal.place.first_span.get("run") != self._run:
                journal.place.first_span = carrier = {"run": self._run}
                _propagator().inject(carrier, trace.set_span_in_context(self._span))

    @_quiet
    def call(self, call: ToolCall) -> None:
        self._started[call.id] = time.time_ns()

    @_quiet
    def result(self, receipt: Receipt) -> None:
        from opentelemetry import trace

        call, start = receipt.call, self._started.pop(receipt.call.id, None)
        if not (self._span and self._span.is_recording()):
            return
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "harness.run_id": self._run,
        }
        if receipt.result.failed:
            attributes["error.type"] = "tool_error"
        if self._redact:
            attributes["gen_ai.tool.call.arguments"] = json.dumps(plain(receipt.args, self._redact, foreign=True))
            attributes["gen_ai.tool.call.result"] = self._redact(receipt.raw)[:MAX_TEXT]
        parent = trace.set_span_in_context(self._span)
        tracer = trace.get_tracer(SCOPE)
        span = tracer.start_span(f"execute_tool {call.name}", parent, attributes=attributes, start_time=start)
        if receipt.result.failed:
            span.set_status(trace.StatusCode.ERROR)
        span.end()

    @_quiet
    def verdict(self, draft: str, verdict: Verdict) -> None:
        findings = verdict.findings
        for claim in findings:
            _counter("findings").add(1, {**self._labels, "harness.rule": claim.rule})
        attributes: dict[str, Any] = {
            "gen_ai.evaluation.name": "receipts",
            "gen_ai.evaluation.score.value": float(verdict.ok),
            "gen_ai.evaluation.score.label": "pass" if verdict.ok else "fail",
            "harness.claims": len(verdict.claims),
            "harness.findings": len(findings),
            "harness.rules": sorted({claim.rule for claim in findings}),
        }
        if self._redact:
            reasons = "\n".join(f'"{claim.text}": {claim.reason}' for claim in findings)
            attributes["gen_ai.evaluation.explanation"] = self._redact(reasons)[:MAX_TEXT]
            attributes["harness.draft"] = self._redact(draft)[:MAX_TEXT]
        if self._span:
            self._span.add_event("gen_ai.evaluation.result", attributes)

    @_quiet
    def decision(self, decision: Decision, *, applied: bool = True) -> None:
        from opentelemetry import trace

        if self._span is None or decision.action is Action.ALLOW:
            return
        if not applied or decision.action is not Action.FINISH:
            fields: dict[str, str | bool] = {"harness.action": str(decision.action), "harness.rule": decision.code}
            fields["harness.applied"] = applied
            _counter("interventions").add(1, {**self._labels, **fields})
            self._span.add_event("harness.intervention", fields)
        if applied and decision.outcome:
            ending = {"harness.outcome": str(decision.outcome), "harness.rule": decision.code}
            _counter("turns").add(1, {**self._labels, **ending})
            self._span.set_attributes({**ending, **self._message("output", "assistant", decision.text)})
            if decision.outcome is Outcome.ERROR:
                self._span.set_attribute("error.type", decision.code)
                self._span.set_status(trace.StatusCode.ERROR)
            self.close()

    @_quiet
    def close(self) -> None:
        span, self._span = self._span, None
        self._started.clear()
        _parked.pop(self._run, None)
        if span and self in _open:
            _open.discard(self)
            self._end_if_dropped()

    def _message(self, direction: str, role: str, text: str) -> dict[str, str]:
        if not self._redact:
            return {}
        parts = [{"type": "text", "content": self._redact(text)[:MAX_TEXT]}]
        return {f"gen_ai.{direction}.messages": json.dumps([{"role": role, "parts": parts}])}


def _context_of(journal: Journal) -> Context | None:
    """A turn that began in another process stays in its trace, unless the caller has a span open."""
    from opentelemetry import trace

    first = journal.place.first_span
    if first.get("run") != journal.run or trace.get_current_span().get_span_context().is_valid:
        return None
    return _propagator().extract(first)


def _propagator() -> TextMapPropagator:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()


@cache
def _counter(name: str) -> Counter:
    from opentelemetry import metrics

    return metrics.get_meter(SCOPE).create_counter(f"harness.{name}")


@cache
def _end_at_exit() -> None:
    """Registered after the provider's own handler, so that it runs before the provider shuts down."""

    @atexit.register
    def close_all() -> None:
        for each in list(_open):
            each.close()
