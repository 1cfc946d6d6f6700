"""Each host's package is an optional extra."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Put around the imports of an optional package, so that a missing one names the install command."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{error}. This needs the {extra} extra: run pip install '.[{extra}]' in a clone of receipt-harness",
            name=error.name,
        ) from error
