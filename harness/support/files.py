"""Reading and writing files, and the folder for what outlasts a process."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def decoded(data: bytes, errors: str = "strict") -> str:
    """Text in UTF-8, UTF-16 or UTF-32, without its byte order mark."""
    return data.decode(json.detect_encoding(data), errors)


def write_atomically(
    path: str | os.PathLike[str], data: bytes | Iterable[bytes], *, private: bool = False, replace: bool = True
) -> None:
    """The file gets all of the data or stays as it was. A link is followed.

    A `private` file is its owner's alone; any other keeps the permissions that it had. Without `replace`, a file
    that exists is left alone, so the first of several writers wins.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666), "wb") as stream:
            if not private and target.exists():
                shutil.copymode(target, draft)
            stream.writelines([data] if isinstance(data, bytes) else data)
            stream.flush()
            os.fsync(stream.fileno())
        if replace:
            os.replace(draft, target)
        else:
            with suppress(FileExistsError):
                os.link(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def state_folder() -> Path:
    """Where this user's ledger, key and session records live. It may not exist yet."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.local/state")
    if not os.path.isabs(base):
        raise OSError("this user has no home folder: set XDG_STATE_HOME to a folder for the ledger and its key")
    return Path(base, "receipt-harness")


def make_private_folder(folder: Path) -> None:
    """Unlike `mkdir(parents=True)`, it keeps each folder that it makes private, not only the last."""
    for part in reversed([folder, *folder.parents]):
        if not part.is_dir():
            part.mkdir(mode=0o700, exist_ok=True)
