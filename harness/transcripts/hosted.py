"""What a provider's own tools found, where the reply is all that shows it.

Anthropic encrypts the pages of a web search, and quotes the passage in each citation. OpenAI may give no page at all,
only the address behind a statement. The provider's citation then stands in for the page.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from harness.transcripts.messages import fields_of

SOURCE = "web_search"
# Passages of other kinds come from text that we can read ourselves.
_UNREADABLE = ("web_search_result_location", "page_location")
# OpenAI leaves these results out of a reply unless the request names them.
_HOSTED_RESULTS = {
    "web_search": "web_search_call.results",
    "file_search": "file_search_call.results",
    "code_interpreter": "code_interpreter_call.outputs",
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n|\Z")


def cited_passages(message: Mapping[str, Any], *, has_pages: bool = False) -> list[str]:
    """Of an assistant's message in any format. `has_pages`: the search gave its results, so an address adds nothing."""
    content = message.get("content")
    parts = [fields_of(it) for it in content if not isinstance(it, str)] if isinstance(content, list | tuple) else []
    if isinstance(content, str):
        parts.append({"text": content, "annotations": message.get("annotations")})
    # LiteLLM keeps the citations of each of Anthropic's blocks apart from the text.
    parts += [{"citations": group} for group in _litellm_fields(message).get("citations") or () if type(group) is list]
    return list(dict.fromkeys(passage for part in parts for passage in _passages(part, has_pages)))


def litellm_results(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The result blocks of Anthropic's own tools, which have no place in a chat message."""
    fields = _litellm_fields(message)
    return [fields_of(block) for name in ("web_search_results", "tool_results") for block in fields.get(name) or ()]


def hosted_includes(tools: Collection[str]) -> list[str]:
    return [field for kind, field in _HOSTED_RESULTS.items() if any(tool.startswith(kind) for tool in tools)]


def is_hosted(call: Mapping[str, Any]) -> bool:
    """LiteLLM 1.108 lists the calls that Anthropic runs itself among those that are the caller's to run."""
    return str(call.get("id")).startswith("srvtoolu_")


def _litellm_fields(message: Mapping[str, Any]) -> Mapping[str, Any]:
    fields = message.get("provider_specific_fields")
    return fields if isinstance(fields, Mapping) else {}


def _passages(part: Mapping[str, Any], has_pages: bool) -> Iterator[str]:
    text, covered = str(part.get("text") or ""), 0
    for entry in (*(part.get("citations") or ()), *(part.get("annotations") or ())):
        citation = fields_of(entry)
        kind = citation.get("type")
        citation = fields_of(citation.get("url_citation") or citation)
        passage = citation.get("cited_text") if kind in _UNREADABLE or citation.get("url") else None
        if not passage and kind in ("url_citation", "citation") and citation.get("url") and not has_pages:
            passage, covered = _statement(text, citation, covered)
        if passage:
            yield "\n".join(str(line) for line in (citation.get("title"), citation.get("url"), passage) if line)


def _statement(text: str, citation: Mapping[str, Any], covered: int) -> tuple[str, int]:
    """The text from the start of the line, or from the citation before, to the end of the cited sentence."""
    start, end = citation.get("start_index"), citation.get("end_index")
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start <= end):
        return "", covered
    opening = max(text.rfind("\n", 0, start) + 1, min(covered, start))
    # The span is either the link that follows the statement, or the statement itself.
    if not text[:end].endswith(")") and (close := _SENTENCE_END.search(text, end)):
        end = close.start()
    return text[opening:end].strip(), end
