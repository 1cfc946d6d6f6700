"""The summary of a run. It is brought up to date with each entry, so that a listing reads no records."""

from __future__ import annotations

import json
import os
import platform
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from harness.decisions import Outcome
from harness.guards.gate.verdict import PASSING, Status
from harness.outbox import Entry

RUNNING, INTERRUPTED, UNVERIFIED = "running", "interrupted", "unverified"
STATUSES = (*(outcome.value for outcome in Outcome), RUNNING, INTERRUPTED, UNVERIFIED)
GATE = "unverified_claims"
"""The code of a decision that rests on the gate's findings."""
SILENCE_SECONDS = 3600
"""How long a run counts as running after its last record, when its process cannot be looked at."""
EXCERPT_LENGTH = 200
"""How much of a task, an answer or a finding a summary keeps."""
_QUOTE_LENGTH = 60
_MAX_KINDS = 20
"""Of causes, and of what guards would have done. A summary is written again with each entry, so it stays small."""
_CLOCK_SLACK_SECONDS = 2


class ToolUse(NamedTuple):
    calls: int
    failures: int


class Cause(NamedTuple):
    """What findings have in common."""

    rule: str
    tool: str
    """Of the receipt that decided, or of the nearest; empty if there is none."""

    @classmethod
    def of(cls, claim: Entry) -> Cause:
        return cls(claim.get("rule") or claim["status"], claim.get("tool", ""))


class Would(NamedTuple):
    """What a guard would have done, had the profile not been `shadow`."""

    action: str
    """The outcome that it would have given, or else its action."""
    code: str

    def __str__(self) -> str:
        return f"{self.action} ({self.code})" if self.code else self.action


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
    checked: bool = False
    """The last draft holds a claim that the gate checked."""
    answer: str = ""
    """The start of the last draft."""
    finding: str = ""
    """The first one of the last draft, in a line."""
    causes: tuple[Cause, ...] = ()
    """Of the findings of all drafts."""
    would: tuple[Would, ...] = ()
    ids: dict[str, str] = field(default_factory=dict)
    """The caller's `user`, `session` and `trace`."""
    labels: dict[int, str] = field(default_factory=dict)
    """A person's latest ruling, `accept` or `reject`, on each draft. Drafts count from 1."""

    @property
    def label(self) -> str | None:
        """The ruling on the last draft."""
        return self.labels.get(max(self.verdicts, 1))

    @property
    def is_unverified(self) -> bool:
        """The policy let an answer through that failed the gate."""
        return self.rejected and self.status == Outcome.DONE

    @property
    def rules(self) -> set[str]:
        """All that fired: in the gate, at the run's ending, and in guards that only watched."""
        return {self.code, *(cause.rule for cause in self.causes), *(each.code for each in self.would)} - {""}

    @property
    def statuses(self) -> set[str]:
        """Its status, and those that it would have had under enforcement."""
        found = {self.status, *(each.action for each in self.would if each.action != Outcome.DONE)}
        return found | {UNVERIFIED, Outcome.REJECTED.value} if self.is_unverified else found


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
    checked: bool | None = None
    answer: str = ""
    finding: str = ""
    causes: list[list[str]] = field(default_factory=list)
    would: list[list[str]] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    in_review: dict[str, list[Any]] = field(default_factory=dict)
    """By a request to the reviewer: its draft's number, and what the rules' verdict added to the counts."""

    @classmethod
    def read(cls, stored: str) -> Summary:
        return cls(**json.loads(stored))

    def add(self, entry: Entry) -> None:
        self.ids |= {name: str(value) for name, value in entry.get("ids", {}).items() if value}
        match entry:
            case {"type": "start" | "policy", "policy": {"model": model, "profile": profile}}:
                self.model, self.profile, self.follows = model, profile, entry.get("follows", self.follows)
            case {"type": "user", "text": str(text)}:
                # Results before it are history that the conversation began with.
                self.task, self.tools = text[:EXCERPT_LENGTH], {}
            case {"type": "result", "name": str(name)}:
                calls, failures = self.tools.get(name, (0, 0))
                self.tools[name] = [calls + 1, failures + bool(entry.get("read_as_failed", entry.get("failed")))]
            case {"type": "reply", "usage": dict(usage)}:
                self.replies += 1
                self.usage |= {name: self.usage.get(name, 0) + count for name, count in usage.items()}
                if self.outcome in (Outcome.DONE, Outcome.BLOCKED):
                    self.outcome, self.code = None, ""
            case {"type": "verdict", "claims": list(claims)}:
                self._add_verdict(entry, claims)
            case {"type": "label", "draft": int(draft), "status": str(ruling)}:
                self.labels[str(draft)] = ruling
            case {"type": "would", "action": str(action)}:
                _add_once(self.would, [entry.get("outcome") or action, entry.get("code", "")])
            case {"type": "decision", "outcome": str(outcome)}:
                self.outcome, self.code = outcome, entry.get("code", "")

    def _add_verdict(self, entry: Entry, claims: list[dict[str, Any]]) -> None:
        failing = [claim for claim in claims if claim["status"] not in PASSING]
        found, request = Counter(claim["status"] for claim in failing), entry.get("review")
        if not entry.get("supersedes"):
            self.verdicts = draft = self.verdicts + 1
        elif request in self.in_review:
            draft = self._take_back(*self.in_review.pop(request))
        else:
            return
        known = len(self.causes)
        self.claims += len(claims)
        self.findings = dict(found + Counter(self.findings))
        for claim in failing:
            _add_once(self.causes, list(Cause.of(claim)))
        if entry.get("supersedes") and not self.findings:
            self.would = [each for each in self.would if each[1] != GATE]
        elif request and not entry.get("supersedes"):
            waiting = [*self.in_review.items(), (request, [draft, len(claims), found, self.causes[known:]])]
            self.in_review = dict(waiting[-_MAX_KINDS:])
        if draft == self.verdicts:
            self.rejected = bool(failing)
            self.checked = any(claim["status"] != Status.UNCHECKED for claim in claims)
            self.answer = entry.get("draft", "").lstrip()[:EXCERPT_LENGTH]
            self.finding = finding_line(failing[0]["text"], failing[0]["reason"]) if failing else ""

    def _take_back(self, draft: int, claims: int, findings: dict[str, int], causes: list[list[str]]) -> int:
        self.claims -= claims
        self.findings = dict(Counter(self.findings) - Counter(findings))
        self.causes = [cause for cause in self.causes if cause not in causes]
        return draft

    def as_run(self, id: str, conversation: str, *, followed: bool) -> Run:
        fields = dict(vars(self))
        del fields["machine"], fields["pid"], fields["outcome"], fields["in_review"]
        # The summaries of the first release have neither `checked` nor `causes`.
        fields["checked"] = bool(self.claims) if self.checked is None else self.checked
        fields["causes"] = tuple(map(Cause._make, self.causes or [[status, ""] for status in self.findings]))
        fields["would"] = tuple(map(Would._make, self.would))
        fields["labels"] = {int(draft): ruling for draft, ruling in self.labels.items()}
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


def finding_line(text: str, reason: str) -> str:
    quote = text if len(text) <= _QUOTE_LENGTH else f"{text[:_QUOTE_LENGTH]}…"
    return f"“{quote}”: {reason}"[:EXCERPT_LENGTH]


def _add_once(kinds: list[list[str]], kind: list[str]) -> None:
    if kind not in kinds and len(kinds) < _MAX_KINDS:
        kinds.append(kind)


def this_machine() -> str:
    """Where a process id means the same process. Containers may share a host name."""
    with suppress(OSError):
        return f"{platform.node()} {os.readlink('/proc/self/ns/pid')}"
    return platform.node()
