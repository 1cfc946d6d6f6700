"""Tells a reply that promises work from one that answers.

Only the end of a reply matters: "Let me see. The port is 8080." answers. So we walk back from the last sentence,
past pleasantries and planned steps, to the first one that says something. It is a promise when the writer is the
one who acts, the act lies ahead, and it waits neither on the user nor on a later day. The words are in
`intent_words`.

Weak spot: this reads wording, not meaning. A promise with no first person and no time word is missed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import Literal

from harness.guards.turn.answers import FENCE, is_json
from harness.guards.vocabulary.intent_words import (
    ASKS_FOR_WORDS,
    INTRODUCES_WORDS,
    LANGUAGES,
    SELF_INSTRUCTION,
    Language,
)
from harness.guards.vocabulary.patterns import regex

_TAIL = 3000
_MAX_ASIDES = 3

_CODE, _SHELL, _SOURCE = "\ue000", "\ue001", "\ue002"
_SHELL_FENCES = {"bash", "sh", "shell", "zsh", "console", "powershell", "cmd", "sql"}
_QUOTED = regex(
    r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|„[^“”\n]*[“”]|«[^»\n]*»|「[^」\n]*」|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w))*'(?!\w)"""
)
_BULLET = regex(r"(?:[-*•+]|\d{1,2}[.)]|step \d{1,2}[.:])\s+(?:\[ \]\s*)?|\d{1,2}、")
_DECORATION = regex(r"\*+|(?<!\w)_+|_+(?!\w)|^#+|[()\[\]]|[\u2600-\u27bf\ufe0f\u23f0-\u23ff\U0001f300-\U0001faff]")
_SENTENCE_END = regex(r"(?<=[.!?…:؟])\s+|(?<=[。！？：।])")
_CLAUSE_END = regex("[,;，；—、]")
_COLONS = (":", "：")
_QUESTION_MARKS = ("?", "？", "؟")


class Stall(StrEnum):
    EMPTY = "empty_reply"
    CUT_OFF = "cut_off_reply"
    WRITTEN_CALL = "tool_call_as_text"
    PROMISE = "promise_without_action"


@dataclass(frozen=True)
class _Sentence:
    text: str
    place: Literal["prose", "item", "after_colon"]


def promises_work(reply: str, request: str = "", *, after_tools: bool = False) -> bool:
    """Whether the reply ends on work that its writer is about to do.

    `request` is what the user last said, and `after_tools` whether a tool has run since.
    """
    if is_json(reply) or ASKS_FOR_WORDS.search(request[:_TAIL].lower()):
        return False
    prose = FENCE.sub(_fence_mark, reply)[-_TAIL:].lower().replace("’", "'").replace("‘", "'")
    if INTRODUCES_WORDS.search(prose):
        return False
    last_first = list(_sentences(prose))[::-1]
    if not last_first:
        return False
    languages = [language for language in LANGUAGES if language.script.search(prose)]
    if any(_ends_on_promise(last_first, language) for language in languages):
        return True
    # A colon with nothing after it stands where a call was meant to follow, in any language.
    last = last_first[0].text
    closing = f"{last_first[1].text} {last}" if last_first[0].place == "after_colon" else last
    trails_off = last.endswith(_COLONS) or (after_tools and any(map(SELF_INSTRUCTION.search, (last, closing))))
    return trails_off and not any(language.hands_over.search(last) for language in languages)


def _fence_mark(fence: re.Match[str]) -> str:
    is_command = fence["info"].strip().lower() in _SHELL_FENCES or (not fence["info"] and fence["body"].count("\n") < 2)
    return _SHELL if is_command else _SOURCE


def _sentences(prose: str) -> Iterator[_Sentence]:
    for line in map(str.strip, prose.splitlines()):
        if line.startswith((">", "|")):
            yield _Sentence(_SOURCE, "prose")
            continue
        bullet = _BULLET.match(line)
        words = _DECORATION.sub("", _QUOTED.sub(_CODE, line[bullet.end() :] if bullet else line))
        parts = [part.strip() for part in _SENTENCE_END.split(words) if part.strip(" .-—")]
        if bullet and parts:
            yield _Sentence(" ".join(parts), "item")
            continue
        for previous, part in zip(["", *parts], parts, strict=False):
            yield _Sentence(part, "after_colon" if previous.endswith(_COLONS) else "prose")


def _ends_on_promise(last_first: Sequence[_Sentence], language: Language) -> bool:
    position = asides = 0
    while position < len(last_first) and asides <= _MAX_ASIDES:
        text = last_first[position].text
        if _is_promise(last_first[position], language):
            return bool(language.presses_on.search(text)) or not _waits_on_user(last_first[position + 1 :], language)
        if text.endswith(_QUESTION_MARKS):
            return False
        if steps := _planned_steps(last_first[position:], language):
            position += steps
            if position < len(last_first) and language.plan.search(last_first[position].text):
                return not _waits_on_user(last_first[position:], language)
        elif language.courtesy.search(text) or (language.aside.search(text) and not language.hands_over.search(text)):
            position += 1
            asides += 1
        else:
            return False
    return False


def _is_promise(sentence: _Sentence, language: Language) -> bool:
    text = sentence.text
    if text.endswith(_QUESTION_MARKS):
        return False
    commitments = list(language.commits.finditer(text))
    # In a list, "Adding retries" names a change; it does not say that one is being made.
    underway = sentence.place != "item" and language.underway.search(text)
    if not (underway or (commitments and language.work.search(text))):
        return False
    # "I won't guess, so I'll read the file": a refusal or a habit counts only in the clause that commits.
    clause = _clause_at(text, commitments[-1].start()) if commitments else text
    return not (language.hands_over.search(text) or language.not_now.search(text) or language.no_work.search(clause))


def _clause_at(text: str, position: int) -> str:
    return _CLAUSE_END.split(text[:position])[-1] + _CLAUSE_END.split(text[position:])[0]


def _planned_steps(last_first: Sequence[_Sentence], language: Language) -> int:
    """How many of the closing sentences spell out work to do, as opposed to results."""
    last = last_first[0]
    if last.text.rstrip(".") in (_SHELL, _CODE):
        return 1
    if last.place == "prose":
        return 0
    block = list(takewhile(lambda sentence: sentence.place == last.place or sentence.text == _SHELL, last_first))
    steps = [sentence for sentence in block if language.step.search(sentence.text) or _is_name(sentence.text)]
    return len(block) if 2 * len(steps) >= len(block) else 0


def _is_name(text: str) -> bool:
    return text in (_CODE, _SHELL) or re.fullmatch(r"[\w/-]+\.[a-z]{1,4}", text) is not None


def _waits_on_user(earlier: Sequence[_Sentence], language: Language) -> bool:
    """A promise that follows a question or a request hangs on the reply: "Which branch? I'll deploy it at once"."""
    prose = [sentence.text for sentence in earlier if sentence.place == "prose"][:2]
    items = [sentence.text for sentence in takewhile(lambda sentence: sentence.place == "item", earlier)]
    return any(text.endswith(_QUESTION_MARKS) or language.hands_over.search(text) for text in (*prose, *items))
