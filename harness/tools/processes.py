"""The processes that a command leaves behind."""

from __future__ import annotations

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

SETTLE_SECONDS = 0.5
"""A shell can end before its child has got as far as `nohup` or `setsid`."""
_LONGEST_NAME = 120


def left_by(mark: str, session: int | None = None) -> list[psutil.Process]:
    """timeout(1), job control and daemons leave the process group, but still inherit the mark."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (os.getsid(pid) == session or mark in process.environ()) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def kill_marked(mark: str, session: int | None = None, *, spare_detached: bool = False) -> list[str]:
    """Gives the names of those killed."""

    def doomed() -> list[psutil.Process]:
        left = left_by(mark, session)
        spared = {each.pid for each in left if spare_detached and _is_detached(each, session)}
        return [each for each in left if spared.isdisjoint(_lineage(each))]

    end = time.monotonic() + (SETTLE_SECONDS if spare_detached else 0)
    while (found := doomed()) and time.monotonic() < end:
        time.sleep(SETTLE_SECONDS / 10)
    killed: dict[int, str] = {}
    # A process may have started another just before it was killed.
    while found:
        for process in found:
            killed[process.pid] = ""
            with suppress(psutil.Error):
                name = " ".join(process.cmdline())[:_LONGEST_NAME] or process.name()
                process.kill()
                killed[process.pid] = f"{name} (pid {process.pid})"
        found = [each for each in doomed() if each.pid not in killed]
    return list(filter(None, killed.values()))


def _is_detached(process: psutil.Process, session: int | None) -> bool:
    """It has a session of its own, or ignores a hang-up. Node.js undoes the latter, but bash notes what it started."""
    with suppress(psutil.Error, OSError):
        if os.getsid(process.pid) != session or process.environ().get("_", "").endswith("/nohup"):
            return True
        ignored = re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text(errors="replace"))
        return bool(ignored and int(ignored[1], 16) >> (signal.SIGHUP - 1) & 1)
    return False


def _lineage(process: psutil.Process) -> list[int]:
    with suppress(psutil.Error):
        return [process.pid, *(parent.pid for parent in process.parents())]
    return [process.pid]
