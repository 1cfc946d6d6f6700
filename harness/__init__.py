"""Guardrails that stop an LLM agent from reporting what never happened."""

from harness.conversation import Harness
from harness.decisions import Action, Decision, Outcome
from harness.guards.gate.verdict import Claim, Kind, Status, Verdict
from harness.guards.receipts import Receipt, ToolCall
from harness.policies import Policy, PolicyError, load_policy
from harness.snapshots import SnapshotError
from harness.transcripts import TranscriptError
from harness.verification import verify

__all__ = [
    "Action",
    "Claim",
    "Decision",
    "Harness",
    "Kind",
    "Outcome",
    "Policy",
    "PolicyError",
    "Receipt",
    "SnapshotError",
    "Status",
    "ToolCall",
    "TranscriptError",
    "Verdict",
    "load_policy",
    "verify",
]
