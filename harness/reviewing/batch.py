"""Reviews saved answers: several requests at a time, and none of them twice."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from harness.guards import review
from harness.guards.citations import Checked
from harness.guards.gate.verdict import Verdict
from harness.policies.model import Policy
from harness.reviewing import Review, ask, model_name, model_of, reviewed
from harness.support import deadline
from harness.support.files import make_private_folder, state_folder, write_atomically

T = TypeVar("T", bound=Checked)

PARALLEL = 4
MOST_FAILURES_IN_A_ROW = 8
"""After so many the server is taken to be down, since each failure may have taken minutes."""


@dataclass
class Reviews:
    totals: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    _failures_in_a_row: int = 0

    def over(self, answers: Iterable[T]) -> Iterator[tuple[T, Verdict]]:
        """Each answer, in order, with its verdict after any review that its policy asks for."""
        waiting: deque[tuple[T, Future[tuple[Verdict, Review, bool]] | None]] = deque()
        stop = deadline.Deadline()
        with ThreadPoolExecutor(PARALLEL, initializer=deadline.current.set, initargs=(stop,)) as pool:
            try:
                for answer in answers:
                    has_reviewer = bool(answer.policy.verify.reviewer.model)
                    self.totals["answers"] += has_reviewer
                    is_due = has_reviewer and review.is_due(answer)
                    waiting.append((answer, pool.submit(self._one, answer) if is_due else None))
                    # Each waiting answer keeps its record in memory.
                    while len(waiting) > 4 * PARALLEL or (waiting and waiting[0][1] is None):
                        yield self._counted(*waiting.popleft())
                while waiting:
                    yield self._counted(*waiting.popleft())
            finally:
                stop.cut_short("the command was stopped")

    def fields(self) -> dict[str, Any]:
        """Tokens and cost include the cached replies, so that they say what the reviews would cost in use."""
        names = ("answers", "reviewed", "cached", "failed", "rejected", "cleared", "tokens", "cost")
        return {name: self.totals[name] for name in names}

    def _counted(self, answer: T, future: Future[tuple[Verdict, Review, bool]] | None) -> tuple[T, Verdict]:
        if future is None:
            return answer, answer.verdict
        verdict, got, is_cached = future.result()
        self.errors.update([got.error] if got.error else [])
        counts = {"reviewed": 1, "cached": int(is_cached), "failed": int(bool(got.error))}
        counts["rejected"] = int(answer.verdict.ok and not verdict.ok and not got.error)
        counts["cleared"] = int(verdict.ok and not answer.verdict.ok)
        self.totals.update(counts, tokens=got.usage.get("total_tokens") or 0, cost=got.usage.get("cost") or 0)
        return answer, verdict

    def _one(self, answer: Checked) -> tuple[Verdict, Review, bool]:
        asked: list[str] = []

        def asking(request: review.Request) -> Review:
            with suppress(OSError, ValueError, LookupError, TypeError):
                kept = json.loads(_cache_file(answer.policy, request.key).read_bytes())
                return Review(str(kept["reply"]), dict(kept["usage"]))
            asked.append(request.key)
            return self._ask(answer.policy, request)

        verdict, got = reviewed(answer, asking)
        if asked and not got.error:
            # A cache that cannot be written costs requests next time, and nothing else.
            with suppress(OSError):
                file = _cache_file(answer.policy, asked[0])
                make_private_folder(file.parent)
                write_atomically(file, json.dumps(vars(got), default=str).encode(), private=True)
        return verdict, got, not (asked or got.error)

    def _ask(self, policy: Policy, request: review.Request) -> Review:
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            return Review(error=f"not asked, after {MOST_FAILURES_IN_A_ROW} failures of the reviewer in a row")
        try:
            model = model_of(policy)
        except ValueError as error:
            return Review(error=str(error))
        assert model is not None, "only a policy with a reviewer is due"
        got = ask(model, request)
        self._failures_in_a_row = self._failures_in_a_row + 1 if got.error else 0
        return got


def _cache_file(policy: Policy, key: str) -> Path:
    asked = f"{model_name(policy)} {policy.verify.reviewer.api_base} {key}"
    return state_folder() / "reviews" / f"{hashlib.sha256(asked.encode()).hexdigest()}.json"
