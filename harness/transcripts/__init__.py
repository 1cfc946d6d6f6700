"""Reads conversations that were held elsewhere."""

from harness.transcripts.chat import chat_messages
from harness.transcripts.history import History, read_history
from harness.transcripts.messages import TranscriptError

__all__ = ["History", "TranscriptError", "chat_messages", "read_history"]
