"""Finds tool calls and tool results that a model wrote as text, where nothing runs them."""

from __future__ import annotations

import re
from collections.abc import Collection

from harness.guards.turn.answers import FENCE
from harness.guards.vocabulary.patterns import regex

_MARKUP = regex(
    r"""<(?:\w+:)?(?:tool_?(?:calls?|use|code|response|results?|output)|function_?(?:calls?|results?|response))[ >]
      | <(?:\w+:)?(?:invoke|function|tool)(?:\ name)?=
      | <use_mcp_tool> | <[|｜](?:python_tag|tool[_▁]call) | \[/?TOOL_(?:CALLS?|RESULTS?|REQUEST)\]
      | \bto=functions\.\w | ^[ \t]*functions\.\w+[(:]
      | ^[ *]*Action:[^\n]{1,200}\n{1,2}[ *]*(?:Action\ Input|Observation):
      | ^[ *]*\[(?:(?:call(?:ing|ed)?|using|running)\ (?:tool|function)|tool(?:[ _](?:call|use|result|output))?:)
      | ^[ *]*\[(?:tool|function)[ _](?:call|use|result|output|response)\b
      | ^[ *]*(?:tool|function)[ _](?:call|result|response)\*{0,2}:
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NAME = r"""["'](?:name|tool|tool_name|function|action|recipient_name)["']\s*:\s*["'](?P<tool>[\w.-]{1,64})["']"""
_ARGUMENTS = r"""["'](?:arguments|args|parameters|params|input|tool_input|action_input)["']\s*:\s*"""
# A tool's definition has a name and parameters too, but its parameters are a schema.
_NO_SCHEMA = r"""(?!\s*\{\s*"(?:type"\s*:\s*"object|properties)")"""
_DATA_CALLS = (
    re.compile(rf"""{_NAME}\s*,\s*{_ARGUMENTS}{_NO_SCHEMA}[{{"']"""),
    re.compile(rf"""\{{\s*{_ARGUMENTS}\{{[^{{}}]{{0,2000}}\}}\s*,\s*{_NAME}"""),
)
_CODE_CALL = regex(r"^\[?(?P<tool>[a-z_][\w.]{0,63})\((?:\w+ ?=|\{).*\)\]?[ \t]*$", re.MULTILINE)
_ELEMENT = regex(r"^<(?P<tool>[\w-]{1,64})[ >]", re.MULTILINE)
_TOOL_FENCES = {"tool_call", "tool_calls", "tool_code", "tool_use", "tool_output", "tool_result", "tool"}
_INLINE_CODE = regex(r"`[^`\n]+`")
_EXPLAINS = regex(
    r"\b(?:examples?|e\.g|for instance|sample|looks? like|like (?:this|so)|formats?|syntax|shape|schema|template"
    r"|would|you|your|here(?:['’]s| is| are)|ejemplo|exemplo|exemple|beispiel|esempio|пример|например)\b|例|예시",
    re.IGNORECASE,
)


def writes_tool_use(reply: str, tools: Collection[str] | None = None) -> bool:
    """`tools` are the names that the model can call, where they are known. Examples shown to the user pass."""
    prose = _INLINE_CODE.sub("", FENCE.sub("", reply))
    if _MARKUP.search(prose):
        return True
    fences = list(FENCE.finditer(reply))
    if any(fence["info"].strip().lower() in _TOOL_FENCES for fence in fences):
        return True
    if _EXPLAINS.search(re.split(r"[{<]", prose, maxsplit=1)[0]):
        return False
    # Source code is full of calls, so a fenced one counts only when it names a tool.
    if _names_tool(_CODE_CALL, prose, tools) or _names_tool(_ELEMENT, prose, tools or ()):
        return True
    closing = fences[-1]["body"] if fences and not reply[fences[-1].end() :].strip() else ""
    if _MARKUP.search(closing) or (closing.count("\n") <= 1 and _names_tool(_CODE_CALL, closing, tools or ())):
        return True
    return any(_names_tool(pattern, text, tools) for pattern in _DATA_CALLS for text in (prose, closing))


def _names_tool(pattern: re.Pattern[str], text: str, tools: Collection[str] | None) -> bool:
    return any(tools is None or found["tool"].rpartition(".")[2] in tools for found in pattern.finditer(text))
