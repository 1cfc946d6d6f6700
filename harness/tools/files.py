"""Reading and writing text files."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from pathlib import Path

from harness.support.files import write_atomically
from harness.tools.encodings import as_text, encoding_of

READ_LIMIT_BYTES = 10_000_000
_SAMPLE = 4096


def read_file(path: str, offset: int = 0) -> str:
    """Read a text file. A file over 10 MB comes in parts: each names the byte offset of the next."""
    file = _regular_file(path)
    if offset < 0:
        raise ValueError(f"offset must be 0 or more, not {offset}")
    with file.open("rb") as stream:
        opening = stream.read(_SAMPLE if offset else 0)
        stream.seek(offset)
        part = stream.read(READ_LIMIT_BYTES)
        more = bool(stream.read(1))
    text, taken = as_text(part, encoding_of(opening + part), goes_on=more)
    if "\0" in text:
        raise ValueError(f"{path} is not a text file")
    return f"{text}\n[The file goes on: read it with offset={offset + taken}]" if more else text


def write_file(path: str, content: str) -> dict[str, object]:
    """Write a text file, replacing it if it exists and creating its folders. If that fails, the file is unchanged."""
    file, data = _regular_file(path), content.encode()
    old = file.stat() if file.exists() else None
    try:
        # Replacing a file asks only for the right to change its folder.
        if old and not os.access(file, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, data)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}: {path} was {'left as it was' if old else 'not made'}") from error
    if old and (old.st_uid, old.st_gid) != ((new := file.stat()).st_uid, new.st_gid):
        with suppress(PermissionError):
            os.chown(file, old.st_uid, old.st_gid)
    return {"path": path, "bytes_written": len(data)}


def _regular_file(path: str) -> Path:
    """A pipe or a device could block for ever."""
    file = Path(path).expanduser()
    if file.exists() and not file.is_file():
        raise ValueError(f"{path} is {'a folder' if file.is_dir() else 'not a regular file'}")
    return file
