"""How an answer states what a project's code is set to."""

from __future__ import annotations

from harness.guards.vocabulary.patterns import regex

IDENTIFIER = regex(r"[\w./:@~-]{2,200}")
GIVES_VALUE = regex(
    r"(?i)(?:\b(?:is|are|to|at|in|from|under|as|named|called|variable|uses?)|[:=|])[ `\"']*$|\bthe \w+ `$"
)
"""Before the value of something, as opposed to the thing spoken of."""
ASSIGNMENT = regex(r"""(?:(?:const|let|var|export) )*([\w.-]{2,80})(?: ?= ?|: )["']?([\w./:@~-]{1,200})["']?;?""")
ASKS_VALUE = regex(r"(?i)what(?: is|['’]s) (.{1,160}?)(?: set to)?(?: in `[^`]+`)?\?")
SHOWS_CODE = regex(r"(?:\bcode|\bconfig\w*|\w\.\w{1,4}`?) (?:has|sets|contains|shows|defines|says|reads)\b")
LINE = regex(r"\S[^\n]*")
ON_CONDITION = regex(r"\b(?:if|when|with|setting|passing|accepts?|supports?|can|example)\b")
POINTS_TO_SOURCE = regex(r"(?i)\b(?:configured|defined|set|described|controlled|handled|implemented) in\W*$")
