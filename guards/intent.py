"""Tells a reply that stalls from one that answers."""

from __future__ import annotations

from enum import StrEnum


class Stall(StrEnum):
    EMPTY = "empty_reply"
    CUT_OFF = "cut_off_reply"
    WRITTEN_CALL = "tool_call_as_text"
    PROMISE = "promise_without_action"


def writes_tool_use(reply: str) -> bool:
    return "<tool_call>" in reply


def promises_work(reply: str) -> bool:
    return reply.startswith(("I'll ", "I will ", "Let me ")) and "let me know" not in reply.lower()
