"""The gate: does every claim of an answer have a receipt?

Four stages, each a pure function of the answer and the record:

1. Read the answer into claims: `prose`, `mentions`, `actions`.
2. Find candidate evidence: `evidence`, with `flatten` turning results into `sheets` of cells.
3. Bind a claim to one cell, unless a rival fits it better: `binding`, `parallels`.
4. Judge: `numbers`, `times`, `identifiers`, `quotes`, `names`, `performed`, `checks`, `states`.
   Then `hearsay` weighs what documents say against what code and commands show.

Vocabulary is data: `units`, `languages`, `places`, `cues`, and `guards.deeds` for verbs and test runners.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.guards.gate.verdict import Checker, Verdict

if TYPE_CHECKING:
    from harness.guards.record import Record
    from harness.policies.model import VerifyRules


def check(
    answer: str, record: Record, rules: VerifyRules, *, rejected: Sequence[str] = (), checkers: Sequence[Checker] = ()
) -> Verdict:
    """Judge an answer. `rejected` holds this turn's earlier drafts, whose unproven actions stay open."""
    # Compiling the gate's patterns is left until an answer needs them: hooks that only see tool calls start faster.
    from harness.guards.gate.judge import judge

    return judge(answer, record, rules, rejected, checkers)
