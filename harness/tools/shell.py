"""Running a shell command within limits."""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO

from harness.guards.receipts.shell import read_script
from harness.redaction import tool_environment
from harness.support import deadline
from harness.tools.encodings import as_text, encoding_of
from harness.tools.processes import kill_marked

LONGEST_TIMEOUT_SECONDS = 600
OUTPUT_LIMIT_BYTES = 10_000_000
TIMED_OUT = 124  # as timeout(1) reports it

_CHUNK = 1 << 20
_MAX_NAMED = 20


@dataclass(frozen=True)
class Finished:
    output: str
    exit_code: int
    killed: list[str]


def terminal(command: str, timeout: float = 120) -> dict[str, object]:
    """Run a shell command and return its output and exit code. `timeout` is in seconds, 600 at most.

    Each call starts a new shell. To keep a process running after the command ends, start it with nohup or setsid.
    Other background processes are killed then, and named under `killed`.
    """
    if not 0 < timeout <= LONGEST_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most {LONGEST_TIMEOUT_SECONDS} seconds, not {timeout:g}")
    done = run_command(command, timeout)
    return {"output": done.output, "exit_code": done.exit_code, **({"killed": done.killed} if done.killed else {})}


def run_command(command: str, timeout: float) -> Finished:
    # A name rather than a value, so that a harness inside the command adds its mark and keeps ours.
    mark = f"HARNESS_COMMAND_{uuid.uuid4().hex}"
    read_end, write_end = os.pipe()
    with FileIO(read_end) as pipe:
        with FileIO(write_end, "w") as sink:
            shell = subprocess.Popen(
                [shutil.which("bash") or "/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                env={**tool_environment(), mark: "1"},
                start_new_session=True,
            )
        output, end = _Output(pipe), time.monotonic() + timeout
        try:
            while shell.poll() is None and time.monotonic() < end and not _run_is_over():
                if not output.read(deadline.POLL_SECONDS):
                    with suppress(subprocess.TimeoutExpired):
                        shell.wait(deadline.POLL_SECONDS if output.is_closed else 0)
        finally:
            exit_code = shell.poll()
            killed = _clear_up(shell, mark, command)
        text = output.rest()
    if len(killed) > _MAX_NAMED:
        killed = [*killed[:_MAX_NAMED], f"and {len(killed) - _MAX_NAMED} more"]
    if exit_code is None:
        cause = "was stopped with the run" if _run_is_over() else f"timed out after {timeout:g} seconds"
        return Finished(f"{text}\n[The command {cause}]", TIMED_OUT, killed)
    return Finished(text, exit_code if exit_code >= 0 else 128 - exit_code, killed)


def _clear_up(shell: subprocess.Popen[bytes], mark: str, command: str) -> list[str]:
    """A command that was cut short takes all that it started with it."""
    if shell.returncode is None:
        killed = kill_marked(mark, shell.pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        return killed
    # `disown` leaves no trace on its process.
    if "disown" in command and any(step.program == "disown" for step in read_script(command).steps):
        return []
    return kill_marked(mark, shell.pid, spare_detached=True)


def _run_is_over() -> bool:
    limit = deadline.current.get()
    return limit is not None and limit.passed


class _Output:
    """Drains a pipe and keeps its head and its tail, where errors and summaries are."""

    def __init__(self, pipe: FileIO) -> None:
        self._pipe, self._kept, self._left_out = pipe, bytearray(), 0
        self._poll = select.poll()
        self._poll.register(pipe, select.POLLIN)
        self.is_closed = False

    def read(self, seconds: float) -> bool:
        if self.is_closed or not self._poll.poll(seconds * 1000):
            return False
        chunk = self._pipe.read(_CHUNK)
        self.is_closed = not chunk
        self._kept += chunk
        half, excess = OUTPUT_LIMIT_BYTES // 2, max(0, len(self._kept) - OUTPUT_LIMIT_BYTES)
        del self._kept[half : half + excess]
        self._left_out += excess
        return bool(chunk)

    def rest(self) -> str:
        """All of the output, once the command has ended."""
        end = time.monotonic() + deadline.POLL_SECONDS
        while self.read(deadline.POLL_SECONDS) and time.monotonic() < end:
            pass
        if not self.is_closed:
            # A process that lives on still writes to the pipe, and would die of SIGPIPE without a reader.
            quiet = subprocess.DEVNULL
            command = "exec 3<&0; cat <&3 &"
            subprocess.run(command, shell=True, stdin=self._pipe, stdout=quiet, stderr=quiet, start_new_session=True)
        data = bytes(self._kept)
        encoding, half = encoding_of(data), OUTPUT_LIMIT_BYTES // 2
        gap = f"\n[... {self._left_out} bytes left out ...]\n".encode(encoding) if self._left_out else b""
        return as_text(data[:half] + gap + data[half:], encoding)[0]
