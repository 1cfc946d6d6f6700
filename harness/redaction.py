"""Keeps secrets out of what we write down, and our own secrets away from tools.

A secret is covered character for character, so that offsets into a text and its lines stay as they were.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import quote, unquote

from harness.guards.receipts.decoding import decode
from harness.guards.receipts.receipt import leaves

MASK = "\N{MEDIUM SHADE}"
LEDGER_VARIABLE = "HARNESS_LEDGER"
KEY_VARIABLE = "HARNESS_LEDGER_KEY"
KEY_PREFIX = "harness-key-"

_SHORTEST = 6
_PIECE = 12
"""A part of a secret is covered from this length on. A value that is shorter is covered only as a whole word."""

_SECRET_WORD = (
    r"(?:^|_)(?:KEY|PAT|PASS|AUTH|CREDENTIALS?)(?:_|$)|_PWD$|(?:APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)(?:_|$)"
    r"|WEBHOOK(?:_URL)?$"
)
_ABOUT_A_SECRET = (
    r"_(?:ID|FILE|PATH|DIR|NAME|SOCK|TYPE|MODE|METHOD|HEADER|HOST|DOMAIN|USER|USERNAME|ENDPOINT|URI|ARN|REGION|VERSION"
    r"|PROVIDER|ENABLED|LIMIT|TTL|TIMEOUT|LENGTH|PREFIX|ALGORITHM)$|(?<!WEBHOOK)_URL$"
    r"|(?:^|_)(?:PUBLIC|CACHE|SORT|PARTITION|IDEMPOTENCY|GPG|ISSUE|PROJECT|OBJECT|S3|CONFIG)_KEY(?:_\d+)?$"
)
_PLACEHOLDER = r"\$[A-Z_]+|\$[{(].*|\{\{.*|\{\w+\}|<.*>"
_NO_SECRET = (
    r"(?i:postgres|password|changeme|secret|default|enabled|disabled|required|optional|string|example)"
    rf"|[~.]*/(?:[a-z_.-]+|Users)/[\w./-]*|{_PLACEHOLDER}"
)
_PROVIDERS = tuple(
    f"{name}_"
    for name in """
    AI21 AIML ALEPHALPHA ALEPH_ALPHA AMAZON_NOVA ANTHROPIC ANYSCALE ARK AWS_BEARER AZURE_AD AZURE_AI AZURE_API
    AZURE_OPENAI BASETEN BEDROCK BYTEZ CEREBRAS CHUTES CLARIFAI CLAUDE CODESTRAL CODEX COHERE COMETAPI CO_API
    DASHSCOPE DEEPINFRA DEEPSEEK EDENAI FEATHERLESS FIREWORKS FIREWORKSAI FRIENDLI FRIENDLIAI GEMINI GIGACHAT GLM
    GOOGLE_API GROQ HOSTED_VLLM HUGGINGFACE HYPERBOLIC INCEPTION KIMI LITELLM LLAMA LM_STUDIO MINIMAX MISTRAL
    MODELSCOPE MOONSHOT NANOGPT NEBIUS NLP_CLOUD NOUS NOVITA NSCALE NVIDIA OLLAMA OPENAI OPENROUTER OR_API PALM
    PERPLEXITY PERPLEXITYAI POE PREDIBASE REPLICATE SAMBANOVA TOGETHER TOGETHERAI VERCEL_AI VERTEX VERTEXAI
    VOLCENGINE VOYAGE WATSONX XAI XINFERENCE ZAI
    """.split()
)

_SECRET_FIELDS = ("password", "api_key", "apiKey", "access_token", "refresh_token", "client_secret")
_URL_PASSWORD = r"[^\s/:@\"'<>]{0,200}:(?!\d+[,;?#])([^\s/\"'<>\\]{1,500})@(?=[\w\[%/])"
_URL_PARAMETER = r"=([^\s&#\"'<>\\]+)"

_TOKENS = {
    KEY_PREFIX: r"[0-9a-f]{16,}",
    "sk-": r"(?:(?:ant|proj|or|svcacct|admin)-[A-Za-z0-9_-]{16,}|(?=[a-zA-Z]{0,99}\d)[A-Za-z0-9]{20,})",
    **dict.fromkeys(["sk_live_", "sk_test_", "rk_live_"], r"[A-Za-z0-9]{16,}"),
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "xai-", "gsk_"], r"[A-Za-z0-9]{20,}"),
    **dict.fromkeys(["github_pat_", "glpat-", "pypi-AgE"], r"[A-Za-z0-9_-]{20,}"),
    **dict.fromkeys(["hf_", "npm_"], r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(["AKIA", "ASIA"], r"[A-Z0-9]{16}\b"),
    "xox": r"[abeprs]-[A-Za-z0-9-]{10,}",
    "AIza": r"[A-Za-z0-9_-]{35}",
    "eyJ": r"[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*",
}
_IN_URLS = {
    "://": _URL_PASSWORD,
    **{mark + name: _URL_PARAMETER for mark in "?&" for name in (*_SECRET_FIELDS, "apikey")},
}
# Each literal with the pattern that follows it. A pattern is compiled only once its literal turns up.
_SHAPES = {
    **_IN_URLS,
    # Some writers of JSON escape each slash.
    ":\\": r"\\{0,7}/\\{1,8}/" + _URL_PASSWORD,
    **dict.fromkeys(_SECRET_FIELDS, r"\\?[\"']: ?\\?[\"']([^\s\"'\\]{6,})\\?[\"']"),
    "hooks.slack.com/": r"(?:services|workflows|triggers)/([A-Za-z0-9/]{16,})",
    "Bearer ": r"(?=[A-Za-z._~+/-]{0,99}\d)([A-Za-z0-9._~+/-]{16,}=*)",
    "uthorization": r"[\\\"': ]{1,8}Basic ([A-Za-z0-9+/]{8,}=*)",
    # Without an end line the key was cut off, and its lines of base64 are all there is to go by.
    "-----BEGIN ": (
        r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:(?!-----)[\w\s+/=:,.\\|→-]){16,16000}+(?=-----END)|(?:(?:\s|\\{1,8}[nr])*+[A-Za-z0-9+/=]{16,})+)"
    ),
}
_PATTERNS = {
    # A token starts a word; an escape such as \n before it counts as a gap.
    **{
        prefix: rf"({prefix}(?:(?<![A-Za-z0-9_-]{prefix})|(?<=\\[nrt]{prefix})){rest})"
        for prefix, rest in _TOKENS.items()
    },
    **{literal: re.escape(literal) + rest for literal, rest in _SHAPES.items()},
}
_ASSIGNED = re.compile(r"([A-Z](?<![A-Z0-9_][A-Z])[A-Z0-9_]{2,80}+)=")
_VALUE = re.compile(r"\\?[\"']?([^\s\"'\\,;()]{6,})")
_LINE_BREAK = re.compile(r"(\r?\n|\\{1,8}[nr])")

_ledger_secrets: set[str] = set()
_memories: list[set[str]] = []


def protect(secret: str) -> None:
    """Make known a ledger's key or password, which need not have come from the environment."""
    _ledger_secrets.add(secret)


@contextmanager
def remembering() -> Iterator[None]:
    """For a process that serves one conversation: what `secrets_of` finds stays covered in all later text."""
    _memories.append(set())
    try:
        yield
    finally:
        _memories.pop()


def redact(text: str) -> str:
    """The text with each secret covered by as many `MASK` characters."""
    return Redactor()(text)


class Redactor:
    """`redact` for many texts: it reads the environment once. `seen` holds secrets that were found elsewhere."""

    def __init__(self, seen: Iterable[str] = ()) -> None:
        values = _ledger_secrets.union(seen, *_memories)
        for name, value in os.environ.items():
            values.update(_secrets_of_variable(name, value))
        self._values = [value for value in values if len(value) >= _SHORTEST and not re.fullmatch(_NO_SECRET, value)]

    def __call__(self, text: str) -> str:
        return _covered(text, self._spans(text))

    def with_pieces(self, text: str) -> str:
        """For text that quotes other text, and so may have cut a secret in two."""
        spans = list(self._spans(text))
        for value in self._values:
            # The front of a URL is no secret, and other URLs share it.
            own = value.rpartition("/")[2] if "://" in value else value
            for piece in {own[start : start + _PIECE] for start in range(len(own) - _PIECE + 1)}:
                spans += _places(piece, text)
        return _covered(text, spans)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if len(text) >= _SHORTEST:
            yield from _shaped(text)
            for value in self._values:
                for spelling in _spellings(value):
                    yield from _places(spelling, text)


def secrets_in(text: str) -> set[str]:
    """The secrets that their shape or place gives away. Elsewhere they may stand with nothing to mark them."""
    return {line for start, end in _shaped(text) for line in _LINE_BREAK.split(text[start:end])[::2] if line}


def secrets_of(data: object) -> set[str]:
    """The secrets in nested data. A field named `text` is read decoded too, since escapes can hide a secret's shape."""
    found: set[str] = set()
    for name, value in leaves(data):
        if isinstance(value, str):
            found |= {value} if name.endswith(_SECRET_FIELDS) else secrets_in(value)
            if name == "text" and ("\\" in value or "\x1b" in value):
                found |= secrets_in(decode(value).text)
    for memory in _memories:
        memory |= found
    return found


def url_passwords(text: str) -> list[str]:
    found = [each for literal in _IN_URLS if literal in text for each in re.findall(_PATTERNS[literal], text)]
    return list(dict.fromkeys([*found, *map(unquote, found)]))


def without_password(url: str) -> str:
    url = re.sub(r"(?s)(://[^/:@]*):(?!\d+/).*@", r"\1@", url)
    return re.sub(r"(?<=[?&])(?:ssl)?password=[^&]*&?", "", url).rstrip("?&")


def tool_environment() -> dict[str, str]:
    """This process's environment without the ledger's key and password, and without the keys of model providers."""
    ours = {*_ledger_secrets, *url_passwords(os.environ.get(LEDGER_VARIABLE, "")), os.environ.get(KEY_VARIABLE)}
    return {
        name: without_password(value) if ours.intersection(url_passwords(value)) else value
        for name, value in os.environ.items()
        if not (_names_a_secret(name) and (value in ours or name.upper().startswith(_PROVIDERS)))
    }


@lru_cache(maxsize=4096)
def _names_a_secret(name: str) -> bool:
    return bool(re.search(_SECRET_WORD, name.upper())) and not re.search(_ABOUT_A_SECRET, name.upper())


@lru_cache(maxsize=4096)
def _secrets_of_variable(name: str, value: str) -> tuple[str, ...]:
    return (*url_passwords(value), *([value.strip()] if _names_a_secret(name) else []))


@lru_cache(maxsize=4096)
def _spellings(value: str) -> frozenset[str]:
    return frozenset({value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")})


def _shaped(text: str) -> Iterator[tuple[int, int]]:
    for literal, pattern in _PATTERNS.items():
        for found in re.finditer(pattern, text) if literal in text else ():
            if not re.fullmatch(_PLACEHOLDER, found[1]):
                yield found.span(1)
    done = 0
    for name in _ASSIGNED.finditer(text) if "=" in text else ():
        if name.start() >= done and _names_a_secret(name[1]) and (value := _VALUE.match(text, name.end())):
            done = value.end()
            if not (text.startswith("(", done) or re.fullmatch(_NO_SECRET, value[1])):
                yield value.span(1)


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        joined = text[start - 1 : start].isalnum() and text[start - 2 : start - 1] != "\\"
        if len(value) >= _PIECE or not (joined or text[end : end + 1].isalnum()):
            yield start, end
        start = text.find(value, end)


def _covered(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            lines = _LINE_BREAK.split(text[start:end])
            parts += [text[done:start], *(part if odd % 2 else MASK * len(part) for odd, part in enumerate(lines))]
            done = end
    return "".join([*parts, text[done:]])
