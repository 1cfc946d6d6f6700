"""Keeps two runs of one job from overlapping."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.support.files import make_private_folder, state_folder


class AlreadyRunning(Exception):
    """Another process is running this job."""


@contextmanager
def only_run_of(job_file: Path) -> Iterator[None]:
    """The system drops a lock when its holder dies, and Python passes no open file on to a program that it starts.

    The lock on the job file holds between users and environments. The one in the state folder holds when the job file
    is replaced, as by an editor or git. Raises `OSError` if neither can be had.
    """
    with ExitStack() as stack:
        held = False
        with suppress(OSError):
            folder = state_folder() / "locks"
            make_private_folder(folder)
            name = hashlib.sha256(os.fsencode(job_file.parent.resolve() / job_file.name)).hexdigest()
            _lock(stack, folder / name, os.O_RDWR | os.O_CREAT)
            held = True
        with suppress(*([OSError] if held else [])):
            _lock(stack, job_file, os.O_RDONLY)
        yield


def _lock(stack: ExitStack, file: Path, flags: int) -> None:
    import fcntl  # Windows has none, and still has `harness run` without a job.

    descriptor = os.open(file, flags, 0o600)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise AlreadyRunning from None
