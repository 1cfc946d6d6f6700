"""Stopping a command that has started other processes."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from harness.support.deadline import Deadline


def exit_on_signals() -> AbstractContextManager[None]:
    """Unwinding stops a running command, and the exit code cannot be taken for an outcome's."""
    return _handling(lambda number: sys.exit(128 + number))


def halt_on_signals(deadline: Deadline) -> AbstractContextManager[None]:
    """Nothing is raised, so no write to the ledger and no alert is cut in two."""
    return _handling(lambda number: deadline.cut_short(f"the process received {signal.Signals(number).name}"))


@contextmanager
def _handling(handle: Callable[[int], None]) -> Iterator[None]:
    stops = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous = {
        stop: signal.signal(stop, lambda number, frame: handle(number))
        for stop in stops
        if signal.getsignal(stop) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)
