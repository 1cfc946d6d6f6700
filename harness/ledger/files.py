"""Where the default ledger and the signing key live. Only their owner can read them."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from harness.journal import LedgerError
from harness.redaction import KEY_PREFIX, KEY_VARIABLE, protect

SHORTEST_KEY = 16


def state_folder() -> Path:
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.local/state")
    if not os.path.isabs(base):
        raise LedgerError("this user has no home folder: set XDG_STATE_HOME to a folder for the ledger and its key")
    return Path(base, "receipt-harness")


def make_private_folder(folder: Path) -> None:
    for part in reversed([folder, *folder.parents]):
        if not part.is_dir():
            part.mkdir(mode=0o700, exist_ok=True)


def signing_key(*, create: bool) -> bytes:
    """The key in the environment, or else this user's own."""
    source, key = KEY_VARIABLE, os.environ.get(KEY_VARIABLE)
    if key is None:
        file = state_folder() / "ledger.key"
        try:
            if create and not file.exists():
                _write_new_key(file)
            source, key = str(file), os.fsdecode(file.read_bytes())
        except OSError as error:
            raise LedgerError(f"the key file {file} cannot be used ({error.strerror}): set {KEY_VARIABLE}") from None
    if len(key := key.strip()) < SHORTEST_KEY:
        raise LedgerError(f"the key in {source} is too short: it needs at least {SHORTEST_KEY} characters")
    protect(key)
    return os.fsencode(key)


def _write_new_key(file: Path) -> None:
    """The file appears whole or not at all, and of several processes the first one wins."""
    make_private_folder(file.parent)
    draft = file.with_suffix(f".{os.urandom(8).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
            stream.write(f"{KEY_PREFIX}{os.urandom(32).hex()}\n")
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileExistsError):
            os.link(draft, file)
    finally:
        draft.unlink(missing_ok=True)
