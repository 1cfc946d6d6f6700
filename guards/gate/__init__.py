"""The gate: does every claim of an answer have a receipt?

Five stages, each a folder and a pure function of the answer and the record. `pipeline` runs them within a `budget`.

1. `read` turns the answer into claims about values, events and quoted text. It sees no record.
2. `find` gathers the results, cells and lines that bear on a claim.
3. `bind` ties a claim to one of them, unless a rival fits better or a later one replaces it.
4. `derive` recomputes a value that no result shows.
5. `judge` makes the ruling, which names its rule and the bytes that decided.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.guards.gate.verdict import Checker, Verdict

if TYPE_CHECKING:
    from harness.guards.receipts.record import Record
    from harness.policies.model import VerifyRules


def check(
    answer: str,
    record: Record,
    rules: VerifyRules,
    *,
    rejected: Sequence[str] = (),
    checkers: Sequence[Checker] = (),
    deeds_only: bool = False,
) -> Verdict:
    """Judge an answer. `rejected` holds this turn's earlier drafts, whose unproven actions stay open.

    `deeds_only` is for text beside tool calls, which is no answer yet but must not tell of work that was not done.
    """
    # Compiling the gate's patterns is left until an answer needs them: hooks that only see tool calls start faster.
    from harness.guards.gate.pipeline import judge

    return judge(answer, record, rules, rejected, checkers, deeds_only)
