"""Undoes what editors, browsers and exporters do to a text file. No line changes its number."""

import json
import re

CODE_FENCE = re.compile(r"\A(\s*)```\w* *(\n.*\n)```\Z", re.DOTALL)
# Text copied from a web page has no-break spaces where YAML needs plain ones.
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)
ESCAPED_BACKSLASH_OR_PAIR = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)


def decode(data: bytes) -> str:
    # A byte of an old code page does no harm in a comment. In a value, the reader of that value refuses it.
    text = data.decode(json.detect_encoding(data), errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").rstrip("\x1a")
    if fenced := CODE_FENCE.match(text.rstrip()):
        text = fenced[1] + fenced[2]
    if text.lstrip().startswith("{"):
        # JSON escapes an emoji as a surrogate pair, which YAML forbids.
        text = ESCAPED_BACKSLASH_OR_PAIR.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)
    return PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
