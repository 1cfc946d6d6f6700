"""Bytes as text, with a word on whatever had to be guessed or was lost."""

from __future__ import annotations

import codecs

import chardet

_LOST = "\N{REPLACEMENT CHARACTER}"


def encoding_of(data: bytes) -> str:
    text = data.decode(errors="replace")
    wide = len(text) - len(text.encode("ascii", "ignore"))
    # A log with a few damaged bytes is still UTF-8, and no guess would say so.
    if 2 * text.count(_LOST) <= wide and "\0" not in text:
        return "utf-8"
    # Lines of plain ASCII say nothing, and may be all that the detector gets to see.
    sample = data if "\0" in text else b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    guess = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    name = codecs.lookup(guess["encoding"] or "utf-8").name
    # A later part of a file has no byte order mark of its own.
    return f"{name}-{'le' if data.startswith(codecs.BOM_LE) else 'be'}" if name in ("utf-16", "utf-32") else name


def as_text(data: bytes, encoding: str, *, goes_on: bool = False) -> tuple[str, int]:
    """The text, and how many bytes it took: all of them, but for half a character where the data `goes_on`."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    text = decoder.decode(data, final=not goes_on).removeprefix("\ufeff")
    lost = text.count(_LOST) - (data.count(_LOST.encode()) if encoding == "utf-8" else 0)
    if not encoding.startswith("utf"):
        text += f"\n[This is not UTF-8. It was read as {encoding}, which is a guess.]"
    if lost:
        text += f"\n[Bytes that are not valid {encoding} are shown as {_LOST}.]"
    return text, len(data) - len(decoder.getstate()[0])
