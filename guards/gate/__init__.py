"""The gate: does every claim of an answer have a receipt?

Four stages, each a pure function of the answer and the record. `judge` runs them, within the budget of `effort`.

1. Read the answer into claims: `prose` gives its layout, `mentions` its values, `actions` and `check_claims` its deeds.
2. Find candidate evidence: `evidence`, with `flatten` turning results into `sheets` of cells, and `provenance`.
3. Bind a claim to one cell: `binding`, unless `rivalry` finds a better fit or `staleness` a later one.
4. Judge, by kind of claim:
   - number: `numbers` weighs `readings`, `counting`, `given` and `arithmetic` (named `families`, then any `formulas`)
   - identifier and file: `identifiers`, `quotes`
   - time: `times`, with `offsets`
   - action: `performed` (with `attempts`, `targets` and `agency`), `checks`, `states`, `outcomes`
   - name: `names`

Then `hearsay`, `chapters` and `authority` may overrule by where a value came from, and `setbacks` reads whether the
answer reports a failure.

Vocabulary is data: `units`, `languages`, `places`, `technologies` and `cues` here, and in `guards`, `deeds` for verbs
and test runners, `signs` for marks of failure, and `tool_names`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.guards.gate.verdict import Checker, Verdict

if TYPE_CHECKING:
    from harness.guards.receipts.record import Record
    from harness.policies.model import VerifyRules


def check(
    answer: str, record: Record, rules: VerifyRules, *, rejected: Sequence[str] = (), checkers: Sequence[Checker] = ()
) -> Verdict:
    """Judge an answer. `rejected` holds this turn's earlier drafts, whose unproven actions stay open."""
    # Compiling the gate's patterns is left until an answer needs them: hooks that only see tool calls start faster.
    from harness.guards.gate.pipeline import judge

    return judge(answer, record, rules, rejected, checkers)
