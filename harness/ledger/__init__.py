"""A signed record of runs, in SQLite or PostgreSQL.

`store` holds the `Ledger`, `chain` the stored format and its signatures, and `database` what the two engines do
differently. `audit`, `pruning`, `rates`, `answers` and `replay` work on a ledger.
"""

from harness.ledger.runs import STATUSES, Run, ToolUse
from harness.ledger.store import Ledger

__all__ = ["STATUSES", "Ledger", "Run", "ToolUse"]
