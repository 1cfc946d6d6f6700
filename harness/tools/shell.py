"""Running a shell command within limits."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from typing import IO

import psutil

from harness.redaction import tool_environment
from harness.support import deadline

LONGEST_TIMEOUT_SECONDS = 600
OUTPUT_LIMIT_BYTES = 10_000_000
TIMED_OUT = 124  # as timeout(1) reports it


def terminal(command: str, timeout: float = 120) -> dict[str, object]:
    """Run a shell command and return its output and exit code. `timeout` is in seconds, 600 at most.

    Each call starts a new shell. Background processes are stopped when the command ends.
    """
    if not 0 < timeout <= LONGEST_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most {LONGEST_TIMEOUT_SECONDS} seconds, not {timeout:g}")
    # A name rather than a value, so that a harness inside the command adds its mark and keeps ours.
    mark = f"HARNESS_COMMAND_{uuid.uuid4().hex}"
    read_end, write_end = os.pipe()
    output = _Output(os.fdopen(read_end, "rb", buffering=0))
    try:
        exit_code = _run(command, timeout, write_end, mark)
    finally:
        os.close(write_end)
        kill_marked(mark)
    if exit_code is None:
        cause = "was stopped with the run" if _run_is_over() else f"timed out after {timeout:g} seconds"
        return {"output": f"{output.text()}\n[The command {cause}]", "exit_code": TIMED_OUT}
    return {"output": output.text(), "exit_code": exit_code if exit_code >= 0 else 128 - exit_code}


def _run(command: str, timeout: float, output: int, mark: str) -> int | None:
    shell = subprocess.Popen(
        [shutil.which("bash") or "/bin/sh", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env={**tool_environment(), mark: "1"},
        start_new_session=True,
    )
    end = time.monotonic() + timeout
    try:
        while time.monotonic() < end and not _run_is_over():
            with suppress(subprocess.TimeoutExpired):
                return shell.wait(deadline.POLL_SECONDS)
        return shell.poll()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()


def _run_is_over() -> bool:
    limit = deadline.current.get()
    return limit is not None and limit.passed


def kill_marked(mark: str) -> None:
    """timeout(1), job control and daemons leave the process group, but still inherit the mark."""
    seen: set[int] = set()
    killed = True
    # A process may have started another just before it was killed.
    while killed:
        killed = False
        for pid in set(psutil.pids()) - seen:
            seen.add(pid)
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if mark in process.environ():
                    process.kill()
                    killed = True


class _Output:
    """Drains a pipe and keeps its head and its tail, where errors and summaries are."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._kept = bytearray()
        self._left_out = 0
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def text(self) -> str:
        # A process that we may not stop, such as one under sudo, can hold the pipe open.
        self._reader.join(timeout=2)
        half = OUTPUT_LIMIT_BYTES // 2
        gap = f"\n[... {self._left_out} bytes left out ...]\n".encode() if self._left_out else b""
        return (self._kept[:half] + gap + self._kept[half:]).decode(errors="replace")

    def _drain(self, pipe: IO[bytes]) -> None:
        half = OUTPUT_LIMIT_BYTES // 2
        with pipe:
            while chunk := pipe.read(65536):
                self._kept += chunk
                excess = max(0, len(self._kept) - OUTPUT_LIMIT_BYTES)
                del self._kept[half : half + excess]
                self._left_out += excess
