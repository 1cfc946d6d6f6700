"""One run from the command line: its ledger, its MCP servers and the processes that it starts."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import psutil

from harness.adapters.mcp_servers import ServerError, mcp_tools
from harness.core.conversation import Harness
from harness.decisions import Outcome
from harness.jobs.file import Job
from harness.jobs.functions import importing_from, load_tool
from harness.ledger import Ledger
from harness.models import LiteLLMModel
from harness.outbox import Entry, Held, LedgerError
from harness.policies import PolicyError
from harness.redaction import protect, redact
from harness.runtime import loop
from harness.runtime.loop import Result
from harness.runtime.toolbox import ToolLike
from harness.support.deadline import Deadline, Stopped
from harness.support.execution import Worker
from harness.support.log import logger
from harness.tools.shell import run_command

MAX_CHECK_OUTPUT = 2000
_NAME = re.compile(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+)?\d{0,4}(?:[-_./]|\Z))++")


class Runner:
    def __init__(self, job: Job, deadline: Deadline) -> None:
        self._job, self._deadline = job, deadline
        self._ledger: Ledger | None = None
        self.run_id: str | None = None
        """Known once the ledger has taken an entry."""

    @property
    def held(self) -> Held | None:
        return self._ledger.held if self._ledger else None

    def append(self, run: str, entries: Sequence[Entry]) -> None:
        if self._ledger is not None:
            self._ledger.append(run, entries)
            if self.run_id is None:
                logger.bind(step="run").info("{}, started {:%Y-%m-%d %H:%M:%S %Z}", run, datetime.now().astimezone())
            self.run_id = run

    def run(self) -> Result:
        """In a named job every failure but a bad tool is a result, since it must be recorded and alerted."""
        job = self._job
        with ExitStack() as stack:
            try:
                if job.recorded:
                    self._ledger = stack.enter_context(Ledger(job.ledger, job=job.name))
            except LedgerError as error:
                return self._failure(f"the ledger cannot be opened: {error}", "ledger_error")
            stack.enter_context(_no_child_left(self._deadline))
            stack.enter_context(importing_from(Path.cwd()))
            try:
                return loop.run(
                    job.task,
                    model=LiteLLMModel(job.model, api_base=job.api_base),
                    tools=self._tools(stack),
                    check=self._check if job.check else None,
                    policy=job.policy,
                    ledger=self if self._ledger else None,
                    deadline=self._deadline,
                )
            except (Exception, SystemExit) as error:
                # A tool's sys.exit(0) would otherwise pass for `done`.
                if job.name is None or isinstance(error, PolicyError):
                    raise
                cause = str(error) if isinstance(error, ServerError) else f"{type(error).__name__}: {error}"
                return self._failure(cause, "job_error")

    def _tools(self, stack: ExitStack) -> list[ToolLike]:
        servers = mcp_tools(self._job.policy)
        with closing(Worker(self._deadline)) as worker:
            try:
                own = worker.result(lambda: list(map(load_tool, self._job.tools)))
                served = worker.result(servers.__enter__)
            except Stopped:
                # The loop sees that the deadline has passed, and reports it.
                return []
        stack.push(servers)
        return [*own, *served]

    def _check(self) -> str | None:
        command = self._job.check or ""
        logger.bind(step="check").info("{}", command)
        done = run_command(command, math.inf)
        if not done.exit_code:
            return None
        # Covered before it is cut, since half a secret may no longer look like one.
        output = redact(done.output).strip()
        tail = output if len(output) <= MAX_CHECK_OUTPUT else f"[...] {output[-MAX_CHECK_OUTPUT:]}"
        return f"The check failed (exit {done.exit_code}): {command}\n{tail}".rstrip()

    def _failure(self, cause: str, code: str) -> Result:
        harness = Harness(self._job.policy, model=self._job.model, ledger=self if self._ledger else None)
        harness.on_user(self._job.task)
        ending = harness.halt(cause, code=code, outcome=Outcome.ERROR)
        return Result(Outcome.ERROR, ending.text, None, [], report=ending.report, code=code)


@contextmanager
def withheld(secrets: Iterable[str]) -> Iterator[None]:
    """Redacts the secrets from here on, and hides from tools each variable that is one of them, or its secret part."""
    secrets = list(secrets)
    hidden = {name: value for name, value in os.environ.items() if any(_reveals(value, url) for url in secrets)}
    for secret in (*secrets, *map(str.strip, hidden.values())):
        protect(secret)
    for name in hidden:
        del os.environ[name]
    try:
        yield
    finally:
        os.environ.update(hidden)


def _reveals(value: str, url: str) -> bool:
    """A name in the URL, such as a database's or a machine's, is no secret, and a script may need its variable."""
    value = value.strip()
    is_part = len(value) >= 12 and value in url.split("/", 3)[-1] and "://" not in value
    return url in value or (is_part and not _NAME.fullmatch(value))


@contextmanager
def _no_child_left(deadline: Deadline) -> Iterator[None]:
    """Tools stop their own processes, unless the deadline left them no time."""
    before = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        for child in set(psutil.Process().children(recursive=True)) - before if deadline.passed else ():
            with suppress(psutil.Error):
                child.kill()
