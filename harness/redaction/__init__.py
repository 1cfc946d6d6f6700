"""Keeps secrets out of what we write down, and our own secrets away from tools.

A secret is covered character for character, and escapes stay escapes. So offsets into a text stay as they were, also
after it is decoded as JSON. `shapes` and `names` find the secrets.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from urllib.parse import quote

from harness.guards.receipts.decoding import decode
from harness.guards.receipts.receipt import leaves
from harness.guards.vocabulary.patterns import regex
from harness.redaction.names import NO_SECRET, is_secret_variable, named, secret_of_field
from harness.redaction.shapes import shaped, url_passwords

MASK = "\N{MEDIUM SHADE}"
LEDGER_VARIABLE = "HARNESS_LEDGER"
KEY_VARIABLE = "HARNESS_LEDGER_KEY"

_SHORTEST = 6
_PIECE = 12
"""A part of a secret is covered from this length on. A value that is shorter is covered only as a whole word."""
_FEW = 200
"""Up to this many values, searching for each is quicker than looking up each place in the text."""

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

_LINE_BREAK = regex(r"\r?\n|\\{1,8}[nr]")
_ESCAPE = regex(r"\\(?:u[0-9a-fA-F]{4}|[/nrtbf])")
_COVERABLE = regex(r"""(\\{1,8}u)[0-9a-fA-F]{4}|(\r?\n|\\{1,16}["'/nrtbf]?|")|[^\\\r\n"]+""")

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
        self._values: set[str] = set()
        self._spellings: set[str] = set()
        self._lengths: dict[str, set[int]] = {}
        """For the opening of each spelling, how long it may be."""
        self._pieces: set[str] = set()
        self.learn(chain(seen, _ledger_secrets, *_memories, *map(_secrets_of_variable, os.environ.items())))

    def learn(self, secrets: Iterable[str]) -> None:
        """Cover these too from now on, wherever they stand."""
        for value in set(secrets) - self._values:
            self._values.add(value)
            if len(value) < _SHORTEST or NO_SECRET.fullmatch(value):
                continue
            for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
                self._spellings.add(spelling)
                self._lengths.setdefault(spelling[:_SHORTEST], set()).add(len(spelling))
            # The front of a URL is no secret, and other URLs share it.
            self._pieces.update(_windows(value.rpartition("/")[2] if "://" in value else value, _PIECE))

    def __call__(self, text: str) -> str:
        return _covered(text, self.spans(text))

    def with_pieces(self, text: str) -> str:
        """For text that quotes other text, and so may have cut a secret in two."""
        if len(self._pieces) > _FEW:
            windows = enumerate(_windows(text, _PIECE))
            pieces = [(start, start + _PIECE) for start, window in windows if window in self._pieces]
        else:
            pieces = list(_found(self._pieces, text, step=1))
        return _covered(text, _merged(chain(self.spans(text), pieces)))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the secrets are, in order and without overlap."""
        if len(text) < _SHORTEST:
            return []
        known = (span for span in self._places(text) if _stands_alone(text, *span))
        return _merged(chain(shaped(text), named(text), known))

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        if len(self._spellings) > _FEW:
            for start, opening in enumerate(_windows(text, _SHORTEST)):
                for length in self._lengths.get(opening, ()):
                    if start + length <= len(text) and text[start : start + length] in self._spellings:
                        yield start, start + length
        else:
            yield from _found(self._spellings, text)


def _found(values: Iterable[str], text: str, step: int | None = None) -> Iterator[tuple[int, int]]:
    for value in values:
        start = text.find(value)
        while start >= 0:
            yield start, start + len(value)
            start = text.find(value, start + (step or len(value)))


def secrets_in(text: str) -> set[str]:
    """The secrets that their shape or place gives away. Elsewhere they may stand with nothing to mark them."""
    found = (text[start:end] for start, end in chain(shaped(text), named(text)))
    return {line.strip() for secret in found for line in _LINE_BREAK.split(secret) if line.strip() and MASK not in line}


def secrets_of(data: object) -> set[str]:
    """The secrets in nested data. A field named `text` is read decoded too, since escapes can hide a secret's shape."""
    found: set[str] = set()
    for name, value in leaves(data):
        if isinstance(value, str):
            found |= secrets_in(value)
            if secret := secret_of_field(name, value):
                found.add(secret)
            if name == "text" and ("\\" in value or "\x1b" in value):
                found |= secrets_in(decode(value).text)
    for memory in _memories:
        memory |= found
    return found


def without_password(url: str) -> str:
    url = re.sub(r"(?s)(://[^/:@]*):(?!\d+/).*@", r"\1@", url)
    return re.sub(r"(?<=[?&])(?:ssl)?password=[^&]*&?", "", url).rstrip("?&")


def tool_environment() -> dict[str, str]:
    """This process's environment without the ledger's key and password, and without the keys of model providers."""
    ours = {*_ledger_secrets, *url_passwords(os.environ.get(LEDGER_VARIABLE, "")), os.environ.get(KEY_VARIABLE)}
    return {
        name: without_password(value) if ours.intersection(url_passwords(value)) else value
        for name, value in os.environ.items()
        if not (is_secret_variable(name) and (value in ours or name.upper().startswith(_PROVIDERS)))
    }


@lru_cache(maxsize=4096)
def _secrets_of_variable(variable: tuple[str, str]) -> tuple[str, ...]:
    name, value = variable
    return (*url_passwords(value), *secrets_in(value), *([value.strip()] if is_secret_variable(name) else []))


def _windows(text: str, width: int) -> Iterator[str]:
    return (text[start : start + width] for start in range(len(text) - width + 1))


def _stands_alone(text: str, start: int, end: int) -> bool:
    joined = text[start - 1 : start].isalnum() and text[start - 2 : start - 1] != "\\"
    return end - start >= _PIECE or not (joined or text[end : end + 1].isalnum())


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    return merged


def _covered(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in spans:
        start, end = max(done, _escape_at(text, start)[0]), _escape_at(text, end)[1]
        parts += [text[done:start], _COVERABLE.sub(_mask, text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def _escape_at(text: str, place: int) -> tuple[int, int]:
    """The ends of the escape that a cut at this place would break, or else the place twice."""
    escapes = (found.span() for found in _ESCAPE.finditer(text, max(0, place - 5), place + 5))
    return next(((start, end) for start, end in escapes if start < place < end), (place, place))


def _mask(part: re.Match[str]) -> str:
    return f"{part[1]}{ord(MASK):04x}" if part[1] else part[2] or MASK * len(part[0])
