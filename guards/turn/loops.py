"""The loop guard: three counters that tell a spiral from work.

exact_failure           failures of one call, whatever the error
same_tool_failure       failures of one tool, whatever the arguments
idempotent_no_progress  successes of one call with an unchanged result, or twice as many of its variants

No counter needs its calls to be consecutive, so cycles need no detector of their own. What keeps real work
going is the list of things that clear a count; they are all in this file.

Weak spot: a failing command that alternates with ever new but unrelated writes looks like editing and testing.
Only `max_turns` ends that.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.guards.receipts.sameness import call_key, screen_move
from harness.guards.turn.variants import Trail, aim_of, by_element, news_in
from harness.guards.vocabulary import repetition as words
from harness.guards.vocabulary.tool_names import is_runner
from harness.policies.model import LoopRules

MAX_WAITS = 30
MAX_BLIND_CLICKS = 10
"""A stepper is clicked several times before the model looks again. Keys and scrolling get as many as waits."""
_SHORT = 300

Rule = Literal["exact_failure", "same_tool_failure", "idempotent_no_progress"]

_WARNING_CODES: dict[Rule, str] = {
    "exact_failure": "repeated_exact_failure_warning",
    "same_tool_failure": "same_tool_failure_warning",
    "idempotent_no_progress": "idempotent_no_progress_warning",
}
_STOP_CODES: dict[Rule, str] = {
    "exact_failure": "repeated_exact_failure_block",
    "same_tool_failure": "same_tool_failure_halt",
    "idempotent_no_progress": "idempotent_no_progress_block",
}


@dataclass(frozen=True)
class Alarm:
    rule: Rule
    tool: str
    count: int
    stops: bool = False

    @property
    def code(self) -> str:
        return (_STOP_CODES if self.stops else _WARNING_CODES)[self.rule]


class LoopGuard:
    """The counters of one turn."""

    def __init__(self, rules: LoopRules) -> None:
        self._rules = rules
        self._call_failures: Counter[str] = Counter()
        self._tool_failures: Counter[str] = Counter()
        self._repeats: Counter[str] = Counter()
        self._last_results: dict[str, str] = {}
        self._last_result_keys: dict[str, str] = {}
        self._seen_results: dict[str, set[str]] = {}
        self._trails: dict[str, Trail] = {}
        self._page: Receipt | None = None
        self._moves: Counter[str] = Counter()
        self._waits = 0
        self._batch: int | None = None
        self._counted_in_batch: set[tuple[Rule, str]] = set()

    def before(self, call: ToolCall) -> Alarm | None:
        """The stop that forbids this call, if there is one."""
        if not self._rules.hard_stop_enabled:
            return None
        key, limits = self._key(call), self._rules.hard_stop_after
        if self._call_failures[key] >= limits.exact_failure:
            return Alarm("exact_failure", call.name, self._call_failures[key], stops=True)
        if self._repeats[key] >= limits.idempotent_no_progress:
            return Alarm("idempotent_no_progress", call.name, self._repeats[key], stops=True)
        return None

    def after(self, receipt: Receipt, batch: int | None) -> Alarm | None:
        """Count a result. Calls that came in one reply share a `batch`; None stands alone."""
        if batch is None or batch != self._batch:
            self._batch = batch
            self._counted_in_batch.clear()
        if _has_waited(receipt) and self._waits < MAX_WAITS:
            self._waits += 1
            self._clear_counts()
        key = self._key(receipt.call)
        alarm = self._after_failure(receipt, key) if receipt.result.is_error else self._after_success(receipt, key)
        if not receipt.command and words.ELEMENT.search(receipt.text, 0, 10 * _SHORT):
            self._page = receipt
        return alarm if alarm and (alarm.stops or self._rules.warnings_enabled) else None

    def _key(self, call: ToolCall) -> str:
        return call_key(by_element(call, self._page))

    def _after_failure(self, receipt: Receipt, key: str) -> Alarm | None:
        tool, rules = receipt.call.name, self._rules
        self._repeats.pop(key, None)
        of_call = self._count("exact_failure", self._call_failures, key)
        of_tool = self._count("same_tool_failure", self._tool_failures, tool)
        if rules.hard_stop_enabled and of_tool >= rules.hard_stop_after.same_tool_failure:
            return Alarm("same_tool_failure", tool, of_tool, stops=True)
        if of_call >= rules.warn_after.exact_failure:
            return Alarm("exact_failure", tool, of_call)
        if of_tool >= rules.warn_after.same_tool_failure:
            return Alarm("same_tool_failure", tool, of_tool)
        return None

    def _after_success(self, receipt: Receipt, key: str) -> Alarm | None:
        self._call_failures.pop(key, None)
        self._tool_failures.pop(receipt.call.name, None)
        is_new = key not in self._last_results
        variants = self._count_variant(receipt, is_new)
        if not is_new:
            self._compare_with_earlier(key, receipt)
        elif receipt.changes and not (receipt.waits or variants):
            # Only a change that is new counts: `git stash` and `git stash pop` would clear each other for ever.
            self._clear_counts(but=aim_of(receipt))
            self._waits = 0
        self._last_results[key] = receipt.raw
        if self._is_blind_move(receipt, key):
            return None
        rules, repeats = self._rules, self._count("idempotent_no_progress", self._repeats, key)
        stops = rules.hard_stop_enabled and variants >= 2 * rules.hard_stop_after.idempotent_no_progress
        if stops or max(repeats, variants // 2) >= rules.warn_after.idempotent_no_progress:
            return Alarm("idempotent_no_progress", receipt.call.name, max(repeats, variants), stops)
        return None

    def _count_variant(self, receipt: Receipt, is_new: bool) -> int:
        """How many calls with this aim have had the same to show; 0 if this one is no such variant."""
        if receipt.is_note or receipt.edited or screen_move(receipt.call):
            return 0
        trail = self._trails.setdefault(aim := aim_of(receipt), Trail(receipt))
        # Exact repeats alone are left to the plain counter.
        if trail.last is receipt or not (is_new or trail.idle) or not trail.is_idle(receipt):
            return 0
        if ("idempotent_no_progress", aim) not in self._counted_in_batch:
            self._counted_in_batch.add(("idempotent_no_progress", aim))
            trail.idle += 1
        return trail.idle + 1

    def _is_blind_move(self, receipt: Receipt, key: str) -> bool:
        """Its result is a bare "ok", which cannot show whether the page moved."""
        if len(receipt.text) > _SHORT // 3 or not (move := screen_move(receipt.call)):
            return False
        self._moves[key] += 1
        return self._moves[key] <= (MAX_WAITS if move["steps_along"] else MAX_BLIND_CLICKS)

    def _compare_with_earlier(self, key: str, receipt: Receipt) -> None:
        """Results are normalised only here, so a call that is never repeated costs next to nothing."""
        if receipt.raw == self._last_results[key]:
            return
        previous = self._last_result_keys.get(key) or news_in(receipt, self._last_results[key])
        current = self._last_result_keys[key] = news_in(receipt, receipt.raw)
        if current == previous:
            return
        seen = self._seen_results.setdefault(key, {previous})
        if current in seen:
            self._repeats.pop(key, None)
        else:
            # Something moved, so the calls in between ("next page") were not idle either.
            seen.add(current)
            self._repeats.clear()
            self._moves.clear()

    def _count(self, rule: Rule, counts: Counter[str], key: str) -> int:
        """Add one for each batch: the model has seen no result of a batch when it makes the calls."""
        if key not in counts or (rule, key) not in self._counted_in_batch:
            self._counted_in_batch.add((rule, key))
            counts[key] += 1
        return counts[key]

    def _clear_counts(self, but: str = "") -> None:
        self._trails = {but: self._trails[but]} if but in self._trails else {}
        self._call_failures.clear()
        self._tool_failures.clear()
        self._repeats.clear()


def _has_waited(receipt: Receipt) -> bool:
    """A shell that holds the call for a while, or a tool that was asked to, and then says that the work goes on."""
    if receipt.waits or (receipt.runs_code and words.SLEEPS.search(receipt.args_text)):
        return True
    may_block = is_runner(receipt.call.name) or any(words.WAIT_KEYS.search(str(key)) for key in receipt.args)
    may_block = may_block or "" in receipt.args.values()
    ends = f"{receipt.raw[:_SHORT]} {receipt.raw[-_SHORT:]}"
    return may_block and not receipt.script.steps and bool(words.STILL_RUNNING.search(ends))
