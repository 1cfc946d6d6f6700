"""The summary of a run. It is brought up to date with each entry, so that a listing reads no records."""

from __future__ import annotations

import json
import os
import platform
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from harness.decisions import Outcome
from harness.guards.gate.verdict import PASSING
from harness.journal import Entry

RUNNING, INTERRUPTED = "running", "interrupted"
STATUSES = (*(outcome.value for outcome in Outcome), RUNNING, INTERRUPTED)
SILENCE_SECONDS = 3600
"""How long a run counts as running after its last record, when its process cannot be looked at."""
_TASK_LENGTH = 200
_CLOCK_SLACK_SECONDS = 2


class ToolUse(NamedTuple):
    calls: int
    failures: int


@dataclass(frozen=True, slots=True)
class Run:
    """One turn of a conversation."""

    id: str
    conversation: str
    follows: str | None
    """The run of the turn before."""
    status: str
    """An outcome, `running` or `interrupted`."""
    code: str
    """The rule that ended the run."""
    job: str | None
    model: str | None
    profile: str | None
    task: str
    """The start of the user's message."""
    started: datetime
    updated: datetime
    replies: int
    usage: dict[str, float]
    tools: dict[str, ToolUse]
    verdicts: int
    claims: int
    """In all drafts."""
    findings: dict[str, int]
    """The failing claims of all drafts, counted by status."""
    rejected: bool
    """The last draft failed the gate, whether or not the policy then withheld it."""


@dataclass
class Summary:
    """A run as it is stored."""

    started: str
    updated: str = ""
    machine: str = ""
    pid: int = 0
    follows: str | None = None
    outcome: str | None = None
    code: str = ""
    job: str | None = None
    model: str | None = None
    profile: str | None = None
    task: str = ""
    replies: int = 0
    usage: dict[str, float] = field(default_factory=dict)
    tools: dict[str, list[int]] = field(default_factory=dict)
    verdicts: int = 0
    claims: int = 0
    findings: dict[str, int] = field(default_factory=dict)
    rejected: bool = False

    @classmethod
    def read(cls, stored: str) -> Summary:
        return cls(**json.loads(stored))

    def add(self, entry: Entry) -> None:
        match entry:
            case {"type": "start" | "policy", "policy": {"model": model, "profile": profile}}:
                self.model, self.profile, self.follows = model, profile, entry.get("follows", self.follows)
            case {"type": "user", "text": str(text)}:
                # Results before it are history that the conversation began with.
                self.task, self.tools = text[:_TASK_LENGTH], {}
            case {"type": "result", "name": str(name)}:
                calls, failures = self.tools.get(name, (0, 0))
                self.tools[name] = [calls + 1, failures + bool(entry.get("read_as_failed", entry.get("failed")))]
            case {"type": "reply", "usage": dict(usage)}:
                self.replies += 1
                self.usage |= {name: self.usage.get(name, 0) + count for name, count in usage.items()}
                if self.outcome in (Outcome.DONE, Outcome.BLOCKED):
                    self.outcome, self.code = None, ""
            case {"type": "verdict", "claims": list(claims)}:
                self._add_verdict(claims)
            case {"type": "decision", "outcome": str(outcome)}:
                self.outcome, self.code = outcome, entry.get("code", "")

    def _add_verdict(self, claims: list[dict[str, Any]]) -> None:
        failing = [claim["status"] for claim in claims if claim["status"] not in PASSING]
        self.verdicts += 1
        self.claims += len(claims)
        self.rejected = bool(failing)
        for status in failing:
            self.findings[status] = self.findings.get(status, 0) + 1

    def as_run(self, id: str, conversation: str, *, followed: bool) -> Run:
        fields = {name: value for name, value in vars(self).items() if name not in ("machine", "pid", "outcome")}
        fields["started"], fields["updated"] = map(datetime.fromisoformat, (self.started, self.updated))
        fields["tools"] = {name: ToolUse(*use) for name, use in self.tools.items()}
        status = self.outcome or (RUNNING if not followed and self._lives(fields["updated"]) else INTERRUPTED)
        return Run(id, conversation, status=status, **fields)

    def _lives(self, updated: datetime) -> bool:
        if not self.pid or self.machine != this_machine():
            return time.time() - updated.timestamp() < SILENCE_SECONDS
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # A process that is younger than the record has only inherited the number.
            is_the_writer = process.create_time() <= updated.timestamp() + _CLOCK_SLACK_SECONDS
            return is_the_writer and process.status() != psutil.STATUS_ZOMBIE
        return False


def this_machine() -> str:
    """Where a process id means the same process. Containers may share a host name."""
    with suppress(OSError):
        return f"{platform.node()} {os.readlink('/proc/self/ns/pid')}"
    return platform.node()
