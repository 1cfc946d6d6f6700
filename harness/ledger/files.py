"""Where the default ledger and the signing key live. Only their owner can read them."""

from __future__ import annotations

import os
from pathlib import Path

from harness.outbox import LedgerError
from harness.redaction import KEY_VARIABLE, protect
from harness.redaction.shapes import KEY_PREFIX
from harness.support.files import make_private_folder, state_folder, write_atomically

SHORTEST_KEY = 16


def state_file(name: str) -> Path:
    try:
        return state_folder() / name
    except OSError as error:
        raise LedgerError(str(error)) from None


def signing_key(*, create: bool) -> bytes:
    """The key in the environment, or else this user's own."""
    source, key = KEY_VARIABLE, os.environ.get(KEY_VARIABLE)
    if key is None:
        file = state_file("ledger.key")
        try:
            if create and not file.exists():
                make_private_folder(file.parent)
                write_atomically(file, f"{KEY_PREFIX}{os.urandom(32).hex()}\n".encode(), private=True, replace=False)
            source, key = str(file), os.fsdecode(file.read_bytes())
        except OSError as error:
            raise LedgerError(f"the key file {file} cannot be used ({error.strerror}): set {KEY_VARIABLE}") from None
    if len(key := key.strip()) < SHORTEST_KEY:
        raise LedgerError(f"the key in {source} is too short: it needs at least {SHORTEST_KEY} characters")
    protect(key)
    return os.fsencode(key)
