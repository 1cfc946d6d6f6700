"""The one tag on all text that we put into a conversation.

Tagged text is never evidence: otherwise a rejected "47" would come back as the user's own number.
"""

OPEN = "<receipt-harness>"
CLOSE = "</receipt-harness>"


def tagged(text: str) -> str:
    # The text may quote a model or a tool, which must not be able to end the tag early.
    inert = text.replace(OPEN, "&lt;receipt-harness>").replace(CLOSE, "&lt;/receipt-harness>")
    return f"{OPEN}\n{inert}\n{CLOSE}"


def untagged(text: str) -> str:
    """The text without our own notes."""
    return without_blocks(text, OPEN, CLOSE)


def without_blocks(text: str, opening: str, closing: str) -> str:
    """A block that is never closed stays."""
    if opening not in text:
        return text
    first, *rest = text.split(opening)
    kept = [first]
    for part in rest:
        _, closed, after = part.partition(closing)
        kept.append(after if closed else opening + part)
    return "".join(kept).strip()
