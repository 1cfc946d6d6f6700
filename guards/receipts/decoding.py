"""Unwrap a tool result: JSON inside strings, Python reprs, and the envelopes that carry a command's output."""

from __future__ import annotations

import ast
import json
import re
from dataclasses import dataclass
from typing import Any

from harness.guards.vocabulary.patterns import regex

MAX_DEPTH = 40
"""Deeper data is read as plain text."""
MAX_PARSED = 400_000
"""Longer results are searched as text: parsing one would take many times its size in memory."""

_BODY_KEYS = ("output", "stdout", "stderr", "content", "text", "result", "response", "body")
EXIT_KEYS = ("exit_code", "returncode", "return_code", "exitCode", "exit_status", "rc")
_EXIT_LINE = regex(r"(?:exit(?:ed with)?[ _](?:code|status)|[Ee]xit [Cc]ode|\[exit|return_?code)[:=> ]+(-?\d{1,3})\b")
_REPR = regex(r"[\[({]+\s*(?:['\d]|\w+[=(])|[A-Z]\w*\(\w+=")
_TEXT_FIELD = regex(r"""\btext=(?:'((?:[^'\\]++|\\.)*+)|"((?:[^"\\]++|\\.)*+))""")
_STRUCTURE = regex(r"""(?P<string>"(?:[^"\\]++|\\.)*+(?P<shut>")?|'(?:[^'\\]++|\\.)*+(?P<closed>')?)|[\[\]{},]""")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FLAT_OBJECT = regex(rf"\{{(?:\s*+{_STRING}\s*+:\s*+(?:{_STRING}|[\w.+-]++)\s*+,?){{1,20}}+\}}\s*+")
_STAND_IN = "\0\n\0"
_OPENS_DATA = regex(r"""[\[\s]*\{\s*["']""")
_ESCAPES = regex(r"\x1b\[[0-9;?]*[A-Za-z]")
_IMAGE = regex(r"""["']?type["']?\s*[:=]\s*["'](?:image|input_image|audio)|^data:\w+/[\w.+-]+;base64,|^\[image""")


@dataclass(frozen=True, slots=True)
class Decoded:
    text: str
    """The output with its wrappers and escapes removed."""
    data: Any = None
    """The output as lists and dicts, where it is structured."""
    envelopes: tuple[dict[str, Any], ...] = ()
    """The wrappers' other fields, such as the exit code, outermost first."""


def as_text(result: object) -> str:
    if isinstance(result, str):
        return result
    if result is None:
        return ""
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    if not isinstance(result, dict | list | tuple):
        return str(result)
    try:
        return json.dumps(result, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return str(result)
    except RecursionError:
        return "[a result nested too deeply to read]"


def is_unreadable(raw: str) -> bool:
    return bool(_IMAGE.search(raw[:500]))


def decode(raw: str) -> Decoded:
    if len(raw) > MAX_PARSED:
        unwrapped = _long_envelope(raw)
        return unwrapped or Decoded(raw.replace("\\n", "\n").replace('\\"', '"') if raw[0] in "{[" else raw)
    text, envelopes = raw, []
    for _ in range(6):
        data = parse(text)
        inner = _unwrap(text, data)
        if inner is None:
            break
        if isinstance(data, dict):
            envelopes.append({key: value for key, value in data.items() if not _is_body(key, value)})
        text, data = inner, None
    if data is not None and "\\" in text:
        text = as_text(data).replace("\\n", "\n").replace('\\"', '"').replace("\\t", "\t")
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    return Decoded(text.replace("\r\n", "\n") if "\r" in text else text, data, tuple(envelopes))


def _long_envelope(raw: str) -> Decoded | None:
    """A flat JSON envelope around one long text. Unlike nested data, it takes no more memory parsed than as text."""
    try:
        fields = json.loads(raw) if _FLAT_OBJECT.fullmatch(raw) else None
    except ValueError:
        return None
    if not fields:
        return None
    longest = max(fields, key=lambda key: len(str(fields[key])))
    rest = json.dumps({**fields, longest: _STAND_IN})
    short = decode(rest) if len(rest) <= MAX_PARSED else None
    if not short or not short.envelopes or _STAND_IN not in short.text:
        return None
    return Decoded(short.text.replace(_STAND_IN, str(fields[longest])), None, short.envelopes)


def parse(text: str) -> Any:
    """The list or dict that the text spells in JSON or as a Python repr, or None."""
    text = text.strip()
    data = _parse_whole(text) if text.endswith(("}", "]", ")")) else None
    if data is None and _OPENS_DATA.match(text):
        return next((data for whole in _completions(text) if (data := _parse_whole(whole)) is not None), None)
    return data


def _completions(text: str) -> list[str]:
    """Hosts cut long results off. These are the ways to close one: inside its last string, or at its last comma."""
    closers = ""
    comma, closers_at_comma = 0, ""
    ways = []
    for token in _STRUCTURE.finditer(text):
        mark = token[0]
        if token["string"]:
            if not (token["shut"] or token["closed"]):
                ways.append(re.sub(r"\\u\w{0,3}$", "", text[: token.end()]) + mark[0] + closers)
        elif mark == ",":
            comma, closers_at_comma = token.start(), closers
        elif mark in "[{" and len(closers) < MAX_DEPTH:
            closers = ("]" if mark == "[" else "}") + closers
        elif len(closers) < 2 or mark != closers[0]:
            return []
        else:
            closers = closers[1:]
    return [*ways, text[:comma] + closers_at_comma] if comma else ways


def _parse_whole(text: str) -> Any:
    try:
        if text[0] in "{[":
            return json.loads(text)
    except RecursionError:
        return None
    except ValueError:
        pass
    if not _REPR.match(text):
        return None
    try:
        data = _literal(ast.parse(text, mode="eval").body, 0)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return data if isinstance(data, dict | list) else None


def exit_code(decoded: Decoded) -> int | None:
    for fields in (*decoded.envelopes, decoded.data):
        if isinstance(fields, dict):
            for holder in (fields, fields.get("metadata")):
                for key in EXIT_KEYS if isinstance(holder, dict) else ():
                    if type(code := holder.get(key)) is int:  # type: ignore[union-attr]
                        return code
    text = decoded.text
    for edge in (text[:160], text[-80:]):
        found = _EXIT_LINE.search(edge) if "xit" in edge or "code" in edge else None
        # An indented line is a test's log, and not the host's word.
        if found and not edge.startswith(("\n    ", "\n\t"), edge.rfind("\n", 0, found.start())):
            return int(found[1])
    return None


def _is_body(key: str, value: object) -> bool:
    return key in _BODY_KEYS and (isinstance(value, str) or _part_texts(value) is not None)


def _part_texts(value: object) -> list[str] | None:
    if isinstance(value, list) and value and all(isinstance(p, dict) and p.get("type") == "text" for p in value):
        return [str(part.get("text", "")) for part in value]
    return None


def _unwrap(text: str, data: Any) -> str | None:
    """The text inside one layer of wrapping, or None when the result is no wrapper."""
    if data is None:
        if "text=" in text[:200] and "(type=" in text[:200]:
            return (
                "\n".join(_string(f"'{one}'" if one else f'"{two}"') for one, two in _TEXT_FIELD.findall(text)) or None
            )
        return None
    if (parts := _part_texts(data)) is not None:
        return "\n".join(parts)
    if not isinstance(data, dict):
        return None
    bodies = [data[key] for key in _BODY_KEYS if key in data and _is_body(key, data[key])]
    if not bodies:
        return None
    inner = "\n".join(body if isinstance(body, str) else "\n".join(_part_texts(body) or ()) for body in bodies if body)
    # A record may have a field called `text` or `result` too; a wrapper's body is a stream, or a document.
    is_stream = (
        "stdout" in data
        or ("output" in data and (len(data) < 5 or "\n" in inner or not data.keys().isdisjoint(EXIT_KEYS)))
        or not isinstance(bodies[0], str)
    )
    return inner if is_stream or len(data) == 1 or (len(data) < 7 and inner[:1] in ("{", "[")) else None


def _string(literal: str) -> str:
    try:
        return str(ast.literal_eval(literal))
    except (SyntaxError, ValueError):
        return literal


def _literal(node: ast.expr, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_literal(item, depth + 1) for item in items]
        case ast.Dict(keys, values):
            return {str(_literal(k, depth + 1)): _literal(v, depth + 1) for k, v in zip(keys, values, strict=True) if k}
        case ast.Call(ast.Attribute(attr="date" | "datetime") | ast.Name("date" | "datetime"), arguments):
            parts = [f"{_literal(argument, depth + 1):0>2}" for argument in arguments[:6]]
            return f"{'-'.join(parts[:3])} {':'.join(parts[3:])}".strip()
        case ast.Call(_, [only], []):
            return _literal(only, depth + 1)
        case ast.Call(keywords=fields):
            return {field.arg: _literal(field.value, depth + 1) for field in fields if field.arg}
    return ast.unparse(node)
