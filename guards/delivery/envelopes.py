"""Unwraps a command's output that is too long for `decoding`, so that its exit code is still read."""

from __future__ import annotations

import json
import re

from harness.guards.decoding import Decoded, decode

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FLAT_OBJECT = re.compile(rf"\{{(?:\s*+{_STRING}\s*+:\s*+(?:{_STRING}|[\w.+-]++)\s*+,?){{1,20}}+\}}\s*+")
"""Unlike nested data, this takes no more memory parsed than as text."""
_STAND_IN = "\0\n\0"


def unwrapped(raw: str) -> Decoded | None:
    """None unless the result is a flat JSON envelope around one long text."""
    try:
        fields = json.loads(raw) if _FLAT_OBJECT.fullmatch(raw) else None
    except ValueError:
        return None
    if not fields:
        return None
    longest = max(fields, key=lambda key: len(str(fields[key])))
    short = decode(json.dumps({**fields, longest: _STAND_IN}))
    if not short.envelopes or _STAND_IN not in short.text:
        return None
    return Decoded(short.text.replace(_STAND_IN, str(fields[longest])), None, short.envelopes)
