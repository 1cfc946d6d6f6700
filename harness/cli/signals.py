"""Stopping a command that has started other processes."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Unwinding stops a running command, and the exit code cannot be taken for an outcome's."""
    stops = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous = {
        stop: signal.signal(stop, lambda number, frame: sys.exit(128 + number))
        for stop in stops
        if signal.getsignal(stop) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)
