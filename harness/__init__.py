"""Guardrails that stop an LLM agent from reporting what never happened."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.core.conversation import Harness
from harness.core.handover import hand_over
from harness.core.snapshots import SnapshotError
from harness.core.verification import verify
from harness.decisions import Action, Decision, Outcome
from harness.guards.delivery.stages import Stage, stage_of
from harness.guards.gate.verdict import Claim, Kind, Status, Verdict
from harness.guards.receipts.receipt import Receipt, ToolCall
from harness.outbox import LedgerError
from harness.policies import Policy, PolicyError, load_policy
from harness.transcripts.messages import TranscriptError

if TYPE_CHECKING:
    from harness.core.driver import NoAnswer
    from harness.ledger import Ledger
    from harness.runtime.loop import Result, arun, run
    from harness.scripted import ScriptedModel
else:
    # The loop brings asyncio, tenacity and loguru, which a program with a loop of its own need not wait for.
    _ON_FIRST_USE = {"Ledger": "ledger", "NoAnswer": "core.driver", "ScriptedModel": "scripted"}
    _ON_FIRST_USE |= dict.fromkeys(("Result", "arun", "run"), "runtime.loop")

    def __getattr__(name: str) -> object:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)


__all__ = [
    "Action",
    "Claim",
    "Decision",
    "Harness",
    "Kind",
    "Ledger",
    "LedgerError",
    "NoAnswer",
    "Outcome",
    "Policy",
    "PolicyError",
    "Receipt",
    "Result",
    "ScriptedModel",
    "SnapshotError",
    "Stage",
    "Status",
    "ToolCall",
    "TranscriptError",
    "Verdict",
    "arun",
    "hand_over",
    "load_policy",
    "run",
    "stage_of",
    "verify",
]
