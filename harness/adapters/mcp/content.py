"""MCP's tool results and resources, as the text of a receipt."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from harness.guards.receipts.decoding import as_text, parse
from harness.guards.receipts.receipt import leaves
from harness.support.files import decoded

_TEXT_TYPE = re.compile(r"(?i)text/|application/(?:[\w.-]+[+-])?(?:json|ndjson|xml|yaml|toml|csv|sql)\b")


def blocks(value: object) -> list[dict[str, Any]]:
    return [block for block in value if isinstance(block, dict)] if isinstance(value, list) else []


def result_text(result: Mapping[str, Any]) -> str:
    content = blocks(result.get("content"))
    texts = [block_text(block) for block in content]
    structured = result.get("structuredContent")
    # Most servers say the same in both forms, and a second copy would double every count.
    if structured is not None and not (texts and _words(structured) <= _words([content, list(map(parse, texts))])):
        texts.append(as_text(structured))
    return "\n".join(texts)


def block_text(block: Mapping[str, Any]) -> str:
    if isinstance(resource := block.get("resource"), dict):
        block = resource
    if isinstance(text := block.get("text"), str):
        return text
    if isinstance(blob := block.get("blob"), str) and _TEXT_TYPE.match(str(block.get("mimeType"))):
        with suppress(ValueError):
            return decoded(b64decode(blob), errors="replace")
    if block.get("type") == "resource_link":
        return as_text({key: block[key] for key in ("uri", "name", "description", "size") if key in block})
    return f"[{block.get('type', 'binary data')} not shown]"


def _words(value: object) -> set[str]:
    return {word for _, leaf in leaves(value) for word in re.findall(r"\w+", str(leaf).lower())}
