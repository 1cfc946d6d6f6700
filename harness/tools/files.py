"""Reading and writing text files."""

from __future__ import annotations

import codecs
from pathlib import Path

READ_LIMIT_BYTES = 10_000_000


def read_file(path: str, offset: int = 0) -> str:
    """Read a text file. A file over 10 MB comes in parts: each names the byte offset of the next."""
    file = _regular_file(path)
    if offset < 0:
        raise ValueError(f"offset must be 0 or more, not {offset}")
    with file.open("rb") as stream:
        encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(stream.read(2), "utf-8")
        stream.seek(offset)
        part = stream.read(READ_LIMIT_BYTES)
        more = bool(stream.read(1))
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    text = decoder.decode(part, final=not more).removeprefix("\ufeff")
    if "\0" in text:
        raise ValueError(f"{path} is not a text file")
    if not more:
        return text
    half_character, _ = decoder.getstate()
    return f"{text}\n[The file goes on: read it with offset={offset + len(part) - len(half_character)}]"


def write_file(path: str, content: str) -> dict[str, object]:
    """Write a text file, replacing it if it exists and creating its folders."""
    file = _regular_file(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    return {"path": path, "bytes_written": file.write_bytes(content.encode())}


def _regular_file(path: str) -> Path:
    """A pipe or a device could block for ever."""
    file = Path(path).expanduser()
    if file.exists() and not file.is_file():
        raise ValueError(f"{path} is {'a folder' if file.is_dir() else 'not a regular file'}")
    return file
